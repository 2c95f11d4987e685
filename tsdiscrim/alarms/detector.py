"""The detector's interface."""

from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

import numpy as np
import pandas as pd
from sktime.detection.base import BaseDetector

from tsdiscrim.alarms.baseline import Baseline, fit_baseline
from tsdiscrim.alarms.blocks import HOP
from tsdiscrim.alarms.faults import read_faults
from tsdiscrim.alarms.monitor import Monitor
from tsdiscrim.alarms.stream import AlarmStream
from tsdiscrim.data.names import Names
from tsdiscrim.data.panel import check_values, used_length
from tsdiscrim.data.recording import Recording
from tsdiscrim.data.recordings import collect_one
from tsdiscrim.data.sampling import make_generator
from tsdiscrim.data.schema import Schema
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.estimators.base import Estimator
from tsdiscrim.support.arrays import run_starts
from tsdiscrim.support.checks import check_integer
from tsdiscrim.support.threads import Workers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_VIEWS = 256


class WordDetector(Estimator, BaseDetector):
    """Raises alarms where a recording departs from normal running, which is all that it learns.

    A stretch is anomalous if its words were rare in training, if a channel's level is beyond
    the usual, or if a sensor is dead or missing. There is no window, period or threshold to set.

    Parameters
    ----------
    sensitivity : float, default 1
        Above 1, fewer faults are missed and more alarms are false; below 1, the reverse.
    n_views : int, default 32
        The views for each span of steps; up to four times as many for many channels.
    background : label, optional
        The label of normal running, if `fit` gets labels. Unlabelled steps are normal too.
    random_state : int or RandomState, optional
        Seeds the views.

    Attributes
    ----------
    delay_ : int
        The most time steps by which a stream's scores lag its samples.
    channel_names_ : list of str, or None
    rate_ : float, or None

    See Also
    --------
    SlidingClassifier : Names faults, given labelled examples of them.

    References
    ----------
    Keogh, Lin and Fu, "HOT SAX", ICDM 2005: rare words as the likeliest discords.

    Examples
    --------
    >>> import numpy as np
    >>> from tsdiscrim import WordDetector
    >>> x = np.sin(np.arange(6000) / 5) + np.random.default_rng(0).normal(0, 0.05, 6000)
    >>> detector = WordDetector(random_state=0).fit([x[:4000]])
    >>> x[5000:5100] = 0
    >>> detector.alarms(x[4000:]).reason.tolist()
    ['dead: flat at 0']
    """

    task = "alarms"
    _tags: ClassVar[dict[str, Any]] = {
        "object_type": "detector",
        "task": "anomaly_detection",
        "learning_type": "semi_supervised",
        "X_inner_mtype": "pd.DataFrame",
    }

    def __init__(
        self,
        *,
        sensitivity: float = 1.0,
        n_views: int = 32,
        background: Any = None,
        random_state: Any = None,
    ) -> None:
        self.sensitivity = sensitivity
        self.n_views = n_views
        self.background = background
        self.random_state = random_state
        super().__init__()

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

    def _assess(self, source: Source) -> NoReturn:
        raise ValueError("A detector answers for every step: a dead sensor is one of its alarms.")

    def _has_several_targets(self, y: Any) -> bool:
        return False

    def _workers(self) -> Workers:
        return Workers()

    def _read_targets(self, y: Any, source: Source) -> Targets:
        return read_faults(y, source, self.background)

    def _train(self, source: Source, targets: Targets, groups: Any) -> None:
        self._check_sensitivity()
        n_views = check_integer("n_views", self.n_views, 1, _MOST_VIEWS)
        faults = targets.values
        segments = []
        for number, recording in enumerate(source.in_memory()):
            check_values(recording, number)
            edges = source.clock(number).edges(0, used_length(recording))
            edges = np.union1d(edges, run_starts(faults[number][: edges[-1]])).tolist()
            spans = (span for span in pairwise(edges) if span[0] < span[1])
            segments += [recording[:, a:b] for a, b in spans if not faults[number][a]]
        self._set_baseline(
            Schema.of(source), fit_baseline(segments, n_views, make_generator(self.random_state))
        )

    def _set_baseline(self, schema: Schema, baseline: Baseline) -> None:
        """Become the fitted detector, be it from training or from a file."""
        self.baseline_ = baseline
        self.delay_ = baseline.margin + HOP
        self._set_schema(schema)

    def score_steps(self, x: Any) -> np.ndarray:
        """Return a score for each time step of one recording. Over 1, it is in an alarm."""
        return self._watch(self._open_one(x))[0]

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
        from tsdiscrim.alarms.plot import plot_alarms

        source = self._open_one(x)
        shown = self._as_recording(source)
        return plot_alarms(shown, *self._watch(source), rate or shown.rate or self.rate_)

    def stream(self) -> AlarmStream:
        """Start watching a recording while it arrives."""
        return AlarmStream(self._input_check(), self._monitor(), self.delay_)

    def predict(self, X: Any) -> pd.DataFrame:
        """Return the steps in alarm as sktime does: their positions, in a column `ilocs`."""
        return pd.DataFrame({"ilocs": np.flatnonzero(self.transform(X)["labels"])})

    def predict_scores(self, X: Any) -> pd.DataFrame:
        """Return the scores of the steps that `predict` lists."""
        scores, alarms = self._watch(self._open_one(X))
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
        scores, alarms = self._watch(self._open_one(X))
        labels = _mark_steps(alarms, len(scores)).astype(np.int64)
        return pd.DataFrame({"labels": labels}, self._index_of(X))

    def transform_scores(self, X: Any) -> pd.DataFrame:
        """Return `score_steps` in a column `scores`."""
        return pd.DataFrame({"scores": self.score_steps(X)}, self._index_of(X))

    def _index_of(self, X: Any) -> pd.Index | None:
        return X.index.sort_values() if isinstance(X, pd.DataFrame | pd.Series) else None

    @property
    def _channels(self) -> Any:
        return self.channel_names_ or range(self.n_channels_)

    def _check_sensitivity(self) -> float:
        if not isinstance(self.sensitivity, Real) or not 0 < float(self.sensitivity) < np.inf:
            raise ValueError(f"sensitivity must be a number above 0, not {self.sensitivity!r}.")
        return float(self.sensitivity)

    def _monitor(self) -> Monitor:
        return Monitor(self.baseline_, self._check_sensitivity(), self._channels)

    def _watch(self, source: Source) -> tuple[np.ndarray, pd.DataFrame]:
        (recording,) = source.in_memory()
        clock = source.clock(0)
        monitor = self._monitor()
        check_values(recording, 0)
        for start, stop in pairwise(clock.edges(0, recording.shape[1])):
            monitor.add(recording[:, start:stop])
            monitor.end_segment(is_last=stop == recording.shape[1])
        rows = monitor.take()
        ended = monitor.no_rows() if rows is None else rows[rows["stop"].notna()]
        alarms = ended.astype({"stop": np.int64}).reset_index(drop=True)
        return monitor.take_scores(), clock.with_times(alarms)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        return [{"n_views": 4, "random_state": 0}, {"sensitivity": 2.0, "random_state": 1}]


def _mark_steps(alarms: pd.DataFrame, n_steps: int) -> np.ndarray:
    """Tell the steps that lie in an alarm."""
    is_in_alarm = np.zeros(n_steps, bool)
    for start, stop in zip(alarms["start"], alarms["stop"], strict=True):
        is_in_alarm[start:stop] = True
    return is_in_alarm
