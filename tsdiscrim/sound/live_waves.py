"""Bringing sound that is still arriving to a model's rate."""

import math

import numpy as np

from tsdiscrim.data.polyphase import LiveResampler
from tsdiscrim.data.rates import Rate
from tsdiscrim.sound.waves import check_resampling

_SAME_PITCH = 0.01


class LiveWaves:
    """Resamples pushes as one recording. The first says the rate of all, or has the model's."""

    def __init__(self, rate: Rate) -> None:
        self._target = rate.hertz or 0.0
        self._present: float | None = None
        self._resampler: LiveResampler | None = None

    def check_rate(self, hertz: float | None) -> None:
        """Take the rate of a push, or refuse it if the earlier ones had another."""
        if self._present is None:
            if hertz is not None and hertz != self._target:
                check_resampling([hertz], self._target)
                self._resampler = LiveResampler(hertz, self._target, n_channels=1)
            self._present = hertz or self._target
        elif hertz is not None and hertz != self._present:
            raise ValueError(
                f"These samples have a rate of {hertz:g}, but the stream began at {self._present:g}"
                ". Make a new stream for them."
            )

    def check_measured_rate(self, rate: Rate | None) -> None:
        """Refuse stamps at another rate, since a few cannot tell it exactly enough to resample."""
        if rate and rate.hertz and abs(math.log(rate.hertz / self._target)) > _SAME_PITCH:
            raise ValueError(
                f"The clock has {rate}, but the model's sound has {self._target:g}. Live sound is "
                "resampled if it has no clock and states its rate, as by Recording(samples, "
                "rate=...) or --rate."
            )

    def add(self, samples: np.ndarray) -> np.ndarray:
        """Take the next (1, time) samples, and return those at the model's rate that are final."""
        return samples if self._resampler is None else self._resampler.add(samples)

    def end_segment(self) -> np.ndarray:
        """Return the samples that are left."""
        return np.empty((1, 0)) if self._resampler is None else self._resampler.end_segment()
