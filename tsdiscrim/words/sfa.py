"""Supervised SFA, as in WEASEL (Schäfer and Leser, 2017)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft
from scipy.special import xlogy

from tsdiscrim.data.panel import Panel
from tsdiscrim.support.arrays import one_hot, ranges
from tsdiscrim.words import kernels
from tsdiscrim.words.symbolizer import Symbolizer, Words, flat_deviations

_MAX_TRAINING_WINDOWS = 10_000
_BIGRAM = 1 << 63


@dataclass(frozen=True, eq=False)
class SFA(Symbolizer):
    """Cuts the Fourier values of a window that best tell the classes apart, best first.

    With `bigrams`, each word is also paired with the word one window before it.
    """

    TAIL = 0.25  # wider than SAX's, so that a spike is an outlier in a short series too

    chosen: np.ndarray
    """(channel, letter): 2k is the real and 2k + 1 the imaginary part of coefficient k."""
    levels: np.ndarray
    """The level from which each channel's window means are measured."""
    bigrams: bool = False

    def shortened(self, word_length: int) -> "SFA":
        """Return the symbolizer whose words are prefixes of this one's."""
        cuts = self.cuts[:, :word_length].copy()
        chosen = self.chosen[:, :word_length].copy()
        return replace(self, cuts=cuts, chosen=chosen)

    def words(self, panel: Panel) -> Words:
        """Return the words of each trace: its unigrams in order, then any bigrams."""
        words = super().words(panel)
        return self._with_bigrams(words) if self.bigrams else words

    def spans(self, words: np.ndarray) -> np.ndarray:
        """Return the number of points that each word covers."""
        spans = super().spans(words)
        return np.where(words >= _BIGRAM, 2 * spans, spans) if self.bigrams else spans

    def decode(self, word: np.uint64 | bytes) -> tuple[int, str]:
        """Return a word's channel and its letters, with a dash inside a bigram."""
        if not self.bigrams or int(word) < _BIGRAM:
            return super().decode(word)
        first, second = divmod(int(word) - _BIGRAM, self.alphabet_size**self.word_length)
        channel, letters = super().decode(np.uint64(first))
        return channel, f"{letters}-{super().decode(np.uint64(second))[1]}"

    def _fill_values(
        self, points: np.ndarray, offsets: np.ndarray, flat: np.ndarray, out: np.ndarray
    ) -> None:
        kernels.fourier_values(points, offsets, flat, self.window, self.chosen, self.levels, out)

    def _with_bigrams(self, unigrams: Words) -> Words:
        traces = unigrams.traces
        places = (traces << 32) + unigrams.starts
        later = np.searchsorted(places, places + self.window).clip(max=len(places) - 1)
        paired = np.flatnonzero(places[later] == places + self.window)
        n_words = self.alphabet_size**self.word_length
        bigrams = unigrams.words[paired] * n_words + unigrams.words[later[paired]] % n_words
        order = np.argsort(np.concatenate([traces, traces[paired]]), kind="stable")
        return Words(
            np.concatenate([unigrams.words, bigrams + _BIGRAM])[order],
            np.concatenate([unigrams.starts, unigrams.starts[paired]])[order],
            unigrams.offsets + np.searchsorted(paired, unigrams.offsets),
            unigrams.n_channels,
        )


def fit_sfa(
    panel: Panel,
    classes: np.ndarray,
    levels: np.ndarray,
    window: int,
    word_length: int,
    alphabet_size: int,
    numerosity_reduction: str = "none",
) -> SFA:
    """Rank and bin the Fourier values of the training windows that do not overlap."""
    # The imaginary parts of the mean and of an even window's last coefficient are always zero.
    candidates = np.delete(np.arange(window + 1), 1)
    chosen = np.tile(candidates[:word_length], (panel.n_channels, 1))
    cuts = np.full((panel.n_channels, word_length, alphabet_size - 1), np.inf)
    flat = flat_deviations(panel, SFA.TAIL).reshape(-1, panel.n_channels)
    for channel, level in enumerate(levels):
        windows, series = _disjoint_windows(panel, channel, window)
        if len(windows) == 0:
            continue
        values = _fourier_values(windows - level, flat[series, channel])[:, candidates]
        best = np.argsort(-f_statistic(values, classes[series]), kind="stable")[:word_length]
        chosen[channel] = candidates[best]
        for letter, column in enumerate(best):
            found = _information_gain_cuts(values[:, column], classes[series], alphabet_size)
            cuts[channel, letter, : len(found)] = found
    return SFA(window, cuts, numerosity_reduction, chosen, levels)


def f_statistic(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return the one-way ANOVA F of each column, and 0 for a constant one.

    Unlike scikit-learn's `f_classif`, this is silent and finite on one class or one row a class.
    """
    _, groups, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    centred = values - values.mean(axis=0)
    means = one_hot(groups, len(sizes)).T @ centred / sizes[:, None]
    between = sizes @ means**2 / max(len(sizes) - 1, 1)
    within = ((centred - means[groups]) ** 2).sum(axis=0) / max(len(values) - len(sizes), 1)
    return between / (within + kernels.ROUNDING**2)


def _disjoint_windows(panel: Panel, channel: int, window: int) -> tuple[np.ndarray, np.ndarray]:
    """Return one channel's complete windows, thinned evenly if they are many, and their series."""
    counts = panel.lengths // window
    series = np.repeat(np.arange(panel.n_series), counts)
    starts = panel.offsets[series * panel.n_channels + channel]
    starts += ranges(np.zeros_like(counts), counts) * window
    kept = np.linspace(0, len(starts) - 1, min(len(starts), _MAX_TRAINING_WINDOWS)).astype(int)
    windows = panel.values[starts[kept, None] + np.arange(window)]
    complete = ~np.isnan(windows).any(axis=1)
    return windows[complete], series[kept][complete]


def _fourier_values(windows: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """Return all Fourier values of some windows, scaled as the sliding kernel scales them."""
    deviations = (windows - windows[:, :1]).std(axis=1)
    deviations[(deviations < flat) | (deviations == 0)] = np.inf
    return fft.rfft(windows, norm="forward").view(np.float64) / deviations[:, None]


def _information_gain_cuts(values: np.ndarray, classes: np.ndarray, n_bins: int) -> np.ndarray:
    """Split the largest bin where the class entropy falls most, until there are `n_bins`."""
    order = np.argsort(values)
    values = values[order]
    totals = np.zeros((len(values) + 1, classes.max() + 1))
    np.cumsum(one_hot(classes[order], classes.max() + 1), axis=0, out=totals[1:])
    gaps = np.flatnonzero(np.diff(values) > 4 * kernels.ROUNDING) + 1

    def entropy(counts: np.ndarray) -> np.ndarray:
        sizes = counts.sum(axis=1)
        return xlogy(sizes, sizes) - xlogy(counts, counts).sum(axis=1)

    splits: list[int] = []
    bins = [(0, len(values))]
    while bins and len(splits) < n_bins - 1:
        low, high = bins.pop(int(np.argmax([high - low for low, high in bins])))
        places = gaps[(gaps > low) & (gaps < high)]
        if places.size:
            left = entropy(totals[places] - totals[low]) + entropy(totals[high] - totals[places])
            # Among equally good places, as in a pure bin, take the middle one.
            best = places[left <= left.min() + kernels.ROUNDING]
            splits.append(best[len(best) // 2])
            bins += [(low, splits[-1]), (splits[-1], high)]
    above = np.sort(np.array(splits, dtype=np.int64))
    return (values[above - 1] + values[above]) / 2
