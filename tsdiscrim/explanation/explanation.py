"""The explanation of one score."""

from typing import TYPE_CHECKING

from tsdiscrim.data.clock import Clock
from tsdiscrim.explanation.evidence import Evidence
from tsdiscrim.explanation.text import format_bands, format_channels, format_spans

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Explanation(Evidence):
    """One class's score for one series, in parts: ``time.sum() + frequency.sum() + bias``.

    Attributes
    ----------
    label
        The class that is explained; None for a regressor, whose `score` is its prediction.
    score : float
        Its decision score. With two classes or with `versus`, the margin over the other class.
    time : (channel, time) array
        What each point adds to the score. Missing points and padding add 0.
    frequency : (channel, bin) array
        What each frequency adds, through spectrum views. Empty for a model without them.
    frequencies : (bin,) array
        The frequency of each bin, in cycles per time step.
    bias : float
        The part of the score that belongs to no place: the intercept, and with many views what
        the series' words would add at their average counts.
    words : list of WordEvidence
        The words that add most to the score, strongest first.
    series : (channel, time) array
        The series itself.
    versus
        The class that `label` is compared with, or None.
    channel_names : list of str, or None
        The names that the model knows the channels by.
    spectrum : (channel, bin) array
        The log amplitudes that spectrum views read.
    stretch : (start, stop)
        The time steps that are explained: all, unless a sliding model was asked for fewer.
    times : Index or None
        The time of each step, if the series has a clock.
    rate : float or None
        The sampling rate, if the series or the model knows it.
    """

    def _headline(self) -> str:
        what = f"{self.score:.5g}" if self.label is None else f"class {self.label}"
        rival = "" if self.versus is None else f" against {self.versus}"
        return f"{what}{rival}: {self.summary()}"

    def _tables(self, clock: Clock) -> list[str]:
        """Return as text where the evidence lies."""
        tables = [format_spans(self, clock), format_channels(self), format_bands(self)]
        return list(filter(None, tables))

    def plot(self, ax: "Axes | None" = None, rate: float | None = None) -> "Axes":
        """Draw the series, coloured by the evidence for and against. Needs the `plot` extra.

        Each channel gets axes of its own, and its spectrum beside them where that matters; the
        first axes are returned. On a given `ax`, the channels are stacked. Time is that of the
        series' clock. `rate`, in Hz, gives seconds and hertz where no rate is known.
        """
        from tsdiscrim.explanation.plots import plot_evidence

        return plot_evidence(self, ax, rate)
