"""What a recording's times say: its sampling rate, and the gaps that no window may span."""

import math
from typing import NamedTuple

import numpy as np

from tsdiscrim.support.text import spell_duration

GAP_STEPS = 4.5
"""A step of more than this many usual ones is a gap. A few lost samples, or a weekend, are not."""
_TOLERANCE = 1.1  # sensors drift, and phones deliver 48 to 52 Hz when asked for 50
_STEADY = 1.3  # steps, or stretches, whose periods differ by less have one rate
_SLOW_SECONDS = 2.0  # from this period on, rows do not come in packets
_LEAST_SINGLE_SHARE = 0.1
_MOSTLY = 0.55  # clearly over the half that either of two alternating steps has
_ROUND_SECONDS = (1, 2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800, 3600, 21_600, 86_400)
_LONGEST_ROUNDED = 1.6  # in usual steps; a longer one has lost a row
_LARGEST_PACKET = 64
LONGEST_PACKET_SECONDS = 1.0
_MOST_PARTS, _LEAST_PART, _LEAST_TICKS = 20, 32, 8


class Rate(NamedTuple):
    """The time from one sample to the next: in seconds, or else in its clock's unknown unit."""

    period: float
    in_seconds: bool = True
    is_measured: bool = False

    @property
    def hertz(self) -> float | None:
        """The sampling rate, if its unit is known."""
        digits = 7 if self.is_measured else 12
        return float(f"{1 / self.period:.{digits}g}") if self.in_seconds else None

    def differs_from(self, other: "Rate") -> bool:
        """Return whether two rates are known to differ."""
        if self.in_seconds != other.in_seconds:
            # The unknown unit may be seconds, milliseconds or smaller; a step of 1 may number rows.
            known, unknown = sorted((self, other), key=lambda rate: not rate.in_seconds)
            guesses = (Rate(unknown.period / 1000**power, True, True) for power in range(4))
            return unknown.period != 1 and all(map(known.differs_from, guesses))
        tolerance = _TOLERANCE if self.is_measured or other.is_measured else 1 + 1e-9
        return abs(math.log(self.period / other.period)) > math.log(tolerance)

    def __str__(self) -> str:
        if not self.in_seconds:
            return f"a sample every {self.period:.6g} of its clock's units"
        if self.period >= 1.5:
            return f"a sample every {spell_duration(self.period)}"
        digits = 4 if self.is_measured and self.period > 1e-3 else 8
        return f"{1 / self.period:.{digits}g} samples a second"


class Timing(NamedTuple):
    """What `measure` finds."""

    breaks: np.ndarray
    """The rows that follow a gap or a restart."""
    rate: Rate | None
    """None if the times are too few, or irregular."""
    other_rate: Rate | None = None
    """If the rate changes, the rate of another stretch."""
    n_lost: int = 0
    """Single samples that are missing between the rows."""
    mean_rate: Rate | None = None
    """If the rows are uneven, or samples are lost: the mean step, apart from the gaps."""


def measure(times: np.ndarray, unit: float | None) -> Timing:
    """Find the gaps and the rate of some times. `unit` is the seconds in one, if that is known."""
    steps = np.diff(times)
    if len(steps) >= 3 and 0 < steps.max() <= _STEADY * steps.min():
        return Timing(np.empty(0, np.int64), _as_rate(steps.mean(), unit))
    usual = usual_step(steps, unit)
    breaks = np.flatnonzero(find_gaps(steps, usual)) + 1
    period, n_lost = _find_period(steps, unit)
    inner = steps[~find_gaps(steps, usual)]
    mean_rate = _as_rate(inner.mean(), unit) if len(inner) >= _LEAST_PART and inner.any() else None

    n_ticks = int(np.count_nonzero(steps > usual / 4))
    n_parts = min(_MOST_PARTS, len(steps) // _LEAST_PART, n_ticks // _LEAST_TICKS)
    parts = np.array_split(steps, n_parts) if n_parts > 1 else []
    # A logger that loses more rows at night has one rate all the same.
    if period and n_lost and all(share_near(part, period) > _LEAST_SINGLE_SHARE for part in parts):
        parts = []
    periods = sorted(filter(None, (_find_period(part, unit)[0] for part in parts)))
    if 3 * len(periods) > 2 * n_parts > 2 and periods[-1] > _STEADY * periods[0]:
        return Timing(breaks, _as_rate(periods[0], unit), _as_rate(periods[-1], unit))
    return Timing(breaks, _as_rate(period, unit) if period else None, None, n_lost, mean_rate)


def share_near(steps: np.ndarray, period: float) -> float:
    """Return the share of some steps that are within a quarter of a period."""
    return float(np.mean(np.abs(steps - period) < period / 4))


def round_rate(seconds: float) -> float:
    """Return a rate in Hz to suggest for samples that are about so far apart."""
    period = min(_ROUND_SECONDS, key=lambda period: abs(math.log(period / seconds)))
    is_near = abs(math.log(period / seconds)) < math.log(_STEADY)
    return float(f"{1 / period:.6g}" if is_near else f"{1 / seconds:.3g}")


def exact_rate(hertz: float) -> float:
    """Return the rate that is meant by one such as 0.000277778, which is a sample an hour."""
    seconds = round(1 / hertz)
    return 1 / seconds if math.isclose(seconds * hertz, 1, rel_tol=1e-4) else hertz


def find_gaps(steps: np.ndarray, usual: float) -> np.ndarray:
    """Return which steps in time are gaps or restarts."""
    return (steps < 0) | (steps > GAP_STEPS * usual)


def usual_step(steps: np.ndarray, unit: float | None = None) -> float:
    """Return the step that nine in ten do not exceed, or that from one packet to the next."""
    forward = steps[steps > 0]
    if not forward.size:
        return np.inf
    usual = _quantile(forward, 0.9)
    size = min(max(len(forward) // 4, 1), _LARGEST_PACKET)
    longest = forward[: len(forward) // size * size].reshape(-1, size).max(axis=1)
    packet = _quantile(longest, 0.25)
    is_packet = packet > 2 * usual and packet * (unit or 0) <= LONGEST_PACKET_SECONDS
    return packet if is_packet else usual


def count_uneven(steps: np.ndarray) -> int:
    """Return how many steps are far from the median one."""
    usual = np.median(steps) if len(steps) else 0
    return int(np.count_nonzero(np.abs(steps - usual) > usual / 2)) if usual > 0 else len(steps)


def _find_period(steps: np.ndarray, unit: float | None) -> tuple[float | None, int]:
    """Return the time from sample to sample if it is steady, and the number of lost samples."""
    usual = usual_step(steps, unit)
    is_gap = find_gaps(steps, usual)
    bridged, steps = np.where(is_gap, usual, steps), steps[~is_gap]
    if np.count_nonzero(steps) < 3:
        return None, 0
    median = _quantile(steps, 0.5) or np.inf
    counts = (steps / median).round()
    is_whole = (counts >= 1) & (np.abs(steps / median - counts) < 0.25)
    single_share = share_near(steps, median)
    is_slow = median * (unit or 0) >= _SLOW_SECONDS
    seldom_skips = np.mean(is_whole & (counts < GAP_STEPS)) > 0.95 and single_share >= 2 / 3
    if (is_slow and single_share > _MOSTLY) or (seldom_skips and not _is_packed(steps, median)):
        if _is_rounded(steps, median):
            is_whole, counts = steps > 0, np.where(steps < _LONGEST_ROUNDED * median, 1, counts)
        period = steps[is_whole].sum() / counts[is_whole].sum()
        return float(period), int((counts - 1).clip(min=0).sum())

    # A coarse clock, or one that stamps packets, is measured from one tick to another.
    is_coarse = 2 * np.count_nonzero(steps > usual / 4) < len(steps)
    steps = bridged if is_coarse else steps  # a gap stands in the place of a tick
    ticks = np.flatnonzero(steps > usual / 4)
    if len(ticks) < 3 or len(steps) < 2 * _LEAST_TICKS:
        return None, 0
    edges = ticks[np.linspace(0, len(ticks) - 1, min(len(ticks), _MOST_PARTS + 1)).astype(int)]
    elapsed = steps.cumsum()[edges]
    means = np.diff(elapsed) / np.diff(edges)
    is_steady = 5 * count_uneven(means) <= len(means) and means.std() < means.mean() / 4
    return (float(np.ptp(elapsed) / np.ptp(edges)) if is_steady else None), 0


def _is_rounded(steps: np.ndarray, median: float) -> bool:
    """Return whether shorter or longer steps recur evenly, as in 0.02, 0.03, 0.05, 0.07 hours."""
    ratios = steps / median
    odd = np.flatnonzero((np.abs(ratios - 1) > 0.2) & (ratios > 0) & (ratios < _LONGEST_ROUNDED))
    if len(odd) < _LEAST_TICKS:
        return False
    n_digits = 1 / np.abs(ratios[odd] - 1)  # last digits in a usual step
    spacings = np.diff(odd)
    is_regular = np.mean(np.abs(spacings - np.median(spacings)) <= 1) > 0.8
    return bool(is_regular and np.mean(np.abs(n_digits - n_digits.round()) < 1e-3) > 0.9)


def _is_packed(steps: np.ndarray, median: float) -> bool:
    """Return whether the long steps between packets take up much of the time."""
    return bool(3 * steps[steps > GAP_STEPS * median].sum() > steps.sum())


def _as_rate(period: float, unit: float | None) -> Rate:
    unit = unit or (1.0 if period < 1 else None)  # nobody counts fractions of a millisecond
    return Rate(float(period) * (unit or 1), unit is not None, is_measured=True)


def _quantile(values: np.ndarray, share: float) -> float:
    """Return the value below a quantile, far quicker than `np.quantile` for a few."""
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])
