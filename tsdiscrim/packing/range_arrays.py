"""The ranges of the training data in a model file. Files before version 4 have none."""

from typing import Any

import numpy as np

from tsdiscrim.data.ranges import Extremes, Ranges
from tsdiscrim.data.statistics import STATISTICS
from tsdiscrim.packing.array_archive import ArrayArchive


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
    }


def unpack_ranges(archive: ArrayArchive, n_channels: int) -> Ranges | None:
    """Read the ranges, if the file has them."""
    if (channels := archive.read_optional("range_channels", float, 4, n_channels)) is None:
        return None
    levels, scales, fault_weights, may_miss = channels
    least, greatest = archive.read("range_extremes", float, 2, n_channels, len(STATISTICS))
    n_series = archive.read_integer("range_series")
    if scales.min() <= 0 or n_series < 1:
        raise ValueError("its ranges have no scale, or no series")
    return Ranges(levels, scales, Extremes(least, greatest, may_miss > 0, n_series), fault_weights)
