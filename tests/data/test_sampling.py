import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tsdiscrim.data.labels import FitTargets
from tsdiscrim.data.rates import measure
from tsdiscrim.data.sampling import draw_sample, hold_out, read_sample
from tsdiscrim.data.schema import open_for_fit
from tsdiscrim.support.threads import Workers

class_sizes = st.lists(st.integers(1, 200), min_size=1, max_size=5)


def read(X, classes, max_series, max_values, seed=0):
    source, rng = open_for_fit(X, Workers()), np.random.default_rng(seed)
    return read_sample(source, FitTargets(classes), rng, max_series, max_values)


def test_padding_does_not_change_the_sample():
    ragged = [np.ones(5 + number % 7) for number in range(60)]
    padded = np.array([np.pad(x, (0, 99 - len(x)), constant_values=np.nan) for x in ragged])
    first, second = (read(X, np.arange(60) % 2, 60, 200)[0] for X in (ragged, padded))
    assert 4 < len(first) < 60
    assert first.rows.tolist() == second.rows.tolist()


@pytest.mark.parametrize("seed", range(30))
def test_one_huge_series_does_not_shrink_the_sample(seed):
    X = [np.ones(96)] * 100 + [np.broadcast_to(1.0, 10**6)]
    assert sorted(read(X, np.arange(101) % 2, 1000, 300_000, seed)[0].rows) == list(range(100))


@given(class_sizes, st.integers(20, 100))
def test_a_sample_is_bounded_stratified_and_spread_over_the_folds(sizes, limit):
    classes, sizes = np.repeat(np.arange(len(sizes)), sizes), np.array(sizes)
    sample, panel = read(np.arange(len(classes))[:, None] * [1, 1], classes, limit, 100)
    assert len(set(sample.rows)) == len(sample) == min(limit, 50, len(classes))
    assert panel.values[::2].tolist() == sample.rows.tolist()
    drawn, shares = np.bincount(sample.classes), np.maximum(sizes, 0.2 * sizes.mean())
    assert (drawn >= np.minimum(sizes, 2)).all()
    assert (drawn >= np.minimum(shares / shares.sum() * len(sample), sizes) - 2 * len(sizes)).all()
    by_fold = [np.bincount(sample.classes[fold], minlength=len(sizes)) for fold in sample.by_fold()]
    assert np.ptp(by_fold, axis=0).max() <= 1


def test_a_sample_has_every_class_whatever_is_held():
    targets, rng = FitTargets(np.arange(6000) % 600), np.random.default_rng(0)
    assert len(set(draw_sample(targets, rng, 10, held=np.arange(2400)).classes)) == 600


def test_a_sample_keeps_a_rare_class_whole():
    sample = draw_sample(FitTargets(np.repeat([0, 1], [10_000, 10])), np.random.default_rng(0), 500)
    assert np.bincount(sample.classes).tolist() == [490, 10]


@given(class_sizes, st.integers(1, 40), st.integers(0, 150))
def test_folds_and_held_out_rows_never_split_a_group(sizes, n_groups, most):
    classes, rng = np.repeat(np.arange(len(sizes)), sizes), np.random.default_rng(0)
    groups = np.unique(rng.integers(n_groups, size=len(classes)), return_inverse=True)[1]
    held = hold_out(FitTargets(classes, groups), rng, most)
    assert len(held) <= most
    assert np.flatnonzero(np.isin(groups, groups[held])).tolist() == held.tolist()
    assert (2 * np.bincount(classes[held], minlength=len(sizes)) < sizes).all()
    sample = draw_sample(FitTargets(classes, groups), rng, 60, held)
    assert not set(sample.rows) & set(held)
    assert len(set(zip(sample.groups, sample.folds, strict=True))) == len(set(sample.groups))


@pytest.mark.parametrize("steps", [(1, 59), (59, 1), (5, 55), (55, 5)])
@pytest.mark.parametrize("n_steps", [19, 20, 999])
def test_two_alternating_steps_have_their_mean_rate(steps, n_steps):
    rate = measure(np.append(0.0, np.resize(steps, n_steps).cumsum()), 1.0).rate
    assert rate.period == pytest.approx(30, rel=0.01)
