"""Gaps in a recording's times, which no window may span."""

import numpy as np

GAP_STEPS = 4.5
"""A step of more than this many usual ones is a gap. A few lost samples, or a weekend, are not."""


def usual_step(steps: np.ndarray) -> float:
    """Return the step that nine in ten do not exceed, so that samples may come in bursts."""
    forward = steps[steps > 0]
    return float(np.quantile(forward, 0.9, method="lower")) if forward.size else np.inf


def find_gaps(times: np.ndarray) -> np.ndarray:
    """Return the places in some ascending times that follow a gap."""
    steps = np.diff(times)
    return np.flatnonzero(steps > GAP_STEPS * usual_step(steps)) + 1
