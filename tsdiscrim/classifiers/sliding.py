"""Any of the classifiers, on windows that slide along whole recordings."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from tsdiscrim.classifiers.base import WordClassifier
from tsdiscrim.classifiers.classifier import Classifier
from tsdiscrim.classifiers.sax_vsm import SAXVSM
from tsdiscrim.classifiers.sound import SoundClassifier
from tsdiscrim.classifiers.word_ridge import WordRidge
from tsdiscrim.data.frames import align
from tsdiscrim.data.source import Source
from tsdiscrim.data.steps import UNLABELLED, StepLabels
from tsdiscrim.data.targets import Targets, read_step_labels
from tsdiscrim.data.windows import (
    Windowing,
    WindowSource,
    check_events_fit,
)
from tsdiscrim.estimators.assessment import Assessment
from tsdiscrim.events.paths import extend_transitions, learn_transitions
from tsdiscrim.events.scores import Comparison, tabulate_events
from tsdiscrim.events.stretches import Decoder, ScoredWindows
from tsdiscrim.events.timeline import Timeline
from tsdiscrim.events.trackers import GuessTracker, RunTracker, StretchTracker
from tsdiscrim.explanation.explanation import Explanation
from tsdiscrim.streaming.stream import Stream, Tracker
from tsdiscrim.support.checks import (
    MAX_STEPS,
    check_choice,
    check_integer,
    check_probability,
)
from tsdiscrim.support.threads import Workers
from tsdiscrim.wrappers.sliding import Assess, Sliding

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LAG_WINDOWS = 8


class SlidingClassifier(Sliding[WordClassifier | SoundClassifier], Classifier):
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
    has_changes_ : bool
        Whether labels changed within a training recording. Then use `timeline`, not `predict`.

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

    _wraps = (WordClassifier, SoundClassifier)
    _wraps_in_words = "a classifier of tsdiscrim"
    moves_: np.ndarray | None

    @property
    def _windowing(self) -> Windowing:
        return super()._windowing.without_skips()  # every step needs a label

    def _read_targets(self, y: Any, source: Source) -> Targets:
        return read_step_labels(y, source)

    def _read_training_targets(self, y: Any, source: Source) -> Targets:
        targets = self._read_targets(y, source)
        _, of_windows = self._label(source, targets)
        steps = StepLabels(targets.labels, targets.steps(source.lengths))
        check_events_fit(steps, of_windows.values, self.window)
        return targets

    def _train(self, source: Source, targets: Targets, groups: Any) -> None:
        super()._train(source, targets, groups)
        steps = StepLabels(targets.labels, targets.steps(source.lengths))
        codes = steps.among(self.classes_)
        self.moves_ = learn_transitions(codes, self.n_classes_, self._windowing.step)
        self.has_changes_ = steps.has_changes()

    def _adapted(self, source: Source, targets: Targets) -> Self:
        adapted = self.clone()
        adapted._wrap(self.estimator_._adapted(*self._label(source, targets)))
        adapted.moves_ = None
        if self.moves_ is not None:
            places = np.searchsorted(adapted.classes_, self.classes_)
            adapted.moves_ = extend_transitions(self.moves_, places, adapted.n_classes_)
        steps = StepLabels(targets.labels, targets.steps(source.lengths))
        adapted.has_changes_ = self.has_changes_ or steps.has_changes()
        return adapted

    def _decode(self, x: Any, smooth: bool = True, novelty: bool = False) -> Timeline:
        """Return a class for each stretch of one recording."""
        source = self._open_one(x)
        windows = self._windows(source)
        values = self._measurer(self._assess_whole, novelty)(windows)
        scored = ScoredWindows(windows.starts, windows.starts + windows.lengths, values)
        length = int(source.lengths[0])
        decoder = self._decoder(smooth)
        if (tail := decoder.dead_tail(scored, length)) is not None:
            scored = scored.followed_by(tail)
        return Timeline.decode(scored, source.clock(0).edges(0, length), decoder)

    def _measurer(self, assess: Assess, novelty: bool) -> Callable[[WindowSource], np.ndarray]:
        """Return what gives windows' probabilities, NaN for no answer, and perhaps novelty."""
        if novelty:
            self._check_novelty()
        return partial(_measure, assess, self.estimator_.novelty if novelty else None)

    def _decoder(self, smooth: bool) -> Decoder:
        """Return what turns the windows' probabilities into labels."""
        check_choice("smooth", smooth, (False, True))
        log_transitions = np.log(self.moves_) if smooth and self.moves_ is not None else None
        may_abstain = self._core._learnt.ranges is not None
        window, step, _ = self._windowing
        priors = self.class_sizes_ / self.class_sizes_.sum()
        return Decoder(self.classes_, priors, window, step, log_transitions, may_abstain)

    def _assess(self, source: Source) -> Assessment:
        windows = self._windows(source)
        found = self.estimator_._assess(windows)
        proba, is_answered = found.by_recording(windows, softmax(found.scores, axis=1))
        scores = np.log(proba.clip(min=np.finfo(float).tiny))
        return found._replace(scores=scores, is_answered=is_answered)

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
            likeliest label by the mean probabilities of the windows that hold it.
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
            `probability`, that label's mean over the run. If the recording has a clock or a rate,
            `start_time` and `end_time` are those of the run's first and last step. Where the
            windows are `unanswered`, the label is None and the probability NaN.
        """
        check_probability("min_probability", min_probability)
        if min_duration is not None:
            check_integer("min_duration, in time steps,", min_duration, 0, MAX_STEPS)
        source = self._open_one(x)
        timeline = self._decode(source, smooth, novelty)
        if min_duration:
            timeline = timeline.without_short_runs(min_duration)
        return source.clock(0).with_times(timeline.runs(min_probability).to_frame(self.classes_))

    _timeline = timeline

    @property
    def _prefers_timeline(self) -> bool:
        return self.has_changes_  # the mean of a recording's windows would hide its events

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
        return self._stream(StretchTracker, lag, smooth, novelty)

    def _live(
        self,
        lag: int | None = None,
        smooth: bool = True,
        novelty: bool = False,
        min_probability: float | None = None,
        now: bool = False,
    ) -> Stream:
        """Return a stream whose rows are whole runs, or else for `now` the changes of its guess."""
        check_probability("min_probability", min_probability)
        if now and (min_probability is not None or novelty):
            raise ValueError(
                "--min-probability and --novelty are of whole runs, and not for --now."
            )
        tracker = GuessTracker if now else partial(RunTracker, min_probability=min_probability or 0)
        return self._stream(tracker, lag, smooth, novelty)

    def _stream(
        self, make_tracker: Callable[..., Tracker], lag: int | None, smooth: bool, novelty: bool
    ) -> Stream:
        check = self._input_check()
        decoder = self._decoder(smooth)
        if lag is None:
            lag = 0 if decoder.log_transitions is None else _LAG_WINDOWS * decoder.window
        lag = check_integer("lag, in time steps,", lag, 0, MAX_STEPS)
        buffer, assess = self._start_live(patience=lag)
        tracker = make_tracker(self._measurer(assess, novelty), decoder, buffer, lag, novelty)
        return Stream(check, tracker, lag)

    def plot_timeline(
        self, x: Any, rate: float | None = None, y: Any = None, **options: Any
    ) -> "Axes":
        """Draw a recording under the labels of its `timeline`. Needs the `plot` extra.

        Time is that of the recording's clock, or else in seconds by `rate` or the training's.
        `y` is the true label, or one for each time step. The `options` go to `timeline`. The first
        channel's axes are returned.
        """
        source = self._open_one(x)
        return self._draw(source, self.timeline(source, **options), y, rate)

    def _draw(self, x: Any, runs: pd.DataFrame, y: Any, rate: float | None = None) -> "Axes":
        from tsdiscrim.explanation.timeline_plot import plot_timeline

        source = self._open_one(x)
        truth = None if y is None else StepLabels.of([y], source).runs(0)
        shown = self._as_recording(source)
        return plot_timeline(shown, runs, truth, self.classes_.tolist(), rate or self.rate_)

    def explain(
        self, x: Any, label: Any = None, versus: Any = None, start: Any = 0, stop: Any = None
    ) -> Explanation:
        """Trace the mean score of the windows in ``x[..., start:stop]`` back to its points.

        The evidence, the spans and the plot count time steps from the start of the recording.
        `start` and `stop` are such steps if they are whole numbers, and else times on its clock:
        floats, dates or their text. `label` and `versus` are as for the other classifiers.
        """
        return self.estimator_._explain_windows(
            self._windows_between(x, start, stop), label, versus
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the mean over the recordings of the share that is predicted right.

        That is 0 or 1 for a recording with one label, and else the share of its labelled steps.
        A recording without any label does not count.
        """
        if self._is_vectorized:
            return super().score(X, y, sample_weight)
        source = self._open(X)
        if not (targets := self._read_targets(y, source)).per_step:
            return super().score(source, y, sample_weight)
        comparisons, _ = self._compare(source, targets)
        shares = [pieces.n_right / pieces.sizes.sum() for pieces in comparisons.values()]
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
        source = self._open(X)
        comparisons, labels = self._compare(source, self._read_targets(y, source))
        counts = np.sum([each.count_events(len(labels)) for each in comparisons.values()], axis=0)
        return tabulate_events(counts, labels, background)

    def _compare(self, source: Source, targets: Targets) -> tuple[dict[int, Comparison], list[Any]]:
        """Compare each recording that has labels with its timeline. Also return all labels."""
        known = self.classes_.tolist()
        labels = list(dict.fromkeys([*targets.labels.tolist(), *known]))
        as_truth = np.array(list(map(labels.index, known)))
        comparisons = {}
        for number, truth in enumerate(targets.steps(source.lengths)):
            if truth.max(initial=UNLABELLED) != UNLABELLED:
                timeline = self._decode(source.subset(np.array([number]), Workers()))
                comparisons[number] = Comparison.of(timeline, truth, as_truth)
        return comparisons, labels

    def novelty(self, X: Any) -> np.ndarray:
        """Return the mean novelty of each recording's windows, if the estimator measures it."""
        windows = self._windows(X)
        return windows.means_by_recording(self.estimator_.novelty(windows))

    def channel_importance(self, X: Any) -> pd.Series:
        """Return each channel's share in the evidence for the windows of X. They sum to 1."""
        windows = self._windows(X)
        return self.estimator_.channel_importance(windows)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        return [
            {"estimator": WordRidge(8, random_state=0), "window": 10},
            {"estimator": SAXVSM(4, 2, 3), "window": 8, "step": 3},
        ]


def _measure(
    assess: Assess,
    novelty: Callable[[WindowSource], np.ndarray] | None,
    windows: WindowSource,
) -> np.ndarray:
    proba = assess(windows).probabilities()
    return proba if novelty is None else np.column_stack([proba, novelty(windows)])
