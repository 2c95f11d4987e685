"""Predicting a number: for a series, and along a recording."""

import io
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_regressor
from sklearn.model_selection import cross_val_score
from sktime.utils.estimator_checks import check_estimator

from tests.problems import MOTIFS, as_panel, awkward_series
from tsdiscrim import (
    PredictionWarning,
    SlidingRegressor,
    SoundRegressor,
    WordRegressor,
    WordRidge,
    evaluate,
    export_c,
    load_model,
    save_model,
)
from tsdiscrim.views.signals import make_signals
from tsdiscrim.views.summaries import N_SUMMARIES, summarise


def small(**options):
    return WordRegressor(n_views=32, random_state=0, **options)


def sines(n_series, seed=0):
    """The number follows one channel's frequency, and the square of the other's level."""
    rng = np.random.default_rng(seed)
    pace, level = rng.uniform(0.2, 1, n_series), rng.uniform(-1, 1, n_series)
    X = rng.normal(0, 0.2, (n_series, 2, 60))
    X[:, 0] += np.sin(np.outer(pace, np.arange(60)))
    X[:, 1] += level[:, None]
    return X, 100 + 10 * pace + 5 * level**2 + rng.normal(0, 0.3, n_series)


@pytest.fixture(scope="module")
def model():
    return small().fit(*sines(200))


def naive_summaries(x, spectrum):
    edges = [
        (part * len(x) // n, -(-(part + 1) * len(x) // n))
        for n in (1, 2, 4, 8)
        for part in range(n)
    ]
    parts, present = [x[first:stop] for first, stop in edges], x[~np.isnan(x)]
    places = (2 * np.arange(len(x)) + 1) / len(x) - 1
    changes = np.abs(np.diff(present)).sum() / max(len(present) - 1, 1)
    ranks = np.round(np.array([0, 0.1, 0.25, 0.5, 0.75, 0.9, 1]) * (len(present) - 1)).astype(int)
    in_time = [
        *map(np.nanmean, parts),
        *map(np.nanstd, parts[:7]),
        present[0],
        present[-1],
        changes,
    ]
    in_time += [np.nanmean((x - present.mean()) * places), *np.sort(present)[ranks]]
    if not len(spectrum):
        return in_time + [np.nan] * 5
    powers = (np.exp(spectrum.astype(float)) - 0.01) ** 2
    peaks = [powers.argmax(), (powers * np.arange(len(powers)) ** 2).argmax()]
    return [
        *in_time,
        *peaks,
        *np.searchsorted(powers.cumsum(), np.array([0.25, 0.5, 0.75]) * powers.sum()),
    ]


@given(st.integers(0, 1000))
def test_summaries_match_the_naive_ones(seed):
    signals = make_signals(as_panel(awkward_series(seed, 2)), np.zeros(2), np.ones(2), 32)
    found = summarise(signals)[:, : 2 * N_SUMMARIES].reshape(-1, N_SUMMARIES)
    for own, starts, lengths in zip(
        found, *(part.reshape(-1, 3) for part in signals[1:]), strict=True
    ):
        x, _, spectrum = (
            signals.values[at : at + n] for at, n in zip(starts, lengths, strict=True)
        )
        with warnings.catch_warnings(action="ignore"):
            assert_allclose(own, naive_summaries(x.astype(float), spectrum), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("n_series", [200, 900])
def test_it_fits_exactly_or_by_passes_with_honest_intervals(n_series):
    model, (X, y) = small().fit(*sines(n_series)), sines(500, seed=1)
    low, high = model.predict_interval(X).T
    assert model.score(X, y) > 0.95
    assert 0.84 < np.mean((low <= y) & (y <= high)) < 0.97
    assert np.ptp(model.predict_interval(X, 0.5)[0]) < high[0] - low[0]


def test_words_see_what_summaries_miss():
    rng, counts = np.random.default_rng(0), np.arange(400) % 5
    X = rng.normal(0, 0.2, (400, 4, 24))
    for series, count in zip(X, counts, strict=True):  # a motif or its mirror image, at any place
        for number, part in enumerate(rng.permutation(4)):
            start = rng.integers(8)
            series[part, start : start + 16] += MOTIFS[2][:: 1 if number < count else -1]
    X = X.reshape(400, -1)
    assert (
        WordRegressor(random_state=0).fit(X[:300], counts[:300]).score(X[300:], counts[300:]) > 0.7
    )


def test_groups_widen_the_intervals_where_series_only_tell_their_group():
    rng, groups = np.random.default_rng(0), np.arange(200) // 10
    X, y = (
        rng.normal(size=(20, 50))[groups] + rng.normal(0, 0.1, (200, 50)),
        rng.normal(size=20)[groups],
    )
    alone, grouped = (
        np.ptp(small().fit(X, y, own).predict_interval(X[:1])) for own in (None, groups)
    )
    assert grouped > max(2 * y.std(), 5 * alone)


def test_an_explanation_adds_up_and_points_at_the_channel(model):
    x = sines(1, seed=3)[0][0]
    x[1, 5:7] = np.nan
    found = model.explain(x)
    assert found.time.sum() + found.frequency.sum() + found.bias == pytest.approx(
        model.predict([x])[0], abs=1e-3
    )
    assert not found.time[1, 5:7].any()
    x[1] = x[1] - np.nanmean(x[1]) + np.array([[0], [0.9]])[1]
    gains = (model.explain(x).time - found.time).sum(axis=1)
    assert abs(gains[1]) > 3 * abs(gains[0])
    assert found.plot() is not None


def test_out_of_range_it_gives_the_mean_with_an_interval_to_match(model):
    y = sines(200)[1]
    with pytest.warns(PredictionWarning, match="only the training mean"):
        found = model.predict(np.zeros((1, 2, 60))), model.predict_interval(np.zeros((1, 2, 60)))
    assert_allclose(np.append(*found), [y.mean(), *np.quantile(y, [0.05, 0.95])], atol=0.01)


def test_it_is_saved_and_not_exported(model, tmp_path):
    save_model(model, tmp_path / "m.npz")
    X = sines(9, seed=2)[0]
    assert_array_equal(
        load_model(tmp_path / "m.npz").predict_interval(X), model.predict_interval(X)
    )
    with pytest.raises(ValueError, match="not WordRegressor"):
        export_c(model, tmp_path)


@pytest.mark.parametrize(
    ("y", "message"),
    [(["a", "b"], "one number"), ([1, np.nan], "position 1"), ([1], "differ in length")],
)
def test_bad_targets_are_named(y, message):
    with pytest.raises(ValueError, match=message):
        small().fit(sines(2)[0], y)


def test_a_constant_target_or_constant_series_give_the_mean():
    X, y = sines(20)
    assert_allclose(small().fit(X, 0 * y + 7).predict(X), 7)
    assert_allclose(small().fit(0 * X, y).predict(0 * X), y.mean(), atol=1e-3)


def test_scikit_learn_takes_it_and_a_classifier_points_to_it():
    X, y = sines(60)
    assert is_regressor(small())
    assert cross_val_score(small(), X, y, cv=3).min() > 0.6
    with pytest.raises(ValueError, match="word-regressor"):
        WordRidge(8).fit(X, y)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [WordRegressor, SlidingRegressor, SoundRegressor])
def test_sktimes_checks_pass(kind):
    assert set(check_estimator(kind, raise_exceptions=True, verbose=False).values()) == {"PASSED"}


def engines(units, seed):
    rng, frames = np.random.default_rng(seed), []
    for unit in units:
        life = np.arange(rng.integers(150, 250))[::-1]
        sensors = {"heat": 600 + 20 * np.exp(-life / 80) + rng.normal(0, 0.3, len(life))}
        sensors["noise"] = rng.normal(size=len(life))
        frames.append(pd.DataFrame({"unit": unit, "cycle": life[::-1], **sensors, "life": life}))
    return frames


def test_a_streams_empty_tables_join_the_others_without_changing_them():
    frames = engines(range(3), 0)
    clock = pd.date_range("2024-05-01", periods=1000, freq="s")
    X = [frame[["heat", "noise"]].set_axis(clock[: len(frame)]) for frame in frames]
    model = SlidingRegressor(small(), 30, 7).fit(X, [frame.life.to_numpy() for frame in frames])
    stream = model.stream()
    parts = [stream.push(X[0][first : first + 3]) for first in range(0, len(X[0]), 3)]
    joined = pd.concat([*parts, stream.close()], ignore_index=True)
    pd.testing.assert_frame_equal(joined, model.timeline(X[0]))
    assert {tuple(part) for part in parts} == {tuple(joined)}


def test_a_stream_gives_the_timeline(tmp_path):
    frames = engines(range(6), 0)
    X = [frame[["heat", "noise"]] for frame in frames]
    save_model(
        SlidingRegressor(small(), 30, 7).fit(X[1:], [f.life for f in frames[1:]]),
        tmp_path / "m.npz",
    )
    model, x = load_model(tmp_path / "m.npz"), X[0]
    table, stream = model.timeline(x), model.stream()
    assert np.abs(table.prediction - frames[0].life[table.stop - 1].to_numpy()).mean() < 10
    assert model.predict([x])[0] == pytest.approx(table.prediction.iloc[-1], abs=1e-9)
    assert model.explain(x).score == pytest.approx(table.prediction.iloc[-1])
    parts = [
        *(stream.push(x[first : first + 11]) for first in range(0, len(x), 11)),
        stream.close(),
    ]
    assert_allclose(np.vstack(parts), table)
    with pytest.warns(PredictionWarning):
        assert model.timeline(x.assign(heat=0)).prediction.isna().all()
    assert evaluate(model, X, [frame.life for frame in frames]).r2 > 0.9


def test_the_commands_predict_the_life_of_engines(run, monkeypatch):
    pd.concat(engines(range(8), 0)).to_csv("train.csv", index=False)
    pd.concat(engines([9], 1)).to_csv("test.csv", index=False)
    options = "--id-column unit --time-column cycle --label-column life --window 30"
    assert "word-regressor" in run(f"fit train.csv {options} --out m.npz", 1).err
    options += " --model word-regressor --set n_views=16"
    out = run(f"evaluate --train train.csv --test test.csv {options} --plot a.png").out
    ours, mean = (float(line.split()[-3]) for line in out.splitlines()[5:7])
    assert ours < mean / 4
    run(f"fit train.csv {options} --out m.npz")
    whole = pd.read_csv(io.StringIO(run("predict m.npz test.csv --plot b.png").out))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("test.csv").read_bytes())))
    live = pd.read_csv(io.StringIO(run("predict m.npz -").out))
    assert_allclose(live, whole.drop(columns="id"))
    assert "Row 0" in run("explain m.npz test.csv --stop 90 --out c.png").out


def test_the_commands_read_targets_from_ts_and_from_bare_rows(run):
    X, y = sines(40)
    rows = [",".join(map(str, x)) for x in X[:, 0]]
    Path("a.ts").write_text("@targetlabel true\n@data\n" + "".join(map("{}:{}\n".format, rows, y)))
    Path("a.csv").write_text("".join(map("{},{}\n".format, y, rows)))
    options = "--model word-regressor --set n_views=16 --out m.npz"
    for name, more in (("a.ts", ""), ("a.csv", "--label-column 0")):
        assert "word-regressor" in run(f"fit {name} --out m.npz", 1).err
        run(f"fit {name} {options} {more}")
        table = pd.read_csv(io.StringIO(run(f"predict m.npz {name}").out))
        assert np.corrcoef(table.prediction, y)[0, 1] > 0.7
    Path("dead.csv").write_text(f"1,{','.join('0' * 60)}\n")
    assert run("predict m.npz dead.csv").out == "prediction,low,high\n,,\n"


def test_a_recording_with_a_dead_tail_gets_no_number():
    wear = np.linspace(0, 1, 1000)
    X = [(1 + wear) * np.sin(np.arange(1000) / 2 + phase) for phase in range(3)]
    model, x = SlidingRegressor(small(), 50).fit(X[:2], [wear, wear]), X[2]
    assert model.predict([np.append(x, [np.nan] * 12)]) == model.predict([x])
    x[300:] = np.nan
    assert model.unanswered([x]).all()
    with pytest.warns(PredictionWarning, match="end in missing steps"):
        table, explanation, r2 = model.timeline(x), model.explain(x), model.score([x], [wear])
    assert table.prediction.notna().tolist() == [True] * 11 + [False] * 28
    assert explanation.score == pytest.approx(wear.mean(), abs=0.05)
    assert r2 < 0.5


def test_the_explanation_of_a_sound_adds_up_to_its_number():
    hertz = np.linspace(500, 2000, 40)
    hums = np.sin(2 * np.pi * np.outer(hertz, np.arange(2000) / 8000))
    clips = SoundRegressor(small(), rate=8000)
    for model in (clips, SlidingRegressor(clips, 800)):
        found = model.fit(hums, hertz).explain(hums[7])
        assert found.time.sum() + found.bias == pytest.approx(model.predict(hums[7:8])[0], rel=1e-4)
        assert found.plot().get_ylabel() == "frequency (Hz)"
