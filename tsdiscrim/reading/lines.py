"""From a line of text to its cells, in a file and in a stream alike."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from tsdiscrim.data.dates import WORDY_DATE
from tsdiscrim.reading.json_objects import json_cells
from tsdiscrim.reading.quantities import is_value
from tsdiscrim.support.text import fold

_SEPARATORS = "\t;|, "  # where two fit a file, the earlier is the likelier
_MONITOR_STAMP = re.compile(r"(\d\d:\d\d:\d\d[.:]\d+) -> ?")
_NAMED_VALUE = re.compile(
    r"(?:^|(?<=[\s,;|>]))([^\W\d][^:=,;|\t]{0,40}?) ?[:=] *([-+.\w]{1,40})(?=$|[\s,;|])"
)


@dataclass(frozen=True)
class Dialect:
    """How lines are written: their separator, and what must go before they can be split by it."""

    separator: str = ","
    is_stamped: bool = False
    """Whether a serial monitor has put its time and an arrow before each line."""
    names: tuple[str, ...] = ()
    """The names that each line repeats before its values, as in ``ax:0.1,ay:0.2``."""
    ends_in_semicolon: bool = False
    is_json: bool = False
    """Whether each line is an object, whose keys are the `names`."""
    held: tuple[str, ...] = ()
    """The keys, in lower case, for which a null differs from a line without them."""

    @classmethod
    def of(cls, lines: list[str]) -> "Dialect":
        """Return the dialect that most of a file's first lines have."""
        is_stamped = 2 * sum(bool(_MONITOR_STAMP.match(line)) for line in lines) > len(lines)
        objects = list(filter(None, map(json_cells, lines)))
        if 2 * len(objects) > len(lines):
            return cls(is_json=True).with_names(key for cells in objects for key in cells)
        lines = [_MONITOR_STAMP.sub("", line[:2000], count=1).rstrip("\n") for line in lines]
        ((names, n_alike),) = Counter(
            tuple(_named_values(line)) for line in [*lines, ""]
        ).most_common(1)
        if names and 2 * n_alike > len(lines):
            return cls(",", is_stamped, names)
        separator = _find_separator(lines)
        n_ended = sum(line.rstrip().endswith(";") for line in lines)  # as by loggers and MATLAB
        return cls(separator, is_stamped, (), separator != ";" and 2 * n_ended >= len(lines) > 0)

    def with_names(self, names: Iterable[str]) -> "Dialect":
        """Return a dialect of JSON lines that has some more keys."""
        known = set(map(fold, self.names))
        more = dict.fromkeys(name for name in names if fold(name) not in known)
        return replace(self, names=(*self.names, *more))

    @property
    def is_plain(self) -> bool:
        """Whether `tidy` has nothing to do."""
        return self == Dialect(self.separator)

    @property
    def headings(self) -> list[str]:
        """The headings that the lines themselves give, by naming their values."""
        return ["time", *self.names] if self.names and self.is_stamped else list(self.names)

    def tidy(self, line: str) -> str:
        """Return a line as nothing but cells and separators."""
        if self.is_json:
            return self.join(json_cells(line))
        line = line.rstrip().removesuffix(";") if self.ends_in_semicolon else line
        stamp = _MONITOR_STAMP.match(line) if self.is_stamped else None
        line = line[stamp.end() :] if stamp else line
        if self.names and (values := _named_values(line)).keys() == set(self.names):
            line = ",".join(values[name] for name in self.names)
        if stamp is None or not line.strip():
            return line
        is_header = not any(map(is_value, self.split(line)))
        return f"{'time' if is_header else stamp[1]}{self.separator}{line}"

    def join(self, cells: dict[str, str]) -> str:
        """Return the line for an object's cells; an empty one if it has none."""
        nulls = {key: "null" for key, cell in cells.items() if not cell and fold(key) in self.held}
        cells = cells | nulls
        return ",".join(cells.get(name, "") for name in self.names) if cells else ""

    def split(self, line: str) -> list[str]:
        """Return the cells of a tidy line, without their outer spaces."""
        line = line.replace("\t", " ").strip() if self.separator == " " else line
        cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True), [])
        return [cell.strip() for cell in cells]


def is_header_of(line: str, names: Sequence[str]) -> bool:
    """Return whether a line heads a model's channels, and so is no title to be skipped."""
    cells = {fold(cell.strip('" ')) for cell in re.split(r"[,;|\t]", line)}
    cells.update(fold(line).split())
    return len(names) > 1 and set(map(fold, names)) <= cells


def _named_values(line: str) -> dict[str, str]:
    """Return a line's values by their names, if it holds nothing else."""
    if _NAMED_VALUE.sub("", line).strip(" \t,;|>"):
        return {}
    return dict(_NAMED_VALUE.findall(line))


def _find_separator(lines: list[str]) -> str:
    """Choose the separator that brings the most numbers to light."""
    lines = [WORDY_DATE.sub("date", line[:500]) for line in lines]
    scores = {
        separator: sum(is_value(cell) for line in lines for cell in Dialect(separator).split(line))
        for separator in _SEPARATORS
        if any(separator in line for line in lines)
    }
    if (
        scores.get(",")
        and " " not in lines[0].strip()
        and 0 < lines[0].count(",") == lines[-1].count(",")
    ):
        scores.pop(" ", None)  # which the header lacks, though it may part a date from its time
    best = max(scores.values(), default=0)
    return next((separator for separator, score in scores.items() if 2 * score > best), ",")
