from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests import naive
from tests.problems import as_panel, awkward_series
from tsdiscrim.data.schema import open_for_fit
from tsdiscrim.support.threads import Workers
from tsdiscrim.views import features, kernels, sampler
from tsdiscrim.views.sampler import CONTRAST, PLAIN, POSITIONAL, SPECTRAL, Recipe, ViewSampler
from tsdiscrim.views.signals import SIGNALS, make_signals

RECIPE = Recipe(
    ((8, 2, 1), (4, 4, 1), (4, 3, 3), (6, 2, 4)), (PLAIN, CONTRAST, POSITIONAL, SPECTRAL)
)
some_examples = settings(max_examples=max(settings().max_examples // 3, 4))


def draw(X, n_views=20, seed=0):
    source, rng = open_for_fit(X, Workers()), np.random.default_rng(seed)
    with patch.object(sampler, "N_WINDOWS", 6):  # with the compiler off, each takes long
        views = ViewSampler(source, np.arange(len(X)), rng).draw(n_views, RECIPE)
    # Cuts come from the data's own values, so move them to where rounding cannot matter.
    views.records["cuts"] += rng.normal(scale=0.1)
    return views, views.preparation.signals(as_panel(X))


def signals_of(signals, series, name):
    places = zip(*(part[series, :, SIGNALS.index(name)] for part in signals[1:]), strict=True)
    return [signals.values[start : start + length] for start, length in places]


def assert_bags_match_naive(X, n_views, seed):
    views, signals = draw(X, n_views, seed)
    bags = views.bags(signals)
    for series, number in np.ndindex(bags.shape[:2]):
        view, cuts = views[number], views.records["cuts"][number]
        expected = naive.view_bag(signals_of(signals, series, view.signal), view, cuts)
        # Shares in soft regions have 16 binary places.
        assert_allclose(bags[series, number], expected, atol=1e-4 if view.soft else 1e-6)


@some_examples
@given(st.integers(0, 999))
def test_bags_match_the_naive_ones(seed):
    assert_bags_match_naive(awkward_series(seed, 1 + seed % 4), 20, seed)


def test_bags_match_on_a_series_of_several_tiles():
    assert_bags_match_naive([np.random.default_rng(0).normal(size=(2, 1300)).cumsum(1)], 4, seed=1)


def test_every_kind_of_view_is_drawn():
    views = list(draw(np.random.default_rng(0).normal(size=(3, 5, 60)), n_views=200)[0])
    assert {len(view.channels) for view in views} == {1, 2, 3, 4}
    assert {view.channels[0] for view in views} == set(range(5))
    assert {(v.soft, any(v.against)) for v in views} == {
        (False, False),
        (True, False),
        (False, True),
    }
    assert not any(view.centred for view in views if len(view.channels) > 1)


def test_scores_are_bags_times_weights():
    X = awkward_series(5, n_channels=2, n_series=11)
    (views, signals), numbers = draw(X), np.arange(1, 20)
    weights = np.random.default_rng(0).normal(size=(3, 20, 256)).astype(np.float32)
    expected = np.einsum("svw,cvw->sc", views.bags(signals)[:, 1:], weights[:, 1:], dtype=float)
    assert_allclose(views.take(numbers).scores(as_panel(X), weights, numbers), expected, atol=1e-5)


@some_examples
@given(st.integers(0, 999))
def test_located_words_match_the_naive_ones(seed):
    X = awkward_series(seed, n_channels=3, n_series=1)
    views, signals = draw(X, 12, seed)
    for number, view in enumerate(views):
        (found,) = views.locate(as_panel(X), np.array([number]))
        cuts = views.records["cuts"][number]
        words = list(naive.view_words(signals_of(signals, 0, view.signal), view, cuts))
        positions, columns, shares = np.reshape(words, (-1, 3)).T
        counted = found.shares > 1e-9
        padding = view.padded * (views.records["span"][number] // 2)
        assert_array_equal(found.starts[counted], positions - padding)
        assert_array_equal(found.columns[found.words[counted]], 256 * number + columns)
        assert_allclose(found.shares[counted], shares, atol=2**-16)
        tracks = found.segments[0, : view.letters, 0]
        assert_array_equal(tracks, np.add(view.letter_channels, 3 * (view.signal == "spectrum")))


def test_sampled_windows_match_the_naive_ones():
    views, signals = draw([np.random.default_rng(0).normal(size=(3, 60))])
    draws, found = np.tile([0, 0.5, 0.999], (20, 1)), np.full((20, 8, 3), np.nan, np.float32)
    kernels.sample_windows(*signals, views.records, draws, found)
    for view, values in zip(views, found, strict=True):
        expected = naive.view_values(signals_of(signals, 0, view.signal), view)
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
            assert_allclose(signals_of(signals, series, name)[channel], values, 1e-6, 1e-5)


@some_examples
@given(st.integers(0, 999), st.integers(3, 9))
def test_features_are_centred_and_scaled_bags(seed, n_series):
    X = awkward_series(seed, n_series=n_series)
    (views, signals), panel = draw(X, 3, seed), as_panel(X)
    bags, shares = views.bags(signals), np.array([0.2, 0.3, 0.5])
    found = features.Features.of_bags(bags, shares, features.make_buffer(3, n_series))
    scales = np.sqrt(shares / (bags.var(axis=0, dtype=float).sum(axis=1) + features.VARIANCE_FLOOR))
    expected = ((bags - bags.mean(axis=0)) * scales[:, None]).reshape(n_series, -1)
    found.combine(np.eye(n_series), sums := np.zeros_like(expected))
    assert_allclose(sums, expected, atol=1e-4)
    parts = [panel[0:2], panel[2:n_series]]
    columns, values, offsets = views.sparse_bags(parts, panel.lengths, scales)
    for series, bag in enumerate((bags * scales[:, None]).reshape(n_series, -1)):
        own = slice(offsets[series], offsets[series + 1])
        assert_array_equal(columns[own], np.flatnonzero(bag))
        assert_allclose(values[own], bag[bag > 0], rtol=1e-6)


def test_a_column_is_spelt_in_the_order_of_time():
    views, _ = draw([np.arange(64.0)], n_views=1)
    views.records[["signal", "letters", "alphabet", "gap", "width", "span"]] = (0, 3, 4, 1, 1, 3)
    views.records[["centred", "padded", "regions", "n_words"]] = (0, 0, 1, 64)
    views.records["places"], views.records["cuts"] = np.arange(8), np.array([[-1], [0], [1]])
    signals = views.preparation.signals(as_panel([[-99, 40, 99]]))
    assert views[0].spell(views.bags(signals).argmax()) == "acd"
