"""A live run's log, and the rows that a sensor garbles."""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tsdiscrim.support.locking import exclusive


def pump(seed, length=1500):
    noise = np.random.default_rng(seed).normal(size=(length, 2)).round(3)
    return pd.DataFrame(
        {"time (s)": np.arange(length), "häat": 90 + noise[:, 0], "flow": noise[:, 1]}
    )


def faulty():
    frame = pump(1)
    frame.loc[1000:1100, "häat"] += 179
    return frame


@pytest.fixture
def live(run, monkeypatch):
    pump(0).to_csv("normal.csv", index=False)
    faulty().to_csv("new.csv", index=False)
    run("fit normal.csv --model word-detector --set n_views=8 --out m.npz")

    def live(options="", frame=None, status=0, header=True):
        content = (faulty() if frame is None else frame).to_csv(index=False, header=header).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return run(f"predict m.npz - {options}", status)

    return live


def test_a_batch_never_replaces_a_log(live, run):
    live("--out log.csv")
    content = Path("log.csv").read_bytes()
    assert "log of a live run" in run("predict m.npz new.csv --out log.csv", 1).err
    with exclusive(Path("log.csv")):
        assert "Another command" in run("predict m.npz new.csv --out log.csv", 1).err
    assert Path("log.csv").read_bytes() == content

    Path("log.csv").rename("old.csv")
    for _ in range(2):  # a batch does replace its own table
        run("predict m.npz new.csv --out log.csv")
    assert len(pd.read_csv("log.csv")) < len(pd.read_csv("old.csv"))


@pytest.mark.parametrize("torn_after", [b"", b"sta", b"end_time", b'"level 2', b",h\xc3"])
def test_a_log_that_is_torn_anywhere_stays_a_table(live, torn_after):
    live("--out log.csv")
    whole, content = pd.read_csv("log.csv"), Path("log.csv").read_bytes()
    Path("log.csv").write_bytes(content[: content.index(torn_after) + len(torn_after)])
    live("--out log.csv")
    found = pd.read_csv("log.csv")
    assert len(found) - len(whole) in (0, 1)
    pd.testing.assert_frame_equal(
        found[-len(whole) :].reset_index(drop=True), whole, check_dtype=False
    )


@pytest.mark.filterwarnings("ignore:Line .* taken as missing")
@pytest.mark.parametrize(
    ("word", "first_row"),
    [("ERR", 0), ("nan", 0), ("ovf", 300), ("inf", 0), ("1e300", 300), ("Fault 12", 300)],
)
@pytest.mark.parametrize("header", [True, False])
def test_a_word_in_one_channel_is_a_missing_value_and_hides_no_other(live, word, first_row, header):
    frame = faulty().astype({"flow": object})
    frame.loc[first_row:, "flow"] = word
    output = live(frame=frame, header=header)
    assert "skipped" not in output.err
    alarms = pd.read_csv(io.StringIO(output.out)).dropna(subset="stop")
    assert (alarms.start.min(), alarms.stop.max()) == (pytest.approx(first_row, abs=50), len(frame))
    assert alarms.score.max() > 2  # that of the heat, since a missing sensor scores no more


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict m.npz - --id-column unit", "--id-column needs a file"),
        ("predict m.npz - --layout wide", "one recording"),
        ("predict m.npz - --now", "--now does not apply"),
        ("predict m.npz - --lag 0", "--lag does not apply"),
        ("predict m.npz new.csv --no-smooth", "--no-smooth does not apply"),
        ("predict m.npz new.csv --no-timeline", "no answer for a whole series"),
        ("predict m.npz new.csv --row 0", "needs --plot"),
        ("predict m.npz new.csv --out boss.html", "name it boss.csv"),
        ("predict m.npz - --out boss.xlsx", "name it boss.csv"),
        ("predict m.npz new.csv --plot boss.html", "name it boss.png"),
        ("predict m.npz m.npz", "is a model file"),
        ("fit normal.csv --model word-detector --out m.onnx", "name it m.npz"),
        ("fit normal.csv --model word-detector --window 9 --out n.npz", "not go with --window"),
        ("evaluate GunPoint --out boss.html", "name it boss.csv"),
        ("evaluate GunPoint --resample 2", "--resample says how to read --train"),
        ("evaluate --train new.csv --model word-regressor --background 1", "has none"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(live, run, command, message):
    assert message in run(command, 1).err
    assert not list(Path().glob("boss.*"))
