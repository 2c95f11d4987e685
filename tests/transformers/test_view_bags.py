import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from tests.problems import awkward_series, planted
from tsdiscrim import ViewBags, WordRidge

X, y = planted()


def test_given_classes_it_has_the_views_of_word_ridge():
    bags, model = ViewBags(20, 0).fit(X, y), WordRidge(20, 0).fit(X, y)
    assert list(bags.views_) == list(model.views_)
    scores = bags.transform(X) / bags.scales_.repeat(256) @ model.coef_.T + model.intercept_
    assert_allclose(scores[:, 1] - scores[:, 0], model.decision_function(X), atol=1e-3)
    assert bags.transform(X).var(axis=0).sum() == pytest.approx(3, rel=0.02)


@pytest.mark.parametrize("target", [X[:, 0], X[:, :2], np.arange(30), np.ones(30)])
def test_without_classes_all_views_are_random(target):
    random = list(ViewBags(20, 0).fit(X).views_)
    assert (
        list(ViewBags(20, 0).fit(X, target).views_)
        == random
        != list(ViewBags(20, 0).fit(X, y).views_)
    )


@pytest.mark.parametrize("wrap", [list, pd.DataFrame, lambda X: da.from_array(X, chunks=7)])
def test_containers_give_the_same_features(wrap):
    assert_array_equal(
        ViewBags(4, 0, 2).fit_transform(wrap(X), y), ViewBags(4, 0).fit_transform(X, y)
    )


def test_every_column_has_a_name_of_its_own():
    frames = [pd.DataFrame(x.T, columns=["ax", "ay"]) for x in awkward_series(0, 2, n_series=8)]
    features = ViewBags(20, 0).set_output(transform="pandas").fit_transform(frames)
    assert features.shape == (8, 20 * 256)
    assert features.columns.is_unique
    assert features.columns.str.fullmatch(
        r"[a-d]+(@\d+/\d+)? in a[xy](\+a[xy])? \(view .*\)|unused .*"
    ).all()
    assert not features.filter(like="unused").to_numpy().any()


def test_it_classifies_in_a_pipeline(gunpoint):
    pipeline = make_pipeline(ViewBags(random_state=0), RidgeClassifierCV()).fit(*gunpoint[:2])
    assert pipeline.score(*gunpoint[2:]) >= 0.98


def test_misuse_is_named():
    with pytest.raises(NotFittedError):
        ViewBags().transform(X)
    with pytest.raises(ValueError, match="30 series, 29 labels"):
        ViewBags().fit(X, y[1:])
    with pytest.raises(ValueError, match="beyond the limit"):
        ViewBags().fit(X).transform(np.broadcast_to(0.0, (10**5, 64)))


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks_pass_but_for_those_that_forbid_other_lengths():
    declared = ViewBags.EXPECTED_FAILED_CHECKS
    results = check_estimator(ViewBags(4), expected_failed_checks=declared, on_fail=None)
    failed = {result["check_name"] for result in results if "fail" in result["status"]}
    assert failed == set(declared)
