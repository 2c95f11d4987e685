import re

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import LeaveOneGroupOut, RepeatedStratifiedKFold, StratifiedKFold

from tests.problems import subjects, waves
from tsdiscrim import Recordings, WordRidge, evaluate
from tsdiscrim.judging.intervals import Tally, wilson_interval

y, GROUPS = np.arange(60) % 2, np.array(list("abcdef")).repeat(10)
X = waves(np.where(GROUPS == "f", 1 - y, y))


def model():
    return WordRidge(16, random_state=0)


def test_it_shows_the_group_that_fails_and_prints_as_the_command_does(run):
    result = evaluate(model(), Recordings(X, groups=GROUPS), y)
    shares = result.by_group.accuracy
    assert shares["f"] == 0 < 0.6 < shares.drop("f").min()
    assert result.accuracy == np.trace(result.confusion) / 60 == pytest.approx(shares.mean())
    assert set(range(50, 60)) <= set(result.mistakes.row)
    assert result.interval[0] < 0.5

    pd.DataFrame(X).add_prefix("t").assign(label=y, who=GROUPS).to_csv("a.csv", index=False)
    out = run("evaluate --train a.csv --model word-ridge --set n_views=16 --group-column who").out
    assert out.replace("word-ridge", "WordRidge").split("\n")[2:-1] == str(result).split("\n")[2:]
    assert re.search(r"\nf +10 +0\.000", out)


def test_it_takes_a_test_set_or_folds_and_leaves_the_model_alone():
    given = model()
    assert evaluate(given, X[:40], y[:40], test=(X[40:50], y[40:50])).accuracy == 1
    for cv in (6, LeaveOneGroupOut()):
        assert "6 folds" in evaluate(given, X, y, groups=GROUPS, cv=cv).how
    assert not given.is_fitted
    with pytest.raises(ValueError, match="resample"):
        evaluate(given, Recordings(X, rate=5), y, test=(Recordings(X, rate=9), y))


def test_groups_are_held_out():
    series, labels, groups = subjects()
    assert evaluate(model(), series, labels, groups=groups).accuracy < 0.8


@pytest.mark.parametrize("n_groups", [5, 10, 30])
@pytest.mark.parametrize("share_poor", [0.02, 0.1, 0.3])
def test_the_interval_holds_when_a_few_groups_are_poor(n_groups, share_poor):
    rng, tally = np.random.default_rng(0), Tally(np.full(n_groups, 100), "series", "groups")
    skills = np.where(rng.random((200, n_groups)) < share_poor, 0.3, 0.99)
    low, high = np.transpose([*map(tally.interval, rng.binomial(100, skills).mean(axis=1) / 100)])
    truth = 0.3 * share_poor + 0.99 * (1 - share_poor)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.92


def test_one_more_error_never_narrows_the_interval():
    assert wilson_interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    tally = Tally(np.full(10, 100), "series", "groups")
    widths = [np.ptp(tally.interval(1 - errors / 1000)) for errors in range(0, 500, 7)]
    assert (np.diff(widths) > 0).all()


def test_a_splitter_that_ignores_the_groups_is_refused():
    series, labels, groups = subjects()
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    with pytest.raises(ValueError, match="group on both sides"):
        evaluate(model(), series, labels, groups=groups, cv=folds)
    with pytest.raises(ValueError, match="group on both sides"):
        model().fit_predict(series, labels, cv=folds, groups=groups)


def test_ids_that_repeat_are_groups():
    series, labels, groups = subjects()
    assert evaluate(model(), Recordings(series, ids=groups), labels).accuracy < 0.8


@pytest.mark.parametrize("spell", [int, str, float])
def test_groups_on_both_sides_are_left_out_of_training(spell):
    series, labels, groups = subjects()
    numbers = np.unique(groups, return_inverse=True)[1]
    train = Recordings(series[::2], groups=numbers[::2]), labels[::2]
    tested = np.flatnonzero(numbers < 10)[1::2]
    test = Recordings(series[tested], groups=list(map(spell, numbers[tested]))), labels[tested]
    with pytest.warns(UserWarning, match="leaves out their"):
        assert evaluate(model(), *train, test=test).accuracy < 0.85
    with pytest.raises(ValueError, match="on both sides"):
        evaluate(
            model(), *train, test=(Recordings(series[1::2], groups=numbers[1::2]), labels[1::2])
        )


def test_repeated_folds_count_each_series_once():
    once, repeated = (
        evaluate(model(), X, y, cv=RepeatedStratifiedKFold(n_splits=3, n_repeats=n, random_state=0))
        for n in (1, 5)
    )
    assert "60 series" in str(repeated)
    assert repeated.confusion.to_numpy().sum() == pytest.approx(60)
    assert np.ptp(repeated.interval) == pytest.approx(np.ptp(once.interval), abs=0.04)
    assert repeated.mistakes.row.is_unique
