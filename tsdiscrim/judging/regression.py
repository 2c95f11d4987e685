"""How well a regressor does on series that it did not see."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from tsdiscrim.judging.folds import run_folds
from tsdiscrim.judging.splits import Splits
from tsdiscrim.regressors.regressor import COVERAGE, Regressor
from tsdiscrim.support.text import format_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MEASURES = root_mean_squared_error, mean_absolute_error, r2_score


@dataclass(frozen=True, repr=False)
class RegressionEvaluation:
    """A regressor's results on series or windows new to it. It prints as the command does.

    Attributes
    ----------
    rmse, mae, r2 : float
        What got no answer counts with the training mean.
    baseline : (rmse, mae, r2)
        Those of always predicting the training mean.
    coverage : float
        The share of true numbers within their 90% intervals.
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

    def __repr__(self) -> str:
        rows = [(self.model, self.rmse, self.mae, self.r2), ("the training mean", *self.baseline)]
        cells = [(name, f"{rmse:.5g}", f"{mae:.5g}", f"{r2:.3f}") for name, rmse, mae, r2 in rows]
        n_unanswered = np.sum(~self.predictions["answered"])
        parts = [
            format_table(("", "RMSE", "MAE", "R²"), cells, title=f"{self.model} on {self.how}"),
            f"Of {len(self.predictions):,} tested, {self.coverage:.1%} lie within their "
            f"{COVERAGE:.0%} intervals, and {n_unanswered} got no answer.",
        ]
        if len(self.by_group):
            groups = [(name, n, f"{rmse:.5g}") for name, n, rmse in self.by_group.itertuples()]
            parts.append(format_table(("group", "tested", "RMSE"), groups))
        return "\n\n".join(parts)

    def plot(self) -> "Axes":
        """Draw predicted against true. Needs the `plot` extra."""
        from tsdiscrim.explanation.number_plots import plot_against_truth

        return plot_against_truth(self.predictions, f"{self.model}: RMSE {self.rmse:.4g}")


def judge_regressor(
    model: Regressor, splits: Splits, name: str, resample: int = 0
) -> RegressionEvaluation:
    """Fit and test a regressor on each split."""

    def test(fitted: Regressor, rows: np.ndarray) -> pd.DataFrame:
        source = fitted._open(splits.X[rows])
        assessment, truth, owners = fitted._assess_beside(source, splits.y[rows])
        low, high = fitted._bound(assessment.warn(), COVERAGE).T
        columns = {"row": rows[owners], "true": truth, "prediction": assessment.scores[:, 0]}
        more = {"low": low, "high": high, "answered": assessment.is_answered}
        return pd.DataFrame(columns | more | {"mean": fitted._numbers.mean})

    table = run_folds(model, splits, resample, test).table
    table["row"] = splits.places(table["row"].to_numpy())
    truth, means = table["true"], table.pop("mean")
    rmse, mae, r2 = (float(measure(truth, table["prediction"])) for measure in _MEASURES)
    squares = ((truth - table["prediction"]) ** 2).groupby(table.get("group", truth * np.nan))
    return RegressionEvaluation(
        name,
        splits.how,
        rmse,
        mae,
        r2,
        baseline=tuple(float(measure(truth, means)) for measure in _MEASURES),
        coverage=float(truth.between(table["low"], table["high"]).mean()),
        predictions=table,
        by_group=pd.DataFrame({"tested": squares.size(), "rmse": np.sqrt(squares.mean())}),
    )
