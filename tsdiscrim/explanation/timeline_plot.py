"""A picture of a recording under its true and predicted labels, and their confidence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.recording import Recording
from tsdiscrim.support.figures import (
    MAX_PANELS,
    Axes,
    Scale,
    channel_name,
    class_colours,
    draw_line,
    draw_runs,
    pyplot,
    set_legend,
    set_text,
)

_MOST_BANDS = 100  # behind the channels; more would hide them


def plot_timeline(
    x: Recording,
    runs: pd.DataFrame,
    truth: pd.DataFrame | None,
    classes: Sequence[Any],
    rate: float | None,
) -> Axes:
    """Draw a strip of true runs, one of predicted runs, their probabilities, and the channels."""
    series, channel_names = x.values, x.channels
    scale = Scale.of(rate or x.rate, x.clock.stamped_times)
    n_shown = min(len(series), MAX_PANELS)
    strips = {"predicted": runs} if truth is None else {"true": truth, "predicted": runs}
    heights = [0.35] * len(strips) + [0.6] + [1] * n_shown
    figure, axes = pyplot.subplots(
        len(heights), figsize=(12, 1.6 + sum(heights)), layout="constrained", sharex=True,
        height_ratios=heights,
    )  # fmt: skip
    confidence, *panels = axes[len(strips) :]
    shown = dict.fromkeys(label for strip in strips.values() for label in strip["label"])
    shown.pop(None, None)
    colours = class_colours(list(dict.fromkeys([*classes, *shown])))

    def draw(ax: Axes, strip: pd.DataFrame, alpha: float) -> None:
        starts, stops = (scale.time(strip[side].to_numpy()) for side in ("start", "stop"))
        draw_runs(ax, starts, stops, strip["label"].tolist(), colours, alpha)

    for ax, (name, strip) in zip(axes, strips.items(), strict=False):
        draw(ax, strip, 1.0)
        ax.set(ylim=(0, 1), yticks=[0.5], yticklabels=[name])
        ax.tick_params(length=0)
    edges = scale.time(np.append(runs["start"], runs["stop"].iloc[-1]))
    confidence.stairs(runs["probability"], edges, fill=True, color="0.65")
    confidence.set(ylim=(0, 1), yticks=(0, 1))
    confidence.set_ylabel("probability", rotation=0, ha="right", va="center")
    for channel, ax in enumerate(panels):
        draw_line(ax, series[channel], scale)
        if len(runs) <= _MOST_BANDS:
            draw(ax, runs, 0.2)
        set_text(ax.set_ylabel, channel_name(channel_names, channel, len(series)))
    scale.label_time(panels[-1])
    set_legend(figure, {label: style for label, style in colours.items() if label in shown})
    return panels[0]
