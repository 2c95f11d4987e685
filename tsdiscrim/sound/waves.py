"""Bringing sound to one channel and one rate."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.names import Names
from tsdiscrim.data.recording import Recording, unpack
from tsdiscrim.data.recordings import Recordings, collect, is_listed
from tsdiscrim.data.schema import is_dask
from tsdiscrim.data.source import Source
from tsdiscrim.sound.mel import MelBands
from tsdiscrim.support.warning import InputWarning, warn

_MOST_LIKELY_CHANNELS = 8


def as_waves(X: Any, rate: float | None) -> Any:
    """Return sounds in any container with one channel each, at a rate or else their commonest."""
    if isinstance(X, Source):
        return X
    if is_dask(X):
        return X.mean(axis=1, keepdims=True) if X.ndim == 3 else X
    return _at_one_rate(as_mono(X), rate)


def as_mono(X: Any) -> Recordings:
    """Return sounds in memory with one channel each, at the rates that they have."""
    if is_listed(X):  # mono and stereo may be mixed
        parts = (unpack(x, f"series {number} of X") for number, x in enumerate(X))
        X = [Recording._of(mix_down(values), Names(), clock) for values, _, clock in parts]
    sounds = collect(X)
    rows = sounds.values
    mixed = mix_down(rows) if isinstance(rows, np.ndarray) else list(map(mix_down, rows))
    sounds = sounds._replace(values=mixed, names=Names())
    return _without_calendars(sounds)


def mix_down(waves: np.ndarray) -> np.ndarray:
    """Average the channels of a (..., channel, time) array, in the least type that holds them."""
    n_channels, length = waves.shape[-2:]
    if n_channels > max(length, _MOST_LIKELY_CHANNELS):
        raise ValueError(
            f"A sound has {n_channels} channels of {length} samples. Is it transposed? A sound is "
            "(time,) or (channel, time), so pass x.T."
        )
    if n_channels == 1:
        return waves
    return waves.mean(axis=-2, keepdims=True, dtype=np.result_type(waves, np.float32))


def _without_calendars(sounds: Recordings) -> Recordings:
    """Drop an index of days or hours: in a sound it can only number the samples."""
    clocks = [sounds._clock(number) for number in range(len(sounds))]
    if all(clock.hertz and clock.hertz < 1 for clock in clocks):
        return sounds._replace(clocks=[Clock() for _ in clocks])
    return sounds


def _at_one_rate(sounds: Recordings, rate: float | None) -> Recordings:
    rates = [sounds._clock(number).hertz for number in range(len(sounds))]
    counts = Counter(filter(None, rates))
    if not counts:
        return sounds
    target = rate or min(counts, key=lambda hertz: (-counts[hertz], hertz))
    if set(counts) == {target}:
        return sounds
    check_resampling(counts, target)
    waves = [x.resample(target) if hertz else x for x, hertz in zip(sounds, rates, strict=True)]
    return sounds._replace(values=[x.values for x in waves], clocks=[x.clock for x in waves])


def check_resampling(rates: Collection[float], target: float) -> None:
    """Refuse rates that no sound has, and warn of those that lack the highest bands."""
    for hertz in (target, *rates):
        MelBands.checked(hertz, 1)
    if (lowest := min(rates)) < 0.99 * target:
        warn(
            f"Sound at {lowest:g} samples a second has nothing above {lowest / 2:g} Hz, but the "
            f"model's bands reach {target / 2:g} Hz, so it may be misjudged. A model fitted at a "
            f"rate of {lowest:g} (--rate) needs no more.",
            InputWarning,
        )
