"""Where the words of one series lie, whichever symbolizer made them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class WordName:
    """A word as people read it. Only a word from the spectrum has a `band` of frequencies."""

    word: str
    view: str
    channel: int
    band: tuple[float, float] | None = None

    @property
    def spectral(self) -> bool:
        """Whether the word is from the spectrum."""
        return self.band is not None


@dataclass(frozen=True)
class Occurrences:
    """Some distinct words of a series, and the places where they occur.

    A word is made of segments: runs of points, each on one *track*. Track c is channel c in time;
    after all of those come the channels' spectra. In a padded view some points lie beyond the ends.
    """

    columns: np.ndarray
    """Each word's column in the model."""
    features: np.ndarray
    """The series' feature in that column."""
    shapes: np.ndarray
    """Each word's index into `segments`."""
    segments: np.ndarray
    """(shape, segment, 3): track, offset from the word's start, and width; then widths of 0."""

    words: np.ndarray
    """For each occurrence, its word: an index into the first three arrays."""
    starts: np.ndarray
    shares: np.ndarray
    """How much each occurrence counts: 1, or less if it lies between two soft regions."""

    def places(self, word: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a word's (segment, 3) segments, and the ascending starts of its occurrences."""
        segments = self.segments[self.shapes[word]]
        return segments[segments[:, 2] > 0], self.starts[self.words == word]
