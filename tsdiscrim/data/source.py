"""Reading a collection of series a chunk at a time, in this process or on Dask's workers."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from tsdiscrim.data.clock import NO_CLOCK, Clock
from tsdiscrim.data.names import Names
from tsdiscrim.data.panel import Panel, used_length
from tsdiscrim.data.rates import Rate
from tsdiscrim.data.recordings import Recordings
from tsdiscrim.data.shapes import Rows, as_stack, check_shape
from tsdiscrim.support.arrays import offsets_of, split_by_size
from tsdiscrim.support.threads import Workers

Total = TypeVar("Total")

# Chunks take well under a second each, so that Ctrl-C is prompt and memory stays flat. Those that
# are summed are the larger, since each pays for a table of its own.
_MAPPED_VALUES = 2**15
_SUMMED_VALUES = 2**18
_LEAST_SERIES_SIZE = 32  # what a very short series costs, counted in values
BATCH_VALUES = 2**22
"""How many values to read at a time from scattered rows."""


class Source(ABC):
    """Series that are read on demand. Functions given to it must not depend on the chunking."""

    n_channels: int
    lengths: np.ndarray
    """The length of each series as stored, padding included."""
    names = Names()
    rate: Rate | None = None
    ids: Any = None
    groups: np.ndarray | None = None
    reading: dict[str, Any] | None = None
    is_bulky = False
    """Whether the series are computed from something so large that a fit should spare memory."""
    holds_bands = False
    """Whether the channels are the bands of one sound, and not sensors that may fail singly."""
    unit = "series"
    """What messages call the series."""
    _numbers: Sequence[int] | None = None

    @property
    def n_series(self) -> int:
        """The number of series."""
        return len(self.lengths)

    @property
    def numbers(self) -> Sequence[int]:
        """What messages call the series: their rows here, or in the source that they are from."""
        return self._numbers or range(self.n_series)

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

    def clock(self, number: int) -> Clock:
        """Return the clock of a series."""
        return NO_CLOCK

    def call(self, number: int) -> str:
        """Return what a message calls a series."""
        if self.ids is not None and isinstance(series_id := np.asarray(self.ids)[number], str):
            return f"series {str(series_id)!r}"
        return f"series {self.numbers[number]}"

    def take(self, numbers: np.ndarray) -> Panel:
        """Return the given series as one panel."""
        return Panel.from_rows(self.rows(numbers), list(map(self.numbers.__getitem__, numbers)))

    def in_memory(self) -> Rows:
        """Return all series."""
        return self.rows(np.arange(self.n_series))

    def subset(self, numbers: np.ndarray, workers: Workers) -> "LocalSource":
        """Read the given series into memory. Messages go on calling them by their numbers here."""
        series = Recordings._of(self.rows(numbers), names=self.names, clocks=Clock(self.rate))
        return LocalSource(series, workers, numbers.tolist())

    def batches(self, numbers: np.ndarray) -> Iterator[np.ndarray]:
        """Cut some rows into runs that are small enough to read at once."""
        runs = split_by_size(self.lengths[numbers] * self.n_channels, BATCH_VALUES)
        return (numbers[run] for run in runs)

    def used_lengths(self, numbers: np.ndarray) -> np.ndarray:
        """Return the lengths of the given series without their padding."""
        return np.array(
            [used_length(x) for batch in self.batches(numbers) for x in self.rows(batch)]
        )


class ChunkedSource(Source):
    """Series in this process, whose chunks are spread over its threads."""

    _workers: Workers

    @abstractmethod
    def rows(self, numbers: np.ndarray | slice) -> Rows:
        """Return the given series as they are stored."""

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
        return reduce(operator.iadd, terms)

    def _chunks(self, n_values: int) -> list[slice]:
        if self.n_series == 1:
            return [slice(0, 1)]
        sizes = np.maximum(self.lengths * self.n_channels, _LEAST_SERIES_SIZE)
        return split_by_size(sizes, n_values)

    def _read(self, chunk: slice) -> Panel:
        return Panel.from_rows(self.rows(chunk), self.numbers[chunk])


class LocalSource(ChunkedSource):
    """An array, a memory map or a list."""

    def __init__(
        self, X: Recordings, workers: Workers, numbers: Sequence[int] | None = None
    ) -> None:
        self.X, self._workers, self._numbers = X, workers, numbers
        self.n_channels, self.lengths, self.names = X.n_channels, X.lengths, X.names
        self.ids, self.groups, self.reading = X.ids, X.groups, X.reading
        usual, _ = X._compare_rates()
        self.rate = None if usual is None else usual[1]

    def rows(self, numbers: np.ndarray | slice) -> Rows:
        """Return the given series as they are stored."""
        if isinstance(self.X.values, np.ndarray) or isinstance(numbers, slice):
            return self.X.values[numbers]
        return [self.X.values[number] for number in numbers]

    def clock(self, number: int) -> Clock:
        """Return the clock of a series."""
        return self.X._clock(number)

    def subset(self, numbers: np.ndarray, workers: Workers) -> "LocalSource":
        """Return the given series. Messages go on calling them by their numbers here."""
        return LocalSource(self.X[numbers], workers, numbers.tolist())

    def in_memory(self) -> Rows:
        """Return all series, without a copy."""
        return self.X.values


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
        return np.concatenate([as_stack(pick) for pick in dask.compute(*picks)])[order]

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


def _open_block(block: np.ndarray, rows: slice) -> LocalSource:
    return LocalSource(Recordings._of(as_stack(block)), Workers(), range(rows.start, rows.stop))


def _map_block(function: Callable[[Panel], Any], block: np.ndarray, rows: slice) -> list[Any]:
    return list(_open_block(block, rows).map(function, ""))


def _sum_block(
    function: Callable[[Panel, np.ndarray], Total],
    block: np.ndarray,
    rows: slice,
    classes: np.ndarray,
) -> Total:
    return _open_block(block, rows).sum(function, classes, "")
