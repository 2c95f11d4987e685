"""The door of the C, at which a sensor's counts or floats become integer points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tsdiscrim.data.rates import Rate
from tsdiscrim.exporting.c_text import as_float, defines, table
from tsdiscrim.support.warning import InputWarning, warn

POINTS_PER_DEVIATION = 2**20
LARGEST_COUNT = 2**15 - 1
DOOR_BYTES = 28
_LARGEST_VALUE = 1e30
_COARSEST = 0.002  # of a channel's deviation, by which a float may round it
_USUAL_DEVIATIONS = 3
_FEWEST_POINTS, _FEW_POINTS = 16, 1024  # to a deviation


@dataclass(frozen=True, eq=False)
class Door:
    """A point is (sample - centre) / unit, and a count is a power of two of points."""

    centres: np.ndarray
    units: np.ndarray
    count_sizes: np.ndarray
    has_count_size: bool
    largest: int
    """The size of the largest point."""
    test_gains: np.ndarray
    """The powers of two by which the self-test's series spans about two deviations."""

    @classmethod
    def of(
        cls,
        levels: np.ndarray,
        scales: np.ndarray,
        names: Sequence[str],
        count_size: Any,
        largest: int,
        reaches: np.ndarray,
        fineness: np.ndarray | int = POINTS_PER_DEVIATION,
    ) -> "Door":
        """Choose units of which a deviation has about `fineness`.

        They are coarser where values that lie `reaches` from the levels would be clipped.
        """
        _check_floats(levels, scales, names)
        count_sizes = _check_counts(count_size, levels, scales, names)
        bits = np.rint(np.log2(fineness * count_sizes / scales))
        most = np.floor(np.log2(largest * count_sizes / np.maximum(reaches, scales)))
        bits = np.minimum(bits, most)
        centres = levels.astype(np.float32).astype(float)
        units = count_sizes / 2**bits
        test_gains = 2 ** np.log2(scales / units / 64).clip(min=0).astype(np.int64)
        return cls(centres, units, count_sizes, count_size is not None, largest, test_gains)

    def check_resolution(self, scales: np.ndarray, names: Sequence[str]) -> None:
        """Tell of a channel whose range has left few points for its deviation, or refuse it."""
        is_exact = self.has_count_size & (self.count_sizes >= self.units)
        n_points = np.where(is_exact, np.inf, self.lengths(scales))
        worst = int(n_points.argmin())
        doubt = (
            f"Channel {names[worst]!r} varies by {scales[worst]:.3g} about levels that lie far "
            "apart, which the integers of the C"
        )
        if n_points[worst] < _FEWEST_POINTS:
            raise ValueError(f"{doubt} cannot resolve. Fit a model for each level.")
        if n_points[worst] < _FEW_POINTS:
            warn(f"{doubt} resolve only coarsely. Check it on data (--check).", InputWarning)

    def points(self, values: np.ndarray) -> np.ndarray:
        """Return some (channel, ...) values as points, neither rounded nor clipped."""
        return ((values.T - self.centres) / self.units).T

    def lengths(self, distances: np.ndarray) -> np.ndarray:
        """Return some (channel, ...) distances between values in points."""
        return (distances.T / self.units).T

    def errors(self, values: np.ndarray) -> np.ndarray:
        """Return the most by which the points of some (channel, ...) values may be off."""
        sizes = np.abs(np.where(np.isfinite(values), values, 0)).clip(max=_LARGEST_VALUE)
        of_floats = self.lengths(np.spacing(sizes.astype(np.float32)) / 2)
        of_scaling = np.abs(self.points(np.copysign(sizes, values))) * np.finfo(np.float32).eps
        return 0.5 + of_floats + of_scaling

    def usual_errors(self, levels: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """Return each channel's error at the largest of its usual values."""
        return self.errors(levels + np.copysign(_USUAL_DEVIATIONS * scales, levels))

    def as_given(self, samples: np.ndarray, wraps: np.ndarray | bool = False) -> np.ndarray:
        """Return samples as firmware will give them: as counts, if export was told their size."""
        return self.as_counts(samples, wraps) if self.has_count_size else samples.astype(float)

    def as_counts(self, samples: np.ndarray, wraps: np.ndarray | bool = False) -> np.ndarray:
        """Return (channel, time) samples as a sensor's counts. Some channels' may overflow."""
        counts = np.rint(samples.T / self.count_sizes)
        counts = np.where(wraps, (counts + LARGEST_COUNT + 1) % 2**16 - LARGEST_COUNT - 1, counts)
        counts = counts.T.clip(-LARGEST_COUNT, LARGEST_COUNT)
        return np.nan_to_num(counts, nan=-LARGEST_COUNT - 1).astype(np.int16)

    def write_table(self, name: str) -> str:
        """Return the entries of ``c/common/door_types.c``."""
        channels = zip(self.centres, self.units, self.count_sizes, self.test_gains, strict=True)
        return table("door_entry", name, (self._entry(*channel) for channel in channels))

    def _entry(self, centre: float, unit: float, count_size: float, test_gain: int) -> list[Any]:
        gain, offset = round(count_size / unit), round(-centre / unit)
        beyond = 2 * LARGEST_COUNT
        if gain == 0:  # all counts together span less than the deviation, so they are one point
            least, greatest = -beyond, beyond
            offset = min(max(offset, -self.largest), self.largest)
        else:
            least = -((self.largest + offset) // gain)
            greatest = (self.largest - offset) // gain
        ends = (min(max(count, -beyond), beyond) for count in (least, greatest))
        return [
            as_float(centre),
            as_float(1 / unit),
            gain % 2**32,
            offset % 2**32,
            *ends,
            test_gain,
        ]


def write_sampling(door: Door, rate: Rate | None, prefix: str) -> str:
    """Return what the header says of how to sample."""
    hertz = (rate and rate.hertz) or 0.0
    timing = {"RATE_HZ": as_float(hertz), "PERIOD_US": round(1e6 / hertz) if hertz else 0}
    sizes = ", ".join(map(as_float, door.count_sizes))
    counts = {"HAS_COUNT_SIZE": int(door.has_count_size), "COUNT_SIZES": f"{{{sizes}}}"}
    return (
        "/* The training's sampling rate, and the time between its samples; 0 if unknown. */\n"
        f"{defines(timing, prefix)}\n\n"
        "/* Whether export was told the size of a count, and each channel's size. */\n"
        f"{defines(counts, prefix)}"
    )


def synthetic_points(door: Door, seed: int, length: int) -> np.ndarray:
    """Return the (channel, time) points of `synthetic_point` in ``c/common/door.c``."""
    steps = np.arange(length, dtype=np.uint32)
    channels = np.arange(len(door.units), dtype=np.uint32)[:, None]
    phases = (steps << 7) // (4 << (seed // 2 + channels) % 4) % 256
    hashes = steps * 2654435761 + channels * 40503 + seed
    hashes = (hashes ^ (hashes >> 15)) * 2246822519
    wave = (np.minimum(phases, 256 - phases) + (hashes >> 25)).astype(np.int64) - 128
    return wave * door.test_gains[:, None]


def _check_floats(levels: np.ndarray, scales: np.ndarray, names: Sequence[str]) -> None:
    """Refuse channels whose values, or whose changes, a 32-bit float cannot hold."""
    sizes = np.maximum.reduce([abs(levels), scales, 1 / scales])
    if sizes.max() > _LARGEST_VALUE:
        raise ValueError(
            f"The values of channel {names[sizes.argmax()]!r} are too large or too small for the "
            "32-bit floats of C. Fit the model on values in other units."
        )
    usual = np.abs(levels) + _USUAL_DEVIATIONS * scales
    errors = np.spacing(usual.astype(np.float32)) / 2 / scales
    # A channel that never varied has a scale of 1 in place of a deviation, and no words to lose.
    if (errors := np.where(scales == 1, 0, errors)).max() > _COARSEST:
        worst = int(errors.argmax())
        raise ValueError(
            f"Channel {names[worst]!r} varies by {scales[worst]:.3g} about {levels[worst]:.9g}, "
            "which the 32-bit floats of C cannot resolve. Subtract an offset from it before "
            "fitting, and in the firmware before it becomes a float."
        )


def _check_counts(
    count_size: Any, levels: np.ndarray, scales: np.ndarray, names: Sequence[str]
) -> np.ndarray:
    """Return the size of each channel's count. Refuse one by which 16 bits cannot hold the data."""
    if count_size is None:
        return np.ones(len(levels))
    sizes = np.atleast_1d(count_size)
    is_numbers = sizes.dtype.kind in "iuf" and sizes.shape in ((1,), levels.shape)
    if not (is_numbers and ((sizes > 1 / _LARGEST_VALUE) & (sizes < _LARGEST_VALUE)).all()):
        raise ValueError(
            f"count_size must be a number above 0, or one for each of the {len(levels)} channels; "
            f"not {count_size!r}."
        )
    sizes = np.broadcast_to(sizes, levels.shape).astype(float)
    counts = (np.abs(levels) + np.where(scales == 1, 0, scales)) / sizes
    if counts.max() > LARGEST_COUNT:
        worst = counts.argmax()
        raise ValueError(
            f"With counts of {sizes[worst]:g}, channel {names[worst]!r} reaches "
            f"{counts[worst]:,.0f} in training, but 16 bits hold {LARGEST_COUNT:,}. Check the size "
            "of a count; or subtract an offset before fitting, and in the firmware."
        )
    return sizes
