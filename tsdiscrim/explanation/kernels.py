"""The kernel that spreads each word's contribution over its points."""

import numpy as np

from tsdiscrim.support.compiling import kernel


@kernel
def spread(
    amounts: np.ndarray,
    tracks: np.ndarray,
    n_segments: np.ndarray,
    gaps: np.ndarray,
    widths: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Share each word's amount among its occurrences, then among their points inside the track.

    `steps` gets the changes from point to point; its running sum is the evidence.
    """
    counts = np.zeros(len(amounts), np.int64)
    for word in words:
        counts[np.uint64(word)] += 1
    for occurrence, first in enumerate(starts):
        word = np.uint64(words[occurrence])
        track, gap, width = np.uint64(tracks[word]), gaps[word], widths[word]
        length, n_points = lengths[track], n_segments[word] * width
        if first < 0 or first + (n_segments[word] - 1) * gap + width > length:
            n_points = 0
            for segment in range(n_segments[word]):
                start = first + segment * gap
                n_points += max(min(start + width, length) - max(start, 0), 0)
        each = amounts[word] / (counts[word] * n_points)
        for segment in range(n_segments[word]):
            start = first + segment * gap
            if -width < start < length:
                steps[track, np.uint64(max(start, 0))] += each
                steps[track, np.uint64(min(start + width, length))] -= each
