"""What the text in a cell stands for, in every format: a label, an id or a sample."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.reading.quantities import STATES, find_unit, without_unit
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import NUMBER, fold, is_number

MISSING = frozenset({"", "?", "nan", "-nan", "na", "n/a", "#n/a", "null"})
"""How a missing number may be spelt, in lower case. A class may well be called NA."""

_MOST_NUMBERED_CLASSES = 20
_INNER_SPACE = re.compile(r"(?<=[^\W\d])[ _-]+(?=[^\W\d])")
_LEADING_ZERO = re.compile(r"[+-]?0\d")


def as_values(
    spellings: Sequence[str] | np.ndarray, classes: Any = (), may_be_measured: bool = False
) -> np.ndarray:
    """Return labels or ids as the `classes` that they spell; else as integers, or as text.

    If they `may_be_measured`, fractions that seldom repeat are floats.
    """
    codes, distinct = pd.factorize(np.asarray(spellings, object))
    places = match_classes(distinct, classes)
    if places.min(initial=0) >= 0:
        return np.asarray(classes)[places[codes]]
    pairs = zip(distinct, places, strict=True)
    spelt = [text if at < 0 else str(classes[at]) for text, at in pairs]
    numbers: list[Any] = list(map(whole_number, spelt))
    is_varied = len(spelt) > _MOST_NUMBERED_CLASSES or 2 * len(spelt) > len(codes)
    if may_be_measured and is_varied and None in numbers and all(map(_is_measurement, spelt)):
        numbers = [float(spelling.replace(",", ".")) for spelling in spelt]
    is_text = None in numbers or any(isinstance(label, str) for label in classes)
    return np.array(spelt if is_text else numbers)[codes]


def _is_measurement(spelling: str) -> bool:
    return is_number(spelling) and not _LEADING_ZERO.match(spelling)


def whole_number(spelling: str) -> int | None:
    """Return the integer that is spelt, or None. A leading zero makes a number text."""
    if not NUMBER.fullmatch(spelling) or _LEADING_ZERO.match(spelling):
        return None
    if abs(float(spelling)) >= 2**63 or len(spelling.lower().partition("e")[2]) > 5:
        return None
    number = Decimal(spelling)
    return int(number) if number == int(number) else None


@lru_cache(4096)
def with_point(label: str) -> str:
    """Spell a whole number written with a decimal comma, such as 1,0, as other files do."""
    pointed = label.replace(",", ".")
    return pointed if whole_number(pointed) is not None and not label.endswith(",000") else label


def match_classes(spellings: Sequence[str] | np.ndarray, classes: Iterable[object]) -> np.ndarray:
    """Return the index of the class that each label spells, or -1."""
    by_spelling = {str(label): index for index, label in enumerate(classes)}
    by_number = {whole_number(spelling): index for spelling, index in by_spelling.items()}
    by_number.pop(None, None)
    found = {
        spelling: by_spelling.get(spelling, by_number.get(whole_number(spelling), -1))
        for spelling in set(spellings)
    }
    return np.array([found[spelling] for spelling in spellings], np.int64)


def unify_accents(spellings: Iterable[str], classes: Iterable[object]) -> dict[str, str]:
    """Rename labels that are one text in two Unicode forms, as from macOS and from Windows."""
    firsts: dict[str, str] = {}
    every = dict.fromkeys([*map(str, classes), *spellings])
    unified = {text: firsts.setdefault(unicodedata.normalize("NFC", text), text) for text in every}
    return {old: new for old, new in unified.items() if old != new}


def query_twins(
    spellings: Iterable[str], classes: Iterable[object], settled: Collection[str]
) -> None:
    """Ask about labels that look like two spellings of one, or like a misspelling of a class."""
    known = list(map(str, classes))
    alike = defaultdict(list)
    for spelling in dict.fromkeys([*known, *spellings]):
        if not is_number(spelling):
            alike[_INNER_SPACE.sub(" ", fold(spelling).rstrip(".,;:"))].append(spelling)
    renamed = {
        twin: first for first, *twins in alike.values() for twin in twins if twin not in known
    }
    if renamed := {
        old: new for old, new in renamed.items() if old not in settled and new not in settled
    }:
        pairs = "; ".join(f"{new!r} and {old!r}" for old, new in list(renamed.items())[:10])
        raise Question(
            f"the labels {pairs} differ only in letter case or punctuation, and may be one or two",
            {"rename_labels": renamed},
            {"rename_labels": {old: old for old in renamed}},
        )


def missing_in(channel: str, missing: Iterable[str]) -> list[str]:
    """Return what is stated to mean no value, with the 0 of temp=0 if the channel is temp."""
    parts = [(word, *word.rpartition("=")) for word in missing]
    return [
        value if name and fold(name) == fold(channel) else word for word, name, _, value in parts
    ]


def refuse_twin_markers(missing: Iterable[str], channels: Sequence[str]) -> None:
    """Refuse the like of P=0 beside the channels P and p, as it would hold for both."""
    for word in missing:
        twins = [name for name in channels if fold(name) == fold(word.rpartition("=")[0])]
        if len(twins) > 1:
            raise ValueError(
                f"--missing {word} would hold for both {twins[0]!r} and {twins[1]!r}; give those "
                "names that differ by more than letter case"
            )


def missing_numbers(missing: Iterable[str], channel: str = "", unit: str = "") -> list[float]:
    """Return the numbers, such as -999, that are stated to mean no value in a channel."""
    if unit in STATES:  # OFF is no 0 in the file
        return []
    words = missing_in(channel, missing)
    numbers = [float(word.replace(",", ".")) for word in words if is_number(word)]
    # A file of 32-bit floats holds -999.9 only nearly.
    return numbers + [float(np.float32(number)) for number in numbers if abs(number) < 3e38]


class BadSample(ValueError):
    """A cell that is neither a finite number nor a missing value."""

    def __init__(self, index: int, cell: str, unit: str = "") -> None:
        super().__init__(f"value {index + 1}: {cell[:40]!r} is not a finite number")
        self.index, self.unit = index, unit


def parse_samples(cells: Sequence[str] | np.ndarray, missing: Iterable[str] = ()) -> np.ndarray:
    """Read numbers, with NaN for missing ones, however else those are stated to be spelt."""
    with suppress(ValueError):  # found and named below, unless it is a missing value
        samples = np.array(cells, dtype=np.float64)
        if not np.isinf(samples).any() and "_" not in "".join(cells):
            return samples
    absent = MISSING | set(map(str.lower, missing))
    return np.array([_parse_sample(index, cell, absent) for index, cell in enumerate(cells)])


def parse_quantities(
    cells: Sequence[str], missing: Collection[str], weights: np.ndarray | None
) -> tuple[np.ndarray, str]:
    """Read numbers that may share a unit or be states, and return that unit too.

    `weights` say how often each cell occurs. Without them, no unit is allowed.
    """
    with suppress(BadSample):
        return parse_samples(cells, missing), ""
    absent = set(map(str.lower, missing))
    cells = ["" if cell.strip().lower() in absent else cell for cell in cells]
    unit = "" if weights is None else find_unit(dict(zip(cells, weights, strict=True)))
    try:
        return parse_samples([without_unit(cell, unit) for cell in cells]), unit
    except BadSample as error:
        raise BadSample(error.index, cells[error.index], unit) from None


def _parse_sample(index: int, cell: str, absent: Collection[str]) -> float:
    text = cell.strip().replace("−", "-")
    if text.lower() in absent:
        return np.nan
    if not NUMBER.fullmatch(text) or np.isinf(float(text)):
        raise BadSample(index, cell)
    return float(text)
