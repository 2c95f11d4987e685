"""Weights as small whole numbers, in the string of bits that ``c/classifier/scores.c`` reads."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tsdiscrim.exporting.classifier.program import Program

SCORE_ERROR = 0.02
"""The standard deviation that rounding may add to a score, at most."""
_LARGEST_CODE = 2**15 - 1
_SPARE_BYTES = 1  # the runtime reads two bytes at a time


class Rounded(NamedTuple):
    """A program whose weights are whole multiples of `unit`."""

    program: Program
    unit: float


def fine_unit(program: Program) -> float:
    """Return the unit to which weights can be rounded within `SCORE_ERROR`.

    A rounding error has the variance unit² / 12, and each view's bag is a unit vector.
    """
    unit = SCORE_ERROR * np.sqrt(12 / len(program.views))
    return max(unit, float(np.abs(program.weights).max()) / _LARGEST_CODE)


def round_weights(program: Program, unit: float) -> Rounded:
    """Round the weights. The intercepts make up for what that does to the average series."""
    unit = float(np.float32(unit))
    rounded = replace(program, weights=np.rint(program.weights / unit) * unit)
    return Rounded(rounded.with_mean_scores(program.mean_scores), unit)


def count_bits(rounded: Rounded) -> np.ndarray:
    """Return the bits that each view's weights take."""
    program = rounded.program
    n_stored = len(program.intercepts) - 1
    sizes = _sizes(_codes(program.weights, rounded.unit))
    return size_bits(rounded) * program.n_columns + n_stored * sizes.sum(axis=1)


def size_bits(rounded: Rounded) -> np.ndarray:
    """Return for each view the bits by which a word announces the size of its weights."""
    sizes = _sizes(_codes(rounded.program.weights, rounded.unit))
    return _count_digits(sizes.max(axis=1) + 1)


def count_bytes(rounded: Rounded) -> int:
    """Return the length of what `pack` gives."""
    return -(-int(count_bits(rounded).sum()) // 8) + _SPARE_BYTES


def pack(rounded: Rounded) -> np.ndarray:
    """Return the bytes of all weights. Each word's take as many bits as the largest needs."""
    program, bits = rounded.program, []
    for number, n_bits in enumerate(size_bits(rounded)):
        n_columns = program.n_columns[number]
        codes = _codes(program.weights[number, :n_columns], rounded.unit)
        sizes = _sizes(codes)[:, None]
        announced = (sizes + 1) * program.is_seen[number, :n_columns, None]
        values = np.hstack([announced, codes])
        widths = np.hstack([np.full_like(sizes, n_bits), np.broadcast_to(sizes, codes.shape)])
        places = np.arange(widths.max())
        digits = (values[..., None] >> places) & 1
        bits.append(digits[places < widths[..., None]].astype(np.uint8))
    return np.pad(np.packbits(np.concatenate(bits), bitorder="little"), (0, _SPARE_BYTES))


def _codes(weights: np.ndarray, unit: float) -> np.ndarray:
    """Return the whole numbers of all classes but the first, whose weights are 0."""
    return np.rint(weights[..., 1:] / unit).astype(np.int32)


def _sizes(codes: np.ndarray) -> np.ndarray:
    """Return for each word the least n for which its codes lie from -2ⁿ/2 to under 2ⁿ/2."""
    reach = np.maximum(codes, -codes - 1).max(axis=-1, initial=0)
    return np.where(codes.any(axis=-1), _count_digits(reach) + 1, 0)


def _count_digits(numbers: np.ndarray) -> np.ndarray:
    """Return the binary digits of whole numbers; 0 has none."""
    return np.frexp(numbers)[1]
