"""A regressor on windows that slide along whole recordings."""

from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from tsdiscrim.data.labels import encode_groups
from tsdiscrim.data.recording import Recording
from tsdiscrim.data.sampling import N_FOLDS
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets, read_step_numbers
from tsdiscrim.data.windows import Windowing, WindowSource
from tsdiscrim.estimators.assessment import Assessment
from tsdiscrim.estimators.drift import DriftMonitor
from tsdiscrim.explanation.explanation import Explanation
from tsdiscrim.regressors.regressor import Checked, Regressor
from tsdiscrim.regressors.stream import NumberStream, NumberTracker
from tsdiscrim.regressors.word_regressor import WordRegressor
from tsdiscrim.streaming.buffer import WindowBuffer
from tsdiscrim.support.threads import Workers

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SlidingRegressor(Regressor):
    """Fits a regressor on windows of long recordings, for a number that changes along them.

    `y` has for each recording one number, or one for each time step, where NaN or None is none.
    A window's target is that of its last step. `predict` gives each recording the number of its
    last window, and `timeline` those of all. The windows are those of `SlidingClassifier`.

    Parameters
    ----------
    estimator : WordRegressor
        What reads a window.
    window : int
        The points in a window. A shorter recording is one window.
    step : int, optional
        The points from one window to the next; by default half a window.

    Attributes
    ----------
    estimator_ : WordRegressor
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

    _tags: ClassVar[dict[str, Any]] = {
        "capability:multithreading": False,
        "capability:random_state": False,
        "property:randomness": "stochastic",
    }

    def __init__(self, estimator: WordRegressor, window: int, step: int | None = None) -> None:
        self.estimator = estimator
        self.window = window
        self.step = step
        super().__init__()

    def _read_targets(self, y: Any, source: Source) -> Targets:
        return read_step_numbers(y, source)

    def _train(self, source: Source, targets: Targets, groups: Any) -> None:
        windows, numbers = targets.of_windows(self._windows(source))
        groups = source.groups if groups is None else groups
        owners = windows.owners
        groups = owners if groups is None else encode_groups(groups, source.n_series)[owners]
        if len(np.unique(groups)) < 2:  # stretches of it are all that can be held out
            groups = np.arange(len(owners)) * N_FOLDS // len(owners)
        self._set_estimator(self.estimator.clone().fit(windows, numbers, groups))

    def _set_estimator(self, fitted: WordRegressor) -> None:
        """Become the fitted regressor, be it from training or from a file."""
        self.estimator_ = fitted
        self._set_schema(fitted._fitted_schema())

    def _assess_beside(self, source: Source, targets: Targets) -> Checked:
        windows, numbers = targets.of_windows(self._windows(source))
        return Checked(self.estimator_._assess(windows), numbers.values, windows.owners)

    def _assess(self, source: Source) -> Assessment:
        windows = self._windows(source)
        return self.estimator_.assess(windows.only(np.diff(windows.owners, append=-1) != 0))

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
        fitted = self.estimator_
        table = _tabulate(fitted, lambda own: fitted.assess(own).warn(), self._windows(source))
        return source.clock(0).with_times(table)

    def stream(self) -> NumberStream:
        """Start predicting while a recording arrives."""
        check = self._input_check()
        tabulate = partial(_tabulate, self.estimator_, DriftMonitor(self.estimator_._assess))
        windowing = Windowing.checked(self.window, self.step)
        buffer = WindowBuffer(self._fitted_schema(), windowing, self.window - 1, self._workers())
        return NumberStream(check, NumberTracker(tabulate, buffer))

    def plot_timeline(self, x: Any, rate: float | None = None, y: Any = None) -> "Axes":
        """Draw the predictions with their intervals, and the true `y`. Needs the `plot` extra."""
        from tsdiscrim.explanation.number_plots import plot_numbers

        source = self._open_one(x)
        truth = None if y is None else self._read_targets([y], source).values[0]
        shown = Recording._of(source.in_memory()[0], self._fitted_schema().names, source.clock(0))
        return plot_numbers(shown, self.timeline(source), truth, rate or shown.rate or self.rate_)

    def explain(self, x: Any, start: Any = 0, stop: Any = None) -> Explanation:
        """Explain the last window in ``x[..., start:stop]``, whose ends are steps or times."""
        windowing = Windowing.checked(self.window, self.step)
        windows = windowing.cut_between(self._open_one(x), self._workers(), start, stop)
        return self.estimator_._explain_windows(windows.only(slice(-1, None)))

    def _windows(self, source: Source) -> WindowSource:
        return Windowing.checked(self.window, self.step).cut(source, self._workers())

    def _workers(self) -> Workers:
        if not isinstance(self.estimator, WordRegressor):
            raise ValueError(f"estimator must be a WordRegressor, not {self.estimator!r}.")
        return super()._workers()

    def _has_several_targets(self, y: Any) -> bool:
        # Otherwise, a row of numbers is those of a recording's time steps.
        return isinstance(y, pd.DataFrame) and 1 < y.shape[1] < self.window

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        estimator = WordRegressor(n_views=8, random_state=0)
        return [
            {"estimator": estimator, "window": 10},
            {"estimator": estimator, "window": 8, "step": 3},
        ]


def _tabulate(fitted: WordRegressor, assess: Any, windows: WindowSource) -> pd.DataFrame:
    starts = windows.first_step + windows.starts
    places = pd.DataFrame({"start": starts, "stop": starts + windows.lengths})
    return places.join(fitted.tabulate(assess(windows)))
