"""Time and memory of fitting from a memory map, as series get more or longer.

Memory is the peak of the process's own pages, without those of the mapped file; it needs Linux.
"""

import argparse
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from common import RESULTS, save

from tsdiscrim.evaluation.models import specify

SETTINGS = {"sax-vsm": {"window": 32, "word_length": 8, "alphabet_size": 4}}
CHUNKED = ("discriminative-vsm", "sax-vsm")
CASES = {
    "series": [(model, n, 128) for model in CHUNKED for n in (2_000, 20_000, 200_000)],
    "length": [(model, 40, n) for model in CHUNKED for n in (1_000, 10_000, 100_000)],
    "large": [("discriminative-vsm", 1_000_000, 128), ("word-ridge", 50_000, 100)],
}


def make_series(n_series, length, seed):
    """Return noisy waves, whose period depends on the class."""
    rng, y = np.random.default_rng(seed), np.arange(n_series) % 3
    phases = np.outer(0.20 + 0.03 * y, np.arange(length)) + rng.uniform(0, 7, (n_series, 1))
    return np.sin(phases) + rng.normal(size=(n_series, length)), y


def measure(name, n_series, length):
    model, peaks, done = specify([name], SETTINGS.get(name, {}))[0].build(0), [], threading.Event()

    def watch():
        while not peaks or not done.wait(0.02):
            memory = psutil.Process().memory_info()
            peaks.append(memory.rss - memory.shared)

    model.fit(*make_series(30, 64, 0))
    with tempfile.TemporaryDirectory() as folder:
        X = np.memmap(Path(folder, "X"), np.float64, "w+", shape=(n_series, length))
        for first in range(0, n_series, 3000):
            X[first : first + 3000] = make_series(min(3000, n_series - first), length, first)[0]
        X.flush()
        threading.Thread(target=watch).start()
        started = time.perf_counter()
        model.fit(X, np.arange(n_series) % 3)
        seconds = time.perf_counter() - started
        done.set()
    accuracy = model.score(*make_series(min(n_series, 600), length, seed=1))
    figures = {"fit_seconds": seconds, "peak_megabytes": max(peaks) / 2**20, "accuracy": accuracy}
    return {"model": name, "n_series": n_series, "length": length} | figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=CASES, help="rerun one part, and keep the others' rows")
    only = parser.parse_args().only
    path = RESULTS / "scaling.csv"
    rows = (
        pd.read_csv(path).query("part != @only").to_dict("records")
        if only and path.exists()
        else []
    )
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for part in [only] if only else CASES:
            rows += [{"part": part} | pool.submit(measure, *case).result() for case in CASES[part]]
    print(save(rows, "scaling").to_string(index=False))


if __name__ == "__main__":
    main()
