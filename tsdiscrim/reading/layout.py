"""How a file is read, as plain data: printed by the commands, and kept in a model file."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from typing import Any

from tsdiscrim.data.rates import Rate
from tsdiscrim.data.tag_clock import TagClock
from tsdiscrim.reading.options import KINDS, LONG, RECORDING, ROLES, WIDE, Column
from tsdiscrim.reading.qualities import Quality
from tsdiscrim.support.checks import check_choice
from tsdiscrim.support.text import fold

STATED = "it was stated"
_VERSION_2_FORM = ("header", "decimal", "encoding", "array", "sheet")
ROW_MEANINGS = {
    WIDE: "a row is a series",
    LONG: "a row is a time step of one of several series",
    RECORDING: "a row is a time step of one recording",
}


@dataclass(frozen=True)
class TagLayout:
    """How a table of tag, time and value becomes one with a column for each tag."""

    headings: tuple[str, ...]
    """Those of that table."""
    values: tuple[int, ...]
    """Its columns of values."""
    clock: TagClock
    good: dict[str, list[str]]
    """For each column of qualities, by its heading or position: the words of good readings."""

    def joined(self, other: "TagLayout") -> "TagLayout":
        """Return what serves the tags of two files: the longer holds, and the quicker clock."""
        clocks = self.clock, other.clock
        holds: dict[str, float | None] = {}
        for tag in {**self.clock.holds, **other.clock.holds}:
            longest = max(clock.hold_of(tag) for clock in clocks if tag in clock.holds)
            holds[tag] = None if longest == math.inf else longest
        period = min((clock.period for clock in clocks if clock.period), default=None)
        good = {
            name: sorted({*self.good.get(name, ()), *other.good.get(name, ())})
            for name in self.good | other.good
        }
        return replace(self, clock=TagClock(period, holds), good=good)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "TagLayout":
        """Undo `asdict`."""
        period, holds = stored["clock"]["period"], stored["clock"]["holds"]
        if not (period is None or period > 0) or any(hold < 0 for hold in holds.values() if hold):
            raise ValueError("the clock of its tags runs backwards")
        headings, values = map(str, stored["headings"]), map(int, stored["values"])
        good = {name: list(map(str, words)) for name, words in stored["good"].items()}
        return cls(tuple(headings), tuple(values), TagClock(period, holds), good)


@dataclass(frozen=True)
class Layout:
    """What a row of a table is, and each column's role, with the reasons."""

    kind: str | None = None
    """One of `KINDS`; None for what is no table, or is from a version-2 model file."""
    width: int | None = None
    headings: tuple[str, ...] = ()
    columns: dict[str, Column] = field(default_factory=dict)
    """By role: a position; or an array's name; or in a version-2 model file, perhaps a heading."""
    ignored: tuple[Column, ...] = ()
    samples: tuple[int, ...] = ()
    """The columns of samples."""
    qualities: tuple[Quality, ...] = ()
    """Those among the `ignored` columns."""
    n_interleaved: int = 1
    """The channels among a wide table's `samples`, which are listed channel by channel."""
    reasons: dict[str, str] = field(default_factory=dict)
    """For the "kind", for each role, and by position for columns that are ignored or kept."""
    form: dict[str, Any] = field(default_factory=dict)
    """The options that were stated, which `remembering` applies to later files."""
    rate: Rate | None = None
    is_label_certain: bool = True
    """Whether the labels' column was stated, not found by convention."""
    units: dict[str, str] = field(default_factory=dict)
    """Those that the channels' cells have, by heading in lower case or else by number."""
    held: tuple[str, ...] = ()
    """The states that have a cell only where they switch, named as for their `units`."""
    time_format: str | None = None
    """How the dates were found to be spelt, which settles a doubt about later ones."""
    time_digits: int | None = None
    """If times beside dates were only digits: how many, by which 130 is 01:30 or 00:01:30."""
    tick: float | None = None
    """If the unit of time was stated: the usual seconds from one time to the next."""
    given_rate: float | None = None
    """The rate in Hz before resampling."""
    tags: TagLayout | None = None
    """If the file was a table of tags. All else is then of the table that it became."""

    def learning_from(self, other: "Layout") -> "Layout":
        """Add what another file has shown of the source that they share."""
        return replace(
            self,
            units=self.units | other.units,
            held=tuple(dict.fromkeys(self.held + other.held)),
            time_format=other.time_format or self.time_format,
            time_digits=other.time_digits or self.time_digits,
        )

    def count_held_steps(self) -> dict[str, float]:
        """Return for how many more rows a cell stands, for the channels that are held."""
        steps = dict.fromkeys(self.held, math.inf)
        if self.tags is not None and self.rate is not None:
            period = self.rate.period
            holds = {fold(tag): self.tags.clock.hold_of(tag) for tag in self.tags.clock.holds}
            steps |= {tag: hold / period for tag, hold in holds.items() if hold > 2 * period}
        return steps

    def position(self, role: str) -> int | None:
        """Return the position of the column that has a role."""
        return None if role not in self.columns else int(self.columns[role])

    def recall(self, headings: Sequence[str], width: int) -> tuple[dict[str, Column], list[Column]]:
        """Return the roles' columns, and the ignored ones, as another table has them.

        Headings find a column wherever it is. Positions hold for a table that is as wide, or that
        lacks only the labels.
        """
        folded = list(map(fold, headings))
        label = self.columns.get("label")
        is_wide = self.kind == WIDE or (self.kind is None and "time" not in self.columns)

        def find(column: Column) -> Column | None:
            heading = column if isinstance(column, str) else "".join(self.headings[column:][:1])
            if isinstance(column, str) or (heading and (headings or is_wide)):
                return heading if folded.count(fold(heading)) == 1 else None
            if width == self.width:
                return column
            if not is_wide and isinstance(label, int) and width + 1 == self.width:
                return None if column == label else column - (column > label)
            return None

        found = {role: find(column) for role, column in self.columns.items()}
        if is_wide and not self.headings and not self.is_label_certain:
            # Series may be longer by one, so it is for the classes to tell.
            found.pop("label", None)
        roles = {role: column for role, column in found.items() if column is not None}
        return roles, [column for column in map(find, self.ignored) if column is not None]

    def to_json(self) -> dict[str, Any]:
        """Return what a model file keeps."""
        return asdict(self) | ({"samples": ()} if self.kind == WIDE else {})

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Layout":
        """Undo `to_json`, or read the options that a version-2 model file remembers."""
        if "kind" not in stored:
            columns = {role: stored[f"{role}_column"] for role in ROLES}
            stored = {
                "width": stored["width"],
                "columns": {role: at for role, at in columns.items() if at is not None},
                "ignored": stored["ignore_columns"],
                "form": {
                    name: stored[name] for name in _VERSION_2_FORM if stored[name] is not None
                },
                "rate": stored.get("rate") and [1 / stored["rate"]],
            }
        names = "headings", "ignored", "samples", "held"
        tuples = {name: tuple(stored.get(name, ())) for name in names}
        fields: dict[str, Any] = stored | tuples
        fields["rate"] = stored["rate"] and Rate(*stored["rate"])
        fields["tags"] = stored.get("tags") and TagLayout.from_json(stored["tags"])
        fields["qualities"] = tuple(
            Quality(int(column), tuple(map(str, good)), tuple(map(int, channels)), any(rest))
            for column, good, channels, *rest in stored.get("qualities", ())
        )
        # Files before version 4 say it in words.
        fields.setdefault(
            "is_label_certain", stored.get("reasons", {}).get("label", STATED) == STATED
        )
        layout = cls(**fields)
        check_choice("its layout", layout.kind, (None, *KINDS))
        form = (v if isinstance(v, list | tuple | dict) else [v] for v in layout.form.values())
        values = [*chain(*form), *layout.columns.values(), *sum(tuples.values(), ())]
        if not all(isinstance(value, str | int | float) for value in values):
            raise ValueError("its options for reading are neither text nor numbers")
        return layout


@dataclass(frozen=True)
class Expected:
    """What is known before a file is opened, from a model or from the command."""

    classes: Sequence[object] | None = None
    """A model's. They help to find labels, and with them a file may turn out to have none."""
    names: Sequence[str] = ()
    """Those of the channels, or of a wide table's samples."""
    n_channels: int | None = None
    window: int | None = None
    layout: Layout = field(default_factory=Layout)
    """The layout by which the training data was read."""
    recording: bool = False
    """Whether a file is most likely a single recording and needs no labels, as for a detector."""
    in_folder: bool = False
    """Whether it is one of a folder's files, each of which is a single recording."""
    sound: bool = False
    """Whether WAV files are to be mixed down, and resampled to the layout's rate or to one."""
    wants_numbers: bool = False
    """Whether the labels are a regressor's targets."""
    opened: dict[Any, Any] | None = None
    """Where to keep what files hold, if they may be read again with other options."""
