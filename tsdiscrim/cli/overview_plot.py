"""A picture of a few series as they were read."""

import numpy as np

from tsdiscrim.reading.reading import Reading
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


def plot_overview(reading: Reading) -> Axes:
    """Draw a series of each of the first classes side by side, with their labels and gaps."""
    X, steps = reading.X, reading.steps
    is_by_series = reading.labels is not None and not reading.first_change
    if is_by_series:
        numbers = np.unique(reading.spellings, return_index=True)[1][:_MOST_SERIES]
    else:
        numbers = np.unique([0, len(X) - 1])
    n_channels = X.n_channels
    n_shown = min(n_channels, MAX_PANELS)
    figure, axes = pyplot.subplots(
        n_shown, len(numbers), figsize=(12, 1.8 + n_shown), layout="constrained",
        sharex="col", sharey="row", squeeze=False,
    )  # fmt: skip
    colours = class_colours([] if is_by_series else steps.labels.tolist())
    for column, number in zip(axes.T, numbers.tolist(), strict=True):
        x, runs = X[number], steps.runs(number)
        scale = Scale.of(x.rate, x.clock.stamped_times)
        starts, stops = (scale.time(runs[side].to_numpy()) for side in ("start", "stop"))
        for ax, values in zip(column, x.values, strict=False):
            draw_line(ax, values, scale)
            for time in scale.time(x.gaps):
                ax.axvline(time, color="red", linestyle=":")
            draw_runs(ax, starts, stops, runs["label"].tolist(), colours, 0.3)
        name = f"series {number}" if X.ids is None else str(X.ids[number])
        title = f"{name}: {reading.spellings[number]}" if is_by_series else name
        set_text(column[0].set_title, title, size=10)
        scale.label_time(column[-1])
    for channel, ax in enumerate(axes[:, 0]):
        set_text(ax.set_ylabel, channel_name(X.channels, channel, n_channels))
    set_legend(figure, colours)
    return axes[0, 0]
