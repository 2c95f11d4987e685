"""The evidence of views: the size of their weights over what chance would give."""

import numpy as np

from tsdiscrim.data.sampling import Sample
from tsdiscrim.solvers import ridge
from tsdiscrim.support import lanes
from tsdiscrim.support.arrays import empty_aligned
from tsdiscrim.support.compiling import summing_kernel
from tsdiscrim.views.sampled import SampledBags
from tsdiscrim.views.sampler import FEW_CHANNELS
from tsdiscrim.views.views import Views

_EVIDENCE_SERIES = 100  # more would cost time and add next to nothing
_N_DRAWS = 8  # of noise, for the size of weights by chance
_SERIES_PER_CLASS, _MOST_SERIES = 10, 500
_NOISE_FLOOR = 1e-3  # keeps a view that hardly varies from standing out by its rounding errors


def count_evidence_series(sample: Sample, n_channels: int) -> int:
    """Return on how many series to weigh evidence.

    Among many channels each class may show in different ones, so every class needs enough series.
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
        gram[: len(few), : len(few)], few.matrix(), few.groups, _N_DRAWS, rng
    )
    signal, noise = measure(views, bags, projections, _N_DRAWS)
    return signal / noise.mean(axis=1)


def measure(
    views: Views, bags: SampledBags, projections: np.ndarray, n_draws: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared size of each view's weights for the classes, and for each null draw."""

    def square(_: slice, group_bags: np.ndarray) -> np.ndarray:
        sizes = np.zeros((group_bags.shape[1], len(projections)), np.float32)
        block = empty_aligned((len(group_bags) * lanes.WIDTH,))
        _add_squared_products(projections, group_bags, block, sizes)
        return sizes

    sizes = np.concatenate(
        list(bags.map(square, views, "choosing", projections.shape[1])), dtype=float
    )
    signal, noise = np.hsplit(sizes, [-n_draws])
    return signal.sum(axis=1), noise + _NOISE_FLOOR


@summing_kernel
def _add_squared_products(
    projections: np.ndarray, bags: np.ndarray, block: np.ndarray, sizes: np.ndarray
) -> None:
    """Add ``‖projections[row] @ bags[:, view]‖²`` to ``sizes[view, row]``, three rows at a time.

    BLAS would spend half of its time on columns that no series has a word in.
    """
    last = len(projections) - 1
    for view in range(bags.shape[1]):
        for column in range(0, bags.shape[2], lanes.WIDTH):
            seen = lanes.repeat(0)
            for series in range(len(bags)):
                cells = lanes.load(bags[series, view], column)
                lanes.store(block, series * lanes.WIDTH, cells)
                seen = seen + cells
            if lanes.total(seen) == 0:
                continue
            for row in range(0, len(projections), 3):
                first = projections[row]
                second = projections[min(row + 1, last)]
                third = projections[min(row + 2, last)]
                one = two = three = lanes.repeat(0)
                for series in range(len(first)):
                    cells = lanes.load(block, series * lanes.WIDTH)
                    one = one + cells * first[series]
                    two = two + cells * second[series]
                    three = three + cells * third[series]
                totals = lanes.total(one * one), lanes.total(two * two), lanes.total(three * three)
                for turn in range(min(3, len(projections) - row)):
                    sizes[view, row + turn] += totals[turn]
