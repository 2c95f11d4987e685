"""Pictures of evaluations. Importing this needs the `plot` extra."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tsdiscrim.support.arrays import true_runs
from tsdiscrim.support.figures import Axes, Scale, draw_line, pyplot, set_text

_MOST_NAMED, _MOST_LETTERS = 30, 24
_FAULT, _ALARM = "#D55E00", "#0072B2"


def plot_confusion(confusion: pd.DataFrame) -> Axes:
    """Colour each cell by its share of the true class."""
    counts = confusion.to_numpy()
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1e-9)
    side = min(3 + 0.35 * len(counts), 9)
    _, ax = pyplot.subplots(figsize=(side + 1.2, side), layout="constrained")
    ax.figure.colorbar(ax.imshow(shares, "Blues", vmin=0, vmax=1), shrink=0.7, label="share")
    if len(counts) <= _MOST_NAMED:
        ax.set(xticks=range(counts.shape[1]), yticks=range(len(counts)))
        set_text(ax.set_xticklabels, _shorten(confusion.columns), rotation=45, ha="right")
        set_text(ax.set_yticklabels, _shorten(confusion.index))
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.6 else "black"
            text = f"{round(counts[row, column], 1):g}"
            ax.text(column, row, text, color=colour, ha="center", va="center", size=8)
    ax.set(xlabel="predicted", ylabel="true")
    return ax


def plot_examples(examples: Sequence[tuple[str, np.ndarray]]) -> Axes:
    """Draw some (channel, time) series under their titles. Several channels are stacked."""
    n_rows = -(-len(examples) // 2)
    _, axes = pyplot.subplots(n_rows, 2, figsize=(9, 2 * n_rows), layout="constrained")
    for ax in axes.flat[len(examples) :]:
        ax.remove()
    for ax, (title, x) in zip(axes.flat, examples, strict=False):
        if len(x) > 1:
            frame = pd.DataFrame(x.T)
            spans = (frame.max() - frame.min()).replace(0, 1)
            x = ((frame - frame.min()) / spans - 1.1 * np.arange(len(x))).to_numpy().T
            ax.set_yticks([])
        for values in x:
            draw_line(ax, values, Scale(None))
        set_text(ax.set_title, title[: 3 * _MOST_LETTERS], size=9)
    return axes.flat[0]


def plot_coverage(logs: Sequence[tuple[str, np.ndarray, np.ndarray]]) -> Axes:
    """Draw for each named log which steps are faults, and below that which are in alarm."""
    _, ax = pyplot.subplots(figsize=(9, 1.3 + 0.4 * len(logs)), layout="constrained")
    for number, (_, *marks) in enumerate(logs):
        ax.hlines(number, 0, len(marks[0]), "0.8", linewidth=0.6)
        for mark, top, colour, name in zip(
            marks, (-0.35, 0), (_FAULT, _ALARM), ("fault", "alarm"), strict=True
        ):
            spans = [(start, stop - start) for start, stop in zip(*true_runs(mark), strict=True)]
            label = None if number else name
            ax.broken_barh(spans, (number + top, 0.35), color=colour, label=label)
    ax.set(yticks=range(len(logs)), ylim=(len(logs) - 0.4, -0.6), xlabel="time step")
    set_text(ax.set_yticklabels, _shorten([name for name, *_ in logs]))
    ax.figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return ax


def _shorten(names: Sequence[object]) -> list[str]:
    texts = map(str, names)
    return [t if len(t) <= _MOST_LETTERS else f"{t[: _MOST_LETTERS - 1]}…" for t in texts]
