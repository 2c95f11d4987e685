"""Changing a ridge's weights to fit a few new series, while the old class means keep scores."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import linalg

from tsdiscrim.solvers.calibration import fit_temperature
from tsdiscrim.support.arrays import one_hot

PENALTY = 0.03
"""For features whose variances add up to 1."""
LEAST_JUDGED = 8
"""The fewest held-out examples that say anything of accuracy or confidence."""
_CONSTANT_SQUARED = 0.1  # of the feature that stands for the intercept
_NEW_CLASS_SCORE, _MOST_LIFT = 0.9, 0.3
_CLEAR_LEAD = 0.2
_GOOD_ACCURACY, _LEAST_TRUST, _ENOUGH = 0.8, 0.3, 3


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
    """The new scores of least squares are ``trust * old + features @ coef.T + bias``."""

    trust: float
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
    trust = _find_trust(scores, classes, is_new)
    rows = np.vstack([features, class_means.means])
    penalties = PENALTY / np.append(np.ones(n_examples), class_means.sizes)
    inverse = linalg.inv((rows @ rows.T).astype(float) + _CONSTANT_SQUARED + np.diag(penalties))
    evenly = (1 - trust) * ~is_new / np.sum(~is_new)
    residuals = np.zeros((len(rows), len(is_new)))
    residuals[:n_examples] = targets - trust * scores - evenly
    # An example that is clearly right already only holds its scores where they are.
    leads = (scores * targets).sum(axis=1) - np.where(targets, -np.inf, scores).max(axis=1)
    residuals[:n_examples][leads > _CLEAR_LEAD] *= 1 - trust
    # Earlier examples get back what the lower trust takes from them.
    late = class_means.classes[class_means.n_trained :]
    residuals[n_examples + class_means.n_trained :] = (1 - trust) * one_hot(
        late, len(is_new)
    ) - evenly
    duals = inverse @ residuals
    aims = trust * scores + evenly + residuals[:n_examples]
    held_out = aims - (duals / inverse.diagonal()[:, None])[:n_examples]

    # A few examples against many old series make a new class too shy.
    counts = targets.sum(axis=0)
    usual = (held_out * targets).sum(axis=0) / counts.clip(min=1)
    lifts = is_new * np.clip(_NEW_CLASS_SCORE - usual, 0, _MOST_LIFT)
    held_out += lifts

    factor = class_means.factor
    if np.count_nonzero(is_known := ~is_new[classes]) >= LEAST_JUDGED:
        # Examples often share a recording, so their errors may lower confidence, but not raise
        # it beyond what the old weights had.
        factor = min(factor / trust, 1 / fit_temperature(held_out[is_known], classes[is_known]))
    bias = evenly + lifts + _CONSTANT_SQUARED * duals.sum(axis=0)
    return Change(trust, duals.T.astype(np.float32) @ rows, bias, factor, held_out)


def _find_trust(scores: np.ndarray, classes: np.ndarray, is_new: np.ndarray) -> float:
    """Return the share of the old weights to keep: all, unless they do poorly on the examples.

    Examples count fully if there are three of each class, so many small adaptations add up to one.
    """
    if not (is_known := ~is_new[classes]).any():
        return 1.0
    accuracy = np.mean(scores[is_known].argmax(axis=1) == classes[is_known])
    coverage = (
        np.bincount(classes, minlength=len(is_new))[~is_new].clip(max=_ENOUGH).mean() / _ENOUGH
    )
    return float(np.clip(accuracy / _GOOD_ACCURACY, _LEAST_TRUST, 1) ** (2 * coverage))
