"""The runtime's buffers, and the flash and RAM that a program takes on a Cortex-M4F."""

import math
from typing import NamedTuple

import numpy as np

from tsdiscrim.exporting.classifier.program import Program
from tsdiscrim.exporting.classifier.self_test import N_TESTS
from tsdiscrim.exporting.classifier.weights import Rounded, count_bytes
from tsdiscrim.views.signals import SPECTRUM

KILOBYTE = 1000
# Measured with gcc 12, -O2 and newlib, by benchmarks/firmware.py. Code includes logf and expf.
_CODE_BYTES, _SPECTRUM_CODE_BYTES, _SLIDING_CODE_BYTES = 3450, 1350, 1460
_RANGE_CODE_BYTES, _LOGARITHM_BYTES = 660, 580
_STACK_BYTES, _SLIDING_STACK_BYTES = 410, 240
_FLOAT = _POINTER = 4
_MAX_SHORT = 2**15 - 1


class Buffers(NamedTuple):
    """The sizes of the runtime's arrays, in elements."""

    frame_columns: int
    n_buffer: int
    n_spectrum: int
    n_positions: int

    @classmethod
    def of(cls, program: Program) -> "Buffers":
        """Work out the least sizes that serve every view."""
        records, frame = program.views.records, program.frame
        n_bins = frame // 2 + 1
        divisors = (number for number in range(1, math.isqrt(frame) + 1) if frame % number == 0)
        frame_columns = max(divisors, default=0)
        n_points = program.interface.scored_length
        lengths = np.where(records["signal"] == SPECTRUM, n_bins, n_points)
        padded_lengths = lengths + 2 * records["padded"] * (records["span"] // 2)
        return cls(
            frame_columns,
            n_buffer=int(max(padded_lengths.max(), program.n_columns.max(), frame, n_points)),
            n_spectrum=n_bins + 2 * frame_columns,
            n_positions=int((padded_lengths - records["span"] + 1).max()),
        )


def ram_bytes(program: Program) -> int:
    """Return the size of the state, plus the deepest stack."""
    interface, buffers = program.interface, Buffers.of(program)
    n_ring = interface.window * len(interface.channels) + 3 * bool(interface.window)
    n_ring += (interface.n_recent + 2) * len(interface.labels) * bool(interface.window)
    n_floats = buffers.n_buffer + buffers.n_spectrum + 2 + len(interface.labels) + n_ring
    stack = _STACK_BYTES + _SLIDING_STACK_BYTES * bool(interface.window)
    return _FLOAT * n_floats + 2 * buffers.n_positions + stack


def flash_bytes(rounded: Rounded) -> int:
    """Return the size of the code and of the tables, whose types are in ``c/types.c``."""
    program = rounded.program
    interface, records = program.interface, program.views.records
    n_classes, n_letters = len(interface.labels), records["letters"]
    is_short = Buffers.of(program).n_buffer < _MAX_SHORT
    view_size, letter_size = (12, 8) if is_short else (16, 12)
    sizes = [
        _CODE_BYTES,
        (_SLIDING_CODE_BYTES + _FLOAT * n_classes * (n_classes + 1)) * bool(interface.window),
        (_RANGE_CODE_BYTES + 12 * _FLOAT * len(interface.channels)) * bool(program.ranges),
        (_SPECTRUM_CODE_BYTES + 2 * _FLOAT * (program.frame // 2 + 1)) * bool(program.frame),
        _LOGARITHM_BYTES * bool(interface.window and not program.frame),
        view_size * len(records),
        letter_size * n_letters.sum(),
        _FLOAT * (n_letters * (records["alphabet"] - 1)).sum(),
        count_bytes(rounded),
        3 * _FLOAT * len(interface.channels),
        2 * _FLOAT * n_classes,
        N_TESTS * _FLOAT * (3 + n_classes),
        sum(_POINTER + len(text.encode()) + 1 for text in interface.labels + interface.channels),
    ]
    return int(sum(sizes))
