"""Logs and folders as people record them: each is read rightly, or its trouble is named."""

import datetime
import gzip
import warnings
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.io import wavfile

from tsdiscrim import ReadingWarning, read_series
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.series_file import read_file
from tsdiscrim.support.question import Question

LOGS = Path(__file__).parent / "inputs" / "logs"
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def xyz(path, **options):
    return pd.read_csv(path, **options)[["x", "y", "z"]].to_numpy(float).T


def quietly(path, **options):
    with warnings.catch_warnings(action="ignore"):
        return read_file(path, FileOptions(**options))


def log(times, heading="time", seed=0):
    values = np.random.default_rng(seed).normal(size=(len(times), 3)).round(3)
    return pd.DataFrame(values, columns=["x", "y", "z"]).assign(**{heading: times})


def test_a_counter_is_a_clock_and_ids_are_distinct():
    X, y, ids = read_series(LOGS / "counter", return_ids=True)
    assert (X.rate, len(set(ids)), y[0]) == (50, 4, "idle")
    assert_array_equal(X[0], xyz(LOGS / "counter" / ids[0]))
    assert read_series(LOGS / "counter", keep_columns="millis")[0].shape == (4, 4, 6)


def test_a_ramp_in_one_file_of_a_folder_stays_a_channel():
    for number in range(4):
        Path("data").mkdir(exist_ok=True)
        ramp = np.arange(9) if number == 2 else np.arange(9) ** 2 % 7
        log(ramp, "level").to_csv(f"data/{number}.csv", index=False)
    assert read_series("data")[0].shape == (4, 4, 9)


@pytest.mark.parametrize(
    ("name", "skipped"),
    [("midnight", []), ("same_second", []), ("colon_millis", []), ("units_row", [1]), ("xyz", [])],
)
def test_a_log_keeps_its_rows_and_channels(name, skipped):
    X, y = read_series(LOGS / f"{name}.csv")
    assert y is None
    assert_array_equal(X, [xyz(LOGS / f"{name}.csv", skiprows=skipped)])


@pytest.mark.parametrize(
    ("name", "message"), [("reboot", "restarts at line 5"), ("gap", "gap before line 5")]
)
def test_time_breaks_off_at_a_restart_or_a_gap(name, message):
    with pytest.warns(ReadingWarning, match=message):
        found = read_file(LOGS / f"{name}.csv", FileOptions())
    assert_array_equal(found.X, [xyz(LOGS / f"{name}.csv")])
    assert found.X[0].gaps.tolist() == [3]


@pytest.mark.parametrize(
    "order", [np.random.default_rng(0).permutation(90), np.roll(range(90), 30), range(89, -1, -1)]
)
def test_rows_out_of_order_are_sorted(order):
    (frame := log(np.arange(90) / 50)).iloc[list(order)].to_csv("a.csv", index=False)
    assert_array_equal(quietly("a.csv").X[0], frame[["x", "y", "z"]].T)


def test_a_counter_that_overflows_makes_no_break():
    log((60_000 + 20 * np.arange(500)) % 2**16, "millis").to_csv("a.csv", index=False)
    found = quietly("a.csv")
    assert (found.X.shape, found.X[0].gaps.size, found.X.rate) == ((1, 3, 500), 0, 50)


def test_empty_lines_part_captures_and_a_torn_line_is_left_out():
    assert quietly(LOGS / "serial.txt").X[0].gaps.tolist() == [6]
    with pytest.warns(ReadingWarning, match="Line 17 is cut short"):
        assert read_series(LOGS / "serial.txt", captures=True)[0].shape == (2, 3, 6)


def test_interleaved_headings_are_channels():
    assert read_series(LOGS / "interleaved.csv")[0][0].tolist() == [
        [0.39, -2.49, -1.43],
        [-0.62, 1.39, 0.2],
    ]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("two_rates", {}, r"shake.2\.csv has 125 samples a second, but .* has 50"),
        ("flat", {"label_file": LOGS / "flat_labels.txt"}, "without file names.*file and label"),
        ("subject_first", {}, "--pattern"),
        ("label_inside", {}, "--pattern"),
        ("mixed_headers", {}, r"sit.1\.csv has no header"),
        ("steps.mat", {}, "--layout"),
        ("flat", {"pattern": "{who}_*"}, "has {who}, but its fields"),
        ("flat", {"pattern": "*.wav"}, "No file.*rec1.csv"),
    ],
)
def test_the_cause_is_named(name, options, message):
    with pytest.raises(ValueError, match=message):
        read_series(LOGS / name, **options)


@pytest.mark.parametrize(
    ("name", "options", "labels", "groups"),
    [
        (
            "subject_first",
            {"pattern": "{group}/{label}/*"},
            ["sit", "walk"] * 2,
            ["s1", "s1", "s2", "s2"],
        ),
        (
            "label_inside",
            {"pattern": "{group}/*.CSV"},
            ["sit", "walk"] * 2,
            ["s1", "s1", "s2", "s2"],
        ),
        (
            "flat",
            {"label_file": LOGS / "flat_manifest.csv", "group_column": "subject"},
            ["one", "ten", "two"],
            ["a", "b", "a"],
        ),
    ],
)
def test_labels_and_groups_come_from_paths_and_manifests(name, options, labels, groups):
    _, y, found = read_series(LOGS / name, **options, return_groups=True)
    assert (y.tolist(), found.tolist()) == (labels, groups)


def test_a_pattern_that_fits_in_two_ways_says_so():
    Path("data").mkdir()
    Path("data/sit_down_ann_1.csv").write_text("1\n5\n2\n")
    with pytest.raises(ValueError, match=r"two ways.*'sit_down'.*label:long"):
        read_series("data", pattern="{label}_{group}_*")
    assert read_series("data", pattern="{label:long}_{group}_*")[1].tolist() == ["sit_down"]


def test_a_manifest_names_what_it_lacks_and_what_is_lacking():
    Path("m.csv").write_text("My trial\n\nFile;Kind\nREC1;a\nflat\\rec10.csv;b\nrec9.csv;c\n")
    with pytest.raises(ValueError, match=r"'rec2.csv' have no label.*line 6: rec9.csv"):
        read_series(LOGS / "flat", label_file="m.csv")
    Path("m.csv").write_text(Path("m.csv").read_text().replace("rec9.csv;c", ""))
    with pytest.warns(ReadingWarning, match="no label for 'rec2.csv'"):
        X, y = read_series(LOGS / "flat", label_file="m.csv")
    assert (len(X), y.tolist()) == (2, ["a", "b"])


@pytest.mark.parametrize(
    ("times", "labels", "options"),
    [
        (np.arange(10) / 50, (LOGS / "session_track.txt").read_text(), {}),
        (5000 + 20 * np.arange(10), "start,stop,label\n5020,5080,lift\n5120,5180,drop", {}),
        (None, "label;start;end\nlift;1;4\ndrop;6;9", {}),
        (None, "0,02\t0,08\tlift\n\\\t100\t200\n0,12\t0,18\tdrop", {"rate": 50}),
        (
            pd.date_range("2026", periods=10, freq="20ms"),
            "start,stop,label\n.02,.08,lift\n.12,.18,drop",
            {},
        ),
        (
            pd.date_range("2026", periods=10, freq="D"),
            "start,stop,label\n2026-01-02,2026-01-05,lift\n2026-01-07,2026-01-10,drop",
            {},
        ),
    ],
)
def test_intervals_label_their_steps_and_no_others(times, labels, options):
    frame = log(range(10)).drop(columns="time") if times is None else log(times)
    frame.to_csv("a.csv", index=False)
    Path("labels").write_text(labels)
    _, (y,) = read_series("a.csv", label_file="labels", **options)
    assert y.tolist() == [None, *["lift"] * 3, None, None, *["drop"] * 3, None]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,.1,a\n.08,.2,b", "line 3: .*overlaps the interval of line 2"),
        ("0,.1,a\n3,4,b", "line 3: 3 to 4 .*outside the recording, which runs from 0 to 0.2"),
        (".1,0,a", "line 2: .*ends before it starts"),
        ("0,soon,a", "line 2: cannot read 'soon'"),
    ],
)
def test_a_bad_interval_is_named(rows, message):
    Path("labels").write_text(f"start,stop,label\n{rows}")
    with pytest.raises(ValueError, match=message):
        read_series(LOGS / "session.csv", label_file="labels")


def test_sounds_that_are_unfinished_or_unscaled():
    with pytest.warns(ReadingWarning, match="gives no size"):
        assert read_series(LOGS / "unfinished.wav")[0].shape == (1, 1, 40)
    wavfile.write("a.wav", 8000, np.float32([0, 3000, -3000]))
    assert read_series("a.wav")[0].tolist() == [[[0, 3000, -3000]]]


def test_matlabs_trials_and_steps():
    assert [x.shape for x in read_series(LOGS / "cells.mat")[0]] == [(3, 5), (3, 7), (3, 6)]
    found = quietly(LOGS / "steps.mat", layout="recording")
    assert (found.X.shape, found.targets().to_list()[0].tolist()) == ((1, 3, 12), [1] * 6 + [2] * 6)


def test_an_arff_attribute_called_class_is_the_label():
    attributes = "".join(f"@attribute {name} numeric\n" for name in ("class", "a", "b"))
    Path("a.arff").write_text(f"@relation r\n{attributes}@data\n2,0.5,1\n1,1.5,0\n")
    X, y = read_series("a.arff")
    assert (X.tolist(), y.tolist()) == ([[[0.5, 1]], [[1.5, 0]]], [2, 1])


def test_parquet_is_read_as_pandas_holds_it():
    X = np.random.default_rng(0).normal(size=(4, 2, 5))
    pd.DataFrame(X[:, 0]).add_prefix("t").assign(label=list("aabb")).to_parquet(
        "parts", partition_cols=["label"]
    )
    pd.DataFrame({"ax": list(X[:, 0]), "ay": list(X[:, 1]), "kind": list("aabb")}).to_parquet(
        "lists.parquet"
    )
    for name, expected in (("parts", X[:, :1]), ("lists.parquet", X)):
        found, y = read_series(name)
        assert (found.tolist(), y.tolist()) == (expected.tolist(), list("aabb"))
    dates = pd.date_range("2026", periods=5, freq="s", tz="UTC")
    pd.DataFrame({"level": X[0, 0], "is_on": X[0, 1] > 0}, dates).to_parquet("log.parquet")
    assert_array_equal(read_series("log.parquet")[0], [[X[0, 0], X[0, 1] > 0]])


def workbook(**cells):
    sheet = (book := openpyxl.Workbook()).active
    sheet.append(["elapsed", "x", "y"])
    for step in range(70):
        sheet.append([datetime.timedelta(milliseconds=20 * step), np.sin(step), np.cos(step)])
    for place, value in cells.items():
        sheet[place] = value
    book.save("a.xlsx")
    return "a.xlsx"


def test_a_workbooks_durations_are_a_clock_and_its_faults_are_named():
    found = read_file(workbook(), FileOptions())
    assert (found.X.shape, found.X.rate) == ((1, 2, 70), pytest.approx(50))
    for cells, message in (
        ({"B3": "=B2*2"}, "cell B3 holds a formula without a value"),
        ({"C4": "#DIV/0!"}, "line 4, column 'y': '#DIV/0!'"),
        ({"XFD1000000": 1}, "line 1000000 has"),
    ):
        with pytest.raises(ValueError, match=message):
            read_series(workbook(**cells))


CLOCKS = {
    "none": lambda n: None,
    "seconds": lambda n: np.arange(n) / 50,
    "jittering milliseconds": lambda n: 7000 + 20 * np.arange(n) + np.arange(n) % 3,
    "nanoseconds since 1970": lambda n: 1_760_000_000 * 10**9 + 20_000_000 * np.arange(n),
    "dates": lambda n: pd.date_range("2026-03-14", periods=n, freq="20ms").strftime("%FT%T.%f"),
    "over midnight": lambda n: pd.date_range("23:59:55", periods=n, freq="s").strftime("%T"),
    "whole seconds": lambda n: pd.date_range("2026-03-14", periods=n, freq="250ms").strftime(
        "%d.%m.%Y %T"
    ),
    "restarting": lambda n: np.append(9000 + 20 * np.arange(n // 2), 20 * np.arange(n - n // 2)),
}


@settings(max_examples=3 * settings().max_examples)
@given(
    clock=st.sampled_from(list(CLOCKS)),
    heading=st.sampled_from(["time", "Time (s)", "millis", "TimeStamp", "n"]),
    order=st.permutations(["x", "y", "z", "clock"]),
    suffix=st.sampled_from([".csv", ".txt", ".csv.gz", ".parquet", ".xlsx"]),
    marks=st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("|", ".")]),
    quirks=st.sets(st.sampled_from(["no header", "title", "CRLF", "capitals"])),
    length=st.sampled_from([12, 80]),
)
def test_recordings_read_the_same_in_any_form(
    tmp_path_factory, clock, heading, order, suffix, marks, quirks, length
):
    folder, expected = tmp_path_factory.mktemp("forms"), []
    has_header = "no header" not in quirks or suffix == ".parquet"
    for seed, label in enumerate(["sit", "walk"]):
        frame = log(CLOCKS[clock](length) if clock != "none" else range(length), "clock", seed)[
            order
        ]
        frame = frame.drop(columns=["clock"] * (clock == "none"))
        expected.append(frame.drop(columns="clock", errors="ignore").to_numpy().T)
        frame = frame.rename(columns={"clock": heading}).rename(
            columns=str.upper if "capitals" in quirks else str
        )
        (path := folder / label / f"a{suffix}").parent.mkdir()
        if suffix == ".parquet":
            frame.to_parquet(path)
        elif suffix == ".xlsx":
            frame.to_excel(path, index=False, header=has_header)
        else:
            text = "Logger v2\n" * ("title" in quirks)
            text += frame.to_csv(
                sep=marks[0], decimal=marks[1], index=False, header=has_header, lineterminator="\n"
            )
            content = text.replace("\n", "\r\n" if "CRLF" in quirks else "\n").encode()
            path.write_bytes(gzip.compress(content) if suffix.endswith("gz") else content)
    try:
        found = quietly(folder)
    except Question as question:
        assert heading == "n" or not has_header
        found = quietly(folder, **question.answers[0])
    assert_array_equal(found.X, expected)
    assert found.spellings.tolist() == ["sit", "walk"]
