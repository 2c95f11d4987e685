"""A picture of evidence over a spectrogram."""

import math
from typing import Any

import numpy as np

from tsdiscrim.explanation.evidence import Evidence
from tsdiscrim.explanation.plots import COLOURS, EVIDENCE_LABEL, headline
from tsdiscrim.sound.mel import FLOOR
from tsdiscrim.support.figures import Axes, matplotlib, pyplot, set_text

_MAX_FRAMES = 2000  # beyond these, neighbours are averaged
_MAX_TICKS = 8
_FAINT = 0.2  # of the strongest evidence; what is weaker leaves the spectrogram bare


def plot_spectrogram(
    explanation: Evidence, hertz: np.ndarray, seconds_edges: np.ndarray, ax: Axes | None
) -> Axes:
    """Draw the explained frames in grey, with their stronger evidence in colour."""
    if ax is None:
        ax = pyplot.subplots(figsize=(8.5, 4), layout="constrained")[1]
    first, stop = explanation.stretch or (0, len(seconds_edges) - 1)
    set_text(ax.set_title, headline(explanation), size=11)
    ticks = np.arange(0, len(hertz), math.ceil(len(hertz) / _MAX_TICKS))
    ax.set_yticks(ticks, [f"{centre:.0f}" for centre in hertz[ticks]])
    ax.set(xlabel="time (s)", ylabel="frequency (Hz)")
    if stop <= first:
        return ax

    extent = (seconds_edges[first], seconds_edges[stop], -0.5, len(hertz) - 0.5)
    place: dict[str, Any] = {"extent": extent, "origin": "lower", "aspect": "auto"}
    loudness = _in_columns(np.nan_to_num(explanation.series[:, first:stop], nan=math.log(FLOOR)))
    # Never quite black, so that colours show on the loudest part.
    ax.imshow(loudness, cmap="Greys", vmin=math.log(FLOOR), vmax=4, interpolation="none", **place)

    evidence = _in_columns(explanation.time[:, first:stop])
    reach = np.abs(evidence).max() or 1.0
    opacity = 0.85 * np.sqrt(np.clip((np.abs(evidence) / reach - _FAINT) / (1 - _FAINT), 0, 1))
    hues = COLOURS((evidence > 0).astype(float))
    hues[..., 3] = opacity
    ax.imshow(hues, interpolation="none", **place)
    scale = pyplot.cm.ScalarMappable(matplotlib.colors.Normalize(-reach, reach), COLOURS)
    ax.figure.colorbar(scale, ax=ax, label=EVIDENCE_LABEL)
    return ax


def _in_columns(values: np.ndarray) -> np.ndarray:
    firsts = np.arange(0, values.shape[1], math.ceil(values.shape[1] / _MAX_FRAMES))
    return np.add.reduceat(values, firsts, axis=1) / np.diff(firsts, append=values.shape[1])
