"""Ridge regression with many features: exactly for a few series, iteratively for many."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg

PENALTIES = np.logspace(-3, 1, 9)
"""For features scaled so that a series' squared distance from the mean is about 1."""


class Features(NamedTuple):
    """Some columns of a sample's (series, feature) array. Columns that no part holds are 0."""

    columns: np.ndarray
    rows: np.ndarray


@dataclass(frozen=True)
class ExactFit:
    """The weights are ``duals.T @ features``; `held_out` are the leave-one-out predictions."""

    duals: np.ndarray
    held_out: np.ndarray
    penalty: float
    spectrum: np.ndarray
    basis: np.ndarray
    """The eigenvalues, ascending, and eigenvectors of the series' inner products."""


def solve_exactly(gram: np.ndarray, targets: np.ndarray) -> ExactFit:
    """Fit centred features with a free intercept, at the penalty of least leave-one-out error."""
    # A huge constant feature is an intercept that the penalty cannot reach, also when a series
    # is left out.
    spectrum, basis = linalg.eigh(gram + 1e6 / len(gram), driver="evd", check_finite=False)
    inverses = 1 / (spectrum.clip(min=0) + PENALTIES[:, None])
    rotated = basis.T @ (targets - targets.mean(axis=0))
    duals = basis @ (inverses[..., None] * rotated)
    residuals = duals / (inverses @ (basis**2).T)[..., None]
    best = int(np.argmin((residuals**2).sum(axis=(1, 2))))
    return ExactFit(
        duals[best], targets - residuals[best], float(PENALTIES[best]), spectrum[:-1], basis[:, :-1]
    )


Operator = Callable[[np.ndarray], np.ndarray]
"""Maps one (class, feature + 1) array to another. The last column is the intercept."""


def make_preconditioner(fit: ExactFit, features: list[Features], n_series: int) -> Operator:
    """Approximate the inverse curvature of all series from that of a sample.

    The sample's leading directions are scaled down to the level of the rest.
    """
    leading = slice(len(fit.spectrum) // 2, None)
    spectrum, basis = fit.spectrum[leading].clip(min=1e-6), fit.basis[:, leading]
    curvatures = spectrum * n_series / len(basis) + fit.penalty
    level = curvatures.min(initial=n_series)
    gains = (1 / curvatures - 1 / level) / spectrum

    def precondition(residual: np.ndarray) -> np.ndarray:
        along = sum(residual[:, columns].astype(np.float32) @ rows.T for columns, rows in features)
        duals = ((along @ basis * gains) @ basis.T).astype(np.float32)
        step = residual / level
        for columns, rows in features:
            step[:, columns] += duals @ rows
        step[:, -1] = residual[:, -1] / n_series
        return step

    return precondition


def conjugate_gradients(
    curvature: Operator,
    precondition: Operator,
    residual: np.ndarray,
    enough: float,
    max_steps: int,
) -> np.ndarray:
    """Solve ``curvature(x) = residual`` for each class, until a step gains less than `enough`."""
    solution, direction, previous = np.zeros_like(residual), np.zeros_like(residual), np.inf
    tiny = np.finfo(np.float32).tiny
    for _ in range(max_steps):
        descent = precondition(residual)
        size = (residual * descent).sum(axis=1, keepdims=True).clip(min=tiny)
        direction = descent + size / previous * direction
        change = curvature(direction)
        length = size / (direction * change).sum(axis=1, keepdims=True).clip(min=tiny)
        solution += length * direction
        residual, previous = residual - length * change, size
        if (length * size).sum() < enough:  # what this step took off the sum of squares
            break
    return solution
