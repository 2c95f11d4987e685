"""Firmware answers as Python does, or is not made."""

import numpy as np
import pytest

from tests.exporting.compiled import SANITIZERS, Library, need
from tests.problems import planted, waves
from tsdiscrim import InputWarning, SlidingClassifier, WordRidge, export_c
from tsdiscrim.exporting.host import run_on_host

OUT_OF_RANGE = -5


@pytest.mark.filterwarnings("ignore::tsdiscrim.PredictionWarning")
@pytest.mark.parametrize(("window", "step"), [(40, 10), (40, 15), (40, 40), (30, 4)])
def test_push_gives_the_streams_current_label(window, step, tmp_path):
    classes = np.random.default_rng(0).integers(3, size=30)
    x, labels = waves(classes, 100, 0.8).ravel(), classes.repeat(100)
    model = SlidingClassifier(WordRidge(16, 0), window, step).fit([x], [labels])
    library, stream = Library(export_c(model, tmp_path), 3), model.stream()
    library.c.model_reset(library.state)
    new = waves(classes, 100, 0.8, seed=1).ravel()
    new[1000:1200] = 0
    in_c, in_python, alone = [], [], []
    for sample in new:
        answer, proba = library.push([sample])
        stream.push(sample)
        if answer != -1:
            in_c.append(answer)
            in_python.append(OUT_OF_RANGE if stream.current is None else stream.current)
            alone.append(proba.argmax())
    assert np.mean(np.equal(in_c, in_python)) > 0.98 > np.mean(np.equal(in_c, alone))
    assert OUT_OF_RANGE in in_c


def test_a_resting_device_makes_no_gesture(tmp_path):
    y = np.arange(30) % 3
    library = Library(export_c(WordRidge(16, 0).fit(waves(y), y), tmp_path), 3)
    answer, proba = library.predict(np.random.default_rng(0).normal(0, 0.005, (1, 100)))
    assert (answer, proba.tolist()) == (OUT_OF_RANGE, pytest.approx([1 / 3] * 3))


def test_confidence_falls_with_accuracy_under_a_budget(tmp_path):
    y = np.arange(400) % 8
    rng, steps = np.random.default_rng(0), np.arange(60)
    X = np.sin(np.outer(0.3 + y / 12, steps) + rng.uniform(0, 6, (400, 1)))[:, None]
    X += rng.normal(0, 0.7, X.shape)
    model = WordRidge(random_state=0).fit(X[:200], y[:200])
    for budget in (7, 12, 30):
        source = export_c(model, tmp_path, max_flash=budget).source
        proba = run_on_host(source, X[200:], 8, [need("gcc")])
        assert proba.max(axis=1).mean() < np.mean(proba.argmax(axis=1) == y[200:]) + 0.05


def test_what_a_float_cannot_hold_is_refused(tmp_path):
    X, y = planted()
    with pytest.raises(ValueError, match=r"about 1000000\d.*cannot resolve\. Subtract"):
        export_c(WordRidge(16, 0).fit(1e7 + 0.1 * X, y), tmp_path)


def test_readings_on_a_grid_far_from_zero_agree(tmp_path):
    X, y = planted(200)
    X = (1013.25 + 0.03 * X[:, None]).round(2)
    model = WordRidge(64, 0).fit(X[:40], y[:40])
    in_c = run_on_host(export_c(model, tmp_path).source, X[40:], 2, [need("gcc")])
    np.testing.assert_allclose(in_c, model.predict_proba(X[40:]), atol=0.05)


def test_spikes_far_above_the_noise_keep_their_heights(tmp_path):
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    X = rng.normal(0, 0.01, (80, 1, 300))
    for x, height in zip(X, 20 + 20 * y, strict=True):
        x[0, rng.integers(300, size=3)] = height
    model = WordRidge(64, 0).fit(X[:40], y[:40])
    in_c = run_on_host(export_c(model, tmp_path).source, X[40:], 2, [need("gcc")])
    np.testing.assert_allclose(in_c, model.predict_proba(X[40:]), atol=0.05)
    with pytest.warns(InputWarning, match="which the C cuts off"):
        export_c(WordRidge(8, 0).fit(np.where(X > 1, 1e4, X), y), tmp_path)


def test_faint_series_keep_their_words_beside_loud_ones(tmp_path):
    y = np.arange(120) % 4
    X = (waves(y % 2 * 2, 128) * np.where(y < 2, 1e-4, 1)[:, None])[:, None]
    model = WordRidge(48, 0).fit(X[:60], y[:60])
    in_c = run_on_host(export_c(model, tmp_path).source, X[60:], 4, [need("gcc")])
    np.testing.assert_allclose(in_c, model.predict_proba(X[60:]), atol=0.05)


@pytest.mark.parametrize("length", [250, 256, 257])
def test_faint_noise_on_a_loud_tone_is_seen(length, tmp_path):
    rng, y = np.random.default_rng(0), np.arange(80) % 4
    tones = 30_000 * np.sin(np.arange(length) * 16 * np.pi / length + rng.uniform(0, 6, (80, 1)))
    X = (tones + rng.normal(size=tones.shape) * 0.3 * 2.0 ** y[:, None]).round()[:, None]
    model = WordRidge(64, 0).fit(X[:40], y[:40])
    source = export_c(model, tmp_path).source
    in_c = run_on_host(source, X[40:], 4, [need("gcc"), *SANITIZERS])
    np.testing.assert_allclose(in_c, model.predict_proba(X[40:]), atol=0.1)


@pytest.mark.parametrize(("n_missing", "is_answered"), [(30, True), (31, False)])
def test_many_holes_get_no_answer_as_in_python(n_missing, is_answered, tmp_path):
    y = np.arange(30) % 3
    model, x = WordRidge(16, 0).fit(waves(y), y), waves(y, seed=1)[:1]
    x[0, 2 : 3 * n_missing : 3] = np.nan
    answer, _ = Library(export_c(model, tmp_path), 3).predict(x)
    assert (answer != OUT_OF_RANGE) == is_answered != model.unanswered(x)[0]
