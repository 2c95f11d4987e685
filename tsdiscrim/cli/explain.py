"""``tsdiscrim explain``."""

from argparse import Namespace
from typing import Any

from tsdiscrim.cli.inputs import check_row, read_for
from tsdiscrim.cli.options import given_options, refuse, takes
from tsdiscrim.cli.outputs import PICTURE, check_kind, check_outputs
from tsdiscrim.cli.printing import write_picture
from tsdiscrim.explanation.text import format_words
from tsdiscrim.reading.spellings import match_classes
from tsdiscrim.storing.model_file import load_model
from tsdiscrim.support.text import printable
from tsdiscrim.tasks.protocols import Explainer
from tsdiscrim.tasks.table import expected_by, task_of


def run(args: Namespace) -> int:
    """Print the spans, channels and frequencies that speak most for an answer, or draw them too."""
    check_outputs([args.out], [args.model, args.data, args.label_file], args.pattern)
    check_kind(args.out, PICTURE)
    model: Explainer = load_model(args.model)
    task_of(model).check_command("explain")
    stretch = given_options(args, ["start", "stop"])
    if not takes(model.explain, "start"):
        refuse(stretch, "needs a model that was fitted with --window")
    labels = given_options(args, ["label", "versus"])
    if not takes(model.explain, "label"):
        refuse(labels, f"names a class, and {args.model} predicts a number")
    classes = list(expected_by(model).classes or ())
    labels = {name: _as_class(spelling, classes) for name, spelling in labels.items()}

    X = read_for(model, args.data, args, is_noted=False).X
    x = X[check_row(args.row, X, args.data)]
    explanation = model.explain(x, **labels, **stretch)
    if args.out is not None:
        write_picture(explanation.plot(), args.out)
    parts = [printable(f"Row {args.row}, {explanation._headline()}"), *explanation._tables(x.clock)]
    if args.words:
        parts.append(format_words(explanation))
    print("\n\n".join(parts))
    return 0


def _as_class(spelling: str, classes: list[Any]) -> Any:
    index = match_classes([spelling], classes)[0]
    return spelling if index < 0 else classes[index]
