"""Time our classifiers beside their peers, in one run and on one thread each.

Needs the `peers` extra. Each model lives in a process of its own with an empty numba cache, which
gives the cold time and the peak memory. For the warm times the models take turns on each dataset,
because a shared machine's speed drifts from minute to minute.
"""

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
from common import archive_parser, best_time, save

SMALL = ("GunPoint", "OSULeaf", "CricketX", "Adiac", "ECG5000", "ACSF1")
UNTUNED = ("ItalyPowerDemand", "MedicalImages", "FiftyWords", "Lightning7", "Haptics", "PigCVP")
"""Small datasets on which nothing was profiled."""
LARGE = (
    "PhalangesOutlinesCorrect", "NonInvasiveFetalECGThorax1", "FordA", "Crop", "ElectricDevices",
    "PenDigits",
)  # fmt: skip
WEASEL_DATASETS = ("GunPoint", "ArrowHead", "OSULeaf")
CURVE_DATASET = "ElectricDevices"
CURVE_SIZES = (125, 250, 500, 600, 1000, 2000, 3000)
CURVE_TESTS = 500
FAST = ("DiscriminativeVSM", "WordRidge", "MiniRocketClassifier", "QUANTClassifier")
LISTS = {
    "small": dict.fromkeys(FAST, SMALL),
    "untuned": dict.fromkeys(FAST, UNTUNED),
    "weasel": dict.fromkeys((*FAST[:2], "WEASEL_V2"), SMALL[:1]),
    "large": dict.fromkeys(FAST, LARGE),
    "curve": dict.fromkeys(FAST, tuple(f"{CURVE_DATASET}:{size}" for size in CURVE_SIZES)),
    "baselines": {
        "SAXVSM": SMALL, "pyts": SMALL, "saxpy": SMALL[:2],
        "VLWEA": WEASEL_DATASETS, "WEASEL": WEASEL_DATASETS,
    },
}  # fmt: skip
"""Each list's models, and the datasets that each runs on. A number limits the training series."""
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
AVX2_ALONE = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+f16c,+lzcnt,+popcnt,+sse4.2,+movbe",
    "OPENBLAS_CORETYPE": "Haswell",
}
TIMES = ("fit_seconds", "predict_seconds", "one_series_seconds")
LEAST_TURNS, MOST_TURNS = 2, 10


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
    elif name == "QUANTClassifier":
        import torch
        from aeon.classification import interval_based as home

        torch.set_num_threads(1)
    elif name.startswith("WEASEL"):
        from aeon.classification import dictionary_based as home
    else:
        import tsdiscrim as home
    return home.SAXVSM(32, 8, 4) if name == "SAXVSM" else getattr(home, name)(random_state=0)


def cold_seconds(name, cache, data):
    """Time a process's first import, fit and predict. Then warm it up for the rest."""
    os.environ["NUMBA_CACHE_DIR"] = str(cache)
    warnings.simplefilter("ignore")
    X_train, y_train, X_test, _ = data
    started = time.perf_counter()
    model = build(name).fit(X_train, y_train)
    model.predict(X_test)
    seconds = time.perf_counter() - started
    if name in FAST:  # kernels that only larger sets, or several channels, need
        X = np.resize(X_train, (600, 2, 20))
        y = np.resize(y_train, 600)
        build(name).fit(X + np.random.default_rng(0).normal(size=X.shape), y).predict(X)
    return seconds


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
    """Slow models get fewer turns. Only one of half a minute is too long for a stall to spoil."""
    seconds = sum(turn["fit_seconds"] + turn["predict_seconds"] for turn in turns)
    return seconds < (30 if len(turns) < LEAST_TURNS else 5)


def compete(processes, dataset, data):
    """Yield a row for each model, with its best times on a dataset."""
    turns = {name: [] for name in processes}
    for _ in range(MOST_TURNS):
        for name in turns:
            if wants_a_turn(turns[name]):
                turns[name].append(processes[name].submit(take_turn, name, data).result())
    for name, own in turns.items():
        best = {column: min(turn[column] for turn in own) for column in TIMES}
        yield {"model": name, "dataset": dataset, "n_train": len(data[1])} | own[-1] | best


def load(dataset, data_dir):
    from tsdiscrim import load_ucr

    name, _, size = dataset.partition(":")
    X_train, y_train, X_test, y_test = load_ucr(name, data_dir)
    if size:
        rng = np.random.default_rng(0)
        train = rng.permutation(len(y_train))[: int(size)]
        test = rng.permutation(len(y_test))[:CURVE_TESTS]
        X_train = X_train[train]
        y_train = y_train[train]
        X_test = X_test[test]
        y_test = y_test[test]
    if X_train.shape[2] < 9:  # MiniRocket takes no fewer points, so all get the last one again
        X_train, X_test = (
            np.pad(X, ((0, 0), (0, 0), (0, 9 - X.shape[2])), "edge") for X in (X_train, X_test)
        )
    if X_train.shape[1] == 1:  # the SAX-VSM peers take no axis of channels
        X_train, X_test = X_train[:, 0], X_test[:, 0]
    return X_train.copy(), y_train, X_test.copy(), y_test


def main():
    parser = archive_parser(__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--only", nargs="+", choices=LISTS, help="rerun lists, and keep the others' rows"
    )
    choice.add_argument(
        "--avx2", action="store_true", help="run the small lists without AVX-512, and without QUANT"
    )
    args, rows, lists = parser.parse_args(), [], LISTS
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    if args.avx2:
        os.environ.update(AVX2_ALONE)
        lists = {
            "small AVX2": dict.fromkeys(FAST[:3], SMALL),
            "untuned AVX2": dict.fromkeys(FAST[:3], UNTUNED),
        }
    with ExitStack() as stack:
        caches = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        processes = {}
        cold = {}
        first = load(SMALL[0], args.data_dir)
        for part in args.only or lists:
            for name in [name for name in lists[part] if name not in processes]:
                processes[name] = stack.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
                cold[name] = (
                    processes[name].submit(cold_seconds, name, caches / name, first).result()
                )
            for dataset in dict.fromkeys(name for names in lists[part].values() for name in names):
                rivals = {
                    name: processes[name] for name, own in lists[part].items() if dataset in own
                }
                for row in compete(rivals, dataset, load(dataset, args.data_dir)):
                    rows.append({"list": part} | row | {"cold_seconds": cold[row["model"]]})
                    print(*rows[-1].values(), flush=True)
            save(rows, "speed", keeping="list")


if __name__ == "__main__":
    main()
