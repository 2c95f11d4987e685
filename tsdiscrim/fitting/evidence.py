"""The evidence of views, and of channels: the size of their weights over what chance would give."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tsdiscrim.data.sampling import Sample
from tsdiscrim.solvers import ridge
from tsdiscrim.support.arrays import one_hot
from tsdiscrim.views.sampled import SampledBags
from tsdiscrim.views.sampler import Recipe, ViewSampler
from tsdiscrim.views.views import Views

EVIDENCE_SERIES = 100
"""The series on which evidence is weighed. More would cost time and add next to nothing."""
_FEW_CHANNELS = 16
_VIEWS_PER_CHANNEL, _LEAST_VIEWS = 8, 512
_EVEN_ODDS = 0.1  # the part of the draws that ignores what the screening of channels found
_NOISE_FLOOR = 1e-3  # keeps a view that hardly varies from standing out by its rounding errors


def weigh_views(
    views: Views, bags: SampledBags, sample: Sample, gram: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return what each view would add to the fit whose series have the inner products `gram`."""
    few = sample[:EVIDENCE_SERIES]
    projections = ridge.evidence_projections(
        gram[: len(few), : len(few)], _targets(few), few.groups, rng
    )
    signal, noise = _measure(views, bags, projections)
    return signal / noise.mean(axis=1)


def screen_channels(
    sampler: ViewSampler,
    bags: SampledBags,
    sample: Sample,
    recipe: Recipe,
    rng: np.random.Generator,
) -> tuple[np.ndarray | None, np.ndarray]:
    """Return odds that favour the channels with more evidence than chance gives to any of many.

    Also mark the series that had no part in that; if no channel stands out, all of them.
    """
    n_channels, everyone = len(sampler.preparation.levels), np.ones(len(sample), bool)
    is_screened = (sample.folds > 0) & (np.cumsum(sample.folds > 0) <= EVIDENCE_SERIES)
    unseen = ~is_screened if sample.groups is None else sample.folds == 0
    targets = _targets(sample[is_screened])
    if n_channels <= _FEW_CHANNELS or targets.shape[1] < 2 or not unseen.any():
        return None, everyone

    places = np.flatnonzero(is_screened)
    projections = np.zeros((targets.shape[1] + ridge.N_NULL_DRAWS, places[-1] + 1), np.float32)
    projections[:, places] = ridge.evidence_projections(
        np.zeros((len(places), len(places))), targets, None, rng
    )
    n_views = max(_VIEWS_PER_CHANNEL * n_channels, _LEAST_VIEWS)
    views = sampler.draw(n_views, replace(recipe, across_share=0))
    signal, noise = _measure(views, bags, projections)
    # With no fit to add to, G is 1 / penalty; by chance the signal is the noise times this.
    signal /= targets.var(axis=0).sum() / ridge.EVIDENCE_PENALTY

    ratios = np.column_stack([signal, noise]) / noise.mean(axis=1, keepdims=True)
    means = pd.DataFrame(ratios).groupby(views.records["channels"][:, 0]).mean()
    means = means.reindex(range(n_channels), fill_value=1).to_numpy()
    # The largest of n standard normal values is about √(2 ln n); one more allows for heavy tails.
    chance = (
        means[:, 1:].std() / np.sqrt(targets.shape[1] - 1) * (np.sqrt(2 * np.log(n_channels)) + 1)
    )
    if not (excess := (means[:, 0] - 1 - chance).clip(min=0)).any():
        return None, everyone
    return _EVEN_ODDS / n_channels + (1 - _EVEN_ODDS) * excess / excess.sum(), unseen


def _targets(sample: Sample) -> np.ndarray:
    present, classes = np.unique(sample.classes, return_inverse=True)
    return one_hot(classes, len(present))


def _measure(
    views: Views, bags: SampledBags, projections: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared size of each view's weights for the classes, and for each null draw."""

    def square(_: slice, own: np.ndarray) -> np.ndarray:
        weights = projections @ own.swapaxes(0, 1)  # view by view: BLAS copies no matrix this small
        return np.einsum("vpw,vpw->vp", weights, weights)

    sizes = np.concatenate(
        list(bags.map(square, views, "choosing", projections.shape[1])), dtype=float
    )
    return sizes[:, : -ridge.N_NULL_DRAWS].sum(axis=1), sizes[
        :, -ridge.N_NULL_DRAWS :
    ] + _NOISE_FLOOR
