"""What the benchmark scripts share: folders, dataset lists, timing and saving."""

import argparse
import time
from pathlib import Path

import pandas as pd

HERE = Path(__file__).parent
RESULTS = HERE / "results"
FIGURES = HERE.parent / "docs" / "figures"
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")  # Okabe and Ito's


def dataset_list(name):
    return (HERE / "datasets" / f"{name}.txt").read_text().split()


def archive_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data-dir", type=Path, required=True, help="the archives' folder")
    return parser


def best_time(function, repeats=5, budget=2.0):
    """Return the shortest of up to `repeats` timings, stopping once `budget` seconds are spent.

    The first timing may include compiling, so it does not count towards the budget.
    """
    times = []
    while len(times) < repeats and sum(times[1:]) < budget:
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return min(times)


def best_times(functions, repeats):
    """Return each function's shortest timing. They take turns, so a slow spell hits them alike."""
    rounds = [[best_time(function, 1) for function in functions] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def save(rows, name, keeping=None):
    """Write rows to the results folder, and return them as a table.

    With `keeping`, a column's name, saved rows stay if no new row has their value in that column.
    """
    frame, path = pd.DataFrame(rows), RESULTS / f"{name}.csv"
    if keeping is not None and path.exists():
        saved = pd.read_csv(path)
        frame = pd.concat([saved[~saved[keeping].isin(frame[keeping])], frame])
    frame.to_csv(path, index=False, float_format="%.6g")
    return frame
