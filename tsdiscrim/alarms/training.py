"""Normal running as the watches learn it: unbroken segments, laid end to end."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import joblib
import numpy as np

from tsdiscrim.alarms.counters import Rises
from tsdiscrim.support.arrays import offsets_of

_EXAMPLES, _EXAMPLE_STEPS, _EXAMPLE_VALUES = 32, 1024, 2**21


class Segment(NamedTuple):
    """Some normal (channel, time) samples with no gap among them, and where they are from."""

    samples: np.ndarray
    recording: int
    start: int
    dates: np.ndarray | None
    """In local seconds since 1970."""
    gap: float
    """The time since the step before, if there is a gap in between; or NaN."""


def without_copies(segments: Sequence[Segment]) -> list[Segment]:
    """Leave out repeats of a log. Held-out words would seem common, and the threshold too low."""
    if len(segments) < 2:
        return list(segments)
    distinct: dict[str, Segment] = {}
    for segment in segments:
        distinct.setdefault(joblib.hash([np.array(segment.samples), segment.dates]), segment)
    return list(distinct.values())


@dataclass(frozen=True, eq=False)
class Training:
    """The (channel, time) values may be changed in place, to clean them."""

    segments: Sequence[Segment]
    values: np.ndarray
    edges: np.ndarray
    """Where the segments start among the values, and where the last one ends."""

    @classmethod
    def of(cls, segments: Sequence[Segment], counters: np.ndarray) -> "Training":
        """Copy some segments, with the rises of the counters."""
        edges = offsets_of(np.array([segment.samples.shape[1] for segment in segments]))
        values = np.empty((len(counters), edges[-1]))
        for segment, (start, stop) in zip(segments, pairwise(edges), strict=True):
            values[:, start:stop] = Rises(counters).convert(segment.samples)
        return cls(segments, values, edges)

    @property
    def parts(self) -> list[np.ndarray]:
        """The values of each segment."""
        return [self.values[:, start:stop] for start, stop in pairwise(self.edges)]

    @property
    def dates(self) -> np.ndarray | None:
        """The date of each step, if all have one."""
        dates = [segment.dates for segment in self.segments if segment.dates is not None]
        return np.concatenate(dates) if len(dates) == len(self.segments) else None

    @property
    def gaps(self) -> np.ndarray:
        """How long each gap lasted."""
        return np.array([segment.gap for segment in self.segments if segment.gap > 0])

    def name_rows(self, start: int, stop: int) -> str:
        """Say where some of the values stood in the user's data."""
        number = int(np.searchsorted(self.edges, start, side="right")) - 1
        segment = self.segments[number]
        first = segment.start + start - self.edges[number]
        rows = (
            f"row {first}" if stop - start == 1 else f"rows {first} to {first + stop - start - 1}"
        )
        is_alone = self.segments[-1].recording == 0
        return rows if is_alone else f"{rows} of recording {segment.recording}"

    def pick_examples(self) -> list[np.ndarray]:
        """Return stretches that are spread evenly over all steps, for the scales and the cuts."""
        n_channels, n_steps = self.values.shape
        most = np.clip(_EXAMPLE_VALUES // (_EXAMPLE_STEPS * n_channels), 2, _EXAMPLES)
        count = min(most, max(-(-n_steps // _EXAMPLE_STEPS), len(self.segments)))
        middles = (np.arange(count) + 0.5) * n_steps / count
        examples = []
        for middle, number in zip(middles, np.searchsorted(self.edges[1:], middles), strict=True):
            first, stop = self.edges[number : number + 2]
            start = max(min(int(middle) - _EXAMPLE_STEPS // 2, stop - _EXAMPLE_STEPS), first)
            examples.append(self.values[:, start : min(start + _EXAMPLE_STEPS, stop)])
        return examples
