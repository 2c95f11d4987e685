"""Finding, among many channels, those that show the classes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tsdiscrim.data.panel import check_values
from tsdiscrim.data.recordings import collect
from tsdiscrim.data.sampling import Sample
from tsdiscrim.data.source import BATCH_VALUES, LocalSource, Source
from tsdiscrim.fitting.evidence import count_evidence_series, measure
from tsdiscrim.solvers import ridge
from tsdiscrim.support.threads import Workers
from tsdiscrim.views.sampled import SampledBags
from tsdiscrim.views.sampler import FEW_CHANNELS, Recipe, ViewSampler, count_effective

_VIEWS_PER_CHANNEL, _LEAST_VIEWS = 8, 512
_EVEN_ODDS = 0.1  # the part of the draws that ignores what the screening found
_LEAST_GAIN = 2  # odds that narrow the channels by less are not worth the series that they use up
_BLOCK = 32  # channels that are weighed together
_MOST_READINGS = 8
_N_DRAWS = 16  # of noise, whose spread must be known too


class Screening(NamedTuple):
    """How often to read each channel, and which series had no part in deciding that."""

    odds: np.ndarray | None
    """None if all channels are to be read alike."""
    is_unseen: np.ndarray


def screen_channels(
    source: Source,
    sample: Sample,
    sampler: ViewSampler,
    recipe: Recipe,
    rng: np.random.Generator,
    workers: Workers,
) -> Screening:
    """Weigh a few views of each channel on most of a sample, and favour those with evidence."""
    nothing_found = Screening(None, np.ones(len(sample), bool))
    if source.n_channels <= FEW_CHANNELS:
        return nothing_found
    n_series = count_evidence_series(sample, source.n_channels)
    is_screened = (sample.folds > 0) & (np.cumsum(sample.folds > 0) <= n_series)
    is_unseen = ~is_screened if sample.groups is None else sample.folds == 0
    screened = sample[is_screened]
    if len(np.unique(screened.classes)) < 2 or not is_unseen.any():
        return nothing_found
    (child_rng,) = rng.spawn(1)  # so that a screening that finds nothing changes nothing
    odds = _odds_of(_weigh_channels(source, screened, sampler, recipe, child_rng, workers))
    return nothing_found if odds is None else Screening(odds, is_unseen)


def _odds_of(evidence: np.ndarray) -> np.ndarray | None:
    """Turn the channels' evidence, in standard deviations of chance, into odds that sum to 1."""
    n_channels = len(evidence)
    # The largest of n standard normal values is about √(2 ln n); one more allows for heavy tails.
    stands_out = evidence > np.sqrt(2 * np.log(n_channels)) + 1
    if stands_out.all() or not stands_out.any():
        return None
    # The others may be too weak to show singly, and still say much together. Two standard errors
    # of their mean are put down to chance.
    others = evidence[~stands_out]
    shared = max(others.mean() - 2 / np.sqrt(len(others)), 0)
    strengths = np.where(stands_out, evidence, shared)
    odds = _EVEN_ODDS / n_channels + (1 - _EVEN_ODDS) * strengths / strengths.sum()
    return odds if count_effective(odds) * _LEAST_GAIN <= n_channels else None


def _weigh_channels(
    source: Source,
    sample: Sample,
    sampler: ViewSampler,
    recipe: Recipe,
    rng: np.random.Generator,
    workers: Workers,
) -> np.ndarray:
    """Return by how many standard deviations each channel's views outweigh chance."""
    targets = sample.matrix()
    no_fit = np.zeros((len(sample), len(sample)))
    projections = ridge.evidence_projections(no_fit, targets, None, _N_DRAWS, rng)
    views_per_channel = max(_VIEWS_PER_CHANNEL, _LEAST_VIEWS // source.n_channels)
    recipe = replace(recipe, across_share=0)

    ratios = []
    for channels, block in _read_blocks(source, sample.rows):
        views = sampler.draw_within(channels, views_per_channel * len(channels), recipe, rng)
        bags = SampledBags(block, np.arange(len(sample)), views.preparation, workers)
        signal, noise = measure(views, bags, projections, _N_DRAWS)
        # With no fit to add to, G is 1 / penalty; by chance the signal is the noise times this.
        signal /= targets.var(axis=0).sum() / ridge.EVIDENCE_PENALTY
        by_view = np.column_stack([signal, noise]) / noise.mean(axis=1, keepdims=True)
        ratios.append(pd.DataFrame(by_view).groupby(views.records["channels"][:, 0]).mean())
    real, null = np.hsplit(np.vstack(ratios), [1])
    deviation = null.std() / np.sqrt(max(targets.shape[1] - 1, 1))
    return (real[:, 0] - 1) / max(deviation, np.finfo(float).eps)


def _read_blocks(source: Source, rows: np.ndarray) -> Iterator[tuple[range, Source]]:
    """Yield a few channels at a time of some series.

    A source reads whole series, so one reading for each block would take quadratic time.
    """
    n_values = source.lengths[rows].sum() * source.n_channels
    n_readings = min(-(-n_values // BATCH_VALUES), _MOST_READINGS, source.n_channels)
    for part in np.array_split(np.arange(source.n_channels), max(n_readings, 1)):
        kept = []
        for batch in source.batches(rows):
            for row, series in zip(batch, source.rows(batch), strict=True):
                check_values(series, source.numbers[row])
                kept.append(series[part])
        for first in range(0, len(part), _BLOCK):
            channels = range(part[0], part[-1] + 1)[first : first + _BLOCK]
            block = [series[first : first + _BLOCK] for series in kept]
            yield channels, LocalSource(collect(block), Workers())
