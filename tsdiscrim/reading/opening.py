"""From a path to the reader of its format."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.recordings import Recordings
from tsdiscrim.reading import formats
from tsdiscrim.reading.arff import read_arff
from tsdiscrim.reading.arrays import read_array, read_arrays, read_frame
from tsdiscrim.reading.assembling import read_table
from tsdiscrim.reading.clinical import read_edf, read_wfdb
from tsdiscrim.reading.delimited import read_delimited
from tsdiscrim.reading.folder import read_folder, with_fields
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.options import (
    WIDE,
    FileOptions,
)
from tsdiscrim.reading.patterns import list_files, pick_files
from tsdiscrim.reading.reading import Reading
from tsdiscrim.reading.remembering import attempts, tail_of, with_known_rate, with_pattern
from tsdiscrim.reading.table import Table
from tsdiscrim.reading.text_file import first_bytes, read_text
from tsdiscrim.reading.ts import read_ts
from tsdiscrim.reading.wav import read_wav
from tsdiscrim.support.question import Question, naming
from tsdiscrim.support.warning import ReadingWarning, warn

_OF_OPENING = ("encoding", "skip_rows", "header", "decimal", "sheet")
_ARCHIVE_FILE = re.compile(r"\w+_(TRAIN|TEST)(\.tsv|\.txt)?")
_TAG = re.compile(r"^[ \t]*@(relation|data)(\s|$)", re.IGNORECASE | re.MULTILINE)


def read_path(path: Path, options: FileOptions, expected: Expected) -> Reading:
    """Read a file or a folder, with what a pattern and a stated rate add."""
    options = with_pattern(options, path, expected)
    if path.is_dir() and (options.pattern or not _is_partitioned(path)):
        each = replace(options, labelled=options.labelled and None)
        reading = read_folder(path, each, expected, _read_one)
    else:
        reading = _read_one(path, options, expected)
        if options.pattern and (
            matched := pick_files([tail_of(path, options.pattern)], options.pattern)
        ):
            reading = with_fields(reading, matched * len(reading.X), options)

    def state(clock: Clock) -> Clock:
        if expected.sound and clock.hertz:
            return clock
        if options.rate is not None:
            return clock.at_rate(options.rate, str(path))
        return with_known_rate(clock, expected)

    return replace(reading, X=reading.X._map_clocks(state))


def _is_partitioned(folder: Path) -> bool:
    """Return whether a folder is one Parquet table in parts, rather than many recordings."""
    parts = [path for path in list_files(folder) if not Path(path).name.startswith("_")]
    in_parts = (re.fullmatch(r"([^/=]+=[^/]*/)+[^/]+|part-\d[^/]*", path) for path in parts)
    is_parquet = bool(parts) and all(path.endswith(".parquet") for path in parts)
    return is_parquet and (folder.suffix == ".parquet" or all(in_parts))


def _read_one(path: Path, options: FileOptions, expected: Expected) -> Reading:
    """Read a file as the training data were; if it was saved otherwise, as it is."""
    if _ARCHIVE_FILE.fullmatch(path.name) and not options.layout and options.time_column is None:
        is_open = options.label_column is None and options.labelled is not False
        options = replace(
            options,
            layout=WIDE,
            label_column=0 if is_open and _starts_in_number(path) else options.label_column,
        )
    errors: list[ValueError] = []
    for attempt in attempts(options, expected.layout):
        try:
            with naming(path):
                reading = _read_format(path, attempt, expected)
        except ValueError as error:
            errors.append(error)
            continue
        first = errors[0] if errors else None
        if isinstance(first, Question) and first.answers[0] == {"decimal": attempt.decimal}:
            warn(f"{first.doubt}. It is read as a decimal mark, as in training.", ReadingWarning)
        return reading
    raise errors[0]


def _starts_in_number(path: Path) -> bool:
    return bool(re.match(rb"\s*-?\d", first_bytes(path)))


def _read_format(path: Path, options: FileOptions, expected: Expected) -> Reading:
    if expected.opened is None:
        content = _open(path, options, expected)
    else:
        key = path, *(getattr(options, name) for name in _OF_OPENING)
        if key not in expected.opened:
            expected.opened[key] = _open(path, options, expected)
        content = expected.opened[key]
    match content:
        case Table():
            return read_table(content, options, expected)
        case pd.DataFrame():
            return read_frame(content, options, expected)
        case np.ndarray():
            return read_array(content, options, expected)
        case dict():
            return read_arrays(content, options, expected)
    return content


def _open(
    path: Path, options: FileOptions, expected: Expected
) -> Table | pd.DataFrame | np.ndarray | formats.Arrays | Reading:
    """Return what a file holds, before any of its columns has a role."""
    if path.suffix in (".dat", ".atr") and path.with_suffix(".hea").is_file():
        path = path.with_suffix(".hea")
    suffix = path.suffix.lower()
    is_binary = first_bytes(path).startswith(formats.BEGINNINGS.get(suffix, ()))
    match ".parquet" if path.is_dir() else suffix if is_binary else None:
        case ".npy":
            return formats.read_npy(path)
        case ".npz":
            return formats.read_npz(path)
        case ".mat":
            return formats.read_mat(path)
        case ".parquet":
            return formats.read_parquet(path)
        case ".xlsx":
            return formats.read_xlsx(path, options, expected)
        case ".edf" | ".bdf":
            return read_edf(path, options, expected)
        case ".hea":
            return read_wfdb(path, options, expected)
        case ".wav":
            samples, rate = read_wav(path, as_mono=expected.sound)
            return Reading(Recordings(samples[None], rate=rate))
    return _open_text(path, options, expected)


def _open_text(path: Path, options: FileOptions, expected: Expected) -> Table | Reading:
    text = read_text(path, options.encoding)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if re.match(r'\s*(\[\s*)?\{\s*"', text) and (document := formats.parse_json(text)):
        if isinstance(document, dict) and "payload" in document:
            return Reading(formats.read_edge_impulse(document))
        text = formats.as_json_lines(document)
    if suffix not in (".ts", ".arff") and (tag := _TAG.search(text, endpos=20_000)):
        suffix = ".arff" if tag[1].lower() == "relation" else ".ts"
    if suffix in (".ts", ".arff"):
        return (read_ts if suffix == ".ts" else read_arff)(text, options.labelled)
    return read_delimited(text, path, options, expected)
