"""Weighing the views' cosines, and judging those weights on series that did not set them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.optimize import Bounds, minimize
from scipy.special import softmax

from tsdiscrim.solvers.calibration import count_units, softmax_loss
from tsdiscrim.support.arrays import one_hot

VIEW_PENALTY = 30.0
_BIAS_UNIT = 10.0  # in these units a bias has about the curvature of a weight, which L-BFGS likes
_USUAL_TOTAL = 5.0  # of the weights. The loss is convex, so starting there only saves steps


class ViewWeights(NamedTuple):
    """Scores are the weighted sum of the views' cosines, plus the biases."""

    weights: np.ndarray
    biases: np.ndarray
    held_out: np.ndarray
    """(series, class) scores, each by weights from which its fold's influence is removed."""


def fit_view_weights(
    cosines: np.ndarray, classes: np.ndarray, groups: np.ndarray | None, folds: Sequence[np.ndarray]
) -> ViewWeights:
    """Fit a weight for each view, none negative, and a bias for each class.

    `cosines` is (view, class, series), out of fold; it is overwritten. Each view favours some
    classes whatever the series, so its cosines are centred and scaled first. That is folded into
    the result, which is for the raw cosines less their mean over the classes.
    """
    n_views, n_classes, n_series = cosines.shape
    # Means are taken as products, which are several times quicker.
    cosines -= np.full((1, n_classes), 1 / n_classes, np.float32) @ cosines
    means = cosines @ np.full(n_series, 1 / n_series, np.float32)
    cosines -= means[..., None]
    flat = cosines.reshape(n_views, -1)
    deviations = np.sqrt(np.einsum("vi,vi->v", flat, flat) / flat.shape[1])
    scales = np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > 1e-6)
    flat *= scales[:, None]
    targets = np.ascontiguousarray(one_hot(classes, n_classes).T)
    penalty = VIEW_PENALTY * n_series / count_units(classes, groups)
    # Classes that are not among the series could only be pushed away for ever.
    has_biases = bool(targets.any(axis=1).all())

    def score(parameters: np.ndarray) -> np.ndarray:
        weighted = (parameters[:n_views].astype(np.float32) @ flat).reshape(n_classes, n_series)
        return weighted + parameters[n_views:, None] * _BIAS_UNIT

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights = parameters[:n_views]
        loss, errors = softmax_loss(score(parameters), targets, 0)
        slopes = flat @ errors.ravel().astype(np.float32) + 2 * penalty * weights
        gradient = np.concatenate([slopes, errors.sum(axis=1) * _BIAS_UNIT * has_biases])
        return loss + penalty * weights @ weights, gradient

    bounds = Bounds(np.repeat([0, -np.inf], [n_views, n_classes]))
    options = {"maxiter": 100, "ftol": 1e-4}
    start = np.repeat([_USUAL_TOTAL / n_views, 0], [n_views, n_classes])
    fitted = minimize(
        objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
    weights, scores = fitted[:n_views] * scales, score(fitted)
    held_out = _without_own_fold(scores, cosines[weights > 0], targets, penalty, folds)
    if not weights.any():  # too few series to tell views apart, so trust them alike
        weights = np.full(n_views, 1 / n_views)
    return ViewWeights(weights, fitted[n_views:] * _BIAS_UNIT - weights @ means, held_out.T)


def _without_own_fold(
    scores: np.ndarray,
    cosines: np.ndarray,
    targets: np.ndarray,
    penalty: float,
    folds: Sequence[np.ndarray],
) -> np.ndarray:
    """Correct each fold's (class, series) scores for its pull on the weights in use.

    At the optimum the gradient is 0, so without a fold it is minus that fold's gradient g, and one
    Newton step moves the weights by H⁻¹g, with H the curvature of the other folds.

    A fold pulls a second time, through the tables that gave the other folds their cosines. At
    chance all series have the same errors, and by symmetry that pull equals the first. It fades
    as the errors gather on a few series, which is taken to go by the square of their mean.
    """
    probabilities = softmax(scores, axis=0).astype(np.float32)
    n_views = len(cosines)
    parts, curvatures = [], []
    if n_views:
        for fold in folds:
            fold_cosines, odds = cosines.take(fold, axis=2), probabilities[:, fold]
            means = np.einsum("vcs,cs->vs", fold_cosines, odds)
            spread = ((fold_cosines - means[:, None]) * np.sqrt(odds)).reshape(n_views, -1)
            errors = (odds - targets[:, fold]).ravel()
            parts.append((fold, fold_cosines.reshape(n_views, -1), errors))
            curvatures.append((spread @ spread.T).astype(np.float64))
    pulls = np.zeros_like(scores)
    whole = sum(curvatures) + 2 * penalty * np.eye(n_views)
    for (fold, fold_cosines, errors), curvature in zip(parts, curvatures, strict=True):
        factor = linalg.cho_factor(whole - curvature, check_finite=False)
        gradient = fold_cosines @ errors.astype(np.float32)
        step = linalg.cho_solve(factor, gradient, check_finite=False)
        pulls[:, fold] = (step.astype(np.float32) @ fold_cosines).reshape(len(scores), -1)
    mean_error = 1 - np.vdot(softmax(scores + 2 * pulls, axis=0), targets) / scores.shape[1]
    chance_error = max(1 - (targets.mean(axis=1) ** 2).sum(), 1e-9)
    return scores + (1 + min(mean_error / chance_error, 1) ** 2) * pulls
