"""What all classifiers share, from their scores on."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GroupKFold, KFold
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.multiclass import unique_labels
from sktime.classification.base import BaseClassifier

from tsdiscrim.data.frames import align
from tsdiscrim.data.sampling import check_apart
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets, read_labels
from tsdiscrim.estimators.base import Estimator
from tsdiscrim.events.stretches import UNSURE
from tsdiscrim.events.timeline import name_classes
from tsdiscrim.support.threads import serial_blas

_NEVER_HELD_OUT = -1  # as in sktime
_MOST_LISTED = 20


class Classifier(Estimator, BaseClassifier):
    """An estimator with a score for each class."""

    _tags: ClassVar[dict[str, Any]] = {"capability:predict_proba": True}

    def _read_targets(self, y: Any, source: Source) -> Targets:
        return read_labels(y, source)

    def _scores(self, source: Source) -> np.ndarray:
        """Return the (series, class) scores whose softmax are the probabilities."""
        return self._assess(source).warn().scores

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
        """Return the share of the series, or of their `sample_weight`, that is predicted right.

        A series that is `unanswered` counts as wrong.
        """
        if self._is_vectorized:
            return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))
        source = self._open(X)
        truth = read_labels(y, source)
        unique_labels(truth.labels, self.classes_)  # refuses text against numbers
        found = self._assess(source).warn()
        is_right = self.classes_[found.scores.argmax(axis=1)] == truth.labels[truth.values]
        weights = align(sample_weight, source.ids, "sample_weight")
        return float(np.average(is_right & found.is_answered, weights=weights))

    def adapt(self, X: Any, y: Any) -> Self:
        """Return a new model that has learnt a few more series too, without the old ones.

        They may be of a new person, of a new class, or both. This model stays as it is. Only
        `WordRidge` adapts, also inside `SlidingClassifier` and `SoundClassifier`.

        Parameters
        ----------
        X, y
            Series and their labels, as for `fit`. Three to five of each class do much.
        """
        source = self._open(X)
        with serial_blas():
            return self._adapted(source, self._read_training_targets(y, source))

    def _adapted(self, source: Source, targets: Targets) -> Self:
        raise ValueError(
            f"{type(self).__name__} cannot adapt. Fit a WordRidge (--model word-ridge), which can; "
            "or fit this model again, on the old series and the new together."
        )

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
                getattr(self, method)(X, column.to_numpy(), cv, False, groups), columns.index
            )
            for name, column in columns.items()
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
        source = self._open_for_fit(X)
        groups = source.groups if groups is None else groups
        targets = read_labels(y, source)
        labels, classes = targets.labels, targets.values
        known = None if groups is None else np.asarray(align(groups, source.ids, "groups"))
        proba = np.full((len(classes), len(labels)), np.nan)
        for train, test in _as_splitter(cv, self, groups).split(classes, classes, known):
            check_apart(train, test, known)
            train_groups = None if known is None else known[train]
            fitted = self.clone()
            fitted.fit(source.subset(train, workers), targets[train], train_groups)
            proba[test] = 0
            columns = np.searchsorted(labels, fitted.classes_)
            proba[np.ix_(test, columns)] = fitted.predict_proba(source.subset(test, workers))
        if change_state:
            self.fit(X, y, groups)
        return labels, proba

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier"
        tags.classifier_tags = ClassifierTags()
        return tags

    def _describe(self) -> list[str]:
        pairs = zip(self.classes_[:_MOST_LISTED], self.class_sizes_, strict=False)
        classes = ", ".join(f"{label} ({size})" for label, size in pairs)
        return [f"Classes: {classes}{', ...' if self.n_classes_ > _MOST_LISTED else ''}"]

    def _describe_adaptation(self) -> list[str]:
        return self._core.adaptation_.describe(self._unit, self._describe())

    def _tabulate(self, X: Any, proba: bool = False, novelty: bool = False) -> pd.DataFrame:
        """Return each series' `prediction`, or None; perhaps with probabilities and novelty."""
        if novelty:
            self._check_novelty()
        found = self._assess(self._open(X)).warn()
        probabilities = found.probabilities()
        likeliest = np.where(found.is_answered, probabilities.argmax(axis=1), UNSURE)
        columns = {"prediction": name_classes(self.classes_, likeliest)}
        if proba:
            names = [f"proba_{label}" for label in self.classes_]
            columns |= zip(names, probabilities.T, strict=True)
        if novelty:
            columns["novelty"] = self.novelty(X)
        return pd.DataFrame(columns)

    def _check_novelty(self) -> None:
        if not hasattr(self._core, "novelty"):
            raise ValueError(
                "Only WordRidge and DiscriminativeVSM measure novelty, so fit a word-ridge or "
                "discriminative-vsm model."
            )

    def _answer_like(self, inner: "Classifier") -> None:
        self._set_classes(inner.classes_, inner.class_sizes_)

    def _set_classes(self, labels: np.ndarray, sizes: np.ndarray) -> None:
        self.classes_ = labels
        self.class_sizes_ = sizes
        self.n_classes_ = len(labels)
        self._class_dictionary = {label: index for index, label in enumerate(labels)}

    def _class_index(self, label: Any) -> int:
        """Return the place of a label in `classes_`."""
        self._fitted_schema()
        labels = self.classes_.tolist()
        if label not in labels:
            raise ValueError(f"The label {label!r} is none of {labels}.")
        return labels.index(label)


def _as_splitter(cv: Any, model: Classifier, groups: Any) -> Any:
    if not isinstance(cv, Integral):
        return cv
    folds = KFold if groups is None else GroupKFold
    return folds(int(cv), shuffle=True, random_state=getattr(model, "random_state", 0))
