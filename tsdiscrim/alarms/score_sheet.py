"""The scores of the latest steps, which findings may still raise."""

import numpy as np

from tsdiscrim.alarms.findings import Cause
from tsdiscrim.support.compiling import bare_kernel

_OTHERS, _WORDS = range(2)
_HINT_WEIGHT = 0.5


class ScoreSheet:
    """Keeps for each step the score of its words, and the highest that another watch finds."""

    def __init__(self, delay: int) -> None:
        self._delay = delay
        self._scores = np.empty((2, 0))
        self._n_final = 0

    def extend(self, n_steps: int) -> None:
        """Make room for more steps."""
        self._scores = np.hstack([self._scores, np.zeros((2, n_steps))])

    def enter_words(self, start: int, scores: np.ndarray) -> None:
        """Enter the words' scores from one step on. Only a finding takes one of them over 1."""
        self._scores[_WORDS, start - self._n_final :][: len(scores)] = scores.clip(max=1)

    def raise_findings(self, findings: np.ndarray) -> None:
        """Raise the scores of some findings' steps, but for those that were final by then."""
        if len(findings):
            starts = np.maximum(findings["start"], findings["found_at"] - self._delay)
            steps = starts - self._n_final, findings["stop"] - self._n_final
            rows = np.where(findings["cause"] == Cause.SHAPE, _WORDS, _OTHERS)
            _raise(rows, *steps, findings["score"].copy(), self._scores)

    def take_final(self, has_ended: bool = False) -> np.ndarray:
        """Return the scores that nothing can change any more."""
        n_held = self._scores.shape[1]
        count = n_held if has_ended else max(n_held - self._delay, 0)
        final, self._scores = self._scores[:, :count], self._scores[:, count:].copy()
        self._n_final += count
        return _combine(final[_WORDS], final[_OTHERS])


def _combine(words: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return scores that are over 1 where either is. Words rank steps best, so they lead."""
    under = words + (1 - words) * _HINT_WEIGHT * others**2
    agreement = words.clip(max=1) * others.clip(max=1)
    over = np.maximum(words, 1) + (others - 1).clip(min=0) + agreement
    return np.where(np.maximum(words, others) > 1, over, under)


@bare_kernel
def _raise(
    rows: np.ndarray, starts: np.ndarray, stops: np.ndarray, values: np.ndarray, scores: np.ndarray
) -> None:
    for number in range(len(values)):
        steps = scores[rows[number], max(starts[number], 0) : max(stops[number], 0)]
        for index in range(len(steps)):
            steps[index] = max(steps[index], values[number])
