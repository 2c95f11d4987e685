"""Fitting a program into some flash: first by coarser weights, then by fewer views."""

import math
from bisect import bisect_right
from dataclasses import replace

import numpy as np

from tsdiscrim.exporting.classifier.footprint import flash_bytes
from tsdiscrim.exporting.classifier.program import Program
from tsdiscrim.exporting.classifier.weights import Rounded, count_bits, fine_unit, round_weights
from tsdiscrim.exporting.firmware import KILOBYTE
from tsdiscrim.views.signals import SPECTRUM

_COARSEST = 2.5  # typical weights to a unit; beyond that, dropping views costs less accuracy
_N_UNITS = 12
# How fast confidence falls with the views' lost share, and with the unit. See docs/methods.md.
_LOSS_POWER, _NOISE_COST = 0.6, 0.03
_VIEW_BITS = 560  # about what a view's letters and cuts take


def fit_to_flash(program: Program, max_flash: float | None) -> Rounded:
    """Return the most faithful rounded program that takes at most `max_flash` kB."""
    finest = fine_unit(program)
    if max_flash is None:
        return round_weights(program, finest)
    budget = round(max_flash * KILOBYTE)
    coarsest = max(_COARSEST * _typical_weight(program), finest)
    for unit in np.geomspace(finest, coarsest, _N_UNITS):
        if flash_bytes(rounded := round_weights(program, unit)) <= budget:
            return rounded if unit == finest else _less_sure(rounded, program, 1)

    sizes = np.linalg.norm(_centred_weights(program), axis=(1, 2))
    order = np.argsort(-(sizes**2) / (count_bits(rounded) + _VIEW_BITS), kind="stable")
    # The spectrum's code and table are paid for once, so it may be better left out altogether.
    in_time = order[program.views.records["signal"][order] != SPECTRUM]
    rankings = [ranking for ranking in (order, in_time) if len(ranking)]
    choices = [_best_within(rounded, ranking, budget) for ranking in rankings]
    kept = max(choices, key=lambda numbers: sizes[numbers].sum())
    if not len(kept):
        least = min(_flash_of(rounded, ranking[:1]) for ranking in rankings)
        raise ValueError(
            f"{max_flash:g} kB of flash is too little: with a single view, this model needs "
            f"{math.ceil(10 * least / KILOBYTE) / 10} kB."
        )

    # The views that are kept speak for the others too, so that the scores keep their spread.
    factor = sizes.sum() / sizes[kept].sum()
    few = rounded.program.take(kept)
    few = replace(few, weights=few.weights * factor).with_mean_scores(program.mean_scores)
    return _less_sure(Rounded(few, rounded.unit * factor), program, factor)


def _less_sure(rounded: Rounded, whole: Program, factor: float) -> Rounded:
    """Scale all scores down, which changes no label, as rounding and lost views add noise."""
    coarseness = rounded.unit / factor / _typical_weight(whole)
    scale = factor**-_LOSS_POWER / (1 + _NOISE_COST * coarseness**2)
    program = rounded.program
    softer = replace(
        program, weights=scale * program.weights, intercepts=scale * program.intercepts
    )
    return Rounded(softer, scale * rounded.unit)


def _best_within(rounded: Rounded, ranking: np.ndarray, budget: int) -> np.ndarray:
    """Return as many of the first views in a ranking as fit."""
    counts = range(1, len(ranking) + 1)
    return ranking[: bisect_right(counts, budget, key=lambda n: _flash_of(rounded, ranking[:n]))]


def _flash_of(rounded: Rounded, numbers: np.ndarray) -> int:
    return flash_bytes(Rounded(rounded.program.take(numbers), rounded.unit))


def _centred_weights(program: Program) -> np.ndarray:
    return program.weights - program.weights.mean(axis=2, keepdims=True)


def _typical_weight(program: Program) -> float:
    """Return the root mean square of the weights, with each word counted by how common it is."""
    squares = (_centred_weights(program) ** 2).mean(axis=2)
    shares = program.mean_bags**2 if program.mean_bags.any() else program.is_seen
    return float(np.sqrt(np.average(squares, weights=shares)))
