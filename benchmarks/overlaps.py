"""What the search for overlaps costs, as a share of a whole evaluation."""

import warnings

import numpy as np
from common import best_time, save
from numpy.lib.stride_tricks import sliding_window_view

from tsdiscrim import WordRidge, evaluate
from tsdiscrim.judging.overlaps import find_overlaps

LENGTH = 100


def make_kinds(n_rows):
    rng = np.random.default_rng(0)
    windows = sliding_window_view(rng.normal(size=(20, LENGTH + 5 * n_rows // 20)), LENGTH, axis=1)
    windows = windows[:, ::5].reshape(-1, LENGTH)
    yield "independent", rng.normal(size=(n_rows, LENGTH))
    yield "overlapping", windows
    yield "overlapping, binary", (windows > 0) * 1.0
    yield "rare pulses", (rng.random((n_rows, LENGTH)) < 0.03) * 1.0


def measure(X):
    y, model = np.arange(len(X)) * 20 // len(X) % 2, WordRidge(random_state=0)
    return best_time(lambda: find_overlaps(X[:, None])) / best_time(
        lambda: evaluate(model, X, y), 1
    )


def main():
    warnings.simplefilter("ignore")
    shares = {}
    for n_rows in (1000, 10_000):
        for kind, X in make_kinds(n_rows):
            shares.setdefault(kind, {"windows": kind})[f"{n_rows:,} rows"] = measure(X)
    print(save(shares.values(), "overlaps").to_string())


if __name__ == "__main__":
    main()
