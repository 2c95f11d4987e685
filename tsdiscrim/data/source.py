"""Reading a collection of series a chunk at a time, in this process or on Dask's workers."""

import operator
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from tsdiscrim.data.containers import Rows, as_rows, check_shape
from tsdiscrim.data.panel import Panel
from tsdiscrim.support.arrays import offsets_of, split_by_size
from tsdiscrim.support.threads import Workers

Total = TypeVar("Total")

# Chunks take well under a second each, so that Ctrl-C is prompt and memory stays flat. Those that
# are summed are the larger, since each pays for a table of its own.
_MAPPED_VALUES = 2**15
_SUMMED_VALUES = 2**18
_LEAST_SERIES_SIZE = 32  # what a very short series costs, counted in values


class Source(ABC):
    """Series that are read on demand. Functions given to it must not depend on the chunking."""

    n_channels: int
    lengths: np.ndarray
    """The length of each series as stored, padding included."""

    @property
    def n_series(self) -> int:
        """The number of series."""
        return len(self.lengths)

    @abstractmethod
    def rows(self, numbers: np.ndarray) -> Rows:
        """Return the given series as they are stored."""

    @abstractmethod
    def map(self, function: Callable[[Panel], Any], task: str) -> Iterable[Any]:
        """Yield ``function(chunk)`` for each chunk, in order."""

    @abstractmethod
    def sum(
        self, function: Callable[[Panel, np.ndarray], Total], classes: np.ndarray, task: str
    ) -> Total:
        """Add up ``function(chunk, classes of the chunk)`` over the chunks."""

    def check_channels(self, fitted: int) -> None:
        """Refuse series with another number of channels than a model was fitted on."""
        if self.n_channels != fitted:
            raise ValueError(
                f"X has {self.n_channels} channels, but the model was fitted on {fitted}."
            )

    def take(self, numbers: np.ndarray) -> Panel:
        """Return the given series as one panel."""
        return Panel.from_rows(self.rows(numbers), numbers.tolist())


def as_source(X: Any, workers: Workers) -> Source:
    """Wrap any accepted input, reading none of its values."""
    dask_array = sys.modules.get("dask.array")
    if dask_array is not None and isinstance(X, dask_array.Array):
        return DaskSource(X)
    return LocalSource(as_rows(X), workers)


class LocalSource(Source):
    """An array, a memory map or a list, whose first series has the number `first`."""

    def __init__(self, rows: Rows, workers: Workers, first: int = 0) -> None:
        self._rows, self._workers, self._first = rows, workers, first
        self.n_channels = len(rows[0])
        if isinstance(rows, np.ndarray):
            self.lengths = np.broadcast_to(rows.shape[2], len(rows))
        else:
            self.lengths = np.array([row.shape[1] for row in rows])

    def rows(self, numbers: np.ndarray) -> Rows:
        """Return the given series as they are stored."""
        if isinstance(self._rows, np.ndarray):
            return self._rows[numbers]
        return [self._rows[number] for number in numbers]

    def map(self, function: Callable[[Panel], Any], task: str) -> Iterable[Any]:
        """Yield ``function(chunk)`` for each chunk, in order."""
        chunks = self._chunks(_MAPPED_VALUES)
        return self._workers.map(lambda chunk: function(self._read(chunk)), chunks, task)

    def sum(
        self, function: Callable[[Panel, np.ndarray], Total], classes: np.ndarray, task: str
    ) -> Total:
        """Add up ``function(chunk, classes of the chunk)`` over the chunks."""
        chunks = self._chunks(_SUMMED_VALUES)
        terms = self._workers.map(lambda c: function(self._read(c), classes[c]), chunks, task)
        return reduce(operator.add, terms)

    def _chunks(self, n_values: int) -> list[slice]:
        sizes = np.maximum(self.lengths * self.n_channels, _LEAST_SERIES_SIZE)
        return split_by_size(sizes, n_values)

    def _read(self, chunk: slice) -> Panel:
        numbers = range(self._first + chunk.start, self._first + chunk.stop)
        return Panel.from_rows(self._rows[chunk], numbers)


class DaskSource(Source):
    """A Dask array. Each block is read where it lies, and only results travel."""

    def __init__(self, array: Any) -> None:
        if np.isnan(array.shape).any():
            raise ValueError("X has chunks of unknown size; call X.compute_chunk_sizes() first.")
        check_shape(array.shape)
        array = array[:, None, :] if array.ndim == 2 else array
        self._array = array.rechunk({1: -1, 2: -1})
        self.n_channels = array.shape[1]
        self.lengths = np.broadcast_to(array.shape[2], array.shape[0])

    def rows(self, numbers: np.ndarray) -> Rows:
        """Return the given series as they are stored."""
        import dask

        ordered, order = np.unique(numbers, return_inverse=True)
        picks = []
        for block, rows in self._blocks():
            wanted = ordered[slice(*np.searchsorted(ordered, [rows.start, rows.stop]))]
            if wanted.size:
                picks.append(dask.delayed(operator.getitem)(block, wanted - rows.start))
        return as_rows(np.concatenate(dask.compute(*picks))[order])

    def map(self, function: Callable[[Panel], Any], task: str) -> Iterable[Any]:
        """Yield ``function(chunk)`` for each chunk, in order."""
        import dask

        shared = _share(function)
        blocks = [dask.delayed(_map_block)(shared, *block) for block in self._blocks()]
        return [result for results in dask.compute(*blocks) for result in results]

    def sum(
        self, function: Callable[[Panel, np.ndarray], Total], classes: np.ndarray, task: str
    ) -> Total:
        """Add up ``function(chunk, classes of the chunk)`` over the chunks, in a tree."""
        import dask

        shared = _share(function)
        terms = [
            dask.delayed(_sum_block)(shared, block, rows, classes[rows])
            for block, rows in self._blocks()
        ]
        while len(terms) > 1:
            groups = (terms[first : first + 4] for first in range(0, len(terms), 4))
            terms = [dask.delayed(reduce)(operator.add, group) for group in groups]
        return terms[0].compute()

    def _blocks(self) -> list[tuple[Any, slice]]:
        edges = offsets_of(np.array(self._array.chunks[0])).tolist()
        blocks = zip(self._array.to_delayed().ravel(), edges[:-1], edges[1:], strict=True)
        return [(block, slice(start, stop)) for block, start, stop in blocks if stop > start]


def _share(function: Callable[..., Any]) -> Any:
    """Put a function, with the model it holds, into Dask's graph once and not once a block."""
    from dask import delayed

    return delayed([function], traverse=False)[0]


def _map_block(function: Callable[[Panel], Any], block: np.ndarray, rows: slice) -> list[Any]:
    return list(LocalSource(as_rows(block), Workers(), rows.start).map(function, ""))


def _sum_block(
    function: Callable[[Panel, np.ndarray], Total],
    block: np.ndarray,
    rows: slice,
    classes: np.ndarray,
) -> Total:
    return LocalSource(as_rows(block), Workers(), rows.start).sum(function, classes, "")
