"""Recordings act as arrays, and keep what they know."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tests.problems import waves
from tsdiscrim import Recording, Recordings, WordRidge
from tsdiscrim.data.rates import measure

pytestmark = pytest.mark.filterwarnings("error::tsdiscrim.TsdiscrimWarning")
VALUES = np.random.default_rng(0).normal(size=(4, 3, 40))
X = Recordings(VALUES, channels=list("abc"), rate=50, ids=list("wxyz"), groups=[1, 1, 2, 2])
GAPPED = np.append(np.arange(100), 500 + np.arange(100)) / 10


def gapped():
    return Recording(pd.DataFrame({"time": GAPPED, "a": np.sin(GAPPED), "b": 1013.0}))


def indices(size):
    whole = st.integers(-size, size - 1)
    return whole | st.slices(size) | st.lists(whole, min_size=1, max_size=3)


@given(st.tuples(indices(4), indices(3), indices(40)), st.integers(1, 3), st.booleans())
def test_any_index_gives_numpys_values_and_true_names(key, n_axes, has_dots):
    key = (..., *key[-n_axes:]) if has_dots else key[:n_axes]
    try:
        expected = VALUES[key]
    except IndexError:
        return
    assert_array_equal(found := X[key], expected)
    if isinstance(found, Recordings | Recording):
        channels = np.broadcast_to(np.array(list("abc"))[:, None], VALUES.shape)[key]
        assert found.channels == channels.reshape(-1, *found.shape[-2:])[0, :, 0].tolist()


@pytest.mark.parametrize("ragged", [False, True])
def test_arithmetic_keeps_what_is_known(ragged):
    own = Recordings([x[:, : 40 - n * ragged] for n, x in enumerate(X)], groups=X.groups)
    scaled = (np.abs(own) - np.ones((3, 1))).astype(np.float32).clip(0, 1) / 2
    assert (scaled.channels, scaled.rate, scaled.groups.tolist()) == (list("abc"), 50, [1, 1, 2, 2])
    assert_allclose(scaled[0], (np.abs(VALUES[0]) - 1).clip(0, 1) / 2, atol=1e-6)
    assert scaled.lengths.tolist() == own.lengths.tolist()
    assert pickle.loads(pickle.dumps(own))[1:3].groups.tolist() == [1, 2]


def test_what_cannot_keep_its_names_is_a_plain_array():
    results = X - X[:, ::-1], X > 0, X.mean(axis=2), X[0].T, X[0][:, [1, 5]], X.transpose(0, 2, 1)
    assert {type(result) for result in results} == {np.ndarray}


def test_a_gap_stays_in_its_place():
    x = gapped()
    assert (1.0001 * x).gaps.tolist() == [100]
    assert (x[:, 30:150].gaps.tolist(), x[:, 30:150].times[0]) == ([70], 3)
    assert (x[:, ::2].gaps.tolist(), x[:, ::2].rate) == ([50], 5)
    assert type(np.delete(x, range(10, 20), axis=1)) is np.ndarray


def test_resampling_filters_and_keeps_gaps_levels_and_missing_values():
    x = gapped().copy()
    x[0, 20:30] = np.nan
    found = x.resample(25)
    assert (found.rate, found.gaps.tolist(), found.times[250]) == (25, [250], 50)
    assert_allclose(found[0, 100:240], np.sin(found.times[100:240]), atol=0.01)
    assert_allclose(found[1], 1013)
    assert 25 <= np.isnan(found[0]).sum() <= 30
    above_nyquist = Recording(np.sin(2.5 * np.arange(1000)), rate=100)
    assert np.abs(above_nyquist.resample(20)[0, 20:-20]).max() < 0.01
    with pytest.raises(ValueError, match="needs the present rate"):
        Recordings(VALUES).resample(10)


def test_a_memory_map_stays_mapped(tmp_path):
    np.save(tmp_path / "X.npy", VALUES)
    mapped = Recordings(np.load(tmp_path / "X.npy", mmap_mode="r"), rate=5)
    assert isinstance(mapped[1:3].to_numpy(), np.memmap)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"channels": ["a", "a", "b"]}, "3 different names"),
        ({"rate": 0}, "rate must be"),
        ({"groups": [1]}, "one for each of the 4"),
    ],
)
def test_parts_are_checked_when_they_are_put_together(options, message):
    with pytest.raises(ValueError, match=message):
        Recordings(VALUES, **options)


@pytest.mark.parametrize("ragged", [False, True])
def test_scikit_learn_passes_them_on_with_their_names(ragged):
    y = np.arange(24) % 2
    rows = [np.stack([x, -x])[:, : 100 - n * ragged] for n, x in enumerate(waves(y))]
    series = Recordings(rows if ragged else np.array(rows), channels=["p", "q"], rate=8)
    model = WordRidge(8, random_state=0)
    pipeline = make_pipeline(FunctionTransformer(np.negative), model)
    fitted = [
        cross_validate(pipeline, series, y, cv=2, return_estimator=True)["estimator"][0][-1],
        GridSearchCV(model, {"n_views": [8, 9]}, cv=2).fit(series, y).best_estimator_,
        CalibratedClassifierCV(model, cv=2).fit(series, y).calibrated_classifiers_[0].estimator,
    ]
    assert {(*own.channel_names_, own.rate_) for own in fitted} == {("p", "q", 8)}


STEPS = np.arange(1200)


@pytest.mark.parametrize(
    ("times", "hertz", "gaps"),
    [
        (STEPS // 12 * 0.24 + STEPS % 12 * 1e-4, 50, []),
        (STEPS // 50 * 1.0, 50, []),
        (np.delete(STEPS, STEPS[::5]) / 60, 60, []),
        (STEPS / 50 + (STEPS >= 7) * 0.5, 50, [7]),
        (STEPS / 100 + STEPS // 30 * 60, 100, list(range(30, 1200, 30))),
        (np.random.default_rng(0).exponential(size=40).cumsum() ** 2, 0, []),
    ],
    ids=["packets", "whole seconds", "lost", "early pause", "bursts", "irregular"],
)
def test_clocks_are_measured(times, hertz, gaps):
    timing = measure(times, 1.0)
    assert (timing.rate.hertz if timing.rate else 0) == pytest.approx(hertz, rel=0.01)
    assert (timing.breaks.tolist(), timing.other_rate) == (gaps, None)
