"""``tsdiscrim predict MODEL -``: answers from rows on standard input, as they arrive."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from tsdiscrim.cli.arguments import file_options, given_file_options
from tsdiscrim.cli.live_log import open_log
from tsdiscrim.cli.options import refuse
from tsdiscrim.cli.printing import note
from tsdiscrim.cli.signals import InterruptibleLines
from tsdiscrim.reading.live_rows import LiveRows
from tsdiscrim.reading.options import RECORDING
from tsdiscrim.streaming.stream import Stream
from tsdiscrim.support.question import naming
from tsdiscrim.tasks.protocols import Follower
from tsdiscrim.tasks.table import expected_by

_OF_FILES = ("label_file", "pattern", "array", "sheet", "captures", "id_column", "group_column")


def follow(args: Namespace, model: Follower, stream: Stream) -> None:
    """Push the rows of standard input into a stream, and log what comes of them."""
    options = given_file_options(args)
    if args.resample is not None and expected_by(model).sound:
        raise ValueError("Sound is brought to the model's rate; state the stream's by --rate.")
    if options.pop("layout", RECORDING) != RECORDING:
        raise ValueError("Standard input is one recording, with a row for each time step.")
    refuse({name: options[name] for name in _OF_FILES if name in options}, "needs a file, not -")
    if stream.lag:
        note(f"An answer may wait for {stream.lag} later time steps.")
    with _live_rows(args, model) as rows:
        columns = list(stream._tracker.no_rows())
        if rows.has_times:
            columns += ["start_time", "end_time"] if "stop" in columns else ["start_time"]
        with open_log(args.out, columns) as log:
            try:
                for samples in rows:
                    log.write(stream.push(samples))
            except ValueError:  # what came before the refused rows still gets its answer
                log.write(stream.close())
                raise
            log.write(stream.close())


@contextmanager
def _live_rows(args: Namespace, model: Follower) -> Iterator[LiveRows]:
    expected = expected_by(model)
    encoding = args.encoding or expected.layout.form.get("encoding", "utf-8")
    with InterruptibleLines(sys.stdin.buffer, encoding) as blocks, naming("Standard input"):
        rows = LiveRows(blocks, file_options(args), expected)
        note(f"Reading standard input: {rows.describe()}.")
        try:
            yield rows
        finally:
            if rows.skips.count:
                lines = "1 line was" if rows.skips.count == 1 else f"{rows.skips.count} lines were"
                note(
                    f"{lines} torn or garbled, and skipped; the first was line {rows.skips.first}."
                )
