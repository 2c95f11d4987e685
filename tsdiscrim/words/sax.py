"""Textbook SAX (Lin, Keogh, Wei and Lonardi, 2007) over a sliding window."""

import numpy as np
from scipy.special import ndtri

from tsdiscrim.words import kernels
from tsdiscrim.words.symbolizer import Symbolizer


class SAX(Symbolizer):
    """Z-normalises a window, averages it into segments, and cuts those at Gaussian quantiles."""

    TAIL = 0.01

    @classmethod
    def of_size(
        cls,
        window: int,
        word_length: int,
        alphabet_size: int,
        numerosity_reduction: str = "exact",
        n_channels: int = 1,
    ) -> "SAX":
        """Make the symbolizer with the given sizes. There is nothing to learn."""
        cuts = ndtri(np.arange(1, alphabet_size) / alphabet_size)
        return cls(int(window), np.tile(cuts, (n_channels, word_length, 1)), numerosity_reduction)

    def _fill_values(
        self, points: np.ndarray, offsets: np.ndarray, flat: np.ndarray, out: np.ndarray
    ) -> None:
        kernels.segment_means(points, offsets, flat, self.window, out)
