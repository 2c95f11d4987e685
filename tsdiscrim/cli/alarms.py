"""``tsdiscrim predict`` with a detector."""

from argparse import Namespace

import pandas as pd

from tsdiscrim.alarms.word_detector import WordDetector
from tsdiscrim.cli.inputs import check_row, read_for
from tsdiscrim.cli.live import follow
from tsdiscrim.cli.printing import note, write_picture, write_tables


def predict_alarms(args: Namespace, model: WordDetector) -> None:
    """Write a row for each alarm. Live, one comes when it starts, and another when it has ended."""
    if str(args.data) == "-":
        stream = model.stream()
        note(f"An alarm is told at most {stream.delay} time steps after its start.")
        follow(args, model, stream)
        return
    X = read_for(model, args.data, args).X
    drawn = check_row(args.row or 0, X, args.data)
    tables: list[pd.DataFrame] = [model.alarms(recording) for recording in X]
    if args.plot is not None:
        write_picture(model.plot(X[drawn]), args.plot)
    write_tables(tables, X.ids, args.out)
    note(f"{sum(map(len, tables))} alarms in {X.lengths.sum():,} time steps.")
