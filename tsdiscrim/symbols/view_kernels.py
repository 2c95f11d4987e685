"""Kernels that make and count the words of many views.

Segment widths are powers of two, so each width's means are one vector pass away from the last's,
and neighbouring views share them. With no running sum, a spike or a NaN reaches only the segments
that hold it. Words are spelt a tile of positions at a time, four letters to a vector pass.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tsdiscrim.compiling import bare_kernel, summing_kernel

N_COLUMNS = 256
"""The columns of every view: its regions times its possible words fill at most this many."""
MAX_LETTERS, MAX_CUTS = 8, 3
GROUP = 16
"""The views whose bags are made at one time."""

_TILE = 1024  # positions that stay in the first-level cache
_LANES = 32  # loops run on to a multiple of this, because a scalar tail costs more than the excess
_BLOCK = 8  # series that share each load of a view's weights
_NO_WORD = -(2**20)


class Scratch(NamedTuple):
    """The kernels' working memory."""

    means: np.ndarray
    spare: np.ndarray
    centres: np.ndarray
    words: np.ndarray
    counts: np.ndarray
    bags: np.ndarray

    @classmethod
    def for_length(cls, longest: int) -> "Scratch":
        """Allocate for signals up to a length."""
        means, spare = np.zeros((2, 2 * longest + 2 * _LANES), np.float32)
        return cls(
            means,
            spare,
            centres=np.empty(_TILE, np.float32),
            words=np.empty(_TILE, np.int32),
            counts=np.zeros(N_COLUMNS, np.int32),
            # A spare bag keeps the series' bags from competing for the same lines of cache.
            bags=np.empty((_BLOCK, GROUP + 1, N_COLUMNS), np.float32),
        )


@bare_kernel
def _in_lanes(size: int) -> np.uint64:
    return np.uint64((size + _LANES - 1) // _LANES * _LANES)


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


@bare_kernel
def _four_letters(view: np.record, first: int, letter: int) -> tuple[Any, Any]:
    """Return where four letters from `letter` on are read, and which of them the view has."""
    last, gap = view.letters - 1, view.gap
    offsets = (
        np.uint64(first + letter * gap),
        np.uint64(first + min(letter + 1, last) * gap),
        np.uint64(first + min(letter + 2, last) * gap),
        np.uint64(first + min(letter + 3, last) * gap),
    )
    return offsets, (True, letter + 1 <= last, letter + 2 <= last, letter + 3 <= last)


@bare_kernel
def _spell(
    means: np.ndarray,
    first: int,
    size: int,
    view: np.record,
    centres: np.ndarray,
    words: np.ndarray,
) -> None:
    """Spell the words at `size` positions from `first`. One that holds a NaN comes out negative."""
    n_lanes = _in_lanes(size)
    share = np.float32(view.centred / view.letters)  # if 0, a NaN still reaches the centre
    for index in range(n_lanes):
        centres[index] = 0
    for letter in range(0, view.letters, 4):
        offsets, used = _four_letters(view, first, letter)
        for index in range(n_lanes):
            centre = centres[index]
            for k in range(4):
                centre += share * np.float32(used[k]) * means[offsets[k] + index]
            centres[index] = centre
    for index in range(n_lanes):
        words[index] = np.int32(_NO_WORD) if math.isnan(centres[index]) else np.int32(0)

    base, place = view.alphabet, 1
    for letter in range(0, view.letters, 4):
        offsets, used = _four_letters(view, first, letter)
        places = (place, place * base, place * base * base, place * base * base * base)
        for rank in range(base - 1):
            row = view.cuts[rank]
            cuts = (row[letter], row[letter + 1], row[letter + 2], row[letter + 3])
            for index in range(n_lanes):
                word = words[index]
                for k in range(4):
                    above = means[offsets[k] + index] - centres[index] > cuts[k]
                    word = np.int32(
                        word + (np.int32(places[k] * used[k]) if above else np.int32(0))
                    )
                words[index] = word
        place = places[3] * base


@bare_kernel
def _count(
    means: np.ndarray, first: int, size: int, view: np.record, scratch: Scratch, trail: np.ndarray
) -> None:
    """Count the words at `size` positions by region. Write their columns to `trail`, if any."""
    words, counts = scratch.words, scratch.counts
    region, region_stop = 0, size // view.regions
    for tile in range(0, size, _TILE):
        start, tile_stop = tile, min(tile + _TILE, size)
        _spell(means, first + tile, tile_stop - tile, view, scratch.centres, words)
        while start < tile_stop:
            if start >= region_stop:
                region += 1
                region_stop = (region + 1) * size // view.regions
            stop, base = min(region_stop, tile_stop), region * view.n_words
            for index in range(np.uint64(start - tile), np.uint64(stop - tile)):
                if words[index] >= 0:
                    counts[np.uint64(base + words[index])] += 1
            if len(trail):
                for position in range(start, stop):
                    trail[position] = base + words[position - tile]
            start = stop


@bare_kernel
def _normalise(counts: np.ndarray, view: np.record, bag: np.ndarray) -> None:
    """Turn counts into the unit vector √(count / total), and clear them."""
    n_columns, total = _in_lanes(view.regions * view.n_words), np.int32(0)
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
        n_columns = _in_lanes(views[view].regions * views[view].n_words)
        for label in range(weights.shape[1]):
            for series in range(len(scores)):
                total = np.float32(0)
                for column in range(n_columns):
                    total += bags[series, view, column] * weights[view, label, column]
                scores[series, label] += total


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
