"""Each class's mean bags, and how far series are from the nearest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import N_FOLDS, Sample
from tsdiscrim.support.compiling import bare_kernel
from tsdiscrim.views.features import Features
from tsdiscrim.views.kernels import GROUP, N_COLUMNS
from tsdiscrim.views.views import Views

CENTRE_VIEWS = 48
"""How many of a model's first views are read. They are random, so they also see what does not
tell the classes apart."""


@dataclass(frozen=True, eq=False)
class Centres:
    """The (class, column) `means` of the bags of some views, each view's times its scale."""

    views: Views
    scales: np.ndarray
    means: np.ndarray

    def distances(self, panel: Panel) -> np.ndarray:
        """Return each series' squared distance from the nearest class."""
        found = []
        for _, signals in self.views.preparation.in_pieces(panel, self.views.n_columns):
            bags = self.views.bags(signals) * self.scales[:, None].astype(np.float32)
            for bag in bags.reshape(len(bags), -1):  # singly, so that no batch changes a sum
                found.append(bag @ bag + (self._squares - 2 * (self.means @ bag)).min())
        return np.array(found)

    @cached_property
    def _squares(self) -> np.ndarray:
        return _squares(self.means).astype(np.float64)


def fit_centres(
    views: Views, features: Sequence[Features], sample: Sample, validation: Sample
) -> tuple[Centres, np.ndarray]:
    """Return each class's mean bags, and each validation series' squared distance from the nearest.

    `sample` has every class in it, and `features` are its features in the first groups of views.
    Distances are from centres that lack the series' fold. Where that leaves its class without a
    centre, the distance is NaN, unless that holds for all series.
    """
    features = features[: CENTRE_VIEWS // GROUP]
    n_classes = sample.classes.max() + 1
    cells = sample.folds * n_classes + sample.classes
    in_fold = np.bincount(cells, minlength=N_FOLDS * n_classes).astype(np.float32)
    in_fold = in_fold.reshape(N_FOLDS, n_classes)
    sizes = in_fold.sum(axis=0)
    outside, folds = sizes - in_fold, validation.by_fold()
    order = np.argsort(sample.rows)
    in_sample = order[np.searchsorted(sample.rows, validation.rows, sorter=order)]

    distances, means = np.zeros((len(validation), n_classes)), []
    for part in features:
        sums = np.zeros((N_FOLDS, n_classes, len(part.seen)), np.float32)
        _add_by_cell(part.rows, cells, sums.reshape(in_fold.size, -1))
        totals = sums.sum(axis=0)
        for places in folds:
            fold, held_out = validation.folds[places[0]], part.rows[in_sample[places]]
            rest = (totals - sums[fold]) / outside[fold].clip(min=1)[:, None]
            products = held_out @ rest.T
            distances[places] += _squares(held_out)[:, None] - 2 * products + _squares(rest)
        overall = (part.means * part.scales.repeat(N_COLUMNS)).astype(np.float32)
        means.append(np.tile(overall, (n_classes, 1)))
        means[-1][:, part.seen] += totals / sizes[:, None]

    is_known = outside[validation.folds] > 0
    nearest = distances.min(axis=1, where=is_known, initial=distances.max())
    if (is_usual := is_known[np.arange(len(validation)), validation.classes]).any():
        nearest[~is_usual] = np.nan
    scales = np.concatenate([part.scales for part in features])
    centres = Centres(views.take(slice(len(scales))), scales, np.hstack(means))
    return centres, nearest


@bare_kernel
def _add_by_cell(rows: np.ndarray, cells: np.ndarray, sums: np.ndarray) -> None:
    for series in range(len(rows)):
        row, total = rows[series], sums[cells[series]]
        for column in range(len(row)):
            total[column] += row[column]


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("sf,sf->s", rows, rows)
