"""Series in the form that another library's estimator takes."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer

from tsdiscrim.data.shapes import stack
from tsdiscrim.data.source import Source

_SERIES_LIBRARIES = ("tsdiscrim", "aeon", "sktime")


def find_library(estimator: Any) -> str:
    """Return the library for series whose estimator reads the data first, or else "sklearn"."""
    first = _find_first(estimator)
    roots = {kind.__module__.partition(".")[0] for kind in type(first).__mro__}
    return next((library for library in _SERIES_LIBRARIES if library in roots), "sklearn")


def arrange_for(estimator: Any, source: Source) -> Any:
    """Return a copy of the series: flat rows for scikit-learn, and channels for the others."""
    X = stack([np.array(x, np.float64) for x in source.in_memory()])
    library, is_even = find_library(estimator), isinstance(X, np.ndarray)
    if library == "sktime" and not is_even:
        return [pd.DataFrame(x.T) for x in X]
    is_users_function = isinstance(_find_first(estimator), FunctionTransformer)
    if library != "sklearn" or (is_users_function and (source.n_channels > 1 or not is_even)):
        return X
    if not is_even:
        raise ValueError(
            f"{type(estimator).__name__} takes series of one length, and these differ."
        )
    return np.reshape(X, (len(X), -1))


def _find_first(estimator: Any) -> Any:
    """Look through scikit-learn's pipelines, searches and ensembles."""
    if isinstance(estimator, Pipeline):
        inner = [step for _, step in estimator.steps]
    elif isinstance(estimator, FeatureUnion):
        inner = [step for _, step in estimator.transformer_list]
    elif type(estimator).__module__.startswith("sklearn."):
        members = getattr(estimator, "estimators", ())
        inner = [getattr(estimator, name, None) for name in ("estimator", "regressor")]
        inner += [member for _, member in members]
    else:
        inner = []
    return next((_find_first(step) for step in inner if hasattr(step, "fit")), estimator)
