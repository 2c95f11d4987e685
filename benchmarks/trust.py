"""Measure how far answers can be trusted: probabilities, rare classes, novelty, reasons, channels.

`--watch` is a long table of smartwatch recordings, with the columns recording, subject, exercise,
time and six channels: the data of Burns et al. (arXiv 1802.01489), which seglearn 1.2.5 ships.
"""

import warnings
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import archive_parser, dataset_list, save
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline

from tsdiscrim import (
    DiscriminativeVSM,
    SlidingClassifier,
    ViewBags,
    WordRidge,
    load_ucr,
    read_series,
)
from tsdiscrim.fitting import screening

WINDOW, STEP = 200, 100
SEEDS = range(5)


def watch(classifier, args):
    columns = {"id_column": "recording", "time_column": "time", "label_column": "exercise"}
    X, y, subjects = read_series(args.watch, **columns, group_column="subject", return_groups=True)
    rng, windows, recordings, steps = np.random.default_rng(0), [], [], []
    for train, test in GroupKFold(5).split(X, y, subjects):
        model = SlidingClassifier(classifier(random_state=0), WINDOW, STEP)
        model.fit([X[row] for row in train], y[train], subjects[train])
        recordings += list(model.predict([X[row] for row in test]) == y[test])
        for row in test:
            starts = range(0, X[row].shape[1] - WINDOW + 1, STEP)
            proba = model.estimator_.predict_proba([X[row][:, s : s + WINDOW] for s in starts])
            is_right = model.classes_[proba.argmax(axis=1)] == y[row]
            losses = -np.log(proba[:, np.searchsorted(model.classes_, y[row])])
            windows += zip(proba.max(axis=1), is_right, losses, strict=True)
        order = rng.permutation(test)
        runs = model.timeline(np.hstack([X[row] for row in order]))
        truth = y[order].repeat([X[row].shape[1] for row in order])
        steps += list(runs.label.to_numpy().repeat(runs.stop - runs.start) == truth)
    confidence, accuracy, loss = np.mean(windows, axis=0)
    yield "watch, by subject: windows right", accuracy
    yield "watch, by subject: log loss", loss
    yield "watch, by subject: mean confidence less accuracy", confidence - accuracy
    yield "watch, by subject: recordings right", np.mean(recordings)
    yield "watch, by subject: time steps right", np.mean(steps)


def noise(classifier, _):
    confidences = []
    for seed in range(20):
        X, X_test = np.random.default_rng(seed).normal(size=(2, 200, 128))
        model = classifier(random_state=seed).fit(X, np.arange(200) % 2)
        confidences.append(model.predict_proba(X_test).max(axis=1).mean())
    yield "pure noise: mean confidence", np.mean(confidences)
    yield "pure noise: the same, worst of 20 seeds", max(confidences)


def sines(sizes, deviation, rng):
    y = np.repeat([0, 1], sizes)
    phases = np.outer(0.2 + 0.1 * y, np.arange(64)) + rng.uniform(0, 7, (len(y), 1))
    return np.sin(phases) + deviation * rng.normal(size=phases.shape), y


def rare_class(classifier, _):
    for deviation in (1.0, 1.3):
        for what, value in rare_class_in_noise(classifier, deviation):
            yield f"10 among 10,000 in noise {deviation}{what}", value


def rare_class_in_noise(classifier, deviation):
    figures = []
    for seed in SEEDS[:2]:
        rng = np.random.default_rng(seed)
        X, y = sines([10_000, 10], deviation, rng)
        X_test, y_test = sines([3000, 300], deviation, rng)
        for weight in (None, "balanced"):
            scores = (
                classifier(random_state=seed, class_weight=weight)
                .fit(X, y)
                .decision_function(X_test)
            )
            rates = [np.mean(scores[y_test == label] > 0) for label in (1, 0)]
            figures.append((weight or "no weights", roc_auc_score(y_test, scores), *rates))
    means = pd.DataFrame(figures).groupby(0, sort=False).mean()
    yield ": AUC", means[1].min()
    for weight, (_, recall, alarms) in means.iterrows():
        yield f", {weight}: recall", recall
        yield f", {weight}: false alarms", alarms


def novelty(classifier, args):
    aucs, shares, reasons, rng = [], [], [], np.random.default_rng(0)
    for name in dataset_list("quick"):
        X, y, X_test, y_test = load_ucr(name, args.data_dir)
        rows = rng.permutation(len(y_test))[:500]
        X_test, y_test = X_test[rows], y_test[rows]
        model = classifier(random_state=0).fit(X, y)
        few = X_test[:20]
        noisy = rng.normal(X.mean(), X.std(), few.shape)
        flat = np.broadcast_to(few.mean(axis=2, keepdims=True), few.shape)
        shares.append([np.mean(model.novelty(x) > 0.95) for x in (flat, noisy, 1000 * few, X_test)])
        for x in few[model.predict(few) == y_test[:20]]:
            explanation = model.explain(x)
            reasons.append(explanation.time.sum() + explanation.frequency.sum() > 0)
        if len(labels := np.intersect1d(y, y_test)) >= 3:
            own = []
            for label in labels:
                model = classifier(random_state=0).fit(X[y != label], y[y != label])
                own.append(roc_auc_score(y_test == label, model.novelty(X_test)))
            aucs.append(np.mean(own))
    yield f"a class left out, {len(aucs)} quick datasets: AUC of novelty", np.mean(aucs)
    for kind, share in zip(
        ("flat", "noise", "×1000", "ordinary"), np.mean(shares, axis=0), strict=True
    ):
        yield f"quick datasets, {kind} series: novelty over 0.95", share
    yield "quick datasets, right predictions: evidence sums above 0", np.mean(reasons)


def correlated(n_series, rng):
    X = rng.normal(size=(n_series, 5, 100))
    y = np.arange(n_series) % 2
    X[:, 3] = np.where(y, 0.8, -0.8)[:, None] * X[:, 1] + 0.6 * X[:, 3]
    return X, y


def some_among_many(n_telling, n_channels, height, n_series, rng):
    X = rng.normal(size=(n_series, n_channels, 100)).astype(np.float32)
    y = np.arange(n_series) % 2
    for channel in range(n_telling):
        phases = np.outer(0.2 + 0.2 * y, np.arange(100)) + rng.uniform(0, 7, (n_series, 1))
        X[:, channel] += height * np.sin(phases)
    return X, y


def one_for_each_class(n_classes, n_series, rng):
    """Return 8 series of each class for each 100 that are asked for."""
    y = np.arange(8 * n_classes * n_series // 100) % n_classes
    X = rng.normal(size=(len(y), n_classes, 60))
    X[np.arange(len(y)), y] += 2 * np.sin(0.5 * np.arange(60))
    return X, y


CHANNEL_PROBLEMS = {
    "2 of 5 correlate by class": correlated,
    "2 strong alone": partial(some_among_many, 2, 2, 1.0),
    "2 strong in 500": partial(some_among_many, 2, 500, 1.0),
    "2 weak alone": partial(some_among_many, 2, 2, 0.5),
    "2 weak in 500": partial(some_among_many, 2, 500, 0.5),
    "10 weak in 100": partial(some_among_many, 10, 100, 0.4),
    "50 faint in 100": partial(some_among_many, 50, 100, 0.3),
    "100 faint in 100": partial(some_among_many, 100, 100, 0.25),
    "100 strong in 100": partial(some_among_many, 100, 100, 1.0),
    "24, one for each class": partial(one_for_each_class, 24),
    "40, one for each class": partial(one_for_each_class, 40),
}


def channels(classifier, _):
    for name, make in CHANNEL_PROBLEMS.items():
        screened, unscreened = [], []
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            model = classifier(random_state=seed)
            train, test = make(100, rng), make(200, rng)
            screened.append(model.fit(*train).score(*test))
            with patch.object(screening, "FEW_CHANNELS", np.inf):
                unscreened.append(model.fit(*train).score(*test))
        yield name, np.mean(screened)
        yield f"{name}: without screening", np.mean(unscreened)


def meaningless_groups(n_groups, n_each, deviation, rng):
    groups = np.arange(n_groups).repeat(n_each)
    X = rng.normal(size=(n_groups, 64))[groups] + deviation * rng.normal(size=(len(groups), 64))
    return X, groups % 2, groups


def few_groups(classifier, _):
    """The seeds are not those by which the calibration's prior was chosen."""
    confidences = []
    for sizes in ((4, 20, 0.3), (6, 20, 0.3), (8, 10, 0.1), (10, 10, 0.2)):
        for seed in range(1000, 1080):
            rng = np.random.default_rng(seed)
            model = classifier(random_state=seed).fit(*meaningless_groups(*sizes, rng))
            X_new = meaningless_groups(40, 2, sizes[2], rng)[0]
            confidences.append(model.predict_proba(X_new).max(axis=1).mean())
    yield (
        "4 to 10 meaningless groups: fits with confidence over 0.7",
        np.mean(np.greater(confidences, 0.7)),
    )
    yield "4 to 10 meaningless groups: highest confidence of 320 fits", max(confidences)


def view_bags(classifier, args):
    if classifier is WordRidge:
        accuracies = []
        for name in dataset_list("quick"):
            X, y, X_test, y_test = load_ucr(name, args.data_dir)
            models = (
                WordRidge(random_state=0),
                make_pipeline(ViewBags(random_state=0), RidgeClassifierCV()),
            )
            accuracies.append([model.fit(X, y).score(X_test, y_test) for model in models])
        own, piped = np.mean(accuracies, axis=0)
        yield "quick datasets: accuracy", own
        yield "quick datasets: the same of ViewBags and RidgeClassifierCV", piped


PARTS = {
    part.__name__: part
    for part in (watch, noise, few_groups, rare_class, novelty, channels, view_bags)
}


def main():
    parser = archive_parser(__doc__)
    parser.add_argument("--watch", type=Path, required=True, help="the smartwatch recordings")
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, help="rerun parts, and keep the others' rows"
    )
    args, rows = parser.parse_args(), []
    warnings.simplefilter("ignore")
    for part in args.only or PARTS:
        for classifier in (WordRidge, DiscriminativeVSM):
            for what, value in PARTS[part](classifier, args):
                rows.append(
                    {"part": part, "what": what, "model": classifier.__name__, "value": value}
                )
                print(*rows[-1].values(), flush=True)
    save(rows, "trust", keeping="part" if args.only else None)


if __name__ == "__main__":
    main()
