"""Drawing random views, and setting their cuts from the training series."""

from collections.abc import Sequence

import numpy as np

from tsdiscrim.data.levels import fit_levels
from tsdiscrim.data.panel import Panel
from tsdiscrim.views import kernels
from tsdiscrim.views.kernels import MAX_CUTS, MAX_LETTERS
from tsdiscrim.views.signals import (
    DIFFERENCE,
    EXTRA_POINTS,
    MIN_SPECTRUM_POINTS,
    SERIES,
    SPECTRUM,
    Signals,
    make_signals,
)
from tsdiscrim.views.views import Views, make_records

Shape = tuple[int, int, int]
"""A view's letters, alphabet size and regions."""

WHOLE_SHAPES: tuple[Shape, ...] = ((8, 2, 1), (4, 4, 1), (5, 3, 1), (6, 2, 1))
SPECTRUM_SHAPES = tuple(
    (letters, alphabet, regions)
    for letters, alphabet in ((3, 3), (4, 2), (2, 4), (3, 4))
    for regions in (1, 2, 4)
)
SIGNAL_TURNS = (SERIES, DIFFERENCE) * 3 + (SPECTRUM,)
CENTRED_SHARE = 2 / 3
PADDED_SHARE = 0.7
CUT_JITTER = 0.6
N_WINDOWS = 128
_TIE_MARGIN = 1e-5  # lifts each cut clear of the rounding errors around a value that many share


def draw_views(
    panel: Panel, n_views: int, shapes: Sequence[Shape], rng: np.random.Generator
) -> tuple[Views, Signals]:
    """Draw views to suit some training series, and return those series' signals with them."""
    if np.isnan(panel.values).all():
        raise ValueError("X holds no values: every training series is empty or all NaN.")
    # Not the longest: one very long series must not set the sizes for all.
    length = int(np.quantile(panel.lengths[panel.lengths > 0], 0.9, method="higher"))
    records = _draw_records(n_views, shapes, panel.n_channels, length, rng)
    levels, scales = fit_levels(panel)
    signals = make_signals(panel, levels, scales, length)
    records["cuts"] = _draw_cuts(records, signals, rng)
    return Views(records, levels, scales, length), signals


def _draw_records(
    n_views: int, shapes: Sequence[Shape], n_channels: int, length: int, rng: np.random.Generator
) -> np.ndarray:
    signal = np.resize(SIGNAL_TURNS if length >= MIN_SPECTRUM_POINTS else SERIES, n_views)
    spectral = signal == SPECTRUM
    size = np.where(spectral, length // 2 + 1, length - EXTRA_POINTS[signal])
    letters, alphabet, regions = np.where(
        spectral, rng.choice(SPECTRUM_SHAPES, n_views).T, rng.choice(shapes, n_views).T
    )
    letters = np.minimum(letters, size)
    gap = (np.maximum((size - 1) / letters, 1) ** rng.random(n_views)).astype(int)
    records = make_records(
        {
            "channel": rng.permutation(np.resize(rng.permutation(n_channels), n_views)),
            "signal": signal,
            "letters": letters,
            "alphabet": alphabet,
            "gap": gap,
            "width": 2 ** rng.integers(np.log2(gap).astype(int) + 1),
            "centred": rng.random(n_views) < CENTRED_SHARE,
            "padded": rng.random(n_views) < PADDED_SHARE,
            "regions": regions,
        }
    )
    # In this order, each view can go on from the segment means of the one before.
    return records[np.lexsort((records["width"], records["signal"], records["channel"]))]


def _draw_cuts(records: np.ndarray, signals: Signals, rng: np.random.Generator) -> np.ndarray:
    """Cut each letter at jittered quantiles of its values in random training windows."""
    draws = rng.random((len(records), N_WINDOWS)) * len(signals.starts)
    values = np.full((len(records), MAX_LETTERS, N_WINDOWS), np.nan, dtype=np.float32)
    kernels.sample_windows(*signals, records, draws, values)
    values.sort()
    n_values = np.count_nonzero(~np.isnan(values[:, :1]), axis=2, keepdims=True)

    jitter = rng.uniform(-CUT_JITTER, CUT_JITTER, (len(records), MAX_LETTERS, MAX_CUTS))
    levels = (np.arange(1, MAX_CUTS + 1) + jitter) / records["alphabet"][:, None, None]
    ranks = np.clip((levels * n_values).astype(int), 0, np.maximum(n_values - 1, 0))
    cuts = np.nan_to_num(np.take_along_axis(values, ranks, axis=2)) + _TIE_MARGIN
    unused = np.arange(1, MAX_CUTS + 1) >= records["alphabet"][:, None, None]
    return np.sort(np.where(unused, np.inf, cuts)).swapaxes(1, 2)
