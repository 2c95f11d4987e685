"""The ranges that guard a fitted model, with each channel weighed by how much it is relied on."""

from collections.abc import Callable

import numpy as np

from tsdiscrim.data.extremes import fit_scaling, measure_extremes
from tsdiscrim.data.flaws import FlawLimits
from tsdiscrim.data.labels import FitTargets
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.ranges import Ranges, find_bounds
from tsdiscrim.data.sampling import stratified_order, within_budget
from tsdiscrim.data.source import BATCH_VALUES, Source

Score = Callable[[Panel], np.ndarray]

_FAULTY_SHARE, _DEAD_SHARE = 1 / 32, 1 / 128  # of the reliance, that leaves a series unanswered
_DEAD_CHANNELS = 1 / 16  # and of the channels that are read at all
_FAULTY_BANDS = 1 / 3  # a band is no sensor: another voice or a filter may move a few
_POOL, _MOST_BLOCKS, _N_TRIALS = 24, 32, 96
_LEAST_EACH, _MOST_EACH = 4, 8  # trials


def fit_ranges(source: Source, targets: FitTargets, score: Score) -> Ranges:
    """Measure the training series, and what the (series, column) scores owe to each channel."""
    levels, scales = fit_scaling(source)
    classes = targets.classes if targets.values is None else np.zeros(len(targets), np.int64)
    extremes = measure_extremes(source, levels, scales, classes, np.bincount(classes))
    if source.holds_bands:
        fault_weights = dead_weights = np.full(len(levels), 1 / (_FAULTY_BANDS * len(levels)))
    else:
        reliance = measure_reliance(source, targets, scales, score)
        fault_weights = reliance / _FAULTY_SHARE
        even_share = (reliance > 0) / len(levels)
        dead_weights = np.maximum(reliance / _DEAD_SHARE, even_share / _DEAD_CHANNELS)
    fit_flaws = FlawLimits.for_classes if targets.values is None else FlawLimits.for_numbers
    bounds = find_bounds(extremes)
    return Ranges(levels, scales, extremes, bounds, fault_weights, dead_weights, fit_flaws(source))


def measure_reliance(
    source: Source, targets: FitTargets, scales: np.ndarray, score: Score
) -> np.ndarray:
    """Return each channel's share in how far scores move when one channel is swapped and shifted.

    Of very many channels, neighbours are tried together, and share evenly.
    """
    n_channels = source.n_channels
    if n_channels == 1:
        return np.ones(1)
    order = stratified_order(targets.classes, np.random.default_rng(0))
    rows = within_budget(source, order[:_POOL], BATCH_VALUES, least=2)
    pool = source.rows(rows)
    scores = _score_rows(score, pool)
    donors = np.linalg.norm(scores[:, None] - scores, axis=2).argmax(axis=1)  # the most unlike

    blocks = np.array_split(np.arange(n_channels), min(n_channels, _MOST_BLOCKS))
    n_each = int(np.clip(_N_TRIALS // len(blocks), _LEAST_EACH, _MOST_EACH))
    tried = np.linspace(0, len(pool) - 1, n_each).astype(int)
    harms = np.empty(n_channels)
    for block in blocks:
        shifts = np.resize([1, -1], n_each)[:, None] * scales[block]
        swapped = [
            _swap(pool[row], pool[donors[row]], block, shift)
            for row, shift in zip(tried, shifts, strict=True)
        ]
        harms[block] = np.sum((_score_rows(score, swapped) - scores[tried]) ** 2) / len(block)
    return harms / harms.sum() if harms.any() else np.full(n_channels, 1 / n_channels)


def _swap(x: np.ndarray, donor: np.ndarray, channels: np.ndarray, shift: np.ndarray) -> np.ndarray:
    swapped = np.array(x, np.float64)
    for channel, amount in zip(channels, shift, strict=True):
        swapped[channel] = np.resize(donor[channel], x.shape[1]) + amount
    return swapped


def _score_rows(score: Score, rows: list[np.ndarray] | np.ndarray) -> np.ndarray:
    """Return scores without what all classes share, which decides nothing."""
    scores = np.nan_to_num(score(Panel.from_rows(rows, range(len(rows)))))
    return scores - scores.mean(axis=1, keepdims=True) if scores.shape[1] > 1 else scores
