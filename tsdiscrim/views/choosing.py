"""Choosing views, and before them channels, by the evidence that they give for the classes."""

from dataclasses import dataclass

import numpy as np

from tsdiscrim.data.sampling import Sample, deal
from tsdiscrim.data.source import Source
from tsdiscrim.solvers import ridge
from tsdiscrim.solvers.calibration import one_hot
from tsdiscrim.support.arrays import largest
from tsdiscrim.support.checks import MAX_VIEWS, check_integer
from tsdiscrim.support.threads import Workers
from tsdiscrim.views.drawing import (
    CONTRAST,
    PLAIN,
    SPECTRAL,
    WHERE,
    WHOLE_SHAPES,
    Drawer,
    Recipe,
    sharing_order,
)
from tsdiscrim.views.features import Features, make_room
from tsdiscrim.views.kernels import N_COLUMNS
from tsdiscrim.views.sampled import SampledBags
from tsdiscrim.views.views import Views

RECIPE = Recipe(
    shapes=(*WHOLE_SHAPES, (4, 3, 1), (3, 4, 1), (7, 2, 2)),
    kinds=(PLAIN, CONTRAST, WHERE, PLAIN, CONTRAST, SPECTRAL, PLAIN, CONTRAST) * 1
    + (WHERE, PLAIN, CONTRAST, SPECTRAL, PLAIN, CONTRAST, WHERE),
)
CANDIDATES_PER_VIEW = 3
MAX_CANDIDATES = 10 * MAX_VIEWS
FIT_SERIES = 500
"""The series in an exact fit. Its time grows with their square."""
CHOOSING_SERIES = 100
BLIND_SHARE = 0.5
BLIND_VARIANCE = 1 / 3
POWER = 2
_MAX_FEATURE_CELLS = 250_000_000
_MAX_GROUP_FOLDS = 20
_FEW_CHANNELS = 16
_VIEWS_PER_CHANNEL = 8
_EVEN_ODDS = 0.1  # the part of the draws that ignores what the screening of channels found


@dataclass(frozen=True)
class Choice:
    """Views with their sample's features, and what a fit that chose nothing says of the task."""

    views: Views
    """First the blind views, then the chosen ones."""
    features: list[Features]
    """By groups of views. The variances add up to 1."""
    blind_gram: np.ndarray
    """The inner products of the fitted series, in the first `n_blind_parts` of the features."""
    n_blind_parts: int
    penalty: float
    judged: Sample
    held_out: np.ndarray
    """The (series, class) scores of the `judged` series, by fits that did not see them."""


def sample_size(n_views: int) -> int:
    """Return how many series an exact fit with so many views may hold."""
    return min(FIT_SERIES, _MAX_FEATURE_CELLS // (n_views * N_COLUMNS))


def count_candidates(n_views: int, n_candidates: int | None) -> int:
    """Check the number of views to draw, or else work it out."""
    if n_candidates is None:
        return int(CANDIDATES_PER_VIEW * n_views)
    return check_integer(
        "n_candidates, which includes n_views,", n_candidates, n_views, MAX_CANDIDATES
    )


def choose_views(
    source: Source,
    sample: Sample,
    n_views: int,
    n_candidates: int,
    rng: np.random.Generator,
    workers: Workers,
) -> Choice:
    """Keep half of the views as drawn, and fill up with the candidates that add most to their fit.

    Choosing alone would follow the noise of a small training set. The blind half steadies it, and
    its fit, of which no choice has seen the held-out series, sets the penalty.
    """
    drawer = Drawer(source, sample.rows, rng)
    bags = SampledBags(source, sample.rows, drawer.preparation, workers)
    fitted = sample[: sample_size(n_views)]
    targets = one_hot(fitted.classes, sample.classes.max() + 1)
    odds, judged = _screen_channels(drawer, bags, fitted, rng)

    n_chosen = min(int(n_views * (1 - BLIND_SHARE)), n_candidates - n_views)
    n_blind, blind_variance = (
        n_views - n_chosen,
        1 - (1 - BLIND_VARIANCE) / (1 - BLIND_SHARE) * n_chosen / n_views,
    )
    views = drawer.draw(n_blind, RECIPE, odds)
    features = featurise(bags, views, np.full(n_blind, blind_variance / n_blind))
    n_blind_parts, gram = len(features), inner_products(features, len(fitted), workers)
    penalty, held_out = ridge.validate(gram / blind_variance, targets, _group_folds(fitted), judged)

    if n_chosen:
        candidates, few = drawer.draw(n_candidates - n_blind, RECIPE, odds), slice(CHOOSING_SERIES)
        present = targets[few][:, targets[few].any(axis=0)]
        probes = ridge.evidence_probes(gram[few, few] / blind_variance, present, rng)
        signal, noise = _weigh_evidence(bags, candidates, probes)
        evidence = signal / noise.mean(axis=1)
        best = largest(evidence, n_chosen)
        best = best[sharing_order(candidates.records[best], n_chosen)]
        shares = evidence[best] ** POWER + np.finfo(float).tiny
        features += featurise(
            bags, candidates.take(best), shares / shares.sum() * (1 - blind_variance)
        )
        views += candidates.take(best)
    return Choice(views, features, gram, n_blind_parts, penalty, fitted[judged], held_out[judged])


def featurise(bags: SampledBags, views: Views, shares: np.ndarray) -> list[Features]:
    """Return a sample's features, in which each view has its share of the variance."""
    room = make_room(len(views), len(bags))

    def standardise(group: slice, own: np.ndarray) -> Features:
        return Features.of_bags(own, shares[group], room[group])

    return list(bags.map(standardise, views, "counting"))


def inner_products(features: list[Features], n_series: int, workers: Workers) -> np.ndarray:
    """Return the Gram matrix of a sample's first series."""
    gram, parts = np.zeros((n_series, n_series)), [part.rows[:n_series] for part in features]
    for products in workers.map(lambda rows: rows @ rows.T, parts, "solving"):
        gram += products
    return gram


def _group_folds(sample: Sample) -> list[np.ndarray] | None:
    if sample.groups is None or len(np.unique(sample.groups)) < 2:
        return None
    folds = deal(sample.classes, sample.groups, _MAX_GROUP_FOLDS)
    return [np.flatnonzero(folds == fold) for fold in np.unique(folds)]


def _weigh_evidence(
    bags: SampledBags, views: Views, probes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared size of each view's weights for the classes, and (view, probe) of noise."""

    def measure(_: slice, own: np.ndarray) -> np.ndarray:
        weights = (probes @ own.reshape(len(own), -1)).reshape(len(probes), -1, N_COLUMNS)
        return np.einsum("pvw,pvw->vp", weights, weights)

    sizes = np.concatenate(list(bags.map(measure, views, "choosing", probes.shape[1])), dtype=float)
    # The floor keeps a view that hardly varies from standing out by its rounding errors.
    return sizes[:, : -ridge.N_PROBES].sum(axis=1), sizes[:, -ridge.N_PROBES :] + 1e-3


def _screen_channels(
    drawer: Drawer, bags: SampledBags, sample: Sample, rng: np.random.Generator
) -> tuple[np.ndarray | None, np.ndarray]:
    """Return odds that favour the channels with more evidence than chance gives to any of many.

    Also mark the series that had no part in that; if no channel stands out, all of them.
    """
    n_channels, judged = len(drawer.preparation.levels), np.ones(len(sample), bool)
    n_screened = min(CHOOSING_SERIES, 3 * len(sample) // 4)
    seen = np.arange(len(sample)) < n_screened
    if sample.groups is not None:
        seen &= sample.folds > 0
        judged = sample.folds == 0
    classes = sample.classes[seen]
    if n_channels <= _FEW_CHANNELS or len(np.unique(classes)) < 2 or not judged.any():
        return None, np.ones(len(sample), bool)
    targets = (classes[:, None] == np.unique(classes)).astype(float)
    probes = np.zeros((targets.shape[1] + ridge.N_PROBES, n_screened), np.float32)
    probes[:, seen[:n_screened]] = ridge.evidence_probes(
        np.zeros((len(classes),) * 2), targets, rng
    )
    recipe = Recipe(RECIPE.shapes, RECIPE.kinds, across_share=0)
    views = drawer.draw(max(_VIEWS_PER_CHANNEL * n_channels, 512), recipe)
    signal, noise = _weigh_evidence(bags, views, probes)

    # By chance, evidence is the targets' variance times G, which is 1 / penalty here.
    signal /= targets.var(axis=0).sum() / ridge.EVIDENCE_PENALTY
    ratios = np.column_stack([signal, noise]) / noise.mean(axis=1, keepdims=True)
    channels = views.records["channels"][:, 0]
    sums = np.zeros((n_channels, ratios.shape[1]))
    np.add.at(sums, channels, ratios)
    means = sums / np.bincount(channels, minlength=n_channels).clip(min=1)[:, None]
    chance = means[:, 1:].std() / np.sqrt(targets.shape[1] - 1)
    excess = (means[:, 0] - 1 - (np.sqrt(2 * np.log(n_channels)) + 1) * chance).clip(min=0)
    if not excess.any():
        return None, np.ones(len(sample), bool)
    return _EVEN_ODDS / n_channels + (1 - _EVEN_ODDS) * excess / excess.sum(), judged & ~seen
