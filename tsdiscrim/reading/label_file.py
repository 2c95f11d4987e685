"""Labels that are kept apart from their series: in a list, an array, a manifest or intervals."""

import csv
import math
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from tsdiscrim.data.date_and_time import are_times_of_day, join_date_and_time
from tsdiscrim.data.headings import LABEL_NAMES, plain_heading, unit_in
from tsdiscrim.data.rates import Rate
from tsdiscrim.data.stamps import parse_stamps
from tsdiscrim.data.steps import StepLabels
from tsdiscrim.reading.clinical import (
    EDF_SUFFIXES,
    as_intervals,
    read_edf_annotations,
)
from tsdiscrim.reading.formats import read_npy, read_xlsx
from tsdiscrim.reading.interval_clocks import has_dates
from tsdiscrim.reading.intervals import Intervals, label_steps
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.lines import Dialect
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.reading import Reading
from tsdiscrim.reading.spellings import with_point
from tsdiscrim.reading.table import Table, spell
from tsdiscrim.reading.text_file import read_text
from tsdiscrim.support.text import fold, is_number, listed
from tsdiscrim.support.warning import ReadingWarning, warn

_LABELS = (*LABEL_NAMES, "labels", "y", "trial_type")
_FILES = ("file", "filename", "file_name", "path", "recording", "id")
_STARTS = ("start", "begin", "onset", "from", "start_time", "start_date")
_STOPS = ("stop", "end", "offset", "to", "stop_time", "end_time", "stop_date", "end_date")
_HOURS_AND_MINUTES = re.compile(r"[0-2]?\d\.?[0-5]\d([0-5]\d)?|[0-5]?\d")
_UNITS_SINCE_1970 = {10: "s", 13: "ms"}  # by the number of digits
_START_DATES, _STOP_DATES = ("start_date", "date"), ("stop_date", "end_date")


def read_label_file(path: Path, options: FileOptions) -> np.ndarray | Table:
    """Read a list of labels; or a table that names files or intervals; or an Audacity track."""
    if path.suffix.lower() == ".npy":
        return np.array(read_npy(path))
    if path.suffix.lower() == ".xlsx":
        return read_xlsx(path, FileOptions(), Expected(names=(*_FILES, *_LABELS)))
    if path.suffix.lower() in EDF_SUFFIXES:
        annotations, start = read_edf_annotations(path)
        intervals = sorted(as_intervals(annotations))
        if not intervals or math.isinf(intervals[-1][1]):
            raise ValueError("it holds no annotations that have a duration")
        numbered = {number: list(map(str, row)) for number, row in enumerate(intervals, 1)}
        return replace(_as_table(numbered, ["start (s)", "stop (s)", "label"]), start=start)
    text = read_text(path, options.encoding)
    # A line that starts with a backslash gives the frequencies of an Audacity label.
    lines = {
        n: line
        for n, line in enumerate(text.split("\n"), 1)
        if line.strip(" \t,;") and line[0] != "\\"
    }
    rows = {n: line.split("\t") for n, line in lines.items()}
    if rows and all(len(row) in (2, 3) and all(map(is_number, row[:2])) for row in rows.values()):
        rows = {n: row for n, row in rows.items() if "".join(row[2:]).strip()} or rows  # unnamed
        return _as_table(rows, ["start (s)", "stop (s)", "label"])
    for number in list(lines)[:10]:  # titles may stand above the header
        for separator in [mark for mark in "\t;,|" if mark in lines[number]] or " ":
            keys = set(map(_key, headings := Dialect(separator).split(lines[number])))
            if len(headings) > 1 and keys & {*_FILES, *_STARTS} and number != max(lines):
                rows = {
                    n: Dialect(separator).split(line) for n, line in lines.items() if n > number
                }
                return _as_table(rows, headings)
    return _as_list(lines)


def _as_table(rows: dict[int, list[str]], headings: list[str]) -> Table:
    for line, row in rows.items():
        if any(row[len(headings) :]):
            raise ValueError(f"line {line} has more cells than the header's {len(headings)}")
    frame = pd.DataFrame(list(rows.values()), dtype=object).reindex(columns=range(len(headings)))
    table = Table.of_frame(frame, headings)
    table.lines = np.array(list(rows))
    return table


def _as_list(lines: dict[int, str]) -> np.ndarray:
    cells = {
        n: list(filter(None, map(spell, next(csv.reader([line]))))) for n, line in lines.items()
    }
    if len(cells) == 1:  # all in one line
        (row,) = cells.values()
        return np.array(row if len(row) > 1 else "".join(row).split())
    for line, row in cells.items():
        if len(row) > 1 or re.search(r"[\t;]", "".join(row).rstrip(";")):
            raise ValueError(
                f"line {line} has several cells, where one label is expected; a table needs a "
                "header with file, or with start and stop"
            )
    labels = [row[0].rstrip(";") for row in cells.values() if row]
    is_headed = bool(labels) and fold(labels[0]) in _LABELS and labels[0] not in labels[1:]
    return np.array(labels[is_headed:])


def _key(heading: str) -> str:
    """Return a heading's words, joined by underscores and without its unit."""
    words = plain_heading(heading).split()
    has_unit = len(words) > 1 and (unit_in(words[-1]) or words[-1] in ("sample", "samples"))
    return "_".join(words[:-1] if has_unit else words)


def claims(labels: np.ndarray | Table, options: FileOptions, role: str) -> bool:
    """Return whether the column that is stated for a role is one of the label file's."""
    column = options.column(role)
    return isinstance(labels, Table) and isinstance(column, str) and fold(column) in labels.keys


def apply_label_file(
    reading: Reading, labels: np.ndarray | Table, options: FileOptions, keeps_all: bool
) -> Reading:
    """Give series the labels, and perhaps the groups, that `read_label_file` returned.

    Series that it does not name are left out. With `keeps_all`, then none gets a label.
    """
    origin = str(options.label_file)
    if not isinstance(labels, Table):
        if reading.paths and reading.paths != sorted(reading.paths, key=_as_people_sort):
            raise ValueError(
                "it lists labels without file names, and the files' order is open (rec2 before "
                "rec10, or after?); give it two columns, headed file and label"
            )
        return with_labels(reading, labels, origin)

    table = labels
    keys = list(map(_key, table.headings))
    files = (*_FILES, _key(str(options.id_column)))
    file_at, start_at, stop_at, label_at, *dates = (
        next((keys.index(name) for name in names if name in keys), None)
        for names in (files, _STARTS, _STOPS, _LABELS, _START_DATES, _STOP_DATES)
    )
    if start_at is not None and stop_at is None and "duration" in keys:
        stop_at = keys.index("duration")
    group_at = (
        table.locate(options.column("group") or 0) if claims(table, options, "group") else None
    )
    dates = [] if start_at is None else [at for at in dates if at not in (None, start_at, stop_at)]
    rest = set(range(len(keys))) - {file_at, start_at, stop_at, group_at, *dates}
    if claims(table, options, "label"):
        label_at = table.locate(options.column("label") or 0)
    elif label_at is None and len(rest) != 1:
        raise ValueError(
            f"name its column of labels (--label-column); it has {listed(table.headings)}"
        )
    spellings = list(
        map(with_point, table.filled_text(rest.pop() if label_at is None else label_at, "label"))
    )
    if (start_at is None) != (stop_at is None):
        raise ValueError("intervals need a start, and a stop or a duration")
    if file_at is None and len(reading.X) > 1:
        raise ValueError(f"there are {len(reading.X)} recordings, so it needs a column headed file")

    rows = (
        {0: list(range(len(table)))} if file_at is None else _match_files(reading, table, file_at)
    )
    if len(rows) < len(reading.X):
        lacking = [name for n, name in enumerate(_names_of(reading)) if n not in rows]
        fate = "Its labels are not used" if keeps_all else "They are left out"
        warn(f"{origin} has no label for {listed(lacking)}. {fate}.", ReadingWarning)
        if keeps_all:
            return reading
        paths = reading.paths and [reading.paths[row] for row in rows]
        reading = replace(reading, X=reading.X[list(rows)], labels=None, paths=paths)
    if group_at is not None:
        groups = _one_for_each(table, list(table.filled_text(group_at, "group")), rows)
        reading = reading.with_keys("groups", groups, origin)
    if start_at is None or stop_at is None:
        return reading.with_labels(_one_for_each(table, spellings, rows), origin)
    if {"start", "start_time"} <= set(table.keys) and is_number(table.text(start_at)[0]):
        options = replace(options, time_unit=options.time_unit or "rows")  # as `predict` writes
        _check_rate_of_rows(table, reading, options)
    intervals = _as_intervals(table, start_at, stop_at, spellings, origin)
    if dates and has_dates(reading.X._clock(0)):
        days = [list(table.filled_text(at, "date")) for at in dates if at is not None]
        intervals = _with_dates(intervals, days)
    if (stamps := reading.X._clock(0).stamps) and stamps.values.dtype.kind == "M":
        intervals = _with_dates_for_counts(intervals)
    return label_steps(reading, intervals, list(rows.values()), options)


def _as_intervals(table: Table, start: int, stop: int, labels: list[str], path: str) -> Intervals:
    return Intervals(
        starts=np.asarray(table.filled_text(start, "time")),
        stops=np.asarray(table.filled_text(stop, "time")),
        labels=np.array(labels),
        lines=table.lines,
        heading=table.headings[start],
        may_run_on=Path(path).suffix.lower() in EDF_SUFFIXES,
        duration_heading=table.headings[stop] if _key(table.headings[stop]) == "duration" else None,
        origin=table.start,
    )


def _with_dates(intervals: Intervals, dates: list[list[str]]) -> Intervals:
    """Join dates to times of day: one column to both starts and stops, or else one to each."""
    starts, stops = intervals.starts.tolist(), intervals.stops.tolist()
    if all(map(_HOURS_AND_MINUTES.fullmatch, starts)) and not unit_in(intervals.heading):
        raise ValueError(
            f"beside its dates, a start such as {starts[0]!r} may be a time of day, or seconds. "
            "Spell it as in 08:15, or name its unit in the heading, as in 'start (s)'"
        )
    if not are_times_of_day(starts):
        return intervals
    intervals = intervals._replace(starts=np.array(join_date_and_time(dates[0], starts), object))
    if intervals.duration_heading is not None or not are_times_of_day(stops):
        return intervals
    joined = np.array(join_date_and_time(dates[-1], stops), object)
    return intervals._replace(stops=joined, shares_date=len(dates) == 1)


def _with_dates_for_counts(intervals: Intervals) -> Intervals:
    """Spell seconds or milliseconds since 1970 as dates in UTC."""
    first = intervals.starts[0]
    if not first.isdecimal() or (unit := _UNITS_SINCE_1970.get(len(first))) is None:
        return intervals

    def spell_dates(cells: np.ndarray) -> np.ndarray:
        dates = pd.to_datetime(pd.to_numeric(cells), unit=unit, utc=True)
        return np.asarray(dates.strftime("%Y-%m-%dT%H:%M:%S.%fZ"), object)

    stops = intervals.stops if intervals.duration_heading else spell_dates(intervals.stops)
    return intervals._replace(starts=spell_dates(intervals.starts), stops=stops)


def _check_rate_of_rows(table: Table, reading: Reading, options: FileOptions) -> None:
    """Refuse a timeline that `predict` made after resampling, whose rows are not the file's."""
    keys = ("start", "stop", "start_time", "end_time")
    if options.resample is None or not set(keys) <= set(table.keys):
        return
    start, stop, *times = map(table.locate, keys)
    n_steps = np.diff(table.numbers([start, stop]))[:, 0] - 1
    form = reading.layout.time_format
    first, last = (parse_stamps(np.asarray(table.text(at)), usual_format=form) for at in times)
    if not (is_timed := (n_steps > 0) & (last.times > first.times)).any():
        return
    period = float(np.median((last.times - first.times)[is_timed] / n_steps[is_timed]))
    found = Rate(period * (first.unit or 1), first.unit is not None, is_measured=True)
    if (rate := reading.X._clock(0).rate) is None or found.differs_from(rate):
        raise ValueError(
            "by its times, its start and stop count steps of another rate than the file's, as "
            "after --resample. Delete those two columns, so that its times count"
        )


def _names_of(reading: Reading) -> list[str]:
    return reading.paths or ([] if reading.X.ids is None else reading.X.ids.tolist())


def _as_people_sort(path: str) -> list[str]:
    return [
        piece.zfill(20) if piece.isdecimal() else piece
        for piece in re.split(r"(\d+)|/", path.lower())
        if piece
    ]


def _match_files(reading: Reading, table: Table, column: int) -> dict[int, list[int]]:
    """Return by series the rows that name it by any end of its path, with or without a suffix."""
    if not (names := _names_of(reading)):
        raise ValueError(
            f"its {table.call(column)} names series, but they have no ids (--id-column)"
        )
    known = defaultdict(set)
    for number, name in enumerate(names):
        parts = PurePosixPath(fold(name)).parts
        for ending in ("/".join(parts[first:]) for first in range(len(parts))):
            known[ending].add(number)
            known[ending.removesuffix(".gz").rpartition(".")[0]].add(number)
    rows = defaultdict(list)
    strays: dict[str, str] = {}
    for row, name in enumerate(table.filled_text(column, "file")):
        parts = PurePosixPath(fold(name).replace("\\", "/")).parts
        endings = ("/".join(parts[first:]) for first in range(len(parts)))
        matches = next((known[ending] for ending in endings if ending in known), set())
        if len(matches) > 1:
            alike = listed([names[number] for number in sorted(matches)], 3)
            raise ValueError(
                f"line {table.lines[row]}: {name!r} may be any of {alike}; give its path"
            )
        if matches:
            rows[min(matches)].append(row)
        else:
            strays.setdefault(name, f"line {table.lines[row]}: {name}")
    if not rows:
        raise ValueError(f"it names none of {listed(names, 3)}, but {listed(list(strays), 3)}")
    if strays and len(rows) < len(names):
        lacking = [name for number, name in enumerate(names) if number not in rows]
        raise ValueError(
            f"{listed(lacking, 3)} have no label, while these labels have no file: "
            f"{listed(list(strays.values()), 3)}; are the names misspelt?"
        )
    if strays:
        warn(
            f"These labels have no file, and are left out: {listed(list(strays.values()))}.",
            ReadingWarning,
        )
    return dict(sorted(rows.items()))


def _one_for_each(table: Table, cells: list[str], rows: dict[int, list[int]]) -> list[str]:
    for first, *others in rows.values():
        for row in others:
            if cells[row] != cells[first]:
                raise ValueError(
                    f"lines {table.lines[first]} and {table.lines[row]} give one recording both "
                    f"{cells[first]!r} and {cells[row]!r}"
                )
    return [cells[series_rows[0]] for series_rows in rows.values()]


def spell_values(values: np.ndarray) -> list[str]:
    """Spell an array's labels or ids as a text file would. NaN is an empty cell."""
    if values.dtype.kind not in "biufUS":
        raise ValueError(f"labels, ids and groups must be numbers or text, not {values.dtype}")
    return [cell.strip() for cell in np.where(pd.isna(values), "", values.astype(str)).tolist()]


def with_labels(reading: Reading, labels: np.ndarray, origin: str) -> Reading:
    """Add labels from elsewhere: one for each series, or for each time step of each."""
    n_series = len(reading.X)
    if labels.size == n_series:
        if "" in (spellings := spell_values(labels.ravel())):
            raise ValueError(f"{origin} has no label for series {spellings.index('') + 1}")
        return reading.with_labels(spellings, origin)
    lengths = reading.X.lengths
    if labels.size != sum(lengths) or (n_series > 1 and len(labels) != n_series):
        raise ValueError(f"{origin} has {labels.size} labels, but there are {n_series} series")
    codes, distinct = pd.factorize(labels.ravel())
    steps = pd.Categorical(
        np.append(spell_values(np.asarray(distinct.tolist())), "")
    ).remove_categories("")
    by_series = np.split(steps.codes[codes], np.cumsum(lengths)[:-1])
    change = f"{origin} has a label for each time step"
    return reading.with_labels(
        StepLabels(np.array(steps.categories, object), by_series), origin, change
    )
