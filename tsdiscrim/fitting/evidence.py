"""The evidence of views: the size of their weights over what chance would give."""

import numpy as np

from tsdiscrim.data.sampling import Sample
from tsdiscrim.solvers import ridge
from tsdiscrim.support.arrays import one_hot
from tsdiscrim.views.sampled import SampledBags
from tsdiscrim.views.sampler import FEW_CHANNELS
from tsdiscrim.views.views import Views

_EVIDENCE_SERIES = 100  # more would cost time and add next to nothing
_SERIES_PER_CLASS, _MOST_SERIES = 10, 500
_NOISE_FLOOR = 1e-3  # keeps a view that hardly varies from standing out by its rounding errors


def count_evidence_series(sample: Sample, n_channels: int) -> int:
    """Return on how many series to weigh evidence.

    Among many channels each class may show in its own, so each needs enough series of its own.
    """
    if n_channels <= FEW_CHANNELS:
        return _EVIDENCE_SERIES
    wanted = _SERIES_PER_CLASS * len(np.unique(sample.classes))
    return min(max(wanted, _EVIDENCE_SERIES), _MOST_SERIES)


def weigh_views(
    views: Views, bags: SampledBags, sample: Sample, gram: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return what each view would add to the fit whose series have the inner products `gram`."""
    few = sample[: count_evidence_series(sample, len(views.preparation.levels))]
    projections = ridge.evidence_projections(
        gram[: len(few), : len(few)], one_hot_targets(few), few.groups, rng
    )
    signal, noise = measure(views, bags, projections)
    return signal / noise.mean(axis=1)


def one_hot_targets(sample: Sample) -> np.ndarray:
    """Return the (series, class) targets for the classes that a sample holds."""
    present, classes = np.unique(sample.classes, return_inverse=True)
    return one_hot(classes, len(present))


def measure(
    views: Views, bags: SampledBags, projections: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared size of each view's weights for the classes, and for each null draw."""

    def square(_: slice, own: np.ndarray) -> np.ndarray:
        weights = projections @ own.swapaxes(0, 1)  # view by view: BLAS copies no matrix this small
        return np.einsum("vpw,vpw->vp", weights, weights)

    sizes = np.concatenate(
        list(bags.map(square, views, "choosing", projections.shape[1])), dtype=float
    )
    signal, noise = np.hsplit(sizes, [-ridge.N_NULL_DRAWS])
    return signal.sum(axis=1), noise + _NOISE_FLOOR
