"""Time and memory of fitting from a memory map, as series or classes get more, or series longer.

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
from common import save

from tsdiscrim import SlidingClassifier, SoundClassifier, WordRidge
from tsdiscrim.evaluation.specs import specify

SOUND_RATE = 16_000
SETTINGS = {"sax-vsm": {"window": 32, "word_length": 8, "alphabet_size": 4}}
VIEWS = ("discriminative-vsm", "word-ridge")
CHUNKED = (*VIEWS, "sax-vsm")
CASES = {
    "series": [(model, n, 128) for model in CHUNKED for n in (1_000, 10_000, 100_000)],
    "length": [(model, 40, n) for model in CHUNKED for n in (1_000, 10_000, 100_000)],
    "both": [(model, 50_000, 100) for model in VIEWS],
    "million": [("word-ridge", 1_000_000, 128)],
    "classes": [
        *((model, 3000, 64, n) for model in VIEWS for n in (150, 1500)),
        ("word-ridge", 2100, 64, 300),
        ("discriminative-vsm", 200, 400_000, 100),
        *((model, 600, 64, n) for model in ("sax-vsm searched", "vlwea") for n in (30, 300)),
    ],
    "channels": [(model, n) for model in VIEWS for n in (400, 4000)],
    "long": [
        ("explain", 4_000_000, 1),
        ("timeline", 10_000_000, 6),
        ("timeline", 50_000, 6),
        ("explain windows", 50_000, 6),
    ],
    "sound": [("fit",), ("timeline",)],
}


def make_series(n_series, length, seed, n_classes=3):
    """Return noisy waves, whose period depends on the class."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_series) % n_classes
    speeds = 0.20 + y * min(0.03, 2.5 / n_classes)
    X = np.outer(speeds, np.arange(length)) + rng.uniform(0, 7, (n_series, 1))
    np.sin(X, out=X)
    for series in X:
        series += rng.normal(size=length)
    return X, y


def watched(function):
    """Return a function's time, and the peak of the process's memory meanwhile."""
    peaks, done = [], threading.Event()

    def watch():
        while not peaks or not done.wait(0.02):
            memory = psutil.Process().memory_info()
            peaks.append(memory.rss - memory.shared)

    watcher = threading.Thread(target=watch)
    started = time.perf_counter()
    watcher.start()
    try:
        function()
    finally:
        done.set()
    seconds = time.perf_counter() - started
    watcher.join()
    return {"seconds": seconds, "peak_megabytes": max(peaks) / 2**20}


def fit(name, n_series, length, n_classes=3):
    model = specify(name.split()[:1], SETTINGS.get(name, {}))[0].build(0)
    model.fit(*make_series(30 if name == "vlwea" else 1200, 40, 0))  # loads the kernels
    with tempfile.TemporaryDirectory() as folder:
        X = np.memmap(Path(folder, "X"), np.float64, "w+", shape=(n_series, length))
        for first in range(0, n_series, 3000):
            X[first : first + 3000] = make_series(
                min(3000, n_series - first), length, first, n_classes
            )[0]
        X.flush()
        figures = watched(lambda: model.fit(X, np.arange(n_series) % n_classes))
    n_tests = min(n_series, 600, 10**7 // length)
    accuracy = model.score(*make_series(n_tests, length, 1, n_classes))
    sizes = {"n_series": n_series, "length": length, "n_classes": n_classes}
    return {"model": name} | sizes | figures | {"accuracy": accuracy}


def fit_channels(name, n_channels):
    model = specify([name], {})[0].build(0)
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, n_channels, 30))
    model.fit(X[:, :20], y)  # loads the kernels
    sizes = {"n_series": 40, "length": 30, "n_classes": 2}
    return {"model": f"{name}, {n_channels:,} channels"} | sizes | watched(lambda: model.fit(X, y))


def read_long(what, length, n_channels):
    """Explain, or label, one long recording that is in memory."""
    X, y = make_series(30 * n_channels, 2000, 0)
    X, y = X.reshape(n_channels, 30, -1).swapaxes(0, 1), y[:30]
    model = WordRidge(random_state=0)
    model = (SlidingClassifier(model, 200, 100) if what != "explain" else model).fit(X, y)
    method = getattr(model, what.split()[0])
    method(X[0])
    recording = make_series(n_channels, length, 1, n_classes=1)[0]
    figures = watched(lambda: method(recording))
    return {
        "model": f"word-ridge {what}, {n_channels} channel(s)",
        "n_series": 1,
        "length": length,
        "n_classes": 3,
    } | figures


def make_sound(seconds):
    """Return noise at 16 kHz with another of three tones in each second, and each sample's tone."""
    rng = np.random.default_rng(0)
    tones = (np.arange(seconds) % 3).astype(np.int8)
    wave = rng.standard_normal((seconds, SOUND_RATE), np.float32)
    for second, tone in zip(wave, tones, strict=True):
        second += np.sin(0.2 * (tone + 1) * np.arange(SOUND_RATE))
    return wave.ravel(), pd.Categorical.from_codes(tones.repeat(SOUND_RATE), range(3))


def hear_long(what):
    """Fit to, or label, an hour of sound that is in memory, in windows of 0.3 s every 0.1 s."""
    model = SlidingClassifier(SoundClassifier(WordRidge(random_state=0), SOUND_RATE), 4800, 1600)
    wave, tones = make_sound(120)
    model.fit([wave], [tones]).timeline(wave)  # loads the kernels
    wave, tones = make_sound(3600)
    figures = watched(lambda: model.fit([wave], [tones]) if what == "fit" else model.timeline(wave))
    sizes = {"n_series": 1, "length": len(wave), "n_classes": 3}
    return {"model": f"word-ridge {what}, an hour of sound"} | sizes | figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=CASES, help="rerun parts, and keep the others' rows"
    )
    only = parser.parse_args().only
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for part in only or CASES:
            measures = {"long": read_long, "channels": fit_channels, "sound": hear_long}
            measure, rows = measures.get(part, fit), []
            for case in CASES[part]:
                rows.append({"part": part} | pool.submit(measure, *case).result())
                print(*rows[-1].values(), flush=True)
            save(rows, "scaling", keeping="part")


if __name__ == "__main__":
    main()
