"""Tables of many views, in which a word counts once for each series that holds it."""

from functools import partial
from typing import NamedTuple

import numpy as np

from tsdiscrim.data.labels import Targets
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
    """What one pass over the training set finds, with a closer look at a sample."""

    table: ClassWordTable
    validation: Sample
    cosines: np.ndarray
    """(view, class, series) for the `validation` series, each by a table without its fold."""
    mean_bag: np.ndarray
    centres: tuple[Centres, np.ndarray]
    """As `fit_centres` returns them."""


def tabulate_views(
    source: Source, targets: Targets, sample: Sample, views: Views, weighting: str, workers: Workers
) -> ViewTables:
    """Count the tables of all views, and the cosines of a sample that is held out fold by fold."""
    sizes = targets.sizes
    # If the sample is the whole training set, its bags serve twice.
    parts = None if len(sample) == len(targets) else _count_parts(source, targets, views)
    presence = np.empty((len(sizes), views.n_columns), np.int64)
    is_validation = np.arange(len(sample)) < max(_MAX_COSINES // (len(views) * len(sizes)), 2)
    # Fold by fold, and in each the validation series first, so that all parts of it are slices.
    order = np.lexsort((~is_validation, sample.folds))
    sample, is_validation = sample[order], is_validation[order]
    edges, validation_edges = (
        offsets_of(np.bincount(f, minlength=N_FOLDS))
        for f in (sample.folds, sample.folds[is_validation])
    )
    cosines = np.empty((len(views), len(sizes), validation_edges[-1]), np.float32)
    classes, buffer = (
        removable(sample.classes, sizes),
        make_buffer(min(CENTRE_VIEWS, len(views)), len(sample)),
    )

    def look(group: slice, bags: np.ndarray) -> tuple[np.ndarray, Features | None]:
        columns, flat = _columns(group), bags.reshape(len(bags), -1)
        if parts is None:
            table = np.zeros((len(sizes), flat.shape[1]), np.int32)
            add_presence(flat, sample.classes, 1, table)
        else:
            table = parts.counts[..., columns].sum(axis=0, dtype=np.int32)
        presence[:, columns] = table
        for fold in np.flatnonzero(np.diff(validation_edges)):
            own, validation = (
                slice(*edges[fold : fold + 2]),
                slice(*validation_edges[fold : fold + 2]),
            )
            if parts is not None and targets.groups is not None:
                rest, gone = table - parts.counts[fold, :, columns], parts.sizes[fold]
            else:
                rest, gone = table.copy(), class_sizes(classes[own], len(sizes))
                add_presence(flat[own], classes[own], -1, rest)
            vectors = presence_vectors(
                rest.reshape(len(rest), -1, N_COLUMNS), sizes - gone, weighting
            )
            held = bags[own][: validation.stop - validation.start]
            np.matmul(
                vectors.swapaxes(0, 1), held.transpose(1, 2, 0), out=cosines[group, :, validation]
            )
        if group.start >= CENTRE_VIEWS:
            return np.full(len(flat), 1 / len(flat), np.float32) @ flat, None
        features = Features.of_bags(bags, 1 / CENTRE_VIEWS, buffer[group])
        return features.means, features

    bags = SampledBags(source, sample.rows, views.preparation, workers)
    means, features = zip(*bags.map(look, views, "calibrating"), strict=True)
    return ViewTables(
        ClassWordTable(presence, presence, sizes),
        sample[is_validation],
        cosines,
        mean_bag=np.concatenate(means, dtype=float),
        centres=fit_centres(views, list(filter(None, features)), sample, sample[is_validation]),
    )


class _Parts(NamedTuple):
    """(part, class, column) counts of all series, and the (part, class) sizes."""

    counts: np.ndarray
    sizes: np.ndarray


def _count_parts(source: Source, targets: Targets, views: Views) -> _Parts:
    """With groups, count each fold apart: its groups also have series outside the sample."""
    sizes, cells, n_parts = targets.sizes, targets.classes, 1
    if targets.groups is not None:
        folds, n_parts = assign_folds(targets.classes, targets.groups, N_FOLDS), N_FOLDS + 1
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
        present, own = np.unique(cells[rows], return_inverse=True)
        for group in views.groups():
            bags = views.take(group).bags(signals).reshape(len(own), -1)
            add_presence(bags, own, 1, part := np.zeros((len(present), bags.shape[1]), np.int32))
            counts[present, _columns(group)] += part
    return counts
