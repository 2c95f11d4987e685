"""Binary formats, as tables or arrays. Libraries read them, and nothing is unpickled."""

import json
import math
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import loadmat, whosmat

from tsdiscrim.data.recordings import Recordings
from tsdiscrim.reading.header import find_header
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.table import HEAD_ROWS, Table, spell
from tsdiscrim.support.checks import (
    MAX_FILE_BYTES,
    MAX_FILE_CELLS,
    MAX_SHEET_BYTES,
    MAX_SHEET_CELLS,
    check_size,
    check_unpacked_size,
)
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import fold, listed

BEGINNINGS = {
    ".npy": (b"\x93NUMPY",),
    ".npz": (b"PK",),
    ".mat": (b"MATLAB", b"\0\0"),
    ".wav": (b"RIFF", b"RIFX", b"RF64"),
    ".parquet": (b"PAR1",),
    ".xlsx": (b"PK",),
    ".edf": (b"0   ",),
    ".bdf": (b"\xffBIOSEMI",),
    ".hea": (b"",),
}
"""How a file with each suffix begins. Text may go by any suffix."""
Arrays = dict[str, Callable[[], np.ndarray]]
"""A file's arrays by name, each read when it is asked for."""
_BARE_FORMULA = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(<v ?/>|<v></v>|</c>)'
)
_SPARSEST = 1_000_000  # empty cells in a sheet, beyond ten for each filled one


def read_npy(path: Path) -> np.ndarray:
    """Map an array, which may be larger than memory."""
    with reading_as(".npy"):
        return np.load(path, mmap_mode="r", allow_pickle=False)


def read_npz(path: Path) -> Arrays:
    """List the arrays of an archive."""

    def read(name: str) -> np.ndarray:
        with reading_as(".npz"), zipfile.ZipFile(path) as archive, archive.open(name) as file:
            is_first_version = np.lib.format.read_magic(file) == (1, 0)
            read_header = getattr(np.lib.format, f"read_array_header_{2 - is_first_version}_0")
            check_size("its number of cells", math.prod(read_header(file)[0]), MAX_FILE_CELLS)
            file.seek(0)
            return np.lib.format.read_array(file, allow_pickle=False)

    with reading_as(".npz"), zipfile.ZipFile(path) as archive:
        check_unpacked_size(archive)
        return {name.removesuffix(".npy"): partial(read, name) for name in archive.namelist()}


def read_mat(path: Path) -> Arrays:
    """List the variables of a MATLAB file up to version 7."""

    def read(name: str, shape: tuple[int, ...]) -> np.ndarray:
        check_size(f"the number of cells of {name!r}", math.prod(shape), MAX_FILE_CELLS)
        with reading_as(".mat"):
            array = np.asarray(loadmat(path, variable_names=[name])[name])
        if array.dtype == object and all(np.size(cell) == 1 for cell in array.flat):
            array = np.array([np.asarray(cell).item() for cell in array.flat])  # a cell array
        return array.ravel() if array.ndim == 2 and 1 in array.shape else array  # it has no vectors

    with reading_as(".mat (up to version 7: in MATLAB, save with -v7)"):
        return {name: partial(read, name, shape) for name, shape, _ in whosmat(path)}


def parse_json(text: str) -> Any:
    """Return the one value that a text holds; or None if it holds one on each line."""
    first, _, rest = text.lstrip().partition("\n")
    if first.startswith("{") and rest.lstrip().startswith("{"):
        return None
    with reading_as("JSON"):
        return json.loads(text)


def as_json_lines(document: Any) -> str:
    """Return a list of objects with one on each line."""
    if isinstance(document, dict):
        raise ValueError(
            "it is one JSON object; a table needs a list of objects, or an object on each line"
        )
    return "\n".join(map(json.dumps, document))


def read_edge_impulse(document: dict[str, Any]) -> Recordings:
    """Read a sample in Edge Impulse's data acquisition format."""
    with reading_as("Edge Impulse's JSON, with a payload of sensors, values and interval_ms"):
        payload = document["payload"]
        names = [sensor["name"] for sensor in payload["sensors"]]
        values = np.array(payload["values"], float)
        values = values.reshape(len(values), -1)
        if values.shape[1] != len(names):
            raise ValueError(f"its rows have {values.shape[1]} values, for {len(names)} sensors")
        return Recordings(values.T[None], channels=names, rate=1000 / payload["interval_ms"])


def read_parquet(path: Path) -> pd.DataFrame:
    """Read a file or a partitioned folder. An index becomes columns, unless it numbers the rows."""
    with reading_as(".parquet"):
        from pyarrow import dataset

        parts = [part.metadata for part in dataset.dataset(path).get_fragments()]
        groups = [part.row_group(n) for part in parts for n in range(part.num_row_groups)]
        values = (group.column(n).num_values for group in groups for n in range(group.num_columns))
        check_size("its number of cells", sum(values), MAX_FILE_CELLS)
        check_size(
            "its unpacked size in bytes", sum(g.total_byte_size for g in groups), MAX_FILE_BYTES
        )
        frame = pd.read_parquet(path)
    if frame.index.names == [None] and frame.index.dtype.kind in "mM":
        frame = frame.rename_axis("time")
    return frame.reset_index(drop=not any(frame.index.names))


def read_xlsx(path: Path, options: FileOptions, expected: Expected) -> Table:
    """Return the table on one sheet, below any title and header."""
    rows = _read_sheet(path, options.sheet, options.skip_rows or 0)
    lines, cells = list(rows), list(rows.values())
    head = [list(map(spell, row)) for row in cells[:HEAD_ROWS]]
    header = find_header(head, lines, options, expected)
    data, lines = cells[header.n_rows :], lines[header.n_rows :]
    widths = list(map(len, data))
    if len(data) * max(widths) > 10 * sum(widths) + _SPARSEST:
        line = lines[int(np.argmax(widths))]
        raise ValueError(f"line {line} has a stray cell in column {max(widths) - 1}; remove it")
    table = Table.of_frame(pd.DataFrame(data), header.headings)
    table.counts_days = True
    return replace(table, lines=np.array(lines), head=head[header.n_rows :], units=header.units)


def _read_sheet(path: Path, name: str | None, n_skipped: int) -> dict[int, list[Any]]:
    """Return the rows that are not empty, by their lines."""
    with reading_as(".xlsx"), zipfile.ZipFile(path) as archive:
        from openpyxl import load_workbook

        size = sum(member.file_size for member in archive.infolist())
        check_size("its unpacked size in bytes", size, MAX_SHEET_BYTES, "Save it as CSV.")
        book = load_workbook(path, read_only=True, data_only=True)
    with closing(book):
        sheet = book[pick(book.sheetnames, name, "sheet")]
        sheet.reset_dimensions()  # or one far cell would pad every row
        rows, n_cells = {}, 0
        with reading_as(".xlsx"), zipfile.ZipFile(path) as archive:
            if bare := _BARE_FORMULA.search(archive.read(sheet._worksheet_path)):
                raise ValueError(
                    f"cell {bare[1].decode()} holds a formula without a value; open the workbook "
                    "in a spreadsheet program and save it"
                )
            for line, cells in enumerate(sheet.iter_rows(values_only=True), 1):
                check_size("its number of cells", n_cells := n_cells + len(cells), MAX_SHEET_CELLS)
                used = max(
                    (at + 1 for at, cell in enumerate(cells) if cell not in (None, "")), default=0
                )
                if used and line > n_skipped:
                    rows[line] = list(cells[:used])
    return rows


def pick(names: Sequence[str], wanted: str | None, option: str) -> str:
    """Return the one of a file's arrays or sheets that an option wants, in any letter case."""
    if wanted is None and len(names) == 1:
        return names[0]
    for name in sorted(names, key=lambda name: name != wanted):
        if wanted is not None and fold(name) == fold(wanted):
            return name
    lack = "" if wanted is None else f", and none called {wanted!r}"
    kind = "sheets" if option == "sheet" else "arrays"
    raise Question(
        f"it has the {kind} {listed(names, 30)}{lack}", *({option: n} for n in names[:5])
    )


@contextmanager
def reading_as(kind: str) -> Iterator[None]:
    """Turn whatever a library raises into an error of input."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"Reading {kind} needs the formats extra. In the project's folder, run: "
            'pip install ".[formats]"'
        ) from error
    except Exception as error:  # damage surfaces in each library in many ways
        raise ValueError(f"it cannot be read as {kind}: {error}") from error
