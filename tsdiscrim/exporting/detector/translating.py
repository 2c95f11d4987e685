"""From a fitted detector to its firmware."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from tsdiscrim.alarms.findings import Cause
from tsdiscrim.alarms.user_limits import UserLimits
from tsdiscrim.alarms.week import Week
from tsdiscrim.alarms.word_detector import WordDetector
from tsdiscrim.exporting.c_text import as_name, defines, names
from tsdiscrim.exporting.detector import footprint, sensors, windows, words
from tsdiscrim.exporting.detector.program import HISTORY_ROWS, Program
from tsdiscrim.exporting.detector.scale import LARGEST_PATTERN, choose_scale
from tsdiscrim.exporting.door import write_sampling
from tsdiscrim.exporting.firmware import KILOBYTE, PREFIX, Firmware
from tsdiscrim.support.checks import check_size
from tsdiscrim.support.text import listed
from tsdiscrim.support.warning import InputWarning, warn

REASONS = {
    "normal": (),
    "noisier than usual": (Cause.ROUGHER,),
    "unusual shape": (Cause.SHAPE,),
    "out of step": (Cause.PARTED,),
    "quieter than usual": (Cause.SMOOTHER, Cause.NARROWER),
    "level": (Cause.LEVEL,),
    "limit": (Cause.LIMIT,),
    "dead": (Cause.DEAD,),
    "often missing": (Cause.LOSSY,),
    "missing": (Cause.MISSING,),
}
"""The C's reasons in the order of their codes, each with its causes in Python."""
MAX_EXPORTED_CHANNELS = 200


def translate_detector(program: Program) -> Firmware:
    """Return the generated parts of the C."""
    spans = [words.Span.of(span, program) for span in program.spans]
    tables = [
        "/* ---- The model ---- */",
        names(f"{PREFIX}REASONS", REASONS),
        names(f"{PREFIX}CHANNELS", program.channels),
        program.scale.near.write_table("doors"),
        program.scale.far.write_table("far_doors"),
        sensors.write_sensors(program),
        *windows.write_spreads(program),
        *windows.write_together(program),
        *words.write_words(program, spans),
    ]
    return Firmware(
        "detector",
        _write_sizes(program),
        _write_constants(program, words.find_checksum(program, spans)),
        "\n\n".join(tables),
        program.door,
        flash_bytes=footprint.flash_bytes(program),
        ram_bytes=footprint.ram_bytes(program),
        avr_ram_bytes=footprint.ram_bytes(program),
        n_views=program.n_views,
        length=0,
    )


def plan_detector(model: WordDetector, max_flash: float | None, count_size: Any) -> Program:
    """Return what the C will watch."""
    baseline, sensitivity = model.baseline_, model._check_sensitivity()
    check_size(
        "The number of an exported detector's channels", model.n_channels_, MAX_EXPORTED_CHANNELS
    )
    channels = list(map(as_name, model._channels))
    limits = UserLimits.read(model.limits, model._channels)
    if (is_refused := baseline.counters & np.isfinite(limits.limits).any(axis=1)).any():
        raise ValueError(
            f"Channel {channels[is_refused.argmax()]!r} is a counter, of which the C sees only the "
            "rise. Fit without a limit on it, and check that limit in the firmware."
        )
    limits = UserLimits(np.where(baseline.counters[:, None], np.nan, limits.limits))
    if by_week := [channels[channel] for channel in baseline.week.channels]:
        warn(
            f"The C has no dates, so it does not watch {listed(by_week)} by the time of the week.",
            InputWarning,
        )
    baseline = replace(baseline, week=Week.none())
    scale = choose_scale(baseline, limits, sensitivity, channels, count_size)
    program = Program(baseline, limits, sensitivity, channels, model._fitted_schema().rate, scale)
    return program if max_flash is None else _fit_to_flash(program, max_flash)


def _fit_to_flash(whole: Program, max_flash: float) -> Program:
    program = whole
    while (size := footprint.flash_bytes(program)) > round(max_flash * KILOBYTE):
        if program.n_views <= 1:
            raise ValueError(
                f"{max_flash:g} kB of flash is too little: with a single view in each span, this "
                f"model needs {math.ceil(10 * size / KILOBYTE) / 10} kB."
            )
        program = whole.with_views(program.n_views - 1)
    return program


def _write_sizes(program: Program) -> str:
    baseline = program.baseline
    private = {
        "HAS_COUNTERS": int(baseline.counters.any()),
        "N_SPANS": len(program.spans),
        "N_STRIDES": program.n_strides,
        "N_HISTORY": HISTORY_ROWS * program.n_columns,
        "N_LEVELS": baseline.n_levels,
        "MARGIN": baseline.shapes.margin,
    }
    return "\n\n".join(
        [
            defines({"N_CHANNELS": len(program.channels)}, PREFIX),
            write_sampling(program.door, program.rate, PREFIX),
            "/* The sizes of the state's private arrays. */\n" + defines(private, PREFIX),
        ]
    )


def _write_constants(program: Program, checksum: int) -> str:
    baseline, door = program.baseline, program.door
    given = program.limits.limits[:, 1]
    has_learnt_limit = sensors.find_limits(program)[:, 1, 0] < program.scale.largest
    has_limit = np.where(np.isnan(given), has_learnt_limit, given < np.inf)
    n_groups, n_members = baseline.together.members.shape
    constants = {
        "LARGEST_POINT": f"INT32_C({door.largest})",
        "LARGEST_PATTERN": f"INT32_C({LARGEST_PATTERN})",
        "TABLE_BYTES": sum(footprint.table_bytes(program)),
        "LARGEST_TABLE_BYTES": max(footprint.table_bytes(program)),
        "HAS_GIVEN_LIMITS": int(program.limits.is_given.any()),
        "N_VIEWS": program.n_views,
        "N_SPREAD_LEVELS": baseline.spreads.n_levels,
        "N_WIDTHS": len(windows.find_widths(program)),
        "N_GROUPS": n_groups,
        "N_MEMBERS": n_members,
        "HAS_UPPER_LIMIT": int(has_limit.any()),
        "TEST_CHECKSUM": f"UINT32_C({checksum})",
    }
    return defines(constants)
