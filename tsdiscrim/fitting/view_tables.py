"""Tables of many views, in which a word counts once for each series that holds it."""

from functools import partial
from typing import NamedTuple

import numpy as np

from tsdiscrim.data.labels import FitTargets
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import N_FOLDS, Sample, assign_folds
from tsdiscrim.data.source import Source
from tsdiscrim.support.arrays import offsets_of
from tsdiscrim.support.threads import Workers
from tsdiscrim.tables.cosines import presence_vectors, removable
from tsdiscrim.tables.counting import add_presence, class_sizes
from tsdiscrim.tables.table import ClassWordTable
from tsdiscrim.views.centres import CENTRE_VIEWS, Centres, fit_centres
from tsdiscrim.views.features import Features, make_buffer
from tsdiscrim.views.kernels import GROUP, N_COLUMNS
from tsdiscrim.views.sampled import SampledBags
from tsdiscrim.views.views import Views

_MAX_COSINES = 40_000_000


class ViewTables(NamedTuple):
    """The tables of all views, and what a sample shows of their bags."""

    table: ClassWordTable
    validation: Sample
    """The series whose held-out cosines were measured."""
    mean_bag: np.ndarray
    centres: Centres
    distances: np.ndarray
    """Of each validation series from the nearest centre."""


def tabulate_views(
    source: Source,
    targets: FitTargets,
    sample: Sample,
    views: Views,
    weighting: str,
    workers: Workers,
) -> tuple[ViewTables, np.ndarray]:
    """Count the tables of all views in one pass, and validate them on a sample.

    Also return the (view, class, series) cosines of the validation series, each with the class
    vectors of a table that lacks its fold.
    """
    sizes = targets.sizes
    n_classes = len(sizes)
    # If the sample is the whole training set, its bags serve twice.
    parts = None if len(sample) == len(targets) else _count_parts(source, targets, views)
    presence = np.empty((n_classes, views.n_columns), np.int64)

    # Fold by fold, and in each the validation series first, so that all parts are slices.
    is_validation = np.arange(len(sample)) < max(_MAX_COSINES // (len(views) * n_classes), 2)
    order = np.lexsort((~is_validation, sample.folds))
    sample = sample[order]
    validation = sample[is_validation[order]]
    edges = offsets_of(np.bincount(sample.folds, minlength=N_FOLDS))
    validation_edges = offsets_of(np.bincount(validation.folds, minlength=N_FOLDS))

    cosines = np.empty((len(views), n_classes, len(validation)), np.float32)
    classes = removable(sample.classes, sizes)
    buffer = make_buffer(min(CENTRE_VIEWS, len(views)), len(sample))

    def tabulate_group(group: slice, bags: np.ndarray) -> tuple[np.ndarray, Features | None]:
        columns = _columns(group)
        flat = bags.reshape(len(bags), -1)
        if parts is None:
            table = np.zeros((n_classes, flat.shape[1]), np.int32)
            add_presence(flat, sample.classes, 1, table)
        else:
            table = parts.counts[..., columns].sum(axis=0, dtype=np.int32)
        presence[:, columns] = table

        for fold in np.flatnonzero(np.diff(validation_edges)):
            in_fold = slice(edges[fold], edges[fold + 1])
            if parts is not None and targets.groups is not None:
                rest = table - parts.counts[fold, :, columns]
                rest_sizes = sizes - parts.sizes[fold]
            else:
                rest = table.copy()
                add_presence(flat[in_fold], classes[in_fold], -1, rest)
                rest_sizes = sizes - class_sizes(classes[in_fold], n_classes)
            vectors = presence_vectors(
                rest.reshape(n_classes, -1, N_COLUMNS), rest_sizes, weighting
            )
            first, stop = validation_edges[fold : fold + 2]
            held = bags[in_fold][: stop - first]
            out = cosines[group, :, first:stop]
            np.matmul(vectors.swapaxes(0, 1), held.transpose(1, 2, 0), out=out)

        if group.start >= CENTRE_VIEWS:
            return np.full(len(flat), 1 / len(flat), np.float32) @ flat, None
        features = Features.of_bags(bags, 1 / CENTRE_VIEWS, buffer[group])
        return features.means, features

    bags = SampledBags(source, sample.rows, views.preparation, workers)
    means, features = zip(*bags.map(tabulate_group, views, "calibrating"), strict=True)
    centres, distances = fit_centres(views, list(filter(None, features)), sample, validation)
    table = ClassWordTable(presence, presence, sizes)
    mean_bag = np.concatenate(means, dtype=float)
    return ViewTables(table, validation, mean_bag, centres, distances), cosines


class _Parts(NamedTuple):
    """(part, class, column) counts of all series, and the (part, class) sizes."""

    counts: np.ndarray
    sizes: np.ndarray


def _count_parts(source: Source, targets: FitTargets, views: Views) -> _Parts:
    """With groups, count each fold apart: its groups also have series outside the sample."""
    sizes = targets.sizes
    cells, n_parts = targets.classes, 1
    if targets.groups is not None:
        folds = assign_folds(targets.classes, targets.groups, N_FOLDS)
        n_parts = N_FOLDS + 1
        cells = cells + len(sizes) * np.where(removable(cells, sizes) >= 0, folds, N_FOLDS)
    counts = source.sum(partial(_count, views, n_parts * len(sizes)), cells, "counting")
    part_sizes = class_sizes(cells, len(counts)).reshape(n_parts, -1)
    return _Parts(counts.reshape(n_parts, len(sizes), -1), part_sizes)


def _columns(group: slice) -> slice:
    return slice(group.start * N_COLUMNS, group.stop * N_COLUMNS)


def _count(views: Views, n_cells: int, panel: Panel, cells: np.ndarray) -> np.ndarray:
    """Count a chunk, in 32 bits: its table may be far larger than the chunk itself."""
    counts = np.zeros((n_cells, views.n_columns), np.int32)
    for rows, signals in views.preparation.in_pieces(panel, GROUP * N_COLUMNS):
        present, places = np.unique(cells[rows], return_inverse=True)
        for group in views.groups():
            bags = views.take(group).bags(signals).reshape(len(places), -1)
            part = np.zeros((len(present), bags.shape[1]), np.int32)
            add_presence(bags, places, 1, part)
            counts[present, _columns(group)] += part
    return counts
