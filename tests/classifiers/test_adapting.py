"""Adapting to a new person or a new class, without the old series."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.exporting.compiled import need
from tests.problems import waves
from tsdiscrim import (
    DiscriminativeVSM,
    SlidingClassifier,
    SoundClassifier,
    WordRidge,
    export_c,
    load_model,
    save_model,
)
from tsdiscrim.exporting.host import run_on_host
from tsdiscrim.fitting.adapting import NEW_CLASS_PENALTY, PENALTY, ClassMeans, fit_change

NAMES = np.array(["slow", "mid", "fast", "alarm"])
y = np.arange(90) % 3


def new_person(classes, seed):
    """Everything a class and a half quicker, and far higher than anyone in training."""
    return waves(np.asarray(classes) + 1.5, seed=seed) + 30


@pytest.fixture(scope="module")
def model():
    return WordRidge(64, 0).fit(waves(y), NAMES[y])


def test_the_change_is_the_naive_ridge():
    rng, classes = np.random.default_rng(0), np.array([0, 1, 1, 0])
    features, means = (rng.normal(size=(n, 7)).astype(np.float32) for n in (4, 2))
    class_means = ClassMeans(np.ones(1), 5.0, means, np.arange(2), np.array([20, 9]), 2)
    scores = 0.45 + 0.1 * np.eye(2)[classes]
    change = fit_change(class_means, features, classes, scores, np.zeros(2, bool))
    rows = np.c_[np.vstack([features, means]), np.full(6, 0.1**0.5)]
    weighted = rows.T * [*[1 / PENALTY] * 4, 20 / NEW_CLASS_PENALTY, 9 / NEW_CLASS_PENALTY]
    residuals = np.vstack([np.eye(2)[classes] - scores, np.zeros((2, 2))])
    weights = np.linalg.solve(weighted @ rows + np.eye(8), weighted @ residuals)
    assert_allclose(np.c_[change.coef, change.bias / 0.1**0.5], weights.T, atol=1e-4)


@pytest.mark.filterwarnings("ignore::tsdiscrim.PredictionWarning")
def test_a_new_person_is_learnt_and_admitted_and_the_old_model_stays(model):
    before, X = model.predict_proba(waves(y, seed=5)), new_person(y, 2)
    adapted = model.adapt(new_person(y[:12], 1), NAMES[y[:12]])
    assert model.unanswered(X).all()
    assert not adapted.unanswered(X).any()
    accuracy = adapted.score(X, NAMES[y])
    assert accuracy > 0.9
    assert adapted.predict_proba(X).max(axis=1).mean() < accuracy + 0.1
    assert adapted.novelty(new_person(y[:12], 1)).mean() < model.novelty(X).min()
    assert adapted.adaptation_.after > adapted.adaptation_.before
    assert_array_equal(model.predict_proba(waves(y, seed=5)), before)


@pytest.mark.parametrize("class_weight", [None, "balanced", {"slow": 2}])
def test_a_new_class_alone_gives_a_whole_model(class_weight, tmp_path):
    save_model(
        WordRidge(64, 0, class_weight=class_weight).fit(waves(y), NAMES[y]), tmp_path / "a.npz"
    )
    adapted = load_model(tmp_path / "a.npz").adapt(waves([3] * 5, seed=1), ["alarm"] * 5)
    classes = np.arange(120) % 4
    X = waves(classes, seed=2)
    assert adapted.score(X, NAMES[classes]) > 0.95
    found = adapted.explain(X[3])
    assert found.time.sum() + found.frequency.sum() + found.bias == pytest.approx(
        found.score, abs=1e-3
    )

    save_model(adapted, tmp_path / "b.npz")
    again = load_model(tmp_path / "b.npz")
    assert_array_equal(again.predict_proba(X), adapted.predict_proba(X))
    in_c = run_on_host(export_c(again, tmp_path).source, X[:, None], 4, [need("gcc")])
    assert_allclose(in_c, adapted.predict_proba(X), atol=0.03)
    assert again.adapt(waves([5, 5, 0]), ["top", "top", "slow"]).score(X, NAMES[classes]) > 0.9


def test_a_sliding_model_gets_moves_and_a_sound_model_adapts():
    sliding = SlidingClassifier(WordRidge(32, 0), 50, 10).fit(waves([0, 1], 900), [0, 1])
    adapted = sliding.adapt(waves([3], 200, seed=1), [3])
    assert_allclose(adapted.moves_.sum(axis=1), 1)
    assert adapted.timeline(waves([0, 3, 1], 400, seed=2).ravel()).label.tolist() == [0, 3, 1]
    sound = SoundClassifier(WordRidge(32, 0), 8000).fit(waves(y[:20] % 2, 2000, 0.1), y[:20] % 2)
    adapted = sound.adapt(waves([6] * 4, 2000, 0.1), [6] * 4)
    assert adapted.predict(waves([0, 6], 2000, 0.1, seed=3)).tolist() == [0, 6]


def test_what_cannot_adapt_says_what_to_do(model):
    with pytest.raises(ValueError, match="Fit a WordRidge"):
        DiscriminativeVSM(8).fit(waves(y), y).adapt(waves(y), y)
    old = load_model(Path(__file__).parents[1] / "storing/models/version-2/WordRidge.npz")
    with pytest.raises(ValueError, match="Fit it again"):
        old.adapt(np.ones((1, old.n_channels_, 50)), old.classes_[:1])
    with pytest.raises(ValueError, match="all numbers or all text"):
        model.adapt(waves([0]), [0])
    with pytest.raises(ValueError, match="series 0 is too short"):
        model.adapt(np.full((1, 100), np.nan), ["slow"])


def test_the_command_says_what_changed(run, model):
    save_model(model, "old.npz")
    classes = np.arange(12) % 4
    pd.DataFrame(waves(classes, seed=4)).add_prefix("t").assign(label=NAMES[classes]).to_csv(
        "few.csv", index=False
    )
    out = run("adapt old.npz few.csv --out new.npz").out
    assert "New classes: 'alarm'" in out
    assert "0.750 before, 1.000 after" in out
    assert "12 of 12" in run("predict new.npz few.csv").err
    assert "also an input" in run("adapt old.npz few.csv --out old.npz", 1).err


def test_corrected_mistakes_do_no_harm():
    classes = np.arange(1200) % 3
    X = waves(classes, noise=2.5)
    model = WordRidge(64, 0).fit(X[:60], classes[:60])
    mistakes = 60 + np.flatnonzero(model.predict(X[60:600]) != classes[60:600])[:20]
    adapted = model.adapt(X[mistakes], classes[mistakes])
    assert len(mistakes) == 20
    assert adapted.score(X[600:], classes[600:]) > model.score(X[600:], classes[600:]) - 0.01
    assert adapted.adaptation_.alone is None


def test_classes_that_are_added_in_turn_spare_the_first_ones(model):
    first = waves(y, seed=7), NAMES[y]
    adapted = model
    for number in range(3, 12):
        adapted = adapted.adapt(waves([number] * 5, seed=number), [f"new {number}"] * 5)
    assert adapted.score(*first) > model.score(*first) - 0.05


def test_the_command_asks_for_the_old_classes_and_says_where_a_new_fit_is_better(run, model):
    save_model(model, "old.npz")

    def adapt(X, labels):
        pd.DataFrame(X).add_prefix("t").assign(label=labels).to_csv("few.csv", index=False)
        return run("adapt old.npz few.csv --out new.npz").out

    assert "some of their 'fast', 'mid', 'slow' too" in adapt(waves([3] * 5), "alarm")
    assert "run fit on them instead" in adapt(waves(2 - y[:12]), NAMES[y[:12]])
    assert "run fit" not in adapt(waves(y[:12], seed=3), NAMES[y[:12]])


def test_ordinary_series_are_no_more_novel_after_adapting(model):
    adapted, X = model.adapt(waves(y[:9], seed=3), NAMES[y[:9]]), waves(y, seed=4)
    assert adapted.novelty(X).mean() < model.novelty(X).mean() + 0.05
