"""The flash and RAM that a detector takes on a Cortex-M4F."""

from tsdiscrim.alarms.blocks import HOP
from tsdiscrim.alarms.rarity import POINTS
from tsdiscrim.exporting.c_text import count_name_bytes
from tsdiscrim.exporting.detector.program import HISTORY_ROWS, Program
from tsdiscrim.exporting.detector.sensors import SENSOR_BYTES
from tsdiscrim.exporting.detector.windows import find_widths
from tsdiscrim.exporting.door import DOOR_BYTES
from tsdiscrim.views.kernels import N_COLUMNS

# Measured with gcc 12, -O2 and newlib, by benchmarks/firmware.py.
_CODE_BYTES, _COUNTER_CODE_BYTES, _STACK_BYTES = 7030, 300, 250
_WORD = 4
# Those of the types in c/detector.
_SPAN_BYTES, _VIEW_BYTES, _SPREAD_BYTES, _BLOCK_BYTES, _SENSOR_STATE_BYTES = 84, 6, 12, 20, 164
_N_BLOCKS, _N_SPREADS = 6, 6


def flash_bytes(program: Program) -> int:
    """Return the size of the code, the tables and the names."""
    code = _CODE_BYTES + _COUNTER_CODE_BYTES * bool(program.baseline.counters.any())
    return code + count_name_bytes(program.channels) + sum(table_bytes(program))


def table_bytes(program: Program) -> list[int]:
    """Return the size of each table."""
    baseline, n_channels, n_spans = program.baseline, len(program.channels), len(program.spans)
    n_entries = sum(
        (words.records["letters"] * words.records["alphabet"]).sum() for words in program.spans
    )
    members = baseline.together.members
    return [
        (2 * DOOR_BYTES + SENSOR_BYTES) * n_channels,
        (_SPAN_BYTES + _WORD * n_channels + _VIEW_BYTES * program.n_views) * n_spans,
        _WORD * int(n_entries),
        N_COLUMNS // 2 * program.n_views * n_spans,
        _SPREAD_BYTES * _N_SPREADS * baseline.spreads.n_levels * n_channels,
        len(find_widths(program)) * members.size * (_WORD + 2 * members.shape[1]),
    ]


def ram_bytes(program: Program) -> int:
    """Return the size of the state, plus the deepest stack."""
    baseline, n_channels, n_spans = program.baseline, len(program.channels), len(program.spans)
    sensor = _SENSOR_STATE_BYTES + _WORD + _BLOCK_BYTES * _N_BLOCKS * baseline.n_levels
    sensor += 3 * _WORD * bool(baseline.counters.any())
    shared = 3 * _WORD + _STACK_BYTES
    if n_spans:
        margin = baseline.shapes.margin
        sensor += _WORD * (1 + program.n_strides + n_spans + margin // HOP)
        shared += (_WORD + 1) * HISTORY_ROWS * program.n_columns * program.n_strides
        shared += (_WORD + 2 * POINTS) * n_spans + 2 * margin + _WORD
    return sensor * n_channels + shared
