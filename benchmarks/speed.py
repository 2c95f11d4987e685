"""Time our classifiers beside their peers, in one run and on one thread each.

Needs the `peers` extra. Each model lives in a process of its own with an empty numba cache, which
gives the cold time and the peak memory. For the warm times the models take turns on each dataset,
because a shared machine's speed drifts from minute to minute.
"""

import csv
import os
import resource
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from common import RESULTS, archive_parser, best_time, save

DATASETS = ("GunPoint", "OSULeaf", "CricketX", "Adiac", "ECG5000", "ACSF1")
MODELS = (
    "DiscriminativeVSM", "WordRidge", "MiniRocketClassifier", "WEASEL_V2",
    "SAXVSM", "pyts", "saxpy", "VLWEA", "WEASEL",
)  # fmt: skip
WEASEL_DATASETS = ("GunPoint", "ArrowHead", "OSULeaf")
ONLY_ON = {"VLWEA": WEASEL_DATASETS, "WEASEL": WEASEL_DATASETS, "saxpy": DATASETS[:2]}
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
TIMES = ("fit_seconds", "predict_seconds", "one_series_seconds")
MOST_TURNS = 5


class Saxpy:
    """saxpy's functions as a classifier, at the same sizes as the other two SAX-VSMs."""

    def fit(self, X, y):
        """Sum the bags of each class, and weigh them."""
        from saxpy.saxvsm import bags_to_tfidf, manyseries_to_wordbag

        bags = {label: manyseries_to_wordbag(X[y == label], 32, 8, 4) for label in np.unique(y)}
        self.vectors = bags_to_tfidf(bags)
        return self

    def predict(self, X):
        """Take the class of the largest cosine."""
        from saxpy.saxvsm import class_for_bag, cosine_distance, series_to_wordbag

        bags = (series_to_wordbag(x, 32, 8, 4) for x in X)
        return np.array([class_for_bag(cosine_distance(self.vectors, bag)) for bag in bags])


def build(name):
    """Import and make a model. Imports are part of the cold time."""
    if name == "saxpy":
        return Saxpy()
    if name == "pyts":
        from pyts.classification import SAXVSM

        return SAXVSM(window_size=32, word_size=8, n_bins=4, strategy="normal")
    if name == "MiniRocketClassifier":
        from aeon.classification import convolution_based as home
    elif name.startswith("WEASEL"):
        from aeon.classification import dictionary_based as home
    else:
        import tsdiscrim as home
    return home.SAXVSM(32, 8, 4) if name == "SAXVSM" else getattr(home, name)(random_state=0)


def cold_seconds(name, cache, data):
    """Time a process's first import, fit and predict."""
    os.environ["NUMBA_CACHE_DIR"] = str(cache)
    warnings.simplefilter("ignore")
    X_train, y_train, X_test, _ = data
    started = time.perf_counter()
    model = build(name).fit(X_train, y_train)
    model.predict(X_test)
    return time.perf_counter() - started


def take_turn(name, data):
    X_train, y_train, X_test, y_test = data
    model, predictions = build(name), []
    return {
        "fit_seconds": best_time(lambda: model.fit(X_train, y_train), 1),
        "predict_seconds": best_time(lambda: predictions.append(model.predict(X_test)), 1),
        "one_series_seconds": best_time(lambda: model.predict(X_test[:1]), 10, budget=0.1),
        "accuracy": float(np.mean(predictions[0] == y_test)),
        "peak_megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def wants_a_turn(turns):
    """Slow models get fewer turns, but two unless the first took minutes: it may have compiled."""
    spent = sum(turn["fit_seconds"] + turn["predict_seconds"] for turn in turns)
    return spent < (100 if len(turns) == 1 else 30)


def compete(processes, dataset, data):
    """Yield a row for each model that runs on a dataset, with its best times."""
    turns = {name: [] for name in processes if dataset in ONLY_ON.get(name, DATASETS)}
    for _ in range(MOST_TURNS):
        for name in turns:
            if wants_a_turn(turns[name]):
                turns[name].append(processes[name].submit(take_turn, name, data).result())
    for name, own in turns.items():
        best = {column: min(turn[column] for turn in own) for column in TIMES}
        yield {"model": name, "dataset": dataset} | own[-1] | best


def main():
    from tsdiscrim import load_ucr

    parser = archive_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=MODELS, help="rerun a model with its rivals")
    args, rows = parser.parse_args(), []
    if args.only:
        saved = csv.DictReader((RESULTS / "speed.csv").read_text().splitlines())
        rows = [row for row in saved if row["model"] not in args.only]
    data = {}
    for dataset in DATASETS + WEASEL_DATASETS:
        X_train, y_train, X_test, y_test = load_ucr(dataset, args.data_dir)
        data[dataset] = X_train[:, 0].copy(), y_train, X_test[:, 0].copy(), y_test

    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    with ExitStack() as stack:
        caches, processes, cold = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}, {}
        for name in args.only or MODELS:
            processes[name] = stack.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
            first_run = processes[name].submit(cold_seconds, name, caches / name, data[DATASETS[0]])
            cold[name] = first_run.result()
        for dataset in data:
            for row in compete(processes, dataset, data[dataset]):
                rows.append(row | {"cold_seconds": cold.pop(row["model"], None)})
                print(*rows[-1].values(), flush=True)
    save(sorted(rows, key=lambda row: MODELS.index(row["model"])), "speed")


if __name__ == "__main__":
    main()
