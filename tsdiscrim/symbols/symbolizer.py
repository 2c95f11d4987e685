"""What SAX and SFA share: a sliding window, cuts, numerosity reduction, words as integers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from string import ascii_lowercase
from typing import ClassVar

import numpy as np

from tsdiscrim.checks import (
    MAX_ALPHABET,
    MAX_LENGTH,
    MAX_LETTERS,
    MAX_WORD_LENGTH,
    check_choice,
    check_integer,
    check_size,
)
from tsdiscrim.data.panel import Panel, offsets_of
from tsdiscrim.symbols import window_kernels

REDUCTIONS = {
    "none": window_kernels.KEEP_ALL,
    "exact": window_kernels.DROP_EQUAL,
    "mindist": window_kernels.DROP_NEAR,
}
_CACHED_VALUES = 2**13  # the windows of this many points stay in cache between two kernels


@dataclass(frozen=True)
class Words:
    """A panel's words and their windows' starts. Trace t has ``offsets[t]:offsets[t + 1]``."""

    words: np.ndarray
    starts: np.ndarray
    offsets: np.ndarray
    n_channels: int

    @property
    def series_offsets(self) -> np.ndarray:
        """Where the words of each series begin, and where the last ones end."""
        return self.offsets[:: self.n_channels].copy()

    @property
    def traces(self) -> np.ndarray:
        """The trace that each word comes from."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


@dataclass(frozen=True, eq=False)
class Symbolizer(ABC):
    """Turns each window into a word.

    A word is the integer whose digits, in base `alphabet_size`, are its channel and its letters.
    Where that needs more than 64 bits, it is stored as big-endian bytes, which sort the same way.
    """

    TAIL: ClassVar[float]
    """The share of a series, at either extreme, that is ignored in judging its outliers."""

    window: int
    cuts: np.ndarray
    """(channel, letter, cut) breakpoints."""
    numerosity_reduction: str

    @property
    def n_channels(self) -> int:
        """The number of channels."""
        return self.cuts.shape[0]

    @property
    def word_length(self) -> int:
        """The number of letters in a word."""
        return self.cuts.shape[1]

    @property
    def alphabet_size(self) -> int:
        """The number of different letters."""
        return self.cuts.shape[2] + 1

    @property
    def word_type(self) -> np.dtype:
        """The type of an array of words."""
        n_limbs = self._places()[-1] + 1
        return np.dtype(np.uint64 if n_limbs == 1 else f"S{8 * n_limbs}")

    @abstractmethod
    def _fill_values(self, panel: Panel, flat: np.ndarray, out: np.ndarray) -> None:
        """Compute the values of each window, given each trace's deviation for flat windows."""

    def values(self, panel: Panel) -> np.ndarray:
        """Return the (window, letter) values that are cut into letters; NaN where one is held."""
        n_windows = int(self._n_windows(panel).sum())
        what = "The length of a series times its channels times the word length"
        check_size(what, n_windows * self.word_length, MAX_LETTERS)
        values = np.empty((self.word_length, n_windows))
        self._fill_values(panel, flat_deviations(panel, self.TAIL), values)
        return values.T

    def words(self, panel: Panel) -> Words:
        """Return the words of each trace, in order."""
        pieces = [self._spell(panel[rows]) for rows in panel.pieces(_CACHED_VALUES)]
        words, starts, sizes = map(np.concatenate, zip(*pieces, strict=True))
        if words.shape[1] > 1:
            words = words.astype(">u8", order="C").view(self.word_type)
        return Words(words.ravel(), starts, offsets_of(sizes), panel.n_channels)

    def spans(self, words: np.ndarray) -> np.ndarray:
        """Return the number of points that each word covers."""
        return np.full(len(words), self.window)

    def decode(self, word: np.uint64 | bytes) -> tuple[int, str]:
        """Return a word's channel and its letters."""
        if isinstance(word, bytes):
            limbs = np.frombuffer(word.ljust(self.word_type.itemsize, b"\0"), ">u8").tolist()
        else:
            limbs = [int(word)]
        letters = []
        for place in reversed(self._places()):
            limbs[place], letter = divmod(limbs[place], self.alphabet_size)
            letters.append(letter)
        return limbs[0], as_letters(letters[::-1])

    def _n_windows(self, panel: Panel) -> np.ndarray:
        return np.maximum(panel.trace_lengths - self.window + 1, 0)

    def _places(self) -> list[int]:
        """Give each letter the first 64-bit limb that has room for it."""
        places, limb, used = [], 0, self.n_channels
        for _ in range(self.word_length):
            if used * self.alphabet_size > 2**64:
                limb, used = limb + 1, 1
            used *= self.alphabet_size
            places.append(limb)
        return places

    def _spell(self, panel: Panel) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the (word, limb) words of a panel, their starts, and how many each trace has."""
        values, places = self.values(panel).T, np.array(self._places())
        rows, reduction = offsets_of(self._n_windows(panel)), REDUCTIONS[self.numerosity_reduction]
        words = np.zeros((places[-1] + 1, rows[-1]), dtype=np.uint64)
        window_kernels.spell_words(values, rows, self.cuts, places, words)
        kept, offsets = np.empty(rows[-1], dtype=np.int64), np.zeros_like(rows)
        window_kernels.reduce_words(
            words, values[0], rows, self.alphabet_size, reduction, kept, offsets
        )
        kept, sizes = kept[: offsets[-1]], np.diff(offsets)
        return words.take(kept, axis=1).T, kept - rows[:-1].repeat(sizes), sizes


def flat_deviations(panel: Panel, tail: float) -> np.ndarray:
    """Return the deviation under which a window counts as flat, for each trace."""
    ordered = panel.values.copy()
    if np.ptp(panel.trace_lengths) == 0:
        ordered.reshape(len(panel.offsets) - 1, panel.offsets[1]).sort()
    else:
        for start, stop in pairwise(panel.offsets.tolist()):
            ordered[start:stop].sort()
    flat = np.zeros(len(panel.offsets) - 1)
    window_kernels.flat_deviations(ordered, panel.offsets, tail, flat)
    return flat


def as_letters(digits: Sequence[int]) -> str:
    """Spell digits with a for the lowest."""
    return "".join(ascii_lowercase[digit] for digit in digits)


def check_sizes(
    window: int | None, word_length: int | None, alphabet_size: int | None, reduction: str
) -> None:
    """Refuse a symbolizer's parameters, where they are given and out of range."""
    for name, value, low, high in (
        ("window", window, 1, MAX_LENGTH),
        ("word_length", word_length, 1, MAX_WORD_LENGTH),
        ("alphabet_size", alphabet_size, 2, MAX_ALPHABET),
    ):
        if value is not None:
            check_integer(name, value, low, high)
    if window and word_length and word_length > window:
        raise ValueError(f"word_length {word_length} exceeds the window of {window} points.")
    check_choice("numerosity_reduction", reduction, REDUCTIONS)


def check_window(window: int, lengths: np.ndarray) -> None:
    """Refuse a window that fits no training series."""
    if window > lengths.max():
        raise ValueError(
            f"The window of {window} points is longer than every training series: the longest "
            f"has {lengths.max()}."
        )
