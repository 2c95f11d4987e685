"""A model remembers every option that its training file was read with."""

import io
import json
import sys
import warnings
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tsdiscrim import read_series
from tsdiscrim.reading.layout import Expected, Layout
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.series_file import read_file

PLANT = Path(__file__).parent / "inputs" / "plant"
DETECTOR = "--model word-detector --out m.npz"
pytestmark = [
    pytest.mark.filterwarnings("ignore::tsdiscrim.ReadingWarning"),
    pytest.mark.usefixtures("run"),
]
STEPS = np.arange(60)
NOISE = np.random.default_rng(0).normal(size=(60, 20)).round(2)
LOG = pd.DataFrame({"x": NOISE[:, 0], "y": NOISE[:, 1]})


def log(top="", encoding="utf-8", **columns):
    return lambda: Path("a").write_text(top + LOG.assign(**columns).to_csv(index=False), encoding)


def text(content):
    return lambda: Path("a").write_text(content)


def folder():
    Path("a/p1").mkdir(parents=True)
    for name in ("sit_acc", "sit_gyro", "walk_acc"):
        (LOG * len(name)).to_csv(f"a/p1/{name}.csv", index=False)


def workbook():
    with pd.ExcelWriter("a.xlsx") as book:
        LOG.to_excel(book, sheet_name="raw", index=False)
        (LOG * 2).to_excel(book, sheet_name="clean", index=False)


# For each option, a file that is read otherwise without it, and the option's value.
CASES = {
    "layout": (lambda: np.savetxt("a", NOISE[:, :8]), "wide"),
    "label_column": (log(code=STEPS // 30 / 2), "code"),
    "id_column": (log(time=STEPS % 30, box=STEPS // 30), "box"),
    "time_column": (log(tick=STEPS / 10), "tick"),
    "group_column": (log(site=7), "site"),
    "channel_column": (log(time=STEPS // 2, tag=["a", "b"] * 30), "tag"),
    "ignore_columns": (log(spare=NOISE[:, 2]), ("spare",)),
    "keep_columns": (lambda: np.savetxt("a", np.c_[STEPS, NOISE[:, :2]]), (0,)),
    "labelled": (log(label="on"), False),
    "header": (text("3,1,2\n" + LOG.assign(z=0.5).to_csv(index=False, header=False)), True),
    "decimal": (text("x\ty\n" + "1,234\t2,345\n5,678\t1,001\n" * 9), ","),
    "encoding": (log("°C\n", "cp1252"), "cp1252"),
    "pattern": (folder, "{group}/{label}_acc.csv"),
    "array": (lambda: np.savez("a.npz", X=NOISE[:, None], Z=NOISE[:, None] * 2), "Z"),
    "sheet": (workbook, "clean"),
    "captures": (text("1,5\n4,2\n3,3\n\n" * 9), True),
    "rate": (log(), 50),
    "resample": (log(time=STEPS / 10), 5),
    "skip_rows": (log("7,7\n8,8\n"), 2),
    "time_format": (
        log(time=[f"day {1 + n // 24} 2024-01 at {n % 24}" for n in STEPS]),
        "day %d %Y-%m at %H",
    ),
    "time_unit": (log(time=STEPS * 20), "ms"),
    "missing": (log(x=-999), ("-999",)),
    "rename_labels": (log(label="a"), {"a": "b"}),
}
OF_THE_TRAINING_ALONE = {"label_file"}


def summary(path, options, expected):
    try:
        reading = read_file(path, options, expected)
    except ValueError as error:
        return str(error)
    X = reading.X
    keys = [None if keys is None else list(keys) for keys in (X.ids, X.groups)]
    return repr((np.asarray(X).tolist(), X.channels, X.rate, keys, list(reading.spellings)))


@pytest.mark.parametrize(
    "option", sorted({field.name for field in fields(FileOptions)} - OF_THE_TRAINING_ALONE)
)
def test_no_option_needs_repeating(option):
    write, value = CASES[option]
    write()
    (path,) = Path().glob("a*")
    stated, at_fit = FileOptions(**{option: value}), Expected(recording=True)
    trained = read_file(path, stated, at_fit)
    layout = Layout.from_json(json.loads(json.dumps(trained.X.reading)))
    model = Expected(
        classes=list(trained.spellings),
        names=trained.X.channels or (),
        n_channels=trained.X.n_channels,
        layout=layout,
        recording=True,
    )
    as_trained = summary(path, stated, at_fit)
    assert summary(path, FileOptions(), at_fit) != as_trained
    assert summary(path, FileOptions(), model) == as_trained


def test_resampling_is_remembered_also_live(run, monkeypatch):
    run(f"fit {PLANT}/uneven_train.csv --resample 0.005 {DETECTOR}")
    assert "Read with: --resample 0.005" in run("inspect m.npz").out
    assert run(f"predict m.npz {PLANT}/uneven_new.csv").out == (
        run(f"predict m.npz {PLANT}/uneven_new.csv --resample 0.005").out
    )
    content = (PLANT / "uneven_new.csv").read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    # The file has 600 rows, and about 4,900 steps at that rate.
    assert pd.read_csv(io.StringIO(run("predict m.npz -").out)).stop.max() > 4000
    pd.read_csv(PLANT / "uneven_new.csv")[["level"]].to_csv("bare.csv", index=False)
    assert "--rate 0.005" in run("predict m.npz bare.csv", 1).err


def test_buffers_get_a_question_and_their_layout_is_remembered(run):
    assert "--layout wide" in run(f"fit {PLANT}/buffers_normal.csv {DETECTOR}", 1).err
    run(f"fit {PLANT}/buffers_normal.csv --layout wide {DETECTOR}")
    alarms = pd.read_csv(io.StringIO(run(f"predict m.npz {PLANT}/buffers_faulty.csv").out))
    assert alarms.iloc[:, 0].nunique() == 40


def test_a_pattern_that_fits_by_chance_drops_no_file(run):
    for number, name in enumerate(
        ["old/sit_1", "old/sit_2", "old/run_1", "old/run_2", "new/x_1", "new/y"]
    ):
        Path(name).parent.mkdir(exist_ok=True)
        np.savetxt(f"{name}.csv", NOISE[:, number])
    run("fit old --pattern {label}_*.csv --set n_views=8 --out m.npz")
    assert len(run("predict m.npz new").out.splitlines()) == 3


def test_a_folders_later_dates_settle_earlier_ones():
    Path("logs").mkdir()
    for day in (11, 12, 13):
        LOG.assign(time=[f"{day}/03/2024 10:{n:02d}" for n in STEPS]).to_csv(
            f"logs/{day}.csv", index=False
        )
    assert_array_equal([x.times[0].day for x in read_series("logs")[0]], [11, 12, 13])


def test_what_a_later_file_says_itself_wins(run, monkeypatch):
    frame = pd.DataFrame(
        {"time": np.arange(300) * 100, "a": NOISE.ravel()[:300], "b": 50 + NOISE.ravel()[300:600]}
    )
    Path("old.csv").write_text("1,2,3\n" + frame.to_csv(index=False))
    run(f"fit old.csv --skip-rows 1 --time-unit ms {DETECTOR}")
    frame.assign(**{"time (s)": frame.time / 1000})[["time (s)", "b", "a"]].to_csv(
        "new.csv", index=False
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("new.csv").read_bytes())))
    assert [len(run(f"predict m.npz {name}").out.splitlines()) for name in ("new.csv", "-")] == [
        1,
        1,
    ]


def test_subfolders_that_are_the_classes_beat_a_remembered_pattern(run):
    names = ["old/p/sit_1", "old/p/sit_2", "old/q/run_1", "old/q/run_2", "new/sit/take_1"]
    for number, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(f"{name}.csv", NOISE[:, number])
    run("fit old --pattern */{label}_*.csv --set n_views=8 --out m.npz")
    assert "take" not in run("adapt m.npz new --out n.npz").out


def test_skipped_lines_that_look_like_samples_are_told_of(run, monkeypatch):
    warnings.simplefilter("always")
    np.savetxt("old.csv", NOISE.ravel()[:300], header="Rig 7\nMarch", comments="")
    run(f"fit old.csv --skip-rows 2 {DETECTOR}")
    np.savetxt("new.csv", NOISE.ravel()[300:600])
    assert "look like samples" not in run("predict m.npz old.csv").err
    assert "look like samples" in run("predict m.npz new.csv").err
    assert "300" in run("predict m.npz new.csv --skip-rows 0").err
    for name, is_told in (("old.csv", False), ("new.csv", True)):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path(name).read_bytes())))
        assert ("look like samples" in run("predict m.npz -").err) == is_told


@pytest.mark.parametrize("tags", ["", "--channel-column tag"])
def test_a_clock_in_another_unit_than_the_remembered_one_gets_a_question(run, monkeypatch, tags):
    values = np.random.default_rng(0).normal(size=(400, 2))
    for name, step in (("ms.csv", 1000), ("s.csv", 1)):
        table = pd.DataFrame(values, columns=["x", "y"])
        table.insert(0, "time", (1_700_000_000 + np.arange(400)) * step)
        (table.melt("time", var_name="tag") if tags else table).to_csv(name, index=False)
    run(f"fit ms.csv {tags} --time-unit ms --resample 1 {DETECTOR}")
    run("predict m.npz ms.csv")
    assert "--time-unit s," in run("predict m.npz s.csv", 1).err
    for unit in ("s", "ms"):
        run(f"predict m.npz s.csv --time-unit {unit}")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("s.csv").read_bytes())))
    assert "--time-unit s," in run("predict m.npz -", 1).err


def test_live_dates_need_not_have_the_trainings_format(run, monkeypatch):
    times = pd.date_range("2024-03-04", periods=300, freq="min")
    x = np.random.default_rng(0).normal(size=300)
    pd.DataFrame({"time": times.strftime("%m/%d/%y_%H:%M"), "x": x}).to_csv("a.csv", index=False)
    run(f"fit a.csv --time-format %m/%d/%y_%H:%M {DETECTOR}")
    rows = pd.DataFrame({"time": times, "x": x + 99 * (np.arange(300) // 10 == 12)}).to_csv(
        index=False
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(rows.encode())))
    assert "2024-03-04 02:00:00" in run("predict m.npz -").out


def test_a_remembered_decimal_comma_that_may_be_for_thousands_is_told_of(run):
    speeds = np.random.default_rng(0).normal(1480, 9, 300).round(1)
    table = pd.DataFrame({"time": np.arange(300), "rpm": speeds})
    table.to_csv("a.csv", index=False, sep=";", decimal=",")
    run(f"fit a.csv --decimal , {DETECTOR}")
    table.assign(rpm=[f"{speed:,.0f}" for speed in speeds]).to_csv("a.csv", index=False)
    with warnings.catch_warnings(action="always"):
        assert "is read as a decimal mark, as in training" in run("predict m.npz a.csv").err


def test_a_channel_may_be_called_like_the_clock(run):
    times = pd.date_range("2024-03-14", periods=300, freq="min")
    values = np.random.default_rng(0).normal(size=300)
    pd.DataFrame({"ts": times, "Ts": values}).to_csv("a.csv", index=False)
    run(f"fit a.csv {DETECTOR}")
    assert "0 alarms" in run("predict m.npz a.csv").err


@pytest.mark.parametrize(("options", "is_told"), [("", True), ("--resample 1", False)])
def test_resampling_for_a_detector_that_learnt_plain_rows_is_told_of(run, options, is_told):
    warnings.simplefilter("always")
    for name, step in (("old.csv", 1), ("new.csv", 0.25)):
        table = pd.DataFrame({"time (s)": step * np.arange(300), "a": NOISE.ravel()[:300]})
        table.to_csv(name, index=False)
    run(f"fit old.csv {options} {DETECTOR}")
    assert ("smooths" in run("predict m.npz new.csv --resample 1").err) == is_told
