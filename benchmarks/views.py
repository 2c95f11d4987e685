"""WordRidge's accuracy and time by its number of views, beside MiniRocket. Needs `peers`."""

import os
import time
import warnings
from functools import partial

os.environ.update(
    dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
)

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from common import archive_parser, dataset_list, save
from scipy.stats import gmean

from tsdiscrim import WordRidge, load_ucr

DEFAULT = WordRidge().n_views
PEER = "MiniRocket"
MODELS = {f"WordRidge, {n} views": partial(WordRidge, n) for n in (16, 32, 64, 128, DEFAULT)}
MODELS[PEER] = MiniRocketClassifier


def run(make, seed, X_train, y_train, X_test, y_test):
    started = time.perf_counter()
    predicted = make(random_state=seed).fit(X_train, y_train).predict(X_test)
    return np.mean(predicted == y_test), time.perf_counter() - started


def main():
    folder = archive_parser(__doc__).parse_args().data_dir
    warnings.simplefilter("ignore")
    found = {name: [] for name in MODELS}
    for dataset in ["GunPoint", *dataset_list("quick")]:  # the first only compiles
        data = load_ucr(dataset, folder)
        for name, make in MODELS.items():
            runs = [run(make, seed, *data) for seed in range(1 if name == PEER else 3)]
            found[name].append(np.mean(runs, axis=0))
    seconds = {name: gmean(np.array(own)[1:, 1]) for name, own in found.items()}
    rows = [
        {
            "model": name,
            "accuracy": np.array(own)[1:, 0].mean(),
            "seconds": seconds[name],
            "times faster than MiniRocket": seconds[PEER] / seconds[name],
        }
        for name, own in found.items()
    ]
    print(save(rows, "views").to_string())


if __name__ == "__main__":
    main()
