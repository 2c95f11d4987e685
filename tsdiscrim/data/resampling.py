"""Bringing a recording to another sampling rate, by its clock."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.polyphase import change_rate, find_ratio, resample_even
from tsdiscrim.data.rates import LONGEST_PACKET_SECONDS, Rate, exact_rate, share_near, usual_step
from tsdiscrim.support.arrays import offsets_of, run_starts
from tsdiscrim.support.checks import (
    MAX_GROWTH,
    MAX_RESAMPLED_VALUES,
    check_rate,
    check_size,
)

_MOST_DRIFT = 0.25  # of a new step, by which times may stray and count as even
_EVEN_SHARE = 0.9


def resample(values: np.ndarray, clock: Clock, hertz: float) -> tuple[np.ndarray, Clock]:
    """Return a (channel, time) array at a rate, and its clock. No filter reaches across a gap."""
    check_rate(hertz)
    hertz = exact_rate(hertz)
    if not clock.knows_seconds:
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
            part, rows = resample_even(values[:, first:stop], clock.hertz or hertz, hertz)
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
        later = stamps[firsts].later_by(np.concatenate(elapsed) / unit)
        stamps = later.with_offsets_of(stamps, order)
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
    ticks = np.flatnonzero(steps > find_least_tick(steps, clock)) + 1
    if len(ticks) == len(steps):
        return seconds
    rows = np.arange(len(seconds))
    if len(ticks) < 2:
        return seconds[0] + rows / clock.hertz if clock.hertz else seconds
    period = np.ptp(seconds[ticks]) / np.ptp(ticks)
    beyond = rows - rows.clip(ticks[0], ticks[-1])
    return np.interp(rows, ticks, seconds[ticks]) + beyond * period


def find_least_tick(steps: np.ndarray, clock: Clock) -> float:
    """Return the seconds up to which a step is one within a packet; 0 if there are no packets."""
    usual = usual_step(steps, 1.0)
    is_one_rate = clock.rate and not (clock.other_rate or clock.n_lost)
    has_packets = usual <= LONGEST_PACKET_SECONDS and 2 * np.count_nonzero(steps > usual / 4) < len(
        steps
    )
    return usual / 4 if is_one_rate and has_packets else 0.0


def is_even(seconds: np.ndarray, hertz: float) -> bool:
    """Return whether times lie so near a line that it may stand for them, at some new rate."""
    drift = np.abs(seconds - np.linspace(seconds[0], seconds[-1], len(seconds))).max()
    step = np.ptp(seconds) / max(len(seconds) - 1, 1)
    has_lost_rows = np.diff(seconds).max(initial=0) > 1.5 * step
    return bool(drift * hertz <= _MOST_DRIFT and drift <= step and not has_lost_rows)


def _resample_timed(
    segment: np.ndarray, seconds: np.ndarray, clock: Clock, hertz: float
) -> tuple[np.ndarray, np.ndarray]:
    """Like `resample_even`, for samples at any times. Uneven ones are interpolated first."""
    span = seconds[-1] - seconds[0]
    if not span > 0:
        return resample_even(segment, clock.hertz or hertz, hertz)
    if is_even(seconds, hertz):
        return resample_even(segment, (len(seconds) - 1) / span, hertz)

    up, down = find_grid_ratio(seconds, clock, hertz)
    n_points = round(span * hertz * down / up) + 1
    limit = max(MAX_RESAMPLED_VALUES, MAX_GROWTH * segment.size)
    check_size("The number of values while resampling", n_points * len(segment), limit)
    step = up / down / hertz
    grid = seconds[0] + np.arange(n_points) * step
    points = interpolate(segment, seconds, grid, step)
    gather_rows(points, segment, seconds / step - grid[0] / step)
    filtered = change_rate(points, 1 / step, up, down)
    new_seconds = seconds[0] + np.arange(filtered.shape[1]) / hertz
    return filtered, np.interp(new_seconds, seconds, np.arange(len(seconds)))


def interpolate(
    segment: np.ndarray, seconds: np.ndarray, grid: np.ndarray, step: float
) -> np.ndarray:
    """Return (channel, time) samples at times a step apart. One that is nearly there stays."""
    rows = np.interp(grid, seconds, np.arange(len(seconds)))
    rows = np.where(np.abs(rows - rows.round()) < 1e-3, rows.round(), rows)
    values = np.array([np.interp(rows, np.arange(len(seconds)), channel) for channel in segment])
    before = rows.astype(np.int64)
    after = np.minimum(before + 1, len(seconds) - 1)
    if (far := np.flatnonzero(seconds[after] - seconds[before] > step)).size:
        old, new = segment[:, before[far]], segment[:, after[far]]
        is_switch = ((old == 0) & (new == 1)) | ((old == 1) & (new == 0))
        values[:, far] = np.where(is_switch, old, values[:, far])  # a state is never half on
    if len(grid) and np.isnan(values).any():  # a slow sensor's readings go to their nearest times
        nearest = np.interp(seconds, grid, np.arange(len(grid))).round().astype(np.int64)
        is_near = np.abs(grid[nearest] - seconds) <= step / 2
        channels, places = np.nonzero(np.isnan(values[:, nearest]) & ~np.isnan(segment) & is_near)
        values[channels, nearest[places]] = segment[channels, places]
    return values


def gather_rows(points: np.ndarray, segment: np.ndarray, places: np.ndarray) -> None:
    """Let every row count for its nearest point, as interpolating skips some.

    `places` are the rows' times, in steps from the first point.
    """
    nearest = np.floor(places + 0.5 + 1e-6).astype(np.int64)
    is_within = (nearest >= 0) & (nearest < points.shape[1])
    for channel, out in zip(segment, points, strict=True):
        known = np.flatnonzero(~np.isnan(channel))
        if not (used := np.flatnonzero(is_within[known])).size:
            continue
        cells, values = nearest[known[used]], channel[known[used]].astype(float)
        firsts = run_starts(cells)
        counts = np.diff(firsts, append=len(cells))
        least, most = (find.reduceat(values, firsts) for find in (np.minimum, np.maximum))
        excess = np.add.reduceat(values - least.repeat(counts), firsts)  # a level stays exact
        out[cells[firsts[counts > 1]]] = (least + excess / counts)[counts > 1]

        # A state shows any switch, and is never half on.
        before = channel[known[(used[firsts] - 1).clip(min=0)]]
        is_state = np.logical_and.reduceat(np.isin(values, (0, 1)), firsts)
        is_state &= np.isin(before, (0, 1))
        out[cells[firsts[is_state]]] = np.where(before == 0, most, least)[is_state]


def find_grid_ratio(seconds: np.ndarray, clock: Clock, hertz: float) -> tuple[int, int]:
    """Return the ratio from a grid that suits some uneven times to a new rate."""
    steps = np.diff(seconds)
    if clock.hertz and (clock.other_rate or share_near(steps, 1 / clock.hertz) > 1 / 2):
        return find_ratio(max(clock.hertz, hertz), hertz, len(seconds))
    n_rows_a_step = max(math.ceil(1 / (steps.mean() * hertz)), 1)
    return find_ratio(n_rows_a_step * hertz, hertz)


def _unit_of(clock: Clock) -> float:
    """Return the seconds in a unit of the stamps, which a stated rate implies."""
    if clock.stamps is None:
        return 1.0
    if clock.stamps.unit is not None:
        return clock.stamps.unit
    measured = Clock.of(clock.stamps).rate
    return clock.rate.period / measured.period if clock.rate and measured else 1.0
