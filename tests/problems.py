"""Small problems and models that many tests share."""

from functools import partial

import numpy as np

from tsdiscrim import SAXVSM, VLWEA, DiscriminativeVSM, WordRidge
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.recordings import collect
from tsdiscrim.words.symbolizer import flat_deviations

CLASSIFIERS = {
    "SAXVSM": partial(SAXVSM, window=16, word_length=4, alphabet_size=4),
    "DiscriminativeVSM": partial(DiscriminativeVSM, n_views=48, random_state=0),
    "WordRidge": partial(WordRidge, n_views=48, random_state=0),
    "VLWEA": partial(VLWEA, windows=(8, 16), bigrams=True, random_state=0),
}
DEFAULTS = [SAXVSM, *(partial(c, random_state=0) for c in (DiscriminativeVSM, WordRidge, VLWEA))]
MOTIFS = 3 * np.sin(np.pi * np.outer([1, 4, 2], np.linspace(0, 1, 16)))


def planted(n_series=30, length=64, n_classes=2, seed=0):
    """Noise with its class's motif planted somewhere after the first eight points."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(scale=0.3, size=(n_series, length)), np.arange(n_series) % n_classes
    for series, label in zip(X, y, strict=True):
        start = rng.integers(8, length - 16)
        series[start : start + 16] += MOTIFS[label]
    return X, y


def as_panel(X):
    rows = collect(X).values
    return Panel.from_rows(rows, range(len(rows)))


def window_values(symbolizer, x):
    """The (window, letter) values that a symbolizer cuts, for one series of one channel."""
    panel = as_panel([x])
    values = np.empty((symbolizer.word_length, max(len(panel.values) - symbolizer.window + 1, 0)))
    flat = flat_deviations(panel, symbolizer.TAIL)
    symbolizer._fill_values(panel.values, panel.offsets, flat, values)
    return values.T


def awkward_series(seed, n_channels=1, n_series=3):
    """Ragged random walks with gaps, flat stretches, spikes and offsets."""
    rng = np.random.default_rng(seed)
    X = []
    for _ in range(n_series):
        x = rng.normal(size=(n_channels, rng.integers(2, 70))).cumsum(axis=1)
        place = rng.integers(x.shape[1] - 1)
        match rng.integers(5):
            case 0:
                x[0, place] = np.nan
            case 1:
                x[:, place : place + 25] = x[0, place]
            case 2:
                x[-1, place] = 1e4
            case 3:
                x += 1e3
        X.append(x)
    return X


def correlated(n_series, seed=0):
    """Five channels of noise, of which 1 and 3 move together or against each other by class."""
    X, y = np.random.default_rng(seed).normal(size=(n_series, 5, 100)), np.arange(n_series) % 2
    X[:, 3] = np.where(y, 0.8, -0.8)[:, None] * X[:, 1] + 0.6 * X[:, 3]
    return X, y


def waves(classes, length=100, noise=0.5, seed=0):
    """A noisy sine for each of some classes, quicker for each next class."""
    rng = np.random.default_rng(seed)
    phases = np.outer(0.2 + 0.2 * np.asarray(classes), np.arange(length))
    return np.sin(phases + rng.uniform(0, 7, (len(phases), 1))) + noise * rng.normal(
        size=phases.shape
    )


def subjects(n_subjects=20, n_each=6, seed=0):
    """Series that tell their subject and nothing else, where a subject has one class."""
    rng, groups = np.random.default_rng(seed), np.arange(n_subjects).repeat(n_each)
    X = rng.normal(size=(n_subjects, 64))[groups] + 0.1 * rng.normal(size=(len(groups), 64))
    return X, groups % 2, groups


def whistles(n_each=8, rate=8000, seed=0):
    """Return noisy whistles of unequal lengths that rise, fall or hold, and those words."""
    rng, waves = np.random.default_rng(seed), []
    labels = np.tile(["up", "down", "flat"], n_each)
    for label in labels:
        part = np.linspace(0, 1, int(rate * rng.uniform(0.3, 0.5)))
        shape = {"up": part, "down": 1 - part, "flat": 0.5 + 0 * part}[label]
        hertz = rng.uniform(450, 550) + 2000 * shape
        wave = np.sin(2 * np.pi * hertz.cumsum() / rate) * np.hanning(len(part)) ** 0.5
        waves.append(0.5 * wave + rng.normal(0, 0.002, len(part)))
    return waves, labels
