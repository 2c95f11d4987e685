"""``tsdiscrim explain``."""

from argparse import Namespace
from typing import Any

import numpy as np

from tsdiscrim.cli.inputs import check_row, read_for
from tsdiscrim.cli.outputs import PICTURE, check_kind, check_outputs
from tsdiscrim.cli.printing import print_table, write_picture
from tsdiscrim.data.clock import Clock
from tsdiscrim.explanation.explanation import Explanation
from tsdiscrim.explanation.sound import SoundExplanation
from tsdiscrim.reading.spellings import match_classes
from tsdiscrim.storing.model_file import load_model
from tsdiscrim.support.arrays import largest
from tsdiscrim.support.text import printable


def run(args: Namespace) -> int:
    """Print the spans, channels and frequencies that speak most for a label, or draw them too."""
    check_outputs([args.out], [args.model, args.data, args.label_file], args.pattern)
    check_kind(args.out, PICTURE)
    model = load_model(args.model)
    if model.task == "alarms":
        raise ValueError(
            "A detector's alarms come with their reasons; see predict, and its --plot."
        )
    stretch = {name: at for name in ("start", "stop") if (at := getattr(args, name)) is not None}
    if stretch and not hasattr(model, "window"):
        raise ValueError("--start and --stop need a model that was fitted with --window.")
    X = read_for(model, args.data, args, is_told=False).X
    x = X[check_row(args.row, X, args.data)]
    if model.task == "classes":
        classes = [_as_class(text, model.classes_.tolist()) for text in (args.label, args.versus)]
        explanation = model.explain(x, *classes, **stretch)
    elif args.label is None and args.versus is None:
        explanation = model.explain(x, **stretch)
    else:
        raise ValueError(f"--label and --versus name classes, and {args.model} predicts a number.")
    if args.out is not None:
        write_picture(explanation.plot(), args.out)
    rival = "" if explanation.versus is None else f" against {explanation.versus}"
    what = f"class {explanation.label}" if model.task == "classes" else f"{explanation.score:.5g}"
    headline = f"Row {args.row}, {what}{rival}: {explanation.summary()}"
    print(printable(headline), end="\n\n")
    if isinstance(explanation, SoundExplanation):
        _print_regions(explanation)
    else:
        _print_spans(explanation, x.clock)
    if args.words:
        _print_words(explanation)
    return 0


def _as_class(spelling: str | None, classes: list[Any]) -> Any:
    if spelling is None or (index := match_classes([spelling], classes)[0]) < 0:
        return spelling
    return classes[index]


def _print_regions(explanation: SoundExplanation) -> None:
    rows = [
        (f"{low:.0f} to {high:.0f}", f"{start:.2f} to {stop:.2f}", f"{evidence:+.3f}")
        for low, high, start, stop, evidence in explanation.top_regions(8).to_numpy()
    ]
    print_table(("hertz", "seconds", "evidence"), rows, n_left=2)


def _print_spans(explanation: Explanation, clock: Clock) -> None:
    channels = explanation.channel_names or range(len(explanation.series))
    rate = explanation.rate
    header, spans = ["channel", "time steps"], []
    if clock.stamps is not None or clock.hertz:
        is_in_seconds = clock.stamps is None or clock.stamps.values.dtype.kind == "f"
        header.append("seconds" if is_in_seconds and clock.hertz else "time")
    for span in explanation.top_spans():
        ends = np.array([span.start, span.stop - 1])
        cells: list[Any] = [ends] if len(header) == 2 else [ends, clock.times_at(ends)]
        spelt = [" to ".join(map(_spell, pair)) for pair in cells]
        spans.append((channels[span.channel], *spelt, f"{span.evidence:+.3f}"))
    print_table((*header, "evidence"), spans, n_left=2)
    if len(channels) > 1:
        totals = explanation.time.sum(axis=1) + explanation.frequency.sum(axis=1)
        print()
        print_table(
            ("channel", "evidence"),
            [(channels[c], f"{totals[c]:+.3f}") for c in largest(totals, 8)],
        )
    if bands := explanation.top_bands():
        frequencies = explanation.frequencies * (rate or 1)
        rows = [
            (
                channels[band.channel],
                f"{frequencies[band.start]:.3g} to {frequencies[band.stop - 1]:.3g}",
                f"{band.evidence:+.3f}",
            )
            for band in bands
        ]
        print()
        print_table(("channel", "hertz" if rate else "cycles per step", "evidence"), rows, n_left=2)


def _spell(time: Any) -> str:
    return f"{time:.13g}" if isinstance(time, float) else str(time)


def _print_words(explanation: Explanation) -> None:
    channels = explanation.channel_names or range(len(explanation.series))
    print()
    words = [
        (w.word, w.view, channels[w.channel], f"{w.contribution:+.3f}") for w in explanation.words
    ]
    print_table(("word", "view", "channel", "evidence"), words, n_left=2)
