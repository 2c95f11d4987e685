"""Pictures of explanations. Blue and orange stay apart for colour-blind readers."""

from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from tsdiscrim.explanation.patterns import Pattern
from tsdiscrim.support.text import printable

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
    from matplotlib.colors import LinearSegmentedColormap, Normalize
except ImportError as error:
    raise ImportError(
        'Plots need matplotlib. In the project\'s folder, run: pip install ".[plot]"'
    ) from error

FOR, AGAINST, NEUTRAL = "#D55E00", "#0072B2", "#C8C8C8"
_EVIDENCE_COLOURS = LinearSegmentedColormap.from_list("evidence", [AGAINST, NEUTRAL, FOR])


def plot_evidence(
    series: np.ndarray, evidence: np.ndarray, label: object, summary: str, ax: Axes | None
) -> Axes:
    """Draw each channel as a line coloured by its evidence, the first channel on top."""
    if ax is None:
        height = min(2.9 + 0.6 * len(series), 12)
        ax = pyplot.subplots(figsize=(8, height), layout="constrained")[1]
    if len(series) > 1:
        series = np.array([_to_band(values) - channel for channel, values in enumerate(series)])
        ax.set_yticks(-np.arange(len(series)), map(str, range(len(series))))
    # Each point colours the line halfway to its neighbours.
    steps = np.broadcast_to(np.arange(series.shape[1], dtype=float), series.shape)
    points = np.stack([steps, series], axis=-1)
    around = np.pad(points, ((0, 0), (1, 1), (0, 0)), mode="edge")
    halves = [(points + side) / 2 for side in (around[:, :-2], around[:, 2:])]
    before, after = (np.where(np.isnan(half[..., 1:]), points, half) for half in halves)
    pieces = np.stack([before, points, after], axis=2).reshape(-1, 3, 2)
    reach = np.abs(evidence).max() or 1.0
    lines = LineCollection(
        list(pieces), cmap=_EVIDENCE_COLOURS, norm=Normalize(-reach, reach), capstyle="round"
    )
    lines.set(array=evidence.ravel(), linewidth=2.5)
    ax.add_collection(lines)
    ax.autoscale_view()
    ax.set(xlabel="time step", ylabel="channel" if len(series) > 1 else "value")
    ax.set_title(f"Evidence for class {printable(label)}: {summary}", parse_math=False, size=11)
    ax.figure.colorbar(lines, ax=ax, label="against  ←  evidence  →  for")
    return ax


def plot_patterns(
    patterns: Sequence[Pattern], label: object, axes: Sequence[Axes] | None
) -> list[Axes]:
    """Draw each pattern on the series that holds it, one to an axes."""
    if axes is None:
        size = (8, 0.6 + 1.7 * len(patterns))
        axes = pyplot.subplots(len(patterns), figsize=size, layout="constrained")[1]
    used = list(np.ravel(np.array(axes)))[: len(patterns)]
    for ax, pattern in zip(used, patterns, strict=True):
        ax.plot(pattern.values, color="0.55", linewidth=1)
        ax.axvspan(pattern.segments[0][0], pattern.segments[-1][1] - 1, color=FOR, alpha=0.08)
        for start, stop in pattern.segments:
            ax.plot(range(start, stop), pattern.values[start:stop], ".-", color=FOR, linewidth=2)
        name = pattern.name
        title = f"Class {printable(label)}, series {pattern.row}: “{name.word}” ({name.view})"
        ax.set_title(title, parse_math=False, size=9, loc="left")
        ax.set_ylabel(f"channel {name.channel}")
    used[-1].set_xlabel("time step")
    return used


def save_figure(ax: Axes, file: BinaryIO, file_format: str) -> None:
    """Write the figure that holds some axes, and close it."""
    pyplot.figure(ax.figure).savefig(file, format=file_format, dpi=150)
    pyplot.close()


def _to_band(values: np.ndarray) -> np.ndarray:
    """Scale a channel into a band around 0, clear of its neighbours."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return 0.85 * (values - (low + high) / 2) / ((high - low) or 1.0)
