"""What all pictures share. Importing this needs the `plot` extra."""

from collections.abc import Callable, Sequence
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


def save_figure(ax: Axes, file: BinaryIO, file_format: str) -> None:
    """Write the figure that holds some axes, and close it."""
    pyplot.figure(ax.figure).savefig(file, format=file_format, dpi=150)
    pyplot.close()
