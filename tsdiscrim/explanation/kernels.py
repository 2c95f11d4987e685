"""The kernel that spreads each word's contribution over its points."""

import numpy as np

from tsdiscrim.support.compiling import kernel


@kernel
def spread(
    amounts: np.ndarray,
    shapes: np.ndarray,
    segments: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    shares: np.ndarray,
    tracks: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Share each word's amount among its occurrences, then among their points inside the tracks.

    Track t has ``steps[tracks[t]:tracks[t + 1]]``, one more than its points. They get the changes
    from point to point, so their running sum is the evidence.
    """
    totals = np.zeros(len(amounts))
    for occurrence, word in enumerate(words):
        totals[np.uint64(word)] += shares[occurrence]
    for occurrence, first in enumerate(starts):
        word = np.uint64(words[occurrence])
        own = segments[np.uint64(shapes[word])]
        length = tracks[own[0, 0] + 1] - tracks[own[0, 0]] - 1
        n_points = n_segments = 0
        while n_segments < len(own) and own[n_segments, 2] > 0:
            start = first + own[n_segments, 1]
            n_points += max(min(start + own[n_segments, 2], length) - max(start, 0), 0)
            n_segments += 1
        each = amounts[word] * shares[occurrence] / (totals[word] * n_points)
        for segment in range(n_segments):
            base, start = tracks[np.uint64(own[segment, 0])], first + own[segment, 1]
            stop = start + own[segment, 2]
            if stop > 0 and start < length:
                steps[np.uint64(base + max(start, 0))] += each
                steps[np.uint64(base + min(stop, length))] -= each
