"""Kernels that make and count the words of many views.

Segment widths are powers of two, so each width's means are one vector pass away from the last's,
and neighbouring views share them. With no running sum, a spike or a NaN reaches only the segments
that hold it. Words are spelt a tile of positions at a time, one vector pass for each cut.
"""

import math

import numpy as np

from tsdiscrim.compiling import kernel, summing_kernel

N_COLUMNS = 256
"""The columns of every view: its regions times its possible words fill at most this many."""
MAX_LETTERS, MAX_CUTS = 8, 3

_TILE = 1024  # positions that stay in the first-level cache
_LANES = 32  # loops run on to a multiple of this, because a scalar tail costs more than the excess
_GROUP = 16  # views whose weights stay in cache while the series go by
_NO_WORD = -(2**20)


@kernel
def _pad(points: np.ndarray, margin: int, out: np.ndarray) -> None:
    """Copy points into `out`, with the first and the last repeated to fill the margins."""
    before, inside, after = out[:margin], out[margin:], out[margin + len(points) :]
    for index in range(margin):
        before[index], after[index] = points[0], points[-1]
    for index in range(len(points)):
        inside[index] = points[index]


@kernel
def _double_width(means: np.ndarray, width: int, size: int, out: np.ndarray) -> None:
    later = means[width:]
    for index in range(size):
        out[index] = np.float32(0.5) * (means[index] + later[index])


@kernel
def _spell(
    means: np.ndarray,
    first: int,
    size: int,
    view: np.record,
    centres: np.ndarray,
    words: np.ndarray,
) -> None:
    """Spell the words at `size` positions from `first`. One that holds a NaN comes out negative."""
    size = np.uint64(-(-size // _LANES) * _LANES)
    share = np.float32(
        view.centred / view.letters
    )  # if 0, the centre is still NaN where it must be
    for index in range(size):
        centres[index] = 0
    for letter in range(view.letters):
        offset = np.uint64(first + letter * view.gap)
        for index in range(size):
            centres[index] += share * means[offset + index]
    for index in range(size):
        words[index] = np.int32(_NO_WORD) if math.isnan(centres[index]) else np.int32(0)
    place = np.int32(1)
    for letter in range(view.letters - 1, -1, -1):
        offset = np.uint64(first + letter * view.gap)
        for rank in range(view.alphabet - 1):
            cut = view.cuts[letter, rank]
            for index in range(size):
                above = means[offset + index] - centres[index] > cut
                words[index] += place if above else np.int32(0)
        place = np.int32(place * view.alphabet)


@kernel
def _count(
    means: np.ndarray,
    first: int,
    n_positions: int,
    view: np.record,
    centres: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    trail: np.ndarray,
) -> None:
    """Count one view's words by region. If there is a `trail`, write each one's column there."""
    for region in range(view.regions):
        base = region * view.alphabet**view.letters
        stop = (region + 1) * n_positions // view.regions
        for start in range(region * n_positions // view.regions, stop, _TILE):
            size = min(_TILE, stop - start)
            _spell(means, first + start, size, view, centres, words)
            for index in range(size):
                if words[index] >= 0:
                    counts[np.uint64(base + words[index])] += 1
            if len(trail):
                for index in range(size):
                    trail[start + index] = base + words[index]


@kernel
def _normalise(counts: np.ndarray, bag: np.ndarray) -> None:
    """Turn counts into the unit vector √(count / total), and clear them."""
    total = 0
    for column in range(N_COLUMNS):
        total += counts[column]
    scale = np.float32(1 / max(total, 1))
    for column in range(N_COLUMNS):
        bag[column] = math.sqrt(np.float32(counts[column]) * scale)
    for column in range(N_COLUMNS):
        counts[column] = 0


@kernel
def fill_bags(
    values: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    views: np.ndarray,
    bags: np.ndarray,
    trails: np.ndarray,
) -> None:
    """Fill the (series, view, column) `bags`.

    For a single series, `trails` may be a (view, position) array to get the column of each word.
    """
    longest = 0
    for length in lengths.ravel():
        longest = max(longest, length)
    means, spare = np.empty((2, 2 * longest + 2 * _LANES), np.float32)
    centres, words = np.empty(_TILE, np.float32), np.empty(_TILE, np.int32)
    counts = np.empty(N_COLUMNS, np.int32)
    for column in range(N_COLUMNS):
        counts[column] = 0

    for series in range(len(bags)):
        loaded, width = -1, 0
        for number in range(len(views)):
            view = views[number]
            start = starts[series, view.channel, view.signal]
            length = lengths[series, view.channel, view.signal]
            span, margin = (view.letters - 1) * view.gap + view.width, length // 2
            if span <= length:
                if start != loaded or view.width < width:
                    _pad(values[start : start + length], margin, means)
                    loaded, width = start, 1
                while width < view.width:
                    _double_width(means, width, length + 2 * margin - 2 * width + 1, spare)
                    means, spare, width = spare, means, 2 * width
                padding = view.padded * (span // 2)
                n_positions = length + 2 * padding - span + 1
                trail = trails[number]
                _count(means, margin - padding, n_positions, view, centres, words, counts, trail)
            _normalise(counts, bags[series, number])


@summing_kernel
def _add_products(
    bags: np.ndarray, weights: np.ndarray, numbers: np.ndarray, scores: np.ndarray
) -> None:
    for view, number in enumerate(numbers):
        for series in range(len(bags)):
            for label in range(len(weights)):
                total = np.float32(0)
                for column in range(N_COLUMNS):
                    total += bags[series, view, column] * weights[label, number, column]
                scores[series, label] += total


@kernel
def add_scores(
    values: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    views: np.ndarray,
    numbers: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Add to the (series, class) scores each bag times ``weights[class, numbers[view]]``.

    Only a few bags exist at a time, and each score is summed in one order whatever the batch.
    """
    bags = np.empty((1, _GROUP, N_COLUMNS), np.float32)
    no_trails = np.empty((_GROUP, 0), np.int32)
    for first in range(0, len(views), _GROUP):
        group = slice(first, first + _GROUP)
        for series in range(len(scores)):
            rows = slice(series, series + 1)
            fill_bags(values, starts[rows], lengths[rows], views[group], bags, no_trails)
            _add_products(bags, weights, numbers[group], scores[rows])


@kernel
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
        span = (view.letters - 1) * view.gap + view.width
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
