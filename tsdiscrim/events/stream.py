"""A sliding model, live."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.panel import used_length
from tsdiscrim.data.windows import WindowSource
from tsdiscrim.events.fixed_lag import FixedLagDecoder
from tsdiscrim.events.stretches import UNSURE, Decoder, ScoredWindows
from tsdiscrim.events.timeline import Runs
from tsdiscrim.streaming.buffer import WindowBuffer
from tsdiscrim.streaming.input_check import Block, InputCheck, Tables
from tsdiscrim.support.threads import Workers

_GAPS_KEPT = 10_000
LAG_WINDOWS = 8
"""The default lag, in windows."""


class Stream:
    """Labels a recording while it arrives. `SlidingClassifier.stream` makes one.

    `push` and `close` return the stretches that have become final, in the columns of `timeline`.
    Together they cover every time step once, however the samples were cut into pushes. A long run
    comes as many stretches, so that none of it waits for its end.

    Attributes
    ----------
    lag : int
        The time steps after which a label is final, though never before its last window is whole.
    gaps : sequence of int
        The latest time steps that follow a gap.
    """

    def __init__(
        self,
        measure: Callable[[WindowSource], np.ndarray],
        decoder: Decoder,
        input_check: InputCheck,
        lag: int,
        has_novelty: bool,
        workers: Workers,
    ) -> None:
        self.lag = lag
        self.gaps: deque[int] = deque(maxlen=_GAPS_KEPT)
        self._measure, self._decoder, self._input_check = measure, decoder, input_check
        self._buffer = WindowBuffer(input_check.schema, decoder.window, decoder.step, workers)
        self._segment: FixedLagDecoder | None = None
        self._latest, self._has_guessed = UNSURE, False
        self._changes: list[dict[str, Any]] | None = None
        # Missing steps at the end would be padding. They are held until a value or the lag ends.
        self._n_missing = self._n_held = 0
        whole, real = np.empty(0, np.int64), np.empty(0)
        no_runs = Runs(whole, whole, whole, real, real if has_novelty else None)
        self._tables = Tables(input_check, no_runs.to_frame(decoder.labels))

    @property
    def current(self) -> Any:
        """The latest guess of the label, which may still change.

        It is None before the first window, and while the sensor is dead or out of range.
        """
        return None if self._latest == UNSURE else self._decoder.labels.tolist()[self._latest]

    def keep_changes(self) -> None:
        """Begin to keep the changes of `current`.

        :meta private:
        """
        self._changes = []

    def take_changes(self) -> list[dict[str, Any]]:
        """Return the `start`, `label`, `probability` and `start_time` of those not yet taken.

        :meta private:
        """
        changes, self._changes = self._changes or [], []
        return changes

    def _guess(self, start: int, latest: int, probability: float) -> None:
        if self._changes is not None and (latest != self._latest or not self._has_guessed):
            label = None if latest == UNSURE else self._decoder.labels.tolist()[latest]
            times = self._input_check.times_at(np.array([start]))
            change = {"start": int(start), "label": label, "probability": probability}
            self._changes.append(change | {"start_time": None if times is None else times[0]})
        self._latest, self._has_guessed = latest, True

    def push(self, samples: Any) -> pd.DataFrame:
        """Take the next samples. If they are refused, the stream is as it was.

        Parameters
        ----------
        samples : Recording, (time,) or (channel, time) array, or DataFrame with time down its rows
            Any number of time steps. A single one may also be a value for each channel. NaN is a
            missing value. A clock is checked for its rate and gaps, as in a file.
            Its first 20 to 256 samples wait for that: as many as make four seconds.
        """
        return self._to_frame(self._add_blocks(self._input_check.read(samples)))

    def mark_gap(self) -> pd.DataFrame:
        """Say that samples were lost. All before becomes final, and no window spans the gap."""
        final = self._add_blocks(self._input_check.mark_gap())
        final += self._release_held() + self._end_segment()
        self.gaps.append(self._buffer.n_steps)
        return self._to_frame(final)

    def close(self) -> pd.DataFrame:
        """End the recording, and return all that was not yet final."""
        return self._to_frame(self._add_blocks(self._input_check.close()) + self._end_segment())

    def _add_blocks(self, blocks: list[Block]) -> list[Runs]:
        final = []
        for samples, follows_gap in blocks:
            if follows_gap:
                final += self._release_held() + self._end_segment()
                self.gaps.append(self._buffer.n_steps)
            final += self._add(samples)
        return final

    def _add(self, samples: np.ndarray) -> list[Runs]:
        if self._segment is None and samples.size:
            self._segment = FixedLagDecoder(self._decoder, self.lag, self._buffer.n_steps)
        final = []
        if n_used := used_length(samples):
            final += self._release_held()
            final += self._decode(self._buffer.add(samples[:, :n_used]))
            self._n_missing = 0
        self._n_missing += samples.shape[1] - n_used
        self._n_held += samples.shape[1] - n_used
        if self._decoder.may_abstain and self._n_missing >= self._decoder.window:
            self._guess(self._buffer.n_steps + self._n_held - self._n_missing, UNSURE, np.nan)
        return final + (self._release_held() if self._n_missing > self.lag else [])

    def _release_held(self) -> list[Runs]:
        if not self._n_held:
            return []
        missing = np.broadcast_to(np.nan, (self._input_check.n_channels, self._n_held))
        self._n_held = 0
        return self._decode(self._buffer.add(missing))

    def _end_segment(self) -> list[Runs]:
        if self._segment is None:
            return []
        final = self._decode(self._buffer.end_segment())
        final.append(self._segment.end(self._buffer.n_steps + self._n_held))
        self._segment, self._n_missing = None, 0
        return final

    def _decode(self, batches: Iterable[WindowSource]) -> list[Runs]:
        final = []
        for windows in batches:
            assert self._segment is not None
            starts = windows.first_step + windows.starts
            scored = ScoredWindows(starts, starts + windows.lengths, self._measure(windows))
            for row in range(len(starts)):
                if (runs := self._segment.add(scored.take(slice(row, row + 1)))) is not None:
                    final.append(runs)
                latest = self._segment.latest
                newest = max(scored.stops[row] - self._decoder.step, starts[row])
                self._guess(newest, latest, scored.values[row, max(latest, 0)])
        return final

    def _to_frame(self, final: list[Runs]) -> pd.DataFrame:
        if not final:
            return self._tables.empty()
        return self._tables.with_times(Runs.join(final).to_frame(self._decoder.labels))
