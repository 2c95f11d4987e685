"""Kernels that find where one series begins within another, also after each was scaled alone.

Traces lie end to end between `offsets`, with a symbol for each step. A series' *anchor* is its
first symbol that is not `FLAT`. The run of symbols from there is looked up in all series.
"""

import math

import numpy as np

from tsdiscrim.support.compiling import bare_kernel

FLAT, N_TURNS = 0, 20
NOWHERE = 2**62
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MOST_ALIKE = 2  # candidates at one place; more are copies, and would crowd the others out
_TOLERANCE = 0.01  # of a shared stretch's deviation


@bare_kernel
def spell_turns(values: np.ndarray, symbols: np.ndarray) -> None:
    """Give each step a symbol for the next two changes, which no shift and no scale alters."""
    for step in range(len(values) - 2):
        first, second = values[step + 1] - values[step], values[step + 2] - values[step + 1]
        size = abs(first) + abs(second)
        if size > 0:  # the odd offset keeps the ratios of rounded values off the cuts
            symbols[step] = 1 + int(4 * second / size + 4.37) + 9 * (first < 0)


@bare_kernel
def find_anchors(
    symbols: np.ndarray,
    offsets: np.ndarray,
    n_spare: int,
    size: int,
    places: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Fill in each series' anchor, and the hash of `size` symbols from there if it has as many.

    A series' last `n_spare` symbols reach into the next one.
    """
    for series in range(len(places)):
        first, stop = offsets[series], offsets[series + 1] - n_spare
        while first < stop and symbols[first] == FLAT:
            first += 1
        if first + size <= stop:
            key = np.uint64(0)
            for step in range(first, first + size):
                key = (key + symbols[step]) * _MULTIPLIER
            places[series], keys[series] = first - offsets[series], key


@bare_kernel
def look_up(
    symbols: np.ndarray,
    offsets: np.ndarray,
    n_spare: int,
    size: int,
    keys: np.ndarray,
    anchors: np.ndarray,
    table: np.ndarray,
    found: np.ndarray,
) -> None:
    """Fill the (key, candidate, 2) array with the earliest places of each key, and their series.

    A key may be listed with several `anchors`, and takes no place before its own.
    `table` is a hash table of -1, whose size is a power of two.
    """
    mask, shift = len(table) - 1, np.uint64(32)
    for number in range(len(keys)):
        slot = np.int64(keys[number] >> shift) & mask
        while table[slot] >= 0:
            slot = (slot + 1) & mask
        table[slot] = number
    oldest = np.uint64(1)
    for _ in range(size):
        oldest *= _MULTIPLIER
    for series in range(len(offsets) - 1):
        trace, key = symbols[offsets[series] : offsets[series + 1]], np.uint64(0)
        for step in range(len(trace) - n_spare):
            if step >= size:
                key -= trace[step - size] * oldest
            key = (key + trace[step]) * _MULTIPLIER
            slot = np.int64(key >> shift) & mask
            while table[slot] >= 0:
                wanted, place = table[slot], step + 1 - size
                if keys[wanted] == key and place >= anchors[wanted]:
                    _keep(found[wanted], place, series)
                slot = (slot + 1) & mask


@bare_kernel
def _keep(candidates: np.ndarray, place: int, series: int) -> None:
    """Put a candidate in its order by place, if it is among the earliest."""
    at = len(candidates)
    while at > 0 and candidates[at - 1, 0] > place:
        at -= 1
    if at == len(candidates) or (at >= _MOST_ALIKE and candidates[at - _MOST_ALIKE, 0] == place):
        return
    for later in range(len(candidates) - 1, at, -1):
        candidates[later, 0], candidates[later, 1] = (
            candidates[later - 1, 0],
            candidates[later - 1, 1],
        )
    candidates[at, 0], candidates[at, 1] = place, series


@bare_kernel
def link(
    values: np.ndarray,
    offsets: np.ndarray,
    evidence: np.ndarray,
    least_evidence: float,
    may_scale: bool,
    places: np.ndarray,
    key_numbers: np.ndarray,
    found: np.ndarray,
    links: np.ndarray,
) -> None:
    """Give series the (earlier series, shift) of their first candidate that goes on to an end.

    `evidence` is the running sum of the bits by which each step is unlikely to repeat by chance.
    """
    for series in range(len(links)):
        if key_numbers[series] < 0:
            continue
        later = values[offsets[series] : offsets[series + 1]]
        for candidate in found[key_numbers[series]]:
            shift, other = candidate[0] - places[series], candidate[1]
            if candidate[0] == NOWHERE or shift >= links[series, 1]:
                break
            if other == series or (shift == 0 and other > series):
                continue
            earlier = values[offsets[other] + shift : offsets[other + 1]]
            length = min(len(earlier), len(later))
            bits = evidence[offsets[series] + length - 1] - evidence[offsets[series]]
            if bits >= least_evidence and _agree(earlier[:length], later[:length], may_scale):
                links[series, 0], links[series, 1] = other, shift
                break


@bare_kernel
def _agree(earlier: np.ndarray, later: np.ndarray, may_scale: bool) -> bool:
    """Return whether two stretches are equal, or nearly so after a shift and a scale."""
    count, mean, later_mean = 0, 0.0, 0.0
    for step in range(len(later)):
        if math.isnan(earlier[step]) != math.isnan(later[step]):
            return False
        if not math.isnan(later[step]):
            if not may_scale and earlier[step] != later[step]:
                return False
            count, mean, later_mean = count + 1, mean + earlier[step], later_mean + later[step]
    squares = later_squares = products = 0.0
    for step in range(len(later)):
        if not math.isnan(later[step]):
            one, other = earlier[step] - mean / count, later[step] - later_mean / count
            squares, later_squares = squares + one * one, later_squares + other * other
            products += one * other
    return products > math.sqrt(squares * later_squares * (1 - _TOLERANCE**2))
