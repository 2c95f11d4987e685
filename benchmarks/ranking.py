"""Comparing models over datasets: ranks, wins, and Wilcoxon tests with Holm's correction."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon


def holm(p_values):
    """Adjust p-values by Holm's step-down method."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(
        np.array(p_values)[order] * np.arange(len(order), 0, -1)
    )
    return adjusted.clip(max=1)


def differences(first, second):
    """Subtract accuracies, rounded so that equal counts tie whatever digits a file kept."""
    return (first - second).round(6)


def p_value(first, second):
    gaps = differences(first, second)
    return wilcoxon(gaps).pvalue if gaps.any() else 1.0


def pairwise_tests(accuracies):
    """Return the matrix of adjusted p-values for a (dataset, model) table."""
    pairs = list(combinations(accuracies.columns, 2))
    matrix = pd.DataFrame(1.0, accuracies.columns, accuracies.columns)
    adjusted = holm([p_value(accuracies[a], accuracies[b]) for a, b in pairs])
    for (a, b), p in zip(pairs, adjusted, strict=True):
        matrix.loc[a, b] = matrix.loc[b, a] = p
    return matrix


def mean_ranks(accuracies):
    return accuracies.round(6).rank(axis=1, ascending=False).mean()


def record(first, second):
    """Return the first's wins, ties and losses."""
    gaps = differences(first, second)
    return f"{(gaps > 0).sum()}/{(gaps == 0).sum()}/{(gaps < 0).sum()}"


def league(accuracies, leader):
    """Tabulate each model's mean and rank, and the leader's record against it."""
    table = pd.DataFrame({"accuracy": accuracies.mean(), "rank": mean_ranks(accuracies).round(2)})
    table[f"{leader} wins/ties/loses"] = [
        record(accuracies[leader], accuracies[m]) for m in table.index
    ]
    table["p (Holm)"] = pairwise_tests(accuracies)[leader].map("{:.2g}".format)
    table.iloc[table.index.get_loc(leader), 2:] = "–"
    return table.sort_values("rank").round(4)
