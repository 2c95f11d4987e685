"""What the commands write: tables, notes, CSV and pictures."""

import io
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import pandas as pd

from tsdiscrim.support.atomic import atomic_write
from tsdiscrim.support.text import as_csv, format_table, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def print_table(
    header: Sequence[object], rows: Iterable[Sequence[object]], n_left: int = 1
) -> None:
    """Print aligned columns: the first `n_left` to the left, the others to the right."""
    print(format_table(header, rows, n_left))


def print_lines(lines: Iterable[str]) -> None:
    """Print lines that may hold users' text."""
    print("\n".join(map(printable, lines)))


def note(message: str) -> None:
    """Tell the user something that is no part of the output."""
    print(printable(message), file=sys.stderr)


def write_csv(columns: Mapping[str, Sequence[object]], path: Path | None) -> None:
    """Write UTF-8 to a file, or else to standard output."""
    rows = [columns, *zip(*columns.values(), strict=True)]
    if path is None:
        write_rows(rows, None)
        return
    with atomic_write(path) as file:
        write_rows(rows, file)


def write_tables(tables: Sequence[pd.DataFrame], ids: Any, path: Path | None) -> None:
    """Write a table for each recording, under their ids if there are any, or several."""
    names = range(len(tables)) if ids is None else ids
    joined = pd.concat([table.astype(object) for table in tables], keys=names, names=["id"])
    has_ids = ids is not None or len(tables) > 1
    write_csv(joined.reset_index("id", drop=not has_ids).to_dict("list"), path)


def write_rows(rows: Iterable[Iterable[object]], file: BinaryIO | None) -> None:
    """Write and flush rows of CSV, to a file or else to standard output."""
    content = as_csv(rows)
    if file is not None:
        file.write(content)
    elif sys.stdout.isatty():
        print("\n".join(map(printable, content.decode().splitlines())))
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
    else:
        sys.stdout.write(content.decode())
    (file or sys.stdout).flush()


def write_picture(ax: "Axes", path: Path) -> None:
    """Write a figure in the format that the file's suffix names."""
    from tsdiscrim.support.figures import save_figure

    with atomic_write(path) as file:
        save_figure(ax, file, path.suffix[1:] or "png")
