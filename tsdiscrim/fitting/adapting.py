"""Changing a ridge's weights to fit a few new series, while the old class means keep scores."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import linalg

from tsdiscrim.solvers import ridge
from tsdiscrim.solvers.calibration import fit_temperature
from tsdiscrim.support.arrays import one_hot

PENALTY, NEW_CLASS_PENALTY = 1.5, 0.03
"""For features whose variances add up to 1. An example of a known class may be a freak, so it
counts little; those of a new class are all that there is, and old class means must hold."""
LEAST_JUDGED = 8
"""The fewest held-out examples that say anything of accuracy or confidence."""
_CONSTANT_SQUARED = 0.1  # of the feature that stands for the intercept
_LEAST_FACTOR = 0.5  # of the old one, since examples may have been picked for being mistakes
_NEW_CLASS_SCORE, _MOST_LIFT = 0.9, 0.15


@dataclass(frozen=True, eq=False)
class ClassMeans:
    """All that adapting needs of earlier series: each class's mean features, and their number."""

    scales: np.ndarray
    """Of each view. Features are ``(bags - mean_bag) * scales``."""
    factor: float
    """By which calibration multiplied the scores of least squares."""
    means: np.ndarray
    """(row, column): a row for each class in training, then one for each that was adapted to."""
    classes: np.ndarray
    sizes: np.ndarray
    n_trained: int

    @classmethod
    def of(
        cls, scales: np.ndarray, factor: float, means: np.ndarray, sizes: np.ndarray
    ) -> "ClassMeans":
        """Remember the classes of a training set."""
        return cls(scales, factor, means, np.arange(len(sizes)), sizes, len(sizes))

    def with_examples(self, features: np.ndarray, classes: np.ndarray) -> "ClassMeans":
        """Add examples to the means of the adapted classes."""
        old = slice(self.n_trained)
        late = slice(self.n_trained, None)
        present, places = np.unique(np.append(self.classes[late], classes), return_inverse=True)
        members = one_hot(places, len(present)).T * np.append(
            self.sizes[late], np.ones(len(classes))
        )
        sizes = members.sum(axis=1)
        means = (members / sizes[:, None]).astype(np.float32) @ np.vstack(
            [self.means[late], features]
        )
        return replace(
            self,
            means=np.vstack([self.means[old], means]),
            classes=np.append(self.classes[old], present),
            sizes=np.append(self.sizes[old], sizes.round().astype(np.int64)),
        )


class Change(NamedTuple):
    """The new scores of least squares are ``old + features @ coef.T + bias``."""

    coef: np.ndarray
    bias: np.ndarray
    factor: float
    """For calibrating them."""
    held_out: np.ndarray
    """The examples' new scores, each by the change that the others alone would make."""


def fit_change(
    class_means: ClassMeans,
    features: np.ndarray,
    classes: np.ndarray,
    scores: np.ndarray,
    is_new: np.ndarray,
) -> Change:
    """Fit one small ridge: the examples' residuals, beside the class means with none.

    `scores` are the examples' by the old weights, on the scale of least squares, and 0 for the
    classes that `is_new` marks.
    """
    n_examples = len(classes)
    targets = one_hot(classes, len(is_new))
    rows = np.vstack([features, class_means.means])
    were_picked = (scores.argmax(axis=1) != classes).all()  # as mistakes, and so are not typical
    of_examples = np.where(is_new[classes], NEW_CLASS_PENALTY, PENALTY * (2 if were_picked else 1))
    penalties = np.append(of_examples, NEW_CLASS_PENALTY / class_means.sizes)
    inverse = linalg.inv((rows @ rows.T).astype(float) + _CONSTANT_SQUARED + np.diag(penalties))
    duals = inverse[:, :n_examples] @ (targets - scores)
    held_out = targets - (duals / inverse.diagonal()[:, None])[:n_examples]

    # A few examples against many old series make a new class too shy.
    usual = (held_out * targets).sum(axis=0) / targets.sum(axis=0).clip(min=1)
    most_lift = _MOST_LIFT * class_means.n_trained / np.sum(~is_new)  # or many would pile up
    lifts = is_new * np.clip(_NEW_CLASS_SCORE - usual, 0, most_lift)
    held_out += lifts

    factor = class_means.factor
    if np.count_nonzero(is_known := ~is_new[classes]) >= LEAST_JUDGED:
        # Examples often share a recording, so their errors may lower confidence, but not raise it.
        wanted = 1 / fit_temperature(held_out[is_known], classes[is_known])
        factor = float(np.clip(wanted, _LEAST_FACTOR * factor, factor))
    bias = lifts + _CONSTANT_SQUARED * duals.sum(axis=0)
    return Change(duals.T.astype(np.float32) @ rows, bias, factor, held_out)


def score_alone(features: np.ndarray, classes: np.ndarray, n_classes: int) -> np.ndarray:
    """Return the examples' scores by a ridge on the other examples, and on nothing else."""
    centred = features - features.mean(axis=0)
    gram = (centred @ centred.T).astype(float)
    return ridge.validate(
        gram / (gram.diagonal().mean() or 1), one_hot(classes, n_classes)
    ).held_out
