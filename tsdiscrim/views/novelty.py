"""How unusual a series is: its distance from the nearest class, ranked among held-out series."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import binom

from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import N_FOLDS, Sample
from tsdiscrim.data.source import Source
from tsdiscrim.views.features import Features
from tsdiscrim.views.kernels import N_COLUMNS
from tsdiscrim.views.views import Views

NOVELTY_VIEWS = 64
"""How many of a model's first views are read. They are never chosen, so they also see what does
not tell the classes apart."""
_RARELY = 0.02
_FAR_MORE = 0.25


@dataclass(frozen=True, eq=False)
class Novelty:
    """Each class's mean bags, and how far held-out training series were from the nearest."""

    views: Views
    scales: np.ndarray
    """What each view's bags are multiplied by."""
    centres: np.ndarray
    """The (class, column) means of the scaled bags."""
    distances: np.ndarray
    """Squared, and in ascending order."""

    def __call__(self, panel: Panel) -> np.ndarray:
        """Return for each series the share of the held-out ones that were nearer to a class."""
        distances = []
        for _, signals in self.views.preparation.in_pieces(panel, self.views.n_columns):
            bags = (self.views.bags(signals) * self.scales[:, None]).reshape(
                len(signals.starts), -1
            )
            products = np.stack([self.centres @ bag for bag in bags.astype(np.float32)])
            distances.append((bags**2).sum(axis=1) + (self._squares - 2 * products).min(axis=1))
        # A series that is as far as many held-out ones, but for rounding, is no further.
        nearer = np.searchsorted(self.distances * (1 + 1e-3) + 1e-3, np.concatenate(distances))
        return nearer / len(self.distances)

    def count_beyond_chance(self, novelty: np.ndarray) -> int:
        """Return how many series are unusual if they are far more than chance gives, or else 0."""
        for level in (0.95, 1.0):
            count, chance = int((novelty >= level).sum()), 1 - level + 1 / (len(self.distances) + 1)
            # Doubled, because the held-out series are themselves but a sample.
            is_rare = binom.sf(count - 1, len(novelty), min(2 * chance, 1)) < _RARELY
            if is_rare and count >= _FAR_MORE * len(novelty):
                return count
        return 0

    @cached_property
    def _squares(self) -> np.ndarray:
        return np.einsum("cf,cf->c", self.centres, self.centres, dtype=float)


def measure_novelty(source: Source, novelty: Novelty | None) -> np.ndarray:
    """Return the novelty of each series."""
    if novelty is None:
        raise ValueError(
            "This model is from a version-1 file, which lacks what novelty needs; it needs "
            "refitting for this."
        )
    return np.concatenate(list(source.map(novelty, "measuring novelty")))


def fit_novelty(views: Views, features: Sequence[Features], sample: Sample) -> Novelty:
    """Learn from a sample with every class in it, and its features for the first groups of views."""
    n_series, n_classes = len(sample), sample.classes.max() + 1
    cells = (
        np.ones(n_series, np.float32),
        (sample.folds * n_classes + sample.classes, range(n_series)),
    )
    members = csr_array(cells, shape=(N_FOLDS * n_classes, n_series))
    in_fold = members.sum(axis=1).reshape(N_FOLDS, n_classes)
    sizes = in_fold.sum(axis=0)
    outside, folds = sizes - in_fold, sample.by_fold()

    distances, centres = np.zeros((n_series, n_classes)), []
    for part in features:
        sums = (members @ part.rows).reshape(N_FOLDS, n_classes, -1)
        totals = sums.sum(axis=0)
        for places in folds:
            fold, own = sample.folds[places[0]], part.rows[places]
            means = (totals - sums[fold]) / outside[fold].clip(min=1)[:, None]
            distances[places] += _squares(own)[:, None] - 2 * own @ means.T + _squares(means)
        centre = np.tile(
            (part.means * part.scales.repeat(N_COLUMNS)).astype(np.float32), (n_classes, 1)
        )
        centre[:, part.seen] += totals / sizes[:, None]
        centres.append(centre)

    is_known = outside[sample.folds] > 0
    nearest = distances.min(axis=1, where=is_known, initial=distances.max())
    # A series whose class went with its fold was itself a novelty.
    if (is_usual := is_known[np.arange(n_series), sample.classes]).any():
        nearest = nearest[is_usual]
    scales = np.concatenate([part.scales for part in features])
    return Novelty(views.take(slice(len(scales))), scales, np.hstack(centres), np.sort(nearest))


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("sf,sf->s", rows, rows)
