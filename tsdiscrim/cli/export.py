"""``tsdiscrim export``."""

from argparse import Namespace
from typing import Any

import numpy as np

from tsdiscrim.classifiers import SlidingClassifier
from tsdiscrim.cli.inputs import read_for
from tsdiscrim.data.panel import used_length
from tsdiscrim.data.steps import UNLABELLED, StepLabels
from tsdiscrim.data.windows import WindowSource, label_windows
from tsdiscrim.exporting.export import Export, export_c
from tsdiscrim.exporting.host import find_compiler, run_on_host
from tsdiscrim.reading.reading import Reading
from tsdiscrim.storing.model_file import load_model
from tsdiscrim.support.text import printable
from tsdiscrim.support.threads import Workers
from tsdiscrim.support.warning import InputWarning, warn


def run(args: Namespace) -> int:
    """Write a model as C, say what it needs, and perhaps compare it with Python."""
    model = load_model(args.model)
    if args.check is not None:  # what can be refused is, before any file is written
        compiler = find_compiler()
        reading = read_for(model, args.check, args)
    export = export_c(model, args.out, args.name, args.length, args.max_flash)
    _describe(model, export)
    if args.check is not None:
        _compare(model, export, reading, compiler)
    return 0


def _describe(model: Any, export: Export) -> None:
    n_views = len(model.core.views_)
    rate = model.get_schema().rate
    print(printable(f"Wrote {export.header} and {export.source}"))
    print(f"Views: {export.n_views} of {n_views}")
    print(f"Input: up to {export.length} time steps{'' if rate is None else f', with {rate}'}")
    print(f"Flash: {export.flash:.1f} kB, code and tables on a Cortex-M4F")
    print(f"RAM: {export.ram:.1f} kB, state and stack")


def _compare(model: Any, export: Export, reading: Reading, compiler: list[str]) -> None:
    """Print how the compiled model and Python do on the series, or else on their windows."""
    sliding, classifier = model.layer(SlidingClassifier), model.core
    if sliding is None:
        windows, unit = _whole_series(model, reading, export.length), "series"
    else:
        windows, unit = sliding.windows(reading.X), "windows"
    in_python = classifier.predict_proba(windows)
    rows = windows.rows(slice(None))
    in_c = run_on_host(export.source, rows, model.n_classes_, compiler)

    n_same = (in_c.argmax(axis=1) == in_python.argmax(axis=1)).sum()
    print(f"Self-test: passed, compiled by {printable(compiler[0])}")
    print(f"Agreement: {n_same / len(rows):.4f}, the same label for {n_same} of {len(rows)} {unit}")
    print(f"Largest difference in a probability: {np.abs(in_c - in_python).max():.4f}")
    if reading.labels is None:
        return
    truth = _true_classes(model, reading, windows)
    if (is_labelled := truth != UNLABELLED).any():
        c, python = ((own.argmax(axis=1) == truth)[is_labelled].mean() for own in (in_c, in_python))
        print(f"Accuracy: {c:.4f} in C, {python:.4f} in Python, on {is_labelled.sum()} {unit}")


def _whole_series(model: Any, reading: Reading, max_length: int) -> WindowSource:
    """Return as one window each the series that the exported model takes."""
    rows = model.get_schema().open(reading.X, Workers()).in_memory()
    lengths = np.array([max(used_length(row), 1) for row in rows])
    if (is_long := lengths > max_length).any():
        message = (
            f"{is_long.sum()} of {len(rows)} series are longer than {max_length} points, which "
            f"the C code refuses; --length {lengths.max()} would take them."
        )
        if is_long.all():
            raise ValueError(message)
        warn(f"{message} They are left out of the check.", InputWarning)
    owners = np.flatnonzero(~is_long)
    return WindowSource(rows, owners, np.zeros_like(owners), lengths[owners], Workers())


def _true_classes(model: Any, reading: Reading, windows: WindowSource) -> np.ndarray:
    """Return the commonest class in each window. Labels that the model lacks come after its own."""
    classes, y = model.classes_.tolist(), reading.targets(model.classes_)
    steps = y if reading.first_change else StepLabels.of_series(y, reading.X.lengths)
    places = np.array([classes.index(c) if c in classes else len(classes) for c in steps.labels])
    truth = label_windows(windows, steps[np.arange(windows.owners.max() + 1)])
    return np.where(truth == UNLABELLED, UNLABELLED, places[truth])
