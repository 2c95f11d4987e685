"""What words cannot see: a level beyond those of normal running, and a dead or missing sensor."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from tsdiscrim.alarms.blocks import Block, moving_means

WIDTHS = (4, 8)
DEAD_SCORE = 2.0
_SURPRISE, _HEADROOM = 9.0, 1.2  # minus the logarithm of a chance; and over the most in training
_MOST_FREEDOM, _MOST_DEVIATIONS = 30, 40
_INDEPENDENT_SHARE = 0.43  # of what one correlation suggests, as real drift has a longer memory
_LEAST_REACH = 1e-9
_LEAST_FLAT, _LEAST_MISSING, _RUN_HEADROOM = 16, 4, 3


@dataclass(frozen=True, eq=False)
class Limits:
    """In deviations from each channel's level, for means of each of the `WIDTHS`."""

    centres: np.ndarray
    reaches: np.ndarray
    """(width, channel): how far from the centre a mean may be."""
    usual: np.ndarray
    """(2, channel): the least and the greatest mean in training."""
    longest_runs: np.ndarray
    """(2, channel): the steps from which a flat run, or a missing one, is a fault; or infinity."""

    def level_scores(self, points: np.ndarray, sensitivity: float) -> np.ndarray:
        """Return for each (channel, step) 0, or from 1 up if a mean there is out of reach."""
        excess = np.zeros(points.shape)
        for width, centres, reaches in zip(WIDTHS, self.centres, self.reaches, strict=True):
            distances = np.abs(moving_means(points, width) - centres[:, None])
            inner = excess[:, width // 2 :][:, : distances.shape[1]]
            np.fmax(inner, distances * (sensitivity / reaches[:, None]), out=inner)
        is_out = excess > 1
        return np.log(excess, where=is_out, out=np.zeros(points.shape)) + is_out

    def are_dead(self, points: np.ndarray) -> np.ndarray:
        """Return for each (channel, step) whether it lies in too long a flat or missing run."""
        is_dead = np.zeros(points.shape, bool)
        for channel, values in enumerate(points):
            starts, stops = _find_runs(values)
            limits = self.longest_runs[np.isnan(values[starts]).astype(int), channel]
            for start, stop in np.column_stack([starts, stops])[stops - starts >= limits]:
                is_dead[channel, start:stop] = True
        return is_dead


class LimitSums:
    """Adds up what `Limits` need over blocks of normal running."""

    def __init__(self, n_channels: int) -> None:
        self._sums = np.zeros((len(WIDTHS), 5, n_channels))
        self._least = np.full((len(WIDTHS), n_channels), np.inf)
        self._greatest = -self._least
        self._runs = np.zeros((2, n_channels))

    def add(self, block: Block) -> None:
        """Count a block's steps, without its margins."""
        for number, width in enumerate(WIDTHS):
            every = moving_means(block.points, width)
            means, later = every[:, block.inner], every[:, width:][:, block.inner]
            changes = later - means[:, : later.shape[1]]
            n_means, n_changes = (
                np.count_nonzero(part == part, axis=1) for part in (means, changes)
            )
            totals = [np.nansum(part, axis=1) for part in (means, means**2, changes**2)]
            self._sums[number] += [n_means, n_changes, *totals]
            self._least[number] = np.fmin(
                self._least[number], np.fmin.reduce(means, axis=1, initial=np.inf)
            )
            self._greatest[number] = np.fmax(
                self._greatest[number], np.fmax.reduce(means, axis=1, initial=-np.inf)
            )
        for channel, values in enumerate(block.points):
            starts, stops = _find_runs(values)
            np.maximum.at(
                self._runs[:, channel], np.isnan(values[starts]).astype(int), stops - starts
            )

    def finish(self, margin: int) -> Limits:
        """Forgive a channel that drifts much, and a steady one little.

        Means that follow each other closely are few independent ones, so Student's t has few
        degrees of freedom, and long tails.
        """
        n_means, n_changes, totals, squares, changes = self._sums.swapaxes(0, 1)
        is_known = n_means > 0
        centres = totals / n_means.clip(min=1)
        variances = (squares / n_means.clip(min=1) - centres**2).clip(min=_LEAST_REACH**2)
        correlations = (1 - changes / n_changes.clip(min=1) / 2 / variances).clip(-0.9, 1)
        n_apart = n_means / np.array(WIDTHS)[:, None]
        freedom = n_apart * (1 - correlations) / (1 + correlations)
        freedom = (_INDEPENDENT_SHARE * freedom).clip(1, _MOST_FREEDOM)
        deviations = np.sqrt(variances * (1 + 1 / freedom))
        by_chance = stats.t.isf(np.exp(-_SURPRISE) / 2, freedom).clip(max=_MOST_DEVIATIONS)
        least, greatest = (np.where(is_known, bound, 0) for bound in (self._least, self._greatest))
        farthest = np.maximum(greatest - centres, centres - least)
        reaches = np.maximum(by_chance * deviations, _HEADROOM * farthest)

        longest = np.maximum(_RUN_HEADROOM * self._runs, [[_LEAST_FLAT], [_LEAST_MISSING]])
        # No more than a margin is in view. A channel that rests as long is never called dead.
        longest = np.where(_HEADROOM * self._runs > margin, np.inf, longest.clip(max=margin))
        return Limits(
            centres, np.where(is_known, reaches, np.inf), np.stack([least[0], greatest[0]]), longest
        )


def _find_runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the starts and stops of the runs of two or more equal, or missing, values."""
    is_missing = np.isnan(values)
    repeats = np.zeros(len(values) + 1, bool)
    repeats[1:-1] = (values[1:] == values[:-1]) | (is_missing[1:] & is_missing[:-1])
    edges = np.flatnonzero(repeats[1:] != repeats[:-1])
    return edges[::2], edges[1::2] + 1
