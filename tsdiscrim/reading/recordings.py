"""What every reader returns, and the rules that all formats share."""

import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from tsdiscrim.data.containers import Rows, pad
from tsdiscrim.support.checks import MAX_LENGTH, check_size
from tsdiscrim.support.text import NUMBER

MISSING = frozenset({"", "?", "nan", "-nan", "na", "n/a", "#n/a", "null"})
"""How a missing sample may be spelt, in lower case. Labels are never missing by spelling."""

_LEADING_ZERO = re.compile(r"[+-]?0\d")


@dataclass(frozen=True)
class Recordings:
    """The series of a file, with their labels and ids as they are spelt there."""

    X: Rows
    spellings: list[str] | None
    ids: list[str] | None = None

    def labels(self) -> np.ndarray | None:
        """Return the labels: integers if all are whole numbers, else text."""
        if self.spellings is None:
            return None
        _warn_of_case_twins(self.spellings)
        return as_values(self.spellings)


def as_values(spellings: Sequence[str]) -> np.ndarray:
    """Return labels or ids as integers if all are whole numbers, else as text."""
    numbers = {spelling: whole_number(spelling) for spelling in set(spellings)}
    if None in numbers.values():
        return np.array(spellings)
    return np.fromiter(map(numbers.__getitem__, spellings), np.int64, len(spellings))


def whole_number(spelling: str) -> int | None:
    """Return the integer that is spelt, or None. A leading zero makes a number text."""
    if not NUMBER.fullmatch(spelling) or _LEADING_ZERO.match(spelling):
        return None
    if abs(float(spelling)) >= 2**63 or len(spelling.lower().partition("e")[2]) > 5:
        return None
    number = Decimal(spelling)
    return int(number) if number == int(number) else None


def match_classes(spellings: Sequence[str], classes: Iterable[object]) -> np.ndarray:
    """Return the index of the class that each label spells, or -1."""
    by_spelling = {str(label): index for index, label in enumerate(classes)}
    by_number = {whole_number(spelling): index for spelling, index in by_spelling.items()}
    by_number.pop(None, None)
    found = {
        spelling: by_spelling.get(spelling, by_number.get(whole_number(spelling), -1))
        for spelling in set(spellings)
    }
    return np.array([found[spelling] for spelling in spellings])


class BadSample(ValueError):
    """A cell that is neither a finite number nor a missing value."""

    def __init__(self, index: int, cell: str) -> None:
        super().__init__(f"value {index + 1}: {cell[:40]!r} is not a finite number")
        self.index = index


def parse_samples(cells: Sequence[str] | np.ndarray) -> np.ndarray:
    """Read numbers, with NaN for missing ones."""
    with suppress(ValueError):  # found and named below, unless it is a missing value
        samples = np.array(cells, dtype=np.float64)
        if not np.isinf(samples).any() and "_" not in "".join(cells):
            return samples
    return np.array([_parse_sample(index, cell) for index, cell in enumerate(cells)])


def _parse_sample(index: int, cell: str) -> float:
    text = cell.strip().replace("−", "-")
    if text.lower() in MISSING:
        return np.nan
    if not NUMBER.fullmatch(text) or np.isinf(float(text)):
        raise BadSample(index, cell)
    return float(text)


def stack(series: Sequence[np.ndarray] | np.ndarray) -> Rows:
    """Drop trailing padding from (channel, time) arrays, and stack them if they are one length."""
    if len(series) == 0:
        raise ValueError("it holds no series")
    longest = series.shape[2] if isinstance(series, np.ndarray) else max(x.shape[1] for x in series)
    check_size("the length of a series", longest, MAX_LENGTH)
    if isinstance(series, np.ndarray):
        if not np.isnan(series[:, :, -1]).all(axis=1).any():
            return series
        used = _used_lengths(series).tolist()
    else:
        used = [int(_used_lengths(x)) for x in series]
    trimmed, lengths = [x[:, :length] for x, length in zip(series, used, strict=True)], set(used)
    if lengths == {0}:
        raise ValueError("its series hold no values")
    return np.stack(trimmed) if len(lengths) == 1 else trimmed


def _used_lengths(series: np.ndarray) -> np.ndarray:
    """Return the length without trailing padding of each (channel, time) array in a stack."""
    present = ~np.isnan(series).all(axis=-2)
    lengths = np.broadcast_to(np.arange(1, present.shape[-1] + 1), present.shape)
    return lengths.max(axis=-1, where=present, initial=0)


def join_channels(channels: list[np.ndarray], expected: int, place: str) -> np.ndarray:
    """Make one series of its channels, which must be as many as in the other series."""
    if len(channels) != expected:
        raise ValueError(f"{place} has {len(channels)} channels, but {expected} are expected")
    return pad(channels)


def _warn_of_case_twins(spellings: Sequence[str]) -> None:
    groups = defaultdict(list)
    for spelling in sorted(set(spellings)):
        groups[unicodedata.normalize("NFKC", spelling).casefold()].append(repr(spelling))
    twins = [" and ".join(group) for group in groups.values() if len(group) > 1]
    if twins:
        message = "These labels differ only in letter case or Unicode form, and stay apart"
        warnings.warn(f"{message}: {'; '.join(twins)}.", stacklevel=4)
