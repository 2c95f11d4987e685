"""Logistic regression on bags of words, which have many more words than series."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import linalg
from scipy.optimize import minimize
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from tsdiscrim.solvers.calibration import softmax_loss
from tsdiscrim.support.arrays import one_hot

_MAX_PROJECTED_SERIES = 2000
_DENSE_COLUMNS = 4096


def principal_components(bags: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return the centred bags in an orthogonal basis of their span, and each axis's sum of squares.

    An L2 penalty is blind to rotation, so a regression on these has the same predictions.
    """
    bags = bags.astype(np.float64)
    if bags.shape[1] <= _DENSE_COLUMNS:
        dense = bags.toarray()
        gram = dense @ dense.T
    else:
        gram = (bags @ bags.T).toarray()
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    spectrum, basis = linalg.eigh(gram, driver="evd", check_finite=False)
    kept = spectrum > 1e-9 * max(spectrum[-1], 1)
    return basis[:, kept] * np.sqrt(spectrum[kept]), spectrum[kept]


def held_out_scores(
    bags: csr_array, classes: np.ndarray, folds: Sequence[np.ndarray], n_steps: int = 30
) -> np.ndarray:
    """Return out-of-fold (series, class) scores of a softmax regression with C = 1.

    The folds are one optimisation, because scikit-learn's cost for each call would outweigh these
    small fits, of which VLWEA makes hundreds.
    """
    components, spectrum = principal_components(bags)
    n_series = len(classes)
    n_classes = classes.max() + 1
    n_folds = len(folds)
    # Each axis is scaled by its expected curvature, so that few steps are needed.
    penalised = np.append(np.ones(len(spectrum)), 0)
    scales = 1 / np.sqrt(penalised + 0.02 * np.append(spectrum, n_series))
    features = np.column_stack([components, np.ones(n_series)]) * scales
    targets = np.tile(one_hot(classes, n_classes).T, (n_folds, 1, 1))
    for fold, rows in enumerate(folds):
        targets[fold, :, rows] = 0

    def scores(flat: np.ndarray) -> np.ndarray:
        return (flat.reshape(-1, len(scales)) @ features.T).reshape(targets.shape)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        loss, errors = softmax_loss(scores(flat), targets, 1)
        pull = flat.reshape(-1, len(scales)) * (penalised * scales**2)
        gradient = errors.reshape(-1, n_series) @ features + pull
        return loss + np.vdot(pull, flat) / 2, gradient.ravel()

    start = np.zeros(n_folds * n_classes * len(scales))
    options = {"maxiter": n_steps, "maxcor": 5}
    fitted = scores(minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x)
    held_out = np.empty((n_series, n_classes))
    for fold, rows in enumerate(folds):
        held_out[rows] = fitted[fold][:, rows].T
    return held_out


def fit_logistic(
    bags: csr_array, classes: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (class, word) weights and the intercepts of a logistic regression with C = 1."""
    projected = bags.shape[0] <= _MAX_PROJECTED_SERIES
    features, spectrum = principal_components(bags) if projected else (bags, None)
    if n_classes == 1 or features.shape[1] == 0:
        return np.zeros((n_classes, bags.shape[1])), np.zeros(n_classes)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LogisticRegression(solver="newton-cg", max_iter=30).fit(features, classes)
    weights, intercept = model.coef_, model.intercept_
    if spectrum is not None:
        duals = features @ (weights / spectrum).T
        weights = (bags.T @ (duals - duals.mean(axis=0))).T
        intercept = intercept - weights @ bags.mean(axis=0)
    if n_classes == 2:  # scikit-learn keeps only the difference between the two classes
        return np.vstack([-weights, weights]) / 2, np.concatenate([-intercept, intercept]) / 2
    return weights, intercept
