"""An explanation as tables of text."""

from typing import Any

import numpy as np

from tsdiscrim.data.clock import Clock
from tsdiscrim.explanation.evidence import Evidence
from tsdiscrim.support.arrays import largest
from tsdiscrim.support.text import format_table

_MOST_CHANNELS = 8


def format_spans(evidence: Evidence, clock: Clock) -> str:
    """Tabulate the stretches that speak most for the answer, in steps and by their clock."""
    channels = _name_channels(evidence)
    header, rows = ["channel", "time steps"], []
    if has_times := clock.stamps is not None or bool(clock.hertz):
        is_in_seconds = clock.stamps is None or clock.stamps.values.dtype.kind == "f"
        header.append("seconds" if is_in_seconds and clock.hertz else "time")
    for span in evidence.top_spans():
        ends = np.array([span.start, span.stop - 1])
        cells: list[Any] = [ends, clock.times_at(ends)] if has_times else [ends]
        spelt = [" to ".join(map(_spell, pair)) for pair in cells]
        rows.append((channels[span.channel], *spelt, f"{span.evidence:+.3f}"))
    return format_table((*header, "evidence"), rows, n_left=2)


def format_channels(evidence: Evidence) -> str:
    """Tabulate the channels that speak most for the answer, if there are several."""
    if len(channels := _name_channels(evidence)) == 1:
        return ""
    totals = evidence.time.sum(axis=1) + evidence.frequency.sum(axis=1)
    rows = [(channels[c], f"{totals[c]:+.3f}") for c in largest(totals, _MOST_CHANNELS)]
    return format_table(("channel", "evidence"), rows)


def format_bands(evidence: Evidence) -> str:
    """Tabulate the frequencies that speak most for the answer, if any do."""
    channels, rows = _name_channels(evidence), []
    frequencies = evidence.frequencies * (evidence.rate or 1)
    for band in evidence.top_bands():
        between = f"{frequencies[band.start]:.3g} to {frequencies[band.stop - 1]:.3g}"
        rows.append((channels[band.channel], between, f"{band.evidence:+.3f}"))
    header = "channel", "hertz" if evidence.rate else "cycles per step", "evidence"
    return format_table(header, rows, n_left=2) if rows else ""


def format_words(evidence: Evidence) -> str:
    """Tabulate the strongest words."""
    channels = _name_channels(evidence)
    rows = [(w.word, w.view, channels[w.channel], f"{w.contribution:+.3f}") for w in evidence.words]
    return format_table(("word", "view", "channel", "evidence"), rows, n_left=2)


def _name_channels(evidence: Evidence) -> Any:
    return evidence.channel_names or range(len(evidence.series))


def _spell(time: Any) -> str:
    return f"{time:.13g}" if isinstance(time, float) else str(time)
