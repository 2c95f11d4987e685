"""Measure whether explanations find the right place, whether it matters, and their cost."""

import numpy as np
from common import FIGURES, best_times, save

from tsdiscrim import DiscriminativeVSM, WordRidge, load_ucr

MOTIF_LENGTH, SERIES_LENGTH = 32, 256
STEPS = np.linspace(0, 1, MOTIF_LENGTH)
MOTIFS = 3 * np.array([np.sin(np.pi * STEPS), np.sin(4 * np.pi * STEPS), 2 * (2 * STEPS % 1) - 1])


def planted(n_series, n_classes, rng):
    """Return unit noise with a class's motif at a random place, the classes, and the places."""
    X = rng.normal(size=(n_series, SERIES_LENGTH))
    y = np.arange(n_series) % n_classes
    starts = rng.integers(SERIES_LENGTH - MOTIF_LENGTH, size=n_series)
    X[np.arange(n_series)[:, None], starts[:, None] + np.arange(MOTIF_LENGTH)] += MOTIFS[y]
    return X, y, starts


def hit_rate(model, n_classes, rng):
    model.fit(*planted(40 * n_classes, n_classes, rng)[:2])
    X, _, starts = planted(300, n_classes, rng)
    peaks = np.array([model.explain(x).time.argmax() for x in X])
    return np.mean((starts <= peaks) & (peaks < starts + MOTIF_LENGTH))


def interpolated(x, removed):
    steps = np.arange(len(x))
    return np.interp(steps, steps[~removed], x[~removed])


def shuffled_spans(removed, rng):
    """Place spans of the same sizes at random, apart from each other."""
    edges = np.flatnonzero(np.diff(np.pad(removed, 1))).reshape(-1, 2)
    sizes = rng.permutation(edges[:, 1] - edges[:, 0])
    slots = np.sort(rng.choice(np.count_nonzero(~removed) + 1, len(sizes), replace=False))
    moved = np.zeros_like(removed)
    for start, size in zip(slots + np.cumsum(sizes) - sizes, sizes, strict=True):
        moved[start : start + size] = True
    return moved


def deletion_ratio(model, X, rng):
    """Return the mean fall in margin for the top tenth, over that for random spans."""
    falls = []
    for x in X:
        explanation = model.explain(x)
        top = np.zeros(len(x), dtype=bool)
        top[np.argsort(-explanation.time[0])[: len(x) // 10]] = True
        masks = [top, *(shuffled_spans(top, rng) for _ in range(5))]
        scores = model.decision_function([x, *(interpolated(x, mask) for mask in masks)])
        if scores.ndim == 1:
            scores = np.column_stack([np.zeros_like(scores), scores])
        own = model.classes_ == explanation.label
        margins = scores[:, own][:, 0] - scores[:, ~own].max(axis=1)
        falls.append((margins[0] - margins[1], margins[0] - margins[2:].mean()))
    top_fall, random_fall = np.mean(falls, axis=0)
    return top_fall / random_fall


def cost_ratio(model, x):
    explaining, predicting = best_times([lambda: model.explain(x), lambda: model.predict([x])], 30)
    return explaining / predicting


def draw_example():
    X_train, y_train, X_test, _ = load_ucr("GunPoint")
    explanation = WordRidge(random_state=0).fit(X_train, y_train).explain(X_test[1])
    explanation.plot().figure.savefig(FIGURES / "explanation.png", dpi=100)


def main():
    draw_example()
    rows = []
    for classifier in (DiscriminativeVSM, WordRidge):
        model = classifier(random_state=0)
        rng = np.random.default_rng(0)
        row = {"model": classifier.__name__}
        row |= {f"peak in motif, {n} classes": hit_rate(model, n, rng) for n in (2, 3)}
        for name in ("GunPoint", "ArrowHead", "OSULeaf", "ACSF1"):
            X_train, y_train, X_test, _ = load_ucr(name)
            model.fit(X_train, y_train)
            row[f"deletion ratio, {name}"] = deletion_ratio(model, X_test[:, 0], rng)
            row[f"cost over predict, {name}"] = cost_ratio(model, X_test[0])
        rows.append(row)
    print(save(rows, "explanations").T.to_string(header=False))


if __name__ == "__main__":
    main()
