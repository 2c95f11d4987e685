"""Targets mean the same for every task, however they are given."""

import numpy as np
import pandas as pd
import pytest

from tsdiscrim import (
    SlidingClassifier,
    SlidingRegressor,
    WordDetector,
    WordRegressor,
    WordRidge,
    read_series,
)

X = np.random.default_rng(0).normal(size=(20, 30))


@pytest.mark.parametrize("model", [WordRidge(8), WordRegressor(8)], ids=type)
def test_a_masked_target_is_refused(model):
    with pytest.raises(ValueError, match="position 3"):
        model.fit(X, np.ma.masked_equal(np.where(np.arange(20) == 3, -999, X[:, 0] > 0), -999))


@pytest.mark.parametrize(
    "model",
    [
        SlidingClassifier(WordRidge(8), 10),
        SlidingRegressor(WordRegressor(8), 10),
        WordDetector(background=0),
    ],
    ids=type,
)
def test_steps_with_the_frames_index_in_another_order_are_refused(model):
    log = pd.DataFrame({"time": np.arange(600) / 10, "x": X.ravel(), "y": np.arange(600) // 400})
    x, y = log[["time", "x"]], log["y"]
    for frame, steps in (x[::-1], y), (x, y[::-1]):
        with pytest.raises(ValueError, match="same index in different orders"):
            model.fit([frame], [steps])
    model.fit([x[::-1]], [y[::-1]])
