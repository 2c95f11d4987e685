"""States that have a cell only where they switch, as in a table that was pivoted from tags."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from tsdiscrim.reading.spellings import MISSING
from tsdiscrim.reading.table import Table
from tsdiscrim.support.text import fold, listed
from tsdiscrim.support.warning import ReadingWarning, warn

SWITCHING_SHARE = 0.75
"""So many of a state's values switch it, if it is logged on change. A restart repeats one."""
_MOST_FILLED = 0.25  # of the rows
_LEAST_EMPTY = 4  # rows, from which holding hides an alarm


def find_held(
    samples: np.ndarray, edges: np.ndarray, names: Sequence[str], known: Collection[str]
) -> tuple[str, ...]:
    """Return the keys of such states, apart from those that are `known` to be held.

    The (channel, time) samples are those of the recordings between some edges.
    """
    if new := [
        name
        for name, channel in zip(names, samples, strict=True)
        if fold(name) not in known and _is_sparse_state(channel, edges)
    ]:
        _tell_of_holding(new)
    return tuple(map(fold, new))


def _tell_of_holding(names: list[str]) -> None:
    warn(
        f"The states {listed(names)} have a value only where they switch, and are held until the "
        "next.",
        ReadingWarning,
    )


def _is_sparse_state(channel: np.ndarray, edges: np.ndarray) -> bool:
    rows = np.flatnonzero(~np.isnan(channel))
    if len(rows) >= _MOST_FILLED * len(channel) or not np.isin(channel[rows], (0, 1)).all():
        return False
    is_within = np.diff(np.searchsorted(edges, rows, side="right")) == 0
    switches = np.diff(channel[rows])[is_within] != 0
    if not switches.size:  # one that never switched has only its opening value
        return bool(rows.size and np.isin(rows, edges).all())
    return bool(switches.mean() >= SWITCHING_SHARE)


def find_ends(
    table: Table,
    columns: Sequence[int],
    most_rows: Sequence[float],
    is_bad: Mapping[int, np.ndarray],
    order: np.ndarray,
) -> dict[int, np.ndarray]:
    """Mark for each held channel the rows, in some order, that have a cell or a bad quality."""
    return {
        number: (~table.is_empty(column) | is_bad.get(column, False))[order]
        for number, column in enumerate(columns)
        if most_rows[number]
    }


def hold_cells(
    samples: np.ndarray,
    ends: Mapping[int, np.ndarray],
    edges: np.ndarray,
    most_rows: Sequence[float],
) -> np.ndarray:
    """Repeat some channels' values for so many rows, but not beyond an end or a recording."""
    held, rows = samples.copy() if ends else samples, np.arange(samples.shape[1])
    for number, is_end in ends.items():
        sources = np.where(is_end, rows, 0)
        sources[edges[:-1]] = edges[:-1]
        sources = np.maximum.accumulate(sources)
        held[number] = np.where(rows - sources <= most_rows[number], held[number, sources], np.nan)
    return held


class LiveState:
    """Holds one channel, if it is known to be held, or from when its cells show that."""

    def __init__(self, name: str, most_rows: float) -> None:
        self._name, self._most_rows = name, most_rows
        self.may_be_state = True
        self._value = math.nan
        self._fillers: Collection[str] = MISSING  # as for `Table.is_empty`
        self._n_rows = self._n_empty = self._n_filled = self._n_switches = 0

    def read(self, value: float, cell: str, is_bad: bool) -> float:
        """Take the next cell and its value, and return the channel's."""
        self._fillers = self._fillers if cell else {""}
        self._n_rows += 1
        if cell.lower() in self._fillers and not is_bad:
            self._n_empty += 1
            return self._value if self._stands() else math.nan
        if not (self._most_rows or math.isnan(value)):
            self._look_at(value)
        self._value, self._n_empty = value, 0
        return value

    def _stands(self) -> bool:
        if self._most_rows:
            return self._n_empty <= self._most_rows
        is_opening = self.may_be_state and self._n_filled == 1 == self._n_rows - self._n_empty
        if is_opening and self._n_empty == _LEAST_EMPTY:
            warn(f"The first value of {self._name!r} is held until its second.", ReadingWarning)
        return is_opening

    def _look_at(self, value: float) -> None:
        self.may_be_state = value in (0, 1)
        self._n_switches += value == 1 - self._value
        switches_mostly = self._n_switches >= SWITCHING_SHARE * self._n_filled > 0
        self._n_filled += 1
        if self.may_be_state and switches_mostly and self._n_filled < _MOST_FILLED * self._n_rows:
            self._most_rows = math.inf
            _tell_of_holding([self._name])
