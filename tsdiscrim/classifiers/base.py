"""What all four classifiers are: linear in their words, and so explainable."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from tsdiscrim.classifiers.adapter import Adapter, Schema, schema_of
from tsdiscrim.data.containers import collect_one
from tsdiscrim.data.frames import align
from tsdiscrim.data.labels import Targets, class_weights, encode_labels, make_targets
from tsdiscrim.data.source import Source
from tsdiscrim.data.windows import WindowSource
from tsdiscrim.explanation.attribution import Scorer, attribute, mean_spectra, strongest_words
from tsdiscrim.explanation.explanation import Explanation
from tsdiscrim.explanation.patterns import find_patterns, top_columns
from tsdiscrim.support.checks import MAX_VOCABULARY, check_integer
from tsdiscrim.support.threads import Workers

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
    """The fitted attributes that are its own."""


class WordClassifier(Adapter):
    """A classifier whose scores are ``features @ coef_.T + intercept_``, with a feature a word."""

    class_weight: Any
    intercept_: np.ndarray
    _learnt: Fit
    _log_priors: np.ndarray

    def _learn(self, source: Source, targets: Targets, workers: Workers) -> Fit:
        """Check the parameters, and carry out the method."""
        raise NotImplementedError

    def _train(self, source: Source, y: Any, groups: Any) -> None:
        labels, classes = encode_labels(y, source.n_series)
        targets = make_targets(labels, classes, groups)
        class_weights(self.class_weight, labels, targets.sizes)  # refused before the long work
        schema = Schema(labels, targets.sizes, source.n_channels, source.names)
        install(self, schema, self._learn(source, targets, self._workers()))

    def _scores(self, source: Source) -> np.ndarray:
        scores = np.concatenate(list(source.map(self._learnt.scorer.scores, "scoring")))
        return scores + self._biases(scores)

    def _biases(self, word_scores: np.ndarray) -> np.ndarray:
        """Return the rest of each score: the intercept, or the log priors if no word is usable."""
        wordless = np.logical_and.reduce(word_scores == 0, axis=1)
        if np.count_nonzero(wordless) and self.n_classes_ > 1:
            warnings.warn(
                f"{wordless.sum()} of {len(wordless)} series had no usable word (all missing, too "
                "short, or only unseen words) and got the class priors.",
                stacklevel=4,
            )
        return np.where(wordless[:, None], self._log_priors, self.intercept_)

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
        source = self._open(collect_one(x, schema_of(self).names))
        return explain_windows(self, WindowSource.whole(source), label, versus)

    def channel_importance(self, X: Any) -> pd.Series:
        """Return each channel's share in the evidence for the predictions of X. They sum to 1.

        A channel's evidence in a series is the size of what its words add, all together, to the
        predicted class's lead over the average class. Up to 200 series, evenly spread, are traced.
        """
        source, totals = self._open(X), np.zeros(self.n_channels_)
        rows = np.linspace(0, source.n_series - 1, min(source.n_series, _MAX_TRACED)).astype(int)
        for batch in source.batches(rows):
            series = source.subset(batch, Workers())
            for row, index in enumerate(self._scores(series).argmax(axis=1)):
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
        index = class_index(self, label)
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

        Needs the `plot` extra. `axes`, if given, are k axes to draw on. With `rate`, the samples
        in a second, the axes are in seconds and hertz.
        """
        from tsdiscrim.explanation.plots import plot_patterns

        index, source = class_index(self, label), self._open(X)
        labels, classes = encode_labels(align(y, source.ids, "y"), source.n_series)
        rows = np.flatnonzero((labels == self.classes_[index])[classes])[:_MAX_EXAMPLES]
        # Some words are in none of the examples, so try more than k.
        columns, _ = top_columns(self.coef_, index, 20 * check_integer("k", k, 1, 100))
        examples = ((row, source.take(np.array([row]))) for row in rows)
        patterns = find_patterns(self._learnt.scorer, columns, examples, k)
        if not patterns:
            raise ValueError(f"No series of class {label!r} in X holds one of its top words.")
        return plot_patterns(patterns, label, self.channel_names_, axes, rate)


def install(model: WordClassifier, schema: Schema, fit: Fit) -> None:
    """Make a classifier the fitted one, be it from training or from a file."""
    weights = class_weights(model.class_weight, schema.labels, schema.class_sizes)
    priors = schema.class_sizes * weights
    model._learnt, model._log_priors = fit, np.log(priors) - np.log(priors.sum())
    model.coef_, model.intercept_ = fit.scorer.coef, fit.intercept + np.log(weights)
    for name, value in fit.attributes.items():
        setattr(model, name, value)
    model._adopt_schema(schema)


def fit_of(model: WordClassifier) -> Fit:
    """Return what `install` was given."""
    return model._learnt


def class_index(model: Adapter, label: Any) -> int:
    """Return the place of a label among a fitted model's classes."""
    labels = schema_of(model).labels.tolist()
    if label not in labels:
        raise ValueError(f"The label {label!r} is none of {labels}.")
    return labels.index(label)


def explain_windows(
    model: WordClassifier, windows: WindowSource, label: Any, versus: Any
) -> Explanation:
    """Explain the mean score of some windows of one series, in that series' own positions."""
    scorer, (series,), n_classes = model._learnt.scorer, windows.recordings, model.n_classes_
    word_scores = np.concatenate(list(windows.map(scorer.scores, "scoring")))
    biases = model._biases(word_scores)
    likeliest = int(softmax(word_scores + biases, axis=1).sum(axis=0).argmax())
    index = likeliest if label is None else class_index(model, label)
    direction = np.full(n_classes, -1.0 if n_classes == 2 else 0.0)
    if versus is not None:
        if (rival := class_index(model, versus)) == index:
            raise ValueError(f"versus must be another class than the one explained, {versus!r}.")
        direction[rival], versus = -1, model.classes_.tolist()[rival]
    direction[index] = 1

    found = attribute(scorer, windows, direction)
    return Explanation(
        label=model.classes_.tolist()[index],
        score=float(direction @ (word_scores + biases).mean(axis=0)),
        time=found.time,
        frequency=found.frequency,
        frequencies=scorer.frequencies,
        bias=float(direction @ biases.mean(axis=0) + found.usual),
        words=strongest_words(scorer, windows, found.totals),
        series=series.astype(np.float64),
        versus=versus,
        channel_names=model.channel_names_,
        spectrum=mean_spectra(scorer, windows),
        stretch=(int(windows.starts[0]), int(windows.starts[-1] + windows.lengths[-1])),
    )
