"""A detector's points: fine near each channel's level, and coarse far from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tsdiscrim.alarms.baseline import Baseline
from tsdiscrim.alarms.extremes import SIDES
from tsdiscrim.alarms.user_limits import UserLimits
from tsdiscrim.exporting.door import LARGEST_COUNT, Door
from tsdiscrim.support.warning import InputWarning, warn

LARGEST_PATTERN = 2**23 - 1
"""The watches of patterns clip their points to this, so that no sum overflows."""
_LARGEST_POINT = 2**26 - 1  # of either door
_LEAST_DEVIATIONS = 4
_LOST_ROWS = 8
_FEW_COUNTS = 8  # to a deviation
_ON_GRID = 0.02  # of a count
_SIGNS = np.array(SIDES)


@dataclass(frozen=True, eq=False)
class Scale:
    """Where the near door clips a value, the far one's point is added, as for a glitch of -127."""

    near: Door
    far: Door
    largest = 2 * _LARGEST_POINT

    def points(self, values: np.ndarray) -> np.ndarray:
        """Return some (channel, ...) values as points, which are not rounded."""
        near = self.near.points(values)
        beyond = np.copysign(_LARGEST_POINT, near) + self.far.points(values)
        return np.where(np.abs(near) < _LARGEST_POINT, near, beyond)

    def errors(self, values: np.ndarray) -> np.ndarray:
        """Return the most by which the points of some (channel, ...) values may be off."""
        is_near = np.abs(self.near.points(values)) < _LARGEST_POINT
        return np.where(is_near, self.near.errors(values), self.far.errors(values))


def choose_scale(
    baseline: Baseline,
    limits: UserLimits,
    sensitivity: float,
    names: Sequence[str],
    count_size: Any,
) -> Scale:
    """Make the near door as fine as the learnt limits allow, since one word can raise an alarm."""
    levels, scales, learnt = baseline.shapes.levels, baseline.shapes.scales, baseline.levels

    def reach_of(*parts: np.ndarray) -> np.ndarray:
        distances = np.abs(np.column_stack(parts) - levels[:, None])
        return 2 * np.where(np.isfinite(distances), distances, 0).max(axis=1)

    usual = reach_of(learnt.limits(max(sensitivity, 1))[..., 0] * _SIGNS)
    fineness = LARGEST_PATTERN / np.maximum(usual / scales, 2 * _LEAST_DEVIATIONS)
    own_limits = learnt.limits(sensitivity)[..., 0] * _SIGNS
    # A counter has the near door alone, and a slow one rises by many steps' worth at once.
    rises = reach_of(own_limits, levels * (baseline.waits + 1) * _LOST_ROWS) * baseline.counters
    glitches = (learnt.glitch_bands * _SIGNS[:, None]).reshape(len(levels), -1)
    farthest = reach_of(own_limits, limits.limits * _SIGNS, learnt.rests, glitches)
    near, far = (
        Door.of(levels, scales, names, count_size, _LARGEST_POINT, reaches, fineness)
        for reaches in (rises, farthest)
    )
    near.check_resolution(scales, names)
    _check_counts(near, baseline, limits, names)
    return Scale(near, far)


def _check_counts(door: Door, baseline: Baseline, limits: UserLimits, names: Sequence[str]) -> None:
    """Refuse counts that cannot reach a limit, or whose rounding would raise alarms."""
    edges = np.nan_to_num(baseline.levels.edges[..., 0], posinf=0) * _SIGNS
    for channel, (name, size) in enumerate(zip(names, door.count_sizes, strict=True)):
        misfits = np.abs(edges[channel] / size - np.rint(edges[channel] / size))
        is_on_grid = misfits.max() <= _ON_GRID
        if not door.has_count_size:
            if baseline.counters[channel]:
                _query_counter(name, is_on_grid)
            continue
        if np.nan_to_num(limits.limits[channel], posinf=0).max() >= LARGEST_COUNT * size:
            raise ValueError(
                f"The limit on channel {name!r} lies beyond 16 bits of counts of {size:g}, so no "
                "reading could pass it. Check both."
            )
        if is_on_grid:
            continue
        low, high = edges[channel]
        doubt = (
            f"Channel {name!r} was {low:g} to {high:g} in training, which counts of {size:g} "
            "cannot give. Check the size of a count, and fit on what the sensor really gives"
        )
        if (misfits * size > baseline.levels.rooms[channel, :, 0] / 2).any():
            raise ValueError(f"{doubt}.")
        if baseline.shapes.scales[channel] < _FEW_COUNTS * size:
            warn(f"{doubt}, or rounding may raise false alarms.", InputWarning)


def _query_counter(name: str, seems_whole: bool) -> None:
    advice = "State its least rise as the size of its count (count_size, --count-size)."
    if not seems_whole:
        raise ValueError(f"The counter {name!r} rises by fractions, which floats blur. {advice}")
    warn(f"The counter {name!r} is taken to rise by whole numbers. {advice}", InputWarning)
