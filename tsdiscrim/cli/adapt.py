"""``tsdiscrim adapt``."""

from argparse import Namespace

from tsdiscrim.cli.fit import describe_classes
from tsdiscrim.cli.inputs import read_for
from tsdiscrim.cli.outputs import MODEL, check_kind, check_outputs
from tsdiscrim.storing.model_file import load_model, save_model
from tsdiscrim.support.text import listed, printable


def run(args: Namespace) -> int:
    """Adapt a saved model to a few labelled series, save the result, and say what changed."""
    check_outputs([args.out], [args.model, args.data, args.label_file], args.pattern)
    check_kind(args.out, MODEL)
    model = load_model(args.model)
    if model.task != "classes":
        raise ValueError(f"Only word-ridge adapts. Fit {args.model} again, with the new data too.")
    reading = read_for(model, args.data, args, needs_labels=True)
    adapted = model.adapt(reading.X, reading.targets(model.classes_))
    save_model(adapted, args.out)

    report = adapted._core.adaptation_
    unit = "windows" if hasattr(model, "window") else "series"
    print(f"Adapted to {report.n_examples} {unit}.")
    print(describe_classes(adapted))
    print(printable(f"New classes: {listed(report.new_classes) or 'none'}"))
    if report.after is None:
        print("There are too few examples to tell the accuracy on them.")
    else:
        print(f"Accuracy on them: {report.before:.3f} before, {report.after:.3f} after.")
        print("Each was held out in turn, which is optimistic if they come from one recording.")
    print(printable(f"Saved {args.out}"))
    return 0
