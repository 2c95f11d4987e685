"""Ridge regression on many more features than series, solved in the space of the series."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

PENALTIES = np.logspace(-3, 1, 9)
"""For features scaled so that a series' squared distance from the mean is about 1."""

_TOLERANCE = 0.02
_MAX_SWEEPS = 12


@dataclass(frozen=True)
class ExactFit:
    """The weights are ``duals.T @ features``; `held_out` are the leave-one-out predictions."""

    duals: np.ndarray
    held_out: np.ndarray
    penalty: float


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
    return ExactFit(duals[best], targets - residuals[best], float(PENALTIES[best]))


class BlockSolver:
    """Solves the same problem by block Gauss-Seidel, holding one block's features at a time.

    Each step solves exactly for the duals of one block of series, with the others' fixed. Features
    are made afresh at each visit, as a list of column groups. Only a triangular factor stays for
    each block, so memory is linear in the number of series.
    """

    def __init__(
        self,
        features: Callable[[np.ndarray], list[np.ndarray]],
        each: Callable[[Callable[[int], np.ndarray], Sequence[int]], Iterable[np.ndarray]],
        targets: np.ndarray,
        penalty: float,
        blocks: list[np.ndarray],
    ) -> None:
        self._features, self._each, self._penalty, self._blocks = features, each, penalty, blocks
        self._targets, self._duals = targets, np.zeros_like(targets)
        self._factors: dict[int, np.ndarray] = {}
        self.weights: list[np.ndarray] = []
        self.intercept = targets.mean(axis=0)

    def solve(
        self, numbers: Sequence[int], watch: Callable[[Sequence[int]], Iterable[int]]
    ) -> None:
        """Go on fitting to the numbered blocks until their equations nearly hold."""
        n_series = sum(len(self._blocks[number]) for number in numbers)
        for _ in range(_MAX_SWEEPS):
            if sum(map(self._step, watch(numbers))) < _TOLERANCE**2 * n_series:
                break

    def predict(self, features: list[np.ndarray]) -> np.ndarray:
        """Return the fitted targets of some series."""
        groups = range(len(self.weights))
        return sum(self._each(lambda g: features[g] @ self.weights[g], groups), self.intercept)

    def _step(self, number: int) -> float:
        rows = self._blocks[number]
        features = self._features(rows)
        groups = range(len(features))
        if number not in self._factors:
            # The 1 is a constant feature, for the intercept.
            gram = 1 + self._penalty * np.eye(len(rows))
            gram = sum(self._each(lambda g: features[g] @ features[g].T, groups), gram)
            self._factors[number] = linalg.cholesky(gram, check_finite=False)
        residuals = self._targets[rows] - self.predict(features) - self._penalty * self._duals[rows]
        change = linalg.cho_solve((self._factors[number], False), residuals, check_finite=False)
        self._duals[rows] += change
        self.intercept = self.intercept + change.sum(axis=0)
        steps = self._each(lambda g: features[g].T @ change.astype(np.float32), groups)
        self.weights = [
            step + self.weights[g] if self.weights else step for g, step in enumerate(steps)
        ]
        return float((residuals**2).sum())
