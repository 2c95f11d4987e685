"""EDF and WFDB recordings."""

from datetime import date, time
from pathlib import Path

import edfio
import numpy as np
import pandas as pd
import pytest
import wfdb
from numpy.testing import assert_allclose

from tsdiscrim import ReadingWarning, read_series
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.series_file import read_file
from tsdiscrim.support.question import Question

pytestmark = pytest.mark.usefixtures("run")
WAVE = np.sin(np.arange(1000) / 7)


def write_edf(name, annotations=(), unit="uV", slow_rate=100):
    signals = [
        edfio.EdfSignal(WAVE, 100, label="T", physical_dimension=unit),
        edfio.EdfSignal(np.arange(10.0 * slow_rate), slow_rate, label="index"),
    ]
    marks = [edfio.EdfAnnotation(*annotation) for annotation in annotations]
    edfio.Edf(signals, annotations=marks).write(name)


def runs_of(labels):
    return [(at, label) for at, label in enumerate(labels) if at == 0 or label != labels[at - 1]]


def test_signals_are_channels_whatever_they_are_called():
    write_edf("a.edf", slow_rate=1)
    with pytest.warns(ReadingWarning, match="'index' are held"):
        X, y = read_series("a.edf")
    assert (X.channels, X.rate, y) == (["T", "index"], 100, None)
    assert_allclose(X[0], [WAVE, np.arange(1000) // 100], atol=1e-3)
    assert read_series("a.edf", ignore_columns="T")[0].rate == 1
    with pytest.raises(ValueError, match="100 samples a second by its own clock"):
        read_series("a.edf", rate=50, ignore_columns="index")


@pytest.mark.filterwarnings("ignore:The annotations")
@pytest.mark.parametrize(
    ("annotations", "runs"),
    [
        ([(1, 2, "wake"), (3, 50, "sleep")], [(0, None), (100, "wake"), (300, "sleep")]),
        ([(0, None, "a"), (4.5, None, "b")], [(0, "a"), (450, "b")]),
        (
            [(0, 10, "sleep"), (1, None, "lights off"), (2, 1, "arousal")],
            [(0, "sleep"), (200, "arousal"), (300, "sleep")],
        ),
    ],
)
def test_annotations_label_the_steps(annotations, runs):
    write_edf("a.edf", annotations)
    assert runs_of(read_series("a.edf")[1][0]) == runs


def test_a_hypnogram_may_be_a_file_of_its_own():
    write_edf("a.edf")
    stages = [edfio.EdfAnnotation(0, 4, "W"), edfio.EdfAnnotation(4, 5, "N1")]
    edfio.Edf([], annotations=stages, starttime=time(0, 0, 1)).write("stages.edf")
    assert runs_of(read_series("a.edf", label_file="stages.edf")[1][0]) == [
        (0, None),
        (100, "W"),
        (500, "N1"),
    ]


def test_a_model_refuses_another_unit_and_a_damaged_file(run):
    write_edf("a.edf")
    run("fit a.edf --model word-detector --out m.npz")
    write_edf("b.edf", unit="mV")
    assert "in 'mV' here, but was in 'uV'" in run("predict m.npz b.edf", 1).err
    Path("c.edf").write_bytes(Path("a.edf").read_bytes()[:300])
    assert "cannot be read as EDF" in run("predict m.npz c.edf", 1).err


def test_a_folder_of_records_has_beats_or_rhythms():
    Path("db").mkdir()
    Path("db/RECORDS").write_text("100\n101\n")
    signals = np.column_stack([WAVE, WAVE**2])
    for name in ("100", "101"):
        wfdb.wrsamp(name, 360, ["mV"] * 2, ["II", "V5"], signals, fmt=["16"] * 2, write_dir="db")
        samples, notes = np.array([5, 100, 300, 400, 700]), ["(N", "", "(AFIB", "", ""]
        wfdb.wrann(name, "atr", samples, list("+N+VN"), aux_note=notes, write_dir="db")
    X, y = read_series("db")
    assert (X.shape, X.channels, X.rate) == ((2, 2, 1000), ["II", "V5"], 360)
    assert_allclose(X[1], signals.T, atol=1e-4)
    assert runs_of(y[0]) == [(0, None), (100, "N"), (400, "V"), (700, "N")]
    _, (rhythms,) = read_series("db/100.dat", label_column="rhythm")
    assert runs_of(rhythms) == [(0, None), (5, "N"), (300, "AFIB")]


def test_annotations_that_start_together_are_told_of():
    write_edf("a.edf", [(0, None, "Baseline"), (0, None, "Recording starts"), (5, None, "Task")])
    with pytest.warns(UserWarning, match="'Baseline' start with another"):
        read_series("a.edf")


def test_a_signal_of_labels_is_whole_numbers():
    stage = edfio.EdfSignal(np.arange(1000) // 200 * 1.0, 100, label="stage", physical_range=(0, 9))
    edfio.Edf([edfio.EdfSignal(WAVE, 100, label="T"), stage]).write("a.edf")
    assert set(read_series("a.edf", label_column="stage")[1][0].tolist()) == {0, 1, 2, 3, 4}


def test_a_marker_for_no_value_is_found_within_a_digital_step():
    values = np.where(np.arange(100) == 7, 0, 97.0)
    oxygen = edfio.EdfSignal(values, 1, label="SpO2", physical_range=(-1, 100))
    edfio.Edf([oxygen]).write("a.edf")
    assert np.flatnonzero(np.isnan(read_series("a.edf", missing=0)[0][0].to_numpy())).tolist() == [
        7
    ]


def test_the_segments_of_a_record_are_no_records_of_its_folder():
    Path("db").mkdir()
    for name in ("r_1", "r_2"):
        wfdb.wrsamp(
            name, 100, ["mV"], ["II"], np.sin(range(300))[:, None], fmt=["16"], write_dir="db"
        )
    Path("db/r.hea").write_text("r/2 1 100 600\nr_1 300\nr_2 300\n")
    assert read_series("db")[0].shape == (1, 1, 600)


def test_flutter_is_not_labelled_as_the_beat_before():
    wfdb.wrsamp("r", 100, ["mV"], ["II"], np.sin(range(300))[:, None], fmt=["16"])
    wfdb.wrann("r", "atr", np.array([0, 100, 190, 200]), ["N", "[", "]", "N"])
    assert list(read_series("r.hea")[1][0][[99, 189, 190, 200]]) == ["N", "[", None, "N"]


def test_events_may_have_an_onset_and_a_duration():
    wfdb.wrsamp("r", 100, ["mV"], ["II"], np.sin(range(300))[:, None], fmt=["16"])
    Path("e.tsv").write_text(
        "onset\tduration\ttrial_type\tsample\n0.5\t1\ta\t50\n1.5\t1.5\tb\t150\n"
    )
    _, (y,) = read_series("r.hea", label_file="e.tsv")
    assert list(y[[49, 50, 149, 150, 299]]) == [None, "a", "a", "b", "b"]


def test_intervals_may_go_by_the_clock_of_an_edf_file():
    signal = edfio.EdfSignal(np.sin(range(1200)), 10, label="C3")
    recording = edfio.Recording(startdate=date(2024, 3, 1))
    edfio.Edf([signal], recording=recording, starttime=time(23, 59)).write("a.edf")
    Path("e.csv").write_text("start,stop,label\n2024-03-01 23:59:30,2024-03-02 00:00:30,N3\n")
    _, (y,) = read_series("a.edf", label_file="e.csv")
    assert list(y[[299, 300, 899, 900]]) == [None, "N3", "N3", None]
    Path("e.csv").write_text("start,stop,label\n00:00:10,00:00:30,N3\n")
    with pytest.raises(ValueError, match="may be times of day, or count from"):
        read_series("a.edf", label_file="e.csv")


def test_segments_must_share_their_units():
    for name, unit in (("a", "mV"), ("b", "uV")):
        wfdb.wrsamp(name, 100, [unit], ["II"], np.sin(range(50))[:, None], fmt=["16"])
    Path("r.hea").write_text("r/2 1 100 100\na 50\nb 50\n")
    with pytest.raises(ValueError, match="'II' is in 'uV' in the segment b, but in 'mV'"):
        read_series("r.hea")


def test_beats_and_rhythms_are_not_mixed():
    Path("db").mkdir()
    for name, symbols in (("a", "+~+~"), ("b", "+N+N")):
        wfdb.wrsamp(name, 360, ["mV"], ["II"], WAVE[:, None], fmt=["16"], write_dir="db")
        samples, notes = np.array([0, 100, 300, 400]), ["(N", "", "(AFIB", ""]
        wfdb.wrann(name, "atr", samples, list(symbols), aux_note=notes, write_dir="db")
    with pytest.raises(Question, match="only their rhythms") as asked:
        read_series("db")
    _, y = read_series("db", **asked.value.answers[0])
    assert runs_of(y[0]) == runs_of(y[1]) == [(0, "N"), (300, "AFIB")]
    layout = read_file("db/a.hea", FileOptions()).layout
    later = read_file("db/b.hea", FileOptions(), Expected(classes=["AFIB", "N"], layout=layout))
    assert sorted(later.spellings) == ["AFIB", "N"]


def test_a_resampled_timeline_is_not_read_as_rows():
    wfdb.wrsamp("r", 128, ["mV"], ["II"], WAVE[:, None], fmt=["16"])
    timeline = pd.DataFrame({"start": [0, 100], "stop": [100, 350], "label": ["a", "b"]})
    timeline = timeline.assign(start_time=[0, 2.0], end_time=[1.98, 6.98])
    timeline.to_csv("t.csv", index=False)
    with pytest.raises(ValueError, match="Delete those two columns"):
        read_series("r.hea", label_file="t.csv", resample=50)
    timeline.iloc[:, 2:].to_csv("t.csv", index=False)
    _, (labels,) = read_series("r.hea", label_file="t.csv", resample=50)
    assert (labels[98], labels[101], labels[345]) == ("a", "b", "b")


def test_events_in_seconds_do_not_pass_for_milliseconds():
    pd.DataFrame({"time (ms)": 4 * np.arange(1000), "a": WAVE}).to_csv("a.csv", index=False)
    Path("e.tsv").write_text("onset\tduration\ttrial_type\n0\t2\ta\n2\t2\tb\n")
    with pytest.raises(ValueError, match="name their unit in the heading"):
        read_series("a.csv", label_file="e.tsv")
    Path("e.tsv").write_text(Path("e.tsv").read_text().replace("onset", "onset (s)"))
    assert runs_of(read_series("a.csv", label_file="e.tsv")[1][0]) == [(0, "a"), (500, "b")]


def test_intervals_may_run_on_in_a_hypnogram_and_count_samples_in_a_table():
    wfdb.wrsamp("r", 100, ["mV"], ["II"], WAVE[:, None], fmt=["16"])
    stages = [(0, 4, "W"), (4, 6, "N1"), (10, 30, "?")]
    edfio.Edf([], annotations=[edfio.EdfAnnotation(*stage) for stage in stages]).write("h.edf")
    with pytest.warns(ReadingWarning, match="lies after the recording"):
        assert runs_of(read_series("r.hea", label_file="h.edf")[1][0]) == [(0, "W"), (400, "N1")]
    Path("t.csv").write_text("start (samples),stop (samples),label\n0,400,W\n400,1000,N1\n")
    assert runs_of(read_series("r.hea", label_file="t.csv")[1][0]) == [(0, "W"), (400, "N1")]


def test_a_hypnogram_without_a_start_counts_from_that_of_the_signals():
    signal = edfio.EdfSignal(WAVE, 100, label="a")
    edfio.Edf([signal], starttime=time(23, 59, 58)).write("a.edf")
    stages = [edfio.EdfAnnotation(0, 4, "W"), edfio.EdfAnnotation(4, 4, "N1")]
    edfio.Edf([], annotations=stages).write("h.edf")
    assert runs_of(read_series("a.edf", label_file="h.edf")[1][0])[:2] == [(0, "W"), (400, "N1")]
    edfio.Edf([], annotations=stages, starttime=time(23, 59, 59)).write("h.edf")
    with pytest.warns(ReadingWarning, match=r"moved by \+1 s"):
        read_series("a.edf", label_file="h.edf")


def write_night(form):
    """Write 1,000 seconds from 23:50, and return their path."""
    day, start = date(2024, 3, 14), time(23, 50)
    if form == "wfdb":
        more = {"fmt": ["16"], "base_date": day, "base_time": start}
        wfdb.wrsamp("night", 1, ["mV"], ["T"], WAVE[:, None], **more)
        return "night.hea"
    if form == "edf":
        recording = edfio.Recording(startdate=day)
        edfio.Edf(
            [edfio.EdfSignal(WAVE, 1, label="T")], recording=recording, starttime=start
        ).write("n.edf")
        return "n.edf"
    times = pd.date_range("2024-03-14 23:50", periods=1000, freq="s")
    times = {"dates": times, "times": times.time, "ms": times.as_unit("ms").asi8}[form]
    pd.DataFrame({"time": times, "T": WAVE}).to_csv("night.csv", index=False)
    return "night.csv"


@pytest.mark.parametrize("form", ["wfdb", "edf", "dates", "times"])
def test_a_hypnogram_counts_from_its_own_start_beside_any_recording(form):
    marks = [edfio.EdfAnnotation(0, 30, "W")]
    edfio.Edf([], annotations=marks, starttime=time(0, 1)).write("h.edf")
    with pytest.warns(ReadingWarning, match=r"moved by \+660 s"):
        _, (y,) = read_series(write_night(form), label_file="h.edf")
    assert runs_of(y) == [(0, None), (660, "W"), (690, None)]


@pytest.mark.filterwarnings("ignore:Intervals without a zone")
@pytest.mark.parametrize(
    ("table", "forms"),
    [
        ("start,stop,label\n2024-03-14 23:59,2024-03-15 00:01,W", "wfdb edf dates ms"),
        ("date,start,duration (s),label\n2024-03-14,23:59,120,W", "wfdb edf dates times ms"),
        ("date,start,stop,label\n2024-03-14,23:59,00:01,W", "wfdb edf dates times ms"),
        ("start,stop,label\n23:59,00:01,W", "wfdb edf dates times"),
    ],
)
def test_intervals_go_by_the_clock_of_any_recording(table, forms):
    Path("e.csv").write_text(table)
    for form in forms.split():
        _, (y,) = read_series(write_night(form), label_file="e.csv")
        assert runs_of(y) == [(0, None), (540, "W"), (660, None)], form


@pytest.mark.parametrize(
    "headings",
    ["start (epoch),stop (epoch)", "start (s),duration (epochs)", "start (s),duration (samples)"],
)
def test_intervals_in_a_unit_that_is_open_are_refused(headings):
    Path("e.csv").write_text(f"{headings},label\n1,3,W")
    with pytest.raises(ValueError, match="unit"):
        read_series(write_night("edf"), label_file="e.csv")


@pytest.mark.parametrize("headings", ["start (samples),stop (samples)", "start_sample,end_sample"])
def test_intervals_in_samples_may_cover_only_the_start(headings):
    write_edf("a.edf")
    Path("e.csv").write_text(f"{headings},label\n1,3,W")
    _, (y,) = read_series("a.edf", label_file="e.csv")
    assert runs_of(y) == [(0, None), (1, "W"), (3, None)]


def test_a_first_signal_without_a_name_is_no_index():
    edfio.Edf([edfio.EdfSignal(WAVE, 100), edfio.EdfSignal(-WAVE, 100)]).write("a.edf")
    assert_allclose(read_series("a.edf")[0][0], [WAVE, -WAVE], atol=1e-3)
