"""Training series that are copies of each other, and so must be held out together."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tsdiscrim.data.labels import FitTargets, in_one_group
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.source import Source
from tsdiscrim.support.compiling import bare_kernel

_NOTABLE_SHARE = 0.1  # of the series; fewer copies hardly flatter
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
FLAT_SERIES = np.uint64(0)


def group_copies(source: Source, targets: FitTargets) -> FitTargets:
    """Join the groups of series with equal values. Flat ones are alike, but no copies."""
    hashes = np.concatenate(list(source.map(hash_panel, "looking for copies")))
    originals = pd.factorize(hashes)[0]
    if originals.max() + 1 == len(hashes):
        return targets
    originals[hashes == FLAT_SERIES] = len(hashes) + np.flatnonzero(hashes == FLAT_SERIES)
    if pd.Index(originals).duplicated().mean() < _NOTABLE_SHARE:
        return targets

    given = np.arange(len(targets)) if targets.groups is None else targets.groups
    size = 3 * len(given)
    links = coo_array((np.ones(len(given)), (given, len(given) + originals)), (size, size))
    joined = connected_components(links, directed=False)[1][given]
    # What could not be held out as one group stays as it was.
    classes = targets.classes if targets.values is None else np.zeros(len(given), np.int64)
    groups = pd.factorize(np.where(in_one_group(classes, joined)[classes], -1 - given, joined))[0]
    return targets if groups.max() + 1 == len(groups) else replace(targets, groups=groups)


def hash_panel(panel: Panel) -> np.ndarray:
    """Return a number for each series that only its copies share; or `FLAT_SERIES`."""
    hashes = np.empty(panel.n_series, np.uint64)
    _hash(panel.values, panel.values.view(np.uint64), panel.offsets, hashes)
    return hashes


@bare_kernel
def _hash(values: np.ndarray, bits: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    n_channels = (len(offsets) - 1) // len(out)
    for series in range(len(out)):
        total, varies = np.uint64(0), False
        for trace in range(series * n_channels, (series + 1) * n_channels):
            before = math.nan
            for index in range(offsets[trace], offsets[trace + 1]):
                if not math.isnan(values[index]):
                    total += bits[index] ^ (bits[index] >> np.uint64(32))
                    varies |= abs(values[index] - before) > 0
                    before = values[index]
                total *= _MULTIPLIER
        out[series] = total if varies else FLAT_SERIES
