"""Checking labels and numbering their classes."""

from typing import Any

import numpy as np
import pandas as pd


def encode_labels(y: Any, n_series: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct labels, and each series' index among them."""
    if y is None:
        raise ValueError("y is None, but fitting needs a label for each series.")
    labels = np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"y must hold one label for each series, but has shape {labels.shape}.")
    if len(labels) != n_series:
        raise ValueError(f"X and y differ in length: {n_series} series, {len(labels)} labels.")

    # NumPy spells the numbers and NaN in a list of strings as text, so look at the list itself.
    given = np.array(y, dtype=object).ravel() if isinstance(y, list | tuple) else labels
    missing = np.flatnonzero(pd.isna(given))
    if missing.size:
        raise ValueError(f"y has a missing label at position {missing[0]}.")
    kind = pd.api.types.infer_dtype(given)
    if kind in ("mixed", "mixed-integer"):
        raise ValueError("y mixes labels of different types; use all numbers or all text.")
    if kind in ("floating", "mixed-integer-float"):
        numbers = labels.astype(np.float64)
        fractional = np.flatnonzero((numbers != np.round(numbers)) | np.isinf(numbers))
        if fractional.size:
            raise ValueError(
                f"y is continuous: the label at position {fractional[0]} is "
                f"{labels[fractional[0]]}. Classes are whole numbers, booleans or text."
            )
    if labels.dtype == object and kind != "string":
        labels = np.array(labels.tolist())
    return np.unique(labels, return_inverse=True)
