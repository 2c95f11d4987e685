import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests.problems import as_panel, correlated, planted
from tsdiscrim import DiscriminativeVSM, WordRidge, load_ucr, weighting
from tsdiscrim.fitting import batches, evidence, selection

both = pytest.mark.parametrize("classifier", [DiscriminativeVSM, WordRidge])


@both
@pytest.mark.parametrize(
    ("name", "floor"), [("GunPoint", 0.97), ("BasicMotions", 0.97), ("JapaneseVowels", 0.93)]
)
def test_accuracy_on_bundled_data(classifier, name, floor):
    X_train, y_train, X_test, y_test = load_ucr(name)
    assert classifier(random_state=0).fit(X_train, y_train).score(X_test, y_test) >= floor


def test_discriminative_vsm_is_a_weighted_sum_of_cosines():
    X, y = planted(n_classes=3)
    model = DiscriminativeVSM(n_views=12, random_state=0).fit(X, y)
    bags = model.views_.bags(model.views_.preparation.signals(as_panel(X)))
    assert_array_equal(model.table_.counts, [(bags[y == c] > 0).sum(0).ravel() for c in range(3)])
    sums = np.zeros((30, 3))
    for view, weight in enumerate(model.view_weights_):
        vectors = weighting.discriminative(model.table_.take(slice(256 * view, 256 * (view + 1))))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-300)
        assert_allclose(model.class_vectors_[view], vectors, atol=1e-6)
        cosines = bags[:, view] @ vectors.T
        sums += weight * (cosines - cosines.mean(axis=1, keepdims=True))
    expected = sums + sums @ model.class_mixing_ + model.intercept_
    assert_allclose(model.decision_function(X), expected, atol=1e-4)


@both
def test_two_channels_that_move_together_are_seen_and_credited(classifier):
    model = classifier(random_state=0).fit(*correlated(60))
    X_test, y_test = correlated(60, seed=1)
    assert model.score(X_test, y_test) >= 0.95
    importance = model.channel_importance(X_test[:10])
    assert importance.sum() == pytest.approx(1)
    assert set(importance.nlargest(2).index) == {1, 3}


def test_choosing_keeps_the_views_with_evidence():
    X, y = planted(60)
    X = np.stack([*np.random.default_rng(0).normal(size=(9, *X.shape)), X], axis=1)
    blind, chosen = (WordRidge(32, 0, n_candidates=n).fit(X, y).views_ for n in (32, 320))
    assert len(blind) == len(chosen) == 32
    shares = [
        np.mean([9 in view.channels for view in list(views)[16:]]) for views in (blind, chosen)
    ]
    assert shares[0] < 0.6 < 0.8 < shares[1]
    with pytest.raises(ValueError, match="n_candidates"):
        WordRidge(32, n_candidates=31).fit(X, y)


def test_passes_come_close_to_the_exact_solution_on_series_sorted_by_class(monkeypatch):
    (X, y), (X_test, _) = planted(400, n_classes=3), planted(100, n_classes=3, seed=1)
    X, y = X[np.argsort(y)], np.sort(y)
    exact = WordRidge(32, random_state=0).fit(X, y).predict_proba(X_test)
    monkeypatch.setattr(selection, "FIT_SERIES", 399)
    passes = WordRidge(32, random_state=0).fit(X, y).predict_proba(X_test)
    assert 0 < np.abs(passes - exact).mean() < 0.005


def test_the_passes_depend_on_neither_threads_nor_memory(monkeypatch):
    X, y = planted(700, n_classes=3)
    expected = WordRidge(16, random_state=0).fit(X, y).coef_
    monkeypatch.setattr(batches, "KEPT_BYTES", 10**6)
    assert_array_equal(WordRidge(16, random_state=0, n_jobs=2).fit(X, y).coef_, expected)


@both
def test_long_series_give_the_same_model_when_they_are_read_again(classifier, monkeypatch):
    X, y = planted()
    expected = classifier(300, random_state=0).fit(X, y).coef_
    monkeypatch.setattr("tsdiscrim.views.sampled.BATCH_VALUES", 0)
    monkeypatch.setattr("tsdiscrim.views.sampled._LONG", 0)
    assert_array_equal(classifier(300, random_state=0).fit(X, y).coef_, expected)


@both
def test_more_classes_than_a_sample_holds_are_all_learnt(classifier):
    rng = np.random.default_rng(0)
    shapes, y = rng.normal(size=(300, 32)).cumsum(axis=1), np.arange(1200) % 300
    X, X_test = shapes[y] + rng.normal(scale=0.05, size=(2, 1200, 32))
    model = classifier(32, random_state=0).fit(X, y)
    assert model.score(X_test[:300], y[:300]) > 0.9
    assert np.mean(model.novelty(X_test[:300]) > 0.95) < 0.1


@given(st.integers(0, 999), st.integers(1, 7), st.integers(1, 5))
def test_squared_products_match_the_plain_ones(seed, n_rows, n_series):
    rng = np.random.default_rng(seed)
    projections = rng.normal(size=(n_rows, n_series)).astype(np.float32)
    bags = rng.random((n_series, 3, 256), np.float32) * (rng.random((3, 256)) < 0.03)
    sizes, block = np.zeros((3, n_rows), np.float32), np.empty(32 * n_series, np.float32)
    evidence._add_squared_products(projections, bags, block, sizes)
    expected = (np.einsum("ps,svw->vpw", projections, bags) ** 2).sum(axis=2)
    np.testing.assert_allclose(sizes, expected, atol=1e-4, rtol=1e-4)
