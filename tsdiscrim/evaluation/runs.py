"""Running models over datasets, here or on a Dask cluster."""

import hashlib
import json
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, balanced_accuracy_score, confusion_matrix, log_loss

from tsdiscrim._version import __version__
from tsdiscrim.data.labels import usable_groups
from tsdiscrim.evaluation.datasets import Dataset
from tsdiscrim.evaluation.intervals import Tally
from tsdiscrim.evaluation.models import ModelSpec, specify
from tsdiscrim.evaluation.predictions import Predictions, list_mistakes, predict
from tsdiscrim.evaluation.results import Result, ResultsFile
from tsdiscrim.support.text import describe_error, printable

_LEAST_PROBABILITY = 1e-15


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
    """A result and, if it has just been computed, its labels and (true, predicted) counts."""

    result: Result
    labels: np.ndarray | None = None
    confusion: np.ndarray | None = None
    tally: Tally | None = None
    events: np.ndarray | None = None
    """For each label: the true events, the predicted ones, and the hits."""
    mistakes: pd.DataFrame | None = None


Job = tuple[Dataset, Run]


def evaluate(
    datasets: Mapping[str, Callable[[], Dataset]],
    runs: Sequence[Run],
    results: ResultsFile,
    client: Any = None,
) -> Iterator[Outcome]:
    """Yield the outcome of each run on each dataset, computing and saving those not yet saved."""
    known: list[Outcome] = []

    def jobs() -> Iterator[Job]:
        for name, load in datasets.items():
            try:
                dataset = load()
            except (ValueError, OSError) as error:
                for run in runs:
                    failure = replace(run.blank(name, ""), error=describe_error(error))
                    results.add(failure)
                    known.append(Outcome(failure))
                continue
            for run in runs:
                saved = results.finished(run.blank(name, dataset.digest).key)
                if saved and not run.lists_mistakes:
                    tested = np.concatenate([test for _, test in dataset.splits(run.resample)])
                    known.append(Outcome(saved, tally=dataset.tally(tested)))
                else:
                    yield dataset, run

    outcomes = (execute(*job) for job in jobs()) if client is None else _on_cluster(client, jobs())
    for outcome in outcomes:
        if not results.finished(outcome.result.key):
            results.add(outcome.result)
        yield from [*known, outcome]
        known.clear()
    yield from known


def execute(dataset: Dataset, run: Run) -> Outcome:
    """Fit and test one model. An error becomes part of the result."""
    blank = run.blank(dataset.name, dataset.digest)
    try:
        _compile(run.spec.name)
        return _measure(dataset, run, blank)
    except Exception as error:  # whatever goes wrong with one run, the rest must go on
        return Outcome(replace(blank, error=describe_error(error)))


def _measure(dataset: Dataset, run: Run, blank: Result) -> Outcome:
    fit_seconds = predict_seconds = 0.0
    parts, events = [], np.zeros((len(dataset.labels), 3), np.int64)
    for train, test in dataset.splits(run.resample):
        model = run.spec.build(run.seed, run.n_jobs)
        X, y = dataset.series(train), dataset.targets(train)
        groups = None if dataset.groups is None else dataset.groups[train]
        groups = groups if run.spec.sliding else usable_groups(y, groups)
        started = time.perf_counter()
        model.fit(X, y, groups)
        fitted = time.perf_counter()
        part, own_events = predict(model, dataset, test)
        parts.append(part)
        events += own_events
        predict_seconds += time.perf_counter() - fitted
        fit_seconds += fitted - started

    found = Predictions.join(parts)
    truth, predicted, options = found.truth, found.predicted, {"sample_weight": found.sizes}
    classes, proba = np.arange(len(dataset.labels)), found.proba.clip(min=_LEAST_PROBABILITY)
    with warnings.catch_warnings(action="ignore"):  # of classes that the test series lack
        result = replace(
            blank,
            accuracy=float(accuracy_score(truth, predicted, **options)),
            balanced_accuracy=float(balanced_accuracy_score(truth, predicted, **options)),
            log_loss=float(
                log_loss(truth, proba, labels=classes, **options) if classes.any() else 0
            ),
            fit_seconds=round(fit_seconds, 5),
            predict_seconds=round(predict_seconds, 5),
        )
        confusion = confusion_matrix(truth, predicted, labels=classes, **options)
    rows, owners = np.unique(found.rows, return_inverse=True)
    return Outcome(
        result,
        dataset.labels,
        confusion,
        dataset.tally(rows, np.bincount(owners, found.sizes * (truth == predicted))),
        events=None if dataset.steps is None else events,
        mistakes=list_mistakes(dataset, found) if run.lists_mistakes else None,
    )


def recalls(confusion: np.ndarray) -> np.ndarray:
    """Return the share of each class that was predicted right; NaN for one with no test series."""
    sizes = confusion.sum(axis=1)
    return confusion.diagonal() / np.where(sizes > 0, sizes, np.nan)


@cache
def _compile(model: str) -> None:
    """Run a model once on a few series, so that no timing includes loading its kernels."""
    X = np.random.default_rng(0).normal(size=(6, 16))
    with warnings.catch_warnings(action="ignore"):
        specify([model], {})[0].build(seed=0).fit(X, [0, 1] * 3).predict(X)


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

    for dataset, run in jobs:
        with warnings.catch_warnings(action="ignore"):  # Dask warns of any large argument
            future = client.submit(execute, dataset, run, pure=False)
        submitted[future.key] = run.blank(dataset.name, dataset.digest)
        pending.add(future)
        while pending.has_ready() or len(submitted) > 2 * max(sum(client.nthreads().values()), 1):
            yield collect()
    while submitted:
        yield collect()
