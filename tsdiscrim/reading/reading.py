"""What every reader returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tsdiscrim.data.panel import used_length
from tsdiscrim.data.recordings import Recordings
from tsdiscrim.data.shapes import Rows, stack
from tsdiscrim.data.steps import StepLabels
from tsdiscrim.reading.layout import Layout
from tsdiscrim.reading.quantities import find_unit, without_unit
from tsdiscrim.reading.spellings import MISSING, as_values
from tsdiscrim.support.checks import MAX_RECORDING, check_size
from tsdiscrim.support.text import is_number, listed


@dataclass(frozen=True)
class Reading:
    """The series of a file, their labels as they are spelt there, and how both were found."""

    X: Recordings
    labels: np.ndarray | StepLabels | None = None
    first_change: str = ""
    """For labels of time steps: where one first changes."""
    layout: Layout = field(default_factory=Layout)
    origins: dict[str, str] = field(default_factory=dict)
    """Where the "labels", "ids", "times" and "groups" came from."""
    paths: list[str] | None = None
    """Of a folder's series, within it."""
    has_numbers: bool = False
    """Whether the file itself says that its labels are a regressor's targets."""
    missing: Sequence[str] = ()
    """The words and numbers that are stated to mean no value."""

    @classmethod
    def of(cls, series: Any, spellings: Sequence[str] | None, origin: str) -> "Reading":
        """Wrap (channel, time) arrays, and their labels if they have any."""
        labels = np.array(spellings, object) if spellings else None
        return cls(Recordings._of(without_padding(series)), labels, origins={"labels": origin})

    def with_labels(self, labels: Any, origin: str, first_change: str = "") -> "Reading":
        """Return the series with other labels."""
        labels = labels if isinstance(labels, StepLabels) else np.array(labels, object)
        origins = self.origins | {"labels": origin}
        return replace(self, labels=labels, origins=origins, first_change=first_change)

    def renamed(self, names: Mapping[str, str]) -> "Reading":
        """Return the series with some labels spelt otherwise."""
        if self.labels is None or not names:
            return self
        spellings = np.array([names.get(label, label) for label in self.spellings], object)
        is_steps = isinstance(self.labels, StepLabels)
        return replace(
            self, labels=StepLabels.merged(spellings, self.steps.codes) if is_steps else spellings
        )

    def with_keys(self, name: str, keys: Sequence[str], origin: str) -> "Reading":
        """Return the series with other "ids" or "groups"."""
        X = self.X._replace(**{name: np.array(keys, object)})
        return replace(self, X=X, origins=self.origins | {name: origin})

    @property
    def spellings(self) -> np.ndarray:
        """The labels of the series, or the distinct ones of their steps."""
        if self.labels is None:
            return np.empty(0, object)
        return self.labels.labels if isinstance(self.labels, StepLabels) else self.labels

    @property
    def steps(self) -> StepLabels:
        """The labels as those of time steps, of which none may have one."""
        if isinstance(self.labels, StepLabels):
            return self.labels
        return StepLabels.of_series(self.labels, self.X.lengths)

    def targets(self, classes: Any = ()) -> Any:
        """Return the labels as `fit` takes them: some known `classes`, or numbers, or text."""
        if self.labels is None:
            return None
        if self.has_numbers:
            return self.numbers()
        # A channel's 0 or -1 may mean no value, and still be a class.
        stated = [word for word in self.missing if len(word.lstrip("-")) > 1]
        known = self._without_labels(stated)
        is_varied = not known.first_change or len(known.spellings) > 20
        return known._with_values(as_values(known.spellings, classes, may_be_measured=is_varied))

    def numbers(self) -> Any:
        """Return the labels as a regressor's targets, or None."""
        if self.labels is None:
            return None
        known = self._without_labels([*MISSING, *self.missing])
        unit = find_unit(known.spellings)
        bare = [without_unit(label, unit) for label in known.spellings]
        if words := [
            label for label, at in zip(known.spellings, bare, strict=True) if not is_number(at)
        ]:
            raise ValueError(
                f"A regressor predicts numbers, but the labels hold {listed(words, 3)}."
            )
        values = [float(label.replace(",", ".")) for label in bare]
        return known._with_values(np.array(values))

    def _with_values(self, values: np.ndarray) -> Any:
        return StepLabels.merged(values, self.steps.codes) if self.first_change else values

    def _without_labels(self, missing: Sequence[str]) -> "Reading":
        """Leave the steps unlabelled whose label means no value. A whole series needs one."""
        absent = set(map(_plain, missing))
        is_absent = np.array([_plain(label) in absent for label in self.spellings], bool)
        if not is_absent.any():
            return self
        if not self.first_change:
            number = int(is_absent.argmax())
            raise ValueError(
                f"The label of series {number + 1} is {self.spellings[number]!r}, which means no "
                "value. Remove that series, or give it a label."
            )
        kept = self.spellings[~is_absent]
        return replace(self, labels=StepLabels(kept, self.steps.among(kept)))

    def describe(self) -> str:
        """Say in one line what was read."""
        X = self.X
        shortest = self.X.lengths.min()
        longest = self.X.lengths.max()
        length = f"{shortest} to {longest}" if shortest < longest else longest
        channels = "1 channel" if X.n_channels == 1 else f"{X.n_channels} channels"
        if X.channels is not None:
            channels += f" ({listed(X.channels)})"
        if X.names.columns is not None:
            channels += f" (columns {X.names.columns[0]!r} to {X.names.columns[-1]!r})"
        parts = [
            f"{what} from {origin}"
            for what in ("labels", "ids", "dates", "times", "groups")
            if (origin := self.origins.get(what)) and (what != "labels" or self.labels is not None)
        ]
        sources = ", ".join(["no labels", *parts] if self.labels is None else parts)
        rate = "" if self.layout.rate is None else f"; {self.layout.rate}"
        unused = f"; left out: {self.origins['unused']}" if "unused" in self.origins else ""
        return f"{len(X)} series of length {length}, {channels}; {sources}{rate}{unused}"


def _plain(cell: str) -> float | str:
    return float(cell.replace(",", ".")) if is_number(cell) else cell.lower()


def without_padding(series: Sequence[np.ndarray] | np.ndarray) -> Rows:
    """Drop trailing padding from (channel, time) arrays, and stack them if they are one length."""
    if len(series) == 0:
        raise ValueError("it holds no series")
    longest = series.shape[2] if isinstance(series, np.ndarray) else max(x.shape[1] for x in series)
    check_size("the length of a series", longest, MAX_RECORDING)
    if isinstance(series, np.ndarray) and not np.isnan(series[:, :, -1]).all(axis=1).any():
        return series
    trimmed = [x[:, : used_length(x)] for x in series]
    if not any(x.size for x in trimmed):
        raise ValueError("its series hold no values")
    return stack(trimmed)
