"""Kernels that make and count the words of many views.

Segment widths are powers of two, so each width's means are one vector pass away from the last's,
and neighbouring views share them. With no running sum, a spike or a NaN reaches only the segments
that hold it. Words are spelt in lanes, a tile of positions at a time, and then counted.
"""

import math
from typing import NamedTuple

import numpy as np

from tsdiscrim.support import lanes
from tsdiscrim.support.compiling import bare_kernel, inlined_kernel, summing_kernel

N_COLUMNS = 256
"""The columns of every view: its regions times its possible words fill at most this many."""
MAX_LETTERS, MAX_CUTS = 8, 3
GROUP = 16
"""The views whose bags are made at one time."""

_TILE = 1024  # positions that stay in the first-level cache
_BLOCK = 8  # series that share each load of a view's weights
_NO_WORD = N_COLUMNS  # counted like a word, which spares a branch, but beyond the bag's end


class Scratch(NamedTuple):
    """The kernels' working memory."""

    means: np.ndarray
    spare: np.ndarray
    words: np.ndarray
    counts: np.ndarray
    bags: np.ndarray

    @classmethod
    def for_length(cls, longest: int) -> "Scratch":
        """Allocate for signals up to a length."""
        means, spare = np.zeros((2, 2 * longest + lanes.WIDTH), np.float32)
        return cls(
            means,
            spare,
            words=np.empty(_TILE, np.int32),
            counts=np.zeros(2 * N_COLUMNS, np.int32),
            # A spare bag keeps the series' bags from competing for the same lines of cache.
            bags=np.empty((_BLOCK, GROUP + 1, N_COLUMNS), np.float32),
        )


@inlined_kernel
def _n_columns(view: np.record) -> int:
    """Return how many columns a view uses, in whole lanes."""
    return (view.regions * view.n_words + lanes.WIDTH - 1) // lanes.WIDTH * lanes.WIDTH


@bare_kernel
def _pad(points: np.ndarray, margin: int, out: np.ndarray) -> None:
    """Copy points into `out`, with the first and the last repeated to fill the margins."""
    before, inside, after = out[:margin], out[margin:], out[margin + len(points) :]
    for index in range(margin):
        before[index], after[index] = points[0], points[-1]
    for index in range(len(points)):
        inside[index] = points[index]


@bare_kernel
def _double_width(means: np.ndarray, width: int, size: int, out: np.ndarray) -> None:
    later = means[width:]
    for index in range(size):
        out[index] = np.float32(0.5) * (means[index] + later[index])


@inlined_kernel
def _spell(means: np.ndarray, first: int, size: int, view: np.record, words: np.ndarray) -> None:
    """Spell the words at `size` positions from `first`. The first letter is the lowest digit."""
    letters, alphabet, gap = view.letters, view.alphabet, view.gap
    share = np.float32(view.centred / letters)  # if 0, a NaN still reaches the centre
    for start in range(first, first + size, lanes.WIDTH):
        centre = lanes.repeat(0)
        for letter in range(letters):
            centre += lanes.load(means, start + letter * gap) * share
        word = lanes.repeat(0)
        for rank in range(alphabet - 1):
            place = np.float32(1)
            for letter in range(letters):
                value = lanes.load(means, start + letter * gap) - centre
                word = lanes.where(value > view.cuts[rank, letter], word + place, word)
                place *= np.float32(alphabet)
        is_whole = centre > -np.inf
        lanes.store(words, start - first, lanes.where(is_whole, word, lanes.repeat(_NO_WORD)))


@inlined_kernel
def _tally(words: np.ndarray, counts: np.ndarray) -> None:
    """Count four stretches abreast: neighbours are often equal, and would wait for each other."""
    quarter = len(words) // 4
    for index in range(quarter):
        for stretch in range(4):
            counts[np.uint32(words[np.uint64(index + stretch * quarter)])] += 1
    for word in words[4 * quarter :]:
        counts[np.uint32(word)] += 1


@inlined_kernel
def _count(
    means: np.ndarray, first: int, size: int, view: np.record, scratch: Scratch, trail: np.ndarray
) -> None:
    """Count the words at `size` positions by region. Write their columns to `trail`, if any."""
    region, region_stop = 0, size // view.regions
    for tile in range(0, size, _TILE):
        start, tile_stop = tile, min(tile + _TILE, size)
        _spell(means, first + tile, tile_stop - tile, view, scratch.words)
        while start < tile_stop:
            if start >= region_stop:
                region += 1
                region_stop = (region + 1) * size // view.regions
            stop, base = min(region_stop, tile_stop), region * view.n_words
            words = scratch.words[start - tile : stop - tile]
            _tally(words, scratch.counts[base:])
            if len(trail):
                for index, word in enumerate(words):
                    trail[start + index] = base + word if word < _NO_WORD else -1
            start = stop


@inlined_kernel
def _normalise(counts: np.ndarray, view: np.record, bag: np.ndarray) -> None:
    """Turn counts into the unit vector √(count / total), and clear them."""
    n_columns, total = np.uint64(_n_columns(view)), np.int32(0)
    for column in range(n_columns):
        total = np.int32(total + counts[column])
    scale = np.float32(1 / max(int(total), 1))
    for column in range(n_columns):
        bag[column] = math.sqrt(np.float32(counts[column]) * scale)
        counts[column] = 0
    for column in range(n_columns, np.uint64(N_COLUMNS)):
        bag[column] = 0


@bare_kernel
def fill_bags(
    values: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    views: np.ndarray,
    scratch: Scratch,
    bags: np.ndarray,
    trails: np.ndarray,
) -> None:
    """Fill the (series, view, column) `bags`.

    For a single series, `trails` may be a (view, position) array to get the column of each word.
    """
    means, spare = scratch.means, scratch.spare
    for series in range(len(starts)):
        loaded, width = -1, 0
        for number in range(len(views)):
            view = views[number]
            start = starts[series, view.channel, view.signal]
            length = lengths[series, view.channel, view.signal]
            span, margin = view.span, length // 2
            if span <= length:
                if start != loaded or view.width < width:
                    _pad(values[start : start + length], margin, means)
                    loaded, width = start, 1
                while width < view.width:
                    _double_width(means, width, length + 2 * margin - 2 * width + 1, spare)
                    means, spare, width = spare, means, 2 * width
                padding = view.padded * (span // 2)
                n_positions = length + 2 * padding - span + 1
                _count(means, margin - padding, n_positions, view, scratch, trails[number])
            _normalise(scratch.counts, view, bags[series, number])


@summing_kernel
def _add_products(
    bags: np.ndarray, views: np.ndarray, weights: np.ndarray, scores: np.ndarray
) -> None:
    for view in range(len(views)):
        n_columns = _n_columns(views[view])
        for label in range(weights.shape[1]):
            for series in range(len(scores)):
                bag, own = bags[series, view], weights[view, label]
                products = lanes.repeat(0)
                for column in range(0, n_columns, lanes.WIDTH):
                    products += lanes.load(bag, column) * lanes.load(own, column)
                scores[series, label] += lanes.total(products)


@bare_kernel
def add_scores(
    values: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    views: np.ndarray,
    scratch: Scratch,
    no_trails: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Add to the (series, class) scores each bag times its (view, class, column) weights.

    Only a few bags exist at a time, and each score is summed in one order whatever the batch.
    """
    bags = scratch.bags
    for first_view in range(0, len(views), GROUP):
        group = slice(first_view, first_view + GROUP)
        for first in range(0, len(scores), _BLOCK):
            rows = slice(first, first + _BLOCK)
            fill_bags(values, starts[rows], lengths[rows], views[group], scratch, bags, no_trails)
            _add_products(bags, views[group], weights[group], scores[rows])


@bare_kernel
def sample_windows(
    values: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    views: np.ndarray,
    draws: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` (view, letter, sample) with the values that random windows would have cut.

    ``draws[view, sample]`` is a series' number plus a fraction that places the window in it.
    `out` starts as NaN, which stays where a window gives no word.
    """
    for number in range(len(views)):
        view = views[number]
        span = view.span
        padding = view.padded * (span // 2)
        for sample in range(draws.shape[1]):
            series = int(draws[number, sample])
            start = starts[series, view.channel, view.signal]
            length = lengths[series, view.channel, view.signal]
            if span > length:
                continue
            first = int((draws[number, sample] - series) * (length + 2 * padding - span + 1))
            centre = 0.0
            for letter in range(view.letters):
                total, low = 0.0, first - padding + letter * view.gap
                for point in range(low, low + view.width):
                    total += values[np.uint64(start + min(max(point, 0), length - 1))]
                out[number, letter, sample] = total / view.width
                centre += total / view.width * view.centred / view.letters
            for letter in range(view.letters):
                out[number, letter, sample] -= centre
