"""The results file: a CSV row for each run, saved as the run ends."""

import csv
import os
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

import pandas as pd

from tsdiscrim.storing.atomic import atomic_write
from tsdiscrim.support.text import as_csv, unescape_cell

FORMAT_VERSION = 1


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


_COLUMNS = [field.name for field in fields(Result)]
_PARSERS = [field.type if field.type in (int, str) else float for field in fields(Result)]


class ResultsFile:
    """The results so far, by key, kept in step with a file if there is one."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self._path = None if path is None else Path(path)
        self._results: dict[str, Result] = {}
        if self._path is not None:
            if self._path.exists():
                self._results = {result.key: result for result in read_results(self._path)}
            self._rewrite()  # drops a last line that a kill cut short

    def finished(self, key: str) -> Result | None:
        """Return the result with this key, unless there is none or it is a failure."""
        result = self._results.get(key)
        return None if result is None or result.error else result

    def add(self, result: Result) -> None:
        """Save a result. It takes the place of an earlier failure of the same run."""
        run = (result.dataset, result.model, result.resample, result.parameters, result.seed)
        failures = [
            old.key
            for old in self._results.values()
            if old.error and (old.dataset, old.model, old.resample, old.parameters, old.seed) == run
        ]
        for key in failures:
            del self._results[key]
        self._results[result.key] = result
        if failures:
            self._rewrite()
        elif self._path is not None:
            with self._path.open("ab") as file:
                file.write(as_csv([astuple(result)]))
                file.flush()
                os.fsync(file.fileno())

    def _rewrite(self) -> None:
        if self._path is not None:
            with atomic_write(self._path) as file:
                file.write(as_csv([_COLUMNS, *map(astuple, self._results.values())]))


def read_results(path: str | os.PathLike[str]) -> list[Result]:
    """Read a results file, leaving out a last line that was cut short."""
    text = Path(path).read_text("utf-8-sig", errors="replace")
    *lines, unfinished = text.split("\n")
    header = ",".join(_COLUMNS)
    is_ours = lines[0] == header if lines else header.startswith(unfinished)
    if not is_ours:
        raise ValueError(
            f"{path} is not a results file of this release of tsdiscrim: its first line should be "
            f"{header}. Name another file."
        )
    results = []
    for number, line in enumerate([*lines, unfinished][1:], 2):
        try:
            results += [_parse(line)] if line.strip(", ") else []
        except (ValueError, csv.Error) as error:
            if number <= len(lines):
                raise ValueError(f"{path}, line {number} is damaged: {error}") from error
    if any(result.format > FORMAT_VERSION for result in results):
        raise ValueError(f"{path} is in a newer format than version {FORMAT_VERSION}; upgrade.")
    return results


def _parse(line: str) -> Result:
    cells = next(csv.reader([line]))
    if len(cells) != len(_COLUMNS):
        raise ValueError(f"it has {len(cells)} cells, not {len(_COLUMNS)}")
    values = [
        None if parse is float and not cell else parse(unescape_cell(cell))
        for parse, cell in zip(_PARSERS, cells, strict=True)
    ]
    return Result(*values)  # type: ignore[arg-type]


def export_accuracies(results: Sequence[Result], folder: Path) -> None:
    """Write ``<model>_accuracy.csv`` in tsml-eval's layout: datasets down, resamples across."""
    folder.mkdir(parents=True, exist_ok=True)
    frame = pd.DataFrame([result for result in results if not result.error], columns=_COLUMNS)
    for model, runs in frame.groupby("model"):
        table = runs.pivot(index="dataset", columns="resample", values="accuracy")
        rows = table.astype(object).where(table.notna(), None).itertuples()
        with atomic_write(folder / f"{model}_accuracy.csv") as file:
            file.write(as_csv([["Resamples:", *table.columns], *rows]))
