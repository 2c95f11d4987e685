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
        smallest = np.min_scalar_type(-len(labels))
        for (steps, distinct), length in zip(found, source.lengths, strict=True):
            own = np.append(classes[first : first + len(distinct)], UNLABELLED).astype(smallest)
            codes.append(np.broadcast_to(own[steps], length) if len(steps) == 1 else own[steps])
            first += len(distinct)
        return cls(labels, codes)

    def among(self, labels: np.ndarray) -> list[np.ndarray]:
        """Return the codes as indices into some of the labels. The others become `UNLABELLED`."""
        if len(labels) == len(self.labels):
            return self.codes
        places = np.where(np.isin(self.labels, labels), np.searchsorted(labels, self.labels), -1)
        return [np.append(places, UNLABELLED).astype(own.dtype)[own] for own in self.codes]

    def runs(self, number: int) -> pd.DataFrame:
        """Return the `start`, `stop` and `label` of one recording's labelled runs."""
        codes = self.codes[number]
        starts = run_starts(codes)
        stops = np.append(starts[1:], len(codes))
        runs = pd.DataFrame({"start": starts, "stop": stops, "label": self.labels[codes[starts]]})
        return runs[codes[starts] != UNLABELLED]


def _factorize(given: Any, recording: np.ndarray, number: int) -> tuple[np.ndarray, list[Any]]:
    """Return one recording's label or labels as indices into a list, and that list."""
    steps = np.asarray(given, dtype=object if isinstance(given, list | tuple) else None)
    fits = steps.ndim == 1 and used_length(recording) <= len(steps) <= recording.shape[1]
    if steps.size != 1 and not fits:
        raise ValueError(
            f"Recording {number} has {recording.shape[1]} time steps, but its labels have shape "
            f"{steps.shape}. Give it one label, or one for each time step."
        )
    if np.ma.is_masked(given):
        steps = np.where(np.ma.getmaskarray(given), np.array(None), steps)
    codes, distinct = pd.factorize(steps.ravel())
    is_label = np.array([label != "" for label in distinct.tolist()], bool)
    renumbered = np.where(is_label, is_label.cumsum() - 1, UNLABELLED)
    return np.append(renumbered, UNLABELLED)[codes], distinct[is_label].tolist()
