"""Time the kernels beside their limits; and threads, and reading a file.

Needs pandas 3.1, which reads with several threads.
"""

import csv
import tempfile
from functools import partial
from pathlib import Path

import numba
import numpy as np
import pandas as pd
from common import archive_parser, best_time, best_times, save

from tsdiscrim import DiscriminativeVSM, WordRidge, load_ucr, read_series
from tsdiscrim.data.panel import Panel
from tsdiscrim.fitting.evidence import _add_squared_products
from tsdiscrim.support.lanes import WIDTH
from tsdiscrim.support.threads import Workers, serial_blas
from tsdiscrim.views.features import Features, make_buffer
from tsdiscrim.views.kernels import GROUP
from tsdiscrim.words.bags import count_words
from tsdiscrim.words.sax import SAX
from tsdiscrim.words.sfa import fit_sfa

TURNS = 8


@numba.njit(nogil=True)
def histogram(words, counts):
    for word in words:
        counts[word] += 1


def nanoseconds(name, X, y):
    """Yield the cost of a word for each kernel."""
    panel = Panel.from_rows(X, range(len(X)))
    model = WordRidge(random_state=0).fit(X, y)
    views = model.views_
    signals = views.preparation.signals(panel)
    (found,) = views.locate(Panel.from_rows(X[:1], [0]), np.arange(len(views)))
    columns = found.columns[found.words[found.shares >= 0.5]]  # a shared word is listed twice
    words = np.tile(columns % 256, 20).astype(np.uint8)
    counts = np.zeros(256, np.int32)
    sax = SAX.of_size(32, 8, 4, "none")
    sfa = fit_sfa(panel, np.unique(y, return_inverse=True)[1], np.zeros(1), 32, 6, 4)
    windows = sax.words(panel)
    n_words = len(columns) * len(X)
    for what, function, size in (
        ("bare histogram increment", lambda: histogram(words, counts), len(words)),
        ("views: words to bags", lambda: [g.bags(signals) for g in views.in_groups()], n_words),
        ("views: series to scores", lambda: model.predict(X), n_words),
        ("SAX words (32, 8, 4)", lambda: sax.words(panel), len(windows.words)),
        ("SFA words (32, 6, 4)", lambda: sfa.words(panel), len(windows.words)),
        ("SAX words to sparse bags", lambda: count_words(windows), len(windows.words)),
    ):
        function()
        yield {
            "what": what,
            "on": name,
            "value": best_time(function, 15) / size * 1e9,
            "unit": "ns",
        }


def over_limits(name, X, y):
    """Yield the time of a small fit's other steps, over that of a plain job of the same size."""
    panel = Panel.from_rows(X, range(len(X)))
    model = WordRidge(random_state=0).fit(X, y)
    views = model.views_.in_groups()[0]
    numbers = np.arange(GROUP)
    bags = views.bags(views.preparation.signals(panel))
    buffer = make_buffer(GROUP, len(X))
    weights = model.coef_.reshape(len(model.coef_), -1, 256)
    rows = Features.of_bags(bags, 1.0, buffer).rows.copy()
    projections = np.ones((len(weights) + 16, 100), np.float32)
    square = np.ones((512, 512), "f")
    block = np.empty(100 * WIDTH, "f")
    sizes = np.zeros((GROUP, len(projections)), "f")
    with serial_blas():
        product, copy, features, gram, evidence, one_class, all_classes = best_times(
            [
                lambda: square @ square.copy(),
                lambda: np.copyto(buffer, bags.reshape(buffer.shape)),
                lambda: Features.of_bags(bags, 1.0, buffer),
                lambda: rows @ rows.T,
                lambda: _add_squared_products(projections, bags[:100], block, sizes),
                lambda: views.scores(panel, weights[:1], numbers),
                lambda: views.scores(panel, weights, numbers),
            ],
            repeats=50,
        )
    multiply_add = product / 512**3
    n_columns = (views.records["regions"] * views.records["n_words"]).sum()
    scoring = (all_classes - one_class) / ((len(weights) - 1) * len(X) * n_columns)
    for what, value, unit in (
        ("bags to features", features / copy, "× a copy"),
        ("Gram matrix", gram / (rows.size * len(X) / 2) / multiply_add, "× sgemm"),
        ("evidence", evidence / (projections.size * n_columns) / multiply_add, "× sgemm"),
        ("bags times weights", scoring / multiply_add, "× sgemm"),
    ):
        yield {"what": what, "on": name, "value": value, "unit": unit}


def thread_gain(classifier, X_train, y_train, X_test, _):
    scores = {}

    def run(n_jobs):
        model = classifier(random_state=0, n_jobs=n_jobs).fit(X_train, y_train)
        scores[n_jobs] = model.decision_function(X_test)

    one, two = best_times([lambda: run(1), lambda: run(2)], repeats=TURNS)
    assert np.array_equal(scores[1], scores[2])
    what = f"{classifier.__name__}: speed with 2 threads"
    return {"what": what, "on": "ECG5000", "value": one / two, "unit": "× 1 thread"}


def machine_gain():
    """What a second thread gives this machine at best: bare histograms, and nothing in series."""
    words = np.random.default_rng(0).integers(256, size=10**7, dtype=np.uint8)

    def run(n_jobs):
        counts = np.zeros((32, 1024), np.int32)
        list(Workers(n_jobs).map(lambda own: histogram(words, own), counts, ""))

    one, two = best_times([lambda: run(1), lambda: run(2)], repeats=TURNS)
    what = "bare histograms: speed with 2 threads"
    return {"what": what, "on": "random words", "value": one / two, "unit": "× 1 thread"}


def tables():
    """Yield tables of about 100 MB: a name, the table, how to write it, and how to read it."""
    samples = np.random.default_rng(0).normal(size=10**7).round(7)
    for n_series, length in ((10_000, 1000), (100_000, 100)):
        frame = pd.DataFrame(samples.reshape(n_series, length)).add_prefix("t")
        frame.insert(0, "label", np.arange(n_series) % 3)
        yield f"{n_series} × {length}", frame, {"header": False}, {}
    gaits = np.array(["walk", "run", "rest"])
    frame = pd.DataFrame(samples.reshape(20_000, 500)).add_prefix("t")
    frame.insert(0, "label", gaits[np.arange(20_000) % 3])
    yield "20000 × 500, header, text labels, CRLF", frame, {"lineterminator": "\r\n"}, {}
    yield "20000 × 500, header, quoted labels", frame, {"quoting": csv.QUOTE_NONNUMERIC}, {}
    ids, times = np.divmod(np.arange(4 * 10**6), 500)
    columns = {"id": ids, "time": times, "label": gaits[ids % 3], "value": samples[: len(ids)]}
    yield "long, 4 million rows", pd.DataFrame(columns), {}, {"time_column": "time"}


def reading_costs(name, frame, writing, reading):
    """Yield the ratio for one thread and for two. pandas' option sets them for both readers."""
    header = 0 if writing.get("header", True) else None
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "data.tsv"), sep="\t", index=False, **writing)
        readers = [
            lambda: read_series(path, **reading),
            lambda: pd.read_csv(path, sep="\t", header=header),
        ]
        for n_threads, what in ((1, "1 thread"), (2, "2 threads")):
            with pd.option_context("mode.max_threads", n_threads):
                ours, theirs = best_times(readers, repeats=3)
            yield {
                "what": f"read_series: time with {what}",
                "on": f"{name}, {path.stat().st_size / 1e6:.0f} MB",
                "value": ours / theirs,
                "unit": "× read_csv",
            }


def main():
    parser = archive_parser(__doc__)
    parser.add_argument("--no-files", action="store_true", help="keep the saved times of reading")
    args = parser.parse_args()
    load = partial(load_ucr, data_dir=args.data_dir)
    rows = [row for name in ("ECG5000", "ACSF1") for row in nanoseconds(name, *load(name)[:2])]
    rows += over_limits("Adiac", *load("Adiac")[:2])
    rows += [thread_gain(c, *load("ECG5000")) for c in (DiscriminativeVSM, WordRidge)]
    rows.append(machine_gain())
    if not args.no_files:
        rows += [row for table in tables() for row in reading_costs(*table)]
    print(save(rows, "kernels", keeping="unit").to_string(index=False))


if __name__ == "__main__":
    main()
