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


@pytest.mark.parametrize("model", [WordRidge(8), WordRegressor(n_views=8)], ids=type)
def test_a_masked_target_is_refused(model):
    with pytest.raises(ValueError, match="position 3"):
        model.fit(X, np.ma.masked_equal(np.where(np.arange(20) == 3, -999, X[:, 0] > 0), -999))


@pytest.mark.parametrize(
    "model",
    [
        SlidingClassifier(WordRidge(8), 10),
        SlidingRegressor(WordRegressor(n_views=8), 10),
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


@pytest.mark.parametrize(("cell", "options"), [("-999", "--missing -999"), ("NA", "")])
def test_a_target_that_means_no_value_is_not_learnt(run, cell, options):
    lives = [cell if step % 7 == 0 else str(step / 2) for step in range(600)]
    pd.DataFrame({"time": np.arange(600) / 10, "x": X.ravel(), "life": lives}).to_csv(
        "log.csv", index=False
    )
    run(f"fit log.csv --model word-regressor --window 10 --label-column life {options} --out m.npz")
    run("predict m.npz log.csv --out p.csv")
    assert pd.read_csv("p.csv").prediction.min() >= 0

    pd.DataFrame(X).assign(life=lives[1:21]).to_csv("wide.csv", index=False)
    fit = f"fit wide.csv --model word-regressor --label-column life {options} --out w.npz"
    assert f"series 7 is '{cell}', which means no value" in run(fit, 1).err


def test_a_stated_word_is_no_class(tmp_path):
    states = np.repeat(["new", "unavailable", "NA", "0"], 150)
    pd.DataFrame({"time": np.arange(600) / 10, "x": X.ravel(), "label": states}).to_csv(
        tmp_path / "log.csv", index=False
    )
    _, (y,) = read_series(tmp_path / "log.csv", missing=["unavailable", 0])
    assert y[::150].tolist() == ["new", None, "NA", "0"]


@pytest.fixture(scope="module")
def ageing():
    life, rng = np.arange(200.0)[::-1], np.random.default_rng(0)
    logs = [np.stack([life, 0 * life]) + rng.normal(size=(2, 200)) for _ in range(6)]
    return SlidingRegressor(WordRegressor(n_views=8, random_state=0), 40, 5).fit(
        logs[1:], [life] * 5
    ), logs[0]


@pytest.mark.parametrize("channels", [[0], [0, 1]])
def test_no_stale_number_comes_from_a_sensor_that_has_stopped(ageing, channels):
    model, x = ageing[0], ageing[1].copy()
    x[channels, -15:] = np.nan
    assert model.unanswered([x, ageing[1]]).tolist() == [True, False]


def test_one_number_for_each_recording_scores_predict(ageing):
    model, x = ageing
    assert model.score([x[:, :50], x[:, :100], x[:, :150]], [150, 100, 50]) > 0.99


def _steps():
    y = np.repeat([10, 20, 30], 40)
    return pd.DataFrame({"a": y + np.random.default_rng(0).normal(size=120)}), y


STEP_MODELS = [
    SlidingClassifier(WordRidge(8), 10),
    SlidingRegressor(WordRegressor(n_views=8), 10),
    WordDetector(background=10),
]


@pytest.mark.parametrize("model", STEP_MODELS, ids=type)
def test_targets_for_other_rows_or_times_are_refused(model):
    x, y = _steps()
    with pytest.raises(ValueError, match="not in order"):
        model.fit([x], [pd.Series(y)[::-1]])
    times = pd.date_range("2026-01-01", periods=140, freq="s")
    with pytest.raises(ValueError, match="but its targets at 2026-01-01 00:00:20"):
        model.fit([x.set_index(times[:120])], [pd.Series(y, times[20:])])


def test_whole_numbers_with_holes_stay_whole():
    x, y = _steps()
    labels = pd.Series(y, dtype="Int64").mask(y == 20)
    assert STEP_MODELS[0].clone().fit([x] * 3, [labels] * 3).classes_.dtype.kind == "i"


def test_a_coarse_clock_may_come_in_small_pushes_but_not_backwards():
    x, y = _steps()
    x.index = pd.Index(np.arange(120) // 10 * 1.0, name="time (s)")
    model = STEP_MODELS[1].clone().fit([x] * 3, [y] * 3)
    stream = model.stream()
    tables = [*(stream.push(x.iloc[at : at + 2]) for at in range(0, 120, 2)), stream.close()]
    assert sum(map(len, tables)) == len(model.timeline(x))
    stream = model.stream()
    with pytest.raises(ValueError, match="backwards"):
        [stream.push(x.iloc[[row]].set_axis([-row / 10])) for row in range(120)]
