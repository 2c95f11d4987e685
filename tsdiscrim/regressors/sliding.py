"""A regressor on windows that slide along whole recordings."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tsdiscrim.data.frames import align
from tsdiscrim.data.source import Source
from tsdiscrim.data.steps import has_steps
from tsdiscrim.data.targets import Targets, read_numbers, read_step_numbers
from tsdiscrim.data.windows import Windowing, WindowSource
from tsdiscrim.estimators.assessment import Assessment
from tsdiscrim.explanation.explanation import Explanation
from tsdiscrim.regressors.regressor import Checked, Regressor
from tsdiscrim.regressors.sound import SoundRegressor
from tsdiscrim.regressors.stream import NumberStream, NumberTracker
from tsdiscrim.regressors.word_regressor import WordRegressor
from tsdiscrim.wrappers.sliding import Assess, Sliding

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SlidingRegressor(Sliding[WordRegressor | SoundRegressor], Regressor):
    """Fits a regressor on windows of long recordings, for a number that changes along them.

    `y` has for each recording one number, or one for each time step, where NaN or None is none.
    A window's target is that of its last step, and a rare number gets a window of its own.
    `predict` gives each recording the number of its last window, and `timeline` those of all. The
    windows are those of `SlidingClassifier`. One in whose last quarter a channel has stopped gets
    no answer.

    Parameters
    ----------
    estimator : WordRegressor or SoundRegressor
        What reads a window.
    window : int
        The points in a window. A shorter recording is one window.
    step : int, optional
        The points from one window to the next; by default half a window.

    Attributes
    ----------
    estimator_ : regressor
        The fitted clone of `estimator`.

    Examples
    --------
    >>> import numpy as np
    >>> from tsdiscrim import SlidingRegressor, WordRegressor
    >>> wear = np.linspace(0, 1, 1000)
    >>> X = [(1 + wear) * np.sin(np.arange(1000) / 2 + phase) for phase in range(3)]
    >>> model = SlidingRegressor(WordRegressor(random_state=0), 50).fit(X[:2], [wear, wear])
    >>> list(model.timeline(X[2]))
    ['start', 'stop', 'prediction', 'low', 'high']
    """

    _wraps = (WordRegressor, SoundRegressor)
    _wraps_in_words = "a WordRegressor or a SoundRegressor"

    @property
    def _windowing(self) -> Windowing:
        return super()._windowing._replace(most_padding=self._longest_tail)

    @property
    def _longest_tail(self) -> int:
        """The most missing steps at a window's end with which its number is still up to date."""
        return max(self.window // 4, 1)

    def _assess_windows(self, windows: WindowSource) -> Assessment:
        """Give no number for a window's last step if a channel's last quarter has no values."""
        found = super()._assess_windows(windows)
        is_dead = windows.ending_dead(self._longest_tail)
        if not is_dead.any():
            return found
        complaint = (
            f"{is_dead.sum()} of {windows.n_series} windows end in missing steps, and got no "
            "answer, only the training mean. If those steps are padding, pass a list without them."
        )
        is_only_fault = found.is_answered[~is_dead].all()
        return Assessment(
            np.where(is_dead[:, None], self._numbers.mean, found.scores),
            found.is_answered & ~is_dead,
            complaint if is_only_fault else found.complaint,
        )

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, multioutput: Any = "uniform_average"
    ) -> float:
        """Return R², which is 0 for always predicting the mean of y, and 1 at best.

        With a number for each recording, it judges `predict`. With one for each step, it judges
        all windows, each with the `sample_weight` of its recording.
        """
        if self._is_vectorized or has_steps(y, (source := self._open(X)).n_series):
            return super().score(X, y, sample_weight, multioutput)
        checked = super()._assess_beside(source, read_numbers(y, source))
        return checked.r2(align(sample_weight, source.ids, "sample_weight"), multioutput)

    def _read_targets(self, y: Any, source: Source) -> Targets:
        return read_step_numbers(y, source)

    def _label(self, source: Source, targets: Targets) -> tuple[WindowSource, Targets]:
        windowing = Windowing.checked(self.window, self.step)
        return targets.of_windows(
            windowing.cut_for_numbers(source, self._workers(), targets.values)
        )

    def _assess_beside(self, source: Source, targets: Targets) -> Checked:
        windows = self._windowing.cut_for_numbers(source, self._workers(), targets.values)
        windows, numbers = targets.of_windows(windows)
        return Checked(self._assess_windows(windows), numbers.values, windows.owners)

    def _assess(self, source: Source) -> Assessment:
        windows = self._windows(source)
        is_last = np.diff(windows.owners, append=-1) != 0
        return self._assess_windows(windows.only(is_last))

    def timeline(self, x: Any) -> pd.DataFrame:
        """Predict a number for each window of one recording.

        Returns
        -------
        DataFrame
            `start` and `stop`, as in a slice; the `prediction` for the window's last step; and the
            `low` and `high` of its 90% interval. These three are NaN where there is no answer.
            With a clock or a rate, also `start_time` and `end_time`.
        """
        source = self._open_one(x)
        table = self._tabulate_windows(self._assess_whole, self._windows(source))
        table = table[table["stop"] > table["start"]]  # an empty window has no last step
        return source.clock(0).with_times(table)

    def stream(self) -> NumberStream:
        """Start predicting while a recording arrives."""
        buffer, assess = self._start_live(patience=self._longest_tail)
        tracker = NumberTracker(partial(self._tabulate_windows, assess), buffer)
        return NumberStream(self._input_check(), tracker)

    _timeline, _live, _prefers_timeline = timeline, stream, True

    def _tabulate_windows(self, assess: Assess, windows: WindowSource) -> pd.DataFrame:
        starts = windows.first_step + windows.starts
        places = pd.DataFrame({"start": starts, "stop": starts + windows.lengths})
        return places.join(self._tabulate_assessment(assess(windows)))

    def plot_timeline(self, x: Any, rate: float | None = None, y: Any = None) -> "Axes":
        """Draw the predictions with their intervals, and the true `y`. Needs the `plot` extra."""
        source = self._open_one(x)
        return self._draw(source, self.timeline(source), y, rate)

    def _draw(self, x: Any, table: pd.DataFrame, y: Any, rate: float | None = None) -> "Axes":
        from tsdiscrim.explanation.number_plots import plot_numbers

        source = self._open_one(x)
        truth = None if y is None else self._read_targets([y], source).values[0]
        shown = self._as_recording(source)
        return plot_numbers(shown, table, truth, rate or shown.rate or self.rate_)

    def explain(self, x: Any, start: Any = 0, stop: Any = None) -> Explanation:
        """Explain the last window in ``x[..., start:stop]``, whose ends are steps or times."""
        windows = self._windows_between(x, start, stop)
        last = windows.only(slice(-1, None))
        return self.estimator_._explain_windows(last, self._assess_whole(last))

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        estimator = WordRegressor(n_views=8, random_state=0)
        return [
            {"estimator": estimator, "window": 10},
            {"estimator": estimator, "window": 8, "step": 3},
        ]
