"""The contract with sktime and scikit-learn, whatever the task."""

import time
from typing import Any, ClassVar, Self

import numpy as np
import sklearn.exceptions
import sktime.exceptions
from sklearn.utils import Tags, TargetTags
from sklearn.utils.metadata_routing import MetadataRequest
from sktime.base import BaseEstimator

from tsdiscrim.data.frames import align
from tsdiscrim.data.recording import Recording
from tsdiscrim.data.recordings import Recordings, collect_one
from tsdiscrim.data.schema import Schema, open_for_fit
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.estimators.assessment import Assessment
from tsdiscrim.streaming.input_check import InputCheck
from tsdiscrim.support.threads import Workers, serial_blas
from tsdiscrim.views.novelty import Novelty

_LENT_BY_SCIKIT_LEARN = ("_parent_callback_ctx", "_metadata_request")


class NotFittedError(sktime.exceptions.NotFittedError, sklearn.exceptions.NotFittedError):
    """Caught as either library's error."""


class Estimator(BaseEstimator):
    """Learns from a `Source`, and checks new series against it.

    It stands before sktime's class for the task. Its public methods replace those of sktime, which
    refuse lists and Dask arrays and would read a whole memory map to check it.
    """

    _unit: ClassVar[str] = "series"
    """What messages call the examples that the model learns from."""
    _is_for_sound: ClassVar[bool] = False
    _untimed_seconds = 0.0
    """Of its answering, what a benchmark should not count."""
    _tags: ClassVar[dict[str, Any]] = {
        "authors": "tsdiscrim developers",
        "maintainers": "tsdiscrim developers",
        "X_inner_mtype": ["numpy3D", "df-list"],
        "capability:multivariate": True,
        "capability:unequal_length": True,
        "capability:missing_values": True,
        "capability:multithreading": True,
        "capability:categorical_in_X": False,
        "capability:random_state": True,
        "property:randomness": "derandomized",
    }

    def _read_targets(self, y: Any, source: Source) -> Targets:
        """Read a user's y for some series."""
        raise NotImplementedError

    def _read_training_targets(self, y: Any, source: Source) -> Targets:
        """Read the y of a whole training set, and refuse what could not be learnt from it."""
        return self._read_targets(y, source)

    def _train(self, source: Source, targets: Targets, groups: Any) -> None:
        """Check the parameters, learn, and call `_set_schema`."""
        raise NotImplementedError

    def _assess(self, source: Source) -> Assessment:
        """Score series, and warn of nothing."""
        raise NotImplementedError

    def _prepare(self, X: Any) -> Any:
        """Return series as they are to be opened; most estimators take them as they come."""
        return X

    def _workers(self) -> Workers:
        return Workers.from_n_jobs(self._core.n_jobs, self._core.verbose)

    def _has_several_targets(self, y: Any) -> bool:
        return len(getattr(y, "shape", ())) == 2 and y.shape[1] > 1

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from series and their targets.

        Parameters
        ----------
        X : Recordings, array, list or DataFrame
            A (series, time) or (series, channel, time) array, which may be a memory map or a Dask
            array; a list of (time,) or (channel, time) arrays; a wide DataFrame; or a panel in one
            of sktime's forms. NaN marks a missing value, and trailing NaN is padding.
        y : sequence
            For each series a label (a whole number, boolean or text), or for a regressor a number.
            A pandas Series that is indexed by the ids of X is matched to them.
        groups : sequence, optional
            The subject or recording of each series; by default those of X. A group is held out
            whole wherever the model chooses or calibrates, so its confidence holds for new groups.
        """
        if self._has_several_targets(y):
            if groups is not None:
                raise ValueError("groups cannot be used with several columns of y; fit each alone.")
            # sktime fits a clone to each column.
            return super().fit(X.to_numpy() if isinstance(X, Recordings) else X, y)
        started = time.perf_counter()
        self.reset()
        source = self._open_for_fit(X)
        targets = y if isinstance(y, Targets) else self._read_training_targets(y, source)
        with serial_blas():
            self._train(source, targets, align(groups, source.ids, "groups"))
        self.fit_time_ = round(1000 * (time.perf_counter() - started))
        return self

    def unanswered(self, X: Any) -> np.ndarray:
        """Return for each series whether it gets no answer: a sensor is dead, or far out of range.

        Such a series gets the class priors, or a regressor's mean, which say nothing about it.
        """
        return ~self._assess(self._open(X)).is_answered

    def pretrain(self, X: Any = None, y: Any = None) -> Self:
        """Refuse to erase a fit, as sktime's default would. There is nothing to pretrain.

        :meta private:
        """
        if self.is_fitted:
            raise NotImplementedError(f"{type(self).__name__} cannot be pretrained; see adapt.")
        return super().pretrain(X, y)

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
        tags = Tags(estimator_type=None, target_tags=TargetTags(required=True))
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return self.is_fitted

    def _layers(self) -> list["Estimator"]:
        """Return this estimator and those within it, which are fitted if this one is."""
        return [self]

    @property
    def _core(self) -> "Estimator":
        """The innermost estimator, which reads the words."""
        return self._layers()[-1]

    def _run_with(self, n_jobs: int, verbose: bool) -> None:
        """Set the threads and the progress bars, which are no part of what has been learnt."""
        for name, value in (("n_jobs", n_jobs), ("verbose", verbose)):
            if hasattr(self._core, name):
                setattr(self._core, name, value)

    def _answer_like(self, inner: Any) -> None:
        """As a wrapper, take over what a fitted estimator's answers can be."""

    def _get_novelty(self) -> Novelty | None:
        """Return what ranks a series among held-out ones, if the model has it."""
        return None

    def _fitted_arguments(self) -> dict[str, Any]:
        """Return the constructor's arguments, as the fit used them."""
        return self.get_params()

    def _fitted_schema(self) -> Schema:
        """Return the channels, names and rate of the training data."""
        self.check_is_fitted()
        if vars(self).get("_is_vectorized"):
            raise ValueError("This model has several columns of y; use the one fitted to each.")
        return self._schema

    def _set_schema(self, schema: Schema) -> None:
        """Become a fitted model of such data."""
        self.n_channels_ = schema.n_channels
        self.channel_names_ = schema.names.channel_list
        self.rate_ = None if schema.rate is None else schema.rate.hertz
        self._schema = schema
        self._is_fitted = True

    def _input_check(self, needs_zone: bool = False) -> InputCheck:
        """Return what checks the pushes of a stream."""
        is_sound = any(layer._is_for_sound for layer in self._layers())
        return InputCheck(self._fitted_schema(), is_sound, needs_zone)

    def _as_recording(self, source: Source) -> Recording:
        """Return the one series of a source, with the model's names, to be drawn."""
        return Recording._of(source.in_memory()[0], self._fitted_schema().names, source.clock(0))

    def _open_for_fit(self, X: Any) -> Source:
        return open_for_fit(self._prepare(X), self._workers())

    def _open(self, X: Any) -> Source:
        """Wrap series that are to be scored."""
        return self._fitted_schema().open(self._prepare(X), self._workers())

    def _open_one(self, x: Any) -> Source:
        """Wrap a single series."""
        return (
            x if isinstance(x, Source) else self._open(collect_one(x, self._fitted_schema().names))
        )
