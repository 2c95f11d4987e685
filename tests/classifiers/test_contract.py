"""The classifiers inside sktime and scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import (
    GridSearchCV,
    ShuffleSplit,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sktime.exceptions import NotFittedError
from sktime.utils.estimator_checks import check_estimator

from tests.problems import planted
from tsdiscrim import (
    SAXVSM,
    VLWEA,
    DiscriminativeVSM,
    SlidingClassifier,
    SoundClassifier,
    WordRidge,
)

X, y = planted()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "classifier",
    # They share one adapter, so one of them is enough at the lowest versions.
    [
        WordRidge,
        *(
            pytest.param(other, marks=pytest.mark.slow)
            for other in (SAXVSM, DiscriminativeVSM, VLWEA, SlidingClassifier, SoundClassifier)
        ),
    ],
)
def test_sktimes_checks_pass(classifier):
    model = classifier.create_test_instance()
    assert set(check_estimator(model, raise_exceptions=True, verbose=False).values()) == {"PASSED"}


def test_scikit_learns_meta_estimators_work(make):
    pipeline = make_pipeline(FunctionTransformer(np.negative), make())
    assert pipeline.fit(X, y).score(X, y) > 0.9
    assert cross_val_score(make(), list(X), y, cv=3, scoring="roc_auc").mean() > 0.9
    assert GridSearchCV(make(), {"n_jobs": [1, 2]}, cv=2).fit(X[:, None], y).best_score_ > 0.8
    assert CalibratedClassifierCV(make(), cv=2).fit(X, y).score(X, y) > 0.9


def test_a_pickle_gives_the_same_scores(fitted):
    copy = pickle.loads(pickle.dumps(fitted))
    assert_array_equal(copy.decision_function(X), fitted.decision_function(X))


def test_probabilities_are_the_softmax_of_the_scores(make, fitted):
    assert_allclose(fitted.predict_proba(X)[:, 1], expit(fitted.decision_function(X)))
    three = make().fit(*planted(n_classes=3))
    assert_allclose(three.predict_proba(X), softmax(three.decision_function(X), axis=1))
    assert_array_equal(three.predict(X), three.predict_proba(X).argmax(axis=1))


def test_fit_predict_with_folds_is_cross_validation(make):
    model, folds, labels = make(), StratifiedKFold(3), np.array(["x", "yy"])[y]
    predicted = model.fit_predict(list(X), labels, cv=folds, change_state=False)
    assert_array_equal(predicted, cross_val_predict(make(), X, labels, cv=folds))
    assert not model.is_fitted


def test_a_single_class_is_always_predicted(make):
    with pytest.warns(UserWarning, match="single label"):
        model = make().fit(X, ["only"] * 30)
    assert set(model.predict(X)) == {"only"}
    assert_array_equal(model.predict_proba(X), 1)


@pytest.mark.parametrize("error", [NotFittedError, sklearn.exceptions.NotFittedError])
def test_an_unfitted_model_says_so(make, error):
    with pytest.raises(error):
        make().predict(X)


def test_progress_can_be_shown(make, capsys):
    make(verbose=True).fit(X, y).predict(X)
    assert "scoring" in capsys.readouterr().err


def test_score_takes_weights_also_under_metadata_routing(make, fitted):
    assert fitted.score(X, np.zeros(30), sample_weight=y == 0) == 1
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(FunctionTransformer(), make())
        assert GridSearchCV(pipeline, {}, cv=2).fit(X, y).best_score_ > 0.8


@pytest.mark.parametrize("names", [[3, 4], ["a", "b"]])
def test_a_series_that_is_never_held_out_gets_minus_one(make, names):
    cv, labels = ShuffleSplit(1, test_size=5, random_state=0), np.array(names)[y]
    predicted, ((train, test),) = make().fit_predict(X, labels, cv=cv), cv.split(X)
    assert set(predicted[train]) == {-1}
    assert set(predicted[test]) <= set(names)


def test_fit_predict_takes_numpy_integers_and_several_columns(make):
    assert make().fit_predict(X, y, cv=np.int64(2)).shape == (30,)
    both = pd.DataFrame({"first": y, "second": 1 - y})
    for cv in (None, np.int64(2)):
        assert (
            np.mean(np.asarray(make().fit_predict(X[:, None], both, cv=cv)) == both.to_numpy())
            > 0.7
        )


def test_sample_weights_are_not_taken_for_groups(make):
    with pytest.raises(ValueError, match=r"fraction 0\.5.*not sample weights"):
        make().fit(X, y, np.where(y, 0.5, 2))


def test_sktime_is_told_of_class_weights(make):
    assert make().get_tag("capability:class_weight")
