"""From arrays to recordings."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tsdiscrim.data.names import Names, name_channels
from tsdiscrim.data.recordings import Recordings
from tsdiscrim.data.shapes import check_shape, pad
from tsdiscrim.reading.assembling import read_table
from tsdiscrim.reading.doubts import query_rows_alike
from tsdiscrim.reading.formats import Arrays, pick
from tsdiscrim.reading.label_file import spell_values, with_labels
from tsdiscrim.reading.layout import Expected, Layout
from tsdiscrim.reading.options import RECORDING, WIDE, FileOptions
from tsdiscrim.reading.reading import Reading, without_padding
from tsdiscrim.reading.table import HEAD_ROWS, NARROW, Table
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import fold

_TOO_SHORT = 4  # points, for a series to be meant
_TALL = 100


def read_arrays(arrays: Arrays, options: FileOptions, expected: Expected) -> Reading:
    """Read the arrays X and y, or those that the options name in place of columns."""
    by_fold, roles = {fold(name): name for name in arrays}, {}
    if len(arrays) > 1:
        for role in ("label", "id", "group"):
            usual = expected.layout.columns.get(role, "y" if role == "label" else "")
            if (stated := options.column(role)) is not None:
                roles[role] = pick(list(arrays), str(stated), f"{role}_column")
            elif (name := by_fold.get(fold(str(usual)))) and name != options.array:
                roles[role] = name
    rest = [name for name in arrays if name not in roles.values()]
    name = pick(rest, options.array or ("X" if "X" in rest else None), "array")
    without_roles = replace(options, label_column=None, id_column=None, group_column=None)
    reading = read_array(arrays[name](), without_roles if roles else options, expected)

    for role in roles.keys() - {"label"}:
        keys = spell_values(arrays[roles[role]]().ravel())
        if len(keys) != len(reading.X):
            raise ValueError(f"{roles[role]!r} has {len(keys)} {role}s for {len(reading.X)} series")
        reading = reading.with_keys(f"{role}s", keys, f"array {roles[role]!r}")
    reading = replace(
        reading, layout=replace(reading.layout, columns=reading.layout.columns | roles)
    )
    if "label" not in roles or options.labelled is False:
        return reading
    return with_labels(reading, arrays[roles["label"]](), f"array {roles['label']!r}")


def read_array(array: np.ndarray, options: FileOptions, expected: Expected) -> Reading:
    """Read series, or a cell array of them. A matrix has one in each row, or is one recording."""
    is_cells = array.dtype == object and array.ndim == 1 and array.size > 0
    for part in array if is_cells else [array]:
        if (
            not isinstance(part, np.ndarray)
            or part.dtype.kind not in "biuf"
            or part.ndim > 3 - is_cells
        ):
            raise ValueError("its series must be an array of real numbers")
    if is_cells:
        return Reading.of(_channels_first(list(map(np.atleast_2d, array))), None, "")
    if array.ndim == 2 and _is_recording(array.shape, options, expected):
        is_guessed = not (options.layout or expected.in_folder or expected.n_channels)
        if is_guessed and min(array.shape) > NARROW and len(array) > array.shape[1]:
            query_rows_alike(np.array(array[:HEAD_ROWS], float), len(array))
        is_time_first = len(array) > array.shape[1] and len(array) != expected.n_channels
        table = Table.of_frame(pd.DataFrame(np.array(array if is_time_first else array.T)))
        return read_table(table, replace(options, layout=options.layout or RECORDING), expected)
    array = np.atleast_2d(array)
    check_shape(array.shape)
    # A map keeps its file open, and a folder has more files than a process may.
    array = np.array(array) if expected.in_folder else array
    return Reading(Recordings(array), layout=Layout(WIDE))


def _is_recording(shape: tuple[int, ...], options: FileOptions, expected: Expected) -> bool:
    if options.layout is not None:
        return options.layout != WIDE
    n_channels, (n_rows, width) = expected.n_channels or 1, shape
    if expected.layout.kind == WIDE and min(shape) > 1 and not expected.in_folder:
        return 1 < n_channels in shape
    if expected.recording or 1 < n_channels in shape or width == 1:
        return True
    if expected.classes is None and width <= NARROW and n_rows >= 4 * width:
        if width < (expected.window or 0):
            return True
        if width <= _TOO_SHORT or n_rows >= _TALL:
            doubt = f"its {n_rows} rows may be the time steps of {width} channels, or short series"
            raise Question(doubt, {"layout": RECORDING}, {"layout": WIDE})
    return False


def _channels_first(matrices: list[np.ndarray]) -> list[np.ndarray]:
    """Turn trials so that time runs along the axis that varies, or else along the longer one."""
    heights, widths = (set(sizes) for sizes in zip(*(m.shape for m in matrices), strict=True))
    if len(heights) > 1 < len(widths):
        raise ValueError("its trials differ in both their sizes, so neither can be the channels")
    is_time_first = len(heights) > 1 or (len(widths) == 1 and max(heights) > max(widths))
    return [(matrix.T if is_time_first else matrix).astype(np.float64) for matrix in matrices]


def read_frame(frame: pd.DataFrame, options: FileOptions, expected: Expected) -> Reading:
    """Read a typed table, in which a column of lists holds one channel of each row's series."""
    lists = [
        name for name in frame if frame[name].dtype == object and any(map(np.ndim, frame[name][:9]))
    ]
    if not lists:
        return read_table(Table.of_frame(frame, frame.columns), options, expected)
    table = Table.of_frame(frame.assign(**dict.fromkeys(lists, 0.5)), frame.columns)
    reading = read_table(table, replace(options, layout=WIDE, keep_columns=tuple(lists)), expected)
    layout = reading.layout
    if others := [table.call(c) for c in layout.samples if frame.columns[c] not in lists]:
        raise ValueError(
            f"{others[0]} holds no lists, unlike the series; leave it out (--ignore-column)"
        )
    channels = frame.iloc[:, list(layout.samples)]
    series = [
        pad([np.array([] if c is None else c, float) for c in row]) for row in channels.to_numpy()
    ]
    names = Names(channels=name_channels(channels.columns))
    return replace(reading, X=reading.X._replace(values=without_padding(series), names=names))
