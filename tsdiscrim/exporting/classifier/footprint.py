"""The runtime's buffers, and the flash and RAM that a classifier takes on a Cortex-M4F."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from tsdiscrim.exporting.c_text import count_name_bytes
from tsdiscrim.exporting.classifier.program import Program
from tsdiscrim.exporting.classifier.self_test import N_TESTS
from tsdiscrim.exporting.classifier.weights import Rounded, count_bytes
from tsdiscrim.exporting.door import DOOR_BYTES
from tsdiscrim.views.signals import SPECTRUM

# Measured with gcc 12, -O2 and newlib, by benchmarks/firmware.py.
_CODE_BYTES, _SPECTRUM_CODE_BYTES, _SLIDING_CODE_BYTES, _RANGE_CODE_BYTES = 4360, 1130, 1460, 690
_STACK_BYTES = 550
_WORD, _RANGE_BYTES = 4, 52
_ENTRY_BYTES = {1: (12, 4), 2: (14, 8), 4: (20, 16)}  # of a view and a letter, by an offset's
_ROW_COST = 5  # of a product along a row, in products down a column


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
        frame_columns = min(divisors, key=partial(_transform_cost, frame), default=0)
        n_points = program.interface.scored_length
        lengths = np.where(records["signal"] == SPECTRUM, n_bins, n_points)
        paddings = records["padded"] * (records["span"] // 2)
        padded_lengths = lengths + 2 * paddings
        return cls(
            frame_columns,
            n_buffer=int(max(padded_lengths.max(), program.n_columns.max(), frame, n_points)),
            n_spectrum=n_bins + 4 * frame_columns,
            n_positions=int((padded_lengths - records["span"] + 1).max()),
        )


def _transform_cost(frame: int, n_columns: int) -> float:
    n_rows = frame // n_columns
    return n_rows / (1 if n_rows % 2 else 2) + _ROW_COST * n_columns


def offset_type(program: Program) -> np.dtype:
    """Return the smallest type that holds every span and every channel's number."""
    largest = max(program.views.records["span"].max(), len(program.interface.channels))
    return np.dtype("uint8" if largest < 2**8 else "int16" if largest < 2**15 else "int32")


def ram_bytes(program: Program, keeps_counts: bool = False) -> int:
    """Return the size of the state, plus the deepest stack. A window may be kept as counts."""
    interface, buffers = program.interface, Buffers.of(program)
    n_classes = len(interface.labels)
    n_words = buffers.n_buffer + buffers.n_spectrum + 2 + 3 * n_classes
    if interface.window:
        n_words += 3 + (interface.n_recent + 2) * n_classes
    ring = interface.window * len(interface.channels) * (2 if keeps_counts else _WORD)
    small = 2 * (buffers.n_positions + n_classes) + len(interface.channels)
    return _WORD * n_words + small + ring + _STACK_BYTES


def sketch_ram_bytes(program: Program) -> int:
    """Return about what the example takes on an AVR. Without a window, it keeps a whole series."""
    interface, keeps_counts = program.interface, program.door.has_count_size
    n_samples = 0 if interface.window else interface.max_length * len(interface.channels)
    return ram_bytes(program, keeps_counts) + n_samples * (2 if keeps_counts else _WORD)


def flash_bytes(rounded: Rounded) -> int:
    """Return the size of the code, the tables and the names."""
    program = rounded.program
    interface = program.interface
    sizes = [
        _CODE_BYTES,
        _SLIDING_CODE_BYTES * bool(interface.window),
        _RANGE_CODE_BYTES * bool(program.ranges),
        _SPECTRUM_CODE_BYTES * bool(program.frame),
        count_name_bytes(interface.labels + interface.channels),
    ]
    return sum(sizes) + table_bytes(rounded)


def table_bytes(rounded: Rounded) -> int:
    """Return the size of the tables, whose types are in ``c/classifier/types.c``."""
    program = rounded.program
    interface, records = program.interface, program.views.records
    n_classes, n_channels = len(interface.labels), len(interface.channels)
    n_root_words = (program.frame // 2 + 1) * (2 if program.has_fine_spectrum else 1)
    view_size, letter_size = _ENTRY_BYTES[offset_type(program).itemsize]
    sizes = [
        _WORD * n_classes * (n_classes + 1) * bool(interface.window),
        _RANGE_BYTES * n_channels * bool(program.ranges),
        _WORD * (n_root_words + n_channels) * bool(program.frame),
        view_size * len(records),
        letter_size * records["letters"].sum(),
        _WORD * (records["letters"] * (records["alphabet"] - 1)).sum(),
        count_bytes(rounded),
        DOOR_BYTES * n_channels,
        2 * _WORD * n_classes,
        N_TESTS * _WORD * (3 + n_classes),
    ]
    return int(sum(sizes))
