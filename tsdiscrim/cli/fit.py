"""``tsdiscrim fit``."""

import sys
from argparse import Namespace

from tsdiscrim.cli.arguments import sliding_options
from tsdiscrim.cli.inputs import read_training
from tsdiscrim.cli.outputs import MODEL, check_kind, check_outputs
from tsdiscrim.evaluation.specs import specify
from tsdiscrim.storing.model_file import save_model
from tsdiscrim.support.text import printable


def run(args: Namespace) -> int:
    """Fit a model to a file, and save it."""
    check_outputs([args.out], [args.data, args.label_file], args.pattern)
    check_kind(args.out, MODEL)
    (spec,) = specify([args.model], dict(args.settings), sliding_options(args), args.sound)
    reading = read_training(args.data, args)
    model = spec.at_rate(reading.X.rate).build(args.seed, args.jobs, verbose=sys.stderr.isatty())
    model.fit(reading.X, reading.targets())
    model.core.verbose, model.core.n_jobs = False, 1  # how this command ran is no part of the model
    save_model(model, args.out)

    windows = f"{model.class_sizes_.sum()} windows of " if spec.sliding else ""
    classes = [f"{c} ({size})" for c, size in zip(model.classes_, model.class_sizes_, strict=True)]
    print(f"Fitted {args.model} to {windows}{len(reading.X)} series.")
    print(printable(f"Classes: {', '.join(classes[:20])}{', ...' if len(classes) > 20 else ''}"))
    print(printable(f"Saved {args.out}"))
    return 0
