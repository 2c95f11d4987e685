"""States that have a cell only where they switch, as in a table that was pivoted from tags."""

from collections.abc import Collection, Sequence

import numpy as np

from tsdiscrim.support.text import listed
from tsdiscrim.support.warning import ReadingWarning, warn

SWITCHING_SHARE = 0.75
"""So many of a state's values switch it, if it is logged on change. A restart repeats one."""
_MOST_FILLED = 0.25  # of the rows


def find_held(
    samples: np.ndarray, edges: np.ndarray, keys: Sequence[str], known: Collection[str]
) -> tuple[str, ...]:
    """Return the keys of the channels to be held, and tell of those that are not `known` as such.

    The (channel, time) samples are those of the recordings between some edges.
    """
    if new := [
        key
        for key, channel in zip(keys, samples, strict=True)
        if key not in known and _is_sparse_state(channel, edges)
    ]:
        warn(
            f"The states {listed(new)} have a value only where they switch, and are held until "
            "the next.",
            ReadingWarning,
        )
    return tuple(key for key in keys if key in known or key in new)


def _is_sparse_state(channel: np.ndarray, edges: np.ndarray) -> bool:
    rows = np.flatnonzero(~np.isnan(channel))
    if len(rows) >= _MOST_FILLED * len(channel) or not np.isin(channel[rows], (0, 1)).all():
        return False
    is_within = np.diff(np.searchsorted(edges, rows, side="right")) == 0
    switches = np.diff(channel[rows])[is_within] != 0
    return bool(switches.size and switches.mean() >= SWITCHING_SHARE)


def hold(channel: np.ndarray, is_filled: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Repeat each filled cell's value until the next, or until its recording ends."""
    sources = np.where(is_filled, np.arange(len(channel)), 0)
    sources[edges[:-1]] = edges[:-1]
    return np.asarray(channel[np.maximum.accumulate(sources)])
