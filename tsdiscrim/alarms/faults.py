"""Which steps of labelled logs are faults, and which are normal running."""

from typing import Any

import numpy as np

from tsdiscrim.data.source import Source
from tsdiscrim.data.steps import UNLABELLED, StepLabels
from tsdiscrim.support.text import listed

NORMAL_OR_FAULT = np.array([False, True])


def mark_faults(y: Any, source: Source, background: Any) -> StepLabels:
    """Return for each step whether it has a label other than the background."""
    if source.n_series == 1 and not isinstance(y, StepLabels) and len(y) == source.lengths[0] > 1:
        y = [y]
    steps = StepLabels.of(y, source)
    if steps.labels.dtype == bool and background not in (True, "True"):
        return StepLabels(
            NORMAL_OR_FAULT, [np.append(steps.labels, False)[c].view(np.int8) for c in steps.codes]
        )
    labels = steps.labels.tolist()
    has_unlabelled = any((codes == UNLABELLED).any() for codes in steps.codes)
    if background is None and (len(labels) > 1 or has_unlabelled):
        raise ValueError(
            f"The labels are {listed(labels)}. Say which is normal running (background, "
            "--background), or none of them by the word none; unlabelled steps are normal too."
        )
    is_normal = [background is None or background in (label, str(label)) for label in labels]
    if not any(is_normal) and not (has_unlabelled and background == "none"):
        raise ValueError(f"The background {background!r} is none of the labels {listed(labels)}.")
    is_fault = np.array([not own for own in [*is_normal, True]], np.int8)
    return StepLabels(NORMAL_OR_FAULT, [is_fault[codes] for codes in steps.codes])
