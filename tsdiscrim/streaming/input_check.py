"""What may be pushed into a stream, checked as whole recordings are."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tsdiscrim.data.clock import NO_CLOCK, Clock
from tsdiscrim.data.foreign import as_familiar
from tsdiscrim.data.live_clock import LiveClock, is_settled, measure_recent
from tsdiscrim.data.names import Names, warn_if_unnamed
from tsdiscrim.data.panel import check_values
from tsdiscrim.data.recording import Recording
from tsdiscrim.data.recordings import collect_one
from tsdiscrim.data.schema import Schema
from tsdiscrim.data.stamps import Stamps
from tsdiscrim.sound.live_waves import LiveWaves
from tsdiscrim.sound.waves import as_mono
from tsdiscrim.support.checks import MAX_MAGNITUDE
from tsdiscrim.support.warning import ReadingWarning, warn

_MOST_SLIPS = 3  # steps back in time that may be chance, among the first few rows


class Block(NamedTuple):
    """Some (channel, time) samples in the order of the model, with no gap among them."""

    samples: np.ndarray
    follows_gap: bool = False
    gap: float = np.nan
    """The time since the sample before, if it follows a gap: in seconds, or the clock's units."""
    dates: np.ndarray | None = None
    """In local seconds since 1970."""


class InputCheck:
    """Turns pushes into blocks. Stamped samples wait until their clock can be judged."""

    def __init__(self, schema: Schema, is_sound: bool = False, needs_zone: bool = False) -> None:
        self._schema, self._needs_zone = schema, needs_zone
        self._waves = LiveWaves(schema.rate) if is_sound and schema.rate else None
        self.has_begun = self._is_closed = False
        self._clock: LiveClock | None = None
        self._bare_clock = NO_CLOCK  # of samples that have a rate, and no stamps
        self._waiting: list[np.ndarray] = []
        self._unjudged: Stamps | None = None
        self._dates: list[np.ndarray | None] = []  # of the samples that wait

    def read(self, samples: Any) -> list[Block]:
        """Return the blocks that are ready, or refuse the samples and stay as before."""
        self._check_open()
        if self.has_begun and self._clock is None and self._is_plain_step(samples):
            return [self._as_block(samples.reshape(-1, 1))]
        X = collect_one(self._as_series(as_familiar(samples)), Names(self._schema.names.channels))
        X = X if self._waves is None else as_mono(X)
        clock = X._clock(0)
        # A few stamps may be those of one packet, so the rate is judged by all recent ones.
        checks_rate = clock.stamps is None and self._waves is None
        X = self._schema.conform(X if checks_rate else X._replace(clocks=NO_CLOCK))
        (values,) = X.values
        check_values(values, 0)
        if not values.size:
            return []
        if self._waves is not None:
            self._waves.check_rate(clock.hertz if clock.stamps is None else None)
        if not self.has_begun:
            warn_if_unnamed(self._schema.names, X.names)
            self._clock = None if clock.stamps is None else LiveClock()
            self._bare_clock = Clock(
                clock.rate and self._schema.rate if self._waves else clock.rate
            )
        if self._clock is not None and clock.stamps is not None:
            blocks = self._add_stamped(values, clock.stamps, self._clock)
        else:
            blocks, self._clock = [*self._flush(), self._as_block(values)], None
        self.has_begun = True
        return blocks

    def _flush(self) -> list[Block]:
        """Return the samples that wait for their clock."""
        if self._clock is None or not self._waiting:
            return []
        if self._unjudged is not None:
            self._check_rate(self._unjudged)
        values = np.hstack(self._waiting)
        known = [dates for dates in self._dates if dates is not None]
        dates = np.concatenate(known) if len(known) == len(self._dates) else None
        self._waiting, self._dates = [], []
        self._unjudged = None
        gaps = self._clock.find_gaps(values.shape[1])
        if gaps:
            warn("Time has a gap, which no window will span.", ReadingWarning)
        return [
            Block(
                values[:, first:stop],
                first in gaps,
                gaps.get(first, np.nan),
                None if dates is None else dates[first:stop],
            )
            for first, stop in pairwise(sorted({0, *gaps, values.shape[1]}))
        ]

    def close(self) -> list[Block]:
        """Return what is left, and take no more."""
        self._is_closed = True
        return self._end_segment()

    def mark_gap(self) -> list[Block]:
        """Return the samples that still wait before a gap."""
        self._check_open()
        return self._end_segment()

    def _as_block(self, values: np.ndarray) -> Block:
        return Block(values if self._waves is None else self._waves.add(values))

    def _end_segment(self) -> list[Block]:
        blocks = self._flush()
        return blocks if self._waves is None else [*blocks, Block(self._waves.end_segment())]

    def _check_open(self) -> None:
        """Refuse to go on after `close`."""
        if self._is_closed:
            raise ValueError("This stream is closed; make a new one with model.stream().")

    def times_at(self, steps: np.ndarray) -> pd.Index | None:
        """Return the times of some recent steps, if the samples have a clock."""
        return (self._clock or self._bare_clock).times_at(steps) if self.has_begun else None

    def forget_times(self, before: int, keeping: list[int]) -> None:
        """Give up the times of the steps before one, but for some."""
        if self._clock is not None:
            self._clock.forget(before, keeping)

    def _add_stamped(self, values: np.ndarray, stamps: Stamps, clock: LiveClock) -> list[Block]:
        recent = clock.look(stamps)
        n_backward = np.count_nonzero(np.diff(recent.times) < 0)
        if n_backward > max(len(recent) // 2, _MOST_SLIPS):
            raise ValueError("Time runs backwards. A stream needs its oldest rows first.")
        if is_ready := is_settled(recent):
            self._check_rate(recent)
        clock.add(stamps)
        self._waiting.append(np.array(values))
        latest = replace(stamps, times=recent.times[-len(stamps) :], unit=recent.unit)
        if self._needs_zone and len(recent) == len(stamps):  # the first rows
            self._schema.check_zone(latest)
        self._dates.append(latest.local_dates(self._schema.zone))
        self._unjudged = None if is_ready else recent
        return self._flush() if is_ready else []

    def _check_rate(self, recent: Stamps) -> None:
        timing = measure_recent(recent)
        if self._waves is not None:
            self._waves.check_measured_rate(timing.rate)
        self._schema.check_rate(timing)

    def _is_plain_step(self, samples: Any) -> bool:
        """Return whether this is one good time step, which need not wait for all the checks."""
        return (
            type(samples) is np.ndarray
            and samples.shape in ((self._schema.n_channels,), (self._schema.n_channels, 1))
            and samples.dtype.kind in "iuf"
            and sum(map(abs, samples.ravel().tolist())) <= MAX_MAGNITUDE
        )

    def _as_series(self, samples: Any) -> Any:
        if isinstance(samples, pd.Series) and (
            self._schema.n_channels > 1 or samples.index.dtype.kind == "O"
        ):
            return samples.to_frame().T.infer_objects()  # a row of a frame
        if isinstance(samples, pd.DataFrame | pd.Series | Recording):
            return samples
        array = np.asanyarray(samples)
        if array.ndim > 1:
            return array
        if not array.size:
            return np.empty((self._schema.n_channels, 0))
        return array.reshape(1, -1) if self._schema.n_channels == 1 else array.reshape(-1, 1)
