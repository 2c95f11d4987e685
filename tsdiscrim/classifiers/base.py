"""What all four classifiers are: linear in their words, and so explainable."""

from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.utils.metaestimators import available_if

from tsdiscrim.classifiers.classifier import Classifier
from tsdiscrim.data.copies import group_copies
from tsdiscrim.data.labels import (
    FOR_NUMBERS,
    FitTargets,
    class_weights,
    look_measured,
    make_targets,
    usable_groups,
)
from tsdiscrim.data.ranges import Ranges
from tsdiscrim.data.schema import Schema
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.data.windows import WindowSource
from tsdiscrim.estimators.assessment import Assessment, complain, score_within
from tsdiscrim.explanation.attribution import Scorer, attribute, mean_spectra, strongest_words
from tsdiscrim.explanation.explanation import Explanation
from tsdiscrim.explanation.patterns import find_patterns, top_columns
from tsdiscrim.fitting.false_alarms import HeldOut, warn_of_false_alarms
from tsdiscrim.fitting.guarding import fit_ranges
from tsdiscrim.support.checks import MAX_VOCABULARY, check_choice, check_integer
from tsdiscrim.support.threads import Workers
from tsdiscrim.support.warning import FitWarning, warn
from tsdiscrim.views.novelty import Novelty

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_EXAMPLES = 50
_MAX_TRACED = 200


class Fit(NamedTuple):
    """All that a classifier has learnt."""

    scorer: Scorer
    intercept: np.ndarray
    """Before any class weights."""
    attributes: dict[str, Any]
    """The fitted attributes that only this kind of classifier has."""
    held_out: HeldOut | None = None
    """Only straight from training."""
    ranges: Ranges | None = None
    """None if they are not checked."""


class WordClassifier(Classifier):
    """A classifier whose scores are ``features @ coef_.T + intercept_``, with a feature a word."""

    _tags: ClassVar[dict[str, Any]] = {"capability:class_weight": True}

    class_weight: Any
    check_range: bool
    intercept_: np.ndarray
    _measures_novelty: ClassVar[bool] = False
    _learnt: Fit
    _log_priors: np.ndarray

    def _learn(self, source: Source, targets: FitTargets, workers: Workers) -> Fit:
        """Check the parameters, and carry out the method."""
        raise NotImplementedError

    def _train(self, source: Source, given: Targets, groups: Any) -> None:
        labels, classes = given.classes()
        groups = usable_groups(classes, source.groups) if groups is None else groups
        targets = group_copies(source, make_targets(labels, classes, groups))
        weights = class_weights(self.class_weight, labels, targets.sizes)  # before the long work
        check_choice("check_range", self.check_range, (False, True))
        fit = self._learn(source, targets, self._workers())
        if self.check_range:
            fit = fit._replace(ranges=fit_ranges(source, targets, fit.scorer.scores))
        if fit.held_out is not None:
            warn_of_false_alarms(fit.held_out, weights, labels, targets.sizes)
        if look_measured(labels) and np.median(targets.sizes) < 2:
            warn(f"Most of the {len(labels)} labels occur only once. {FOR_NUMBERS}", FitWarning)
        if len(labels) == 1:
            message = f"Only a single label is in y, so {type(self).__name__} always predicts it."
            warn(message, FitWarning)
        self._set_fit(Schema.of(source), labels, targets.sizes, fit._replace(held_out=None))

    def _set_fit(self, schema: Schema, labels: np.ndarray, sizes: np.ndarray, fit: Fit) -> None:
        """Become the fitted classifier, be it from training or from a file."""
        weights = class_weights(self.class_weight, labels, sizes)
        priors = sizes * weights
        self._learnt = fit
        self._fitted_class_weight = copy(self.class_weight)  # the caller may change a dict
        self._log_priors = np.log(priors) - np.log(priors.sum())
        self.coef_ = fit.scorer.coef
        self.intercept_ = fit.intercept + np.log(weights)
        for name, value in fit.attributes.items():
            setattr(self, name, value)
        self._set_classes(labels, sizes)
        self._set_schema(schema)

    def _fitted_arguments(self) -> dict[str, Any]:
        """Return the constructor's arguments, with the class weights that the fit used."""
        return self.get_params() | {"class_weight": self._fitted_class_weight}

    def _assess(self, source: Source) -> Assessment:
        found, _ = self._assess_words(source)
        if (novelty := self._get_novelty()) is None:
            return found
        weighting = self.intercept_ - self._learnt.intercept  # novelty is ranked without it
        answered = np.flatnonzero(found.is_answered)
        doubt = novelty.judge_batch(source, answered, lambda rows: found.scores[rows] - weighting)
        return found._replace(doubt=doubt)

    def _assess_words(self, source: Source) -> tuple[Assessment, np.ndarray]:
        """Also return which series are scored by their words. The others score the log priors."""
        ranges = self._learnt.ranges
        scores, is_outside = score_within(source, self._learnt.scorer.scores, ranges)
        is_wordless = np.logical_and.reduce(scores == 0, axis=1)
        is_read = ~(is_outside | is_wordless)
        scores = np.where(is_read[:, None], scores + self.intercept_, self._log_priors)
        is_wordless &= self.n_classes_ > 1  # a single class needs no words
        complaint = complain(source, ranges, is_outside, is_wordless, "the class priors")
        is_answered = ~(is_outside | is_wordless) | (ranges is None)
        return Assessment(scores, is_answered, complaint), is_read

    def _get_novelty(self) -> Novelty | None:
        return self._learnt.attributes.get("novelty_")

    @available_if(lambda self: self._measures_novelty)
    def novelty(self, X: Any) -> np.ndarray:
        """Return for each series the share of held-out training series that look more usual.

        Series like those in training spread evenly from 0 to 1. Near 1, distrust the prediction;
        one outside the training range has 1. Only `WordRidge` and `DiscriminativeVSM` measure it.
        """
        source, fit = self._open(X), self._learnt
        if (novelty := self._get_novelty()) is None:
            raise ValueError(
                "This model is from a version-1 file, which lacks what novelty needs; it needs "
                "refitting for this."
            )
        ranks, is_outside = score_within(
            source, lambda p: novelty.rank(p, fit.scorer.scores(p) + fit.intercept), fit.ranges
        )
        return np.where(is_outside, 1.0, ranks)

    def explain(self, x: Any, label: Any = None, versus: Any = None) -> Explanation:
        """Trace one class's score for one series back to its points.

        Parameters
        ----------
        x : (time,) or (channel, time) array, or a DataFrame with time down its rows
            The series.
        label : optional
            The class to explain; by default the predicted one.
        versus : optional
            Another class. What is traced is then the margin of `label` over that one.
        """
        return self._explain_windows(WindowSource.whole(self._open_one(x)), label, versus)

    def _explain_windows(self, windows: WindowSource, label: Any, versus: Any) -> Explanation:
        """Explain the mean score of some windows of one series, at their places in that series."""
        scorer = self._learnt.scorer
        found, is_read = self._assess_words(windows)
        scores = found.warn().scores
        biases = np.where(is_read[:, None], self.intercept_, self._log_priors)
        likeliest = int(softmax(scores, axis=1).sum(axis=0).argmax())
        index = likeliest if label is None else self._class_index(label)

        # What is explained is direction @ scores: one score, or the margin between two.
        direction = np.full(self.n_classes_, -1.0 if self.n_classes_ == 2 else 0.0)
        if versus is not None:
            rival = self._class_index(versus)
            if rival == index:
                raise ValueError(
                    f"versus must be another class than the one explained, {versus!r}."
                )
            direction[rival] = -1
            versus = self.classes_.tolist()[rival]
        direction[index] = 1

        # The words of a window that is not answered add nothing.
        read = windows.only(is_read) if is_read.any() else windows
        attribution = attribute(scorer, read, direction * is_read.mean())
        return Explanation(
            label=self.classes_.tolist()[index],
            score=float(direction @ scores.mean(axis=0)),
            time=attribution.time,
            frequency=attribution.frequency,
            frequencies=scorer.frequencies,
            bias=float(direction @ biases.mean(axis=0) + attribution.usual),
            words=strongest_words(scorer, read, attribution.totals),
            series=windows.recordings[0].astype(np.float64),
            versus=versus,
            channel_names=self.channel_names_,
            spectrum=mean_spectra(scorer, windows),
            stretch=(int(windows.starts[0]), int(windows.starts[-1] + windows.lengths[-1])),
            times=windows.first_clock.stamped_times,
            rate=windows.first_clock.hertz or self.rate_,
        )

    def channel_importance(self, X: Any) -> pd.Series:
        """Return each channel's share in the evidence for the predictions of X. They sum to 1.

        A channel's evidence in a series is the size of what its words add, all together, to the
        predicted class's lead over the average class. Up to 200 series, evenly spread, are traced.
        """
        source = self._open(X)
        totals = np.zeros(self.n_channels_)
        rows = np.linspace(0, source.n_series - 1, min(source.n_series, _MAX_TRACED)).astype(int)
        for batch in source.batches(rows):
            series = source.subset(batch, Workers())
            assessment, is_read = self._assess_words(series)
            for row in np.flatnonzero(is_read).tolist():
                index = assessment.scores[row].argmax()
                direction = (np.arange(self.n_classes_) == index) - 1 / self.n_classes_
                found = attribute(self._learnt.scorer, WindowSource.whole(series, row), direction)
                totals += np.abs(found.time.sum(axis=1) + found.frequency.sum(axis=1))
        shares = totals / totals.sum() if totals.any() else np.full(len(totals), 1 / len(totals))
        return pd.Series(shares, self.channel_names_, name="importance").rename_axis("channel")

    def top_words(self, label: Any, k: int = 10) -> pd.DataFrame:
        """Tabulate up to k words that speak most for a class.

        Returns
        -------
        DataFrame
            `word`, `view` and `channel` (the first, if the view reads several); `weight`, by which
            the word's coefficient for this class exceeds that for any other; if the model has a
            class-word table, `series_inside` and `series_outside`: how many training series hold
            the word; and `band`: for a word from the spectrum, the lowest and highest frequency
            that it reads, in cycles per time step.
        """
        index = self._class_index(label)
        columns, weights = top_columns(self.coef_, index, check_integer("k", k, 1, MAX_VOCABULARY))
        names = list(map(self._learnt.scorer.name, columns))
        rows = [(name.word, name.view, name.channel) for name in names]
        frame = pd.DataFrame(rows, columns=["word", "view", "channel"]).assign(weight=weights)
        if hasattr(self, "table_"):
            series_counts = self.table_.series_counts[:, columns]
            frame["series_inside"] = series_counts[index]
            frame["series_outside"] = series_counts.sum(axis=0) - series_counts[index]
        return frame.assign(band=pd.Series([name.band for name in names], dtype=object))

    def plot_top_words(
        self,
        label: Any,
        X: Any,
        y: Any,
        k: int = 3,
        axes: "Sequence[Axes] | None" = None,
        rate: float | None = None,
    ) -> "list[Axes]":
        """Draw a class's top k words, each on a series of that class from (X, y) or its spectrum.

        Needs the `plot` extra. `axes`, if given, are k axes to draw on. With `rate`, or the
        rate of the training data, the axes are in seconds and hertz.
        """
        from tsdiscrim.explanation.plots import plot_patterns

        index = self._class_index(label)
        source = self._open(X)
        labels, classes = self._read_targets(y, source).classes()
        rows = np.flatnonzero((labels == self.classes_[index])[classes])[:_MAX_EXAMPLES]
        # Some words are in none of the examples, so try more than k.
        columns, _ = top_columns(self.coef_, index, 20 * check_integer("k", k, 1, 100))
        examples = ((row, source.take(np.array([row]))) for row in rows)
        patterns = find_patterns(self._learnt.scorer, columns, examples, k)
        if not patterns:
            raise ValueError(f"No series of class {label!r} in X holds one of its top words.")
        return plot_patterns(patterns, label, self.channel_names_, axes, rate or self.rate_)
