"""The power of a wave in mel bands, frame by frame."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, sparse

from tsdiscrim.support.checks import check_integer
from tsdiscrim.support.compiling import bare_kernel

FRAME_SECONDS, HOP_SECONDS = 0.025, 0.010
LOWEST_HERTZ = 50
MIN_RATE, MAX_RATE = 200, 1_000_000
DEFAULT_BANDS, MAX_BANDS = 16, 256
FLOOR = 1e-6
"""What is added to a power, as a share of the peak, before its logarithm is taken."""

_QUIET = 1e-3  # of the loudest frame's power. A tenth of that, or ten times, does about as well
_MARGIN_FRAMES = 3
_BLOCK_VALUES = 2**17  # of the frames that are transformed at one time


@dataclass(frozen=True)
class MelBands:
    """Triangular bands that are evenly spaced in mels, from 50 Hz to half the rate."""

    rate: float
    n_bands: int

    @staticmethod
    def checked(rate: Any, n_bands: Any) -> "MelBands":
        """Return the bands for a user's parameters, or refuse them."""
        if not isinstance(rate, Real) or not MIN_RATE <= float(rate) <= MAX_RATE:
            raise ValueError(
                f"rate must be the sound's samples in a second, from {MIN_RATE} to {MAX_RATE:,}, "
                f"not {rate!r}."
            )
        return _shared(float(rate), check_integer("n_bands", n_bands, 1, MAX_BANDS))

    @cached_property
    def frame(self) -> int:
        """The samples in a frame."""
        return round(FRAME_SECONDS * self.rate)

    @cached_property
    def hop(self) -> int:
        """The samples from one frame to the next."""
        return round(HOP_SECONDS * self.rate)

    @cached_property
    def corners(self) -> np.ndarray:
        """In hertz: band b rises from ``corners[b]``, peaks at the next, and ends at the third."""
        lowest, highest = np.log1p(np.array([LOWEST_HERTZ, self.rate / 2]) / 700)
        return 700 * np.expm1(np.linspace(lowest, highest, self.n_bands + 2))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """What each band is called as a channel: its centre."""
        decimals = max(-math.floor(math.log10(np.diff(self.corners).min())), 0)
        return tuple(f"{centre:.{decimals}f} Hz" for centre in self.corners[1:-1])

    def count_frames(self, lengths: Any) -> Any:
        """Return how many whole frames waves of some lengths have."""
        return np.maximum((lengths - self.frame) // self.hop + 1, 0)

    def powers(self, wave: np.ndarray) -> np.ndarray:
        """Return the (band, frame) powers of a wave. A frame with a missing sample is NaN."""
        powers = np.empty((self.n_bands, self.count_frames(len(wave))))
        if not powers.size:
            return powers
        n_at_once = max(_BLOCK_VALUES // self._n_points, 1)
        for first in range(0, powers.shape[1], n_at_once):
            block = powers[:, first : first + n_at_once]
            n_frames = block.shape[1]
            samples = wave[first * self.hop :][: (n_frames - 1) * self.hop + self.frame]
            frames = np.zeros((n_frames, self._n_points))
            _cut_frames(np.array(samples, np.float64), self.hop, self._hann, frames)
            spectra = fft.rfft(frames)
            squares = spectra.real**2 + spectra.imag**2
            block[:] = self._triangles @ squares.T
        return powers

    @cached_property
    def _hann(self) -> np.ndarray:
        return np.hanning(self.frame + 1)[:-1]

    @cached_property
    def _n_points(self) -> int:
        """The length of a transform, which gives even the narrowest band a few bins."""
        narrowest = self.corners[1] - self.corners[0]
        return 2 ** math.ceil(math.log2(max(self.frame, self.rate / narrowest)))

    @cached_property
    def _triangles(self) -> sparse.csr_array:
        """The (band, bin) weights. A sparse product is the same for a frame in any block."""
        hertz = fft.rfftfreq(self._n_points, 1 / self.rate)
        threes = sliding_window_view(self.corners, 3)
        return sparse.csr_array(np.array([np.interp(hertz, band, [0, 1, 0]) for band in threes]))


_shared = lru_cache(maxsize=16)(MelBands)  # so that the weights are not made for every call


@bare_kernel
def _cut_frames(wave: np.ndarray, hop: int, taper: np.ndarray, frames: np.ndarray) -> None:
    """Begin each row of `frames` with a frame of the wave, less its mean, times the taper."""
    for row in range(len(frames)):
        samples, frame = wave[row * hop :], frames[row]
        # An offset is no sound. Without the first sample, a constant leaves exactly 0.
        total = 0.0
        for index in range(len(taper)):
            frame[index] = samples[index] - samples[0]
            total += frame[index]
        mean = total / len(taper)
        for index in range(len(taper)):
            frame[index] = (frame[index] - mean) * taper[index]


def log_shares(powers: np.ndarray) -> np.ndarray:
    """Return ln(power / peak + FLOOR), which no gain changes. Silence has no peak, and is NaN."""
    peak = np.fmax.reduce(powers, axis=None, initial=0)
    return np.log(powers / (peak or np.nan) + FLOOR)


def find_sound(powers: np.ndarray) -> slice:
    """Return the frames of a clip without its quiet ends, which only tell how it was cut."""
    totals = powers.sum(axis=0)
    loud = np.flatnonzero(totals > _QUIET * np.fmax.reduce(totals, initial=0))
    if not len(loud):
        return slice(0, len(totals))
    return slice(max(loud[0] - _MARGIN_FRAMES, 0), min(loud[-1] + 1 + _MARGIN_FRAMES, len(totals)))
