"""Filtering evenly spaced samples to another rate, whole or while they arrive."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np

from tsdiscrim.support.checks import (
    MAX_RESAMPLING,
    check_size,
)

_ZERO_CROSSINGS = 10  # of the filter, to either side, as in SciPy
_COARSEST_RATIO, _FINEST_RATIO = 100, 2000  # the greatest terms of a ratio
_EXACT = 1e-10
_LEAST_SOUND_RATE = 2000  # a wave has true peaks between its samples, and clipping would distort it
_LEAST_HELD_STEPS = 4
_HALF = 0.5 + 1e-6  # so that a tie is rounded alike, whole or live


def resample_even(
    segment: np.ndarray, present: float, hertz: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return evenly spaced samples at another rate, and the old row of each new one."""
    up, down = find_ratio(present, hertz, segment.shape[1])
    filtered = change_rate(segment, present, up, down)
    if (stride := _find_stride(present, hertz, up, down)) != 1:
        filtered = filtered[:, _pick_steps(0, filtered.shape[1], stride)]
    return filtered, np.arange(filtered.shape[1]) * (present / hertz)


class LiveResampler:
    """Gives the samples that `resample` would, for an even clock, while they arrive."""

    def __init__(self, present: float, hertz: float, n_channels: int) -> None:
        self._present = present
        self._up, self._down = find_ratio(present, hertz)
        self._stride = _find_stride(present, hertz, self._up, self._down)
        self._n_filtered = 0
        # A missing run is bridged from up to two filter radii away, and then filtered.
        self._margin = 3 * _filter_radius(self._up, self._down) + 1
        if self._up == self._down:
            self._margin = 0
        self._samples = np.empty((n_channels, 0), np.int8)  # a type that any other outranks
        self._n_done = 0  # the first of those samples, which only serve as the margin

    def add(self, samples: np.ndarray) -> np.ndarray:
        """Take the next (channel, time) samples, and return those that are final."""
        self._samples = np.hstack([self._samples, samples])
        # The old steps and the new coincide at multiples of `down`.
        n_ready = (self._samples.shape[1] - self._margin) // self._down * self._down
        if n_ready <= self._n_done:
            return self._samples[:, :0]
        final = self._filter_rest()[:, : (n_ready - self._n_done) * self._up // self._down]
        n_spent = max(n_ready - self._margin, 0) // self._down * self._down
        self._samples, self._n_done = self._samples[:, n_spent:], n_ready - n_spent
        return self._pick(final)

    def end_segment(self) -> np.ndarray:
        """Return all that is left, and begin anew."""
        final = self._pick(self._filter_rest())
        self._samples = self._samples[:, :0]
        self._n_done = self._n_filtered = 0
        return final

    def _pick(self, filtered: np.ndarray) -> np.ndarray:
        first = self._n_filtered
        self._n_filtered += filtered.shape[1]
        return filtered[:, _pick_steps(first, self._n_filtered, self._stride) - first]

    def _filter_rest(self) -> np.ndarray:
        filtered = change_rate(self._samples, self._present, self._up, self._down)
        return filtered[:, self._n_done * self._up // self._down :]


def find_ratio(present: float, hertz: float, length: int = _FINEST_RATIO) -> tuple[int, int]:
    """Return by what to multiply one rate, and to divide it, to get about another.

    A filter grows with these terms. Unless they are exact, it is kept in step with the `length`.
    """
    factor = max(hertz / present, present / hertz)
    check_size("The factor of resampling", round(factor), MAX_RESAMPLING)
    ratio = Fraction(factor).limit_denominator(max(round(_FINEST_RATIO / factor), 1))
    if not math.isclose(ratio, factor, rel_tol=_EXACT):
        greatest = min(max(length // _ZERO_CROSSINGS, _COARSEST_RATIO), _FINEST_RATIO)
        ratio = Fraction(factor).limit_denominator(max(round(greatest / factor), 1))
    greater, lesser = ratio.as_integer_ratio()
    return (greater, lesser) if hertz > present else (lesser, greater)


def _find_stride(present: float, hertz: float, up: int, down: int) -> float:
    """Return how many filtered steps make a new one, which is not 1 if the ratio is inexact."""
    stride = present * up / down / hertz
    return 1 if math.isclose(stride, 1, rel_tol=_EXACT) else stride


def _pick_steps(first: int, stop: int, stride: float) -> np.ndarray:
    """Return the filtered steps in a range that are nearest to new ones.

    One is left out or taken twice now and then, so that no error of the ratio adds up.
    """
    numbers = np.arange(max(int(first / stride) - 2, 0), int(stop / stride) + 2)
    steps = (numbers * stride).round().astype(np.int64)
    return steps[(first <= steps) & (steps < stop)]


def change_rate(segment: np.ndarray, present: float, up: int, down: int) -> np.ndarray:
    """Return (channel, time) samples at `up` / `down` times their `present` rate."""
    from scipy.signal import resample_poly  # slow to import, and seldom needed

    if up == down:
        return segment.astype(np.result_type(segment, np.float32))
    length = -(-segment.shape[1] * up // down)
    result = np.full((len(segment), length), np.nan, np.result_type(segment, np.float32))
    stride, radius = down / up, _filter_radius(up, down)
    nearest = (np.arange(length) * stride + _HALF).astype(np.int64).clip(max=segment.shape[1] - 1)
    for channel, out in zip(segment, result, strict=True):
        if (is_missing := np.isnan(channel)).all():
            continue
        is_state = (
            channel[is_missing.argmin()] in (0, 1) and np.isin(channel[~is_missing], (0, 1)).all()
        )
        if is_missing.any():  # the filter would spread them
            channel = _bridge(channel, np.flatnonzero(~is_missing), radius)
        taps = _design_filter(up, down, is_state)
        channel = channel.astype(np.float64)
        out[:] = resample_poly(channel, up, down, window=taps, padtype="edge")
        if present < _LEAST_SOUND_RATE:
            _remove_overshoot(out, channel, nearest, radius)
            _restore_held_values(out, channel, nearest, stride)
        if is_missing.any():
            out[~_has_reading(~is_missing, nearest, stride)] = np.nan
            _restore_lone_readings(out, channel, np.flatnonzero(~is_missing), nearest, stride)
    return result


def _restore_lone_readings(
    filtered: np.ndarray, channel: np.ndarray, known: np.ndarray, nearest: np.ndarray, stride: float
) -> None:
    """Undo the mixing of readings that are a new step or more apart, as a slow sensor's are."""
    is_apart = np.diff(known, prepend=-np.inf, append=np.inf) >= max(2, stride - _HALF)
    lone = known[is_apart[:-1] & is_apart[1:]]
    np.copyto(filtered, channel[nearest], where=np.isin(nearest, lone))
    steps = (lone / stride + _HALF).astype(np.int64)
    filtered[steps[steps < len(filtered)]] = channel[lone[steps < len(filtered)]]


def _remove_overshoot(
    filtered: np.ndarray, channel: np.ndarray, nearest: np.ndarray, radius: int
) -> None:
    """Keep each new value among the readings that made it, so that none passes a limit anew."""
    from scipy.ndimage import maximum_filter1d, minimum_filter1d

    extremes = minimum_filter1d, maximum_filter1d
    filtered.clip(*(find(channel, 2 * radius + 1)[nearest] for find in extremes), out=filtered)


def _restore_held_values(
    filtered: np.ndarray, channel: np.ndarray, nearest: np.ndarray, stride: float
) -> None:
    """Undo the ringing where values last for several steps, as states and set points do."""
    from scipy.ndimage import minimum_filter1d

    lengths = np.diff(np.flatnonzero(np.diff(channel, prepend=np.nan, append=np.nan) != 0))
    is_held = (lengths >= _LEAST_HELD_STEPS * max(stride, 1)).repeat(lengths)
    is_held = minimum_filter1d(is_held, 2 * math.ceil(stride / 2) + 1)  # a brief pulse must show
    np.copyto(filtered, channel[nearest], where=is_held[nearest])


def _has_reading(is_known: np.ndarray, nearest: np.ndarray, stride: float) -> np.ndarray:
    """Mark the new steps that are nearest to some reading, or whose nearest row has one."""
    has_reading = is_known[nearest]
    steps = (np.flatnonzero(is_known) / stride + _HALF).astype(np.int64)
    has_reading[steps[steps < len(nearest)]] = True
    return has_reading


@lru_cache(maxsize=8)
def _design_filter(up: int, down: int, is_state: bool) -> np.ndarray:
    """Return a low-pass filter whose every phase adds up alike, so that a level has no ripple."""
    from scipy.signal import firwin

    greater = max(up, down, 2)
    if is_state:  # a sharp filter would ring at each switch
        taps = np.bartlett(2 * greater + 1)
    else:
        taps = firwin(2 * _ZERO_CROSSINGS * greater + 1, 1 / greater, window=("kaiser", 5.0))
    phases = np.arange(len(taps)) % up
    return taps / (up * np.bincount(phases, taps))[phases]


def _filter_radius(up: int, down: int) -> int:
    """Return how many old steps to either side make a new one."""
    return -(-_ZERO_CROSSINGS * max(up, down) // up)


def _bridge(channel: np.ndarray, known: np.ndarray, radius: int) -> np.ndarray:
    """Fill missing runs with a line. In a long one, each end holds its value for a radius."""
    before_long = np.flatnonzero(np.diff(known) > 2 * radius)
    lasts, firsts = known[before_long], known[before_long + 1]
    places = np.concatenate([known, lasts + radius, firsts - radius])
    values = channel[np.concatenate([known, lasts, firsts])]
    order = np.argsort(places, kind="stable")
    return np.interp(np.arange(len(channel)), places[order], values[order])
