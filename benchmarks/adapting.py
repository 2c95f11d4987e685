"""Adapting to each person in turn, and to each class, beside refitting."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
from common import best_times, save
from recordings import recordings_parser

from tsdiscrim import SoundClassifier, WordRidge, read_series

N_EACH, N_NEW = 3, 5
SEEDS = range(3)


def ridge(seed):
    return WordRidge(random_state=seed)


def digits(folder):
    """Return a maker of models, the series, their labels and people, and who may be an example."""
    X, y = read_series(folder / "digits", pattern="{label}_{group}_*.wav")
    is_early = pd.Series(y).groupby([y, X.groups]).cumcount().to_numpy() < N_NEW
    return lambda seed: SoundClassifier(ridge(seed)), X, y, X.groups, is_early


def wrist(folder):
    """Windows of 100 with one label, and rest thinned. Examples come from the first session."""
    X, steps = read_series(folder / "wrist", pattern="{group}-{id}/*", label_column=8)
    rows = [
        (x.values[:, start : start + 100], labels[start], person, session == 1)
        for x, labels, person, session in zip(X, steps, X.groups, X.ids, strict=True)
        for start in range(0, len(labels) - 100, 100)
        if len(set(labels[start : start + 100])) == 1 and (labels[start] or start % 800 == 0)
    ]
    return ridge, *map(np.array, zip(*rows, strict=True))


def watch(folder):
    """Windows of 200. A person's examples of a class come from one recording."""
    columns = {"id_column": "recording", "label_column": "exercise", "group_column": "subject"}
    X, y = read_series(folder / "watch.csv", time_column="time", **columns)
    is_first = pd.Series(y).groupby([y, X.groups]).cumcount().to_numpy() == 0
    rows = [
        (x.values[:, start : start + 200], *own)
        for x, *own in zip(X, y, X.groups, is_first, strict=True)
        for start in range(0, x.shape[1] - 200, 200)
    ]
    return ridge, *map(np.array, zip(*rows, strict=True))


def pick(is_allowed, y, count, seed):
    rng = np.random.default_rng(seed)
    return np.concatenate(
        [rng.permutation(np.flatnonzero(is_allowed & (y == c)))[:count] for c in np.unique(y)]
    )


@cache
def load(data, folder):
    return data(folder)


def fit_on(data, folder, rows, seed):
    make, X, y, people, _ = load(data, folder)
    return make(seed).fit(X[rows], y[rows], people[rows])


def new_people(data, folder, seed):
    make, X, y, people, is_early = load(data, folder)
    for person in np.unique(people):
        old = np.flatnonzero(people != person)
        new = pick((people == person) & is_early, y, N_EACH, seed)
        test = np.flatnonzero((people == person) & ~is_early)
        before = in_turns = fit_on(data, folder, old, seed)
        for part in np.array_split(np.random.default_rng(seed).permutation(new), 10):
            in_turns = in_turns.adapt(X[part], y[part])
        alone = make(seed)
        models = {
            "before": before,
            "adapted": before.adapt(X[new], y[new]),
            "adapted in ten turns": in_turns,
            "refitted": fit_on(data, folder, np.append(old, new), seed),
            "the new series alone": alone.set_params(**unchecked(alone)).fit(X[new], y[new]),
        }
        row = {name: own.score(X[test], y[test]) for name, own in models.items()}
        yield row | {
            "adapted: mean confidence": models["adapted"].predict_proba(X[test]).max(axis=1).mean()
        }


def unchecked(model):
    """So few series give narrow ranges, which would flatter the others."""
    return {name: False for name in model.get_params() if name.endswith("check_range")}


def new_classes(data, folder, seed):
    """Train without a class, add it from five early series, and test on the later ones."""
    _, X, y, _, is_early = load(data, folder)
    is_test = ~is_early & (np.random.default_rng(seed).random(len(y)) < 0.4)
    for label in np.unique(y):
        before = fit_on(data, folder, np.flatnonzero(~is_test & (y != label)), seed)
        new = pick(is_early & (y == label), y, N_NEW, seed)
        adapted = before.adapt(X[new], y[new])
        own = np.flatnonzero(is_test & (y == label))
        others = np.flatnonzero(is_test & (y != label))
        loss = before.score(X[others], y[others]) - adapted.score(X[others], y[others])
        yield {
            "new class: recall": adapted.score(X[own], y[own]),
            "new class: loss on the old": loss,
        }


def time_ratio(folder):
    make, X, y, people, is_early = load(digits, folder)
    old = np.flatnonzero(people != people[0])
    new = pick((people == people[0]) & is_early, y, N_EACH, seed=0)
    fitted = fit_on(digits, folder, old, seed=0)
    both = np.append(old, new)
    adapting, refitting = best_times(
        [lambda: fitted.adapt(X[new], y[new]), lambda: make(0).fit(X[both], y[both])], 3
    )
    return adapting / refitting


def average(part, data, folder):
    return pd.DataFrame(row for seed in SEEDS for row in part(data, folder, seed)).mean()


def main():
    folder = recordings_parser(__doc__).parse_args().recordings
    warnings.simplefilter("ignore")
    table = {
        data.__name__: pd.concat(
            [average(part, data, folder) for part in (new_people, new_classes)]
        )
        for data in (digits, wrist, watch)
    }
    table["digits"]["time over a refit's"] = time_ratio(folder)
    print(
        save(
            pd.DataFrame(table).loc[table["digits"].index].reset_index(names="what"), "adapting"
        ).to_string()
    )


if __name__ == "__main__":
    main()
