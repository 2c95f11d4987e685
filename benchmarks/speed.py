"""Time our classifiers beside their peers, in one run and on one thread each.

Needs the `peers` extra. Each model runs in a process of its own with an empty numba cache, which
gives the cold time; the warm times and the peak memory follow in the same process.
"""

import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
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


def measure(name, folder):
    """Yield a row for each dataset. The first also has the cold time."""
    for number, dataset in enumerate(ONLY_ON.get(name, DATASETS)):
        X_train, y_train, X_test, y_test = np.load(folder / f"{dataset}.npz").values()
        row = {"model": name, "dataset": dataset}
        if number == 0:
            started = time.perf_counter()
            model = build(name).fit(X_train, y_train)
            model.predict(X_test)
            row["cold_seconds"] = time.perf_counter() - started
            model.predict(X_test[:1])  # some peers compile again for a single series
        yield row | warm_figures(name, X_train, y_train, X_test, y_test)


def warm_figures(name, X_train, y_train, X_test, y_test):
    model, predictions = build(name), []
    return {
        "fit_seconds": best_time(lambda: model.fit(X_train, y_train)),
        "predict_seconds": best_time(lambda: predictions.append(model.predict(X_test))),
        "one_series_seconds": best_time(lambda: model.predict(X_test[:1]), 30, budget=0.5),
        "accuracy": float(np.mean(predictions[0] == y_test)),
        "peak_megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def main():
    from tsdiscrim import load_ucr

    parser = archive_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=MODELS, help="rerun a model with its rivals")
    args, rows = parser.parse_args(), []
    if args.only:
        saved = csv.DictReader((RESULTS / "speed.csv").read_text().splitlines())
        rows = [row for row in saved if row["model"] not in args.only]
    with tempfile.TemporaryDirectory() as folder:
        for dataset in {*DATASETS, *WEASEL_DATASETS}:
            X_train, y_train, X_test, y_test = load_ucr(dataset, args.data_dir)
            np.savez(Path(folder, dataset), X_train[:, 0], y_train, X_test[:, 0], y_test)
        for name in args.only or MODELS:
            variables = dict.fromkeys(THREAD_VARIABLES, "1")
            variables["NUMBA_CACHE_DIR"] = str(Path(folder, name))
            command = [sys.executable, __file__, "--child", name, folder]
            rows += json.loads(subprocess.check_output(command, env=os.environ | variables))
            print(save(rows, "speed").query("model == @name").to_string(index=False), flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        warnings.simplefilter("ignore")
        print(json.dumps(list(measure(sys.argv[2], Path(sys.argv[3])))))
    else:
        main()
