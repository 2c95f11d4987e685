"""The kernel that spreads each word's contribution over its points."""

import numpy as np

from tsdiscrim.compiling import kernel


@kernel
def spread(
    amounts: np.ndarray,
    tracks: np.ndarray,
    starts: np.ndarray,
    n_segments: np.ndarray,
    gaps: np.ndarray,
    widths: np.ndarray,
    lengths: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Share each amount evenly among its word's points inside the track.

    `steps` gets the changes from point to point; its running sum is the evidence.
    """
    for word, amount in enumerate(amounts):
        track, gap, width = tracks[word], gaps[word], widths[word]
        length, n_points = lengths[track], 0
        for segment in range(n_segments[word]):
            start = starts[word] + segment * gap
            n_points += max(min(start + width, length) - max(start, 0), 0)
        each = amount / n_points
        for segment in range(n_segments[word]):
            start = starts[word] + segment * gap
            if -width < start < length:
                steps[track, max(start, 0)] += each
                steps[track, min(start + width, length)] -= each
