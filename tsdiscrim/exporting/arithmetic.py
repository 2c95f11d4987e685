"""The integers in which the C computes: its logarithms, and the tables of ``c/common/maths.c``."""

from typing import Any

import numpy as np

from tsdiscrim.exporting.c_text import table

LOG_ONE = 2**16
LARGEST_INT32 = 2**31 - 1
_TABLE_ONE = 2**15


def as_integers(values: Any, largest: int = LARGEST_INT32) -> Any:
    """Return the nearest whole numbers within a range, also for infinity."""
    return np.rint(np.clip(values, -largest, largest)).astype(np.int64)


def as_logarithms(natural: Any, largest: int = 2**29) -> Any:
    """Return natural logarithms as those of the C: to base 2, with `LOG_ONE` as 1."""
    return as_integers(np.asarray(natural, float) / np.log(2) * LOG_ONE, largest)


def count_digits(number: int) -> int:
    """Return the least n for which a number is at most 2 to the n."""
    return (int(number) - 1).bit_length()


def write_maths_tables() -> str:
    """Return the tables between whose entries the C interpolates."""
    tables = {
        "square_roots": np.sqrt(np.arange(16, 65) / 64),
        "logarithms": np.log2(np.arange(64, 129) / 64),
        "powers": 2 ** (np.arange(33) / 32) - 1,
    }
    return "\n\n".join(
        table("uint16_t", name, as_integers(values * _TABLE_ONE)) for name, values in tables.items()
    )
