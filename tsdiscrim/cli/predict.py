"""``tsdiscrim predict``."""

import sys
from argparse import Namespace

from tsdiscrim.cli.arguments import check_output, file_options
from tsdiscrim.reading.recordings import match_classes
from tsdiscrim.reading.series_file import read_recordings
from tsdiscrim.storing.atomic import atomic_write
from tsdiscrim.storing.model_file import load_model
from tsdiscrim.support.text import as_csv, printable


def run(args: Namespace) -> int:
    """Write a CSV row for each series of a file, in the file's order."""
    check_output(args.out, args.model, args.data)
    model = load_model(args.model)
    model.n_jobs, model.verbose = args.jobs, sys.stderr.isatty()
    recordings = read_recordings(args.data, file_options(args), model.classes_.tolist())
    proba = model.predict_proba(recordings.X)
    likeliest = proba.argmax(axis=1)

    columns = {} if recordings.ids is None else {"id": recordings.ids}
    columns["prediction"] = model.classes_[likeliest].tolist()
    if args.proba:
        columns |= {f"proba_{c}": p for c, p in zip(model.classes_, proba.T.tolist(), strict=True)}
    content = as_csv([columns, *zip(*columns.values(), strict=True)])
    if args.out is not None:
        with atomic_write(args.out) as file:
            file.write(content)
    elif sys.stdout.isatty():
        print("\n".join(map(printable, content.decode().splitlines())))
    else:
        sys.stdout.write(content.decode())

    if recordings.spellings is not None:
        truth = match_classes(recordings.spellings, model.classes_)
        note = f"{(truth == likeliest).sum()} of {len(truth)} predictions match the file's labels."
        if (truth < 0).any():
            example = recordings.spellings[truth.argmin()]
            note += f" {(truth < 0).sum()} labels, such as {example!r}, are unknown to the model."
        print(note, file=sys.stderr)
    return 0
