"""``tsdiscrim export --check``: the compiled C beside Python, on a user's data."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import softmax

from tsdiscrim.alarms.word_detector import WordDetector
from tsdiscrim.classifiers.classifier import Classifier
from tsdiscrim.data.panel import used_length
from tsdiscrim.data.steps import UNLABELLED, StepLabels
from tsdiscrim.data.windows import WindowSource, label_windows
from tsdiscrim.events.stretches import UNSURE
from tsdiscrim.exporting.classifier.program import Program
from tsdiscrim.exporting.detector.comparing import ANSWER_WIDTH, compare_alarms
from tsdiscrim.exporting.detector.program import Program as DetectorProgram
from tsdiscrim.exporting.door import Door
from tsdiscrim.exporting.export import Export
from tsdiscrim.exporting.host import run_on_host
from tsdiscrim.reading.reading import Reading
from tsdiscrim.support.text import printable
from tsdiscrim.support.threads import Workers
from tsdiscrim.support.warning import InputWarning, warn
from tsdiscrim.tasks.table import as_follower

_NOTABLE_DIFFERENCE, _RARELY = 0.1, 0.01
_CLEAR_SCORE = 1.2


def check_detector(
    model: WordDetector,
    program: DetectorProgram,
    export: Export,
    reading: Reading,
    compiler: list[str],
) -> None:
    """Print how many of Python's alarms the compiled detector raises. It is reset at each gap."""
    source, door = model._open(reading.X), program.door
    segments = [
        recording[:, start:stop]
        for number, recording in enumerate(source.in_memory())
        for start, stop in pairwise(source.clock(number).edges(0, source.lengths[number]))
    ]
    rows = [door.as_given(segment, program.baseline.counters) for segment in segments]
    answers = run_on_host(export.source, rows, ANSWER_WIDTH, compiler)
    whole = replace(program, baseline=replace(program.baseline, shapes=model.baseline_.shapes))
    raised, late, missed, added = compare_alarms(whole, segments, answers)
    _tell_of_build(compiler, door)
    print(
        f"Agreement: of Python's {len(raised + late + missed)} alarms, C raised {len(raised)} as "
        f"promptly and {len(late)} later. It raised {len(added)} others."
    )
    if program.n_views < whole.n_views:  # a budget changes the alarms on purpose
        raised, late, missed, added = compare_alarms(program, segments, answers)
    clear = sorted(alarm for alarm in missed + added if alarm.score > _CLEAR_SCORE)
    if len(clear) > _RARELY * len(raised):
        side = "Python" if clear[0] in missed else "C"
        raise _disagreement(f"{side} alone has a clear alarm at time step {clear[0].step}", door)


def check_classifier(
    model: Classifier,
    program: Program,
    is_budgeted: bool,
    export: Export,
    reading: Reading,
    compiler: list[str],
) -> None:
    """Print how the compiled model and Python do on the series, or else on their windows."""
    classifier = model._core
    if as_follower(model) is None:
        windows, unit = _whole_series(model, reading, export.length), "series"
    else:
        windows, unit = model._windows(reading.X), "windows"
    in_python = classifier._assess(windows).warn().probabilities()
    rows = list(map(program.door.as_given, windows.rows(slice(None))))
    in_c = run_on_host(export.source, rows, model.n_classes_, compiler)

    labels_c = _likeliest(in_c)
    labels_python = _likeliest(in_python)
    n_same = (labels_c == labels_python).sum()
    difference = _differences(in_c, in_python).max()
    _tell_of_build(compiler, program.door)
    print(f"Agreement: {n_same / len(rows):.4f}, the same label for {n_same} of {len(rows)} {unit}")
    print(f"Largest difference in a probability: {difference:.4f}")
    truth = None if reading.labels is None else _true_classes(model, reading, windows)
    if truth is not None and (is_labelled := truth != UNLABELLED).any():
        c, python = ((labels == truth)[is_labelled].mean() for labels in (labels_c, labels_python))
        print(f"Accuracy: {c:.4f} in C, {python:.4f} in Python, on {is_labelled.sum()} {unit}")
    if is_budgeted:  # a budget changes the answers on purpose
        scores = list(windows.map(program.scores, "scoring"))
        in_python = np.where(np.isnan(in_python), np.nan, softmax(np.concatenate(scores), axis=1))
    n_apart = int(np.sum(_differences(in_c, in_python) > _NOTABLE_DIFFERENCE))
    if n_apart > _RARELY * len(rows):
        how = f"a probability differs by over {_NOTABLE_DIFFERENCE}"
        raise _disagreement(f"for {n_apart} of {len(rows)} {unit}, {how}", program.door)


def _tell_of_build(compiler: list[str], door: Door) -> None:
    print(f"Self-test: passed, compiled by {printable(compiler[0])}")
    print(f"Samples: given as {'16-bit counts' if door.has_count_size else 'floats'}")


def _disagreement(how: str, door: Door) -> ValueError:
    cause = "values whose differences 32-bit floats cannot hold; subtract an offset before fitting"
    if door.has_count_size:
        cause = (
            "counts that are coarser than these data, or that leave 16 bits; check --count-size, "
            "and fit on what the sensor really gives"
        )
    return ValueError(f"C disagrees with Python: {how}. Do not ship it. A likely cause is {cause}.")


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
