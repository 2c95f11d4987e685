"""A regressor's arrays in a model file, and the checks on the way back."""

import numpy as np

from tsdiscrim.fitting.curves import N_RAMPS, Curves
from tsdiscrim.fitting.numbers import NumberFit
from tsdiscrim.packing.codec import Codec, Packed, Stored
from tsdiscrim.packing.range_arrays import pack_ranges, unpack_ranges
from tsdiscrim.packing.view_arrays import pack_views, unpack_views
from tsdiscrim.regressors.word_regressor import WordRegressor
from tsdiscrim.views.summaries import N_SUMMARIES


def _pack(model: WordRegressor) -> Packed:
    """Return its views, curves, weights and held-out errors."""
    fit = model.fit_
    arrays = {
        **pack_views(fit.views, fit.mean_bag, None),
        **{f"curve_{name}": array for name, array in vars(fit.curves).items()},
        **{
            name: getattr(fit, name)
            for name in ("coef", "intercept", "mean", "quantiles", "errors")
        },
        **pack_ranges(model.ranges_),
    }
    return Packed(arrays, {})


def _unpack(stored: Stored, model: WordRegressor) -> None:
    """Make a regressor the fitted one in a file."""
    archive, schema = stored.archive, stored.schema
    views = unpack_views(archive, schema.n_channels, stored.version)
    columns = archive.read("curve_columns", np.int64, None)
    knots, means, weights = (
        archive.read_finite(f"curve_{name}", float, len(columns), N_RAMPS + 1)
        for name in ("knots", "means", "weights")
    )
    quantiles, errors = (archive.read_finite(name, float, None) for name in ("quantiles", "errors"))
    is_odd = (
        (columns < 0) | (columns >= N_SUMMARIES * schema.n_channels) | (knots[:, -1] <= knots[:, 0])
    )
    if is_odd.any() or not (quantiles.size and errors.size):
        raise ValueError("its curves or its errors are inconsistent")
    fit = NumberFit(
        views,
        archive.read_finite("coef", np.float32, 1, views.n_columns),
        archive.read_finite("mean_bag", float, views.n_columns),
        Curves(columns, knots, means, weights),
        intercept=float(archive.read_finite("intercept", float)),
        mean=float(archive.read_finite("mean", float)),
        quantiles=quantiles,
        errors=errors,
    )
    model._set_fit(schema, fit, unpack_ranges(archive, schema.n_channels))


REGRESSOR_CODEC = Codec(_pack, _unpack)
