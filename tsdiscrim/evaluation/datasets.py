"""Datasets, and the ways in which they are split for a run."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tsdiscrim.data.containers import Collection, Rows
from tsdiscrim.data.sampling import N_FOLDS, assign_folds
from tsdiscrim.data.steps import as_categorical
from tsdiscrim.evaluation.intervals import Tally
from tsdiscrim.reading.ucr import load_ucr

Split = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Dataset:
    """Labelled series. The first `n_train` are for training; with None, folds are used."""

    name: str
    X: Rows
    y: np.ndarray
    """A label for each series. If there are `steps`, its commonest."""
    n_train: int | None
    groups: np.ndarray | None = None
    steps: list[np.ndarray] | None = None
    """For each series, each time step's index into `labels`, or -1 for no label."""
    step_labels: np.ndarray | None = None
    breaks: dict[int, np.ndarray] = field(default_factory=dict)
    """By series, the time steps that follow a gap."""
    ids: list[str] | None = None
    offsets: np.ndarray | None = None
    """If the series are stretches of recordings, where each starts in its own."""

    @classmethod
    def from_split(
        cls, name: str, X_train: Any, y_train: Any, X_test: Any, y_test: Any
    ) -> "Dataset":
        """Join a training and a test set."""
        return cls(
            name, join(name, X_train, X_test), np.concatenate([y_train, y_test]), len(y_train)
        )

    @cached_property
    def labels(self) -> np.ndarray:
        """The distinct labels, in order."""
        return np.unique(self.y) if self.step_labels is None else self.step_labels

    @cached_property
    def digest(self) -> str:
        """A hash of the values, labels, split and groups, whatever file format they came in."""
        digest = hashlib.sha256(json.dumps([self.n_train, self.y.tolist()]).encode())
        for series in self.X:
            digest.update(str(series.shape).encode())
            digest.update(np.where(np.isnan(series), np.inf, series + 0.0).astype("<f8").tobytes())
        groups = [] if self.groups is None else [self.groups]
        for numbers in [*groups, *(self.steps or []), *self.breaks.values()]:
            digest.update(numbers.astype("<i8").tobytes())
        return "h" + digest.hexdigest()[:16]

    def series(self, rows: np.ndarray) -> Collection:
        """Return some of the series."""
        X = self.X[rows] if isinstance(self.X, np.ndarray) else [self.X[row] for row in rows]
        return Collection(X, breaks=lambda place: self.breaks.get(rows[place]))

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows in their own file of some tested series, or of their recordings."""
        return rows - (self.n_train or 0) if self.offsets is None else rows // N_FOLDS

    def tally(self, rows: np.ndarray, rights: np.ndarray | None = None) -> Tally:
        """Count some tested series or their labelled steps, and those of each that were right."""
        has_groups = self.groups is not None and self.offsets is None
        clusters = self.groups[rows] if self.groups is not None and has_groups else rows
        sizes = (
            np.ones(len(rows)) if self.steps is None else [np.sum(self.steps[r] >= 0) for r in rows]
        )
        totals = np.bincount(clusters, sizes).astype(np.int64)
        unit = "series" if self.steps is None else "time steps"
        whole = "series" if self.steps is None else "recordings"
        whole = whole if self.offsets is None else "stretches"
        is_grouped = has_groups and np.count_nonzero(totals) < len(rows)
        rights = None if rights is None else np.bincount(clusters, rights)[totals > 0]
        return Tally(totals[totals > 0], unit, "groups" if is_grouped else whole, rights)

    def targets(self, rows: np.ndarray) -> Any:
        """Return the labels of some series, as `fit` takes them."""
        if self.steps is None:
            return self.y[rows]
        return [as_categorical(self.steps[row], self.labels) for row in rows]

    def splits(self, resample: int) -> list[Split]:
        """Return one (train, test) pair of rows, or one for each fold.

        Resample 0 is the given split. The others shuffle each class between the two sides, which
        keep their numbers of that class; or, with groups, whole groups.
        """
        rows = np.arange(len(self.y))
        rng = np.random.RandomState(resample)  # its stream is the same in every NumPy
        if self.groups is not None and (resample > 0 or self.n_train is None):
            return self._group_splits(rng.permutation(self.groups.max() + 1)[self.groups])
        if resample > 0 or self.n_train is None:
            for label in np.unique(self.y):
                rows[self.y == label] = rng.permutation(np.flatnonzero(self.y == label))
        if self.n_train is not None:
            return [(rows[: self.n_train], rows[self.n_train :])]
        if len(rows) < 4:
            raise ValueError(f"Cross-validation needs at least 4 series, not {len(rows)}.")
        by_class = rows[np.argsort(self.y, kind="stable")]
        tests = [np.sort(by_class[fold::N_FOLDS]) for fold in range(min(N_FOLDS, len(rows)))]
        return [(np.setdiff1d(rows, test), test) for test in tests]

    def _group_splits(self, groups: np.ndarray) -> list[Split]:
        if self.n_train is not None:
            is_train = groups < min(len(np.unique(groups[: self.n_train])), groups.max())
            return [(np.flatnonzero(is_train), np.flatnonzero(~is_train))]
        folds = assign_folds(np.unique(self.y, return_inverse=True)[1], groups, N_FOLDS)
        return [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in np.unique(folds)]


def join(name: str, X_train: Rows, X_test: Rows) -> Rows:
    """Put the test series after the training series."""
    if len(X_train[0]) != len(X_test[0]):
        raise ValueError(
            f"{name}: the test series have {len(X_test[0])} channels, but the training series "
            f"have {len(X_train[0])}."
        )
    X = [*X_train, *X_test]
    return np.stack(X) if len({x.shape for x in X}) == 1 else X


def load_archive_dataset(name: str, data_dir: Path | None) -> Dataset:
    """Load a dataset of the archive, with its own split."""
    return Dataset.from_split(name, *load_ucr(name, data_dir))
