"""How well a regressor does on series that it did not see."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from tsdiscrim.judging.folds import run_folds
from tsdiscrim.judging.report import N_WORST, Report, Section, write_page
from tsdiscrim.judging.splits import Splits
from tsdiscrim.regressors.regressor import COVERAGE, Regressor
from tsdiscrim.support.text import format_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIGURES = {
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "fit_seconds": "fit (s)",
    "predict_seconds": "predict (s)",
}
_MEASURES = root_mean_squared_error, mean_absolute_error, r2_score


@dataclass(frozen=True, repr=False)
class RegressionEvaluation:
    """A regressor's results on series or windows new to it. It prints as the command does.

    Attributes
    ----------
    rmse, mae, r2 : float
        What got no answer counts with the training mean.
    interval : (low, high)
        The 95% interval of the RMSE, for new groups if there are groups.
    baseline : (rmse, mae, r2)
        Those of always predicting the training mean.
    coverage : float
        The share of true numbers within their 90% intervals; NaN for a model that has none.
    predictions : DataFrame
        Each one's `true` number, `prediction`, `low` and `high`, and whether it was `answered`.
    by_group : DataFrame
        For each group, the number `tested` and their `rmse`. Empty without groups.
    """

    model: str
    how: str
    rmse: float
    mae: float
    r2: float
    baseline: tuple[float, ...]
    coverage: float
    predictions: pd.DataFrame
    by_group: pd.DataFrame
    interval: tuple[float, float]
    n_tested: int
    fit_seconds: float
    predict_seconds: float

    def __repr__(self) -> str:
        return self.details()

    def details(self, background: Sequence[Any] = ()) -> str:
        """Return the figures beside those of the mean, the coverage, and the groups."""
        rows = [(self.model, self.rmse, self.mae, self.r2), ("the training mean", *self.baseline)]
        cells = [(name, f"{rmse:.5g}", f"{mae:.5g}", f"{r2:.3f}") for name, rmse, mae, r2 in rows]
        parts = [
            format_table(("", "RMSE", "MAE", "R²"), cells, title=f"{self.model} on {self.how}"),
            self._describe_tested(),
        ]
        if len(self.by_group):
            groups = [(name, n, f"{rmse:.5g}") for name, n, rmse in self.by_group.itertuples()]
            parts.append(format_table(("group", "tested", "RMSE"), groups))
        return "\n\n".join(parts)

    def plot(self) -> "Axes":
        """Draw predicted against true. Needs the `plot` extra."""
        from tsdiscrim.explanation.number_plots import plot_against_truth

        return plot_against_truth(self.predictions, f"{self.model}: RMSE {self.rmse:.4g}")

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write a report as one page that needs no other file. Needs the `plot` extra."""
        write_page([self._report()], path)

    def _describe_tested(self) -> str:
        tested = f"Of {self.n_tested:,} tested,"
        if not np.isnan(self.coverage):
            tested += f" {self.coverage:.1%} lie within their {COVERAGE:.0%} intervals, and"
        n_unanswered = round(self.n_tested * np.mean(~self.predictions["answered"]))
        low, high = self.interval
        return (
            f"{tested} {n_unanswered} got no answer. The 95% interval of the RMSE is {low:.4g} to "
            f"{high:.4g}."
        )

    def _report(self) -> Report:
        low, high = self.interval
        headline = (
            f"The typical error (RMSE) is {self.rmse:.4g} (95% interval {low:.4g} to {high:.4g}). "
            f"Always predicting the training mean gives {self.baseline[0]:.4g}."
        )
        rows = [(self.model, self.rmse, self.mae, self.r2), ("the training mean", *self.baseline)]
        figures = pd.DataFrame(rows, columns=["", "RMSE", "mean absolute error", "R²"])
        how = f"Tested on {self.how}. {self._describe_tested()}"
        sections = [
            Section("What was tested, and how", how, figures),
            Section("Predicted against true", "A point on the line has no error.", draw=self.plot),
        ]
        if len(self.by_group):
            groups = self.by_group.sort_values("rmse", ascending=False).reset_index(names="group")
            sections.append(Section("Each group", "The worst come first.", groups))
        errors = (self.predictions["prediction"] - self.predictions["true"]).abs()
        worst = self.predictions.loc[errors.nlargest(N_WORST).index].dropna(axis=1, how="all")
        sections.append(Section("The worst mistakes", "Rows are counted from 0.", worst))
        return Report(f"How well {self.model} predicts numbers", headline, sections)


def judge_regressor(
    model: Regressor, splits: Splits, name: str, resample: int = 0
) -> RegressionEvaluation:
    """Fit and test a regressor on each split."""

    def test(fitted: Regressor, rows: np.ndarray, _: np.ndarray) -> pd.DataFrame:
        source = fitted._open(splits.X[rows])
        assessment, truth, owners = fitted._assess_beside(source, splits.y[rows])
        low, high = fitted._bound(assessment.warn(), COVERAGE).T
        columns = {"row": rows[owners], "true": truth, "prediction": assessment.scores[:, 0]}
        more = {"low": low, "high": high, "answered": assessment.is_answered}
        return pd.DataFrame(columns | more | {"mean": fitted._training_mean})

    table, _, fit_seconds, predict_seconds = run_folds(model, splits, resample, test)
    clusters = splits.clusters(table["row"].to_numpy())
    table["row"] = splits.places(table["row"].to_numpy())
    truth, means, weights = table["true"], table.pop("mean"), table.pop("weight")
    (rmse, mae, r2), baseline = (
        tuple(float(measure(truth, predicted, sample_weight=weights)) for measure in _MEASURES)
        for predicted in (table["prediction"], means)
    )
    sums = pd.DataFrame({"n": weights, "squares": weights * (truth - table["prediction"]) ** 2})
    groups = sums.groupby(table.get("group", truth * np.nan)).sum()
    is_covered = truth.between(table["low"], table["high"]).mask(table["low"].isna())
    return RegressionEvaluation(
        name,
        splits.how,
        rmse,
        mae,
        r2,
        baseline,
        coverage=float(np.average(is_covered.astype(float), weights=weights)),
        predictions=table,
        by_group=pd.DataFrame(
            {"tested": groups.n.round().astype(int), "rmse": np.sqrt(groups.squares / groups.n)}
        ),
        interval=_bound_rmse(sums.groupby(clusters).sum()),
        n_tested=round(weights.sum()),
        fit_seconds=round(fit_seconds, 5),
        predict_seconds=round(predict_seconds, 5),
    )


def _bound_rmse(clusters: pd.DataFrame) -> tuple[float, float]:
    """Return Student's interval of the logarithm, by how far independent clusters differ."""
    n_clusters, total = len(clusters), clusters.squares.sum()
    if n_clusters < 2 or total == 0:
        return 0.0, np.inf if total else 0.0
    mean = total / clusters.n.sum()
    variance = np.sum((clusters.squares - mean * clusters.n) ** 2) * n_clusters / (n_clusters - 1)
    reach = stats.t.ppf(0.975, n_clusters - 1) * np.sqrt(variance) / total
    return float(np.sqrt(mean / np.exp(reach))), float(np.sqrt(mean * np.exp(reach)))
