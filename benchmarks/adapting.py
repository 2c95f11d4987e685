"""Adapting to each person in turn, and to each class, beside refitting."""

import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from common import best_times, save
from recordings import recordings_parser

from tsdiscrim import SoundClassifier, WordRidge, read_series

N_EACH, N_NEW = 3, 5
ridge = partial(WordRidge, random_state=0)


def digits(folder):
    """Return the model, and the series with their labels, people, and who may be an example."""
    X, y = read_series(folder / "digits", pattern="{label}_{group}_*.wav")
    is_early = pd.Series(y).groupby([y, X.groups]).cumcount().to_numpy() < N_NEW
    return SoundClassifier(ridge()), X, y, X.groups, is_early


def wrist(folder):
    """Windows of 100 with one label, and rest thinned. Examples come from the first session."""
    X, steps = read_series(folder / "wrist", pattern="{group}-{id}/*", label_column=8)
    rows = [
        (x.values[:, start : start + 100], labels[start], person, session == 1)
        for x, labels, person, session in zip(X, steps, X.groups, X.ids, strict=True)
        for start in range(0, len(labels) - 100, 100)
        if len(set(labels[start : start + 100])) == 1 and (labels[start] or start % 800 == 0)
    ]
    return ridge(), *map(np.array, zip(*rows, strict=True))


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
    return ridge(), *map(np.array, zip(*rows, strict=True))


def pick(is_allowed, y, count):
    rng = np.random.default_rng(0)
    return np.concatenate(
        [rng.permutation(np.flatnonzero(is_allowed & (y == c)))[:count] for c in np.unique(y)]
    )


@cache
def load(data, folder):
    return data(folder)


@cache
def fit_on(data, folder, rows):
    model, X, y, people, _ = load(data, folder)
    return model.clone().fit(X[list(rows)], y[list(rows)], people[list(rows)])


def new_people(data, folder, has_rivals=True):
    model, X, y, people, is_early = load(data, folder)
    for person in np.unique(people):
        old, new = np.flatnonzero(people != person), pick((people == person) & is_early, y, N_EACH)
        test = np.flatnonzero((people == person) & ~is_early)
        before = in_turns = fit_on(data, folder, tuple(old))
        for part in np.array_split(np.random.default_rng(0).permutation(new), 10):
            in_turns = in_turns.adapt(X[part], y[part])
        models = {
            "before": before,
            "adapted": before.adapt(X[new], y[new]),
            "adapted in ten turns": in_turns,
        }
        if has_rivals:
            models["refitted"] = fit_on(data, folder, (*old, *new))
            models["the new series alone"] = (
                model.clone().set_params(**unchecked(model)).fit(X[new], y[new])
            )
        row = {name: own.score(X[test], y[test]) for name, own in models.items()}
        yield row | {
            "adapted: mean confidence": models["adapted"].predict_proba(X[test]).max(axis=1).mean()
        }


def unchecked(model):
    """So few series give narrow ranges, which would flatter the others."""
    return {name: False for name in model.get_params() if name.endswith("check_range")}


def new_classes(data, folder):
    """Train without a class, add it from five early series, and test on the later ones."""
    _, X, y, _, is_early = load(data, folder)
    is_test = ~is_early & (np.random.default_rng(0).random(len(y)) < 0.4)
    for label in np.unique(y):
        before = fit_on(data, folder, tuple(np.flatnonzero(~is_test & (y != label))))
        new = pick(is_early & (y == label), y, N_NEW)
        adapted = before.adapt(X[new], y[new])
        own, others = np.flatnonzero(is_test & (y == label)), np.flatnonzero(is_test & (y != label))
        loss = before.score(X[others], y[others]) - adapted.score(X[others], y[others])
        yield {
            "new class: recall": adapted.score(X[own], y[own]),
            "new class: loss on the old": loss,
        }


def time_ratio(folder):
    model, X, y, people, is_early = load(digits, folder)
    old, new = (
        np.flatnonzero(people != people[0]),
        pick((people == people[0]) & is_early, y, N_EACH),
    )
    fitted, both = fit_on(digits, folder, tuple(old)), np.append(old, new)
    adapting, refitting = best_times(
        [lambda: fitted.adapt(X[new], y[new]), lambda: model.fit(X[both], y[both])], 3
    )
    return adapting / refitting


def main():
    folder = recordings_parser(__doc__).parse_args().recordings
    warnings.simplefilter("ignore")
    table = {
        data.__name__: pd.concat(
            [pd.DataFrame(part(data, folder)).mean() for part in (new_people, new_classes)]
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
