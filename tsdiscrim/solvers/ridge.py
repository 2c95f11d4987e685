"""Exact ridge regression, from the inner products of series with many centred features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

PENALTIES = np.logspace(-3, 1, 9)
"""For features scaled so that a series' squared distance from the mean is about 1."""
WIDE_PENALTIES = np.logspace(-3, 2, 11)
"""For a number, of which some features may say next to nothing."""
EVIDENCE_PENALTY = 0.1
_LEAST_SINGLE_PENALTY = 1e-3  # far above the rounding errors of 32 bits, which halve the time


class Validation(NamedTuple):
    """The best penalty, and the (series, class) predictions of fits that did not see the series."""

    penalty: float
    held_out: np.ndarray


def solve(gram: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """Return the duals ``(K + λI)⁻¹ (Y − Ȳ)``. The weights are ``duals.T @ features``."""
    factor = linalg.cho_factor(gram + penalty * np.eye(len(gram)), check_finite=False)
    return linalg.cho_solve(factor, targets - targets.mean(axis=0), check_finite=False)


def validate(
    gram: np.ndarray,
    targets: np.ndarray,
    folds: Sequence[np.ndarray] | None = None,
    validation: np.ndarray | None = None,
    penalties: np.ndarray = PENALTIES,
) -> Validation:
    """Find the penalty of least error on the `validation` series, each held out alone or by fold.

    With G = (K + λI)⁻¹, a fold f held out has the residuals (G_ff)⁻¹ (GY)_f: nothing is refitted.
    """
    if len(gram) == 1 or (folds is not None and len(folds) == 1):  # nothing can be held out
        return Validation(float(penalties[0]), np.zeros_like(targets))
    # The constant direction is the intercept's, which the penalty cannot reach. Once centred, the
    # matrix is blank there; an eigenvalue of -1 sorts it first, to be dropped.
    precision = np.float32 if penalties.min() >= _LEAST_SINGLE_PENALTY else np.float64
    marked = (_centre(gram) - 1 / len(gram)).astype(precision)
    spectrum, basis = linalg.eigh(marked, driver="evd", check_finite=False, overwrite_a=True)
    spectrum, basis = spectrum[1:], basis[:, 1:].astype(np.float64)
    inverses = 1 / (spectrum.clip(min=0) + penalties[:, None])
    rotated = basis.T @ (targets - targets.mean(axis=0))
    residuals = basis @ (inverses[..., None] * rotated)
    if folds is None:
        residuals /= (inverses @ (basis**2).T)[..., None]
    for fold in folds or ():
        blocks = (basis[fold] * inverses[:, None]) @ basis[fold].T
        residuals[:, fold] = np.linalg.solve(blocks, residuals[:, fold])
    errors = (residuals**2).sum(axis=2)
    best = int(np.argmin(errors.sum(axis=1, where=True if validation is None else validation)))
    return Validation(float(penalties[best]), targets - residuals[best])


def evidence_projections(
    gram: np.ndarray,
    targets: np.ndarray,
    groups: np.ndarray | None,
    n_draws: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return the (row, series) projections that test features X: GY, then `n_draws` of noise.

    With G = (K + 0.1·I)⁻¹, the weights that X would get are XᵀGY. The noise has covariance G, so
    the mean square of its products with X estimates tr(XᵀGX): the size of weights by chance.
    With groups, the noise is GY with each group's sign drawn at random, so that only what the
    groups agree on stands out. Every row sums to 0, so X need not be centred.
    """
    centred = _centre(gram)
    upper = linalg.cholesky(centred + EVIDENCE_PENALTY * np.eye(len(gram)), check_finite=False)
    duals = linalg.cho_solve((upper, False), targets - targets.mean(axis=0), check_finite=False)
    signs = rng.choice([-1.0, 1.0], (len(gram), n_draws))
    if groups is None:
        noise = linalg.solve_triangular(upper, signs, check_finite=False)
    else:
        mixtures = duals @ rng.normal(size=(duals.shape[1], n_draws))
        noise = mixtures * signs[np.unique(groups, return_inverse=True)[1]]
    projections = np.column_stack([duals, noise])
    return np.ascontiguousarray((projections - projections.mean(axis=0)).T, np.float32)


def _centre(gram: np.ndarray) -> np.ndarray:
    centred = gram - gram.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    return centred
