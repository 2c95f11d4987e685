"""The labels of recordings: one for each, or one for each time step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.frames import align, is_shuffled, sort_by_time
from tsdiscrim.data.labels import encode_labels
from tsdiscrim.data.panel import used_length
from tsdiscrim.data.rates import usual_step
from tsdiscrim.data.source import Source
from tsdiscrim.data.stamps import Stamps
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
        if isinstance(y, StepLabels):
            encode_labels(y.labels, len(y.labels))
            return cls(y.labels, split_steps(y.codes, source))
        found = list(map(_factorize, split_steps(y, source)))
        spelt = [label for _, distinct in found for label in distinct]
        if not spelt:
            raise ValueError("y labels no time step: there is no label in any recording.")
        labels, classes = encode_labels(spelt, len(spelt))

        codes, first = [], 0
        for (steps, distinct), length in zip(found, source.lengths, strict=True):
            recoded = recode(steps, classes[first : first + len(distinct)])
            codes.append(np.broadcast_to(recoded, length) if len(recoded) == 1 else recoded)
            first += len(distinct)
        return cls(labels, codes)

    def __len__(self) -> int:
        return len(self.codes)

    @classmethod
    def merged(cls, labels: np.ndarray, codes: list[np.ndarray]) -> "StepLabels":
        """Sort labels of which some may be equal, and recode the steps to match."""
        distinct, places = np.unique(labels, return_inverse=True)
        return cls(distinct, [recode(steps, places) for steps in codes])

    @classmethod
    def of_series(cls, labels: np.ndarray | None, lengths: np.ndarray) -> "StepLabels":
        """Give each step the label of its series, if there are any, in no memory."""
        if labels is None:
            return cls(np.empty(0, object), [np.broadcast_to(np.int8(-1), n) for n in lengths])
        distinct, classes = np.unique(labels, return_inverse=True)
        return cls(
            distinct, list(map(np.broadcast_to, recode(classes, range(len(distinct))), lengths))
        )

    @classmethod
    def join(cls, parts: Sequence["StepLabels"]) -> "StepLabels":
        """Put the recordings of several after each other."""
        labels = np.unique(np.concatenate([part.labels for part in parts]))
        return cls(labels, [codes for part in parts for codes in part.among(labels)])

    def has_changes(self) -> bool:
        """Return whether any recording has more than one label."""
        return any(np.count_nonzero(count_steps(codes)) > 1 for codes in self.codes)

    def to_list(self) -> list[np.ndarray]:
        """Return each recording's labels, with None for none."""
        labels = self.labels
        if any(codes.min(initial=0) < 0 for codes in self.codes):
            labels = np.array([*labels.tolist(), None], object)
        return [labels[codes] for codes in self.codes]

    def among(self, labels: np.ndarray) -> list[np.ndarray]:
        """Return the codes as indices into some of the labels. The others become `UNLABELLED`."""
        if np.array_equal(labels, self.labels):
            return self.codes
        places = pd.Index(labels).get_indexer(self.labels)
        return [recode(codes, places) for codes in self.codes]

    def runs(self, number: int) -> pd.DataFrame:
        """Return the `start`, `stop` and `label` of one recording's labelled runs."""
        codes = self.codes[number]
        starts = run_starts(codes)
        stops = np.append(starts[1:], len(codes))
        is_labelled = codes[starts] != UNLABELLED
        starts, stops = starts[is_labelled], stops[is_labelled]
        return pd.DataFrame({"start": starts, "stop": stops, "label": self.labels[codes[starts]]})


def recode(codes: np.ndarray, numbers: np.ndarray | Sequence[int]) -> np.ndarray:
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


def has_steps(y: Any, n_series: int) -> bool:
    """Return whether y has labels for time steps, rather than one for each series."""
    if isinstance(y, StepLabels) or len(y) != n_series:
        return True
    is_flat = getattr(y, "ndim", 0) == 1 and y.dtype != object
    return not is_flat and any(np.size(row) > 1 for row in _rows(y))


def split_steps(y: Any, source: Source) -> list[np.ndarray]:
    """Return for each recording its one target, or those of its steps in order of time."""
    if y is None:
        raise ValueError("y is None, but each recording needs labels.")
    given = _by_recording(y, source)
    if len(given) != source.n_series:
        raise ValueError(
            f"X and y differ in length: {source.n_series} recordings, {len(given)} labels. "
            "Pass a single recording and the labels of its time steps as ([x], [labels])."
        )
    return [
        _in_order_of_time(given[number], source.clock(number), recording, number)
        for number, recording in enumerate(source.in_memory())
    ]


def _rows(y: Any) -> list[Any]:
    return list(y.to_numpy() if isinstance(y, pd.DataFrame) else y)


def _by_recording(y: Any, source: Source) -> list[Any]:
    is_panel = isinstance(y, pd.Series) and y.index.nlevels > 1 and len(y) != source.n_series
    if is_panel:  # a column of the frame that holds the samples
        parts = dict(list(y.groupby(y.index.droplevel(-1), sort=False)))
        ids = list(parts) if source.ids is None or set(source.ids) != set(parts) else source.ids
        return [parts[name] for name in ids]
    if source.n_series == 1 and len(y) > 1 and np.ndim(next(iter(y))) == 0:
        return [y]
    return _rows(align(y, source.ids, "y"))


def _in_order_of_time(given: Any, clock: Clock, recording: np.ndarray, number: int) -> np.ndarray:
    order = clock.order if np.size(given) == clock.n_given else None
    if isinstance(given, pd.Series) and (by_time := sort_by_time(given)) is not None:
        given = by_time
        _check_same_start(given.index.get_level_values(-1), clock, number)
        order = None if order is None else np.sort(order)
    elif clock.row_index is None and isinstance(given, pd.Series) and is_shuffled(given.index):
        raise ValueError(
            f"The index of recording {number}'s targets is not in order. To match them by it, call "
            "y.sort_index(); to go by position, pass y.to_numpy()."
        )
    else:
        given = align(given, clock.row_index, "y")
    steps = _as_steps(given)
    steps = steps if order is None else steps[order]
    fits = steps.ndim == 1 and used_length(recording) <= len(steps) <= recording.shape[1]
    if steps.size != 1 and not fits:
        raise ValueError(
            f"Recording {number} has {recording.shape[1]} time steps, but its labels have shape "
            f"{steps.shape}. Give it one label, or one for each time step."
        )
    return steps.reshape(-1)


def _check_same_start(times: pd.Index, clock: Clock, number: int) -> None:
    """Refuse targets that are stamped for another stretch of time than their recording."""
    if clock.stamps is None or min(len(times), len(clock.stamps)) < 2:
        return
    ours, theirs = clock.stamps, Stamps.of(times)
    kinds = {
        stamps.values.dtype.kind.replace("i", "f").replace("u", "f") for stamps in (ours, theirs)
    }
    is_comparable = len(kinds) == 1 and ours.has_zone == theirs.has_zone and ours.spellings is None
    if is_comparable and abs(theirs.times[0] - ours.times[0]) > usual_step(np.diff(ours.times)) / 2:
        raise ValueError(
            f"Recording {number} starts at {ours.values[0]}, but its targets at {times[0]}. To "
            "match them by time, reindex y first; to go by position, pass y.to_numpy()."
        )


def _as_steps(given: Any) -> Any:
    """Return labels as an array. Categories stay codes, which take an eighth of the memory."""
    if isinstance(getattr(given, "dtype", None), pd.CategoricalDtype):
        return pd.array(given, copy=False)
    if isinstance(getattr(given, "dtype", None), pd.api.extensions.ExtensionDtype):
        return given.to_numpy(object, na_value=None)  # else whole numbers would become floats
    steps = np.asarray(given, dtype=object if isinstance(given, list | tuple) else None)
    if np.ma.is_masked(given):
        return np.where(np.ma.getmaskarray(given), np.array(None), steps)
    return steps


def _factorize(steps: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    """Return one recording's label or labels as indices into a list, and that list."""
    numbers: dict[Any, int] = {}
    blocks = []
    for first in range(0, max(len(steps), 1), _BLOCK):
        codes, distinct = pd.factorize(steps[first : first + _BLOCK])
        renumbered = [
            UNLABELLED if label == "" else numbers.setdefault(label, len(numbers))
            for label in distinct.tolist()
        ]
        blocks.append(recode(codes, renumbered))
    return np.concatenate(blocks), list(numbers)
