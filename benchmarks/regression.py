"""WordRegressor on eight sets of the TSER archive and on C-MAPSS, beside published results."""

import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import save
from recordings import recordings_parser
from scipy.stats import gmean

from tsdiscrim import SlidingRegressor, WordRegressor, evaluate, read_series

SEEDS = (0, 1, 2)
LAST_TRAINING_UNIT = 70


def measure(name, make, train, test, groups=None):
    started = time.perf_counter()
    results = [evaluate(make(seed), *train, groups=groups, test=test) for seed in SEEDS]
    return {
        "data": name,
        "RMSE": np.mean([result.rmse for result in results]),
        "over the mean's": np.mean([result.rmse / result.baseline[0] for result in results]),
        "coverage of 90%": np.mean([result.coverage for result in results]),
        "seconds": (time.perf_counter() - started) / len(SEEDS),
    }


def measure_archive(folder, published):
    for path in sorted((folder / "regression").glob("*.npz")):
        data = dict(np.load(path))
        rmse = []
        started = time.perf_counter()
        X, y, coverages = data["X_test"], data["y_test"], []
        for seed in SEEDS:
            model = WordRegressor(random_state=seed)
            model.fit(data["X_train"], data["y_train"], data.get("groups_train"))
            rmse.append(np.sqrt(np.mean((model.predict(X) - y) ** 2)))
            low, high = model.predict_interval(X).T
            coverages.append(np.mean((low <= y) & (y <= high)))
        yield {
            "data": path.stem.removesuffix("_nmv"),
            "RMSE": np.mean(rmse),
            "over FreshPRINCE's": np.mean(rmse) / published.FreshPRINCE[path.stem],
            "RIST over FreshPRINCE": published.RIST[path.stem] / published.FreshPRINCE[path.stem],
            "over the mean's": np.mean(rmse) / np.sqrt(np.mean((data["y_train"].mean() - y) ** 2)),
            "coverage of 90%": np.mean(coverages),
            "seconds": (time.perf_counter() - started) / len(SEEDS),
        }


def measure_engines(folder):
    X, y = read_series(
        folder / "engines.csv", id_column="unit", time_column="cycle", label_column="life"
    )
    train, test = (
        np.flatnonzero(side) for side in (X.ids <= LAST_TRAINING_UNIT, X.ids > LAST_TRAINING_UNIT)
    )
    sides = [(X[rows], [y[row] for row in rows]) for rows in (train, test)]
    return measure(
        "engines", lambda seed: SlidingRegressor(WordRegressor(random_state=seed), 30), *sides
    )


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
