"""The ranges of the training data in a model file. Files before version 4 have none."""

from typing import Any

import numpy as np

from tsdiscrim.data.extremes import Extremes
from tsdiscrim.data.ranges import Ranges, add_margins
from tsdiscrim.data.statistics import STATISTICS
from tsdiscrim.packing.codec import Stored


def pack_ranges(ranges: Ranges | None) -> dict[str, Any]:
    """Return the arrays that hold some ranges."""
    if ranges is None:
        return {}
    extremes = ranges.extremes
    return {
        "range_channels": np.stack(
            [ranges.levels, ranges.scales, ranges.fault_weights, extremes.may_miss]
        ),
        "range_extremes": np.stack([extremes.least, extremes.greatest]),
        "range_series": extremes.n_series,
        "range_bounds": ranges.bounds,
        "range_dead_weights": ranges.dead_weights,
        "range_lengths": np.array(ranges.lengths),
    }


def unpack_ranges(stored: Stored) -> Ranges | None:
    """Read the ranges, if the file has them."""
    archive, n_channels = stored.archive, stored.schema.n_channels
    if (channels := archive.read_optional("range_channels", float, 4, n_channels)) is None:
        return None
    levels, scales, fault_weights, may_miss = channels
    least, greatest = archive.read("range_extremes", float, 2, n_channels, len(STATISTICS))
    extremes = Extremes(least, greatest, may_miss > 0, archive.read_integer("range_series"))
    if scales.min() <= 0 or extremes.n_series < 1:
        raise ValueError("its ranges have no scale, or no series")
    if stored.version == 4:
        bounds = add_margins(extremes)
        return Ranges(levels, scales, extremes, bounds, fault_weights, fault_weights)
    bounds = archive.read("range_bounds", float, 2, *least.shape)
    dead_weights = archive.read_finite("range_dead_weights", float, n_channels)
    shortest, longest = archive.read("range_lengths", float, 2).tolist()
    return Ranges(
        levels, scales, extremes, bounds, fault_weights, dead_weights, (shortest, longest)
    )
