"""Which steps of labelled logs are faults, and which are normal running."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.alarms.training import Segment
from tsdiscrim.data.panel import check_values, used_length
from tsdiscrim.data.source import Source
from tsdiscrim.data.steps import UNLABELLED, StepLabels
from tsdiscrim.data.targets import Kind, Targets
from tsdiscrim.support.arrays import run_starts
from tsdiscrim.support.text import listed


def read_faults(y: Any, source: Source, background: Any) -> Targets:
    """Read for each step whether it has a label other than the background. Without y, none has."""
    if y is None:
        codes = [np.broadcast_to(np.int8(0), length) for length in source.lengths]
    else:
        if isinstance(y, pd.DataFrame) and "ilocs" in y:
            y, background = [_mark_positions(y["ilocs"], source)], None
        steps = StepLabels.of(y, source)
        is_fault = np.array([*_find_faults(steps, background), False], np.int8)
        # The labels may end where the values do, before a tail of missing steps.
        pairs = zip(steps.codes, source.lengths, strict=True)
        codes = [np.pad(is_fault[labels], (0, length - len(labels))) for labels, length in pairs]
    return Targets(Kind.FAULTS, codes, np.array([False, True]), holds_for_stretches=True)


def cut_normal_running(source: Source, faults: Targets, zone: str | None = None) -> list[Segment]:
    """Return the segments that hold no fault and no gap, with their dates in a time zone."""
    segments = []
    for number, recording in enumerate(source.in_memory()):
        check_values(recording, number)
        is_fault, clock = faults.values[number][: used_length(recording)], source.clock(number)
        edges = np.union1d(clock.edges(0, len(is_fault)), run_starts(is_fault)).tolist()
        dates = None if clock.stamps is None else clock.stamps.local_dates(zone)
        for start, stop in pairwise(edges):
            if not is_fault[start]:
                gap = clock.gap_before(start) if start and not is_fault[start - 1] else np.nan
                part = None if dates is None else dates[start:stop]
                segments.append(Segment(recording[:, start:stop], number, start, part, gap))
    return segments


def _mark_positions(ilocs: pd.Series, source: Source) -> np.ndarray:
    """Return for each row of one recording whether it is among some positions, or intervals."""
    if source.n_series > 1:
        raise ValueError("ilocs mark the faults of one recording; for several, label each step.")
    n_rows = source.clock(0).n_given or int(source.lengths[0])
    is_fault = np.zeros(n_rows, bool)
    for place in ilocs:
        start = last = place
        if isinstance(place, pd.Interval):
            start, last = place.left + place.open_left, place.right - place.open_right
        if not (pd.api.types.is_number(start) and start % 1 == 0 and 0 <= start <= last < n_rows):
            raise ValueError(f"ilocs holds {place}, which is no position among {n_rows} rows.")
        is_fault[int(start) : int(last) + 1] = True
    return is_fault


def _find_faults(steps: StepLabels, background: Any) -> list[bool]:
    """Return for each distinct label whether it names a fault."""
    labels = steps.labels.tolist()
    has_unlabelled = any((codes == UNLABELLED).any() for codes in steps.codes)
    if steps.labels.dtype == bool and background not in (True, "True"):
        return labels
    if background is None and (len(labels) > 1 or has_unlabelled):
        raise ValueError(
            f"The labels are {listed(labels)}. Say which is normal running (background, "
            "--background), or none of them by the word none; unlabelled steps are normal too. "
            "If all of it is normal, give no labels (--no-labels)."
        )
    is_fault = [background not in (None, label, str(label)) for label in labels]
    if all(is_fault) and not (has_unlabelled and background == "none"):
        raise ValueError(f"The background {background!r} is none of the labels {listed(labels)}.")
    return is_fault
