"""Tables of many views, in which a word counts once for each series that holds it."""

from functools import partial
from typing import NamedTuple

import numpy as np

from tsdiscrim.data.labels import Targets
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import N_FOLDS, Sample, deal
from tsdiscrim.data.source import Source
from tsdiscrim.support.threads import Workers
from tsdiscrim.tables.cosines import presence_vectors, removable
from tsdiscrim.tables.counting import add_presence, class_sizes
from tsdiscrim.tables.table import ClassWordTable
from tsdiscrim.views.features import Features
from tsdiscrim.views.kernels import GROUP, N_COLUMNS
from tsdiscrim.views.novelty import NOVELTY_VIEWS
from tsdiscrim.views.sampled import SampledBags
from tsdiscrim.views.views import Views

_MAX_COSINES = 40_000_000


class Survey(NamedTuple):
    """What one pass over the training set finds, with a closer look at a sample."""

    table: ClassWordTable
    cosines: np.ndarray
    """(view, class, series) for the sample's first series, each by a table without its fold."""
    mean_bag: np.ndarray
    first_features: list[Features]
    """The sample's features in the views that novelty reads."""


def survey(
    source: Source, targets: Targets, sample: Sample, views: Views, weighting: str, workers: Workers
) -> Survey:
    """Count the tables of all views, and the cosines of a sample that is held out fold by fold."""
    sizes, folds = targets.sizes, sample.by_fold()
    # If the sample is the whole training set, its bags serve twice.
    parts = None if len(sample) == len(targets) else _count_parts(source, targets, views)
    presence = np.empty((len(sizes), views.n_columns), np.int64)
    n_judged = min(len(sample), max(_MAX_COSINES // (len(views) * len(sizes)), 2))
    cosines = np.empty((len(views), len(sizes), n_judged), np.float32)
    classes = removable(sample.classes, sizes)

    def look(group: slice, bags: np.ndarray) -> tuple[np.ndarray, Features | None]:
        columns = _columns(group)
        if parts is None:
            table = np.zeros((len(sizes), bags[0].size), np.int64)
            add_presence(bags.reshape(len(bags), -1), sample.classes, 1, table)
        else:
            table = parts.counts[..., columns].sum(axis=0, dtype=np.int64)
        presence[:, columns] = table
        for places in folds:
            own, fold = bags[places], sample.folds[places[0]]
            if parts is not None and targets.groups is not None:
                rest, gone = table - parts.counts[fold, :, columns], parts.sizes[fold]
            else:
                rest, gone = table.copy(), class_sizes(classes[places], len(sizes))
                add_presence(own.reshape(len(own), -1), classes[places], -1, rest)
            vectors = presence_vectors(
                rest.reshape(len(rest), -1, N_COLUMNS), sizes - gone, weighting
            )
            judged = places[places < n_judged]
            cosines[group, :, judged] = vectors.swapaxes(0, 1) @ own[: len(judged)].transpose(
                1, 2, 0
            )
        is_first = group.start < NOVELTY_VIEWS
        return bags.mean(axis=0).ravel(), Features.of_bags(
            bags, 1 / NOVELTY_VIEWS
        ) if is_first else None

    bags = SampledBags(source, sample.rows, views.preparation, workers)
    means, features = zip(*bags.map(look, views, "calibrating"), strict=True)
    table = ClassWordTable(presence, presence, sizes)
    return Survey(table, cosines, np.concatenate(means, dtype=float), list(filter(None, features)))


class _Parts(NamedTuple):
    """(part, class, column) counts of all series, and the (part, class) sizes."""

    counts: np.ndarray
    sizes: np.ndarray


def _count_parts(source: Source, targets: Targets, views: Views) -> _Parts:
    """With groups, count each fold apart: its groups also have series that are not in the sample."""
    sizes, cells, n_parts = targets.sizes, targets.classes, 1
    if targets.groups is not None:
        folds, n_parts = deal(targets.classes, targets.groups, N_FOLDS), N_FOLDS + 1
        cells = cells + len(sizes) * np.where(removable(cells, sizes) >= 0, folds, N_FOLDS)
    counts = source.sum(partial(_count, views, n_parts * len(sizes)), cells, "counting")
    part_sizes = class_sizes(cells, len(counts)).reshape(n_parts, -1)
    return _Parts(counts.reshape(n_parts, len(sizes), -1), part_sizes)


def _columns(group: slice) -> slice:
    return slice(group.start * N_COLUMNS, group.stop * N_COLUMNS)


def _count(views: Views, n_cells: int, panel: Panel, cells: np.ndarray) -> np.ndarray:
    """Count a chunk, in 32 bits: its table may be far larger than the chunk itself."""
    counts = np.zeros((n_cells, views.n_columns), np.uint32)
    for rows, signals in views.preparation.in_pieces(panel, GROUP * N_COLUMNS):
        present, own = np.unique(cells[rows], return_inverse=True)
        for group in views.groups():
            bags = views.take(group).bags(signals).reshape(len(own), -1)
            add_presence(bags, own, 1, part := np.zeros((len(present), bags.shape[1]), np.int64))
            counts[present, _columns(group)] += part.astype(np.uint32)
    return counts
