"""What SAX and SFA share: a sliding window, cuts, numerosity reduction, words as integers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from string import ascii_lowercase
from typing import ClassVar

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.support.arrays import offsets_of
from tsdiscrim.support.checks import (
    MAX_ALPHABET,
    MAX_LENGTH,
    MAX_SERIES_LETTERS,
    MAX_WORD_LENGTH,
    check_choice,
    check_integer,
    check_size,
)
from tsdiscrim.words import kernels

REDUCTIONS = {
    "none": kernels.KEEP_ALL,
    "exact": kernels.DROP_EQUAL,
    "mindist": kernels.DROP_NEAR,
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
        n_limbs = self._limbs[-1] + 1
        return np.dtype(np.uint64 if n_limbs == 1 else f"S{8 * n_limbs}")

    @abstractmethod
    def _fill_values(
        self, points: np.ndarray, offsets: np.ndarray, flat: np.ndarray, out: np.ndarray
    ) -> None:
        """Compute the (letter, window) values of some series, given their traces' flat deviations.

        A window that holds a NaN has NaN values.
        """

    def words(self, panel: Panel) -> Words:
        """Return the words of each trace, in order."""
        rows = offsets_of(np.maximum(panel.trace_lengths - self.window + 1, 0))
        words, starts = self._spell(panel, rows)
        offsets = np.zeros_like(rows)
        reduction = REDUCTIONS[self.numerosity_reduction]
        kernels.reduce_words(words, starts, rows, self.alphabet_size, reduction, offsets)
        words, starts = words[:, : offsets[-1]], starts[: offsets[-1]]
        if len(words) > 1:
            words = words.T.astype(">u8", order="C").view(self.word_type)
        return Words(words.ravel(), starts, offsets, panel.n_channels)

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
        for limb in self._limbs[::-1]:
            limbs[limb], letter = divmod(limbs[limb], self.alphabet_size)
            letters.append(letter)
        return limbs[0], as_letters(letters[::-1])

    @cached_property
    def _limbs(self) -> np.ndarray:
        """Give each letter the first 64-bit limb that has room for it."""
        limbs, limb, used = [], 0, self.n_channels
        for _ in range(self.word_length):
            if used * self.alphabet_size > 2**64:
                limb, used = limb + 1, 1
            used *= self.alphabet_size
            limbs.append(limb)
        return np.array(limbs)

    def _spell(self, panel: Panel, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return every window's limbs and start. Trace t has ``rows[t]:rows[t + 1]``."""
        n_channels = panel.n_channels
        most = int((rows[1:] - rows[:-1]).max()) * n_channels
        what = "The length of a series times its channels times the word length"
        check_size(what, most * self.word_length, MAX_SERIES_LETTERS)
        flat = flat_deviations(panel, self.TAIL)
        words = np.zeros((self._limbs[-1] + 1, rows[-1]), dtype=np.uint64)
        starts = np.empty(rows[-1], dtype=np.int64)
        for piece in panel.pieces(_CACHED_VALUES):
            first, stop = piece.start * n_channels, piece.stop * n_channels
            edges = slice(first, stop + 1)
            values = np.empty((self.word_length, rows[stop] - rows[first]))
            self._fill_values(panel.values, panel.offsets[edges], flat[first:stop], values)
            kernels.spell_words(values, rows[edges], self.cuts, self._limbs, words, starts)
        return words, starts


def flat_deviations(panel: Panel, tail: float) -> np.ndarray:
    """Return the deviation under which a window counts as flat, for each trace."""
    ordered = panel.values.copy()
    if (panel.trace_lengths == panel.offsets[1]).all():
        ordered.reshape(len(panel.offsets) - 1, panel.offsets[1]).sort()
    else:
        for start, stop in pairwise(panel.offsets.tolist()):
            ordered[start:stop].sort()
    flat = np.zeros(len(panel.offsets) - 1)
    kernels.flat_deviations(ordered, panel.offsets, tail, flat)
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
