"""The tables of the watches that judge each reading: levels, runs and the user's limits."""

from typing import Any

import numpy as np

from tsdiscrim.alarms.extremes import SIDES
from tsdiscrim.alarms.findings import CALM_STEPS
from tsdiscrim.exporting.arithmetic import LARGEST_INT32, as_integers
from tsdiscrim.exporting.c_text import table
from tsdiscrim.exporting.detector.program import Program
from tsdiscrim.exporting.detector.scale import Scale

SENSOR_BYTES = 116
_SIGNS = np.array(SIDES)
_LONGEST_PATIENCE = 60_000


def find_limits(program: Program) -> np.ndarray:
    """Return the (channel, side, rule) limits on levels, in points."""
    return _as_limits(program.baseline.levels.limits(program.sensitivity), program.scale)


def write_sensors(program: Program) -> str:
    """Return each channel's `sensor_entry`."""
    baseline, door, scale = program.baseline, program.door, program.scale
    levels, runs = baseline.levels, baseline.runs
    limits = find_limits(program)
    edges = np.minimum(_as_limits(levels.edges, scale)[..., 0], limits.min(axis=2))
    rooms = as_integers(door.lengths(levels.rooms / program.sensitivity), door.largest).clip(min=1)
    glitches = as_integers(_as_signed_points(levels.glitch_bands, scale) + _SIGNS, scale.largest)
    glitches[levels.glitch_bands[..., 0] > levels.glitch_bands[..., 1]] = 1, 0
    given = _as_limits(np.nan_to_num(program.limits.limits, nan=0, posinf=np.inf)[..., None], scale)
    given = np.where(program.limits.is_given, given[..., 0], LARGEST_INT32)
    rests = _as_bands(np.column_stack([levels.rests] * 2), scale)
    long_rests = _as_bands(runs.rests, scale)
    run_limits = np.minimum(np.ceil(runs.limits), 2**32 - 1)
    deviations = as_integers(door.lengths(baseline.shapes.scales)).clip(min=1)
    patience = np.minimum(CALM_STEPS + baseline.waits, _LONGEST_PATIENCE)
    dropout_limits = np.minimum(np.ceil(baseline.dropout_limits), 255)
    flags = {
        "IS_COUNTER": baseline.counters,
        "IS_SLOW": baseline.waits,
        "HIDES_REST": levels.hides_rest,
    }

    def entry(channel: int) -> list[Any]:
        parts = edges, limits, rooms, glitches, given
        return [
            [[part[channel, side] for part in parts] for side in range(len(SIDES))],
            rests[channel],
            long_rests[channel],
            *run_limits[channel],
            deviations[channel],
            patience[channel],
            dropout_limits[channel],
            " | ".join(name for name, holds in flags.items() if holds[channel]) or "0",
        ]

    return table("sensor_entry", "sensors", map(entry, range(len(program.channels))))


def _as_signed_points(signed: np.ndarray, scale: Scale) -> np.ndarray:
    """Convert (channel, side, ...) values that are each times their side."""
    return scale.points(signed * _SIGNS[:, None]) * _SIGNS[:, None]


def _as_limits(signed: np.ndarray, scale: Scale) -> np.ndarray:
    """Return limits that no reading at them passes by rounding, and that a clipped one does."""
    points = _as_signed_points(signed, scale) + scale.errors(signed * _SIGNS[:, None])
    return np.where(
        signed == np.inf, scale.largest, as_integers(np.floor(points), scale.largest - 1)
    )


def _as_bands(ends: np.ndarray, scale: Scale) -> np.ndarray:
    """Return (channel, 2) bands that hold their ends despite rounding. Infinity gives none."""
    points = scale.points(ends) + _SIGNS * (scale.errors(ends) + 0.5)
    return np.where(np.isfinite(ends), as_integers(points, scale.largest), [1, 0])
