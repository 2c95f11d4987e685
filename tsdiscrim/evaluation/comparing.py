"""The public `compare`."""

import os
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from tsdiscrim.evaluation import ranking
from tsdiscrim.evaluation.matching_runs import match_runs
from tsdiscrim.judging.report import Report, Section, write_page
from tsdiscrim.support.text import format_table, listed, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAMES = {"accuracy": "accuracy", "rmse": "RMSE"}


@dataclass(frozen=True, repr=False)
class Comparison:
    """Some models on the same resamples of the same datasets. It prints as the command does.

    Attributes
    ----------
    table : DataFrame
        A row for each model, the best first: its `mean` over the datasets, its mean `rank`, and
        its `wins`: the datasets on which no model is better.
    p_values : DataFrame
        Models by models: Wilcoxon's signed-rank test over the datasets, with Holm's correction.
    wins : DataFrame
        On how many datasets the row's model beats the column's.
    scores : DataFrame
        Datasets by models: the mean over the resamples.
    figure : "accuracy" or "rmse"
        What is compared.
    left_out : list of str
        The models, datasets and resamples that are not compared, and why.
    """

    table: pd.DataFrame
    p_values: pd.DataFrame
    wins: pd.DataFrame
    scores: pd.DataFrame
    figure: str
    left_out: list[str]
    n_resamples: pd.Series

    def __repr__(self) -> str:
        table = self._tabulate()
        text = format_table(table.columns, table.itertuples(index=False), title=self._describe())
        notes = [printable(f"Left out: {line}") for line in self.left_out]
        return "\n".join([text, "", self._conclude(), *notes])

    def record(self, first: str, second: str) -> str:
        """Return one model's wins, ties and losses against another, as "5/1/2"."""
        wins, losses = self.wins.loc[first, second], self.wins.loc[second, first]
        return f"{wins}/{len(self.scores) - wins - losses}/{losses}"

    def plot(self) -> "Axes":
        """Draw the critical-difference diagram. Needs the `plot` extra."""
        from tsdiscrim.evaluation.plots import plot_ranks

        cliques = ranking.find_cliques(self.p_values)
        return plot_ranks(self.table["rank"], cliques, len(self.scores))

    def plot_scatter(self, first: str | None = None, second: str | None = None) -> "Axes":
        """Draw one model against another, by default the best two. Needs the `plot` extra."""
        from tsdiscrim.evaluation.plots import plot_pair

        models = self.table.index.tolist()
        first = first or next(model for model in models if model != second)
        second = second or next(model for model in models if model != first)
        if unknown := [name for name in (first, second) if name not in models]:
            raise ValueError(f"The model {unknown[0]!r} is none of {listed(models)}.")
        title = f"{_NAMES[self.figure]}; wins/ties/losses: {self.record(first, second)}"
        return plot_pair(self.scores[first], self.scores[second], title, self.figure == "rmse")

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write a report as one page that needs no other file. Needs the `plot` extra."""
        write_page([self._report()], path)

    def _describe(self) -> str:
        least, most = self.n_resamples.min(), self.n_resamples.max()
        count = f"{least}" if least == most else f"{least} to {most}"
        resamples = f"{count} resample{'s' * int(most > 1)}"
        return f"{len(self.table)} models on {len(self.scores)} datasets, with {resamples} of each"

    def _tabulate(self) -> pd.DataFrame:
        best, *others = self.table.index
        columns = {
            "model": self.table.index,
            f"mean {_NAMES[self.figure]}": self.table["mean"].map("{:#.4g}".format),
            "rank": self.table["rank"].map("{:.2f}".format),
            "best on": self.table["wins"],
            "the first wins/ties/loses": ["-", *(self.record(best, other) for other in others)],
            "p (Holm)": ["-", *self.p_values.loc[best, others].map("{:.2g}".format)],
        }
        return pd.DataFrame(columns)

    def _conclude(self) -> str:
        best, *others = self.table.index
        alike = [other for other in others if self.p_values.loc[best, other] >= ranking.LEVEL]
        if not alike:
            return printable(f"{best} ranks first, and differs from all others at the 5% level.")
        return printable(
            f"{best} ranks first, but these datasets do not show that it differs from "
            f"{', '.join(map(str, alike))}."
        )

    def _report(self) -> Report:
        how = (
            f"{self._describe()}. On each dataset, the best model has rank 1. A p-value under 0.05 "
            "says that two models differ, by Wilcoxon's signed-rank test with Holm's correction."
        )
        sections = [Section("What was tested, and how", how, self._tabulate())]
        if self.left_out:
            notes = pd.DataFrame({"what, and why": self.left_out})
            sections.append(Section("Left out", table=notes))
        best, second = self.table.index[:2]
        sections += [
            Section("Ranks", "A bar joins models that were not shown to differ.", draw=self.plot),
            Section("The best two", draw=partial(self.plot_scatter, best, second)),
            Section("Each pair's p-value", table=_with_index(self.p_values, "model")),
            Section("Each dataset", table=_with_index(self.scores, "dataset")),
        ]
        return Report("A comparison of models", self._conclude(), sections)


def compare(results: Any, *, published: Any = None) -> Comparison:
    """Rank models over datasets, and test their differences, as `tsdiscrim compare` does.

    Only like is compared with like: the resamples of the datasets that every model has finished,
    on the same data. Of a model that ran with several settings, the last counts.

    Parameters
    ----------
    results : DataFrame, path, or a list of those
        The rows of `benchmark`, or a result file.
    published : path or DataFrame, optional
        A folder of tsml-eval's ``<model>_accuracy.csv`` or ``_rmse.csv``, one such file, or a table
        of datasets by models. Only resample 0 is then compared.

    Returns
    -------
    Comparison

    References
    ----------
    Demšar, "Statistical Comparisons of Classifiers over Multiple Data Sets", JMLR 7, 2006.

    Benavoli, Corani and Mangili, "Should We Really Use Post-Hoc Tests Based on Mean-Ranks?", JMLR
    17, 2016.

    Examples
    --------
    >>> import pandas as pd
    >>> from tsdiscrim import compare
    >>> rows = {"dataset": list("aabb"), "model": list("xyxy"), "accuracy": [0.9, 0.8, 0.7, 0.7]}
    >>> compare(pd.DataFrame(rows)).table["rank"].tolist()
    [1.25, 1.75]
    """
    figure, scores, n_resamples, left_out = match_runs(results, published)
    merits = -scores if figure == "rmse" else scores
    best = merits.max(axis=1)
    columns = {
        "mean": scores.mean(),
        "rank": ranking.rank_models(merits),
        "wins": merits.apply(lambda of_model: (ranking.find_gaps(of_model, best) == 0).sum()),
    }
    table = pd.DataFrame(columns).rename_axis("model").sort_values("rank", kind="stable")
    merits, scores = merits[table.index], scores[table.index]
    p_values, wins = ranking.compare_pairs(merits), ranking.count_wins(merits)
    return Comparison(table, p_values, wins, scores, figure, left_out, n_resamples)


def _with_index(table: pd.DataFrame, name: str) -> pd.DataFrame:
    return table.rename_axis(name).reset_index(allow_duplicates=True)
