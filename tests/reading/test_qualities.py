"""Qualities in a table that has a column for each channel."""

import io
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tsdiscrim import InputWarning, ReadingWarning, WordDetector, read_series
from tsdiscrim.support.question import Question

pytestmark = pytest.mark.usefixtures("run")
ROWS = np.arange(400)
TIMES = pd.date_range("2024-03-14", periods=len(ROWS), freq="min").astype(str)
A, B = np.random.default_rng(0).normal(size=(2, len(ROWS))).round(3)
IS_BAD = (ROWS >= 200) & (ROWS < 203)
BLANKED = np.where(IS_BAD, np.nan, A)


def save(headings, *columns, name="a.csv", header=True):
    table = pd.DataFrame(dict(enumerate([TIMES, *columns])))
    table.to_csv(name, index=False, header=header and ["time", *headings.split(",")])
    return name


@pytest.mark.parametrize(
    ("headings", "good", "bad"),
    [
        ("a.value,a.quality,b.value,b.quality", 192, 0),
        ("a.v,a.q,b.v,b.q", 192, 24),
        ("a,a_q,b,b_q", 192.0, 24.0),
        ("TT1 (°C),TT1 Status,TT2 (°C),TT2 Status", "Good", "Bad"),
        ("flow,flowQuality,level,levelQuality", "GOOD", "Uncertain"),
        ("a.value,a.unit,b.value,b.unit", "C", "F"),
        ("a,a_unit,b,b_unit", "MW", "mW"),
        ("a,a_valid,b,b_valid", True, False),
        ("a,a_valid,b,b_valid", 1, 0),
        ("a.v,a.u,b.v,b.u", "Cel", "K"),
        ("U,U_qual,V,V_qual", 192, 0),
        ("Unit 1 MW,Unit 1 MW Quality,Unit 2 MW,Unit 2 MW Quality", 192, 0),
        ("a,Unit,b,Unit", "bar", "MPa"),
        ("a,Qualität,b,Qualität", 192, 0),
        ("a,a_OK,b,b_OK", True, False),
        ("V,V.quality,I,I.quality", "Good", "Bad"),
        ("Q,Q_quality,P,P_quality", 192, 0),
        ("Q.value,Q.quality,V.value,V.quality", 192, 0),
        ("State,Quality (State),V,Quality (V)", "Good", "Bad"),
        ("a,a_QF,b,b_QF", 192, 0),
        ("a,a_error,b,b_error", "", "timeout"),
        ("a,a_Sts,b,b_Sts", "", "U"),
        ("a,a_OPCQuality,b,b_OPCQuality", 192, 24),
        ("a,a_IsGood,b,b_IsGood", True, False),
        ("a.Value,a.Questionable,b.Value,b.Questionable", False, True),
        ("a,a_invalid,b,b_invalid", 0, 1),
        ("a,a_flag,b,b_flag", "", "Invalid"),
        ("a.Value,a.StatusCode.Symbol,b.Value,b.Status", "", "Bad"),
        ("a,Quality,b,Quality", "Good", "Bad"),
    ],
)
def test_a_quality_marks_its_own_channel(headings, good, bad):
    save(headings, A, np.where(IS_BAD, bad, good), B, [good] * len(B))
    with pytest.warns(ReadingWarning, match="3 readings are marked"):
        (x,), _ = read_series("a.csv")
    assert_array_equal(x, [BLANKED, B])


def test_one_code_marks_the_whole_row():
    with pytest.warns(ReadingWarning, match="marked"):
        (x,), _ = read_series(save("quality,a,b", np.where(IS_BAD, 0, 192), A, A))
    assert_array_equal(x, [BLANKED, BLANKED])


@pytest.mark.parametrize(
    ("heading", "marks"), [("Quality", ("Bad", "Good")), ("a_quality", (1, 0)), ("a_QC", (4, 1))]
)
def test_unclear_marks_get_a_question_whose_answer_works(heading, marks):
    save(f"a,{heading}", A, np.where(IS_BAD, *marks))
    with pytest.raises(Question) as asked:
        read_series("a.csv")
    answer = next(answer for answer in asked.value.answers if "missing" in answer)
    with pytest.warns(ReadingWarning, match="marked"):
        assert_array_equal(read_series("a.csv", **answer)[0][0], [BLANKED])


@pytest.mark.parametrize(
    ("headings", "values"),
    [("pump,pump_status", ROWS // 7 % 2), ("pm10,air_quality", ROWS // 7 % 5), ("p,q", B)],
)
def test_other_columns_stay_channels(headings, values):
    assert_array_equal(read_series(save(headings, A, values))[0][0], [A, values])


@pytest.mark.parametrize("header", [True, False])
def test_a_bad_reading_raises_no_alarm_in_a_later_file_or_live(run, monkeypatch, header):
    save("a,a.quality,b", A, [192] * len(A), B)
    run("fit a.csv --model word-detector --out m.npz")
    for mark, is_in_alarm in ((192, True), (0, False)):
        marks = np.where(IS_BAD, mark, 192)
        save("a,a.quality,b", np.where(IS_BAD, 99, A), marks, B, name="b.csv", header=header)
        content = io.BytesIO(Path("b.csv").read_bytes())
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(content))
        for source in ("b.csv", "-"):
            assert ("level 99" in run(f"predict m.npz {source}").out) == is_in_alarm


@pytest.mark.parametrize("tags", [{}, {"channel_column": "tag"}])
@pytest.mark.parametrize(("missing", "is_for_all"), [("0", True), ("Temp=0", False)])
def test_a_marker_spares_states_and_may_be_one_channels(tags, missing, is_for_all):
    table = pd.DataFrame({"time": TIMES, "temp": np.where(IS_BAD, 0, A), "flow": B.round()})
    table["pump"] = np.where(ROWS // 9 % 2, "ON", "OFF")
    (table.melt("time", var_name="tag") if tags else table).to_csv("a.csv", index=False)
    (x,), _ = read_series("a.csv", missing=missing, **tags)
    flow = table.flow.mask(is_for_all & (table.flow == 0))
    assert_array_equal(x, [BLANKED, flow, ROWS // 9 % 2])
    with pytest.warns(ReadingWarning, match="No channel or quality is called 'tmp'"):
        read_series("a.csv", missing="tmp=0", **tags)


def test_markers_hold_live(run, monkeypatch):
    pump = np.where(ROWS // 9 % 2, "ON", "OFF")
    save("a,pump", A, pump)
    run("fit a.csv --missing 0 --missing a=99 --model word-detector --out m.npz")
    content = Path(save("a,pump", np.where(IS_BAD, 99, A), pump)).read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert len(run("predict m.npz -").out.splitlines()) == 1


@pytest.mark.filterwarnings("ignore::tsdiscrim.ReadingWarning")
@pytest.mark.parametrize("as_tags", [False, True])
def test_a_label_that_is_marked_bad_is_none(as_tags):
    modes, marks = np.where(IS_BAD, 0, 1 + ROWS // 100 % 2), np.where(IS_BAD, "Bad", "Good")
    save("a,mode,mode.quality", A, modes, marks)
    if as_tags:
        rows = {"time": [*TIMES, *TIMES], "tag": np.repeat(["a", "mode"], len(A))}
        rows |= {"value": [*A, *map(str, modes)], "quality": ["Good"] * len(A) + [*marks]}
        pd.DataFrame(rows).to_csv("a.csv", index=False)
    (x,), (y,) = read_series(
        "a.csv", label_column="mode", channel_column="tag" if as_tags else None
    )
    assert_array_equal(x, [A])
    assert pd.isna(y).tolist() == IS_BAD.tolist()


def test_the_quality_of_a_column_that_is_left_out_marks_nothing():
    save("a,b,b.quality", A, B, np.where(IS_BAD, 0, 192))
    assert_array_equal(read_series("a.csv", ignore_columns="b")[0][0], [A])


@pytest.mark.parametrize(("a", "b"), [("a", "b"), (1, 2), ("1.8.0", "2.8.0")])
@pytest.mark.parametrize("key", ["id", "n", "address", "port", "measurement"])
def test_a_list_of_named_readings_may_come_in_any_order(key, a, b):
    lines = []
    for row in ROWS.tolist():
        items = [
            {key: a, "v": A[row], "q": not IS_BAD[row]},
            {key: b, "v": B[row], "q": True},
        ]
        lines.append(json.dumps({"time": TIMES[row], "values": items[:: -1 if row % 3 else 1]}))
    Path("a.jsonl").write_text("\n".join(lines))
    with pytest.warns(ReadingWarning, match="3 readings are marked"):
        X, _ = read_series("a.jsonl")
    assert X.channels == [f"values.{a}.v", f"values.{b}.v"]
    assert_array_equal(X[0], [BLANKED, B])


@pytest.mark.filterwarnings("ignore::tsdiscrim.ReadingWarning")
@pytest.mark.parametrize(
    ("heading", "mark"), [("quality", "Bad"), ("status", "Comm Fail"), ("IsGood", "False")]
)
def test_a_mark_is_not_good_for_being_the_only_one(heading, mark):
    save(f"tag,value,{heading}", ["a"] * len(A), A, [mark] * len(A))
    assert np.isnan(read_series("a.csv", channel_column="tag")[0][0]).all()


def test_live_readings_count_once_they_turn_good(run, monkeypatch):
    run(f"fit {save('a,b', A, B)} --model word-detector --out m.npz")
    values = np.where((ROWS < 100) | IS_BAD, 99, A)
    content = Path(save("a,b,a.quality", values, B, np.where(ROWS < 100, "Bad", "Good")))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.read_bytes())))
    alarms = pd.read_csv(io.StringIO(run("predict m.npz -").out)).dropna(subset="stop")
    assert alarms[["start", "stop"]].to_numpy().tolist() == [[0, 100], [200, 203]]
    assert alarms.reason.iloc[0] == "missing"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (("a", [f"{a} °C" for a in A]), ("a,a.unit", A, ["°F"] * len(A))),
        (("a,a.unit", A, ["°F"] * len(A)), ("a", [f"{a} °C" for a in A])),
        (("a (bar)", A), ("a (bar)", [f"{a} psi" for a in A])),
        (("value,unit", A, ["C"] * len(A)), ("value,unit", A, ["F"] * len(A))),
        (("a [mPa]", A), ("a [MPa]", A)),
    ],
)
def test_a_model_refuses_another_unit_wherever_it_stands(run, monkeypatch, before, after):
    run(f"fit {save(*before)} --model word-detector --out m.npz")
    content = Path(save(*after)).read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    for source in ("a.csv", "-"):
        assert "convert" in run(f"predict m.npz {source}", 1).err.lower()


def test_a_quality_may_stand_before_each_channel():
    save("Quality,a,Quality,b", np.where(IS_BAD, "Bad", "Good"), A, ["Good"] * len(B), B)
    with pytest.warns(ReadingWarning, match="3 readings are marked"):
        assert_array_equal(read_series("a.csv")[0][0], [BLANKED, B])


def test_a_quality_that_is_mostly_empty_is_no_note():
    with pytest.warns(ReadingWarning, match="3 readings are marked"):
        (x,), _ = read_series(save("a,Quality", A, np.where(IS_BAD, "Bad", "")))
    assert_array_equal(x, [BLANKED])


@pytest.mark.parametrize(("heading", "good", "bad"), [("Quality", "Good", "Bad"), ("s", "UP", "X")])
def test_a_live_column_of_one_word_is_heeded_when_it_changes(run, monkeypatch, heading, good, bad):
    run(f"fit {save('a,b', A, B)} --model word-detector --out m.npz")
    content = Path(save(f"a,b,{heading}", A + 99 * IS_BAD, B, np.where(IS_BAD, bad, good)))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.read_bytes())))
    out, err = run("predict m.npz -")
    assert ("level" in out, f"marked {bad!r}" in err) == (False, True)


def test_a_regressor_refuses_labels_in_another_unit(run):
    save("a,label", A, [f"{b} kW" for b in B], name="a.csv")
    save("a,label", A[::-1], [f"{1000 * b} W" for b in B], name="b.csv")
    command = "evaluate --train a.csv --test b.csv --window 16 --model word-regressor"
    assert "is in 'W' here, but was in 'kW'" in run(command, 1).err


@pytest.mark.parametrize(
    "headings",
    [
        "TT1 (°C),PT1 (bar),Quality (TT1),Quality (PT1)",
        "TT1.PV,PT1.PV,TT1.Quality,PT1.Quality",
        "Value1,Value2,Quality1,Quality2",
        "a,b,Quality,Quality",
    ],
)
@pytest.mark.parametrize(("good", "bad"), [(192, 0), ("Good", "Bad")])
def test_qualities_may_follow_all_channels(headings, good, bad):
    save(headings, A, B, np.where(IS_BAD, bad, good), [good] * len(B))
    with pytest.warns(ReadingWarning, match="3 readings are marked"):
        assert_array_equal(read_series("a.csv")[0][0], [BLANKED, B])


def test_qualities_that_fit_no_channels_get_a_question():
    save("a,b,c,Quality,Quality", A, B, A * B, [192] * len(B), [192] * len(B))
    with pytest.raises(Question, match="does not say whose"):
        read_series("a.csv")


def test_another_unit_gets_a_warning_in_python():
    X, _ = read_series(save("a", [f"{a} °C" for a in A]))
    model = WordDetector(random_state=0).fit(X)
    with pytest.warns(InputWarning, match="'a' is in '°F', but in training it was in '°C'"):
        model.alarms(read_series(save("a", [f"{a} °F" for a in A]))[0])


def test_states_in_place_of_a_channels_numbers_are_told_of(run):
    run(f"fit {save('a,b', A, B)} --model word-detector --out m.npz")
    save("a,b", ["OPEN"] * len(B), B)
    assert "'a' had numbers, but here has states" in run("predict m.npz a.csv").err
    assert ",a,missing" in run("predict m.npz a.csv --missing OPEN").out


@pytest.mark.parametrize("code", [0, 24])
def test_a_constant_code_is_not_good_beside_opcs(code):
    save("a,a_quality,b,b_quality", A, [192] * len(A), B, [code] * len(B))
    with pytest.warns(ReadingWarning, match="400 readings are marked"):
        assert np.isnan(read_series("a.csv")[0][0]).mean(axis=1).tolist() == [0, 1]


def test_a_code_that_passed_in_training_is_bad_once_opcs_good_one_comes(run):
    run(f"fit {save('a,a_quality', A, [0] * len(A))} --model word-detector --out m.npz")
    save("a,a_quality", A, np.where(IS_BAD, 0, 192))
    assert "3 readings are marked '0'" in run("predict m.npz a.csv").err


def test_a_word_for_units_counts_beside_channels_as_beside_tags():
    X, _ = read_series(save("Druck,Druck Einheit", A, ["bar"] * len(A)))
    assert X.reading["units"] == {"druck": "bar"}


@pytest.mark.filterwarnings("ignore:3 readings are marked")
def test_the_qualities_of_web_apis():
    assert_array_equal(read_series(save("a.Value,a.Good", A, ~IS_BAD))[0][0], [BLANKED])
    with pytest.raises(Question, match="may mark bad readings") as asked:
        read_series(save("a.Value,a.StatusCode", A, IS_BAD * 2**31))
    assert_array_equal(read_series("a.csv", **asked.value.answers[0])[0][0], [BLANKED])


def test_the_advice_for_several_statuses_works():
    save("a,a_Status,b,b_Status", A, ["OK"] * len(A), B, ["OK"] * len(B))
    with pytest.raises(Question, match="hold text") as asked:
        read_series("a.csv")
    assert read_series("a.csv", **asked.value.answers[-1])[0].channels == ["a", "b"]


def test_any_word_in_a_flag_marks_its_reading():
    save("NOx,NOx flag", A, np.where(IS_BAD, "CAL", ""))
    with pytest.warns(ReadingWarning, match="3 readings are marked 'CAL'"):
        assert_array_equal(read_series("a.csv")[0][0], [BLANKED])


def test_a_lone_quality_that_is_always_good_is_likeliest_heeded():
    with pytest.raises(Question, match="holds text") as asked:
        read_series(save("a,b,Quality", A, B, ["Good"] * len(A)))
    assert asked.value.answers[0] == {"missing": ("Quality=Bad",)}


def test_a_lone_status_that_is_empty_in_training_marks_later_faults(run):
    run(f"fit {save('a,Status', A, [''] * len(A))} --model word-detector --out m.npz")
    save("a,Status", np.where(IS_BAD, -99, A), np.where(IS_BAD, "Comm Fail", ""))
    out, err = run("predict m.npz a.csv")
    assert ("level" in out, "3 readings are marked 'Comm Fail'" in err) == (False, True)
    assert_array_equal(read_series("a.csv")[0][0], [BLANKED])


@pytest.mark.parametrize(
    ("heading", "good", "bad"),
    [("Good", True, False), ("Questionable", False, True), ("Valid", 1, 0)],
)
def test_a_bare_quality_marks_the_value_of_one_tag(heading, good, bad):
    with pytest.warns(ReadingWarning, match="3 readings are marked"):
        (x,), _ = read_series(save(f"Value,{heading}", A, np.where(IS_BAD, bad, good)))
    assert_array_equal(x, [BLANKED])


@pytest.mark.filterwarnings("ignore:3 readings are marked")
@pytest.mark.parametrize(("heading", "marks"), [("IsGood", ~IS_BAD), ("Invalid", IS_BAD)])
def test_a_bare_truth_beside_channels_gets_a_question(heading, marks):
    with pytest.raises(Question, match="whether each row's readings are good") as asked:
        read_series(save(f"a,b,{heading}", A, A, marks))
    assert_array_equal(read_series("a.csv", **asked.value.answers[0])[0][0], [BLANKED] * 2)


def test_a_constant_unit_is_that_of_a_lone_channel():
    X, _ = read_series(save("temperature,unit", A, ["C"] * len(A)))
    assert X.reading["units"] == {"temperature": "C"}
