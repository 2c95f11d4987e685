"""``tsdiscrim fit``."""

import sys
from argparse import Namespace

from tsdiscrim.cli.arguments import check_output, file_options
from tsdiscrim.evaluation.models import specify
from tsdiscrim.reading.series_file import read_series
from tsdiscrim.storing.model_file import save_model
from tsdiscrim.support.text import printable


def run(args: Namespace) -> int:
    """Fit a model to a file, and save it."""
    check_output(args.out, args.data)
    if args.labelled is False:
        raise ValueError("Fitting needs labels, so --no-labels cannot be used.")
    (spec,) = specify([args.model], dict(args.settings))
    args.labelled = True
    X, y = read_series(args.data, **vars(file_options(args)))
    model = spec.build(args.seed, args.jobs, verbose=sys.stderr.isatty()).fit(X, y)
    model.verbose, model.n_jobs = False, 1  # how this command ran is no part of the model
    save_model(model, args.out)

    shortest, longest = (pick(x.shape[1] for x in X) for pick in (min, max))
    length = longest if shortest == longest else f"{shortest} to {longest}"
    classes = [f"{c} ({size})" for c, size in zip(model.classes_, model.class_sizes_, strict=True)]
    print(f"Fitted {args.model} to {len(X)} series of length {length}, {len(X[0])} channel(s).")
    print(printable(f"Classes: {', '.join(classes[:20])}{', ...' if len(classes) > 20 else ''}"))
    print(printable(f"Saved {args.out}"))
    return 0
