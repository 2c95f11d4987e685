"""``tsdiscrim predict MODEL - --timeline``: runs of labels from rows on standard input."""

import io
import sys
import warnings
from argparse import Namespace
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any, BinaryIO

import pandas as pd

from tsdiscrim.classifiers import SlidingClassifier
from tsdiscrim.cli.arguments import file_options
from tsdiscrim.cli.inputs import expected_by
from tsdiscrim.cli.printing import note, write_rows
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

        file = None if args.out is None else stack.enter_context(args.out.open("wb"))
        writer = _RunWriter(args, rows.time_heading is not None, file)
        warnings.simplefilter("ignore", NamesWarning)  # the rows are in the model's order
        for row, follows_gap in steps:
            if follows_gap:
                warn("Time has a gap, which no window will span.", ReadingWarning)
                writer.add(stream.mark_gap())
                writer.end_run()
            writer.remember(row.stamp)
            writer.add(stream.push(row.samples))
        writer.add(stream.close())
        writer.end_run()


def _report_skipped(rows: LiveRows) -> None:
    if rows.n_skipped:
        lines = "1 line was" if rows.n_skipped == 1 else f"{rows.n_skipped} lines were"
        note(f"{lines} torn or garbled, and skipped; the first was line {rows.first_skipped}.")


class _RunWriter:
    """Joins final stretches into runs, and writes each run when another begins."""

    def __init__(self, args: Namespace, has_clock: bool, file: BinaryIO | None) -> None:
        self._min_probability, self._rate = args.min_probability or 0, args.rate
        self._means = ["probability", *["novelty"] * args.novelty]
        self._has_clock, self._file = has_clock, file
        self._stamps: deque[str | None] = deque()  # of the steps that are not yet final
        self._run: dict[str, Any] | None = None
        times = ["start_time", "end_time"] * bool(has_clock or args.rate)
        self._columns = ["start", "stop", "label", *self._means, *times]
        write_rows([self._columns], file)

    def remember(self, stamp: str | None) -> None:
        self._stamps.append(stamp)

    def add(self, stretches: pd.DataFrame) -> None:
        for stretch in stretches.to_dict("records") if len(stretches) else ():
            size = stretch["stop"] - stretch["start"]
            stamps = [self._stamps.popleft() for _ in range(size)]
            if self._run is not None and self._run["label"] != stretch["label"]:
                self.end_run()
            if self._run is None:
                self._run = stretch | dict.fromkeys(self._means, 0.0) | {"start_time": stamps[0]}
            self._run |= {"stop": stretch["stop"], "end_time": stamps[-1]}
            for name in self._means:
                self._run[name] += stretch[name] * size

    def end_run(self) -> None:
        run, self._run = self._run, None
        if run is None:
            return
        for name in self._means:
            run[name] /= run["stop"] - run["start"]
        if run["probability"] < self._min_probability:
            run["label"] = None
        if self._rate and not self._has_clock:
            run["start_time"] = run["start"] / self._rate
            run["end_time"] = (run["stop"] - 1) / self._rate
        write_rows([[run[name] for name in self._columns]], self._file)
