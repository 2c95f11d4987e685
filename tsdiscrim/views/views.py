"""Views: many small, cheap ways of turning a series into words."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.solvers.dual_ascent import SparseRows
from tsdiscrim.support.arrays import empty_aligned
from tsdiscrim.views import kernels
from tsdiscrim.views.kernels import ALONE, GROUP, MAX_LETTERS, N_COLUMNS, Scratch
from tsdiscrim.views.signals import EXTRA_POINTS, SIGNALS, SPECTRUM, Preparation, Signals
from tsdiscrim.views.view import View, as_records
from tsdiscrim.words.occurrences import Occurrences, WordName

_LOCATED_POSITIONS = 2**21  # of all the views whose words are listed at one time
_NO_SEQUENCES = np.empty((0, 0, 0), np.int32)


@dataclass(frozen=True, eq=False)
class Views:
    """A sequence of `View`, and how their signals are made. View v owns 256 columns from 256v."""

    records: np.ndarray
    preparation: Preparation

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, number: int) -> View:
        return View.of_record(self.records[number])

    def __iter__(self) -> Iterator[View]:
        return map(View.of_record, self.records)

    def __add__(self, other: "Views") -> "Views":
        return replace(self, records=as_records(np.concatenate([self.records, other.records])))

    def take(self, numbers: np.ndarray | slice) -> "Views":
        """Return some of the views."""
        return replace(self, records=self.records[numbers])

    @property
    def n_columns(self) -> int:
        """The number of columns of all views together."""
        return len(self) * N_COLUMNS

    @property
    def frequencies(self) -> np.ndarray:
        """The frequency of each bin of a spectrum; empty if no view reads one."""
        in_use = (self.records["signal"] == SPECTRUM).any()
        return np.fft.rfftfreq(self.preparation.frame) if in_use else np.empty(0)

    def groups(self) -> list[slice]:
        """Cut the views into runs whose bags are few enough to work on at once."""
        return [slice(first, min(first + GROUP, len(self))) for first in range(0, len(self), GROUP)]

    def in_groups(self) -> list["Views"]:
        """Return the views of each of the `groups`."""
        return [self.take(group) for group in self.groups()]

    def bags(self, signals: Signals, out: np.ndarray | None = None) -> np.ndarray:
        """Return the (series, view, column) bags. Each is a unit vector, or zero."""
        if out is None:
            out = empty_aligned((len(signals.starts), len(self), N_COLUMNS))
        scratch = Scratch.make(signals.lengths, self.records)
        kernels.fill_bags(*signals, self.records, scratch, out, _NO_SEQUENCES)
        return out

    def scores(self, panel: Panel, weights: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Return the (series, class) sums of the bags times ``weights[:, numbers[view]]``."""
        scores = np.zeros((panel.n_series, len(weights)))
        for rows, signals in self.preparation.in_pieces(panel):
            memory = self._memory(signals)
            kernels.add_scores(*signals, self.records, *memory, numbers, weights, scores[rows])
        return scores

    def sparse_bags(
        self, panels: Iterable[Panel], lengths: np.ndarray, scales: np.ndarray
    ) -> SparseRows:
        """Return the bags of series of up to some lengths, each view's times its scale."""
        # A position has one word, in up to two soft regions.
        n_positions = np.maximum(lengths, self.preparation.frame) + 1
        capacity = len(self) * int(np.minimum(2 * n_positions, N_COLUMNS).sum())
        columns = np.empty(capacity, np.uint32)
        values = np.empty(capacity, np.float32)
        offsets, done = np.zeros(len(lengths) + 1, np.int64), 0
        for panel in panels:
            for rows, signals in self.preparation.in_pieces(panel):
                out = scales.astype(np.float32), columns, values, offsets[done + rows.start :]
                kernels.fill_sparse_bags(*signals, self.records, *self._memory(signals), *out)
            done += panel.n_series
        for array in (columns, values):
            array.resize(offsets[-1], refcheck=False)
        return SparseRows(columns, values, offsets)

    def _memory(self, signals: Signals) -> tuple[Scratch, np.ndarray, np.ndarray]:
        return Scratch.make(signals.lengths, self.records), kernels.make_block(), _NO_SEQUENCES

    def locate(self, panel: Panel, numbers: np.ndarray) -> Iterator[Occurrences]:
        """Find the words in the numbered views, for a few series or a few views at a time."""
        n_positions = max(int(panel.lengths.max()), self.preparation.frame // 2 + 1) + 1
        # For many series, a group's weights are all that stays in the cache.
        step = max(len(numbers) // panel.n_series, GROUP)
        step = min(step, max(_LOCATED_POSITIONS // n_positions, 1))
        runs = np.split(numbers, range(step, len(numbers), step)) if len(numbers) else []
        segments = [_segments(self.records[run], panel.n_channels) for run in runs]
        n_cells = step * max(n_positions, N_COLUMNS)
        for rows, signals in self.preparation.in_pieces(panel, n_cells):
            for run, shapes in zip(runs, segments, strict=True):
                yield self._locate(rows, signals, run, shapes)

    def _locate(
        self, rows: slice, signals: Signals, numbers: np.ndarray, segments: np.ndarray
    ) -> Occurrences:
        records, n_series = self.records[numbers], len(signals.starts)
        n_positions = int(signals.lengths.max()) + 1
        bags = np.empty((n_series, len(records), N_COLUMNS), np.float32)
        sequences = np.empty((n_series, len(records), n_positions), np.int32)
        scratch = Scratch.make(signals.lengths, records)
        kernels.fill_bags(*signals, records, scratch, bags, sequences)

        most = n_series * n_positions * (len(records) + int(records["soft"].sum()))
        words, starts = np.empty((2, most), np.int32)
        shares = np.empty(most, np.float32)
        edges = np.zeros(n_series + 1, np.int64)
        kernels.list_occurrences(sequences, signals.lengths, records, edges, words, starts, shares)
        return Occurrences(
            rows=rows,
            columns=np.add.outer(numbers * N_COLUMNS, np.arange(N_COLUMNS)).ravel(),
            features=bags.reshape(n_series, -1),
            shapes=np.arange(len(records)).repeat(N_COLUMNS),
            segments=segments,
            edges=edges,
            words=words[: edges[-1]],
            starts=starts[: edges[-1]],
            shares=shares[: edges[-1]],
        )

    def name(self, column: int) -> WordName:
        """Spell the word in a column."""
        number, word = divmod(int(column), N_COLUMNS)
        view = self[number]
        band = self._band(number, word) if view.signal == SIGNALS[SPECTRUM] else None
        return WordName(view.spell(word), f"view {number}: {view}", view.channels[0], band)

    def _band(self, number: int, word: int) -> tuple[float, float]:
        """Return the lowest and highest frequency that the words of a column's region read."""
        view, frame = self.records[number], self.preparation.frame
        padding, region = view.padded * (view.span // 2), word // view.n_words
        size = frame // 2 + 2 + 2 * padding - view.span
        first, stop = (edge * size // view.regions - padding for edge in (region, region + 1))
        return max(int(first), 0) / frame, min(int(stop + view.span) - 2, frame // 2) / frame


def _segments(records: np.ndarray, n_channels: int) -> np.ndarray:
    """Return the (view, segment, 3) tracks, offsets and widths, as `Occurrences` has them."""
    tracks = records["channels"] + n_channels * (records["signal"] == SPECTRUM)[:, None]
    widths = (records["width"] + EXTRA_POINTS[records["signal"]])[:, None]
    used = np.arange(MAX_LETTERS) < records["letters"][:, None]
    firsts = np.stack([tracks, records["places"], widths * used], axis=-1)
    seconds = np.stack(
        [tracks, records["against"], widths * (records["against"] != ALONE)], axis=-1
    )
    segments = np.concatenate([firsts, seconds], axis=1)
    unused_last = np.argsort(segments[..., 2:] == 0, axis=1, kind="stable")
    return np.take_along_axis(segments, unused_last, axis=1)
