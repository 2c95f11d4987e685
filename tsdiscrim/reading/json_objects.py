"""From a line that is a JSON object to its cells, with lists keyed by the sensors they name."""

import json
import re
from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

import numpy as np

from tsdiscrim.data import headings
from tsdiscrim.data.dates import are_stamps
from tsdiscrim.data.headings import is_clock, is_counter, is_tag
from tsdiscrim.reading.quantities import is_value
from tsdiscrim.support.text import fold

_RISING = np.arange(2)  # with which a heading alone decides
_NAME = re.compile(
    r"id|n|no|nr|index|idx|addr(ess)?|register|ch|port|pin|probe|node|slave|slot|zone|sn|serial"
    r"|alias|.+ (id|no|nr|num|number|name|addr|address|\d code)"
)
_MOST_REGISTERS = 2**16
_PLACE = re.compile(r"(.+?)\.(\d\d?)(|\..+)")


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
        keys = [key for item in items for key in item]
        if len(keys) == len(set(keys)) == len(items) > 1:
            return {key: value for item in items for key, value in item.items()}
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
    for key, given in item.items():
        value = {str(at): entry for at, entry in enumerate(given)} if _describes(given) else given
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": cell for inner, cell in _unnest(value).items()}
        else:
            flat[key] = value
    return flat


def _describes(value: Any) -> bool:
    """Return whether a value is a list of objects that hold only words and codes."""
    if not (isinstance(value, list) and value and all(isinstance(item, dict) for item in value)):
        return False
    return not any(
        _is_of_reading(key)
        or not isinstance(cell, str)
        or (is_value(cell) and not cell.isdecimal())
        for item in value
        for key, cell in item.items()
    )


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
