"""The results file: a CSV row for each run, saved as the run ends."""

import csv
import io
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, fields, replace
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from tsdiscrim._version import __version__
from tsdiscrim.evaluation.models import MODELS
from tsdiscrim.support.atomic import atomic_write
from tsdiscrim.support.text import as_csv, unescape_cell
from tsdiscrim.support.warning import TsdiscrimWarning, warn

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Result:
    """One model on one resample of one dataset. A failed run has an `error` and no figures."""

    dataset: str
    model: str
    resample: int
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    log_loss: float | None = None
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    parameters: str = ""
    seed: int = 0
    version: str = ""
    data_hash: str = ""
    key: str = ""
    error: str = ""
    format: int = FORMAT_VERSION
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None

    @property
    def is_finished(self) -> bool:
        """Whether the run has all its figures."""
        of_classes = self.accuracy, self.balanced_accuracy, self.log_loss
        return not self.error and (None not in of_classes or self.rmse is not None)

    @property
    def settings(self) -> tuple[str, int, str]:
        """What the runs of one model must share, to stand in one table."""
        return self.parameters, self.seed - self.resample, self.version

    def replaces(self, old: "Result") -> bool:
        """Return whether an older result is an unfinished try at the same run."""
        run = attrgetter("dataset", "model", "resample", "parameters", "seed")
        return not old.is_finished and run(old) == run(self)


COLUMNS = [field.name for field in fields(Result)]
_VERSION_1_COLUMNS = COLUMNS[: COLUMNS.index("format") + 1]
RANKED = ("accuracy", "rmse")
"""The figures by which classifiers and regressors are compared."""
_PARSERS = [field.type if field.type in (int, str) else float for field in fields(Result)]


_SEPARATORS = ",;\t"


class _Line(NamedTuple):
    """A line as it stands in the file, and its result, unless it is the header or a user's note."""

    text: str
    result: Result | None = None


class ResultsFile:
    """The results so far, kept in step with a file if there is one.

    The file's lines stay as they are, with any notes; only a failure or a line cut short may go.
    """

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self._path = None if path is None else Path(path)
        self._separator, self._lines = (
            _read(self._path) if self._path and self._path.is_file() else _blank()
        )
        self._by_key = {result.key: result for result in self.results}
        self._rewrite()

    @property
    def results(self) -> list[Result]:
        """All results, in the order of the file."""
        return [line.result for line in self._lines if line.result is not None]

    def finished(self, key: str) -> Result | None:
        """Return the result with this key, unless it has no figures or is another release's."""
        result = self._by_key.get(key)
        is_current = result is not None and result.is_finished and result.version == __version__
        return result if is_current else None

    def add(self, result: Result) -> None:
        """Save a result. It takes the place of an earlier failure of the same run."""
        columns = _find_columns(self._lines[0].text, self._separator)
        if columns != COLUMNS and result.rmse is not None:
            self._add_columns()
        elif columns != COLUMNS:  # the file stays one that its own release can read
            result = replace(result, format=1)
        kept = [line for line in self._lines if not (line.result and result.replaces(line.result))]
        cells = astuple(result)[: len(_VERSION_1_COLUMNS) if result.format == 1 else None]
        text = as_csv([cells], self._separator).decode()
        had_failed = len(kept) < len(self._lines)
        self._lines = [*kept, _Line(text[:-1], result)]
        self._by_key[result.key] = result
        if had_failed:
            self._rewrite()
        elif self._path is not None:
            with self._path.open("ab") as file:
                file.write(text.encode())
                file.flush()
                with suppress(OSError):  # a pipe has nothing to sync
                    os.fsync(file.fileno())

    def make_latest(self, result: Result) -> None:
        """Move a saved result to the end, if its model has since run with other settings."""
        last = next(other for other in reversed(self.results) if other.model == result.model)
        if last.settings != result.settings:
            self._lines.sort(key=lambda line: line.result is result)
            self._rewrite()

    def _add_columns(self) -> None:
        """Bring a file of version 1 to today's, with the user's own columns after ours."""
        n_old = len(_VERSION_1_COLUMNS)
        for number, line in enumerate(self._lines):
            if number == 0 or line.result is not None:
                cells = _cells(line.text, self._separator)
                cells[n_old:n_old] = [name * (number == 0) for name in COLUMNS[n_old:]]
                csv.writer(text := io.StringIO(), delimiter=self._separator).writerow(cells)
                self._lines[number] = line._replace(text=text.getvalue().rstrip("\r\n"))
        self._rewrite()

    def _rewrite(self) -> None:
        if self._path is not None:
            with atomic_write(self._path) as file:
                text = "".join(f"{line.text}\n" for line in self._lines)
                file.write(text.encode(errors="surrogateescape"))


def read_results(path: str | os.PathLike[str]) -> list[Result]:
    """Read a results file, leaving out notes and a last line that was cut short."""
    return [line.result for line in _read(Path(path))[1] if line.result is not None]


def _blank() -> tuple[str, list[_Line]]:
    return ",", [_Line(",".join(COLUMNS))]


def _read(path: Path) -> tuple[str, list[_Line]]:
    """Return a file's separator, which a spreadsheet may have changed, and its lines."""
    header, *rows = path.read_text("utf-8-sig", errors="surrogateescape").split("\n")
    if not rows and ",".join(COLUMNS).startswith(header):
        return _blank()
    separator = next((mark for mark in _SEPARATORS if _find_columns(header, mark)), None)
    if separator is None:
        raise ValueError(
            f"{path} is not a results file of this release of tsdiscrim: its first line should be "
            f"{','.join(COLUMNS)}. Name another file."
        )
    lines, n_columns = [_Line(header)], len(_find_columns(header, separator))
    models = set(MODELS)
    for number, row in enumerate(rows, 2):
        cells = _cells(row, separator)
        is_last = number == len(rows) + 1
        try:
            lines.append(_Line(row, _parse(cells, n_columns)))
            models.add(cells[1])
        except ValueError as error:
            model = "".join(cells[1:2])
            if model in models and not is_last:
                raise ValueError(f"{path}, line {number} is damaged: {error}") from error
            is_cut_short = is_last and model and any(name.startswith(model) for name in models)
            lines += [_Line(row)] if any(cells) and not is_cut_short else []
    if any(line.result and line.result.format > FORMAT_VERSION for line in lines):
        raise ValueError(f"{path} is in a newer format than version {FORMAT_VERSION}; upgrade.")
    return separator, lines


def _find_columns(header: str, separator: str) -> list[str]:
    """Return our columns, of whichever version a header begins with; or none."""
    cells = _cells(header, separator)
    return next(
        (names for names in (COLUMNS, _VERSION_1_COLUMNS) if cells[: len(names)] == names), []
    )


def _cells(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=separator), [])
    return [line]


def _parse(cells: list[str], n_columns: int) -> Result:
    """Read a row. Cells after ours are the user's."""
    if len(cells) < n_columns:
        raise ValueError(f"it has {len(cells)} cells, not {n_columns}")
    values = [
        (float(cell.replace(",", ".")) if cell.strip() else None)
        if parse is float
        else parse(unescape_cell(cell))
        for parse, cell in zip(_PARSERS, cells[:n_columns], strict=False)
    ]
    return Result(*values)  # type: ignore[arg-type]


def as_frame(results: Sequence[Result]) -> pd.DataFrame:
    """Return a row for each result. A figure that it lacks is NaN."""
    figures = [name for name, parse in zip(COLUMNS, _PARSERS, strict=True) if parse is float]
    frame = pd.DataFrame(map(astuple, results), columns=COLUMNS)
    return frame.astype(dict.fromkeys(figures, float))


def keep_latest(runs: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Return a model's runs with the parameters, seed and release of its last; count the rest."""
    settings = runs.reindex(columns=["parameters", "seed", "version"]).fillna(0)
    if "seed" in runs:
        settings["seed"] -= runs["resample"]
    is_alike = (settings == settings.iloc[-1]).all(axis=1)
    latest = runs[is_alike].drop_duplicates(["dataset", "resample"], keep="last")
    return latest, len(runs[~is_alike].drop_duplicates())


def export_tables(results: Sequence[Result], folder: Path) -> None:
    """Write ``<model>_accuracy.csv``, or ``_rmse.csv``, in tsml-eval's layout.

    A table never mixes settings: a model's last result decides parameters, seed and release.
    """
    folder.mkdir(parents=True, exist_ok=True)
    frame = as_frame([result for result in results if result.is_finished])
    for model, runs in frame.groupby("model"):
        latest, n_others = keep_latest(runs.drop_duplicates("key", keep="last"))
        if n_others:
            warn(
                f"The table of {model} leaves out {n_others} results with other parameters, seeds "
                "or releases than the last.",
                TsdiscrimWarning,
            )
        figure = next(name for name in RANKED if latest[name].notna().all())
        table = latest.pivot(index="dataset", columns="resample", values=figure)
        rows = table.astype(object).where(table.notna(), None).itertuples()
        stem = re.sub(r"[^\w-]+", "-", model).strip("-")  # a name from a file is no path
        with atomic_write(folder / f"{stem}_{figure}.csv") as file:
            file.write(as_csv([["Resamples:", *table.columns], *rows]))
