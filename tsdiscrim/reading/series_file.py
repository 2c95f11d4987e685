"""Reading a file or a folder of series, in whichever format it is."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from tsdiscrim.data.shapes import stack
from tsdiscrim.reading.label_file import apply_label_file, claims, read_label_file
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.one_rate import at_one_rate
from tsdiscrim.reading.opening import read_path
from tsdiscrim.reading.options import KINDS, LONG, RECORDING, TIME_UNIT_NAMES, Column, FileOptions
from tsdiscrim.reading.reading import Reading
from tsdiscrim.reading.remembering import OF_VALUES, complete, stated_options
from tsdiscrim.reading.spellings import (
    as_values,
    missing_numbers,
    query_twins,
    refuse_twin_markers,
    unify_accents,
)
from tsdiscrim.support.checks import MAX_RECORDING, check_choice, check_integer, check_rate
from tsdiscrim.support.question import Question, naming
from tsdiscrim.support.text import fold, listed
from tsdiscrim.support.warning import ReadingWarning, warn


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
    layout: str | None = None,
    pattern: str | None = None,
    keep_columns: Column | Sequence[Column] | None = None,
    captures: bool = False,
    rate: float | None = None,
    resample: float | None = None,
    skip_rows: int | None = None,
    time_format: str | None = None,
    time_unit: str | None = None,
    missing: str | float | Sequence[str | float] = (),
    rename_labels: Mapping[Any, Any] | None = None,
    channel_column: Column | None = None,
) -> tuple[Any, ...]:
    """Read series from a file, or from a folder with a file for each recording.

    The formats are delimited text (wide or long), JSON lines, `.ts` and `.arff`, each also as
    `.gz`; `.npy`, `.npz`, `.mat`, `.wav` and Edge Impulse's `.json`; and, with the `formats`
    extra, `.parquet`, `.xlsx`, `.edf`, `.bdf` and WFDB's `.hea`.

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
        A file of labels: one on each line; or a table with a `file` column, or with `start` and
        `stop`; or an Audacity label track.
    array, sheet : str, optional
        Which array of an `.npz` or `.mat` file holds the series, or which sheet of a workbook.
    layout : {"wide", "long", "recording"}, optional
        Whether a row is a series, a time step of one of several, or a time step of the only one.
    pattern : str, optional
        The paths within a folder, with `{label}`, `{group}`, `{id}` and `*`; none spans a `/`.
    keep_columns : str, int or a sequence of them, optional
        Columns that are channels, though they look like clocks.
    captures : bool, default False
        Whether empty lines part a log into series.
    rate : float, optional
        The sampling rate in Hz, if no clock says. With it, intervals are in seconds.
    resample : float, optional
        A rate in Hz to bring all series to, with the labels of their steps.
    skip_rows : int, optional
        The number of lines to leave out at the top.
    time_format : str, optional
        How the clock spells dates, in the codes of `strptime`.
    time_unit : {"s", "ms", "us", "ns", "min", "h", "d", "rows"}, optional
        The unit of a clock that is numbers; without a clock, that of intervals.
    missing : str, number or a sequence of them, optional
        What else means no value, such as "unavailable" or -999; or in one channel, as "temp=0".
    rename_labels : dict, optional
        New spellings of some labels. One that is renamed to itself is kept apart from its like.
    channel_column : str or int, optional
        In a table of tag, time and value, the column of tags. Each tag becomes a channel, and the
        options for columns may name tags too. "room+field" joins two columns to one name.

    Returns
    -------
    X : Recordings
        The series, with their names, clocks, ids and groups.
    y : array of integers or of text, or None if the file has no labels
        If labels change within a series, a list of each series' labels at its time steps.
    ids : array of integers or of text, or None if the file has none; only with `return_ids`
    groups : likewise; only with `return_groups`
    """
    given = {name: value for name, value in locals().items() if name in FileOptions.__annotations__}
    options = replace(
        FileOptions(**given),
        ignore_columns=_as_tuple(ignore_columns),
        keep_columns=_as_tuple(keep_columns),
        label_file=None if label_file is None else os.fspath(label_file),
        missing=tuple(map(str, _as_tuple(missing))),
        rename_labels={str(old): str(new) for old, new in (rename_labels or {}).items()},
    )
    reading = read_file(path, options)
    with naming(path):
        X, y = reading.X, reading.targets()
    keys = []
    if return_ids:
        keys.append(X.ids)
    if return_groups:
        keys.append(X.groups)
    return X, y.to_list() if reading.first_change else y, *keys


def _as_tuple(given: Any) -> tuple[Any, ...]:
    return (given,) if isinstance(given, str | Real) else tuple(() if given is None else given)


def read_file(
    path: str | os.PathLike[str], options: FileOptions, expected: Expected | None = None
) -> Reading:
    """Read as `read_series` does, keeping the spellings and the layout."""
    check_choice("decimal", options.decimal, (None, ".", ","))
    check_choice("layout", options.layout, (None, *KINDS))
    check_rate(options.rate)
    check_rate(options.resample)
    check_choice("time_unit", options.time_unit, (None, *TIME_UNIT_NAMES))
    check_integer("skip_rows", options.skip_rows or 0, 0, MAX_RECORDING)
    path, expected = Path(path), expected or Expected()
    options = complete(options, expected.layout, OF_VALUES)
    if options.label_file is None:
        reading = read_path(path, options, expected)
    else:
        reading = _read_with_label_file(path, Path(options.label_file), options, expected)
    with naming(path):
        if options.channel_column is not None and reading.layout.tags is None:
            raise ValueError("it is no table, so no column can hold tags (--channel-column)")
        if options.labelled and reading.labels is None:
            raise ValueError(
                "it has no labels; name their column (label_column, --label-column), a file of "
                "them (label_file, --label-file), or their place in the files' names (pattern, "
                '--pattern "{label}_*")'
            )
        if options.group_column is not None and reading.X.groups is None and not expected.classes:
            raise ValueError("it has no columns, so none can hold the groups (--group-column)")
        if expected.n_channels is None:
            _query_constant_channels(reading, options)
            _check_named_markers(reading, options)
        reading = at_one_rate(_without_missing(reading, options), path, options, expected)
    if options.labelled is False:
        reading = replace(reading, labels=None, first_change="")
    reading = reading.renamed(options.rename_labels)
    reading = reading.renamed(unify_accents(reading.spellings, expected.classes or ()))
    with naming(path):
        query_twins(
            reading.spellings,
            expected.classes or (),
            [old for old, new in options.rename_labels.items() if old == new],
        )

    usual, _ = reading.X._compare_rates()
    layout = replace(reading.layout, rate=usual and usual[1], form=stated_options(options))
    keys = {name: getattr(reading.X, name) for name in ("ids", "groups")}
    typed = {name: as_values(spelt) for name, spelt in keys.items() if spelt is not None}
    return replace(reading, X=reading.X._replace(**typed, reading=layout.to_json()), layout=layout)


def _without_missing(reading: Reading, options: FileOptions) -> Reading:
    """Blank the numbers that are stated to mean no value."""
    reading = replace(reading, missing=options.missing)
    names = reading.X.channels or list(map(str, range(reading.X.n_channels)))
    refuse_twin_markers(options.missing, names)
    units = reading.layout.units
    markers = [missing_numbers(options.missing, name, units.get(fold(name), "")) for name in names]
    if not any(markers) or reading.layout.tags:  # whose readings were blanked before they met
        return reading
    rows = [
        np.where(list(map(np.isin, series, markers)), np.nan, series) for series in reading.X.values
    ]
    return replace(reading, X=reading.X._replace(values=stack(rows)))


def _check_named_markers(reading: Reading, options: FileOptions) -> None:
    """Tell of the like of temp=0, if temp is neither a channel nor a column of qualities."""
    layout = reading.layout
    channels = reading.X.channels or list(map(str, range(reading.X.n_channels)))
    qualities = [layout.headings[quality.column] for quality in layout.qualities]
    qualities += [str(quality.column) for quality in layout.qualities]
    known = set(map(fold, [*channels, *qualities, *(layout.tags.good if layout.tags else ())]))
    for word in options.missing:
        if (name := word.rpartition("=")[0]) and fold(name) not in known:
            warn(
                f"No channel or quality is called {name!r}, so only a cell that says {word!r} is "
                f"missing. The channels are {listed(channels)}.",
                ReadingWarning,
            )


def _query_constant_channels(reading: Reading, options: FileOptions) -> None:
    """Ask about a column that has one value in each series, as a subject's number has."""
    X, layout = reading.X, reading.layout
    if (
        layout.kind not in (LONG, RECORDING)
        or len(X) < 2
        or X.n_channels < 2
        or X.lengths.max() < 2
    ):
        return
    is_constant = np.all([(series == series[:, :1]).all(axis=1) for series in X.values], axis=0)
    kept = {fold(str(column)) for column in options.keep_columns}
    for channel in np.flatnonzero(is_constant):
        name = X.channels[channel] if X.channels else layout.samples[channel]
        is_kept = kept & {fold(str(name)), str(layout.samples[channel])}
        if not is_kept and len({series[channel, 0] for series in X.values}) > 1:
            roles = [role for role in ("group", "label") if role not in layout.columns]
            raise Question(
                f"column {name!r} is constant in every series, like a subject's number or a label",
                *({f"{role}_column": name} for role in roles),
                *({f"{what}_columns": (name,)} for what in ("ignore", "keep")),
            )


def _read_with_label_file(
    path: Path, label_path: Path, options: FileOptions, expected: Expected
) -> Reading:
    with naming(f"the label file {label_path}"):
        labels = read_label_file(label_path, options)
    data_options = replace(
        options,
        labelled=False,
        label_column=None if claims(labels, options, "label") else options.label_column,
        group_column=None if claims(labels, options, "group") else options.group_column,
    )
    is_by_intervals = {"start", "onset", "begin"} & {key[:5] for key in getattr(labels, "keys", ())}
    if is_by_intervals and not options.layout and not path.is_dir():
        data_options = replace(data_options, layout=RECORDING)
    reading = read_path(path, data_options, expected)
    if not reading.paths and reading.X.ids is None and len(reading.X) == 1:
        reading = replace(reading, paths=[path.name])
    with naming(f"the label file {label_path}"):
        return apply_label_file(reading, labels, options, keeps_all=expected.classes is not None)
