"""Where the words of some series lie, whichever symbolizer made them."""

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
    """Some words, and the places where they occur in a run of a panel's series.

    A word is made of segments: runs of points, each on one *track*. Track c is channel c in time;
    after all of those come the channels' spectra. In a padded view some points lie beyond the ends.
    """

    rows: slice
    """The run of series."""
    columns: np.ndarray
    """Each word's column in the model."""
    features: np.ndarray
    """(series, word); 0 where a series lacks the word."""
    shapes: np.ndarray
    """Each word's index into `segments`."""
    segments: np.ndarray
    """(shape, segment, 3): track, offset from the word's start, and width; then widths of 0."""

    edges: np.ndarray
    """Series i of the run has the occurrences ``edges[i]:edges[i + 1]``."""
    words: np.ndarray
    """For each occurrence, its word: an index into `columns`."""
    starts: np.ndarray
    """They ascend while the series and the shape stay the same."""
    shares: np.ndarray
    """How much each occurrence counts: 1, or less if it lies between two soft regions."""

    def find(self, columns: np.ndarray) -> list[int]:
        """Return the words in some columns that occur."""
        wanted = np.flatnonzero(np.isin(self.columns, columns))
        return wanted[self.features[:, wanted].any(axis=0)].tolist()

    def places(self, word: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return a word's (segment, 3) segments, and the row and the start of each occurrence."""
        segments = self.segments[self.shapes[word]]
        matches = np.flatnonzero(self.words == word)
        rows = self.rows.start + np.searchsorted(self.edges, matches, side="right") - 1
        return segments[segments[:, 2] > 0], rows, self.starts[matches]
