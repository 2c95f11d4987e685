"""A table's rows with their headings, and which column plays which part."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from tsdiscrim.data.names import as_names
from tsdiscrim.reading.delimited.grid import Grid
from tsdiscrim.reading.options import ROLES, Column, FileOptions, Remembered
from tsdiscrim.reading.spellings import MISSING, whole_number
from tsdiscrim.support.text import fold, is_number

LABEL_NAMES = ("label", "class", "target")
TIME_NAMES = {"time", "timestamp", "time_stamp", "timestep", "timepoint", "date", "datetime"}
ENOUGH_ROWS = 1000


@dataclass(frozen=True)
class Table:
    """The data rows of a file, and their columns' headings as spelt, if they have any."""

    grid: Grid
    spelt: list[str]
    width: int

    @cached_property
    def headings(self) -> list[str]:
        """The headings in lower case."""
        return list(map(fold, self.spelt))

    def locate(self, column: Column | None, *usual_names: str) -> int | None:
        """Return the position of the column that the user names, or else of a usual heading."""
        if column is None:
            return self.headed(*usual_names)
        if isinstance(column, str):
            if (position := self.headed(column)) is not None:
                return position
            if not column.removeprefix("-").isdecimal():
                known = ", ".join(map(repr, self.headings[:12])) or "none"
                raise ValueError(f"no column is headed {column!r}; the headings are: {known}")
        if not -self.width <= int(column) < self.width:
            raise ValueError(
                f"there is no column {column}: positions run from 0 to {self.width - 1}"
            )
        return int(column) % self.width

    def headed(self, *names: str) -> int | None:
        """Return the one column with one of these headings, if there is one."""
        wanted = {fold(name) for name in names}
        found = [position for position, name in enumerate(self.headings) if name in wanted]
        if len(found) > 1:
            raise ValueError(
                f"columns {found[0] + 1} and {found[1] + 1} are headed {self.headings[found[0]]!r} "
                f"and {self.headings[found[1]]!r}; say which holds the labels (label_column, "
                "--label-column) and remove or rename the other"
            )
        return found[0] if found else None

    def unless(self, taken: list[int | None], *names: str) -> list[str]:
        """Return those of some usual headings that are not on a column with another part."""
        gone = {self.headings[at] for at in taken if at is not None and at < len(self.headings)}
        return [name for name in names if name not in gone]

    def others(self, *taken: int | None) -> list[int]:
        """Return the columns that hold samples: all but those taken and a row index."""
        skipped = {*taken, self.row_index}
        return [column for column in range(self.width) if column not in skipped]

    @property
    def row_index(self) -> int | None:
        """The position of the unnamed row index that pandas and R write, if there is one."""
        return 0 if self.headings[:1] in ([""], ["unnamed: 0"]) else None

    def left_out(self, options: FileOptions) -> list[int | None]:
        """Return the columns that the options keep from being samples, in either form."""
        return [self.locate(column) for column in (options.group_column, *options.ignore_columns)]

    def call(self, column: int) -> str:
        """Name a column for a message."""
        heading = "".join(self.spelt[column : column + 1])
        return f"column {heading!r}" if heading else f"column {column + 1}"

    def names(self, columns: list[int]) -> tuple[str, ...] | None:
        """Return the headings of some columns, unless they only count, as pandas' default does."""
        spelt = [self.spelt[column] for column in columns if column < len(self.spelt)]
        while spelt and not spelt[-1]:  # trailing separators
            spelt.pop()
        numbers = list(map(whole_number, spelt))
        return as_names(spelt if None in numbers else numbers) if spelt else None

    def origins(self, **columns: int | None) -> dict[str, str]:
        """Say which columns gave the labels, ids, times and groups."""
        return {what: self.call(at) for what, at in columns.items() if at is not None}

    def advise_on_text(self, column: int) -> str:
        """End the message about a cell that is no number, if its whole column is text."""
        if not holds_text(self.grid.text(column, ENOUGH_ROWS)):
            return ""
        return (
            f"; {self.call(column)} holds text, so leave it out (ignore_columns, --ignore-column), "
            "or name it as the ids, labels or groups (--id-column, --label-column, --group-column)"
        )

    def remember(self, options: FileOptions) -> Remembered:
        """Return options with headings for positions, which hold for a file with other columns."""

        def by_heading(column: Column | None) -> Column | None:
            at = self.locate(column)
            if at is None or at >= len(self.spelt) or self.headings.count(self.headings[at]) > 1:
                return at
            return self.spelt[at] or at

        roles = {role: by_heading(getattr(options, role)) for role in ROLES}
        ignored = tuple(c for c in map(by_heading, options.ignore_columns) if c is not None)
        return Remembered(replace(options, **roles, ignore_columns=ignored), self.width)  # type: ignore[arg-type]

    def recall(self, remembered: Remembered) -> FileOptions:
        """Return the remembered columns that this table has.

        Positions hold for a table as wide as the training one, or for one without its labels.
        """
        options, label_at = remembered.options, remembered.options.label_column
        is_long = options.time_column is not None
        lacks_labels = is_long and isinstance(label_at, int) and self.width + 1 == remembered.width

        def here(column: Column | None) -> Column | None:
            if isinstance(column, str):
                return column if fold(column) in self.headings else None
            if column is None or self.width == remembered.width:
                return column
            if lacks_labels and isinstance(label_at, int) and column != label_at:
                return column - (column > label_at)
            return None

        roles = {role: here(getattr(options, role)) for role in ROLES}
        ignored = tuple(c for c in map(here, options.ignore_columns) if c is not None)
        return FileOptions(**roles, ignore_columns=ignored)  # type: ignore[arg-type]


def holds_text(cells: list[str]) -> bool:
    """Tell labels from samples, among which a few cells of text are slips to be reported."""
    filled = {cell: n for cell, n in Counter(cells).items() if cell.lower() not in MISSING}
    n_words = sum(n for cell, n in filled.items() if not is_number(cell) or cell[:2] == "00")
    all_whole = all(whole_number(cell) is not None for cell in filled if is_number(cell))
    return n_words > 0 and (2 * n_words > sum(filled.values()) or all_whole)


def same_family(headings: list[str]) -> bool:
    """Tell whether headings differ only in their numbers, as t1 and t2 do."""
    stems = {heading.rstrip("0123456789") for heading in headings}
    return len(stems) == 1 and stems != {""} and all(name[-1:].isdecimal() for name in headings)
