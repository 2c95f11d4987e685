"""No sure answer from a broken sensor."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests.exporting.compiled import need
from tests.problems import as_panel, awkward_series, planted, waves
from tsdiscrim import (
    PredictionWarning,
    Recordings,
    SlidingClassifier,
    WordRidge,
    evaluate,
    export_c,
    load_model,
    save_model,
)
from tsdiscrim.data.statistics import FLOOR, measure_statistics
from tsdiscrim.exporting.host import run_on_host

NAMES = ["temperature", "vibration", "flow"]


def pump(seed, n_series=40):
    rng, y = np.random.default_rng(seed), np.arange(n_series) % 2
    noise = rng.normal(size=(n_series, 3, 80))
    noise[:, 1] += 2 * np.sin(np.outer(0.3 + y, np.arange(80)))
    return noise + np.array([90, 0, 30])[:, None], y


def naive_signs(trace, level, scale):
    points = (trace - level) / scale
    is_wild = np.abs(points) > 50
    if is_wild.sum() <= max(len(points) // 50, 1):
        points = np.where(is_wild, np.nan, points)
    with warnings.catch_warnings(action="ignore"):
        spread = np.log(np.nanstd(points) + FLOOR)
        roughness = np.log(np.sqrt(np.nanmean(np.diff(points) ** 2)) + FLOOR) - spread
        return [np.nanmean(points), spread, roughness]


@given(st.integers(0, 1000))
def test_signs_match_the_naive_ones(seed):
    X, levels, scales = awkward_series(seed, 2), np.array([0.5, -3]), np.array([2, 0.3])
    expected = [list(map(naive_signs, x, levels, scales)) for x in X]
    assert_allclose(measure_statistics(as_panel(X), levels, scales), expected, atol=0.01)


@pytest.mark.parametrize("value", [0, 32767, np.nan])
def test_a_dead_or_stuck_sensor_scores_the_priors(fitted, value):
    X = planted(seed=1)[0]
    X[:3] = value
    with pytest.warns(PredictionWarning, match="3 of 30 series") as caught:
        proba = fitted.predict_proba(X)
    assert len(caught) == 1
    assert_allclose(proba[:3], 0.5)
    assert_array_equal(fitted.unanswered(X), np.arange(30) < 3)


@pytest.mark.parametrize(
    ("channel", "change", "message"),
    [
        (0, lambda x: x + 179, r"'temperature' has the level 269, usually 89\.\d to 90\.\d"),
        (1, lambda x: x * 100, r"'vibration' has the (level|spread)"),
        (2, lambda x: 0 * x + 30, r"'flow' is flat at 30"),
        (2, lambda x: np.nan * x, r"'flow' has no values"),
    ],
)
def test_the_message_names_the_channel_in_the_users_units(channel, change, message, tmp_path):
    X, y = pump(0)
    save_model(WordRidge(32, 0).fit(Recordings(X, channels=NAMES), y), tmp_path / "m.npz")
    model, new = load_model(tmp_path / "m.npz"), pump(1)[0]
    new[4, channel] = change(new[4, channel])
    new = Recordings(new, channels=NAMES)
    with pytest.warns(PredictionWarning, match=f"In series 4, channel {message}"):
        model.predict(new)
    assert model.novelty(new)[4] == 1
    with pytest.warns(PredictionWarning):
        assert not model.explain(new[4]).time.any()


def test_the_check_can_be_turned_off_and_a_spike_is_no_fault():
    (X, y), (new, _) = pump(0), pump(1)
    assert not WordRidge(32, 0, check_range=False).fit(X, y).unanswered(new + 1000).any()
    new[:, 0, 7] = 32767
    assert not WordRidge(32, 0).fit(X, y).unanswered(new).any()


def test_among_dozens_of_channels_it_takes_several_faults_or_a_telling_one():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = rng.normal(size=(60, 64, 50))
    X[:, 9] += 2 * np.sin(np.outer(0.3 + y, np.arange(50)))
    model = WordRidge(64, 0).fit(X, y)
    for dead, is_silent in (([3], False), ([9], True), (range(10, 64), True)):
        new = X.copy()
        new[:, dead] = 0
        assert model.unanswered(new).mean() == is_silent


def test_evaluate_counts_no_answer_as_wrong():
    (X, y), (new, _) = pump(0), pump(1)
    new[:4] = 0
    with pytest.warns(PredictionWarning):
        result = evaluate(WordRidge(32, 0), X, y, test=(new, y))
    assert (result.accuracy, result.confusion["no answer"].tolist()) == (0.9, [2, 2])
    assert result.mistakes.predicted.isna().sum() == 4


@pytest.fixture(scope="module")
def sliding():
    return SlidingClassifier(WordRidge(32, 0), 50, 10).fit(waves([0, 1, 2], 600), ["a", "b", "c"])


@pytest.mark.parametrize("value", [0, np.nan])
@pytest.mark.parametrize("stop", [900, 1500])
def test_a_dead_minute_is_one_run_without_a_label_and_one_warning(sliding, value, stop):
    x = waves([1], 1500, seed=1).ravel()
    x[500:stop] = value
    stream, parts, guesses = sliding.stream(), [], []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for block in x.reshape(-1, 10):
            parts.append(stream.push(block))
            guesses.append(stream.current)
        live = pd.concat([*parts, stream.close()])
        assert sum(" got " in str(warning.message) for warning in caught) == 1
        whole = sliding.timeline(x, min_duration=2000)
    assert (guesses[40], set(guesses[60:85])) == ("b", {None})
    for runs in (whole, live):
        dead = runs[runs.label.isna()]
        assert_allclose([dead.start.min(), dead.stop.max()], [500, stop], atol=40)
        assert (dead.stop - dead.start).sum() == dead.stop.max() - dead.start.min()
        assert dead.probability.isna().all()


def test_an_unusual_batch_is_warned_of_in_python_and_live(sliding):
    x = (waves([0], 1500, seed=1) + waves([2], 1500, seed=2)).ravel() / 1.5
    with pytest.warns(PredictionWarning, match="windows are unusual"):
        sliding.timeline(x)
    stream = sliding.stream()
    with pytest.warns(PredictionWarning, match="recent windows are unusual") as caught:
        list(map(stream.push, x.reshape(-1, 10)))
    assert len(caught) == 1


@pytest.mark.parametrize("model", [WordRidge(8), SlidingClassifier(WordRidge(8), 40)])
def test_a_dead_series_scores_as_wrong_though_the_priors_name_its_class(model):
    X, y = planted()
    model.fit(X, y)
    with pytest.warns(PredictionWarning):
        assert model.score(0 * X, model.predict(0 * X)) == 0


def test_a_drift_counts_only_in_a_channel_that_the_model_relies_on(tmp_path):
    model, (X, y) = WordRidge(random_state=0).fit(*pump(0)), pump(1)
    X[:10, 0] += 8
    X[10:20, 1] += 8
    X[20:25, 2] = 30
    X[25:30, 2] += 1000
    expected = (np.arange(40) >= 10) & (np.arange(40) < 30)
    assert_array_equal(model.unanswered(X), expected)
    assert model.score(X[:10], y[:10]) == 1
    in_c = run_on_host(export_c(model, tmp_path).source, X, 2, [need("gcc")])
    assert_array_equal(np.isnan(in_c[:, 0]), expected)


@pytest.mark.parametrize(
    "fault", [np.zeros_like, lambda x: x * np.nan, lambda x: x * 0 + 32767, lambda x: x + 500]
)
def test_one_broken_series_in_training_or_in_adapt_admits_no_others(fault):
    (X, y), (new, _) = pump(0), pump(1)
    clean = WordRidge(32, 0).fit(X, y)
    X[5, 1], new[:, 1] = fault(X[5, 1]), fault(new[:, 1])
    for model in (WordRidge(32, 0).fit(X, y), clean.adapt(X[3:6], y[3:6])):
        assert model.unanswered(new).all()
        assert not model.unanswered(pump(2)[0]).any()


def test_flat_series_are_answered_where_they_are_common_or_a_class():
    X, y = pump(0, 200)
    X[:20] = 0
    assert not WordRidge(32, 0).fit(X, y).unanswered(X[:1]).any()
    y[18:20] = 2
    assert not WordRidge(32, 0).fit(X[18:], y[18:]).unanswered(X[:1]).any()


def test_gunpoints_rougher_series_are_answered(gunpoint):
    X, y = np.concatenate(gunpoint[::2]), np.concatenate(gunpoint[1::2])
    for seed in range(6):
        train = np.random.default_rng(seed).permutation(200)[:50]
        assert not WordRidge(8, 0).fit(X[train], y[train]).unanswered(X).any()


def with_slow_vibration(X):
    X = X.copy()
    X[:, 1, 1::2] = np.nan
    return X


def test_a_channel_that_lacks_many_values_gets_no_answer(tmp_path):
    save_model(WordRidge(32, random_state=0).fit(*pump(0)), tmp_path / "m.npz")
    model, X = load_model(tmp_path / "m.npz"), pump(1)[0]
    with pytest.warns(PredictionWarning, match="channel 1 lacks 50% of its values"):
        model.predict(with_slow_vibration(X))
    assert model.unanswered(with_slow_vibration(X)).all()
    X[:, 1, 5::10] = np.nan
    assert not model.unanswered(X).any()


def test_holes_that_were_learnt_from_are_answered():
    (X, y), new = pump(0), with_slow_vibration(pump(1)[0])
    assert not WordRidge(32, random_state=0).fit(with_slow_vibration(X), y).unanswered(new).any()
    adapted = WordRidge(32, random_state=0).fit(X, y).adapt(with_slow_vibration(X), y)
    assert not adapted.unanswered(new).any()
