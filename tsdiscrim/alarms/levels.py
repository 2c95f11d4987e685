"""Limits on each channel's level: wide ones on one reading, and narrower ones on short means."""

from dataclasses import dataclass

import numpy as np

from tsdiscrim.alarms.blocks import moving_means
from tsdiscrim.alarms.extremes import N_PARTS, SIDES, part_maxima
from tsdiscrim.alarms.findings import CALM_STEPS, FINDING, Cause, as_score
from tsdiscrim.alarms.wild import LONGEST_GLITCH, longest_skip
from tsdiscrim.data.sampling import N_FOLDS
from tsdiscrim.support.compiling import bare_kernel

WIDTHS = (1, 4, 8)
"""For each rule, how many of the latest readings are averaged."""
NO_BAND = (np.inf, -np.inf)
_TAILS = 4.0
_DRIFT_SHARE, _DRIFT_RANGES = 0.24, 2.4
_LEAST_RANGES = np.array([0.15, 0.125, 0.09])
_BURST_RANGES = np.array([0.4, 0.2, 0.2])
_LEAST_RESOLUTIONS = np.array([1.5, 0.75, 0.75])
_LEAST_GLITCHES, _BAND_SLACK = 3, 0.1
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
    hides_rest: np.ndarray
    """Whether it rests so seldom that the watches of patterns know nothing of its rests."""

    @classmethod
    def plain(cls, edges: np.ndarray, rooms: np.ndarray) -> "Levels":
        """Return limits that no glitch and no rest may pass."""
        no_bands, no_rests = np.tile(NO_BAND, (len(edges), 2, 1)), np.full(len(edges), np.inf)
        return cls(edges, rooms, no_bands, no_rests, np.zeros(len(edges), bool))

    def limits(self, sensitivity: float) -> np.ndarray:
        """Return the (channel, side, rule) limits."""
        return self.edges + self.rooms / sensitivity


def fit_rules(readings: np.ndarray, resolution: float) -> tuple[np.ndarray, np.ndarray]:
    """Return one channel's (side, rule) edges and rooms.

    A steady channel gets little room. One with bursts gets more, by how much its extremes differ
    between the parts of the training, and one that drifts gets most.
    """
    if not len(readings):
        return np.full((2, len(WIDTHS)), np.inf), np.ones((2, len(WIDTHS)))
    maxima = np.stack([_find_extreme_means(readings, width) for width in WIDTHS], axis=1)
    edges = maxima[..., 0]
    extent = edges[:, 0].sum()
    bursts = np.minimum(_TAILS * (edges - maxima[..., N_PARTS // 2]), _BURST_RANGES * extent)
    drift = _DRIFT_RANGES * extent * _measure_drift(readings)
    least = np.maximum(_LEAST_RANGES * extent, _LEAST_RESOLUTIONS * resolution)
    rounding = _ROUNDING * (np.abs(edges).max() or 1)
    return edges, np.maximum(bursts, least).clip(min=max(drift, rounding))


def _find_extreme_means(readings: np.ndarray, width: int) -> np.ndarray:
    """Return for each side how far the means of `width` readings went in each part."""
    means = moving_means(readings, width if width < len(readings) else 1)
    return np.array([part_maxima(side * means) for side in SIDES])


def _measure_drift(readings: np.ndarray) -> float:
    """Return 1 if the means of the fifths span much of the range, and nearly 0 for noise."""
    fifths = [fifth.mean() for fifth in np.array_split(readings, N_FOLDS) if len(fifth)]
    return min(np.ptp(fifths) / (_DRIFT_SHARE * np.ptp(readings) or 1), 1.0) ** 4


def fit_glitch_bands(
    glitches: np.ndarray, edges: np.ndarray, least: int = _LEAST_GLITCHES
) -> np.ndarray:
    """Return for each side of a channel the band of its glitches, if they are common there."""
    bands = np.array([NO_BAND, NO_BAND])
    for band, side, edge in zip(bands, SIDES, edges[:, 0], strict=True):
        distances = side * glitches - edge
        distances = distances[distances > 0]
        if len(distances) >= least:
            band[0] = edge + (1 - _BAND_SLACK) * distances.min()
            band[1] = edge + (1 + _BAND_SLACK) * distances.max()
    return bands


class LevelWatch:
    """Finds readings beyond the limits, each as soon as it arrives."""

    def __init__(self, levels: Levels, sensitivity: float, patience: np.ndarray) -> None:
        self._levels, self._patience = levels, CALM_STEPS + patience
        self._limits, self._rooms = levels.limits(sensitivity), levels.rooms / sensitivity
        self._skips = longest_skip(patience)
        n_channels = len(levels.edges)
        self._latest = np.zeros((n_channels, WIDTHS[-1]))
        self._counts = np.zeros((n_channels, 3), np.int64)

    def add(self, values: np.ndarray, first: int) -> np.ndarray:
        """Return the findings in the next values. What passes unseen becomes NaN."""
        found = np.empty(2 * values.size, FINDING)
        rules = self._levels.edges, self._limits, self._rooms, self._skips
        passes = self._levels.glitch_bands, self._levels.rests, self._levels.hides_rest
        found = found[: _find(values, first, *rules, *passes, self._latest, self._counts, found)]
        if len(found):
            found["cause"] = Cause.LEVEL
            found["score"] = as_score(found["score"])
            found["start"] = found["stop"] - 1
            found["found_at"] = found["stop"]
            found["open_until"] = found["stop"] + self._patience[found["channel"]]
            rules = np.searchsorted(WIDTHS, np.abs(found["detail"]))
            found["low"], found["high"] = (self._levels.edges[found["channel"], :, rules] * SIDES).T
        return found


_N_READINGS, _N_GLITCHES, _N_MISSING = range(3)


@bare_kernel
def _find(
    values: np.ndarray,
    first: int,
    edges: np.ndarray,
    limits: np.ndarray,
    rooms: np.ndarray,
    skips: np.ndarray,
    glitch_bands: np.ndarray,
    rests: np.ndarray,
    hides_rest: np.ndarray,
    latest: np.ndarray,
    counts: np.ndarray,
    found: np.ndarray,
) -> int:
    """Write a finding for each reading beyond an edge or a rule, and return how many there are.

    `latest` is a ring of each channel's readings. Those beyond their own limits are left out, so
    that no mean outlasts their alarm. A hole empties it, as it may have held half of a cycle.
    """
    n_found, size = 0, WIDTHS[-1]
    for channel in range(len(values)):
        ring, count, limit = latest[channel], counts[channel], limits[channel]
        lowest = -min(edges[channel, 0, 0], limit[0, 0], limit[0, 1], limit[0, 2])
        highest = min(edges[channel, 1, 0], limit[1, 0], limit[1, 1], limit[1, 2])
        for index in range(values.shape[1]):
            reading = values[channel, index]
            count[_N_MISSING] = count[_N_MISSING] + 1 if np.isnan(reading) else 0
            if count[_N_MISSING] > skips[channel]:
                count[_N_READINGS] = 0
            if reading == rests[channel] and hides_rest[channel]:
                values[channel, index] = np.nan
            if np.isnan(reading) or reading == rests[channel]:
                continue
            if lowest <= reading <= highest:
                ring[count[_N_READINGS] % size] = reading
                count[_N_READINGS] += 1
                count[_N_GLITCHES] = 0
                continue
            side = int(reading > highest)
            signed = SIDES[side] * reading
            is_glitch = glitch_bands[channel, side, 0] <= signed <= glitch_bands[channel, side, 1]
            count[_N_GLITCHES] = count[_N_GLITCHES] + 1 if is_glitch else 0
            if 0 < count[_N_GLITCHES] <= LONGEST_GLITCH:
                values[channel, index] = np.nan
                continue
            ratio, value, width = 1 + (signed - limit[side, 0]) / rooms[channel, side, 0], signed, 1
            if ratio <= 1:
                ring[count[_N_READINGS] % size] = reading
                count[_N_READINGS] += 1
                for rule in range(1, len(WIDTHS)):
                    if count[_N_READINGS] >= WIDTHS[rule] and signed > limit[side, rule]:
                        total = 0.0
                        for age in range(1, WIDTHS[rule] + 1):
                            total += ring[(count[_N_READINGS] - age) % size]
                        mean = SIDES[side] * total / WIDTHS[rule]
                        of_mean = 1 + (mean - limit[side, rule]) / rooms[channel, side, rule]
                        if of_mean > ratio:
                            ratio, value, width = of_mean, mean, WIDTHS[rule]
            if ratio > 0:
                finding = found[n_found]
                finding["channel"], finding["stop"] = channel, first + index + 1
                finding["score"], finding["value"] = ratio, SIDES[side] * value
                finding["detail"] = SIDES[side] * width
                n_found += 1
    return n_found
