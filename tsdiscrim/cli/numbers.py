"""``tsdiscrim predict`` with a regressor."""

from argparse import Namespace
from typing import Any

from tsdiscrim.cli.inputs import check_row, read_for
from tsdiscrim.cli.live import follow
from tsdiscrim.cli.printing import write_csv, write_picture, write_tables
from tsdiscrim.regressors.sliding import SlidingRegressor


def predict_numbers(args: Namespace, model: Any) -> None:
    """Write a number and its interval for each series, or for each window."""
    is_live = str(args.data) == "-"
    slides = isinstance(model, SlidingRegressor)
    if not slides and (is_live or args.timeline or args.plot):
        raise ValueError(f"--timeline, --plot and - need --window at fit; {args.model} had none.")
    if is_live:
        follow(args, model, model.stream())
        return
    reading = read_for(model, args.data, args)
    X = reading.X
    if not slides or args.timeline is False:
        ids = {} if X.ids is None else {"id": X.ids.tolist()}
        write_csv(
            ids | model._tabulate_assessment(model._assess(model._open(X)).warn()).to_dict("list"),
            args.out,
        )
        return
    if args.plot is not None:
        row = check_row(args.row or 0, X, args.data)
        y = reading.numbers()
        truth = y.to_list()[row] if reading.first_change else None if y is None else y[row]
        write_picture(model.plot_timeline(X[row], y=truth), args.plot)
    write_tables(list(map(model.timeline, X)), X.ids, args.out)
