"""Telling the labels of a wide table by what its columns hold, where no heading marks them."""

from collections.abc import Sequence

import numpy as np

from tsdiscrim.reading.spellings import match_classes, whole_number, with_point
from tsdiscrim.reading.table import HEAD_COLUMNS, Table, as_numbers, holds_text
from tsdiscrim.support.warning import ReadingWarning, warn

_ADVICE = (
    "name the label column (label_column, --label-column), say that there is none "
    "(labelled=False, --no-labels), or that time runs down the rows (--layout recording)"
)


def find_label_column(
    table: Table, columns: list[int], classes: Sequence[object] | None
) -> tuple[int, str] | None:
    """Return the first or the last of some columns, and why. Given `classes`, there may be none."""
    used = {column for row in table.head for column, cell in enumerate(row) if cell}
    first = columns[0]
    last = columns[-1] if table.width > HEAD_COLUMNS else max(used & set(columns), default=first)
    name, cells = table.call(first), table.text(first)
    if holds_text(cells.value_counts().to_dict()):
        if len(cells.categories) == len(table) > 20:
            raise ValueError(
                f"{name} differs in every row, like ids and unlike labels; name it as id_column "
                f"(--id-column), or {_ADVICE}"
            )
        return first, "it is the first, and holds text"
    if holds_text(table.first_cells(last)):
        return last, "it is the last, and holds text"

    distinct = list(set(map(with_point, cells.categories)))
    is_measured = _looks_measured(distinct, table, columns[1:])
    is_numbered = same_family(table.keys[first : first + 2])
    if classes is not None:
        are_classes = (match_classes(distinct, classes) >= 0).all()
        if are_classes and not is_numbered:
            message = "holds the model's classes, so it is taken for labels, not for samples"
            warn(f"The {name} {message} (--no-labels overrides).", ReadingWarning)
            return first, "it holds the model's classes"
        none_whole = all(whole_number(cell) is None for cell in distinct)
        if not are_classes and (none_whole or is_measured or is_numbered):
            message = "is taken for the first sample, not for labels (--label-column overrides)"
            warn(f"The {name} {message}.", ReadingWarning)
            return None
        raise ValueError(f"{name} may hold labels or samples; {_ADVICE}")
    if is_measured:
        raise ValueError(f"{name} looks like measurements, not labels; {_ADVICE}")
    _query_last_column(table, distinct, first, last)
    if is_numbered:
        raise ValueError(f"{name} is headed like a sample; {_ADVICE}")
    return first, "it is the first, and holds few values"


def same_family(headings: Sequence[str]) -> bool:
    """Tell whether headings differ only in their numbers, as t1 and t2 do."""
    stems = {heading.rstrip("0123456789") for heading in headings}
    return len(stems) == 1 and stems != {""} and all(name[-1:].isdecimal() for name in headings)


def _query_last_column(table: Table, distinct: list[str], first: int, last: int) -> None:
    """Speak up if the last column has a few whole numbers where the samples have fractions."""
    stride = 1 + (last - first) // 100  # a hundred columns are enough to tell
    inner = as_numbers(cell for row in table.head for cell in row[first + 1 : last : stride])
    if 2 * np.count_nonzero(inner % 1) <= np.count_nonzero(inner):
        return
    if (as_numbers(table.first_cells(last)) % 1).any():
        return
    numbers = {whole_number(with_point(cell)) for cell in table.text(last).categories}
    if None in numbers or not 2 <= len(numbers) <= len(table) / 2:
        return
    doubt = f"{table.call(last)}, the last, looks like labels"
    if len(distinct) == 1 or any(whole_number(cell) is None for cell in distinct):
        raise ValueError(f"{doubt} more than {table.call(first)} does; {_ADVICE}")
    if len(table) >= 8 and not table.keys[last]:
        warn(
            f"The {table.call(first)} is taken for labels, but {doubt} too; {_ADVICE}.",
            ReadingWarning,
        )


def _looks_measured(distinct: list[str], table: Table, samples: list[int]) -> bool:
    """Tell by a column's distinct cells whether it is like the samples beside it."""
    is_varied = 2 * len(distinct) > len(table)
    if any("." in cell or "," in cell for cell in distinct if whole_number(cell) is None):
        return is_varied or len(distinct) > 20
    beside = as_numbers(cell for column in samples[:5] for cell in table.first_cells(column))
    if (beside % 1).any():
        return len(distinct) == len(table) > 20  # whole numbers beside fractions are no samples
    return (is_varied and len(table) >= 8) or len(distinct) > 100
