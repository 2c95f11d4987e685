"""Where a live run writes its rows: standard output, or a log that outlasts restarts."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from tsdiscrim.cli.printing import write_rows
from tsdiscrim.storing.atomic import is_stream
from tsdiscrim.storing.locking import exclusive
from tsdiscrim.support.text import as_csv


class LiveLog:
    """Rows of CSV under one header, each flushed as it is written."""

    def __init__(self, columns: Sequence[str], file: BinaryIO | None) -> None:
        self._columns, self._file = columns, file

    def write(self, table: pd.DataFrame) -> None:
        """Add the rows of a table."""
        if len(table):
            cells = table[self._columns].astype(object)
            write_rows(cells.where(cells.notna(), None).to_numpy(), self._file)


@contextmanager
def open_log(path: Path | None, columns: Sequence[str]) -> Iterator[LiveLog]:
    """Go on with the log in a file, or begin one. No other command may write it meanwhile."""
    if path is None:
        write_rows([columns], None)
        yield LiveLog(columns, None)
        return
    with exclusive(path), path.open("ab") as file:
        if is_stream(path) or file.tell() == 0:
            write_rows([columns], file)
        else:
            file.write(_mend(path, as_csv([columns])))
        yield LiveLog(columns, file)


def _mend(path: Path, header: bytes) -> bytes:
    """Check that a log has this header, and return what ends a last line that was cut short."""
    with path.open("rb") as file:
        if file.readline(1000).rstrip() != header.rstrip():
            raise ValueError(
                f"{path} has other columns than this run's, {header.decode().rstrip()}; move it, "
                "or name another file."
            )
        file.seek(-1, os.SEEK_END)
        return b"" if file.read() == b"\n" else b"\n"
