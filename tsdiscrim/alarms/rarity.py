"""How rare the words of a stretch were in normal running: the idf, put to another use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsdiscrim.alarms.blocks import moving_means
from tsdiscrim.support.compiling import bare_kernel
from tsdiscrim.views import kernels
from tsdiscrim.views.kernels import N_COLUMNS, NO_WORD, Scratch
from tsdiscrim.views.sampler import draw_span_views
from tsdiscrim.views.signals import SERIES, Signals, signals_in_time

SPANS = (4, 8, 16, 32, 64, 128, 256)
POINTS = 32
"""The most points in a word, and those over which rarities are averaged. A longer span is read
from means of several steps, so all long spans together cost as much as one short one."""


class Pyramid:
    """Some scaled (channel, time) points, and their signals at each stride, made only once."""

    def __init__(self, points: np.ndarray) -> None:
        self.n_channels, self.n_steps = points.shape
        self._points, self._signals = {1: points}, dict[int, Signals]()

    def signals(self, stride: int) -> Signals:
        """Return the signals of the means of a power of two of steps."""
        if stride not in self._signals:
            self._signals[stride] = signals_in_time([self.points(stride)])
        return self._signals[stride]

    def alignments(self, stride: int) -> Signals:
        """Return those signals as they would be if the points began 0, 1, 2 ... steps later."""
        if stride == 1:
            return self.signals(1)
        means = moving_means(self._points[1], stride)
        return signals_in_time([means[:, shift::stride] for shift in range(stride)])

    def points(self, stride: int) -> np.ndarray:
        """Return the means of a power of two of steps."""
        if stride not in self._points:
            finer = self.points(stride // 2)
            self._points[stride] = (finer[:, :-1:2] + finer[:, 1::2]) / 2
        return self._points[stride]


@dataclass(frozen=True, eq=False)
class SpanWords:
    """Views of contrasts that read a span of steps, and how often training had each word."""

    span: int
    records: np.ndarray
    counts: np.ndarray
    """(view, word)."""

    @property
    def stride(self) -> int:
        """The steps to a point."""
        return max(self.span // POINTS, 1)

    @cached_property
    def rarities(self) -> np.ndarray:
        """The table for new steps."""
        return tabulate_rarities(self.counts)

    def spell(self, points: Pyramid) -> np.ndarray:
        """Return the (view, point) words that start at each point, or `NO_WORD`."""
        return next(self._spell_each(points.signals(self.stride)))

    def count(self, points: Pyramid, steps: slice, counts: np.ndarray) -> None:
        """Add to (view, `NO_WORD` + 1) counts the words whose middles lie in some steps.

        A long span reads the means of blocks of steps. Those are counted in all the ways in which
        they can lie, since a new log may start at any step.
        """
        stride, middles = self.stride, self.records["span"] // 2
        for shift, words in enumerate(self._spell_each(points.alignments(stride))):
            start, stop = max(steps.start - shift, 0), max(steps.stop - shift, 0)
            _count(words, middles, start // stride, -(-stop // stride), counts)

    def _spell_each(self, signals: Signals) -> Iterator[np.ndarray]:
        values, starts, lengths = signals
        scratch = Scratch.make(lengths, self.records)
        for first in range(len(starts)):
            words = np.empty((len(self.records), lengths[first, 0, SERIES]), np.uint16)
            words[:, -POINTS - 1 :] = NO_WORD
            kernels.fill_words(
                values, starts[first:], lengths[first:], self.records, scratch, words
            )
            yield words

    def measure(self, points: Pyramid, rarities: np.ndarray | None = None) -> np.ndarray:
        """Return for each point the mean rarity of the words around it."""
        words = self.spell(points)
        totals = np.zeros(-(-points.n_steps // self.stride) + POINTS - 1, np.float32)
        table = self.rarities if rarities is None else rarities
        _add_rarities(words, self.records["span"] // 2, table, totals[POINTS // 2 :])
        return moving_means(totals, POINTS)

    def measure_views(self, points: Pyramid, steps: np.ndarray) -> np.ndarray:
        """Return the (step, view) parts of what `measure` gives for some steps."""
        parts = np.empty((len(steps), len(self.records)))
        firsts = steps // self.stride - POINTS // 2
        _sum_rarities(self.spell(points), self.records["span"] // 2, self.rarities, firsts, parts)
        return parts / POINTS


def draw_words(
    span: int,
    n_views: int,
    examples: Sequence[Pyramid],
    odds: np.ndarray,
    rng: np.random.Generator,
) -> SpanWords:
    """Draw one span's views, with cuts from some stretches of normal points. None is counted."""
    stride = max(span // POINTS, 1)
    signals = signals_in_time([example.points(stride) for example in examples])
    records = draw_span_views(span // stride, n_views, odds, signals, rng)
    return SpanWords(span, records, np.zeros((n_views, N_COLUMNS), np.float32))


def tabulate_rarities(counts: np.ndarray) -> np.ndarray:
    """Return 1 / (1 + count) for each (view, word), as a share of all views; 0 for `NO_WORD`."""
    table = np.zeros((len(counts), NO_WORD + 1), np.float32)
    table[:, :N_COLUMNS] = 1 / (1 + counts[:, :N_COLUMNS]) / len(counts)
    return table


@bare_kernel
def _count(
    words: np.ndarray, middles: np.ndarray, first: int, stop: int, counts: np.ndarray
) -> None:
    for view in range(len(words)):
        of_view = counts[view]
        for word in words[view, max(first - middles[view], 0) : max(stop - middles[view], 0)]:
            of_view[np.uint32(word)] += 1


@bare_kernel
def _add_rarities(
    words: np.ndarray, middles: np.ndarray, rarities: np.ndarray, totals: np.ndarray
) -> None:
    for view in range(len(words)):
        spelt, table, out = words[view], rarities[view], totals[middles[view] :]
        for index in range(np.uint64(min(len(spelt), len(out)))):
            out[index] += table[np.uint32(spelt[index])]


@bare_kernel
def _sum_rarities(
    words: np.ndarray,
    middles: np.ndarray,
    rarities: np.ndarray,
    firsts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add up, for each view, the rarities of the words with their middles from some points on."""
    for view in range(len(words)):
        for number in range(len(firsts)):
            start, total = firsts[number] - middles[view], 0.0
            for word in words[view, max(start, 0) : max(start + POINTS, 0)]:
                total += rarities[view, np.uint32(word)]
            sums[number, view] = total
