"""How far an accuracy may be off: a 95% interval that holds when groups differ."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from scipy import stats

from tsdiscrim.support.text import format_table


class Tally(NamedTuple):
    """What was tested, by clusters that err independently: groups, or else series."""

    totals: np.ndarray
    """The series or time steps of each cluster."""
    unit: str
    cluster: str

    def interval(self, accuracy: float) -> tuple[float, float]:
        """Return Wilson's interval for single series, and Clopper and Pearson's for clusters.

        A cluster counts as one trial. The spread between those that were tested would promise
        more, but it hides the few poor ones that a small sample has missed.
        """
        n_trials = self.totals.sum() ** 2 / (self.totals.astype(float) ** 2).sum()  # Kish, 1965
        if self.cluster == self.unit:
            return wilson_interval(accuracy, n_trials)
        right, wrong = accuracy * n_trials, (1 - accuracy) * n_trials
        low = stats.beta.ppf(0.025, right, wrong + 1) if right else 0
        high = stats.beta.ppf(0.975, right + 1, wrong) if wrong else 1
        return float(low), float(high)

    def __str__(self) -> str:
        clusters = "" if self.cluster == self.unit else f" in {len(self.totals):,} {self.cluster}"
        return f"{self.totals.sum():,} {self.unit}{clusters}"

    def describe(self, accuracy: float) -> str:
        """Return the count and the interval in words."""
        low, high = self.interval(accuracy)
        return f"({self}; 95% interval {low:.3f} to {high:.3f})"


def wilson_interval(accuracy: float, n_trials: float) -> tuple[float, float]:
    """Return Wilson's 95% interval for a share of some independent trials."""
    spread = stats.norm.ppf(0.975) ** 2 / n_trials
    reach = np.sqrt(spread * accuracy * (1 - accuracy) + spread**2 / 4)
    low, high = ((accuracy + spread / 2 + side * reach) / (1 + spread) for side in (-1, 1))
    return max(float(low), 0.0), min(float(high), 1.0)


def format_figures(
    headings: Mapping[str, str], rows: Iterable[tuple[str, str, Iterable[float], Tally | None]]
) -> str:
    """Tabulate some figures by dataset and model. With a tally, the first is an accuracy."""
    lines = []
    for dataset, model, (first, *others), tally in rows:
        cells = [f"{x:.4g}" if 0 < abs(x) < 1e-3 else f"{x:.4f}" for x in (first, *others)]
        lines.append((dataset, model, *cells, "" if tally is None else tally.describe(first)))
    return format_table(("dataset", "model", *headings.values(), ""), lines, n_left=2)
