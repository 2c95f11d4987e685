"""Alarms on the bands of a wave, in steps that count its samples."""

from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.alarms.loudness import measure_loudness
from tsdiscrim.alarms.stream import REPORTED, AlarmTracker
from tsdiscrim.sound.mel import MelBands


class FrameTracker:
    """Cuts a wave into frames for another tracker. A frame answers for its first hop of samples.

    A segment's last frame answers for all samples that are left.
    """

    def __init__(self, mel: MelBands, tracker: AlarmTracker) -> None:
        self._mel, self._tracker = mel, tracker
        self._unframed = np.empty(0, np.int8)  # a type that any other outranks
        self._n_samples = self._n_frames = 0
        self._first_sample = self._first_frame = 0  # of the segment
        self._tables: list[pd.DataFrame] = []
        self._scores: list[tuple[np.ndarray, int]] = []  # with the samples that each stands for

    @property
    def current(self) -> str | None:
        """The reason of the alarm that is open, or None."""
        return self._tracker.current

    def add(self, samples: np.ndarray, dates: np.ndarray | None = None) -> None:
        """Take the next (1, time) samples of an unbroken segment."""
        wave = np.append(self._unframed, samples[0]) if len(self._unframed) else samples[0]
        powers = measure_loudness(self._mel, wave)
        self._unframed = wave[powers.shape[1] * self._mel.hop :].copy()
        self._n_samples += samples.shape[1]
        self._n_frames += powers.shape[1]
        self._tracker.add(powers)
        self._collect()

    def end_segment(self, is_last: bool, gap: float = np.nan) -> None:
        """Score all that is left, and end any alarm. A gap is none: sound often comes in clips."""
        self._tracker.end_segment(is_last)
        scores = self._collect()
        self._scores.append((scores[-1:] if len(scores) else np.zeros(1), len(self._unframed)))
        self._unframed = self._unframed[:0]
        self._first_sample, self._first_frame = self._n_samples, self._n_frames

    def take(self) -> pd.DataFrame | None:
        """Return the alarms that have started or ended."""
        tables, self._tables = self._tables, []
        return pd.concat(tables, ignore_index=True) if tables else None

    def take_scores(self) -> np.ndarray:
        """Return the samples' scores that have become final."""
        parts, self._scores = self._scores, []
        return np.concatenate([np.empty(0), *(scores.repeat(count) for scores, count in parts)])

    def no_rows(self) -> pd.DataFrame:
        """Return an empty table of alarms."""
        return self._tracker.no_rows()

    def steps_to_come(self) -> tuple[int, list[int]]:
        """Return the first sample that is not scored, and those at the ends of open alarms."""
        first, frames = self._tracker.steps_to_come()
        starts = [self._sample_at(frame) for frame in frames]
        return self._sample_at(first), [*starts, *(start + self._mel.hop - 1 for start in starts)]

    def _collect(self) -> np.ndarray:
        """Turn the frames' news into that of samples. Return the frames' new scores."""
        if (rows := self._tracker.take()) is not None:
            is_last = (rows["stop"] == self._n_frames).fillna(False)
            stops = self._sample_at(rows["stop"]).mask(is_last, self._n_samples)
            rows[REPORTED] = self._sample_at(rows[REPORTED]) + self._mel.frame - self._mel.hop
            self._tables.append(rows.assign(start=self._sample_at(rows["start"]), stop=stops))
        self._scores.append((scores := self._tracker.take_scores(), self._mel.hop))
        return scores

    def _sample_at(self, frames: Any) -> Any:
        return self._first_sample + (frames - self._first_frame) * self._mel.hop
