"""What users bring, for every classifier."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sktime.datatypes import convert_to

from tests.problems import DEFAULTS, planted
from tsdiscrim import SAXVSM, VLWEA, DiscriminativeVSM, WordRidge

X, y = planted()
X_test, y_test = planted(seed=1)
every_default = pytest.mark.parametrize("default", DEFAULTS, ids=lambda d: type(d()).__name__)


def assert_same_scores(make, first, second):
    scores = [make().fit(form, y).decision_function(form) for form in (first, second)]
    assert_allclose(*scores, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda X: X[:, None],
        list,
        np.ndarray.tolist,
        pd.DataFrame,
        np.asfortranarray,
        lambda X: np.broadcast_to(X, X.shape),
        lambda X: convert_to(X[:, None], "nested_univ"),
        lambda X: convert_to(X[:, None], "pd-multiindex"),
        lambda X: convert_to(X[:, None], "df-list"),
    ],
)
def test_containers_give_the_same_scores(make, wrap):
    before = X.copy()
    assert_same_scores(make, wrap(X), X)
    assert_array_equal(X, before)


@pytest.mark.parametrize("dtype", [np.int16, np.float32])
def test_other_types_are_their_float64_copy(make, dtype):
    narrow = (100 * X).astype(dtype)
    assert_same_scores(make, narrow, narrow.astype(float))


def test_padding_is_the_same_as_a_ragged_list(make):
    ragged = [x[: 64 - number] for number, x in enumerate(X)]
    padded = np.array([np.pad(x, (0, 70 - len(x)), constant_values=np.nan) for x in ragged])
    assert_same_scores(make, ragged, padded)


def test_masked_points_are_missing(make):
    assert_same_scores(make, np.ma.masked_less(X, -3), np.where(X < -3, np.nan, X))


@every_default
@pytest.mark.parametrize("change", [lambda X: X * 1e-9, lambda X: X * 1e9, lambda X: X + 1e9])
def test_units_do_not_matter(default, change):
    clean = default().fit(X, y).score(X_test, y_test)
    assert default().fit(change(X), y).score(change(X_test), y_test) == pytest.approx(
        clean, abs=0.02
    )


@pytest.mark.parametrize("default", DEFAULTS[1:])
def test_a_spike_in_every_series_is_survived(default):
    train, test = X.copy(), X_test.copy()
    for spiked in (train, test):
        spiked[np.arange(30), np.random.default_rng(0).integers(5, size=30)] = 1e12
    assert default().fit(train, y).score(test, y_test) >= 0.9


@every_default
@pytest.mark.filterwarnings("ignore:.*no usable word")
@pytest.mark.parametrize("flat", [np.ones_like(X), X * (X > 1), np.sign(X), X[:, :1], X[:, :3]])
def test_degenerate_series_give_finite_scores(default, flat):
    model = default().fit(flat, y)
    assert np.isfinite(model.decision_function(flat)).all()


@every_default
@pytest.mark.parametrize(
    "labels", [[0, 1], [0, 1, 0, 1], [0] * 6 + [1] * 6 + [2], [0] * 40 + [1] * 2]
)
def test_defaults_learn_from_a_few_short_series(default, labels):
    shapes = np.array([np.arange(8), np.arange(8)[::-1], [0, 0, 7, 7, 7, 7, 0, 0]])
    noisy = shapes[labels] + np.random.default_rng(0).normal(scale=0.05, size=(len(labels), 8))
    assert default().fit(noisy, labels).predict(noisy).tolist() == labels


@every_default
def test_a_signal_in_one_channel_of_three_is_found(default):
    rng = np.random.default_rng(0)
    train, test = (
        np.stack([rng.normal(size=x.shape), x, 1e6 * rng.normal(size=x.shape)], axis=1)
        for x in (X, X_test)
    )
    assert default().fit(train, y).score(test, y_test) >= 0.9


@pytest.mark.parametrize(
    "names", [[False, True], ["a", "a much longer label"], [-1, 7], [1.0, 2.0]]
)
def test_labels_come_back_as_given(make, names):
    labels = [names[index] for index in y]
    predicted = make().fit(X, labels).predict(X).tolist()
    assert predicted == labels
    assert type(predicted[0]) is type(names[0])


def test_series_without_words_get_the_priors_and_one_warning(make):
    model = make().fit(X, [0] * 20 + [1] * 10)
    with pytest.warns(UserWarning, match="3 of 4 series had no usable word") as caught:
        proba = model.predict_proba([X[0], np.full(64, np.nan), X[0, :1], []])
    assert len(caught) == 1
    assert_allclose(proba[1:], [[2 / 3, 1 / 3]] * 3)


def test_only_unseen_words_give_the_priors():
    model = SAXVSM(4, 2, 2).fit([np.arange(8), np.arange(8), np.zeros(8)], ["up", "up", "flat"])
    with pytest.warns(UserWarning, match="no usable word"):
        assert_allclose(model.predict_proba([-np.arange(8)]), [[1 / 3, 2 / 3]])


def test_scores_do_not_depend_on_batch_or_threads(make, fitted):
    many = planted(1100, seed=2)[0]
    batch = fitted.decision_function(many)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda x: fitted.decision_function([x])[0], many[:40]))
    assert_allclose(alone, batch[:40], rtol=0, atol=1e-9)
    assert_array_equal(make(n_jobs=2).fit(X, y).decision_function(many), batch)


def with_infinity():
    spoilt = X.copy()
    spoilt[3, 9] = -np.inf
    return spoilt


@pytest.mark.parametrize(
    ("series", "labels", "message"),
    [
        (with_infinity(), y, "infinity in series 3, channel 0, position 9"),
        (X, y[:-1], "30 series, 29 labels"),
        (X[:0], y[:0], "empty"),
        ([], [], "empty"),
        (X[0], y, "shape"),
        (X.astype(str), y, "real numbers"),
        (X * np.nan, y, "(?i)missing values|all NaN"),
        ([X[:2], X[:3]], [0, 1], "Series 1 of X has 3 channels"),
        (X, [*"ab" * 14, None, "a"], "missing label at position 28"),
        (X, [*"ab" * 14, "a", np.nan], "missing label at position 29"),
        (X, [1, "a"] * 15, "mixes"),
        (X, y + 0.5, "continuous"),
        (np.broadcast_to(0.0, (2, 10**7 + 1)), [0, 1], "beyond the limit"),
    ],
)
def test_bad_training_data_is_named(make, series, labels, message):
    with pytest.raises(ValueError, match=message):
        make().fit(series, labels)


def test_another_channel_count_is_refused(fitted):
    with pytest.raises(ValueError, match="2 channels, but the model was fitted on 1"):
        fitted.predict(np.stack([X, X], axis=1))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SAXVSM(window=65), "longer than every training series"),
        (SAXVSM(4, 5), "exceeds the window"),
        (SAXVSM(alphabet_size=1), "alphabet_size"),
        (SAXVSM(numerosity_reduction="some"), "'some'"),
        (SAXVSM(weighting="tfidf"), "'tfidf'"),
        (DiscriminativeVSM(weighting="tfidf"), "'tfidf'"),
        (DiscriminativeVSM(n_jobs=0), "n_jobs"),
        (WordRidge(n_views=10**9), "n_views"),
        (VLWEA(theta=0), "theta"),
        (VLWEA(windows="some"), "'some'"),
        (VLWEA(windows=[8, 65]), "longer than every training series"),
        (VLWEA(word_lengths=[13]), "word_lengths"),
    ],
)
def test_bad_parameters_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)


def test_too_large_a_table_is_refused():
    with pytest.raises(ValueError, match=r"table of 2,000 classes .* beyond the limit"):
        DiscriminativeVSM().fit(np.zeros((2000, 8)), np.arange(2000))
