"""How well a classifier does on series that it did not see."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from tsdiscrim.classifiers.classifier import Classifier
from tsdiscrim.events.scores import Comparison, tabulate_events, with_ratios
from tsdiscrim.events.stretches import UNSURE
from tsdiscrim.events.timeline import name_classes
from tsdiscrim.judging.folds import run_folds
from tsdiscrim.judging.intervals import Tally
from tsdiscrim.judging.splits import Splits
from tsdiscrim.support.arrays import run_starts
from tsdiscrim.support.text import format_table

FIGURES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced",
    "log_loss": "log loss",
    "fit_seconds": "fit (s)",
    "predict_seconds": "predict (s)",
}
NO_ANSWER = "no answer"
_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A classifier's results on series that it did not see. It prints as the command does.

    Attributes
    ----------
    accuracy, balanced_accuracy, log_loss : float
        Over the tested series, or over their time steps if labels change.
    interval : (low, high)
        The 95% interval of the accuracy, for new groups if there are groups.
    confusion : DataFrame
        Counts, with the true classes down and the predicted ones across. What got no answer
        counts as wrong, and has a last column of its own.
    mistakes : DataFrame
        What was predicted wrong, the surest first.
    by_group : DataFrame
        For each group, the number `tested` and their `accuracy`. Empty without groups.
    events : DataFrame or None
        If labels change, the table of `score_events`.
    how : str
        What the model was tested on.
    """

    model: str
    how: str
    accuracy: float
    balanced_accuracy: float
    log_loss: float
    fit_seconds: float
    predict_seconds: float
    tally: Tally
    confusion: pd.DataFrame
    mistakes: pd.DataFrame
    by_group: pd.DataFrame
    events: pd.DataFrame | None

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the accuracy."""
        return self.tally.interval(self.accuracy)

    def __repr__(self) -> str:
        figures = [getattr(self, name) for name in FIGURES]
        return f"{format_figures([('X', self.model, figures, self.tally)])}\n\n{self.details()}"

    def details(self, background: Sequence[Any] = ()) -> str:
        """Return the confusion matrix, the events but for a `background`, and the groups."""
        counts = self.confusion.to_numpy()
        recalls = ["-" if np.isnan(share) else f"{share:.3f}" for share in _recalls(counts)]
        rows = zip(self.confusion.index, *counts.T, recalls, strict=True)
        title = f"{self.model} on {self.how}: true classes down, predicted ones across"
        parts = [format_table(("", *self.confusion, "recall"), rows, title=title)]
        if len(self.by_group):
            groups = [(name, n, f"{share:.3f}") for name, n, share in self.by_group.itertuples()]
            header = ("group", self.tally.unit, "accuracy")
            parts.append(format_table(header, groups, title=f"{self.model} by group"))
        if self.events is not None:
            table = self.events.drop(index=list(background))
            total = with_ratios(table.sum().to_frame("all events").T.astype(int))
            events = [
                (*row[:4], *(f"{ratio:.3f}" for ratio in row[4:]))
                for row in pd.concat([table, total]).itertuples()
            ]
            columns = ("", "true", "predicted", "hits", "precision", "recall", "F1")
            title = f"{self.model} by events: runs of one label"
            parts.append(format_table(columns, events, title=title))
        return "\n\n".join(parts)


def format_figures(rows: Iterable[tuple[str, str, Iterable[float], Tally | None]]) -> str:
    """Tabulate the `FIGURES` of some datasets and models, with their counts and intervals."""
    lines = []
    for dataset, model, (accuracy, *others), tally in rows:
        cells = [f"{value:.4f}" for value in (accuracy, *others)]
        lines.append((dataset, model, *cells, "" if tally is None else tally.describe(accuracy)))
    return format_table(("dataset", "model", *FIGURES.values(), ""), lines, n_left=2)


def judge_classifier(model: Classifier, splits: Splits, name: str, resample: int = 0) -> Evaluation:
    """Fit and test a classifier on each split."""
    n_labels = len(splits.y.labels)
    events = np.zeros((n_labels, 3), np.int64)

    def test(fitted: Classifier, rows: np.ndarray) -> pd.DataFrame:
        columns = np.searchsorted(splits.y.labels, fitted.classes_)
        if not splits.y.per_step:
            found = fitted._assess(fitted._open(splits.X[rows])).warn()
            proba = softmax(found.scores, axis=1)
            predicted = np.where(found.is_answered, columns[proba.argmax(axis=1)], UNSURE)
            return _tabulate(rows, 0, 1, splits.strata[rows], predicted, proba, columns)
        tables = []
        for row in rows:
            timeline = fitted._decode(splits.X[row])
            pieces = Comparison.of(timeline, splits.y.values[row], columns)
            events[:] += pieces.count_events(n_labels)
            proba = timeline.proba[pieces.stretches]
            proba = np.where(np.isnan(proba), np.exp(fitted._core._log_priors), proba)
            places = row, pieces.starts, pieces.sizes
            tables.append(_tabulate(*places, pieces.truth, pieces.predicted, proba, columns))
        return pd.concat(tables)

    table, rows, fit_seconds, predict_seconds = run_folds(model, splits, resample, test)
    counts = np.zeros((n_labels, n_labels + 1), np.int64)  # UNSURE is the last
    np.add.at(counts, (table["true"], table["predicted"]), table["size"])
    confusion = pd.DataFrame(
        counts[:, :-1], pd.Index(splits.y.labels, name="true"), splits.y.labels
    )
    if counts[:, UNSURE].any():
        confusion.insert(n_labels, NO_ANSWER, counts[:, UNSURE], allow_duplicates=True)
    losses = -np.log(table["of_true"].clip(lower=_LEAST_PROBABILITY))
    has_events = splits.y.per_step
    return Evaluation(
        name,
        splits.how,
        accuracy=float(counts.trace() / counts.sum()),
        balanced_accuracy=float(np.nanmean(_recalls(counts))),
        log_loss=float(np.average(losses, weights=table["size"])),
        fit_seconds=round(fit_seconds, 5),
        predict_seconds=round(predict_seconds, 5),
        tally=splits.tally(rows),
        confusion=confusion,
        mistakes=_list_mistakes(splits, table),
        by_group=_by_group(table),
        events=tabulate_events(events, splits.y.labels.tolist(), None) if has_events else None,
    )


def _tabulate(
    rows: Any,
    starts: Any,
    sizes: Any,
    truth: np.ndarray,
    predicted: np.ndarray,
    proba: np.ndarray,
    columns: np.ndarray,
) -> pd.DataFrame:
    """Return a row for each series or piece. `columns` are the labels of the probabilities."""
    places = {"row": rows, "start": starts, "size": sizes, "true": truth, "predicted": predicted}
    return pd.DataFrame(places).assign(
        of_true=(proba * (columns == truth[:, None])).sum(axis=1),
        of_predicted=(proba * (columns == predicted[:, None])).sum(axis=1),
    )


def _recalls(counts: np.ndarray) -> np.ndarray:
    """Return the share of each class that was predicted right; NaN for one with no test series."""
    sizes = counts.sum(axis=1)
    return counts.diagonal() / np.where(sizes > 0, sizes, np.nan)


def _by_group(table: pd.DataFrame) -> pd.DataFrame:
    if "group" not in table:
        return pd.DataFrame(columns=["tested", "accuracy"])
    rights = table["size"] * (table["true"] == table["predicted"])
    sizes = table["size"].groupby(table["group"]).sum()
    return pd.DataFrame({"tested": sizes, "accuracy": rights.groupby(table["group"]).sum() / sizes})


def _list_mistakes(splits: Splits, table: pd.DataFrame) -> pd.DataFrame:
    """Tabulate the series, or the stretches, that are predicted wrong, the surest first."""
    names = ["row", "start", "size", "true", "predicted"]
    rows, starts, sizes, truth, predicted = table[names].to_numpy(np.int64).T
    # Neighbouring pieces with the same mistake are one, unless unlabelled steps lie between them.
    n_tested_before = sizes.cumsum() - sizes
    n_unlabelled_before = starts - n_tested_before
    firsts = run_starts(rows, truth, predicted, n_unlabelled_before)
    totals = np.add.reduceat(sizes, firsts)
    probability = np.add.reduceat(table["of_predicted"].to_numpy() * sizes, firsts) / totals
    rows = rows[firsts]
    starts = starts[firsts] + (0 if splits.offsets is None else splits.offsets[rows])
    mistakes = pd.DataFrame(
        {
            "id": splits.places(rows) if splits.X.ids is None else list(splits.X.ids[rows]),
            "row": splits.places(rows),
            "start": starts,
            "stop": starts + totals if splits.y.per_step else splits.X.lengths[rows],
            "true": splits.y.labels[truth[firsts]],
            "predicted": name_classes(splits.y.labels, predicted[firsts]),
            "probability": probability,
        }
    )
    wrong = mistakes[truth[firsts] != predicted[firsts]]
    return wrong.sort_values("probability", ascending=False, kind="stable", ignore_index=True)
