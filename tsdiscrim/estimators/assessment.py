"""A model's answers, with the series that get none, and why."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from tsdiscrim.data.panel import Panel
from tsdiscrim.data.ranges import Ranges
from tsdiscrim.data.source import Source
from tsdiscrim.data.windows import WindowSource
from tsdiscrim.support.warning import PredictionWarning, warn


class Assessment(NamedTuple):
    """A row of scores for each series. The row of an unanswered one says nothing about it."""

    scores: np.ndarray
    is_answered: np.ndarray
    complaint: str = ""
    """What is wrong with the series that fell back on what training alone suggests."""
    doubt: str = ""
    """A warning that many of the answered series are unusual, if they are."""

    def warn(self) -> "Assessment":
        """Warn of whatever is wrong, and return the assessment."""
        for message in filter(None, (self.complaint, self.doubt)):
            warn(message, PredictionWarning)
        return self

    def probabilities(self) -> np.ndarray:
        """Return the softmax of a classifier's scores, and NaN where there is no answer."""
        return np.where(self.is_answered[:, None], softmax(self.scores, axis=1), np.nan)

    def by_recording(
        self, windows: WindowSource, values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Average each recording's answered windows, and return whether most of them are.

        For any other recording, the mean is of the windows that are not answered.
        """
        is_answered = windows.means_by_recording(self.is_answered.astype(float)) > 0.5
        counts = (self.is_answered == is_answered[windows.owners]).astype(float)[:, None]
        totals = windows.means_by_recording(values * counts)
        return totals / windows.means_by_recording(counts), is_answered


def score_within(
    source: Source, score: Callable[[Panel], np.ndarray], ranges: Ranges | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return some series' scores, and which lie outside the ranges, from one pass over them."""
    scores, outside = zip(*source.map(partial(_score, score, ranges), "scoring"), strict=True)
    return np.concatenate(scores), np.concatenate(outside)


def complain(
    source: Source,
    ranges: Ranges | None,
    is_outside: np.ndarray,
    is_wordless: np.ndarray,
    fallback: str,
) -> str:
    """Say in one message how many series got the `fallback`, and what is wrong with the first."""
    if not (count := np.count_nonzero(is_outside | is_wordless)):
        return ""
    share = f"{count} of {source.n_series} {source.unit}"
    if ranges is None or not (is_outside := is_outside & ~is_wordless).any():
        return (
            f"{share} had no usable word (all missing, too short, or only unseen words) and got "
            f"no answer (from predict, only {fallback})."
        )
    first = int(is_outside.argmax())
    fault = ranges.describe(source.take(np.array([first])), source.names.channels)
    return (
        f"{share} lie far outside the training data and got no answer (from predict, only "
        f"{fallback}). In {source.call(first)}, {fault}."
    )


def _score(
    score: Callable[[Panel], np.ndarray], ranges: Ranges | None, panel: Panel
) -> tuple[np.ndarray, np.ndarray]:
    is_outside = np.zeros(panel.n_series, bool) if ranges is None else ranges.are_outside(panel)
    return score(panel), is_outside
