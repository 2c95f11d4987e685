import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests import naive
from tests.problems import as_panel, awkward_series
from tsdiscrim.classifiers.discriminative_vsm import SHAPES
from tsdiscrim.views import kernels
from tsdiscrim.views.drawing import draw_views
from tsdiscrim.views.signals import SIGNALS, make_signals


def draw(X, n_views=20, seed=0):
    return draw_views(as_panel(X), n_views, SHAPES, np.random.default_rng(seed))


def signal_of(signals, series, channel, name):
    place = series, channel, SIGNALS.index(name)
    return signals.values[signals.starts[place] :][: signals.lengths[place]]


def assert_bags_match_naive(X, n_views, seed):
    views, signals = draw(X, n_views, seed)
    # Cuts come from the data's own values, so move them to where rounding cannot matter.
    views.records["cuts"] += np.random.default_rng(seed).normal(scale=0.1)
    bags = np.concatenate([views.bags(signals, group) for group in views.groups()], axis=1)
    for series, number in np.ndindex(bags.shape[:2]):
        view, cuts = views[number], views.records["cuts"][number]
        signal = signal_of(signals, series, view.channel, view.signal)
        assert_allclose(bags[series, number], naive.view_bag(signal, view, cuts), atol=1e-6)


@settings(max_examples=25)
@given(st.integers(0, 999))
def test_bags_match_the_naive_ones(seed):
    assert_bags_match_naive(awkward_series(seed, 1 + seed % 2), 20, seed)


def test_bags_match_on_a_series_of_several_tiles():
    assert_bags_match_naive([np.random.default_rng(0).normal(size=2200).cumsum()], 7, seed=1)


def test_scores_are_bags_times_weights():
    X = awkward_series(5, n_series=11)
    (views, signals), numbers = draw(X), np.arange(1, 20)
    weights = np.random.default_rng(0).normal(size=(19, 3, 256)).astype(np.float32)
    bags = np.concatenate([views.bags(signals, group) for group in views.groups()], axis=1)
    expected = np.einsum("svw,vcw->sc", bags[:, numbers], weights, dtype=float)
    assert_allclose(views.scores(as_panel(X), weights, numbers), expected, atol=1e-5)


def test_sampled_windows_match_the_naive_ones():
    views, signals = draw([np.random.default_rng(0).normal(size=60)])
    draws, found = np.tile([0, 0.5, 0.999], (20, 1)), np.full((20, 8, 3), np.nan, np.float32)
    kernels.sample_windows(*signals, views.records, draws, found)
    for view, values in zip(views, found, strict=True):
        expected = naive.view_values(signal_of(signals, 0, 0, view.signal), view)
        picked = expected[(draws[0] * len(expected)).astype(int)]
        assert_allclose(values[: view.letters].T, picked, atol=1e-5)


@given(st.integers(0, 999), st.integers(1, 80))
def test_signals_match_the_naive_ones(seed, frame):
    X, levels, scales = awkward_series(seed, n_channels=2), np.array([5.0, 0]), np.array([2.0, 9])
    signals = make_signals(as_panel(X), levels, scales, frame)
    for series, channel in np.ndindex(len(X), 2):
        x = (X[series][channel] - levels[channel]) / scales[channel]
        spectrum = naive.spectrum(x, frame) if np.isfinite(x).sum() >= 8 else []
        for name, values in zip(SIGNALS, (x, np.diff(x), spectrum), strict=True):
            assert_allclose(signal_of(signals, series, channel, name), values, 1e-6, 1e-5)


def test_a_column_is_spelt_in_the_order_of_time():
    views, _ = draw([np.arange(64.0)], n_views=1)
    views.records[["letters", "alphabet", "gap", "width", "span"]] = (3, 4, 1, 1, 3)
    views.records[["centred", "padded", "regions", "n_words"]] = (0, 0, 1, 64)
    views.records["cuts"] = np.array([[-1], [0], [1]])
    signals = views.signals(as_panel([[-99, 40, 99]]))
    assert views[0].spell(views.bags(signals, slice(1)).argmax()) == "acd"
