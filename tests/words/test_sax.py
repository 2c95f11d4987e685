import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests import naive
from tests.problems import as_panel, awkward_series, window_values
from tsdiscrim.words.sax import SAX
from tsdiscrim.words.symbolizer import REDUCTIONS


def assert_matches_naive(X, *sizes):
    n_channels = len(X[0])
    symbolizer = SAX.of_size(*sizes, n_channels)
    found = symbolizer.words(as_panel(X))
    triples = zip(found.traces, found.starts, map(symbolizer.decode, found.words), strict=True)
    traces = [trace for series in X for trace in series]
    assert list(triples) == [
        (number, start, (number % n_channels, word))
        for number, trace in enumerate(traces)
        for start, word in naive.sax(trace, *sizes)
    ]


@given(st.integers(0, 999), st.integers(1, 40), st.data())
def test_words_match_the_naive_ones(seed, window, data):
    sizes = st.tuples(st.integers(1, window), st.integers(2, 26), st.sampled_from([*REDUCTIONS]))
    assert_matches_naive(awkward_series(seed, 1 + seed % 2), window, *data.draw(sizes))


@pytest.mark.parametrize("spike", [1e12, -1e30])
def test_a_spike_leaves_the_other_windows_alone(spike):
    x = np.random.default_rng(0).normal(size=(1, 400))
    x[0, 150] = spike
    assert_matches_naive([x], 20, 5, 5, "none")


def test_words_do_not_depend_on_how_a_panel_is_cut_up(monkeypatch):
    monkeypatch.setattr("tsdiscrim.words.symbolizer._CACHED_VALUES", 150)
    assert_matches_naive(awkward_series(0, n_channels=2, n_series=9), 12, 4, 5, "exact")


def test_words_beyond_64_bits_stay_apart():
    assert SAX.of_size(33, 17, 15).word_type == "S16"
    assert_matches_naive(awkward_series(3, n_series=6), 33, 17, 15, "exact")


def test_a_point_counts_towards_both_of_its_segments():
    x = np.arange(1.0, 11)
    values = window_values(SAX.of_size(10, 3, 3), x)
    assert_allclose(values[0] * x.std() + x.mean(), [2.2, 5.5, 8.8])


def test_a_flat_window_takes_the_letter_above_the_middle_cut():
    symbolizer = SAX.of_size(4, 2, 4)
    (word,) = symbolizer.words(as_panel([np.full(9, 0.1)])).words
    assert symbolizer.decode(word) == (0, "cc")
