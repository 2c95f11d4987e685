import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from tests.problems import waves
from tsdiscrim import SlidingClassifier, WordRidge, load_model, save_model

y = np.arange(9) % 3
X, NAMES = waves(y, length=400, noise=0.2), np.array(["rest", "walk", "run"])
LOG, LOG_LABELS = X.ravel(), NAMES[y].repeat(400)


def sliding(window=50, step=25):
    return SlidingClassifier(WordRidge(24, random_state=0), window, step)


@pytest.fixture(scope="module")
def model():
    return sliding().fit(X, NAMES[y])


def by_step(runs):
    return runs.label.to_numpy().repeat(runs.stop - runs.start)


def test_any_classifier_slides_clones_and_is_saved(make, tmp_path):
    model = clone(SlidingClassifier(make(), 50, 20)).fit(list(X), y)
    assert_array_equal(model.predict(waves(y, 300, 0.2, seed=1)), y)
    save_model(model, tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert (loaded.window, loaded.step, loaded.estimator) == (50, 20, make())
    assert loaded.timeline(LOG).equals(model.timeline(LOG))


def test_it_is_its_estimator_on_windows_grouped_by_recording(model):
    windows = np.lib.stride_tricks.sliding_window_view(X, 50, axis=1)[:, ::25]
    flat, owners = windows.reshape(-1, 50), np.arange(9).repeat(15)
    expected = WordRidge(24, random_state=0).fit(flat, NAMES[y][owners], groups=owners)
    assert_array_equal(model.estimator_.coef_, expected.coef_)
    assert_allclose(model.predict_proba(X), expected.predict_proba(flat).reshape(9, 15, 3).mean(1))
    assert_allclose(model.novelty(X), expected.novelty(flat).reshape(9, 15).mean(axis=1))
    joined = expected.fit(flat, NAMES[y][owners], groups=owners // 3)
    assert_array_equal(sliding().fit(X, NAMES[y], np.arange(9) // 3).estimator_.coef_, joined.coef_)


@pytest.mark.filterwarnings("ignore:.*no usable word")
@settings(max_examples=25)
@given(st.integers(1, 300), st.integers(1, 70), st.integers(0, 5))
def test_a_timeline_matches_the_naive_one(model, length, step, padding):
    x = np.append(LOG[300 : 300 + length], [np.nan] * padding)
    assume(not model.unanswered([x[:50]]).any())  # as a stump of a window may be
    sums, counts = np.zeros((length, 3)), np.zeros((length, 1))
    for start in {*range(0, max(length - 50, 0), min(step, 50)), max(length - 50, 0)}:
        sums[start : start + 50] += model.estimator_.predict_proba([x[start : start + 50]])
        counts[start : start + 50] += 1
    proba = np.pad(sums / counts, ((0, padding), (0, 0)), mode="edge")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model, "step", step)
        runs = model.timeline(x, smooth=False)
    assert list(runs) == ["start", "stop", "label", "probability"]
    assert [0, *runs.stop] == [*runs.start, len(x)]
    assert_array_equal(by_step(runs), model.classes_[proba.argmax(axis=1)])
    assert_allclose(
        runs.probability, [proba[r.start : r.stop].max(1).mean() for r in runs.itertuples()]
    )


@pytest.mark.parametrize("nothing", [None, np.nan, ""])
def test_one_log_is_learnt_from_its_steps_and_unlabelled_stretches_are_skipped(nothing):
    labels = pd.Series(LOG_LABELS, dtype=object)
    labels[:400] = nothing
    model = sliding().fit([LOG], [labels])
    assert (model.classes_.tolist(), model.class_sizes_.sum()) == (sorted(NAMES), 143 - 15)
    assert np.mean(by_step(model.timeline(waves(y, 400, 0.2, seed=1).ravel())) == LOG_LABELS) > 0.93


def test_score_counts_time_steps_where_they_have_labels(model):
    labels = np.where(np.arange(3600) < 400, None, np.roll(LOG_LABELS, 100))
    right = by_step(model.timeline(LOG)) == labels
    assert 0.6 < model.score([LOG], [labels]) == right[400:].mean() < 1


def test_a_recording_without_labels_does_not_count_in_the_score(model):
    labels, none = np.roll(LOG_LABELS, 100), [None] * len(LOG)
    assert model.score([LOG, LOG], [none, labels], [5, 1]) == model.score([LOG], [labels])
    with pytest.raises(ValueError, match="labels no time step"):
        model.score([LOG], [none])


def test_a_window_takes_its_commonest_label():
    labels = np.repeat([1, 2, 1, 3, 2], [30, 26, 24, 5, 115])
    with pytest.raises(ValueError, match=r"No window of 50 points is mostly 3.*--window 5\)"):
        sliding(50, 50).fit([X[0, :200], X[1, :50]], [labels, 1])
    model = sliding(50, 50).fit([X[0, :200], X[1, :50]], [np.where(labels == 3, 1, labels), 1])
    assert model.class_sizes_.tolist() == [3, 2]


def test_a_stretch_is_explained_in_the_recordings_own_positions(model):
    explanation = model.explain(LOG, start=400, stop=800, versus="run")
    assert (explanation.label, explanation.time.shape) == ("walk", (1, 3600))
    assert (
        np.flatnonzero(explanation.time).min() >= 400 < np.flatnonzero(explanation.time).max() < 800
    )
    scores = model.estimator_.decision_function(
        [LOG[s : s + 50] for s in range(400, 751, 25)]
    ).mean(0)
    parts = explanation.time.sum() + explanation.frequency.sum() + explanation.bias
    assert_allclose([explanation.score, parts], scores[2] - scores[1], atol=1e-4)
    spans = [span[1:3] for span in explanation.top_spans()]
    spans += [span for word in explanation.words if not word.spectral for span in word.spans]
    assert 400 <= np.min(spans) < np.max(spans) <= 800
    assert explanation.plot(rate=100).dataLim.intervalx == pytest.approx([4, 7.99])


def test_the_picture_has_a_band_for_each_run_and_keeps_labels_as_text():
    model = sliding().fit(X, np.array(["_a", r"$\b{$", "c"])[y])
    ax = model.plot_timeline(LOG, rate=100)
    assert sum(len(bands.get_paths()) for bands in ax.collections) == len(model.timeline(LOG))
    assert [text.get_text() for text in ax.figure.legends[0].get_texts()] == model.classes_.tolist()
    ax.figure.savefig(io.BytesIO())


@pytest.mark.slow
def test_windows_are_never_all_copied():
    X_long = waves([0, 1, 0, 1], length=30_000)
    model = SlidingClassifier(WordRidge(2, random_state=0), 1000, 5).fit(
        X_long[:, :1500], [0, 1] * 2
    )
    tracemalloc.start()
    model.fit(X_long, [0, 1] * 2).timeline(X_long[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 1000 * model.class_sizes_.sum() / 3


@pytest.mark.parametrize(
    ("model", "labels", "message"),
    [
        (sliding(window=0), y, "window"),
        (sliding(step=0.5), y, "step"),
        (SlidingClassifier("word-ridge", 50), y, "estimator must be"),
        (sliding(), y[:8], "9 recordings, 8 labels"),
        (sliding(), [[0] * 399] * 9, "Recording 0 has 400 time steps"),
        (sliding(), [None] * 9, "no label"),
    ],
)
def test_bad_input_is_named(model, labels, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, labels)


def test_infinity_is_named_by_its_place_in_the_recording(model):
    with pytest.raises(ValueError, match="series 0, channel 0, position 3000"):
        model.timeline(np.where(np.arange(3600) == 3000, np.inf, LOG))


def test_a_grid_search_reaches_the_window_and_the_estimator():
    grid = {"window": [40, 60], "estimator__n_views": [16]}
    assert GridSearchCV(sliding(), grid, cv=3).fit(X, y).best_score_ == 1


def dated(values):
    return pd.DataFrame({"ax": values}, pd.date_range("2024", periods=len(values), freq="s"))


@pytest.mark.parametrize("form", ["frame", "series", "rising series", "panel", "nested"])
def test_step_labels_follow_their_samples_when_time_runs_backwards(form):
    frame, labels = dated(LOG)[::-1], LOG_LABELS[::-1]
    as_series = pd.Series(labels, frame.index)
    X_backwards, y_backwards = {
        "frame": ([frame], [labels]),
        "series": ([frame], [as_series]),
        "rising series": ([frame], [as_series[::-1]]),
        "panel": (pd.concat([frame], keys=["a"]), [list(labels)]),
        "nested": (pd.DataFrame({"ax": [frame.ax]}), [labels]),
    }[form]
    expected, model = sliding().fit([LOG], [LOG_LABELS]), sliding().fit(X_backwards, y_backwards)
    assert_array_equal(model.estimator_.coef_, expected.estimator_.coef_)
    assert model.score(X_backwards, y_backwards) == expected.score([LOG], [LOG_LABELS])


def test_score_aligns_step_labels_by_id(model):
    panel = pd.concat(map(dated, X), keys=list("abcdefghi"))
    labels = pd.Series([np.repeat(label, 400) for label in NAMES[y]], list("abcdefghi"))
    assert model.score(panel, labels.sample(frac=1, random_state=0)) == 1


def test_masked_steps_are_unlabelled():
    labels = np.ma.masked_equal(np.where(np.arange(3600) < 400, 9, y.repeat(400)), 9)
    assert sliding().fit([LOG], [labels]).classes_.tolist() == [0, 1, 2]
