"""The pictures of the report."""

import scikit_posthocs
from common import COLOURS
from matplotlib import pyplot, ticker
from ranking import mean_ranks, pairwise_tests, record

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


def critical_difference(accuracies):
    figure, ax = pyplot.subplots(figsize=(9, 3.4))
    ranks = mean_ranks(accuracies)
    scikit_posthocs.critical_difference_diagram(
        ranks,
        pairwise_tests(accuracies),
        ax=ax,
        color_palette={m: COLOURS[0] if "published" in m else COLOURS[1] for m in ranks.index},
    )
    ax.set_title(f"Mean rank on {len(accuracies)} datasets; bars join models that do not differ")
    return figure


def scatter(accuracies, baseline, challengers):
    figure, axes = pyplot.subplots(1, len(challengers), figsize=(8.5, 4.3), squeeze=False)
    for ax, name in zip(axes[0], challengers, strict=True):
        both = accuracies[[baseline, name]].dropna()
        ax.axline((0, 0), slope=1, color="0.7", linewidth=1)
        ax.scatter(both[baseline], both[name], s=16, alpha=0.8)
        ax.set(
            xlabel=f"{baseline} accuracy", ylabel=f"{name} accuracy", xlim=(0, 1.02), ylim=(0, 1.02)
        )
        ax.set_title(f"wins/ties/losses: {record(both[name], both[baseline])}", size=10)
    return figure


def accuracy_against_time(accuracies, seconds):
    figure, ax = pyplot.subplots(figsize=(7, 4))
    for name in accuracies.index:
        ax.scatter(seconds[name], accuracies[name], color=COLOURS[0])
        ax.annotate(name, (seconds[name], accuracies[name]), (6, -3), textcoords="offset points")
    log_axis(ax.xaxis)
    ax.set_xlim(seconds.min() / 2, seconds.max() * 5)
    ax.set(xlabel="seconds to fit and predict (geometric mean)", ylabel="mean accuracy")
    return figure


def scaling(frame):
    figure, axes = pyplot.subplots(1, 3, figsize=(11, 3.5))
    by_series, by_length = frame[frame.length == 128], frame[frame.part == "length"]
    panels = (
        (by_series, "n_series", "fit_seconds", "series of length 128", "seconds to fit"),
        (by_length, "length", "fit_seconds", "length of 40 series", "seconds to fit"),
        (by_series, "n_series", "peak_megabytes", "series of length 128", "peak memory (MB)"),
    )
    for ax, (rows, across, up, xlabel, ylabel) in zip(axes, panels, strict=True):
        for marker, (name, own) in zip(
            "os", rows.sort_values(across).groupby("model"), strict=False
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
