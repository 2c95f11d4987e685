"""Ridge regression on the views' features: exactly for a few series, by passes for many."""

from typing import NamedTuple

import numpy as np

from tsdiscrim.data.labels import FitTargets
from tsdiscrim.data.sampling import Sample
from tsdiscrim.data.source import Source
from tsdiscrim.fitting.batches import Batches, make_batches
from tsdiscrim.fitting.selection import Selection, inner_products
from tsdiscrim.solvers import ridge
from tsdiscrim.solvers.dual_ascent import DualAscent
from tsdiscrim.support.arrays import one_hot
from tsdiscrim.support.threads import Workers
from tsdiscrim.views.features import join
from tsdiscrim.views.kernels import N_COLUMNS

LEAST_PASSES, MOST_PASSES = 3, 7
WANTED_REVISITS = 8000
"""A small training set needs more passes to converge, and can afford them."""
MAX_REVISITS = 60_000
"""A large one says the same thing many times within a pass."""


class Regression(NamedTuple):
    """Scores are ``bags @ coef.T + intercept``."""

    coef: np.ndarray
    intercept: np.ndarray
    mean_bag: np.ndarray
    held_out: np.ndarray
    """The (series, class) scores of the held series, from before they were learnt."""
    scales: np.ndarray
    """Of each view's features."""
    class_means: np.ndarray
    """The (class, column) mean features of the sample."""


def regress_exactly(selection: Selection, sample: Sample, workers: Workers) -> Regression:
    """Return the exact ridge regression of a sample that is the whole training set."""
    selected_gram = inner_products(selection.selected_features, len(sample), workers)
    gram = selection.random_gram + selected_gram
    targets = sample.matrix()
    duals = ridge.solve(gram, targets, selection.penalty).T.astype(np.float32)
    means, scales = join(selection.features)
    sums = _combine(selection, np.vstack([duals, _class_shares(sample)]), workers)  # in one pass
    coef, class_means = np.vsplit(sums, [len(duals)])
    coef *= scales.repeat(N_COLUMNS).astype(np.float32)
    intercept = targets.mean(axis=0) - np.einsum("cf,f->c", coef, means)
    return Regression(coef, intercept, means, np.empty((0, len(coef))), scales, class_means)


def regress_by_passes(
    selection: Selection,
    sample: Sample,
    source: Source,
    targets: FitTargets,
    held: np.ndarray,
    rng: np.random.Generator,
    workers: Workers,
) -> Regression:
    """Return the ridge regression of all series, by passes of dual coordinate ascent.

    The `held` rows, which must ascend, are scored after the first passes, and only then learnt.
    """
    means, view_scales = join(selection.features)
    class_means = _combine(selection, _class_shares(sample), workers)
    selection.free_features()  # the sample's dense features make way for everyone's sparse ones
    scales = view_scales.repeat(N_COLUMNS)
    n_series = len(targets)
    matrix = targets.matrix()
    solver = DualAscent(matrix, means * scales, selection.penalty)
    least, most = (LEAST_PASSES - 1) * n_series, (MOST_PASSES - 1) * n_series
    revisits = min(max(WANTED_REVISITS, least), most, MAX_REVISITS)
    reader = Batches(source, selection.views, view_scales, revisits / n_series, workers)

    def learn(batches: list[np.ndarray], n_visits: int) -> None:
        """Pass over the batches, in a new order each time, until so many series are visited."""
        while batches and n_visits > 0:
            order = [batches[number] for number in rng.permutation(len(batches))]
            n_wanted = np.searchsorted(np.cumsum(list(map(len, order))), n_visits) + 1
            for rows, features in reader.read(order[:n_wanted]):
                n_visits -= len(rows)
                solver.learn(rows, features, averaging=n_visits < n_series)

    kept = make_batches(np.setdiff1d(np.arange(n_series), held), rng)
    late = make_batches(held, rng)
    last_visits = revisits // 2
    first_visits = n_series + revisits - last_visits
    learn(kept, first_visits * (n_series - len(held)) // n_series)

    held_out = np.empty((len(held), matrix.shape[1]))
    for rows, features in reader.read(late):
        held_out[np.searchsorted(held, rows)] = solver.predict(features)
    learn(late, len(held))
    learn(kept + late, last_visits)

    coef, intercept = solver.finish()
    coef *= scales.astype(np.float32)
    return Regression(coef, intercept, means, held_out, view_scales, class_means)


def _class_shares(sample: Sample) -> np.ndarray:
    """Return the (class, series) weights that average each class."""
    members = one_hot(sample.classes, sample.classes.max() + 1).T
    return (members / members.sum(axis=1, keepdims=True)).astype(np.float32)


def _combine(selection: Selection, weights: np.ndarray, workers: Workers) -> np.ndarray:
    """Return weighted sums of the sample's features."""
    sums = np.zeros((len(weights), selection.views.n_columns), np.float32)
    edges = np.cumsum([len(part.means) for part in selection.features])
    pairs = list(zip(selection.features, np.hsplit(sums, edges[:-1]), strict=True))
    list(workers.map(lambda pair: pair[0].combine(weights, pair[1]), pairs, "solving"))
    return sums
