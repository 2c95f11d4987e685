"""Comparing models over datasets: ranks, wins, and Wilcoxon tests with Holm's correction.

Each function takes a (dataset, model) table of merits, in which higher is better.
"""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

LEVEL = 0.05
"""The adjusted p-value under which two models count as different."""
_DIGITS = 6  # so that equal counts tie, whatever digits a file kept


def find_gaps(first: pd.Series, second: pd.Series) -> pd.Series:
    """Subtract two models' merits, without the errors of rounding."""
    size = np.maximum(first.abs(), second.abs()).clip(lower=1e-300)
    unit = 10.0 ** (np.ceil(np.log10(size)) - _DIGITS)
    gaps = first - second
    return gaps.where(gaps.abs() >= unit, 0).map(lambda gap: float(f"{gap:.10g}"))


def count_wins(merits: pd.DataFrame) -> pd.DataFrame:
    """Return on how many datasets each row's model beats each column's."""
    models = merits.columns
    wins = [[(find_gaps(merits[a], merits[b]) > 0).sum() for b in models] for a in models]
    return pd.DataFrame(wins, models, models)


def rank_models(merits: pd.DataFrame) -> pd.Series:
    """Return each model's mean rank. The best has 1, and models that tie share their ranks."""
    wins = count_wins(merits)
    return (len(wins) + 1 + (wins.sum(axis=0) - wins.sum(axis=1)) / len(merits)) / 2


def find_p_value(first: pd.Series, second: pd.Series) -> float:
    """Return that of Wilcoxon's two-sided signed-rank test."""
    gaps = find_gaps(first, second)
    return float(wilcoxon(gaps).pvalue) if gaps.any() else 1.0


def holm(p_values: list[float]) -> np.ndarray:
    """Adjust p-values by Holm's step-down method."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def compare_pairs(merits: pd.DataFrame) -> pd.DataFrame:
    """Return the adjusted p-value of each pair of models."""
    pairs = list(combinations(merits.columns, 2))
    matrix = pd.DataFrame(1.0, merits.columns, merits.columns)
    adjusted = holm([find_p_value(merits[a], merits[b]) for a, b in pairs])
    for (a, b), p_value in zip(pairs, adjusted, strict=True):
        matrix.loc[a, b] = matrix.loc[b, a] = p_value
    return matrix


def find_cliques(p_values: pd.DataFrame) -> list[tuple[int, int]]:
    """Return the first and last of each longest run of models of which no two differ."""
    is_alike, cliques = p_values.to_numpy() >= LEVEL, [(0, 0)]
    for first in range(len(is_alike)):
        lasts = range(first, len(is_alike))
        last = max(n for n in lasts if is_alike[first : n + 1, first : n + 1].all())
        if last > max(first, cliques[-1][1]):
            cliques.append((first, last))
    return cliques[1:]
