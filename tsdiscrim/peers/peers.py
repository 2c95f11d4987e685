"""Any classifier or regressor, behind the few methods by which a model is judged."""

import time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import BaseCrossValidator

from tsdiscrim.classifiers.classifier import Classifier
from tsdiscrim.data.schema import Schema
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.estimators.assessment import Assessment
from tsdiscrim.estimators.base import Estimator
from tsdiscrim.peers.forms import arrange_for, find_library
from tsdiscrim.regressors.regressor import Regressor
from tsdiscrim.support.threads import Workers

_LEAST_PROBABILITY = 1e-300


class Peer(Estimator):
    """Fits a clone of another library's estimator."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        super().__init__()

    def clone(self) -> Any:
        """Return an unfitted peer. The estimator is shared, since it is never changed."""
        return type(self)(self.estimator)

    def reset(self) -> Any:
        """Keep the estimator as it is; a fit replaces all else."""
        return self

    def _workers(self) -> Workers:
        return Workers()

    def _fit_clone(self, source: Source, y: np.ndarray) -> None:
        splitter = getattr(self.estimator, "cv", None)
        wants_groups = (
            isinstance(splitter, BaseCrossValidator) and "Group" in type(splitter).__name__
        )
        options = {"groups": source.groups} if wants_groups else {}
        self.estimator_ = clone(self.estimator)
        self.estimator_.fit(arrange_for(self.estimator, source), y, **options)
        self._set_schema(Schema.of(source))


class PeerClassifier(Peer, Classifier):
    """A classifier without probabilities is taken to be sure of each label."""

    def _train(self, source: Source, targets: Targets, groups: Any) -> None:
        labels, classes = targets.classes()
        self._fit_clone(source, labels[classes])
        self._set_classes(labels, np.bincount(classes))

    def _assess(self, source: Source) -> Assessment:
        X, fitted = arrange_for(self.estimator, source), self.estimator_
        if not hasattr(fitted, "predict_proba"):
            proba = np.eye(self.n_classes_)[self._find_classes(fitted.predict(X))]
        elif type(fitted).__module__.partition(".")[0] == find_library(fitted) != "sklearn":
            proba = np.asarray(fitted.predict_proba(X))
        else:  # its label need not be the likeliest, but one answer is all that is timed
            predicted, started = self._find_classes(fitted.predict(X)), time.perf_counter()
            proba = np.array(fitted.predict_proba(X), np.float64)
            proba[np.arange(len(proba)), predicted] = proba.max(axis=1) * (1 + 1e-9)
            self._untimed_seconds = time.perf_counter() - started
        return Assessment(np.log(proba.clip(min=_LEAST_PROBABILITY)), np.ones(len(proba), bool))

    def _find_classes(self, predicted: Any) -> np.ndarray:
        classes = pd.Index(self.classes_).get_indexer(np.ravel(predicted))
        if classes.min() < 0:
            odd = np.ravel(predicted).tolist()[classes.argmin()]
            raise ValueError(f"The model predicted {odd!r}, which is none of the labels.")
        return classes


class PeerRegressor(Peer, Regressor):
    """It has no intervals."""

    def _train(self, source: Source, targets: Targets, groups: Any) -> None:
        self._fit_clone(source, targets.values)
        self._mean = float(targets.values.mean())

    def _assess(self, source: Source) -> Assessment:
        numbers = np.asarray(self.estimator_.predict(arrange_for(self.estimator, source)), float)
        return Assessment(numbers.reshape(source.n_series, 1), np.ones(source.n_series, bool))

    @property
    def _training_mean(self) -> float:
        return self._mean

    def _bound(self, assessment: Assessment, coverage: float) -> np.ndarray:
        return np.full((len(assessment.scores), 2), np.nan)


def as_model(estimator: Any) -> Estimator:
    """Return an unfitted model: a clone of one of ours, or a peer around any other."""
    if isinstance(estimator, Estimator):
        return estimator.clone()
    if isinstance(estimator, type):
        raise ValueError(f"The model must be an instance, such as {estimator.__name__}().")
    match _find_kind(estimator):
        case "classifier":
            return PeerClassifier(estimator)
        case "regressor":
            return PeerRegressor(estimator)
    raise ValueError(
        "The model must be an estimator of tsdiscrim, or a classifier or a regressor of "
        f"scikit-learn, sktime or aeon, not {estimator!r}."
    )


def _find_kind(estimator: Any) -> str | None:
    """Ask the classes first, since sktime's and aeon's need not have scikit-learn's tags."""
    bases = {kind.__name__ for kind in type(estimator).__mro__}
    for kind in ("Classifier", "Regressor"):
        if bases & {f"Base{kind}", f"{kind}Mixin"}:
            return kind.lower()
    if steps := getattr(estimator, "steps", None):
        return _find_kind(steps[-1][1])
    if (inner := getattr(estimator, "estimator", None)) is not None:
        return _find_kind(inner)
    return getattr(estimator, "_estimator_type", None)
