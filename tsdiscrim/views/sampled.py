"""The bags of a sample of series, for any views, a group of views at a time."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from tsdiscrim.data.source import BATCH_VALUES, Source
from tsdiscrim.support.arrays import empty_aligned
from tsdiscrim.support.threads import Workers
from tsdiscrim.views.kernels import GROUP, N_COLUMNS
from tsdiscrim.views.signals import Preparation, Signals
from tsdiscrim.views.views import Views

Result = TypeVar("Result")
_RUN = 16 * GROUP  # the views for which long series are read once
_LONG = 25_000  # values, at which a series' signals outweigh its bags for one such run


class SampledBags:
    """Keeps the signals of some series, or if they are long, reads them again when asked."""

    def __init__(
        self,
        source: Source,
        rows: np.ndarray,
        preparation: Preparation,
        workers: Workers,
        first: Signals | None = None,
    ) -> None:
        """`first` are the signals of the first rows, if they are at hand."""
        self._source, self._rows, self._preparation = source, rows, preparation
        self.workers = workers
        n_values = source.lengths[rows].sum() * source.n_channels
        is_short = n_values <= max(BATCH_VALUES, _LONG * len(rows))
        self._kept = None
        if is_short:
            known = [] if first is None else [first]
            self._kept = [*known, *self._pieces(rows[0 if first is None else len(first.starts) :])]

    def __len__(self) -> int:
        return len(self._rows)

    def map(
        self,
        function: Callable[[slice, np.ndarray], Result],
        views: Views,
        task: str,
        n_series: int | None = None,
    ) -> Iterator[Result]:
        """Yield ``function(group, bags)`` for each group of views, on the first `n_series`."""
        n_series = min(n_series or len(self._rows), len(self._rows))
        groups = views.groups()
        if (kept := self._kept) is not None:
            count = partial(_count, kept, n_series)
            yield from self.workers.map(lambda g: function(g, count(views.take(g))), groups, task)
            return
        for first in range(0, len(views), _RUN):
            run = views.take(slice(first, first + _RUN))
            bags = _count(self._pieces(self._rows[:n_series]), n_series, run, self.workers)
            for group in run.groups():
                whole = slice(first + group.start, first + group.stop)
                yield function(whole, np.ascontiguousarray(bags[:, group]))

    def _pieces(self, rows: np.ndarray) -> Iterator[Signals]:
        if not len(rows):
            return
        for batch in self._source.batches(rows):
            yield from (piece for _, piece in self._preparation.in_pieces(self._source.take(batch)))


def _count(
    pieces: Iterable[Signals], n_series: int, views: Views, workers: Workers | None = None
) -> np.ndarray:
    """Return the bags of the first series of some pieces; with `workers`, by groups of views."""
    bags, first = empty_aligned((n_series, len(views), N_COLUMNS)), 0
    for values, starts, lengths in pieces:
        if not len(out := bags[first : first + len(starts)]):
            break
        signals = Signals(values, starts[: len(out)], lengths[: len(out)])
        if workers is None:
            views.bags(signals, out)
        else:
            parts = workers.map(partial(Views.bags, signals=signals), views.in_groups(), "counting")
            np.concatenate(list(parts), axis=1, out=out)
        first += len(out)
    return bags
