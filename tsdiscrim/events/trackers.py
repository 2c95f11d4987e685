"""A sliding classifier, live: its rows are final stretches, whole runs, or changes of its guess."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.windows import WindowSource
from tsdiscrim.events.fixed_lag import FixedLagDecoder
from tsdiscrim.events.stretches import UNSURE, Decoder, ScoredWindows
from tsdiscrim.events.timeline import Runs, name_classes
from tsdiscrim.streaming.buffer import WindowBuffer


class StretchTracker:
    """Gives each stretch with its label as soon as that is final."""

    def __init__(
        self,
        measure: Callable[[WindowSource], np.ndarray],
        decoder: Decoder,
        buffer: WindowBuffer,
        lag: int,
        has_novelty: bool,
    ) -> None:
        self._measure, self._decoder, self._buffer = measure, decoder, buffer
        self._lag, self._has_novelty = lag, has_novelty
        self._segment: FixedLagDecoder | None = None
        self._latest = UNSURE
        self._final: list[Runs] = []
        self._final_until = 0

    @property
    def current(self) -> Any:
        """The latest guess of the label, or None."""
        return None if self._latest == UNSURE else self._decoder.labels.tolist()[self._latest]

    def add(self, samples: np.ndarray) -> None:
        """Take the next (channel, time) samples of an unbroken segment."""
        if self._segment is None and samples.size:
            self._segment = FixedLagDecoder(self._decoder, self._lag, self._buffer.n_steps)
        self._decode(self._buffer.add(samples))
        if self._is_dead():
            self._guess(self._buffer.n_steps - self._buffer.n_missing, UNSURE, np.nan)

    def end_segment(self, is_last: bool) -> None:
        """Make all stretches final."""
        if self._segment is not None:
            self._decode(self._buffer.end_segment(is_last))
            self._settle(self._segment.end(self._buffer.n_steps))
            self._segment = None

    def take(self) -> pd.DataFrame | None:
        """Return the stretches that have become final."""
        final, self._final = self._final, []
        return Runs.join(final).to_frame(self._decoder.labels) if final else None

    def no_rows(self) -> pd.DataFrame:
        """Return an empty table of stretches."""
        whole, real = np.empty(0, np.int64), np.empty(0)
        runs = Runs(whole, whole, whole, real, real if self._has_novelty else None)
        return runs.to_frame(self._decoder.labels)

    def steps_to_come(self) -> tuple[int, list[int]]:
        """Return the first step that later rows may name."""
        return self._final_until - 1, []

    def _is_dead(self) -> bool:
        return self._decoder.may_abstain and self._buffer.n_missing >= self._decoder.window

    def _decode(self, batches: Iterable[WindowSource]) -> None:
        for windows in batches:
            assert self._segment is not None
            starts = windows.first_step + windows.starts
            scored = ScoredWindows(starts, starts + windows.lengths, self._measure(windows))
            for row in range(len(starts)):
                if (runs := self._segment.add(scored.take(slice(row, row + 1)))) is not None:
                    self._settle(runs)
                if not self._is_dead():
                    latest = self._segment.latest
                    newest = max(scored.stops[row] - self._decoder.step, starts[row])
                    self._guess(int(newest), latest, scored.values[row, max(latest, 0)])

    def _settle(self, runs: Runs) -> None:
        self._final.append(runs)
        self._final_until = int(runs.stops[-1])

    def _guess(self, start: int, latest: int, probability: float) -> None:
        self._latest = latest


class RunTracker(StretchTracker):
    """Gives each run of one label once it has ended. One under `min_probability` has no label."""

    def __init__(self, *parts: Any, min_probability: float) -> None:
        super().__init__(*parts)
        self._min_probability = min_probability
        self._open: Runs | None = None

    def end_segment(self, is_last: bool) -> None:
        """End the open run too."""
        super().end_segment(is_last)
        if self._open is not None:
            self._end(self._open)
        self._open = None

    def steps_to_come(self) -> tuple[int, list[int]]:
        """Return the first step that later rows may name, and the start of the open run."""
        return self._final_until - 1, [] if self._open is None else self._open.starts.tolist()

    def _settle(self, runs: Runs) -> None:
        runs = runs if self._open is None else Runs.join([self._open, runs]).merged()
        self._open = runs.take(slice(-1, None))
        self._final_until = int(runs.stops[-1])
        if len(runs.starts) > 1:
            self._end(runs.take(slice(-1)))

    def _end(self, runs: Runs) -> None:
        classes = np.where(runs.probability < self._min_probability, UNSURE, runs.classes)
        self._final.append(runs._replace(classes=classes))


class GuessTracker(StretchTracker):
    """Gives a row as soon as the latest guess changes."""

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self._changes: list[tuple[int, int, float]] = []
        self._has_guessed = False

    def take(self) -> pd.DataFrame | None:
        """Return the `start`, `label` and `probability` of the new guesses."""
        changes, self._changes, self._final = self._changes, [], []
        if not changes:
            return None
        starts, classes, probabilities = map(np.array, zip(*changes, strict=True))
        labels = name_classes(self._decoder.labels, classes)
        return pd.DataFrame({"start": starts, "label": labels, "probability": probabilities})

    def no_rows(self) -> pd.DataFrame:
        """Return an empty table of guesses."""
        return super().no_rows()[["start", "label", "probability"]]

    def _guess(self, start: int, latest: int, probability: float) -> None:
        if latest != self._latest or not self._has_guessed:
            self._changes.append((start, latest, probability))
        self._latest, self._has_guessed = latest, True
