"""The detectors on six sets of machines, beside a plain limit, a distance and STUMPY."""

import argparse
import os
import resource
import subprocess
import sys
import warnings
from functools import partial

os.environ["NUMBA_NUM_THREADS"] = "1"

import numpy as np
from alarm_methods import Mahalanobis, PlainLimit, ours
from alarm_sets import SETS, is_hit, read_anomalies
from common import best_times, save
from recordings import recordings_parser
from scipy.signal import periodogram

from tsdiscrim import WordDetector

SEEDS = (0, 1, 2)
PEER_LONGEST = 30_000


def by_words(x, n_normal):
    return WordDetector(random_state=0).fit(x[:n_normal]).score_steps(x[n_normal:])


def by_matrix_profile(x, n_normal):
    """Join the rest to the normal part, with the dominant period as the window."""
    import stumpy

    frequencies, powers = periodogram(x[:n_normal])
    is_apt = (frequencies > 1 / 500) & (frequencies < 1 / 10)
    window = round(1 / frequencies[is_apt][powers[is_apt].argmax()])
    profile = stumpy.stump(x[n_normal:], window, x[:n_normal], ignore_trivial=False)
    return np.append(np.zeros(window // 2), np.nan_to_num(profile[:, 0].astype(float)))


def measure_sets(folder):
    for measure in SETS:
        by_seed = [dict(measure(folder, ours(seed))) for seed in SEEDS]
        limit, distance = (dict(measure(folder, peer)) for peer in (PlainLimit, Mahalanobis))
        for what in limit:
            figures = [figures[what] for figures in by_seed]
            yield {
                "what": f"{measure.__name__}: {what}",
                "ours": np.mean(figures),
                "least of the seeds": min(figures),
                "greatest": max(figures),
                "plain limit": limit[what],
                "Mahalanobis": distance[what],
            }


def measure_stumpy(folder):
    recordings = list(read_anomalies(folder))
    short = [recording for recording in recordings if len(recording[0]) <= PEER_LONGEST]
    for name, method in {"ours": by_words, "STUMPY's": by_matrix_profile}.items():
        hits = [is_hit(method(x, n), n, start, stop) for x, n, start, stop in short]
        yield f"top-1 on the {len(short)} anomalies of up to 30,000 steps: {name}", np.mean(hits)
    x, n_normal, *_ = min(recordings, key=lambda recording: abs(len(recording[0]) - 60_000))
    our_time, their_time = best_times(
        [lambda: by_words(x, n_normal), lambda: by_matrix_profile(x, n_normal)], 5
    )
    yield f"times faster than STUMPY, at {len(x):,} steps", their_time / our_time


def measure_channels():
    """Time `alarms` on 5,000 steps of noise, after as many of training."""
    runs = []
    for n_channels in (100, 1000):
        normal, later = np.random.default_rng(0).normal(size=(2, n_channels, 5000))
        runs.append(partial(WordDetector(random_state=0).fit(normal).alarms, later))
    few, many = best_times(runs, 5)
    yield "time at 1,000 channels, over that at 100", many / few


def measure_memory():
    subprocess.run([sys.executable, __file__, "--recordings", ".", "--long"], check=True)
    yield "GB for ten million steps", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6


def main():
    parser = recordings_parser(__doc__)
    parser.add_argument("--long", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    if args.long:
        x = np.random.default_rng(0).normal(size=10_000_000)
        WordDetector(random_state=0).fit(x).alarms(x)
        return
    costs = [*measure_memory(), *measure_channels(), *measure_stumpy(args.recordings)]
    print(save([{"what": what, "value": v} for what, v in costs], "alarm_costs").to_string())
    print(save(measure_sets(args.recordings), "alarms").to_string())


if __name__ == "__main__":
    main()
