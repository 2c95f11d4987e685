"""Numbers that are safe to act on: honest intervals, and no blind spots."""

import shutil
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests.problems import as_panel, awkward_series
from tsdiscrim import (
    PredictionWarning,
    SlidingRegressor,
    WordRegressor,
    WordRidge,
    load_model,
    read_series,
    save_model,
)
from tsdiscrim.data.copies import hash_panel
from tsdiscrim.data.flaws import measure_flaws
from tsdiscrim.views.places import find_places, relate_channels
from tsdiscrim.views.signals import make_signals

PLANT = Path(__file__).parents[1] / "reading" / "inputs" / "plant"
STEPS = np.arange(64)


def fit(X, y):
    return WordRegressor(n_views=32, random_state=0).fit(X, y)


def swings(sizes, seed=0, noise=0.05):
    rng = np.random.default_rng(seed)
    phases = rng.uniform(0, 6, (len(sizes), 1))
    return np.c_[sizes] * np.sin(STEPS / 2 + phases) + rng.normal(0, noise, (len(sizes), 64))


def engines(n_engines, seed, last=0):
    rng = np.random.default_rng(seed)
    lives = [np.arange(rng.integers(170, 250), last - 1, -1) for _ in range(n_engines)]
    X = [20 * np.exp(-life / 50) + rng.normal(0, 0.4, (2, len(life))) for life in lives]
    return X, [life.clip(max=125) for life in lives]


def test_an_interval_is_open_on_the_side_beyond_the_training():
    sizes = np.linspace(1, 3, 100)
    bounds = fit(swings(sizes), sizes).predict_interval(swings([8, 4, 2, 0.5], seed=1))
    assert_array_equal(np.isinf(bounds), [[0, 1], [0, 1], [0, 0], [1, 0]])


def test_an_engine_beyond_those_that_were_pulled_may_fail_at_any_time():
    model = SlidingRegressor(WordRegressor(n_views=32, random_state=0), 20, 5)
    (x,), _ = engines(1, seed=1, last=20)
    assert model.fit(*engines(20, 0, last=40)).predict_interval([x])[0, 0] == -np.inf
    table = model.fit(*engines(20, 0)).timeline(engines(1, seed=1)[0][0])
    assert table.low.min() == 0
    assert table.high.max() == 125
    assert table.high.iloc[-1] < 15


def test_intervals_follow_errors_that_grow_with_a_skewed_target():
    rng = np.random.default_rng(0)
    sizes = rng.lognormal(0, 0.8, 2000)
    X, y = swings(sizes), sizes * rng.lognormal(0, 0.3, 2000)
    model = fit(X[:500], y[:500])
    low, high = model.predict_interval(X[500:]).T
    fifths = pd.qcut(model.predict(X[500:]), 5, labels=False)
    assert pd.Series((low <= y[500:]) & (y[500:] <= high)).groupby(fifths).mean().min() > 0.8
    assert low.min() >= 0
    assert np.median((high - low)[fifths == 4]) > 3 * np.median((high - low)[fifths == 0])


@pytest.mark.parametrize("n_series", [10, 30])
def test_a_coverage_beyond_the_training_is_infinite(n_series):
    sizes = np.linspace(1, 3, n_series)
    model, X = fit(swings(sizes), sizes), swings([2], seed=1)
    assert model.predict_interval(X, 0.99).tolist() == [[-np.inf, np.inf]]
    assert np.isfinite(model.predict_interval(X, 0.9)).all()


@pytest.mark.parametrize("n_copies", [2, 3])
def test_copies_are_held_out_together(n_copies):
    rng = np.random.default_rng(0)
    sizes = rng.uniform(1, 3, 500)
    X, y = swings(sizes, noise=1), sizes + rng.normal(0, 0.2, 500)
    copied = np.tile(np.arange(100), n_copies)
    model, test = fit(X[copied], y[copied]), (X[100:], y[100:])
    low, high = model.predict_interval(test[0]).T
    assert model.score(*test) > fit(X[:100], y[:100]).score(*test) - 0.05
    assert np.mean((low <= test[1]) & (test[1] <= high)) > 0.85
    noise = rng.normal(size=(500, 64))
    classifier = WordRidge(32, 0).fit(noise[copied], copied % 2)
    assert classifier.predict_proba(noise[100:]).max(axis=1).mean() < 0.63


def test_a_series_of_another_length_gets_no_answer(tmp_path):
    sizes = np.linspace(1, 3, 40)
    save_model(fit(swings(sizes), sizes), tmp_path / "m.npz")
    model, (x,) = load_model(tmp_path / "m.npz"), swings([2], seed=1)
    X = [x[:32], x[:60], np.tile(x, 2)]
    assert model.unanswered(X).tolist() == [True, False, True]
    with pytest.warns(PredictionWarning, match="the length is 32"):
        model.predict(X)


def test_an_unused_channel_may_drift_but_a_used_one_of_many_may_not_die():
    rng = np.random.default_rng(0)
    X = rng.normal(500, 1, (300, 24, 20)) + rng.normal(size=(300, 24, 1))
    y = X[:, :10].mean(axis=(1, 2))
    model, new = fit(X[:250], y[:250]), X[250:].copy()
    new[:, 20] += 15
    assert not model.unanswered(new).any()
    new[:, 3] = 0
    assert model.unanswered(new).all()


def peak(rng):
    places = rng.uniform(8, 56, 300)
    return np.exp(-(((STEPS - places[:, None]) / 3) ** 2)) + rng.normal(0, 0.03, (300, 64)), places


def delay(rng):
    lags, sources = rng.integers(0, 12, 300), rng.normal(size=(300, 76))
    pairs = zip(sources, lags, strict=True)
    return np.array([[x[12:], x[12 - lag :][:64]] for x, lag in pairs]), lags


def mixture(rng):
    amounts = rng.uniform(0, 1, (300, 4)) * [1, 5, 5, 5]
    spectra = amounts @ np.exp(-(((STEPS - np.c_[[30, 24, 35, 45]]) / 7) ** 2))
    return spectra + rng.normal(0, 0.002, spectra.shape), amounts[:, 0]


def one_point(rng):
    X = rng.normal(size=(300, 64))
    return X, X[:, 20]


@pytest.mark.parametrize("problem", [peak, delay, mixture, one_point])
def test_it_has_no_blind_spot_and_its_explanations_add_up(problem, tmp_path):
    X, y = problem(np.random.default_rng(0))
    save_model(fit(X[:200], y[:200]), tmp_path / "m.npz")
    model = load_model(tmp_path / "m.npz")
    assert model.score(X[200:], y[200:]) > 0.995
    x = X[200].copy()
    x[..., [2, -1]] = np.nan
    for series in (X[200], x):
        found = model.explain(series)
        assert found.score == pytest.approx(y[200], abs=0.2 * y.std())
        parts = found.time.sum() + found.frequency.sum() + found.bias
        assert parts == pytest.approx(found.score, abs=1e-3)


def test_a_linear_model_does_not_guess_the_point_that_it_reads():
    X, y = one_point(np.random.default_rng(0))
    model = fit(X[:200], y[:200])
    assert np.abs(model.explain(X[201]).time).argmax() == 20
    X[200, 20] = np.nan
    assert model.unanswered(X[200:202]).tolist() == [True, False]


@given(st.integers(0, 1000))
def test_places_and_relations_match_the_naive_ones(seed):
    X = awkward_series(seed, 2)
    signals = make_signals(as_panel(X), np.zeros(2), np.ones(2), 32)
    places, relations = find_places(signals), relate_channels(signals, np.ones(1, bool))
    for number, (starts, lengths) in enumerate(zip(signals.starts, signals.lengths, strict=True)):
        x = np.array([signals.values[at : at + lengths[0, 0]] for at in starts[:, 0]], float)
        if np.isnan(x).all(axis=1).any() or (np.nanstd(x, axis=1) == 0).any():
            assert np.isnan(relations[number]).all()
            continue
        centred = np.nan_to_num(x - np.nanmean(x, axis=1, keepdims=True))
        centres = centred**2 @ np.arange(x.shape[1]) / np.sum(centred**2, axis=1)
        expected = np.column_stack([np.nanargmax(x, axis=1), np.nanargmin(x, axis=1), centres])
        assert_allclose(places[number], expected.ravel(), atol=1e-3)
        first, second = centred / np.linalg.norm(centred, axis=1, keepdims=True)
        by_lag = np.correlate(second, first, "full")
        assert relations[number, 0] == pytest.approx(first @ second, abs=1e-6)
        assert by_lag[round(relations[number, 1]) + len(first) - 1] > by_lag.max() - 1e-6


@given(st.integers(0, 1000))
def test_only_equal_series_have_equal_hashes(seed):
    X = [np.random.default_rng([seed, n % 3]).integers(0, 2, (2, 40)) * 1.0 for n in range(6)]
    assert pd.factorize(hash_panel(as_panel(X)))[0].tolist() == [0, 1, 2, 0, 1, 2]


def test_a_rare_lab_value_gets_a_window_of_its_own(run):
    shutil.copy(PLANT / "sparse_target.csv", ".")
    options = "--model word-regressor --window 20 --label-column lab"
    n_tested = int(run(f"evaluate --train sparse_target.csv {options}").out.split("Of ")[1][:2])
    assert n_tested > 58
    X, y = read_series("sparse_target.csv", label_column="lab")
    model = SlidingRegressor(WordRegressor(n_views=8), 20).fit(X, y)
    assert len(model.estimator_.fit_.intervals.errors) == 65


def test_a_target_that_is_called_missing_is_not_learnt(run):
    shutil.copy(PLANT / "sentinel_target.csv", ".")
    messages = run("fit sentinel_target.csv --model word-regressor --missing -9999 --out m.npz", 1)
    assert "means no value" in messages.err


def test_an_arff_file_of_numbers_is_read():
    assert read_series(PLANT / "numbers.arff")[1].tolist() == [0.5, 1.7]


@pytest.mark.parametrize(
    ("steps", "value", "message"),
    [
        (slice(20, 26), np.nan, "lacks 9% of its values"),
        (slice(20, 23), np.nan, "lacks 3 values in a row"),
        (slice(None, None, 4), np.nan, "lacks 25%"),
        (-1, -127, "reaches -127"),
    ],
)
def test_a_hole_or_a_glitch_that_training_lacked_gets_no_answer(steps, value, message):
    sizes = np.linspace(1, 3, 60)
    X, flawed = swings(sizes), swings(sizes, seed=1)
    flawed[:, steps] = value
    with pytest.warns(PredictionWarning, match=f"60 of 60.*{message}"):
        fit(X, sizes).predict(flawed)
    X[::3, steps] = value
    assert not fit(X, sizes).unanswered(flawed).any()


@given(st.integers(0, 1000))
def test_flaws_match_the_naive_ones(seed):
    panel = as_panel(awkward_series(seed, 2))
    traces = np.split(panel.values, panel.offsets[1:-1])
    for found, x in zip(measure_flaws(panel).reshape(-1, 4), traces, strict=True):
        holes = [len(list(run)) for is_missing, run in groupby(np.isnan(x)) if is_missing]
        if sum(holes) < len(x):
            expected = sum(holes) / len(x), max(holes, default=0), np.nanmax(x), -np.nanmin(x)
            assert_allclose(found, expected)


def test_an_error_code_among_the_targets_is_refused():
    sizes = np.linspace(1, 3, 60)
    with pytest.raises(ValueError, match="A target is -9999"):
        fit(swings(sizes), np.append(sizes[1:], -9999))


def test_between_the_set_points_of_the_training_an_interval_spans_the_gap():
    sizes, between = np.repeat([1.0, 2, 3], 40), np.linspace(1.2, 1.8, 30)
    low, high = fit(swings(sizes), sizes).predict_interval(swings(between, seed=1)).T
    assert np.mean((low <= between) & (between <= high)) > 0.85
