"""Fitting a number in two stages: curves of the summaries, and then words for what those leave."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import stats

from tsdiscrim.data.labels import FitTargets
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import Sample, draw_sample
from tsdiscrim.data.source import Source
from tsdiscrim.fitting.curves import Curves, summarise_panel
from tsdiscrim.fitting.intervals import Intervals
from tsdiscrim.fitting.linear import Linear, fit_linear
from tsdiscrim.fitting.regression import regress_by_passes, regress_exactly
from tsdiscrim.fitting.selection import Selection, group_folds, sample_size, select_views
from tsdiscrim.solvers import ridge
from tsdiscrim.support.threads import Workers
from tsdiscrim.views.sampler import ViewSampler
from tsdiscrim.views.scorer import ViewScorer
from tsdiscrim.views.signals import Preparation
from tsdiscrim.views.summaries import count_summaries
from tsdiscrim.views.views import Views

_CURVE_SERIES, _CURVE_CELLS, _MOST_CELLS = 1500, 4_000_000, 100_000_000
_N_QUANTILES = 201
_LINEAR_TAKES_OVER = 0.5  # of the squared errors of the curves and the words


@dataclass(frozen=True, eq=False)
class NumberFit:
    """A prediction is the intercept, plus the curves' terms, plus ``bags @ coef``.

    If it is `linear`, those two have no weight, and the points' terms are added instead.
    """

    views: Views
    coef: np.ndarray
    mean_bag: np.ndarray
    curves: Curves
    linear: Linear | None
    intercept: float
    mean: float
    intervals: Intervals

    @cached_property
    def scorer(self) -> ViewScorer:
        """What scores and traces the words."""
        return ViewScorer(self.views, self.coef, self.mean_bag)

    def predict(self, panel: Panel) -> np.ndarray:
        """Return each series' prediction, the same unclipped, and its overshoot; NaN if empty."""
        summaries = summarise_panel(self.views.preparation, self.curves.columns, panel)
        if self.linear is None:
            numbers = self.curves.add_up(summaries) + self.scorer.scores(panel)[:, 0]
        else:
            numbers = self.linear.add_up(panel)
        unclipped = np.where(panel.lengths > 0, self.intercept + numbers, np.nan)
        clipped = unclipped.clip(*self.intervals.quantiles[[0, -1]])
        return np.column_stack([clipped, unclipped, self.curves.overshoot(summaries)])


def fit_numbers(
    source: Source,
    given: FitTargets,
    n_views: int,
    n_candidates: int | None,
    rng: np.random.Generator,
    workers: Workers,
) -> NumberFit:
    """Fit both stages, each with a penalty of its own, so that words may add little or much."""
    numbers = given.matrix()[:, 0]
    mean, deviation = float(numbers.mean()), float(numbers.std()) or 1.0
    values = (numbers - mean) / deviation
    targets = replace(given, values=values)
    n_exact = sample_size(n_views)
    n_summaries = count_summaries(source.n_channels)[-1]
    n_curved = max(min(_CURVE_SERIES, _CURVE_CELLS // n_summaries), n_exact)
    curved = draw_sample(targets, rng, min(n_curved, _MOST_CELLS // n_summaries))
    preparation = ViewSampler(source, curved.rows, rng).preparation

    # The curves, chosen on a sample and fitted to all series.
    panels = map(source.take, source.batches(curved.rows))
    summaries = np.concatenate([_summarise(preparation, None, panel) for panel in panels])
    curves = Curves.of(summaries, values[curved.rows])
    features = curves.features(summaries[:, curves.columns])
    penalty = ridge.validate(
        features @ features.T, curved.matrix(), group_folds(curved), penalties=ridge.WIDE_PENALTIES
    ).penalty
    if len(curved) == len(targets):
        chosen = summaries[:, curves.columns][np.argsort(curved.rows)]
    else:
        summarise = partial(_summarise, preparation, curves.columns)
        chosen = np.concatenate(list(source.map(summarise, "summarising")))
    curves = curves.fit(chosen, values, penalty)
    residuals = values - curves.add_up(chosen)
    intercept = float(residuals.mean())
    residuals -= intercept

    # The words, for what the curves leave; unless the points alone do far better than both.
    sample = replace(curved, values=residuals[curved.rows])[:n_exact]
    selection = select_views(source, sample, n_views, n_candidates, rng, workers)
    held_out = _hold_out(summaries[: len(sample)], curved[: len(sample)], penalty, selection)
    linear = fit_linear(source, curved, preparation.scales)
    if linear is not None and _takes_over(linear.held_out, held_out, values[curved.rows]):
        held_out, intercept = linear.held_out, linear.intercept
        points = replace(linear.model, weights=linear.model.weights * deviation)
        curves = replace(curves, weights=np.zeros_like(curves.weights))
        mean_bag = np.zeros(selection.views.n_columns)
        coef = np.zeros((1, len(mean_bag)), np.float32)
    else:
        if len(sample) == len(targets):
            words = regress_exactly(selection, sample, workers)
        else:
            left, no_rows = replace(targets, values=residuals), np.empty(0, np.int64)
            words = regress_by_passes(selection, sample, source, left, no_rows, rng, workers)
        points, coef, mean_bag = None, words.coef, words.mean_bag
        intercept += float(words.intercept[0])
    return NumberFit(
        selection.views,
        coef * np.float32(deviation),
        mean_bag,
        replace(curves, weights=curves.weights * deviation),
        points,
        intercept=mean + deviation * intercept,
        mean=mean,
        intervals=_fit_intervals(numbers, curved[: len(held_out)], mean + deviation * held_out),
    )


def _summarise(preparation: Preparation, columns: np.ndarray | None, panel: Panel) -> np.ndarray:
    return summarise_panel(preparation, columns, panel).astype(np.float32)


def _takes_over(linear: np.ndarray, staged: np.ndarray, values: np.ndarray) -> bool:
    """Compare two fits by their held-out predictions of the first values."""
    truth = values[: min(len(linear), len(staged))]
    linear_error, staged_error = (
        np.sum((predicted[: len(truth)].clip(values.min(), values.max()) - truth) ** 2)
        for predicted in (linear, staged)
    )
    return bool(linear_error < _LINEAR_TAKES_OVER * staged_error)


def _fit_intervals(numbers: np.ndarray, sample: Sample, held_out: np.ndarray) -> Intervals:
    order = np.argsort(held_out, kind="stable")
    errors = (numbers[sample.rows] - held_out) * _widening(sample)
    quantiles = np.quantile(numbers, np.linspace(0, 1, _N_QUANTILES))
    return Intervals(quantiles, errors[order], held_out[order])


def _widening(sample: Sample) -> float:
    """Return by how much a new group's errors may exceed those of a few, by Student's t."""
    if sample.groups is None or (n_groups := len(np.unique(sample.groups))) < 2:
        return 1.0
    ratio = stats.t.ppf(0.95, max(n_groups - 1, 2)) / stats.norm.ppf(0.95)
    return float(ratio * np.sqrt(1 + 1 / n_groups))


def _hold_out(
    summaries: np.ndarray, sample: Sample, penalty: float, selection: Selection
) -> np.ndarray:
    """Return each series' prediction by both stages, without its fold, on the random views."""
    values = sample.matrix()
    unit_gram = selection.random_gram / (selection.random_gram.diagonal().mean() or 1)
    predictions = np.empty(len(sample))
    for held in sample.by_fold():
        kept = np.delete(np.arange(len(sample)), held)
        curves = Curves.of(summaries[kept], values[kept, 0])
        features = curves.features(summaries[:, curves.columns])
        left = values
        stages = (features @ features.T, penalty), (unit_gram, selection.penalty)
        for gram, stage_penalty in stages:
            duals = ridge.solve(gram[np.ix_(kept, kept)], left[kept], stage_penalty)
            left = left - left[kept].mean() - gram[:, kept] @ duals
        predictions[held] = (values - left)[held, 0]
    return predictions
