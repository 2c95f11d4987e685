"""The clock of rows that are still arriving: its gaps, its rate, and its slips."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain, islice

import numpy as np

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.rates import GAP_STEPS, Rate, usual_step
from tsdiscrim.data.stamps import parse_stamps
from tsdiscrim.reading.live_rows import Row
from tsdiscrim.support.text import is_number

_FIRST_ROWS = 20
_DAY = 86_400


class LiveClock:
    """Measures the usual step and the `rate` on the first rows, and then watches for gaps."""

    def __init__(self, rows: Iterable[Row], heading: str, skip: Callable[[int], None]) -> None:
        rows = iter(rows)
        first = list(islice(rows, _FIRST_ROWS))
        self._rows, self._skip = chain(first, rows), skip
        timed = [row for row in first if not np.isnan(_read_time(row.stamp))]
        self._is_readable = 2 * len(timed) > len(first)
        steps = np.diff([_read_time(row.stamp) for row in timed])
        self._longest_step = GAP_STEPS * usual_step(steps[steps <= _high(steps)])
        self.rate: Rate | None = None
        if self._is_readable:
            stamps = np.array([row.stamp for row in timed], object)
            self.rate = Clock.of(parse_stamps(stamps, heading)).rate

    def __iter__(self) -> Iterator[tuple[Row, bool]]:
        """Yield each row, and whether it follows a gap."""
        if not self._is_readable:
            yield from ((row, False) for row in self._rows)
            return
        last, doubtful = None, None
        for row in self._rows:
            time = _read_time(row.stamp)
            if np.isnan(time):
                self._skip(row.line)
                continue
            # One row out of step has lost some digits. Two in step with each other follow a gap.
            if doubtful is not None and self._follows(time, _read_time(doubtful.stamp)):
                yield doubtful, True
                last = time
            elif doubtful is not None:
                self._skip(doubtful.line)
            doubtful = None
            if last is None or self._follows(time, last):
                yield row, False
                last = time
            else:
                doubtful = row
        if doubtful is not None:
            self._skip(doubtful.line)

    def _follows(self, time: float, last: float) -> bool:
        step = time - last
        return any(0 <= step + cycle <= self._longest_step for cycle in (0, _DAY, 2**16, 2**32))


def _high(steps: np.ndarray) -> float:
    """Return a bound that leaves out the few steps around a garbled time."""
    forward = steps[steps > 0]
    return GAP_STEPS * float(np.median(forward)) if forward.size else 0.0


def _read_time(stamp: str | None) -> float:
    if stamp is None:
        return np.nan
    if is_number(stamp):
        return float(stamp.replace(",", "."))
    with suppress(ValueError):
        return datetime.fromisoformat(stamp).replace(tzinfo=UTC).timestamp()
    with suppress(ValueError):
        return float(parse_stamps(np.array([stamp], object)).times[0])
    return np.nan
