"""Running models over datasets, here or on a Dask cluster."""

import hashlib
import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tsdiscrim._version import __version__
from tsdiscrim.data.recordings import collect, join
from tsdiscrim.data.source import LocalSource
from tsdiscrim.evaluation.results import Result, ResultsFile
from tsdiscrim.evaluation.specs import ModelSpec, Spec, specify
from tsdiscrim.judging.intervals import Tally
from tsdiscrim.judging.splits import Splits
from tsdiscrim.peers.forms import find_library
from tsdiscrim.reading.ucr import load_ucr
from tsdiscrim.support.text import describe_error, printable
from tsdiscrim.support.threads import Workers
from tsdiscrim.tasks.protocols import Judgement
from tsdiscrim.tasks.table import Task


@dataclass(frozen=True)
class Run:
    """One model on one resample."""

    spec: Spec
    resample: int
    seed: int
    n_jobs: int = 1
    needs_evaluation: bool = False
    """Whether saved figures will not do, as for a list of mistakes or a report."""

    def blank(self, dataset: str, data_hash: str) -> Result:
        """Return this run's result with no figures yet, under the key that identifies it."""
        parameters = self.spec.describe()
        identity = [dataset, data_hash, self.spec.name, parameters, self.resample, self.seed]
        # The letter keeps a spreadsheet from reading a hash as a number.
        key = "k" + hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]
        return Result(
            printable(dataset),
            printable(self.spec.name),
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
    evaluation: Judgement | None = None


Job = tuple[str, Splits, Run]
_warm: set[tuple[str, str]] = set()


def load_archive_splits(name: str, data_dir: Path | None, task: Task) -> Splits:
    """Load a dataset of an archive, with its own split."""
    return join_split(load_ucr(name, data_dir), task)


def join_split(data: Sequence[Any], task: Task) -> Splits:
    """Put ``X_train, y_train, X_test, y_test`` together."""
    X_train, y_train, X_test, y_test = data
    X = join([collect(X_train), collect(X_test)])._replace(ids=None, groups=None)
    if len(y_train) != len(X_train):
        raise ValueError(f"There are {len(X_train)} training series, but {len(y_train)} targets.")
    y = task.read_archive_targets(np.concatenate([y_train, y_test]), LocalSource(X, Workers()))
    return Splits(X, y, len(y_train))


def find_common_task(specs: Sequence[Spec]) -> Task:
    """Return the task of some models that are to run side by side."""
    first = specs[0]
    for spec in specs:
        if spec.task is not first.task:
            raise ValueError(f"{first.name} and {spec.name} have different tasks; run them apart.")
    return first.task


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
                if saved:
                    results.make_latest(saved)
                if saved and not run.needs_evaluation:
                    known.append(Outcome(saved, _tally(splits, run)))
                else:
                    yield name, splits, run

    outcomes = (execute(*job) for job in jobs()) if client is None else _on_cluster(client, jobs())
    for outcome in outcomes:
        if not results.finished(outcome.result.key):
            results.add(outcome.result)
        yield from [*known, outcome]
        known.clear()
    yield from known


def in_order(
    outcomes: Iterable[Outcome], datasets: Iterable[str], runs: Sequence[Run]
) -> list[Outcome]:
    """Sort outcomes, which a cluster gives as they finish, as they were asked for."""
    names = {printable(name): number for number, name in enumerate(datasets)}
    places = {(printable(run.spec.name), run.resample): number for number, run in enumerate(runs)}
    return sorted(
        outcomes, key=lambda o: (names[o.result.dataset], places[o.result.model, o.result.resample])
    )


def execute(name: str, splits: Splits, run: Run) -> Outcome:
    """Fit and test one model. An error becomes part of the result."""
    blank = run.blank(name, splits.digest)
    try:
        _warm_up(run.spec)
        model = run.spec.build(run.seed, run.n_jobs)
        evaluation = run.spec.task.judge(model, splits, run.spec.name, run.resample)
    except Exception as error:  # whatever goes wrong with one run, the rest must go on
        return Outcome(replace(blank, error=describe_error(error)))
    figures = {figure: getattr(evaluation, figure) for figure in run.spec.task.figures}
    return Outcome(replace(blank, **figures), _tally(splits, run), evaluation)


def _tally(splits: Splits, run: Run) -> Tally | None:
    if not splits.y.are_classes:
        return None
    return splits.tally(np.concatenate([test for _, test in splits.draw(run.resample)]))


def _warm_up(spec: Spec) -> None:
    """Run a model once on a few series, so that no timing includes compiling its kernels."""
    if isinstance(spec, ModelSpec):
        (spec,) = specify([spec.name], {})
    elif find_library(spec.estimator) == "sklearn":
        return
    if (key := (spec.name, spec.describe())) not in _warm:
        _warm.add(key)
        X = np.random.default_rng(0).normal(size=(12, 32))
        # A model may refuse so little, and still do for real data.
        with warnings.catch_warnings(action="ignore"), suppress(Exception):
            spec.build(seed=0).fit(X, [0, 1] * 6)._tabulate(X)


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
