"""``tsdiscrim predict``."""

import sys
from argparse import Namespace
from typing import Any

import numpy as np

from tsdiscrim.classifiers import SlidingClassifier
from tsdiscrim.cli.alarms import predict_alarms
from tsdiscrim.cli.inputs import check_row, read_for
from tsdiscrim.cli.live import follow
from tsdiscrim.cli.numbers import predict_numbers
from tsdiscrim.cli.outputs import PICTURE, PREDICTIONS, check_kind, check_outputs
from tsdiscrim.cli.printing import note, write_csv, write_picture, write_tables
from tsdiscrim.data.steps import StepLabels, count_steps
from tsdiscrim.events.scores import count_right
from tsdiscrim.events.stretches import UNSURE
from tsdiscrim.events.timeline import name_classes
from tsdiscrim.reading.reading import Reading
from tsdiscrim.reading.spellings import match_classes
from tsdiscrim.storing.model_file import load_model
from tsdiscrim.support.checks import check_probability
from tsdiscrim.support.warning import PredictionWarning, warn

_TIMELINE_OPTIONS = ("smooth", "min_probability", "min_duration", "novelty")


def run(args: Namespace) -> int:
    """Write a CSV row for each series of a file, or for each run of one label, in their order."""
    is_live = str(args.data) == "-"
    inputs = [args.model, "/dev/stdin" if is_live else args.data, args.label_file]
    check_outputs([args.out, args.plot], inputs, args.pattern)
    check_kind(args.out, PREDICTIONS)
    check_kind(args.plot, PICTURE)
    model = load_model(args.model)
    if model.task != "classes":
        _refuse_class_options(args, is_live)
        model._core.n_jobs = args.jobs
        (predict_alarms if model.task == "alarms" else predict_numbers)(args, model)
        return 0
    classifier = model._core
    if args.timeline is None:  # the mean of a recording's windows would hide its events
        args.timeline = args.now or (getattr(model, "has_changes_", False) and not args.proba)
    _check_options(args, model, classifier)
    _check_live_options(args, is_live)
    classifier.n_jobs = args.jobs
    classifier.verbose = sys.stderr.isatty() and not is_live
    if is_live and isinstance(model, SlidingClassifier):
        stream = model._live(args.lag, args.smooth, args.novelty, args.min_probability, args.now)
        follow(args, model, stream)
        return 0
    reading = read_for(model, args.data, args)
    if args.timeline and isinstance(model, SlidingClassifier):
        _write_timelines(args, model, reading)
    else:
        _write_predictions(args, model, reading)
    return 0


def _refuse_class_options(args: Namespace, is_live: bool) -> None:
    for name in ("proba", "novelty", "lag", "min_probability", "min_duration"):
        if getattr(args, name):
            raise ValueError(
                f"--{name.replace('_', '-')} is for classifiers; {args.model} is none."
            )
    if is_live and args.plot:
        raise ValueError("--plot needs a whole recording, not -.")


def _check_options(args: Namespace, model: Any, classifier: Any) -> None:
    if args.timeline and not isinstance(model, SlidingClassifier):
        raise ValueError(
            f"--timeline needs a model that was fitted with --window; {args.model} was not."
        )
    if args.timeline and args.proba:
        raise ValueError("--proba is for whole series, and does not go with --timeline.")
    if not args.timeline and (args.plot or args.row is not None):
        raise ValueError("--plot and --row need --timeline.")
    is_shaped = args.min_probability is not None or args.min_duration is not None
    if not args.timeline and (is_shaped or not args.smooth):
        raise ValueError("--no-smooth, --min-probability and --min-duration need --timeline.")
    check_probability("--min-probability", args.min_probability)
    if args.novelty and not hasattr(classifier, "novelty"):
        raise ValueError("--novelty needs a word-ridge or discriminative-vsm model.")


def _check_live_options(args: Namespace, is_live: bool) -> None:
    if not is_live and (args.lag is not None or args.now):
        raise ValueError(
            "--lag and --now are for rows on standard input: predict MODEL - --timeline."
        )
    if is_live and not args.timeline:
        raise ValueError("Standard input is read live, which needs --timeline.")
    if args.now and (args.min_probability or args.novelty):
        raise ValueError("--min-probability and --novelty are of whole runs, and not for --now.")
    if is_live and (args.plot or args.min_duration or args.label_file):
        raise ValueError("--plot, --min-duration and --label-file need a whole recording, not -.")


def _write_predictions(args: Namespace, model: Any, reading: Reading) -> None:
    found = model._assess(model._open(reading.X)).warn()
    proba = found.probabilities()
    likeliest = np.where(found.is_answered, proba.argmax(axis=1), UNSURE)
    columns: dict[str, Any] = {} if reading.X.ids is None else {"id": reading.X.ids.tolist()}
    columns["prediction"] = name_classes(model.classes_, likeliest).tolist()
    if args.proba:
        columns |= {f"proba_{c}": p for c, p in zip(model.classes_, proba.T.tolist(), strict=True)}
    if args.novelty:
        columns["novelty"] = model.novelty(reading.X).tolist()
    write_csv(columns, args.out)
    if reading.first_change:
        advice = (
            "--timeline" if isinstance(model, SlidingClassifier) else "a model fitted with --window"
        )
        warn(
            f"{reading.first_change}, but each series gets one label; see {advice}.",
            PredictionWarning,
        )
    elif reading.labels is not None:
        truth = match_classes(reading.spellings, model.classes_)
        n_right = np.sum((truth == likeliest) & found.is_answered)
        message = f"{n_right} of {len(truth)} predictions match the file's labels."
        if (truth < 0).any():
            example = reading.spellings[truth.argmin()]
            message += (
                f" {(truth < 0).sum()} labels, such as {example!r}, are unknown to the model."
            )
        note(message)


def _write_timelines(args: Namespace, model: SlidingClassifier, reading: Reading) -> None:
    X, y = reading.X, reading.targets(model.classes_)
    drawn = check_row(args.row or 0, X, args.data)
    steps = y if reading.first_change else StepLabels.of_series(y, X.lengths)
    options = {name: getattr(args, name) for name in _TIMELINE_OPTIONS}
    tables, n_right = [], 0
    for number, recording in enumerate(X):
        runs = model.timeline(recording, **options).astype({"label": object})
        truth = None if y is None else steps.runs(number)
        n_right += 0 if truth is None else count_right(runs, truth)
        if args.plot is not None and number == drawn:
            from tsdiscrim.explanation.timeline_plot import plot_timeline

            picture = plot_timeline(recording, runs, truth, model.classes_.tolist(), model.rate_)
            write_picture(picture, args.plot)
        tables.append(runs)
    write_tables(tables, X.ids, args.out)
    if n_labelled := sum(count_steps(codes).sum() for codes in steps.codes):
        note(f"{n_right} of {n_labelled} labelled time steps match the file's labels.")
