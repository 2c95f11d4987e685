"""``tsdiscrim evaluate``."""

import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from tsdiscrim.cli.arguments import given_file_options
from tsdiscrim.cli.inputs import read_training, specs_of
from tsdiscrim.cli.options import refuse
from tsdiscrim.cli.outputs import (
    MISTAKES,
    PICTURE,
    RESULTS,
    check_kind,
    check_outputs,
    check_suffix,
)
from tsdiscrim.cli.printing import note, write_csv, write_picture
from tsdiscrim.evaluation.models import COMPARED_MODELS
from tsdiscrim.evaluation.planning import plan_splits
from tsdiscrim.evaluation.results import ResultsFile, export_accuracies
from tsdiscrim.evaluation.runs import Outcome, Run, load_archive_splits, run_all
from tsdiscrim.evaluation.specs import ModelSpec
from tsdiscrim.judging.classification import FIGURES
from tsdiscrim.judging.intervals import format_figures
from tsdiscrim.judging.splits import Splits
from tsdiscrim.reading.spellings import match_classes
from tsdiscrim.reading.ucr import list_datasets
from tsdiscrim.support.checks import MAX_RESAMPLES, check_size
from tsdiscrim.support.locking import exclusive
from tsdiscrim.support.text import listed, printable
from tsdiscrim.support.threads import Workers
from tsdiscrim.support.warning import TsdiscrimWarning, warn


def run(args: Namespace) -> int:
    """Run each model on each dataset, and print the figures side by side."""
    inputs = [args.train, args.test, args.label_file, args.test_label_file]
    inputs += [*args.list, *args.names]
    inputs += (
        [*args.data_dir.rglob("*.ts"), *args.data_dir.rglob("*_T*.tsv")] if args.data_dir else []
    )
    tables = sorted(args.export.glob("*_accuracy.csv")) if args.export else []
    check_outputs([args.out, args.mistakes, args.plot, *tables], inputs, args.pattern)
    if args.out is not None and not args.out.exists():
        check_suffix(args.out, RESULTS)
    check_kind(args.mistakes, MISTAKES)
    check_kind(args.plot, PICTURE)
    check_size("--resamples", args.resamples, MAX_RESAMPLES)
    if args.test_label_file is not None and args.test is None:
        raise ValueError("--test-label-file needs --test.")
    if args.data_dir is not None and args.train is not None:
        raise ValueError("--data-dir holds archive datasets, and does not go with --train.")
    n_jobs = Workers.from_n_jobs(args.jobs).n_threads
    specs = specs_of(args, args.model or COMPARED_MODELS)
    if args.plot is not None and specs[0].task.draw_evaluation is None:
        raise ValueError("--plot draws predicted against true numbers, for word-regressor.")
    if lone := [spec for spec in specs if not spec.task.has_result_files]:
        if len(specs) > 1 or args.train is None:
            raise ValueError(f"{lone[0].name} is evaluated alone, on files of your own (--train).")
        return _run_alone(args, lone[0], n_jobs)
    with exclusive(args.out):
        if args.train or args.test:
            splits = _plan(args, specs[0])
            name = args.train.resolve().stem if args.train.is_dir() else args.train.stem
            datasets, rate = {name: lambda: splits}, splits.X.rate
        else:
            datasets, rate = _archive_datasets(args), args.rate
        runs = [
            Run(spec, resample, args.seed + resample, n_jobs, bool(args.mistakes) and resample == 0)
            for spec in [spec.at_rate(rate) for spec in specs]
            for resample in range(args.resamples)
        ]
        background = _find_background(args.background, datasets) if args.background else []
        saved = ResultsFile(args.out)
        with _connect(args.scheduler) as client:
            work = run_all(datasets, runs, saved, client)
            total = len(datasets) * len(runs)
            outcomes = list(tqdm(work, total=total, unit="run", disable=None, leave=False))

    names = [printable(name) for name in datasets]
    models = [spec.name for spec in specs]
    outcomes.sort(key=lambda o: (names.index(o.result.dataset), models.index(o.result.model)))
    results = [outcome.result for outcome in outcomes]
    if finished := [result for result in results if not result.error]:
        _print_figures([outcome for outcome in outcomes if not outcome.result.error])
        if args.export is not None:
            export_accuracies([*saved.results, *finished], args.export)
        for outcome in outcomes:
            if args.train and outcome.result.resample == 0 and outcome.evaluation is not None:
                print(f"\n{outcome.evaluation.details(background)}")
        if args.mistakes is not None:
            _write_mistakes(outcomes, args.mistakes)
    for dataset, error in dict.fromkeys((r.dataset, r.error) for r in results if r.error):
        print(f"tsdiscrim: error: {dataset}: {error}", file=sys.stderr)
    return int(len(finished) < len(results))


def _run_alone(args: Namespace, spec: ModelSpec, n_jobs: int) -> int:
    """Judge a model whose figures have no place in a results file."""
    if args.out or args.mistakes or args.export or args.scheduler or args.resamples > 1:
        raise ValueError(
            "--out, --mistakes, --export, --scheduler and --resamples are for classifiers."
        )
    if args.background and "background" not in spec.parameters:
        raise ValueError(f"--background names a label, and {spec.name} has none.")
    splits = _plan(args, spec)
    model = spec.at_rate(splits.X.rate).build(args.seed, n_jobs)
    result = spec.task.judge(model, splits, spec.name, 0)
    print(result)
    if args.plot is not None and spec.task.draw_evaluation is not None:
        write_picture(spec.task.draw_evaluation(result), args.plot)
    return 0


def _archive_datasets(args: Namespace) -> dict[str, Callable[[], Splits]]:
    options = given_file_options(args)
    if args.sound:
        options.pop("rate", None)
    refuse(options, "says how to read --train, and does not go with archive datasets")
    names = list_datasets(args.data_dir) if args.all else []
    for name in args.names:
        names += _read_list(Path(name)) if Path(name).is_file() else [name]
    names += [name for path in args.list for name in _read_list(path)]
    if not names:
        raise ValueError(
            "No dataset to run: give a NAME such as GunPoint, --list, --all or --train."
        )
    return {name: partial(load_archive_splits, name, args.data_dir) for name in names}


def _read_list(path: Path) -> list[str]:
    lines = [line.partition("#")[0].strip() for line in path.read_text("utf-8-sig").splitlines()]
    if any(separator in line for line in lines for separator in ",;\t"):
        raise ValueError(f"{path} is not a list with one name a line. Pass series as --train.")
    return [line for line in lines if line]


def _plan(args: Namespace, spec: ModelSpec) -> Splits:
    """Read the user's own files, and say how they are tested."""
    if args.train is None or args.names or args.list or args.all:
        raise ValueError("--test needs --train, and neither goes with archive datasets.")
    train, test = read_training(args.train, args, spec.task), None
    y = train.targets()
    if args.test is not None:
        tested = read_training(args.test, args, spec.task, train)
        classes = () if y is None else y.labels if train.first_change else np.unique(y)
        test = tested.X, tested.targets(classes)
    model = spec.at_rate(train.X.rate).build(args.seed)
    splits = plan_splits(model, train.X, y, None, test, None)
    note(f"Testing on {splits.how}.")
    if test is None and splits.groups is None:
        note(
            "The folds share whatever the series share, such as a person, a machine or a day, so "
            'new ones may do far worse. To hold those out, name them by --pattern "{group}..." or '
            "--group-column."
        )
    return splits


def _find_background(spellings: list[str], datasets: dict[str, Callable[[], Splits]]) -> list[Any]:
    splits = next(iter(datasets.values()))()
    if not splits.y.per_step:
        raise ValueError("--background needs labels that change within recordings, and --window.")
    labels = splits.y.labels.tolist()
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
    figures = results.groupby(["dataset", "model"], sort=False)[[*FIGURES]].mean()
    tallies = {(o.result.dataset, o.result.model): o.tally for o in reversed(outcomes) if o.tally}
    rows: list[Any] = [(*names, row, tallies[names]) for names, row in figures.iterrows()]
    if results["dataset"].nunique() > 1:
        for model, datasets in figures.groupby("model", sort=False):
            rows.append((f"mean of {len(datasets)}", model, datasets.mean(), None))
    print(format_figures(FIGURES, rows))


def _write_mistakes(outcomes: Sequence[Outcome], path: Path) -> None:
    tables = {
        (outcome.result.dataset, outcome.result.model): outcome.evaluation.mistakes.astype(object)
        for outcome in outcomes
        if outcome.evaluation is not None and outcome.result.resample == 0
    }
    if tables:
        table = pd.concat(tables, names=["dataset", "model"]).reset_index(level=[0, 1])
        table = table.sort_values("probability", ascending=False, kind="stable")
        write_csv(table.to_dict("list"), path)
        note(f"Listed {len(table)} mistakes in {path}.")
