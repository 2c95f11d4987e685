"""Where a live run writes its rows: standard output, or a log that outlasts restarts."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from tsdiscrim.cli.printing import write_rows
from tsdiscrim.storing.atomic import is_stream
from tsdiscrim.storing.locking import exclusive
from tsdiscrim.support.text import as_csv


class LiveLog:
    """Rows of CSV under one header, each flushed as it is written."""

    def __init__(self, columns: Sequence[str], file: BinaryIO | None) -> None:
        self._columns, self._file = columns, file

    def write(self, rows: Sequence[dict[Any, Any]]) -> None:
        """Add rows, given by their columns' names."""
        if rows:
            write_rows(([row[name] for name in self._columns] for row in rows), self._file)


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


class RunJoiner:
    """Joins a stream's final stretches into runs of one label."""

    def __init__(self, min_probability: float | None) -> None:
        self._min_probability = min_probability or 0
        self._run: dict[Any, Any] | None = None

    def add(self, stretches: pd.DataFrame, breaks: Collection[int] = ()) -> list[dict[Any, Any]]:
        """Return the runs that have ended. None goes on over a step in `breaks`."""
        ended = []
        for stretch in stretches.to_dict("records") if len(stretches) else ():
            run = self._run
            if run is None or run["label"] != stretch["label"] or stretch["start"] in breaks:
                ended += self.end()
                self._run = stretch
                continue
            share = (stretch["stop"] - stretch["start"]) / (stretch["stop"] - run["start"])
            for name in run.keys() & {"probability", "novelty"}:
                run[name] += share * (stretch[name] - run[name])
            run |= {name: stretch[name] for name in run.keys() & {"stop", "end_time"}}
        return ended

    def end(self) -> list[dict[Any, Any]]:
        """Return the open run, if there is one."""
        run, self._run = self._run, None
        if run is not None and run["probability"] < self._min_probability:
            run["label"] = None
        return [] if run is None else [run]
