"""Tables of tag, time and value."""

import io
import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tsdiscrim import ReadingWarning, read_series
from tsdiscrim.reading.layout import Expected, Layout
from tsdiscrim.reading.live_rows import LiveRows
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.series_file import read_file
from tsdiscrim.support.question import Question

PLANT = Path(__file__).parent / "inputs" / "plant"
DETECTOR = "--model word-detector --out m.npz"
START = pd.Timestamp("2024-03-14")
pytestmark = [
    pytest.mark.filterwarnings("ignore:The tags (are|share):tsdiscrim.ReadingWarning"),
    pytest.mark.usefixtures("run"),
]


def rows_of(tag, seconds, values, **more):
    times = START + pd.to_timedelta(np.asarray(seconds, float), "s").round("ms")
    return pd.DataFrame({"time": times, "tag": tag, "value": values, **more})


def save(*parts, name="a.csv", by="time"):
    pd.concat(parts).sort_values(by, kind="stable").to_csv(name, index=False)
    return name


def read(name="a.csv", **options):
    (x,), y = read_series(name, channel_column="tag", **options)
    return x.to_frame() if y is None else x.to_frame().assign(y=y[0])


def noise(n, seed=0):
    return np.random.default_rng(seed).normal(size=n).round(3)


@given(
    seed=st.integers(0, 99),
    order=st.sampled_from(["by time", "by tag", "shuffled", "newest first"]),
    tags=st.sampled_from([["a", "b", "c"], [3, 1, 2], ["time", "index", "T"]]),
)
def test_shared_stamps_give_the_wide_table(tmp_path_factory, seed, order, tags):
    rng = np.random.default_rng(seed)
    wide = pd.DataFrame(noise((80, 3), seed), columns=list(map(str, tags)))
    wide = wide.mask((rng.random((80, 3)) < 0.1) & (np.arange(3) != np.arange(80)[:, None] % 3))
    rows = pd.concat([rows_of(tag, 60 * wide.index, wide[tag]) for tag in wide]).dropna()
    rows = {
        "by time": rows.sort_values("time"),
        "by tag": rows,
        "shuffled": rows.sample(frac=1, random_state=seed),
        "newest first": rows[::-1],
    }[order]
    rows.to_csv(path := tmp_path_factory.mktemp("tags") / "a.csv", index=False)
    assert_array_equal(read(path)[wide.columns], wide)
    with pytest.raises(Question) as asked:
        read_series(path)
    assert asked.value.answers[0] == {"channel_column": "tag"}


def test_influx():
    X, _ = read_series(PLANT / "influx.csv", channel_column="_field")
    assert (X.channels, X.shape, X.rate, X[0][0, 1]) == (["temp"], (1, 1, 300), 0.1, -0.527)


def test_staggered_polls_go_to_their_nearest_steps():
    steps = np.arange(100)
    save(rows_of("a", 10 * steps, noise(100)), rows_of("b", 10 * steps + 2 + noise(100) / 2, steps))
    with pytest.warns(ReadingWarning, match="a step every 10 seconds"):
        frame = read()
    assert_array_equal(frame.T, [noise(100), steps])
    assert frame.index[-1] == START + pd.Timedelta(seconds=990)


def test_a_slow_tag_is_held_until_it_is_overdue():
    save(rows_of("quick", range(100), noise(100)), rows_of("slow", [3, 13, 23, 33], [1, 2, 3, 4]))
    with pytest.warns(ReadingWarning, match="'slow' are held"):
        slow = read().slow.to_numpy()
    assert_array_equal(slow, [1] * 13 + [2] * 10 + [3] * 10 + [4] * 16 + [np.nan] * 51)


def test_a_tag_on_change_gets_a_question_and_is_then_held():
    valve = rows_of("valve", [0, 17.2, 20, 71], ["OFF", "ON", "OFF", "ON"])
    save(rows_of("temp", range(100), [f"{value} °C" for value in noise(100)]), valve)
    with pytest.raises(Question, match=r"'valve' have uneven times.*--resample 1") as asked:
        read()
    frame = read(**asked.value.answers[0])
    assert_array_equal(frame.T, [noise(100), [0] * 17 + [1] * 3 + [0] * 51 + [1] * 29])
    assert_allclose(read(resample=0.1).temp.iloc[1], noise(100)[5:15].mean())


@pytest.mark.parametrize(
    ("good", "bad", "missing"),
    [("Good", "Bad", ()), ("OK", "Comm Fail", ()), (192, 0, ()), (0, 1, ["quality=1"])],
)
def test_bad_readings_are_missing(good, bad, missing):
    quality = np.where(np.arange(50) < 30, bad, good)
    save(*(rows_of(tag, range(50), np.arange(50) % 4, quality=quality, unit="bar") for tag in "ab"))
    if missing:
        with pytest.raises(Question, match="--missing quality="):
            read()
    with pytest.warns(ReadingWarning, match="60 readings are marked"):
        assert read(missing=missing).a.isna().tolist() == [True] * 30 + [False] * 20


def test_a_brief_change_shows_and_a_schedule_is_no_poll():
    setting = rows_of("set", [0, 20.1, 20.2], [50, 60, 52])
    valve = rows_of("valve", [0, 20, 40], ["ON", "OFF", "ON"])
    save(rows_of("a", range(99), noise(99)), setting, valve)
    frame = read(resample=1)
    assert (frame.set.iloc[19:22].tolist(), frame.valve.iloc[-1]) == ([50, 60, 52], 1)


@pytest.mark.filterwarnings("ignore:The clock restarts")
@pytest.mark.parametrize("is_by_tag", [False, True])
@pytest.mark.parametrize("later", ["0h", "53h"])
def test_an_hour_that_repeats_is_read_twice(is_by_tag, later):
    times = pd.date_range("2024-10-26 20:00", periods=100, freq="5min", tz="CET").tz_localize(None)
    times += pd.Timedelta(later)
    rows = pd.DataFrame({"time": times.repeat(2), "tag": ["a", "b"] * 100, "value": noise(200)})
    (rows.sort_values("tag", kind="stable") if is_by_tag else rows).to_csv("a.csv", index=False)
    assert_array_equal(read().to_numpy().ravel(), noise(200))


def test_hosts_whose_stamps_differ_are_recordings():
    save(*(rows_of("a", np.arange(50) * 60 + n, noise(50), host=f"h{n}") for n in (0, 2)))
    with pytest.raises(Question) as asked:
        read()
    assert asked.value.answers[0] == {"id_column": "host"}


def test_tags_may_be_labels_or_left_out():
    mode, note = rows_of("mode", [0, 30.5], ["idle", "run"]), rows_of("note", [5, 9], ["x", "y"])
    save(rows_of("a", range(50), noise(50)), mode, note, rows_of("lab", [9, 20.2], [0.5, 0.7]))
    with pytest.raises(Question, match="--ignore-column mode --ignore-column note"):
        read()
    frame = read(label_column="mode", ignore_columns=["note", "lab"])
    assert (list(frame), frame.y.tolist()) == (["a", "y"], ["idle"] * 31 + ["run"] * 19)
    lab = read(label_column="lab", ignore_columns=["note", "mode"]).y.reset_index(drop=True)
    assert lab.dropna().astype(float).to_dict() == {9: 0.5, 20: 0.7}


def test_machines_are_recordings_and_never_mixed():
    parts = [
        rows_of(tag, range(30), noise(30, seed), machine=f"m{seed // 2}")
        for seed, tag in enumerate("abab")
    ]
    save(*parts)
    with pytest.raises(Question, match="--id-column machine"):
        read()
    with pytest.raises(ValueError, match="two values at one time"):
        read(ignore_columns="machine")
    X, _ = read_series("a.csv", channel_column="tag", id_column="machine")
    assert_array_equal(np.reshape(X, (4, 30)), [noise(30, seed) for seed in range(4)])


def test_several_columns_of_values_are_several_channels():
    frame = pd.concat(
        [rows_of(tag, range(30), noise(30), y=noise(30, 1)) for tag in ("acc", "gyr")]
    )
    save(frame.rename(columns={"value": "x"}))
    assert list(read()) == ["acc x", "acc y", "gyr x", "gyr y"]


def test_a_restart_and_too_many_tags_are_refused():
    millis = np.tile(np.arange(50), 2).repeat(2) * 20
    pd.DataFrame({"ms": millis, "tag": ["a", "b"] * 100, "v": noise(200)}).to_csv(
        "a.csv", index=False
    )
    with pytest.raises(ValueError, match="line 102: the clock starts again"):
        read()
    save(rows_of([f"t{number}" for number in range(10_001)], np.zeros(10_001), 0.5))
    with pytest.raises(ValueError, match="tags is 10,001, beyond the limit"):
        read()


def test_entities_are_watched_one_by_one(run):
    run(f"fit {PLANT}/entities_train.csv --channel-column entity_id {DETECTOR}")
    alarms = pd.read_csv(io.StringIO(run(f"predict m.npz {PLANT}/entities_new.csv").out))
    assert alarms.channel[alarms.score > 1.5].tolist() == ["sensor.fridge"]


def live(run, monkeypatch, name, status=0, options=""):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(name).read_bytes())))
    return run(f"predict m.npz - {options}", status)


def plant(seed, n=300, jitter=0.0, on_change=False):
    rng = np.random.default_rng(seed)
    parts = [
        rows_of("flow", np.arange(n) * 10, noise(n, seed)),
        rows_of(
            "temp",
            np.arange(n) * 10 + jitter * rng.random(n),
            [f"{v} °C" for v in noise(n, seed + 9)],
        ),
        rows_of("slow", np.arange(40, 10 * n, 100), noise(n // 10, seed + 5)),
    ]
    if on_change:
        changes = np.sort(np.append(0, rng.uniform(0, 10 * n, 19)))
        parts.append(rows_of("valve", changes, ["ON", "OFF"] * 10))
    return parts


@given(
    seed=st.integers(0, 99),
    jitter=st.sampled_from([0, 3]),
    on_change=st.booleans(),
    block=st.integers(1, 90),
)
def test_tags_are_the_same_live(tmp_path_factory, seed, jitter, on_change, block):
    path = save(
        *plant(seed, 100, jitter, on_change), name=tmp_path_factory.mktemp("live") / "a.csv"
    )
    trained = read_file(
        path, FileOptions(channel_column="tag", resample=0.1 if on_change else None)
    )
    layout = Layout.from_json(json.loads(json.dumps(trained.X.reading)))
    expected = Expected(names=trained.X.channels, n_channels=trained.X.n_channels, layout=layout)
    lines = path.read_text("utf-8").splitlines()
    blocks = (lines[first : first + block] for first in range(0, len(lines), block))
    parts = list(LiveRows(blocks, FileOptions(), expected))
    assert_allclose(np.hstack([part.values for part in parts]), trained.X[0])
    times = np.concatenate([part.clock.stamps.times for part in parts])
    assert_allclose(times, trained.X[0].clock.stamps.times, rtol=0, atol=1e-3)


@pytest.mark.parametrize("form", ["csv", "no header", "json"])
def test_a_tag_that_stops_is_an_alarm(run, monkeypatch, form):
    save(*plant(0, 1000, jitter=3))
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    flow, *others = plant(1, jitter=3)
    rows = pd.concat([flow[:200], *others, rows_of("new", [50], [1])]).sort_values("time")
    if form == "json":
        rows.to_json("b", orient="records", lines=True, date_format="iso")
    else:
        rows.to_csv("b", index=False, header=form == "csv")
    for printed in run("predict m.npz b"), live(run, monkeypatch, "b"):
        assert "200,300,2.0,flow,missing" in printed.out
        assert "'new'" in printed.err


def test_a_stream_needs_its_tags_in_order_of_time(run, monkeypatch):
    save(*plant(0), by="tag")
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    assert "in order of time" in live(run, monkeypatch, "a.csv", 1).err


@pytest.mark.parametrize("change", [{"quality": "Bad"}, {"machine": "B"}, {"unit": "kPa"}])
def test_a_row_that_is_described_otherwise_is_no_reading(run, monkeypatch, change):
    usual = {"quality": "Good", "machine": "A", "unit": "bar"}
    rows = pd.concat([rows_of(tag, range(400), noise(400), **usual) for tag in "ab"])
    save(rows)
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    ((column, word),) = change.items()
    rows.loc[(rows.tag == "a") & (rows.index >= 300), column] = word
    printed = live(run, monkeypatch, save(rows, name="b.csv"))
    assert "300,400,2.0,a,missing" in printed.out
    assert word in printed.err


def test_a_steady_tag_that_never_repeats_is_averaged():
    save(rows_of("a", range(100), np.arange(100) % 7), rows_of("b", range(100), noise(100)))
    assert read(resample=0.1).a.iloc[1] == np.mean(np.arange(5, 15) % 7)


def test_a_regressors_whole_numbers_are_not_held(run):
    lab = rows_of("lab", range(40, 400, 40), np.arange(9) % 4)
    save(rows_of("a", range(400), noise(400)), lab)
    command = "inspect a.csv --channel-column tag --label-column lab"
    assert "lasts until the next" in run(command).err
    assert "lasts until the next" not in run(f"{command} --model word-regressor").err


@pytest.mark.parametrize("odd", [0, 2])
def test_each_file_of_a_folder_is_judged_by_its_own_rows(odd):
    Path("days").mkdir()
    for day in range(3):
        seconds = range(0, 100, 1 if day == odd else 5)
        parts = [rows_of("a", range(100), noise(100)), rows_of("b", seconds, noise(len(seconds)))]
        save(*parts, *[rows_of("c", range(100), noise(100))] * (day == 1), name=f"days/{day}.csv")
    with pytest.warns(ReadingWarning, match="'c' have no rows in some files"):
        X, _ = read_series("days", channel_column="tag")
    assert np.isnan(X).mean(axis=2).tolist() == [[0, 0, 1], [0, 0, 0], [0, 0, 1]]
    assert read_series("days", channel_column="tag", ignore_columns="c")[0].channels == ["a", "b"]


@pytest.mark.parametrize(
    ("heading", "good", "bad"), [("OPCQuality", 192, 24), ("Flag", "", "E"), ("code", 5, 6)]
)
def test_other_marks_of_quality(heading, good, bad):
    save(rows_of("a", range(50), noise(50), **{heading: [good] * 49 + [bad]}))
    assert read(missing="code=6").a.isna().tolist() == [False] * 49 + [True]


def test_a_model_refuses_another_unit_in_a_column(run):
    save(rows_of("a", range(200), noise(200), EngUnits="degC"))
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    save(rows_of("a", range(200), noise(200), EngUnits="degF"))
    assert "in 'degF' here" in run("predict m.npz a.csv", 1).err


def test_an_empty_quality_is_bad_unless_a_tag_has_none():
    marks = np.where(np.arange(50) == 7, "", "Good")
    save(rows_of("a", range(50), noise(50), quality=marks))
    with pytest.warns(ReadingWarning, match="1 readings are marked"):
        assert np.flatnonzero(read().a.isna()).tolist() == [7]
    save(*(rows_of(tag, range(50), noise(50), quality=tag[1:]) for tag in ("aGood", "b")))
    assert read().notna().all(axis=None)


def test_numbered_machines_are_offered_as_ids():
    save(*(rows_of("a", range(50), noise(50) + line, line=line) for line in (1, 2)))
    with pytest.raises(Question) as asked:
        read()
    assert asked.value.answers[0] == {"id_column": "line"}


def test_a_slower_export_is_resampled_as_advised(run, monkeypatch):
    save(*(rows_of(tag, np.arange(300) * 10, noise(300)) for tag in "ab"))
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    save(*(rows_of(tag, np.arange(100) * 30, noise(100)) for tag in "ab"))
    assert "--resample 0.1" in run("predict m.npz a.csv", 1).err
    out, err = run("predict m.npz a.csv --resample 0.1")
    assert ("missing" in out, "another rate than in training" in err) == (False, True)
    out, err = live(run, monkeypatch, "a.csv", options="--resample 0.1")
    assert ("missing" in out, "another rate than in training" in err) == (False, True)


@pytest.mark.parametrize(("start", "step"), [("2024-03-14", 1440), ("2024-10-27 01:00", 50)])
@given(seed=st.integers(0, 1000), n_appended=st.integers(1, 3))
def test_tags_may_be_appended_to_others(start, step, seed, n_appended):
    times = pd.date_range(start, periods=60, freq=f"{step}s")
    values = np.random.default_rng(seed).normal(size=(4, 60)).round(3)
    parts = [pd.DataFrame({"time": times, "tag": f"t{n}", "value": values[n]}) for n in range(4)]
    mixed = pd.concat(parts[n_appended:]).sort_values("time", kind="stable")
    pd.concat([mixed, *parts[:n_appended]]).to_csv("a.csv", index=False)
    assert_array_equal(read().sort_index(axis=1).T, values)


def test_labels_may_be_appended():
    rows = [rows_of(tag, range(3000), noise(3000)) for tag in "ab"]
    rows = pd.concat([rows_of("mode", [0], ["ok"]), *rows]).sort_values("time", kind="stable")
    pd.concat([rows, rows_of("mode", [1000, 1800], ["leak", "ok"])]).to_csv("a.csv", index=False)
    with pytest.warns(ReadingWarning, match="lasts until the next"):
        assert np.flatnonzero(read(label_column="mode").y == "leak").tolist() == [
            *range(1000, 1800)
        ]


@pytest.mark.parametrize("direction", [1, -1])
def test_each_tag_counts_its_own_midnight(direction):
    times = pd.date_range("23:00", periods=120, freq="min").strftime("%H:%M:%S")
    parts = [pd.DataFrame({"time": times, "tag": tag, "value": noise(120)}) for tag in "abc"]
    pd.concat([*parts[:2], parts[2][70:]])[::direction].to_csv("a.csv", index=False)
    frame = read()
    assert_array_equal(frame.b, noise(120))
    assert_array_equal(frame.c[70:], noise(120)[70:])


def test_a_gateways_q_is_a_quality(run):
    save(rows_of("a", range(300), noise(300), q=True))
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    save(rows_of("a", range(300), noise(300), q=np.arange(300) < 200))
    assert "missing" in run("predict m.npz a.csv").out


def test_a_set_point_that_is_logged_in_bursts_is_held():
    seconds = np.r_[0:20, 700:720, 1500:1520]
    save(rows_of("a", range(2000), noise(2000)), rows_of("set", seconds, np.arange(60.0)))
    with pytest.raises(Question, match="logged on change"):
        read()
    assert read(resample=1).set.iloc[[500, 1999]].tolist() == [19, 59]


def test_changes_within_a_second_keep_their_order_in_a_reversed_file():
    pump = rows_of("pump", [0, 20, 20, 70], ["OFF", "ON", "OFF", "ON"])
    save(rows_of("a", range(100), noise(100)), pump)
    forward = read(resample=1).pump
    pd.read_csv("a.csv")[::-1].to_csv("a.csv", index=False)
    assert_array_equal(read(resample=1).pump, forward)
    assert not forward.iloc[21:70].any()


def test_an_old_opening_value_invents_no_steps(run, monkeypatch):
    pump = rows_of("pump", [-30_000, -21_603, 500, 1700, 2100], ["OFF", "ON", "OFF", "ON", "OFF"])
    save(rows_of("a", np.arange(300) * 10, noise(300)), pump)
    frame = read(resample=0.1)
    assert_array_equal(frame.a, noise(300))
    assert (frame.index[0], frame.pump.iloc[:51].tolist()) == (START, [1] * 50 + [0])
    run(f"fit a.csv --channel-column tag --resample 0.1 {DETECTOR}")
    assert len(live(run, monkeypatch, "a.csv").out.splitlines()) == 1


@pytest.mark.filterwarnings("ignore:Each label")
def test_a_label_between_two_steps_is_told_of():
    modes = rows_of("mode", [0, 605, 625, 1800], ["idle", "trip", "idle", "run"])
    save(rows_of("a", np.arange(50) * 60, noise(50)), modes)
    with pytest.warns(ReadingWarning, match="'trip' last under a step"):
        read(label_column="mode")


@pytest.mark.parametrize("period", [15, 120])
def test_polled_tags_at_another_rate_are_told_of(period, run, monkeypatch):
    save(*(rows_of(tag, np.arange(200) * 60 + 7 * n, noise(200)) for n, tag in enumerate("ab")))
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    save(*(rows_of(tag, np.arange(200) * period + 7 * n, noise(200)) for n, tag in enumerate("ab")))
    assert "--resample 0.01666" in run("predict m.npz a.csv", 1).err
    assert "another rate than in training" in live(run, monkeypatch, "a.csv").err


@pytest.mark.parametrize("unit", ["", " rpm"])
def test_live_thousands_are_not_taken_for_ones(unit, run, monkeypatch):
    values = np.array([f"{900 + 10 * value:.0f}{unit}" for value in noise(300)], object)
    pd.DataFrame({"a": values, "b": noise(300, 1)}).to_csv("a.csv", index_label="time", sep=";")
    run(f"fit a.csv {DETECTOR}")
    values[200:220] = f"1.195{unit}"
    pd.DataFrame({"a": values, "b": noise(300, 1)}).to_csv("a.csv", index_label="time", sep=";")
    out, err = live(run, monkeypatch, "a.csv")
    assert ("missing" in out, "level 1.19" in out, "thousands" in err) == (True, False, True)


def test_a_row_of_a_few_units_counts_live_too(run, monkeypatch):
    rows = "".join(f"{n},{a},{b},{a * b}\n" for n, (a, b) in enumerate(noise(400).reshape(-1, 2)))
    for name, unit in (("a.csv", "degC"), ("b.csv", "degF")):
        Path(name).write_text(f"time,a,b,c\n,{unit},m3/h,\n{rows}")
    run(f"fit a.csv {DETECTOR}")
    assert "'degF' here" in live(run, monkeypatch, "b.csv", 1).err


@pytest.mark.filterwarnings("ignore:50 readings are marked")
def test_a_q_of_opc_codes_is_a_quality():
    save(rows_of("a", range(50), noise(50), q=192), rows_of("b", range(50), 0, q=24))
    assert read().b.isna().all()


def test_stamps_that_are_no_longer_shared_are_told_of(run, monkeypatch):
    save(*(rows_of(tag, np.arange(200) * 10, noise(200)) for tag in "ab"))
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    save(*(rows_of(tag, np.arange(200) * 10 + 3 * n, noise(200)) for n, tag in enumerate("ab")))
    assert "no longer share" in run("predict m.npz a.csv").err
    out, err = live(run, monkeypatch, "a.csv")
    assert (len(out.splitlines()), "no longer share" in err) == (1, True)


def test_live_rows_that_come_after_their_step_are_told_of(run, monkeypatch):
    rows = pd.concat(rows_of(tag, np.arange(200) * 60, noise(200)) for tag in "ab")
    save(rows)
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    rows.iloc[np.argsort(rows.index // 4, kind="stable")].to_csv("a.csv", index=False)
    assert "comes out of order" in live(run, monkeypatch, "a.csv").err
    save(rows, rows_of("a", [6000], [9.0]))
    assert "two values at one time" in live(run, monkeypatch, "a.csv").err


def test_a_column_of_unchanging_tags_is_kept():
    flow = rows_of("flow", range(50), noise(50)).rename(columns={"value": "floatvalue"})
    save(flow, rows_of("trip", range(50), 0).rename(columns={"value": "intvalue"}))
    assert (read()["trip intvalue"] == 0).all()
    trained = read_file("a.csv", FileOptions(channel_column="tag"))
    assert trained.X.channels == ["flow floatvalue", "trip intvalue"]
    with warnings.catch_warnings(action="error"):
        assert_array_equal(read_live(trained), trained.X[0])


def test_live_messages_of_one_time_are_refused_by_their_cause(run, monkeypatch):
    values = {"a": noise(200), "b": noise(200, 1)}
    lines = (json.dumps({"time": n, key: values[key][n]}) for n in range(200) for key in values)
    Path("a.jsonl").write_text("\n".join(lines))
    run(f"fit a.jsonl {DETECTOR}")
    assert "send them in one object" in live(run, monkeypatch, "a.jsonl", 1).err


def test_a_brief_change_shows_in_a_tag_that_seemed_polled_slowly(run):
    polled = rows_of("a", np.arange(600) * 10, noise(600))
    save(polled, rows_of("set", np.arange(6) * 1000, [50, 51, 51, 50, 51, 50]))
    run(f"fit a.csv --channel-column tag --resample 0.1 --limit set=:80 {DETECTOR}")
    save(polled, rows_of("set", [0, 501, 503], [50, 100, 50]))
    assert "level 100, over the limit" in run("predict m.npz a.csv").out


def test_live_a_sensors_word_is_no_state_and_a_constant_column_is_watched(run, monkeypatch):
    rows = rows_of("a", range(300), 60 + noise(300), leak=False).astype({"value": object})
    save(rows)
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    rows.loc[100:120, "value"], rows.loc[200:220, "leak"] = "OPEN", True
    save(rows)
    out, err = live(run, monkeypatch, "a.csv")
    assert ("missing" in out, "level 1" in out, "'True' in column 'leak'" in err) == (
        True,
        False,
        True,
    )


def test_one_tag_at_another_rate_is_told_of(run, monkeypatch):
    quick = rows_of("a", np.arange(300) * 60, noise(300))
    save(quick, rows_of("p", np.arange(30) * 600, noise(30)))
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    save(quick, rows_of("p", np.arange(300) * 60, noise(300, 1)))
    assert "another rate" in run("predict m.npz a.csv").err
    assert "another rate" in live(run, monkeypatch, "a.csv").err


def test_a_label_of_one_tag_is_not_overwritten():
    labels = np.where(np.arange(100) // 20 == 2, "fault", "ok")
    save(
        rows_of("a", range(100), noise(100), label=labels), rows_of("b", range(100), 1, label="ok")
    )
    with pytest.raises(ValueError, match="different labels"):
        read()
    save(*(rows_of(tag, range(100), noise(100), label=labels) for tag in "ab"))
    assert read().y.tolist() == labels.tolist()


def test_a_late_key_is_a_known_quality_or_is_told_of(run, monkeypatch):
    def write(name, bad_rows):
        rows = [{"time": n, "tag": "a", "value": value} for n, value in enumerate(noise(300))]
        marked = (row | {"quality": "Bad"} if row["time"] in bad_rows else row for row in rows)
        Path(name).write_text("\n".join(map(json.dumps, marked)))

    write("b.jsonl", range(200, 230))
    write("a.jsonl", ())
    run(f"fit a.jsonl --channel-column tag {DETECTOR}")
    assert "the key 'quality'" in live(run, monkeypatch, "b.jsonl").err
    write("a.jsonl", [50])
    run(f"fit a.jsonl --channel-column tag {DETECTOR}")
    assert "missing" in live(run, monkeypatch, "b.jsonl").out


@pytest.mark.filterwarnings("ignore:The tags 'trip' are missing")
def test_a_tags_first_pulse_shows():
    trip = rows_of("trip", [125, 132, 425, 432], ["ON", "OFF"] * 2)
    save(rows_of("a", np.arange(50) * 60, noise(50)), trip)
    assert np.flatnonzero(read(resample=1 / 60).trip == 1).tolist() == [2, 7]


def test_a_known_tag_may_change_its_letter_case(run):
    save(*plant(0))
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    flow, *others = plant(1)
    flow.loc[200:210, "value"] = 99
    as_usual = run(f"predict m.npz {save(flow, *others)}").out
    flow.loc[150:, "tag"] = "FLOW"
    assert "level 99" in as_usual
    assert run(f"predict m.npz {save(flow, *others)}").out == as_usual


@pytest.mark.parametrize("name", ["m{}", "{}"])
def test_machines_in_blocks_of_rows_are_likelier_ids_than_notes(name):
    seconds = 10 * np.arange(200)
    parts = [rows_of("a", seconds + n, noise(200, n), host=name.format(n)) for n in (0, 3)]
    with pytest.raises(Question) as asked:
        read(save(*parts, by="host"))
    assert asked.value.answers[0] == {"id_column": "host"}


@pytest.mark.filterwarnings("ignore::tsdiscrim.ReadingWarning")
def test_a_tag_that_begins_after_midnight_is_put_on_the_second_day():
    minutes = np.arange(8 * 60, 30 * 60)
    parts = rows_of("a", 60 * minutes, minutes), rows_of("b", 60 * minutes, minutes)[990:]
    pd.concat(parts).to_csv("a.csv", index=False, date_format="%H:%M:%S")
    x = read()
    assert_array_equal(x.a, minutes)
    assert_array_equal(x.b[990:], minutes[990:])


def test_a_live_row_with_a_remark_that_its_tag_never_had_is_left_out(run, monkeypatch):
    save(rows_of("a", range(300), noise(300), error=""))
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    is_bad = np.arange(300) == 200
    save(rows_of("a", range(300), noise(300) + 99 * is_bad, error=np.where(is_bad, "timeout", "")))
    printed = live(run, monkeypatch, "a.csv")
    assert "'timeout'" in printed.err
    assert "level" not in printed.out


@pytest.mark.filterwarnings("ignore::tsdiscrim.ReadingWarning")
@pytest.mark.parametrize("minutes", [(22, 41, 93), (20, 41, 60), (50, 95, 151, 330), (31, 60)])
def test_a_few_changes_are_held_to_the_end(minutes):
    changes = rows_of("set", 60 * np.array([0, *minutes]), noise(len(minutes) + 1))
    save(rows_of("a", 60 * np.arange(400), noise(400)), changes)
    assert read(resample=1 / 60)["set"].notna().all()


@pytest.mark.filterwarnings("ignore::tsdiscrim.ReadingWarning")
def test_a_tag_of_labels_may_be_in_any_column_of_values():
    floats = rows_of("a", range(60), noise(60)).rename(columns={"value": "floatvalue"})
    modes = rows_of("mode", [0, 30], ["1", "2"]).rename(columns={"value": "intvalue"})
    save(floats, modes)
    assert read(label_column="mode").y.tolist() == [1] * 30 + [2] * 30


@pytest.mark.parametrize("slow_step", [2, 5])
def test_the_quickest_tag_may_fall_silent(run, monkeypatch, slow_step):
    quick = rows_of("a", 60 * np.arange(600), noise(600))
    slow = rows_of("b", 60 * np.arange(0, 600, slow_step), noise(600 // slow_step, 1))
    run(f"fit {save(quick, slow)} --channel-column tag {DETECTOR}")
    save(quick.drop(range(300, 400)), slow)
    for printed in (run("predict m.npz a.csv"), live(run, monkeypatch, "a.csv")):
        alarms = pd.read_csv(io.StringIO(printed.out)).dropna(subset="stop")
        assert alarms[["channel", "reason", "stop"]].to_numpy().tolist() == [["a", "missing", 400]]


def test_a_column_headed_label_may_hold_the_tags():
    parts = (rows_of(tag, 3600 * np.arange(90), noise(90)) for tag in ("Heart Rate", "Temp"))
    save(*(part.rename(columns={"tag": "label"}) for part in parts))
    with pytest.raises(Question) as asked:
        read_series("a.csv")
    assert asked.value.answers[0] == {"channel_column": "label"}
    assert read_series("a.csv", channel_column="label")[0].channels == ["Heart Rate", "Temp"]


def test_a_remark_that_only_tells_of_faults_marks_bad_readings():
    save(rows_of("a", range(50), noise(50), remark=[""] * 49 + ["BadNoCommunication"]))
    with pytest.warns(ReadingWarning, match="1 readings are marked"):
        assert read().a.isna().tolist() == [False] * 49 + [True]


@pytest.mark.parametrize("lag", [-0.02, 0.02, 4])
def test_a_label_goes_to_the_nearest_step(lag):
    seconds = 10 * np.arange(1, 60)
    save(rows_of("x", seconds, noise(59)), rows_of("lab", seconds + lag, noise(59)))
    frame = read(label_column="lab")
    assert_array_equal(frame.y, frame.x)


@pytest.mark.filterwarnings("ignore::tsdiscrim.ReadingWarning")
def test_summer_time_may_end_among_rows_with_the_newest_first():
    times = pd.date_range("2024-10-27", periods=300, freq="min", tz="Europe/Berlin").tz_localize(
        None
    )
    rows = pd.DataFrame({"time": times.repeat(2), "tag": ["a", "b"] * 300, "value": noise(600)})
    rows[::-1].to_csv("a.csv", index=False)
    assert_array_equal(read()[["a", "b"]], noise(600).reshape(300, 2))


@pytest.mark.parametrize(("heading", "old", "new"), [("UoM", "bar", "psi"), ("dim", "°C", "°F")])
def test_more_columns_of_units(run, heading, old, new):
    save(rows_of("a", range(200), noise(200), **{heading: old}))
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    save(rows_of("a", range(200), noise(200), **{heading: new}))
    assert f"was in {old!r}" in run("predict m.npz a.csv", 1).err


def test_a_tag_without_any_value_is_told_of():
    save(rows_of("a", range(50), noise(50)), rows_of("pump", range(50), np.nan, text="ON"))
    with pytest.warns(ReadingWarning, match="'pump' have rows, but no value"):
        read(ignore_columns="text")


def test_a_tag_that_loses_every_second_row_is_often_missing(run):
    a, b = (rows_of(tag, 60 * np.arange(600), noise(600, n)) for n, tag in enumerate("ab"))
    run(f"fit {save(a, b)} --channel-column tag {DETECTOR}")
    assert "often missing" in run(f"predict m.npz {save(a, b.drop(range(101, 600, 2)))}").out


@pytest.mark.parametrize("heading", ["sensor", "node"])
def test_numbered_sensors_that_take_turns_get_a_question(heading):
    rows = rows_of([101, 102] * 50, 30 * np.arange(100), noise(100) + [50, 5] * 50)
    with pytest.raises(Question) as asked:
        read_series(save(rows.rename(columns={"tag": heading})))
    assert asked.value.answers[0] == {"channel_column": heading}


def test_a_tags_thousands_are_not_taken_for_ones():
    rows_of("kW", range(90), ["1,002", "997", "1,012"] * 30).to_csv("a.csv", sep=";", index=False)
    with pytest.raises(ValueError, match="line 2, column 'kW': '1,002' seems to have a thousands"):
        read()


@pytest.mark.parametrize("heading", ["storetime", "ServerTimestamp", "inserted_at"])
def test_the_time_of_measuring_beats_that_of_storing(heading):
    rows = pd.concat(rows_of(tag, 60 * np.arange(80), noise(80)) for tag in "ab")
    delays = pd.to_timedelta(np.random.default_rng(0).integers(1, 300, 160), "s")
    rows.insert(0, heading, rows.time + delays)
    assert_array_equal(read(save(rows)).a, noise(80))


def test_many_changes_before_the_polled_tags_are_told_of(run, monkeypatch):
    run(f"fit {save(*plant(0, on_change=True))} --channel-column tag --resample 0.1 {DETECTOR}")
    save(*plant(1), rows_of("valve", -17 * np.arange(1, 25) ** 1.5, ["ON", "OFF"] * 12))
    for printed in (run("predict m.npz a.csv"), live(run, monkeypatch, "a.csv")):
        assert "before the polled tags begin" in printed.err


def test_milliseconds_beside_tags_are_not_advised_as_ids():
    save(rows_of("a", np.arange(100) // 2, noise(100), Millitm=[0, 500] * 50))
    with pytest.raises(Question, match="'Millitm' seems to be a part of the clock"):
        read()


def read_live(trained, name="a.csv", block=1):
    lines = Path(name).read_text().splitlines()
    blocks = (lines[first : first + block] for first in range(0, len(lines), block))
    names = trained.X.channels
    expected = Expected(names=names, n_channels=len(names), layout=trained.layout)
    return np.hstack([part.values for part in LiveRows(blocks, FileOptions(), expected)])


@pytest.mark.filterwarnings("ignore:Time has a gap")
@pytest.mark.parametrize("block", [1, 1000])
def test_a_slow_tag_is_not_missing_after_a_gap(block):
    rows = pd.concat(
        [rows_of("quick", range(400), noise(400)), rows_of("slow", range(9, 400, 10), noise(40))]
    )
    save(rows[~(rows.time - START).dt.total_seconds().between(100, 199)])
    with pytest.warns(ReadingWarning, match="'slow' also stands for up to 9 steps before it"):
        trained = read_file("a.csv", FileOptions(channel_column="tag"))
    assert_array_equal(trained.X[0][1, 100:119], noise(40)[20])
    with pytest.warns(ReadingWarning, match="'slow' has its first reading, which also stands"):
        assert_array_equal(read_live(trained, block=block), trained.X[0])


def test_a_poll_that_seldom_runs_into_the_next_second_is_one_step():
    seconds = 60 * np.arange(200)
    save(rows_of("a", seconds, noise(200)), rows_of("b", seconds, noise(200, 1)))
    trained = read_file("a.csv", FileOptions(channel_column="tag"))
    late = seconds + (np.arange(200) % 40 == 30)
    save(rows_of("a", seconds, noise(200)), rows_of("b", late, noise(200, 1)))
    assert_array_equal(read().T, trained.X[0])
    with pytest.warns(ReadingWarning, match="no longer share"):
        assert_array_equal(read_live(trained), trained.X[0])


@pytest.mark.parametrize("extras", [[6010], [6050], [6005, 6010, 6035, 6040]])
@pytest.mark.parametrize("block", [1, 7])
def test_extra_readings_are_no_steps_live_either(extras, block):
    polls = [rows_of(tag, 60 * np.arange(200), noise(200)) for tag in "ab"]
    trained = read_file(save(*polls), FileOptions(channel_column="tag"))
    save(*polls, rows_of("a", extras, 2.0))
    with pytest.warns(ReadingWarning, match="no longer share"):
        assert_allclose(read_live(trained, block=block), read().T)


def test_an_extra_reading_is_no_step():
    seconds = 60 * np.arange(200)
    extra = rows_of("a", [6010], [noise(200)[100] + 2])
    save(rows_of("a", seconds, noise(200)), rows_of("b", seconds, noise(200, 1)), extra)
    assert_allclose(read().T, [noise(200) + (seconds == 6000), noise(200, 1)])


def test_a_dead_band_is_told_from_lost_readings():
    level = np.random.default_rng(0).normal(size=600).cumsum().round(2)
    kept = [0]
    for step in range(600):
        if abs(level[step] - level[kept[-1]]) > 0.25:
            kept.append(step)
    save(rows_of("a", range(600), noise(600)), rows_of("level", kept, level[kept]))
    with pytest.raises(Question, match="'level' have uneven times"):
        read()
    assert_allclose(read(resample=1).level, level, atol=0.25)
    save(rows_of("a", range(600), noise(600)), rows_of("level", kept, level[: len(kept)]))
    assert read().level.isna().sum() == 600 - len(kept)


def test_the_commands_name_what_they_leave_out(run):
    save(rows_of("a", range(50), noise(50), zone="CET", unit="bar", note="new"))
    out = run("inspect a.csv --channel-column tag --ignore-column note").out
    assert out.splitlines()[0].endswith("; left out: column 'zone'")
    rows_of("a", range(50), noise(50), seq=range(50)).drop(columns="tag").to_csv(
        "b.csv", index=False
    )
    assert run("inspect b.csv").out.splitlines()[0].endswith("; left out: column 'seq'")


def test_a_field_that_has_not_changed_yet_gets_a_question():
    save(rows_of("pump", range(50), noise(50), trips=0).rename(columns={"value": "flow"}))
    with pytest.raises(Question, match="'trips' are constant") as asked:
        read()
    assert list(read(**asked.value.answers[0])) == ["pump flow", "pump trips"]
    assert list(read(**asked.value.answers[1])) == ["pump"]


@pytest.mark.parametrize("good", [True, 192])
def test_a_gateways_ids_get_a_question(run, good):
    rows = [
        {"id": tag, "v": value, "q": good, "t": 1_710_000_000_000 + 1000 * step}
        for step, values in enumerate(noise((200, 2)))
        for tag, value in zip("ab", values, strict=True)
    ]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert "Say --channel-column id, or --id-column id" in run(f"fit a.jsonl {DETECTOR}", 1).err
    assert_array_equal(read_series("a.jsonl", channel_column="id")[0][0], noise((200, 2)).T)


@pytest.mark.parametrize(
    ("start", "spell"),
    [
        ("08:00", lambda times: times - pd.to_timedelta(603 * (times.dt.hour > 12), "s")),
        ("06:00", lambda times: times.dt.strftime("%F %I:%M")),
        ("22:00", lambda times: times.dt.strftime("2024-03-14 %H:%M")),
    ],
)
@pytest.mark.parametrize("by", ["time", "tag"])
def test_a_clock_that_goes_back_is_not_sorted(start, spell, by):
    seconds = 3600 * int(start[:2]) + 60 * np.arange(720)
    rows = pd.concat(rows_of(tag, seconds, noise(720)) for tag in "ab")
    rows = rows.sort_values(by, kind="stable", ignore_index=True)
    rows.assign(time=spell(rows.time)).to_csv("a.csv", index=False)
    with pytest.raises(ValueError, match=r"line \d+: the clock goes back"):
        read()
    wide = rows[rows.tag == "a"].drop(columns="tag")
    wide.assign(time=spell(wide.time)).to_csv("a.csv", index=False)
    with warnings.catch_warnings(action="ignore"):
        assert_array_equal(read_series("a.csv")[0][0], [noise(720)])


def test_exports_may_overlap_and_be_in_any_order():
    rows = rows_of("a", 60 * np.arange(300), noise(300))
    pd.concat([rows[200:], rows[:120], rows[100:200]]).to_csv("a.csv", index=False)
    with pytest.warns(ReadingWarning, match="out of order, as at line 2, and have been sorted"):
        assert_array_equal(read().a, noise(300))
    pd.concat([rows[200:], rows[:200]]).drop(columns="tag").to_csv("a.csv", index=False)
    with pytest.warns(ReadingWarning, match="out of order, as at line 2, and have been sorted"):
        assert_array_equal(read_series("a.csv")[0][0], [noise(300)])


def test_a_lost_reading_is_missing_at_a_stated_rate_too():
    kept = np.flatnonzero(np.arange(200) % 10 < 9)
    save(rows_of("a", 60 * np.arange(200), noise(200)), rows_of("b", 60 * kept + 5, noise(180)))
    trained = read_file("a.csv", FileOptions(channel_column="tag", resample=1 / 60))
    assert_array_equal(np.flatnonzero(~np.isnan(trained.X[0][1])), kept)
    assert_array_equal(read_live(trained), trained.X[0])


@pytest.mark.filterwarnings("ignore:The tags 'trip' come at another rate")
def test_a_change_among_heartbeats_is_not_copied_backwards():
    quick = rows_of("a", 60 * np.arange(900), noise(900))
    beats = rows_of("trip", 3600 * np.arange(15), "OFF")
    trained = read_file(save(quick, beats), FileOptions(channel_column="tag"))
    save(quick[5:], beats[1:], rows_of("trip", [3000, 3120], ["ON", "OFF"]))
    later = read_file("a.csv", FileOptions(), Expected(names=["a", "trip"], layout=trained.layout))
    assert np.flatnonzero(later.X[0][1] == 1).tolist() == [45, 46]
    with pytest.warns(ReadingWarning, match="'trip' comes early"):
        read_live(trained)


@pytest.mark.parametrize(
    "marks",
    [{"state": ["Good", "Bad"]}, {"Reliability": ["Reliable", "Bad"]}, {"quality": [192, 0, 216]}],
)
def test_a_quality_may_be_headed_as_a_state_or_have_several_good_codes(marks):
    marks = {heading: np.resize(words, 60) for heading, words in marks.items()}
    save(rows_of("a", range(60), noise(60), **marks))
    with pytest.warns(ReadingWarning, match="readings are marked '(Bad|0)' in"):
        assert read().a.isna().tolist()[:3] == [False, True, False]


def test_a_litre_has_two_spellings(run):
    rows = rows_of("a", range(300), noise(300))
    run(f"fit {save(rows.assign(unit='mg/l'))} --channel-column tag {DETECTOR}")
    assert "0 alarms" in run(f"predict m.npz {save(rows.assign(unit='mg/L'))}").err


def test_tags_in_different_zones_are_refused():
    save(*(rows_of(zone[0], range(50), noise(50), timezone=zone) for zone in ("UTC", "CET")))
    with pytest.raises(ValueError, match="'timezone' has the zones 'UTC', 'CET'"):
        read()
    assert read(ignore_columns="timezone").shape == (50, 2)


def test_a_label_of_one_reading_is_not_lost():
    def flagged(delay):
        a = rows_of("a", 60 * np.arange(99), noise(99), label=np.arange(99) % 20 == 5)
        b = a.assign(tag="b", time=a.time + pd.Timedelta(delay), label=np.roll(a.label, 5))
        return save(a, b)

    with pytest.raises(ValueError, match="line 12: the tags of one time have different labels"):
        read(flagged("0s"))
    with pytest.warns(ReadingWarning, match="labels of 5 rows, such as line 12, are lost"):
        read(flagged("2s"))


def test_retained_messages_are_no_restart_but_a_clock_that_runs_on_is():
    rows = pd.read_csv(save(*(rows_of(tag, 60 * np.arange(99), noise(99)) for tag in "ab")))
    trained = read_file("a.csv", FileOptions(channel_column="tag"))
    pd.concat([rows[:100], rows[:2], rows[100:]]).to_csv("a.csv", index=False)
    with pytest.warns(ReadingWarning, match=r"At line 10[23], the tag .* steps late"):
        assert_array_equal(read_live(trained), trained.X[0])
    pd.concat([rows, rows]).to_csv("a.csv", index=False)
    with pytest.warns(ReadingWarning, match="The clock goes back at line 200"):
        assert_array_equal(read_live(trained), np.tile(trained.X[0], 2))


def test_states_may_have_a_column_of_their_own():
    door = rows_of("door", range(50), None, value_bool=np.arange(50) % 9 < 3)
    save(rows_of("a", range(50), noise(50)), door)
    assert list(read()) == ["a value", "door value_bool"]


def test_a_live_stamp_in_another_year_is_left_out():
    polls = [rows_of(tag, 60 * np.arange(99), noise(99)) for tag in "ab"]
    trained = read_file(save(*polls), FileOptions(channel_column="tag"))
    rows = pd.read_csv("a.csv")
    stray = rows[100:101].assign(time="2034-03-14 00:50:00")
    pd.concat([rows[:100], stray, rows[100:]]).to_csv("a.csv", index=False)
    with pytest.warns(ReadingWarning, match="line 102 is far ahead"):
        assert_array_equal(read_live(trained), trained.X[0])


@pytest.mark.filterwarnings("ignore:(Time has a gap|Each label)")
def test_a_measurement_in_a_gap_labels_no_step():
    polls = rows_of("a", 60 * np.append(np.arange(100), np.arange(700, 800)), noise(200))
    save(polls, rows_of("lab", [-9000, 5940, 20_000, 30_000, 42_010], [9.9, 4.1, 7.7, 8.8, 4.2]))
    with pytest.warns(ReadingWarning, match="Of the values of 'lab', 3 label no step"):
        labels = read(label_column="lab").y.dropna()
    assert labels.astype(float).tolist() == [4.1, 4.2]


def test_a_tag_of_labels_keeps_its_unit():
    lab = rows_of("lab", [10, 20, 30], [4.1, 4.2, 43.0], unit=["%", "%", "g/kg"])
    save(rows_of("a", range(50), noise(50), unit="bar"), lab)
    with pytest.raises(ValueError, match="'lab' is in 'g/kg', but was in '%'"):
        read(label_column="lab")


def test_a_link_quality_marks_no_reading():
    save(rows_of("a", range(99), noise(99), linkquality=170 + np.arange(99) * 7 % 50))
    with pytest.raises(Question, match="'linkquality' varies"):
        read()


def test_a_mark_may_later_be_saved_as_a_float(run):
    rows = rows_of("a", range(300), noise(300))
    run(f"fit {save(rows.assign(quality=0))} --channel-column tag {DETECTOR}")
    assert "0 alarms" in run(f"predict m.npz {save(rows.assign(quality=0.0))}").err


def test_a_tag_as_the_labels_leads_to_the_column_of_tags():
    save(rows_of("a", range(50), noise(50)), rows_of("lab", [10, 20], [4.1, 4.2]))
    with pytest.raises(Question, match="Say --channel-column tag"):
        read_series("a.csv", label_column="lab")


@pytest.mark.filterwarnings("ignore:The clock restarts")
def test_a_change_in_the_hour_that_repeats_goes_by_its_order_or_is_told_of():
    times = pd.date_range("2024-10-27", periods=36, freq="10min", tz="CET").tz_localize(None)

    def read_changes(steps):
        polls = pd.DataFrame({"time": times, "tag": "a", "value": noise(36)})
        changes = pd.DataFrame({"time": times[steps], "tag": "d", "value": [0, 1, 0]})
        pd.concat([polls, changes]).to_csv("a.csv", index=False)
        return np.flatnonzero(read(resample=1 / 600).d).tolist()

    assert read_changes([0, 16, 19]) == [16, 17, 18]
    with pytest.warns(ReadingWarning, match="which of the two hours"):
        assert read_changes([0, 10, 15]) == [10, 11, 12, 13, 14]


@pytest.mark.parametrize("spelling", ["{} /min", "{} mm[Hg]", "−{}"])
def test_clinical_spellings_of_values(spelling):
    values = np.abs(noise(50))
    save(rows_of("a", range(50), list(map(spelling.format, values))))
    assert_array_equal(read().a.abs(), values)


def test_open_and_closed_do_not_pass_for_on_and_off(run):
    is_on = np.arange(300) % 20 < 8
    save(rows_of("breaker", range(300), np.where(is_on, "ON", "OFF")))
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    save(rows_of("breaker", range(300), np.where(is_on, "CLOSED", "OPEN")))
    assert "'open or closed' here, but was in 'on or off'" in run("predict m.npz a.csv", 1).err


@pytest.mark.filterwarnings("ignore:The clock (restarts|goes back)")
@pytest.mark.parametrize("step", ["1min", "10min", "15min", "20min"])
def test_summer_time_ends_live_as_in_a_file(step):
    times = pd.date_range("2024-10-27 01:00", periods=200, freq=step, tz="CET").tz_localize(None)
    rows = pd.DataFrame({"time": times.repeat(2), "tag": ["a", "b"] * 200, "value": noise(400)})
    rows.to_csv("a.csv", index=False)
    trained = read_file("a.csv", FileOptions(channel_column="tag"))
    assert_array_equal(read_live(trained), noise(400).reshape(-1, 2).T)


@pytest.mark.parametrize(
    ("seconds", "values", "shown"),
    [
        ([5971, 5973, 6088], [50, 62, 45], [57, 50, 62, 45]),
        ([5972, 6028], [63, 50], [57, 63, 50, 50]),
        ([5972, 6028], [55, 50], [57, 50, 50, 50]),
    ],
)
def test_a_return_to_normal_hides_no_excursion(seconds, values, shown):
    save(rows_of("a", 60 * np.arange(200), noise(200)), rows_of("b", [0, *seconds], [57, *values]))
    trained = read_file("a.csv", FileOptions(channel_column="tag", resample=1 / 60))
    assert trained.X[0].to_numpy()[1, 99:103].tolist() == shown
    assert_array_equal(read_live(trained), trained.X[0])


@pytest.mark.filterwarnings("ignore:5 readings are marked")
def test_a_quality_in_another_language_can_be_stated():
    save(rows_of("a", range(50), noise(50), Guete=["Gut"] * 45 + ["Schlecht"] * 5))
    with pytest.raises(Question, match="--missing Guete=Schlecht"):
        read()
    assert read(missing="Guete=Schlecht").a.isna().sum() == 5


def test_a_trip_before_the_polled_tags_begin_is_told_of():
    trip = rows_of("trip", [0, 100, 2000], ["OFF", "ON", "OFF"])
    save(rows_of("a", 3000 + np.arange(99), noise(99)), trip)
    with pytest.warns(ReadingWarning, match="'trip' changes before the polled tags begin"):
        trained = read_file("a.csv", FileOptions(channel_column="tag", resample=1))
    with pytest.warns(ReadingWarning, match="'trip' changes before the polled tags begin"):
        read_live(trained)


def test_a_lone_tag_of_switches_gets_a_question():
    seconds = (np.tile([30, 10], 50) + noise(100)).cumsum()
    save(rows_of("pump", seconds, ["ON", "OFF"] * 50))
    with pytest.raises(Question, match="logged on change") as asked:
        read()
    assert read(**asked.value.answers[0]).pump.mean() == pytest.approx(0.25, abs=0.02)


def test_a_unit_in_the_heading_of_the_values_is_checked(run, monkeypatch):
    rows = rows_of("a", range(300), noise(300))
    save(rows.rename(columns={"value": "Value (°C)"}))
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    save(rows.rename(columns={"value": "Value (°F)"}))
    for printed in (run("predict m.npz a.csv", 1), live(run, monkeypatch, "a.csv", 1)):
        assert "is in '°F' here, but was in '°C'" in printed.err


@pytest.mark.filterwarnings("ignore:.* marked")
def test_a_stream_may_begin_with_questionable_readings():
    rows = rows_of("a", range(99), noise(99))
    trained = read_file(save(rows), FileOptions(channel_column="tag"))
    save(rows.assign(Questionable=np.arange(99) < 40))
    assert_array_equal(np.isnan(read_live(trained)[0]), np.arange(99) < 40)


def test_a_stream_that_begins_with_an_open_circuit_is_told_of():
    trained = read_file(save(rows_of("a", range(99), noise(99))), FileOptions(channel_column="tag"))
    save(rows_of("a", range(99), ["OPEN"] * 12 + noise(87).tolist()))
    with pytest.warns(ReadingWarning, match="'a' had numbers, but here has states"):
        read_live(trained)


def test_a_gateway_may_repeat_a_stale_reading():
    rows = pd.read_csv(save(*(rows_of(tag, 60 * np.arange(99), noise(99)) for tag in "ab")))
    rows.iloc[81:141:2] = rows.iloc[[79] * 30].to_numpy()
    rows.to_csv("a.csv", index=False)
    assert np.flatnonzero(read().b.isna()).tolist() == list(range(40, 70))


def test_a_speed_that_is_logged_at_each_start_and_stop_gets_a_question():
    seconds = (np.tile([600, 40], 50) * (1 + noise(100) / 20)).cumsum()
    rows = rows_of("speed", seconds, np.tile([1, 0], 50) * (1450 + noise(100)))
    save(rows)
    with pytest.raises(Question, match="Each can be held"):
        read()
    assert read(resample=0.1).speed.mean() == pytest.approx(1450 / 16, rel=0.1)
    rows.drop(columns="tag").to_csv("a.csv", index=False)
    with pytest.raises(Question, match="save them as tag, time and value"):
        read_series("a.csv")
    with pytest.warns(ReadingWarning, match="straight lines"):
        read_series("a.csv", resample=0.1)


def test_a_number_for_each_tag_of_each_host_is_no_id(run):
    series = [(tag, host) for tag in "ab" for host in ("h1", "h2")]
    save(
        *(rows_of(tag, range(99), noise(99), table=n, host=h) for n, (tag, h) in enumerate(series))
    )
    out = run("inspect a.csv --model word-detector").out
    command = out.partition("This command reads it")[2]
    assert "--id-column host" in command
    assert "--ignore-column table" in command


@pytest.mark.filterwarnings("ignore:5 readings are marked")
def test_a_good_mark_may_say_that_there_is_no_value():
    save(rows_of("a", range(50), noise(50), quality=["Good"] * 45 + ["Good_NoData"] * 5))
    assert read().a.isna().sum() == 5


def test_a_sparse_tag_needs_dates_in_a_log_of_several_days():
    pump = rows_of("pump", [0, 126_000, 130_000], ["OFF", "ON", "OFF"])
    rows = pd.concat([rows_of("a", 600 * np.arange(288), noise(288)), pump])
    rows.assign(time=rows.time.dt.strftime("%T")).to_csv("a.csv", index=False)
    with pytest.raises(ValueError, match="either of several days"):
        read(resample=1 / 600)


def test_a_tag_that_slows_down_among_shared_stamps_is_named():
    a, b = (rows_of(tag, 60 * np.arange(200), noise(200)) for tag in "ab")
    trained = read_file(save(a, b), FileOptions(channel_column="tag"))
    save(a[::4], b)
    with pytest.warns(ReadingWarning, match="'a' come at another rate"):
        read_file("a.csv", FileOptions(), Expected(names=["a", "b"], layout=trained.layout))
    with pytest.warns(ReadingWarning, match="'a' comes at another rate"):
        read_live(trained)


@pytest.mark.filterwarnings("ignore:Time has a gap")
@pytest.mark.parametrize("block", [1, 1000])
def test_an_outage_is_a_gap_also_beside_a_tag_that_is_logged_on_change(block):
    seconds = np.r_[:100, 300:400]
    save(rows_of("flow", seconds, noise(200)), rows_of("valve", [0, 31, 77, 350], [0, 1, 0, 1]))
    trained = read_file("a.csv", FileOptions(channel_column="tag", resample=1))
    assert_array_equal(trained.X[0], [noise(200), np.repeat([0, 1, 0, 1], [31, 46, 73, 50])])
    assert_array_equal(read_live(trained, block=block), trained.X[0])


@pytest.mark.parametrize("options", ["", "--channel-column tag"])
def test_a_rare_thousand_among_small_whole_numbers_is_doubted(run, monkeypatch, options):
    rows = rows_of("flow", range(300), (300 + 10 * noise(300)).astype(int).astype(str))
    rows = rows if options else rows.drop(columns="tag")
    rows.to_csv("a.csv", sep=";", index=False)
    run(f"fit a.csv {options} {DETECTOR}")
    rows.loc[200, "value"] = "1,250"
    rows.to_csv("a.csv", sep=";", index=False)
    assert "'1,250' seems to have a thousands separator" in run("predict m.npz a.csv", 1).err
    assert "'1,250 (thousands?)'" in live(run, monkeypatch, "a.csv").err
    assert "level 1" in run("predict m.npz a.csv --decimal ,").out
    assert "level 1" in live(run, monkeypatch, "a.csv", options="--decimal ,").out


@pytest.mark.parametrize(("usual", "mark"), [("OK", "HiHi"), ("Normal", "LL"), ("Normal", "High")])
def test_a_reading_that_is_marked_as_beyond_a_limit_counts(usual, mark):
    save(rows_of("a", range(99), noise(99), status=np.where(noise(99) > 1, mark, usual)))
    trained = read_file("a.csv", FileOptions(channel_column="tag"))
    assert_array_equal(trained.X[0], [noise(99)])
    assert_array_equal(read_live(trained), [noise(99)])


def test_numbers_beside_states_are_likelier_to_be_kept():
    save(rows_of("a", range(99), noise(99), state="ON").rename(columns={"value": "PV"}))
    with pytest.raises(Question) as asked:
        read()
    assert asked.value.answers[0] == {"keep_columns": ("PV",)}


def test_tags_are_held_as_in_training_if_a_later_file_has_a_column_for_each():
    parts = [
        rows_of("flow", range(200), noise(200)),
        rows_of("slow", range(0, 120, 10), noise(12)),
        rows_of("set", [0, 31, 77, 150], [18, 22, 20, 21]),
    ]
    trained = read_file(save(*parts), FileOptions(channel_column="tag", resample=1))
    pd.concat(parts).pivot(index="time", columns="tag", values="value").to_csv("b.csv")
    expected = Expected(names=trained.X.channels, n_channels=3, layout=trained.layout)
    later = read_file("b.csv", FileOptions(), expected).X[0].to_frame()
    assert_array_equal(later[trained.X.channels].T, trained.X[0])
    assert_array_equal(read_live(trained, "b.csv"), trained.X[0])


@pytest.mark.parametrize("mark", ["Good, Comm Failure", "Good (stale)", "Good_NoData"])
def test_a_good_mark_with_a_fault_is_bad(mark):
    save(
        rows_of("a", range(4), [1.5, 0, 2.5, 3], quality=["Good", mark, "Good (no error)", "Good"])
    )
    with pytest.warns(ReadingWarning, match="1 readings are marked"):
        assert_array_equal(read().a, [1.5, np.nan, 2.5, 3])


def test_sorted_hours_at_the_end_of_summer_time_are_told_of_when_resampling():
    save(rows_of("a", np.r_[:120, 60:180] * 60, noise(240)))
    with pytest.warns(ReadingWarning, match="two values at one time.*summer time"):
        read(resample=1 / 60)


def test_leaving_out_a_tag_spares_its_twin_in_another_case():
    save(rows_of("P", range(99), noise(99, 1)), rows_of("p", range(99), noise(99)))
    trained = read_file("a.csv", FileOptions(channel_column="tag", ignore_columns=("P",)))
    expected = Expected(names=["p"], n_channels=1, layout=trained.layout)
    assert_array_equal(read_live(trained), [noise(99)])
    assert_array_equal(read_file("a.csv", FileOptions(), expected).X[0], [noise(99)])
    save(rows_of("p", range(99), noise(99)))
    assert_array_equal(read_file("a.csv", FileOptions(), expected).X[0], [noise(99)])


@pytest.mark.filterwarnings("ignore:.*marked")
@pytest.mark.parametrize("tag", ["Status", "status"])
def test_leaving_out_a_tag_spares_the_quality_of_that_name(tag):
    rows = rows_of("a", range(99), noise(99), status=np.where(np.arange(99) == 50, "Bad", "Good"))
    save(rows, rows_of(tag, range(99), 1, status="Good"))
    trained = read_file("a.csv", FileOptions(channel_column="tag", ignore_columns=(tag,)))
    assert np.flatnonzero(np.isnan(trained.X[0])).tolist() == [50]
    save(rows)
    assert_array_equal(read_live(trained), trained.X[0])


def test_a_marker_that_fits_two_tags_is_refused():
    save(rows_of("P", range(99), noise(99, 1)), rows_of("p", range(99), noise(99)))
    with pytest.raises(ValueError, match="both 'P' and 'p'"):
        read(missing="P=0")


def test_the_commoner_of_two_qualities_may_be_the_bad_one():
    save(rows_of("a", range(99), noise(99), Quality=(np.arange(99) > 30).astype(int)))
    with pytest.raises(Question) as asked:
        read()
    assert {"missing": ("Quality=1",)} in asked.value.answers


@pytest.mark.parametrize("has_tags", [True, False])
@pytest.mark.parametrize(
    "names",
    [
        "issued effectiveDateTime",
        "Entered Sampled",
        "Timestamp SampleTime",
        "EnqueuedTime time",
        "timestamp SourceTimestamp",
    ],
)
def test_the_sources_clock_wins_though_it_comes_second(names, has_tags):
    late, own = names.split()
    rows = rows_of("a", 60 * np.arange(80), noise(80)).rename(columns={"time": own})
    rows.insert(0, late, rows[own] + pd.Timedelta(minutes=5))
    (rows if has_tags else rows.drop(columns="tag")).to_csv("a.csv", index=False)
    (x,), _ = read_series("a.csv", channel_column="tag" if has_tags else None)
    assert x.times[0] == START


def test_tags_with_different_offsets_from_utc_are_refused():
    save(*(rows_of(tag, range(80), noise(80), offset=f"+0{tag}:00") for tag in "12"))
    with pytest.raises(ValueError, match="has the zones"):
        read()


def test_a_column_of_units_may_name_machines():
    save(*(rows_of("a", range(80), noise(80), Unit=name) for name in ("BR1", "BR2")))
    with pytest.raises(ValueError, match="--id-column"):
        read()
    assert len(read_series("a.csv", channel_column="tag", id_column="Unit")[0]) == 2


@pytest.mark.parametrize(("heading", "rank"), [("room", 1), ("attribute", 0)])
def test_two_columns_may_name_a_tag_together(heading, rank):
    pairs = [(tag, room) for tag in "ab" for room in "xy"]
    parts = [rows_of(a, range(80), noise(80, n), **{heading: b}) for n, (a, b) in enumerate(pairs)]
    with pytest.raises(Question) as asked:
        read(save(*parts))
    assert asked.value.answers[rank] == {"channel_column": f"tag+{heading}"}
    trained = read_file("a.csv", FileOptions(**asked.value.answers[rank]))
    assert trained.X.channels == ["a x", "a y", "b x", "b y"]
    assert_array_equal(trained.X[0], [noise(80, n) for n in range(4)])
    assert_array_equal(read_live(trained), trained.X[0])
    expected = Expected(names=trained.X.channels, n_channels=4, layout=trained.layout)
    assert_array_equal(read_file("a.csv", FileOptions(), expected).X[0], trained.X[0])


def test_a_pivoted_file_in_another_unit_is_refused_for_that(run):
    save(rows_of("a", range(99), noise(99), unit="bar"))
    run(f"fit a.csv --channel-column tag {DETECTOR}")
    rows = rows_of("a", range(99), [f"{value} psi" for value in noise(99)])
    rows.pivot(index="time", columns="tag", values="value").to_csv("b.csv")
    assert "is in 'psi' here" in run("predict m.npz b.csv", 1).err


@pytest.mark.filterwarnings("ignore:.*marked")
@pytest.mark.parametrize(
    "marks",
    [
        {"QualityDetail": [192, 24], "OPCQuality": [192, 24]},
        {"Good": [True, False], "Questionable": [False, True]},
    ],
)
def test_the_first_question_about_tags_with_two_qualities_is_about_the_tags(marks):
    columns = {name: np.repeat(words, [70, 10]) for name, words in marks.items()}
    save(*(rows_of(tag, range(80), noise(80), copy=noise(80), **columns) for tag in "ab"))
    with pytest.raises(Question) as asked:
        read_series("a.csv")
    assert asked.value.answers[0] == {"channel_column": "tag"}
    assert read(ignore_columns="copy").a.isna().sum() == 10


def test_a_fault_of_opc_ua_is_the_likeliest_bad_code_though_it_is_the_commoner():
    save(rows_of("a", range(99), noise(99), StatusCode=(np.arange(99) > 20) * 2**31))
    with pytest.raises(Question) as asked:
        read()
    assert asked.value.answers[0] == {"missing": (f"StatusCode={2**31}",)}
