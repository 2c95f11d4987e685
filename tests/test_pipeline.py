"""One contract for every task and wrapper.

Whole = live in any pieces = saved and loaded = by command. Each estimator needs a row in `CASES`.
"""

import io
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import is_classifier

import tsdiscrim
from tsdiscrim import (
    SAXVSM,
    VLWEA,
    DiscriminativeVSM,
    Recording,
    SlidingClassifier,
    SlidingRegressor,
    SoundClassifier,
    SoundDetector,
    SoundRegressor,
    WordDetector,
    WordRegressor,
    WordRidge,
    evaluate,
    load_model,
    save_model,
)
from tsdiscrim.cli import main
from tsdiscrim.estimators.base import Estimator
from tsdiscrim.evaluation.models import MODELS
from tsdiscrim.tasks.table import TASKS

pytestmark = pytest.mark.filterwarnings("ignore::tsdiscrim.TsdiscrimWarning")
RATE, PIECE, WINDOW = 400, 200, 100
LONG_LAG = 10**6
TRAINING_LABELS = np.array([1, 1, 1, 0, 1, 1, 1, 2] * 3)


class Case(NamedTuple):
    make: Callable[[], Estimator]
    flags: str
    """What makes `tsdiscrim fit` build the same model."""

    @property
    def is_sound(self):
        return "--sound" in self.flags

    @property
    def is_detector(self):
        return "word-detector" in self.flags

    @property
    def follows_time(self):
        return self.is_detector or "--window" in self.flags

    @property
    def options(self):
        """The flags, and what says how its training table is read."""
        ids = "" if self.follows_time else "--id-column id --time-column 0"
        return f"{self.flags} --label-column label {ids}"


def ridge():
    return WordRidge(8, random_state=0)


def regressor():
    return WordRegressor(n_views=8, random_state=0)


def detector():
    return WordDetector(n_views=8, background=1, random_state=0)


RIDGE = "--model word-ridge --set n_views=8"
REGRESSOR = "--model word-regressor --set n_views=8"
DETECTOR = "--model word-detector --set n_views=8 --background 1"
SLIDING, SOUND = f"--window {WINDOW}", "--sound --set n_bands=3"
CASES = {
    "ridge": Case(ridge, RIDGE),
    "vsm": Case(
        lambda: DiscriminativeVSM(8, random_state=0), "--model discriminative-vsm --set n_views=8"
    ),
    "sax-vsm": Case(
        lambda: SAXVSM(16, 4, 4),
        "--model sax-vsm --set window=16 --set word_length=4 --set alphabet_size=4",
    ),
    "vlwea": Case(lambda: VLWEA(windows=2, random_state=0), "--model vlwea --set windows=2"),
    "regressor": Case(regressor, REGRESSOR),
    "detector": Case(detector, DETECTOR),
    "sliding classifier": Case(lambda: SlidingClassifier(ridge(), WINDOW), f"{RIDGE} {SLIDING}"),
    "sliding regressor": Case(
        lambda: SlidingRegressor(regressor(), WINDOW), f"{REGRESSOR} {SLIDING}"
    ),
    "sound classifier": Case(lambda: SoundClassifier(ridge(), n_bands=3), f"{RIDGE} {SOUND}"),
    "sound regressor": Case(lambda: SoundRegressor(regressor(), n_bands=3), f"{REGRESSOR} {SOUND}"),
    "sound detector": Case(lambda: SoundDetector(detector(), n_bands=3), f"{DETECTOR} {SOUND}"),
    "sliding sound regressor": Case(
        lambda: SlidingRegressor(SoundRegressor(regressor(), n_bands=3), WINDOW),
        f"{REGRESSOR} {SOUND} {SLIDING}",
    ),
    "sliding sound classifier": Case(
        lambda: SlidingClassifier(SoundClassifier(ridge(), n_bands=3), WINDOW),
        f"{RIDGE} {SOUND} {SLIDING}",
    ),
}
LIVE = [name for name, case in CASES.items() if case.follows_time]


def log(labels, seed, rate=RATE):
    """Half a second of a tone for each label, whose pitch tells the label."""
    hertz = np.array([90, 30, 150])[labels].repeat(PIECE * rate // RATE)
    noise = np.random.default_rng(seed).normal(0, 0.1, len(hertz))
    values = np.sin(2 * np.pi * hertz.cumsum() / rate) + noise
    seconds = pd.Index(np.arange(len(hertz)) / rate, name="time (s)")
    return pd.DataFrame({"x": values.round(4)}, seconds)


def with_gap(frame):
    late = 60 * (np.arange(len(frame)) >= 730)
    return frame.set_axis(pd.Index((frame.index + late).round(4), name=frame.index.name))


def with_missing(frame, steps):
    frame = frame.copy()
    frame.iloc[steps] = np.nan
    return frame


NEW_LABELS = [1, 1, 0, 1, 1, 1, 2, 1]
NEW = log(NEW_LABELS, seed=1)
INPUTS = {
    "clean": NEW,
    "a gap": with_gap(NEW),
    "an outage": with_missing(NEW, slice(610, 900)),
    "a dead tail": with_missing(NEW, slice(480, None)),
    "a short missing tail": with_missing(NEW, slice(-30, None)),
    "a dead tail, without a clock": with_missing(NEW, slice(480, None)).reset_index(drop=True),
    "a gap in a missing tail": with_gap(with_missing(NEW, slice(720, None))[:740]),
    "reversed rows": NEW[::-1],
}
IN_ORDER = [name for name in INPUTS if name != "reversed rows"]


def training_data(case):
    """Return X, y and the same as a table. The labels are integers, and 1 is normal running."""
    frame = log(TRAINING_LABELS, seed=0)
    steps = TRAINING_LABELS.repeat(PIECE)
    if case.follows_time:
        return [frame], [steps], frame.assign(label=steps)
    ids = np.arange(len(frame)) // PIECE
    series = [part for _, part in frame.groupby(ids)]
    return series, TRAINING_LABELS, frame.assign(id=ids, label=steps)


@cache
def fitted(name):
    X, y, _ = training_data(CASES[name])
    return CASES[name].make().fit(X, y)


def whole(model, x):
    """Return what the manual says that `tsdiscrim predict` writes."""
    if hasattr(model, "alarms"):
        return model.alarms(x)
    if hasattr(model, "timeline"):
        return model.timeline(x)
    table = pd.DataFrame({"prediction": model.predict([x])})
    if not is_classifier(model):
        table[["low", "high"]] = model.predict_interval([x])
    return table.mask(np.broadcast_to(model.unanswered([x]), table.shape))


def live(model, pieces):
    stream = model.stream(LONG_LAG) if is_classifier(model) else model.stream()
    tables = [*map(stream.push, pieces), stream.close()]
    return ended(pd.concat([table for table in tables if len(table)] or tables[:1]))


def ended(table):
    """Leave out the rows that only tell of an alarm's start, and sort the others by start."""
    return table.dropna(subset="stop").sort_values("start", kind="stable")


def assert_same(found, expected):
    """Compare two tables as their CSV would, but for rounding."""
    found, expected = (as_table(table.to_csv(index=False)) for table in (found, expected))
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-5)


def as_table(text):
    return pd.read_csv(io.StringIO(text), skip_blank_lines=False)


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    """Return a function that fits a case by the command, once."""

    @cache
    def fit(name):
        folder = tmp_path_factory.mktemp("fit")
        training_data(CASES[name])[2].to_csv(folder / "train.csv")
        command = f"fit {folder}/train.csv {CASES[name].options} --out {folder}/model.npz"
        assert main(command.split()) == 0
        return folder / "model.npz"

    return fit


@pytest.fixture
def predict(run, model_file, monkeypatch):
    def predict(name, frame, is_live=False, flags="", status=0):
        frame.to_csv("new.csv", index=frame.index.name is not None, na_rep="nan")
        source = "new.csv"
        if is_live:
            content = io.BytesIO(Path("new.csv").read_bytes())
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(content))
            source = f"- --lag {LONG_LAG}" if "classifier" in name else "-"
        path = model_file(name)
        run("--version")  # which takes what the fit has printed
        return run(f"predict {path} {source} {flags}", status)

    return predict


def test_every_estimator_has_a_row():
    public = [getattr(tsdiscrim, name) for name in tsdiscrim.__all__]
    estimators = {kind for kind in public if isinstance(kind, type) and issubclass(kind, Estimator)}
    assert estimators == {type(case.make()) for case in CASES.values()}
    assert set(MODELS) == {name for task in TASKS for name in task.models}


@pytest.mark.parametrize("name", LIVE)
def test_the_answers_are_right(name):
    table = whole(fitted(name), NEW)
    middles = PIECE // 2 + PIECE * np.arange(len(NEW_LABELS))
    covering = [table[(table.start <= step) & (step < table.stop)] for step in middles]
    if CASES[name].is_detector:
        assert [len(covering[piece]) > 0 for piece in (2, 4, 6)] == [True, False, True]
    else:
        column = "label" if "label" in table else "prediction"
        assert [round(rows[column].iloc[0]) for rows in covering] == NEW_LABELS


@pytest.mark.parametrize("name", LIVE)
@pytest.mark.parametrize("input_name", IN_ORDER)
@settings(max_examples=3)
@given(st.lists(st.integers(0, len(NEW)), max_size=12))
def test_live_in_any_pieces_is_whole(name, input_name, cuts):
    model, frame = fitted(name), INPUTS[input_name]
    pieces = [frame.iloc[rows] for rows in np.split(np.arange(len(frame)), sorted(cuts))]
    assert_same(live(model, pieces), whole(model, frame))


@pytest.mark.parametrize("name", CASES)
def test_saved_and_loaded_is_whole(name, tmp_path):
    save_model(fitted(name), tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert type(loaded) is type(fitted(name))
    for frame in INPUTS.values():
        assert_same(whole(loaded, frame), whole(fitted(name), frame))


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("input_name", INPUTS)
def test_the_command_is_whole(name, input_name, predict):
    frame = INPUTS[input_name]
    expected = whole(fitted(name), frame)
    assert_same(as_table(predict(name, frame).out), expected)
    if name in LIVE and input_name in IN_ORDER:
        assert_same(ended(as_table(predict(name, frame, is_live=True).out)), expected)


@pytest.mark.parametrize("name", CASES)
def test_reversed_rows_are_put_in_order(name):
    assert_same(whole(fitted(name), NEW[::-1]), whole(fitted(name), NEW))


@pytest.mark.parametrize("name", LIVE)
def test_a_dead_tail_gets_no_answer_or_an_alarm(name):
    table = whole(fitted(name), INPUTS["a dead tail"])
    assert table.stop.max() == len(NEW)
    tail = table[table.stop > 480 + WINDOW // 2]
    if CASES[name].is_detector:
        assert tail.reason.str.contains("missing").any()
    else:
        assert tail["label" if "label" in table else "prediction"].isna().all()


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("rate", [1100, 250])
def test_another_rate_is_resampled_for_sound_and_else_refused(name, rate, predict):
    model = fitted(name)
    frame = with_missing(log(NEW_LABELS, seed=1, rate=rate), slice(300, 500))
    frame = frame.reset_index(drop=True)
    x = Recording(frame, rate=rate)
    pieces = [x[:, first : first + 128] for first in range(0, len(frame), 128)]
    routes = [False, True] if name in LIVE else [False]
    if not CASES[name].is_sound:
        with pytest.raises(ValueError, match=f"{rate} samples a second"):
            whole(model, x)
        if name in LIVE:
            with pytest.raises(ValueError, match=f"{rate} samples a second"):
                live(model, pieces)
        for is_live in routes:
            assert "a second" in predict(name, frame, is_live, f"--rate {rate}", status=1).err
        return
    expected = whole(model, x)
    if name in LIVE:
        assert 0 < expected.stop.max() <= len(NEW)
        assert_same(live(model, pieces), expected)
    for is_live in routes:
        table = as_table(predict(name, frame, is_live, f"--rate {rate}").out)
        assert_same(ended(table) if is_live else table, expected)


@pytest.mark.parametrize("name", CASES)
def test_evaluate_is_the_command(name, run):
    X, y, table = training_data(CASES[name])
    table.to_csv("train.csv")
    printed = run(f"evaluate --train train.csv {CASES[name].options}").out
    result = evaluate(CASES[name].make(), X, y)
    figure = next(filter(None, (getattr(result, key, None) for key in ("accuracy", "r2", "f1"))))
    assert figure > 0.5
    assert f"{figure:.3f}" in printed or f"{figure:.4f}" in printed


@pytest.mark.parametrize("name", CASES)
def test_inspect_describes_a_model_file(name, model_file, run):
    printed = run(f"inspect {model_file(name)}").out
    assert f"a model file, of {type(fitted(name)).__name__}" in printed
    assert "Channels: 1" in printed
    assert f"Rate: {RATE} samples a second" in printed
