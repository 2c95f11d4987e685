"""From a class-word table to a weight for each class and word.

In the formulas there are N series and C classes, and class c has N_c series. F(t, c) is the count
of word t in class c, n(t, ¬c) the number of series outside c that hold t, and k(t) the number of
classes that hold t. A word that is absent from a class has weight 0 there.
"""

from collections.abc import Callable

import numpy as np

from tsdiscrim.counting.table import ClassWordTable

__all__ = ["classic", "discriminative", "smooth"]

Weighting = Callable[[ClassWordTable], np.ndarray]


def discriminative(table: ClassWordTable) -> np.ndarray:
    """Weigh by ``ln(1 + F(t, c) / max_u F(u, c)) · ln((N − N_c + 1) / (n(t, ¬c) + 1))``.

    This is the tf-idf of Zhang, Wang, Yuan and Hao (2020). Its idf counts series, not classes, so
    one stray series in another class does not cancel a word.
    """
    largest = table.counts.max(axis=-1, keepdims=True, initial=1)
    outsiders = table.class_sizes.sum(axis=-1, keepdims=True) - table.class_sizes
    # In place: fitting many views spends much of its time here.
    tf = table.counts * (1 / largest)
    idf = table.series_counts.sum(axis=-2, keepdims=True) + 1.0 - table.series_counts
    np.divide(outsiders[..., None] + 1.0, idf, out=idf)
    return np.multiply(np.log1p(tf, out=tf), np.log(idf, out=idf), out=tf)


def classic(table: ClassWordTable) -> np.ndarray:
    """Weigh by ``ln(1 + F(t, c)) · ln(C / k(t))``, as SAX-VSM does (Senin and Malinchik, 2013)."""
    return np.log1p(table.counts) * _class_idf(table)


def smooth(table: ClassWordTable) -> np.ndarray:
    """Weigh by ``(1 + ln F(t, c)) · (1 + ln(C / k(t)))``, as Schäfer's BOSS VS does."""
    return ((table.counts > 0) + np.log(np.maximum(table.counts, 1))) * (1 + _class_idf(table))


def _class_idf(table: ClassWordTable) -> np.ndarray:
    holders = np.count_nonzero(table.counts, axis=-2, keepdims=True)
    return np.log(table.counts.shape[-2] / np.maximum(holders, 1))


WEIGHTINGS: dict[str, Weighting] = {
    "discriminative": discriminative,
    "classic": classic,
    "smooth": smooth,
}
