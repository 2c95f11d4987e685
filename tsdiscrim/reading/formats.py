"""Binary formats, as tables or arrays. Libraries read them, and nothing is unpickled."""

import datetime
import io
import math
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import loadmat, wavfile, whosmat

from tsdiscrim.reading.header import find_header, headings_of
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.table import HEAD_COLUMNS, HEAD_ROWS, Table, spell
from tsdiscrim.support.checks import MAX_FILE_BYTES, MAX_FILE_CELLS, check_size, check_unpacked_size
from tsdiscrim.support.text import fold, listed
from tsdiscrim.support.warning import ReadingWarning, warn

BEGINNINGS = {
    ".npy": (b"\x93NUMPY",),
    ".npz": (b"PK",),
    ".mat": (b"MATLAB", b"\0\0"),
    ".wav": (b"RIFF", b"RIFX", b"RF64"),
    ".parquet": (b"PAR1",),
    ".xlsx": (b"PK",),
}
"""How a file with each suffix begins. Text may go by any suffix."""
Arrays = dict[str, Callable[[], np.ndarray]]
"""A file's arrays by name, each read when it is asked for."""
_SPARSEST = 1_000_000  # empty cells in a sheet, beyond ten for each filled one


def read_npy(path: Path) -> np.ndarray:
    """Map an array, which may be larger than memory."""
    with _reading_as(".npy"):
        return np.load(path, mmap_mode="r", allow_pickle=False)


def read_npz(path: Path) -> Arrays:
    """List the arrays of an archive."""

    def read(name: str) -> np.ndarray:
        with _reading_as(".npz"), zipfile.ZipFile(path) as archive, archive.open(name) as file:
            is_first_version = np.lib.format.read_magic(file) == (1, 0)
            read_header = getattr(np.lib.format, f"read_array_header_{2 - is_first_version}_0")
            check_size("its number of cells", math.prod(read_header(file)[0]), MAX_FILE_CELLS)
            file.seek(0)
            return np.lib.format.read_array(file, allow_pickle=False)

    with _reading_as(".npz"), zipfile.ZipFile(path) as archive:
        check_unpacked_size(archive)
        return {name.removesuffix(".npy"): partial(read, name) for name in archive.namelist()}


def read_mat(path: Path) -> Arrays:
    """List the variables of a MATLAB file up to version 7."""

    def read(name: str, shape: tuple[int, ...]) -> np.ndarray:
        check_size(f"the number of cells of {name!r}", math.prod(shape), MAX_FILE_CELLS)
        with _reading_as(".mat"):
            array = np.asarray(loadmat(path, variable_names=[name])[name])
        if array.dtype == object and all(np.size(cell) == 1 for cell in array.flat):
            array = np.array([np.asarray(cell).item() for cell in array.flat])  # a cell array
        return array.ravel() if array.ndim == 2 and 1 in array.shape else array  # it has no vectors

    with _reading_as(".mat (up to version 7: in MATLAB, save with -v7)"):
        return {name: partial(read, name, shape) for name, shape, _ in whosmat(path)}


def read_wav(path: Path, as_mono: bool) -> tuple[np.ndarray, int]:
    """Return (channel, time) samples on a scale from -1 to 1 whatever their bits, and the rate.

    `as_mono` averages the channels, in 32 bits, so that long sound takes little memory.
    """
    check_size("its size in bytes", path.stat().st_size, MAX_FILE_BYTES)
    with _reading_as(".wav"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Chunk")  # tags
        warnings.filterwarnings("error", "Reached EOF")
        rate, samples = wavfile.read(_with_sizes(path))
    samples = np.atleast_2d(samples.T)
    stored = samples.dtype
    if as_mono:
        samples = samples.mean(axis=0, keepdims=True, dtype=np.float32)
    if stored.kind in "iu":
        samples = samples if as_mono else samples.astype(np.float64)
        samples /= 2.0 ** (8 * stored.itemsize - 1)
        samples -= stored.kind == "u"
    elif (peak := max(samples.max(initial=0), -samples.min(initial=0))) > 2:
        warn(
            f"Its samples reach {peak:g}, far beyond the usual -1 to 1, and are not scaled.",
            ReadingWarning,
        )
    return samples, rate


def _with_sizes(path: Path) -> Path | io.BytesIO:
    """Fill in the sizes that a recorder writes last, and not at all if it is cut off."""
    with path.open("rb") as file:
        top = file.read(4096)
    start = top.find(b"data") + 8
    is_unset = top[start - 4 : start] in (b"\0" * 4, b"\xff" * 4)
    if not (top.startswith(b"RIFF") and is_unset and path.stat().st_size > start > 8):
        return path
    warn(
        "Its header gives no size, as if the recording was cut off; all of it is read.",
        ReadingWarning,
    )
    content = bytearray(path.read_bytes())
    frame_size = int.from_bytes(top[top.find(b"fmt ") + 20 :][:2], "little")
    size = (len(content) - start) // frame_size * frame_size
    content[4:8] = (start + size - 8).to_bytes(4, "little")
    content[start - 4 : start] = size.to_bytes(4, "little")
    return io.BytesIO(content)


def read_parquet(path: Path) -> pd.DataFrame:
    """Read a file or a partitioned folder. An index becomes columns, unless it numbers the rows."""
    with _reading_as(".parquet"):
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
    with _reading_as(".xlsx"), zipfile.ZipFile(path) as archive:
        check_unpacked_size(archive)
    rows, faults = _read_sheet(path, options.sheet)
    lines, cells = list(rows), list(rows.values())
    head = [list(map(spell, row[:HEAD_COLUMNS])) for row in cells[:HEAD_ROWS]]
    header = find_header(head, lines, options, expected)
    data, lines = cells[header.n_rows :], lines[header.n_rows :]
    widths = list(map(len, data))
    width = max(widths)
    if len(data) * width > 10 * sum(widths) + _SPARSEST:
        line = lines[int(np.argmax(widths))]
        raise ValueError(f"line {line} has a stray cell in column {width - 1}; remove it")
    table = Table.of_frame(pd.DataFrame([[*row, *[None] * (width - len(row))] for row in data]))
    table.lines, table.head = np.array(lines), head[header.n_rows :]
    table.faults = {column: fault for (line, column), fault in faults.items() if line >= lines[0]}
    if header.headings_row is not None:
        table.headings = headings_of(list(map(spell, cells[header.headings_row])), table.head)
    table.units = [] if header.units_row is None else head[header.units_row]
    return table


def _read_sheet(
    path: Path, name: str | None
) -> tuple[dict[int, list[Any]], dict[tuple[int, int], str]]:
    """Return the rows that are not empty by their lines, and what is wrong with which cells."""

    def read_cells(data_only: bool) -> Iterator[tuple[Any, ...]]:
        with _reading_as(".xlsx"):
            from openpyxl import load_workbook

            book = load_workbook(path, read_only=True, data_only=data_only)
        with closing(book):
            sheet = book[pick(book.sheetnames, name, "sheets", "sheet, --sheet")]
            sheet.reset_dimensions()  # or one far cell would pad every row
            with _reading_as(".xlsx"):
                yield from sheet.iter_rows()

    rows, faults, valueless = {}, {}, set()
    for line, cells in enumerate(read_cells(data_only=True), 1):
        values = [cell.value for cell in cells]
        for column, cell in enumerate(cells):
            if cell.data_type == "e" and cell.value != "#N/A":
                faults[line, column] = f"cell {cell.coordinate} holds the error {cell.value}"
            elif cell.value is None and cell.data_type == "n" and hasattr(cell, "coordinate"):
                valueless.add((line, column))
            elif isinstance(cell.value, datetime.timedelta):
                values[column] = pd.Timedelta(cell.value)
        while values and not spell(values[-1]):
            values.pop()
        if values:
            rows[line] = values
    for line, cells in enumerate(read_cells(data_only=False) if valueless else (), 1):
        for column, cell in enumerate(cells):
            if (line, column) in valueless and cell.data_type == "f":
                raise ValueError(
                    f"cell {cell.coordinate} holds a formula without a value; open the workbook "
                    "in a spreadsheet program and save it"
                )
    return rows, dict(reversed(faults.items()))


def pick(names: Sequence[str], wanted: str | None, kind: str, option: str) -> str:
    """Return the one of a file's arrays or sheets that is wanted, in any letter case."""
    if wanted is None and len(names) == 1:
        return names[0]
    for name in sorted(names, key=lambda name: name != wanted):
        if wanted is not None and fold(name) == fold(wanted):
            return name
    lack = "" if wanted is None else f", and none called {wanted!r}"
    raise ValueError(f"it has the {kind} {listed(names, 30) or 'none'}{lack}; pick one ({option})")


@contextmanager
def _reading_as(kind: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"Reading {kind} needs the formats extra. In the project's folder, run: "
            'pip install ".[formats]"'
        ) from error
    except Exception as error:  # damage surfaces in each library in many ways
        raise ValueError(f"it cannot be read as {kind}: {error}") from error
