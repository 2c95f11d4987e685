"""What all four classifiers are: linear in their words, and so explainable."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tsdiscrim.classifiers.estimator import ChunkedClassifier
from tsdiscrim.data.containers import as_series
from tsdiscrim.data.labels import encode_labels
from tsdiscrim.data.panel import Panel
from tsdiscrim.explanation.explanation import Explanation, strongest_words, trace
from tsdiscrim.explanation.patterns import find_patterns
from tsdiscrim.support.arrays import largest
from tsdiscrim.support.checks import MAX_VOCABULARY, check_integer
from tsdiscrim.tables.table import ClassWordTable
from tsdiscrim.words.occurrences import Occurrences, WordName

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_EXAMPLES = 50


class WordClassifier(ChunkedClassifier):
    """A classifier whose scores are ``features @ coef_.T + intercept_``, with a feature a word."""

    coef_: np.ndarray
    table_: ClassWordTable

    def _locate(self, series: Panel) -> Occurrences:
        """Find the words of one series that have a column in `coef_`."""
        raise NotImplementedError

    def _name(self, column: int) -> WordName:
        """Spell the word in a column of `coef_`."""
        raise NotImplementedError

    def _usual_features(self, columns: np.ndarray) -> np.ndarray:
        """Return the features that speak for no class, in some columns."""
        return np.zeros(len(columns))

    def _frequencies(self) -> np.ndarray:
        """Return the frequencies that spectrum views read."""
        return np.empty(0)

    def explain(self, x: Any, label: Any = None) -> Explanation:
        """Trace one class's score for one series back to its points.

        Parameters
        ----------
        x : (time,) or (channel, time) array, or a DataFrame with time down its rows
            The series.
        label : optional
            The class to explain; by default the predicted one.
        """
        series = as_series(x[0] if getattr(x, "ndim", 0) == 3 and len(x) == 1 else x, "x")
        panel = self._open([series]).take(np.array([0]))
        word_scores = self._word_scores(panel)
        biases = self._biases(word_scores)[0]
        scores = word_scores[0] + biases
        index = int(scores.argmax()) if label is None else self._class_index(label)
        direction = np.zeros(self.n_classes_)
        direction[:] = -1 if self.n_classes_ == 2 else 0
        direction[index] = 1

        found = self._locate(panel)
        weights = sum(direction[c] * self.coef_[c, found.columns] for c in direction.nonzero()[0])
        usual = self._usual_features(found.columns) * weights
        amounts = found.features * weights - usual
        frequencies = self._frequencies()
        sizes = int(panel.lengths[0]), len(frequencies)
        time, frequency = trace(found, amounts, series, *sizes)
        return Explanation(
            label=self.classes_.tolist()[index],
            score=float(direction @ scores),
            time=time,
            frequency=frequency,
            frequencies=frequencies,
            bias=float(direction @ biases + usual.sum()),
            words=strongest_words(found, amounts, self._name, *sizes),
            series=series.astype(np.float64),
        )

    def top_words(self, label: Any, k: int = 10) -> pd.DataFrame:
        """Tabulate up to k words that speak most for a class.

        Returns
        -------
        DataFrame
            `word`, `view` and `channel`; `weight`, by which the word's coefficient for this class
            exceeds that for any other; and, if the model has a class-word table, `series_inside`
            and `series_outside`: how many training series hold the word.
        """
        index = self._class_index(label)
        columns, weights = self._top_columns(index, check_integer("k", k, 1, MAX_VOCABULARY))
        names = map(self._name, columns)
        rows = [(name.word, name.view, name.channel) for name in names]
        frame = pd.DataFrame(rows, columns=["word", "view", "channel"]).assign(weight=weights)
        if hasattr(self, "table_"):
            holders = self.table_.series_counts[:, columns]
            frame["series_inside"] = holders[index]
            frame["series_outside"] = holders.sum(axis=0) - holders[index]
        return frame

    def plot_top_words(
        self, label: Any, X: Any, y: Any, k: int = 3, axes: "Sequence[Axes] | None" = None
    ) -> "list[Axes]":
        """Draw a class's top k words in time, each on a series of that class from (X, y).

        Needs the `plot` extra. `axes`, if given, are k axes to draw on.
        """
        from tsdiscrim.explanation.plots import plot_patterns

        index, source = self._class_index(label), self._open(X)
        labels, classes = encode_labels(y, source.n_series)
        rows = np.flatnonzero((labels == self.classes_[index])[classes])[:_MAX_EXAMPLES]
        # Some words are from the spectrum, or in none of the examples, so try more than k.
        columns, _ = self._top_columns(index, 20 * check_integer("k", k, 1, 100))
        names = {column: name for column in columns if not (name := self._name(column)).spectral}
        examples = ((row, source.take(np.array([row]))) for row in rows)
        patterns = find_patterns(names, examples, self._locate)[:k]
        if not patterns:
            raise ValueError(f"No series of class {label!r} in X holds one of its top words.")
        return plot_patterns(patterns, label, axes)

    def _class_index(self, label: Any) -> int:
        self.check_is_fitted()
        if label not in self._class_dictionary:
            raise ValueError(f"The label {label!r} is none of {self.classes_.tolist()}.")
        return self._class_dictionary[label]

    def _top_columns(self, index: int, k: int) -> tuple[np.ndarray, np.ndarray]:
        rivals = np.delete(self.coef_, index, axis=0) if self.n_classes_ > 1 else self.coef_
        leads = self.coef_[index] - rivals.max(axis=0)
        columns = largest(leads, k)
        columns = columns[leads[columns] > 0]
        return columns, leads[columns].astype(np.float64)
