"""From a line of text to its cells, in a file and in a stream alike."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, takewhile
from typing import Any

import numpy as np

from tsdiscrim.data import headings
from tsdiscrim.data.dates import WORDY_DATE, are_stamps
from tsdiscrim.data.headings import is_clock, is_counter, is_tag
from tsdiscrim.reading.quantities import is_value
from tsdiscrim.support.text import fold

_SEPARATORS = "\t;|, "  # where two fit a file, the earlier is the likelier
_RISING = np.arange(2)  # with which a heading alone decides
_NAME = re.compile(
    r"id|n|no|nr|index|idx|addr(ess)?|register|ch|port|pin|probe|node|slave|slot|zone|sn|serial"
    r"|alias|.+ (id|no|nr|num|number|name|addr|address)"
)
_MOST_REGISTERS = 2**16
_PLACE = re.compile(r"(.+?)\.(\d\d?)(|\..+)")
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


def json_cells(line: str) -> dict[str, str]:
    """Return the values of a line that is a JSON object, by their paths and spelt as in CSV."""
    if not line.lstrip().startswith("{"):
        return {}
    try:
        return dict(_flatten("", json.loads(line.rstrip(", \t\n"), parse_float=str)))
    except (ValueError, RecursionError):
        return {}


def completes(cells: dict[str, str], previous: dict[str, str]) -> bool:
    """Return whether an object gives other sensors than the one before, for the same time."""
    if cells.keys() <= previous.keys() or previous.keys() <= cells.keys():
        return False
    shared = cells.keys() & previous.keys()
    has_time = any(is_clock(key, _RISING) or are_stamps([cells[key]]) for key in shared)
    return has_time and all(
        cells[key] == previous[key] or is_counter(key, _RISING) for key in shared
    )


def doubt_places(cells: dict[str, str], previous: dict[str, str], line: int) -> str:
    """Return a warning if the items of a list seem to have moved since the line before."""
    return _doubt_shorter_list(cells, previous, line) or _doubt_order(cells, previous, line)


def _doubt_order(cells: dict[str, str], previous: dict[str, str], line: int) -> str:
    """Return a warning if the items of a list have the same whole numbers in another order."""
    for key in (key for key in cells if ".0." in key and cells[key].isdecimal()):
        name, _, field = key.rpartition(".0.")
        keys = list(takewhile(cells.__contains__, (f"{name}.{n}.{field}" for n in count())))
        now, before = ([row.get(key, "") for key in keys] for row in (cells, previous))
        are_names = len(set(now)) == len(now) and set(now) != {"0", "1"}  # those may be states
        if are_names and now != before and sorted(now) == sorted(before):
            return (
                f"In line {line}, the items of {name!r} seem to have changed places, by which they "
                f"are matched. If {field!r} names them, call that key 'id'."
            )
    return ""


def _doubt_shorter_list(cells: dict[str, str], previous: dict[str, str], line: int) -> str:
    """Return a warning if a short list has lost an item, as the others may then have moved up."""
    if len(cells) >= len(previous) or not any(is_clock(key, _RISING) for key in cells):
        return ""
    for key in sorted(previous.keys() - cells.keys()):
        match = _PLACE.fullmatch(key)
        if match and f"{match[1]}.{int(match[2]) - 1}{match[3]}" in cells:
            return (
                f"In line {line}, the list {match[1]!r} is shorter. Its items are matched by their "
                "places, so one that drops out moves the others; give null in its place."
            )
    return ""


def _flatten(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, item in (value if isinstance(value, dict) else _by_name(value, path)).items():
            yield from _flatten(f"{path}.{key}" if path else str(key), item)
        return
    text = "" if value is None else " ".join(str(value).splitlines())
    yield path, '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text


def _by_name(items: list[Any], path: str) -> dict[Any, Any]:
    """Key a list's objects by the sensors that they name, as their order may vary; or by place."""
    if items and all(isinstance(item, dict) for item in items):
        items = list(map(_unnest, items))
        for key in _find_naming_keys(items[0], path):
            names = [item.get(key) for item in items]
            if all(isinstance(name, str | int) for name in names) and len(set(names)) == len(names):
                return {item.pop(key): item for item in items}
    if _are_named_pairs(items) and len(dict(items)) == len(items):
        return dict(items)
    return dict(enumerate(items))


def _unnest(item: dict[str, Any]) -> dict[str, Any]:
    """Return an object with the keys of those within it, joined by dots."""
    flat: dict[str, Any] = {}
    for key, value in item.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": cell for inner, cell in _unnest(value).items()}
        else:
            flat[key] = value
    return flat


def _are_named_pairs(items: list[Any]) -> bool:
    """Return whether each item is a word and a value, or a register's number and a measurement."""
    if not (items and all(isinstance(item, list) and len(item) == 2 for item in items)):
        return False
    names, values = zip(*items, strict=True)
    if all(type(name) is int and 0 <= name < _MOST_REGISTERS for name in names):
        return any(isinstance(value, str) for value in values)  # as fractions are parsed
    return all(
        isinstance(name, str) and not (is_value(name) or are_stamps([name])) for name in names
    )


def _find_naming_keys(item: dict[str, Any], path: str) -> list[str]:
    """Return the keys that may name an object's sensor, the likeliest first."""
    has_value = any(headings.is_value(key) or key == "v" for key in item)
    keys = []
    for key, cell in item.items():
        is_word = isinstance(cell, str) and not is_value(cell) and not re.search(r"\d:\d\d:", cell)
        is_code = has_value and type(cell) is int and not is_counter(key, _RISING)
        is_of_list = fold(path).endswith(f"{fold(key)}s")  # as "inverter" is among "inverters"
        is_machine = type(cell) is int and (headings.find_key(key) == "group" or is_of_list)
        if _is_name(key) or is_machine or ((is_word or is_code) and not _is_of_reading(key)):
            keys.append(key)
    return sorted(keys, key=lambda key: not _is_name(key))


def _is_of_reading(key: str) -> bool:
    """Return whether a key is usual for a reading's value, unit, quality or time."""
    if fold(key) in ("v", "u") or "error" in fold(key):
        return True
    is_remark = headings.is_quality(key) or headings.is_unit(key)
    is_remark = is_remark or headings.names_quality_or_unit(key)
    return is_remark or headings.is_value(key) or is_clock(key, _RISING)


def _is_name(key: str) -> bool:
    is_named = _NAME.fullmatch(headings.plain_heading(key)) or is_tag(key)
    return bool(is_named) and not headings.names_quality_or_unit(key)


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
