"""What is usual at each time of the week, for channels that follow the calendar."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from tsdiscrim.alarms.findings import Cause
from tsdiscrim.alarms.levels import Levels, LevelWatch, fit_rules
from tsdiscrim.alarms.wild import find_events

SLOT_SECONDS = 1800
N_SLOTS = 7 * 24 * 3600 // SLOT_SECONDS
LEAST_WEEKS = 3
_MONDAY = 4 * 24 * 3600  # the first after the start of 1970
_SLACK_SLOTS = 2  # a shift may start an hour early or late, as when the clocks change
_MOST_SLIP = 24  # slots
_LEAST_EXPLAINED = 0.5
_LEAST_ROOM = 0.2  # of the swing of the week


@dataclass(frozen=True, eq=False)
class Week:
    """For some channels, a band for each half hour of the week, and limits on leaving it."""

    channels: np.ndarray
    bands: np.ndarray
    """(channel, side, slot). It is endless where the training had too few readings."""
    edges: np.ndarray
    rooms: np.ndarray
    """As those of `Levels`, for the distance from the band."""

    @classmethod
    def none(cls) -> "Week":
        """Return what watches no channel."""
        return _as_week([], [], [])

    def widened(self, values: np.ndarray, dates: np.ndarray) -> "Week":
        """Return bands that admit some more (channel, time) values, at their times of the week."""
        slots, bands = slots_of(dates), self.bands.copy()
        for band, edges, readings in zip(bands, self.edges, values[self.channels], strict=True):
            distances = _leave(band, slots, readings)
            # A rule for several readings in a row has the narrowest edge.
            is_out = (-distances > edges[0, -1]) | (distances > edges[1, -1])
            seen = np.tile([[np.inf], [-np.inf]], N_SLOTS)
            np.minimum.at(seen[0], slots[is_out], readings[is_out])
            np.maximum.at(seen[1], slots[is_out], readings[is_out])
            low, high = _with_slack(*seen)
            band[:] = np.minimum(band[0], low), np.maximum(band[1], high)
        return replace(self, bands=bands)


def slots_of(dates: np.ndarray) -> np.ndarray:
    """Return the half hours of the week, from Monday's first, of local seconds since 1970."""
    return ((dates - _MONDAY) // SLOT_SECONDS % N_SLOTS).astype(np.int64)


def fit_week(values: np.ndarray, dates: np.ndarray | None, resolutions: np.ndarray) -> Week:
    """Learn the channels of which the other weeks explain half, from (channel, time) values."""
    if dates is None or np.ptp(dates) < (LEAST_WEEKS - 0.15) * N_SLOTS * SLOT_SECONDS:
        return Week.none()
    slots = slots_of(dates)
    weeks = np.unique((dates - dates.min()) // (N_SLOTS * SLOT_SECONDS), return_inverse=True)[1]
    channels, bands, rules = [], [], []
    for channel, readings in enumerate(values):
        is_known = ~np.isnan(readings)
        known = readings[is_known], weeks[is_known], slots[is_known]
        if is_known.any() and (fitted := _fit_channel(*known, resolutions[channel])):
            channels.append(channel)
            bands.append(fitted[0])
            rules.append(fitted[1])
    return _as_week(channels, bands, rules)


class WeekWatch:
    """Finds readings that are within a channel's limits, but not at this time of the week."""

    def __init__(self, week: Week, sensitivity: float, patience: np.ndarray) -> None:
        self._week = week
        levels = Levels.plain(week.edges, week.rooms)
        self._watch = LevelWatch(levels, sensitivity, patience[week.channels])

    def add(
        self, values: np.ndarray, dates: np.ndarray, first: int, faults: np.ndarray
    ) -> np.ndarray:
        """Return the findings in the next values, but for the steps of plainer faults."""
        week, slots = self._week, slots_of(dates)
        values = values.copy()
        values[faults["channel"], faults["stop"] - 1 - first] = np.nan
        values = values[week.channels]
        distances = _leave(week.bands.swapaxes(0, 1), slots, values)
        found = self._watch.add(np.ascontiguousarray(distances), first)
        numbers, places = found["channel"].copy(), found["stop"] - 1 - first
        found["cause"], found["channel"] = Cause.WEEK, week.channels[numbers]
        found["value"], found["detail"] = values[numbers, places], dates[places]
        found["low"], found["high"] = week.bands[numbers, :, slots[places]].T
        return found


def _fit_channel(
    readings: np.ndarray, weeks: np.ndarray, slots: np.ndarray, resolution: float
) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]] | None:
    """Return a channel's band and its rules, judging each week by the others; or None."""
    places, size = weeks * N_SLOTS + slots, (weeks.max() + 1) * N_SLOTS
    counts = np.bincount(places, minlength=size)
    means = np.bincount(places, readings, size) / np.where(counts, counts, np.nan)
    means = means.reshape(-1, N_SLOTS)
    if _slips(means):
        return None
    errors, distances = np.empty((2, len(readings)))
    for week in range(len(means)):
        profile, is_week = _median(np.delete(means, week, axis=0), least=1), weeks == week
        errors[is_week] = readings[is_week] - profile[slots[is_week]]
        distances[is_week] = _leave(_as_band(profile), slots[is_week], readings[is_week])
    errors = errors[~np.isnan(errors)]
    if 2 * len(errors) < len(readings):
        return None
    if np.mean(errors**2) >= (1 - _LEAST_EXPLAINED) * readings.var():
        return None
    profile = _median(means, least=2)
    edges, rooms = fit_rules(distances[~find_events(distances, resolution)], resolution)
    swing = np.fmax.reduce(profile) - np.fmin.reduce(profile)
    return _as_band(profile), (edges, np.fmax(rooms, _LEAST_ROOM * swing))


def _slips(means: np.ndarray) -> bool:
    """Return whether (week, slot) means follow a cycle that is only nearly a day or a week long."""
    counts = np.count_nonzero(~np.isnan(means), axis=1)
    first, last = means[np.flatnonzero(2 * counts > counts.max())[[0, -1]]]
    shifts = np.arange(-_MOST_SLIP, _MOST_SLIP + 1)
    squares = np.array([(np.roll(last, shift) - first) ** 2 for shift in shifts])
    errors = np.nansum(squares, axis=1) / np.count_nonzero(~np.isnan(squares), axis=1).clip(min=1)
    return bool(errors.min() < errors[np.abs(shifts) <= _SLACK_SLOTS].min() / 2)


def _median(means: np.ndarray, least: int) -> np.ndarray:
    """Return each slot's median over the weeks, or NaN if fewer than some have it."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        medians = np.nanmedian(means, axis=0)
    return np.where(np.count_nonzero(~np.isnan(means), axis=0) >= least, medians, np.nan)


def _as_band(profile: np.ndarray) -> np.ndarray:
    is_unknown = np.isnan(profile)
    low, high = _with_slack(*np.where(is_unknown, [[np.inf], [-np.inf]], profile))
    return np.where(low > high, [[-np.inf], [np.inf]], [low, high])


def _with_slack(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size = 2 * _SLACK_SLOTS + 1
    return minimum_filter1d(low, size, mode="wrap"), maximum_filter1d(high, size, mode="wrap")


def _leave(band: np.ndarray, slots: np.ndarray, readings: np.ndarray) -> np.ndarray:
    """Return by how much each reading is above its slot's band, or below it; within it, 0."""
    return readings - readings.clip(band[0][..., slots], band[1][..., slots])


def _as_week(
    channels: list[int], bands: list[np.ndarray], rules: list[tuple[np.ndarray, np.ndarray]]
) -> Week:
    edges, rooms = np.array(rules).reshape(-1, 2, 2, 3).swapaxes(0, 1).copy()
    return Week(np.array(channels, np.int64), np.array(bands).reshape(-1, 2, N_SLOTS), edges, rooms)
