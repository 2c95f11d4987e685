"""What a detector watches of a wave: the log power in each mel band, and that of the whole."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tsdiscrim.sound.mel import MelBands

OVERALL = "overall"
_LEAST_POWER = 1e-30  # far under any sensor's noise, so that silence has a logarithm
SILENCE = float(np.log(_LEAST_POWER))


def measure_loudness(mel: MelBands, wave: np.ndarray) -> np.ndarray:
    """Return the (channel, frame) log powers. Nothing is scaled, so louder and quieter differ.

    The last channel is the frame's mean square, which also holds what is too slow for a band.
    """
    bands = mel.powers(wave)
    overall = np.empty(bands.shape[1])
    if len(overall):
        frames = sliding_window_view(wave, mel.frame)[:: mel.hop]
        overall = np.einsum("ft,ft->f", frames, frames, dtype=float) / mel.frame
    return np.log(np.vstack([bands, overall]) + _LEAST_POWER)


def name_places(mel: MelBands) -> list[str]:
    """Say for each channel which frequencies it hears."""
    bands = zip(mel.names, mel.corners, mel.corners[2:], strict=False)
    return [*(f"at {name} ({low:.0f} to {high:.0f})" for name, low, high in bands), OVERALL]
