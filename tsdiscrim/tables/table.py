"""The class-word table: all that a weighting needs to know about a training set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tsdiscrim.support.arrays import distinct
from tsdiscrim.support.checks import check_table_size


@dataclass(frozen=True, eq=False)
class ClassWordTable:
    """How often each word occurs in each class. Tables add and subtract.

    Leading axes on the three count arrays make a stack of tables, which the weightings treat one
    by one.

    Parameters
    ----------
    counts : (classes, words) array
        Occurrences of the word in the class.
    series_counts : (classes, words) array
        Series of the class that hold the word.
    class_sizes : (classes,) array
        Series in the class.
    words : (words,) array, optional
        The word of each column, in ascending order. Tables with different words are aligned on
        them. Without them, tables must have the same columns.
    """

    counts: np.ndarray
    series_counts: np.ndarray
    class_sizes: np.ndarray
    words: np.ndarray | None = None

    def __post_init__(self) -> None:
        for name in ("counts", "series_counts", "class_sizes"):
            vars(self)[name] = _as_counts(name, vars(self)[name])
        shape = self.counts.shape
        if (
            len(shape) < 2
            or self.series_counts.shape != shape
            or self.class_sizes.shape != shape[:-1]
        ):
            raise ValueError(
                "A table needs two (classes, words) arrays and a size for each class, not shapes "
                f"{shape}, {self.series_counts.shape} and {self.class_sizes.shape}."
            )
        if (self.series_counts.max(axis=-1, initial=0) > self.class_sizes).any():
            raise ValueError("series_counts exceeds class_sizes: more series than the class has.")
        if self.words is not None:
            words = np.asarray(self.words)
            if words.shape != shape[-1:] or (words[1:] <= words[:-1]).any():
                raise ValueError("words must name each column once, in ascending order.")
            vars(self).update(words=words)

    @classmethod
    def side_by_side(cls, tables: Sequence["ClassWordTable"]) -> "ClassWordTable":
        """Join the columns of tables that count the same series. The result has no `words`."""
        return cls(
            np.concatenate([table.counts for table in tables], axis=-1),
            np.concatenate([table.series_counts for table in tables], axis=-1),
            tables[0].class_sizes,
        )

    def take(self, columns: np.ndarray | slice) -> "ClassWordTable":
        """Return the table of some columns, which must be in ascending order."""
        words = None if self.words is None else self.words[columns]
        counts, series_counts = self.counts[..., columns], self.series_counts[..., columns]
        return ClassWordTable(counts, series_counts, self.class_sizes, words)

    def __add__(self, other: "ClassWordTable") -> "ClassWordTable":
        return self._combine(other, np.add)

    def __sub__(self, other: "ClassWordTable") -> "ClassWordTable":
        return self._combine(other, np.subtract)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ClassWordTable):
            return NotImplemented
        return all(np.array_equal(value, vars(other)[name]) for name, value in vars(self).items())

    def _combine(self, other: "ClassWordTable", operation: np.ufunc) -> "ClassWordTable":
        if not isinstance(other, ClassWordTable):
            return NotImplemented
        if self.counts.shape[-2] != other.counts.shape[-2]:
            raise ValueError("The tables have different numbers of classes.")
        words = self.words
        if self.words is None or other.words is None:
            if self.words is not other.words or self.counts.shape[-1] != other.counts.shape[-1]:
                raise ValueError("Tables with different columns both need their words.")
        elif not np.array_equal(self.words, other.words):
            words = distinct(np.concatenate([self.words, other.words]))
            check_table_size(len(self.class_sizes), len(words))
        counts, series_counts = (
            operation(
                self._spread(vars(self)[name], words), other._spread(vars(other)[name], words)
            )
            for name in ("counts", "series_counts")
        )
        sizes = operation(self.class_sizes, other.class_sizes)
        return ClassWordTable(counts, series_counts, sizes, words)

    def _spread(self, counts: np.ndarray, words: np.ndarray | None) -> np.ndarray:
        """Widen one of this table's arrays to a vocabulary that includes the table's words."""
        if words is None or self.words is None or len(words) == len(self.words):
            return counts
        wide = np.zeros((*counts.shape[:-1], len(words)), dtype=np.int64)
        wide[..., np.searchsorted(words, self.words)] = counts
        return wide


def _as_counts(name: str, values: np.ndarray) -> np.ndarray:
    """Widen to 64 bits, so that sums cannot overflow."""
    given = np.asarray(values)
    counts = given.astype(np.int64, copy=False)
    if counts.min(initial=0) < 0 or (counts is not given and (counts != given).any()):
        raise ValueError(f"{name} must hold whole numbers, none of them negative.")
    return counts
