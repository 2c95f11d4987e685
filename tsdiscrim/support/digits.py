"""Spelling numbers that are to be compared."""

import numpy as np


def format_alike(values: np.ndarray) -> list[str]:
    """Spell numbers to three digits, or to as many as tell them apart."""
    size, span = np.abs(values).max(), np.ptp(values)
    n_digits = 3 + int(np.log10(size / span).clip(0, 12)) if span > 0 else 6
    tidy = np.where(np.abs(values) < 1e-9 * size, 0, values)  # rounding errors about 0
    return [f"{float(f'{value:.{n_digits}g}'):.15g}" for value in tidy]
