"""The package's limits on size, and checks of parameters."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any
from zipfile import ZipFile

MAX_LENGTH = 10_000_000
MAX_RECORDING = 2_000_000_000  # points of one that is read a window or a frame at a time
MAX_STEPS = 2**62
MAX_CHANNELS = 10_000
MAX_MAGNITUDE = 1e100
MAX_VIEWS = 10_000
MAX_WORD_LENGTH = 256
MAX_ALPHABET = 26
MAX_VOCABULARY = 20_000_000
MAX_TABLE_CELLS = 100_000_000
MAX_SERIES_LETTERS = 500_000_000
MAX_FILE_BYTES = 4 * 2**30
MAX_FILE_CELLS = 500_000_000
MAX_TAG_CELLS, MAX_TAG_PARTS = 100_000_000, 1_000_000
MAX_PIPE_BYTES = 2**30
MAX_PACKING = 200  # times, beyond the first 64 MB
MAX_SHEET_BYTES, MAX_SHEET_CELLS = 200_000_000, 10_000_000
MAX_RESAMPLES = 10_000
MAX_RESAMPLING = 1000  # times up or down
MAX_RESAMPLED_VALUES, MAX_GROWTH = 30_000_000, 10  # or so many times the given values

TIME_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0, "d": 86400.0}
"""The seconds in each."""


def check_size(what: str, size: int, limit: int, advice: str = "") -> None:
    """Refuse a size beyond one of the limits."""
    if size > limit:
        raise ValueError(f"{what} is {size:,}, beyond the limit of {limit:,}. {advice}".strip())


def check_unpacked_size(archive: ZipFile) -> None:
    """Refuse a zip archive that would unpack to more than a file may hold."""
    unpacked = sum(member.file_size for member in archive.infolist())
    check_size("its unpacked size in bytes", unpacked, MAX_FILE_BYTES)


def check_table_size(n_classes: int, n_words: int) -> None:
    """Refuse a vocabulary or a class-word table beyond the limits."""
    advice = "Use shorter words, a smaller alphabet or fewer views."
    check_size("The size of the vocabulary", n_words, MAX_VOCABULARY, advice)
    what = f"The size of a table of {n_classes:,} classes by {n_words:,} words"
    check_size(what, n_classes * n_words, MAX_TABLE_CELLS, advice)


def check_views(n_views: object, n_classes: int, n_columns: int) -> int:
    """Return a number of views, each with some columns, that stays within the limits."""
    checked = check_integer("n_views", n_views, 1, MAX_VIEWS)
    check_table_size(n_classes, checked * n_columns)
    return checked


def check_integer(name: str, value: object, low: int, high: int) -> int:
    """Return a parameter that must be a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(value)


def check_probability(name: str, value: Any) -> None:
    """Refuse a parameter that is given and is no number from 0 to 1."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if value is not None and not (is_number and 0 <= value <= 1):
        raise ValueError(f"{name} must be a number from 0 to 1, not {value!r}.")


def check_rate(rate: object) -> None:
    """Refuse a sampling rate that is given and is no number above 0."""
    is_number = isinstance(rate, Real) and not isinstance(rate, bool)
    if rate is not None and not (is_number and 0 < rate < float("inf")):  # type: ignore[operator]
        raise ValueError(f"rate must be a sampling rate in Hz, above 0, not {rate!r}.")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a parameter that is none of its options."""
    if not any(value == choice for choice in choices):
        options = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {options}, not {value!r}.")
