"""From held-out scores to probabilities."""

import numpy as np
from scipy.optimize import Bounds, minimize, minimize_scalar

VIEW_PENALTY = 10.0
_BIAS_UNIT = 10.0  # in these units a bias has about the curvature of a weight, which L-BFGS likes
_USUAL_TOTAL = 5.0  # of the weights. The loss is convex, so starting there only saves steps


def softmax_loss(scores: np.ndarray, targets: np.ndarray, axis: int) -> tuple[float, np.ndarray]:
    """Return the summed log loss of scores, and its gradient. Targets sum to 1, or to 0 to skip."""
    shifted = scores - scores.max(axis=axis, keepdims=True)
    odds = np.exp(shifted)
    totals, weights = (part.sum(axis=axis, keepdims=True) for part in (odds, targets))
    loss = np.vdot(weights, np.log(totals)) - np.vdot(targets, shifted)
    return float(loss), odds * (weights / totals) - targets


def one_hot(classes: np.ndarray, n_classes: int) -> np.ndarray:
    """Return a (series, class) array with 1 at each series' class."""
    return (classes[:, None] == np.arange(n_classes)).astype(np.float64)


def fit_temperature(scores: np.ndarray, classes: np.ndarray) -> float:
    """Find what to divide held-out (series, class) scores by for the least log loss.

    Targets are smoothed by one imagined mistake, so a perfect record does not mean certainty.
    """
    n_series, n_classes = scores.shape
    doubt = 1 / (n_series + 2)
    targets = np.ascontiguousarray(one_hot(classes, n_classes).T) * (1 - doubt) + doubt / n_classes
    spread = float(np.ptp(scores, axis=1).mean()) or 1.0
    scaled = np.ascontiguousarray(scores.T) / spread
    best = minimize_scalar(
        lambda sharpness: softmax_loss(scaled * np.exp(sharpness), targets, 0)[0],
        bounds=(-3, 7),
        options={"xatol": 1e-3},
    )
    return spread / float(np.exp(best.x))


def fit_view_weights(cosines: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit a weight for each view, none negative, and a bias for each class.

    `cosines` is (view, class, series), held out; it is overwritten. Each view favours some classes
    whatever the series, so its cosines are centred and scaled first. That is folded into the
    result: scores are the weighted sum of the raw cosines plus the biases.
    """
    n_views, n_classes, n_series = cosines.shape
    cosines -= cosines.mean(axis=1, keepdims=True)
    means = cosines.mean(axis=2)
    cosines -= means[..., None]
    flat = cosines.reshape(n_views, -1)
    deviations = np.sqrt(np.einsum("vi,vi->v", flat, flat) / flat.shape[1])
    scales = np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > 1e-6)
    flat *= scales[:, None]
    targets = np.ascontiguousarray(one_hot(classes, n_classes).T)

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, biases = parameters[:n_views], parameters[n_views:] * _BIAS_UNIT
        scores = (weights.astype(np.float32) @ flat).reshape(n_classes, n_series) + biases[:, None]
        loss, errors = softmax_loss(scores, targets, 0)
        slopes = flat @ errors.ravel().astype(np.float32) + 2 * VIEW_PENALTY * weights
        gradient = np.concatenate([slopes, errors.sum(axis=1) * _BIAS_UNIT])
        return loss + VIEW_PENALTY * weights @ weights, gradient

    bounds = Bounds(np.repeat([0, -np.inf], [n_views, n_classes]))
    options = {"maxiter": 100, "ftol": 1e-4}
    start = np.repeat([_USUAL_TOTAL / n_views, 0], [n_views, n_classes])
    fitted = minimize(
        objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
    weights = fitted[:n_views] * scales
    if not weights.any():  # too few series to tell views apart, so trust them alike
        weights = np.full(n_views, 1 / n_views)
    return weights, fitted[n_views:] * _BIAS_UNIT - weights @ means
