"""Kernels that turn sliding windows into values, and values into words.

Window sums come from running sums that restart at an *anchor* every `window` points and run
outwards from it. Each window holds an anchor, so its sums involve only the points inside it: a
spike, a NaN or a large offset elsewhere cannot touch it, and nothing drifts along a long series.
Values are stored a letter to a row, so that the loops over windows are vector passes.
"""

import math

import numpy as np

from tsdiscrim.support.compiling import bare_kernel, kernel

FLAT_SHARE = 0.01
OUTLIER_DISTANCE = 100.0
# A value that is on a cut but for rounding takes the upper letter, as if it were exactly on it.
ROUNDING = 1e-9

KEEP_ALL, DROP_EQUAL, DROP_NEAR = range(3)


@kernel
def _percentile(ordered: np.ndarray, size: int, share: float) -> float:
    place = share * (size - 1)
    below = int(place)
    return ordered[below] + (place - below) * (ordered[min(below + 1, size - 1)] - ordered[below])


@kernel
def flat_deviations(ordered: np.ndarray, offsets: np.ndarray, tail: float, out: np.ndarray) -> None:
    """Find the deviation under which a window is flat, for each trace. Traces come sorted.

    Outliers are left out. They are judged by the spread between the two `tail` quantiles.
    """
    for trace in range(len(out)):
        values = ordered[offsets[trace] : offsets[trace + 1]]
        size = len(values)
        while size > 0 and math.isnan(values[size - 1]):
            size -= 1
        if size == 0:
            continue
        median = _percentile(values, size, 0.5)
        spread = _percentile(values, size, 1 - tail) - _percentile(values, size, tail)
        count, total, squares = 0, 0.0, 0.0
        for index in range(size):
            distance = values[index] - median
            if abs(distance) <= OUTLIER_DISTANCE * spread:
                count += 1
                total += distance
                squares += distance * distance
        out[trace] = FLAT_SHARE * math.sqrt(max(squares / count - (total / count) ** 2, 0.0))


@bare_kernel
def _anchored_sums(
    points: np.ndarray, anchor: int, factors: np.ndarray, sums: np.ndarray, squares: np.ndarray
) -> None:
    """Fill running sums that are 0 at the anchor, of factor · (point − anchor's value)."""
    origin = points[anchor]
    total = square = sums[anchor] = squares[anchor] = 0.0
    for index in range(anchor, len(points)):
        step = points[index] - origin
        total += step * factors[index]
        square += step * step
        sums[index + 1], squares[index + 1] = total, square
    total = square = 0.0
    for index in range(anchor - 1, -1, -1):
        step = points[index] - origin
        total -= step * factors[index]
        square -= step * step
        sums[index], squares[index] = total, square


@bare_kernel
def _measure_windows(
    sums: np.ndarray,
    squares: np.ndarray,
    n_windows: np.uint64,
    flat: float,
    totals: np.ndarray,
    scales: np.ndarray,
) -> None:
    """Find each window's sum, and 1 / (size · deviation): 0 if it is flat, NaN if it holds one."""
    window = np.uint64(len(totals))
    least = (window * flat) ** 2
    for start in range(n_windows):
        total = totals[start] = sums[start + window] - sums[start]
        spread = (squares[start + window] - squares[start]) * window - total * total
        scales[start] = 0.0 if (spread <= 0.0) | (spread < least) else 1.0 / math.sqrt(spread)


@kernel
def segment_means(
    values: np.ndarray, offsets: np.ndarray, flat: np.ndarray, window: int, out: np.ndarray
) -> None:
    """Fill the (segment, window) array `out` with the means of z-normalised windows."""
    n_segments = len(out)
    ones = np.ones(2 * window)
    sums = np.empty(2 * window)
    squares = np.empty(2 * window)
    totals = np.empty(window)
    scales = np.empty(window)
    one = np.uint64(1)
    # The edge before each segment lies `parts` of the way through point `wholes` of the window.
    wholes = np.empty(n_segments + 1, np.uint64)
    parts = np.empty(n_segments + 1)
    for edge in range(n_segments + 1):
        whole = max(edge * window - 1, 0) // n_segments
        wholes[edge], parts[edge] = whole, edge * window / n_segments - whole

    row = np.uint64(0)
    for trace in range(len(flat)):
        end = offsets[trace + 1]
        for first in range(offsets[trace], end - window + 1, window):
            points = values[first : min(first + 2 * window - 1, end)]
            n_windows = np.uint64(len(points) - window + 1)
            _anchored_sums(points, window - 1, ones, sums, squares)
            _measure_windows(sums, squares, n_windows, flat[trace], totals, scales)
            for segment in range(n_segments):
                low, high = wholes[segment], wholes[segment + 1]
                into_low, into_high = parts[segment], parts[segment + 1]
                for start in range(n_windows):
                    left, right = start + low, start + high
                    before = sums[left] + into_low * (sums[left + one] - sums[left])
                    after = sums[right] + into_high * (sums[right + one] - sums[right])
                    centred = (after - before) * n_segments - totals[start]
                    out[segment, row + start] = centred * scales[start]
            row += n_windows


@kernel
def fourier_values(
    values: np.ndarray,
    offsets: np.ndarray,
    flat: np.ndarray,
    window: int,
    chosen: np.ndarray,
    levels: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill the (letter, window) array `out` with Fourier values, over size and deviation.

    ``chosen[channel]`` lists the values: 2k is the real and 2k + 1 the imaginary part of
    coefficient k. Value 0, the mean, is measured from ``levels[channel]``.
    """
    n_channels, n_values = chosen.shape
    ones = np.ones(2 * window)
    sums = np.empty(2 * window)
    squares = np.empty(2 * window)
    totals, scales = np.empty(window), np.empty(window)
    cosine_sums = np.empty(2 * window)
    sine_sums = np.empty(2 * window)
    shape = (n_channels, n_values, 2 * window)
    cosines, sines = np.empty(shape), np.empty(shape)
    for index in range(2 * window):
        for channel in range(n_channels):
            for letter in range(n_values):
                angle = 2 * math.pi * (chosen[channel, letter] // 2 * index % window) / window
                cosines[channel, letter, index] = math.cos(angle)
                sines[channel, letter, index] = math.sin(angle)

    row = 0
    for trace in range(len(flat)):
        channel, end = trace % n_channels, offsets[trace + 1]
        for first in range(offsets[trace], end - window + 1, window):
            points = values[first : min(first + 2 * window - 1, end)]
            n_windows = len(points) - window + 1
            _anchored_sums(points, window - 1, ones, sums, squares)
            _measure_windows(sums, squares, np.uint64(n_windows), flat[trace], totals, scales)
            for letter in range(n_values):
                value = chosen[channel, letter]
                cosine, sine = cosines[channel, letter], sines[channel, letter]
                _anchored_sums(points, window - 1, cosine, cosine_sums, squares)
                _anchored_sums(points, window - 1, sine, sine_sums, squares)
                level = (points[window - 1] - levels[channel]) * window if value == 0 else 0.0
                for start in range(n_windows):
                    along = cosine_sums[start + window] - cosine_sums[start]
                    across = sine_sums[start + window] - sine_sums[start]
                    # Turn the phase from the block's first point to the window's.
                    if value % 2 == 0:
                        part = along * cosine[start] + across * sine[start]
                    else:
                        part = along * sine[start] - across * cosine[start]
                    out[letter, row + start] = (part + level) * scales[start]
            row += n_windows


@bare_kernel
def _add_letters(values: np.ndarray, cuts: np.ndarray, place: np.uint64, limb: np.ndarray) -> None:
    """Add `place` to a limb for each cut that its value reaches, three cuts to a pass."""
    for rank in range(0, len(cuts), 3):
        low = cuts[rank] - ROUNDING
        middle = cuts[rank + 1] - ROUNDING if rank + 1 < len(cuts) else math.inf
        high = cuts[rank + 2] - ROUNDING if rank + 2 < len(cuts) else math.inf
        for index in range(len(limb)):
            word = limb[index]
            for cut in (low, middle, high):
                word += place if values[index] >= cut else np.uint64(0)
            limb[index] = word


@bare_kernel
def spell_words(
    values: np.ndarray,
    rows: np.ndarray,
    cuts: np.ndarray,
    limbs: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Cut the values of some traces into letters, and add them to the (limb, window) `words`.

    Trace t has the windows ``rows[t]:rows[t + 1]``, and `values` begin at the first of them.
    A word's digits are its channel, then its letters; letter i is a digit of the 64-bit limb
    ``limbs[i]``. `starts` gets where each window begins in its trace, or -1 if it holds a NaN.
    """
    n_channels, n_letters, n_cuts = cuts.shape
    for trace in range(len(rows) - 1):
        channel = trace % n_channels
        windows = slice(rows[trace], rows[trace + 1])
        in_values = slice(rows[trace] - rows[0], rows[trace + 1] - rows[0])
        place = np.uint64(1)
        for letter in range(n_letters - 1, -1, -1):
            if letter + 1 < n_letters and limbs[letter] != limbs[letter + 1]:
                place = np.uint64(1)
            limb = words[limbs[letter]][windows]
            _add_letters(values[letter][in_values], cuts[channel, letter], place, limb)
            place *= np.uint64(n_cuts + 1)
        first_values, trace_starts = values[0][in_values], starts[windows]
        for index in range(len(limb)):
            limb[index] += place * np.uint64(channel)
            trace_starts[index] = -1 if math.isnan(first_values[index]) else index


@bare_kernel
def _is_near(words: np.ndarray, first: np.uint64, second: np.uint64, base: int) -> bool:
    """Return whether no letter of two words is more than one step apart."""
    for limb in range(len(words)):
        left, right = words[limb, first], words[limb, second]
        while left != right:
            if abs(np.int64(left % np.uint64(base)) - np.int64(right % np.uint64(base))) > 1:
                return False
            left //= np.uint64(base)
            right //= np.uint64(base)
    return True


@bare_kernel
def reduce_words(
    words: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    base: int,
    reduction: int,
    offsets: np.ndarray,
) -> None:
    """Move to the front the words, and starts, that hold no NaN and survive numerosity reduction.

    Trace t keeps the words ``offsets[t]:offsets[t + 1]``.
    """
    size, one = np.uint64(0), np.uint64(1)
    for trace in range(len(rows) - 1):
        first = size
        for row in range(np.uint64(rows[trace]), np.uint64(rows[trace + 1])):
            if starts[row] < 0:
                continue
            if size == first or reduction == KEEP_ALL:
                is_new = one
            elif reduction == DROP_NEAR:
                is_new = np.uint64(not _is_near(words, size - one, np.uint64(row), base))
            else:
                is_new = np.uint64(words[0, row] != words[0, size - one])
                for limb in range(1, len(words)):
                    is_new |= np.uint64(words[limb, row] != words[limb, size - one])
            # Written either way, because a branch here could not be predicted.
            words[0, size], starts[size] = words[0, row], starts[row]
            for limb in range(1, len(words)):
                words[limb, size] = words[limb, row]
            size += is_new
        offsets[trace + 1] = size
