"""Ridge regression on any number of series, by dual coordinate ascent over sparse features.

For a series with features z, targets y and duals a, one step is

    δ = (y − W·z − λ·a) / (‖z‖² + λ);   a += δ;   W += δ·zᵀ.

The features are z = x − μ, and a small constant for the intercept. Only x is sparse, so the
weights are kept as W = V − α·μᵀ, with V = Σ δ·xᵀ, α = Σ δ, and beside them β = V·μ.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tsdiscrim.support import lanes
from tsdiscrim.support.arrays import empty_aligned
from tsdiscrim.support.compiling import bare_kernel, summing_kernel
from tsdiscrim.support.lanes import SHORT_WIDTH

_CONSTANT_SQUARED = 0.1
_MEMORY = 1 / 3  # of a pass
_SNAPSHOTS = 48  # in a pass, at least


class SparseRows(NamedTuple):
    """The features x of some series: row i has the entries ``offsets[i]:offsets[i + 1]``."""

    columns: np.ndarray
    values: np.ndarray
    offsets: np.ndarray


class DualAscent:
    """Ridge regression on a (series, target) matrix, that learns from a batch of series at a time.

    Single steps are noisy, so the result is a moving average of the weights, which forgets
    over a third of a pass.
    """

    def __init__(self, targets: Any, means: np.ndarray, penalty: float) -> None:
        self._targets, self._penalty = csr_array(targets), penalty
        self._n_series = targets.shape[0]
        self._priors = self._targets.sum(axis=0) / self._n_series
        self._means = means.astype(np.float32)
        self._reach = float(means @ means) + _CONSTANT_SQUARED  # ‖μ‖², and the intercept's part
        # Classes are solved eight at a time, whose weights for one feature lie side by side.
        n_blocks = -(-len(self._priors) // SHORT_WIDTH)
        self._duals = np.zeros((n_blocks, self._n_series, SHORT_WIDTH), np.float32)
        self._state = empty_aligned((n_blocks, len(means) + 2, SHORT_WIDTH))  # V, α and β
        self._state.fill(0)
        self._average, self._averaged = np.zeros_like(self._state), 0.0

    def learn(self, rows: np.ndarray, features: SparseRows, averaging: bool) -> None:
        """Take one step for each of the numbered series, in order.

        Averaging costs time, and may be off until a pass before the weights are wanted.
        """
        centred = self._targets[rows].toarray() - self._priors
        targets = np.pad(centred, ((0, 0), (0, -len(self._priors) % SHORT_WIDTH))).astype(
            np.float32
        )
        overlaps, squares = np.empty((2, len(rows)), np.float32)
        _measure(*features, self._means, overlaps, squares)
        rates = 1 / (squares - 2 * overlaps + np.float32(self._reach + self._penalty))
        constants = np.float32(self._reach), np.float32(self._penalty)

        runs = self._runs(len(rows)) if averaging else [(slice(0, len(rows)), 0.0)]
        for block, (state, average) in enumerate(zip(self._state, self._average, strict=True)):
            block_targets = targets[:, block * SHORT_WIDTH : (block + 1) * SHORT_WIDTH].copy()
            duals = self._duals[block, rows]
            for run, share in runs:
                series = features.offsets[run.start :], overlaps[run], rates[run]
                arrays = block_targets[run].ravel(), duals[run].ravel(), state.ravel()
                _ascend(features.columns, features.values, *series, *constants, *arrays)
                if share:
                    _blend(average.ravel(), state.ravel(), np.float32(share))
            self._duals[block, rows] = duals

    def _runs(self, n_steps: int) -> list[tuple[slice, float]]:
        """Cut some steps into runs; each gets the share in the average of the weights after it."""
        n_series, runs = self._n_series, []
        for first in range(0, n_steps, length := -(-n_series // _SNAPSHOTS)):
            size = min(length, n_steps - first)
            self._averaged = self._averaged * np.exp(-size / (_MEMORY * n_series)) + size
            runs.append((slice(first, first + size), size / self._averaged))
        return runs

    def predict(self, features: SparseRows) -> np.ndarray:
        """Return the (series, class) scores of some series."""
        columns, values, offsets = features
        entries = values, columns.view(np.int32), offsets.astype(np.int32)
        rows = csr_array(entries, shape=(len(offsets) - 1, len(self._means)))
        shortfalls = self._reach - rows @ self._means
        scores = [
            rows @ block[:-2] + np.outer(shortfalls, block[-2]) - block[-1]
            for block in self._average
        ]
        return np.hstack(scores)[:, : len(self._priors)] + self._priors

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the (class, feature) weights of x, and the intercepts. Nothing more can be learnt.

        With many classes each copy of the weights is large, so they take the state's memory.
        """
        n_classes = len(self._priors)
        n_features = len(self._means)
        weights = self._state.ravel()[: n_classes * n_features].reshape(n_classes, n_features)
        alpha, beta = (self._average[:, row].ravel()[:n_classes] for row in (-2, -1))
        for label, class_weights in enumerate(weights):
            block, lane = divmod(label, SHORT_WIDTH)
            class_weights[:] = self._average[block, :-2, lane] - alpha[label] * self._means
        del self._state, self._average
        return weights, self._priors + alpha.astype(np.float64) * self._reach - beta


@summing_kernel
def _measure(
    columns: np.ndarray,
    values: np.ndarray,
    offsets: np.ndarray,
    means: np.ndarray,
    overlaps: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Find x·μ and ‖x‖² for each row."""
    for row in range(len(overlaps)):
        overlap = square = np.float32(0)
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            overlap += values[entry] * means[columns[entry]]
            square += values[entry] * values[entry]
        overlaps[row], squares[row] = overlap, square


@bare_kernel
def _ascend(
    columns: np.ndarray,
    values: np.ndarray,
    offsets: np.ndarray,
    overlaps: np.ndarray,
    rates: np.ndarray,
    reach: np.float32,
    penalty: np.float32,
    targets: np.ndarray,
    duals: np.ndarray,
    state: np.ndarray,
) -> None:
    """Take each row's step for one block of classes. The last three arrays hold short lanes."""
    alpha_at = len(state) - 2 * SHORT_WIDTH
    beta_at = len(state) - SHORT_WIDTH
    alpha = lanes.load_short(state, alpha_at)
    beta = lanes.load_short(state, beta_at)
    for row in range(len(rates)):
        first = np.uint64(offsets[row])
        stop = np.uint64(offsets[row + 1])
        # Two sums take turns, so that neither waits for its last addition.
        score, other = alpha * (reach - overlaps[row]), beta * np.float32(-1)
        for entry in range(first, stop):
            product = (
                lanes.load_short(state, np.int64(columns[entry]) * SHORT_WIDTH) * values[entry]
            )
            score, other = other, score + product
        dual = lanes.load_short(duals, row * SHORT_WIDTH)
        error = lanes.load_short(targets, row * SHORT_WIDTH) - score - other - dual * penalty
        step = error * rates[row]
        lanes.store(duals, row * SHORT_WIDTH, dual + step)
        alpha, beta = alpha + step, beta + step * overlaps[row]
        for entry in range(first, stop):
            at = np.int64(columns[entry]) * SHORT_WIDTH
            lanes.store(state, at, lanes.load_short(state, at) + step * values[entry])
    lanes.store(state, alpha_at, alpha)
    lanes.store(state, beta_at, beta)


@bare_kernel
def _blend(average: np.ndarray, latest: np.ndarray, share: np.float32) -> None:
    for index in range(len(average)):
        average[index] += share * (latest[index] - average[index])
