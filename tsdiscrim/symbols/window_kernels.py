"""Kernels that turn sliding windows into values, and values into words.

Window sums come from running sums that restart at an *anchor* every `window` points and run
outwards from it. Each window holds an anchor, so its sums involve its own points only: a spike, a
NaN or a large offset elsewhere cannot touch it, and nothing drifts along a long series.
"""

import math

import numpy as np

from tsdiscrim.compiling import kernel

FLAT_SHARE = 0.01
OUTLIER_DISTANCE = 100.0
# A value that is on a cut but for rounding takes the upper letter, as if it were exactly on it.
ROUNDING = 1e-9

KEEP_ALL, DROP_EQUAL, DROP_NEAR = -1, 0, 1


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


@kernel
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


@kernel
def _inverse_deviation(total: float, squares: float, window: int, flat: float) -> float:
    """Return 1 / deviation, or 0 for a flat window, or NaN for one that holds a NaN."""
    variance = squares / window - (total / window) ** 2
    return 0.0 if variance <= 0.0 or variance < flat * flat else 1.0 / math.sqrt(variance)


@kernel
def segment_means(
    values: np.ndarray, offsets: np.ndarray, flat: np.ndarray, window: int, out: np.ndarray
) -> None:
    """Fill a row of `out` for each window: the segment means of its z-normalised points."""
    n_segments = out.shape[1]
    ones, sums, squares = np.ones(2 * window), np.empty(2 * window), np.empty(2 * window)
    # A segment ends `parts` of the way through point `wholes` of the window.
    wholes, parts = np.empty(n_segments, np.uint64), np.empty(n_segments)
    for segment in range(n_segments):
        whole = ((segment + 1) * window - 1) // n_segments
        wholes[segment], parts[segment] = whole, (segment + 1) * window / n_segments - whole

    row = 0
    for trace in range(len(flat)):
        end = offsets[trace + 1]
        for first in range(offsets[trace], end - window + 1, window):
            points = values[first : min(first + 2 * window - 1, end)]
            _anchored_sums(points, window - 1, ones, sums, squares)
            for start in range(len(points) - window + 1):
                total = sums[start + window] - sums[start]
                square = squares[start + window] - squares[start]
                scale = _inverse_deviation(total, square, window, flat[trace]) / window
                before = sums[start]
                for segment in range(n_segments):
                    point = np.uint64(start) + wholes[segment]
                    after = sums[point] + parts[segment] * (
                        sums[point + np.uint64(1)] - sums[point]
                    )
                    out[row, segment] = ((after - before) * n_segments - total) * scale
                    before = after
                row += 1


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
    """Fill a row of `out` for each window: Fourier values, over the window's size and deviation.

    ``chosen[channel]`` lists the values: 2k is the real and 2k + 1 the imaginary part of
    coefficient k. Value 0, the mean, is measured from ``levels[channel]``.
    """
    n_channels, n_values = chosen.shape
    ones, sums, squares = np.ones(2 * window), np.empty(2 * window), np.empty(2 * window)
    scales, cosine_sums, sine_sums = np.empty(window), np.empty(2 * window), np.empty(2 * window)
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
            for start in range(n_windows):
                total = sums[start + window] - sums[start]
                square = squares[start + window] - squares[start]
                scales[start] = _inverse_deviation(total, square, window, flat[trace]) / window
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
                    out[row + start, letter] = (part + level) * scales[start]
            row += n_windows


@kernel
def spell_words(
    values: np.ndarray,
    rows: np.ndarray,
    cuts: np.ndarray,
    reduction: int,
    places: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    offsets: np.ndarray,
) -> None:
    """Cut each window's values into letters, and keep the words that survive the reduction.

    Trace t has the windows ``rows[t]:rows[t + 1]`` and gets the words ``offsets[t]:offsets[t+1]``.
    A word is dropped if no letter is over `reduction` steps from the last kept word's. Its digits
    are the channel, then the letters; letter i is a digit of the 64-bit limb ``places[i]``.
    """
    n_channels, n_letters, n_cuts = cuts.shape
    letters, kept = np.empty(n_letters, np.int64), np.empty(n_letters, np.int64)
    size = 0
    for trace in range(len(rows) - 1):
        channel = trace % n_channels
        for row in range(rows[trace], rows[trace + 1]):
            if math.isnan(values[row, 0]):
                continue
            distance = 0
            for index in range(n_letters):
                value, letter = values[row, index] + ROUNDING, 0
                for cut in range(n_cuts):
                    letter += value >= cuts[channel, index, cut]
                letters[index] = letter
                distance = max(distance, abs(letter - kept[index]))
            if size > offsets[trace] and distance <= reduction:
                continue
            limb, word = 0, np.uint64(channel)
            for index in range(n_letters):
                if places[index] != limb:
                    words[size, limb] = word
                    limb, word = limb + 1, np.uint64(0)
                word = word * np.uint64(n_cuts + 1) + np.uint64(letters[index])
                kept[index] = letters[index]
            words[size, limb] = word
            starts[size] = row - rows[trace]
            size += 1
        offsets[trace + 1] = size
