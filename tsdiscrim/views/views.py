"""Views: many small, cheap ways of turning a series into words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.support.checks import MAX_VIEWS
from tsdiscrim.views import kernels
from tsdiscrim.views.kernels import GROUP, MAX_CUTS, MAX_LETTERS, N_COLUMNS, Scratch
from tsdiscrim.views.signals import EXTRA_POINTS, SIGNALS, SPECTRUM, Signals, make_signals
from tsdiscrim.words.occurrences import Occurrences, WordName
from tsdiscrim.words.symbolizer import as_letters

VIEW_FIELDS = (
    "channel",
    "signal",
    "letters",
    "alphabet",
    "gap",
    "width",
    "centred",
    "padded",
    "regions",
)
_RECORD = np.dtype(
    [
        *((name, np.int64) for name in (*VIEW_FIELDS, "span", "n_words")),
        ("cuts", np.float32, (MAX_CUTS, MAX_LETTERS)),
    ],
    align=True,
)
_PIECE_CELLS = 2**22
_NO_TRAILS = np.empty((MAX_VIEWS, 0), np.int32)


@dataclass(frozen=True)
class View:
    """One way of making words.

    A word has `letters` letters. Each is the mean of `width` points of a `signal`, starting `gap`
    points after the last, cut into one of `alphabet` levels. If `centred`, the mean of those
    means is subtracted first. If `padded`, the ends of the signal are repeated by half a word.
    Words are counted apart in each of `regions` equal stretches of the series.
    """

    channel: int
    signal: str
    letters: int
    alphabet: int
    gap: int
    width: int
    centred: bool
    padded: bool
    regions: int

    def spell(self, column: int) -> str:
        """Spell one of the view's columns, such as "abba", or "abba@2/4" in region 2 of 4."""
        region, *digits = np.unravel_index(column, (N_COLUMNS, *[self.alphabet] * self.letters))
        word = as_letters([int(digit) for digit in reversed(digits)])
        return f"{word}@{region + 1}/{self.regions}" if self.regions > 1 else word

    def __str__(self) -> str:
        centring = ", centred" if self.centred else ""
        return f"{self.signal}, width {self.width}, gap {self.gap}{centring}"


@dataclass(frozen=True, eq=False)
class Views:
    """A sequence of `View`, with the scaling they share. View v owns columns 256v to 256v + 255."""

    records: np.ndarray
    levels: np.ndarray
    scales: np.ndarray
    frame: int
    """The number of points over which spectra are taken."""

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, number: int) -> View:
        fields = {name: int(self.records[number][name]) for name in VIEW_FIELDS}
        flags = {name: bool(fields[name]) for name in ("centred", "padded")}
        return View(**{**fields, **flags, "signal": SIGNALS[fields["signal"]]})  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[View]:
        return (self[number] for number in range(len(self)))

    @property
    def n_columns(self) -> int:
        """The number of columns of all views together."""
        return len(self) * N_COLUMNS

    @property
    def frequencies(self) -> np.ndarray:
        """The frequency of each bin of a spectrum; empty if no view reads one."""
        in_use = (self.records["signal"] == SPECTRUM).any()
        return np.fft.rfftfreq(self.frame) if in_use else np.empty(0)

    def groups(self) -> list[slice]:
        """Cut the views into runs whose bags are few enough to work on at once."""
        return [slice(first, min(first + GROUP, len(self))) for first in range(0, len(self), GROUP)]

    def pieces(self, panel: Panel, cells_per_series: int = 0) -> list[slice]:
        """Cut a panel into runs whose signals, and some further cells a series, take little memory.

        However short a series is, its spectrum takes a whole frame.
        """
        return panel.pieces(_PIECE_CELLS, max(self.frame, cells_per_series // panel.n_channels))

    def signals(self, panel: Panel) -> Signals:
        """Prepare what the views read."""
        return make_signals(panel, self.levels, self.scales, self.frame)

    def bags(self, signals: Signals, group: slice) -> np.ndarray:
        """Return the (series, view, column) bags of some views. Each is a unit vector, or zero."""
        records = self.records[group]
        bags = np.empty((len(signals.starts), len(records), N_COLUMNS), dtype=np.float32)
        kernels.fill_bags(*signals, records, _scratch(signals), bags, _NO_TRAILS)
        return bags

    def scores(self, panel: Panel, weights: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Return the bags of the numbered views times their (view, class, column) weights."""
        scores = np.zeros((panel.n_series, weights.shape[1]))
        signals, records = self.signals(panel), self.records.take(numbers)
        kernels.add_scores(*signals, records, _scratch(signals), _NO_TRAILS, weights, scores)
        return scores

    def locate(self, series: Panel, numbers: np.ndarray) -> Occurrences:
        """Find the words of one series in the numbered views."""
        signals, records = self.signals(series), self.records.take(numbers)
        bags = np.empty((1, len(records), N_COLUMNS), dtype=np.float32)
        trails = np.full((len(records), signals.lengths.max() + 1), -1, dtype=np.int32)
        kernels.fill_bags(*signals, records, _scratch(signals), bags, trails)

        cells = np.flatnonzero(bags > 0)
        sizes = np.count_nonzero(bags[0], axis=1)
        word_in_cell = np.zeros(bags.size, np.int32)
        word_in_cell[cells] = np.arange(len(cells))
        counted = trails >= 0
        trails += N_COLUMNS * np.arange(len(records), dtype=np.int32)[:, None]
        padding = (records["padded"] * (records["span"] // 2)).astype(np.int32)
        tracks = records["channel"] + series.n_channels * (records["signal"] == SPECTRUM)
        return Occurrences(
            columns=cells % N_COLUMNS + (numbers * N_COLUMNS).repeat(sizes),
            features=bags.take(cells).astype(np.float64),
            tracks=tracks.repeat(sizes),
            n_segments=records["letters"].repeat(sizes),
            gaps=records["gap"].repeat(sizes),
            widths=(records["width"] + EXTRA_POINTS[records["signal"]]).repeat(sizes),
            words=word_in_cell.take(trails[counted]),
            starts=(np.arange(trails.shape[1], dtype=np.int32) - padding[:, None])[counted],
        )

    def name(self, column: int) -> WordName:
        """Spell the word in a column."""
        number, word = divmod(int(column), N_COLUMNS)
        view = self[number]
        spectral = view.signal == SIGNALS[SPECTRUM]
        return WordName(view.spell(word), f"view {number}: {view}", view.channel, spectral)


def make_records(fields: Mapping[str, np.ndarray]) -> np.ndarray:
    """Lay out views for the kernels, from an array for each of `VIEW_FIELDS`. Cuts are left 0."""
    records = np.zeros(len(fields["signal"]), _RECORD)
    for name in VIEW_FIELDS:
        records[name] = fields[name]
    records["span"] = (records["letters"] - 1) * records["gap"] + records["width"]
    records["n_words"] = records["alphabet"] ** records["letters"]
    return records.view((np.record, _RECORD))  # fields as attributes, also with the compiler off


def _scratch(signals: Signals) -> Scratch:
    return Scratch.for_length(signals.lengths.max())
