"""``tsdiscrim export``."""

from argparse import Namespace

import numpy as np
from scipy.special import softmax

from tsdiscrim.classifiers.classifier import Classifier
from tsdiscrim.cli.arguments import given_file_options
from tsdiscrim.cli.inputs import read_for
from tsdiscrim.cli.options import refuse
from tsdiscrim.data.panel import used_length
from tsdiscrim.data.steps import UNLABELLED, StepLabels
from tsdiscrim.data.windows import WindowSource, label_windows
from tsdiscrim.events.stretches import UNSURE
from tsdiscrim.exporting.classifier.program import Program
from tsdiscrim.exporting.export import Export, check_exportable, write_c
from tsdiscrim.exporting.host import find_compiler, run_on_host
from tsdiscrim.reading.reading import Reading
from tsdiscrim.storing.model_file import load_model
from tsdiscrim.support.text import printable
from tsdiscrim.support.threads import Workers
from tsdiscrim.support.warning import InputWarning, warn
from tsdiscrim.tasks.table import as_follower

_NOTABLE_DIFFERENCE, _RARELY = 0.1, 0.01


def run(args: Namespace) -> int:
    """Write a model as C, say what it needs, and perhaps compare it with Python."""
    model: Classifier = load_model(args.model)
    check_exportable(model)
    if args.check is not None:  # refused before any file is written
        compiler = find_compiler()
        reading = read_for(model, args.check, args)
    else:
        refuse(
            given_file_options(args), "says how to read the series of --check, which is not given"
        )
    export, program = write_c(model, args.out, args.name, args.length, args.max_flash)
    _describe(model, export)
    if args.check is not None:
        _compare(model, export, reading, compiler, program if args.max_flash else None)
    return 0


def _describe(model: Classifier, export: Export) -> None:
    n_views = len(model._core.views_)
    rate = model._fitted_schema().rate
    print(printable(f"Wrote {export.header} and {export.source}"))
    print(f"Views: {export.n_views} of {n_views}")
    print(f"Input: up to {export.length} time steps{'' if rate is None else f', with {rate}'}")
    print(f"Flash: {export.flash:.1f} kB, code and tables on a Cortex-M4F")
    print(f"RAM: {export.ram:.1f} kB, state and stack")


def _compare(
    model: Classifier,
    export: Export,
    reading: Reading,
    compiler: list[str],
    budgeted: Program | None,
) -> None:
    """Print how the compiled model and Python do on the series, or else on their windows."""
    classifier = model._core
    if as_follower(model) is None:
        windows, unit = _whole_series(model, reading, export.length), "series"
    else:
        windows, unit = model._windows(reading.X), "windows"
    in_python = classifier._assess(windows).warn().probabilities()
    rows = windows.rows(slice(None))
    in_c = run_on_host(export.source, rows, model.n_classes_, compiler)

    labels_c = _likeliest(in_c)
    labels_python = _likeliest(in_python)
    n_same = (labels_c == labels_python).sum()
    difference = _differences(in_c, in_python).max()
    print(f"Self-test: passed, compiled by {printable(compiler[0])}")
    print(f"Agreement: {n_same / len(rows):.4f}, the same label for {n_same} of {len(rows)} {unit}")
    print(f"Largest difference in a probability: {difference:.4f}")
    truth = None if reading.labels is None else _true_classes(model, reading, windows)
    if truth is not None and (is_labelled := truth != UNLABELLED).any():
        c, python = ((labels == truth)[is_labelled].mean() for labels in (labels_c, labels_python))
        print(f"Accuracy: {c:.4f} in C, {python:.4f} in Python, on {is_labelled.sum()} {unit}")
    if budgeted is not None:  # a budget changes the answers on purpose
        scores = list(windows.map(budgeted.scores, "scoring"))
        in_python = np.where(np.isnan(in_python), np.nan, softmax(np.concatenate(scores), axis=1))
    n_apart = int(np.sum(_differences(in_c, in_python) > _NOTABLE_DIFFERENCE))
    if n_apart > _RARELY * len(rows):
        raise ValueError(
            f"C disagrees with Python: for {n_apart} of {len(rows)} {unit}, a probability differs "
            f"by over {_NOTABLE_DIFFERENCE}. Do not ship it. A likely cause is values whose "
            "differences 32-bit floats cannot hold; subtract an offset before fitting."
        )


def _likeliest(proba: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(proba[:, 0]), UNSURE, proba.argmax(axis=1))


def _differences(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return each row's largest difference. No answer, NaN, counts as no probability at all."""
    return np.abs(np.nan_to_num(first) - np.nan_to_num(second)).max(axis=1)


def _whole_series(model: Classifier, reading: Reading, max_length: int) -> WindowSource:
    """Return as one window each the series that the exported model takes."""
    rows = model._fitted_schema().open(reading.X, Workers()).in_memory()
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


def _true_classes(model: Classifier, reading: Reading, windows: WindowSource) -> np.ndarray:
    """Return the commonest class in each window. Labels that the model lacks come after its own."""
    classes = model.classes_.tolist()
    y = reading.targets(model.classes_)
    steps = y if reading.first_change else StepLabels.of_series(y, reading.X.lengths)
    places = np.array([classes.index(c) if c in classes else len(classes) for c in steps.labels])
    truth = label_windows(windows, steps.codes)
    return np.where(truth == UNLABELLED, UNLABELLED, places[truth])
