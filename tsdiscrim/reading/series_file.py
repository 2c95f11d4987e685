"""Reading a file or a folder of series, in whichever format it is."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tsdiscrim.data.provenance import remember
from tsdiscrim.reading.arff import read_arff
from tsdiscrim.reading.binary import READERS
from tsdiscrim.reading.delimited.reader import read_table
from tsdiscrim.reading.folder import read_folder
from tsdiscrim.reading.label_file import read_label_file, with_labels
from tsdiscrim.reading.options import Column, Expected, FileOptions, Remembered
from tsdiscrim.reading.recordings import Recordings
from tsdiscrim.reading.spellings import as_values
from tsdiscrim.reading.text_file import TextFile, first_bytes
from tsdiscrim.reading.ts import read_ts
from tsdiscrim.support.checks import check_choice
from tsdiscrim.support.warning import ReadingWarning, warn

_TAG = re.compile(rb"^[ \t]*@(relation|data)(\s|$)", re.IGNORECASE | re.MULTILINE)


def read_series(
    path: str | os.PathLike[str],
    *,
    label_column: Column | None = None,
    id_column: Column | None = None,
    time_column: Column | None = None,
    labelled: bool | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    return_ids: bool = False,
    ignore_columns: Column | Sequence[Column] | None = None,
    group_column: Column | None = None,
    return_groups: bool = False,
    label_file: str | os.PathLike[str] | None = None,
    array: str | None = None,
    sheet: str | None = None,
) -> tuple[Any, ...]:
    """Read series from a file, or from a folder with a file for each recording.

    The formats are delimited text (wide or long), `.ts` and `.arff`, each also as `.gz`; `.npy`,
    `.npz`, `.mat` and `.wav`; and, with the `formats` extra, `.parquet` and `.xlsx`.

    Parameters
    ----------
    path : str or path
        The file or folder.
    label_column, id_column : str or int, optional
        A heading, or a position from 0. By default they are found as docs/files.md describes.
    time_column : str or int, optional
        Naming it reads a long table, with a row for each time point; without ids, one recording.
    labelled : bool, optional
        False says that the file has no labels; True that it must have some.
    header : bool, optional
        Whether the table has a row of headings. By default this is told from its first rows.
    decimal : {".", ","}, optional
        The decimal mark. By default it is told from the numbers.
    encoding : str, default "utf-8"
        The file's text encoding.
    return_ids : bool, default False
        Whether to return the ids too.
    ignore_columns : str, int or a sequence of them, optional
        Columns to leave out.
    group_column : str or int, optional
        The column of each series' subject or recording.
    return_groups : bool, default False
        Whether to return the groups too: those of `group_column`, or else ids that repeat.
    label_file : str or path, optional
        A file that holds the labels, one on each line.
    array, sheet : str, optional
        Which array of an `.npz` or `.mat` file holds the series, or which sheet of a workbook.

    Returns
    -------
    X : (series, channel, time) array, or a list of (channel, time) arrays if lengths differ
        Plain arrays. While series keep their values, a model matches them by the file's names.
    y : array of integers or of text, or None if the file has no labels
        If labels change within a series, a list of each series' labels at its time steps.
    ids : array of integers or of text, or None if the file has none; only with `return_ids`
    groups : likewise; only with `return_groups`
    """
    ignored = [ignore_columns] if isinstance(ignore_columns, str | int) else ignore_columns
    options = FileOptions(
        label_column=label_column,
        id_column=id_column,
        time_column=time_column,
        group_column=group_column,
        ignore_columns=() if ignored is None else tuple(ignored),
        labelled=labelled,
        header=header,
        decimal=decimal,
        encoding=encoding,
        label_file=None if label_file is None else os.fspath(label_file),
        array=array,
        sheet=sheet,
    )
    found = read_recordings(path, options)
    if found.steps is not None:
        warn(
            f"{path}: {found.steps.first_change}, so y holds a label for each time step, as a "
            "SlidingClassifier (--window) takes them.",
            ReadingWarning,
        )
    wanted = [found.ids] * return_ids + [found.groups_or_ids] * return_groups
    remember(found.rows, found.names)
    return found.rows, found.labels(), *(None if own is None else as_values(own) for own in wanted)


def read_recordings(
    path: str | os.PathLike[str], options: FileOptions, expected: Expected | None = None
) -> Recordings:
    """Read as `read_series` does, keeping the spellings and saying where they came from."""
    check_choice("decimal", options.decimal, (None, ".", ","))
    path, expected = Path(path), expected or Expected()
    own = replace(options, labelled=False) if options.label_file else options
    if path.is_dir():
        each = replace(own, labelled=own.labelled and None), replace(expected, recording=True)
        found = read_folder(path, lambda file: _read_as_remembered(file, *each))
    else:
        found = _read_as_remembered(path, own, expected)
    try:
        if options.label_file:
            labels = read_label_file(Path(options.label_file), options.encoding or "utf-8")
            found = with_labels(found, labels, str(options.label_file))
        if options.labelled and not found.is_labelled:
            raise ValueError(
                "it has no labels; in a table, name label_column (--label-column); or name a file "
                "of them (label_file, --label-file); in a folder, give each class a subfolder"
            )
        if options.group_column is not None and found.groups is None and not expected.classes:
            raise ValueError("it has no columns, so none can hold the groups (--group-column)")
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    return replace(found, spellings=None, steps=None) if options.labelled is False else found


def _read_as_remembered(path: Path, options: FileOptions, expected: Expected) -> Recordings:
    """Read a file by the user's options; if they do not do, add how the training file was saved."""
    try:
        return _read_file(path, options, expected)
    except ValueError:
        if expected.remembered is None:
            raise
        saved = expected.remembered.options
        form = FileOptions(
            decimal=saved.decimal, encoding=saved.encoding, array=saved.array, sheet=saved.sheet
        )
        if options.over(form) == options:
            raise
    return _read_file(path, options.over(form), expected)


def _read_file(path: Path, options: FileOptions, expected: Expected) -> Recordings:
    try:
        beginnings, read_binary = READERS.get(path.suffix.lower(), ((), None))
        if read_binary is not None and first_bytes(path).startswith(beginnings):
            return read_binary(path, options, expected)
        file = TextFile.read(path, options.encoding or "utf-8")
        kind = _find_format(file)
        if kind == ".ts":
            found = read_ts(file.text(), options.labelled)
        elif kind == ".arff":
            found = read_arff(file.text(), options.labelled)
        else:
            return read_table(file, options, expected)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    return replace(found, remembered=Remembered(FileOptions(encoding=options.encoding)))


def _find_format(file: TextFile) -> str:
    if (suffix := Path(file.path.name.lower().removesuffix(".gz")).suffix) in (".ts", ".arff"):
        return suffix
    tag = _TAG.search(file.blocks[0], endpos=20_000)
    return "" if tag is None else ".arff" if tag[1].lower() == b"relation" else ".ts"
