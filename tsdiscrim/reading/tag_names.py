"""The columns that name each row's tag: one, or several that are joined by a plus."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tsdiscrim.reading.options import Column
from tsdiscrim.reading.table import Table
from tsdiscrim.support.text import fold


def split_columns(table: Table, stated: Column) -> list[Column]:
    """Return the columns in the like of room+field, unless a heading is spelt just so."""
    if isinstance(stated, int) or fold(stated) in table.keys:
        return [stated]
    return list(stated.split("+"))


def has_tag_headings(table: Table, stated: Column) -> bool:
    """Return whether a table has all the headings that are stated for its tags."""
    return all(fold(str(column)) in table.keys for column in split_columns(table, stated))


def with_joined_tags(table: Table, stated: Column) -> Table:
    """Return a table in which the last of the tags' columns has their whole names."""
    *firsts, last = columns = list(map(table.locate, split_columns(table, stated)))
    if not firsts:
        return table
    parts = pd.MultiIndex.from_arrays([table.filled_text(column, "tag") for column in columns])
    codes, distinct = parts.factorize()
    names = np.array(list(map(" ".join, distinct)), object)
    frame = table.frame.copy(deep=False)
    frame[last] = pd.Categorical(names)[codes]
    return replace(table, frame=frame, _texts={})
