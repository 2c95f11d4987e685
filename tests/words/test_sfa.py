from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import f_classif

from tests import naive
from tests.problems import as_panel, awkward_series, planted, window_values
from tsdiscrim.words.sfa import SFA, f_statistic, fit_sfa


def every_value(window, level=0.0):
    chosen = np.arange(window + 1)[None]
    return SFA(window, np.zeros((1, window + 1, 1)), "none", chosen, np.array([level]))


@given(st.integers(0, 999), st.integers(2, 24))
def test_the_sliding_transform_matches_numpys(seed, window):
    (x,) = awkward_series(seed, n_series=1)
    values = window_values(every_value(window, level=0.5), x)
    complete = dict(naive.windows(x[0], window))
    assert np.flatnonzero(~np.isnan(values[:, 0])).tolist() == list(complete)
    for start, points in complete.items():
        expected = naive.fourier_values(points, naive.flat_deviation(x[0], tail=25), 0.5)
        assert_allclose(values[start], expected[: window + 1], atol=1e-8, rtol=1e-8)


def test_nothing_drifts_on_a_long_series_with_a_spike():
    x = np.random.default_rng(0).normal(size=50_000)
    x[100] = 1e15
    last = window_values(every_value(8), x)[-1]
    assert_allclose(last, naive.fourier_values(x[-8:], 0, 0)[:9], atol=1e-13)


def test_flat_windows_give_zeros():
    x = np.concatenate([np.arange(20.0), np.full(20, 0.1)])
    assert_array_equal(window_values(every_value(8), x)[20:], 0)


def test_the_f_statistic_matches_scikit_learns():
    rng = np.random.default_rng(0)
    values, classes = rng.normal(size=(40, 6)), rng.integers(3, size=40)
    assert_allclose(f_statistic(values, classes), f_classif(values, classes)[0])


def test_the_telling_value_comes_first_and_a_cut_parts_the_classes():
    classes = np.arange(40) % 2
    noise = np.random.default_rng(0).normal(scale=0.2, size=(40, 16))
    X = np.outer(2 * classes - 1, np.sin(2 * np.pi * 3 * np.arange(16) / 16)) + noise
    symbolizer = fit_sfa(as_panel(X), classes, np.zeros(1), 16, 2, 2)
    assert symbolizer.chosen[0, 0] == 7  # the imaginary part of coefficient 3
    firsts = [symbolizer.decode(word)[1][0] for word in symbolizer.words(as_panel(X)).words]
    assert firsts == ["b", "a"] * 20


def test_bigrams_pair_words_one_window_apart_but_not_across_gaps():
    X, y = planted(4)
    X[0, 20] = np.nan
    plain = fit_sfa(as_panel(X), y, np.zeros(1), 6, 3, 4)

    def spelt(symbolizer):
        found = symbolizer.words(as_panel(X))
        words = [symbolizer.decode(word)[1] for word in found.words]
        return set(zip(found.traces, found.starts, words, strict=True))

    at = {(trace, start): word for trace, start, word in spelt(plain)}
    pairs = {(t, s, f"{word}-{at[t, s + 6]}") for (t, s), word in at.items() if (t, s + 6) in at}
    assert spelt(replace(plain, bigrams=True)) == spelt(plain) | pairs
