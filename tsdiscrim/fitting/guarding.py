"""The ranges that guard a fitted model."""

from tsdiscrim.data.ranges import FEW_CHANNELS, Ranges
from tsdiscrim.data.source import Source
from tsdiscrim.views.scorer import ViewScorer


def fit_ranges(source: Source, scorer: object) -> Ranges:
    """Measure the training series. Among many channels, those that the views rest on count more."""
    if source.n_channels > FEW_CHANNELS and isinstance(scorer, ViewScorer):
        return Ranges.fit(source, scorer.reliance(source.n_channels))
    return Ranges.fit(source)
