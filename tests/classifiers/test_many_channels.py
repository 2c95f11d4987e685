import numpy as np
import pytest

from tests.problems import planted
from tsdiscrim import DiscriminativeVSM, WordRidge
from tsdiscrim.fitting import screening

BOTH = pytest.mark.parametrize("kind", [WordRidge, DiscriminativeVSM])


def one_among_many(seed):
    X = np.random.default_rng(seed).normal(size=(60, 150, 64))
    X[:, 77], y = planted(60, seed=seed)
    return X, y


def a_channel_for_each_class(seed):
    y = np.arange(24 * 8) % 24
    X = np.random.default_rng(seed).normal(size=(len(y), 24, 60))
    X[np.arange(len(y)), y] += 2 * np.sin(0.5 * np.arange(60))
    return X, y


@BOTH
def test_a_telling_channel_is_found_among_many_and_among_empty_ones(kind):
    X, y = one_among_many(0)
    X[:, :40], X[:, 100:140] = np.nan, 3
    model = kind(64, random_state=0).fit(X, y)
    assert np.mean([77 in view.channels for view in model.views_]) > 0.5
    assert model.score(*one_among_many(1)) >= 0.95
    assert len(model.novelty_.statistics) <= len(y) / 4  # the others chose the channel


def test_no_channel_is_starved_where_each_class_has_its_own():
    model = WordRidge(random_state=0).fit(*a_channel_for_each_class(0))
    assert np.bincount([view.channels[0] for view in model.views_], minlength=24).min() >= 4
    assert model.score(*a_channel_for_each_class(1)) >= 0.95


def test_weak_channels_keep_their_share_beside_one_that_stands_out():
    evidence = np.random.default_rng(0).normal(size=100)
    assert screening._odds_of(evidence) is None
    evidence[0] = 10
    assert screening._odds_of(evidence)[0] > 0.9
    assert screening._odds_of(evidence + 1.5) is None


def test_series_that_are_read_in_parts_give_the_same_channel(monkeypatch):
    monkeypatch.setattr(screening, "BATCH_VALUES", 1000)
    model = DiscriminativeVSM(32, random_state=0).fit(*one_among_many(0))
    assert np.mean([view.channels[0] == 77 for view in model.views_]) > 0.8


def test_an_infinite_value_is_reported_at_its_own_channel():
    X, y = np.zeros((300, 40, 40)), np.arange(300) % 2
    X[:, 35, 3] = np.inf
    with pytest.raises(ValueError, match="channel 35, position 3"):
        WordRidge(8).fit(X, y)
