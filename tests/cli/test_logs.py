"""The commands on logs: what they show, what they refuse, and what their figures are worth."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.problems import waves
from tests.reading.test_logs import LOGS
from tsdiscrim import SlidingClassifier, WordRidge, load_model, read_series, save_model

SMALL = "--model word-ridge --set n_views=16"


def write(path, kind, seed=0, length=300, rate=50, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    x, y = waves([kind, kind], length, 0.2, seed)
    frame = pd.DataFrame({"time": np.arange(length) / rate, "x": x, "y": y} | columns)
    frame.to_csv(path, index=False)


def write_folder(n_each, **options):
    for number in range(2 * n_each):
        write(f"data/{'ab'[number % 2]}/{number}.csv", number % 2, number, **options)


def test_inspect_shows_the_layout_with_reasons_and_the_contents(run):
    out = run(f"inspect {LOGS}/subject_first --pattern {{group}}/{{label}}/* --plot a.png").out
    assert re.search(r"0 +time +time +it is headed so\n1 +x +channel", out)
    assert re.search(r"Recordings: 4\nChannels: 3\nRate: 50 samples a second\nLengths: 6 to 6", out)
    assert re.search(r"sit +2 +12 +2\n.*\n\ngroup.*\ns1 +2 +2\n", out)
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert "Gaps and restarts: 1, before '0: step 3'" in run(f"inspect {LOGS}/gap.csv").out


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("subject_first", "--pattern '{group}/{label}/*'\n      4 series"),
        ("steps.mat", "--layout recording\n      1 series"),
    ],
)
def test_inspect_says_what_would_read_a_refused_file(run, name, remedy):
    assert remedy in run(f"inspect {LOGS / name}").out


def test_the_layout_and_the_rate_are_kept_and_checked(run):
    write_folder(2)
    run(f"fit data --out m.npz {SMALL} --window 50")
    write("quick.csv", 0, rate=125)
    assert (
        "125 samples a second, but the training data had 50"
        in run("predict m.npz quick.csv", 1).err
    )
    write("new.csv", 1, rate=51)
    pd.read_csv("new.csv").to_csv("bare.csv", index=False, header=False)
    assert {run(f"predict m.npz {name}.csv").out for name in ("new", "bare")} == {"prediction\nb\n"}


@pytest.mark.parametrize("header", [True, False])
def test_a_stored_model_keeps_a_counter_that_it_has_as_a_channel(run, header):
    frames = [pd.DataFrame({"x": x, "turns": np.arange(100)}) for x in waves([0, 1] * 3)]
    save_model(
        WordRidge(8).fit(frames if header else [f.to_numpy().T for f in frames], [0, 1] * 3),
        "m.npz",
    )
    frames[0].to_csv("new.csv", index=False, header=header)
    assert "2 channels" in run("predict m.npz new.csv").err


@pytest.mark.filterwarnings("ignore:.*gap")
def test_no_window_or_run_spans_a_gap(run):
    write_folder(2)
    run(f"fit data --out m.npz {SMALL} --window 50")
    write("gap.csv", 0, time=np.arange(300) / 50 + 600 * (np.arange(300) >= 130))
    runs = pd.read_csv(io.StringIO(run("predict m.npz gap.csv --timeline").out))
    assert runs[["start", "stop", "start_time"]].to_numpy().tolist() == [
        [0, 130, 0],
        [130, 300, 602.6],
    ]
    model, frame = load_model("m.npz"), pd.read_csv("gap.csv", index_col="time")
    for x in (read_series("gap.csv")[0][0], frame):
        assert model.timeline(x).stop.tolist() == [130, 300]
        windows = model._windows([x])
        assert not ((windows.starts < 130) & (windows.starts + windows.lengths > 130)).any()
    assert SlidingClassifier(WordRidge(4), 100, 100).fit([frame] * 2, [0, 1]).class_sizes_[0] == 4


def test_one_file_for_each_class_is_judged_by_stretches(run):
    write_folder(1, length=1000)
    out, err = run(f"evaluate --train data {SMALL} --window 50")
    assert float(out.split()[12]) > 0.9
    assert "new ones may do far worse" in err


def test_an_accuracy_has_its_count_its_interval_and_its_caveats(run):
    write_folder(3)
    out, err = run(f"evaluate --train data {SMALL}")
    assert "(6 series; 95% interval 0.610 to 1.000)" in out
    assert re.search("folds share.*--pattern.*--group-column", err)


def test_measurements_are_no_labels(run):
    pd.DataFrame(waves([0, 1, 0])).add_prefix("t").assign(label=[11.2, 12.7, 13.1]).to_csv(
        "a.csv", index=False
    )
    assert "y is continuous" in run("fit a.csv --out m.npz", 1).err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit data --out data/a/0.csv", "also an input"),
        ("evaluate --train data --out data/b/../a/0.csv", "also an input"),
        ("inspect data --plot data/a/0.csv", "also an input"),
        ("predict m.npz data --timeline --out a.png --plot ./a.png", "two outputs"),
    ],
)
def test_no_input_is_overwritten(run, command, message):
    write_folder(1)
    before = Path("data/a/0.csv").read_bytes()
    assert message in run(command, 1).err
    assert Path("data/a/0.csv").read_bytes() == before


def test_explain_names_channels_and_frequencies_and_words_on_request(run):
    write_folder(3)
    run(f"fit data --out m.npz {SMALL}")
    out = run("explain m.npz data").out
    assert ("hertz" in out, "channel  evidence" in out, "view" in out) == (True, True, False)
    assert "view " in run("explain m.npz data --words").out
