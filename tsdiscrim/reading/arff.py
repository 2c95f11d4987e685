"""Weka's `.arff` format, in the plain and the relational form of the UCR and UEA archives."""

import io
import re

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from scipy.io import arff

from tsdiscrim.reading.recordings import Recordings, stack


def read_arff(text: str, labelled: bool | None) -> Recordings:
    """Read an `.arff` file. Its one nominal attribute, if it has one, is the label."""
    try:
        records, meta = arff.loadarff(io.StringIO(text))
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
    samples = [name for name in types if name not in nominal]
    kinds = [types[name] for name in samples]
    if len(nominal) > 1 or not (set(kinds) == {"numeric"} or kinds == ["relational"]):
        raise ValueError(
            "its attributes must be numeric ones or one relational one, and at most one nominal"
        )
    if not nominal and labelled is not False and samples[-1].lower() in ("target", "class"):
        raise ValueError(f"{samples[-1]!r} is numeric: a regression target, not a class")
    series = (
        _relational(records[samples[0]])
        if kinds == ["relational"]
        else _plain(text, records, samples)
    )
    if not nominal:
        return Recordings(stack(series), None)
    spellings = [label.decode().strip() for label in records[nominal[0]]]
    if "?" in spellings and labelled is not False:
        if set(spellings) == {"?"}:  # how Weka writes series that are to be predicted
            return Recordings(stack(series), None)
        raise ValueError(f"series {spellings.index('?') + 1} has a missing label")
    return Recordings(stack(series), spellings)


def _plain(text: str, records: np.ndarray, samples: list[str]) -> np.ndarray:
    # SciPy drops the cells of a row that has more than there are attributes.
    n_attributes = len(records[0])
    for number, line in enumerate(text.split("\n"), 1):
        before_quotes = re.split("['\"]", line.strip())[0]
        if not before_quotes.startswith(("%", "@")) and before_quotes.count(",") >= n_attributes:
            raise ValueError(f"line {number} has more values than there are attributes")
    return structured_to_unstructured(records[samples])[:, None, :]


def _relational(cells: np.ndarray) -> np.ndarray:
    try:
        return np.array([structured_to_unstructured(cell) for cell in cells], dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError("each series must have the same numeric channels") from error
