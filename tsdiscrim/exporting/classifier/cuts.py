"""A program's cuts in the integers that the C compares: sums of points, or of their logarithms."""

from dataclasses import dataclass, replace

import numpy as np

from tsdiscrim.exporting.arithmetic import LOG_ONE, as_integers, count_digits
from tsdiscrim.exporting.classifier.program import Program
from tsdiscrim.views.kernels import ALONE, MAX_LETTERS
from tsdiscrim.views.sampler import TIE_MARGIN
from tsdiscrim.views.signals import DIFFERENCE, SPECTRUM, SPECTRUM_FLOOR
from tsdiscrim.views.views import Views

_LOG_DIGITS, _CUT_DIGITS = 22, 30


@dataclass(frozen=True, eq=False)
class Cuts:
    """In C, a letter's value is its `slope` times the value in Python, plus its `offset`."""

    sum_bits: np.ndarray
    """For each view, by how many bits a letter's value can be larger than a point."""
    shifts: np.ndarray
    """For each view, the low bits that its `values` have lost."""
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
        gains = (factors * widths)[:, None]

        is_spectrum = (signals == SPECTRUM)[:, None]
        is_alone = (records["against"] == ALONE) & (records["centred"] == 0)[:, None]
        slopes = np.where(is_spectrum, LOG_ONE / np.log(2), door.lengths(scaling.scales)[channels])
        log_scales = find_log_floors(program) - np.log2(SPECTRUM_FLOOR) * LOG_ONE
        origins = np.where(is_spectrum, log_scales[channels], door.points(scaling.levels)[channels])
        offsets = origins * (is_alone & (signals != DIFFERENCE)[:, None])

        # A sensor's readings lie on a grid, and so do the cuts, which are quantiles of them. So a
        # cut is lifted clear of what rounding does to a value that many samples share.
        usual_errors = door.usual_errors(scaling.levels, scaling.scales)
        errors = np.where(is_spectrum, 0.5, usual_errors[channels])
        n_rounded = np.where(signals == DIFFERENCE, 2, widths)[:, None]
        lifts = errors * n_rounded * factors[:, None] * np.where(is_alone, 1, 2)
        lifts = (lifts - TIE_MARGIN * gains * slopes).clip(min=0)  # Python's cuts have that much

        slopes, offsets = (gains * slopes)[:, None], (gains * offsets)[:, None]
        exact = slopes * records["cuts"] + offsets + lifts[:, None]
        is_used = np.isfinite(exact) & (np.arange(MAX_LETTERS) < records["letters"][:, None, None])
        largest = np.abs(exact).max(axis=(1, 2), where=is_used, initial=1)
        sum_bits = np.array(list(map(count_digits, n_terms)))
        shifts = (np.frexp(largest)[1] - _CUT_DIGITS).clip(0, sum_bits)
        values = as_integers(np.floor(exact / 2.0 ** shifts[:, None, None]), 2**_CUT_DIGITS)
        return cls(sum_bits, shifts, slopes, offsets, values)

    def as_views(self, views: Views, n_digits: int, nudges: np.ndarray) -> Views:
        """Return views with which Python cuts as the C does, for points of some digits.

        Each view's cuts are then nudged, in Python's units.
        """
        records = views.records.copy()
        digits = np.where(records["signal"] == SPECTRUM, _LOG_DIGITS, n_digits)
        shifts = np.maximum(digits + self.sum_bits - 31, self.shifts)
        lifts = np.where(shifts > 0, records["width"], 0)
        values = (self.values.T >> (shifts - self.shifts)) + lifts
        in_points = ((values + 0.5) * 2.0**shifts).T
        exact = (in_points - self.offsets) / self.slopes + nudges[:, None, None]
        records["cuts"] = np.where(np.isfinite(records["cuts"]), exact, np.inf)
        return replace(views, records=records)


def find_log_floors(program: Program) -> np.ndarray:
    """Return for each channel the logarithm of what is added to an amplitude, not yet rounded."""
    deviations = program.door.lengths(program.views.preparation.scales)
    gain = (1 - 2.0**-program.root_bits) ** 2  # of the two steps of the transform
    floors = SPECTRUM_FLOOR * deviations * gain
    return np.log2(floors) * LOG_ONE
