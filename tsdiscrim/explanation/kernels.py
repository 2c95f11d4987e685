"""The kernels that spread each word's contribution over its points."""

import numpy as np

from tsdiscrim.support.compiling import inlined_kernel, kernel


@kernel
def share_amounts(
    features: np.ndarray,
    edges: np.ndarray,
    words: np.ndarray,
    shares: np.ndarray,
    weights: np.ndarray,
    usual: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Share each word's ``(feature - usual) * weight`` among its occurrences in a series.

    Return their amounts; and for each word its total, and the number of series that hold it.
    """
    amounts = np.empty(len(words))
    totals = np.zeros(len(weights))
    n_holders = np.zeros_like(totals)
    by_word = np.zeros_like(totals)
    for series in range(len(features)):
        series_features = features[series]
        occurrences = range(np.uint64(edges[series]), np.uint64(edges[series + 1]))
        by_word.fill(0)
        for occurrence in occurrences:
            by_word[np.uint64(words[occurrence])] += shares[occurrence]
        for word in range(len(weights)):
            count = by_word[word]
            is_held = np.float64(count > 0)  # a factor, as a branch would not be vectorised
            amount = (series_features[word] - usual[word]) * weights[word] * is_held
            totals[word] += amount
            n_holders[word] += is_held
            by_word[word] = amount / (count + (1 - is_held))
        for occurrence in occurrences:
            amounts[occurrence] = by_word[np.uint64(words[occurrence])] * shares[occurrence]
    return amounts, totals, n_holders


@kernel
def spread(
    amounts: np.ndarray,
    shapes: np.ndarray,
    segments: np.ndarray,
    edges: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    tracks: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Share each occurrence's amount among its points inside its series.

    ``tracks[series, track]`` are the first and the last of the `steps` that a track has, one more
    than its points. They get the changes from point to point, so their running sum is the evidence.
    A run of occurrences of one shape is spread at once, each segment as a shifted vector.
    """
    longest = (tracks[:, :, 1] - tracks[:, :, 0]).max() + 1
    by_start = np.zeros(longest)
    n_points = np.empty(longest, np.int32)
    for series in range(len(tracks)):
        occurrence = np.uint64(edges[series])
        stop = np.uint64(edges[series + 1])
        while occurrence < stop:
            shape, first = shapes[words[occurrence]], starts[occurrence]
            while occurrence < stop and shapes[np.uint64(words[occurrence])] == shape:
                by_start[np.uint64(starts[occurrence] - first)] += amounts[occurrence]
                occurrence += np.uint64(1)
            run = by_start[: starts[occurrence - np.uint64(1)] - first + 1]
            _spread_run(run, first, segments[shape], tracks[series], n_points, steps)
            run.fill(0)


@inlined_kernel
def _spread_run(
    amounts: np.ndarray,
    first: int,
    segments: np.ndarray,
    tracks: np.ndarray,
    n_points: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Spread the amounts of words of one shape, which start at `first` and each point after it."""
    length = np.int32(tracks[segments[0, 0], 1] - tracks[segments[0, 0], 0])
    n_segments = 0
    while n_segments < len(segments) and segments[n_segments, 2] > 0:
        n_segments += 1
    for index in range(len(amounts)):
        n_points[index] = 0
    for segment in range(n_segments):
        offset, width = first + segments[segment, 1], segments[segment, 2]
        for index in range(len(amounts)):
            start = np.int32(offset + index)
            stop = np.int32(offset + width + index)
            inside = np.int32(min(stop, length) - max(start, np.int32(0)))
            n_points[index] += max(inside, np.int32(0))
    for index in range(len(amounts)):
        amounts[index] /= max(n_points[index], np.int32(1))
    for segment in range(n_segments):
        track, offset = segments[segment, 0], first + segments[segment, 1]
        track_steps = steps[tracks[track, 0] : tracks[track, 1] + 1]
        _add_shifted(amounts, offset, 1.0, track_steps)
        _add_shifted(amounts, offset + segments[segment, 2], -1.0, track_steps)


@inlined_kernel
def _add_shifted(amounts: np.ndarray, shift: int, sign: float, steps: np.ndarray) -> None:
    """Add amount i to step i + shift, or to the nearer end if there is no such step."""
    low = min(max(-shift, 0), len(amounts))
    high = max(min(len(steps) - shift, len(amounts)), low)
    inside, reached = amounts[low:high], steps[max(shift, 0) :]
    for index in range(len(inside)):
        reached[index] += sign * inside[index]
    before = after = 0.0
    for index in range(np.uint64(low)):
        before += amounts[index]
    for index in range(np.uint64(high), np.uint64(len(amounts))):
        after += amounts[index]
    steps[0] += sign * before
    steps[-1] += sign * after
