"""Exported classifiers on emulated boards: flash, RAM, instructions, and agreement with Python."""

import tempfile
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from common import dataset_list, save
from emulating import HOST, M0, M4F, MEGA, build_sketch, converse, emulate, measure_flash
from recordings import recordings_parser, watch_split

from tsdiscrim import (
    DiscriminativeVSM,
    Recordings,
    SlidingClassifier,
    WordRidge,
    export_c,
    load_ucr,
)
from tsdiscrim.exporting.host import find_compiler, run_on_host

N_EMULATED = 20
LARGEST_COUNT = 30_000
SETTINGS = [
    *((WordRidge, n_views, None) for n_views in (8, 16, 32, 64, 224)),
    (WordRidge, 224, 32),
    (WordRidge, 224, 12),
    (DiscriminativeVSM, 32, None),
    (DiscriminativeVSM, 256, None),
]


def as_counts(rows):
    """Return the size of a count by which some rows nearly fill 16 bits, and their counts."""
    size = np.abs(rows).max() / LARGEST_COUNT
    return size, np.rint(rows / size).astype(np.int16)


def some_of(rows):
    return rows[np.linspace(0, len(rows) - 1, N_EMULATED).astype(int)]


def in_python(model, rows):
    series = model._open(Recordings(rows, channels=model.channel_names_))
    return model._core._assess(series).probabilities()


def likeliest(proba):
    return np.where(np.isnan(proba[:, 0]), -1, proba.argmax(axis=1))


def measure(model, rows, labels, max_flash, folder):
    """Export a model, and run all rows on the host and a few on the emulators."""
    size, counts = as_counts(rows)
    export = export_c(model, folder, max_flash=max_flash, count_size=size)
    python = in_python(model, rows)
    c = run_on_host(export.source, rows, model.n_classes_, find_compiler())
    on_m4 = emulate(M4F, folder, some_of(rows))
    on_m0, on_host = (emulate(board, folder, some_of(counts)) for board in (M0, HOST))
    if (on_m0.scores != on_host.scores).any():
        raise SystemExit("The emulator and the host disagree.")
    return {
        "kept_views": export.n_views,
        "flash": measure_flash(M4F, folder) / 1000,
        "ram": on_m4.ram / 1000,
        "instructions": on_m4.work.max() / 1e6,
        "m0_instructions": on_m0.work.max() / 1e6,
        "printed_flash": export.flash,
        "printed_ram": export.ram,
        "accuracy": np.mean(model.classes_[c.argmax(axis=1)] == labels),
        "python_accuracy": np.mean(model.classes_[python.argmax(axis=1)] == labels),
        "agreement": np.mean(likeliest(c) == likeliest(python)),
        "largest_difference": np.nanmax(np.abs(c - python)),
    }


def on_watch(folder, estimator):
    """Return a sliding model, and the windows of new subjects with their labels."""
    train, (X, y) = watch_split(folder)
    model = SlidingClassifier(estimator, 200).fit(*train)
    windows = model._windows(X)
    return model, np.array(windows.rows(slice(None))), y[windows.owners]


def on_archive(name, folder, estimator):
    X_train, y_train, X_test, y_test = load_ucr(name, folder)
    return estimator.fit(X_train, y_train), np.reshape(X_test, (len(X_test), 1, -1)), y_test


def measure_agreement(args, folder):
    for n_views in (32, 224):
        shares = {"floats": [], "counts": []}
        for name in [*dataset_list("quick"), None]:
            estimator = WordRidge(n_views, random_state=0)
            if name is None:
                model, rows, _ = on_watch(args.recordings, estimator)
            else:
                model, rows, _ = on_archive(name, args.data_dir, estimator)
            size, counts = as_counts(rows)
            source = export_c(model, folder, count_size=size).source
            for kind, given, meant in (("floats", rows, rows), ("counts", counts, counts * size)):
                c = run_on_host(source, given, model.n_classes_, find_compiler())
                shares[kind].append(np.mean(likeliest(c) == likeliest(in_python(model, meant))))
        for kind, found in shares.items():
            what = f"the same label as Python, {n_views} views, from {kind}"
            yield f"{what}: mean of {len(found)} datasets", np.mean(found)
            yield f"{what}: least", min(found)


def measure_boards(recordings, folder):
    model, rows, _ = on_watch(recordings, WordRidge(32, random_state=0))
    size, counts = as_counts(rows)
    export_c(model, folder, count_size=size)
    host, m0, mega = (emulate(board, folder, some_of(counts)) for board in (HOST, M0, MEGA))
    is_same = ((host.scores == m0.scores) & (host.scores == mega.scores)).all(axis=1)
    yield f"windows of {N_EMULATED} with the same bits on the host, M0 and AVR", is_same.sum()
    floats = emulate(M0, folder, some_of(rows))
    yield "M0+: million instructions, from floats", floats.work.max() / 1e6
    yield "M0+: kB of flash", measure_flash(M0, folder) / 1000
    yield "Mega 2560: million cycles", mega.work.max() / 1e6
    yield "Mega 2560: kB of RAM", mega.ram / 1000

    library = folder / "libraries" / "watch"
    export_c(model, library, "watch", count_size=size, format="arduino")
    lines = []
    for window in some_of(counts):
        lines += [*(",".join(map(str, step)) for step in window.T), ""]
    _, *printed = converse(MEGA, folder, build_sketch(library), lines)
    labels = [line.split(",")[0] for line in printed if line != "."]
    expected = model.classes_[in_python(model, some_of(rows)).argmax(axis=1)]
    yield f"windows of {N_EMULATED} that the sketch labels as Python", np.sum(labels == expected)


def main():
    parser = recordings_parser(__doc__)
    parser.add_argument("--data-dir", type=Path, required=True, help="the archives' folder")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    fits = {
        "watch": partial(on_watch, args.recordings),
        "ECG5000": partial(on_archive, "ECG5000", args.data_dir),
    }
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), []
        for (data, fit), (kind, n_views, max_flash) in product(fits.items(), SETTINGS):
            setting = {"model": kind.__name__, "n_views": n_views, "max_flash": max_flash}
            tested = fit(kind(n_views, random_state=0))
            rows.append({"data": data, **setting, **measure(*tested, max_flash, folder)})
        print(save(rows, "firmware").to_string())
        figures = [*measure_boards(args.recordings, folder), *measure_agreement(args, folder)]
    print(save([{"what": what, "value": v} for what, v in figures], "boards").to_string())


if __name__ == "__main__":
    main()
