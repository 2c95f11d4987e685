"""``tsdiscrim inspect``."""

import shlex
from argparse import Namespace
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tsdiscrim.cli.arguments import given_file_options
from tsdiscrim.cli.inputs import expected_for_training
from tsdiscrim.cli.options import given_options, refuse
from tsdiscrim.cli.outputs import MODEL, PICTURE, check_kind, check_outputs, is_of_kind
from tsdiscrim.cli.printing import print_lines, print_table, write_picture
from tsdiscrim.cli.remedies import Remedy, find_remedy, merge
from tsdiscrim.evaluation.models import DEFAULT_MODEL
from tsdiscrim.reading.layout import ROW_MEANINGS, Expected, Layout
from tsdiscrim.reading.options import WIDE, FileOptions
from tsdiscrim.reading.reading import Reading
from tsdiscrim.reading.series_file import read_file
from tsdiscrim.reading.table import Table
from tsdiscrim.storing.model_file import load_model
from tsdiscrim.support.question import Answer, as_flags, naming
from tsdiscrim.support.text import describe_error, listed, printable
from tsdiscrim.tasks.protocols import Model
from tsdiscrim.tasks.table import expected_by, task_named

_MOST_ROWS = 40
_OF_FIT = ("model", "window", "sound")


def run(args: Namespace) -> int:
    """Print how a file or a folder is read and what it holds; or else what is in the way."""
    check_outputs([args.plot], [args.data, args.label_file], args.pattern)
    check_kind(args.plot, PICTURE)
    if is_of_kind(args.data, MODEL):
        given = given_options(args, [*_OF_FIT, "plot"]) | given_file_options(args)
        refuse(given, f"is for series, and {args.data} is a model file")
        _print_model(args.data)
        return 0
    task = task_named(args.model or DEFAULT_MODEL)
    expected = replace(expected_for_training(args, task), opened={})

    def read(more: Answer) -> Reading:
        options = FileOptions(**merge(given_file_options(args), more))
        reading = read_file(args.data, options, expected)
        if args.model is not None:
            with naming(args.data):
                (reading := task.read_labels(reading)).targets()
        return reading

    try:
        reading = read({})
    except ValueError as error:
        _print_remedy(args, find_remedy(error, read), expected)
        return 0
    _say(f"{args.data}: {reading.describe()}")
    _print_layout(reading.layout)
    _print_contents(reading)
    if not reading.has_numbers:
        _print_classes(reading)
    if task.needs_labels:
        _print_needs(reading, args)
    if args.plot is not None:
        from tsdiscrim.cli.overview_plot import plot_overview

        write_picture(plot_overview(reading), args.plot)
    return 0


def _print_needs(reading: Reading, args: Namespace) -> None:
    if reading.labels is None:
        _say(
            "\nTo fit classes or numbers, it needs labels: --label-column, --label-file or "
            "--pattern. Alarms need none: --model word-detector."
        )
    elif reading.first_change and args.window is None:
        _say("\nIts labels change within recordings or leave gaps, so fit needs --window.")
    elif reading.layout.kind == WIDE and args.model is None and args.layout is None:
        _say("\nA detector may read it otherwise; to see how, add --model word-detector.")


def _say(text: str) -> None:
    print("\n" * text.startswith("\n") + printable(text.lstrip("\n")))


def _print_model(path: Path) -> None:
    model: Model = load_model(path)
    schema = model._fitted_schema()
    kinds = " around ".join(type(layer).__name__ for layer in model._layers())
    parameters = [
        f"{name}={value!r}"
        for layer in model._layers()
        for name, value in layer._fitted_arguments().items()
        if not name.startswith("estimator")
    ]
    names = f" ({listed(schema.names.channels)})" if schema.names.channels else ""
    lines = [
        f"{path}: a model file, of {kinds}",
        f"Parameters: {', '.join(parameters)}",
        f"Channels: {schema.n_channels}{names}",
        f"Rate: {schema.rate or 'unknown'}",
    ]
    if options := expected_by(model).layout.form:
        lines.append(f"Read with: {shlex.join(as_flags(options))}")
    print_lines([*lines, *model._describe()])


def _print_layout(layout: Layout) -> None:
    if layout.kind is None or layout.width is None:
        return
    _say(f"\nLayout: {layout.kind}, so {ROW_MEANINGS[layout.kind]}; {layout.reasons['kind']}.")

    def row(column: int, role: str, reason: str) -> tuple[Any, ...]:
        return column, "".join(layout.headings[column:][:1]), role, reason

    columns = {role: at for role, at in layout.columns.items() if isinstance(at, int)}
    rows = [row(at, role, layout.reasons[role]) for role, at in columns.items()]
    rows += [row(int(at), "left out", layout.reasons[str(at)]) for at in layout.ignored]
    if layout.kind == WIDE or len(layout.samples) > _MOST_ROWS:
        role = f"the first of {len(layout.samples)} columns of samples"
        rows.append(row(layout.samples[0], role, "they have no other role"))
    else:
        reasons = defaultdict(lambda: "it holds numbers, and has no other role", layout.reasons)
        rows += [row(at, "channel", reasons[str(at)]) for at in layout.samples]
    print_table(("column", "heading", "role", "reason"), sorted(rows), n_left=4)


def _print_contents(reading: Reading) -> None:
    X = reading.X
    lengths, n_channels = X.lengths, X.n_channels
    seconds = f", {lengths.sum() / X.rate:,.1f} s in all" if X.rate else ""
    names = range(len(X)) if X.ids is None else X.ids
    gaps = [f"{name}: step {at}" for n, name in enumerate(names) for at in X._clock(n).breaks]
    missing = np.sum([np.isnan(series).sum(axis=1) for series in X.values], axis=0)
    channels = X.channels or range(n_channels)
    by_channel = [f"{name}: {n:,}" for name, n in zip(channels, missing, strict=True) if n]
    print()
    _say(f"Recordings: {len(lengths):,}")
    _say(f"Channels: {n_channels}")
    is_uneven = X._clock(0).mean_rate is not None
    no_rate = "uneven; --resample gives one" if is_uneven else "unknown; --rate states it"
    _say(f"Rate: {reading.layout.rate or no_rate}")
    median = f"median {np.median(lengths):,.0f}"
    _say(f"Lengths: {lengths.min():,} to {lengths.max():,}, {median}{seconds}")
    _say(f"Gaps and restarts: {len(gaps)}" + (f", before {listed(gaps, 5)}" if gaps else ""))
    _say(
        f"Missing values: {np.sum(missing):,}"
        + (f", in {listed(by_channel)}" if by_channel else "")
    )


def _print_classes(reading: Reading) -> None:
    """Print the series, time steps and groups of each class, and the series of each group."""
    groups = [] if reading.X.groups is None else reading.X.groups.tolist()
    labels = reading.steps
    series, steps = Counter[str](), Counter[str]()
    class_groups = defaultdict(set)
    group_classes = defaultdict(set)
    for number, codes in enumerate(labels.codes):
        for code, count in zip(*np.unique(codes, return_counts=True), strict=True):
            label = "(no label)" if code < 0 else labels.labels[code]
            series[label] += 1
            steps[label] += count
            if groups and code >= 0:
                class_groups[label].add(groups[number])
                group_classes[groups[number]].add(label)
    if reading.labels is not None:
        rows = [(c, series[c], steps[c], len(class_groups[c]) or "-") for c in sorted(series)]
        _print_some(("class", "series", "time steps", "groups"), rows)
    sizes = sorted(Counter(groups or ()).items())
    _print_some(("group", "series", "classes"), [(g, n, len(group_classes[g])) for g, n in sizes])


def _print_some(header: tuple[str, ...], rows: list[Any]) -> None:
    if rows:
        print()
        print_table(header, rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        print(f"and {len(rows) - _MOST_ROWS:,} more")


def _print_remedy(args: Namespace, remedy: Remedy, expected: Expected) -> None:
    """Print each doubt with its answers; then the whole command, or else the true obstacle."""
    outcome = remedy.outcome
    if isinstance(outcome, ValueError):
        _say(f"It cannot be read: {describe_error(outcome)}")
    else:
        _say("It needs options.")
    _print_first_cells(expected.opened or {})
    if remedy.questions and isinstance(outcome, ValueError):
        _say("\nThat obstacle came after the likeliest answer to each of these doubts.")
    for question in remedy.questions:
        likeliest, *others = (shlex.join(as_flags(answer)) for answer in question.answers)
        _say(f"\n{question.doubt}.")
        _say(f"  Likeliest: {likeliest}")
        for other in others:
            _say(f"  Or else:   {other}")
    if isinstance(outcome, Reading):
        options = merge(given_file_options(args), remedy.options) | given_options(args, _OF_FIT)
        _say("\nThis command reads it:")
        _say(f"  {shlex.join(['tsdiscrim', 'inspect', str(args.data), *as_flags(options)])}")
        _say(f"      {outcome.describe()}")


def _print_first_cells(opened: dict[Any, Any]) -> None:
    """Show how the file begins, or of a folder the last that was opened."""
    for (path, *_), table in list(opened.items())[-1:]:
        if isinstance(table, Table):
            _say(f"\nThe columns of {path}:")
            columns = range(min(table.width, _MOST_ROWS))
            headings = [*table.headings, *[""] * _MOST_ROWS]
            rows = [(at, headings[at], ", ".join(table.first_cells(at)[:4])) for at in columns]
            print_table(("column", "heading", "first cells"), rows, n_left=3)
