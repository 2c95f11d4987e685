"""Pictures of a comparison. Importing this needs the `plot` extra."""

from collections import Counter

import pandas as pd

from tsdiscrim.support.figures import Axes, pyplot, set_text
from tsdiscrim.support.text import printable

_COLOUR, _PUBLISHED_COLOUR = "#D55E00", "#0072B2"
_BAR_STEP = 0.45  # in lines of text


def plot_ranks(ranks: pd.Series, cliques: list[tuple[int, int]], n_datasets: int) -> Axes:
    """Draw rising mean ranks on an axis, with a bar under each run of models that do not differ."""
    n_models, n_left = len(ranks), -(-len(ranks) // 2)
    first_line = 1 + _BAR_STEP * len(cliques)
    depth = first_line + n_left
    _, ax = pyplot.subplots(figsize=(10, 1.1 + 0.28 * depth), layout="constrained")
    margin = 0.04 * n_models
    for place, (name, rank) in enumerate(zip(_shorten(ranks.index), ranks, strict=True)):
        is_left = place < n_left
        line = first_line + (place if is_left else n_models - 1 - place)
        end = 1 - margin if is_left else n_models + margin
        colour = _PUBLISHED_COLOUR if name.endswith("(published)") else _COLOUR
        ax.plot([rank, rank, end], [0, line, line], color=colour, linewidth=1, clip_on=False)
        side = "right" if is_left else "left"
        ax.text(end, line, f" {name} ({rank:.2f}) ", ha=side, va="center", parse_math=False)
    for number, (first, last) in enumerate(cliques):
        ends = ranks.iloc[first] - margin / 4, ranks.iloc[last] + margin / 4
        ax.plot(ends, [0.5 + _BAR_STEP * number] * 2, color="black", linewidth=3)
    ax.set(xlim=(1 - margin, n_models + margin), ylim=(depth - 0.5, 0), yticks=[])
    ax.set_xticks(range(1, n_models + 1))
    ax.xaxis.tick_top()
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    title = f"Mean rank on {n_datasets} datasets. A bar joins models that were not shown to differ."
    ax.set_title(title, size=11)
    return ax


def plot_pair(first: pd.Series, second: pd.Series, title: str, is_logarithmic: bool) -> Axes:
    """Draw a point for each dataset, with the first model's figure upward."""
    _, ax = pyplot.subplots(figsize=(5, 5), layout="constrained")
    ax.scatter(second, first, s=18, color=_PUBLISHED_COLOUR, alpha=0.8)
    if is_logarithmic and min(first.min(), second.min()) > 0:
        ax.set(xscale="log", yscale="log")
    limits = [*ax.get_xlim(), *ax.get_ylim()]
    ends = min(limits), max(limits)
    ax.plot(ends, ends, color="0.6", linewidth=1)
    ax.set(xlim=ends, ylim=ends)
    up, across = _shorten(pd.Index([first.name, second.name]))
    set_text(ax.set_ylabel, up)
    set_text(ax.set_xlabel, across)
    ax.set_title(title, size=11)
    return ax


def _shorten(names: pd.Index) -> list[str]:
    """Leave out the module of ``package.module:Class``, unless two classes have one name."""
    whole = list(map(printable, names))
    short = [name.rpartition(":")[2] if " " not in name else name for name in whole]
    counts = Counter(short)
    return [last if counts[last] == 1 else name for name, last in zip(whole, short, strict=True)]
