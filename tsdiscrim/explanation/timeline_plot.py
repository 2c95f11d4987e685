"""A picture of a recording, with its predicted labels as bands."""

from collections.abc import Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.support.figures import (
    MAX_PANELS,
    Axes,
    Scale,
    channel_name,
    in_columns,
    matplotlib,
    pyplot,
    set_text,
)
from tsdiscrim.support.text import printable

_COLOURS = ("#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#F0E442", "#0072B2", "#D55E00")


def plot_timeline(
    series: np.ndarray,
    runs: pd.DataFrame,
    classes: Sequence[object],
    channel_names: Sequence[str] | None,
    rate: float | None,
) -> Axes:
    """Draw the first channels over the runs' bands, and below them the runs' probabilities."""
    scale, n_shown = Scale.of_rate(rate), min(len(series), MAX_PANELS)
    figure, axes = pyplot.subplots(
        n_shown + 1, figsize=(11, 2 + 1.1 * n_shown), layout="constrained", sharex=True,
        height_ratios=[1] * n_shown + [0.6],
    )  # fmt: skip
    for channel, ax in enumerate(axes[:-1]):
        firsts, low, high = in_columns(series[channel])
        values = np.column_stack([low, high]).ravel()
        ax.plot(scale.time(firsts).repeat(2), values, color="0.15", linewidth=0.6)
        set_text(ax.set_ylabel, channel_name(channel_names, channel, len(series)))
    edges = scale.time(np.append(runs["start"], runs["stop"].iloc[-1]))
    axes[-1].stairs(runs["probability"], edges, baseline=None, color="0.15")
    axes[-1].set(xlabel=scale.time_label, ylabel="probability", ylim=(0, 1.05), xlim=edges[[0, -1]])

    handles, names = [], []
    for label, (hatch, colour) in zip(classes, cycle(product(("", "//", ".."), _COLOURS))):
        if (own := (runs["label"] == label).to_numpy()).any():
            style: dict[str, Any] = {"facecolor": colour, "alpha": 0.35, "hatch": hatch, "lw": 0}
            spans = list(zip(edges[:-1][own], np.diff(edges)[own], strict=True))
            for ax in axes:
                ax.broken_barh(spans, (0, 1), transform=ax.get_xaxis_transform(), **style)
            handles.append(matplotlib.patches.Patch(**style))
            names.append(printable(label))
    legend = figure.legend(
        handles,
        [" "] * len(names),
        loc="outside upper center",
        ncols=min(len(names), 7),
        frameon=False,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)
    return axes[0]
