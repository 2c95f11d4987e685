"""Wide tables: one series a row."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tsdiscrim.data.names import Names
from tsdiscrim.reading.delimited.grid import HEAD_COLUMNS, Grid
from tsdiscrim.reading.delimited.samples import read_samples
from tsdiscrim.reading.delimited.table import (
    ENOUGH_ROWS,
    LABEL_NAMES,
    TIME_NAMES,
    Table,
    holds_text,
    same_family,
)
from tsdiscrim.reading.options import Expected, FileOptions
from tsdiscrim.reading.recordings import Recordings, stack
from tsdiscrim.reading.spellings import match_classes, whole_number
from tsdiscrim.support.text import is_number
from tsdiscrim.support.warning import ReadingWarning, warn

_LABEL_ADVICE = (
    "name the label column (label_column, --label-column) or say that there is none "
    "(labelled=False, --no-labels)"
)
_LONG_ADVICE = (
    "read a long table, with a row for each time point, by naming id_column, time_column and "
    "label_column (--id-column, --time-column, --label-column), or one recording "
    "by naming time_column alone"
)
MAX_LONG_WIDTH = 16


def read_wide(table: Table, options: FileOptions, expected: Expected) -> Recordings:
    """Read a wide table. With a model's classes, a file may turn out to have no labels."""
    grid, labelled, classes = table.grid, options.labelled, expected.classes
    group_at, *ignored = left_out = table.left_out(options)
    id_at = table.locate(options.id_column, *table.unless(ignored, "id"))
    label_at = table.locate(options.label_column, *table.unless(left_out, *LABEL_NAMES))
    if label_at is None:
        label_at = table.headed(*table.unless(left_out, "y"))
    is_index = id_at is None or id_at == label_at
    if is_index:
        id_at = None if table.row_index == label_at else table.row_index
    ids = None if id_at is None else grid.text(id_at)
    candidates = table.others(id_at, *left_out)
    _refuse_long_table(table, candidates, ids)
    is_sample = bool(candidates and set(table.spelt[candidates[0] :][:1]) & set(expected.names))
    if label_at is None and labelled is not False and not is_sample:
        label_at = _guess_label_column(table, candidates, labelled, classes)

    columns = table.others(id_at, label_at, *left_out)
    if not columns:
        raise ValueError("it has no column of samples; is the separator a tab, comma or semicolon?")
    samples = read_samples(grid, columns, options.decimal, table.advise_on_text)
    _refuse_footers(grid, samples, has_ids=ids is not None)
    names = table.names(columns)
    if names is not None and len(names) < len(columns) and np.isnan(samples[:, len(names) :]).all():
        samples = samples[:, : len(names)]
    if not expected.names:
        _warn_of_odd_headings([table.headings[c] for c in columns if c < len(table.headings)])

    spellings = groups = None
    # A column of labels that is still to be filled in is no obstacle to predicting.
    needed = classes is None or labelled
    if label_at is not None and labelled is not False and (needed or all(grid.text(label_at))):
        grid.refuse_gaps(label_at, grid.text(label_at), "label")
        spellings = list(map(_with_point, grid.text(label_at)))
    if group_at is not None and needed:
        grid.refuse_gaps(group_at, groups := grid.text(group_at), "group")
    return Recordings(
        stack(samples[:, None, :]),
        spellings,
        ids,
        groups,
        names=Names(columns=names if names and len(names) == samples.shape[1] else None),
        origins=table.origins(labels=label_at, ids=id_at, groups=group_at if groups else None),
        remembered=table.remember(
            replace(options, label_column=label_at if table.spelt else options.label_column)
        ),
        ids_are_groups=ids is not None and not is_index and all(ids) and len(set(ids)) < len(ids),
    )


def _refuse_footers(grid: Grid, samples: np.ndarray, has_ids: bool) -> None:
    suspects = np.flatnonzero(np.isnan(samples[:, 0]))
    blank = grid.take(suspects[np.isnan(samples[suspects]).all(axis=1)])
    for line, cells in zip(blank.lines, blank.cells(), strict=True):
        if sum(map(bool, cells)) == 1 and not has_ids:
            raise ValueError(f"line {line} holds no samples; is it a note or a footer?")
    if len(samples) > 3 and len(np.unique(samples[-1])) > 3:
        with np.errstate(over="ignore"):
            totals = (np.isclose(x[-1], x[:-1].sum(), rtol=1e-4, atol=0) for x in samples.T)
            if all(totals):
                raise ValueError(f"line {grid.lines[-1]} is the total of the others; remove it")


def _warn_of_odd_headings(headings: list[str]) -> None:
    """Point out strays among numbered samples, such as a subject's number, and disorder."""
    numbers = [re.search(r"\d{1,18}$", heading) for heading in headings]
    strays = [
        repr(name) for name, number in zip(headings, numbers, strict=True) if name and not number
    ]
    if strays and 4 * len(strays) <= len(headings):
        advice = (
            "name ids, labels or groups (--id-column, --label-column, --group-column), and "
            "leave out other columns (ignore_columns, --ignore-column)"
        )
        warn(f"Column {', '.join(strays[:5])} is read as a sample; {advice}.", ReadingWarning)
    elif len(headings) > 2 and same_family(headings):
        order = [int(number[0]) for number in numbers if number]
        if order != sorted(order):
            message = "The samples' headings are not in order; samples are read from left to right."
            warn(message, ReadingWarning)


@lru_cache(4096)
def _with_point(label: str) -> str:
    """Spell a whole number written with a decimal comma, such as 1,0, as other files do."""
    pointed = label.replace(",", ".")
    ambiguous = label.endswith(",000")
    return pointed if whole_number(pointed) is not None and not ambiguous else label


def _guess_label_column(
    table: Table, columns: list[int], labelled: bool | None, classes: Sequence[object] | None
) -> int | None:
    grid = table.grid
    if not columns:
        return None
    used = {column for row in grid.head for column, cell in enumerate(row) if cell}
    first = columns[0]
    last = columns[-1] if table.width > HEAD_COLUMNS else max(used & set(columns), default=first)
    cells = grid.text(first)
    if holds_text(cells):
        if len(cells) > 20 and len(set(cells)) == len(cells):
            raise ValueError(
                f"column {first + 1} differs in every row, like ids and unlike labels; name it as "
                f"id_column (--id-column), or {_LABEL_ADVICE}"
            )
        return first
    if holds_text(grid.text(last, ENOUGH_ROWS)):
        return last

    distinct = list({_with_point(cell) for cell in set(cells)})
    measured = _looks_measured(distinct, table, columns[1:])
    if classes is None and not measured:
        _query_last_column(table, distinct, first, last)
    headed_as_sample = same_family(table.headings[first : first + 2])
    if classes is not None and not labelled:
        are_classes = (match_classes(distinct, classes) >= 0).all()
        if are_classes and not headed_as_sample:
            message = "holds the model's classes, so it is taken for labels, not for samples"
            warn(f"Column {first + 1} {message} (--no-labels overrides).", ReadingWarning)
            return first
        none_whole = all(whole_number(cell) is None for cell in distinct)
        if not are_classes and (none_whole or measured or headed_as_sample):
            message = "is taken for the first sample, not for labels (--label-column overrides)"
            warn(f"Column {first + 1} {message}.", ReadingWarning)
            return None
        raise ValueError(f"column {first + 1} may hold labels or samples; {_LABEL_ADVICE}")
    if measured:
        raise ValueError(f"column {first + 1} looks like measurements, not labels; {_LABEL_ADVICE}")
    if headed_as_sample:
        raise ValueError(
            f"column {first + 1} is headed {table.headings[first]!r}, like a sample; "
            f"{_LABEL_ADVICE}"
        )
    return first


def _query_last_column(table: Table, distinct: list[str], first: int, last: int) -> None:
    """Speak up if the last column has a few whole numbers where the samples have fractions."""
    inner = [cell for row in table.grid.head for cell in row[first + 1 : last] if is_number(cell)]
    values = np.array([float(cell.replace(",", ".")) for cell in inner]).clip(-1e300, 1e300)
    if not values.size or 2 * np.count_nonzero(values % 1) <= np.count_nonzero(values):
        return
    numbers = {whole_number(_with_point(cell)) for cell in table.grid.text(last, ENOUGH_ROWS)}
    if numbers and len(numbers) == 1 and None not in numbers:  # the file may be sorted by class
        numbers = {whole_number(_with_point(cell)) for cell in set(table.grid.text(last))}
    if None in numbers or not 2 <= len(numbers) <= len(table.grid) / 2:
        return
    doubt = f"{table.call(last)}, the last, looks like labels"
    if len(distinct) == 1 or any(whole_number(cell) is None for cell in distinct):
        raise ValueError(f"{doubt} more than {table.call(first)} does; {_LABEL_ADVICE}")
    if len(table.grid) >= 8 and not table.headings[last:]:
        message = f"Column {first + 1} is taken for labels, but {doubt} too; {_LABEL_ADVICE}."
        warn(message, ReadingWarning)


def _looks_measured(distinct: list[str], table: Table, samples: list[int]) -> bool:
    """Tell by a column's distinct cells whether it is like the samples beside it."""
    n_rows = len(table.grid)
    varied = 2 * len(distinct) > n_rows
    if any("." in cell or "," in cell for cell in distinct if whole_number(cell) is None):
        return varied or len(distinct) > 20
    head = [row[column] for row in table.grid.head for column in samples[:5] if column < len(row)]
    if any(is_number(cell) and float(cell.replace(",", ".")) % 1 for cell in head):
        return len(distinct) == n_rows > 20  # whole numbers beside fractions are no samples
    return (varied and n_rows >= 8) or len(distinct) > 100


def _refuse_long_table(table: Table, columns: list[int], ids: list[str] | None) -> None:
    for column in columns:
        if column < len(table.headings) and table.headings[column] in TIME_NAMES:
            raise ValueError(
                f"column {column + 1} is headed {table.headings[column]!r}; {_LONG_ADVICE}; "
                "or leave it out (--ignore-column)"
            )
    head = table.grid.head
    counters = [column for column in columns[:MAX_LONG_WIDTH] if _counts_up(head, column)]
    if len(counters) == 1 and (table.width <= MAX_LONG_WIDTH or table.headings):
        repeats = len(set(cells := table.grid.text(counters[0]))) < len(cells)
        if repeats or counters[0] != columns[0] or table.headings:
            raise ValueError(
                f"column {counters[0] + 1} counts up like a time or a row number; {_LONG_ADVICE}, "
                "or name a row number as id_column"
            )
    if ids is not None and len(columns) <= 4 and 2 * len(set(ids)) <= len(ids):
        raise ValueError(f"its ids repeat; {_LONG_ADVICE}")


def _counts_up(head: list[list[str]], column: int) -> bool:
    """Tell whether a column rises in even steps, through more values than labels would take."""
    cells = ["".join(row[column : column + 1]) for row in head]
    if not all(map(is_number, cells)) or len(set(cells)) < 4 or len(cells) < 8:
        return False
    values = np.array([float(cell.replace(",", ".")) for cell in cells]).clip(-1e300, 1e300)
    steps = np.diff(values)
    step = np.median(steps)
    is_label_cycle = column == 0 and len(set(cells)) < len(cells)
    return step > 0 and np.isclose(steps, step).mean() > 0.7 and not is_label_cycle
