"""Groups, rare classes, honest probabilities and novelty."""

import re

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tests.problems import planted, subjects, waves
from tsdiscrim import SAXVSM, VLWEA, DiscriminativeVSM, FitWarning, WordRidge

X, y = planted()
both = pytest.mark.parametrize("classifier", [DiscriminativeVSM, WordRidge])


def confidence(model, X):
    return model.predict_proba(X).max(axis=1).mean()


in_and_beyond_a_sample = pytest.mark.parametrize("n_each", [6, 60])


@both
@in_and_beyond_a_sample
def test_groups_keep_a_model_from_being_sure_of_what_only_tells_the_subject(classifier, n_each):
    (X, y, groups), X_new = subjects(40, n_each), subjects(seed=1)[0]
    leaky, honest = (classifier(48, random_state=0).fit(X, y, g) for g in (None, groups))
    assert confidence(honest, X_new) < min(confidence(leaky, X_new) - 0.05, 0.65)


def six_groups(rng, height):
    groups = np.arange(6).repeat(20)
    X = rng.normal(size=(6, 64))[groups] + 0.3 * rng.normal(size=(120, 64))
    return X + height * np.sin(np.outer(1 + groups % 2, 0.3 * np.arange(64))), groups % 2, groups


@both
def test_a_few_groups_that_are_right_by_luck_give_no_confidence(classifier):
    def confidence_on_new_groups(seed, height):
        rng = np.random.default_rng(seed)
        model = classifier(random_state=seed).fit(*six_groups(rng, height))
        return confidence(model, six_groups(rng, height)[0])

    assert max(confidence_on_new_groups(seed, height=0) for seed in range(25)) < 0.72
    assert confidence_on_new_groups(0, height=2) > 0.8


@in_and_beyond_a_sample
def test_sax_vsm_is_calibrated_by_whole_groups(n_each):
    X, y, groups = subjects(n_each=n_each)
    leaky, honest = (SAXVSM(16, 6, 4).fit(X, y, g) for g in (None, groups))
    assert honest.temperature_ > 2 * leaky.temperature_


def test_vlwea_chooses_by_whole_groups():
    X, y, groups = subjects()
    leaky, honest = (
        VLWEA(windows=[16], random_state=0).fit(X, y, g).windows_ for g in (None, groups)
    )
    assert honest.cv_accuracy[0] < 0.8 < 0.95 < leaky.cv_accuracy[0]


def test_groups_of_one_series_are_no_groups(make, fitted):
    assert_array_equal(make().fit(X, y, [f"s{n}" for n in range(30)]).coef_, fitted.coef_)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (np.zeros(30), "Too few groups: there are 1"),
        (y, "no class is in more than one"),
        (range(29), "each of 30 series"),
        ([None, *"ab" * 14, "c"], "missing group at position 0"),
    ],
)
def test_bad_groups_are_named(make, groups, message):
    with pytest.raises(ValueError, match=message):
        make().fit(X, y, groups)


def test_a_class_in_one_group_is_pointed_out(make):
    with pytest.warns(UserWarning, match="Too few groups for the classes 1"):
        model = make().fit(X, y, np.where(y, -1, np.arange(30) // 6))
    assert model.score(X, y) > 0.9


def test_groups_arrive_through_metadata_routing(make):
    X, _, groups = subjects()
    y = groups // 2 % 2  # so that each half of the groups has both classes
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(FunctionTransformer(), make().set_fit_request(groups=True))
        search = GridSearchCV(pipeline, {}, cv=GroupKFold(2)).fit(X, y, groups=groups)
        ignoring = make().set_fit_request(groups=False)
        runs = cross_validate(
            ignoring,
            X,
            y,
            params={"groups": groups},
            cv=GroupKFold(2),
            return_estimator=True,
            return_indices=True,
        )
    assert 0 <= search.best_score_ <= 1
    assert_array_equal(search.best_estimator_[-1].coef_, make().fit(X, y, groups).coef_)
    train = runs["indices"]["train"][0]
    assert_array_equal(runs["estimator"][0].coef_, make().fit(X[train], y[train]).coef_)


@pytest.mark.parametrize(
    ("class_weight", "shift"), [("balanced", 4), ({"b": 7}, 7), ({"a": 2, "b": 1}, 0.5)]
)
def test_class_weights_shift_the_scores_by_their_logarithms(make, class_weight, shift):
    labels = np.repeat(["a", "b"], [24, 6])
    plain, weighted = (make(class_weight=w).fit(X, labels) for w in (None, class_weight))
    assert_allclose(
        weighted.decision_function(X), plain.decision_function(X) + np.log(shift), atol=1e-9
    )


@pytest.mark.parametrize("class_weight", ["even", {0: -1}, {"x": 2}, [1, 2]])
def test_bad_class_weights_are_named(make, class_weight):
    with pytest.raises(ValueError, match="class_weight"):
        make(class_weight=class_weight).fit(X, y)


@both
def test_a_rare_class_is_predicted(classifier):
    labels, new = np.repeat([0, 1], [4000, 8]), np.repeat([0, 1], [500, 100])
    predicted = (
        classifier(48, random_state=0).fit(waves(labels), labels).predict(waves(new, seed=1))
    )
    assert predicted[new == 1].mean() >= 0.6
    assert predicted[new == 0].mean() <= 0.01


@both
def test_pure_noise_gives_no_confidence(classifier):
    noises = np.random.default_rng(0).normal(size=(3, 2, 200, 64))
    models = [classifier(random_state=0).fit(train, np.arange(200) % 2) for train, _ in noises]
    assert np.mean(list(map(confidence, models, noises[:, 1]))) < 0.58


@both
def test_novelty_flags_what_training_never_saw(classifier):
    labels = np.arange(120) % 2
    model, usual = classifier(random_state=0).fit(waves(labels), labels), waves(labels, seed=1)
    novelty = model.novelty(usual)
    assert 0.25 < novelty.mean() < 0.6
    assert np.mean(novelty > 0.95) < 0.1
    assert model.novelty(usual[3:4]) == novelty[3]
    noise = np.random.default_rng(0).normal(size=usual.shape)
    for strange in (0 * usual, noise, 1000 * usual, waves(labels + 2)):
        assert np.mean(model.novelty(strange) > 0.95) >= 0.95


def three_rare_series(n_usual, seed):
    rng, y = np.random.default_rng(seed), np.repeat([0, 1], [n_usual, 3])
    phases = np.outer(0.2 + 0.1 * y, np.arange(64)) + rng.uniform(0, 7, (len(y), 1))
    return np.sin(phases) + 2 * rng.normal(size=phases.shape), np.array(["usual", "fault"])[y]


@both
def test_balanced_weights_say_how_many_false_alarms_they_give(classifier):
    model = classifier(48, random_state=0, class_weight="balanced")
    with pytest.warns(FitWarning, match="taken for 'fault', which has 3 training") as caught:
        model.fit(*three_rare_series(400, seed=0))
    said = int(re.search(r"(\d+)%", str(caught[0].message))[1]) / 100
    found = np.mean(model.predict(three_rare_series(400, seed=1)[0][:400]) == "fault")
    assert found / 2 < said < found + 0.1  # a fold lacks one of the three, so it may say less


@both
@pytest.mark.filterwarnings("error")
def test_weights_that_cost_little_give_no_warning(classifier):
    classifier(48, random_state=0).fit(*three_rare_series(400, seed=0))
    classifier(48, random_state=0, class_weight="balanced").fit(X[:-5], y[:-5])
