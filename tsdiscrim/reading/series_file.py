"""Reading a file of series, in whichever format it is."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tsdiscrim.reading.arff import read_arff
from tsdiscrim.reading.delimited.grid import Grid
from tsdiscrim.reading.delimited.header import find_table
from tsdiscrim.reading.delimited.long import read_long
from tsdiscrim.reading.delimited.wide import read_wide
from tsdiscrim.reading.options import Column, FileOptions
from tsdiscrim.reading.recordings import Recordings, as_values
from tsdiscrim.reading.text_file import TextFile
from tsdiscrim.reading.ts import read_ts
from tsdiscrim.support.checks import check_choice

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
) -> tuple[Any, ...]:
    """Read series from delimited text (wide or long), a `.ts` file or an `.arff` file.

    Parameters
    ----------
    path : str or path
        The file.
    label_column, id_column : str or int, optional
        A heading, or a position from 0. By default they are found as docs/files.md describes.
    time_column : str or int, optional
        Naming it reads a long table, with a row for each time point.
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

    Returns
    -------
    X : (series, channel, time) array, or a list of (channel, time) arrays if lengths differ
    y : array of integers or of text, or None if the file has no labels
    ids : array of integers or of text, or None if the file has none; only with `return_ids`
    """
    options = FileOptions(label_column, id_column, time_column, labelled, header, decimal, encoding)
    recordings = read_recordings(path, options)
    if not return_ids:
        return recordings.X, recordings.labels()
    ids = None if recordings.ids is None else as_values(recordings.ids)
    return recordings.X, recordings.labels(), ids


def read_recordings(
    path: str | os.PathLike[str], options: FileOptions, classes: Sequence[object] | None = None
) -> Recordings:
    """Read as `read_series` does, keeping spellings. A model's `classes` help to find labels."""
    check_choice("decimal", options.decimal, (None, ".", ","))
    path = Path(path)
    try:
        file = TextFile.read(path, options.encoding)
        kind = _find_format(file)
        if kind == ".ts":
            recordings = read_ts(file.text(), options.labelled)
        elif kind == ".arff":
            recordings = read_arff(file.text(), options.labelled)
        elif options.time_column is None:
            recordings = read_wide(find_table(Grid.of_file(file), options), options, classes)
        else:
            recordings = read_long(find_table(Grid.of_file(file), options), options)
        if options.labelled and recordings.spellings is None:
            raise ValueError("it has no labels; in a table, name label_column (--label-column)")
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    return replace(recordings, spellings=None) if options.labelled is False else recordings


def _find_format(file: TextFile) -> str:
    if (suffix := file.path.suffix.lower()) in (".ts", ".arff"):
        return suffix
    tag = _TAG.search(file.blocks[0], endpos=20_000)
    return "" if tag is None else ".arff" if tag[1].lower() == b"relation" else ".ts"
