"""What all detectors share: their alarms, whole or live, and the methods that sktime asks for."""

import copy
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

import numpy as np
import pandas as pd
from sktime.detection.base import BaseDetector

from tsdiscrim.alarms.stream import REPORTED, AlarmStream, AlarmTracker
from tsdiscrim.alarms.summary import describe_delay, describe_limits
from tsdiscrim.data.foreign import as_familiar
from tsdiscrim.data.names import Names
from tsdiscrim.data.panel import check_values
from tsdiscrim.data.recording import Recording
from tsdiscrim.data.recordings import Recordings, collect_one
from tsdiscrim.data.sampling import N_FOLDS
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.estimators.base import Estimator
from tsdiscrim.support.arrays import true_runs
from tsdiscrim.support.question import naming
from tsdiscrim.support.threads import Workers

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Detector(Estimator, BaseDetector):
    """An estimator that learns normal running, and then scores each time step."""

    delay_: int
    _tags: ClassVar[dict[str, Any]] = {
        "object_type": "detector",
        "task": "anomaly_detection",
        "learning_type": "unsupervised",
        "X_inner_mtype": "pd.DataFrame",
    }

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Learn what is normal.

        Parameters
        ----------
        X : Recordings, or a list of recordings, or one recording
            A recording is a (time,) or (channel, time) array, or a DataFrame with time down its
            rows. It may have gaps and missing values.
        y : sequence, optional
            Labels as `SlidingClassifier` takes them, or for one recording sktime's frame of the
            faults' `ilocs`. Only normal steps are then learnt.
        groups : optional
            Not used.
        """
        return super().fit(X, y, groups)

    def _prepare(self, X: Any) -> Any:
        X = as_familiar(X)
        if isinstance(X, list | tuple) and len(X) > 0 and np.ndim(X[0]) == 0:
            X = np.asarray(X)
        is_frame = isinstance(X, pd.DataFrame | pd.Series) and X.index.nlevels == 1
        if not (is_frame or isinstance(X, Recording) or (isinstance(X, np.ndarray) and X.ndim < 3)):
            return X
        if isinstance(X, np.ndarray) and X.ndim == 2 and len(X) > X.shape[1]:
            raise ValueError(
                f"X has the shape {X.shape}, but a recording is (channel, time); pass X.T."
            )
        return collect_one(X, Names())

    def _workers(self) -> Workers:
        self._layers()  # refuses a wrapper around the wrong kind
        return Workers()

    def unanswered(self, X: Any) -> NoReturn:
        """Refuse, since a detector has an answer for every step."""
        raise ValueError("A detector answers for every step: a dead sensor is one of its alarms.")

    def _tabulate(self, X: Any) -> NoReturn:
        raise ValueError("A detector has no answer for a whole series; leave out --no-timeline.")

    @property
    def limits_(self) -> pd.DataFrame:
        """A row for each channel: the `low` and `high` limit on one reading, and a `note`."""
        raise NotImplementedError

    def _describe(self) -> list[str]:
        rate = self._fitted_schema().rate
        return [*describe_limits(self.limits_), *describe_delay(self.delay_, rate)]

    def _describe_adaptation(self) -> list[str]:
        return ["These recordings now count as normal too.", *describe_limits(self.limits_)]

    def adapt(self, X: Any, y: Any = None) -> Self:
        """Return a new detector, for which X is normal too. The old data are not needed.

        Parameters
        ----------
        X, y
            As for `fit`. Nothing is set aside but brief glitches, and those pass from then on.
        """
        self.check_is_fitted()
        source = self._open(X)
        adapted = copy.copy(self)
        adapted._admit(source, self._read_targets(y, source))
        return adapted

    def _admit(self, source: Source, faults: Targets) -> None:
        """Replace what has been learnt by something wider, and leave the old objects unchanged."""
        raise NotImplementedError

    def _has_several_targets(self, y: Any) -> bool:
        return False

    def _tracker(self) -> AlarmTracker:
        """Return what turns one recording into scores and alarms, be it whole or live."""
        raise NotImplementedError

    def score_steps(self, x: Any) -> np.ndarray:
        """Return a score for each time step of one recording. Over 1, it is in an alarm."""
        return self._watch(self._open_one(x))[0].take_scores()

    def alarms(self, x: Any) -> pd.DataFrame:
        """Find the alarms in one recording: one for each channel and cause, in order of start.

        Returns
        -------
        DataFrame
            `start` and `stop`, as in a slice; the highest `score`; the `channel`, by name or
            number; and the `reason`, in that channel's units. With a clock or a rate, also
            `start_time` and `end_time`.
        """
        return self._timed_alarms(x).drop(columns=REPORTED)

    def _timed_alarms(self, x: Any) -> pd.DataFrame:
        """Return the alarms, with the step by which a stream would have reported each."""
        return self._watch(self._open_one(x))[1]

    def plot(self, x: Any, rate: float | None = None) -> "Axes":
        """Draw a recording, its score and its alarms. Needs the `plot` extra."""
        source = self._open_one(x)
        return self._draw(source, self.alarms(source), None, rate)

    def _draw(self, x: Any, alarms: pd.DataFrame, y: Any, rate: float | None = None) -> "Axes":
        from tsdiscrim.alarms.plot import plot_alarms

        source = self._open_one(x)
        shown = self._as_recording(source)
        return plot_alarms(
            shown, self.score_steps(source), alarms, rate or shown.rate or self.rate_
        )

    def stream(self) -> AlarmStream:
        """Start watching a recording while it arrives."""
        return AlarmStream(self._input_check(needs_zone=True), self._tracker(), self.delay_)

    _timeline, _live, _prefers_timeline = alarms, stream, True

    def predict(self, X: Any) -> pd.DataFrame:
        """Return the rows of X that are in alarm, as sktime does: their positions, as `ilocs`."""
        return pd.DataFrame({"ilocs": np.flatnonzero(self._by_row(X)["labels"])})

    def predict_scores(self, X: Any) -> pd.DataFrame:
        """Return the scores of the rows that `predict` lists."""
        rows = self._by_row(X)
        return rows.loc[rows["labels"].to_numpy() == 1, ["scores"]].reset_index(drop=True)

    def predict_points(self, X: Any) -> pd.DataFrame:
        """Return what `predict` does."""
        return self.predict(X)

    def predict_segments(self, X: Any) -> pd.DataFrame:
        """Return the runs of rows that are in alarm, as sktime does: intervals of positions."""
        starts, stops = true_runs(self._by_row(X)["labels"].to_numpy() == 1)
        return pd.DataFrame({"ilocs": pd.IntervalIndex.from_arrays(starts, stops, "left")})

    def transform(self, X: Any) -> pd.DataFrame:
        """Return a column `labels` with the index of X: 1 for each row in an alarm, or else 0."""
        return self._by_row(X)[["labels"]]

    def transform_scores(self, X: Any) -> pd.DataFrame:
        """Return a column `scores` with the index of X."""
        return self._by_row(X)[["scores"]]

    def fit_predict(self, X: Any, y: Any = None) -> pd.DataFrame:
        """Find the anomalies of one recording as `fit_transform` does, in `predict`'s form."""
        return pd.DataFrame({"ilocs": np.flatnonzero(self.fit_transform(X, y)["labels"])})

    def fit_transform(self, X: Any, y: Any = None) -> pd.DataFrame:
        """Fit to one recording, and find its anomalies, in the form of `transform`.

        Without y, each fifth is judged by a fit to the other four, since no fit finds its own
        training unusual.
        """
        x = _the_only_recording(X)
        self.fit([x] if isinstance(x, list) else x, y)
        if y is not None:
            return self.transform(x)
        source = self._open_one(x)
        no_faults = self._read_targets(None, source)
        parts = np.arange(source.lengths[0]) * N_FOLDS // source.lengths[0]
        labels = np.zeros(len(parts), np.int64)
        for part in range(N_FOLDS):
            is_part = parts == part
            with naming("Without one fifth of the recording"):
                others = self.clone().fit(
                    source, replace(no_faults, values=[is_part.view(np.int8)])
                )
            labels[is_part] = mark_alarms(others.alarms(source), len(parts))[is_part]
        return _as_rows(x, source, {"labels": labels})

    def update(self, X: Any, y: Any = None) -> NoReturn:
        """Refuse, since sktime's callers hand in new data whether they are normal or not."""
        raise NotImplementedError(
            f"{type(self).__name__} has no update. If X is normal, call adapt(X), or fit it again."
        )

    def update_predict(self, X: Any, y: Any = None) -> pd.DataFrame:
        """Call `update`, and then `predict`."""
        return self.update(X, y).predict(X)

    def _open_one(self, x: Any) -> Source:
        x = _the_only_recording(x)
        is_panel = isinstance(x, pd.DataFrame | pd.Series) and x.index.nlevels > 1
        return self._open(pd.DataFrame(x)) if is_panel else super()._open_one(x)

    def _by_row(self, X: Any) -> pd.DataFrame:
        """Return `labels` and `scores` for the rows as they stand in X, whatever their times."""
        x = _the_only_recording(X)
        source = self._open_one(x)
        tracker, alarms = self._watch(source)
        scores = tracker.take_scores()
        return _as_rows(x, source, {"labels": mark_alarms(alarms, len(scores)), "scores": scores})

    def _watch(self, source: Source) -> tuple[AlarmTracker, pd.DataFrame]:
        """Return the tracker, from which the scores can be taken, and the alarms."""
        (recording,) = source.in_memory()
        clock = source.clock(0)
        tracker = self._tracker()
        check_values(recording, 0)
        dates = None
        if clock.stamps is not None:
            self._schema.check_zone(clock.stamps)
            dates = clock.stamps.local_dates(self._schema.zone)
        for start, stop in pairwise(clock.edges(0, recording.shape[1])):
            tracker.add(recording[:, start:stop], None if dates is None else dates[start:stop])
            tracker.end_segment(stop == recording.shape[1], clock.gap_before(stop))
        rows = tracker.take()
        rows = tracker.no_rows().assign(**{REPORTED: 0}) if rows is None else rows
        ended = rows[rows["stop"].notna()]
        alarms = ended.astype({"stop": np.int64}).sort_values("start", kind="stable")
        return tracker, clock.with_times(alarms.reset_index(drop=True))


def mark_alarms(alarms: pd.DataFrame, n_steps: int) -> np.ndarray:
    """Return 1 for each step that is in some alarm, and 0 for the others."""
    labels = np.zeros(n_steps, np.int64)
    for start, stop in zip(alarms["start"], alarms["stop"], strict=True):
        labels[start:stop] = 1
    return labels


def _as_rows(x: Any, source: Source, by_step: dict[str, np.ndarray]) -> pd.DataFrame:
    """Return some values of the time steps for the rows of x, which may be sorted or resampled."""
    is_frame = isinstance(x, pd.DataFrame | pd.Series)
    is_rearranged = is_frame or np.shape(x)[-1] != source.lengths[0]
    steps = source.clock(0).steps_of_rows() if is_rearranged else slice(None)
    columns = {name: values[steps] for name, values in by_step.items()}
    return pd.DataFrame(columns, x.index if is_frame else None, copy=False)


def _the_only_recording(X: Any) -> Any:
    """Take a recording out of a list or a panel of one, and refuse several."""
    X = as_familiar(X)
    if isinstance(X, pd.DataFrame | pd.Series) and X.index.nlevels > 1:
        n_recordings = X.index.droplevel(-1).nunique()
    elif isinstance(X, Recordings) or getattr(X, "ndim", 0) == 3 or _lists_recordings(X):
        n_recordings = len(X)
        X = X[0] if n_recordings == 1 else X
    else:
        n_recordings = 1
    if n_recordings != 1:
        raise ValueError(
            f"X holds {n_recordings} recordings, but this method takes one; call it for each. The "
            "channels of one recording go in a (channel, time) array, or in a frame's columns."
        )
    return X


def _lists_recordings(X: Any) -> bool:
    """Return whether X is a list of arrays or frames, rather than of numbers or lists of them."""
    return isinstance(X, list | tuple) and len(X) > 0 and len(getattr(X[0], "shape", ())) > 0
