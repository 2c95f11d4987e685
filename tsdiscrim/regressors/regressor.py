"""What all regressors share, from their numbers on."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.utils import RegressorTags, Tags
from sktime.regression.base import BaseRegressor

from tsdiscrim.data.frames import align
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets, read_numbers
from tsdiscrim.estimators.assessment import Assessment
from tsdiscrim.estimators.base import Estimator
from tsdiscrim.fitting.numbers import NumberFit

COVERAGE = 0.9
"""The share of the true numbers that the intervals in tables hold."""


class Checked(NamedTuple):
    """Some answers, their true numbers, and the series that each is from."""

    assessment: Assessment
    truth: np.ndarray
    owners: np.ndarray

    def r2(self, series_weights: Any, multioutput: Any) -> float:
        """Return the coefficient of determination."""
        weights = None if series_weights is None else np.asarray(series_weights)[self.owners]
        predicted = self.assessment.warn().scores[:, 0]
        return r2_score(self.truth, predicted, sample_weight=weights, multioutput=multioutput)


class Regressor(Estimator, BaseRegressor):
    """An estimator with a number for each series."""

    def _read_targets(self, y: Any, source: Source) -> Targets:
        return read_numbers(y, source)

    def _assess_beside(self, source: Source, targets: Targets) -> Checked:
        """Assess all that has a true number: each series, or each window of a sliding model."""
        return Checked(self._assess(source), targets.values, np.arange(source.n_series))

    def predict(self, X: Any) -> np.ndarray:
        """Return a number for each series: the training mean for one that is `unanswered`."""
        if self._is_vectorized:
            return super().predict(X)
        return self._assess(self._open(X)).warn().scores[:, 0]

    def predict_interval(self, X: Any, coverage: float = COVERAGE) -> np.ndarray:
        """Return (series, 2) bounds that hold such a share of the true numbers.

        They come from the held-out errors of like predictions. A side is infinite if the series
        lies beyond the training on that side, and both are if the training was too small for the
        `coverage`. For a series that is `unanswered`, they hold that share of the training targets.
        """
        return self._bound(self._assess(self._open(X)).warn(), coverage)

    @property
    def _numbers(self) -> NumberFit:
        """What the regressor, or the one within it, has learnt."""
        return self._core.fit_

    @property
    def _training_mean(self) -> float:
        return self._numbers.mean

    def _bound(self, assessment: Assessment, coverage: float) -> np.ndarray:
        """Return the intervals of some predictions."""
        if not isinstance(coverage, float | np.floating) or not 0 < coverage < 1:
            raise ValueError(f"coverage must be a number between 0 and 1, not {coverage!r}.")
        fit = self._numbers
        bounds = fit.intervals.around(assessment.scores, coverage)
        usual = np.quantile(fit.intervals.quantiles, [(1 - coverage) / 2, (1 + coverage) / 2])
        usual = np.array([min(usual[0], fit.mean), max(usual[1], fit.mean)])
        return np.where(assessment.is_answered[:, None], bounds, usual)

    def _describe(self) -> list[str]:
        fit = self._numbers
        error = fit.intervals.error_within(COVERAGE)
        lines = [f"Nine in ten held-out errors are within {error:.4g}."]
        if np.isinf(error):
            lines = ["There are too few series for intervals; 90% ones take nine."]
        if fit.linear is not None:
            lines.append("The number is linear in the points, so a plain ridge on them is used.")
        return lines

    def _tabulate(self, X: Any) -> pd.DataFrame:
        return self._tabulate_assessment(self._assess(self._open(X)).warn())

    def _tabulate_assessment(self, assessment: Assessment) -> pd.DataFrame:
        """Return each series' `prediction`, `low` and `high`, all NaN if it gets no answer."""
        cells = np.column_stack([assessment.scores[:, 0], self._bound(assessment, COVERAGE)])
        cells[~assessment.is_answered] = np.nan
        return pd.DataFrame(cells, columns=["prediction", "low", "high"])

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, multioutput: Any = "uniform_average"
    ) -> float:
        """Return R², which is 0 for always predicting the mean of y, and 1 at best."""
        if self._is_vectorized:
            return r2_score(
                y, self.predict(X), sample_weight=sample_weight, multioutput=multioutput
            )
        source = self._open(X)
        checked = self._assess_beside(source, self._read_targets(y, source))
        return checked.r2(align(sample_weight, source.ids, "sample_weight"), multioutput)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags
