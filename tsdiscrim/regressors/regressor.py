"""What both regressors share, from their numbers on."""

from typing import Any

import numpy as np
from sklearn.metrics import r2_score
from sklearn.utils import RegressorTags, Tags
from sktime.regression.base import BaseRegressor

from tsdiscrim.data.frames import align
from tsdiscrim.estimators.base import Estimator

COVERAGE = 0.9
"""That of the intervals in tables."""


class Regressor(Estimator, BaseRegressor):
    """An estimator with a number for each series."""

    task = "numbers"

    def predict(self, X: Any) -> np.ndarray:
        """Return a number for each series: the training mean for one that is `unanswered`."""
        if self._is_vectorized:
            return super().predict(X)
        return self.assess(X).warn().scores[:, 0]

    def predict_interval(self, X: Any, coverage: float = COVERAGE) -> np.ndarray:
        """Return (series, 2) bounds that hold such a share of the true numbers.

        They come from held-out errors, of whole groups if there are any. For a series that is
        `unanswered`, they hold that share of the training targets.
        """
        return self._core.bound(self.assess(X).warn(), coverage)

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, multioutput: Any = "uniform_average"
    ) -> float:
        """Return R², which is 0 for always predicting the mean of y, and 1 at best."""
        if not self._is_vectorized:
            X = self._open(X)
            y = align(y, X.ids, "y")
            sample_weight = align(sample_weight, X.ids, "sample_weight")
        return r2_score(y, self.predict(X), sample_weight=sample_weight, multioutput=multioutput)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags
