"""Checking labels, groups and class weights, and numbering them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tsdiscrim.support.text import listed
from tsdiscrim.support.warning import FitWarning, warn

FOR_NUMBERS = "To predict a number, use WordRegressor (--model word-regressor)."
_N_STRATA, _MOST_NUMBERED, _LARGEST_TARGET = 5, 20, 1e30
_ERROR_CODES, _CODE_RANGES = (127, 999, 999.9, 9999, 99999, 999999, 32767, 32768, 65535), 5
_LEAST_WEIGHT = 1e-300  # stands for 0, whose logarithm no model file could hold


@dataclass(frozen=True)
class FitTargets:
    """Each series' class and group, both numbered from 0. Without groups, each is on its own."""

    classes: np.ndarray
    groups: np.ndarray | None = None
    values: np.ndarray | None = None
    """If the targets are numbers. The classes are then only strata, for samples and folds."""

    @classmethod
    def of_numbers(cls, values: np.ndarray, groups: np.ndarray | None) -> "FitTargets":
        """Stratify some numbers. Groups count if there is more than one, and fewer than series."""
        is_grouped = groups is not None and 1 < groups.max() + 1 < len(values)
        return cls(stratify(values), groups if is_grouped else None, values)

    def __len__(self) -> int:
        return len(self.classes)

    def of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Return the classes and the groups of some series."""
        return self.classes[rows], None if self.groups is None else self.groups[rows]

    def matrix(self) -> Any:
        """Return the (series, target) matrix that solvers fit: sparse, with a 1 for each class."""
        if self.values is not None:
            return self.values[:, None]
        rows = np.arange(len(self))
        return csr_array((np.ones(len(self)), (rows, self.classes)))

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of series in each class."""
        return np.bincount(self.classes)


def stratify(values: np.ndarray) -> np.ndarray:
    """Cut numbers by their rank into a few strata of equal size."""
    return (
        np.argsort(np.argsort(values, kind="stable")) * min(_N_STRATA, len(values)) // len(values)
    )


def as_numbers(y: Any, n_series: int) -> np.ndarray:
    """Return a regressor's targets, one for each series."""
    if y is None:
        raise ValueError("y is None, but fitting needs a number for each series.")
    try:
        numbers = np.ma.filled(np.ma.asarray(y, np.float64), np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"y must hold one number for each series ({error}). Numbers for each time step need a "
            "SlidingRegressor (--window), and labels a classifier."
        ) from None
    if numbers.shape not in ((n_series,), (n_series, 1)):
        raise ValueError(
            f"X and y differ in length: {n_series} series, y of shape {numbers.shape}."
        )
    if (is_bad := ~(np.abs(numbers := numbers.ravel()) <= _LARGEST_TARGET)).any():
        raise ValueError(
            f"y has {numbers[is_bad.argmax()]} at position {is_bad.argmax()}, but a target must be "
            f"a number of at most {_LARGEST_TARGET:g} in size."
        )
    return numbers


def refuse_error_codes(numbers: np.ndarray) -> None:
    """Refuse a target such as -9999 that lies far from all others, since it would ruin the fit."""
    is_code = np.isin(np.abs(numbers), _ERROR_CODES)
    if is_code.any() and len(others := np.unique(numbers[~is_code])) >= _N_STRATA:
        codes = numbers[is_code]
        if len(far := codes[np.abs(codes - others.mean()) > _CODE_RANGES * np.ptp(others)]):
            raise ValueError(
                f"A target is {far[0]:g}, but the others are {others[0]:g} to {others[-1]:g}. If "
                f"that code means no value, leave it out, as by --missing {far[0]:g} in a command."
            )


def look_measured(labels: np.ndarray) -> bool:
    """Return whether distinct labels are so many numbers that they may well be measurements."""
    return labels.dtype.kind in "iuf" and len(labels) > _MOST_NUMBERED


def encode_labels(y: Any, n_series: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct labels, and each series' index among them."""
    if y is None:
        raise ValueError("y is None, but fitting needs a label for each series.")
    if isinstance(y, list | tuple) and y and np.size(y[0]) > 1:
        raise ValueError(
            "y must hold one label for each series, but holds sequences. Labels for each time step "
            "need a SlidingClassifier (--window)."
        )
    labels = np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"y must hold one label for each series, but has shape {labels.shape}.")
    if len(labels) != n_series:
        raise ValueError(f"X and y differ in length: {n_series} series, {len(labels)} labels.")

    # NumPy spells the numbers and NaN in a list of strings as text, so look at the list itself.
    given = np.array(y, dtype=object).ravel() if isinstance(y, list | tuple) else labels
    missing = np.flatnonzero(pd.isna(given) | np.ravel(np.ma.getmask(y)))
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
                f"{labels[fractional[0]]}. Classes are whole numbers, booleans or text. "
                + FOR_NUMBERS
            )
    if labels.dtype == object and kind != "string":
        labels = np.array(labels.tolist())
    return np.unique(labels, return_inverse=True)


def encode_groups(groups: Any, n_series: int) -> np.ndarray:
    """Number each series' group, in order of appearance."""
    given = np.asarray(groups, dtype=object if isinstance(groups, list | tuple) else None)
    given = given[:, 0] if given.ndim == 2 and given.shape[1] == 1 else given
    if given.shape != (n_series,):
        raise ValueError(
            f"groups must hold one for each of {n_series} series, but has shape {given.shape}."
        )
    numbers, distinct = pd.factorize(given)
    if fractional := [g for g in distinct.tolist() if isinstance(g, float) and g % 1]:
        raise ValueError(
            f"groups holds the fraction {fractional[0]}, but a group is a whole number or text. "
            "The third argument of fit is groups, not sample weights; see class_weight."
        )
    if (numbers < 0).any():
        raise ValueError(f"groups has a missing group at position {numbers.argmin()}.")
    return numbers


def in_one_group(classes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return for each class whether all its series are in one group."""
    return pd.Series(groups).groupby(classes).nunique().to_numpy() == 1


def make_targets(labels: np.ndarray, classes: np.ndarray, groups: Any) -> FitTargets:
    """Return the series' classes with their groups numbered from 0.

    The series of a class that lies in one group each become a group of their own, with a warning.
    If that goes for every class, nothing could be held out, which is an error.
    """
    if groups is None:
        return FitTargets(classes)
    groups = encode_groups(groups, len(classes))
    if groups.max() + 1 == len(groups):
        return FitTargets(classes)
    lone = in_one_group(classes, groups)
    if lone.all():
        raise ValueError(
            f"Too few groups: there are {groups.max() + 1}, and no class is in more than one, so "
            "none can be held out. Each class needs two groups or more; or fit without groups."
        )
    if (doubtful := lone & (np.bincount(classes) > 1)).any():
        warn(
            f"Too few groups for the classes {listed(labels[doubtful].tolist())}: each is in one "
            "group only, so its series are held out singly, and its probabilities may be too sure.",
            FitWarning,
        )
    singly = np.where(lone[classes], -1 - np.arange(len(classes)), groups)
    return FitTargets(classes, pd.factorize(singly)[0])


def usable_groups(classes: np.ndarray, groups: np.ndarray | None) -> np.ndarray | None:
    """Return groups that came with the series, unless they are too few to hold any out."""
    if groups is None or not in_one_group(classes, groups).all():
        return groups
    if len(set(groups)) < len(groups):
        warn("Too few groups: no class is in two, so they are not used.", FitWarning)
    return None


def class_weights(class_weight: Any, labels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return each class's weight, from scikit-learn's kinds of `class_weight`."""
    if isinstance(class_weight, str) and class_weight == "balanced":
        return sizes.sum() / (len(sizes) * sizes)
    given = {} if class_weight is None else class_weight
    if not isinstance(given, Mapping) or not all(
        isinstance(weight, Real) and 0 <= float(weight) < np.inf for weight in given.values()
    ):
        raise ValueError(
            'class_weight must be None, "balanced", or a dict from labels to weights that are not '
            f"negative, not {class_weight!r}."
        )
    known = labels.tolist()
    # As in scikit-learn, a fold may lack a class that has a weight, if none is without one.
    if (unknown := [label for label in given if label not in known]) and set(known) - set(given):
        raise ValueError(f"class_weight names {listed(unknown)}, but y has only {listed(known)}.")
    return np.array([max(float(given.get(label, 1)), _LEAST_WEIGHT) for label in known])
