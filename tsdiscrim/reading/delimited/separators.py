"""Which character separates a file's cells, and where quotation marks overrule it."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from tsdiscrim.support.text import is_number

UNQUOTED = "\x1f"
"""Separates cells once quotes or runs of spaces have been resolved."""
_SEPARATORS = "\t;|, "  # where two fit a file, the earlier is the likelier


def find_separator(head: list[str]) -> str:
    """Choose the separator that brings the most numbers to light in a file's first lines."""
    head = [line[:500].rstrip("\n") for line in head]
    scores = {
        separator: sum(
            is_number(cell.strip(' "')) for line in head for cell in next(_split([line], separator))
        )
        for separator in _SEPARATORS
        if any(separator in line for line in head)
    }
    best = max(scores.values(), default=0)
    return next((separator for separator, score in scores.items() if 2 * score > best), ",")


def resolve_quotes(lines: Iterator[str], separator: str) -> Iterator[tuple[int, str]]:
    """Yield the line on which each row starts, and its cells joined by `UNQUOTED`.

    A line break inside a cell becomes a carriage return, of which the lines have no others.
    """
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    # Most quotes are around a whole cell that does not need them, and `csv` takes long to say so.
    needless = re.compile(f'"(?<![^{separator}]")([^"{separator}]*)"(?=[{separator}\n])')
    number = 1
    for line in lines:
        if separator != " " and '"' not in (bare := needless.sub(r"\1", line)):
            yield number, bare[:-1].replace(separator, UNQUOTED)
            number += 1
            continue
        reader = _split(chain([line], lines), separator)
        try:
            cells = next(reader)
            row = UNQUOTED.join(cells)
            if "\n" in row and any("\n" in cell and cell.count(separator) > 1 for cell in cells):
                raise csv.Error("a quotation mark is not closed")
        except csv.Error as error:
            raise ValueError(f"line {number}: {error}") from error
        yield number, row.replace("\n", "\r")
        number += reader.line_num


def _split(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)
