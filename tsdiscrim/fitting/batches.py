"""The sparse features of all training series, in batches that are visited again and again."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from tsdiscrim.data.source import BATCH_VALUES, LocalSource, Source
from tsdiscrim.solvers.dual_ascent import SparseRows
from tsdiscrim.support.arrays import offsets_of, split_by_size
from tsdiscrim.support.threads import Workers
from tsdiscrim.views.views import Views

BATCH = 128
KEPT_BYTES = 400 * 2**20


class Batches:
    """Counts batches of series on demand, and keeps as many as fit a budget of memory.

    What is kept changes the time alone: a batch gives the same features when counted again.
    `reuse` is how often a batch is read again on average; under 1, it shrinks the budget.
    """

    def __init__(
        self, source: Source, views: Views, scales: np.ndarray, reuse: float, workers: Workers
    ) -> None:
        self._source = source
        self._views = views
        self._scales = scales
        self._workers = workers
        self._kept: dict[int, SparseRows] = {}  # by a batch's first row
        self._free_bytes = 0 if source.is_bulky else KEPT_BYTES * min(reuse, 1)

    def read(self, batches: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, SparseRows]]:
        """Yield each batch of rows with its scaled bags."""
        sizes = np.array([self._source.lengths[rows].sum() for rows in batches])
        for run in split_by_size(sizes * self._source.n_channels, BATCH_VALUES):
            missing = {rows[0]: rows for rows in batches[run] if rows[0] not in self._kept}
            counted = self._count_all(list(missing.values()))
            for rows in batches[run]:
                features = self._kept.get(rows[0]) or next(counted)
                size = features.values.nbytes + features.columns.nbytes
                if rows[0] not in self._kept and size <= self._free_bytes:
                    self._kept[rows[0]] = features
                    self._free_bytes -= size
                yield rows, features

    def _count_all(self, batches: list[np.ndarray]) -> Iterator[SparseRows]:
        # Scattered rows are read together, as a Dask array pays for every block that they touch.
        series = self._source.subset(np.concatenate(batches), Workers())
        edges = offsets_of(np.array([len(rows) for rows in batches]))
        places = np.split(np.arange(edges[-1]), edges[1:-1])
        yield from self._workers.map(partial(self._count, series), places, "solving")

    def _count(self, series: LocalSource, places: np.ndarray) -> SparseRows:
        panels = map(series.take, series.batches(places))
        return self._views.sparse_bags(panels, series.lengths[places], self._scales)


def make_batches(rows: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Shuffle some rows, as files are often sorted by class, and cut them into batches."""
    return np.array_split(rng.permutation(rows), -(-len(rows) // BATCH)) if len(rows) else []
