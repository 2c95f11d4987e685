"""How well a classifier does on series that it did not see."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from tsdiscrim.classifiers.classifier import Classifier
from tsdiscrim.events.scores import Comparison, tabulate_events, with_ratios
from tsdiscrim.events.stretches import UNSURE
from tsdiscrim.events.timeline import name_classes
from tsdiscrim.judging.folds import run_folds
from tsdiscrim.judging.intervals import Tally, format_figures
from tsdiscrim.judging.report import N_WORST, Report, Section, write_page
from tsdiscrim.judging.splits import Splits
from tsdiscrim.support.arrays import run_starts
from tsdiscrim.support.text import format_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIGURES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced",
    "log_loss": "log loss",
    "fit_seconds": "fit (s)",
    "predict_seconds": "predict (s)",
}
NO_ANSWER = "no answer"
_LEAST_PROBABILITY = 1e-15
_N_DRAWN, _DRAWN_CHANNELS, _DRAWN_STEPS = 6, 6, 100_000


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A classifier's results on series that it did not see. It prints as the command does.

    Attributes
    ----------
    accuracy, balanced_accuracy, log_loss : float
        Over the tested series, or over their time steps if labels change.
    interval : (low, high)
        The 95% interval of the accuracy, for new groups if there are groups.
    baseline : float
        The accuracy of always predicting the commonest class of the training.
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
    baseline: float
    worst_series: list[np.ndarray]

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the accuracy."""
        return self.tally.interval(self.accuracy)

    def __repr__(self) -> str:
        figures = [getattr(self, name) for name in FIGURES]
        table = format_figures(FIGURES, [("X", self.model, figures, self.tally)])
        return f"{table}\n\n{self.details()}"

    def details(self, background: Sequence[Any] = ()) -> str:
        """Return the confusion matrix, the events but for a `background`, and the groups."""
        counts = self.confusion.to_numpy()
        recalls = ["-" if np.isnan(share) else f"{share:.3f}" for share in _recalls(counts)]
        rows = zip(self.confusion.index, *counts.round(1).T, recalls, strict=True)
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

    def plot(self) -> "Axes":
        """Draw the confusion matrix. Needs the `plot` extra."""
        from tsdiscrim.judging.plots import plot_confusion

        return plot_confusion(self.confusion)

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write a report as one page that needs no other file. Needs the `plot` extra."""
        write_page([self._report()], path)

    def _report(self) -> Report:
        from tsdiscrim.judging.plots import plot_examples

        low, high = self.interval
        headline = (
            f"The accuracy is {self.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}). Always "
            f"naming the commonest class gives {self.baseline:.1%}."
        )
        figures = (
            f"Tested on {self.how}: {self.tally}. What got no answer counts as wrong. With "
            f"every class counting alike, the accuracy is {self.balanced_accuracy:.1%}."
        )
        counts = self.confusion.to_numpy()
        predicted = counts.sum(axis=0)[: len(counts)]
        by_class = {
            "class": self.confusion.index.map(str),
            self.tally.unit: counts.sum(axis=1),
            "recall": _recalls(counts),
            "precision": counts.diagonal() / np.where(predicted > 0, predicted, np.nan),
        }
        terms = (
            "Recall is the share of a class that was found. Precision is the share of its "
            "predictions that were right."
        )
        sections = [
            Section("What was tested, and how", figures),
            Section("Each class", terms, pd.DataFrame(by_class), self.plot),
        ]
        if len(self.by_group):
            groups = self.by_group.sort_values("accuracy").reset_index(names="group")
            sections.append(Section("Each group", "The worst come first.", groups))
        if self.events is not None:
            events = self.events.reset_index(names="label")
            sections.append(Section("Events", "An event is a run of one label.", events))
        worst = self.mistakes[:N_WORST].drop(columns="row")
        titles = [f"{m.id}: {m.true}, taken for {m.predicted}" for m in worst.itertuples()]
        if len(worst):
            draw = partial(plot_examples, list(zip(titles, self.worst_series, strict=False)))
            text = f"The surest of {len(self.mistakes):,}. A sure mistake is often a wrong label."
            sections.append(Section("The worst mistakes", text, worst, draw))
        else:
            sections.append(Section("The worst mistakes", "There were none."))
        return Report(f"How well {self.model} classifies", headline, sections)


def judge_classifier(model: Classifier, splits: Splits, name: str, resample: int = 0) -> Evaluation:
    """Fit and test a classifier on each split."""
    n_labels = len(splits.y.labels)
    events = np.zeros((n_labels, 3), np.int64)

    def test(fitted: Classifier, rows: np.ndarray, _: np.ndarray) -> pd.DataFrame:
        commonest = np.searchsorted(splits.y.labels, fitted.classes_[fitted.class_sizes_.argmax()])
        return answer(fitted, rows).assign(commonest=commonest)

    def answer(fitted: Classifier, rows: np.ndarray) -> pd.DataFrame:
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
    table["weight"] = table["size"] * (1 if (table["weight"] == 1).all() else table["weight"])
    counts = np.zeros((n_labels, n_labels + 1), table["weight"].dtype)  # UNSURE is the last
    np.add.at(counts, (table["true"], table["predicted"]), table["weight"])
    mistakes = _list_mistakes(splits, table)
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
        log_loss=float(np.average(losses, weights=table["weight"])),
        fit_seconds=round(fit_seconds, 5),
        predict_seconds=round(predict_seconds, 5),
        tally=splits.tally(rows),
        confusion=confusion,
        mistakes=mistakes.drop(columns="series"),
        by_group=_by_group(table),
        events=tabulate_events(events, splits.y.labels.tolist(), None) if has_events else None,
        baseline=float(np.average(table["true"] == table["commonest"], weights=table["weight"])),
        worst_series=[_cut_out(splits, mistake) for mistake in mistakes[:_N_DRAWN].itertuples()],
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
    rights = table["weight"] * (table["true"] == table["predicted"])
    sizes = table["weight"].groupby(table["group"]).sum()
    accuracies = rights.groupby(table["group"]).sum() / sizes
    return pd.DataFrame({"tested": sizes.round().astype(int), "accuracy": accuracies})


def _cut_out(splits: Splits, mistake: Any) -> np.ndarray:
    start = mistake.start - (0 if splits.offsets is None else splits.offsets[mistake.series])
    length = min(mistake.stop - mistake.start, _DRAWN_STEPS)
    return np.array(splits.X.values[mistake.series][:_DRAWN_CHANNELS, start : start + length])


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
            "series": rows,
        }
    )
    wrong = mistakes[truth[firsts] != predicted[firsts]]
    wrong = wrong.sort_values("probability", ascending=False, kind="stable")
    return wrong.drop_duplicates(["series", "start"], ignore_index=True)
