"""A regressor's arrays in a model file, and the checks on the way back."""

import numpy as np

from tsdiscrim.fitting.curves import N_RAMPS, Curves
from tsdiscrim.fitting.intervals import Intervals
from tsdiscrim.fitting.linear import Linear
from tsdiscrim.fitting.numbers import NumberFit
from tsdiscrim.packing.array_archive import ArrayArchive
from tsdiscrim.packing.codec import Codec, Packed, Stored
from tsdiscrim.packing.range_arrays import pack_ranges, unpack_ranges
from tsdiscrim.packing.view_arrays import pack_views, unpack_views
from tsdiscrim.regressors.word_regressor import WordRegressor
from tsdiscrim.views.summaries import count_summaries


def _pack(model: WordRegressor) -> Packed:
    """Return its views, curves, weights and held-out errors."""
    fit = model.fit_
    arrays = {
        **pack_views(fit.views, fit.mean_bag, None),
        **{f"curve_{name}": array for name, array in vars(fit.curves).items()},
        **{name: getattr(fit, name) for name in ("coef", "intercept", "mean")},
        **{name: array for name, array in vars(fit.intervals).items() if array is not None},
        **pack_ranges(model.ranges_),
    }
    if fit.linear is not None:
        arrays["linear"] = np.stack([fit.linear.means, fit.linear.weights])
    return Packed(arrays, {})


def _unpack(stored: Stored, model: WordRegressor) -> None:
    """Make a regressor the fitted one in a file."""
    archive, schema = stored.archive, stored.schema
    views = unpack_views(archive, schema.n_channels, stored.version)
    linear = archive.read_optional("linear", float, 2, schema.n_channels, None)
    fit = NumberFit(
        views,
        archive.read_finite("coef", np.float32, 1, views.n_columns),
        archive.read_finite("mean_bag", float, views.n_columns),
        _unpack_curves(stored),
        None if linear is None else Linear(*linear),
        intercept=float(archive.read_finite("intercept", float)),
        mean=float(archive.read_finite("mean", float)),
        intervals=_unpack_intervals(archive),
    )
    model._set_fit(schema, fit, unpack_ranges(stored))


def _unpack_curves(stored: Stored) -> Curves:
    archive = stored.archive
    columns = archive.read("curve_columns", np.int64, None)
    knots, means, weights = (
        archive.read_finite(f"curve_{name}", float, len(columns), N_RAMPS + 1)
        for name in ("knots", "means", "weights")
    )
    is_unknown = (columns < 0) | (columns >= count_summaries(stored.schema.n_channels)[-1])
    if is_unknown.any() or (knots[:, -1] <= knots[:, 0]).any():
        raise ValueError("its curves are inconsistent")
    influences = np.zeros(len(columns))
    if stored.version > 4:
        influences = archive.read_finite("curve_influences", float, len(columns))
    return Curves(columns, knots, means, weights, influences)


def _unpack_intervals(archive: ArrayArchive) -> Intervals:
    quantiles, errors = (archive.read_finite(name, float, None) for name in ("quantiles", "errors"))
    if not (quantiles.size and errors.size):
        raise ValueError("it has no targets or no errors")
    return Intervals(quantiles, errors, archive.read_optional("predictions", float, len(errors)))


REGRESSOR_CODEC = Codec(_pack, _unpack)
