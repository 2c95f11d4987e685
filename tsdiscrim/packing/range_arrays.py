"""The ranges of the training data in a model file. Files before version 4 have none."""

from typing import Any

import numpy as np

from tsdiscrim.data.extremes import Extremes
from tsdiscrim.data.flaws import N_FLAWS, FlawLimits
from tsdiscrim.data.ranges import Ranges, add_margins
from tsdiscrim.data.statistics import STATISTICS
from tsdiscrim.packing.codec import Stored


def pack_ranges(ranges: Ranges | None) -> dict[str, Any]:
    """Return the arrays that hold some ranges."""
    if ranges is None:
        return {}
    extremes, flaws = ranges.extremes, vars(ranges.flaws) if ranges.flaws else {}
    return {
        "range_channels": np.stack(
            [ranges.levels, ranges.scales, ranges.fault_weights, extremes.may_miss]
        ),
        "range_extremes": np.stack([extremes.least, extremes.greatest]),
        "range_series": extremes.n_series,
        "range_bounds": ranges.bounds,
        "range_dead_weights": ranges.dead_weights,
    } | {f"flaw_{name}": array for name, array in flaws.items()}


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
    flaws = None
    if (lengths := archive.read_optional("flaw_lengths", float, 2)) is not None:
        flaws = FlawLimits(lengths, archive.read("flaw_limits", float, n_channels, N_FLAWS))
    return Ranges(levels, scales, extremes, bounds, fault_weights, dead_weights, flaws)
