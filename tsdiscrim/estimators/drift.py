"""Warning of trouble in a stream once, when it starts."""

from collections import deque
from collections.abc import Callable

import numpy as np

from tsdiscrim.data.windows import WindowSource
from tsdiscrim.estimators.assessment import Assessment
from tsdiscrim.support.warning import PredictionWarning, warn
from tsdiscrim.views.novelty import LEAST_BATCH, Novelty

_RECENT = 32
_EVERY = 6  # windows, of which one has its novelty measured


class DriftMonitor:
    """Assesses a stream's windows, and warns at the start of each spell of bad ones."""

    def __init__(
        self,
        assess: Callable[[WindowSource], Assessment],
        novelty: Novelty | None = None,
        rank: Callable[[WindowSource], np.ndarray] | None = None,
    ) -> None:
        self._assess, self._novelty, self._rank = assess, novelty, rank
        self._ranks: deque[float] = deque(maxlen=_RECENT)
        self._n_answered = 0
        self._is_complaining = self._is_doubting = False

    def __call__(self, windows: WindowSource) -> Assessment:
        """Return the assessment of the next windows."""
        found = self._assess(windows)
        if found.complaint and not self._is_complaining:
            warn(found.complaint, PredictionWarning)
        has_ranges = not found.is_answered.all()
        self._is_complaining = not found.is_answered[-1] if has_ranges else bool(found.complaint)
        self._check_novelty(windows, np.flatnonzero(found.is_answered))
        return found

    def _check_novelty(self, windows: WindowSource, answered: np.ndarray) -> None:
        numbers = self._n_answered + np.arange(len(answered))
        self._n_answered += len(answered)
        sampled = answered[(numbers < LEAST_BATCH) | (numbers % _EVERY == 0)]
        if self._novelty is None or self._rank is None or not len(sampled):
            return
        self._ranks.extend(self._rank(windows.only(sampled)))
        if len(self._ranks) < LEAST_BATCH:
            return
        doubt = self._novelty.describe(np.array(self._ranks), "recent windows")
        if doubt and not self._is_doubting:
            warn(doubt, PredictionWarning)
        # It takes a long calm to end a spell, or one at the margin would be reported many times.
        self._is_doubting = bool(doubt) or (self._is_doubting and max(self._ranks) >= 0.95)
