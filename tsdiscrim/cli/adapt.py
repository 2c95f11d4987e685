"""``tsdiscrim adapt``."""

from argparse import Namespace

from tsdiscrim.cli.inputs import read_for
from tsdiscrim.cli.outputs import MODEL, check_kind, check_outputs
from tsdiscrim.cli.printing import print_lines
from tsdiscrim.storing.model_file import load_model, save_model
from tsdiscrim.tasks.protocols import Adapter
from tsdiscrim.tasks.table import expected_by, task_of


def run(args: Namespace) -> int:
    """Adapt a saved model to a few more series, save the result, and say what changed."""
    check_outputs([args.out], [args.model, args.data, args.label_file], args.pattern)
    check_kind(args.out, MODEL)
    model: Adapter = load_model(args.model)
    task = task_of(model)
    task.check_command("adapt")
    reading = read_for(model, args.data, args, needs_labels=task.needs_labels)
    adapted = model.adapt(reading.X, reading.targets(expected_by(model).classes))
    save_model(adapted, args.out)
    print_lines([*adapted._describe_adaptation(), f"Saved {args.out}"])
    return 0
