"""A detector, live."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.alarms.monitor import Alarm, Monitor
from tsdiscrim.streaming.input_check import Block, InputCheck, Tables


def tabulate_alarms(alarms: Sequence[Alarm], channels: Sequence[Any]) -> pd.DataFrame:
    """Return the table that users get, with each alarm's last known stop."""
    return pd.DataFrame(
        {
            "start": np.array([alarm.start for alarm in alarms], np.int64),
            "stop": np.array([alarm.stop for alarm in alarms], np.int64),
            "score": np.array([alarm.score for alarm in alarms]),
            "channel": pd.Series([channels[a.cause.channel] for a in alarms], dtype=object),
            "reason": pd.Series([alarm.cause.reason for alarm in alarms], dtype=object),
        }
    )


class AlarmStream:
    """Watches a recording while it arrives. `WordDetector.stream` makes one.

    `push` and `close` return rows in the columns of `alarms`. An alarm has a row when it starts,
    with no `stop` yet, and its whole row when it has ended.

    Attributes
    ----------
    delay : int
        The most time steps from a step to its score, and so to the report of an alarm's start.
    scores : array
        The scores that the latest call made final. Together they are those of `score_steps`.
    """

    def __init__(
        self, monitor: Monitor, input_check: InputCheck, channels: Sequence[Any], delay: int
    ) -> None:
        self.delay, self.scores = delay, np.empty(0)
        self._monitor, self._input_check, self._channels = monitor, input_check, channels
        self._tables = Tables(input_check, tabulate_alarms([], channels))
        self._start_time: Any = None  # of the open alarm, which may outlast the clock's memory

    @property
    def current(self) -> str | None:
        """The reason of the alarm that is open, or None."""
        return None if self._monitor.open is None else self._monitor.open.cause.reason

    def push(self, samples: Any) -> pd.DataFrame:
        """Take the next samples, in any form that `Stream.push` takes."""
        return self._add(self._input_check.read(samples), ends=False)

    def mark_gap(self) -> pd.DataFrame:
        """Say that samples were lost. All before is scored, and no word spans the gap."""
        return self._add(self._input_check.mark_gap(), ends=True)

    def close(self) -> pd.DataFrame:
        """End the recording, and return all that was not yet reported."""
        return self._add(self._input_check.close(), ends=True)

    def _add(self, blocks: list[Block], ends: bool) -> pd.DataFrame:
        for samples, follows_gap in blocks:
            if follows_gap:
                self._monitor.end_segment()
            self._monitor.add(samples)
        if ends:
            self._monitor.end_segment()
        self.scores, news = self._monitor.take()
        table = self._tabulate(news) if news else self._tables.empty()
        if len(self.scores):
            open_alarm = self._monitor.open
            self._input_check.forget_before(
                (open_alarm.stop if open_alarm else self._monitor.n_scored) - 1
            )
        return table

    def _tabulate(self, news: list[Alarm]) -> pd.DataFrame:
        table = tabulate_alarms(news, self._channels)
        has_ended = np.array([a.has_ended for a in news])
        # The row of an alarm's end follows that of its start, from which it has its time.
        steps = np.where(has_ended, table["stop"] - 1, table["start"])
        if (times := self._input_check.times_at(steps)) is not None:
            before = [self._start_time, *times[:-1]]
            table["start_time"] = [
                b if e else t for b, e, t in zip(before, has_ended, times, strict=True)
            ]
            table["end_time"] = pd.Series(times).where(has_ended)
            self._start_time = times[-1]
        return table.assign(stop=table["stop"].astype("Int64").where(has_ended))
