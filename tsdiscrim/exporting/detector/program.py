"""What a detector's C watches, as plain data."""

from dataclasses import dataclass, replace

import numpy as np

from tsdiscrim.alarms.baseline import Baseline
from tsdiscrim.alarms.rarity import POINTS, SpanWords
from tsdiscrim.alarms.user_limits import UserLimits
from tsdiscrim.data.rates import Rate
from tsdiscrim.exporting.detector.scale import Scale
from tsdiscrim.exporting.door import Door

HISTORY_ROWS = POINTS + 2
"""The latest points that are kept for each stride, with the one before the first."""
# Fewer views make a noisier score. benchmarks/firmware_alarms.py shows what this power does.
_THRESHOLD_POWER = 0.25


@dataclass(frozen=True, eq=False)
class Program:
    """A detector's baseline and settings, and how its samples become points."""

    baseline: Baseline
    limits: UserLimits
    sensitivity: float
    channels: list[str]
    rate: Rate | None
    scale: Scale

    @property
    def door(self) -> Door:
        """The one by which all but the farthest samples become points."""
        return self.scale.near

    @property
    def spans(self) -> list[SpanWords]:
        """The views of each span, and their words' counts."""
        return self.baseline.shapes.spans

    @property
    def n_views(self) -> int:
        """The views of one span."""
        return len(self.spans[0].records) if self.spans else 0

    @property
    def n_strides(self) -> int:
        """How many powers of two of steps make points."""
        return max((words.stride.bit_length() for words in self.spans), default=0)

    @property
    def n_columns(self) -> int:
        """Those of the history: two for each channel, and one of zeros."""
        return 2 * len(self.channels) + 1

    def with_views(self, n_views: int) -> "Program":
        """Return the program with fewer views in each span, and a threshold that suits them."""
        shapes = self.baseline.shapes
        kept = ((np.arange(n_views) + 0.5) * self.n_views / n_views).astype(int)
        spans, usual = [], shapes.usual_rarities.copy()
        for number, words in enumerate(shapes.spans):
            spans.append(replace(words, records=words.records[kept], counts=words.counts[kept]))
            usual[number, 0] *= usual_rarities(spans[-1]).mean() / usual_rarities(words).mean()
        threshold = shapes.threshold * (self.n_views / n_views) ** _THRESHOLD_POWER
        fewer = replace(shapes, spans=spans, usual_rarities=usual, threshold=threshold)
        return replace(self, baseline=replace(self.baseline, shapes=fewer))


def usual_rarities(words: SpanWords) -> np.ndarray:
    """Return about each view's mean rarity in normal running, by the counts alone."""
    shares = (words.counts + 1e-9) / (words.counts + 1e-9).sum(axis=1, keepdims=True)
    return (shares / words.counts.clip(min=1)).sum(axis=1)
