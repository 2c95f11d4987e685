"""The scores of the latest steps, which findings may still raise."""

import numpy as np

from tsdiscrim.support.compiling import bare_kernel


class ScoreSheet:
    """Gives each step the highest score that is found for it within a delay."""

    def __init__(self, delay: int) -> None:
        self._delay = delay
        self._scores = np.empty(0)
        self.n_final = 0

    def extend(self, n_steps: int) -> None:
        """Make room for more steps."""
        self._scores = np.concatenate([self._scores, np.zeros(n_steps)])

    def raise_steps(self, start: int, scores: np.ndarray) -> None:
        """Raise the scores from one step on, to a score for each."""
        held = self._scores[start - self.n_final :][: len(scores)]
        np.maximum(held, scores, out=held)

    def raise_findings(self, findings: np.ndarray) -> None:
        """Raise the scores of some findings' steps, but for those that were final by then."""
        if len(findings):
            starts = np.maximum(findings["start"], findings["found_at"] - self._delay)
            stops = findings["stop"] - self.n_final
            _raise(starts - self.n_final, stops, findings["score"].copy(), self._scores)

    def take_final(self, has_ended: bool = False) -> np.ndarray:
        """Return the scores that nothing can change any more."""
        count = len(self._scores) if has_ended else max(len(self._scores) - self._delay, 0)
        final, self._scores = self._scores[:count], self._scores[count:]
        self.n_final += count
        return final


@bare_kernel
def _raise(starts: np.ndarray, stops: np.ndarray, values: np.ndarray, scores: np.ndarray) -> None:
    for number in range(len(values)):
        steps = scores[max(starts[number], 0) : max(stops[number], 0)]
        for index in range(len(steps)):
            steps[index] = max(steps[index], values[number])
