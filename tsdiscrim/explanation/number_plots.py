"""Pictures of a regressor's predictions: along a recording, and against the truth."""

import numpy as np
import pandas as pd

from tsdiscrim.data.recording import Recording
from tsdiscrim.support.figures import Axes, Scale, draw_line, pyplot, set_text

_COLOUR = "#0072B2"


def plot_numbers(
    x: Recording, table: pd.DataFrame, truth: np.ndarray | None, rate: float | None
) -> Axes:
    """Draw each window's prediction and interval at its last step."""
    scale = Scale.of(rate, x.clock.stamped_times)
    _, ax = pyplot.subplots(figsize=(10, 3.5), layout="constrained")
    if truth is not None:
        draw_line(ax, truth, scale)
    times = scale.time(table["stop"].to_numpy() - 1)
    ax.plot(times, table["prediction"], ".-", color=_COLOUR, markersize=3, label="predicted")
    bounds = table[["low", "high"]].to_numpy().T
    finite = np.append(bounds[np.isfinite(bounds)], ax.get_ylim())
    low, high = bounds.clip(finite.min(), finite.max())  # an open side reaches the picture's edge
    ax.fill_between(times, low, high, color=_COLOUR, alpha=0.2, label="90% interval")
    ax.legend(frameon=False)
    scale.label_time(ax)
    return ax


def plot_against_truth(table: pd.DataFrame, title: str) -> Axes:
    """Draw a point for each `true` number and its `prediction`, beside the line of no error."""
    _, ax = pyplot.subplots(figsize=(5, 5), layout="constrained")
    ax.scatter(table["true"], table["prediction"], s=8, color=_COLOUR, alpha=0.5, linewidths=0)
    ax.axline((table["true"].iloc[0],) * 2, slope=1, color="0.3", linewidth=0.8)
    ax.set(xlabel="true", ylabel="predicted")
    ax.set_aspect("equal", "datalim")
    set_text(ax.set_title, title, size=11)
    return ax
