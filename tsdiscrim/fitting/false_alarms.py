"""What class weights cost in false alarms, by the series that a fit held out."""

from typing import NamedTuple

import numpy as np

from tsdiscrim.support.warning import FitWarning, warn

_NOTABLE_RISE = 0.05


class HeldOut(NamedTuple):
    """Calibrated (series, class) scores by fits that did not see the series, and their classes."""

    scores: np.ndarray
    classes: np.ndarray


def warn_of_false_alarms(
    held_out: HeldOut, weights: np.ndarray, labels: np.ndarray, sizes: np.ndarray
) -> None:
    """Warn if the weights give a class far more false alarms, and more than it has series."""
    if (weights == weights[0]).all():
        return
    rates = _false_alarm_rates(held_out, weights, sizes)
    rises = rates - _false_alarm_rates(held_out, np.ones(len(weights)), sizes)
    rises[rates * (sizes.sum() - sizes) <= sizes] = 0
    if rises[worst := rises.argmax()] >= _NOTABLE_RISE:
        warn(
            f"With these class weights, {rates[worst]:.0%} of the held-out series of other classes "
            f"are taken for {labels.tolist()[worst]!r}, which has {sizes[worst]} training series. "
            "Most of its alarms would be false. Add series of it, or give it a smaller weight.",
            FitWarning,
        )


def _false_alarm_rates(held_out: HeldOut, weights: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return for each class the share of the other classes' series that are taken for it."""
    classes = held_out.classes
    predicted = (held_out.scores + np.log(weights)).argmax(axis=1)
    stands_for = sizes[classes] / np.bincount(classes)[classes]  # a sample favours rare classes
    alarms = np.bincount(predicted, stands_for * (predicted != classes), len(sizes))
    return alarms / (sizes.sum() - sizes)
