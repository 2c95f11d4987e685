"""Any of the classifiers, on windows that slide along whole recordings."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import softmax

from tsdiscrim.classifiers.adapter import Adapter
from tsdiscrim.classifiers.base import WordClassifier
from tsdiscrim.classifiers.sax_vsm import SAXVSM
from tsdiscrim.classifiers.sound import SoundClassifier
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
from tsdiscrim.events.paths import learn_moves
from tsdiscrim.events.samples import SampleReader
from tsdiscrim.events.scores import Comparison, tabulate_events
from tsdiscrim.events.stream import LAG_WINDOWS, Stream
from tsdiscrim.events.stretches import Decoder, ScoredWindows
from tsdiscrim.events.timeline import Timeline
from tsdiscrim.explanation.explanation import Explanation
from tsdiscrim.support.checks import (
    MAX_LENGTH,
    MAX_STEPS,
    check_choice,
    check_integer,
    check_probability,
)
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
    estimator : WordRidge, DiscriminativeVSM, SAXVSM, VLWEA or SoundClassifier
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
    moves_ : (class, class) array, or None
        The probability that a row's class is followed by a column's one step later. A model from
        a file of version 2 has none.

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

    def __init__(
        self, estimator: WordClassifier | SoundClassifier, window: int, step: int | None = None
    ) -> None:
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
        learnt = labels[np.unique(classes)]
        moves = learn_moves(steps.among(learnt), len(learnt), self.get_sizes()[1])
        del steps  # a byte for each time step, which the fit can use
        self.set_estimator(self.estimator.clone().fit(windows, labels[classes], groups), moves)

    def set_estimator(
        self, fitted: WordClassifier | SoundClassifier, moves: np.ndarray | None
    ) -> None:
        """Become the fitted classifier, be it from training or from a file.

        :meta private:
        """
        self.estimator_ = fitted
        self.moves_ = moves
        self.set_schema(fitted.get_schema())

    def windows(self, X: Any) -> WindowSource:
        """Return the windows by which some recordings are predicted.

        :meta private:
        """
        return self._windows(self._open(X))

    def decode(self, x: Any, smooth: bool = True, novelty: bool = False) -> Timeline:
        """Return a class for each stretch of one recording.

        :meta private:
        """
        source = self._open_one(x)
        windows = self._windows(source)
        values = self._measurer(novelty)(windows)
        scored = ScoredWindows(windows.starts, windows.starts + windows.lengths, values)
        cuts = cut_at_breaks(source.breaks(0), 0, int(source.lengths[0]))
        return Timeline.decode(scored, cuts, self._decoder(smooth))

    def _measurer(self, novelty: bool) -> Callable[[WindowSource], np.ndarray]:
        """Return what gives windows' probabilities, followed by their novelty if it is wanted."""
        fitted = self.estimator_
        if not novelty:
            return fitted.predict_proba
        if not hasattr(fitted, "novelty"):
            raise ValueError("Only WordRidge and DiscriminativeVSM measure novelty.")
        return lambda own: np.column_stack([fitted.predict_proba(own), fitted.novelty(own)])

    def _decoder(self, smooth: bool) -> Decoder:
        check_choice("smooth", smooth, (False, True))
        log_moves = np.log(self.moves_) if smooth and self.moves_ is not None else None
        priors = self.class_sizes_ / self.class_sizes_.sum()
        return Decoder(self.classes_, priors, *self.get_sizes(), log_moves)

    def _scores(self, source: Source) -> np.ndarray:
        windows = self._windows(source)
        proba = windows.means_by_recording(softmax(self.estimator_._scores(windows), axis=1))
        return np.log(proba.clip(min=np.finfo(float).tiny))

    def timeline(
        self,
        x: Any,
        smooth: bool = True,
        min_probability: float | None = None,
        min_duration: int | None = None,
        novelty: bool = False,
    ) -> pd.DataFrame:
        """Label one recording from its start to its end.

        Parameters
        ----------
        x : (time,) or (channel, time) array, or a DataFrame with time down its rows
            The recording.
        smooth : bool, default True
            Whether to follow the likeliest path, given `moves_`. Otherwise each time step gets the
            likeliest label by the mean probabilities of its own windows.
        min_probability : float, optional
            A run whose probability is lower gets the label None.
        min_duration : int, optional
            A run of fewer time steps joins the neighbour whose label is likelier there.
        novelty : bool, default False
            Whether to add a column with the mean novelty of each run.

        Returns
        -------
        DataFrame
            A row for each run of one label: `start` and `stop`, as in a slice; `label`; and
            `probability`, that label's mean over the run.
        """
        check_probability("min_probability", min_probability)
        if min_duration is not None:
            check_integer("min_duration, in time steps,", min_duration, 0, MAX_STEPS)
        timeline = self.decode(x, smooth, novelty)
        if min_duration:
            timeline = timeline.without_short_runs(min_duration)
        return timeline.runs(min_probability).to_frame(self.classes_)

    def stream(self, lag: int | None = None, smooth: bool = True, novelty: bool = False) -> Stream:
        """Start labelling a recording while it arrives.

        Parameters
        ----------
        lag : int, optional
            The time steps after which a label is final; by default eight windows. With one as long
            as the recording, the answers are those of `timeline`.
        smooth, novelty : bool
            As for `timeline`.
        """
        schema, decoder = self.get_schema(), self._decoder(smooth)
        if lag is None:
            lag = 0 if decoder.log_moves is None else LAG_WINDOWS * decoder.window
        return Stream(
            self._measurer(novelty),
            decoder,
            SampleReader(schema.n_channels, schema.names, self._prepare),
            check_integer("lag, in time steps,", lag, 0, MAX_STEPS),
            novelty,
            self._workers(),
        )

    def plot_timeline(
        self, x: Any, rate: float | None = None, y: Any = None, **options: Any
    ) -> "Axes":
        """Draw a recording under the labels of its `timeline`. Needs the `plot` extra.

        For sound, or with `rate`, the samples in a second, time is in seconds. `y` is the true
        label, or one for each time step. The `options` go to `timeline`. The first channel's axes
        are returned.
        """
        from tsdiscrim.explanation.timeline_plot import plot_timeline

        source = self._open_one(x)
        runs = self.timeline(source, **options)
        truth = None if y is None else StepLabels.of([y], source).runs(0)
        (series,) = source.in_memory()
        rate = getattr(self.estimator, "rate", None) if rate is None else rate
        return plot_timeline(series, runs, truth, self.classes_.tolist(), self.channel_names_, rate)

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
        source = self._open(X)
        comparisons, _ = self._compare(source, y)
        shares = [own.n_right / own.sizes.sum() for own in comparisons.values()]
        weights = align(sample_weight, source.ids, "sample_weight")
        weights = None if weights is None else np.asarray(weights)[list(comparisons)]
        return float(np.average(shares, weights=weights))

    def score_events(self, X: Any, y: Any, background: Any = None) -> pd.DataFrame:
        """Count how many of the true events the recordings' timelines find.

        An event is a run of one label, once unlabelled steps are taken out. A true and a predicted
        one are a hit if they share a quarter of their union; each is used once.

        Parameters
        ----------
        X, y
            Recordings and their labels, as for `fit`.
        background : label or list of labels, optional
            What is no event, such as rest.

        Returns
        -------
        DataFrame
            A row for each label: `true`, `predicted`, `hits`, `precision`, `recall` and `f1`.
        """
        comparisons, labels = self._compare(self._open(X), y)
        counts = np.sum([own.count_events(len(labels)) for own in comparisons.values()], axis=0)
        return tabulate_events(counts, labels, background)

    def _compare(self, source: Source, y: Any) -> tuple[dict[int, Comparison], list[Any]]:
        """Compare each recording that has labels with its timeline. Also return all labels."""
        steps, known = StepLabels.of(y, source), self.classes_.tolist()
        labels = list(dict.fromkeys([*steps.labels.tolist(), *known]))
        as_truth = np.array(list(map(labels.index, known)))
        comparisons = {}
        for number, truth in enumerate(steps.codes):
            if truth.max(initial=UNLABELLED) != UNLABELLED:
                timeline = self.decode(source.subset(np.array([number]), Workers()))
                comparisons[number] = Comparison.of(timeline, truth, as_truth)
        return comparisons, labels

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
        window, own_step = self.get_sizes()
        stretch = stretch or slice(0, None)
        return WindowSource.over(source, window, step or own_step, self._workers(), stretch)

    def get_sizes(self) -> tuple[int, int]:
        """Return the window, and the step by which windows are predicted: one that skips none.

        :meta private:
        """
        window, step = check_sliding(self.window, self.step)
        return window, min(step, window)

    def _prepare(self, X: Any) -> Any:
        return self.estimator._prepare(X) if isinstance(self.estimator, Adapter) else X

    def _workers(self) -> Workers:
        if not isinstance(self.estimator, WordClassifier | SoundClassifier):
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
