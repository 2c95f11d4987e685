"""``tsdiscrim fit``."""

import sys
from argparse import Namespace
from typing import Any

from tsdiscrim.cli.arguments import sliding_options
from tsdiscrim.cli.inputs import read_training, settings_of
from tsdiscrim.cli.outputs import MODEL, check_kind, check_outputs
from tsdiscrim.evaluation.specs import specify
from tsdiscrim.storing.model_file import save_model
from tsdiscrim.support.text import printable


def run(args: Namespace) -> int:
    """Fit a model to a file, and save it."""
    check_outputs([args.out], [args.data, args.label_file], args.pattern)
    check_kind(args.out, MODEL)
    (spec,) = specify(
        [args.model], settings_of(args, args.model), sliding_options(args), args.sound
    )
    if args.background and spec.task != "alarms":
        raise ValueError("--background names the normal running for --model word-detector.")
    reading = read_training(args.data, args, task=spec.task)
    if args.label_column is not None and reading.labels is None:
        raise ValueError(f"{args.data} has no labels in a column headed {args.label_column!r}.")
    model = spec.at_rate(reading.X.rate).build(args.seed, args.jobs, verbose=sys.stderr.isatty())
    model.fit(reading.X, reading.targets())
    # How this command ran is no part of the model.
    model._core.verbose, model._core.n_jobs = False, 1
    save_model(model, args.out)

    count = f"{model.class_sizes_.sum()} " if model.task == "classes" else "the "
    windows = f"{count}windows of " if spec.sliding else ""
    print(f"Fitted {args.model} to {windows}{len(reading.X)} series.")
    if model.task == "classes":
        print(describe_classes(model))
    if model.task == "numbers":
        print(f"Nine in ten held-out errors are within {model._core.fit_.error_within(0.9):.4g}.")
    print(printable(f"Saved {args.out}"))
    return 0


def describe_classes(model: Any) -> str:
    """List a classifier's classes with their sizes."""
    classes = [f"{c} ({size})" for c, size in zip(model.classes_, model.class_sizes_, strict=True)]
    return printable(f"Classes: {', '.join(classes[:20])}{', ...' if len(classes) > 20 else ''}")
