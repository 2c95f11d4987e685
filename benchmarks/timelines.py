"""Events and steps right, whole and live by lag; and the speed and memory of a stream."""

import time
import warnings

import numpy as np
import pandas as pd
import psutil
from common import save
from recordings import phone_splits, recordings_parser, wrist_splits

from tsdiscrim import SlidingClassifier, WordRidge
from tsdiscrim.data.steps import StepLabels
from tsdiscrim.events.scores import Comparison
from tsdiscrim.events.stretches import Stretches
from tsdiscrim.events.timeline import Timeline

LAGS = (0, 2, 4, 8, 16)
RATE = 50


def streamed(model, x, lag):
    stream = model.stream(lag)
    return pd.concat([stream.push(x), stream.close()])


def compare(model, runs, x, y):
    """Return the steps that are right, those that are labelled, and the counts of events."""
    (truth,) = StepLabels.of([y], model._open([x])).among(model.classes_)
    classes = pd.Index(model.classes_).get_indexer(runs["label"])  # UNSURE for no label
    stretches = Stretches(np.append(0, runs["stop"]), np.empty((len(runs), 0)))
    timeline = Timeline(stretches, classes, model.n_classes_, 0 * classes)
    comparison = Comparison.of(timeline, truth, np.arange(model.n_classes_))
    return comparison.n_right, comparison.sizes.sum(), comparison.count_events(model.n_classes_)


def measure_events(name, splits, window, step, n_background):
    methods = {
        "each stretch alone": lambda model, x: model.timeline(x, smooth=False),
        "likeliest path": lambda model, x: model.timeline(x),
    }
    for lag in LAGS:
        methods[f"live, lag of {lag} windows"] = lambda m, x, n=lag: streamed(m, x, n * window)
    tested = [
        (SlidingClassifier(WordRidge(random_state=0), window, step).fit(*train), test)
        for train, test in splits
    ]
    for method, label in methods.items():
        found = [
            compare(model, label(model, x), x, y)
            for model, test in tested
            for x, y in zip(*test, strict=True)
        ]
        right, steps, events = map(sum, zip(*found, strict=True))
        true, predicted, hits = events[n_background:].sum(axis=0)
        counts = {"true": true, "predicted": predicted, "f1": 2 * hits / (true + predicted)}
        yield {"data": name, "method": method, **counts, "steps": right / steps}


def measure_stream(folder, n_samples):
    """Push real samples one at a time, round and round."""
    train, (X, _) = next(phone_splits(folder))
    process = psutil.Process()
    model = SlidingClassifier(WordRidge(random_state=0), 128, 32).fit(*train)
    samples, stream = np.hstack(X).T.copy(), model.stream()
    for part in range(10):
        started = time.perf_counter()
        for place in range(part * n_samples // 10, (part + 1) * n_samples // 10):
            stream.push(samples[place % len(samples)])
        speed = n_samples / 10 / RATE / (time.perf_counter() - started)
        memory = process.memory_info().rss / 1e6
        yield {"samples": place + 1, "times_real_time": speed, "memory_mb": memory}


def main():
    parser = recordings_parser(__doc__)
    parser.add_argument("--samples", type=int, default=10_000_000, help="to push, or 0 for none")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = [
        *measure_events("phone", phone_splits(args.recordings), 128, 32, n_background=0),
        *measure_events("wrist", wrist_splits(args.recordings), 50, 25, n_background=1),
    ]
    print(save(rows, "timelines"))
    if args.samples:
        print(save(measure_stream(args.recordings, args.samples), "stream"))


if __name__ == "__main__":
    main()
