"""Pictures of explanations. Blue and orange stay apart for colour-blind readers."""

from collections.abc import Sequence

import numpy as np

from tsdiscrim.explanation.evidence import Evidence
from tsdiscrim.explanation.patterns import Pattern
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

FOR, AGAINST, NEUTRAL = "#D55E00", "#0072B2", "#C8C8C8"
COLOURS = matplotlib.colors.LinearSegmentedColormap.from_list("evidence", [AGAINST, NEUTRAL, FOR])
EVIDENCE_LABEL = "against  ←  evidence  →  for"
_SPECTRUM_MATTERS = 0.2  # from this share of the evidence on
_CONTEXT = 150  # the least points to show on each side of a word


def plot_evidence(explanation: Evidence, ax: Axes | None, rate: float | None) -> Axes:
    """Draw the channels with most evidence, coloured by it, and their spectra if those matter."""
    scale = Scale.of(rate or explanation.rate, explanation.times)
    stretch = slice(*explanation.stretch or (0, None))
    series, time = explanation.series[:, stretch], explanation.time[:, stretch]
    sizes = np.abs([time.sum(axis=1), explanation.frequency.sum(axis=1)])
    shown = np.sort(np.argsort(-sizes.sum(axis=0), kind="stable")[:MAX_PANELS]).tolist()
    names = [channel_name(explanation.channel_names, c, len(series)) for c in shown]
    steps = scale.time(stretch.start + np.arange(series.shape[1]))
    title = headline(explanation)
    if len(shown) < len(series):
        title += f", {len(shown)} of {len(series)} channels"

    if ax is not None:
        values = series[shown]
        if len(shown) > 1:
            values = np.array([_to_band(line) - place for place, line in enumerate(values)])
            ax.set_yticks(-np.arange(len(shown)))
            set_text(ax.set_yticklabels, names)
        else:
            set_text(ax.set_ylabel, names[0])
        _colour_lines([ax] * len(shown), steps, values, time[shown])
        scale.label_time(ax)
        set_text(ax.set_title, title, size=11)
        return ax

    has_spectrum = (
        explanation.spectrum is not None and sizes[1].sum() > _SPECTRUM_MATTERS * sizes.sum()
    )
    size = (11.5 if has_spectrum else 8.5, 2.1 + 1.25 * len(shown))
    figure, axes = pyplot.subplots(
        len(shown), 1 + has_spectrum, figsize=size, layout="constrained", sharex="col",
        squeeze=False, width_ratios=[3, 2][: 1 + has_spectrum],
    )  # fmt: skip
    _colour_lines(list(axes[:, 0]), steps, series[shown], time[shown])
    scale.label_time(axes[-1, 0])
    for time_ax, name in zip(axes[:, 0], names, strict=True):
        set_text(time_ax.set_ylabel, name)
    if has_spectrum and explanation.spectrum is not None:
        # The first bin is the mean, which is always taken out.
        lines = explanation.spectrum[shown, 1:], explanation.frequency[shown, 1:]
        frequencies = scale.frequency(explanation.frequencies[1:])
        _colour_lines(list(axes[:, 1]), frequencies, *lines)
        axes[-1, 1].set_xlabel(scale.frequency_label)
        for spectrum_ax in axes[:, 1]:
            spectrum_ax.set_ylabel("log amplitude")
    set_text(figure.suptitle if axes.size > 1 else axes[0, 0].set_title, title, size=11)
    return axes[0, 0]


def headline(explanation: Evidence) -> str:
    """Return the title of a picture of evidence."""
    rival = "" if explanation.versus is None else f" against {explanation.versus}"
    what = f"{explanation.score:.4g}" if explanation.label is None else f"class {explanation.label}"
    return f"Evidence for {what}{rival}: {explanation.summary()}"


def plot_patterns(
    patterns: Sequence[Pattern],
    label: object,
    channel_names: Sequence[str] | None,
    axes: Sequence[Axes] | None,
    rate: float | None,
) -> list[Axes]:
    """Draw each pattern on the series or the spectrum that holds it, one to an axes."""
    scale = Scale.of(rate)
    if axes is None:
        size = (8, 0.4 + 2.1 * len(patterns))
        axes = pyplot.subplots(len(patterns), figsize=size, layout="constrained")[1]
    used = list(np.ravel(np.array(axes)))[: len(patterns)]
    for ax, pattern in zip(used, patterns, strict=True):
        name, values = pattern.name, pattern.values
        steps = (scale.frequency if name.spectral else scale.time)(pattern.steps)
        channels, starts, stops = zip(*pattern.segments, strict=True)
        lines = {c: values[c] for c in channels}
        names = [channel_name(channel_names, c, len(values)) for c in lines]
        if len(lines) > 1:
            lines = {c: _to_band(line) - place for place, (c, line) in enumerate(lines.items())}
            ax.set_yticks(-np.arange(len(lines)))
            set_text(ax.set_yticklabels, names)
        else:
            is_plain = names[0] == "value"
            amplitude = "log amplitude" if is_plain else f"{names[0]}, log amplitude"
            set_text(ax.set_ylabel, amplitude if name.spectral else names[0])
        first = min(*starts, 1) if name.spectral else 0  # the mean's empty bin would dwarf the rest
        for line in lines.values():
            ax.plot(steps[first:], line[first:], color="0.55", linewidth=1)
        ax.axvspan(steps[min(starts)], steps[max(stops) - 1], color=FOR, alpha=0.08)
        for channel, start, stop in pattern.segments:
            ax.plot(steps[start:stop], lines[channel][start:stop], ".-", color=FOR, linewidth=2)
        if not name.spectral:  # in a long series, a word would be a speck
            margin = max(5 * (max(stops) - min(starts)), _CONTEXT)
            if 3 * margin < len(steps):
                ax.set_xlim(
                    steps[np.clip([min(starts) - margin, max(stops) + margin], 0, len(steps) - 1)]
                )
        title = f"Class {label}, series {pattern.row}: “{name.word}” ({name.view})"
        set_text(ax.set_title, title, size=9, loc="left")
        scale.label_time(ax)
        if name.spectral:
            ax.set_xlabel(scale.frequency_label)
    return used


def _colour_lines(
    axes: list[Axes], steps: np.ndarray, values: np.ndarray, evidence: np.ndarray
) -> None:
    """Draw each row of values on its axes, with one scale of colours for all."""
    pieces, colours = zip(
        *(_pieces(steps, *row) for row in zip(values, evidence, strict=True)), strict=True
    )
    reach = max(np.abs(colour).max(initial=0) for colour in colours) or 1.0
    norm = matplotlib.colors.Normalize(-reach, reach)
    for ax, segments, colour in zip(axes, pieces, colours, strict=True):
        lines = matplotlib.collections.LineCollection(
            list(segments), capstyle="round", cmap=COLOURS, norm=norm
        )
        lines.set(array=colour, linewidth=2.5 if len(steps) < 400 else 1.2)
        ax.add_collection(lines)
        ax.autoscale_view()
    beside = list(dict.fromkeys(axes))
    axes[0].figure.colorbar(lines, ax=beside, label=EVIDENCE_LABEL, aspect=15 + 5 * len(beside))


def _pieces(
    steps: np.ndarray, values: np.ndarray, evidence: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a short line for each point, or each column of many points, and its evidence."""
    firsts, low, high = in_columns(values)
    if len(firsts) < len(values):
        ends = [np.column_stack([steps[firsts], extreme]) for extreme in (low, high)]
        sizes = np.diff([*firsts, len(values)])
        return np.stack(ends, axis=1), np.add.reduceat(evidence, firsts) / sizes
    # Each point colours the line halfway to its neighbours.
    points = np.column_stack([steps, values])
    around = np.vstack([points[:1], points, points[-1:]])
    halves = [(points + side) / 2 for side in (around[:-2], around[2:])]
    before, after = (np.where(np.isnan(half[:, 1:]), points, half) for half in halves)
    return np.stack([before, points, after], axis=1), evidence


def _to_band(values: np.ndarray) -> np.ndarray:
    """Scale a channel into a band around 0, clear of its neighbours."""
    low = np.fmin.reduce(values)
    high = np.fmax.reduce(values)
    return 0.85 * (values - (low + high) / 2) / ((high - low) or 1.0)
