"""The commands and their options."""

import argparse
import ast
import re
from collections.abc import Callable
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, NoReturn

from tsdiscrim._version import __version__
from tsdiscrim.evaluation.models import COMPARED_MODELS, DEFAULT_MODEL, MODELS
from tsdiscrim.reading.options import FORMATS, KINDS, TIME_UNIT_NAMES, FileOptions
from tsdiscrim.support.text import NUMBER, printable

_FLAG: dict[str, Any] = {"action": "store_true", "default": None}
_SERIES_FILE = "series, as a file or a folder"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # A later option must not break a script that abbreviated an earlier one.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {printable(message)} (see --help)\n")


def make_parser() -> argparse.ArgumentParser:
    """Describe the whole command line."""
    parser = _Parser(
        prog="tsdiscrim",
        description="Find classes, events, alarms or numbers in time series, by their words.",
    )
    parser.add_argument("--version", action="version", version=f"tsdiscrim {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_arguments in (
        ("inspect", "show how a file or a folder is read, or describe a model file", _inspect),
        ("evaluate", "measure models on archive datasets or on your own files", _evaluate),
        ("compare", "rank the models in result files, and test their differences", _compare),
        ("fit", "learn classes, numbers or normal running, and save the model", _fit),
        ("predict", "give labels, alarms or numbers by a saved model", _predict),
        ("adapt", "teach a saved model a new person or class, or that a log was normal", _adapt),
        ("explain", "show which part of one series decided its label or number", _explain),
        ("export", "write a saved model as C for a microcontroller", _export),
    ):
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        add_arguments(command)
        if name != "compare":
            _add_file_options(command)
    return parser


def file_options(args: argparse.Namespace) -> FileOptions:
    """Return the options that say how to read a file."""
    given = {field.name: getattr(args, field.name) for field in fields(FileOptions)}
    for name in ("ignore_columns", "keep_columns", "missing"):
        given[name] = tuple(given[name])
    given["rename_labels"] = dict(args.rename_labels)
    return FileOptions(**given)


def given_file_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return those options for reading a file that the user gave."""
    options, usual = asdict(file_options(args)), asdict(FileOptions())
    return {name: value for name, value in options.items() if value != usual[name]}


def sliding_options(args: argparse.Namespace) -> dict[str, int | None] | None:
    """Return the window and the step, if the model is to slide."""
    if args.window is None and args.step is not None:
        raise ValueError("--step needs --window.")
    return None if args.window is None else {"window": args.window, "step": args.step}


def _inspect(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("data", type=Path, help=f"{_SERIES_FILE}; or a model file")
    add("--model", choices=MODELS, metavar="NAME", help="read it as `fit --model` would")
    add("--window", type=_at_least(1), metavar="N", help="read it as `fit --window` would")
    add("--sound", **_FLAG, help="read it as `fit --sound` would")
    add("--plot", type=Path, metavar="PNG", help="draw a few series (needs the plot extra)")


def _evaluate(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("names", nargs="*", metavar="NAME", help="archive datasets, or files that list them")
    add("--list", type=Path, action="append", default=[], metavar="FILE", help="a file of names")
    add("--all", action="store_true", help="every dataset in --data-dir, or in the UCR archive")
    add(
        "--data-dir",
        type=Path,
        metavar="DIR",
        help="an archive folder (default: bundled or download)",
    )
    add("--train", type=Path, metavar="FILE", help=f"your own labelled {_SERIES_FILE}")
    add("--test", type=Path, metavar="FILE", help="series to test on (default: 5 folds of --train)")
    add("--test-label-file", metavar="FILE", help="the labels of --test, if they are kept apart")
    add(
        "--model",
        type=_any_model,
        action="append",
        metavar="NAME",
        help=f"one of {', '.join(MODELS)}; or package.module:Class, for any estimator of "
        f"scikit-learn, sktime or aeon; repeatable (default: {', '.join(COMPARED_MODELS)})",
    )
    _add_fit_options(command)
    add("--resamples", type=_at_least(1), default=1, metavar="N", help="run resamples 0 to N-1")
    add("--out", type=Path, metavar="CSV", help="save each result here, and resume from it")
    add("--mistakes", type=Path, metavar="CSV", help="list what was predicted wrong, surest first")
    add("--plot", type=Path, metavar="PNG", help="draw one model's results (needs the plot extra)")
    _add_report_option(command)
    add("--export", type=Path, metavar="DIR", help="write tables in tsml-eval's layout")
    add("--scheduler", metavar="ADDRESS", help="spread the runs over this Dask cluster")


def _compare(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("results", type=Path, nargs="+", metavar="FILE", help="result files from `evaluate --out`")
    add("--published", type=Path, metavar="DIR", help="tables in tsml-eval's layout, to rank too")
    add("--plot", type=Path, metavar="PNG", help="draw the critical-difference diagram")
    add("--scatter", nargs=2, metavar="MODEL", help="with --plot: draw these two instead")
    _add_report_option(command)


def _add_report_option(command: argparse.ArgumentParser) -> None:
    summary = "write a report as one page (needs the plot extra)"
    command.add_argument("--report", type=Path, metavar="HTML", help=summary)


def _fit(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "data",
        type=Path,
        help=f"{_SERIES_FILE}, with labels or numbers; for a detector, normal running",
    )
    command.add_argument("--out", type=Path, required=True, metavar="NPZ", help="the model file")
    summary = f"one of {', '.join(MODELS)} (default: {DEFAULT_MODEL})"
    command.add_argument(
        "--model", choices=MODELS, default=DEFAULT_MODEL, metavar="NAME", help=summary
    )
    _add_fit_options(command)


def _predict(command: argparse.ArgumentParser) -> None:
    _add_model_and_data(command, "; or - for live rows on standard input")
    command.add_argument("--out", type=Path, metavar="CSV", help="(default: standard output)")
    command.add_argument("--proba", **_FLAG, help="add each class's probability")
    add = command.add_argument
    add("--novelty", **_FLAG, help="add how unusual each series is, from 0 to 1")
    add(
        "--timeline",
        action=argparse.BooleanOptionalAction,
        help="answer along each recording (default: for alarms, for numbers with a window, and if "
        "labels changed within training recordings)",
    )
    add("--now", **_FLAG, help="for -: write each change as it starts")
    add("--lag", type=_at_least(0), metavar="N", help="for -: the steps until a label is final")
    add(
        "--no-smooth",
        action="store_false",
        default=None,
        dest="smooth",
        help="label each stretch on its own",
    )
    add("--min-probability", type=float, metavar="P", help="leave a less sure run without a label")
    add("--min-duration", type=_at_least(0), metavar="N", help="join runs of fewer time steps")
    add(
        "--plot",
        type=Path,
        metavar="PNG",
        help="draw the timeline or the alarms (needs the plot extra)",
    )
    add("--row", type=_at_least(0), metavar="N", help="which recording to draw, counted from 0")
    _add_jobs_option(command)


def _adapt(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("model", type=Path, help="a word-ridge or word-detector from `tsdiscrim fit` or `adapt`")
    add("data", type=Path, help=f"a few labelled {_SERIES_FILE}; or normal running")
    add("--out", type=Path, required=True, metavar="NPZ", help="the new model file")


def _explain(command: argparse.ArgumentParser) -> None:
    _add_model_and_data(command)
    add = command.add_argument
    add("--row", type=_at_least(0), default=0, metavar="N", help="which series, counted from 0")
    add("--label", help="the class to explain (default: the predicted one)")
    add("--versus", metavar="LABEL", help="explain the margin over this class")
    add("--start", type=_moment, metavar="AT", help="with a window: the first step, or its time")
    add(
        "--stop",
        type=_moment,
        metavar="AT",
        help="the step after the last; 40.0 or a date is a time",
    )
    add("--words", action="store_true", help="list the strongest words too")
    add("--out", type=Path, metavar="PNG", help="draw a picture (needs the plot extra)")


def _export(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("model", type=Path, help="a word-ridge, discriminative-vsm or word-detector model file")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for NAME.h and NAME.c")
    add("--name", default="model", help="of the files and the functions (default: model)")
    add(
        "--length",
        type=_at_least(1),
        metavar="N",
        help="the most points in a series (default: the window, or the longest in training)",
    )
    add("--max-flash", type=_positive, metavar="KB", help="keep what counts most within so many kB")
    add(
        "--count-size",
        type=_sizes,
        nargs="+",
        action="extend",
        default=[],
        dest="count_sizes",
        metavar="SIZE",
        help="one count of the sensor in the training data's units, or one for each channel "
        "(default: 1)",
    )
    add(
        "--format",
        choices=("c", "arduino"),
        default="c",
        help="two files of C, or an Arduino library with an example (default: c)",
    )
    add("--check", type=Path, metavar="DATA", help="compile it, and compare with Python on these")


def _add_model_and_data(command: argparse.ArgumentParser, more: str = "") -> None:
    command.add_argument("model", type=Path, help="a model file from `tsdiscrim fit`")
    command.add_argument("data", type=Path, help=f"{_SERIES_FILE}, with or without labels{more}")


def _add_fit_options(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        dest="settings",
        metavar="PARAM=VALUE",
        help="a parameter, such as n_views=512, for each model that has it; repeatable",
    )
    command.add_argument(
        "--background",
        action="append",
        default=[],
        metavar="LABEL",
        help="a detector's normal running; in evaluate --window, what is no event, such as rest",
    )
    command.add_argument(
        "--limit",
        type=_limit,
        action="append",
        default=[],
        dest="limits",
        metavar="CHANNEL=LOW:HIGH",
        help="a detector's limits on a channel, such as temp=:80 or flow=5:30; repeatable",
    )
    command.add_argument("--seed", type=_at_least(0), default=0, metavar="N", help="(default: 0)")
    command.add_argument(
        "--sound", action="store_true", help="learn from mel bands, as speech and vibration need"
    )
    for option, summary in (
        ("--window", "learn from windows of so many points, which slide along each recording"),
        ("--step", "the points from one window to the next (default: half a window)"),
    ):
        command.add_argument(option, type=_at_least(1), metavar="N", help=summary)
    _add_jobs_option(command)


def _add_jobs_option(command: argparse.ArgumentParser) -> None:
    summary = "threads; -1 uses every core (default: 1)"
    command.add_argument("--jobs", type=int, default=1, metavar="N", help=summary)


def _add_file_options(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group(
        "reading files",
        f"The formats are {FORMATS}. COLUMN is a heading, or a position from 0. "
        "A model remembers these options.",
    )
    add = group.add_argument
    add(
        "--layout",
        choices=KINDS,
        help="a row is a series, a step of one of several, or of the only one",
    )
    add("--pattern", help='the paths within a folder, such as "{group}/{label}_*.csv"')
    add("--label-column", metavar="COLUMN", help="the labels")
    add("--no-labels", action="store_false", dest="labelled", default=None, help="there are none")
    add("--id-column", metavar="COLUMN", help="the series' ids")
    add("--time-column", metavar="COLUMN", help="the times of a long table, with a row for each")
    add("--group-column", metavar="COLUMN", help="the subjects or recordings to hold out together")
    add("--channel-column", metavar="COLUMN", help="the tags, in a table of tag, time and value")
    for name, summary in (
        ("ignore", "one to leave out"),
        ("keep", "a channel that looks like a clock"),
    ):
        add(
            f"--{name}-column",
            action="append",
            default=[],
            dest=f"{name}_columns",
            metavar="COLUMN",
            help=f"{summary}; repeatable",
        )
    add("--captures", action="store_true", help="empty lines part a log into series")
    add(
        "--rate",
        type=_positive,
        metavar="HZ",
        help="the sampling rate, if no clock says; with --sound, to resample WAV files to",
    )
    add("--resample", type=_positive, metavar="HZ", help="bring all series to this rate")
    add(
        "--label-file",
        metavar="FILE",
        help="a list of labels, a table of files or intervals, or an Audacity track",
    )
    add("--skip-rows", type=_at_least(0), metavar="N", help="leave out the first N lines")
    add(
        "--time-format",
        metavar="FORMAT",
        help="of the clock's dates, such as '%%d.%%m.%%Y %%H:%%M'",
    )
    add("--time-unit", choices=TIME_UNIT_NAMES, help="of a clock or of intervals that are numbers")
    add(
        "--missing",
        action="append",
        default=[],
        metavar="WORD",
        help="a word or number that means no value; repeatable",
    )
    add(
        "--rename-label",
        type=_renaming,
        action="append",
        default=[],
        dest="rename_labels",
        metavar="OLD=NEW",
        help="repeatable",
    )
    add("--array", metavar="NAME", help="the series in an .npz or .mat file (default: X)")
    add("--sheet", metavar="NAME", help="the sheet of a workbook that has several")
    add("--header", action=argparse.BooleanOptionalAction, help="whether there are headings")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    add("--encoding", metavar="NAME", help="such as cp1252 (default: utf-8)")


def _at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"must be a whole number from {least}, not {text!r}")
        return int(text)

    return whole_number


def _any_model(text: str) -> str:
    if text not in MODELS and not re.fullmatch(r"\w+(\.\w+)*:\w+", text):
        raise argparse.ArgumentTypeError(
            f"invalid choice: {text!r} (choose from {', '.join(MODELS)}, or package.module:Class)"
        )
    return text


def _moment(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _positive(text: str) -> float:
    if not NUMBER.fullmatch(text) or not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError(f"must be a number above 0, not {text!r}")
    return float(text)


def _sizes(text: str) -> list[float]:
    return [_positive(part.strip()) for part in text.split(",")]


def _renaming(text: str) -> tuple[str, str]:
    old, _, new = text.rpartition("=")
    if not old or not new:
        raise argparse.ArgumentTypeError(f"expected OLD=NEW, not {text!r}")
    return old, new


def _limit(text: str) -> tuple[str, tuple[float | None, float | None]]:
    channel, _, ends = text.rpartition("=")
    parts = [part.strip() for part in ends.split(":")]
    are_numbers = all(NUMBER.fullmatch(part) or part in ("", "inf", "-inf") for part in parts)
    if not (channel and len(parts) == 2 and any(parts) and are_numbers):
        raise argparse.ArgumentTypeError(
            f"expected CHANNEL=LOW:HIGH, such as temp=:80 or flow=5.5:30, not {text!r}"
        )
    low, high = (float(part) if part else None for part in parts)
    return channel.strip(), (low, high)


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not name:
        raise argparse.ArgumentTypeError(f"expected PARAM=VALUE, not {text!r}")
    try:
        is_boolean = value.lower() in ("true", "false")
        return name, ast.literal_eval(value.capitalize() if is_boolean else value)
    except (ValueError, SyntaxError):
        return name, value
