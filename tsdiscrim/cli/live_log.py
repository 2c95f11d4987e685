"""Where a live run writes its rows: standard output, or a log that outlasts restarts."""

import codecs
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from tsdiscrim.cli.printing import write_rows
from tsdiscrim.support.atomic import is_stream
from tsdiscrim.support.locking import exclusive
from tsdiscrim.support.text import as_csv

_BLOCK_BYTES = 2**20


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
        if is_stream(path):
            write_rows([columns], file)
        else:
            file.write(_mend(path, as_csv([columns])))
            file.flush()
            _mark_of(path).touch()
        yield LiveLog(columns, file)


@contextmanager
def sparing_logs(path: Path | None) -> Iterator[None]:
    """Refuse to replace a live log, running or finished. Its rows cannot be made again."""
    if path is None or is_stream(path):
        yield
        return
    with exclusive(path):
        if path.exists() and _mark_of(path).exists():
            raise ValueError(f"{path} is the log of a live run; move it, or name another file.")
        _mark_of(path).unlink(missing_ok=True)  # left by a log that has been moved
        yield


def _mark_of(log: Path) -> Path:
    """Return the empty file beside a log that tells it from a timeline with the same columns."""
    return log.resolve().with_name(f".{log.resolve().name}.live")


def _mend(path: Path, header: bytes) -> bytes:
    """Check that a log has this header, and return what completes a last line that was torn."""
    with path.open("r+b") as file:
        first_line = file.readline(1000)
        if not first_line.endswith(b"\n") and header.startswith(first_line):
            return header[len(first_line) :]
        if first_line.rstrip() != header.rstrip():
            raise ValueError(
                f"{path} has other columns than this run's, {header.decode().rstrip()}; move it, "
                "or name another file."
            )
        n_quotes, block = 0, first_line
        for block in iter(partial(file.read, _BLOCK_BYTES), b""):
            n_quotes += block.count(b'"')
        _drop_torn_character(file)
    return b'"\n' if n_quotes % 2 else b"" if block.endswith(b"\n") else b"\n"


def _drop_torn_character(file: BinaryIO) -> None:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - 3, 0))
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    decoder.decode(file.read())
    file.truncate(size - len(decoder.getstate()[0]))
