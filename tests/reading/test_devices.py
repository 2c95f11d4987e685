"""Exports of real kinds of device: each is read rightly, or asks for what then reads it."""

import gzip
import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import wavfile

from tsdiscrim import load_model, read_series
from tsdiscrim.support.question import Question

DEVICES = Path(__file__).parent / "inputs" / "devices"
EXPECTED = json.loads((DEVICES / "expected.json").read_text("utf-8"))
SMALL = "--set n_views=16"
pytestmark = pytest.mark.filterwarnings("ignore::tsdiscrim.ReadingWarning")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answering(path, **options):
    """Read with each question's first answer. Also return the options that it took."""
    asked = []
    while len(asked) < 9:
        try:
            return read_series(path, **options), asked
        except Question as question:
            for name, value in question.answers[0].items():
                asked.append(name)
                options[name] = options.get(name, ()) + value if type(value) is tuple else value
    raise AssertionError(asked)


@pytest.mark.parametrize(
    ("path", "options", "asked"),
    [
        ("e4_one_column/BVP.csv", {}, {"skip_rows", "rate"}),
        ("toa5_four_header_rows/new.dat", {}, set()),
        ("dot_microseconds_taken_for_seconds/late.csv", {}, set()),
        ("opensignals_read_as_wide/ecg.txt", {}, {"layout"}),
        ("dot_folder_lost_packets/data", {}, set()),
        ("dot_folder_lost_packets/data", {"rate": 60}, set()),
        ("serial_trailing_separator/serial.txt", {"layout": "recording"}, set()),
        ("hobo_am_pm/logger.csv", {}, set()),
        ("zone_name_in_brackets/epochs.csv", {}, set()),
        ("arduino_plotter_names/plotter.txt", {}, set()),
        ("arduino_monitor_stamps/monitor.txt", {}, set()),
        ("edge_impulse_json/training", {"pattern": "{label}.*.json"}, set()),
        ("tektronix_side_block/F0000CH1.CSV", {}, {"time_column", "ignore_columns"}),
        ("home_assistant_unavailable/history.csv", {}, {"id_column", "time_column", "missing"}),
        ("inspect_offers_times_as_labels/history.csv", {}, {"id_column", "time_column"}),
        ("readme_in_class_folder/words", {}, set()),
    ],
)
def test_an_export_is_read(path, options, asked):
    right = EXPECTED[path.partition("/")[0]]["right"]
    (X, y), taken = answering(DEVICES / path, **options)
    assert set(taken) == asked
    assert right["channels"] in (X.channels, X.n_channels)
    assert (X.rate, X.lengths.max()) == (
        right["rate_hz"] and pytest.approx(right["rate_hz"], 1e-3),
        right["n_samples"],
    )
    if "first_values" in right:
        assert_allclose(np.asarray(X[0])[:, :3], right["first_values"])
    assert np.flatnonzero(np.isnan(X[0][0])).tolist() == right.get("missing_at", [])
    assert not len(X[0].gaps)
    assert (None if y is None else set(y)) == (right["labels"] and set(right["labels"]))


@pytest.mark.parametrize(
    ("folder", "name", "options"),
    [
        ("toa5_four_header_rows", "new.dat", ""),
        ("serial_trailing_separator", "serial.txt", "--window 40"),
    ],
)
def test_a_new_export_is_predicted(run, folder, name, options):
    run(f"fit {DEVICES / folder}/train {options} {SMALL} --out m.npz")
    prediction = run(f"predict m.npz {DEVICES / folder / name}").out.split()[-1]
    assert prediction == EXPECTED[folder]["right"]["prediction"]


def test_a_counter_at_ten_megahertz_is_not_exported(run):
    run(f"fit {DEVICES}/export_large_offset/train.csv {SMALL} --out m.npz")
    assert "32-bit floats" in run("export m.npz --out fw", 1).err


@pytest.mark.parametrize(
    ("path", "options"),
    [
        (
            "inspect_offers_times_as_labels/history.csv",
            "--id-column entity_id --time-column last_changed",
        ),
        ("panel_with_label_column/panel.csv", "--id-column symbol"),
        ("tektronix_side_block/F0000CH1.CSV", "--time-column 3"),
    ],
)
def test_inspect_prints_a_whole_command_that_works(run, path, options):
    lines = run(f"inspect {DEVICES / path}").out.splitlines()
    command = next(line for line in lines if line.startswith("  tsdiscrim inspect"))
    assert options in command
    assert "Recordings: " in run(" ".join(shlex.split(command)[1:])).out


def test_stamps_with_and_without_a_zone_are_not_mixed():
    with pytest.raises(ValueError, match=r"have a time zone.*have none"):
        read_series(DEVICES / "tz.csv", label_file=DEVICES / "naive_iv.csv")


def test_stamped_values_keep_their_distances():
    x = read_series(DEVICES / "sparse.ts")[0][0][0]
    assert (len(x), np.flatnonzero(~np.isnan(x)).tolist()) == (13, [0, 1, 7, 12])


@pytest.mark.parametrize("name", ["riff_plus8.wav", "riff_zero.wav", "sox_pipe.wav"])
def test_a_wave_with_placeholder_sizes_has_its_samples(name):
    n_bytes = len((DEVICES / name).read_bytes().partition(b"data")[2]) - 4
    assert read_series(DEVICES / name)[0].shape == (1, 1, n_bytes // 2)


def test_an_audacity_label_without_text_is_no_label():
    wavfile.write("a.wav", 100, np.ones(200, np.int16))
    (y,) = read_series("a.wav", label_file=DEVICES / "lab_empty.txt")[1]
    assert y[[0, 120, 199]].tolist() == ["a", None, "b"]


def noise(n_rows, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(n_rows, 2)), columns=["x", "y"])


@pytest.mark.parametrize("ramp", [np.arange(300) % 50 / 7, 20 + np.arange(300) / 100])
def test_a_ramp_is_never_dropped_in_silence(ramp):
    noise(300).assign(heat=ramp).to_csv("a.csv", index=False)
    with pytest.raises(Question, match="--keep-column heat"):
        read_series("a.csv")
    assert read_series("a.csv", keep_columns="heat")[0].channels == ["x", "y", "heat"]


@pytest.mark.parametrize("stop", [20, 19.5])
def test_seconds_are_not_read_as_rows(stop):
    noise(1000).to_csv("a.csv", index=False)
    Path("labels.csv").write_text(f"start,stop,label\n0,10,a\n10,{stop},b\n")
    with pytest.raises(ValueError, match="--rate"):
        read_series("a.csv", label_file="labels.csv")
    assert read_series("a.csv", label_file="labels.csv", rate=50)[1][0][600] == "b"


@pytest.mark.parametrize("tops", [("subject0", "subject1"), ("train", "test")])
def test_subjects_and_splits_are_no_classes(tops):
    for number, top in enumerate(tops):
        Path("data", top).mkdir(parents=True)
        noise(30, number).to_csv(f"data/{top}/walk_{number}.csv", index=False)
    (_, y), asked = answering("data")
    assert (asked, y.tolist()) == (["pattern"], ["walk", "walk"])


def test_small_integers_with_the_label_last_get_a_question():
    rows = np.c_[np.random.default_rng(0).integers(5, size=(40, 30)), np.arange(40) % 2]
    np.savetxt("a.csv", rows, "%d", ",")
    assert answering("a.csv")[0][1].tolist() == rows[:, -1].tolist()


def test_logs_with_two_annotations_and_one_without_any():
    for number, name in enumerate(["free/a", "valve/1", "valve/2"]):
        frame = noise(40, number).assign(datetime=pd.date_range("2020", periods=40, freq="s"))
        marks = {"anomaly": np.arange(40) // 30 * 1.0, "changepoint": 0.0} if number else {}
        Path("pump", name).parent.mkdir(parents=True, exist_ok=True)
        frame.assign(**marks).to_csv(f"pump/{name}.csv", sep=";", index=False)
    X, y = read_series("pump", label_column="anomaly")
    assert (X.channels, y[0][0], y[1][-1]) == (["x", "y"], None, 1)


def test_a_model_remembers_what_a_file_cannot_say(run):
    def write(name, labels):
        frame = (
            noise(200).assign(time=np.arange(200) * 20, label=np.repeat(labels, 100)).astype(object)
        )
        frame.loc[[5, 6], "x"] = "off", -999
        Path(name).write_text("1,2,3,4\n" + frame.to_csv(index=False))

    write("a.csv", ["on", "ON"])
    options = "--skip-rows 1 --time-unit ms --missing off --missing=-999 --rename-label ON=high"
    run(f"fit a.csv --window 20 {SMALL} --out m.npz {options}")
    assert (load_model("m.npz").rate_, load_model("m.npz").classes_.tolist()) == (
        50,
        ["high", "on"],
    )
    assert "of 200 labelled" in (messages := run("predict m.npz a.csv").err)
    assert "warning" not in messages
    write("b.csv", ["On", "ON"])
    assert "--rename-label On=on" in run("predict m.npz b.csv", 1).err


ROWS = [(step, round(np.sin(step), 3), round(np.cos(step * step), 3)) for step in range(120)]
OWN_EXPORTS = {
    "phone app": (
        '"Time (s)";"Acc x (m/s^2)";"Acc y (m/s^2)"',
        lambda n, a, b: f"{n / 50:E};{a:E};{b:E}".replace(".", ","),
        50,
    ),
    "bench software": (
        "Writer_Version\t2\nSeparator\tTab\n***End_of_Header***\t\n\nX_Value\tLoad\tStrain\tComment",
        lambda n, a, b: f"{n / 50}\t{a}\t{b}",
        50,
    ),
    "oscilloscope": (
        "x-axis,1,2\nsecond,Volt,Volt",
        lambda n, a, b: f"{n / 50 - 1:+E},{a:+E},{b:+E}",
        50,
    ),
    "brain board": (
        "%Raw EEG Data\n%Sample Rate = 50 Hz\nSample Index, EXG 0, EXG 1, Timestamp",
        lambda n, a, b: f"{n % 64}, {a}, {b}, {1.7e9 + n / 50:.2f}",
        50,
    ),
    "weather station": (
        "Date,Time,Wind,Rain",
        lambda n, a, b: f"03/14/2026,{1 + n // 60}:{n % 60:02d} PM,{a},{b}",
        1 / 60,
    ),
    "plant historian": (
        "Datum/Zeit;Druck;Durchfluss;\n;bar;m3/h;",
        lambda n, a, b: f"14.03.2026 10:{n // 60:02d}:{n % 60:02d};{a};{b};".replace(
            f"{a};{b}", f"{a};{b}".replace(".", ",")
        ),
        1,
    ),
    "robot log": (
        "%time,field.seq,field.x,field.y",
        lambda n, a, b: f"{1700000000 * 10**9 + n * 2 * 10**7},{n},{a},{b}",
        50,
    ),
    "debug print": ("booting...", lambda n, a, b: f"t_ms={20 * n} load={a} strain={b}", 50),
    "wearable": (
        "Dev_TimestampSync_Unix\tDev_Load\tDev_Strain\t\nms\tkg\tmV\t",
        lambda n, a, b: f"{1.7e12 + 20 * n:.0f}\t{a}\t{b}\t",
        50,
    ),
    "seismic logger": (
        "# station AB1\n# 2 components",
        lambda n, a, b: f"  {n / 50:8.3f}  {a:8.3f}  {b:8.3f}",
        50,
    ),
}


@pytest.mark.parametrize("device", OWN_EXPORTS)
def test_other_devices_are_read_or_asked_about(device):
    header, spell, rate = OWN_EXPORTS[device]
    Path("a.txt").write_text("\n".join([header, *(spell(*row) for row in ROWS), ""]))
    (X, _), _ = answering("a.txt")
    assert_allclose(X[0], np.transpose(ROWS)[1:])
    assert X.rate == pytest.approx(rate, 1e-3)


@pytest.mark.parametrize(
    "content",
    [
        lambda: b"a,1,2\n" * 20_000 + b"a" + b",1" * 40_000,
        lambda: gzip.compress(b"0" * 2**27),
    ],
)
def test_costly_files_meet_a_limit(content):
    Path("a.csv").write_bytes(content())
    with pytest.raises(ValueError, match="beyond the limit"):
        read_series("a.csv")


def test_other_costly_inputs_are_refused(run, monkeypatch):
    monkeypatch.setattr("tsdiscrim.reading.text_file.MAX_PIPE_BYTES", 2**24)
    Path("a.csv").write_text(f"b,2,3\na,1,{'1' * 100_000}x\n")
    assert "not a finite number" in run("fit a.csv --out m.npz", 1).err
    assert "beyond the limit" in run("fit /dev/zero --out m.npz", 1).err
    assert "beyond the limit" in run("evaluate GunPoint --resamples 99999999999", 1).err
    for rate, options in ((8000, "--rate 1e12"), (1, ""), (10**9, "")):
        for name in "ab":
            Path("w", name).mkdir(parents=True, exist_ok=True)
            wavfile.write(f"w/{name}/1.wav", rate, np.ones(900, np.int16))
        assert "rate must be" in run(f"fit w --sound --out m.npz {options}", 1).err


def test_a_spreadsheets_days_are_not_taken_for_seconds():
    noise(50).assign(time=46_000 + np.arange(50) / 1440).to_csv("a.csv", index=False)
    (X, _), asked = answering("a.csv")
    assert (asked, X.rate) == (["time_unit"], pytest.approx(1 / 60))


def test_numbered_samples_go_by_their_numbers_and_accents_by_their_text():
    Path("a.csv").write_text("label,t1,t10,t2\ncaf\u00e9,1,3,2\ncafe\u0301,4,6,5\n", "utf-8")
    X, y = read_series("a.csv")
    assert (X.tolist(), len(set(y))) == ([[[1, 2, 3]], [[4, 5, 6]]], 1)
