"""Some series with their targets, and how they are split to test a model."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.recordings import Recordings
from tsdiscrim.data.sampling import N_FOLDS, assign_folds
from tsdiscrim.data.targets import Kind, Targets
from tsdiscrim.judging.intervals import Tally
from tsdiscrim.judging.overlaps import Overlaps

Split = tuple[np.ndarray, np.ndarray]
LEAST_SERIES = 4


@dataclass(frozen=True)
class Splits:
    """The first `n_train` series are for training; with None, there are folds."""

    X: Recordings
    y: Targets
    n_train: int | None = None
    how: str = "the test data"
    """In words, what the model is tested on."""
    folds: list[Split] | None = None
    """Splits that are fixed."""
    offsets: np.ndarray | None = None
    """If the series are stretches of recordings, the step at which each starts in its recording."""
    overlaps: Overlaps | None = None
    """Which series share samples. Training leaves out those that do with a tested one."""

    @cached_property
    def strata(self) -> np.ndarray:
        """What folds share out evenly."""
        return self.y.strata()

    @cached_property
    def groups(self) -> np.ndarray | None:
        """Each series' group, numbered from 0."""
        return None if self.X.groups is None else pd.factorize(self.X.groups)[0]

    @cached_property
    def digest(self) -> str:
        """A hash of the values, labels, split and groups, whatever file format they came in."""
        commonest = self.y.labels[self.strata].tolist() if self.y.are_classes else []
        digest = hashlib.sha256(json.dumps([self.n_train, commonest]).encode())
        for series in self.X.values:
            digest.update(str(series.shape).encode())
            digest.update(np.where(np.isnan(series), np.inf, series + 0.0).astype("<f8").tobytes())
        groups = [] if self.groups is None else [self.groups]
        steps = self.y.values if self.y.per_step else []
        if self.y.kind is Kind.NUMBERS:
            steps = [np.nan_to_num(np.hstack(self.y.values), nan=np.inf).view(np.int64)]
        breaks = [self.X._clock(row).breaks for row in range(len(self.X))]
        for numbers in [*groups, *steps, *breaks]:
            digest.update(numbers.astype("<i8").tobytes())
        return "h" + digest.hexdigest()[:16]

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Return the row at which some tested series, or their recordings, stand in their file."""
        return rows - (self.n_train or 0) if self.offsets is None else rows // N_FOLDS

    def group_names(self, rows: np.ndarray) -> Any:
        """Return the groups of some series as the user named them, or None."""
        return None if self.X.groups is None or self.offsets is not None else self.X.groups[rows]

    def clusters(self, rows: np.ndarray) -> np.ndarray:
        """Number some tested series, so that those that err together have one number."""
        return self._cluster(rows)[0]

    def tally(self, rows: np.ndarray) -> Tally:
        """Count some tested series, or their labelled steps. Each counts once."""
        rows = np.unique(rows)
        sizes: np.ndarray = np.ones(len(rows))
        if self.y.per_step:
            sizes = np.array([np.sum(self.y.values[row] >= 0) for row in rows])
        clusters, name = self._cluster(rows)
        sizes = np.bincount(clusters, sizes)
        unit = "time steps" if self.y.per_step else "series"
        return Tally(sizes[sizes > 0].astype(np.int64), unit, name)

    def _cluster(self, rows: np.ndarray) -> tuple[np.ndarray, str]:
        """Also return what the clusters are called."""
        if (names := self.group_names(rows)) is not None and len(set(names)) < len(set(rows)):
            return pd.factorize(names)[0], "groups"
        if self.y.per_step:
            return pd.factorize(rows)[0], "recordings" if self.offsets is None else "stretches"
        if self.overlaps is None:
            return pd.factorize(rows)[0], "series"
        # As many as would fit side by side count as one each.
        chains, starts, stops = (part[rows] for part in self.overlaps)
        cells = pd.MultiIndex.from_arrays([chains, starts // (stops - starts).max()])
        return cells.factorize()[0], "separate stretches"

    def draw(self, resample: int = 0) -> list[Split]:
        """Return one (train, test) pair of rows, or one for each fold.

        Resample 0 is the given split. The others shuffle each class between the two sides, which
        keep their numbers of that class; or, with groups, whole groups.
        """
        pairs = self._split(resample)
        if self.overlaps is None:
            return pairs
        return [(self.overlaps.apart_from(train, test), test) for train, test in pairs]

    def _split(self, resample: int) -> list[Split]:
        if self.folds is not None:
            return self.folds
        rows = np.arange(len(self.X))
        rng = np.random.RandomState(resample)  # its stream is the same in every NumPy
        if self.groups is not None and (resample > 0 or self.n_train is None):
            return self._group_splits(rng.permutation(self.groups.max() + 1)[self.groups])
        if self.overlaps is not None and self.n_train is None:
            classes = self.strata if self.y.are_classes else np.zeros_like(self.strata)
            return by_fold(self.overlaps.folds(classes, rng))
        if resample > 0 or self.n_train is None:
            for stratum in np.unique(self.strata):
                members = np.flatnonzero(self.strata == stratum)
                rows[members] = rng.permutation(members)
        if self.n_train is not None:
            return [(rows[: self.n_train], rows[self.n_train :])]
        if len(rows) < LEAST_SERIES:
            raise ValueError(f"Folds need at least {LEAST_SERIES} series, not {len(rows)}.")
        folds = np.empty_like(rows)
        folds[rows] = assign_folds(self.strata, None, N_FOLDS)
        return by_fold(folds)

    def _group_splits(self, groups: np.ndarray) -> list[Split]:
        if self.n_train is None:
            return by_fold(assign_folds(self.strata, groups, N_FOLDS))
        is_train = groups < min(len(np.unique(groups[: self.n_train])), groups.max())
        return [(np.flatnonzero(is_train), np.flatnonzero(~is_train))]


def by_fold(folds: np.ndarray) -> list[Split]:
    """Return the splits that each test one fold."""
    return [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in np.unique(folds)]
