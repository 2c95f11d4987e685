"""``tsdiscrim explain``."""

from argparse import Namespace
from pathlib import Path

from tsdiscrim.cli.arguments import check_output, file_options
from tsdiscrim.cli.printing import print_table
from tsdiscrim.explanation.explanation import Explanation
from tsdiscrim.reading.recordings import match_classes
from tsdiscrim.reading.series_file import read_recordings
from tsdiscrim.storing.atomic import atomic_write
from tsdiscrim.storing.model_file import load_model
from tsdiscrim.support.text import printable


def run(args: Namespace) -> int:
    """Print the spans and words that speak most for a label, and perhaps draw them."""
    check_output(args.out, args.model, args.data)
    model = load_model(args.model)
    classes = model.classes_.tolist()
    X = read_recordings(args.data, file_options(args), classes).X
    if args.row >= len(X):
        raise ValueError(f"There is no row {args.row}: {args.data} has rows 0 to {len(X) - 1}.")
    label = args.label
    if label is not None and (index := match_classes([label], classes)[0]) >= 0:
        label = classes[index]
    explanation = model.explain(X[args.row], label)
    if args.out is not None:
        _draw(explanation, args.out)

    print(
        printable(f"Row {args.row}, class {explanation.label}: {explanation.summary()}"), end="\n\n"
    )
    spans = [
        (span.channel, f"{span.start} to {span.stop - 1}", f"{span.evidence:+.3f}")
        for span in explanation.top_spans()
    ]
    print_table(("channel", "time steps", "evidence"), spans, n_left=2)
    print()
    words = [(w.word, w.view, w.channel, f"{w.contribution:+.3f}") for w in explanation.words[:5]]
    print_table(("word", "view", "channel", "evidence"), words, n_left=2)
    return 0


def _draw(explanation: Explanation, path: Path) -> None:
    from tsdiscrim.explanation.plots import save_figure

    with atomic_write(path) as file:
        save_figure(explanation.plot(), file, path.suffix[1:] or "png")
