"""Cells that are numbers in another guise: states such as ON, and values with their unit."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from tsdiscrim.data.headings import is_same_unit
from tsdiscrim.support.text import fold, is_number
from tsdiscrim.support.warning import ReadingWarning, warn

_ON_OR_OFF, _OPEN_OR_CLOSED = STATES = "on or off", "open or closed"
"""What stands for the unit of a column of states. An open valve is on, an open breaker off."""
OF_LABELS = "(labels)"
"""What stands for a channel's name, to keep the unit of a regressor's labels among theirs."""

_STATE_WORDS = dict.fromkeys(("true", "wahr", "vrai", "on", "yes"), ("1", _ON_OR_OFF))
_STATE_WORDS |= dict.fromkeys(("false", "falsch", "faux", "off", "no"), ("0", _ON_OR_OFF))
_STATE_WORDS |= {"open": ("1", _OPEN_OR_CLOSED), "closed": ("0", _OPEN_OR_CLOSED)}
_BRACKETS = re.compile(r"[(\[]([^()\[\]]+)[)\]]$")
_QUANTITY = re.compile(
    r"(?!0x|[\dA-F]{10,}$)"  # an address
    r"([+\-−]?(?:\d+(?:[.,]\d+)?|[.,]\d+)(?:[eE][+-]?\d+)?)\s?"
    r"(?!\S*\d\d)"  # a unit may have a power, but 5m30s is two values
    r"((?:[^\W\d_]|[°%℃℉‰$€£]|(?<=\s)1?/(?=\D))(?:[^\W_]|[°/%·^*()\[\]]){0,11}(?: [CF])?)"
)


def split_quantity(cell: str) -> tuple[str, str]:
    """Return a cell's number and its unit; or the cell and no unit."""
    cell = cell.strip()
    if cell.startswith(("'-", "'+")):  # which keeps a spreadsheet from running it
        cell = cell[1:]
    if cell.startswith(("+ ", "- ")):  # as loggers line up their signs
        cell = cell[0] + cell[1:].lstrip()
    if is_number(number := cell.replace("−", "-")):
        return number, ""
    if state := _STATE_WORDS.get(cell.lower()):
        return state
    match = _QUANTITY.fullmatch(cell)
    return (match[1].replace("−", "-"), match[2]) if match else (cell, "")


def is_value(cell: str) -> bool:
    """Return whether a cell is a number, with or without a unit, or a state."""
    return is_number(split_quantity(cell)[0])


def find_unit(cells: Iterable[str] | Mapping[str, int]) -> str:
    """Return the unit of most values among some cells, or counts of cells."""
    units = Counter[str]()
    for cell, count in Counter(cells).items():
        number, unit = split_quantity(cell)
        if is_number(number):
            units[unit] += count
    return max(units, key=units.__getitem__, default="")


def without_unit(cell: str, unit: str) -> str:
    """Return a cell as a bare number, or as text that is no number if it has another unit."""
    number, found = split_quantity(cell)
    if found == unit or not is_number(number):
        return number
    needs_none = number == "0" or (number == "1" and unit in STATES)
    return number if needs_none and not found else f"{cell} in another unit"


def unit_in_brackets(heading: str) -> str:
    """Return the unit in which a heading ends, or none."""
    match = _BRACKETS.search(heading)
    return match[1] if match else ""


def check_units(found: Mapping[str, str], known: Mapping[str, str], names: Sequence[str]) -> None:
    """Refuse a channel whose values have another unit than before, or than its known name says."""
    spellings = {fold(name): name for name in names}
    for channel, unit in found.items():
        name = spellings.get(channel, channel)
        in_name = unit_in_brackets(name) if channel in spellings and unit not in STATES else ""
        if unit in STATES and channel in spellings and channel not in known:
            warn(
                f"{name!r} had numbers, but here has states such as OFF or OPEN, which are read as "
                "0 and 1. If they mean no value, say so (--missing).",
                ReadingWarning,
            )
        usual = known.get(channel) or in_name or unit
        if not is_same_unit(usual, unit):
            raise ValueError(
                f"{name!r} is in {unit!r} here, but was in {usual!r} before; convert its values"
            )
