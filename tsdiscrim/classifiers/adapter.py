"""The contract with sktime and scikit-learn. Nothing else in the package knows their rules."""

import time
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import sklearn.exceptions
import sktime.exceptions
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GroupKFold, KFold
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import MetadataRequest
from sktime.classification.base import BaseClassifier

from tsdiscrim.data.containers import collect_one
from tsdiscrim.data.frames import align
from tsdiscrim.data.labels import encode_labels
from tsdiscrim.data.names import Names
from tsdiscrim.data.source import Source, open_as_fitted, open_for_fit
from tsdiscrim.support.threads import Workers, serial_blas
from tsdiscrim.support.warning import FitWarning, warn

_LENT_BY_SCIKIT_LEARN = ("_parent_callback_ctx", "_metadata_request")
_NEVER_HELD_OUT = -1  # as in sktime


class NotFittedError(sktime.exceptions.NotFittedError, sklearn.exceptions.NotFittedError):
    """Caught as either library's error."""


class _ScikitClassifier(ClassifierMixin, BaseEstimator):
    """Lends scikit-learn's default tags for a classifier."""


@dataclass(frozen=True)
class Schema:
    """What a model knows of its training data, whatever it learnt from them."""

    labels: np.ndarray
    class_sizes: np.ndarray
    n_channels: int
    names: Names
    reading: dict[str, Any] | None = None
    """How the training file was read, if the command line read one."""
    longest: int | None = None
    """The points in the longest series; None for a model from a file of version 1 or 2."""


class Adapter(BaseClassifier):
    """A classifier for both libraries; a subclass learns from a `Source` and scores one.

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

    def _train(self, source: Source, y: Any, groups: Any) -> None:
        """Check the parameters, learn, and call `set_schema`."""
        raise NotImplementedError

    def _scores(self, source: Source) -> np.ndarray:
        """Return the (series, class) scores whose softmax are the probabilities."""
        raise NotImplementedError

    def _prepare(self, X: Any) -> Any:
        """Return series as they are to be opened; most classifiers take them as they come."""
        return X

    def _workers(self) -> Workers:
        return Workers.from_n_jobs(self.n_jobs, self.verbose)

    def _has_several_targets(self, y: Any) -> bool:
        return len(getattr(y, "shape", ())) == 2 and y.shape[1] > 1

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from labelled series.

        Parameters
        ----------
        X : array, list or DataFrame
            A (series, time) or (series, channel, time) array, which may be a memory map or a Dask
            array; a list of (time,) or (channel, time) arrays; a wide DataFrame; or a panel in one
            of sktime's forms. NaN marks a missing value, and trailing NaN is padding.
        y : sequence
            A label for each series: whole numbers, booleans or text. A pandas Series that is
            indexed by the ids of X is matched to them.
        groups : sequence, optional
            The subject or recording of each series. A group's series are held out together
            wherever the classifier chooses or calibrates, so its probabilities hold for new groups.
        """
        if self._has_several_targets(y):
            if groups is not None:
                raise ValueError("groups cannot be used with several columns of y; fit each alone.")
            return super().fit(X, y)  # sktime fits a clone to each column
        started = time.perf_counter()
        self.reset()
        source = open_for_fit(self._prepare(X), self._workers())
        with serial_blas():
            self._train(source, align(y, source.ids, "y"), align(groups, source.ids, "groups"))
        if self.n_classes_ == 1:
            message = f"Only a single label is in y, so {type(self).__name__} always predicts it."
            warn(message, FitWarning)
        self.fit_time_ = round(1000 * (time.perf_counter() - started))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return (series, class) scores whose softmax is `predict_proba`.

        With two classes, return the second class's score minus the first's.
        """
        scores = self._scores(self._open(X))
        return scores[:, 1] - scores[:, 0] if self.n_classes_ == 2 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return (series, class) probabilities, with columns in the order of `classes_`."""
        if self._is_vectorized:
            return super().predict_proba(X)
        return softmax(self._scores(self._open(X)), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """Return the likeliest label of each series."""
        if self._is_vectorized:
            return super().predict(X)
        likeliest = self._scores(self._open(X)).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of the series, or of their `sample_weight`, that is predicted right."""
        if not self._is_vectorized:
            X = self._open(X)
            y, sample_weight = align(y, X.ids, "y"), align(sample_weight, X.ids, "sample_weight")
        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))

    def fit_predict(
        self, X: Any, y: Any, cv: Any = None, change_state: bool = True, groups: Any = None
    ) -> np.ndarray:
        """Fit, and predict the same series: out of fold if `cv` is a splitter or a number.

        A series that `cv` never holds out gets -1.
        """
        if self._has_several_targets(y):
            return self._by_column("fit_predict", X, y, cv, change_state, groups)
        labels, proba = self._cross_validate(X, y, cv, change_state, groups)
        predicted = labels[proba.argmax(axis=1)]
        is_held = ~np.isnan(proba[:, 0])
        if not is_held.all():
            predicted = predicted if labels.dtype.kind in "if" else predicted.astype(object)
            predicted[~is_held] = _NEVER_HELD_OUT
        return predicted

    def fit_predict_proba(
        self, X: Any, y: Any, cv: Any = None, change_state: bool = True, groups: Any = None
    ) -> np.ndarray:
        """Like `fit_predict`, for probabilities. A series that `cv` never holds out gets NaN."""
        if self._has_several_targets(y):
            return self._by_column("fit_predict_proba", X, y, cv, change_state, groups)
        return self._cross_validate(X, y, cv, change_state, groups)[1]

    def _by_column(
        self, method: str, X: Any, y: Any, cv: Any, change_state: bool, groups: Any
    ) -> Any:
        """Treat each of several columns of y alone, as sktime does."""
        if cv is None:
            model = (self if change_state else self.clone()).fit(X, y, groups)
            return getattr(model, method.removeprefix("fit_"))(X)
        columns = pd.DataFrame(y)
        parts = {
            name: pd.DataFrame(
                getattr(self, method)(X, own.to_numpy(), cv, False, groups), columns.index
            )
            for name, own in columns.items()
        }
        joined = pd.concat(parts, axis=1)
        joined = joined.droplevel(1, axis=1) if method == "fit_predict" else joined
        if change_state:
            self.fit(X, y, groups)
        return joined if isinstance(y, pd.DataFrame) else joined.to_numpy()

    def _cross_validate(
        self, X: Any, y: Any, cv: Any, change_state: bool, groups: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the labels, and the series' probabilities."""
        if cv is None:
            model = (self if change_state else self.clone()).fit(X, y, groups)
            return model.classes_, model.predict_proba(X)
        workers = self._workers()
        source = open_for_fit(self._prepare(X), workers)
        labels, classes = encode_labels(align(y, source.ids, "y"), source.n_series)
        known = None if groups is None else np.asarray(align(groups, source.ids, "groups"))
        proba = np.full((len(classes), len(labels)), np.nan)
        for train, test in _as_splitter(cv, self, groups).split(classes, classes, known):
            train_groups = None if known is None else known[train]
            fitted = self.clone()
            fitted.fit(source.subset(train, workers), labels[classes[train]], train_groups)
            proba[test] = 0
            columns = np.searchsorted(labels, fitted.classes_)
            proba[np.ix_(test, columns)] = fitted.predict_proba(source.subset(test, workers))
        if change_state:
            self.fit(X, y, groups)
        return labels, proba

    def check_is_fitted(self, method_name: str | None = None) -> None:
        """Raise an error that is both libraries' `NotFittedError`, unless the model is fitted."""
        if not self.is_fitted:
            raise NotFittedError(
                f"This instance of {type(self).__name__} has not been fitted yet; call `fit` first."
            )

    def reset(self) -> Self:
        """Forget the fit, but not the state that scikit-learn keeps on its estimators."""
        lent = {name: vars(self)[name] for name in _LENT_BY_SCIKIT_LEARN if name in vars(self)}
        super().reset()
        for name, value in lent.items():
            setattr(self, name, value)
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        """Tell scikit-learn that `fit` wants `groups`, and that `score` takes `sample_weight`."""
        if "_metadata_request" in vars(self):
            return self._metadata_request
        request = MetadataRequest(owner=type(self).__name__)
        request.fit.add_request(param="groups", alias=True)
        request.score.add_request(param="sample_weight", alias=None)
        return request

    def set_fit_request(self, *, groups: bool | str | None) -> Self:
        """Say whether, or under which name, scikit-learn's routing hands `groups` to `fit`."""
        return self._request("fit", "groups", groups)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether, or under which name, routing hands `sample_weight` to `score`."""
        return self._request("score", "sample_weight", sample_weight)

    def _request(self, method: str, param: str, alias: bool | str | None) -> Self:
        self._metadata_request: MetadataRequest = self.get_metadata_routing()
        getattr(self._metadata_request, method).add_request(param=param, alias=alias)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = _ScikitClassifier().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return self.is_fitted

    def get_schema(self) -> Schema:
        """Return the labels, channels and names of the training data.

        :meta private:
        """
        self.check_is_fitted()
        if self._is_vectorized:
            raise ValueError("This model has several columns of y; use those in `classifiers_`.")
        return self._schema

    def set_schema(self, schema: Schema) -> None:
        """Become a fitted model of such data.

        :meta private:
        """
        self.classes_ = schema.labels
        self.class_sizes_ = schema.class_sizes
        self.n_classes_ = len(schema.labels)
        self.n_channels_ = schema.n_channels
        self._class_dictionary = {label: index for index, label in enumerate(schema.labels)}
        self.channel_names_ = schema.names.channel_list
        self._schema = schema
        self._is_fitted = True

    def _open(self, X: Any) -> Source:
        """Wrap series that are to be scored."""
        schema = self.get_schema()
        return open_as_fitted(self._prepare(X), self._workers(), schema.n_channels, schema.names)

    def _open_one(self, x: Any) -> Source:
        """Wrap a single series."""
        return x if isinstance(x, Source) else self._open(collect_one(x, self.get_schema().names))

    def _class_index(self, label: Any) -> int:
        """Return the place of a label in `classes_`."""
        labels = self.get_schema().labels.tolist()
        if label not in labels:
            raise ValueError(f"The label {label!r} is none of {labels}.")
        return labels.index(label)


def _as_splitter(cv: Any, model: Adapter, groups: Any) -> Any:
    if not isinstance(cv, Integral):
        return cv
    folds = KFold if groups is None else GroupKFold
    return folds(int(cv), shuffle=True, random_state=getattr(model, "random_state", 0))
