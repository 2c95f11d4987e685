"""WordRegressor on eight sets of the TSER archive and on C-MAPSS, beside published results."""

import time
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from common import save
from recordings import recordings_parser
from scipy.stats import gmean
from sklearn.metrics import root_mean_squared_error

from tsdiscrim import SlidingRegressor, WordRegressor, evaluate, read_series

SEEDS = (0, 1, 2)
LAST_TRAINING_UNIT = 70


def judge(results, started):
    """Return the means over some evaluations. A width is that of the intervals with two ends."""
    rows = []
    for result in results:
        table = result.predictions
        is_covered = table["true"].between(table.low, table.high)
        fifths = pd.qcut(table.prediction.rank(method="first"), 5, labels=False)
        rows.append(
            {
                "RMSE": result.rmse,
                "over the mean's": result.rmse / result.baseline[0],
                "coverage of 90%": result.coverage,
                "in the worst fifth": is_covered.groupby(fifths).mean().min(),
                "open": np.isinf(table.high - table.low).mean(),
            }
        )
    return {**pd.DataFrame(rows).mean(), "seconds": (time.perf_counter() - started) / len(rows)}


def measure_archive(folder, published):
    for path in sorted((folder / "regression").glob("*.npz")):
        data, started = dict(np.load(path)), time.perf_counter()
        row = judge([test_on(data, seed) for seed in SEEDS], started)
        peer = published.FreshPRINCE[path.stem]
        yield {
            "data": path.stem.removesuffix("_nmv"),
            "RMSE": row["RMSE"],
            "over FreshPRINCE's": row["RMSE"] / peer,
            "RIST over FreshPRINCE": published.RIST[path.stem] / peer,
        } | row


def test_on(data, seed):
    """Keep the archive's split as it is, though some of its windows overlap."""
    model = WordRegressor(random_state=seed)
    model.fit(data["X_train"], data["y_train"], data.get("groups_train"))
    truth, predicted = data["y_test"], model.predict(data["X_test"])
    low, high = model.predict_interval(data["X_test"]).T
    return SimpleNamespace(
        rmse=root_mean_squared_error(truth, predicted),
        baseline=[np.sqrt(np.mean((data["y_train"].mean() - truth) ** 2))],
        coverage=np.mean((low <= truth) & (truth <= high)),
        predictions=pd.DataFrame(
            {"true": truth, "prediction": predicted, "low": low, "high": high}
        ),
    )


def measure_engines(folder):
    X, y = read_series(
        folder / "engines.csv", id_column="unit", time_column="cycle", label_column="life"
    )
    is_early = X.ids <= LAST_TRAINING_UNIT
    train, test = (
        (X[rows], [y[row] for row in rows]) for rows in map(np.flatnonzero, (is_early, ~is_early))
    )
    started = time.perf_counter()
    models = [SlidingRegressor(WordRegressor(random_state=seed), 30) for seed in SEEDS]
    results = [evaluate(model, *train, test=test) for model in models]
    row = {"data": "engines"} | judge(results, started)
    last = pd.concat(result.predictions for result in results).query("true < 10")
    return row | {"width in the last ten cycles": np.mean(last.high - last.low)}


def main():
    parser = recordings_parser(__doc__)
    parser.add_argument("--published", type=Path, required=True, help="has regression_rmse.csv")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    published = pd.read_csv(args.published / "regression_rmse.csv", index_col=0)
    table = pd.DataFrame(measure_archive(args.recordings, published))
    means = {"data": "mean of 8; geometric for ratios", **table.filter(like="over ").agg(gmean)}
    means["coverage of 90%"] = table["coverage of 90%"].mean()
    rows = [*table.to_dict("records"), means, measure_engines(args.recordings)]
    print(save(rows, "regression").to_string())


if __name__ == "__main__":
    main()
