import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from tests.problems import as_panel, planted
from tsdiscrim import VLWEA, weighting
from tsdiscrim.classifiers.vlwea import threshold_factor
from tsdiscrim.solvers import logistic
from tsdiscrim.tables.counting import tabulate_words

BAGS = csr_array(np.random.default_rng(0).poisson(0.5, size=(30, 40)))


@pytest.mark.parametrize(
    ("n_behind", "factor"),
    [(0, 0), (5, 0), (6, 0.1), (15, 0.1), (16, 0.2), (25, 0.2), (35, 0.3), (45, 0.4), (46, 0.5)],
)
def test_the_threshold_factor_steps_as_in_the_paper(n_behind, factor):
    assert threshold_factor(n_behind, 100) == factor


def test_words_are_kept_by_their_discriminative_weight():
    X, y = planted(n_classes=3)
    model = VLWEA(theta=2, windows=(4, 5, 16, 60), random_state=0).fit(X, y)
    assert model.n_kept_ < model.n_words_
    for dictionary, window in zip(model.dictionaries_, model.windows_.itertuples(), strict=True):
        behind = round(30 * (model.windows_.cv_accuracy.max() - window.cv_accuracy))
        assert window.threshold == 2 * threshold_factor(behind, 30)
        table = tabulate_words(dictionary.symbolizer, 3, as_panel(X), y)
        strong = weighting.discriminative(table).max(axis=0) >= window.threshold
        assert dictionary.words.tolist() == table.words[strong].tolist()
        assert (window.n_words, window.n_kept) == (len(strong), strong.sum())


def test_every_window_is_available():
    X, y = planted()
    assert VLWEA(windows="all").fit(X[:, :12], y).windows_.window.tolist() == list(range(4, 13))


def test_gunpoint_is_learned(gunpoint):
    assert VLWEA(random_state=0).fit(*gunpoint[:2]).score(*gunpoint[2:]) > 0.96


def test_the_batched_folds_match_scikit_learn():
    classes, folds = np.arange(30) % 3, [slice(0, 12), slice(12, 30)]
    found = logistic.held_out_scores(BAGS, classes, folds, n_steps=500)
    for fold, others in (folds, folds[::-1]):
        model = LogisticRegression(tol=1e-9).fit(BAGS[others], classes[others])
        assert_allclose(softmax(found[fold], axis=1), model.predict_proba(BAGS[fold]), atol=1e-3)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("projected_series", [0, 30])
def test_the_final_regression_matches_scikit_learn(n_classes, projected_series, monkeypatch):
    monkeypatch.setattr(logistic, "_MAX_PROJECTED_SERIES", projected_series)
    classes = np.arange(30) % n_classes
    weights, intercept = logistic.fit_logistic(BAGS, classes, n_classes)
    expected = LogisticRegression(tol=1e-9).fit(BAGS, classes).predict_proba(BAGS)
    assert_allclose(softmax(BAGS @ weights.T + intercept, axis=1), expected, atol=5e-3)
