"""What all pictures share. Importing this needs the `plot` extra."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import cycle, product
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from tsdiscrim.support.checks import check_rate
from tsdiscrim.support.text import printable

try:
    import matplotlib.collections
    import matplotlib.colors
    import matplotlib.patches
    from matplotlib import pyplot
    from matplotlib.axes import Axes
except ImportError as error:
    raise ImportError(
        'Plots need matplotlib. In the project\'s folder, run: pip install ".[plot]"'
    ) from error

__all__ = ["Axes", "matplotlib", "pyplot"]

MAX_PANELS = 8
# Okabe and Ito's first, which stay apart for colour-blind readers.
_CLASS_COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#F0E442", "#56B4E9", "#D55E00", "#000000",
    "#6A3D9A", "#B2DF8A", "#8C510A", "#FFC0CB", "#B10026", "#9E9E9E", "#00E5D0", "#FF00FF",
)  # fmt: skip
_MAX_COLUMNS = 4000  # more than a picture has pixels


class Scale(NamedTuple):
    """The units of time and frequency: steps, or with a sampling rate, seconds and hertz."""

    rate: float
    time_label: str
    frequency_label: str

    @classmethod
    def of_rate(cls, rate: float | None) -> "Scale":
        """Check the samples in a second, if they are given."""
        if rate is None:
            return cls(1.0, "time step", "frequency (cycles per step)")
        check_rate(rate)
        return cls(float(rate), "time (s)", "frequency (Hz)")

    def time(self, steps: np.ndarray) -> np.ndarray:
        """Convert time steps."""
        return steps / self.rate

    def frequency(self, cycles_per_step: np.ndarray) -> np.ndarray:
        """Convert frequencies."""
        return cycles_per_step * self.rate


def channel_name(names: Sequence[str] | None, channel: int, n_channels: int) -> str:
    """Return what to write beside a channel's values."""
    if names is not None:
        return names[channel]
    return f"channel {channel}" if n_channels > 1 else "value"


def set_text(setter: Callable[..., Any], text: str | list[str], **style: Any) -> None:
    """Write users' text as it is: no formulas, and no control characters."""
    shown = printable(text) if isinstance(text, str) else list(map(printable, text))
    setter(shown, parse_math=False, **style)


def in_columns(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut a long line into columns; return where each starts, its lowest and its highest value."""
    firsts = np.arange(0, len(values), max(-(-len(values) // _MAX_COLUMNS), 1))
    return firsts, np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)


def draw_line(ax: Axes, values: np.ndarray, scale: Scale) -> None:
    """Draw a channel; a long one as the band between its lowest and highest values."""
    firsts, low, high = in_columns(values)
    if len(firsts) == len(values):
        ax.plot(scale.time(firsts), values, color="0.15", linewidth=0.7)
    else:
        ax.fill_between(scale.time(firsts), low, high, color="0.2", linewidth=0.4, zorder=2)
    ax.set_xlim(0, max(len(values), 1) / scale.rate)


def class_colours(classes: Sequence[Any]) -> dict[Any, dict[str, Any]]:
    """Give each class a style of its own: one of 16 distinct colours, and beyond those a hatch."""
    styles = cycle(product((None, "////", "....", "xxxx"), _CLASS_COLOURS))
    return {
        label: {"facecolor": colour, "hatch": hatch, "linewidth": 0}
        for label, (hatch, colour) in zip(classes, styles, strict=False)
    }


def draw_runs(
    ax: Axes,
    starts: np.ndarray,
    stops: np.ndarray,
    labels: Sequence[Any],
    colours: dict[Any, dict[str, Any]],
    alpha: float = 1.0,
) -> None:
    """Fill the height of some axes with each run's colour. A run labelled None stays white."""
    spans = defaultdict(list)
    for start, stop, label in zip(starts, stops, labels, strict=True):
        spans[label].append((start, stop - start))
    for label in filter(spans.__contains__, colours):
        transform = ax.get_xaxis_transform()
        ax.broken_barh(spans[label], (0, 1), transform=transform, alpha=alpha, **colours[label])


def set_legend(figure: Any, colours: dict[Any, dict[str, Any]]) -> None:
    """Name the classes' colours above a figure."""
    if not colours:
        return
    handles = [matplotlib.patches.Patch(**style) for style in colours.values()]
    n_columns = min(len(handles), 7)
    # Blank at first, as matplotlib drops a name that starts with an underscore.
    legend = figure.legend(
        handles, [" "] * len(handles), loc="outside upper center", ncols=n_columns, frameon=False
    )
    for text, label in zip(legend.get_texts(), colours, strict=True):
        text.set(text=printable(label), parse_math=False)


def save_figure(ax: Axes, file: BinaryIO, file_format: str) -> None:
    """Write the figure that holds some axes, and close it."""
    pyplot.figure(ax.figure).savefig(file, format=file_format, dpi=150)
    pyplot.close()
