"""Events, mistakes and live timelines on the command line."""

import errno
import io
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.problems import waves
from tsdiscrim import load_model
from tsdiscrim.support.locking import exclusive

SMALL = "--model word-ridge --set n_views=16 --window 40"
CLASSES = np.array([0, 1, 0, 2] * 3)


def log(seed):
    x, y = (waves(CLASSES, 200, 0.5, seed + channel).ravel().round(3) for channel in range(2))
    labels = np.array(["rest", "wave", "=shake"])[CLASSES].repeat(200)
    return pd.DataFrame({"ms": 1000 + 20 * np.arange(len(x)), "x": x, "y": y, "label": labels})


def table(text):
    return pd.read_csv(io.StringIO(text))


@pytest.fixture
def live(run, monkeypatch):
    log(0).to_csv("train.csv", index=False)
    log(5).to_csv("new.csv", index=False)
    run(f"fit train.csv --out m.npz {SMALL}")

    def live(content, options="", status=0):
        content = content.encode() if isinstance(content, str) else content
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return run(f"predict m.npz - --timeline {options}", status)

    return live


def test_evaluate_counts_events_and_lists_a_wrong_label_first(run):
    log(0).to_csv("train.csv", index=False)
    test = log(5)
    test.loc[1000:1199, "label"] = "rest"
    test.to_csv("test.csv", index=False)
    command = f"evaluate --train train.csv --test test.csv {SMALL} --out r.csv --background"
    run(f"{command} rest")
    out = run(f"{command} rest --mistakes wrong.csv").out
    assert out.splitlines()[-1].split()[:5] == ["all", "events", "5", "6", "5"]
    longest = pd.read_csv("wrong.csv").iloc[0]
    assert (longest.true, longest.predicted) == ("rest", "wave")
    assert (longest.start, longest.stop) == pytest.approx((1000, 1200), abs=20)
    assert len(pd.read_csv("r.csv")) == 1
    assert "'idle' is none of" in run(f"{command} idle", 1).err
    assert "also an input" in run(f"{command} rest --mistakes test.csv", 1).err


def test_mistakes_name_whole_series_by_id_and_row(run):
    y = np.arange(30) % 2
    frame = pd.DataFrame(waves(y)).add_prefix("t").assign(id=[f"s{n}" for n in range(30)], label=y)
    frame.loc[7, "label"] = 0
    frame.to_csv("a.csv", index=False)
    run("evaluate --train a.csv --model word-ridge --set n_views=16 --mistakes wrong.csv")
    assert pd.read_csv("wrong.csv").iloc[0, 2:8].tolist() == ["s7", 7, 0, 100, 0, 1]


def test_a_timeline_takes_its_options(run, live):
    runs = table(run("predict m.npz new.csv --timeline --novelty --min-duration 300").out)
    assert runs.novelty.between(0, 1).all()
    assert (runs.stop - runs.start).min() >= 300
    assert table(run("predict m.npz new.csv --timeline --min-probability 1").out).label.isna().all()


@pytest.mark.parametrize(
    "spell",
    [
        lambda frame: frame.to_csv(index=False),
        lambda frame: frame.to_csv(index=False, header=False, lineterminator="\r\n"),
        lambda frame: frame[["ms", "x", "y"]].to_csv(index=False, header=False, sep="\t"),
        lambda frame: frame[["y", "ms", "x"]].to_csv(index=False, sep=";", decimal=","),
        lambda frame: frame[["x", "y"]].to_csv(index=False, header=False, sep=" "),
    ],
)
def test_live_rows_give_the_files_timeline(run, live, spell):
    expected = table(run("predict m.npz new.csv --timeline").out)
    found = table(live(spell(log(5)), "--lag 9999").out)
    pd.testing.assert_frame_equal(found, expected[list(found)])


def test_garbled_lines_are_counted_and_change_nothing(live):
    lines = log(5)[["ms", "x", "y"]].to_csv(index=False, header=False).encode().splitlines(True)
    clean = live(b"".join(lines)).out
    garbage = (
        b"0.3,1\n",
        b"boot v1.2\n",
        b'\xff\x00,"\n',
        b"5,1.2.3,4\n",
        b"20,0.1,0.1\n",
        b"9,inf,1\n",
    )
    for place, line in zip((0, 1, 7, 500, 900, 1500), garbage, strict=True):
        lines.insert(place, line)
    out, err = live(b"".join(lines) + b"4899")
    assert out == clean
    assert "7 lines were torn or garbled" in err


def test_live_rows_have_their_gaps_and_their_rate_checked(live):
    frame = log(5)
    frame.loc[100:, "ms"] += 5000
    assert table(live(frame.to_csv(index=False)).out).stop[0] == 100
    assert "25 samples a second" in live(frame[::2].to_csv(index=False), status=1).err
    assert "lacks the channels 'y'" in live(frame[["ms", "x"]].to_csv(index=False), status=1).err
    assert "no rows of numbers" in live("", status=1).err


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["interrupt", "closed pipe"])
def test_runs_come_while_the_input_is_open_and_the_end_is_clean(live, ending):
    command = [sys.executable, "-m", "tsdiscrim", "predict", "m.npz", "-", "--timeline"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        process.stdin.write("".join(Path("new.csv").read_text().splitlines(True)[:700]))
        process.stdin.flush()
        assert process.stdout.readline().startswith("start,stop")
        assert ",rest," in process.stdout.readline()
        if ending == "interrupt":
            process.send_signal(signal.SIGINT)
            assert ",wave," in process.stdout.read()
        else:
            process.stdout.close()
            process.stdin.close()
        assert process.wait(60) == (130 if ending == "interrupt" else 141)
        assert "Traceback" not in process.stderr.read()


def test_the_defaults_are_word_ridge_and_a_timeline_where_labels_changed(live, run):
    assert "Fitted word-ridge" in run("fit train.csv --out d.npz --window 50 --set n_views=8").out
    assert run("predict m.npz new.csv").out == run("predict m.npz new.csv --timeline").out
    assert run("predict m.npz new.csv --no-timeline").out.startswith("prediction\n")


def test_now_tells_of_each_change_as_it_starts(live):
    content = Path("new.csv").read_text()
    runs, changes = table(live(content).out), table(live(content, "--now").out)
    assert list(changes) == ["start", "label", "probability", "start_time"]
    for run in runs.itertuples():
        assert (changes.start[changes.label == run.label] - run.start).abs().min() <= 50


def test_a_restart_goes_on_with_the_log_and_a_second_run_is_refused(live):
    content = Path("new.csv").read_text()
    header, rows = live(content).out.split("\n", 1)
    live(content, "--out log.csv")
    Path("log.csv").write_text(Path("log.csv").read_text() + "7,cut")
    live(content, "--out log.csv")
    with exclusive(Path("log.csv")):
        assert "Another command" in live(content, "--out log.csv", 1).err
    assert "other columns" in live(content, "--out log.csv --now", 1).err
    assert Path("log.csv").read_text() == f"{header}\n{rows}7,cut\n{rows}"


def test_open_runs_are_written_when_the_port_vanishes(live, run, monkeypatch):
    class Port(io.RawIOBase):
        content = io.BytesIO(Path("new.csv").read_bytes())

        def readable(self):
            return True

        def readinto(self, buffer):
            if not (size := self.content.readinto(buffer)):
                raise OSError(errno.EIO, "Input/output error")
            return size

    whole = live(Path("new.csv").read_text()).out
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(Port())))
    out, err = run("predict m.npz - --timeline", 1)
    assert (out, "was lost: Input/output error" in err) == (whole, True)


@pytest.mark.parametrize(
    "command",
    [
        "predict m.npz new.csv --out",
        "predict m.npz new.csv --plot",
        "fit train.csv --window 50 --out",
        "evaluate --train train.csv --window 50 --mistakes",
        "explain m.npz new.csv --out",
    ],
)
def test_an_output_never_replaces_a_recording(live, run, command):
    log(9).to_csv("mine.csv", index=False)
    assert "mine.csv exists and is no" in run(f"{command} mine.csv", 1).err
    assert Path("mine.csv").read_text() == log(9).to_csv(index=False)


def test_a_dead_recording_has_empty_cells_and_a_label_stays_one_cell(live, run):
    train = log(0)
    train.assign(label=train.label.replace("rest", "x;=1+1")).to_csv("train.csv", index=False)
    run(f"fit train.csv --out m.npz {SMALL}")
    assert ',"x;=1+1",' in run("predict m.npz train.csv").out
    channels = load_model("m.npz").channel_names_
    train.assign(**dict.fromkeys(channels, 0)).to_csv("dead.csv", index=False)
    assert run("predict m.npz dead.csv").out.split("\n")[1].startswith(f"0,{len(train)},,,")
