"""Fitting a number in two stages: curves of the summaries, and then words for what those leave."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import stats

from tsdiscrim.data.labels import FitTargets
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import Sample, draw_sample
from tsdiscrim.data.source import Source
from tsdiscrim.fitting.curves import Curves, fit_curves, summarise_panel
from tsdiscrim.fitting.regression import regress_by_passes, regress_exactly
from tsdiscrim.fitting.selection import Selection, group_folds, sample_size, select_views
from tsdiscrim.solvers import ridge
from tsdiscrim.support.threads import Workers
from tsdiscrim.views.sampler import ViewSampler
from tsdiscrim.views.scorer import ViewScorer
from tsdiscrim.views.signals import Preparation
from tsdiscrim.views.views import Views

_CURVE_SERIES, _CURVE_CELLS = 1500, 4_000_000
_N_QUANTILES = 201


@dataclass(frozen=True, eq=False)
class NumberFit:
    """A prediction is the intercept, plus the curves' terms, plus ``bags @ coef``."""

    views: Views
    coef: np.ndarray
    mean_bag: np.ndarray
    curves: Curves
    intercept: float
    mean: float
    quantiles: np.ndarray
    """Of the training targets, evenly from the least to the greatest."""
    errors: np.ndarray
    """The sizes of held-out errors, in order."""

    @cached_property
    def scorer(self) -> ViewScorer:
        """What scores and traces the words."""
        return ViewScorer(self.views, self.coef, self.mean_bag)

    def predict(self, panel: Panel) -> np.ndarray:
        """Return each series' number, before it is kept within the training range; NaN if empty."""
        summaries = summarise_panel(self.views.preparation, panel)
        numbers = self.intercept + self.curves.terms(summaries).sum(axis=(1, 2))
        numbers += self.scorer.scores(panel)[:, 0]
        return np.where(np.isnan(summaries).all(axis=1), np.nan, numbers)

    def error_within(self, coverage: float) -> float:
        """Return the size that such a share of new errors stay under, as split conformal has it."""
        rank = int(np.ceil(coverage * (len(self.errors) + 1))) - 1
        return float(self.errors[min(rank, len(self.errors) - 1)])


def fit_numbers(
    source: Source,
    numbers: np.ndarray,
    groups: np.ndarray | None,
    n_views: int,
    n_candidates: int | None,
    rng: np.random.Generator,
    workers: Workers,
) -> NumberFit:
    """Fit both stages, each with a penalty of its own, so that words may add little or much."""
    mean = float(numbers.mean())
    deviation = float(numbers.std()) or 1.0
    targets = FitTargets.of_numbers((numbers - mean) / deviation, groups)
    n_exact = sample_size(n_views)
    n_curved = max(min(_CURVE_SERIES, _CURVE_CELLS // (40 * source.n_channels)), n_exact)
    curved = draw_sample(targets, rng, n_curved)
    preparation = ViewSampler(source, curved.rows, rng).preparation
    panels = map(source.take, source.batches(curved.rows))
    summaries = np.concatenate([summarise_panel(preparation, panel) for panel in panels])

    values = targets.matrix()[:, 0]
    curves = Curves.of(summaries, values[curved.rows])
    features = curves.features(summaries)
    penalty = ridge.validate(
        features @ features.T, curved.matrix(), group_folds(curved), penalties=ridge.WIDE_PENALTIES
    ).penalty
    curves, intercept = fit_curves(curves, preparation, source, values, penalty)

    add_up = partial(_add_up, curves, preparation)
    residuals = values - intercept - np.concatenate(list(source.map(add_up, "scoring curves")))
    left = replace(targets, values=residuals)
    sample = replace(curved, values=residuals[curved.rows])[:n_exact]
    selection = select_views(source, sample, n_views, n_candidates, rng, workers)
    errors = _hold_out(summaries[: len(sample)], curved[: len(sample)], penalty, selection)
    if len(sample) == len(targets):
        words = regress_exactly(selection, sample, workers)
    else:
        words = regress_by_passes(
            selection, sample, source, left, np.empty(0, np.int64), rng, workers
        )
    return NumberFit(
        selection.views,
        words.coef * np.float32(deviation),
        words.mean_bag,
        replace(curves, weights=curves.weights * deviation),
        intercept=mean + deviation * float(intercept + words.intercept[0]),
        mean=mean,
        quantiles=np.quantile(numbers, np.linspace(0, 1, _N_QUANTILES)),
        errors=np.sort(np.abs(errors)) * deviation * _widening(sample),
    )


def _widening(sample: Sample) -> float:
    """Return by how much a new group's errors may exceed those of a few, by Student's t."""
    if sample.groups is None or (n_groups := len(np.unique(sample.groups))) < 2:
        return 1.0
    ratio = stats.t.ppf(0.95, max(n_groups - 1, 2)) / stats.norm.ppf(0.95)
    return float(ratio * np.sqrt(1 + 1 / n_groups))


def _add_up(curves: Curves, preparation: Preparation, panel: Panel) -> np.ndarray:
    return curves.terms(summarise_panel(preparation, panel)).sum(axis=(1, 2))


def _hold_out(
    summaries: np.ndarray, sample: Sample, penalty: float, selection: Selection
) -> np.ndarray:
    """Return each series' error by both stages, fitted without its fold, on the random views."""
    values = sample.matrix()
    unit_gram = selection.random_gram / (selection.random_gram.diagonal().mean() or 1)
    errors = np.empty(len(sample))
    for held in sample.by_fold():
        kept = np.delete(np.arange(len(sample)), held)
        features = Curves.of(summaries[kept], values[kept, 0]).features(summaries)
        left = values
        stages = (features @ features.T, penalty), (unit_gram, selection.penalty)
        for gram, stage_penalty in stages:
            duals = ridge.solve(gram[np.ix_(kept, kept)], left[kept], stage_penalty)
            left = left - left[kept].mean() - gram[:, kept] @ duals
        predicted = (values - left)[held].clip(values[kept].min(), values[kept].max())
        errors[held] = (values[held] - predicted)[:, 0]
    return errors
