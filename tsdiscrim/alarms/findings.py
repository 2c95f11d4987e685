"""What a watch reports: some steps of one channel, their score, and the figures behind it."""

from enum import IntEnum
from typing import Any

import numpy as np

CALM_STEPS = 32
"""An alarm ends once its cause has stayed away for so long."""


class Cause(IntEnum):
    """Why steps are unusual. An alarm with several causes names the last one in this order."""

    ROUGHER = 0
    SHAPE = 1
    PARTED = 2
    SMOOTHER = 3
    NARROWER = 4
    WEEK = 5
    LEVEL = 6
    LIMIT = 7
    DEAD = 8
    LOSSY = 9
    MISSING = 10
    NO_DATA = 11


NO_CHANNEL = -1

FINDING = np.dtype(
    [
        ("cause", np.int32),
        ("channel", np.int32),
        ("start", np.int64),
        ("stop", np.int64),
        ("found_at", np.int64),  # how many steps must have arrived for it to be known
        ("open_until", np.int64),  # a finding that is known by then goes on with its alarm
        ("score", np.float64),  # over 1 is an alarm; a lower one only ranks its steps
        ("value", np.float64),
        ("low", np.float64),  # with `high`, what the value usually is
        ("high", np.float64),
        ("detail", np.float64),  # see `reasons` for what each cause keeps here
    ]
)
NO_FINDINGS = np.empty(0, FINDING)


def make_findings(score: np.ndarray, **fields: Any) -> np.ndarray:
    """Return a finding for each score. A field may be one value for all, and is 0 if left out."""
    findings = np.zeros(len(score), FINDING)
    findings["score"] = score
    for name, values in fields.items():
        findings[name] = values
    return findings


def join_findings(parts: list[np.ndarray]) -> np.ndarray:
    """Return several arrays of findings as one. Most are empty, and NumPy joins records slowly."""
    filled = [part for part in parts if len(part)]
    if len(filled) < 2:
        return filled[0] if filled else NO_FINDINGS
    return np.concatenate([part.view(np.uint8) for part in filled]).view(FINDING)


def as_score(ratios: np.ndarray) -> np.ndarray:
    """Return the scores of distances, each as a multiple of the one that raises an alarm."""
    return np.minimum(ratios, 1) + np.log(np.maximum(ratios, 1)) / 3
