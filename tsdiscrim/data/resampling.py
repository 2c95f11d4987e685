"""Bringing a recording to another sampling rate."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

import numpy as np

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.rates import LONGEST_PACKET_SECONDS, Rate, exact_rate, share_near, usual_step
from tsdiscrim.support.arrays import offsets_of
from tsdiscrim.support.checks import (
    MAX_GROWTH,
    MAX_RESAMPLED_VALUES,
    MAX_RESAMPLING,
    check_rate,
    check_size,
)

_ZERO_CROSSINGS = 10  # of the filter, to either side, as in SciPy
_COARSEST_RATIO, _FINEST_RATIO = 100, 2000  # the greatest terms of a ratio
_EXACT = 1e-10
_MOST_DRIFT = 0.25  # of a new step, by which times may stray and count as even
_EVEN_SHARE = 0.9


def resample(values: np.ndarray, clock: Clock, hertz: float) -> tuple[np.ndarray, Clock]:
    """Return a (channel, time) array at a rate, and its clock. No filter reaches across a gap."""
    check_rate(hertz)
    hertz = exact_rate(hertz)
    if clock.hertz is None and (clock.stamps is None or clock.stamps.unit is None):
        raise ValueError(
            "Resampling needs the present rate, which no clock says. State it, as by "
            "Recordings(X, rate=...) or --rate."
        )
    if is_at_rate(clock, hertz):
        return values, clock
    check_resampled_size([values.shape], [clock], hertz)
    unit = _unit_of(clock)
    parts, places, elapsed = [], [], []
    for first, stop in pairwise(clock.edges(0, values.shape[1])):
        if clock.stamps is None:
            part, rows = _resample_even(values[:, first:stop], clock.hertz or hertz, hertz)
            start = 0.0
        else:
            seconds = (clock.stamps.times[first:stop] - clock.stamps.times[first]) * unit
            seconds = spread_ticks(seconds, clock)
            part, rows = _resample_timed(values[:, first:stop], seconds, clock, hertz)
            start = seconds[0]
        parts.append(part)
        places.append(first + rows.round().astype(np.int64).clip(max=stop - first - 1))
        elapsed.append(start + np.arange(len(rows)) / hertz)

    order = np.concatenate(places)
    edges = offsets_of(np.array(list(map(len, places))))
    stamps = clock.stamps
    if stamps is not None:  # each segment starts where the old one did
        firsts = np.repeat(clock.edges(0, values.shape[1])[:-1], np.diff(edges))
        stamps = stamps[firsts].later_by(np.concatenate(elapsed) / unit)
    return np.hstack(parts), Clock(
        Rate(1 / hertz, is_measured=stamps is not None),
        stamps,
        breaks=edges[1:-1],
        order=order if clock.order is None else clock.order[order],
        n_given=clock.n_given or values.shape[1],
    )


def is_at_rate(clock: Clock, hertz: float) -> bool:
    """Return whether a clock is even, and has a rate already."""
    is_even = not (clock.other_rate or clock.n_lost)
    is_near = math.isclose(clock.hertz or 0, hertz, rel_tol=1e-7)
    if is_even and is_near and clock.stamps is not None and clock.mean_rate is not None:
        steps = np.diff(clock.stamps.times) * _unit_of(clock)
        return share_near(steps, 1 / hertz) > _EVEN_SHARE
    return is_even and is_near


def check_resampled_size(
    shapes: Sequence[tuple[int, ...]], clocks: Sequence[Clock], hertz: float
) -> None:
    """Refuse a rate at which some (channel, time) arrays would grow beyond the limit."""
    n_given = n_values = 0
    for (n_channels, length), clock in zip(shapes, clocks, strict=True):
        if clock.stamps is None:
            seconds = length / (clock.hertz or hertz)
        else:
            steps = np.delete(np.diff(clock.stamps.times), clock.breaks - 1)
            seconds = steps.sum() * _unit_of(clock)
        n_given += n_channels * length
        n_values += round(n_channels * seconds * hertz)
    limit = max(MAX_RESAMPLED_VALUES, MAX_GROWTH * n_given)
    check_size("The number of values after resampling", n_values, limit, "Choose a lower rate.")


def spread_ticks(seconds: np.ndarray, clock: Clock) -> np.ndarray:
    """Return each row's own time, where a coarse clock or a packet gives several rows one."""
    steps = np.diff(seconds)
    usual = usual_step(steps, 1.0)
    is_one_rate = clock.rate and not (clock.other_rate or clock.n_lost)
    least_tick = usual / 4 if is_one_rate and usual <= LONGEST_PACKET_SECONDS else 0
    ticks = np.flatnonzero(steps > least_tick) + 1
    if len(ticks) == len(steps) or (least_tick and 2 * len(ticks) > len(steps)):
        return seconds
    rows = np.arange(len(seconds))
    if len(ticks) < 2:
        return seconds[0] + rows / clock.hertz if clock.hertz else seconds
    period = np.ptp(seconds[ticks]) / np.ptp(ticks)
    beyond = rows - rows.clip(ticks[0], ticks[-1])
    return np.interp(rows, ticks, seconds[ticks]) + beyond * period


def _resample_even(
    segment: np.ndarray, present: float, hertz: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return evenly spaced samples at another rate, and the old row of each new one."""
    up, down = find_ratio(present, hertz, segment.shape[1])
    filtered = _filter(segment, up, down)
    if (stride := _find_stride(present, hertz, up, down)) != 1:
        filtered = filtered[:, _pick_steps(0, filtered.shape[1], stride)]
    return filtered, np.arange(filtered.shape[1]) * (present / hertz)


def _resample_timed(
    segment: np.ndarray, seconds: np.ndarray, clock: Clock, hertz: float
) -> tuple[np.ndarray, np.ndarray]:
    """Like `_resample_even`, for samples at any times. Uneven ones are interpolated first."""
    span = seconds[-1] - seconds[0]
    if not span > 0:
        return _resample_even(segment, clock.hertz or hertz, hertz)
    drift = np.abs(seconds - np.linspace(seconds[0], seconds[-1], len(seconds))).max()
    if drift * hertz <= _MOST_DRIFT and drift * len(seconds) / span <= 1:
        return _resample_even(segment, (len(seconds) - 1) / span, hertz)

    up, down = find_grid_ratio(seconds, clock, hertz)
    n_points = round(span * hertz * down / up) + 1
    limit = max(MAX_RESAMPLED_VALUES, MAX_GROWTH * segment.size)
    check_size("The number of values while resampling", n_points * len(segment), limit)
    grid = seconds[0] + np.arange(n_points) * (up / down / hertz)
    filtered = _filter(interpolate(segment, seconds, grid), up, down)
    new_seconds = seconds[0] + np.arange(filtered.shape[1]) / hertz
    return filtered, np.interp(new_seconds, seconds, np.arange(len(seconds)))


def interpolate(segment: np.ndarray, seconds: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Return (channel, time) samples at other times. One that is nearly there stays as it is."""
    rows = np.interp(grid, seconds, np.arange(len(seconds)))
    rows = np.where(np.abs(rows - rows.round()) < 1e-3, rows.round(), rows)
    return np.array([_look_up(channel, rows) for channel in segment])


def find_grid_ratio(seconds: np.ndarray, clock: Clock, hertz: float) -> tuple[int, int]:
    """Return the ratio from a grid that suits some uneven times to a new rate."""
    steps = np.diff(seconds)
    if clock.hertz and (clock.other_rate or share_near(steps, 1 / clock.hertz) > 1 / 2):
        return find_ratio(max(clock.hertz, hertz), hertz, len(seconds))
    n_rows_a_step = max(math.ceil(1 / (steps.mean() * hertz)), 1)
    return find_ratio(n_rows_a_step * hertz, hertz)


class LiveResampler:
    """Gives the samples that `resample` would, for an even clock, while they arrive."""

    def __init__(self, present: float, hertz: float, n_channels: int) -> None:
        self._up, self._down = find_ratio(present, hertz)
        self._stride = _find_stride(present, hertz, self._up, self._down)
        self._n_filtered = 0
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
        filtered = _filter(self._samples, self._up, self._down)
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
    if clock.stamps is None:
        return 1.0
    if clock.stamps.unit is not None:
        return clock.stamps.unit
    measured = Clock.of(clock.stamps).rate
    return clock.rate.period / measured.period if clock.rate and measured else 1.0
