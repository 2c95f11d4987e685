"""``tsdiscrim predict MODEL -``: answers from rows on standard input, as they arrive."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from tsdiscrim.cli.arguments import file_options
from tsdiscrim.cli.inputs import expected_by
from tsdiscrim.cli.live_log import RunJoiner, open_log
from tsdiscrim.cli.printing import note
from tsdiscrim.cli.signals import InterruptibleLines
from tsdiscrim.reading.live_rows import LiveRows
from tsdiscrim.support.question import naming

Rows = list[dict[Any, Any]]


def label_live(args: Namespace, model: Any) -> None:
    """Write each run as soon as it has ended, or with --now each change as it starts."""
    stream = model.stream(args.lag, args.smooth, args.novelty)
    joiner = RunJoiner(args.min_probability)
    if args.now:
        stream.keep_changes()
        follow(
            args, model, stream, ["start", "label", "probability"], lambda _: stream.take_changes()
        )
        return
    columns = ["start", "stop", "label", "probability", *["novelty"] * args.novelty]
    follow(args, model, stream, columns, lambda table: joiner.add(table, stream.gaps), joiner.end)


def as_records(table: pd.DataFrame) -> Rows:
    """Return a table's rows, with None where a cell is empty."""
    return table.astype(object).where(table.notna(), None).to_dict("records") if len(table) else []


def follow(
    args: Namespace,
    model: Any,
    stream: Any,
    columns: list[str],
    as_rows: Callable[[pd.DataFrame], Rows],
    last_rows: Callable[[], Rows] = list,
) -> None:
    """Push the rows of standard input into a stream, and log what comes of them."""
    with _live_rows(args, model) as rows:
        times = ["start_time", "end_time"][: 1 + ("stop" in columns)] if rows.has_times else []
        with open_log(args.out, columns + times) as log:
            try:
                for samples in rows:
                    log.write(as_rows(stream.push(samples)))
                log.write(as_rows(stream.close()))
            finally:
                log.write(last_rows())


@contextmanager
def _live_rows(args: Namespace, model: Any) -> Iterator[LiveRows]:
    expected = expected_by(model)
    encoding = args.encoding or expected.layout.form.get("encoding", "utf-8")
    with InterruptibleLines(sys.stdin.buffer, encoding) as blocks, naming("Standard input"):
        rows = LiveRows(blocks, file_options(args), expected)
        note(f"Reading standard input: {rows.describe()}.")
        try:
            yield rows
        finally:
            if rows.n_skipped:
                lines = "1 line was" if rows.n_skipped == 1 else f"{rows.n_skipped} lines were"
                note(
                    f"{lines} torn or garbled, and skipped; "
                    f"the first was line {rows.first_skipped}."
                )
