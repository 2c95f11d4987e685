"""Fitting a model on each split of the data, and timing it."""

import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from tsdiscrim.estimators.base import Estimator
from tsdiscrim.judging.splits import Splits

Judged = TypeVar("Judged", bound=Estimator)


class Tested(NamedTuple):
    """What was found for the tested series of all splits, and how long that took."""

    table: pd.DataFrame
    """It has each entry's `row` in the split data, its `group` if there are groups, and a
    `weight`: a series that was tested several times counts once in all."""
    rows: np.ndarray
    fit_seconds: float
    predict_seconds: float


def run_folds(
    model: Judged,
    splits: Splits,
    resample: int,
    test: Callable[[Judged, np.ndarray, np.ndarray], pd.DataFrame],
) -> Tested:
    """Fit a clone for each split, and join the tables of ``test(clone, tested, training)``."""
    tables, tested, fit_seconds, predict_seconds = [], [], 0.0, 0.0
    for train, rows in splits.draw(resample):
        X, y = splits.X[train], splits.y[train]
        started = time.perf_counter()
        fitted = model.clone().fit(X, y)
        between = time.perf_counter()
        tables.append(test(fitted, rows, train))
        predict_seconds += time.perf_counter() - between - fitted._untimed_seconds
        fit_seconds += between - started
        tested.append(rows)
    table = pd.concat(tables, ignore_index=True)
    table["weight"] = 1 / np.bincount(np.concatenate(tested))[table["row"].to_numpy(np.int64)]
    if (groups := splits.group_names(table["row"].to_numpy())) is not None:
        table["group"] = groups
    return Tested(table, np.concatenate(tested), fit_seconds, predict_seconds)
