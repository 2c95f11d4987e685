"""What reading costs, and whether real logs go through the commands as they are."""

import contextlib
import io
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import archive_parser, best_times, save

from tsdiscrim import read_series
from tsdiscrim.cli import main as command

PEAK_MEMORY = """
import re, sys, tsdiscrim
tsdiscrim.read_series(sys.argv[1], channel_column="tag")
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def succeeds(*arguments):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return command(list(map(str, arguments))) == 0


def count_read_logs(metrics, scratch):
    """Cut each log after 15% and after half, and count the cuts that fit and predict."""
    train, rest, model = scratch / "train.csv", scratch / "rest.csv", scratch / "model.npz"
    fit = "fit", train, "--model", "word-detector", "--ignore-column", "anomaly", "--out", model
    outcomes = []
    for path in sorted(metrics.glob("*.csv")):
        header, *rows = path.read_text().splitlines(keepends=True)
        for share in (0.15, 0.5):
            cut = int(share * len(rows))
            train.write_text("".join([header, *rows[:cut]]))
            rest.write_text("".join([header, *rows[cut:]]))
            outcomes.append(succeeds(*fit) and succeeds("predict", model, rest))
    return f"{sum(outcomes)} of {len(outcomes)}"


def write_tags(path, is_staggered):
    rng = np.random.default_rng(0)
    milliseconds = 60_000 * np.arange(10_000).repeat(100)
    milliseconds += rng.integers(5000, size=len(milliseconds)) if is_staggered else 0
    table = {
        "tag": np.tile([f"plant.line.sensor{number}" for number in range(100)], 10_000),
        "time": pd.Timestamp("2024") + pd.to_timedelta(milliseconds, "ms"),
        "value": rng.normal(size=len(milliseconds)).round(4),
    }
    pd.DataFrame(table).to_csv(path, index=False)


def measure_tags(path):
    run = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", PEAK_MEMORY, path], capture_output=True, check=True
    )
    read, inspected = best_times(
        [lambda: read_series(path, channel_column="tag"), lambda: succeeds("inspect", path)], 3
    )
    return f"{read:.1f} s and {int(run.stdout) / 2**20:.2f} GB", f"{inspected / read:.2f}"


def measure_folder(folder):
    rng = np.random.default_rng(0)
    paths = [folder / "ab"[number % 2] / f"{number}.csv" for number in range(251)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        log = pd.DataFrame(rng.normal(size=(200, 3)).round(3), columns=["ax", "ay", "az"])
        log.set_axis(np.arange(200) / 50).to_csv(path, index_label="time")
    ours, theirs = best_times([lambda: read_series(folder), lambda: [*map(pd.read_csv, paths)]], 5)
    return f"{ours / theirs:.2f}"


def main():
    args = archive_parser(__doc__).parse_args()
    warnings.simplefilter("ignore")
    figures = {}
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        figures["Cuts of the metrics that fit and predict without a question"] = count_read_logs(
            args.data_dir / "metrics", scratch
        )
        for stamps in ("shared", "staggered"):
            write_tags(scratch / "tags.csv", stamps == "staggered")
            cost, ratio = measure_tags(scratch / "tags.csv")
            figures[f"A million rows of 100 tags, with {stamps} stamps"] = cost
            figures[f"`inspect` without options on the {stamps} ones, in times that"] = ratio
        figures["251 files of 200 rows, in times pandas' time"] = measure_folder(scratch / "logs")
    rows = [{"what": what, "measured": figure} for what, figure in figures.items()]
    print(save(rows, "reading").to_string())


if __name__ == "__main__":
    main()
