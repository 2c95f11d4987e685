"""The labels of a wide table where no heading marks them: the first column, or text at the end."""

from collections.abc import Sequence

from tsdiscrim.data.headings import are_numbered, are_whole
from tsdiscrim.reading.layout import Layout
from tsdiscrim.reading.spellings import match_classes, whole_number, with_point
from tsdiscrim.reading.table import HEAD_COLUMNS, Table, as_numbers, holds_text
from tsdiscrim.support.question import Answer, Question

_LEAST_ROWS = 8  # to tell a column of few values from its neighbour


def find_label_column(
    table: Table, columns: list[int], classes: Sequence[object] | None, stored: Layout
) -> tuple[int, str] | None:
    """Return the first or the last of some columns, and why. Given `classes`, there may be none."""
    used = {column for row in table.head for column, cell in enumerate(row) if cell}
    first = columns[0]
    last = columns[-1] if table.width > HEAD_COLUMNS else max(used & set(columns), default=first)
    cells = table.text(first)
    at_first, at_last = ({"label_column": table.name(column)} for column in (first, last))
    others: list[Answer] = [{"labelled": False}, {"layout": "recording"}]

    def ask(doubt: str, *answers: Answer) -> Question:
        return Question(f"{table.call(first)} {doubt}", *answers, *others)

    if holds_text(cells.value_counts().to_dict()):
        if len(cells.categories) == len(table) > 20:
            raise ask("differs in every row, like ids and unlike labels", {"id_column": first})
        return first, "it is the first, and holds text"
    if holds_text(table.first_cells(last)):
        return last, "it is the last, and holds text"

    distinct = list(set(map(with_point, cells.categories)))
    is_numbered = are_numbered(table.keys[first : first + 2])
    has_fractions = not are_whole(as_numbers(distinct))
    is_measured = _looks_measured(table, columns, len(distinct), has_fractions)
    if classes is not None:
        are_classes = (match_classes(distinct, classes) >= 0).all()
        if (
            are_classes
            and not is_numbered
            and (table.width == stored.width or _stands_out(table, first, 1))
        ):
            return first, "it holds the model's classes"
        is_sample = is_measured or is_numbered or all(whole_number(c) is None for c in distinct)
        if not are_classes and is_sample:
            return None
        raise ask("may hold labels or samples", at_first)
    if (
        last > first + 1
        and _stands_out(table, last, -1)
        and 2 <= len(table.text(last).categories) <= len(table) / 2
    ):
        is_settled = (
            len(distinct) > 1
            and not has_fractions
            and (len(table) < _LEAST_ROWS or table.keys[last])
        )
        if is_measured or not is_settled:
            raise ask(
                f"may hold the labels, but so may {table.call(last)}, the last", at_last, at_first
            )
    if is_measured or is_numbered:
        how = (
            "looks like measurements, not labels, unless for word-regressor"
            if is_measured
            else "is headed like a sample"
        )
        raise ask(how, at_first, at_last)
    if (
        len(table) >= _LEAST_ROWS
        and not table.keys[first]
        and not has_fractions
        and last > first
        and not _stands_out(table, first, 1)
    ):
        raise ask("is like the samples beside it, and unlike labels", at_first, at_last)
    return first, "it is the first, and holds few values"


def _stands_out(table: Table, column: int, side: int) -> bool:
    """Return whether a column has whole numbers, and fewer than the samples to one side have."""
    places = range(column + side, column + 6 * side, side)
    beside = [as_numbers(table.first_cells(at)) for at in places if 0 <= at < table.width]
    values = as_numbers(table.first_cells(column))
    if not are_whole(values) or not beside:
        return False
    if not all(map(are_whole, beside)):
        return True
    samples = {value for numbers in beside[:2] for value in numbers}
    return len(table) >= _LEAST_ROWS and (
        not set(values) <= samples or 3 * len(set(values)) <= 2 * len(set(beside[0]))
    )


def _looks_measured(table: Table, columns: list[int], n_distinct: int, has_fractions: bool) -> bool:
    """Return whether the first column is like the samples beside it, by its distinct cells."""
    is_varied = 2 * n_distinct > len(table)
    if has_fractions:
        return is_varied or n_distinct > 20
    if not are_whole(as_numbers(cell for c in columns[1:6] for cell in table.first_cells(c))):
        return n_distinct == len(table) > 20  # whole numbers beside fractions are no samples
    return (is_varied and len(table) >= _LEAST_ROWS) or n_distinct > 100
