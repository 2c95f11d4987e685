"""Drawing random views, and setting their cuts from the training series."""

from dataclasses import dataclass

import numpy as np

from tsdiscrim.data.levels import find_peaks, fit_levels
from tsdiscrim.data.sampling import within_budget
from tsdiscrim.data.source import BATCH_VALUES, Source
from tsdiscrim.views import kernels
from tsdiscrim.views.kernels import ALONE, GROUP, MAX_CUTS, MAX_LETTERS, N_COLUMNS
from tsdiscrim.views.signals import (
    DIFFERENCE,
    EXTRA_POINTS,
    MIN_SPECTRUM_POINTS,
    SERIES,
    SPECTRUM,
    Preparation,
    Signals,
)
from tsdiscrim.views.view import make_records
from tsdiscrim.views.views import Views

Shape = tuple[int, int, int]
"""A view's letters, alphabet size and regions."""

PLAIN, CONTRAST, POSITIONAL, SPECTRAL = range(4)
WHOLE_SHAPES: tuple[Shape, ...] = ((8, 2, 1), (4, 4, 1), (5, 3, 1), (6, 2, 1))
SPECTRUM_SHAPES = tuple(
    (letters, alphabet, regions)
    for letters, alphabet in ((3, 3), (4, 2), (2, 4), (3, 4))
    for regions in (1, 2, 4)
)
POSITIONAL_SHAPES = tuple(
    (letters, alphabet, regions)
    for letters, alphabet in ((1, 4), (2, 3), (2, 4), (3, 2), (3, 3), (4, 2))
    for regions in (4, 8, 16)
    if regions * alphabet**letters <= N_COLUMNS
)
CENTRED_SHARE = 2 / 3
PADDED_SHARE = 0.7
LONE_SHARE = 1 / 6  # of the letters in a view of contrasts, which are one segment alone
ALIGNED_SHARE = 0.5  # of the views across channels, which read them at the same places
MAX_CHANNELS_READ = 4
FEW_CHANNELS = 16
CUT_JITTER = 0.6
N_WINDOWS = 128
_DIFFERENCE_SHARE, _SPAN_ACROSS_SHARE, _WIDE_CUT_SHARE = 0.6, 0.3, 0.15
_LEVEL_POINTS = 10_000
TIE_MARGIN = 1e-5  # lifts each cut clear of the rounding errors around a value that many share


@dataclass(frozen=True)
class Recipe:
    """What views are drawn from."""

    shapes: tuple[Shape, ...]
    """The shapes that plain views and views of contrasts may have."""
    kinds: tuple[int, ...]
    """The kinds of view, which take turns, so that any run of views has its share of each."""
    across_share: float = 0.58
    """The share of the views in time that read several channels, if there are a few."""
    n_windows: int = N_WINDOWS
    """The random windows whose quantiles are a view's cuts."""


class ViewSampler:
    """Draws random views, whose sizes and cuts suit the first few of some training series."""

    def __init__(self, source: Source, rows: np.ndarray, rng: np.random.Generator) -> None:
        taken = within_budget(source, rows[:N_WINDOWS], BATCH_VALUES, least=1)
        panel = source.take(taken)
        if np.isnan(panel.values).all():
            raise ValueError("X holds no values: every training series is empty or all NaN.")
        # Not the longest: one very long series must not set the sizes for all.
        length = int(np.quantile(panel.lengths[panel.lengths > 0], 0.9, method="higher"))
        step = int(panel.lengths.sum()) // _LEVEL_POINTS | 1
        levels, scales = fit_levels(panel, step)
        self.preparation = Preparation(levels, scales, length, find_peaks(panel, levels))
        self._signals = self.preparation.signals(panel)
        self.first_signals = self._signals if np.array_equal(taken, rows[: len(taken)]) else None
        """Those of the first rows, unless some were too long to be read."""
        self._rng = rng

    def draw(self, n_views: int, recipe: Recipe, odds: np.ndarray | None = None) -> Views:
        """Draw views, whose channels are read equally often or in proportion to their `odds`."""
        odds = np.ones(len(self.preparation.levels)) if odds is None else odds
        records = _draw_records(n_views, recipe, odds, self.preparation.frame, self._rng)
        records["cuts"] = _draw_cuts(records, self._signals, self._rng, recipe.n_windows)
        return Views(records, self.preparation)

    def draw_within(
        self, channels: range, n_views: int, recipe: Recipe, rng: np.random.Generator
    ) -> Views:
        """Draw views for series that hold only some of the channels, each read equally often."""
        whole, odds = self.preparation, np.ones(len(channels))
        records = _draw_records(n_views, recipe, odds, whole.frame, rng)
        values, starts, lengths = self._signals
        signals = Signals(values, starts.take(channels, axis=1), lengths.take(channels, axis=1))
        records["cuts"] = _draw_cuts(records, signals, rng, recipe.n_windows)
        return Views(
            records, Preparation(whole.levels[channels], whole.scales[channels], whole.frame)
        )


def draw_span_views(
    span: int, n_views: int, odds: np.ndarray, signals: Signals, rng: np.random.Generator
) -> np.ndarray:
    """Draw the records of views of contrasts within a span of points, for finding rare words."""
    letters, alphabet, regions = rng.choice(WHOLE_SHAPES[:3], n_views).T
    signal = np.where(rng.random(n_views) < _DIFFERENCE_SHARE, DIFFERENCE, SERIES)
    width = 2 ** rng.integers(max(span.bit_length() - 2, 1), size=n_views)  # to a quarter of it
    across = (rng.random(n_views) < _SPAN_ACROSS_SHARE) & (count_effective(odds) > 1.5)
    channels = _draw_channels(across, odds, rng)[0][:, np.arange(MAX_LETTERS) % 2]
    turn = np.tile(np.arange(MAX_LETTERS), (n_views, 1))
    places, against = _draw_contrasts(span - width + 1 - EXTRA_POINTS[signal], turn, rng)
    shapes = {"letters": letters, "alphabet": alphabet, "regions": regions, "signal": signal}
    reads = {
        "gap": width,
        "width": width,
        "channels": channels,
        "places": places,
        "against": against,
    }
    records = make_records(shapes | reads | dict.fromkeys(("centred", "padded", "soft"), 0 * width))
    records = records[sharing_order(records, n_views)]
    records["cuts"] = _draw_cuts(records, signals, rng, N_WINDOWS, _WIDE_CUT_SHARE)
    return records


def count_effective(odds: np.ndarray) -> float:
    """Return among how many channels even odds would be as spread out as these."""
    return float(odds.sum() ** 2 / (odds @ odds))


def sharing_order(records: np.ndarray, run: int) -> np.ndarray:
    """Order each run of views so that each can go on from the segment means of those before."""
    return np.lexsort((records["width"], records["signal"], np.arange(len(records)) // run))


def _draw_records(
    n_views: int, recipe: Recipe, odds: np.ndarray, length: int, rng: np.random.Generator
) -> np.ndarray:
    kind = np.resize(recipe.kinds, n_views)
    signal = np.where(kind == SPECTRAL, SPECTRUM, rng.choice([SERIES, DIFFERENCE], n_views))
    if length < MIN_SPECTRUM_POINTS:
        kind[kind == SPECTRAL], signal[:] = PLAIN, SERIES
    size = np.where(kind == SPECTRAL, length // 2 + 1, length - EXTRA_POINTS[signal])
    letters, alphabet, regions = np.select(
        [kind == SPECTRAL, kind == POSITIONAL],
        [rng.choice(SPECTRUM_SHAPES, n_views).T, rng.choice(POSITIONAL_SHAPES, n_views).T],
        rng.choice(recipe.shapes, n_views).T,
    )
    # Among many channels, a few drawn at random are seldom related, and only blur each other.
    across_share = recipe.across_share / (2 if count_effective(odds) > FEW_CHANNELS else 1)
    across = (kind != SPECTRAL) & (rng.random(n_views) < across_share) & (len(odds) > 1)
    channels, n_read = _draw_channels(across, odds, rng)
    # Aligned channels share their places: the first letters of all, then the second ones, ...
    n_aligned = np.where(rng.random(n_views) < ALIGNED_SHARE, n_read, 1)
    letters = np.minimum(letters, size * n_aligned)
    n_gaps = np.where(kind == CONTRAST, np.minimum(MAX_LETTERS, size), -(-letters // n_aligned))
    widest_gap = np.maximum((size - 1) / np.maximum(n_gaps, 2), 1)
    gap = (widest_gap ** rng.random(n_views)).astype(int)  # log-uniform
    width = 2 ** rng.integers(np.log2(gap).astype(int) + 1)

    turn = np.arange(MAX_LETTERS) // n_aligned[:, None]
    places, against = _draw_contrasts(n_gaps * gap - width + 1, turn, rng)
    is_contrast = (kind == CONTRAST)[:, None]
    may_centre = (kind != CONTRAST) & ~across & (letters > 1)
    records = make_records(
        {
            "signal": signal,
            "letters": letters,
            "alphabet": alphabet,
            "gap": gap,
            "width": width,
            "centred": may_centre & (rng.random(n_views) < CENTRED_SHARE),
            "padded": rng.random(n_views) < PADDED_SHARE,
            "regions": regions,
            "soft": kind == POSITIONAL,
            "channels": channels,
            "places": np.where(is_contrast, places, turn * gap[:, None]),
            "against": np.where(is_contrast, against, ALONE),
        }
    )
    # One point is no series, so it must give no word.
    is_point = (records["span"] == 1) & (size > 1)
    records["width"][is_point] = records["gap"][is_point] = records["span"][is_point] = 2
    return records[sharing_order(records, GROUP)]


def _draw_channels(
    across: np.ndarray, odds: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (view, letter) channels, in which a view's few take turns, and their numbers."""
    n_views, edges = len(across), odds.cumsum() / odds.sum()
    # Evenly spaced draws give every channel its due of first letters.
    evenly = (rng.permutation(n_views) + rng.random()) / n_views
    picks = np.zeros((n_views, MAX_CHANNELS_READ), np.int64)
    picks[:, 0] = np.searchsorted(edges[:-1], evenly, side="right")
    most = min(MAX_CHANNELS_READ, len(odds))
    n_read = np.ones(n_views, np.int64)
    for view in np.flatnonzero(across):
        waits = rng.exponential(size=len(odds)) / odds  # the first to come are a weighted draw
        waits[picks[view, 0]] = -1
        picks[view, :most] = np.argsort(waits)[:most]
        n_read[view] = rng.integers(2, most + 1)
    return np.take_along_axis(picks, np.arange(MAX_LETTERS) % n_read[:, None], axis=1), n_read


def _draw_contrasts(
    n_places: np.ndarray, turn: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return two different places for each (view, letter); letters of one turn share theirs."""
    limits = n_places[:, None]
    first, second, lot = np.take_along_axis(rng.random((3, *turn.shape)), turn[None], axis=2)
    places = (first * limits).astype(int)
    against = (places + 1 + (second * (limits - 1)).astype(int)) % limits
    return places, np.where((lot < LONE_SHARE) | (limits == 1), ALONE, against)


def _draw_cuts(
    records: np.ndarray,
    signals: Signals,
    rng: np.random.Generator,
    n_windows: int,
    wide_share: float = 0,
) -> np.ndarray:
    """Cut each letter at jittered quantiles of its values in random training windows.

    A `wide_share` of the cuts lie anywhere in their range or a little beyond, to catch extremes.
    """
    draws = rng.random((len(records), n_windows)) * len(signals.starts)
    values = np.full((len(records), MAX_LETTERS, n_windows), np.nan, dtype=np.float32)
    kernels.sample_windows(*signals, records, draws, values)
    values.sort()
    n_values = np.count_nonzero(~np.isnan(values[:, :1]), axis=2, keepdims=True)

    jitter = rng.uniform(-CUT_JITTER, CUT_JITTER, (len(records), MAX_LETTERS, MAX_CUTS))
    levels = (np.arange(1, MAX_CUTS + 1) + jitter) / records["alphabet"][:, None, None]
    ranks = np.clip((levels * n_values).astype(int), 0, np.maximum(n_values - 1, 0))
    cuts = np.nan_to_num(np.take_along_axis(values, ranks, axis=2)) + TIE_MARGIN
    if wide_share:
        greatest = np.take_along_axis(values, np.maximum(n_values - 1, 0), axis=2)
        wide = values[..., :1] + (greatest - values[..., :1]) * rng.uniform(-0.25, 1.25, cuts.shape)
        cuts = np.where(rng.random(cuts.shape) < wide_share, np.nan_to_num(wide) + TIE_MARGIN, cuts)
    unused = np.arange(1, MAX_CUTS + 1) >= records["alphabet"][:, None, None]
    return np.sort(np.where(unused, np.inf, cuts)).swapaxes(1, 2)
