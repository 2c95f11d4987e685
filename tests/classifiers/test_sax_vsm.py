import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import cosine_similarity

from tests.problems import planted
from tsdiscrim import SAXVSM, BagOfWords, weighting
from tsdiscrim.data.labels import FitTargets
from tsdiscrim.data.sampling import read_sample
from tsdiscrim.data.schema import open_for_fit
from tsdiscrim.support.threads import Workers
from tsdiscrim.tables.cosines import held_out_cosines
from tsdiscrim.tables.counting import tabulate


@pytest.mark.filterwarnings("ignore:.*no usable word")
@pytest.mark.parametrize(
    ("alphabet_size", "reduction", "mistakes"),
    [(15, "exact", [2, 3]), (15, "none", [2, 37]), (15, "mindist", [9, 7]), (10, "exact", [4, 3])],
)
def test_gunpoint_reference_values(gunpoint, alphabet_size, reduction, mistakes):
    X_train, y_train, X_test, y_test = gunpoint
    models = [SAXVSM(33, 17, alphabet_size, reduction, w) for w in ("classic", "discriminative")]
    assert [(m.fit(X_train, y_train).predict(X_test) != y_test).sum() for m in models] == mistakes


def test_scores_are_cosines_over_the_temperature():
    X, y = planted(n_classes=3)
    model = SAXVSM(16, 4, 4).fit(X, y)
    cosines = cosine_similarity(BagOfWords(16).fit_transform(X), weighting.classic(model.table_))
    assert_allclose(model.decision_function(X) * model.temperature_, cosines, atol=1e-12)


def test_subtracting_a_fold_is_counting_without_it():
    X, y = planted(n_classes=3)
    source, rng = open_for_fit(X, Workers()), np.random.default_rng(0)
    sample, panel = read_sample(source, FitTargets(y), rng, 30, 10**6)
    model = SAXVSM(16, 4, 4).fit(X, y)
    bags = model.dictionary_.bags(panel)
    found = held_out_cosines(model.table_, bags, sample, "discriminative")
    for fold in sample.by_fold():
        others = np.delete(np.arange(30), fold)
        weights = weighting.discriminative(tabulate(bags[others], sample.classes[others], 3))
        assert_allclose(found[fold], cosine_similarity(bags[fold], weights), atol=1e-12)


def test_the_search_fills_in_only_what_is_missing(gunpoint):
    model = SAXVSM(alphabet_size=7).fit(*gunpoint[:2])
    assert model.window is None
    assert model.best_params_["alphabet_size"] == 7
    assert model.score(*gunpoint[2:]) > 0.95
    fixed = SAXVSM(**model.best_params_).fit(*gunpoint[:2])
    assert fixed.table_ == model.table_
