import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tsdiscrim.data.sampling import draw_sample
from tsdiscrim.data.source import as_source
from tsdiscrim.support.threads import Workers


def test_padding_does_not_change_the_sample():
    ragged = [np.ones(5 + number % 7) for number in range(60)]
    padded = np.array([np.pad(x, (0, 99 - len(x)), constant_values=np.nan) for x in ragged])
    first, second = (
        draw_sample(as_source(X, Workers()), np.arange(60) % 2, np.random.default_rng(0), 60, 200)
        for X in (ragged, padded)
    )
    assert 4 < len(first.rows) < 60
    assert first.rows.tolist() == second.rows.tolist()


@given(st.lists(st.integers(1, 200), min_size=1, max_size=5), st.integers(20, 100))
def test_a_sample_is_bounded_stratified_and_spread_over_the_folds(sizes, limit):
    classes, sizes = np.repeat(np.arange(len(sizes)), sizes), np.array(sizes)
    source = as_source(np.arange(len(classes))[:, None], Workers())
    sample = draw_sample(source, classes, np.random.default_rng(0), limit, max_values=50)
    assert len(set(sample.rows)) == len(sample.rows) == min(limit, 50, len(classes))
    assert sample.panel.values.tolist() == sample.rows.tolist()
    drawn = np.bincount(sample.classes)
    assert (drawn >= np.minimum(sizes, 2)).all()
    assert np.abs(drawn - sizes / sizes.sum() * len(sample.rows)).max() <= 2 * len(sizes)
    by_fold = [np.bincount(sample.classes[fold], minlength=len(sizes)) for fold in sample.folds]
    assert np.ptp(by_fold, axis=0).max() <= 1
