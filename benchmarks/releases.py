"""WordRidge beside the one in another checkout, on the quick list. The two take turns."""

import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from common import HERE, archive_parser, dataset_list, save
from scipy.stats import gmean

N_TURNS = 3


def use(checkout):
    sys.path.insert(0, str(checkout))
    warnings.simplefilter("ignore")


def take_turn(name, folder, n_views):
    from threadpoolctl import threadpool_limits

    from tsdiscrim import WordRidge, load_ucr

    X_train, y_train, X_test, y_test = load_ucr(name, folder)
    with threadpool_limits(1):
        started = time.perf_counter()
        predicted = WordRidge(n_views, random_state=0).fit(X_train, y_train).predict(X_test)
        return time.perf_counter() - started, np.mean(predicted == y_test)


def measure(processes, folder, n_views):
    found = []
    for name in dataset_list("quick"):
        turns = [
            [process.submit(take_turn, name, folder, n_views).result() for process in processes]
            for _ in range(N_TURNS)
        ]
        found.append(np.min(turns, axis=0))
    (other_times, our_times), accuracies = np.transpose(found)
    change = accuracies[1].mean() - accuracies[0].mean()
    return {
        "views": n_views,
        "times as fast": gmean(other_times / our_times),
        "change in accuracy": change,
    }


def main():
    parser = archive_parser(__doc__)
    parser.add_argument("--other", type=Path, required=True, help="the other checkout's folder")
    args, spawn = parser.parse_args(), get_context("spawn")
    with (
        ProcessPoolExecutor(1, spawn, use, [args.other]) as other,
        ProcessPoolExecutor(1, spawn, use, [HERE.parent]) as ours,
    ):
        rows = [measure([other, ours], args.data_dir, n_views) for n_views in (224, 32)]
    print(save(rows, "releases").to_string())


if __name__ == "__main__":
    main()
