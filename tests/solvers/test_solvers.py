import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from tests import naive
from tsdiscrim.solvers import dual_ascent, ridge
from tsdiscrim.solvers.calibration import fit_calibration, fit_temperature
from tsdiscrim.solvers.view_weights import fit_view_weights
from tsdiscrim.support.arrays import one_hot


def centred_features(n_series=20, n_features=50):
    features = np.random.default_rng(0).normal(size=(n_series, n_features)) / 7
    return features - features.mean(axis=0), one_hot(np.arange(n_series) % 3, 3)


def sparse_problem(seed, n_classes, n_series=24):
    rng = np.random.default_rng(seed)
    features = (rng.random((n_series, 40)) * (rng.random((n_series, 40)) < 0.3) / 2).astype("f")
    return features, np.arange(n_series) % n_classes


def as_rows(features):
    rows = csr_array(features)
    return dual_ascent.SparseRows(
        rows.indices.astype(np.uint32), rows.data, rows.indptr.astype(int)
    )


@pytest.mark.parametrize("n_groups", [20, 6])
def test_the_exact_solver_matches_scikit_learn(n_groups):
    (features, targets), groups = centred_features(), np.arange(20) % n_groups
    folds = None if n_groups == 20 else [np.flatnonzero(groups == g) for g in range(n_groups)]
    penalty, held_out = ridge.validate(features @ features.T, targets, folds)
    expected = Ridge(penalty).fit(features, targets)
    duals = ridge.solve(features @ features.T, targets, penalty)
    assert_allclose(duals.T @ features, expected.coef_, atol=1e-9)
    refitted = cross_val_predict(expected, features, targets, groups=groups, cv=LeaveOneGroupOut())
    assert_allclose(held_out, refitted, atol=1e-4)


def test_the_probes_give_the_weights_and_their_size_by_chance():
    (features, targets), others = centred_features(), np.random.default_rng(1).random((20, 7))
    projections = ridge.evidence_projections(
        features @ features.T, targets, None, 20_000, np.random.default_rng(0)
    )
    inverse, centred = (
        np.linalg.inv(features @ features.T + 0.1 * np.eye(20)),
        others - others.mean(0),
    )
    assert_allclose(projections[:3] @ others, targets.T @ inverse @ centred, atol=1e-5)
    chance = np.trace(centred.T @ inverse @ centred)
    assert ((projections[3:] @ others) ** 2).sum(axis=1).mean() == pytest.approx(chance, rel=0.03)


@given(st.integers(0, 999), st.sampled_from([2, 8, 11]))
def test_the_steps_match_the_naive_ones(monkeypatch, seed, n_classes):
    monkeypatch.setattr(dual_ascent, "_MEMORY", 1e-9)
    features, classes = sparse_problem(seed, n_classes)
    means, order = features[:9].mean(axis=0), np.random.default_rng(seed).permutation(48) % 24
    solver = dual_ascent.DualAscent(one_hot(classes, classes.max() + 1), means, penalty=0.3)
    for row in order[:, None]:
        solver.learn(row, as_rows(features[row]), averaging=True)
    coef, intercept = naive.dual_ascent(features, one_hot(classes, n_classes), means, 0.3, order)
    assert_allclose(solver.predict(as_rows(features)), features @ coef.T + intercept, atol=1e-5)
    found_coef, found_intercept = solver.finish()
    assert_allclose(found_coef, coef, atol=1e-5)
    assert_allclose(found_intercept, intercept, atol=1e-5)


def test_the_passes_converge_to_the_exact_solution():
    (features, classes), rng = sparse_problem(0, 3, n_series=100), np.random.default_rng(0)
    solver = dual_ascent.DualAscent(
        one_hot(classes, classes.max() + 1), features.mean(axis=0), penalty=1.0
    )
    for _ in range(15):
        solver.learn(order := rng.permutation(100), as_rows(features[order]), averaging=True)
    expected = Ridge(1.0).fit(features, one_hot(classes, 3))
    coef, intercept = solver.finish()
    assert_allclose(coef, expected.coef_, atol=1e-3)
    assert_allclose(intercept, expected.intercept_, atol=1e-3)


def drawn_from(logits, rng):
    return rng.multinomial(1, softmax(logits, axis=1)).argmax(axis=1)


def test_the_temperature_that_made_the_labels_is_recovered():
    scores = (rng := np.random.default_rng(0)).normal(size=(5000, 3))
    assert fit_temperature(scores, drawn_from(scores / 0.4, rng)) == pytest.approx(0.4, rel=0.06)


def test_calibration_recovers_mixing_and_biases_and_folds_into_the_weights():
    features = (rng := np.random.default_rng(0)).normal(size=(5000, 4))
    coef, intercept = rng.normal(size=(3, 4)) / 2, np.array([0.3, 0, -0.5])
    scores = features @ coef.T + intercept
    logits = scores @ [[2, 0, 0], [1, 2, 0], [0, 0, 3]] + [0, 1, 0]
    classes = drawn_from(logits, rng)
    calibration = fit_calibration(scores, classes, None, np.bincount(classes))
    losses = [log_loss(classes, softmax(s, axis=1)) for s in (calibration.apply(scores), logits)]
    assert losses[0] == pytest.approx(losses[1], abs=0.003)
    folded = features @ calibration.fold_into(coef).T + calibration.apply(intercept)
    assert_allclose(folded, calibration.apply(scores), atol=1e-9)


def test_calibration_weighs_a_sample_to_the_training_set():
    classes, rng = np.arange(4000) % 2, np.random.default_rng(0)
    scores = np.outer(rng.normal(size=4000) + classes, [-0.5, 0.5])
    calibration = fit_calibration(scores, classes, None, sizes=np.array([9000, 1000]))
    assert np.diff(calibration.apply(np.array([-0.25, 0.25]))) == pytest.approx(
        -np.log(9), abs=0.15
    )


def test_view_weights_find_the_telling_view():
    rng, classes = np.random.default_rng(0), np.arange(300) % 3
    cosines = rng.normal(size=(3, 3, 300)).astype(np.float32)
    cosines[0] += 2 * one_hot(classes, 3).T
    cosines[1] -= 2 * one_hot(classes, 3).T
    weights = fit_view_weights(cosines, classes, None, np.split(np.arange(300), 5)).weights
    assert weights[0] > 5 * weights[2] >= weights[1] == 0


def test_view_weights_get_no_credit_for_noise():
    rng, classes = np.random.default_rng(0), np.arange(200) % 2
    cosines = rng.normal(size=(200, 2, 200)).astype(np.float32)
    fitted = fit_view_weights(cosines.copy(), classes, None, np.split(np.arange(200), 5))
    scores = np.einsum("v,vcs->sc", fitted.weights, cosines) + fitted.biases
    assert (
        np.mean(fitted.held_out.argmax(axis=1) == classes)
        < 0.58
        < 0.75
        < np.mean(scores.argmax(axis=1) == classes)
    )
