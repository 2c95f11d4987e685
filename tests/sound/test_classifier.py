import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV

from tests.problems import whistles
from tsdiscrim import (
    SAXVSM,
    DiscriminativeVSM,
    PredictionWarning,
    SlidingClassifier,
    SoundClassifier,
    WordRidge,
    load_model,
    save_model,
)
from tsdiscrim.fitting.batches import Batches
from tsdiscrim.sound.mel import MelBands

X, y = whistles()
X_new, y_new = whistles(seed=1)


def make(**options):
    return SoundClassifier(WordRidge(32, random_state=0, **options), 8000)


def record(waves, labels):
    """Return the waves with pauses between, and a label for each sample."""
    rng = np.random.default_rng(0)
    parts = [part for wave in waves for part in (wave, rng.normal(0, 0.002, 4000))]
    names = [name for label in labels for name in (label, "pause")]
    return np.concatenate(parts), np.repeat(names, list(map(len, parts)))


@pytest.fixture(scope="module")
def model():
    return make().fit(X, y, np.arange(24) // 6)


@pytest.fixture(scope="module")
def sliding():
    wave, labels = record(X, y)
    return SlidingClassifier(make(), 2400, 400).fit([wave], [labels])


def test_it_learns_with_any_estimator(model):
    assert model.score(X_new, y_new) == 1
    assert SoundClassifier(DiscriminativeVSM(32, random_state=0), 8000).fit(X, y).score(X, y) > 0.9
    assert not hasattr(SoundClassifier(SAXVSM(), 8000), "novelty")
    assert GridSearchCV(make(), {"n_bands": [8, 12]}, cv=2).fit(X, y).best_score_ > 0.9


@pytest.mark.parametrize(
    "change",
    [
        lambda x: 1e-6 * x,
        lambda x: x + 3,
        lambda x: (x * 2**31).astype(np.int32),
        lambda x: np.stack([x, 0 * x]) if len(x) % 2 else x,
        lambda x: pd.DataFrame({"left": x, "right": x}),
        lambda x: np.append(x, [np.nan] * 999),
    ],
)
def test_the_form_of_a_wave_changes_nothing(model, change):
    found = model.decision_function(list(map(change, X_new)))
    assert_allclose(found, model.decision_function(X_new), atol=0.02)


def test_silence_and_a_click_get_the_weighted_priors():
    model = make(class_weight={"up": 2}).fit(X, y)
    with pytest.warns(PredictionWarning, match="4 of 4 series had no usable word"):
        proba = model.predict_proba([np.zeros(4000), np.full(4000, 0.1), X[0][:199], X[0][:0]])
    assert_allclose(proba, [[0.25, 0.25, 0.5]] * 4)


def test_noise_is_novel(model):
    assert model.novelty([np.random.default_rng(0).normal(size=3000)]) > 0.9
    assert model.novelty(X_new).mean() < 0.8


@pytest.mark.parametrize(
    ("model", "waves", "message"),
    [
        (SoundClassifier(WordRidge(), 16), X, "rate must be"),
        (SoundClassifier(WordRidge(), None), X, "rate must be"),
        (SoundClassifier(WordRidge(), 8000, 0), X, "n_bands must be"),
        (SoundClassifier(SlidingClassifier(WordRidge(), 9), 8000), X, "To slide, put"),
        (SlidingClassifier(make(), 50), X, "window has 50 samples.*takes 200"),
        (make(), [np.column_stack([x, x]) for x in X], "transposed"),
        (make(), [*X[:-1], np.full(900, np.inf)], "infinity in series 23"),
    ],
)
def test_bad_input_is_named(model, waves, message):
    with pytest.raises(ValueError, match=message):
        model.fit(waves, y)


def test_models_survive_a_file_and_a_pickle(model, sliding, tmp_path):
    for own in (model, sliding):
        save_model(own, tmp_path / "m.npz")
        for copy in (load_model(tmp_path / "m.npz"), pickle.loads(pickle.dumps(own))):
            assert repr(copy) == repr(own)
            assert_array_equal(copy.predict_proba(X_new), own.predict_proba(X_new))
            assert_array_equal(copy.novelty(X_new), own.novelty(X_new))


def test_evidence_adds_up_and_lies_where_the_sound_is(model):
    found = model.explain(X_new[0], "up", "down")
    scores = model.decision_function(X_new[:1])[0]
    assert found.score == pytest.approx(scores[2] - scores[0])
    assert found.time.sum() + found.bias == pytest.approx(found.score, abs=1e-4)
    assert found.time.shape == (len(found.hertz), len(found.seconds))
    best = found.top_regions().iloc[0]
    assert 300 < best.high_hertz < 3500
    assert 0 <= best.start_seconds < best.stop_seconds <= len(X_new[0]) / 8000
    assert found.plot().get_ylabel() == "frequency (Hz)"


@pytest.mark.parametrize("wave", [np.zeros(3000), np.ones(7)])
def test_silence_is_explained_by_its_priors(model, wave):
    with pytest.warns(PredictionWarning):
        found = model.explain(wave)
    assert found.bias == found.score
    assert found.top_regions().empty
    assert found.plot().get_xlabel() == "time (s)"


def test_a_stretch_of_a_recording_is_explained_in_its_own_seconds(sliding):
    found = sliding.explain(record(X_new, y_new)[0], start=8011, stop=12000)
    assert found.time.sum() + found.bias == pytest.approx(found.score, abs=1e-4)
    assert 1 <= found.seconds[found.time.any(axis=0)].min() < 1.1
    assert 1.4 < found.seconds[found.time.any(axis=0)].max() <= 1.5


def test_timeline_and_stream_find_the_words(sliding):
    wave, labels = record(X_new, y_new)
    assert sliding.score_events([wave], [labels], "pause")["f1"].min() > 0.85
    runs, stream = sliding.timeline(wave), sliding.stream(len(wave))
    parts = [stream.push(np.stack([part, part])) for part in np.array_split(wave, 77)]
    pd.testing.assert_frame_equal(pd.concat([*parts, stream.close()], ignore_index=True), runs)


def test_frames_that_windows_share_are_computed_once(sliding, monkeypatch):
    counts, powers = [], MelBands.powers

    def counting(mel, wave):
        counts.append(mel.count_frames(len(wave)))
        return powers(mel, wave)

    monkeypatch.setattr(MelBands, "powers", counting)
    wave = record(X_new, y_new)[0][:40_000]
    sliding.timeline(wave, novelty=True)
    assert sum(counts) == 498
    stream = sliding.stream()
    for part in np.split(wave, 400):
        stream.push(part)
    assert sum(counts) == 2 * 498


def test_silence_around_a_clip_changes_nothing_and_gets_no_evidence(model):
    short, long = (np.pad(whistles(seed=1)[0][0], n_samples) for n_samples in (800, 8000))
    assert_allclose(model.decision_function([long]), model.decision_function([short]))
    why = model.explain(long)
    assert why.time.sum() + why.bias == pytest.approx(model.decision_function([long]).max(), 1e-4)
    assert not why.time[:, why.seconds < 0.9].any()
    assert why.time[:, why.seconds > 1].any()
    assert np.isfinite(why.series).all()


def test_long_sound_keeps_no_bags_and_gives_the_same_model(sliding, monkeypatch):
    monkeypatch.setattr("tsdiscrim.sound.bands._BULKY_SAMPLES", 1000)
    counted, count = [], Batches._count
    monkeypatch.setattr(Batches, "_count", lambda *given: counted.append(1) or count(*given))
    wave, labels = record(X, y)
    dense = sliding.clone().set_params(step=160)
    spared = dense.clone().fit([wave], [labels])
    n_spared = len(counted)
    monkeypatch.setattr("tsdiscrim.sound.bands._BULKY_SAMPLES", len(wave))
    assert_array_equal(dense.fit([wave], [labels]).predict_proba(X), spared.predict_proba(X))
    assert n_spared > 2 * (len(counted) - n_spared) > 0
