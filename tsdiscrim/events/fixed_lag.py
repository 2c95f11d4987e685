"""Deciding stretches a fixed time after they have passed."""

import numpy as np

from tsdiscrim.events.stretches import UNSURE, Decoder, ScoredWindows, Stretches
from tsdiscrim.events.timeline import Runs, Timeline


class FixedLagDecoder:
    """Takes the windows of one unbroken segment, one by one, and gives back what becomes final.

    A stretch is *settled* once no later window can hold it. It is *final* once it is also `lag`
    steps old, and then gets its class on the best path through all windows so far.
    """

    def __init__(self, decoder: Decoder, lag: int, start: int) -> None:
        self._decoder, self._lag = decoder, lag
        self._settled_until = start
        self._windows: ScoredWindows | None = None  # those that reach beyond the settled stretches
        self._totals: np.ndarray | None = None
        self._waiting: list[tuple[Stretches, np.ndarray]] = []  # with their classes before
        self.latest = UNSURE
        """The class at the end of the best path."""

    def add(self, window: ScoredWindows) -> Runs | None:
        """Take the next window."""
        windows = window if self._windows is None else self._windows.followed_by(window)
        start = int(window.starts[0])
        stop = int(window.stops[0])
        stretches = self._decoder.stretches(windows, self._settled_until, stop)
        n_settled = int(np.searchsorted(stretches.edges, start))
        self._settle(stretches.between(0, n_settled))
        self._windows = windows.take(windows.stops >= start)

        # The unsettled stretches are a glimpse ahead, by those of their windows that there are.
        ahead = stretches.between(n_settled, len(stretches))
        totals, before_ahead = self._decoder.advance(self._totals, ahead)
        self.latest = int(self._decoder.choose(totals, before_ahead, ahead)[-1])
        if not self._waiting or self._waiting[0][0].edges[1] > stop - self._lag:
            return None
        waiting, before = self._join_waiting()
        path = self._decoder.choose(totals, np.concatenate([before, before_ahead]), waiting)
        n_final = int(np.searchsorted(waiting.edges[1:], stop - self._lag, side="right"))
        if n_final < len(waiting):
            self._waiting = [(waiting.between(n_final, len(waiting)), before[n_final:])]
        return self._runs(waiting.between(0, n_final), path[:n_final])

    def end(self, stop: int) -> Runs:
        """Decide all that is left, up to `stop`. A window must have been added."""
        assert self._windows is not None
        if (tail := self._decoder.dead_tail(self._windows, stop)) is not None:
            self._windows = self._windows.followed_by(tail)
        self._settle(self._decoder.stretches(self._windows, self._settled_until, stop))
        waiting, before = self._join_waiting()
        return self._runs(waiting, self._decoder.choose(self._totals, before, waiting))

    def _settle(self, stretches: Stretches) -> None:
        if len(stretches):
            self._totals, before = self._decoder.advance(self._totals, stretches)
            self._waiting.append((stretches, before))
            self._settled_until = int(stretches.edges[-1])

    def _join_waiting(self) -> tuple[Stretches, np.ndarray]:
        """Return the stretches that wait to be final as one, and forget them."""
        parts, befores = zip(*self._waiting, strict=True)
        self._waiting = []
        return Stretches.join(parts), np.concatenate(befores)

    def _runs(self, stretches: Stretches, classes: np.ndarray) -> Runs:
        n_classes = len(self._decoder.labels)
        return Timeline(stretches, classes, n_classes, np.zeros_like(classes)).runs()
