"""Datasets, and the ways in which they are split for a run."""

import hashlib
import json
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tsdiscrim.data.containers import Rows
from tsdiscrim.data.sampling import N_FOLDS
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.recordings import match_classes
from tsdiscrim.reading.series_file import read_recordings, read_series
from tsdiscrim.reading.ucr import load_ucr

Split = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Dataset:
    """Labelled series. The first `n_train` are for training; with None, folds are used."""

    name: str
    X: Rows
    y: np.ndarray
    n_train: int | None

    @classmethod
    def from_split(
        cls, name: str, X_train: Any, y_train: Any, X_test: Any, y_test: Any
    ) -> "Dataset":
        """Join a training and a test set."""
        if len(X_train[0]) != len(X_test[0]):
            raise ValueError(
                f"{name}: the test series have {len(X_test[0])} channels, but the training series "
                f"have {len(X_train[0])}."
            )
        X = [*X_train, *X_test]
        rows = np.stack(X) if len({x.shape for x in X}) == 1 else X
        return cls(name, rows, np.concatenate([y_train, y_test]), len(y_train))

    @cached_property
    def digest(self) -> str:
        """A hash of the values, the labels and the split, whatever file format they came in."""
        digest = hashlib.sha256(json.dumps([self.n_train, self.y.tolist()]).encode())
        for series in self.X:
            digest.update(str(series.shape).encode())
            digest.update(np.where(np.isnan(series), np.inf, series + 0.0).astype("<f8").tobytes())
        return "h" + digest.hexdigest()[:16]

    def series(self, rows: np.ndarray) -> Rows:
        """Return some of the series."""
        return self.X[rows] if isinstance(self.X, np.ndarray) else [self.X[row] for row in rows]

    def splits(self, resample: int) -> list[Split]:
        """Return one (train, test) pair of rows, or one for each fold.

        Resample 0 is the given split. The others shuffle each class between the two sides, which
        keep their numbers of that class.
        """
        rows = np.arange(len(self.y))
        if resample > 0 or self.n_train is None:
            rng = np.random.RandomState(resample)  # its stream is the same in every NumPy
            for label in np.unique(self.y):
                rows[self.y == label] = rng.permutation(np.flatnonzero(self.y == label))
        if self.n_train is not None:
            return [(rows[: self.n_train], rows[self.n_train :])]
        if len(rows) < 4:
            raise ValueError(f"Cross-validation needs at least 4 series, not {len(rows)}.")
        by_class = rows[np.argsort(self.y, kind="stable")]
        tests = [np.sort(by_class[fold::N_FOLDS]) for fold in range(min(N_FOLDS, len(rows)))]
        return [(np.setdiff1d(rows, test), test) for test in tests]


def load_archive_dataset(name: str, data_dir: Path | None) -> Dataset:
    """Load a dataset of the archive, with its own split."""
    return Dataset.from_split(name, *load_ucr(name, data_dir))


def load_own_dataset(train: Path, test: Path | None, options: FileOptions) -> Dataset:
    """Read a user's files. Test labels are matched to the training ones by their spelling."""
    options = replace(options, labelled=True)
    X, y = read_series(train, **vars(options))
    if test is None:
        return Dataset(train.stem, X, y, None)
    tested, classes = read_recordings(test, options), np.unique(y)
    spellings = np.array(tested.spellings)
    matches = match_classes(spellings.tolist(), classes)
    y_test = classes[matches]
    if (matches < 0).any():
        unknown = ", ".join(map(repr, np.unique(spellings[matches < 0])[:10].tolist()))
        warnings.warn(f"{test} has labels that {train} lacks: {unknown}.", stacklevel=2)
        y, y_test = y.astype(str), np.where(matches < 0, spellings, y_test.astype(str))
    return Dataset.from_split(train.stem, X, y, tested.X, y_test)
