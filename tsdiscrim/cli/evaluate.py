"""``tsdiscrim evaluate``."""

import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain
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
    REPORT,
    RESULTS,
    check_kind,
    check_outputs,
    check_suffix,
)
from tsdiscrim.cli.printing import note, write_csv, write_picture
from tsdiscrim.evaluation.comparing import compare
from tsdiscrim.evaluation.models import COMPARED_MODELS
from tsdiscrim.evaluation.planning import plan_splits
from tsdiscrim.evaluation.results import RANKED, Result, ResultsFile, as_frame, export_tables
from tsdiscrim.evaluation.runs import (
    Outcome,
    Run,
    find_common_task,
    in_order,
    load_archive_splits,
    run_all,
)
from tsdiscrim.evaluation.specs import Spec
from tsdiscrim.judging.intervals import format_figures
from tsdiscrim.judging.report import check_can_report, write_page
from tsdiscrim.judging.splits import Splits
from tsdiscrim.reading.spellings import match_classes
from tsdiscrim.reading.ucr import list_datasets
from tsdiscrim.support.checks import MAX_RESAMPLES, check_size
from tsdiscrim.support.locking import exclusive
from tsdiscrim.support.text import listed
from tsdiscrim.support.threads import Workers
from tsdiscrim.support.warning import TsdiscrimWarning, warn
from tsdiscrim.tasks.protocols import Judgement
from tsdiscrim.tasks.table import Task


def run(args: Namespace) -> int:
    """Run each model on each dataset, and print the figures side by side."""
    _check_files(args)
    n_jobs = Workers.from_n_jobs(args.jobs).n_threads
    specs = specs_of(args, args.model or COMPARED_MODELS)
    task = find_common_task(specs)
    if args.mistakes and "accuracy" not in task.figures:
        raise ValueError("--mistakes is for classifiers; --report lists the worst of any model.")
    if args.background and task.figures and "accuracy" not in task.figures:
        raise ValueError(f"--background names a label, and {specs[0].name} has none.")
    if not task.figures:
        return _run_alone(args, specs[0], n_jobs)
    with exclusive(args.out):
        if args.train or args.test:
            splits = _plan(args, specs[0])
            name = args.train.resolve().stem if args.train.is_dir() else args.train.stem
            datasets, rate = {name: lambda: splits}, splits.X.rate
        else:
            datasets, rate = _archive_datasets(args, task), args.rate
        if args.plot is not None and len(datasets) * len(specs) > 1:
            raise ValueError("--plot draws one model on one dataset. For more, see compare --plot.")
        compares = len(datasets) > 1 and len(specs) > 1
        needs_evaluation = bool(args.mistakes or args.plot or (args.report and not compares))
        runs = [
            Run(spec, resample, args.seed + resample, n_jobs, needs_evaluation and resample == 0)
            for spec in [spec.at_rate(rate) for spec in specs]
            for resample in range(args.resamples)
        ]
        background = _find_background(args.background, datasets) if args.background else []
        saved = ResultsFile(args.out)
        with _connect(args.scheduler) as client:
            work = run_all(datasets, runs, saved, client)
            total = len(datasets) * len(runs)
            shown = tqdm(work, total=total, unit="run", disable=None, leave=False)
            outcomes = in_order(shown, datasets, runs)

    results = [outcome.result for outcome in outcomes]
    for dataset, model, error in _list_errors(results):
        print(f"tsdiscrim: error: {dataset}: {model}{error}", file=sys.stderr)
    if finished := [result for result in results if not result.error]:
        _print_figures([outcome for outcome in outcomes if not outcome.result.error], task)
        judged = {
            (result.dataset, result.model): evaluation
            for result, _, evaluation in outcomes
            if evaluation is not None and result.resample == 0
        }
        if args.train:
            for evaluation in judged.values():
                print(f"\n{evaluation.details(background)}")
        if args.export is not None:
            export_tables([*saved.results, *finished], args.export)
        if args.mistakes is not None and judged:
            _write_mistakes(judged, args.mistakes)
        if args.report is not None and compares:
            compare(as_frame(results)).to_html(args.report)
        elif judged:
            _draw(judged, args)
    return int(len(finished) < len(results))


def _check_files(args: Namespace) -> None:
    inputs = [args.train, args.test, args.label_file, args.test_label_file]
    inputs += [*args.list, *args.names]
    if args.data_dir:
        inputs += [*args.data_dir.rglob("*.ts"), *args.data_dir.rglob("*_T*.tsv")]
    tables = [args.export.glob(f"*_{figure}.csv") for figure in RANKED] if args.export else []
    outputs = [args.out, args.mistakes, args.plot, args.report, *chain(*tables)]
    check_outputs(outputs, inputs, args.pattern)
    if args.out is not None and not args.out.exists():
        check_suffix(args.out, RESULTS)
    for path, kind in ((args.mistakes, MISTAKES), (args.plot, PICTURE), (args.report, REPORT)):
        check_kind(path, kind)
    if args.report is not None:
        check_can_report()
    check_size("--resamples", args.resamples, MAX_RESAMPLES)
    if args.test_label_file is not None and args.test is None:
        raise ValueError("--test-label-file needs --test.")
    if args.data_dir is not None and args.train is not None:
        raise ValueError("--data-dir holds archive datasets, and does not go with --train.")


def _run_alone(args: Namespace, spec: Spec, n_jobs: int) -> int:
    """Judge a model whose figures have no place in a results file."""
    if args.train is None:
        raise ValueError(f"{spec.name} is evaluated on files of your own (--train).")
    if args.out or args.export or args.scheduler or args.resamples > 1:
        raise ValueError(
            "--out, --export, --scheduler and --resamples are for classifiers and regressors."
        )
    splits = _plan(args, spec)
    model = spec.at_rate(splits.X.rate).build(args.seed, n_jobs)
    evaluation = spec.task.judge(model, splits, spec.name, 0)
    print(evaluation)
    _draw({(args.train.stem, spec.name): evaluation}, args)
    return 0


def _list_errors(results: Sequence[Result]) -> list[tuple[str, str, str]]:
    """Return each error once, with its model unless all models have it."""
    models = defaultdict(set)
    for result in results:
        models[result.dataset, result.error].add(result.model)
    every = {result.model for result in results}
    return [
        (dataset, "" if names == every else f"{', '.join(sorted(names))}: ", error)
        for (dataset, error), names in models.items()
        if error
    ]


def _draw(judged: dict[tuple[str, str], Judgement], args: Namespace) -> None:
    """Write the picture and the report, if they are asked for."""
    if args.plot is not None:
        write_picture(next(iter(judged.values())).plot(), args.plot)
    if args.report is not None:
        reports = [(dataset, found._report()) for (dataset, _), found in judged.items()]
        write_page([r._replace(title=f"{r.title}: {name}") for name, r in reports], args.report)


def _archive_datasets(args: Namespace, task: Task) -> dict[str, Callable[[], Splits]]:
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
    return {name: partial(load_archive_splits, name, args.data_dir, task) for name in names}


def _read_list(path: Path) -> list[str]:
    lines = [line.partition("#")[0].strip() for line in path.read_text("utf-8-sig").splitlines()]
    if any(separator in line for line in lines for separator in ",;\t"):
        raise ValueError(f"{path} is not a list with one name a line. Pass series as --train.")
    return [line for line in lines if line]


def _plan(args: Namespace, spec: Spec) -> Splits:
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


def _print_figures(outcomes: Sequence[Outcome], task: Task) -> None:
    """Print the mean over resamples with its interval, and each model's mean over the datasets."""
    results = as_frame([outcome.result for outcome in outcomes])
    figures = results.groupby(["dataset", "model"], sort=False)[[*task.figures]].mean()
    tallies = {(o.result.dataset, o.result.model): o.tally for o in reversed(outcomes)}
    rows: list[Any] = [(*names, row, tallies[names]) for names, row in figures.iterrows()]
    if results["dataset"].nunique() > 1:
        for model, datasets in figures.groupby("model", sort=False):
            rows.append((f"mean of {len(datasets)}", model, datasets.mean(), None))
    print(format_figures(task.figures, rows))


def _write_mistakes(judged: dict[tuple[str, str], Any], path: Path) -> None:
    tables = {names: evaluation.mistakes.astype(object) for names, evaluation in judged.items()}
    table = pd.concat(tables, names=["dataset", "model"]).reset_index(level=[0, 1])
    table = table.sort_values("probability", ascending=False, kind="stable")
    write_csv(table.to_dict("list"), path)
    note(f"Listed {len(table)} mistakes in {path}.")
