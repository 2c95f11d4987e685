"""``tsdiscrim predict``."""

import sys
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.classifiers import SlidingClassifier
from tsdiscrim.cli.arguments import file_options
from tsdiscrim.cli.inputs import check_row, read_for
from tsdiscrim.cli.outputs import check_outputs
from tsdiscrim.cli.printing import note, write_csv, write_picture
from tsdiscrim.reading.recordings import Recordings
from tsdiscrim.reading.spellings import match_classes
from tsdiscrim.storing.model_file import Model, load_model
from tsdiscrim.support.warning import PredictionWarning, warn


def run(args: Namespace) -> int:
    """Write a CSV row for each series of a file, or for each run of one label, in their order."""
    check_outputs([args.out, args.plot], [args.model, args.data, args.label_file], args.pattern)
    model = load_model(args.model)
    classifier = model.estimator_ if isinstance(model, SlidingClassifier) else model
    _check_options(args, model, classifier)
    classifier.n_jobs, classifier.verbose = args.jobs, sys.stderr.isatty()
    found = read_for(model, args.data, file_options(args))
    note(f"Read {args.data}: {found.describe()}.")
    novelty = None
    if args.novelty or getattr(classifier, "novelty_", None) is not None:
        novelty = _check_novelty(model, classifier, found)
    if args.timeline and isinstance(model, SlidingClassifier):
        _write_timelines(args, model, found)
    else:
        _write_predictions(args, model, found, novelty)
    return 0


def _check_options(args: Namespace, model: Model, classifier: Any) -> None:
    if args.timeline and model is classifier:
        raise ValueError(
            f"--timeline needs a model that was fitted with --window; {args.model} was not."
        )
    if args.timeline and (args.proba or args.novelty):
        raise ValueError(
            "--proba and --novelty are for whole series, and do not go with --timeline."
        )
    if not args.timeline and (args.plot or args.row is not None):
        raise ValueError("--plot and --row need --timeline.")
    if args.novelty and not hasattr(classifier, "novelty"):
        raise ValueError("--novelty needs a word-ridge or discriminative-vsm model.")


def _write_predictions(
    args: Namespace, model: Any, found: Recordings, novelty: np.ndarray | None
) -> None:
    proba = model.predict_proba(found.X)
    likeliest = proba.argmax(axis=1)
    columns: dict[str, Any] = {} if found.ids is None else {"id": found.ids}
    columns["prediction"] = model.classes_[likeliest].tolist()
    if args.proba:
        columns |= {f"proba_{c}": p for c, p in zip(model.classes_, proba.T.tolist(), strict=True)}
    if args.novelty and novelty is not None:
        columns["novelty"] = novelty.tolist()
    write_csv(columns, args.out)
    if found.steps is not None:
        advice = (
            "--timeline" if isinstance(model, SlidingClassifier) else "a model fitted with --window"
        )
        warn(
            f"{found.steps.first_change}, but each series gets one label; see {advice}.",
            PredictionWarning,
        )
    elif found.spellings is not None:
        truth = match_classes(found.spellings, model.classes_)
        message = (
            f"{(truth == likeliest).sum()} of {len(truth)} predictions match the file's labels."
        )
        if (truth < 0).any():
            example = found.spellings[truth.argmin()]
            message += (
                f" {(truth < 0).sum()} labels, such as {example!r}, are unknown to the model."
            )
        note(message)


def _write_timelines(args: Namespace, model: SlidingClassifier, found: Recordings) -> None:
    X, tables, n_right, n_labelled = list(map(found.series, range(len(found.rows)))), [], 0, 0
    drawn = check_row(args.row or 0, X, args.data)
    for number, x in enumerate(X):
        runs = model.timeline(x)
        if found.ids is not None or len(X) > 1:
            runs.insert(0, "id", found.ids[number] if found.ids else number)
        firsts, lasts = runs["start"].to_numpy(), runs["stop"].to_numpy() - 1
        if (clock := found.clock(number)) is not None:
            times = clock.stamps
            runs = runs.assign(start_time=list(times[firsts]), end_time=list(times[lasts]))
        elif rate := args.rate or found.rate:
            runs = runs.assign(start_time=firsts / rate, end_time=lasts / rate)
        tables.append(runs)
        if found.is_labelled:
            predicted = np.searchsorted(model.classes_, runs["label"]).repeat(lasts + 1 - firsts)
            spellings, codes = found.step_labels(number)
            n_right += (
                (match_classes(spellings, model.classes_)[codes] == predicted) & (codes >= 0)
            ).sum()
            n_labelled += (codes >= 0).sum()
    if args.plot is not None:
        write_picture(model.plot_timeline(X[drawn], args.rate or found.rate), args.plot)
    write_csv(pd.concat(tables).to_dict("list"), args.out)
    if n_labelled:
        note(f"{n_right} of {n_labelled} labelled time steps match the file's labels.")


def _check_novelty(model: Model, classifier: Any, found: Recordings) -> np.ndarray:
    """Return each series' novelty, with a warning if many series or windows are unusual."""
    windows = model.windows(found.X) if isinstance(model, SlidingClassifier) else None
    novelty = classifier.novelty(found.X if windows is None else windows)
    if n_unusual := classifier.novelty_.count_beyond_chance(novelty):
        warn(
            f"{n_unusual} of {len(novelty)} {'series' if windows is None else 'windows'} are "
            "unusual, far more than chance gives, so their predictions may be wrong. Likely "
            "causes: other units, a dead channel, another sampling rate, or a class that training "
            "lacked.",
            PredictionWarning,
        )
    return novelty if windows is None else windows.means_by_recording(novelty)
