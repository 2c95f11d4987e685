"""Limits that the user gives, in place of the learnt ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from tsdiscrim.alarms.extremes import SIDES
from tsdiscrim.alarms.findings import CALM_STEPS, NO_FINDINGS, Cause, as_score, make_findings
from tsdiscrim.support.text import fold, listed


@dataclass(frozen=True, eq=False)
class UserLimits:
    """The (channel, side) limits, each times its side. Where none is given, it is NaN."""

    limits: np.ndarray

    @classmethod
    def read(cls, given: Any, channels: Sequence[Any]) -> "UserLimits":
        """Check a mapping from channels, by name or number, to their low and high limits."""
        if not isinstance(given, Mapping | None):
            raise ValueError(
                f"limits must be a dict, such as {{'temp': (None, 80)}}, not {given!r}."
            )
        limits = np.full((len(channels), 2), np.nan)
        seen = set()
        for name, pair in (given or {}).items():
            if (channel := _find_channel(name, channels)) in seen:
                raise ValueError(f"limits has the channel {channels[channel]!r} twice.")
            seen.add(channel)
            limits[channel] = _read_pair(name, pair)
        return cls(limits)

    @property
    def is_given(self) -> np.ndarray:
        """For each (channel, side), whether the user has set its limit."""
        return ~np.isnan(self.limits)

    def find(
        self, samples: np.ndarray, first: int, scales: np.ndarray, waits: np.ndarray
    ) -> np.ndarray:
        """Return a finding for each of the next (channel, time) samples that is beyond a limit."""
        lows, highs = (self.limits * SIDES).T
        distances = np.fmax(lows[:, None] - samples, samples - highs[:, None])
        channels, places = np.nonzero(distances > 0)
        if not len(places):
            return NO_FINDINGS
        ratios = 1 + (distances[channels, places] / scales[channels]).clip(min=1e-9)
        stops = first + places + 1
        return make_findings(
            as_score(ratios),
            cause=Cause.LIMIT,
            channel=channels,
            start=stops - 1,
            stop=stops,
            found_at=stops,
            open_until=stops + CALM_STEPS + waits[channels],
            value=samples[channels, places],
            low=lows[channels],
            high=highs[channels],
        )


def _find_channel(name: Any, channels: Sequence[Any]) -> int:
    names = list(map(str, channels))
    if str(name) in names:
        return names.index(str(name))
    alike = [number for number, other in enumerate(names) if fold(other) == fold(str(name))]
    if len(alike) == 1:
        return alike[0]
    if isinstance(name, Integral) and 0 <= int(name) < len(channels):
        return int(name)
    raise ValueError(f"limits names {name!r}, but the channels are {listed(list(channels))}.")


def _read_pair(name: Any, pair: Any) -> tuple[float, float]:
    """Return a low and a high limit, each times its side."""
    is_pair = isinstance(pair, tuple | list | np.ndarray) and len(pair) == 2
    if not is_pair or not all(
        end is None or (isinstance(end, Real) and end == end) for end in pair
    ):
        raise ValueError(
            f"The limits of {name!r} must be (low, high), each a number or None, not {pair!r}."
        )
    low = -np.inf if pair[0] is None else float(pair[0])
    high = np.inf if pair[1] is None else float(pair[1])
    if not low <= high or low == np.inf or high == -np.inf:
        raise ValueError(f"The low limit of {name!r}, {low:g}, must be under the high, {high:g}.")
    return (np.nan if pair[0] is None else -low), (np.nan if pair[1] is None else high)
