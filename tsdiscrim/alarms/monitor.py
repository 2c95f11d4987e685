"""From samples to scores and alarms. A whole recording and a stream both pass through here."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.alarms.baseline import Baseline
from tsdiscrim.alarms.blocks import block_steps
from tsdiscrim.alarms.findings import NO_CHANNEL, NO_FINDINGS, Cause, join_findings, make_findings
from tsdiscrim.alarms.ledger import Ledger, News
from tsdiscrim.alarms.reasons import Wording
from tsdiscrim.alarms.score_sheet import ScoreSheet
from tsdiscrim.alarms.stream import REPORTED
from tsdiscrim.alarms.user_limits import UserLimits
from tsdiscrim.alarms.watches import Watches
from tsdiscrim.support.warning import InputWarning, warn

_MOST_STEPS = 2**15  # at one time; the results do not depend on it
_OUTAGE_SCORE = np.array([2.0])


class Monitor:
    """Tracks one recording. Its watches, ledger and sheet count steps from the segment's first."""

    def __init__(
        self,
        baseline: Baseline,
        limits: UserLimits,
        sensitivity: float,
        channels: Sequence[Any],
        wording: Wording,
        joins_all: bool = False,
    ) -> None:
        self._baseline, self._limits, self._sensitivity = baseline, limits, sensitivity
        self._channels, self._wording = channels, wording
        self._ledger = Ledger(baseline.delay, joins_all)
        self._first = 0  # the time step at which the segment began
        self._follows_outage = False
        self._expects_dates = len(baseline.week.channels) > 0
        self._scores: list[np.ndarray] = []
        self._news: list[News] = []
        self._begin_segment()

    @property
    def current(self) -> str | None:
        """The reason of the open alarm with the highest score, or None."""
        alarms = self._ledger.open
        return self._wording(alarms[alarms["score"].argmax()]) if len(alarms) else None

    def add(self, samples: np.ndarray, dates: np.ndarray | None = None) -> None:
        """Take the next (channel, time) samples of an unbroken segment."""
        if dates is None and self._expects_dates:
            self._expects_dates = False
            warn("These rows have no dates, so they are not watched by the week.", InputWarning)
        size = block_steps(len(samples), _MOST_STEPS)
        for start in range(0, samples.shape[1], size):
            part = samples[:, start : start + size]
            self._sheet.extend(part.shape[1])
            if self._follows_outage:
                self._sheet.raise_findings(
                    make_findings(_OUTAGE_SCORE, cause=Cause.NO_DATA, stop=1)
                )
                self._follows_outage = False
            found = self._watches.add(part, None if dates is None else dates[start : start + size])
            self._enter(found, now=self._watches.n_steps)
            self._scores.append(self._sheet.take_final())

    def end_segment(self, is_last: bool, gap: float = np.nan) -> None:
        """Score all that is left, and end all alarms. The next row comes after a `gap` of time."""
        self._enter(self._watches.end(), now=np.inf)
        n_steps = self._watches.n_steps
        if gap > self._baseline.gap_limit and n_steps:
            # It covers the rows on both sides, so that its times are those of the outage.
            outage = make_findings(
                _OUTAGE_SCORE,
                cause=Cause.NO_DATA,
                channel=NO_CHANNEL,
                start=n_steps - 1,
                stop=n_steps + 1,
                value=gap,
            )
            self._enter(outage, now=np.inf)
            self._follows_outage = True
        self._scores.append(self._sheet.take_final(has_ended=True))
        self._first += n_steps
        if not is_last:
            self._begin_segment()

    def take(self) -> pd.DataFrame | None:
        """Return the alarms that have started, with no `stop`, and those that have ended."""
        if not self._news:
            return None
        alarms, have_ended = zip(*self._news, strict=True)
        self._news = []
        return self._tabulate(join_findings(list(alarms)), np.concatenate(have_ended))

    def take_scores(self) -> np.ndarray:
        """Return the scores that have become final."""
        scores, self._scores = self._scores, []
        return np.concatenate([np.empty(0), *scores])

    def no_rows(self) -> pd.DataFrame:
        """Return an empty table of alarms."""
        return self._tabulate(NO_FINDINGS, np.empty(0, bool)).drop(columns=REPORTED)

    def steps_to_come(self) -> tuple[int, list[int]]:
        """Return the steps that later rows may name: all from one on, and some earlier ones."""
        first, steps = self._watches.steps_to_come()
        alarms = self._ledger.open
        steps += [*alarms["start"].tolist(), *(alarms["stop"] - 1).tolist()]
        return self._first + first, [self._first + step for step in steps]

    def _begin_segment(self) -> None:
        self._sheet = ScoreSheet(self._baseline.delay)
        self._watches = Watches(self._baseline, self._limits, self._sensitivity, self._sheet)

    def _enter(self, found: np.ndarray, now: float) -> None:
        if len(found):
            is_alarming = found["score"] > 1
            self._sheet.raise_findings(found[~is_alarming])
            found = found[is_alarming]
        found, news = self._ledger.add(found, now)
        self._sheet.raise_findings(found)
        if news is not None:
            alarms = news.alarms.copy()
            alarms["start"] += self._first
            alarms["stop"] += self._first
            alarms["found_at"] = alarms["found_at"].clip(max=self._watches.n_steps) + self._first
            self._news.append(News(alarms, news.has_ended))

    def _tabulate(self, alarms: np.ndarray, has_ended: np.ndarray) -> pd.DataFrame:
        channels = [None if c == NO_CHANNEL else self._channels[c] for c in alarms["channel"]]
        return pd.DataFrame(
            {
                "start": alarms["start"].copy(),
                "stop": pd.arrays.IntegerArray(alarms["stop"].copy(), ~has_ended),
                "score": alarms["score"].copy(),
                "channel": pd.Series(channels, dtype=object),
                "reason": pd.Series(list(map(self._wording, alarms)), dtype=object),
                REPORTED: alarms["found_at"].copy(),
            }
        )
