"""``tsdiscrim predict MODEL - --timeline``: runs of labels from rows on standard input."""

import io
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterable
from contextlib import ExitStack

import pandas as pd

from tsdiscrim.classifiers import SlidingClassifier
from tsdiscrim.cli.arguments import file_options
from tsdiscrim.cli.inputs import expected_by
from tsdiscrim.cli.live_log import RunJoiner, open_log
from tsdiscrim.cli.printing import note
from tsdiscrim.cli.signals import InterruptibleLines
from tsdiscrim.reading.live_clock import LiveClock
from tsdiscrim.reading.live_rows import LiveRows, Row
from tsdiscrim.support.warning import NamesWarning, ReadingWarning, warn

_NAME = "Standard input"


def run_live(args: Namespace, model: SlidingClassifier) -> None:
    """Write each run as soon as it has ended."""
    stream, expected = model.stream(args.lag, args.smooth, args.novelty), expected_by(model)
    if isinstance(sys.stdin, io.TextIOWrapper):
        encoding = args.encoding or expected.layout.form.get("encoding", "utf-8")
        sys.stdin.reconfigure(encoding=encoding, errors="replace", newline=None)
    with InterruptibleLines(sys.stdin) as lines, ExitStack() as stack:
        try:
            rows = LiveRows(lines, file_options(args), expected)
        except ValueError as error:
            raise ValueError(f"{_NAME}: {error}") from error
        stack.callback(_report_skipped, rows)
        note(f"Reading standard input: {rows.describe()}.")
        steps: Iterable[tuple[Row, bool]] = ((row, False) for row in rows)
        if rows.time_heading is not None:
            steps = clock = LiveClock(rows, rows.time_heading, rows.skip)
            model.get_schema().check_rate(clock.rate)

        times = ["start_time", "end_time"] * bool(rows.time_heading is not None or args.rate)
        columns = ["start", "stop", "label", "probability", *["novelty"] * args.novelty, *times]
        columns = ["start", "label", "probability", *times[:1]] if args.now else columns
        log = stack.enter_context(open_log(args.out, columns))
        joiner, stamps = RunJoiner(args.min_probability), {}

        def write(stretches: pd.DataFrame) -> None:
            table = stream.take_changes() if args.now else stretches
            if len(table) and times:
                table["start_time"] = [stamps[step] for step in table["start"]]
                table["end_time"] = [
                    stamps[step - 1] for step in table.get("stop", table["start"] + 1)
                ]
            log.write(table.to_dict("records") if args.now else joiner.add(table))
            for stop in stretches["stop"][-1:] if len(stretches) else ():
                for step in [step for step in stamps if step < stop - model.window]:
                    del stamps[step]

        stream.take_changes() if args.now else None
        warnings.simplefilter("ignore", NamesWarning)  # the rows are in the model's order
        for step, (row, follows_gap) in enumerate(steps):
            if follows_gap:
                warn("Time has a gap, which no window will span.", ReadingWarning)
                write(stream.mark_gap())
                log.write(joiner.end())
            stamps[step] = step / args.rate if row.stamp is None and args.rate else row.stamp
            write(stream.push(row.samples))
        write(stream.close())
        log.write(joiner.end())


def _report_skipped(rows: LiveRows) -> None:
    if rows.n_skipped:
        lines = "1 line was" if rows.n_skipped == 1 else f"{rows.n_skipped} lines were"
        note(f"{lines} torn or garbled, and skipped; the first was line {rows.first_skipped}.")
