"""Compare `WordRidge`'s passes with the exact solution, on the same views, scales and penalty."""

from unittest.mock import patch

import numpy as np
from common import archive_parser, save
from speed import LARGE

from tsdiscrim import WordRidge, load_ucr
from tsdiscrim.classifiers import word_ridge
from tsdiscrim.data.panel import Panel
from tsdiscrim.solvers import ridge
from tsdiscrim.support.arrays import one_hot
from tsdiscrim.views.features import join


def features(views, scales, X):
    """Return dense scaled bags."""
    rows = np.empty((len(X), len(views), 256), np.float32)
    for own, signals in views.preparation.in_pieces(Panel.from_rows(X, range(len(X)))):
        views.bags(signals, rows[own])
    rows *= scales[:, None]
    return rows.reshape(len(X), -1)


def measure(X_train, y_train, X_test, y_test):
    """Return the accuracy of the exact solution, of the passes, and of the calibrated model."""
    seen, regress = {}, word_ridge.regress_by_passes

    def spy(selection, *arguments):
        seen["scales"] = join(selection.features)[1]
        fit = regress(selection, *arguments)
        seen["coef"], seen["intercept"] = fit.coef.copy(), fit.intercept
        return fit

    with patch.object(word_ridge, "regress_by_passes", spy):
        model = WordRidge(random_state=0).fit(X_train, y_train)
    train = features(model.views_, seen["scales"], X_train)
    used = train.any(axis=0)
    train = train[:, used]
    train -= (mean := train.mean(axis=0, dtype=float).astype(np.float32))
    targets = one_hot(np.searchsorted(model.classes_, y_train), model.n_classes_)
    weights = train.T @ ridge.solve(train @ train.T, targets, model.penalty_).astype(np.float32)

    exact, passes = [], []
    for X in np.array_split(X_test, len(X_test) // 1000 + 1):
        bags = features(model.views_, np.ones(len(model.views_)), X)
        passes.append(bags @ seen["coef"].T + seen["intercept"])
        exact.append(
            ((bags * seen["scales"].repeat(256).astype(np.float32))[:, used] - mean) @ weights
            + targets.mean(axis=0)
        )
    right = [
        np.mean(model.classes_[np.vstack(s).argmax(axis=1)] == y_test) for s in (exact, passes)
    ]
    return {"exact": right[0], "passes": right[1], "calibrated": model.score(X_test, y_test)}


def main():
    data_dir = archive_parser(__doc__).parse_args().data_dir
    rows = [{"dataset": name} | measure(*load_ucr(name, data_dir)) for name in LARGE]
    print(save(rows, "solver").round(4).to_string(index=False))


if __name__ == "__main__":
    main()
