"""Small files that begin as another does, parsed as one table. Most of a file's cost is fixed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from tsdiscrim.reading.assembling import assemble
from tsdiscrim.reading.clocks import read_clock
from tsdiscrim.reading.delimited import read_delimited
from tsdiscrim.reading.layout import Expected, Layout
from tsdiscrim.reading.lines import Dialect
from tsdiscrim.reading.options import RECORDING, FileOptions
from tsdiscrim.reading.quantities import check_units
from tsdiscrim.reading.reading import Reading
from tsdiscrim.reading.remembering import attempts
from tsdiscrim.reading.roles import decide_layout
from tsdiscrim.reading.table import HEAD_ROWS
from tsdiscrim.reading.text_file import read_text

_LARGEST_FILE, _BATCH_CHARACTERS = 2**19, 2**24
_LEAST_FILES = 8

Finish = Callable[[], Reading]
"""Assembles one file's series, with its own warnings and errors."""


def parse_alike(
    model: Path, layout: Layout, paths: Sequence[Path], options: FileOptions, expected: Expected
) -> dict[Path, Finish]:
    """Parse the files that are surely laid out as a `model` is. Any doubt leaves them out."""
    options = attempts(options, expected.layout)[0]
    is_plain = layout.kind == RECORDING and not (layout.tags or options.captures)
    if not is_plain or len(paths) < _LEAST_FILES or model.stat().st_size > _LARGEST_FILE:
        return {}
    finishes: dict[Path, Finish] = {}
    with suppress(ValueError):  # which is raised again, with its place, when that file is read
        text = read_text(model, options.encoding)
        n_top_lines = read_delimited(text, model, options, expected).lines[0] - 1
        lines = text.split("\n", n_top_lines + HEAD_ROWS)
        top, rows = "".join(f"{line}\n" for line in lines[:n_top_lines]), lines[n_top_lines:-1]
        dialect = Dialect.of(rows)
        for bodies in _batches(paths, top, rows[0], dialect, options) if rows else ():
            finishes |= _parse(top, bodies, layout, options, expected)
    return finishes


def _batches(
    paths: Sequence[Path], top: str, row: str, dialect: Dialect, options: FileOptions
) -> Iterator[dict[Path, str]]:
    """Yield the rows of those files that have some top lines, and then only whole rows."""
    bodies: dict[Path, str] = {}
    size, n_separators = 0, row.count(dialect.separator)
    for path in paths:
        if dialect.is_json or path.stat().st_size > _LARGEST_FILE:
            continue
        text = read_text(path, options.encoding)
        body = text[len(top) :].rstrip("\n") + "\n"
        n_rows = body.count("\n")
        is_whole = body.count(dialect.separator) == n_rows * n_separators and "\n\n" not in body
        if text.startswith(top) and is_whole and n_rows > 1:
            bodies[path] = body
            size += len(body)
        if size > _BATCH_CHARACTERS:
            yield bodies
            bodies, size = {}, 0
    if bodies:
        yield bodies


def _parse(
    top: str, bodies: dict[Path, str], layout: Layout, options: FileOptions, expected: Expected
) -> dict[Path, Finish]:
    table = read_delimited("".join([top, *bodies.values()]), None, options, expected)
    lengths = [body.count("\n") for body in bodies.values()]
    found = decide_layout(table, options, expected)
    if (
        len(table) != sum(lengths)
        or replace(layout, units={}, held=(), time_format=None, time_digits=None, tick=None)
        != found
    ):
        return {}
    # What is read of the whole table now, each part gets for nothing.
    table.channels(layout.samples)
    for role in layout.columns.keys() - {"time", "date"}:
        table.text(int(layout.columns[role]))
    if (time := layout.position("time")) is not None:
        read_clock(table, time, layout.position("date"), options, expected.layout)

    def finish(first: int, length: int) -> Reading:
        part = table.between(first, first + length, top.count("\n") + 1)
        reading = assemble(part, layout, options, expected)
        check_units(reading.layout.units, expected.layout.units, expected.names)
        return reading

    finishes: dict[Path, Finish] = {}
    first = 0
    for path, length in zip(bodies, lengths, strict=True):
        finishes[path] = partial(finish, first, length)
        first += length
    return finishes
