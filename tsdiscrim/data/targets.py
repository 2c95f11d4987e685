"""What a model is to learn: labels, numbers or faults, for series or for their time steps.

A user's `y` is read here once. Fits, folds and scores all take the result.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.frames import align
from tsdiscrim.data.labels import as_numbers, encode_labels, stratify
from tsdiscrim.data.panel import used_length
from tsdiscrim.data.source import Source
from tsdiscrim.data.steps import UNLABELLED, StepLabels, count_steps, has_steps, recode, split_steps
from tsdiscrim.data.windows import WindowSource, label_windows, number_windows

Kind = Enum("Kind", "LABELS NUMBERS FAULTS")


@dataclass(frozen=True)
class Targets:
    """The targets of some series."""

    kind: Kind
    values: Any
    """An array with a value for each series, or a list with an array for each series' steps.

    A number is itself, or NaN. A label or a fault is an index into `labels`, or `UNLABELLED`.
    """
    labels: np.ndarray = field(default_factory=lambda: np.empty(0))
    """The distinct labels, in order. Numbers have none."""
    holds_for_stretches: bool = False
    """Whether a stretch of a series has the series' target too, so that it may be cut up."""

    @property
    def per_step(self) -> bool:
        """Whether each time step has a target."""
        return isinstance(self.values, list)

    @property
    def are_classes(self) -> bool:
        """Whether a model can only predict those targets that its training held."""
        return self.kind is Kind.LABELS

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: np.ndarray) -> "Targets":
        values = [self.values[row] for row in rows] if self.per_step else self.values[rows]
        return replace(self, values=values)

    def steps(self, lengths: np.ndarray) -> list[np.ndarray]:
        """Return for each series the value of each of its time steps."""
        return self.values if self.per_step else list(map(np.broadcast_to, self.values, lengths))

    def strata(self) -> np.ndarray:
        """Return what folds share out: each series' commonest class, or its number's rank."""
        if not self.per_step:
            return self.values if self.are_classes else stratify(self.values)
        if self.are_classes:
            return np.array([count_steps(codes).argmax() for codes in self.values])
        return np.zeros(len(self), int)

    def classes(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the labels that some series has, and each series' index among those."""
        is_present = np.bincount(self.values, minlength=len(self.labels)) > 0
        return self.labels[is_present], (is_present.cumsum() - 1)[self.values]

    def of_windows(self, windows: WindowSource) -> tuple[WindowSource, "Targets"]:
        """Return those windows of the series that have a target, and their targets.

        A window has its commonest label, or the number of its last step.
        """
        steps = self.steps(np.array([recording.shape[1] for recording in windows.recordings]))
        if self.kind is Kind.NUMBERS:
            values = number_windows(windows, steps)
            is_known = ~np.isnan(values) & (windows.lengths > 0)
            problem = "No window ends at a time step that has a number in y."
        else:
            values = label_windows(windows, steps)
            is_known = values != UNLABELLED
            problem = f"No window of {windows.lengths.max()} points is mostly labelled; shorten it."
        if not is_known.any():
            raise ValueError(problem)
        return windows.only(is_known), Targets(self.kind, values[is_known], self.labels)

    def renamed(self, labels: np.ndarray, spellings: np.ndarray) -> "Targets":
        """Return the targets among other `labels`, in which theirs have some `spellings`."""
        if self.kind is Kind.NUMBERS:
            return self
        places = pd.Index(labels).get_indexer(spellings)
        if self.per_step:
            values: Any = [recode(codes, places) for codes in self.values]
        else:
            values = places[self.values]
        return replace(self, values=values, labels=labels)


def join_targets(parts: Sequence[Targets], lengths: Sequence[np.ndarray]) -> Targets:
    """Put the targets of several sets of series, which have some `lengths`, after each other."""
    spellings = [part.labels for part in parts]
    if len({labels.dtype.kind in "biuf" for labels in spellings}) > 1:  # "7" beside "x", 7 alone
        spellings = [labels.astype(str) for labels in spellings]
    labels = np.unique(np.concatenate(spellings))
    parts = [part.renamed(labels, spelt) for part, spelt in zip(parts, spellings, strict=True)]
    if any(part.per_step for part in parts):
        pairs = zip(parts, lengths, strict=True)
        return replace(parts[0], values=[x for part, sizes in pairs for x in part.steps(sizes)])
    return replace(parts[0], values=np.concatenate([part.values for part in parts]))


def read_labels(y: Any, source: Source) -> Targets:
    """Read a label for each series."""
    labels, classes = encode_labels(align(y, source.ids, "y"), source.n_series)
    return Targets(Kind.LABELS, classes, labels)


def read_numbers(y: Any, source: Source) -> Targets:
    """Read a number for each series."""
    return Targets(Kind.NUMBERS, as_numbers(align(y, source.ids, "y"), source.n_series))


def read_step_labels(y: Any, source: Source) -> Targets:
    """Read for each recording one label, or one for each step. None, NaN and "" are no label."""
    steps = StepLabels.of(y, source)
    firsts = np.array([codes[0] if len(codes) else UNLABELLED for codes in steps.codes], np.int64)
    per_step = has_steps(y, source.n_series) or UNLABELLED in firsts
    values = steps.codes if per_step else firsts
    return Targets(Kind.LABELS, values, steps.labels, holds_for_stretches=True)


def read_step_numbers(y: Any, source: Source) -> Targets:
    """Read for each recording one number, or one for each step. None and NaN are no number."""
    given = split_steps(y.to_list() if isinstance(y, StepLabels) else y, source)
    values = []
    for steps, recording in zip(given, source.in_memory(), strict=True):
        try:
            numbers = np.where(pd.isna(steps), np.nan, steps).astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"y must hold numbers ({error}); labels need a classifier.") from None
        is_single = len(numbers) == 1  # which says nothing of the recording's padding
        as_numbers(numbers[is_known := ~np.isnan(numbers)], is_known.sum())  # refuses infinity
        values.append(np.broadcast_to(numbers, used_length(recording)) if is_single else numbers)
    return Targets(Kind.NUMBERS, values, holds_for_stretches=True)
