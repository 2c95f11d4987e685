import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from tests.problems import as_panel, planted
from tsdiscrim import DiscriminativeVSM, WordRidge, load_ucr, weighting
from tsdiscrim.classifiers import many_views
from tsdiscrim.solvers.calibration import fit_temperature, fit_view_weights, one_hot
from tsdiscrim.solvers.ridge import solve_exactly


@pytest.mark.parametrize("classifier", [DiscriminativeVSM, WordRidge])
@pytest.mark.parametrize(
    ("name", "floor"), [("GunPoint", 0.97), ("BasicMotions", 0.97), ("JapaneseVowels", 0.93)]
)
def test_accuracy_on_bundled_data(classifier, name, floor):
    X_train, y_train, X_test, y_test = load_ucr(name)
    assert classifier(random_state=0).fit(X_train, y_train).score(X_test, y_test) >= floor


def test_discriminative_vsm_is_a_weighted_sum_of_cosines():
    X, y = planted(n_classes=3)
    model = DiscriminativeVSM(n_views=12, random_state=0).fit(X, y)
    bags = model.views_.bags(model.views_.signals(as_panel(X)), slice(12))
    expected = np.tile(model.intercept_, (30, 1))
    for view, weight in enumerate(model.view_weights_):
        vectors = weighting.discriminative(model.table_.take(slice(256 * view, 256 * (view + 1))))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-300)
        assert_allclose(model.class_vectors_[view], vectors, atol=1e-6)
        cosines = bags[:, view] @ vectors.T
        expected += weight * (cosines - cosines.mean(axis=1, keepdims=True))
    assert_allclose(model.decision_function(X), expected, atol=1e-4)


def test_calibration_finds_the_telling_view():
    rng, classes = np.random.default_rng(0), np.arange(300) % 3
    cosines = rng.normal(size=(3, 3, 300)).astype(np.float32)
    cosines[0] += 2 * one_hot(classes, 3).T
    cosines[1] -= 2 * one_hot(classes, 3).T
    weights, _ = fit_view_weights(cosines, classes)
    assert weights[0] > 5 * weights[2] >= weights[1] == 0


def test_the_temperature_that_made_the_labels_is_recovered():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(5000, 3))
    classes = rng.multinomial(1, softmax(scores / 0.4, axis=1)).argmax(axis=1)
    assert fit_temperature(scores, classes) == pytest.approx(0.4, rel=0.06)


def test_the_exact_solver_matches_scikit_learn():
    features = np.random.default_rng(0).normal(size=(20, 50)) / 7
    features -= features.mean(axis=0)
    targets = one_hot(np.arange(20) % 3, 3)
    fit = solve_exactly(features @ features.T, targets)
    ridge = Ridge(fit.penalty).fit(features, targets)
    assert_allclose(fit.duals.T @ features, ridge.coef_, atol=1e-6)
    held_out = cross_val_predict(ridge, features, targets, cv=LeaveOneOut())
    assert_allclose(fit.held_out, held_out, atol=1e-4)


def test_the_iterative_solver_comes_close_to_the_exact_one(monkeypatch):
    X, y = planted(400, n_classes=3)
    X_test, y_test = planted(100, n_classes=3, seed=1)
    exact = WordRidge(32, random_state=0).fit(X, y)
    monkeypatch.setattr(many_views, "SAMPLE_SERIES", 100)
    one, two = (WordRidge(32, random_state=0, n_jobs=n).fit(X, y) for n in (1, 2))
    assert one.score(X_test, y_test) >= exact.score(X_test, y_test) - 0.02
    assert np.corrcoef(*(m.decision_function(X_test).ravel() for m in (one, exact)))[0, 1] > 0.97
    assert_allclose(one.decision_function(X_test), two.decision_function(X_test), atol=1e-6)
