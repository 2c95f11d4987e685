"""Holes, glitches and lengths unlike training's. A number minds all; a class, only many holes."""

import math
from dataclasses import dataclass

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.data.source import Source
from tsdiscrim.support.checks import MAX_RECORDING
from tsdiscrim.support.compiling import bare_kernel

N_FLAWS = 4
MISSING_SHARE, LONGEST_HOLE, HIGHEST, LOWEST = range(N_FLAWS)
"""The measures of a trace. The lowest point is negated, so that each has an upper limit."""
_HOLE_ROOM, _HARMLESS_HOLES = 1.5, np.array([0.06, 2])
_HARMLESS_TO_CLASSES = 0.3  # of the points; with more missing, few words are whole
_GLITCH_RANGES, _MOST_GLITCHES = 10, 2  # of the training series
_LENGTH_FACTORS = 1.25, 1.8  # the least and the most by which a length may pass training's


@dataclass(frozen=True, eq=False)
class FlawLimits:
    """What a series may be like, for a model's answer to hold."""

    lengths: np.ndarray
    """The fewest and the most points."""
    limits: np.ndarray
    """(channel, flaw)."""

    @classmethod
    def for_classes(cls, source: Source) -> "FlawLimits":
        """Limit only the share of missing points, to well over what the training series had."""
        worst = np.concatenate([flaws for _, flaws in source.map(_survey, "measuring")]).max(axis=0)
        limits = np.full(worst.shape, np.inf)
        shares = worst[:, MISSING_SHARE].clip(min=0)
        limits[:, MISSING_SHARE] = _HOLE_ROOM * shares + _HARMLESS_TO_CLASSES
        return cls(np.array([0.0, MAX_RECORDING]), limits)

    @classmethod
    def for_numbers(cls, source: Source) -> "FlawLimits":
        """Allow somewhat more than the training series had."""
        surveys = source.map(_survey, "measuring")
        lengths, flaws = map(np.concatenate, zip(*surveys, strict=True))
        shortest, longest = lengths[lengths > 0].min(), lengths.max()
        factor = np.clip(np.sqrt(longest / shortest), *_LENGTH_FACTORS)
        worst = np.sort(flaws, axis=0)[-1 - _MOST_GLITCHES :]
        holes = _HOLE_ROOM * worst[-1, :, :HIGHEST].clip(min=0) + _HARMLESS_HOLES
        points, recurring = worst[-1, :, HIGHEST:], worst[0, :, HIGHEST:]
        with np.errstate(invalid="ignore"):  # a channel may have no values at all
            points = np.minimum(points, recurring + _GLITCH_RANGES * recurring.sum(axis=1)[:, None])
            points = np.nan_to_num(points + points.sum(axis=1)[:, None], nan=np.inf, neginf=np.inf)
        limits = np.hstack([holes, points])
        return cls(np.array([np.ceil(shortest / factor), np.floor(longest * factor)]), limits)

    def admitting(self, source: Source) -> "FlawLimits":
        """Return a classifier's limits, which some more series keep too."""
        return FlawLimits(self.lengths, np.maximum(self.limits, self.for_classes(source).limits))

    def has_odd_length(self, panel: Panel) -> np.ndarray:
        """Return for each series whether it is too short or too long."""
        return (panel.lengths < self.lengths[0]) | (panel.lengths > self.lengths[1])

    def find(self, panel: Panel) -> np.ndarray:
        """Return for each (series, channel, flaw) whether it is beyond its limit."""
        return measure_flaws(panel) > self.limits

    def describe(self, panel: Panel, channel: int) -> str:
        """Say what is wrong with a channel of one series."""
        flaws = measure_flaws(panel)[0, channel]
        advice = "more than in training; fill them in, or train on such series"
        return (
            f"lacks {flaws[MISSING_SHARE]:.0%} of its values, {advice}",
            f"lacks {flaws[LONGEST_HOLE]:.0f} values in a row, {advice}",
            f"reaches {flaws[HIGHEST]:.6g}, far above all of training",
            f"reaches {-flaws[LOWEST] + 0:.6g}, far below all of training",
        )[int(np.argmax(flaws > self.limits[channel]))]


def measure_flaws(panel: Panel) -> np.ndarray:
    """Return the (series, channel, flaw) measures; minus infinity for a trace with no values."""
    flaws = np.full((panel.n_series * panel.n_channels, N_FLAWS), -np.inf)
    _measure(panel.values, panel.offsets, flaws)
    return flaws.reshape(panel.n_series, panel.n_channels, N_FLAWS)


def _survey(panel: Panel) -> tuple[np.ndarray, np.ndarray]:
    return panel.lengths, np.sort(measure_flaws(panel), axis=0)[-1 - _MOST_GLITCHES :]


@bare_kernel
def _measure(values: np.ndarray, offsets: np.ndarray, flaws: np.ndarray) -> None:
    for trace in range(len(flaws)):
        points = values[offsets[trace] : offsets[trace + 1]]
        n_missing = hole = longest = 0
        highest, lowest = -math.inf, math.inf
        for point in points:
            if math.isnan(point):
                n_missing += 1
                hole += 1
                longest = max(longest, hole)
            else:
                hole = 0
                highest, lowest = max(highest, point), min(lowest, point)
        if n_missing < len(points):
            flaws[trace, MISSING_SHARE] = n_missing / len(points)
            flaws[trace, LONGEST_HOLE] = longest
            flaws[trace, HIGHEST], flaws[trace, LOWEST] = highest, -lowest
