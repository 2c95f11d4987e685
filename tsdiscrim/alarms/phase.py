"""A rhythm in step with the sampling shows only a few of its values. A later log shows others.

So such a channel's training is read a little early or late in places, as if its phase wandered.
"""

import numpy as np
from scipy.signal import correlate

_STEPS = 2048  # that are searched for a rhythm
_EXACT_SHARE = 0.25  # of the squared change in one step
_WANDER_STEPS = 397  # a prime, so that few rhythms are in step with it
_N_PARTS = 10
_DITHER = 0.3  # resolutions


def repeats_exactly(values: np.ndarray) -> bool:
    """Return whether a channel is much more like itself some steps later than one step later."""
    part = values[:_STEPS][~np.isnan(values[:_STEPS])]
    if len(part) < 8:
        return False
    part = part - part.mean()
    lags = np.arange(1, len(part) // 3 + 1)
    products = correlate(part, part, method="fft")[len(part) - 1 + lags]
    energies = np.cumsum(part**2)
    early, late = energies[-1 - lags], energies[-1] - energies[lags - 1]
    changes = (early + late - 2 * products) / (len(part) - lags)
    return bool(changes.min() < _EXACT_SHARE * changes[0])


def let_phase_wander(values: np.ndarray, resolution: float, rng: np.random.Generator) -> None:
    """Change every second tenth of a channel to what lies up to half a step away, by a cubic."""
    steps = np.arange(2, len(values) - 2)
    steps = steps[steps * _N_PARTS // len(values) % 2 == 1]
    shifts = np.abs(2 * (steps / _WANDER_STEPS % 1) - 1) - 0.5
    before, first, second, after = (values[steps - (shifts < 0) + n] for n in range(-1, 3))
    t = shifts % 1
    bend = (1 - t) * (before - 2 * first + second) + t * (first - 2 * second + after)
    changes = (1 - t) * first + t * second - t * (1 - t) * bend / 2 - values[steps]
    if resolution:
        dither = rng.uniform(-_DITHER, _DITHER, len(steps))
        changes = (changes / resolution + dither).round() * resolution
    values[steps] += np.nan_to_num(changes)
