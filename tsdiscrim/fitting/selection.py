"""Drawing many views, and selecting those with most evidence for the classes."""

from dataclasses import dataclass

import numpy as np

from tsdiscrim.data.sampling import Sample, assign_folds
from tsdiscrim.data.source import Source
from tsdiscrim.fitting.evidence import weigh_views
from tsdiscrim.fitting.screening import screen_channels
from tsdiscrim.solvers import ridge
from tsdiscrim.support.arrays import largest
from tsdiscrim.support.checks import MAX_VIEWS, check_integer
from tsdiscrim.support.threads import Workers
from tsdiscrim.views.features import Features, make_buffer
from tsdiscrim.views.kernels import N_COLUMNS
from tsdiscrim.views.sampled import SampledBags
from tsdiscrim.views.sampler import (
    CONTRAST,
    PLAIN,
    POSITIONAL,
    SPECTRAL,
    WHOLE_SHAPES,
    Recipe,
    ViewSampler,
    sharing_order,
)
from tsdiscrim.views.views import Views

RECIPE = Recipe(
    shapes=(*WHOLE_SHAPES, (4, 3, 1), (3, 4, 1), (7, 2, 2)),
    kinds=(PLAIN, CONTRAST, POSITIONAL, PLAIN, CONTRAST, SPECTRAL) * 2
    + (PLAIN, CONTRAST, POSITIONAL),
    n_windows=64,
)
_ENOUGH_SPARE = 224  # candidates to a channel, beyond the views; more add time, not accuracy
MAX_CANDIDATES = 10 * MAX_VIEWS
FIT_SERIES = 500
"""The series in an exact fit. Its time grows with their square."""
_SELECTED_WEIGHT = 2  # the variance of an average selected view, over that of a random one
_MAX_FEATURE_CELLS = 250_000_000
_MAX_GROUP_FOLDS = 20


@dataclass(frozen=True)
class Selection:
    """The views of a model, a sample's features in them, and the fit of the random ones alone."""

    views: Views
    """First the random views, then the selected ones."""
    random_features: list[Features]
    selected_features: list[Features]
    """Both by groups of views. The variances of all add up to 1."""
    random_gram: np.ndarray
    """The (series, series) inner products of the `random_features`."""
    penalty: float
    validation: Sample
    """The series whose errors set the penalty."""
    held_out: np.ndarray
    """Their (series, class) scores, by fits of the random views that did not see them."""

    @property
    def features(self) -> list[Features]:
        """The features of all views."""
        return self.random_features + self.selected_features

    def free_features(self) -> None:
        """Give up the features, which take most of the memory."""
        self.random_features.clear()
        self.selected_features.clear()


def sample_size(n_views: int) -> int:
    """Return how many series an exact fit with so many views may hold."""
    return min(FIT_SERIES, _MAX_FEATURE_CELLS // (n_views * N_COLUMNS))


def _count_candidates(n_views: int, n_candidates: int | None, n_channels: int) -> int:
    """Check the number of views to draw, or else work it out."""
    if n_candidates is None:
        return n_views + max(min(2 * n_views, _ENOUGH_SPARE * n_channels), n_views)
    return check_integer(
        "n_candidates, which includes n_views,", n_candidates, n_views, MAX_CANDIDATES
    )


def select_views(
    source: Source,
    sample: Sample,
    n_views: int,
    n_candidates: int | None,
    rng: np.random.Generator,
    workers: Workers,
) -> Selection:
    """Keep half of the views as drawn, and fill up with the candidates that add most to their fit.

    Selection alone would follow the noise of a small training set. The random half steadies it.
    That half has seen no label, so its held-out errors are honest, and they set the penalty.
    """
    n_drawn = _count_candidates(n_views, n_candidates, source.n_channels)
    sampler = ViewSampler(source, sample.rows, rng)
    bags = SampledBags(source, sample.rows, sampler.preparation, workers, sampler.first_signals)
    fitted = sample[: sample_size(n_views)]
    targets = fitted.matrix(sample.classes.max() + 1)
    odds, is_validation = screen_channels(source, fitted, sampler, RECIPE, rng, workers)

    n_selected = min(n_views // 2, n_drawn - n_views)
    n_random = n_views - n_selected
    random_share = n_random / (n_random + _SELECTED_WEIGHT * n_selected)
    views = sampler.draw(n_random, RECIPE, odds)
    random_features = _featurise(bags, views, np.full(n_random, random_share / n_random))
    gram = inner_products(random_features, len(fitted), workers)
    unit_gram = gram / random_share  # as if the random views had all of the variance
    penalties = ridge.PENALTIES if sample.values is None else ridge.WIDE_PENALTIES
    penalty, held_out = ridge.validate(
        unit_gram, targets, group_folds(fitted), is_validation, penalties
    )

    selected_features = []
    if n_selected:
        candidates = sampler.draw(n_drawn - n_random, RECIPE, odds)
        candidates = candidates.take(sharing_order(candidates.records, len(candidates)))
        evidence = weigh_views(candidates, bags, fitted, unit_gram, rng)
        best = np.sort(largest(evidence, n_selected))
        strengths = evidence[best] ** 2 + np.finfo(float).tiny
        shares = strengths / strengths.sum() * (1 - random_share)
        selected_features = _featurise(bags, candidates.take(best), shares)
        views += candidates.take(best)
    return Selection(
        views,
        random_features,
        selected_features,
        random_gram=gram,
        penalty=penalty,
        validation=fitted[is_validation],
        held_out=held_out[is_validation],
    )


def _featurise(bags: SampledBags, views: Views, shares: np.ndarray) -> list[Features]:
    """Return a sample's features, in which each view has its share of the variance."""
    buffer = make_buffer(len(views), len(bags))

    def standardise(group: slice, group_bags: np.ndarray) -> Features:
        return Features.of_bags(group_bags, shares[group], buffer[group])

    return list(bags.map(standardise, views, "counting"))


def inner_products(features: list[Features], n_series: int, workers: Workers) -> np.ndarray:
    """Return the Gram matrix of a sample's first series."""
    gram = np.zeros((n_series, n_series))
    parts = [part.rows[:n_series] for part in features]
    for products in workers.map(lambda rows: rows @ rows.T, parts, "solving"):
        gram += products
    return gram


def group_folds(sample: Sample) -> list[np.ndarray] | None:
    """Return the places of each fold of whole groups, or None to hold series out singly."""
    if sample.groups is None or len(np.unique(sample.groups)) < 2:
        return None
    folds = assign_folds(sample.classes, sample.groups, _MAX_GROUP_FOLDS)
    return [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
