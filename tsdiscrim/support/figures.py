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
    import matplotlib.dates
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
    """The units of a figure's axes: steps; or else seconds or a clock's times, and hertz."""

    rate: float | None
    times: Any = None
    """An index with the time of each step, if a clock gives them."""

    @classmethod
    def of(cls, rate: float | None, times: Any = None) -> "Scale":
        """Check the sampling rate, if it is given. Times that restart cannot be an axis."""
        check_rate(rate)
        is_axis = times is not None and len(times) > 1 and times.is_monotonic_increasing
        return cls(rate, times if is_axis and times.dtype.kind in "iufmM" else None)

    @property
    def frequency_label(self) -> str:
        """What to write beside frequencies."""
        return "frequency (cycles per step)" if self.rate is None else "frequency (Hz)"

    def time(self, steps: np.ndarray) -> np.ndarray:
        """Convert time steps. The one after the last is a usual step later."""
        if self.times is None:
            return steps / (self.rate or 1)
        inside = np.clip(steps, 0, len(self.times) - 1)
        first, last = self._as_numbers(self.times[[0, -1]])
        usual = (last - first) / (len(self.times) - 1)
        return self._as_numbers(self.times[inside]) + (steps - inside) * usual

    def frequency(self, cycles_per_step: np.ndarray) -> np.ndarray:
        """Convert frequencies."""
        return cycles_per_step * (self.rate or 1)

    def label_time(self, ax: Axes) -> None:
        """Say what the horizontal axis shows."""
        kind = None if self.times is None else self.times.dtype.kind
        if kind == "M":
            ax.xaxis.set_major_locator(locator := matplotlib.dates.AutoDateLocator())
            ax.xaxis.set_major_formatter(matplotlib.dates.ConciseDateFormatter(locator))
        in_seconds = kind == "m" or (kind is None and self.rate is not None)
        ax.set_xlabel("time (s)" if in_seconds else "time" if kind else "time step")

    def _as_numbers(self, times: Any) -> np.ndarray:
        if times.dtype.kind == "M":
            return matplotlib.dates.date2num(times.tz_localize(None).to_numpy())
        return np.asarray(times.total_seconds() if times.dtype.kind == "m" else times, float)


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
    ax.set_xlim(*scale.time(np.array([0, max(len(values), 1)])))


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


def save_figure(ax: Axes, file: BinaryIO, file_format: str, dpi: int = 150) -> None:
    """Write the figure that holds some axes, and close it."""
    pyplot.figure(ax.figure).savefig(file, format=file_format, dpi=dpi)
    pyplot.close()
