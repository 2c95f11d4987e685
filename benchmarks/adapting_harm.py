"""Whether adapting harms on the archive: by corrected mistakes, or by classes added in turn."""

import warnings

import numpy as np
import pandas as pd
from common import archive_parser, dataset_list, save

from tsdiscrim import WordRidge, load_ucr

N_MISTAKES, N_RANDOM, N_FIRST, N_EACH = 20, 30, 3, 5


def ridge():
    return WordRidge(random_state=0)


def corrections(X_train, y_train, X, y):
    """Examples come from one half of the test series, and the other half judges."""
    pool, test = np.array_split(np.random.default_rng(0).permutation(len(y)), 2)
    model = one_by_one = ridge().fit(X_train, y_train)
    before = model.score(X[test], y[test])
    mistakes = pool[model.predict(X[pool]) != y[pool]][:N_MISTAKES]
    corrected = model.adapt(X[mistakes], y[mistakes]) if len(mistakes) else model
    for row in pool[:N_RANDOM]:
        one_by_one = one_by_one.adapt(X[[row]], y[[row]])
    return {
        "up to 20 corrected mistakes": corrected.score(X[test], y[test]) - before,
        "30 random examples, one at a time": one_by_one.score(X[test], y[test]) - before,
    }


def added_classes(X_train, y_train, X, y):
    labels = np.unique(y_train)
    if len(labels) < 2 * N_FIRST:
        return {}
    is_learnt, is_tested = (np.isin(part, labels[:N_FIRST]) for part in (y_train, y))
    model = ridge().fit(X_train[is_learnt], y_train[is_learnt])
    # Some loss is due to there being more classes, so a fit to the same series is the measure.
    for label in labels[N_FIRST:]:
        rows = np.flatnonzero(y_train == label)[:N_EACH]
        model, is_learnt[rows] = model.adapt(X_train[rows], y_train[rows]), True
    refitted = ridge().fit(X_train[is_learnt], y_train[is_learnt])
    first = X[is_tested], y[is_tested]
    return {
        "classes added in turn, beside a refit: the first 3": model.score(*first)
        - refitted.score(*first),
        "the same: all classes": model.score(X, y) - refitted.score(X, y),
    }


def main():
    folder = archive_parser(__doc__).parse_args().data_dir
    warnings.simplefilter("ignore")
    datasets = (load_ucr(name, folder) for name in dataset_list("quick"))
    changes = pd.DataFrame(corrections(*data) | added_classes(*data) for data in datasets)
    table = changes.agg(["count", "mean", "min"]).T
    table.columns = "datasets", "mean change in accuracy", "worst"
    print(save(table.reset_index(names="what"), "adapting_harm").to_string())


if __name__ == "__main__":
    main()
