"""Series, with all that is known of them: names, clocks, ids and groups."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tsdiscrim.data.array_like import ArrayLike
from tsdiscrim.data.clock import NO_CLOCK, Clock
from tsdiscrim.data.foreign import as_familiar
from tsdiscrim.data.frames import Unpacked, align, unpack_panel
from tsdiscrim.data.names import Names, as_names, channel_order, check_names, warn_if_unnamed
from tsdiscrim.data.rates import Rate
from tsdiscrim.data.recording import Recording, keep, split_index, unpack
from tsdiscrim.data.resampling import check_resampled_size
from tsdiscrim.data.shapes import Rows, as_stack, pad, stack
from tsdiscrim.support.checks import check_rate


class Recordings(ArrayLike):
    """Series with their channels' names, their clocks, their ids and their groups.

    `read_series` returns them, and every estimator takes them. They act as a (series, channel,
    time) array, in which shorter series are padded with NaN. Picking series or channels, slicing
    time and arithmetic keep what is known. Any other index gives a plain array.

    Parameters
    ----------
    values : array, list or DataFrame
        Anything that the estimators take. Frames bring their names and times. A memory map stays
        mapped.
    channels : sequence of str, optional
        The channels' names.
    rate : float, optional
        The sampling rate in Hz.
    ids : sequence, optional
        A name for each series. Ids that repeat are the groups too, unless those are given.
    groups : sequence, optional
        The subject or machine of each series. `fit` and `evaluate` hold whole groups out.

    Examples
    --------
    >>> import numpy as np
    >>> from tsdiscrim import Recordings
    >>> X = Recordings(np.zeros((3, 2, 100)), channels=["ax", "ay"], rate=50)
    >>> (9.81 * X[:2, ::-1]).resample(25)
    Recordings(shape=(2, 2, 50), channels=['ay', 'ax'], rate=25.0)
    """

    values: Rows
    names: Names
    clocks: list[Clock] | Clock
    """One for each series, or one that serves all."""
    ids: Any
    groups: np.ndarray | None
    reading: dict[str, Any] | None
    """How their file was read, which a model remembers."""

    def __init__(
        self,
        values: Any,
        *,
        channels: Sequence[str] | None = None,
        rate: float | None = None,
        ids: Any = None,
        groups: Any = None,
    ) -> None:
        check_rate(rate)
        vars(self).update(
            vars(collect(values, Names(None if channels is None else tuple(channels))))
        )
        if channels is not None:
            self.names = Names(check_names(channels, self.n_channels, self.names.channels))
        if rate is not None:
            self.clocks = self._map_clocks(lambda clock: clock.at_rate(rate, "X")).clocks
        for name, given in (("groups", groups), ("ids", ids)):
            if given is not None:
                setattr(self, name, np.asarray(align(given, self.ids, name)))
                if getattr(self, name).shape != (len(self),):
                    raise ValueError(f"{name} must hold one for each of the {len(self)} series.")
        if ids is not None and self.groups is None and pd.Index(self.ids).has_duplicates:
            self.groups = self.ids

    @classmethod
    def _of(cls, values: Rows, **known: Any) -> "Recordings":
        """Put together attributes that are checked already."""
        X = object.__new__(cls)
        vars(X).update(names=Names(), clocks=NO_CLOCK, ids=None, groups=None, reading=None)
        return X._replace(values=values, **known)

    def _replace(self, **changes: Any) -> "Recordings":
        """Return a shallow copy with some other attributes."""
        other = object.__new__(Recordings)
        vars(other).update(vars(self), **changes)
        return other

    @property
    def channels(self) -> list[str] | None:
        """The channels' names, or None."""
        return self.names.channel_list

    @property
    def rate(self) -> float | None:
        """The sampling rate in Hz; None if it is unknown, or if there are several."""
        usual, odd = self._compare_rates()
        return None if usual is None or odd else usual[1].hertz

    @property
    def lengths(self) -> np.ndarray:
        """The time steps in each series."""
        if isinstance(self.values, np.ndarray):
            return np.full(len(self), self.values.shape[2])
        return np.array([series.shape[1] for series in self.values])

    @property
    def n_channels(self) -> int:
        """The number of channels."""
        return len(self.values[0])

    @property
    def shape(self) -> tuple[int, int, int]:
        """The series, the channels, and the time steps of the longest."""
        if isinstance(self.values, np.ndarray):
            return self.values.shape
        return len(self), self.n_channels, int(self.lengths.max())

    ndim = 3

    def to_numpy(self) -> Rows:
        """Return a (series, channel, time) array, or a list of arrays if lengths differ."""
        return self.values if isinstance(self.values, np.ndarray) else stack(self.values)

    def to_frame(self) -> pd.DataFrame:
        """Return sktime's `pd-multiindex`: a row for each (id, time), a column for each channel."""
        has_ids = self.ids is not None and len(set(self.ids)) == len(self)
        ids = list(self.ids) if has_ids else range(len(self))
        frames = [recording.to_frame() for recording in self]
        indexes = [frame.index for frame in frames]
        if not all(index.is_unique and index.is_monotonic_increasing for index in indexes):
            frames = [frame.reset_index(drop=True) for frame in frames]
        return pd.concat(frames, keys=ids).rename_axis(["id", "time"])

    def resample(self, rate: float) -> "Recordings":
        """Return the series at another rate in Hz: filtered, and with their gaps kept.

        `fit`, `score` and `evaluate` still take the labels of the steps from before, and resample
        them too. `read_series` does both at once, given `resample`.
        """
        check_rate(rate)
        clocks = [self._clock(number) for number in range(len(self))]
        check_resampled_size([series.shape for series in self.values], clocks, rate)
        parts = [recording.resample(rate) for recording in self]
        return self._replace(
            values=stack([part.values for part in parts]),
            clocks=[part.clock for part in parts],
            names=Names(self.names.channels),
        )

    def _clock(self, number: int) -> Clock:
        """Return the clock of one series."""
        return self.clocks if isinstance(self.clocks, Clock) else self.clocks[number]

    def _map_clocks(self, change: Callable[[Clock], Clock]) -> "Recordings":
        """Return the series with each clock changed."""
        clocks = self.clocks
        return self._replace(
            clocks=change(clocks) if isinstance(clocks, Clock) else [*map(change, clocks)]
        )

    def _compare_rates(self) -> tuple[tuple[int, Rate] | None, tuple[int, Rate] | None]:
        """Return a series with the median rate, and one whose rate differs, each with that rate."""
        clocks = [self.clocks] if isinstance(self.clocks, Clock) else self.clocks
        pairs = [(clock.rate, clock.other_rate) for clock in clocks]
        owners = {rate: number for number, pair in enumerate(pairs) for rate in pair}
        counts = Counter(rate for pair in pairs for rate in pair if rate)
        rates = sorted(counts, key=lambda rate: (rate.in_seconds, rate.period))
        if not rates:
            return None, None
        so_far = np.cumsum([counts[rate] for rate in rates])
        usual = rates[np.searchsorted(so_far, so_far[-1] / 2)]
        odd = next(filter(usual.differs_from, reversed(rates)), None)
        return (owners[usual], usual), odd and (owners[odd], odd)

    def __getitem__(self, key: Any) -> Any:
        key = np.asarray(key) if isinstance(key, ArrayLike | pd.Series) else key
        if isinstance(key, int | np.integer):
            recording = Recording._of(self.values[key], self.names, self._clock(int(key)))
            recording._reading = self.reading
            return recording
        if isinstance(key, tuple) and key and isinstance(key[0], int | np.integer):
            if split_index(key[1:], 2) is not None and np.ndim(key[-1]) == 0:
                return self[key[0]][key[1:]]
        elif (indices := split_index(key, 3)) is not None:
            rows, channels, steps = indices
            kept = keep(self.names, channels, steps, *self.shape[1:])
            if kept is not None and len(picked := self._pick(rows)):
                return picked._cut(channels, steps, *kept)
        return np.asarray(self)[key]

    def _pick(self, rows: Any) -> "Recordings":
        numbers = np.arange(len(self))[rows]

        def pick(items: Any) -> Any:
            if isinstance(items, list):
                return [items[number] for number in numbers]
            return items if items is None or isinstance(items, Clock) else items[rows]

        parts = ("values", "clocks", "ids", "groups")
        return self._replace(**{name: pick(getattr(self, name)) for name in parts})

    def _cut(self, channels: Any, steps: slice, names: Names, span: range | None) -> "Recordings":
        reading = self.reading if names.channels == self.names.channels else None
        if isinstance(self.values, list):
            parts = [Recording._of(x, Names(), self._clock(n)) for n, x in enumerate(self.values)]
            values: Rows = [part.values[channels, steps] for part in parts]
            spans = [range(part.values.shape[1])[steps] for part in parts]
            clocks = [part.clock.between(kept) for part, kept in zip(parts, spans, strict=True)]
            cut = self if span is None else self._replace(clocks=clocks)
        else:
            values = self.values[:, channels, steps]
            cut = self if span is None else self._map_clocks(lambda clock: clock.between(span))
        return cut._replace(values=values, names=names, reading=reading)

    def _apply(self, function: Callable[..., Any], inputs: Any) -> Any:
        if isinstance(self.values, np.ndarray):
            return super()._apply(function, inputs)

        def part(value: Any, number: int) -> Any:
            if np.ndim(value) < 3:
                return value
            return value[number] if len(value) > 1 else value[0]

        results = [
            recording._apply(function, [part(value, number) for value in inputs])
            for number, recording in enumerate(self)
        ]
        values = list(map(np.asarray, results))
        return self._with_values(values) if isinstance(results[0], Recording) else values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if isinstance(self.values, np.ndarray):
            return np.array(self.values, dtype, copy=copy)
        return np.asarray(pad(self.values), dtype)

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        is_joining = function is np.concatenate and len(inputs) == 1 and not options.get("axis")
        if is_joining and all(isinstance(part, Recordings) for part in inputs[0]):
            return join(inputs[0])
        return super().__array_function__(function, types, inputs, options)

    def __repr__(self) -> str:
        return f"Recordings(shape={self.shape}, channels={self.channels}, rate={self.rate})"


def collect(X: Any, fitted: Names | None = None) -> Recordings:
    """Recognise any accepted input in memory. Names that a model was `fitted` on are samples."""
    X, fitted = as_familiar(X), fitted or Names()
    if isinstance(X, Recordings):
        return X
    if isinstance(X, Recording):
        return collect([X])
    if isinstance(X, pd.DataFrame):
        if (panel := unpack_panel(X, fitted)) is not None:
            return _of_series(panel[0])._replace(ids=panel[1])
        return Recordings._of(as_stack(X), names=Names(columns=as_names(X.columns)), ids=X.index)
    if isinstance(X, pd.Series):
        if X.dtype != object and X.index.dtype.kind in "mM":
            return collect([X])
        return collect(X.to_numpy(), fitted)._replace(ids=X.index)
    if sparse.issparse(X):
        raise ValueError("X is a sparse matrix; pass series as a dense array or a list of arrays.")
    if not is_listed(X):
        return Recordings._of(as_stack(X))
    kept = fitted.channels or ()
    recordings = _of_series([unpack(x, f"series {n} of X", kept) for n, x in enumerate(X)])
    if len(X) == 1 and isinstance(first := next(iter(X)), Recording):
        recordings.reading = first._reading
    columns = {x.names.columns if isinstance(x, Recording) else None for x in X}
    if len(columns) == 1:
        recordings.names = Names(recordings.names.channels, columns.pop())
    return recordings


def is_listed(X: Any) -> bool:
    """Return whether X is a sequence of series, rather than an array of numbers."""
    is_ragged = isinstance(X, np.ndarray) and X.dtype == object and X.ndim == 1
    return is_ragged or isinstance(X, list | tuple)


def collect_one(x: Any, fitted: Names) -> Recordings:
    """Recognise a single series, which may come as a collection of one."""
    x = as_familiar(x)
    if isinstance(x, Recordings) and len(x) == 1:
        return x
    if isinstance(x, pd.Series) and fitted.columns is not None:  # a row of a wide frame
        return collect(x.to_frame().T, fitted)
    if isinstance(x, pd.DataFrame) and x.index.nlevels > 1 and x.index.droplevel(-1).nunique() == 1:
        return collect(x, fitted)
    is_wrapped = getattr(x, "ndim", 0) == 3 and len(x) == 1
    return collect([x[0] if is_wrapped else x], fitted)


def join(parts: Sequence[Recordings]) -> Recordings:
    """Put series after each other, with their channels in the order of the first."""
    joined = collect([recording for part in parts for recording in part])
    for name in ("ids", "groups"):
        keys = [getattr(part, name) for part in parts]
        if all(part_keys is not None for part_keys in keys):
            setattr(joined, name, np.concatenate(keys))
    return joined._replace(values=joined.to_numpy(), reading=parts[0].reading)


def _of_series(series: list[Unpacked]) -> Recordings:
    """Return the series with their channels in the order of the first that has names."""
    if not series:
        raise ValueError("X is empty: it holds no series.")
    channels = next((unpacked.channels for unpacked in series if unpacked.channels), None)
    rows, n_channels = [], len(series[0].values)
    for number, (values, names, _) in enumerate(series):
        places = channel_order(channels, names, f"Series {number} of X")
        if len(values) != n_channels:
            raise ValueError(
                f"Series {number} of X has {len(values)} channels, but series 0 has {n_channels}. "
                "Each array must be (time,) or (channel, time), and each DataFrame (time, channel)."
            )
        rows.append(values if places is None else values[places])
    if any(unpacked.channels is None for unpacked in series):
        warn_if_unnamed(Names(channels), Names())
    clocks = [unpacked.clock for unpacked in series]
    return Recordings._of(rows, names=Names(channels), clocks=clocks)
