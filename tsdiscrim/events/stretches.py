"""Stretches: the parts of a recording between the places where a window starts or stops."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsdiscrim.events import paths
from tsdiscrim.support.compiling import bare_kernel

UNSURE = -1
"""The class of what gets no label."""


class ScoredWindows(NamedTuple):
    """Windows of one recording, whose starts and stops both ascend."""

    starts: np.ndarray
    stops: np.ndarray
    values: np.ndarray
    """A row for each: the classes' probabilities, and perhaps after them its novelty.

    The probabilities of a window that gets no answer are NaN.
    """

    def take(self, part: slice | np.ndarray) -> "ScoredWindows":
        """Return some of the windows."""
        return ScoredWindows(*(field[part] for field in self))

    def followed_by(self, later: "ScoredWindows") -> "ScoredWindows":
        """Return these windows and some later ones."""
        return ScoredWindows(*map(np.concatenate, zip(self, later, strict=True)))


@dataclass(frozen=True, eq=False)
class Stretches:
    """Stretch i is ``edges[i]:edges[i + 1]``, and has the mean `values` of its windows."""

    edges: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, windows: ScoredWindows, start: int, stop: int, central: bool) -> "Stretches":
        """Cut the steps from `start` to `stop`. Padding after the last window goes with it.

        If `central`, only the middle one or two of a stretch's windows count.
        """
        cuts = np.union1d(windows.starts, windows.stops[:-1])
        edges = np.concatenate([[start], cuts[(start < cuts) & (cuts < stop)], [stop]])
        firsts = np.searchsorted(windows.stops[:-1], edges[:-1], side="right")
        stops = np.searchsorted(windows.starts, edges[:-1], side="right")
        if central:
            outer = (stops - firsts - 1) // 2
            firsts, stops = firsts + outer, stops - outer
        means = np.zeros((len(firsts), windows.values.shape[1]))
        _average(np.ascontiguousarray(windows.values), firsts, stops, means)
        return cls(edges, means)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def sizes(self) -> np.ndarray:
        """The time steps in each stretch. The stretch of an empty recording counts as one step."""
        return np.maximum(self.edges[1:] - self.edges[:-1], 1)

    def between(self, first: int, stop: int) -> "Stretches":
        """Return the stretches ``first:stop``."""
        return Stretches(self.edges[first : stop + 1], self.values[first:stop])

    @classmethod
    def join(cls, parts: Sequence["Stretches"]) -> "Stretches":
        """Put together stretches of which each go on from the end of those before."""
        edges = np.concatenate([parts[0].edges[:1], *(part.edges[1:] for part in parts)])
        return cls(edges, np.concatenate([part.values for part in parts]))


@dataclass(frozen=True, eq=False)
class Decoder:
    """Chooses each stretch's class by the likeliest path, or alone if there are no transitions."""

    labels: np.ndarray
    priors: np.ndarray
    window: int
    step: int
    log_transitions: np.ndarray | None
    may_abstain: bool = True

    def dead_tail(self, windows: ScoredWindows, stop: int) -> ScoredWindows | None:
        """Return a window without an answer, if missing steps of that length follow the last."""
        start = windows.stops[-1:]
        if not self.may_abstain or stop - start[0] < self.window:
            return None
        return ScoredWindows(start, np.array([stop]), np.full_like(windows.values[:1], np.nan))

    def stretches(self, windows: ScoredWindows, start: int, stop: int) -> Stretches:
        """Return the stretches of some steps.

        A path does its own smoothing. Outer windows would blur a short event until it is lost.
        """
        return Stretches.of(windows, start, stop, central=self.log_transitions is not None)

    def advance(
        self, totals: np.ndarray | None, stretches: Stretches
    ) -> tuple[np.ndarray | None, np.ndarray]:
        """Extend the best paths over some stretches, as `paths.advance` does."""
        proba = stretches.values[:, : len(self.labels)]
        if self.log_transitions is None:
            return None, np.zeros(proba.shape, np.int32)
        scores = paths.log_likelihoods(proba, self.priors, stretches.sizes, self.window, self.step)
        scores[np.isnan(scores)] = 0  # without an answer, a stretch favours no path
        return paths.advance(totals, scores, self.log_transitions)

    def choose(
        self, totals: np.ndarray | None, before: np.ndarray, stretches: Stretches
    ) -> np.ndarray:
        """Return the classes of stretches over which the paths have been extended."""
        proba = stretches.values[:, : len(self.labels)]
        if totals is None:
            return np.where(np.isnan(proba[:, 0]), UNSURE, proba.argmax(axis=1))
        path = paths.trace_back(totals, before)[: len(proba)]
        return np.where(np.isnan(proba[:, 0]), UNSURE, path)

    def decode(self, stretches: Stretches) -> np.ndarray:
        """Return the classes of all stretches of an unbroken segment."""
        return self.choose(*self.advance(None, stretches), stretches)


@bare_kernel
def _average(values: np.ndarray, firsts: np.ndarray, stops: np.ndarray, means: np.ndarray) -> None:
    """Average runs of rows: NaN unless most have a value.

    Running sums would make the rounding depend on where a stream began.
    """
    for stretch in range(len(means)):
        for column in range(values.shape[1]):
            total, count = 0.0, 0
            for row in range(firsts[stretch], stops[stretch]):
                if not math.isnan(values[row, column]):
                    total += values[row, column]
                    count += 1
            is_known = 2 * count > stops[stretch] - firsts[stretch]
            means[stretch, column] = total / count if is_known else math.nan
