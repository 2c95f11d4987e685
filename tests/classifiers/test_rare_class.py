"""A class of a few series among thousands."""

import numpy as np

from tsdiscrim import WordRidge


def with_rare_class(n_series, n_rare, seed):
    """The two common classes are alike, so that their scores say nothing."""
    rng, y = np.random.default_rng(seed), np.arange(n_series) % 2
    X = rng.normal(size=(n_series, 48))
    X[:n_rare] += 1.6 * np.sin(np.arange(48) / 2 + rng.uniform(0, 7, (n_rare, 1)))
    y[:n_rare] = 2
    return X, y


def test_a_rare_class_that_is_ranked_well_is_predicted():
    model, (X, y) = (
        WordRidge(64, 0).fit(*with_rare_class(10_000, 10, 0)),
        with_rare_class(1000, 50, 1),
    )
    is_found = model.predict(X) == 2
    assert is_found[y == 2].mean() >= 0.5
    assert is_found[y != 2].mean() < 0.005
