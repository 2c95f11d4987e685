"""What every reader returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from tsdiscrim.data.containers import Collection, Rows
from tsdiscrim.data.frames import pad
from tsdiscrim.data.names import Names
from tsdiscrim.data.panel import used_length
from tsdiscrim.data.steps import as_categorical
from tsdiscrim.reading.clocks import Clock
from tsdiscrim.reading.layout import Layout
from tsdiscrim.reading.spellings import as_values, warn_of_case_twins
from tsdiscrim.support.checks import MAX_RECORDING, check_size
from tsdiscrim.support.text import listed

_PARTS = ("labels", "ids", "times", "groups")


class Steps(NamedTuple):
    """Labels that change within recordings."""

    spellings: list[str]
    codes: list[np.ndarray]
    """For each recording, each time step's index into `spellings`; -1 where it has no label."""
    first_change: str
    """Says where a label first changes."""

    def labels(self) -> list[np.ndarray]:
        """Return each recording's labels, with None for none."""
        values = as_values(self.spellings)
        if any(codes.min(initial=0) < 0 for codes in self.codes):
            values = np.array([*values.tolist(), None], object)
        return [values[codes] for codes in self.codes]


@dataclass(frozen=True)
class Recordings:
    """The series of a file, with their labels, ids and groups as they are spelt there."""

    rows: Rows
    spellings: list[str] | None = None
    ids: list[str] | None = None
    groups: list[str] | None = None
    steps: Steps | None = None
    """In place of `spellings`, if labels change within a series."""
    names: Names = field(default_factory=Names)
    clock: Callable[[int], Clock | None] = lambda _: None
    """Gives the times of a series, if it has any."""
    breaks: dict[int, np.ndarray] = field(default_factory=dict)
    """By series, the time steps that follow a gap or a restart."""
    paths: list[str] | None = None
    """Of a folder's series, within it."""
    layout: Layout = field(default_factory=Layout)
    origins: dict[str, str] = field(default_factory=dict)
    """Where the "labels", "ids", "times" and "groups" came from."""
    ids_are_groups: bool = False
    """Whether ids repeat, as those of the windows of one subject do."""

    @property
    def X(self) -> Collection:
        """The series with their names, as the classifiers take them."""
        return Collection(self.rows, self.names, breaks=self.breaks.get)

    def series(self, number: int) -> Collection:
        """Return one series with its names."""
        rows = self.rows[number : number + 1]
        return Collection(rows, self.names, breaks=lambda _: self.breaks.get(number))

    def only(self, numbers: list[int]) -> "Recordings":
        """Return some of the series, without their labels."""

        def pick(values: list[str] | None) -> list[str] | None:
            return values and [values[number] for number in numbers]

        return replace(
            self,
            rows=stack([self.rows[number] for number in numbers]),
            spellings=None,
            steps=None,
            ids=pick(self.ids),
            groups=pick(self.groups),
            paths=pick(self.paths),
            clock=lambda place: self.clock(numbers[place]),
            breaks={at: self.breaks[n] for at, n in enumerate(numbers) if n in self.breaks},
        )

    @property
    def rate(self) -> float | None:
        """The samples in a second, if that is known."""
        return None if self.layout.rate is None else self.layout.rate.hertz

    @property
    def lengths(self) -> list[int]:
        """The length of each series."""
        if isinstance(self.rows, np.ndarray):
            return [self.rows.shape[2]] * len(self.rows)
        return [series.shape[1] for series in self.rows]

    @property
    def is_labelled(self) -> bool:
        """Whether there are labels, for the series or for their time steps."""
        return self.spellings is not None or self.steps is not None

    @property
    def groups_or_ids(self) -> list[str] | None:
        """The groups, or else the ids if they repeat."""
        return self.groups or (self.ids if self.ids_are_groups else None)

    def labels(self) -> Any:
        """Return the labels: integers if all are whole numbers, else text."""
        if self.steps is not None:
            warn_of_case_twins(self.steps.spellings)
            return self.steps.labels()
        if self.spellings is None:
            return None
        warn_of_case_twins(self.spellings)
        return as_values(self.spellings)

    def targets(self) -> Any:
        """Like `labels`, but those of time steps take a byte each, and are only for `fit`."""
        if self.steps is None:
            return self.labels()
        warn_of_case_twins(self.steps.spellings)
        labels = as_values(self.steps.spellings)
        return [as_categorical(codes, labels) for codes in self.steps.codes]

    def step_labels(self, series: int) -> tuple[list[str], np.ndarray]:
        """Return some labels, and for each time step of a series its index among them, or -1."""
        if self.steps is not None:
            return self.steps.spellings, self.steps.codes[series]
        own = self.spellings[series : series + 1] if self.spellings else []
        return own, np.full(self.rows[series].shape[1], len(own) - 1, np.int8)

    def describe(self) -> str:
        """Say in one line what was read."""
        lengths = set(self.lengths)
        length = f"{min(lengths)} to {max(lengths)}" if len(lengths) > 1 else max(lengths)
        n_channels = len(self.rows[0])
        channels = f"{n_channels} channel{'s' * (n_channels > 1)}"
        if self.names.channels is not None:
            channels += f" ({listed(self.names.channels)})"
        if self.names.columns is not None:
            channels += f" (columns {self.names.columns[0]!r} to {self.names.columns[-1]!r})"
        origins = {
            key: at for key, at in self.origins.items() if key != "labels" or self.is_labelled
        }
        sources = [f"{what} from {origin}" for what in _PARTS if (origin := origins.get(what))]
        sources = sources if self.is_labelled else ["no labels", *sources]
        rate = "" if self.layout.rate is None else f"; {self.layout.rate}"
        return f"{len(self.rows)} series of length {length}, {channels}; {', '.join(sources)}{rate}"


def stack(series: Sequence[np.ndarray] | np.ndarray) -> Rows:
    """Drop trailing padding from (channel, time) arrays, and stack them if they are one length."""
    if len(series) == 0:
        raise ValueError("it holds no series")
    longest = series.shape[2] if isinstance(series, np.ndarray) else max(x.shape[1] for x in series)
    check_size("the length of a series", longest, MAX_RECORDING)
    if isinstance(series, np.ndarray) and not np.isnan(series[:, :, -1]).all(axis=1).any():
        return series
    trimmed = [x[:, : used_length(x)] for x in series]
    lengths = {x.shape[1] for x in trimmed}
    if lengths == {0}:
        raise ValueError("its series hold no values")
    return np.stack(trimmed) if len(lengths) == 1 else trimmed


def join_channels(channels: list[np.ndarray], expected: int, place: str) -> np.ndarray:
    """Make one series of its channels, which must be as many as in the other series."""
    if len(channels) != expected:
        raise ValueError(f"{place} has {len(channels)} channels, but {expected} are expected")
    return pad(channels)
