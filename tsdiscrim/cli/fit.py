"""``tsdiscrim fit``."""

import sys
from argparse import Namespace
from dataclasses import replace

from tsdiscrim.classifiers.nesting import take_apart
from tsdiscrim.cli.arguments import file_options, sliding_options
from tsdiscrim.cli.inputs import read_labelled
from tsdiscrim.cli.outputs import check_outputs
from tsdiscrim.data.labels import usable_groups
from tsdiscrim.evaluation.models import specify
from tsdiscrim.storing.model_file import save_model
from tsdiscrim.support.text import printable
from tsdiscrim.support.warning import FitWarning, warn


def run(args: Namespace) -> int:
    """Fit a model to a file, and save it."""
    check_outputs([args.out], [args.data, args.label_file], args.pattern)
    (spec,) = specify([args.model], dict(args.settings), sliding_options(args), args.sound)
    found = read_labelled(args.data, file_options(args), args.window, args.sound)
    y, groups = found.targets(), found.groups_or_ids
    if groups and not found.groups and not (groups := usable_groups(y, groups)):
        warn("Too few groups: no class has two ids, so the ids are not used.", FitWarning)
    model = spec.at_rate(found.rate).build(args.seed, args.jobs, verbose=sys.stderr.isatty())
    classifier = take_apart(model.fit(found.X, y, groups)).classifier
    classifier.verbose, classifier.n_jobs = False, 1  # how this command ran is no part of the model
    model.set_schema(replace(model.get_schema(), reading=found.layout.to_json()))
    save_model(model, args.out)

    windows = f"{model.class_sizes_.sum()} windows of " if spec.sliding else ""
    classes = [f"{c} ({size})" for c, size in zip(model.classes_, model.class_sizes_, strict=True)]
    print(f"Fitted {args.model} to {windows}{len(found.rows)} series.")
    print(printable(f"Classes: {', '.join(classes[:20])}{', ...' if len(classes) > 20 else ''}"))
    print(printable(f"Saved {args.out}"))
    return 0
