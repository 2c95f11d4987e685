"""Any of the classifiers, on windows that slide along whole recordings."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import softmax

from tsdiscrim.classifiers.adapter import Adapter
from tsdiscrim.classifiers.base import WordClassifier
from tsdiscrim.classifiers.sax_vsm import SAXVSM
from tsdiscrim.classifiers.word_ridge import WordRidge
from tsdiscrim.data.frames import align
from tsdiscrim.data.labels import encode_groups
from tsdiscrim.data.source import Source
from tsdiscrim.data.steps import UNLABELLED, StepLabels
from tsdiscrim.data.windows import (
    WindowSource,
    cut_at_breaks,
    group_windows,
    label_windows,
)
from tsdiscrim.explanation.explanation import Explanation
from tsdiscrim.support.checks import MAX_LENGTH, check_integer
from tsdiscrim.support.text import listed
from tsdiscrim.support.threads import Workers
from tsdiscrim.support.warning import FitWarning, warn

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SlidingClassifier(Adapter):
    """Fits a classifier on windows of long recordings, and labels recordings or their stretches.

    `fit` takes recordings in any form that the classifiers take series in. `y` has for each
    recording one label, or one for each time step, where None, NaN or "" is no label. A window
    takes its commonest label, and is skipped if that is none. The windows of a recording are one
    group, unless `groups` joins several recordings. Windows are never all copied.

    Parameters
    ----------
    estimator : WordRidge, DiscriminativeVSM, SAXVSM or VLWEA
        What classifies a window.
    window : int
        The points in a window. A shorter recording is one window.
    step : int, optional
        The points from one window to the next; by default half a window. The last window ends
        with the recording.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone of `estimator`.
    class_sizes_ : (class,) array
        The training windows of each class.

    See Also
    --------
    WordRidge : The most accurate estimator to slide.

    References
    ----------
    Bulling, Blanke and Schiele, "A Tutorial on Human Activity Recognition Using Body-Worn Inertial
    Sensors", ACM Computing Surveys 46(3), 2014.

    Examples
    --------
    >>> import numpy as np
    >>> from tsdiscrim import SlidingClassifier, WordRidge
    >>> slow, fast = np.sin(np.outer([0.1, 0.9], np.arange(2000)))
    >>> model = SlidingClassifier(WordRidge(random_state=0), window=100, step=50)
    >>> model = model.fit([slow, fast], ["slow", "fast"])
    >>> model.timeline(np.concatenate([slow, fast])).label.tolist()
    ['slow', 'fast']
    """

    _tags: ClassVar[dict[str, Any]] = {
        "capability:multithreading": False,
        "capability:random_state": False,
        "property:randomness": "stochastic",
    }

    def __init__(self, estimator: WordClassifier, window: int, step: int | None = None) -> None:
        self.estimator = estimator
        self.window = window
        self.step = step
        super().__init__()

    def _train(self, source: Source, y: Any, groups: Any) -> None:
        windows = self._windows(source, check_sliding(self.window, self.step)[1])
        steps = StepLabels.of(y, source)
        labels, classes = steps.labels, label_windows(windows, steps)
        if not (is_labelled := classes != UNLABELLED).any():
            raise ValueError(f"No window of {self.window} points is mostly labelled; shorten it.")
        if (lost := np.delete(labels, classes[is_labelled])).size:
            warn(
                f"No window of {self.window} points is mostly {listed(lost.tolist())}, which the "
                "model can thus never predict; a shorter window would help.",
                FitWarning,
            )
        if source.lengths.max() < self.window:
            warn(
                f"The window of {self.window} points is longer than every recording: they are read "
                f"as {source.n_series} of up to {source.lengths.max()} points.",
                FitWarning,
            )
        windows, classes = windows.only(is_labelled), classes[is_labelled]
        by_recording = None if groups is None else encode_groups(groups, source.n_series)
        groups = group_windows(windows.owners, classes, by_recording)
        self.set_estimator(self.estimator.clone().fit(windows, labels[classes], groups))

    def set_estimator(self, fitted: WordClassifier) -> None:
        """Become the fitted classifier, be it from training or from a file.

        :meta private:
        """
        self.estimator_ = fitted
        self.set_schema(fitted.get_schema())

    def windows(self, X: Any) -> WindowSource:
        """Return the windows by which some recordings are predicted.

        :meta private:
        """
        return self._windows(self._open(X))

    def stretch_probabilities(self, x: Any) -> tuple[np.ndarray, np.ndarray]:
        """Cut a recording wherever a window starts or stops.

        Return those edges, and for each stretch between two the mean probabilities of its windows.

        :meta private:
        """
        source = self._open_one(x)
        windows = self._windows(source)
        proba = self.estimator_.predict_proba(windows)
        starts, stops = windows.starts, windows.starts + windows.lengths
        # Padding goes with the last window.
        edges = np.append(np.union1d(starts, stops[:-1]), source.lengths[0])
        # The windows over a stretch are a run of them, as both their starts and their stops ascend.
        firsts = np.searchsorted(stops[:-1], edges[:-1], side="right")
        lasts = np.searchsorted(starts, edges[:-1], side="right")
        sums = np.vstack([np.zeros(proba.shape[1]), proba.cumsum(axis=0)])
        return edges, ((sums[lasts] - sums[firsts]) / (lasts - firsts)[:, None]).clip(0, 1)

    def _scores(self, source: Source) -> np.ndarray:
        windows = self._windows(source)
        proba = windows.means_by_recording(softmax(self.estimator_._scores(windows), axis=1))
        return np.log(proba.clip(min=np.finfo(float).tiny))

    def timeline(self, x: Any) -> pd.DataFrame:
        """Label one recording from its start to its end.

        A time step gets the likeliest label by the mean probabilities of the windows that hold it.

        Parameters
        ----------
        x : (time,) or (channel, time) array, or a DataFrame with time down its rows
            The recording.

        Returns
        -------
        DataFrame
            A row for each run of one label: `start` and `stop`, as in a slice; `label`; and
            `probability`, that label's mean over the run.
        """
        source = self._open_one(x)
        edges, proba = self.stretch_probabilities(source)
        likeliest = proba.argmax(axis=1)
        follows_gap = np.isin(edges[:-1], cut_at_breaks(source.breaks(0), 0, edges[-1]))
        firsts = np.flatnonzero((np.diff(likeliest, prepend=-1) != 0) | follows_gap)
        sizes = np.diff(edges).clip(min=1)
        totals, lengths = (np.add.reduceat(a, firsts) for a in (proba.max(axis=1) * sizes, sizes))
        return pd.DataFrame(
            {
                "start": edges[firsts],
                "stop": np.append(edges[firsts[1:]], edges[-1]),
                "label": self.classes_[likeliest[firsts]],
                "probability": totals / lengths,
            }
        )

    def plot_timeline(self, x: Any, rate: float | None = None) -> "Axes":
        """Draw a recording with the labels of its `timeline` as bands. Needs the `plot` extra.

        With `rate`, the samples in a second, time is in seconds.
        """
        from tsdiscrim.explanation.timeline_plot import plot_timeline

        source = self._open_one(x)
        (series,), runs = source.in_memory(), self.timeline(source)
        return plot_timeline(series, runs, self.classes_.tolist(), self.channel_names_, rate)

    def explain(
        self, x: Any, label: Any = None, versus: Any = None, start: int = 0, stop: int | None = None
    ) -> Explanation:
        """Trace the mean score of the windows in ``x[..., start:stop]`` back to its points.

        The evidence, the spans and the plot count time steps from the start of the recording.
        `label` and `versus` are as for the other classifiers.
        """
        source = self._open_one(x)
        length = int(source.lengths[0])
        stop = length if stop is None else check_integer("stop", stop, 1, length)
        start = check_integer("start", start, 0, max(stop - 1, 0))
        windows = self._windows(source, stretch=slice(start, stop))
        return self.estimator_.explain_windows(windows, label, versus)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the mean over the recordings of the share that is predicted right.

        That is 0 or 1 for a recording with one label, and else the share of its labelled steps.
        A recording without any label does not count.
        """
        if self._is_vectorized or all(np.size(own) == 1 for own in y):
            return super().score(X, y, sample_weight)
        source, shares = self._open(X), {}
        steps = StepLabels.of(y, source)
        for number, codes in enumerate(steps.codes):
            if not (is_labelled := codes != UNLABELLED).any():
                continue
            runs = self.timeline(source.subset(np.array([number]), Workers()))
            predicted = runs["label"].to_numpy().repeat(runs["stop"] - runs["start"])[: len(codes)]
            shares[number] = np.mean(predicted[is_labelled] == steps.labels[codes[is_labelled]])
        weights = align(sample_weight, source.ids, "sample_weight")
        weights = None if weights is None else np.asarray(weights)[list(shares)]
        return float(np.average(list(shares.values()), weights=weights))

    def novelty(self, X: Any) -> np.ndarray:
        """Return the mean novelty of each recording's windows, if the estimator measures it."""
        windows = self.windows(X)
        return windows.means_by_recording(self.estimator_.novelty(windows))

    def channel_importance(self, X: Any) -> pd.Series:
        """Return each channel's share in the evidence for the windows of X. They sum to 1."""
        windows = self.windows(X)
        return self.estimator_.channel_importance(windows)

    def _windows(
        self, source: Source, step: int | None = None, stretch: slice | None = None
    ) -> WindowSource:
        """Cut recordings into windows, which leave no gaps unless a step is given."""
        window, own_step = check_sliding(self.window, self.step)
        step = step or min(own_step, window)
        return WindowSource.over(source, window, step, self._workers(), stretch or slice(0, None))

    def _workers(self) -> Workers:
        if not isinstance(self.estimator, WordClassifier):
            raise ValueError(
                f"estimator must be a classifier of tsdiscrim, not {self.estimator!r}."
            )
        return (self.estimator_ if self.is_fitted else self.estimator)._workers()

    def _has_several_targets(self, y: Any) -> bool:
        # Otherwise, a row of labels is those of a recording's time steps.
        return isinstance(y, pd.DataFrame) and 1 < y.shape[1] < self.window

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        return [
            {"estimator": WordRidge(8, random_state=0), "window": 10},
            {"estimator": SAXVSM(4, 2, 3), "window": 8, "step": 3},
        ]


def check_sliding(window: Any, step: Any) -> tuple[int, int]:
    """Return the window and the step in use."""
    window = check_integer("window", window, 1, MAX_LENGTH)
    step = max(window // 2, 1) if step is None else check_integer("step", step, 1, MAX_LENGTH)
    return window, step
