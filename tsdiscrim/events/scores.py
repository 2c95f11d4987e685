"""A timeline beside the true labels: by time steps, and by events."""

from collections.abc import Sequence
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tsdiscrim.data.steps import UNLABELLED
from tsdiscrim.events.stretches import UNSURE
from tsdiscrim.events.timeline import Timeline
from tsdiscrim.support.arrays import run_starts
from tsdiscrim.support.text import listed

LEAST_OVERLAP = 0.25
"""The part of their union that a true and a predicted event share if they are a hit."""


class Comparison(NamedTuple):
    """The labelled steps of a recording, in pieces within which neither class changes."""

    starts: np.ndarray
    sizes: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray
    segments: np.ndarray
    stretches: np.ndarray
    """The timeline's stretch that each piece lies in."""

    @classmethod
    def of(cls, timeline: Timeline, truth: np.ndarray, as_truth: np.ndarray) -> "Comparison":
        """Compare with each step's true class. The model's class c is ``as_truth[c]`` there."""
        edges = timeline.stretches.edges
        starts = np.union1d(edges[edges < len(truth)], run_starts(truth))
        sizes = np.diff(starts, append=len(truth))
        is_labelled = truth[starts] != UNLABELLED
        starts, sizes = starts[is_labelled], sizes[is_labelled]
        stretches = np.searchsorted(edges[:-1], starts, side="right") - 1
        predicted = np.append(as_truth, UNSURE)[timeline.classes[stretches]]
        return cls(starts, sizes, truth[starts], predicted, timeline.segments[stretches], stretches)

    @property
    def n_right(self) -> int:
        """The number of steps that are predicted right."""
        return int(self.sizes[self.truth == self.predicted].sum())

    def count_events(self, n_classes: int) -> np.ndarray:
        """Return for each class its true events, its predicted ones, and the hits."""
        firsts = [run_starts(classes, self.segments) for classes in (self.truth, self.predicted)]
        true_sizes, predicted_sizes = (np.add.reduceat(self.sizes, starts) for starts in firsts)
        # A true and a predicted event meet in one run of pieces.
        meetings = np.union1d(*firsts)
        shared = np.add.reduceat(self.sizes, meetings)
        true, predicted = (np.searchsorted(starts, meetings, "right") - 1 for starts in firsts)
        union = true_sizes[true] + predicted_sizes[predicted] - shared
        agrees = self.truth[meetings] == self.predicted[meetings]

        counts = np.zeros((n_classes, 3), np.int64)
        counts[:, 0] = np.bincount(self.truth[firsts[0]], minlength=n_classes)
        counts[:, 1] = np.bincount(self.predicted[firsts[1]] - UNSURE, minlength=n_classes + 1)[1:]
        used = -1, -1  # in order of time, only the last hit's events can be met again
        for meeting in np.flatnonzero(agrees & (shared >= LEAST_OVERLAP * union)):
            if true[meeting] != used[0] and predicted[meeting] != used[1]:
                counts[self.truth[meetings[meeting]], 2] += 1
                used = true[meeting], predicted[meeting]
        return counts


def tabulate_events(counts: np.ndarray, labels: Sequence[Any], background: Any) -> pd.DataFrame:
    """Return the counts of `count_events` with their ratios, for all labels but the background."""
    is_one = isinstance(background, str | Number | np.generic)
    left_out = [background] if is_one else list(() if background is None else background)
    if unknown := [label for label in left_out if label not in labels]:
        raise ValueError(f"The background {unknown[0]!r} is none of the labels {listed(labels)}.")
    table = pd.DataFrame(counts, pd.Index(labels, name="label"), ["true", "predicted", "hits"])
    return with_ratios(table[~table.index.isin(left_out)])


def with_ratios(counts: pd.DataFrame) -> pd.DataFrame:
    """Add precision, recall and F1 to counts of events. Where nothing is counted, they are 0."""
    true, predicted, hits = (counts[name] for name in ("true", "predicted", "hits"))
    return counts.assign(
        precision=hits / predicted.clip(lower=1),
        recall=hits / true.clip(lower=1),
        f1=2 * hits / (true + predicted).clip(lower=1),
    )


def count_right(runs: pd.DataFrame, truth: pd.DataFrame) -> int:
    """Count the steps on which two tables of `start`, `stop` and `label` agree."""
    ends = runs[["start", "stop"]].to_numpy().ravel()
    total = 0.0
    for label, true in truth.groupby("label"):
        sizes = (runs["stop"] - runs["start"]) * (runs["label"].map(str) == str(label))
        so_far = np.append(0, sizes.cumsum().to_numpy().repeat(2)[:-1])
        total += np.sum(
            np.interp(true["stop"], ends, so_far) - np.interp(true["start"], ends, so_far)
        )
    return round(total)
