"""The pictures of the report."""

from common import COLOURS
from matplotlib import pyplot, ticker

pyplot.rcParams |= {
    "axes.prop_cycle": pyplot.cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "text.parse_math": False,
}


def log_axis(axis):
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(ticker.NullFormatter())


def speed(frame):
    figure, ax = pyplot.subplots(figsize=(7, 4))
    for marker, (name, own) in zip("os^v", frame.groupby("model", sort=False), strict=False):
        ax.plot(own.n_train, own.seconds, marker=marker, label=name)
    for axis in (ax.xaxis, ax.yaxis):
        log_axis(axis)
    ax.set_xticks(frame.n_train.unique()[[0, 1, 2, 4, 5, 6]])
    ax.set(xlabel="training series", ylabel="seconds to fit and predict")
    ax.legend(frameon=False)
    return figure


def scaling(frame):
    figure, axes = pyplot.subplots(1, 3, figsize=(11, 3.5))
    by_series = frame[(frame.length == 128) & (frame.n_classes == 3)]
    by_length = frame[frame.part == "length"]
    panels = (
        (by_series, "n_series", "seconds", "series of length 128", "seconds to fit"),
        (by_length, "length", "seconds", "length of 40 series", "seconds to fit"),
        (by_series, "n_series", "peak_megabytes", "series of length 128", "peak memory (MB)"),
    )
    for ax, (rows, across, up, xlabel, ylabel) in zip(axes, panels, strict=True):
        for marker, (name, own) in zip(
            "os^", rows.sort_values(across).groupby("model"), strict=False
        ):
            ax.plot(own[across], own[up], marker=marker, label=name)
        ax.set(xlabel=xlabel, ylabel=ylabel)
        log_axis(ax.xaxis)
    for ax in axes[:2]:
        log_axis(ax.yaxis)
    axes[2].set_ylim(bottom=0)
    axes[0].legend(frameon=False)
    return figure


def selection(means):
    figure, ax = pyplot.subplots(figsize=(7, 4))
    ax.axhline(means.loc["every word"].accuracy.item(), color="0.6", label="every word")
    for marker, name in zip(
        "os^", ("dynamic threshold", "fixed threshold", "chi-squared"), strict=True
    ):
        ax.plot(
            100 * means.loc[name].share_kept, means.loc[name].accuracy, marker=marker, label=name
        )
    ax.set(xlabel="words kept (%)", ylabel="mean accuracy")
    ax.legend(frameon=False)
    return figure
