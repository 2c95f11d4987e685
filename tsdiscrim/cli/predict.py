"""``tsdiscrim predict``."""

import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import pandas as pd

from tsdiscrim.cli.inputs import check_row, read_for
from tsdiscrim.cli.live import follow
from tsdiscrim.cli.live_log import sparing_logs
from tsdiscrim.cli.options import given_options, refuse, takes
from tsdiscrim.cli.outputs import PICTURE, PREDICTIONS, check_kind, check_outputs, check_suffix
from tsdiscrim.cli.printing import note, write_csv, write_picture, write_tables
from tsdiscrim.reading.reading import Reading
from tsdiscrim.storing.model_file import load_model
from tsdiscrim.support.checks import check_probability
from tsdiscrim.tasks.protocols import Follower, Model
from tsdiscrim.tasks.table import as_follower, expected_by, task_of

_ANSWER_OPTIONS = ("proba", "novelty", "smooth", "min_probability", "min_duration", "lag", "now")


def run(args: Namespace) -> int:
    """Write a row of CSV for each series, or the rows of each recording's timeline, or live."""
    is_live = str(args.data) == "-"
    inputs = [args.model, "/dev/stdin" if is_live else args.data, args.label_file]
    check_outputs([args.out, args.plot], inputs, args.pattern)
    if is_live:  # a log is never replaced, and has its header checked when it is opened
        check_suffix(args.out, PREDICTIONS)
    else:
        check_kind(args.out, PREDICTIONS)
    check_kind(args.plot, PICTURE)
    check_probability("--min-probability", args.min_probability)
    model: Model = load_model(args.model)
    model._run_with(args.jobs, verbose=sys.stderr.isatty() and not is_live)
    follower = as_follower(model)
    if follower is None and (is_live or args.timeline):
        raise ValueError(
            f"--timeline and - need a model that was fitted with --window; {args.model} was not."
        )
    if args.row is not None and args.plot is None:
        raise ValueError("--row says which recording to draw, and needs --plot.")

    if follower is not None and is_live:
        refuse(given_options(args, ["plot"]), "needs a whole recording, not -")
        if args.timeline is False:
            raise ValueError("Standard input is read live, which always gives a --timeline.")
        follow(args, follower, follower._live(**_options_for(follower._live, args, model)))
    elif follower is not None and _wants_timeline(args, follower):
        with sparing_logs(args.out):
            _write_timelines(args, follower)
    else:
        if args.plot is not None:
            raise ValueError("--plot and --row need --timeline.")
        with sparing_logs(args.out):
            _write_predictions(args, model)
    return 0


def _wants_timeline(args: Namespace, model: Follower) -> bool:
    if args.timeline is None:
        return model._prefers_timeline and not args.proba
    return args.timeline


def _options_for(method: Callable[..., Any], args: Namespace, model: Model) -> dict[str, Any]:
    """Return the options for one way of answering. Refuse any other, and say where it belongs."""
    ways: dict[str, Callable[..., Any]] = {
        "one answer for each series (--no-timeline)": model._tabulate
    }
    if (follower := as_follower(model)) is not None:
        ways["the --timeline of a file"] = follower._timeline
        ways["rows on standard input (-)"] = follower._live
    options = given_options(args, _ANSWER_OPTIONS)
    for name, value in options.items():
        if not takes(method, name):
            fitting = " and ".join(way for way, other in ways.items() if takes(other, name))
            reason = f"is only for {fitting}" if fitting else f"does not apply to {args.model}"
            refuse({name: value}, reason)
    return options


def _write_predictions(args: Namespace, model: Model) -> None:
    options = _options_for(model._tabulate, args, model)
    reading = read_for(model, args.data, args)
    table = model._tabulate(reading.X, **options)
    ids = {} if reading.X.ids is None else {"id": reading.X.ids.tolist()}
    write_csv(ids | table.to_dict("list"), args.out)
    _note_agreement(model, reading, [table])


def _write_timelines(args: Namespace, model: Follower) -> None:
    options = _options_for(model._timeline, args, model)
    reading = read_for(model, args.data, args)
    X = reading.X
    row = check_row(args.row or 0, X, args.data)
    tables = [model._timeline(recording, **options) for recording in X]
    if args.plot is not None:
        task = task_of(model)
        y = task.read_labels(reading).targets(expected_by(model).classes)
        truth = y if y is None else y.to_list()[row] if reading.first_change else y[row]
        write_picture(task.draw(model, X[row], tables[row], truth), args.plot)
    write_tables(tables, X.ids, args.out)
    n_rows, plural = sum(map(len, tables)), task_of(model).rows
    what = plural.removesuffix("s") if n_rows == 1 else plural
    note(f"{n_rows:,} {what} in {X.lengths.sum():,} time steps.")
    _note_agreement(model, reading, tables)


def _note_agreement(model: Model, reading: Reading, tables: list[pd.DataFrame]) -> None:
    describe = task_of(model).describe_agreement
    if describe and reading.labels is not None and (message := describe(model, reading, tables)):
        note(message)
