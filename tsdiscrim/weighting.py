"""From a class-word table to a weight for each class and word.

In the formulas there are N series and C classes, and class c has N_c series. F(t, c) is the count
of word t in class c, n(t, ¬c) the number of series outside c that hold t, and k(t) the number of
classes that hold t. A word that is absent from a class has weight 0 there.
"""

import math
from collections.abc import Callable

import numpy as np

from tsdiscrim.tables.table import ClassWordTable
from tsdiscrim.tables.weights import weigh

__all__ = ["classic", "discriminative", "smooth"]

Weighting = Callable[[ClassWordTable], np.ndarray]


def discriminative(table: ClassWordTable) -> np.ndarray:
    """Weigh by ``ln(1 + F(t, c) / max_u F(u, c)) · ln((N − N_c + 1) / (n(t, ¬c) + 1))``.

    This is the tf-idf of Zhang, Wang, Yuan and Hao (2020). Its idf counts series, not classes, so
    one stray series in another class does not cancel a word.
    """
    return _weigh_stack(table, "discriminative")


def classic(table: ClassWordTable) -> np.ndarray:
    """Weigh by ``ln(1 + F(t, c)) · ln(C / k(t))``, as SAX-VSM does (Senin and Malinchik, 2013)."""
    return _weigh_stack(table, "classic")


def smooth(table: ClassWordTable) -> np.ndarray:
    """Weigh by ``(1 + ln F(t, c)) · (1 + ln(C / k(t)))``, as Schäfer's BOSS VS does."""
    return _weigh_stack(table, "smooth")


def _weigh_stack(table: ClassWordTable, name: str) -> np.ndarray:
    *stack, n_classes, n_words = table.counts.shape
    shape = (math.prod(stack), n_classes, n_words)
    counts, series_counts, sizes = (
        part.reshape(*shape[:2], *last).swapaxes(0, 1)
        for part, last in (
            (table.counts, [n_words]),
            (table.series_counts, [n_words]),
            (table.class_sizes, []),
        )
    )
    return weigh(name, counts, series_counts, sizes).swapaxes(0, 1).reshape(table.counts.shape)


WEIGHTINGS: dict[str, Weighting] = {
    "discriminative": discriminative,
    "classic": classic,
    "smooth": smooth,
}
