"""The public `benchmark`."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from tsdiscrim.evaluation.given import GivenSpec
from tsdiscrim.evaluation.results import ResultsFile, as_frame
from tsdiscrim.evaluation.runs import (
    Run,
    find_common_task,
    in_order,
    join_split,
    load_archive_splits,
    run_all,
)
from tsdiscrim.judging.splits import Splits
from tsdiscrim.support.checks import MAX_RESAMPLES, check_integer
from tsdiscrim.support.locking import exclusive
from tsdiscrim.support.warning import TsdiscrimWarning, warn


def benchmark(
    models: Mapping[str, Any],
    datasets: Iterable[str] | Mapping[str, Any],
    *,
    data_dir: str | os.PathLike[str] | None = None,
    resamples: int = 1,
    out: str | os.PathLike[str] | None = None,
    client: Any = None,
) -> pd.DataFrame:
    """Run each model on each dataset, as `tsdiscrim evaluate NAME...` does.

    Parameters
    ----------
    models : dict
        Names, and estimators of tsdiscrim, scikit-learn, sktime or aeon: all classifiers, or all
        regressors. A `random_state` of None becomes the resample's number.
    datasets : list of str, or dict
        Names in the archive; or names of your own, with ``(X_train, y_train, X_test, y_test)``.
    data_dir : str or path, optional
        An archive folder, as for `load_ucr`.
    resamples : int, default 1
        Runs resamples 0 to ``resamples - 1``. Resample 0 is the dataset's own split.
    out : str or path, optional
        A result file. Each run is saved as it ends, and a run that it holds is not repeated.
    client : distributed.Client, optional
        Spreads the runs over a Dask cluster.

    Returns
    -------
    DataFrame
        A row for each run, with the columns of a result file. A classifier's has `accuracy`, and a
        regressor's `rmse`. A run that failed has an `error`, and the others go on.

    See Also
    --------
    compare : Ranks the models in these rows.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from tsdiscrim import WordRidge, benchmark
    >>> rows = benchmark({"ours": WordRidge(), "chance": DummyClassifier()}, ["GunPoint"])
    >>> rows.accuracy.round(1).tolist()
    [1.0, 0.5]
    """
    if not isinstance(models, Mapping) or not models:
        raise ValueError('models must be a dict of names and estimators, as {"ours": WordRidge()}.')
    specs = [GivenSpec(str(name), estimator) for name, estimator in models.items()]
    if not (task := find_common_task(specs)).figures:
        raise ValueError("benchmark is for classifiers and regressors; evaluate judges a detector.")
    numbers = range(check_integer("resamples", resamples, 1, MAX_RESAMPLES))
    runs = [Run(spec, number, seed=number) for spec in specs for number in numbers]
    loaders: dict[str, Callable[[], Splits]]
    if isinstance(datasets, Mapping):
        loaders = {str(name): partial(join_split, data, task) for name, data in datasets.items()}
    else:
        folder = None if data_dir is None else Path(data_dir)
        names = [datasets] if isinstance(datasets, str) else datasets
        loaders = {name: partial(load_archive_splits, name, folder, task) for name in names}

    with exclusive(None if out is None else Path(out)):
        outcomes = in_order(run_all(loaders, runs, ResultsFile(out), client), loaders, runs)
    results = [outcome.result for outcome in outcomes]
    if failed := [result for result in results if result.error]:
        first = f"{failed[0].model} on {failed[0].dataset}: {failed[0].error}"
        warn(f"{len(failed)} of {len(results)} runs failed; the first is {first}", TsdiscrimWarning)
    return as_frame(results)
