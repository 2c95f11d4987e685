"""Weka's `.arff` format, in the plain and the relational form of the UCR and UEA archives."""

import io
import re

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from scipy.io import arff

from tsdiscrim.reading.reading import Reading
from tsdiscrim.support.text import listed
from tsdiscrim.support.warning import ReadingWarning, warn

_DATA = re.compile(r"\s*@data\b", re.IGNORECASE)
_QUOTED = re.compile(r"""(?:^|(?<=[,\t])) *(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)") *|\s*%.*""")


def read_arff(text: str, labelled: bool | None) -> Reading:
    """Read an `.arff` file. The label is the attribute called class, or else the nominal one."""
    lines = text.split("\n")
    first = next((n + 1 for n, line in enumerate(lines) if _DATA.match(line)), len(lines))
    lines[first:] = [_plain_row(row, number) for number, row in enumerate(lines[first:], first + 1)]
    try:
        records, meta = arff.loadarff(io.StringIO("\n".join(lines)))
    except UnicodeError as error:
        raise ValueError("non-ASCII labels cannot be read from ARFF; use .ts or CSV") from error
    except NotImplementedError as error:
        raise ValueError("string attributes cannot be read from ARFF; use .ts or CSV") from error
    except Exception as error:  # SciPy's parser lets many kinds escape on a damaged file
        reason = str(error) or "it ends before its @data line"
        raise ValueError(f"it is not valid ARFF: {reason}") from error
    if len(records) == 0:
        raise ValueError("it holds no series")

    types = dict(zip(meta.names(), meta.types(), strict=True))
    nominal = [name for name, kind in types.items() if kind == "nominal"]
    named = [
        name for name in types if name.lower() in ("class", "label") and types[name] != "relational"
    ]
    if named and nominal != named[:1]:
        if others := [name for name in nominal if name != named[0]]:
            warn(f"The nominal attributes {listed(others)} are left out.", ReadingWarning)
        samples = [name for name in types if name not in nominal + named[:1]]
        nominal = named[:1]
    else:
        samples = [name for name in types if name not in nominal]
    if not nominal and len(samples) > 1 and samples[-1].lower() == "target":
        nominal = [samples.pop()]
    kinds = [types[name] for name in samples]
    if len(nominal) > 1 or not (set(kinds) == {"numeric"} or kinds == ["relational"]):
        raise ValueError(
            "its attributes must be numeric ones or one relational one, and at most one nominal"
        )
    is_relational = kinds == ["relational"]
    n_inner = len(records[samples[0]][0].dtype) if is_relational else 0
    _refuse_extra_values(lines[first:], first + 1, len(types), n_inner)
    if is_relational:
        series = _relational(records[samples[0]])
    else:
        series = structured_to_unstructured(records[samples])[:, None, :]
    if not nominal:
        return Reading.of(series, None, "")
    labels = records[nominal[0]]
    if types[nominal[0]] == "nominal":
        spellings = [label.decode().strip() for label in labels]
    else:
        spellings = ["?" if np.isnan(number) else repr(number) for number in labels.tolist()]
    if "?" in spellings and labelled is not False:
        if set(spellings) == {"?"}:  # how Weka writes series that are to be predicted
            return Reading.of(series, None, "")
        raise ValueError(f"series {spellings.index('?') + 1} has a missing label")
    return Reading.of(series, spellings, f"attribute {nominal[0]!r}")


def _plain_row(row: str, number: int) -> str:
    """Drop a trailing comment, and use one kind of quote: SciPy knows only the first row's."""
    if row.lstrip().startswith("{"):
        raise ValueError(
            f"line {number} is a sparse row, a valid form of ARFF that is not read; save the file "
            "with every value, as Weka's SparseToNonSparse filter does"
        )

    def requote(match: re.Match[str]) -> str:
        content = match[1] if match[1] is not None else match[2]
        return "" if content is None else '"' + content.replace('"', '""') + '"'

    return _QUOTED.sub(requote, row) if any(mark in row for mark in "'\"%") else row


def _refuse_extra_values(rows: list[str], first: int, n_outer: int, n_inner: int) -> None:
    """SciPy drops the cells of a row that has more than there are attributes."""
    for number, row in enumerate(rows, first):
        pieces = row.strip().split('"')
        outside = "".join(pieces[::2])
        inner = "\\n".join(pieces[1:2]).split("\\n")
        is_overfull = n_inner and any(channel.count(",") >= n_inner for channel in inner)
        if (
            is_overfull
            or max(outside.count(","), outside.count("\t") * ("," not in outside)) >= n_outer
        ):
            raise ValueError(f"line {number} has more values than there are attributes")


def _relational(cells: np.ndarray) -> np.ndarray:
    try:
        return np.array([structured_to_unstructured(cell) for cell in cells], dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError("each series must have the same numeric channels") from error
