"""A program's cuts in the integers that the C compares: sums of points, or of their logarithms."""

from dataclasses import dataclass, replace

import numpy as np

from tsdiscrim.exporting.arithmetic import LOG_ONE, as_integers, count_digits
from tsdiscrim.exporting.classifier.program import Program
from tsdiscrim.views.kernels import ALONE
from tsdiscrim.views.signals import DIFFERENCE, SERIES, SPECTRUM, SPECTRUM_FLOOR
from tsdiscrim.views.views import Views

_LOG_DIGITS = 22
_ROOT_GAIN = (32767 / 32768) ** 2  # of the two steps of the transform
_USUAL_DEVIATIONS = 3


@dataclass(frozen=True, eq=False)
class Cuts:
    """In C, a letter's value is its `slope` times the value in Python, plus its `offset`."""

    shifts: np.ndarray
    """For each view, the low bits that its points lose."""
    slopes: np.ndarray
    offsets: np.ndarray
    """Both are (view, 1, letter)."""
    values: np.ndarray
    """(view, cut, letter)."""

    @classmethod
    def of(cls, program: Program) -> "Cuts":
        """Fold the channels' levels and scales, and the views' widths and centring, into cuts."""
        records, door, scaling = program.views.records, program.door, program.views.preparation
        signals, widths, channels = records["signal"], records["width"], records["channels"]
        factors = np.where(records["centred"], records["letters"], 1)
        # A value is the difference of two such sums, and a difference of two points.
        n_terms = 2 * factors * widths * np.where(signals == DIFFERENCE, 2, 1)
        digits = np.where(signals == SPECTRUM, _LOG_DIGITS, count_digits(door.largest))
        shifts = (np.array(list(map(count_digits, n_terms))) + digits - 31).clip(min=0)
        gains = (factors * widths / 2.0**shifts)[:, None]

        is_spectrum = (signals == SPECTRUM)[:, None]
        is_alone = (records["against"] == ALONE) & (records["centred"] == 0)[:, None]
        slopes = np.where(is_spectrum, LOG_ONE / np.log(2), door.lengths(scaling.scales)[channels])
        log_scales = find_log_floors(program) - np.log2(SPECTRUM_FLOOR) * LOG_ONE
        origins = np.where(is_spectrum, log_scales[channels], door.points(scaling.levels)[channels])
        offsets = origins * (is_alone & (signals != DIFFERENCE)[:, None])

        # A sensor's readings lie on a grid, and so do the cuts, which are quantiles of them. So a
        # cut is lifted clear of what rounding does to a value that many samples share.
        usual = scaling.levels + np.copysign(_USUAL_DEVIATIONS * scaling.scales, scaling.levels)
        errors = np.where(is_spectrum, 0.5, door.errors(usual)[channels]) / 2.0 ** shifts[:, None]
        n_rounded = np.where(signals == DIFFERENCE, 2, widths)[:, None]
        is_plain_sum = is_alone & (signals == SERIES)[:, None]
        of_shifts = np.where((shifts > 0)[:, None] & ~is_plain_sum, np.sqrt(n_rounded) / 4, 0)
        lifts = errors * n_rounded + of_shifts
        lifts *= factors[:, None] * np.where(is_alone, 1, 2)

        slopes, offsets = (gains * slopes)[:, None], (gains * offsets)[:, None]
        values = as_integers(np.floor(slopes * records["cuts"] + offsets + lifts[:, None]))
        return cls(shifts, slopes, offsets, values)

    def as_views(self, views: Views, nudges: np.ndarray) -> Views:
        """Return views with which Python cuts as the C does, each nudged in Python's units."""
        records = views.records.copy()
        exact = (self.values + 0.5 - self.offsets) / self.slopes + nudges[:, None, None]
        records["cuts"] = np.where(np.isfinite(records["cuts"]), exact, np.inf)
        return replace(views, records=records)


def find_amplitude_bits(frame: int) -> int:
    """Return the power of two of points in which amplitudes count: the finest that holds them."""
    return max(count_digits(max(frame, 1)) - 11, -5)


def find_log_floors(program: Program) -> np.ndarray:
    """Return for each channel the logarithm of what is added to an amplitude, not yet rounded."""
    deviations = program.door.lengths(program.views.preparation.scales)
    floors = SPECTRUM_FLOOR * deviations * _ROOT_GAIN / 2.0 ** find_amplitude_bits(program.frame)
    return np.log2(floors) * LOG_ONE
