"""The explanation of a sound's score, by band and time."""

from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tsdiscrim.data.clock import Clock
from tsdiscrim.explanation.explanation import Explanation
from tsdiscrim.sound.mel import MelBands
from tsdiscrim.support.text import format_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, kw_only=True)
class SoundExplanation(Explanation):
    """An `Explanation` whose channels are bands and whose time steps are frames.

    So `time` is the evidence by (band, frame), `series` is the spectrogram, and the score is
    ``time.sum() + bias``. Words that read a band's rhythm belong to no frame; what they add is
    spread evenly over their band.

    Attributes
    ----------
    hertz : (band,) array
        The centre of each band.
    seconds : (frame,) array
        The middle of each frame, from the start of the sound.
    hertz_edges, seconds_edges : arrays with one more entry
        Where one band or frame gives way to the next.
    """

    hertz: np.ndarray = field(repr=False)
    seconds: np.ndarray = field(repr=False)
    hertz_edges: np.ndarray = field(repr=False)
    seconds_edges: np.ndarray = field(repr=False)

    @classmethod
    def _of_bands(cls, found: Explanation, mel: MelBands) -> "SoundExplanation":
        """Put the explanation of some bands on axes of hertz and seconds."""
        is_present = ~np.isnan(found.series)
        shares = is_present / is_present.sum(axis=1, keepdims=True).clip(min=1)
        found = replace(
            found,
            time=found.time + found.frequency.sum(axis=1, keepdims=True) * shares,
            frequency=found.frequency[:, :0],
            frequencies=found.frequencies[:0],
            spectrum=None,
        )
        middles = (np.arange(found.series.shape[1] + 1) * mel.hop + mel.frame / 2) / mel.rate
        return cls(
            **{part.name: getattr(found, part.name) for part in fields(found)},
            hertz=mel.corners[1:-1].copy(),
            seconds=middles[:-1],
            hertz_edges=(mel.corners[:-1] + mel.corners[1:]) / 2,
            seconds_edges=middles - mel.hop / 2 / mel.rate,
        )

    def top_regions(self, k: int = 5) -> pd.DataFrame:
        """Tabulate `top_spans` by `low_hertz`, `high_hertz`, `start_seconds` and `stop_seconds`."""
        rows = [
            (
                *self.hertz_edges[span.channel : span.channel + 2],
                *self.seconds_edges[[span.start, span.stop]],
                span.evidence,
            )
            for span in self.top_spans(k)
        ]
        columns = ["low_hertz", "high_hertz", "start_seconds", "stop_seconds", "evidence"]
        return pd.DataFrame(rows, columns=columns)

    def _tables(self, clock: Clock) -> list[str]:
        rows = [
            (f"{low:.0f} to {high:.0f}", f"{start:.2f} to {stop:.2f}", f"{evidence:+.3f}")
            for low, high, start, stop, evidence in self.top_regions(8).to_numpy()
        ]
        return [format_table(("hertz", "seconds", "evidence"), rows, n_left=2)]

    def plot(self, ax: "Axes | None" = None, rate: float | None = None) -> "Axes":
        """Draw the evidence in colour over the spectrogram in grey. Needs the `plot` extra.

        The axes are always in seconds and hertz, so `rate` is not needed.
        """
        from tsdiscrim.explanation.sound_plot import plot_spectrogram

        return plot_spectrogram(self, self.hertz, self.seconds_edges, ax)
