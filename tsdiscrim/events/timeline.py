"""A class for each stretch of a recording, and the runs that they make."""

import heapq
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tsdiscrim.events.stretches import UNSURE, Decoder, ScoredWindows, Stretches
from tsdiscrim.support.arrays import run_starts


def name_classes(labels: np.ndarray, classes: np.ndarray) -> Any:
    """Return a table's column of labels, with None for `UNSURE`."""
    if (is_unsure := classes == UNSURE).any():
        return pd.Series(np.where(is_unsure, np.array(None), labels[classes]), dtype=object)
    return labels[classes]


class Runs(NamedTuple):
    """Runs of one class each, with its mean probability and, if measured, their mean novelty."""

    starts: np.ndarray
    stops: np.ndarray
    classes: np.ndarray
    probability: np.ndarray
    novelty: np.ndarray | None

    @classmethod
    def join(cls, parts: list["Runs"]) -> "Runs":
        """Put runs after each other, without merging any."""
        fields = zip(*parts, strict=True)
        joined: list[Any] = [
            None if field[0] is None else np.concatenate(field) for field in fields
        ]
        return cls(*joined)

    def take(self, part: slice) -> "Runs":
        """Return some of the runs."""
        fields: list[Any] = [None if field is None else field[part] for field in self]
        return Runs(*fields)

    def merged(self) -> "Runs":
        """Make neighbours of the same class one run."""
        firsts, sizes = run_starts(self.classes), self.stops - self.starts
        return Runs(
            starts=self.starts[firsts],
            stops=np.maximum.reduceat(self.stops, firsts),
            classes=self.classes[firsts],
            probability=_means(self.probability, sizes, firsts),
            novelty=None if self.novelty is None else _means(self.novelty, sizes, firsts),
        )

    def to_frame(self, labels: np.ndarray) -> pd.DataFrame:
        """Return the table that users get. An unsure run has the label None."""
        columns = {
            "start": self.starts,
            "stop": self.stops,
            "label": name_classes(labels, self.classes),
            "probability": self.probability,
        }
        return pd.DataFrame(columns | ({} if self.novelty is None else {"novelty": self.novelty}))


@dataclass(frozen=True, eq=False)
class Timeline:
    """Stretches with their classes. No run goes on over the start of a segment."""

    stretches: Stretches
    classes: np.ndarray
    n_classes: int
    segments: np.ndarray
    """The unbroken segment of each stretch."""

    @classmethod
    def decode(cls, windows: ScoredWindows, cuts: list[int], decoder: Decoder) -> "Timeline":
        """Label a recording whose unbroken segments lie between some `cuts`."""
        stretches = decoder.stretches(windows, cuts[0], cuts[-1])
        segments = np.searchsorted(cuts[1:-1], stretches.edges[:-1], side="right")
        bounds = [*run_starts(segments), len(segments)]
        classes = [decoder.decode(stretches.between(*span)) for span in pairwise(bounds)]
        return cls(stretches, np.concatenate(classes), len(decoder.labels), segments)

    @property
    def proba(self) -> np.ndarray:
        """The (stretch, class) probabilities."""
        return self.stretches.values[:, : self.n_classes]

    def runs(self, min_probability: float | None = None) -> Runs:
        """Join stretches of one class. Runs under `min_probability` become `UNSURE`, and join."""
        classes, firsts = self.classes, run_starts(self.classes, self.segments)
        proba = self.proba[np.arange(len(classes)), classes]
        if min_probability is not None:
            is_unsure = _means(proba, self.stretches.sizes, firsts) < min_probability
            sizes = np.diff([*firsts, len(classes)])
            classes = np.where(is_unsure.repeat(sizes), UNSURE, classes)
            firsts = run_starts(classes, self.segments)
        edges, values = self.stretches.edges, self.stretches.values
        has_novelty = values.shape[1] > self.n_classes
        return Runs(
            starts=edges[firsts],
            stops=np.append(edges[firsts[1:]], edges[-1]),
            classes=classes[firsts],
            probability=_means(proba, self.stretches.sizes, firsts),
            novelty=_means(values[:, -1], self.stretches.sizes, firsts) if has_novelty else None,
        )

    def without_short_runs(self, min_duration: int) -> "Timeline":
        """Give each short run, the shortest first, to the neighbour that is likelier there."""
        edges, classes = self.stretches.edges, self.classes.copy()
        weighted = self.proba * self.stretches.sizes[:, None]
        # A run is known by its first stretch, and by the stretch after its last.
        stop_of = dict(pairwise([*run_starts(classes, self.segments).tolist(), len(classes)]))
        first_of = {stop: first for first, stop in stop_of.items()}
        queue = sorted((edges[stop] - edges[first], first, stop) for first, stop in stop_of.items())
        while queue and queue[0][0] < min_duration:
            _, first, stop = heapq.heappop(queue)
            if stop_of.get(first) != stop:  # it has been joined since
                continue
            beside = [at for at in (first - 1, stop) if 0 <= at < len(classes)]
            beside = [at for at in beside if self.segments[at] == self.segments[first]]
            beside = [at for at in beside if classes[at] != UNSURE]
            if not beside or classes[first] == UNSURE:  # a dead sensor is no neighbour's doing
                continue
            choices = classes[beside]
            classes[first:stop] = chosen = choices[weighted[first:stop, choices].sum(0).argmax()]
            if first - 1 in beside and classes[first - 1] == chosen:
                del stop_of[first]
                first = first_of.pop(first)
            if stop in beside and classes[stop] == chosen:
                del first_of[stop]
                stop = stop_of.pop(stop)
            stop_of[first], first_of[stop] = stop, first
            heapq.heappush(queue, (edges[stop] - edges[first], first, stop))
        return replace(self, classes=classes)


def _means(values: np.ndarray, sizes: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """Average the values of stretches of some sizes, over runs that begin at some of them."""
    return np.add.reduceat(values * sizes, firsts) / np.add.reduceat(sizes, firsts)
