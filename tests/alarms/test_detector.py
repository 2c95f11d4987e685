"""Alarms from normal running alone."""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tsdiscrim import WordDetector, evaluate, load_model, save_model
from tsdiscrim.alarms.rarity import POINTS, Pyramid
from tsdiscrim.views.kernels import ALONE, NO_WORD


def pump(seed, length=3000):
    rng, steps = np.random.default_rng(seed), np.arange(length)
    columns = {
        "temperature": 90 + rng.normal(0, 0.5, length),
        "pressure": np.sin(steps / 6) + rng.normal(0, 0.05, length),
        "flow": 30 + rng.normal(0, 1, length),
    }
    return pd.DataFrame(columns, pd.date_range("2026-01-01", periods=length, freq="s", name="time"))


def faulty():
    x = pump(1)
    x.iloc[400:460, 0] += 179
    x.iloc[1000:1100, 1] = np.sin(np.arange(100) / 1.5)
    x.iloc[1700:1800, 2] = 30
    x.iloc[2400:2500, 2] = np.nan
    return x


@pytest.fixture(scope="module")
def detector():
    return WordDetector(random_state=0).fit([pump(0, 4000), pump(2, 2000)])


def naive_words(record, points):
    signal = np.diff(points) if record.signal else points
    words = np.full(points.shape[1], NO_WORD)
    for start in range(signal.shape[1] - record.span + 1):
        values = []
        for channel, place, against in zip(
            record.channels, record.places, record.against, strict=True
        ):
            means = [
                signal[channel, start + at :][: record.width].mean()
                for at in (place, max(against, 0))
            ]
            values.append(means[0] - (0 if against == ALONE else means[1]))
        values = np.array(values[: record.letters])
        if not np.isnan(values).any():
            letters = (values > record.cuts[:, : record.letters]).sum(axis=0)
            words[start] = letters @ record.alphabet ** np.arange(record.letters)
    return words


@pytest.mark.parametrize("number", [0, 3, 4])
def test_counts_and_rarities_match_the_naive_ones(detector, number):
    words, points = (
        detector.baseline_.shapes.spans[number],
        np.random.default_rng(number).normal(size=(3, 96)),
    )
    points[1, 50] = np.nan
    shrunk = points.reshape(3, -1, words.stride).mean(axis=2)
    at_middles, counts = np.zeros(shrunk.shape[1]), np.zeros((len(words.records), NO_WORD + 1), int)
    for view, record in enumerate(words.records):
        for start, word in enumerate(naive_words(record, shrunk)):
            if word != NO_WORD:
                middle = start + record.span // 2
                at_middles[middle] += 1 / (1 + words.counts[view, word]) / len(words.records)
        for shift in range(words.stride):
            size = (96 - shift) // words.stride * words.stride
            shifted = points[:, shift : shift + size].reshape(3, -1, words.stride).mean(axis=2)
            for start, word in enumerate(naive_words(record, shifted)):
                first = (start + record.span // 2) * words.stride + shift
                counts[view, word] += first + words.stride > 16 and first < 64
    expected = [
        at_middles[max(at - POINTS // 2, 0) : at + POINTS // 2].sum() / POINTS
        for at in range(len(at_middles))
    ]
    assert_allclose(words.measure(Pyramid(points)), expected, rtol=1e-4)
    words.count(Pyramid(points), slice(16, 64), found := np.zeros_like(counts))
    assert_array_equal(found[:, :NO_WORD], counts[:, :NO_WORD])


def test_each_alarm_says_when_where_and_why(detector):
    assert detector.alarms(pump(3)).empty
    alarms = detector.alarms(x := faulty())
    assert alarms.channel.tolist() == ["temperature", "pressure", "flow", "flow"]
    assert alarms.reason[0].startswith(("level 269, usually 8", "level 270, usually 8"))
    assert alarms.reason[1:].tolist() == ["unusual shape", "dead: flat at 30", "missing"]
    assert_allclose(alarms.start, [400, 1000, 1700, 2400], atol=150)
    assert alarms.start_time.tolist() == x.index[alarms.start].tolist()
    assert detector.plot(x).get_ylabel() == "score"


@settings(max_examples=8)
@given(st.lists(st.integers(0, 3000), max_size=12), st.integers(100, 2900))
def test_a_stream_gives_the_whole_recordings_scores_and_alarms(detector, cuts, gap):
    x = faulty()
    x.index += pd.to_timedelta(100 * (np.arange(3000) >= gap), "s")
    stream, tables, scores = detector.stream(), [], []
    for rows in np.split(np.arange(3000), sorted(cuts)):
        tables.append(stream.push(x.iloc[rows]))
        scores.append(stream.scores)
    table = pd.concat([rows for rows in [*tables, stream.close()] if len(rows)])
    table = table.dropna(subset="stop").sort_values("start", kind="stable")
    assert_array_equal(np.concatenate([*scores, stream.scores]), detector.score_steps(x))
    columns = ["start", "stop", "score", "start_time", "end_time", "channel", "reason"]
    assert table[columns].to_numpy().tolist() == detector.alarms(x)[columns].to_numpy().tolist()


@pytest.mark.filterwarnings("ignore::tsdiscrim.NamesWarning")
def test_an_alarm_is_reported_while_it_lasts(detector):
    x, stream = pump(1).to_numpy(copy=True), detector.stream()
    x[1000:, 0] += 179
    step, row = next((n, rows) for n, sample in enumerate(x) if len(rows := stream.push(sample)))
    assert row.stop.isna().all()
    assert row.reason[0].startswith("level 2")
    assert step == row.start[0] == 1000
    assert stream.current is not None


def test_sensitivity_trades_misses_for_false_alarms():
    x = faulty()
    shares = [
        WordDetector(sensitivity=s, random_state=0).fit(pump(0)).transform(x).labels.mean()
        for s in (0.1, 1, 4)
    ]
    assert shares[0] < shares[1] < shares[2]


def test_channels_that_never_vary_and_too_little_data():
    constant = WordDetector().fit(np.zeros(200))
    assert constant.alarms(np.zeros(500)).empty
    assert constant.alarms(np.repeat([0, 5], 50)).reason.tolist() == ["level 5, usually 0 to 0"]
    assert constant.score_steps(np.zeros(1)).tolist() == [0]
    for X, message in (
        (np.arange(30.0), "too little normal"),
        (np.full(99, np.nan), "0 time steps"),
    ):
        with pytest.raises(ValueError, match=message):
            WordDetector().fit(X)


def test_it_is_saved_and_follows_sktime(detector, tmp_path):
    save_model(detector, tmp_path / "d.npz")
    loaded, x = load_model(tmp_path / "d.npz"), faulty()
    assert_array_equal(loaded.transform_scores(x).scores, detector.score_steps(x))
    assert_array_equal(loaded.predict(x).ilocs, np.flatnonzero(loaded.transform(x).labels))
    assert len(loaded.predict_segments(x)) == 4
    assert len(detector.clone().fit_transform(pump(0))) == 3000


LABELS = np.where(np.isin(np.arange(3000) // 100, [4, 10, 17, 28]), "fault", "ok")


def test_evaluate_counts_hits_misses_and_false_alarms():
    model = WordDetector(background="ok", random_state=0)
    result = evaluate(model, [pump(0)], None, test=([faulty()], [LABELS]))
    assert (result.hits, result.misses, result.false_alarms) == (3, 1, 1)


def test_the_commands_lead_from_a_normal_log_to_a_live_alarm(run, monkeypatch):
    pump(0).to_csv("normal.csv")
    faulty().assign(state=LABELS).to_csv("labelled.csv")
    faulty().to_csv("new.csv")
    run("fit normal.csv --model word-detector --out d.npz")
    whole = pd.read_csv(io.StringIO(run("predict d.npz new.csv --plot a.png").out))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("new.csv").read_bytes())))
    live = pd.read_csv(io.StringIO(run("predict d.npz -").out))
    assert live.start.tolist() == whole.start.repeat(2).tolist() != []
    assert live.end_time[1::2].tolist() == whole.end_time.tolist()

    labelled = "--model word-detector --label-column state"
    assert "--background" in run(f"fit labelled.csv {labelled} --out e.npz", 1).err
    run(f"fit labelled.csv {labelled} --background ok --out e.npz")
    assert "level 2" in run("predict e.npz labelled.csv").out
    out = run(f"evaluate --train normal.csv --test labelled.csv {labelled} --background ok").out
    assert out.splitlines()[2].split()[1:5] == ["4", "3", "1", "1"]
    assert "hits" in run(f"evaluate --train labelled.csv {labelled} --background ok").out


def test_a_constant_channel_gets_no_deviation_from_rounding():
    x = np.vstack([pump(0).flow, np.full(3000, 12.6)])
    assert WordDetector(n_views=2).fit(x).baseline_.shapes.scales[1] == 1


def test_a_log_that_is_given_twice_counts_once():
    once, twice = (WordDetector(n_views=4, random_state=0).fit([pump(0)] * n) for n in (1, 2))
    assert_array_equal(twice.score_steps(pump(1)), once.score_steps(pump(1)))
