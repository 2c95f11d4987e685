"""Limits on each channel's level: a wide one for one reading, and narrower ones for several."""

from dataclasses import dataclass

import numpy as np

from tsdiscrim.alarms.extremes import N_PARTS, SIDES, least_in_a_row, part_maxima, quantiles
from tsdiscrim.alarms.findings import CALM_STEPS, FINDING, Cause, as_score
from tsdiscrim.alarms.wild import LONGEST_GLITCH
from tsdiscrim.support.compiling import bare_kernel

IN_A_ROW = (1, 4, 8)
"""For each rule, how many readings in a row must lie beyond its limit."""
NO_BAND = (np.inf, -np.inf)
_TAILS = 4.0
_LEAST_RANGES, _MOST_RANGES = 0.2, 2.0
_LEAST_RESOLUTIONS = 1.5
_LEAST_GLITCHES, _BAND_SLACK = 3, 0.25
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Levels:
    """All arrays start with the channel. Those with a side hold readings times that side."""

    edges: np.ndarray
    """(channel, side, rule): how far the readings went in training."""
    rooms: np.ndarray
    """(channel, side, rule): how much further they may go."""
    glitch_bands: np.ndarray
    """(channel, side, 2): between which values a brief glitch passes, as training had many."""
    rests: np.ndarray
    """A value apart from the others at which the channel rests, or infinity. It always passes."""

    def limits(self, sensitivity: float) -> np.ndarray:
        """Return the (channel, side, rule) limits."""
        return self.edges + self.rooms / sensitivity


def fit_rules(readings: np.ndarray, resolution: float) -> tuple[np.ndarray, np.ndarray]:
    """Return one channel's (side, rule) edges and rooms.

    The room follows how much the extremes differ between the parts of the training. So a channel
    that drifts or has bursts is forgiven much, and a steady one little.
    """
    if not len(readings):
        return np.full((2, len(IN_A_ROW)), np.inf), np.ones((2, len(IN_A_ROW)))
    maxima = np.array(
        [[part_maxima(least_in_a_row(side * readings, n)) for n in IN_A_ROW] for side in SIDES]
    )
    # Several readings of a quick swing are never all high. Its middle is still no fault.
    middles = quantiles(readings, [0.5]) * SIDES
    edges = np.maximum(maxima[..., 0], middles[:, None])
    widths = edges.sum(axis=0)
    tails = maxima[..., 0] - maxima[..., N_PARTS // 2]
    rooms = np.clip(_TAILS * tails, _LEAST_RANGES * widths, _MOST_RANGES * widths)
    least = max(
        _LEAST_RANGES * widths[0] / 2,
        _LEAST_RESOLUTIONS * resolution,
        _ROUNDING * (np.abs(edges).max() or 1),
    )
    return edges, rooms.clip(min=least)


def fit_glitch_bands(
    glitches: np.ndarray, edges: np.ndarray, least: int = _LEAST_GLITCHES
) -> np.ndarray:
    """Return for each side of a channel the band of its glitches, if they are common there."""
    bands = np.array([NO_BAND, NO_BAND])
    for band, side, edge in zip(bands, SIDES, edges[:, 0], strict=True):
        distances = side * glitches - edge
        distances = distances[distances > 0]
        if len(distances) >= least:
            slack = max(_BAND_SLACK * distances.max(), np.ptp(distances))
            band[:] = edge + (1 - _BAND_SLACK) * distances.min(), edge + distances.max() + slack
    return bands


class LevelWatch:
    """Finds readings beyond the limits, each as soon as it arrives."""

    def __init__(self, levels: Levels, sensitivity: float, patience: np.ndarray) -> None:
        self._levels, self._patience = levels, CALM_STEPS + patience
        self._limits, self._rooms = levels.limits(sensitivity), levels.rooms / sensitivity
        self._counts = np.zeros(levels.edges.shape, np.int64)
        self._starts = np.zeros(levels.edges.shape, np.int64)

    def add(self, values: np.ndarray, first: int) -> np.ndarray:
        """Return the findings in the next (channel, time) values. Glitches that pass become NaN."""
        found = np.empty(2 * values.size, FINDING)
        rules = self._levels.edges, self._limits, self._rooms
        passes = self._levels.glitch_bands, self._levels.rests
        found = found[: _find(values, first, *rules, *passes, self._counts, self._starts, found)]
        if len(found):
            found["cause"] = Cause.LEVEL
            found["score"] = as_score(found["score"])
            found["found_at"] = found["stop"]
            found["open_until"] = found["stop"] + self._patience[found["channel"]]
            found["low"], found["high"] = (self._levels.edges[found["channel"], :, 0] * SIDES).T
        return found

    def pending_starts(self) -> list[int]:
        """Return the steps at which readings left a limit, and have stayed beyond it."""
        return self._starts[self._counts > 0].tolist()


@bare_kernel
def _find(
    values: np.ndarray,
    first: int,
    edges: np.ndarray,
    limits: np.ndarray,
    rooms: np.ndarray,
    glitch_bands: np.ndarray,
    rests: np.ndarray,
    counts: np.ndarray,
    starts: np.ndarray,
    found: np.ndarray,
) -> int:
    """Write a finding for each reading beyond an edge or a rule, and return how many there are."""
    n_found = 0
    for channel in range(len(values)):
        for side in range(2):
            limit, room, count = limits[channel, side], rooms[channel, side], counts[channel, side]
            band_low, band_high = glitch_bands[channel, side]
            nearest = min(edges[channel, side, 0], limit[0], limit[1], limit[2])
            for index in range(values.shape[1]):
                reading = values[channel, index]
                signed = SIDES[side] * reading
                if signed <= nearest or reading == rests[channel]:
                    count[0] = count[1] = count[2] = 0
                    continue
                if np.isnan(reading):
                    continue
                step = start = first + index
                is_glitch = band_low <= signed <= band_high and count[0] < LONGEST_GLITCH
                ratio = 0.0 if is_glitch else min(1 + (signed - limit[0]) / room[0], 1.0)
                in_a_row = 0
                for rule in range(len(IN_A_ROW)):
                    count[rule] = count[rule] + 1 if signed > limit[rule] else 0
                    if count[rule] == 1:
                        starts[channel, side, rule] = step
                    if count[rule] >= IN_A_ROW[rule] and not (is_glitch and rule == 0):
                        ratio = max(ratio, 1 + (signed - limit[rule]) / room[rule])
                        if in_a_row == 0:
                            in_a_row, start = IN_A_ROW[rule], starts[channel, side, rule]
                if is_glitch:
                    values[channel, index] = np.nan
                if ratio > 0:
                    finding = found[n_found]
                    finding["channel"], finding["start"], finding["stop"] = channel, start, step + 1
                    finding["score"], finding["value"] = ratio, reading
                    finding["detail"] = SIDES[side] * max(in_a_row, 1)
                    n_found += 1
    return n_found
