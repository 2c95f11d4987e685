"""Kernels that make and count the words of many views.

Segment widths are powers of two, so each width's means are one vector pass away from the last's,
and neighbouring views share them. With no running sum, a spike or a NaN reaches only the segments
that hold it. Words are spelt in lanes, a tile of positions at a time, and then counted.
"""

import math
from typing import NamedTuple

import numpy as np

from tsdiscrim.support import lanes
from tsdiscrim.support.arrays import empty_aligned
from tsdiscrim.support.compiling import bare_kernel, inlined_kernel, summing_kernel

N_COLUMNS = 256
"""The columns of every view: its regions times its possible words fill at most this many."""
MAX_LETTERS, MAX_CUTS = 8, 3
GROUP = 16
"""The views whose bags are made at one time."""
ALONE = -1
"""Stands for the second place of a letter that is no contrast."""
NO_WORD = 2 * N_COLUMNS
"""It is counted like a word, which spares a branch, but beyond the bag's end."""

_TILE = 1024  # positions that stay in the first-level cache
_BLOCK = 8  # series that share each load of a view's weights
_RUN = 2  # views whose bags for those series stay in the first-level cache
_SHARE_BITS = 16  # of a word's share in a soft region
_WHOLE, _COUNT_SHIFT = 1 << _SHARE_BITS, 39


class Scratch(NamedTuple):
    """The kernels' working memory."""

    means: np.ndarray
    """A row of segment means for each channel, end to end, with margins for padding."""
    margin: int
    loaded: np.ndarray
    """(channel, 3): the signal and the width of the means in each row, and whether it has gaps."""
    reads: np.ndarray
    """(letter, 2): where in `means` a letter's two segments are, at the first position."""
    words: np.ndarray
    counts: np.ndarray
    soft_counts: np.ndarray
    """For each stretch between soft regions: a word's count, above its shares in the later one."""

    @classmethod
    def make(cls, lengths: np.ndarray, views: np.ndarray) -> "Scratch":
        """Allocate for signals of some (series, channel, signal) lengths."""
        n_channels, longest = lengths.shape[1], int(lengths.max())
        margin = min(int(views["span"].max(initial=0)), longest) // 2
        return cls(
            np.zeros(n_channels * (longest + 2 * margin + 2 * lanes.WIDTH), np.float32),
            margin,
            loaded=np.empty((n_channels, 3), np.int64),
            reads=np.empty((MAX_LETTERS, 2), np.int64),
            words=np.empty(_TILE, np.int32),
            counts=np.zeros(2 * NO_WORD, np.int32),
            soft_counts=np.zeros(2 * NO_WORD, np.int64),
        )


def make_block() -> np.ndarray:
    """Allocate the few bags that `add_scores` and `fill_sparse_bags` hold at a time."""
    # A spare bag keeps the series' bags from competing for the same lines of cache.
    return empty_aligned((_BLOCK, GROUP + 1, N_COLUMNS))


@inlined_kernel
def _n_columns(view: np.record) -> int:
    """Return how many columns a view uses, in whole lanes."""
    return (view.regions * view.n_words + lanes.WIDTH - 1) // lanes.WIDTH * lanes.WIDTH


@inlined_kernel
def _positions(view: np.record, length: int) -> tuple[int, int]:
    """Return where a view's first word starts in a signal, and how many words fit."""
    padding = view.padded * (view.span // 2)
    return -padding, length + 2 * padding - view.span + 1 if view.span <= length else 0


@inlined_kernel
def _soft_step(view: np.record, size: int) -> int:
    """Return the part of a region that one of `size` positions takes, with 32 binary places."""
    return int(view.regions * 2.0**32 / size)


@inlined_kernel
def _soft_place(position: int, step: int) -> tuple[int, int]:
    """Return how many regions have their centres before a position, and its share in the next."""
    place = (position * step + (step >> 1) + (1 << 31) + (_WHOLE >> 1)) >> (32 - _SHARE_BITS)
    return place >> _SHARE_BITS, place & (_WHOLE - 1)


@inlined_kernel
def _pad(points: np.ndarray, margin: int, out: np.ndarray) -> bool:
    """Copy points into `out`, with their ends repeated in the margins.

    Return whether any of them is missing.
    """
    first = lanes.repeat(points[0])
    last = lanes.repeat(points[-1])
    for start in range(0, margin, lanes.WIDTH):
        lanes.store(out, start, first)
    inside, has_gaps = out[margin:], False
    for index in range(len(points)):
        inside[index] = points[index]
        has_gaps |= math.isnan(points[index])
    for start in range(len(points), len(points) + margin, lanes.WIDTH):
        lanes.store(inside, start, last)
    return has_gaps


@inlined_kernel
def _double_width(means: np.ndarray, width: int, size: int) -> None:
    for start in range(0, size, lanes.WIDTH):
        both = lanes.load(means, start) + lanes.load(means, start + width)
        lanes.store(means, start, both * np.float32(0.5))


@inlined_kernel
def _prepare(
    values: np.ndarray, starts: np.ndarray, length: int, view: np.record, scratch: Scratch
) -> bool:
    """Bring the means of a view's channels to its signal and width, and point its letters there.

    Return whether any of them is missing.
    """
    has_gaps = False
    stride = len(scratch.means) // len(starts)
    margin = min(scratch.margin, length // 2)
    first, loaded = margin + _positions(view, length)[0], scratch.loaded
    for letter in range(view.letters):
        channel = np.uint64(view.channels[letter])
        row = view.channels[letter] * stride
        if loaded[channel, 0] != view.signal or loaded[channel, 1] > view.width:
            start = starts[channel, view.signal]
            loaded[channel, 2] = _pad(values[start : start + length], margin, scratch.means[row:])
            loaded[channel, 0], loaded[channel, 1] = view.signal, 1
        while loaded[channel, 1] < view.width:
            width = loaded[channel, 1]
            _double_width(scratch.means[row:], width, length + 2 * margin - 2 * width + 1)
            loaded[channel, 1] = 2 * width
        against = view.against[letter]
        scratch.reads[letter, 0] = row + first + view.places[letter]
        scratch.reads[letter, 1] = ALONE if against == ALONE else row + first + against
        has_gaps |= loaded[channel, 2] != 0
    return has_gaps


@inlined_kernel
def _spell(first: int, size: int, view: np.record, scratch: Scratch) -> None:
    """Spell the words at `size` positions from `first`. The first letter is the lowest digit."""
    means, reads, cuts = scratch.means, scratch.reads, view.cuts
    letters, alphabet = np.uint64(view.letters), view.alphabet
    n_centred = letters * np.uint64(view.centred)
    share = np.float32(1 / view.letters)
    for start in range(first, first + size, lanes.WIDTH):
        centre = word = nothing = lanes.repeat(0)
        for letter in range(n_centred):
            centre = centre + lanes.load(means, reads[letter, 0] + start) * share
        place = np.float32(1)
        for letter in range(letters):
            against = reads[letter, 1]
            value = lanes.load(means, reads[letter, 0] + start)
            if against != ALONE:
                value = value - lanes.load(means, against + start)
            elif n_centred:
                value = value - centre
            digit = lanes.repeat(place)
            word = word + lanes.where(value > cuts[0, letter], digit, nothing)
            if alphabet > 2:
                word = word + lanes.where(value > cuts[1, letter], digit, nothing)
                if alphabet > 3:
                    word = word + lanes.where(value > cuts[2, letter], digit, nothing)
            place *= np.float32(alphabet)
        lanes.store(scratch.words, start - first, word)


@inlined_kernel
def _blank_gaps(first: int, words: np.ndarray, view: np.record, scratch: Scratch) -> None:
    """Strike out the words from position `first` on that read a missing value."""
    for segment in range(2 * view.letters):
        read = scratch.reads[segment // 2, segment % 2]
        if read != ALONE:
            means = scratch.means[read + first :]
            for index in range(len(words)):
                words[index] = NO_WORD if math.isnan(means[index]) else words[index]


@inlined_kernel
def _tally(words: np.ndarray, counts: np.ndarray) -> None:
    """Count four stretches at a time: neighbours are often equal, and would wait for each other."""
    quarter = np.uint64(len(words) // 4)
    for index in range(quarter):
        # All four are read first: a read after a write may wait to learn where that went.
        second, third = index + quarter, index + quarter + quarter
        four = words[index], words[second], words[third], words[third + quarter]
        for word in four:
            counts[np.uint32(word)] += 1
    for word in words[len(words) // 4 * 4 :]:
        counts[np.uint32(word)] += 1


@inlined_kernel
def _tally_by_region(
    words: np.ndarray, first: int, size: int, view: np.record, counts: np.ndarray
) -> None:
    """Count the words from position `first` on, of `size` in all, by the region they lie in."""
    start = 0
    for region in range(view.regions):
        stop = size if region + 1 == view.regions else (region + 1) * size // view.regions
        if stop > first:
            _tally(words[max(start - first, 0) : stop - first], counts[region * view.n_words :])
        start = stop


@inlined_kernel
def _tally_softly(
    words: np.ndarray, first: int, size: int, view: np.record, soft_counts: np.ndarray
) -> None:
    """Like `_tally_by_region`, by the stretches between the regions' centres."""
    step = _soft_step(view, size)
    n_words = view.n_words
    quarter = len(words) // 4
    for index in range(quarter):
        places = index, index + quarter, index + 2 * quarter, index + 3 * quarter
        four = (
            words[np.uint64(places[0])],
            words[np.uint64(places[1])],
            words[np.uint64(places[2])],
            words[np.uint64(places[3])],
        )
        for turn in range(4):
            stretch, share = _soft_place(first + places[turn], step)
            soft_counts[np.uint64(stretch * n_words + four[turn])] += (1 << _COUNT_SHIFT) + share
    for index in range(4 * quarter, len(words)):
        stretch, share = _soft_place(first + index, step)
        soft_counts[np.uint64(stretch * n_words + words[index])] += (1 << _COUNT_SHIFT) + share


@inlined_kernel
def _share_out(soft_counts: np.ndarray, view: np.record, size: int, bag: np.ndarray) -> None:
    """Turn soft counts into the unit vector √(share / total), and clear them."""
    n_words, n_columns, mask = view.n_words, view.regions * view.n_words, (1 << _COUNT_SHIFT) - 1
    for stretch in range(view.regions + 1):
        blank = np.uint64(NO_WORD + stretch * n_words)
        size -= soft_counts[blank] >> _COUNT_SHIFT
        soft_counts[blank] = 0
    later, last = soft_counts[n_words:], soft_counts[n_columns:]
    for word in range(np.uint64(n_words)):  # beyond the outer centres, nothing is shared
        soft_counts[word] = (soft_counts[word] >> _COUNT_SHIFT) * _WHOLE
        last[word] &= ~mask
    scale = np.float32(1 / (max(size, 1) * _WHOLE))
    for column in range(0, N_COLUMNS, lanes.WIDTH):
        lanes.store(bag, column, lanes.repeat(0))
    for column in range(np.uint64(n_columns)):
        kept = (later[column] >> _COUNT_SHIFT) * _WHOLE - (later[column] & mask)
        bag[column] = math.sqrt(np.float32(kept + (soft_counts[column] & mask)) * scale)
    for column in range(np.uint64(n_columns + n_words)):
        soft_counts[column] = 0


@inlined_kernel
def _normalise(counts: np.ndarray, view: np.record, size: int, bag: np.ndarray) -> None:
    """Turn the counts of `size` positions into the unit vector √(count / total), and clear them."""
    for region in range(view.regions):
        blank = np.uint64(NO_WORD + region * view.n_words)
        size -= counts[blank]
        counts[blank] = 0
    n_columns = _n_columns(view)
    scale = np.float32(1 / max(size, 1))
    for column in range(np.uint64(n_columns)):
        bag[column] = math.sqrt(np.float32(counts[column]) * scale)
        counts[column] = 0
    for column in range(n_columns, N_COLUMNS, lanes.WIDTH):
        lanes.store(bag, column, lanes.repeat(0))


@bare_kernel
def fill_bags(
    values: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    views: np.ndarray,
    scratch: Scratch,
    bags: np.ndarray,
    sequences: np.ndarray,
) -> None:
    """Fill the (series, view, column) `bags`.

    Unless it is empty, the (series, view, position) array `sequences` gets each position's word.
    """
    for series in range(len(starts)):
        for channel in range(starts.shape[1]):
            scratch.loaded[channel, 0] = -1
        for number in range(len(views)):
            view, bag = views[number], bags[series, number]
            length = lengths[series, view.channels[0], view.signal]
            size = _positions(view, length)[1]
            has_gaps = size > 0 and _prepare(values, starts[series], length, view, scratch)
            for first in range(0, size, _TILE):
                words = scratch.words[: min(_TILE, size - first)]
                _spell(first, len(words), view, scratch)
                if has_gaps:
                    _blank_gaps(first, words, view, scratch)
                if view.soft:
                    _tally_softly(words, first, size, view, scratch.soft_counts)
                else:
                    _tally_by_region(words, first, size, view, scratch.counts)
                if len(sequences):
                    for index in range(len(words)):
                        sequences[series, number, first + index] = words[index]
            if view.soft:
                _share_out(scratch.soft_counts, view, size, bag)
            else:
                _normalise(scratch.counts, view, size, bag)


@bare_kernel
def fill_words(
    values: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    views: np.ndarray,
    scratch: Scratch,
    sequences: np.ndarray,
) -> None:
    """Fill the (view, position) `sequences` of the first series as `fill_bags` does, uncounted."""
    for channel in range(starts.shape[1]):
        scratch.loaded[channel, 0] = -1
    for number in range(len(views)):
        view = views[number]
        length = lengths[0, view.channels[0], view.signal]
        size = _positions(view, length)[1]
        has_gaps = size > 0 and _prepare(values, starts[0], length, view, scratch)
        for first in range(0, size, _TILE):
            words = scratch.words[: min(_TILE, size - first)]
            out = sequences[number, first:]
            _spell(first, len(words), view, scratch)
            if has_gaps:
                _blank_gaps(first, words, view, scratch)
            for index in range(np.uint64(len(words))):
                out[index] = words[index]


@summing_kernel
def _add_products(
    bags: np.ndarray,
    views: np.ndarray,
    numbers: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Add bags times weights, for four series at a time. Where they run out, the last repeats."""
    last = len(scores) - 1
    for first in range(0, len(numbers), _RUN):
        for label in range(len(weights)):
            for series in range(0, len(scores), 4):
                second = min(series + 1, last)
                third = min(series + 2, last)
                fourth = min(series + 3, last)
                one = two = three = four = lanes.repeat(0)
                for view in range(first, min(first + _RUN, len(numbers))):
                    view_weights = weights[label, numbers[view]]
                    for column in range(0, _n_columns(views[view]), lanes.WIDTH):
                        weight = lanes.load(view_weights, column)
                        one = one + lanes.load(bags[series, view], column) * weight
                        two = two + lanes.load(bags[second, view], column) * weight
                        three = three + lanes.load(bags[third, view], column) * weight
                        four = four + lanes.load(bags[fourth, view], column) * weight
                totals = lanes.total(one), lanes.total(two), lanes.total(three), lanes.total(four)
                for turn in range(min(4, len(scores) - series)):
                    scores[series + turn, label] += totals[turn]


@bare_kernel
def add_scores(
    values: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    views: np.ndarray,
    scratch: Scratch,
    bags: np.ndarray,
    no_sequences: np.ndarray,
    numbers: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Add to the (series, class) scores each view's bag times ``weights[:, numbers[view]]``.

    Only a few bags exist at a time, and each score is summed in one order whatever the batch.
    """
    for first_view in range(0, len(views), GROUP):
        group = slice(first_view, first_view + GROUP)
        for first in range(0, len(scores), _BLOCK):
            rows = slice(first, first + _BLOCK)
            fill_bags(
                values, starts[rows], lengths[rows], views[group], scratch, bags, no_sequences
            )
            _add_products(bags, views[group], numbers[group], weights, scores[rows])


@bare_kernel
def fill_sparse_bags(
    values: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    views: np.ndarray,
    scratch: Scratch,
    bags: np.ndarray,
    no_sequences: np.ndarray,
    scales: np.ndarray,
    columns: np.ndarray,
    entries: np.ndarray,
    offsets: np.ndarray,
) -> None:
    """List each series' bags without zeros, times their views' scales, from ``offsets[0]``."""
    size = np.uint64(offsets[0])
    for series in range(len(starts)):
        row = slice(series, series + 1)
        for first in range(0, len(views), GROUP):
            group = views[first : first + GROUP]
            fill_bags(values, starts[row], lengths[row], group, scratch, bags, no_sequences)
            for view in range(len(group)):
                bag, scale, base = bags[0, view], scales[first + view], (first + view) * N_COLUMNS
                for start in range(0, _n_columns(group[view]), 2 * lanes.WIDTH):
                    filled = lanes.as_bits(lanes.load(bag, start) > 0)
                    filled |= lanes.as_bits(lanes.load(bag, start + lanes.WIDTH) > 0) << lanes.WIDTH
                    while filled:
                        column = start + lanes.lowest_bit(filled)
                        columns[size] = base + column
                        entries[size] = bag[np.uint64(column)] * scale
                        size += np.uint64(1)
                        filled &= filled - 1
        offsets[series + 1] = size


@bare_kernel
def list_occurrences(
    sequences: np.ndarray,
    lengths: np.ndarray,
    views: np.ndarray,
    edges: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    shares: np.ndarray,
) -> None:
    """List each word in some series' sequences: its column, its start, and its share in the column.

    Series i gets ``edges[i]:edges[i + 1]``. A word between two soft regions is listed for both.
    """
    for series in range(len(sequences)):
        at = edges[series]
        edges[series + 1] = at + _list_words(
            sequences[series], lengths[series], views, columns[at:], starts[at:], shares[at:]
        )


@inlined_kernel
def _list_words(
    sequences: np.ndarray,
    lengths: np.ndarray,
    views: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    shares: np.ndarray,
) -> np.int64:
    """List the words of one series, and return their number."""
    n_found, one = np.uint64(0), np.uint64(1)
    for number in range(len(views)):
        view = views[number]
        words = sequences[number]
        first, size = _positions(view, lengths[view.channels[0], view.signal])
        step, region, regions = _soft_step(view, max(size, 1)), 0, view.regions
        is_soft, n_words = view.soft, view.n_words
        for position in range(size):
            next_share = 0.0
            if is_soft:
                stretch, share = _soft_place(position, step)
                region = max(stretch - 1, 0)
                next_share = share / _WHOLE if 0 < stretch < regions else 0.0
            else:
                while (position + 1) * regions > (region + 1) * size:
                    region += 1
            word = words[np.uint64(position)]
            if word == NO_WORD:
                continue
            column = number * N_COLUMNS + region * n_words + word
            columns[n_found], starts[n_found] = column, first + position
            shares[n_found] = 1 - next_share
            n_found += one
            if next_share > 0:
                columns[n_found], starts[n_found] = column + n_words, first + position
                shares[n_found] = next_share
                n_found += one
    return np.int64(n_found)


@inlined_kernel
def _segment_sum(values: np.ndarray, start: int, length: int, first: int, width: int) -> float:
    """Add up a segment of a signal, whose first and last points go on beyond its ends."""
    if width == 1:  # as half of them are, and a loop would take several times as long
        return np.float64(values[np.uint64(start + min(max(first, 0), length - 1))])
    low = min(max(first, 0), length)
    high = max(min(first + width, length), 0)
    total = 0.0
    for point in range(np.uint64(start + low), np.uint64(start + high)):
        total += values[point]
    nearest = values[np.uint64(start if first < 0 else start + length - 1)]
    return total + (width - high + low) * np.float64(nearest)


@summing_kernel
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
    `out` starts as NaN, which stays where a window gives no word. Single windows are read here
    point by point, as `fill_bags` would prepare a whole series for each.
    """
    for number in range(len(views)):
        view = views[number]
        width, per_point = view.width, 1 / view.width
        for sample in range(draws.shape[1]):
            series = np.uint32(draws[number, sample])
            length = lengths[series, view.channels[0], view.signal]
            first, size = _positions(view, length)
            if size == 0:
                continue
            first += int((draws[number, sample] - series) * size)
            total = 0.0
            for letter in range(view.letters):
                start = starts[series, np.uint32(view.channels[letter]), np.uint64(view.signal)]
                value = _segment_sum(values, start, length, first + view.places[letter], width)
                if view.against[letter] != ALONE:
                    value -= _segment_sum(
                        values, start, length, first + view.against[letter], width
                    )
                out[number, letter, sample] = value * per_point
                total += value * per_point
            centre = total * view.centred / view.letters  # if not centred, a NaN still spreads
            for letter in range(view.letters):
                out[number, letter, sample] -= centre
