"""A tag whose values are the labels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tsdiscrim.data.headings import LABEL_NAMES, are_whole
from tsdiscrim.data.rates import usual_step
from tsdiscrim.data.tag_clock import TagClock
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.quantities import is_value
from tsdiscrim.reading.table import Table, as_numbers
from tsdiscrim.support.text import fold, listed
from tsdiscrim.support.warning import ReadingWarning, warn

_MOST_STATES = 20


def find_label_tag(tags: Mapping[str, Any], options: FileOptions, expected: Expected) -> str | None:
    """Return the tag whose values are the labels, if there is one."""
    by_fold = {fold(tag): tag for tag in tags}
    if options.label_column is not None:
        if (stated := by_fold.get(fold(str(options.label_column)))) or expected.recording:
            return stated
        raise ValueError(
            f"no column or tag is called {options.label_column!r}; the tags are "
            f"{listed(list(tags))}"
        )
    remembered = expected.layout.form.get("label_column")
    names = LABEL_NAMES if remembered is None else [fold(str(remembered))]
    return next((by_fold[name] for name in names if name in by_fold), None)


def read_labels(table: Table, columns: Sequence[int], is_bad: np.ndarray) -> np.ndarray:
    """Return each row's value as a label. Each type of value may have a column of its own."""
    labels = np.full(len(table), "", object)
    for column in columns:
        labels = np.where((labels == "") & ~is_bad, table.text(column), labels)
    return labels


def with_label_tag(clock: TagClock, tag: str, labels: np.ndarray, wants_numbers: bool) -> TagClock:
    """Return a clock that says for how long each of a tag's labels stands."""
    if is_lasting := not wants_numbers and _are_states(labels):
        warn(f"Each label of the tag {tag!r} lasts until the next.", ReadingWarning)
    elif not wants_numbers:
        warn(
            f"Each label of the tag {tag!r} is a measurement, of one step alone. Codes last until "
            "the next if they are saved as text, such as 'mode 30'.",
            ReadingWarning,
        )
    return replace(clock, holds={**clock.holds, tag: None if is_lasting else 0.0})


def _are_states(cells: np.ndarray) -> bool:
    """Return whether labels are states, which last, rather than measurements such as a lab's."""
    distinct = set(cells)
    numbers = as_numbers(distinct)
    is_text = not all(map(is_value, distinct - {""})) or not numbers.size
    return len(distinct) <= _MOST_STATES and (
        is_text or (are_whole(numbers) and np.abs(numbers).max() <= _MOST_STATES)
    )


def find_labels(
    clock: TagClock, steps: np.ndarray, tag: str, seconds: np.ndarray, spellings: np.ndarray
) -> np.ndarray:
    """Return which label stands at each step. One between shared stamps goes to the nearer."""
    if clock.period is None:
        nearest = steps[np.searchsorted((steps[:-1] + steps[1:]) / 2, seconds, side="right")]
        is_near = np.abs(nearest - seconds) <= usual_step(np.diff(steps))
        seconds = np.where(is_near, nearest, seconds)
    found = clock.find_latest(steps, tag, seconds)
    if clock.hold_of(tag) == math.inf and found.max() >= 0:
        passed = spellings[found[found >= 0].min() : found.max()]
        if lost := sorted(set(passed) - {"", *spellings[found[found >= 0]]}):
            warn(f"The labels {listed(lost)} last under a step, and label none.", ReadingWarning)
    elif n_lost := np.count_nonzero(spellings != "") - np.count_nonzero(spellings[found] != ""):
        warn(
            f"Of the values of {tag!r}, {n_lost:,} label no step: they have none near them, or "
            "share it with a later one.",
            ReadingWarning,
        )
    return found
