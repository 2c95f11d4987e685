"""The contract with sktime and scikit-learn, for any classifier that scores chunks of series."""

import time
import warnings
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import KFold
from sklearn.utils import Tags
from sktime.classification.base import BaseClassifier

from tsdiscrim.data.labels import encode_labels
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.source import Source, as_source
from tsdiscrim.support.threads import Workers, serial_blas


class _ScikitClassifier(ClassifierMixin, BaseEstimator):
    """Lends scikit-learn's default tags for a classifier."""


class ChunkedClassifier(BaseClassifier):
    """Checks input and handles labels; a subclass learns from a `Source` and scores a `Panel`.

    The public methods replace sktime's own, which refuse lists and Dask arrays and would read a
    whole memory map to check it.
    """

    _tags: ClassVar[dict[str, Any]] = {
        "authors": "tsdiscrim developers",
        "maintainers": "tsdiscrim developers",
        "X_inner_mtype": ["numpy3D", "df-list"],
        "capability:multivariate": True,
        "capability:unequal_length": True,
        "capability:missing_values": True,
        "capability:multithreading": True,
        "capability:predict_proba": True,
        "capability:categorical_in_X": False,
        "capability:random_state": True,
        "property:randomness": "derandomized",
    }

    n_jobs: int | None
    verbose: bool
    intercept_: np.ndarray

    def _learn(self, source: Source, classes: np.ndarray, workers: Workers) -> None:
        """Check the parameters and set the fitted attributes. Classes are numbered from 0."""
        raise NotImplementedError

    def _word_scores(self, panel: Panel) -> np.ndarray:
        """Return what the words add to each (series, class) score: all 0 if none is usable."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from labelled series.

        Parameters
        ----------
        X : array, list or DataFrame
            A (series, time) or (series, channel, time) array, which may be a memory map or a Dask
            array; a list of (time,) or (channel, time) arrays; a wide DataFrame; or a panel in one
            of sktime's forms. NaN marks a missing value, and trailing NaN is padding.
        y : sequence
            A label for each series: whole numbers, booleans or text.
        """
        if len(getattr(y, "shape", ())) == 2 and y.shape[1] > 1:
            return super().fit(X, y)  # sktime fits a clone to each column
        started = time.perf_counter()
        self.reset()
        workers = self._workers()
        source = as_source(X, workers)
        labels, classes = encode_labels(y, source.n_series)
        if len(labels) == 1:
            message = f"Only a single label is in y, so {type(self).__name__} always predicts it."
            warnings.warn(message, stacklevel=2)
        self._set_classes(labels, np.bincount(classes), source.n_channels)
        with serial_blas():
            self._learn(source, classes, workers)
        self.fit_time_ = round(1000 * (time.perf_counter() - started))
        self._is_fitted = True
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return (series, class) scores whose softmax is `predict_proba`.

        With two classes, return the second class's score minus the first's.
        """
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if self.n_classes_ == 2 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return (series, class) probabilities, with columns in the order of `classes_`."""
        if self._is_vectorized:
            return super().predict_proba(X)
        return softmax(self._scores(X), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """Return the likeliest label of each series."""
        if self._is_vectorized:
            return super().predict(X)
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def fit_predict(self, X: Any, y: Any, cv: Any = None, change_state: bool = True) -> np.ndarray:
        """Fit, and predict the same series: out of fold if `cv` is a splitter or a number."""
        likeliest = self.fit_predict_proba(X, y, cv, change_state).argmax(axis=1)
        return encode_labels(y, len(likeliest))[0][likeliest]

    def fit_predict_proba(
        self, X: Any, y: Any, cv: Any = None, change_state: bool = True
    ) -> np.ndarray:
        """Like `fit_predict`, for probabilities. A series that `cv` never holds out gets NaN."""
        model = self if change_state else self.clone()
        if cv is None:
            return model.fit(X, y).predict_proba(X)
        if isinstance(cv, int):
            cv = KFold(cv, shuffle=True, random_state=getattr(self, "random_state", 0))
        source = as_source(X, self._workers())
        labels, classes = encode_labels(y, source.n_series)
        proba = np.full((len(classes), len(labels)), np.nan)
        for train, test in cv.split(classes, classes):
            fitted = self.clone().fit(source.rows(train), classes[train])
            proba[test] = 0
            proba[np.ix_(test, fitted.classes_)] = fitted.predict_proba(source.rows(test))
        if change_state:
            self.fit(X, y)
        return proba

    def reset(self) -> Self:
        """Forget the fit, but not the state that scikit-learn's meta-estimators lend meanwhile."""
        lent = getattr(self, "_parent_callback_ctx", None)
        super().reset()
        if lent is not None:
            self._parent_callback_ctx = lent
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = _ScikitClassifier().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return self.is_fitted

    def _workers(self) -> Workers:
        return Workers.from_n_jobs(self.n_jobs, self.verbose)

    def _set_classes(self, labels: np.ndarray, sizes: np.ndarray, n_channels: int) -> None:
        self.classes_, self.n_classes_, self.class_sizes_ = labels, len(labels), sizes
        self._class_dictionary = {label: index for index, label in enumerate(labels)}
        self.n_channels_ = n_channels

    def _open(self, X: Any) -> Source:
        """Wrap series that are to be scored."""
        self.check_is_fitted()
        if self._is_vectorized:
            raise ValueError("This model has several columns of y; use those in `classifiers_`.")
        source = as_source(X, self._workers())
        source.check_channels(self.n_channels_)
        return source

    def _scores(self, X: Any) -> np.ndarray:
        scores = np.concatenate(list(self._open(X).map(self._word_scores, "scoring")))
        return scores + self._biases(scores)

    def _biases(self, word_scores: np.ndarray) -> np.ndarray:
        """Return the rest of each score: the intercept, or the log priors if no word is usable."""
        wordless = np.count_nonzero(word_scores, axis=1) == 0
        if wordless.any() and self.n_classes_ > 1:
            warnings.warn(
                f"{wordless.sum()} of {len(wordless)} series had no usable word (all missing, too "
                "short, or only unseen words) and got the class priors.",
                stacklevel=4,
            )
        log_priors = np.log(self.class_sizes_ / self.class_sizes_.sum())
        return np.where(wordless[:, None], log_priors, self.intercept_)
