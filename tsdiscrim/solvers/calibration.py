"""From held-out scores to probabilities."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from tsdiscrim.support.arrays import one_hot

MIXING_PENALTY = 20.0
MAX_MIXED_CLASSES = 64  # mixing costs the square of the classes
_RARE_SHARE, _LEAST_RARE = 0.02, 3  # of the largest class; and held-out series
_GAIN_PENALTY = 0.1
_LEAST_COVERAGE = 0.9  # of the training series, by the classes that the held-out ones are in


class Calibration(NamedTuple):
    """Scores are multiplied by `factor`; then ``scores @ mixing`` and the `biases` are added."""

    factor: float
    mixing: np.ndarray | None
    biases: np.ndarray

    def apply(self, scores: np.ndarray) -> np.ndarray:
        """Calibrate (..., class) scores, or a linear model's intercept."""
        mixed = 0 if self.mixing is None else scores @ self.mixing
        return self.factor * (scores + mixed) + self.biases

    def fold_into(self, coef: np.ndarray) -> np.ndarray:
        """Return the (class, feature) weights for that intercept. `coef` is overwritten."""
        if self.mixing is None:
            return np.multiply(coef, np.float32(self.factor), out=coef)
        return (self.factor * (np.eye(len(coef)) + self.mixing.T)).astype(coef.dtype) @ coef


class FactorPrior(NamedTuple):
    """What a kind of classifier expects of the factor on its scores, before it sees any."""

    least: float = 0.0
    deviation: float = np.inf
    """Of a normal prior about 0, times the root of the number of (group, class) pairs."""


NO_PRIOR = FactorPrior()


def softmax_loss(scores: np.ndarray, targets: np.ndarray, axis: int) -> tuple[float, np.ndarray]:
    """Return the summed log loss of scores, and its gradient. Targets sum to a series' weight."""
    shifted = scores - scores.max(axis=axis, keepdims=True)
    odds = np.exp(shifted)
    totals, weights = (part.sum(axis=axis, keepdims=True) for part in (odds, targets))
    loss = np.vdot(weights, np.log(totals)) - np.vdot(targets, shifted)
    return float(loss), odds * (weights / totals) - targets


def count_units(classes: np.ndarray, groups: np.ndarray | None) -> int:
    """Return the number of independent observations: series, or else (group, class) pairs."""
    return len(classes if groups is None else np.unique(groups * (classes.max() + 1) + classes))


def fit_temperature(scores: np.ndarray, classes: np.ndarray) -> float:
    """Find what to divide held-out (series, class) scores by for the least log loss."""
    evenly = np.full(scores.shape[1], 1 / scores.shape[1])
    return 1 / _fit_factor(scores, _doubting_targets(classes, np.ones(len(classes)), evenly))


def fit_calibration(
    scores: np.ndarray,
    classes: np.ndarray,
    groups: np.ndarray | None,
    sizes: np.ndarray,
    weights: np.ndarray | None = None,
    prior: FactorPrior = NO_PRIOR,
) -> Calibration:
    """Fit ``softmax(t·s + t·(s − s̄)·M + b)`` to held-out (series, class) scores s.

    The loss is the summed log loss + 20·‖M‖² + Σ (b_c · size_c / largest size)², so the rarer a
    class is, the more freely its threshold moves. `sizes` are the classes' sizes in the training
    set; the held-out series are weighted to match them, on top of any `weights` they are given.
    """
    n_classes, priors = len(sizes), sizes / sizes.sum()
    weights = np.ones(len(classes)) if weights is None else weights
    if (sizes[classes] > 1).any():  # the only series of a class could not but be scored wrong
        weights = weights * (sizes[classes] > 1)
    held = np.bincount(classes, weights, n_classes)
    coverage = priors[held > 0].sum()
    class_factors = priors / coverage * held.sum() / np.where(held > 0, held, 1)
    weights = weights * class_factors[classes]
    targets = _doubting_targets(classes, weights, priors)
    factor = max(_fit_factor(scores, targets), prior.least)
    n_units = count_units(classes, groups)
    targets *= min(n_units / held.sum(), 1)
    calibration = Calibration(factor, None, np.zeros(n_classes))
    if coverage >= _LEAST_COVERAGE:
        stiffness = np.where(held > 0, sizes / sizes.max(), 1) ** 2
        calibration = _refine(scores, targets, factor, stiffness)
    if n_units < len(classes):
        penalty = (1 - n_units / len(classes)) / (2 * n_units * prior.deviation**2)
        calibration = _temper(calibration, scores, targets, np.log(priors), penalty, prior.least)
    counts = np.bincount(classes, minlength=n_classes)
    rare = np.flatnonzero((sizes < _RARE_SHARE * sizes.max()) & (counts >= _LEAST_RARE))
    if not len(rare) or n_classes > MAX_MIXED_CLASSES:
        return calibration
    boosts = np.ones(n_classes)
    boosts[rare] = (counts[rare] / (priors[rare] * held.sum())).clip(min=1)
    return _sharpen(calibration, scores, targets * boosts[classes], rare, boosts[rare])


def _doubting_targets(classes: np.ndarray, weights: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Return weighted (class, series) targets, smoothed towards the priors.

    The smoothing is Laplace's, worth one wrong series, so that a fit without errors still gives
    probabilities under 1.
    """
    doubt = 1 / (weights.sum() + 2)
    targets = (one_hot(classes, len(priors)) * (1 - doubt) + doubt * priors) * weights[:, None]
    return np.ascontiguousarray(targets.T)


def _fit_factor(scores: np.ndarray, targets: np.ndarray) -> float:
    """Return the factor on (series, class) scores with the least log loss against the targets."""
    spread = float(np.ptp(scores, axis=1).mean()) or 1.0
    scaled = np.ascontiguousarray(scores.T) / spread
    best = minimize_scalar(
        lambda sharpness: softmax_loss(scaled * np.exp(sharpness), targets, 0)[0],
        bounds=(-3, 7),
        options={"xatol": 1e-3},
    )
    return float(np.exp(best.x)) / spread


def _refine(
    scores: np.ndarray, targets: np.ndarray, factor: float, stiffness: np.ndarray
) -> Calibration:
    """Fit the factor again, together with the biases and the mixing."""
    n_classes = len(targets)
    n_mixed = n_classes if n_classes <= MAX_MIXED_CLASSES else 0
    mean = factor * np.average(scores, axis=0, weights=targets.sum(axis=0))
    centred = np.ascontiguousarray(factor * scores.T - mean[:, None])

    # The factor stretches the scores about their mean, which keeps it apart from the biases.
    def unpack(parameters: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        mixing = parameters[1 + n_classes :].reshape(n_mixed, n_mixed)
        return parameters[0], parameters[1 : 1 + n_classes], mixing

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        stretch, offsets, mixing = unpack(parameters)
        calibrated = stretch * centred + offsets[:, None]
        calibrated[:n_mixed] += mixing.T @ centred[:n_mixed]
        loss, errors = softmax_loss(calibrated, targets, 0)
        biases = offsets - stretch * mean
        pulls = stiffness * biases
        gradient = (
            [np.vdot(errors, centred) - 2 * pulls @ mean],
            errors.sum(axis=1) + 2 * pulls,
            (centred[:n_mixed] @ errors[:n_mixed].T + 2 * MIXING_PENALTY * mixing).ravel(),
        )
        penalty = pulls @ biases + MIXING_PENALTY * np.vdot(mixing, mixing)
        return loss + penalty, np.concatenate(gradient)

    start = np.concatenate([[1], mean, np.zeros(n_mixed**2)])
    options = {"maxiter": 40, "ftol": 1e-4}
    fitted = minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
    stretch, offsets, mixing = unpack(fitted)
    biases = offsets - stretch * mean
    if stretch < 0.5:  # the scores say next to nothing, and must not be turned upside down
        return Calibration(factor, None, np.zeros(n_classes))
    if not n_mixed:
        return Calibration(factor * stretch, None, biases)
    return Calibration(factor * stretch, mixing / stretch, biases - mean @ mixing)


def _sharpen(
    calibration: Calibration,
    scores: np.ndarray,
    targets: np.ndarray,
    rare: np.ndarray,
    boosts: np.ndarray,
) -> Calibration:
    """Give each very rare class a gain and a bias of its own, since its scores are faint.

    In the `targets`, its series count singly: `boosts` times as much as its prior warrants.
    """
    means, deviations = scores[:, rare].mean(axis=0), scores[:, rare].std(axis=0) + 1e-12
    standard = ((scores[:, rare] - means) / deviations).T
    before = np.ascontiguousarray(calibration.apply(scores).T)

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        gains, offsets = parameters.reshape(2, -1)
        calibrated = before.copy()
        calibrated[rare] += gains[:, None] * standard + offsets[:, None]
        loss, errors = softmax_loss(calibrated, targets, 0)
        of_gains = np.sum(errors[rare] * standard, axis=1) + 2 * _GAIN_PENALTY * gains
        return loss + _GAIN_PENALTY * gains @ gains, np.append(of_gains, errors[rare].sum(axis=1))

    bounds = [(0, None)] * len(rare) + [(None, None)] * len(rare)
    start = np.append(np.zeros(len(rare)), np.log(boosts))
    gains, offsets = minimize(objective, start, jac=True, bounds=bounds).x.reshape(2, -1)
    factor, mixing, biases = calibration
    mixing = np.zeros((len(biases), len(biases))) if mixing is None else mixing.copy()
    mixing[rare, rare] += gains / deviations / factor
    biases = biases.copy()
    biases[rare] += offsets - gains * means / deviations - np.log(boosts)
    return Calibration(factor, mixing, biases)


def _temper(
    calibration: Calibration,
    scores: np.ndarray,
    targets: np.ndarray,
    log_priors: np.ndarray,
    penalty: float,
    least_factor: float,
) -> Calibration:
    """Move a calibration towards the classes' priors, to pay less of ``penalty * factor**2``.

    A few groups are often all right by luck, but then by small margins, which only a large
    factor turns into confidence.
    """
    factor, mixing, biases = calibration
    departures = np.ascontiguousarray((calibration.apply(scores) - log_priors).T)

    def objective(share: float) -> float:
        loss, _ = softmax_loss(share * departures + log_priors[:, None], targets, 0)
        return loss + penalty * (share * factor) ** 2

    best = minimize_scalar(objective, bounds=(0, 1), options={"xatol": 1e-3}).x
    share = max(float(best), min(least_factor / factor, 1))
    return Calibration(share * factor, mixing, share * biases + (1 - share) * log_priors)
