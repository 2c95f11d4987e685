"""Binary formats. NumPy, SciPy and pandas read them, and nothing is unpickled."""

import math
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import io

from tsdiscrim.data.containers import check_shape
from tsdiscrim.reading.delimited.reader import read_table
from tsdiscrim.reading.label_file import spell_values, with_labels
from tsdiscrim.reading.options import Expected, FileOptions, Remembered
from tsdiscrim.reading.recordings import Recordings
from tsdiscrim.reading.text_file import TextFile
from tsdiscrim.support.checks import MAX_FILE_BYTES, MAX_FILE_CELLS, check_size, check_unpacked_size
from tsdiscrim.support.text import fold, listed

Reader = Callable[[Path, FileOptions, Expected], Recordings]


def read_npy(path: Path, options: FileOptions, expected: Expected) -> Recordings:
    """Map an array, which may be larger than memory."""
    with _reading_as(".npy"):
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    # A map keeps its file open, and a folder has more files than a process may.
    return Recordings(_as_series(np.array(array) if expected.recording else array, expected))


def read_npz(path: Path, options: FileOptions, expected: Expected) -> Recordings:
    """Read the series, and any labels, from the arrays of an archive."""
    with _reading_as(".npz"):
        archive = np.load(path, allow_pickle=False)

    def read(name: str) -> np.ndarray:
        with _reading_as(".npz"):
            return archive[name]

    with archive:
        check_unpacked_size(archive.zip)
        return _read_arrays(archive.files, read, options, expected)


def read_mat(path: Path, options: FileOptions, expected: Expected) -> Recordings:
    """Read the series, and any labels, from the variables of a MATLAB file up to version 7."""
    with _reading_as(".mat (up to version 7: in MATLAB, save with -v7)"):
        shapes = {name: shape for name, shape, _ in io.whosmat(path)}

    def read(name: str) -> np.ndarray:
        check_size(f"the number of cells of {name!r}", math.prod(shapes[name]), MAX_FILE_CELLS)
        with _reading_as(".mat"):
            array = np.asarray(io.loadmat(path, variable_names=[name])[name])
        if array.dtype == object and all(np.size(cell) == 1 for cell in array.flat):
            array = np.array([np.asarray(cell).item() for cell in array.flat])  # a cell array
        return array.ravel() if array.ndim == 2 and 1 in array.shape else array  # it has no vectors

    return _read_arrays(list(shapes), read, options, expected)


def read_wav(path: Path, options: FileOptions, expected: Expected) -> Recordings:
    """Read one recording, on a scale from -1 to 1 whatever its bits a sample."""
    check_size("its size in bytes", path.stat().st_size, MAX_FILE_BYTES)
    with _reading_as(".wav"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Chunk")  # tags
        warnings.filterwarnings("error", "Reached EOF")
        rate, samples = io.wavfile.read(path)
    samples = np.atleast_2d(samples.T)[None]
    check_shape(samples.shape)
    if samples.dtype.kind in "iu":
        half = 2.0 ** (8 * samples.dtype.itemsize - 1)
        samples = samples / half - (samples.dtype.kind == "u")
    return Recordings(samples, rate=float(rate))


def read_parquet(path: Path, options: FileOptions, expected: Expected) -> Recordings:
    """Read a table by the rules of delimited text."""
    with _reading_as(".parquet"):
        from pyarrow import parquet

        layout = parquet.read_metadata(path)
    check_size("its number of cells", layout.num_rows * layout.num_columns, MAX_FILE_CELLS)
    unpacked = sum(layout.row_group(n).total_byte_size for n in range(layout.num_row_groups))
    check_size("its unpacked size in bytes", unpacked, MAX_FILE_BYTES)
    with _reading_as(".parquet"):
        frame = pd.read_parquet(path)
    frame = frame.reset_index() if any(frame.index.names) else frame
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("float32"), "float64"))
    text = TextFile.of_frame(path, frame, header=True)
    found = read_table(text, replace(options, header=True), expected)
    remembered = replace(found.remembered.options, header=None)
    return replace(found, remembered=replace(found.remembered, options=remembered))


def read_xlsx(path: Path, options: FileOptions, expected: Expected) -> Recordings:
    """Read one sheet by the rules of delimited text."""
    with _reading_as(".xlsx"):
        archive = zipfile.ZipFile(path)
    with archive:
        check_unpacked_size(archive)
    with _reading_as(".xlsx"):
        book = pd.ExcelFile(path, engine="openpyxl")
    with book:
        sheet = _pick(list(map(str, book.sheet_names)), options.sheet, "sheets", "sheet, --sheet")
        with _reading_as(".xlsx"):
            frame = pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False)
    return read_table(TextFile.of_frame(path, frame, header=False), options, expected)


READERS: dict[str, tuple[tuple[bytes, ...], Reader]] = {
    ".npy": ((b"\x93NUMPY",), read_npy),
    ".npz": ((b"PK",), read_npz),
    ".mat": ((b"MATLAB", b"\0\0"), read_mat),
    ".wav": ((b"RIFF", b"RIFX", b"RF64"), read_wav),
    ".parquet": ((b"PAR1",), read_parquet),
    ".xlsx": ((b"PK",), read_xlsx),
}
"""By suffix: how such a file begins, and its reader. Text may go by any suffix."""


def _read_arrays(
    names: Sequence[str],
    read: Callable[[str], np.ndarray],
    options: FileOptions,
    expected: Expected,
) -> Recordings:
    """Read the arrays X and y, or those that the options name in place of columns."""
    by_fold = {fold(name): name for name in names}
    known = options.over(expected.remembered.options) if expected.remembered else options
    roles = {}
    for role, option in (("labels", "label"), ("ids", "id"), ("groups", "group")):
        given, remembered = (getattr(o, f"{option}_column") for o in (options, known))
        if given is not None:
            roles[role] = _pick(names, str(given), "arrays", f"{option}_column, --{option}-column")
        elif usual := by_fold.get(
            fold(str(remembered)), by_fold.get("y") if role == "labels" else None
        ):
            roles[role] = usual
    if len(names) == 1 or options.array == roles.get("labels"):
        roles.pop("labels", None)  # the signal itself is called y
    rest = [name for name in names if name not in roles.values()]
    name = _pick(rest, options.array or ("X" if "X" in rest else None), "arrays", "array, --array")
    found = Recordings(_as_series(read(name), expected), remembered=Remembered(options))
    for role in roles.keys() - {"labels"}:
        if len(values := spell_values(read(roles[role]).ravel())) != len(found.rows):
            raise ValueError(
                f"{roles[role]!r} has {len(values)} {role} for {len(found.rows)} series"
            )
        origins = found.origins | {role: f"array {roles[role]!r}"}
        found = replace(found, **{role: values}, origins=origins)  # type: ignore[arg-type]
    if "labels" not in roles or options.labelled is False:
        return found
    return with_labels(found, read(roles["labels"]), f"array {roles['labels']!r}")


def _pick(names: Sequence[str], wanted: str | None, kind: str, option: str) -> str:
    if wanted is None and len(names) == 1:
        return names[0]
    for name in sorted(names, key=lambda name: name != wanted):
        if wanted is not None and fold(name) == fold(wanted):
            return name
    lack = "" if wanted is None else f", and none called {wanted!r}"
    raise ValueError(f"it has the {kind} {listed(names, 30) or 'none'}{lack}; pick one ({option})")


def _as_series(array: np.ndarray, expected: Expected) -> np.ndarray:
    """Return (series, channel, time). A matrix has a series in each row, or is one recording."""
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf":
        raise ValueError("its series must be an array of real numbers")
    n_channels = expected.n_channels or 1
    if array.ndim == 1:
        array = array[None]
    elif array.ndim == 2 and (expected.recording or 1 < n_channels in array.shape):
        is_time_first = len(array) > array.shape[1] and len(array) != n_channels
        array = (array.T if is_time_first else array)[None]
    check_shape(array.shape)
    return array[:, None] if array.ndim == 2 else array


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
