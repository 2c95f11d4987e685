"""The labels of recordings: one for each, or one for each time step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.frames import align, steps_in_time_order
from tsdiscrim.data.labels import encode_labels
from tsdiscrim.data.panel import used_length
from tsdiscrim.data.source import Source
from tsdiscrim.support.arrays import run_starts

UNLABELLED = -1
_BLOCK = 2**20  # steps whose labels are looked up at one time


@dataclass(frozen=True)
class StepLabels:
    """The distinct `labels`, and for each recording each time step's index among them."""

    labels: np.ndarray
    codes: list[np.ndarray]
    """`UNLABELLED` for a step without a label."""

    @classmethod
    def of(cls, y: Any, source: Source) -> "StepLabels":
        """Read labels as `fit` takes them. None, NaN, "" and masked entries are no label."""
        if y is None:
            raise ValueError("y is None, but each recording needs labels.")
        y = align(y, source.ids, "y")
        given = list(y.to_numpy() if isinstance(y, pd.DataFrame) else y)
        if len(given) != source.n_series:
            raise ValueError(
                f"X and y differ in length: {source.n_series} recordings, {len(given)} labels. "
                "Pass a single recording and the labels of its time steps as ([x], [labels])."
            )
        orders = source.orders or [None] * source.n_series
        found = [
            _factorize(steps_in_time_order(given[number], orders[number]), recording, number)
            for number, recording in enumerate(source.in_memory())
        ]
        spelt = [label for _, distinct in found for label in distinct]
        if not spelt:
            raise ValueError("y labels no time step: there is no label in any recording.")
        labels, classes = encode_labels(spelt, len(spelt))

        codes, first = [], 0
        for (steps, distinct), length in zip(found, source.lengths, strict=True):
            own = recode(steps, classes[first : first + len(distinct)])
            codes.append(np.broadcast_to(own, length) if len(own) == 1 else own)
            first += len(distinct)
        return cls(labels, codes)

    def among(self, labels: np.ndarray) -> list[np.ndarray]:
        """Return the codes as indices into some of the labels. The others become `UNLABELLED`."""
        if len(labels) == len(self.labels):
            return self.codes
        places = np.where(np.isin(self.labels, labels), np.searchsorted(labels, self.labels), -1)
        return [recode(own, places) for own in self.codes]

    def runs(self, number: int) -> pd.DataFrame:
        """Return the `start`, `stop` and `label` of one recording's labelled runs."""
        codes = self.codes[number]
        starts = run_starts(codes)
        stops = np.append(starts[1:], len(codes))
        runs = pd.DataFrame({"start": starts, "stop": stops, "label": self.labels[codes[starts]]})
        return runs[codes[starts] != UNLABELLED]


def recode(codes: np.ndarray, numbers: np.ndarray | list[int]) -> np.ndarray:
    """Return ``numbers[codes]`` in the smallest type, with `UNLABELLED` steps left as they are.

    If that changes nothing, it is `codes` itself: an hour of sound has 60 million steps.
    """
    table = np.append(np.asarray(numbers, np.int64), UNLABELLED)
    table = table.astype(np.min_scalar_type(-int(table.max()) - 2))
    if table.dtype == codes.dtype and np.array_equal(numbers, np.arange(len(numbers))):
        return codes
    return table[codes]


def count_steps(codes: np.ndarray) -> np.ndarray:
    """Return the number of time steps with each code from 0 on."""
    starts = run_starts(codes)
    sizes = np.diff(starts, append=len(codes))
    is_labelled = codes[starts] != UNLABELLED
    return np.bincount(codes[starts[is_labelled]], sizes[is_labelled], minlength=1).astype(np.int64)


def as_categorical(codes: np.ndarray, labels: np.ndarray) -> pd.Categorical:
    """Return the labels of time steps as `fit` takes them, in about a byte for each."""
    numbers, distinct = pd.factorize(labels)  # two spellings may mean one label
    return pd.Categorical.from_codes(recode(codes, numbers), distinct)


def _factorize(given: Any, recording: np.ndarray, number: int) -> tuple[np.ndarray, list[Any]]:
    """Return one recording's label or labels as indices into a list, and that list."""
    steps = given
    if not isinstance(given, pd.Categorical):
        steps = np.asarray(given, dtype=object if isinstance(given, list | tuple) else None)
    fits = steps.ndim == 1 and used_length(recording) <= len(steps) <= recording.shape[1]
    if steps.size != 1 and not fits:
        raise ValueError(
            f"Recording {number} has {recording.shape[1]} time steps, but its labels have shape "
            f"{steps.shape}. Give it one label, or one for each time step."
        )
    if np.ma.is_masked(given):
        steps = np.where(np.ma.getmaskarray(given), np.array(None), steps)
    steps = steps.ravel()
    numbers: dict[Any, int] = {}
    blocks = []
    for first in range(0, max(len(steps), 1), _BLOCK):
        codes, distinct = pd.factorize(steps[first : first + _BLOCK])
        own = [
            UNLABELLED if label == "" else numbers.setdefault(label, len(numbers))
            for label in distinct.tolist()
        ]
        blocks.append(recode(codes, own))
    return np.concatenate(blocks), list(numbers)
