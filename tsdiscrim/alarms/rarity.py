"""How rare the words of a stretch were in normal running: the idf, put to another use."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsdiscrim.alarms.blocks import Block, moving_means
from tsdiscrim.data.sampling import N_FOLDS
from tsdiscrim.support.arrays import empty_aligned
from tsdiscrim.support.compiling import bare_kernel
from tsdiscrim.views import kernels
from tsdiscrim.views.kernels import N_COLUMNS, NO_WORD, Scratch
from tsdiscrim.views.sampler import draw_span_views
from tsdiscrim.views.signals import Signals, signals_in_time

SPANS = (4, 8, 16, 32, 64, 128, 256)
POINTS = 32
"""The most points in a word, and those over which rarities are averaged. A longer span is read
from means of several steps, so all long spans together cost as much as one short one."""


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

    def spell(self, points: np.ndarray) -> np.ndarray:
        """Return the (view, point) words that start at each point, or `NO_WORD`."""
        signals = signals_in_time([shrink(points, self.stride)])
        shape = 1, len(self.records), int(signals.lengths.max())
        words, bags = np.empty(shape, np.int32), empty_aligned((*shape[:2], N_COLUMNS))
        words[..., -POINTS - 1 :] = NO_WORD
        if words.size:
            scratch = Scratch.make(signals.lengths, self.records)
            kernels.fill_bags(*signals, self.records, scratch, bags, words)
        return words[0]

    def count(self, block: Block, counts: np.ndarray) -> None:
        """Add to (view, `NO_WORD` + 1) counts the words whose middles are a block's own."""
        own = block.own.start // self.stride, -(-block.own.stop // self.stride)
        _count(self.spell(block.points), self.records["span"] // 2, *own, counts)

    def measure(self, points: np.ndarray, rarities: np.ndarray | None = None) -> np.ndarray:
        """Return for each point the mean rarity of the words around it."""
        words = self.spell(points)
        totals = np.zeros(-(-points.shape[1] // self.stride) + POINTS - 1, np.float32)
        table = self.rarities if rarities is None else rarities
        _add_rarities(words, self.records["span"] // 2, table, totals[POINTS // 2 :])
        return moving_means(totals, POINTS)

    def blame(self, points: np.ndarray, step: int) -> np.ndarray:
        """Return for each channel the rarity of the words around a step that read it."""
        near = slice(max(step // self.stride - POINTS, 0), step // self.stride + POINTS // 2)
        by_view = np.take_along_axis(self.rarities, self.spell(points)[:, near], axis=1).sum(axis=1)
        channels = self.records["channels"][:, :2]  # a view across channels alternates two
        return np.bincount(channels.ravel(), by_view.repeat(2), len(points))


def shrink(points: np.ndarray, stride: int) -> np.ndarray:
    """Average each run of a power of two of steps."""
    for _ in range(stride.bit_length() - 1):
        points = (points[:, :-1:2] + points[:, 1::2]) / 2
    return points


def draw_words(
    span: int,
    n_views: int,
    examples: Sequence[np.ndarray],
    odds: np.ndarray,
    rng: np.random.Generator,
) -> SpanWords:
    """Draw one span's views, with cuts from some stretches of normal points. None is counted."""
    stride = max(span // POINTS, 1)
    signals: Signals = signals_in_time([shrink(points, stride) for points in examples])
    records = draw_span_views(span // stride, n_views, odds, signals, rng)
    return SpanWords(span, records, np.zeros((n_views, N_COLUMNS), np.int64))


def make_fold_counts(spans: Iterable[SpanWords]) -> list[np.ndarray]:
    """Allocate each span's (fold, view, word) counts."""
    return [np.zeros((N_FOLDS, len(words.records), NO_WORD + 1), np.int64) for words in spans]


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
        own = counts[view]
        for word in words[view, max(first - middles[view], 0) : max(stop - middles[view], 0)]:
            own[np.uint32(word)] += 1


@bare_kernel
def _add_rarities(
    words: np.ndarray, middles: np.ndarray, rarities: np.ndarray, totals: np.ndarray
) -> None:
    for view in range(len(words)):
        own, table, out = words[view], rarities[view], totals[middles[view] :]
        for index in range(np.uint64(min(len(own), len(out)))):
            out[index] += table[np.uint32(own[index])]
