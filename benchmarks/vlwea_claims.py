"""Test the two claims of Zhang et al. (2020): variable word lengths, and the dynamic threshold.

Each way of selecting words is run at several strengths, on windows that are learned once.
"""

import warnings

import numpy as np
from common import archive_parser, dataset_list, save
from sklearn.feature_selection import chi2

from tsdiscrim import VLWEA, load_ucr
from tsdiscrim.classifiers.vlwea import threshold_factor
from tsdiscrim.data.panel import Panel
from tsdiscrim.solvers.logistic import fit_logistic
from tsdiscrim.support.arrays import offsets_of
from tsdiscrim.weighting import discriminative
from tsdiscrim.words.scorer import joined_bags

MAX_TRAINING_VALUES = 40_000  # keeps the run to minutes
THETAS = (0.3, 1, 3, 10)
FIXED_THRESHOLDS = (0.01, 0.03, 0.1, 0.3)
CHI_SQUARED_THRESHOLDS = (1, 2, 5, 15)


def selections(model, bags, classes):
    """Yield (method, strength, kept) for a model that has kept every word."""
    windows = model.windows_
    edges = offsets_of(windows.n_kept.to_numpy())
    tables = [model.table_.take(slice(*edges[n : n + 2])) for n in range(len(windows))]
    weights = np.concatenate([discriminative(table).max(axis=0) for table in tables])
    behind = np.round((windows.cv_accuracy.max() - windows.cv_accuracy) * len(classes))
    factors = np.repeat([threshold_factor(n, len(classes)) for n in behind], windows.n_kept)
    statistics = chi2(bags, classes)[0]
    yield "every word", 0, weights >= 0
    yield from (("dynamic threshold", theta, weights >= theta * factors) for theta in THETAS)
    yield from (("fixed threshold", least, weights >= least) for least in FIXED_THRESHOLDS)
    yield from (("chi-squared", least, statistics >= least) for least in CHI_SQUARED_THRESHOLDS)


class KeepsEveryWord(VLWEA):
    """VLWEA up to the point where it selects words."""

    def _select(self, table, threshold):
        return np.arange(table.counts.shape[1])


def measure(X_train, y_train, X_test, y_test):
    lengths = VLWEA().word_lengths
    for name, choice in [("variable", lengths), *((str(length), [length]) for length in lengths)]:
        model = VLWEA(word_lengths=choice, random_state=0).fit(X_train, y_train)
        yield "word length", name, model.n_kept_ / model.n_words_, model.score(X_test, y_test)

    model = KeepsEveryWord(random_state=0).fit(X_train, y_train)
    train, test = (
        joined_bags(model.dictionaries_, Panel.from_rows(X, range(len(X))))
        for X in (X_train, X_test)
    )
    classes = np.searchsorted(model.classes_, y_train)
    for method, strength, kept in selections(model, train, classes):
        weights, intercept = fit_logistic(train[:, kept], classes, model.n_classes_)
        predicted = model.classes_[(test[:, kept] @ weights.T + intercept).argmax(axis=1)]
        yield method, strength, kept.mean(), np.mean(predicted == y_test)


def main():
    data_dir, rows = archive_parser(__doc__).parse_args().data_dir, []
    columns = ("dataset", "method", "setting", "share_kept", "accuracy")
    warnings.simplefilter("ignore")
    for name in dataset_list("quick"):
        data = load_ucr(name, data_dir)
        if data[0].size <= MAX_TRAINING_VALUES:
            rows += [dict(zip(columns, (name, *row), strict=True)) for row in measure(*data)]
    frame = save(rows, "vlwea").groupby(["method", "setting"], sort=False)
    print(frame[["share_kept", "accuracy"]].mean().round(4).to_string())


if __name__ == "__main__":
    main()
