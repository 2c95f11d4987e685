"""WordDetector on the UCR anomaly archive and on SKAB's pump, beside STUMPY's matrix profile."""

import argparse
import os
import resource
import subprocess
import sys
import warnings

os.environ["NUMBA_NUM_THREADS"] = "1"

import numpy as np
from common import best_times, save
from recordings import recordings_parser
from scipy.signal import periodogram

from tsdiscrim import WordDetector, read_series

SEEDS = (0, 1, 2)
PUMP_TRAINING = 400
PEER_LONGEST = 30_000


def anomalies(folder):
    for path in sorted((folder / "anomalies").glob("*.npy")):
        yield np.load(path).astype(float), *map(int, path.stem.split("_")[-3:])


def is_hit(scores, n_normal, start, stop):
    slack = max(100, stop - start)
    return start - slack <= n_normal + np.argmax(scores) <= stop + slack


def by_words(x, n_normal, seed=0):
    return WordDetector(random_state=seed).fit(x[:n_normal]).score_steps(x[n_normal:])


def by_matrix_profile(x, n_normal):
    """Join the rest to the normal part, with the dominant period as the window."""
    import stumpy

    frequencies, powers = periodogram(x[:n_normal])
    is_apt = (frequencies > 1 / 500) & (frequencies < 1 / 10)
    window = round(1 / frequencies[is_apt][powers[is_apt].argmax()])
    profile = stumpy.stump(x[n_normal:], window, x[:n_normal], ignore_trivial=False)
    return np.append(np.zeros(window // 2), np.nan_to_num(profile[:, 0].astype(float)))


def measure_anomalies(folder):
    rows = []
    for seed in SEEDS:
        for x, n_normal, start, stop in anomalies(folder):
            detector = WordDetector(random_state=seed).fit(x[:n_normal])
            in_alarm = detector.transform(x[n_normal:])["labels"].to_numpy()
            steps = np.arange(n_normal, len(x))
            is_far = (steps < start - 300) | (steps > stop + 300)
            hit = is_hit(detector.score_steps(x[n_normal:]), n_normal, start, stop)
            rows.append((len(x), hit, in_alarm[~is_far].any(), in_alarm[is_far].mean()))
    lengths, hits, alarmed, false = np.transpose(rows)
    yield "anomalies, all 107: top-1", hits.mean()
    yield "the same, up to 30,000 steps", hits[lengths <= PEER_LONGEST].mean()
    yield "the same, longer ones", hits[lengths > PEER_LONGEST].mean()
    yield "anomalies with an alarm", alarmed.mean()
    yield "normal steps in alarm", false.mean()


def measure_pump(folder):
    X, y = read_series(folder / "pump", label_column="anomaly")
    logs = [(x, labels) for x, labels in zip(X, y, strict=True) if labels[0] is not None]
    truth = np.concatenate([labels[PUMP_TRAINING:] for _, labels in logs] * len(SEEDS)) == 1
    detectors = [
        (WordDetector(random_state=s).fit(x[:, :PUMP_TRAINING]), x) for s in SEEDS for x, _ in logs
    ]
    found = (
        np.concatenate([own.transform(x[:, PUMP_TRAINING:])["labels"] for own, x in detectors]) == 1
    )
    yield "pump: F1", 2 * np.sum(found & truth) / (found.sum() + truth.sum())
    yield "pump: normal steps in alarm", found[~truth].mean()


def measure_peer(folder):
    short = [own for own in anomalies(folder) if len(own[0]) <= PEER_LONGEST]
    hits = [is_hit(by_matrix_profile(x, n), n, start, stop) for x, n, start, stop in short]
    yield f"STUMPY, the {len(short)} of up to 30,000 steps: top-1", np.mean(hits)
    x, n_normal, *_ = min(anomalies(folder), key=lambda own: abs(len(own[0]) - 60_000))
    ours, theirs = best_times(
        [lambda: by_words(x, n_normal), lambda: by_matrix_profile(x, n_normal)], 5
    )
    yield f"times faster than STUMPY, at {len(x):,} steps", theirs / ours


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
    rows = [
        *measure_memory(),
        *measure_anomalies(args.recordings),
        *measure_pump(args.recordings),
        *measure_peer(args.recordings),
    ]
    print(save([{"what": what, "value": value} for what, value in rows], "alarms").to_string())


if __name__ == "__main__":
    main()
