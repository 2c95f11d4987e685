"""Headings stay above their own columns."""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tsdiscrim import ReadingWarning, read_series
from tsdiscrim.reading.layout import Expected, Layout
from tsdiscrim.reading.live_rows import LiveRows
from tsdiscrim.reading.options import FileOptions

pytestmark = pytest.mark.usefixtures("run")
TIMES = pd.date_range("2024-03-14", periods=200, freq="10s")
A, B = np.random.default_rng(0).uniform(size=(2, len(TIMES))).round(3)


def save(header, row):
    rows = (row.format(n=n + 1, t=TIMES[n], ms=20 * n, a=A[n], b=B[n]) for n in range(len(TIMES)))
    Path("a.csv").write_text("\n".join([header, *rows, ""]))
    return "a.csv"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("#,time,a,b,", "{n},{t},{a},{b},"),
        ("#;time;a;b;", "{n};{t};{a};{b}"),
        ("#\ttime\ta\tb\t", "{n}\t{t}\t{a}\t{b}\t"),
        ("# time a b", "{ms} {a} {b}"),
    ],
)
def test_a_hash_heads_a_count_or_marks_a_comment(header, row):
    X, _ = read_series(save(header, row))
    assert X.channels == ["a", "b"]
    assert_array_equal(X[0], [A, B])


@pytest.mark.parametrize("row", ["{t},{n},{a},0", "{ms},{n},{a},0", "{n},{b},{a},0"])
def test_a_last_column_without_a_heading_is_refused(row):
    with pytest.raises(ValueError, match="more cells than the header"):
        read_series(save("time,meter,a", row))


@pytest.mark.parametrize("row", ["{n},{t},{a},{b}", "{n},{ms},{a},{b}"])
def test_rs_row_names_have_no_heading(row):
    X, _ = read_series(save("time,a,b", row))
    assert X.channels == ["a", "b"]
    assert_array_equal(X[0], [A, B])


def test_channels_may_be_headed_by_numbers_and_have_spaces_after_their_signs():
    X, _ = read_series(save("time,101,102", "{t},+ {a},-  {b}"))
    assert X.rate == 0.1
    assert_array_equal(X[0], [A, -B])


def test_a_live_header_is_checked_though_its_names_have_colons(run, monkeypatch):
    run(f"fit {save('time,P1:a,P1:b', '{t},{a},{b}')} --model word-detector --out m.npz")
    content = Path(save("time,P2:b,P2:a", "{t},{b},{a}")).read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert "P2:a" in run("predict m.npz -", 1).err


def test_a_last_channel_with_an_empty_heading_gets_a_name():
    X, _ = read_series(save("time,a,b,c,", "{t},{a},{b},{a},{b}"))
    assert X.channels == ["a", "b", "c", "#1"]


def test_machines_that_take_turns_in_a_later_file_get_a_question(run):
    run(f"fit {save('time,a,b', '{t},{a},{b}')} --model word-detector --out m.npz")
    pd.read_csv("a.csv").assign(device=[1, 2] * 100).to_csv("a.csv", index=False)
    assert "--id-column device" in run("predict m.npz a.csv", 1).err


def test_intervals_meet_seconds_since_1970_in_utc():
    pd.DataFrame({"time": TIMES.as_unit("s").asi8, "a": A}).to_csv("a.csv", index=False)
    Path("e.csv").write_text("start,stop,label\n2024-03-14T01:01+01:00,2024-03-14T01:02+01:00,x\n")
    _, (y,) = read_series("a.csv", label_file="e.csv")
    assert np.flatnonzero(pd.notna(y)).tolist() == list(range(6, 12))
    Path("e.csv").write_text("start,stop,label\n2024-03-14 00:01,2024-03-14 00:02,x\n")
    with pytest.warns(ReadingWarning, match="taken as UTC"):
        read_series("a.csv", label_file="e.csv")


def test_the_runs_that_predict_writes_count_rows():
    Path("e.csv").write_text("start,stop,label,start_time\n30,32,x,2024-03-14 00:05:00\n")
    _, (y,) = read_series(save("time,a", "{t},{a}"), label_file="e.csv")
    assert np.flatnonzero(pd.notna(y)).tolist() == [30, 31]


def test_durations_are_no_second_clock():
    cycles = [f"00:00:{20 + 20 * b:02.0f}" for b in B]
    pd.DataFrame({"time": TIMES, "a": A, "cycle_time": cycles}).to_csv("a.csv", index=False)
    with pytest.raises(ValueError, match="'cycle_time' holds text"):
        read_series("a.csv")


def test_a_live_point_among_decimal_commas_may_mark_thousands(run, monkeypatch):
    table = pd.DataFrame({"time": TIMES, "a": (950 + A).round(1)})
    table.to_csv("a.csv", sep=";", decimal=",", index=False)
    run("fit a.csv --model word-detector --out m.npz")
    content = Path("a.csv").read_bytes() + b"2024-03-14 00:33:20;1.234\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert "(thousands?)', which is taken as missing" in run("predict m.npz -").err


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (",TT1,TT1,TT2,TT2\nTimestamp,Value,Quality,Value,Quality", "{t},{a},Good,{b},Good"),
        (",TT1,,TT2,\nTimestamp,Value,Quality,Value,Quality", "{t},{a},Good,{b},Good"),
        ("Timestamp,TT1,,TT2,\n,Value,Quality,Value,Quality", "{t},{a},Good,{b},Good"),
        (",TT1,,,TT2,,\nTime,Value,Unit,Quality,Value,Unit,Quality", "{t},{a},V,192,{b},V,192"),
        ("TT1,,TT2,\nTimestamp,Value,Timestamp,Value", "{t},{a},{t},{b}"),
    ],
)
def test_sensors_above_their_fields_name_the_channels(header, row):
    X, _ = read_series(save(header, row))
    assert (X.channels, X.rate) == (["TT1 Value", "TT2 Value"], 0.1)
    assert_array_equal(X[0], [A, B])


def test_a_pivot_of_pandas_keeps_its_clock():
    X, _ = read_series(save(",value,value\ntag,TT1,TT2\ntime,,", "{t},{a},{b}"))
    assert (X.channels, X.rate) == (["TT1", "TT2"], 0.1)
    assert_array_equal(X[0], [A, B])


def test_a_live_header_may_reorder_channels_that_have_units():
    lines = ["time,a,b", *(f"{TIMES[n]},{A[n]} V,{B[n]} W" for n in range(99))]
    lines += ["time,b,a", *(f"{TIMES[n]},{B[n]} W,{A[n]} V" for n in range(99, 200))]
    expected = Expected(names=["a", "b"], n_channels=2, layout=Layout(units={"a": "V", "b": "W"}))
    rows = LiveRows(iter([lines]), FileOptions(), expected)
    assert_array_equal(np.hstack([part.values for part in rows]), [A, B])


def test_a_second_header_with_another_unit_is_refused(run, monkeypatch):
    save("time,a,b\n,(bar),(V)", "{t},{a},{b}")
    run("fit a.csv --model word-detector --out m.npz")
    lines = Path("a.csv").read_text().splitlines(keepends=True)
    content = "".join([*lines[:100], "time,a,b\n,(psi),(V)\n", *lines[100:]])
    Path("b.csv").write_text(content)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    for source in ("b.csv", "-"):
        assert "convert" in run(f"predict m.npz {source}", 1).err
