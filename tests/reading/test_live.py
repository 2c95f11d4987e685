"""A stream is the same table, arriving slowly."""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tsdiscrim import Recordings, SlidingClassifier, WordRidge, load_ucr, read_series, save_model
from tsdiscrim.data.names import Names
from tsdiscrim.data.rates import Rate
from tsdiscrim.data.schema import Schema
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.live_rows import LiveRows
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.streaming.input_check import InputCheck

LIVE = Path(__file__).parent / "inputs" / "live"
pytestmark = pytest.mark.filterwarnings("ignore::tsdiscrim.TsdiscrimWarning")


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    X, y, _, _ = load_ucr("BasicMotions")
    X = Recordings(X, channels=["ax", "ay", "az", "wx", "wy", "wz"], rate=10)
    path = tmp_path_factory.mktemp("walk") / "walk.npz"
    save_model(SlidingClassifier(WordRidge(16, 0), 30, 5).fit(X, y), path)
    return path


@pytest.fixture
def live(run, monkeypatch, walk):
    def live(content, status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
        return run(f"predict {walk} - --timeline", status)

    return live


def runs_in(output):
    return pd.read_csv(io.StringIO(output.out))[["start", "stop", "label"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "name",
    [
        "late_header",
        "boot_lines",
        "startup_lines",
        "named_values",
        "trailing_comma",
        "monitor_stamps",
    ],
)
def test_serial_text_reads_as_plain_rows_live_and_from_a_file(live, run, walk, name):
    plain = runs_in(live((LIVE / "plain.txt").read_text()))
    assert runs_in(live((LIVE / f"{name}.txt").read_text())) == plain
    from_files = [run(f"predict {walk} {LIVE / own}.txt --timeline") for own in (name, "plain")]
    assert runs_in(from_files[0]) == runs_in(from_files[1])


def stamped(times):
    rows = (LIVE / "plain.txt").read_text().splitlines()
    return "".join(f"{time:.3f},{row}\n" for time, row in zip(times, rows, strict=False))


STEPS = np.arange(800)


def test_another_rate_is_refused_whenever_it_shows(live):
    assert "50 samples a second" in live((LIVE / "wrong_rate_torn.txt").read_text(), 1).err
    assert "20 samples a second" in live(stamped(np.where(STEPS < 400, 0.1, 0.05).cumsum()), 1).err


@pytest.mark.parametrize(
    "times",
    [np.where(STEPS == 5, 0.4, STEPS / 10), STEPS // 10, STEPS // 8 * 0.8 + STEPS % 8 / 1000],
    ids=["a repeated stamp", "whole seconds", "packets"],
)
def test_an_uneven_clock_loses_no_row_and_makes_no_gap(live, times):
    output = live("time,ax,ay,az,wx,wy,wz\n" + stamped(times))
    assert runs_in(output) == runs_in(live((LIVE / "plain.txt").read_text()))
    assert "skipped" not in output.err


def test_a_stream_without_rows_says_so_early_and_fails(live):
    assert "no rows of numbers" in live("hello\n" * 300, 1).err

    def chatter():
        yield from [["hello"]] * 150
        raise AssertionError("It waited on without a word.")

    with pytest.warns(UserWarning, match="No rows of 2 numbers"), pytest.raises(AssertionError):
        LiveRows(chatter(), FileOptions(), Expected(n_channels=2))


CLOCKS = {
    "time": lambda seconds: f"{seconds:.3f}",
    "time (ms)": lambda seconds: f"{1000 * seconds:.0f}",
    "timestamp": lambda seconds: (
        pd.Timestamp(2026, 1, 1) + pd.Timedelta(seconds=seconds)
    ).isoformat(timespec="milliseconds"),
}


@given(
    clock=st.sampled_from(list(CLOCKS)),
    separator=st.sampled_from(",;\t"),
    ending=st.sampled_from(["", ";"]),
    packet=st.sampled_from([1, 12]),
    gaps=st.sets(st.integers(1, 40), max_size=3),
    block=st.integers(3, 200),
)
def test_a_log_is_the_same_as_a_file_and_as_a_stream(
    tmp_path_factory, clock, separator, ending, packet, gaps, block
):
    steps, values = np.arange(600), np.random.default_rng(block).normal(size=(600, 2)).round(3)
    seconds = steps // packet * packet / 50 + steps % packet / 1000
    seconds += 7 * np.isin(steps, [12 * gap for gap in gaps]).cumsum()
    rows = [
        [clock, "y", "x"],
        *([CLOCKS[clock](s), *v] for s, v in zip(seconds, values, strict=True)),
    ]
    lines = [separator.join(map(str, row)) + ending for row in rows]
    (path := tmp_path_factory.mktemp("log") / "a.csv").write_text("\n".join(lines))
    whole = read_series(path)[0][0]

    blocks = (lines[first : first + block] for first in range(0, len(lines), block))
    # The stream refuses any rate that differs from the file's.
    check = InputCheck(Schema(2, Names(("x", "y")), Rate(1 / whole.rate)))
    arriving = LiveRows(blocks, FileOptions(), Expected(names=("x", "y"), n_channels=2))
    parts = [part for samples in arriving for part in check.read(samples)] + check.close()
    starts = np.cumsum([0, *(part.samples.shape[1] for part in parts)])
    assert whole.rate == pytest.approx(50, 0.02)
    assert_array_equal(np.hstack([part.samples for part in parts]), whole.values[::-1])
    assert (
        [at for at, part in zip(starts, parts, strict=False) if part.follows_gap]
        == whole.gaps.tolist()
        == sorted(12 * gap for gap in gaps)
    )


def test_a_wav_file_is_refused(live):
    assert "WAV file" in live("RIFF\0\0WAVEfmt \n" + "1,2,3,4,5,6\n" * 50, 1).err


@pytest.mark.parametrize("header", [True, False])
def test_another_id_ends_the_stream(run, monkeypatch, header):
    steps = np.arange(400)
    log = pd.DataFrame(
        {"unit": steps // 100, "t": steps, "x": np.sin(steps), "life": steps % 100 / 2}
    )
    log.to_csv("log.csv", index=False, header=header)
    roles = "--id-column 0 --time-column 1 --label-column 3"
    run(f"fit log.csv --model word-regressor --window 20 --set n_views=8 {roles} --out m.npz")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("log.csv").read_bytes())))
    printed = run("predict m.npz -", 1)
    assert "the id '1' after '0'" in printed.err
    assert pd.read_csv(io.StringIO(printed.out)).stop.max() == 100


def test_a_word_that_starts_every_row_is_left_out(live):
    plain = (LIVE / "plain.txt").read_text()
    prefixed = "".join(f"DATA,{row}\n" for row in plain.splitlines())
    assert runs_in(live(prefixed)) == runs_in(live(plain))


@pytest.mark.parametrize("n_rows", [25, 10**6])
def test_a_stream_of_which_no_row_is_whole_fails_soon(n_rows):
    def blocks():
        for row in range(n_rows):
            assert row < 150
            yield [f"{row * row % 7}.5,{row}-3"]

    with pytest.raises(ValueError, match="no row for the model"):
        list(LiveRows(blocks(), FileOptions(), Expected(n_channels=2)))


@given(
    clock=st.sampled_from(["steady", "lossy", "gap", "coarse", "none"]),
    hertz=st.sampled_from([1, 4, 10]),
    block=st.integers(1, 200),
)
def test_a_stream_is_resampled_as_its_file_is(tmp_path_factory, clock, hertz, block):
    steps = np.arange(600)
    steps = (
        steps[steps % 9 != 5] if clock == "lossy" else steps + 70 * (steps > 300) * (clock == "gap")
    )
    log = pd.DataFrame({"time (s)": steps // 5 / 2 if clock == "coarse" else steps / 10})
    log = log.assign(x=np.sin(steps / 20), y=np.cos(steps / 30)).iloc[:, int(clock == "none") :]
    log.to_csv(path := tmp_path_factory.mktemp("log") / "a.csv", index=False)
    options = {"resample": hertz, "rate": 10 if clock == "none" else None}
    whole = read_series(path, **options)[0][0]
    lines = path.read_text().splitlines()
    blocks = (lines[first : first + block] for first in range(0, len(lines), block))
    parts = LiveRows(blocks, FileOptions(**options), Expected(names=("x", "y"), n_channels=2))
    assert_allclose(np.hstack([part.values for part in parts]), whole.values, atol=5e-3)


def test_rows_between_the_steps_are_not_skipped(tmp_path):
    seconds = np.sort(np.append(60 * np.arange(200), [6020, 6050, 9040]))
    times = pd.Timestamp("2024-03-14") + pd.to_timedelta(seconds, "s")
    table = pd.DataFrame({"time": times, "a": 70.5 + 60 * np.isin(seconds, (6020, 9040))})
    table.to_csv(tmp_path / "a.csv", index=False)
    (x,), _ = read_series(tmp_path / "a.csv", resample=1 / 60)
    assert_allclose(x[0], 70.5 + 30 * np.isin(np.arange(200), (100, 151)))
    lines = ([line] for line in (tmp_path / "a.csv").read_text().splitlines())
    parts = LiveRows(lines, FileOptions(resample=1 / 60), Expected(n_channels=1))
    assert_allclose(np.hstack([part.values for part in parts]), x)


def test_brief_states_stay_states_and_all_show(tmp_path):
    seconds = np.random.default_rng(0).integers(10, 900, 200).cumsum()
    pd.DataFrame({"time (s)": seconds, "a": [0, 1] * 100}).to_csv(tmp_path / "a.csv", index=False)
    (x,), _ = read_series(tmp_path / "a.csv", resample=1 / 60)
    steps = np.floor((seconds[1::2] - seconds[0]) / 60 + 0.5).astype(int)
    assert set(x.to_numpy()[0]) == {0, 1}
    assert x.to_numpy()[0, steps].mean() > 0.9  # but where a brief rest shows
    lines = ([line] for line in (tmp_path / "a.csv").read_text().splitlines())
    parts = LiveRows(lines, FileOptions(resample=1 / 60), Expected(n_channels=1))
    assert_array_equal(np.hstack([part.values for part in parts]), x)
