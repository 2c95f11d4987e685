"""A picture of a few series as they were read."""

import numpy as np

from tsdiscrim.reading.recordings import Recordings
from tsdiscrim.support.arrays import run_starts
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

_MOST_SERIES = 4


def plot_overview(found: Recordings) -> Axes:
    """Draw a series of each of the first classes side by side, with their labels and gaps."""
    if found.spellings:
        numbers = np.unique(found.spellings, return_index=True)[1][:_MOST_SERIES]
    else:
        numbers = np.unique(np.linspace(0, len(found.rows) - 1, 2).astype(int))
    scale, n_channels = Scale.of_rate(found.rate), len(found.rows[0])
    n_shown = min(n_channels, MAX_PANELS)
    figure, axes = pyplot.subplots(
        n_shown, len(numbers), figsize=(12, 1.8 + n_shown), layout="constrained",
        sharex="col", sharey="row", squeeze=False,
    )  # fmt: skip
    colours = class_colours(found.steps.spellings if found.steps else [])
    for column, number in zip(axes.T, numbers.tolist(), strict=True):
        spellings, codes = found.step_labels(number)
        edges = np.append(run_starts(codes), len(codes))
        for ax, values in zip(column, found.rows[number], strict=False):
            draw_line(ax, values, scale)
            for place in found.breaks.get(number, ()):
                ax.axvline(scale.time(place), color="red", linestyle=":")
            if found.steps:
                labels = [None if code < 0 else spellings[code] for code in codes[edges[:-1]]]
                draw_runs(ax, scale.time(edges[:-1]), scale.time(edges[1:]), labels, colours, 0.3)
        name = found.ids[number] if found.ids else f"series {number}"
        set_text(
            column[0].set_title, f"{name}: {spellings[0]}" if found.spellings else name, size=10
        )
        column[-1].set_xlabel(scale.time_label)
    for channel, ax in enumerate(axes[:, 0]):
        set_text(ax.set_ylabel, channel_name(found.names.channels, channel, n_channels))
    set_legend(figure, colours)
    return axes[0, 0]
