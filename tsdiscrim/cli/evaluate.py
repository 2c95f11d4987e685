"""``tsdiscrim evaluate``."""

import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from tsdiscrim.cli.arguments import file_options, sliding_options
from tsdiscrim.cli.inputs import read_labelled
from tsdiscrim.cli.outputs import check_outputs
from tsdiscrim.cli.printing import note, print_table, write_csv
from tsdiscrim.evaluation.datasets import Dataset, load_archive_dataset
from tsdiscrim.evaluation.models import COMPARED_MODELS, specify
from tsdiscrim.evaluation.own_data import make_dataset
from tsdiscrim.evaluation.results import ResultsFile, exclusive, export_accuracies
from tsdiscrim.evaluation.runs import Outcome, Run, evaluate, recalls
from tsdiscrim.events.scores import tabulate_events, with_ratios
from tsdiscrim.reading.spellings import match_classes
from tsdiscrim.reading.ucr import list_datasets
from tsdiscrim.support.text import listed, printable
from tsdiscrim.support.threads import Workers
from tsdiscrim.support.warning import TsdiscrimWarning, warn

_FIGURES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced",
    "log_loss": "log loss",
    "fit_seconds": "fit (s)",
    "predict_seconds": "predict (s)",
}


def run(args: Namespace) -> int:
    """Run each model on each dataset, and print the figures side by side."""
    inputs = [args.train, args.test, args.label_file, args.test_label_file]
    inputs += [*args.list, *args.names]
    inputs += (
        [*args.data_dir.rglob("*.ts"), *args.data_dir.rglob("*_T*.tsv")] if args.data_dir else []
    )
    tables = sorted(args.export.glob("*_accuracy.csv")) if args.export else []
    check_outputs([args.out, args.mistakes, *tables], inputs, args.pattern)
    n_jobs = Workers.from_n_jobs(args.jobs).n_threads
    model_names = args.model or COMPARED_MODELS
    specs = specify(model_names, dict(args.settings), sliding_options(args), args.sound)
    with exclusive(args.out):
        if args.train or args.test:
            datasets, how, rate = _own_dataset(args)
        else:
            datasets, how, rate = _archive_datasets(args), "", args.rate
        runs = [
            Run(spec, resample, args.seed + resample, n_jobs, bool(args.mistakes) and resample == 0)
            for spec in [spec.at_rate(rate) for spec in specs]
            for resample in range(args.resamples)
        ]
        background = _find_background(args.background, datasets) if args.background else []
        saved = ResultsFile(args.out)
        with _connect(args.scheduler) as client:
            work, total = evaluate(datasets, runs, saved, client), len(datasets) * len(runs)
            outcomes = list(tqdm(work, total=total, unit="run", disable=None, leave=False))

    names, models = [printable(name) for name in datasets], [spec.name for spec in specs]
    outcomes.sort(key=lambda o: (names.index(o.result.dataset), models.index(o.result.model)))
    results = [outcome.result for outcome in outcomes]
    if finished := [result for result in results if not result.error]:
        _print_figures([outcome for outcome in outcomes if not outcome.result.error])
        if args.export is not None:
            export_accuracies([*saved.results, *finished], args.export)
        if args.train:
            _print_confusions(outcomes, how)
            _print_events(outcomes, background)
        if args.mistakes is not None:
            _write_mistakes(outcomes, args.mistakes)
    for dataset, error in dict.fromkeys((r.dataset, r.error) for r in results if r.error):
        print(f"tsdiscrim: error: {dataset}: {error}", file=sys.stderr)
    return int(len(finished) < len(results))


def _archive_datasets(args: Namespace) -> dict[str, Callable[[], Dataset]]:
    names = list_datasets(args.data_dir) if args.all else []
    for name in args.names:
        names += _read_list(Path(name)) if Path(name).is_file() else [name]
    names += [name for path in args.list for name in _read_list(path)]
    if not names:
        raise ValueError(
            "No dataset to run: give a NAME such as GunPoint, --list, --all or --train."
        )
    return {name: partial(load_archive_dataset, name, args.data_dir) for name in names}


def _read_list(path: Path) -> list[str]:
    lines = [line.partition("#")[0].strip() for line in path.read_text("utf-8-sig").splitlines()]
    if any(separator in line for line in lines for separator in ",;\t"):
        raise ValueError(f"{path} is not a list with one name a line. Pass series as --train.")
    return [line for line in lines if line]


def _own_dataset(args: Namespace) -> tuple[dict[str, Callable[[], Dataset]], str, float | None]:
    """Return the dataset, in words how it is tested, and its rate if that is known."""
    if args.train is None or args.names or args.list or args.all:
        raise ValueError("--test needs --train, and neither goes with archive datasets.")
    options, window, test = file_options(args), args.window, None
    train = read_labelled(args.train, options, window, args.sound)
    if args.test is not None:
        test = read_labelled(
            args.test, replace(options, label_file=args.test_label_file), window, args.sound, train
        )
    name = args.train.resolve().stem if args.train.is_dir() else args.train.stem
    dataset, how = make_dataset(name, train, test, slides=window is not None)
    how += ", by time steps" * (dataset.steps is not None)
    note(f"Testing on {how}.")
    if test is None and dataset.groups is None:
        note(
            "The folds share whatever the series share, such as a person, a machine or a day, so "
            'new ones may do far worse. To hold those out, name them by --pattern "{group}..." or '
            "--group-column."
        )
    return {dataset.name: lambda: dataset}, how, train.rate


def _find_background(spellings: list[str], datasets: dict[str, Callable[[], Dataset]]) -> list[Any]:
    dataset = next(iter(datasets.values()))()
    if dataset.steps is None:
        raise ValueError("--background needs labels that change within recordings, and --window.")
    labels = dataset.labels.tolist()
    if (places := match_classes(spellings, labels)).min() < 0:
        unknown = spellings[places.argmin()]
        raise ValueError(f"The background {unknown!r} is none of the labels {listed(labels)}.")
    return [labels[place] for place in places]


def _connect(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError(
            '--scheduler needs Dask. In the project\'s folder, run: pip install ".[dask]"'
        ) from error
    client = Client(address, timeout=10, set_as_default=False)
    if not client.nthreads():
        warn(f"The cluster at {address} has no workers yet; waiting.", TsdiscrimWarning)
    return client


def _print_figures(outcomes: Sequence[Outcome]) -> None:
    """Print the mean over resamples with its interval, and each model's mean over the datasets."""
    results = pd.DataFrame([outcome.result for outcome in outcomes])
    figures = results.groupby(["dataset", "model"], sort=False)[[*_FIGURES]].mean()
    tallies = {(o.result.dataset, o.result.model): o.tally for o in reversed(outcomes) if o.tally}
    rows = [
        (*names, *_spell(own), tallies[names].describe(own["accuracy"]))
        for names, own in figures.iterrows()
    ]
    if results["dataset"].nunique() > 1:
        for model, own in figures.groupby("model", sort=False):
            rows.append((f"mean of {len(own)}", model, *_spell(own.mean()), ""))
    print_table(("dataset", "model", *_FIGURES.values(), ""), rows, n_left=2)


def _spell(figures: pd.Series) -> list[str]:
    return [f"{value:.4f}" for value in figures]


def _print_confusions(outcomes: Sequence[Outcome], how: str) -> None:
    for outcome in outcomes:
        result, labels, confusion = outcome.result, outcome.labels, outcome.confusion
        if result.resample == 0 and labels is not None and confusion is not None:
            print(f"\n{result.model} on {how}: true classes down, predicted ones across")
            shares = ["-" if np.isnan(share) else f"{share:.3f}" for share in recalls(confusion)]
            rows = zip(labels, *confusion.T, shares, strict=True)
            print_table(("", *labels, "recall"), rows)


def _print_events(outcomes: Sequence[Outcome], background: list[Any]) -> None:
    for outcome in outcomes:
        if outcome.result.resample or outcome.events is None or outcome.labels is None:
            continue
        table = tabulate_events(outcome.events, outcome.labels.tolist(), background)
        total = with_ratios(table.sum().to_frame("all events").T.astype(int))
        rows = [
            (*row[:4], *(f"{ratio:.3f}" for ratio in row[4:]))
            for row in pd.concat([table, total]).itertuples()
        ]
        print(f"\n{outcome.result.model} by events: runs of one label")
        print_table(("", "true", "predicted", "hits", "precision", "recall", "F1"), rows)


def _write_mistakes(outcomes: Sequence[Outcome], path: Path) -> None:
    tables = {
        (outcome.result.dataset, outcome.result.model): outcome.mistakes.astype(object)
        for outcome in outcomes
        if outcome.mistakes is not None
    }
    if tables:
        table = pd.concat(tables, names=["dataset", "model"]).reset_index(level=[0, 1])
        table = table.sort_values("probability", ascending=False, kind="stable")
        write_csv(table.to_dict("list"), path)
        note(f"Listed {len(table)} mistakes in {path}.")
