"""How far an accuracy may be off: a 95% interval that counts a group as what it is worth."""

from typing import NamedTuple

import numpy as np
from scipy import stats


class Tally(NamedTuple):
    """What was tested, by clusters that err independently: groups, or else series."""

    totals: np.ndarray
    """The series or time steps of each cluster."""
    unit: str
    cluster: str
    rights: np.ndarray | None = None
    """How many of them were predicted right; None for a result that was read from a file."""

    def describe(self, accuracy: float) -> str:
        """Return the count and the interval in words."""
        low, high = wilson_interval(accuracy, self._effective_size(accuracy))
        clusters = "" if self.cluster == self.unit else f" in {len(self.totals):,} {self.cluster}"
        return (
            f"({self.totals.sum():,} {self.unit}{clusters}; 95% interval {low:.3f} to {high:.3f})"
        )

    def _effective_size(self, accuracy: float) -> float:
        """Return how many independent trials would be as precise (Korn and Graubard, 1998)."""
        n_clusters, total = len(self.totals), float(self.totals.sum())
        if self.rights is None or n_clusters in (1, total) or accuracy in (0, 1):
            return n_clusters
        residuals = self.rights - self.rights.sum() / total * self.totals
        variance = n_clusters / (n_clusters - 1) * (residuals @ residuals) / total**2
        caution = (stats.norm.ppf(0.975) / stats.t.ppf(0.975, n_clusters - 1)) ** 2
        size = min(accuracy * (1 - accuracy) / max(variance, 1e-300), total) * caution
        return max(size, n_clusters)


def wilson_interval(accuracy: float, n_trials: float) -> tuple[float, float]:
    """Return Wilson's 95% interval for a share of some independent trials."""
    spread = stats.norm.ppf(0.975) ** 2 / n_trials
    reach = np.sqrt(spread * accuracy * (1 - accuracy) + spread**2 / 4)
    low, high = ((accuracy + spread / 2 + side * reach) / (1 + spread) for side in (-1, 1))
    return max(low, 0.0), min(high, 1.0)
