"""Running models over datasets, here or on a Dask cluster."""

import hashlib
import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from tsdiscrim._version import __version__
from tsdiscrim.classifiers.classifier import Classifier
from tsdiscrim.data.recordings import Recordings, join
from tsdiscrim.data.source import LocalSource
from tsdiscrim.data.targets import read_labels
from tsdiscrim.evaluation.results import Result, ResultsFile
from tsdiscrim.evaluation.specs import ModelSpec, specify
from tsdiscrim.judging.classification import FIGURES, Evaluation, judge_classifier
from tsdiscrim.judging.intervals import Tally
from tsdiscrim.judging.splits import Splits
from tsdiscrim.reading.ucr import load_ucr
from tsdiscrim.support.text import describe_error, printable
from tsdiscrim.support.threads import Workers


@dataclass(frozen=True)
class Run:
    """One model on one resample."""

    spec: ModelSpec
    resample: int
    seed: int
    n_jobs: int = 1
    lists_mistakes: bool = False

    def blank(self, dataset: str, data_hash: str) -> Result:
        """Return this run's result with no figures yet, under the key that identifies it."""
        parameters = self.spec.describe()
        identity = [dataset, data_hash, self.spec.name, parameters, self.resample, self.seed]
        # The letter keeps a spreadsheet from reading a hash as a number.
        key = "k" + hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]
        return Result(
            printable(dataset),
            self.spec.name,
            self.resample,
            parameters=parameters,
            seed=self.seed,
            version=__version__,
            data_hash=data_hash,
            key=key,
        )


class Outcome(NamedTuple):
    """A result, what it counts, and its whole evaluation if that has just been computed."""

    result: Result
    tally: Tally | None = None
    evaluation: Evaluation | None = None


Job = tuple[str, Splits, Run]


def load_archive_splits(name: str, data_dir: Path | None) -> Splits:
    """Load a dataset of the archive, with its own split."""
    X_train, y_train, X_test, y_test = load_ucr(name, data_dir)
    X = join([Recordings(X_train), Recordings(X_test)])
    y = read_labels(np.concatenate([y_train, y_test]), LocalSource(X, Workers()))
    return Splits(X, y, len(y_train))


def run_all(
    datasets: Mapping[str, Callable[[], Splits]],
    runs: Sequence[Run],
    results: ResultsFile,
    client: Any = None,
) -> Iterator[Outcome]:
    """Yield the outcome of each run on each dataset, computing and saving those not yet saved."""
    known: list[Outcome] = []

    def jobs() -> Iterator[Job]:
        for name, load in datasets.items():
            try:
                splits = load()
            except (ValueError, OSError) as error:
                for run in runs:
                    failure = replace(run.blank(name, ""), error=describe_error(error))
                    results.add(failure)
                    known.append(Outcome(failure))
                continue
            for run in runs:
                saved = results.finished(run.blank(name, splits.digest).key)
                if saved and not run.lists_mistakes:
                    tested = np.concatenate([test for _, test in splits.draw(run.resample)])
                    known.append(Outcome(saved, splits.tally(tested)))
                else:
                    yield name, splits, run

    outcomes = (execute(*job) for job in jobs()) if client is None else _on_cluster(client, jobs())
    for outcome in outcomes:
        if not results.finished(outcome.result.key):
            results.add(outcome.result)
        yield from [*known, outcome]
        known.clear()
    yield from known


def execute(name: str, splits: Splits, run: Run) -> Outcome:
    """Fit and test one model. An error becomes part of the result."""
    blank = run.blank(name, splits.digest)
    try:
        _compile(run.spec.name)
        model = cast(Classifier, run.spec.build(run.seed, run.n_jobs))
        evaluation = judge_classifier(model, splits, run.spec.name, run.resample)
    except Exception as error:  # whatever goes wrong with one run, the rest must go on
        return Outcome(replace(blank, error=describe_error(error)))
    figures = {figure: getattr(evaluation, figure) for figure in FIGURES}
    return Outcome(replace(blank, **figures), evaluation.tally, evaluation)


@cache
def _compile(model: str) -> None:
    """Run a model once on a few series, so that no timing includes loading its kernels."""
    X = np.random.default_rng(0).normal(size=(6, 16))
    with warnings.catch_warnings(action="ignore"):
        specify([model], {})[0].build(seed=0).fit(X, [0, 1] * 3)._tabulate(X)


def _on_cluster(client: Any, jobs: Iterable[Job]) -> Iterator[Outcome]:
    """Keep the workers busy, with only a few datasets in flight. Each travels with its runs."""
    from distributed import as_completed

    pending = as_completed(loop=client.loop)
    submitted: dict[str, Result] = {}

    def collect() -> Outcome:
        future = next(pending)
        blank = submitted.pop(future.key)
        try:
            return future.result()
        except Exception as error:  # the run killed its workers, or they lack the package
            if client.status != "running":
                raise OSError("The connection to the Dask scheduler was lost.") from error
            return Outcome(replace(blank, error=describe_error(error)))

    for name, splits, run in jobs:
        with warnings.catch_warnings(action="ignore"):  # Dask warns of any large argument
            future = client.submit(execute, name, splits, run, pure=False)
        submitted[future.key] = run.blank(name, splits.digest)
        pending.add(future)
        while pending.has_ready() or len(submitted) > 2 * max(sum(client.nthreads().values()), 1):
            yield collect()
    while submitted:
        yield collect()
