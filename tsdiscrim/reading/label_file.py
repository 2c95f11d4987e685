"""Labels that are kept apart from their series: in a file, or an array, of their own."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tsdiscrim.reading.delimited.table import LABEL_NAMES
from tsdiscrim.reading.recordings import Recordings, Steps
from tsdiscrim.reading.text_file import TextFile
from tsdiscrim.support.text import fold, unescape_cell

_HEADINGS = {*LABEL_NAMES, "labels", "y"}


def read_label_file(path: Path, encoding: str) -> np.ndarray:
    """Read a `.npy` array of labels, or text with one on each line, perhaps under a heading."""
    try:
        if path.suffix.lower() == ".npy":
            return np.load(path, allow_pickle=False)
        rows = list(csv.reader(TextFile.read(path, encoding).text().strip().splitlines()))
        cells = [[unescape_cell(cell.strip()) for cell in row if cell.strip()] for row in rows]
        if len(cells) == 1:  # all in one line
            return np.array(cells[0] if len(cells[0]) > 1 else cells[0][0].split())
        for line, row in enumerate(cells, 1):
            if len(row) > 1 or re.search(r"[\t;]", "".join(row).rstrip(";")):
                raise ValueError(f"line {line} has several cells, where one label is expected")
    except (ValueError, EOFError, csv.Error) as error:
        raise ValueError(f"the label file {path}: {error}") from error
    labels = [row[0].rstrip(";") for row in cells if row]
    is_headed = bool(labels) and fold(labels[0]) in _HEADINGS and labels[0] not in labels[1:]
    return np.array(labels[is_headed:])


def spell_values(values: np.ndarray) -> list[str]:
    """Spell an array's labels or ids as a text file would. NaN is an empty cell."""
    if values.dtype.kind not in "biufUS":
        raise ValueError(f"labels, ids and groups must be numbers or text, not {values.dtype}")
    return [cell.strip() for cell in np.where(pd.isna(values), "", values.astype(str)).tolist()]


def with_labels(found: Recordings, labels: np.ndarray, origin: str) -> Recordings:
    """Add labels from elsewhere: one for each series, or for each time step of each."""
    n_series = len(found.rows)
    found = replace(found, origins=found.origins | {"labels": origin}, spellings=None, steps=None)
    if labels.size == n_series:
        if "" in (spellings := spell_values(labels.ravel())):
            raise ValueError(f"{origin} has no label for series {spellings.index('') + 1}")
        return replace(found, spellings=spellings)
    lengths = [x.shape[1] for x in found.rows]
    if labels.size != sum(lengths) or (n_series > 1 and len(labels) != n_series):
        raise ValueError(f"{origin} has {labels.size} labels, but there are {n_series} series")
    codes, distinct = pd.factorize(labels.ravel())
    steps = pd.Categorical(
        np.append(spell_values(np.asarray(distinct.tolist())), "")
    ).remove_categories("")
    by_series = np.split(steps.codes[codes], np.cumsum(lengths)[:-1])
    change = f"{origin} has a label for each time step"
    return replace(found, steps=Steps(steps.categories.tolist(), by_series, change))
