"""What all detectors share: their alarms, whole or live, and the methods that sktime asks for."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

import numpy as np
import pandas as pd
from sktime.detection.base import BaseDetector

from tsdiscrim.alarms.stream import AlarmStream, AlarmTracker
from tsdiscrim.data.names import Names
from tsdiscrim.data.panel import check_values
from tsdiscrim.data.recording import Recording
from tsdiscrim.data.recordings import collect_one
from tsdiscrim.data.source import Source
from tsdiscrim.estimators.base import Estimator
from tsdiscrim.support.threads import Workers

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Detector(Estimator, BaseDetector):
    """An estimator that learns normal running, and then scores each time step."""

    delay_: int
    _tags: ClassVar[dict[str, Any]] = {
        "object_type": "detector",
        "task": "anomaly_detection",
        "learning_type": "semi_supervised",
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
            Labels as `SlidingClassifier` takes them. Only normal steps are then learnt.
        groups : optional
            Not used.
        """
        return super().fit(X, y, groups)

    def _prepare(self, X: Any) -> Any:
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

    def _describe(self) -> list[str]:
        return [f"An alarm is reported at most {self.delay_} time steps after its start."]

    def _has_several_targets(self, y: Any) -> bool:
        return False

    def _tracker(self) -> AlarmTracker:
        """Return what turns one recording into scores and alarms, be it whole or live."""
        raise NotImplementedError

    def score_steps(self, x: Any) -> np.ndarray:
        """Return a score for each time step of one recording. Over 1, it is in an alarm."""
        return self._watch(self._open_one(x))[0].take_scores()

    def alarms(self, x: Any) -> pd.DataFrame:
        """Find the alarms in one recording. Those under 32 steps apart are one.

        Returns
        -------
        DataFrame
            `start` and `stop`, as in a slice; the highest `score`; the `channel`, by name or
            number; and the `reason`, in that channel's units. With a clock or a rate, also
            `start_time` and `end_time`.
        """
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
        return AlarmStream(self._input_check(), self._tracker(), self.delay_)

    _timeline, _live, _prefers_timeline = alarms, stream, True

    def predict(self, X: Any) -> pd.DataFrame:
        """Return the steps in alarm as sktime does: their positions, in a column `ilocs`."""
        return pd.DataFrame({"ilocs": np.flatnonzero(self.transform(X)["labels"])})

    def predict_scores(self, X: Any) -> pd.DataFrame:
        """Return the scores of the steps that `predict` lists."""
        tracker, alarms = self._watch(self._open_one(X))
        scores = tracker.take_scores()
        return pd.DataFrame({"scores": scores[_mark_steps(alarms, len(scores))]})

    def predict_points(self, X: Any) -> pd.DataFrame:
        """Return what `predict` does."""
        return self.predict(X)

    def predict_segments(self, X: Any) -> pd.DataFrame:
        """Return the alarms as sktime does: intervals of positions, in a column `ilocs`."""
        alarms = self.alarms(X)
        return pd.DataFrame(
            {"ilocs": pd.IntervalIndex.from_arrays(alarms["start"], alarms["stop"], "left")}
        )

    def transform(self, X: Any) -> pd.DataFrame:
        """Return a column `labels`, with 1 for each step in an alarm and 0 for the others."""
        tracker, alarms = self._watch(self._open_one(X))
        scores = tracker.take_scores()
        labels = _mark_steps(alarms, len(scores)).astype(np.int64)
        return pd.DataFrame({"labels": labels}, self._index_of(X))

    def transform_scores(self, X: Any) -> pd.DataFrame:
        """Return `score_steps` in a column `scores`."""
        return pd.DataFrame({"scores": self.score_steps(X)}, self._index_of(X))

    def _index_of(self, X: Any) -> pd.Index | None:
        return X.index.sort_values() if isinstance(X, pd.DataFrame | pd.Series) else None

    def _watch(self, source: Source) -> tuple[AlarmTracker, pd.DataFrame]:
        """Return the tracker, from which the scores can be taken, and the alarms."""
        (recording,) = source.in_memory()
        clock = source.clock(0)
        tracker = self._tracker()
        check_values(recording, 0)
        for start, stop in pairwise(clock.edges(0, recording.shape[1])):
            tracker.add(recording[:, start:stop])
            tracker.end_segment(is_last=stop == recording.shape[1])
        rows = tracker.take()
        ended = tracker.no_rows() if rows is None else rows[rows["stop"].notna()]
        alarms = ended.astype({"stop": np.int64}).reset_index(drop=True)
        return tracker, clock.with_times(alarms)


def _mark_steps(alarms: pd.DataFrame, n_steps: int) -> np.ndarray:
    """Return for each step whether it lies in an alarm."""
    is_in_alarm = np.zeros(n_steps, bool)
    for start, stop in zip(alarms["start"], alarms["stop"], strict=True):
        is_in_alarm[start:stop] = True
    return is_in_alarm
