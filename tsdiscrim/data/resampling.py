"""Bringing a recording to another sampling rate."""

from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.rates import Rate
from tsdiscrim.data.stamps import Stamps
from tsdiscrim.support.arrays import offsets_of
from tsdiscrim.support.checks import MAX_RESAMPLING, check_rate, check_size

_ZERO_CROSSINGS = 10  # of the filter, to either side, as in SciPy
_FINEST_RATIO = 2000  # a filter grows with a ratio's terms; beyond these, the error is under 0.03%


def resample(values: np.ndarray, clock: Clock, hertz: float) -> tuple[np.ndarray, Clock]:
    """Return a (channel, time) array at a rate, and its clock. No filter reaches across a gap."""
    check_rate(hertz)
    if clock.hertz is None and (clock.stamps is None or clock.stamps.unit is None):
        raise ValueError(
            "Resampling needs the present rate, which no clock says. State it, as by "
            "Recordings(X, rate=...) or --rate."
        )
    if clock.hertz == hertz and not (clock.other_rate or clock.n_lost):
        return values, clock
    parts, places = [], []
    for first, stop in pairwise(clock.edges(0, values.shape[1])):
        segment, rows, present = _make_even(values[:, first:stop], clock, first)
        up, down = _find_ratio(present, hertz)
        parts.append(_filter(segment, up, down))
        positions = np.arange(parts[-1].shape[1]) * (down / up)
        places.append(first + (positions if rows is None else _look_up(rows, positions)))

    order = np.concatenate(places).round().astype(np.int64).clip(max=values.shape[1] - 1)
    edges = offsets_of(np.array(list(map(len, places))))
    return np.hstack(parts), Clock(
        Rate(1 / hertz, is_measured=clock.stamps is not None),
        _restamp(clock, order[edges[:-1]], np.diff(edges), hertz),
        breaks=edges[1:-1],
        order=order if clock.order is None else clock.order[order],
        n_given=clock.n_given or values.shape[1],
    )


class LiveResampler:
    """Gives the samples that `resample` would, for an even clock, while they arrive."""

    def __init__(self, present: float, hertz: float, n_channels: int) -> None:
        self._up, self._down = _find_ratio(present, hertz)
        # A missing run is bridged from up to two filter radii away, and then filtered.
        self._margin = 3 * _filter_radius(self._up, self._down) + 1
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
        return final

    def end_segment(self) -> np.ndarray:
        """Return all that is left, and begin anew."""
        final = self._filter_rest()
        self._samples, self._n_done = self._samples[:, :0], 0
        return final

    def _filter_rest(self) -> np.ndarray:
        filtered = _filter(self._samples, self._up, self._down)
        return filtered[:, self._n_done * self._up // self._down :]


def _find_ratio(present: float, hertz: float) -> tuple[int, int]:
    """Return by what to multiply one rate, and to divide it, to get about another."""
    factor = max(hertz / present, present / hertz)
    check_size("The factor of resampling", round(factor), MAX_RESAMPLING)
    ratio = Fraction(factor).limit_denominator(max(round(_FINEST_RATIO / factor), 1))
    greater, lesser = ratio.as_integer_ratio()
    return (greater, lesser) if hertz > present else (lesser, greater)


def _make_even(
    segment: np.ndarray, clock: Clock, first: int
) -> tuple[np.ndarray, np.ndarray | None, float]:
    """Interpolate samples whose times are uneven. Also return their rows, and their rate."""
    if clock.hertz and not (clock.other_rate or clock.n_lost):
        return segment, None, clock.hertz
    assert clock.stamps is not None
    times = clock.stamps.times[first : first + segment.shape[1]]
    seconds = (times - times[0]) * _unit_of(clock)
    hertz = clock.hertz or (len(times) - 1) / (seconds[-1] or 1) or 1.0
    grid = np.arange(round(seconds[-1] * hertz) + 1) / hertz
    even = np.array([np.interp(grid, seconds, channel) for channel in segment])
    return even, np.interp(grid, seconds, np.arange(len(seconds))), hertz


def _filter(segment: np.ndarray, up: int, down: int) -> np.ndarray:
    from scipy.signal import resample_poly  # slow to import, and seldom needed

    length = -(-segment.shape[1] * up // down)
    result = np.full((len(segment), length), np.nan, np.result_type(segment, np.float32))
    for channel, out in zip(segment, result, strict=True):
        if (is_missing := np.isnan(channel)).all():
            continue
        if is_missing.any():  # the filter would spread them
            channel = _bridge(channel, np.flatnonzero(~is_missing), _filter_radius(up, down))
        taps = _design_filter(up, down)
        out[:] = resample_poly(channel.astype(np.float64), up, down, window=taps, padtype="edge")
        if is_missing.any():
            out[_look_up(is_missing, np.arange(length) * (down / up)) > 0] = np.nan
    return result


@lru_cache(maxsize=8)
def _design_filter(up: int, down: int) -> np.ndarray:
    """Return a low-pass filter whose every phase adds up alike, so that a level has no ripple."""
    from scipy.signal import firwin

    greater = max(up, down, 2)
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


def _look_up(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    return np.interp(positions, np.arange(len(values)), values)


def _unit_of(clock: Clock) -> float:
    """Return the seconds in a unit of the stamps, which a stated rate implies."""
    assert clock.stamps is not None
    if clock.stamps.unit is not None:
        return clock.stamps.unit
    measured = Clock.of(clock.stamps).rate
    return clock.rate.period / measured.period if clock.rate and measured else 1.0


def _restamp(clock: Clock, firsts: np.ndarray, sizes: np.ndarray, hertz: float) -> Stamps | None:
    """Return even times, which start in each segment where the old ones did."""
    if clock.stamps is None:
        return None
    starts = clock.stamps[firsts.repeat(sizes)]
    elapsed = np.concatenate(list(map(np.arange, sizes))) / hertz / _unit_of(clock)
    is_dated = starts.values.dtype.kind in "mM"
    values = starts.values + (pd.to_timedelta(elapsed, "s").round("us") if is_dated else elapsed)
    return Stamps(values, starts.times + elapsed, starts.unit)
