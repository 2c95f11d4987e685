"""What is lost when firmware holds samples as 32-bit floats, where Python has 64 bits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tsdiscrim.views.kernels import ALONE, MAX_LETTERS
from tsdiscrim.views.signals import DIFFERENCE, SPECTRUM, Preparation
from tsdiscrim.views.views import Views

_LARGEST = 1e30
_COARSEST = 0.002  # of a channel's deviation
_USUAL_ERROR = 1e-6  # which the margin that is added to every cut covers


def check_precision(views: Views, names: Sequence[str] | None) -> None:
    """Refuse channels whose values, or whose changes, a 32-bit float cannot hold."""
    levels, scales = views.preparation.levels, views.preparation.scales
    sizes = np.maximum.reduce([abs(levels), scales, 1 / scales])
    called = range(len(levels)) if names is None else list(map(repr, names))
    if sizes.max() > _LARGEST:
        raise ValueError(
            f"The values of channel {called[sizes.argmax()]} are too large or too small for the "
            "32-bit floats of C. Fit the model on values in other units."
        )
    errors = _rounding_errors(views.preparation)
    # A channel that never varied has a scale of 1 in place of a deviation, and no words to lose.
    if (errors := np.where(scales == 1, 0, errors)).max() > _COARSEST:
        worst = errors.argmax()
        raise ValueError(
            f"Channel {called[worst]} varies by {scales[worst]:.3g} about {levels[worst]:.9g}, "
            "which the 32-bit floats of C cannot resolve. Subtract an offset from it before "
            "fitting, and in the firmware before it becomes a float."
        )


def lift_cuts(views: Views) -> Views:
    """Lift the cuts clear of what rounding does to a value that many samples share.

    A sensor's readings lie on a grid, and so do the cuts, which are quantiles of them.
    """
    records = views.records.copy()
    errors = _rounding_errors(views.preparation)[records["channels"]]
    is_difference = (records["signal"] == DIFFERENCE)[:, None]
    is_relative = (records["against"] != ALONE) | (records["centred"] > 0)[:, None]
    lifts = np.where(errors > _USUAL_ERROR, errors, 0) * (1 + is_relative)
    lifts *= np.where(is_difference, 2 / records["width"][:, None], 1)
    lifts[records["signal"] == SPECTRUM] = 0
    records["cuts"] += lifts.reshape(-1, 1, MAX_LETTERS)
    return replace(views, records=records)


def _rounding_errors(preparation: Preparation) -> np.ndarray:
    """Return the most by which a usual sample of each channel is rounded, in its deviations."""
    usual = np.abs(preparation.levels) + 3 * preparation.scales
    return np.spacing(usual.astype(np.float32)) / 2 / preparation.scales
