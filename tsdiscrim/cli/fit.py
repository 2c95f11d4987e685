"""``tsdiscrim fit``."""

import sys
from argparse import Namespace

from tsdiscrim.cli.inputs import read_training, specs_of
from tsdiscrim.cli.outputs import MODEL, check_kind, check_outputs
from tsdiscrim.cli.printing import print_lines
from tsdiscrim.storing.model_file import save_model


def run(args: Namespace) -> int:
    """Fit a model to a file, and save it."""
    check_outputs([args.out], [args.data, args.label_file], args.pattern)
    check_kind(args.out, MODEL)
    (spec,) = specs_of(args, [args.model])
    if args.background and "background" not in spec.parameters:
        raise ValueError("--background names the normal running for --model word-detector.")
    reading = read_training(args.data, args, spec.task)
    if args.label_column is not None and reading.labels is None:
        raise ValueError(f"{args.data} has no labels in a column headed {args.label_column!r}.")
    model = spec.at_rate(reading.X.rate).build(args.seed, args.jobs, verbose=sys.stderr.isatty())
    model.fit(reading.X, reading.targets())
    model._run_with(n_jobs=1, verbose=False)  # how this command ran is no part of the model
    save_model(model, args.out)

    windows = "the windows of " if args.window else ""
    fitted = f"Fitted {args.model} to {windows}{len(reading.X)} series."
    print_lines([fitted, *model._describe(), f"Saved {args.out}"])
    return 0
