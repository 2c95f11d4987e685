"""What a model knows of its training data, and the one check of new data against it."""

import sys
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.headings import is_same_unit
from tsdiscrim.data.names import (
    Names,
    channel_order,
    column_order,
    warn_if_unnamed,
    warn_of_disorder,
)
from tsdiscrim.data.rates import Rate, Timing, round_rate
from tsdiscrim.data.recordings import Recordings, collect
from tsdiscrim.data.shapes import pad
from tsdiscrim.data.source import DaskSource, LocalSource, Source
from tsdiscrim.data.stamps import Stamps
from tsdiscrim.support.question import Question
from tsdiscrim.support.threads import Workers
from tsdiscrim.support.warning import InputWarning, warn

_MOST_LIKELY_CHANNELS = 20
_RESAMPLE = "Bring it to one rate by X.resample({0}), or by --resample {0} in a command."
_UNEVEN_TOLERANCE = 3  # times


@dataclass(frozen=True)
class Schema:
    """The form of the training data, whatever was learnt from them."""

    n_channels: int
    names: Names = field(default_factory=Names)
    rate: Rate | None = None
    reading: dict[str, Any] | None = None
    """How their file was read, if they came from one."""
    longest: int | None = None
    """The points in the longest series; None for a model from a file of version 1 or 2."""
    zone: str | None = None
    """The time zone of their dates."""

    @classmethod
    def of(cls, source: Source) -> "Schema":
        """Describe training series."""
        longest = int(source.lengths.max())
        stamps = source.clock(0).stamps
        zone = None if stamps is None else stamps.zone
        return cls(source.n_channels, source.names, source.rate, source.reading, longest, zone)

    def open(self, X: Any, workers: Workers) -> Source:
        """Wrap new series, in the order of the training data, or refuse them."""
        if isinstance(X, Source):
            return X
        if is_dask(X):
            source: Source = DaskSource(X)
            self._check_channels(source.n_channels, source.lengths[0])
        else:
            source = LocalSource(self.conform(collect(X, self.names)), workers)
        warn_if_unnamed(self.names, source.names)
        return source

    def conform(self, X: Recordings) -> Recordings:
        """Put named channels and columns in the order of training, and check the rate."""
        rows, names = X.values, X.names
        if (channels := channel_order(self.names.channels, names.channels)) is not None:
            rows = X[:, channels].values
            names = replace(names, channels=self.names.channels)
        if (columns := column_order(self.names.columns, names.columns)) is not None:
            if isinstance(rows, np.ndarray) and rows.shape[2] == len(columns):
                rows = rows[:, :, columns]
            else:  # a file's series have lost their padding
                rows = [pad([*x, np.empty(len(columns))])[:-1, columns] for x in rows]
            names = replace(names, columns=self.names.columns)
        elif self.names.columns != names.columns:
            warn_of_disorder(names.columns)
        self._check_channels(*rows[0].shape)
        for clock in [X.clocks] if isinstance(X.clocks, Clock) else X.clocks:
            self.check_rate(clock)
        check_one_rate(X)
        self._warn_of_units(X)
        return X._replace(values=rows, names=names)

    def check_zone(self, stamps: Stamps) -> None:
        """Tell of times in UTC, if those of the training were text without a zone."""
        was_local = self.zone is None and (self.reading or {}).get("time_format")
        is_in_utc = stamps.values.dtype.kind in "iuf" or stamps.zone == "UTC"
        if was_local and is_in_utc and stamps.local_dates(None) is not None:
            warn(
                "These times are in UTC, and the training's had no zone. Unless those were in UTC "
                "too, any alarm by the time of the week is off; give local times.",
                InputWarning,
            )

    def _warn_of_units(self, X: Recordings) -> None:
        """Tell of a file in other units. It is no error, as its values may since be converted."""
        known, found = ((reading or {}).get("units", {}) for reading in (self.reading, X.reading))
        for channel, unit in found.items():
            if not is_same_unit(known.get(channel, unit), unit):
                warn(
                    f"In the file of X, {channel!r} is in {unit!r}, but in training it was in "
                    f"{known[channel]!r}. Unless you have converted it, the answers are wrong.",
                    InputWarning,
                )

    def check_rate(self, clock: Clock | Timing) -> None:
        """Refuse another rate than the model learnt from, or uneven rows that are far from it."""
        trained, mean = self.rate, clock.mean_rate
        if trained is None or (mean and not mean.differs_from(trained)):
            return
        faults = [
            rate for rate in (clock.rate, clock.other_rate) if rate and rate.differs_from(trained)
        ]
        if clock.rate is None and mean and mean.in_seconds == trained.in_seconds:
            factor = max(mean.period / trained.period, trained.period / mean.period)
            faults = [mean] if factor > _UNEVEN_TOLERANCE else []
        if faults:
            advice = _RESAMPLE.format(f"{trained.hertz:g}" if trained.hertz else "RATE")
            raise ValueError(f"X has {faults[0]}, but the training data had {trained}. {advice}")

    def _check_channels(self, n_channels: int, length: int) -> None:
        if n_channels != self.n_channels:
            advice = " Is X transposed? A series is (channel, time)."
            raise ValueError(
                f"X has {n_channels} channels, but the model was fitted on {self.n_channels}."
                + (advice if length == self.n_channels else "")
            )


def open_for_fit(X: Any, workers: Workers) -> Source:
    """Wrap training series, reading none of their values."""
    if isinstance(X, Source):
        return X
    if is_dask(X):
        source: Source = DaskSource(X)
    else:
        check_one_rate(recordings := collect(X))
        warn_of_disorder(recordings.names.columns)
        source = LocalSource(recordings, workers)
    n_channels, longest = source.n_channels, int(source.lengths.max())
    if longest == 1 or longest < min(n_channels, _MOST_LIKELY_CHANNELS + 1):
        warn(
            f"X is read as (series, channel, time) = ({source.n_series}, {n_channels}, {longest}). "
            "If it is (series, time, channel), pass X.transpose(0, 2, 1); if it is a list, "
            "pass the transpose of each series, [x.T for x in X].",
            InputWarning,
        )
    return source


def check_one_rate(X: Recordings, names: Any = None) -> None:
    """Refuse series at several rates. `names` say what to call each."""
    usual, odd = X._compare_rates()
    if usual is None or odd is None:
        return
    first, second = (f"series {n}" if names is None else names[n] for n, _ in (odd, usual))
    if odd[0] == usual[0]:
        fault = f"The rate of {first} changes between {usual[1]} and {odd[1]}"
    else:
        fault = f"The rates differ: {first} has {odd[1]}, but {second} has {usual[1]}"
    slower = max(usual[1], odd[1])
    hertz = round_rate(slower.period) if slower.in_seconds else "RATE"
    if names is not None and slower.in_seconds:
        raise Question(fault, {"resample": hertz})
    raise ValueError(f"{fault}. {_RESAMPLE.format(hertz)}")


def is_dask(X: Any) -> bool:
    """Return whether it is a Dask array, without importing Dask."""
    dask_array = sys.modules.get("dask.array")
    return dask_array is not None and isinstance(X, dask_array.Array)
