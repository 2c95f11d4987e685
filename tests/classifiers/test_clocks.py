"""What the data know reaches the model, and comes back out, in Python as in the commands."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV, KFold

from tests.problems import waves, whistles
from tests.storing.test_model_file import VERSION_1
from tsdiscrim import (
    Recordings,
    SlidingClassifier,
    SoundClassifier,
    WordRidge,
    load_model,
    read_series,
    save_model,
)

y = np.arange(8) % 2
STEPS = y.repeat(200)


def frame(labels, rate=10, seed=0, length=200):
    a = waves(labels, length, 0.2, seed).ravel()
    times = pd.Timestamp("2026-01-01", tz="CET") + pd.to_timedelta(np.arange(a.size) / rate, "s")
    return pd.DataFrame({"a": a, "b": np.random.default_rng(seed).normal(size=a.size)}, times)


def sliding():
    return SlidingClassifier(WordRidge(16, random_state=0), 40)


@pytest.fixture(scope="module")
def model():
    return sliding().fit([frame(y)], [STEPS])


NEW = frame(y, seed=1)
CHANGING = NEW.index[:800].append(NEW.index[800] + (NEW.index[800:] - NEW.index[800]) * 2)
BAD = {
    "another rate": (frame(y, rate=25), r"25 samples a second.* 10 samples a second.*resample"),
    "a changing rate": (NEW.set_axis(CHANGING), r"10 samples a second.*resample"),
    "a missing channel": (NEW[["a"]], "lacks the channels 'b'"),
    "an extra channel": (NEW.assign(c=NEW.a), "Leave out 'c'"),
    "infinity": (NEW.assign(a=np.inf), "inf"),
}


@pytest.mark.parametrize("case", BAD)
def test_python_streams_and_commands_refuse_alike(model, case, run):
    bad, message = BAD[case]
    save_model(model, "m.npz")
    bad.rename_axis("time").to_csv("bad.csv")

    def streamed(x):
        stream = model.stream()
        for first in range(0, len(x), 50):
            stream.push(x[first : first + 50])

    def from_file(_):
        model.predict(read_series("bad.csv")[0])

    for use in (model.timeline, model.predict, model.explain, streamed, from_file):
        with pytest.raises(ValueError, match=message):
            use(bad)
    for command in ("predict m.npz bad.csv", "explain m.npz bad.csv"):
        assert pd.Series([run(command, 1).err]).str.contains(message).all()


def test_mixed_rates_are_refused_until_they_are_resampled():
    X, labels = [frame(y), frame(y, rate=20)], [STEPS, STEPS]
    with pytest.raises(ValueError, match=r"has 10 .* has 20 .*resample"):
        sliding().fit(X, labels)
    assert sliding().fit(Recordings(X).resample(10), labels).rate_ == 10


def test_resampled_series_keep_their_labels(model, tmp_path):
    quick = Recordings([NEW]).resample(30)[0].to_frame()
    assert model.score(Recordings([quick]).resample(10), [STEPS.repeat(3)]) > 0.9
    quick.assign(label=STEPS.repeat(3)).to_csv(tmp_path / "a.csv")
    X, (labels,) = read_series(tmp_path / "a.csv", resample=10)
    assert (X.rate, labels.tolist()) == (10, STEPS.tolist())


def test_a_version_3_model_has_its_rate():
    assert load_model(VERSION_1.with_name("version-3") / "SlidingClassifier.npz").rate_ == 50


def test_sound_resamples_itself():
    clips, words = whistles()
    model = SoundClassifier(WordRidge(32, random_state=0)).fit(Recordings(clips, rate=8000), words)
    assert model.rate_ == 8000
    assert model.score(Recordings(whistles(rate=16000, seed=1)[0], rate=16000), words) == 1


@pytest.mark.parametrize("order", [1, -1])
def test_a_timeline_has_the_frames_own_times(model, order):
    runs = model.timeline(NEW[::order])
    assert runs.label.tolist() == y.tolist()
    assert runs.start_time.tolist() == NEW.index[runs.start].tolist()
    assert runs.end_time.tolist() == NEW.index[runs.stop - 1].tolist()


def test_an_explanation_after_a_gap_speaks_in_the_clock(model, run):
    x = NEW.set_axis(pd.Index(np.arange(1600) / 10 + 1000 * (np.arange(1600) >= 200), name="time"))
    why = model.explain(x, start=1020.0, stop=1040.0)
    assert (why.stretch, why.label) == ((200, 400), 1)
    assert why.plot().dataLim.intervalx == pytest.approx([1020, 1039.9])
    assert model.explain(NEW, start="2026-01-01 00:00:20", stop=NEW.index[400]).stretch == (
        200,
        400,
    )
    save_model(model, "m.npz")
    x.to_csv("a.csv")
    spans = run("explain m.npz a.csv --start 1020.0 --stop 1040.0").out.splitlines()[3].split()
    assert float(spans[4]) == pytest.approx(1000 + int(spans[1]) / 10)


def test_a_column_of_times_is_the_clock(model):
    stamped = NEW.reset_index(drop=True).assign(timestamp=1.7e9 + np.arange(1600) / 10)
    fitted = sliding().fit([stamped], [STEPS])
    assert (fitted.channel_names_, fitted.rate_) == (["a", "b"], 10)


@pytest.mark.parametrize("heading", ["label", "activity", "Subject_ID"])
def test_a_column_of_keys_is_refused(heading):
    wide = pd.DataFrame(waves(y)).add_prefix("t").assign(**{heading: y})
    for X in ([frame([label]).assign(**{heading: label}) for label in y], wide):
        with pytest.raises(ValueError, match=f"'{heading}'.*Leave it out"):
            WordRidge(4).fit(X, y)


def test_one_dated_frame_is_one_recording(model):
    assert model.predict(NEW[:200]).tolist() == [0]
    univariate = WordRidge(8, random_state=0).fit(waves(y, 200, 0.2), y)
    assert univariate.predict(NEW[["a"]][200:400]).tolist() == [1]


def test_a_panel_may_have_its_labels_in_a_column(model):
    panel = pd.concat({"p": NEW.assign(label=STEPS), "q": NEW.assign(label=STEPS)})
    expected = sliding().fit([NEW, NEW], [STEPS, STEPS]).estimator_.coef_
    for own in (panel, panel.sample(frac=1, random_state=0)):
        assert_array_equal(sliding().fit(own[["a", "b"]], own["label"]).estimator_.coef_, expected)


def test_a_search_works_with_labels_of_steps():
    X = Recordings([frame(y, seed=seed) for seed in range(4)])
    search = GridSearchCV(sliding(), {"window": [4, 40]}, cv=KFold(2)).fit(X, [STEPS] * 4)
    assert search.best_params_ == {"window": 40}


def test_pretraining_harms_nothing(model):
    with pytest.raises(NotImplementedError):
        model.pretrain(waves(y), y)
    assert model.score([NEW], [STEPS]) > 0.9


def test_groups_come_with_the_series(tmp_path):
    labels, groups = np.arange(24) % 2, np.arange(24) // 4
    table = pd.DataFrame(waves(labels)).add_prefix("t").assign(label=labels, who=groups)
    table.to_csv(path := Path(tmp_path, "a.csv"), index=False)
    found = WordRidge(8, 0).fit(*read_series(path, group_column="who"))
    assert_array_equal(found.coef_, WordRidge(8, 0).fit(waves(labels), labels, groups).coef_)
