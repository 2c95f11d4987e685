"""The package's limits on size, and checks of parameters."""

from collections.abc import Collection
from numbers import Integral

MAX_LENGTH = 10_000_000
MAX_CHANNELS = 10_000
MAX_MAGNITUDE = 1e100
MAX_VIEWS = 10_000
MAX_WORD_LENGTH = 256
MAX_ALPHABET = 26
MAX_VOCABULARY = 20_000_000
MAX_TABLE_CELLS = 100_000_000
MAX_SERIES_LETTERS = 500_000_000


def check_size(what: str, size: int, limit: int, advice: str = "") -> None:
    """Refuse a size beyond one of the limits."""
    if size > limit:
        raise ValueError(f"{what} is {size:,}, beyond the limit of {limit:,}. {advice}".strip())


def check_table_size(n_classes: int, n_words: int) -> None:
    """Refuse a vocabulary or a class-word table beyond the limits."""
    advice = "Use shorter words, a smaller alphabet or fewer views."
    check_size("The size of the vocabulary", n_words, MAX_VOCABULARY, advice)
    what = f"The size of a table of {n_classes:,} classes by {n_words:,} words"
    check_size(what, n_classes * n_words, MAX_TABLE_CELLS, advice)


def check_integer(name: str, value: object, low: int, high: int) -> int:
    """Return a parameter that must be a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(value)


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a parameter that is none of its options."""
    if not any(value == choice for choice in choices):
        options = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {options}, not {value!r}.")
