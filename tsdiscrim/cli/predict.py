"""``tsdiscrim predict``."""

import sys
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.classifiers import SlidingClassifier
from tsdiscrim.classifiers.nesting import Model, take_apart
from tsdiscrim.cli.arguments import file_options
from tsdiscrim.cli.inputs import check_row, read_for, true_classes
from tsdiscrim.cli.live import run_live
from tsdiscrim.cli.outputs import check_outputs
from tsdiscrim.cli.printing import note, write_csv, write_picture
from tsdiscrim.data.steps import StepLabels
from tsdiscrim.events.scores import Comparison
from tsdiscrim.reading.recordings import Recordings
from tsdiscrim.reading.spellings import match_classes
from tsdiscrim.storing.model_file import load_model
from tsdiscrim.support.checks import check_probability
from tsdiscrim.support.warning import PredictionWarning, warn


def run(args: Namespace) -> int:
    """Write a CSV row for each series of a file, or for each run of one label, in their order."""
    is_live = str(args.data) == "-"
    inputs = [args.model, "/dev/stdin" if is_live else args.data, args.label_file]
    check_outputs([args.out, args.plot], inputs, args.pattern)
    model = load_model(args.model)
    classifier = take_apart(model).classifier
    _check_options(args, model, classifier)
    _check_live_options(args, is_live)
    classifier.n_jobs, classifier.verbose = args.jobs, sys.stderr.isatty() and not is_live
    if is_live and isinstance(model, SlidingClassifier):
        run_live(args, model)
        return 0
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
    if not is_live and args.lag is not None:
        raise ValueError("--lag is for rows on standard input: predict MODEL - --timeline.")
    if is_live and not args.timeline:
        raise ValueError("Standard input is read live, which needs --timeline.")
    if is_live and (args.plot or args.min_duration or args.label_file):
        raise ValueError("--plot, --min-duration and --label-file need a whole recording, not -.")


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
    drawn, rate = check_row(args.row or 0, found.rows, args.data), found.rate
    tables, n_right, n_labelled = [], 0, 0
    for number in range(len(found.rows)):
        timeline = model.decode(found.series(number), args.smooth, args.novelty)
        if args.min_duration:
            timeline = timeline.without_short_runs(args.min_duration)
        runs = timeline.runs(args.min_probability).to_frame(model.classes_)
        labels, truth = true_classes(found, number, model.classes_)
        if truth is not None:
            comparison = Comparison.of(timeline, truth, np.arange(model.n_classes_))
            n_right += comparison.n_right
            n_labelled += comparison.sizes.sum()
        if args.plot is not None and number == drawn:
            _draw(args, model, found, runs, labels, truth)

        if found.ids is not None or len(found.rows) > 1:
            runs.insert(0, "id", found.ids[number] if found.ids else number)
        firsts, lasts = runs["start"].to_numpy(), runs["stop"].to_numpy() - 1
        if (clock := found.clock(number)) is not None:
            times = clock.stamps
            runs = runs.assign(start_time=list(times[firsts]), end_time=list(times[lasts]))
        elif rate:
            runs = runs.assign(start_time=firsts / rate, end_time=lasts / rate)
        tables.append(runs.astype({"label": object}))
    write_csv(pd.concat(tables).to_dict("list"), args.out)
    if n_labelled:
        note(f"{n_right} of {n_labelled} labelled time steps match the file's labels.")


def _draw(
    args: Namespace,
    model: SlidingClassifier,
    found: Recordings,
    runs: pd.DataFrame,
    labels: np.ndarray,
    truth: np.ndarray | None,
) -> None:
    from tsdiscrim.explanation.timeline_plot import plot_timeline

    series, names = found.rows[args.row or 0], found.names.channel_list
    true_runs = None if truth is None else StepLabels(labels, [truth]).runs(0)
    rate, classes = found.rate, model.classes_.tolist()
    write_picture(plot_timeline(series, runs, true_runs, classes, names, rate), args.plot)


def _check_novelty(model: Any, classifier: Any, found: Recordings) -> np.ndarray:
    """Return each series' novelty, with a warning if many series or windows are unusual."""
    windows = model.windows(found.X) if isinstance(model, SlidingClassifier) else None
    novelty = model.novelty(found.X) if windows is None else model.estimator_.novelty(windows)
    if n_unusual := classifier.novelty_.count_beyond_chance(novelty):
        warn(
            f"{n_unusual} of {len(novelty)} {'series' if windows is None else 'windows'} are "
            "unusual, far more than chance gives, so their predictions may be wrong. Likely "
            "causes: other units, a dead channel, another sampling rate, or a class that training "
            "lacked.",
            PredictionWarning,
        )
    return novelty if windows is None else windows.means_by_recording(novelty)
