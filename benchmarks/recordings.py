"""The labelled recordings that several benchmarks use, and their splits."""

import argparse
import warnings
from pathlib import Path

import numpy as np

from tsdiscrim import read_series

PHONE_TEST_USERS = (2, 4, 9, 10, 12, 13, 18, 20, 24)


def recordings_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--recordings", type=Path, required=True, help="the folder that holds them")
    return parser


def pick(items, is_kept):
    return [item for item, keeps in zip(items, is_kept, strict=True) if keeps]


def _read(path, **options):
    with warnings.catch_warnings(action="ignore"):  # of labels that change
        return read_series(path, return_ids=True, return_groups=True, **options)


def phone_splits(folder):
    """Yield the training recordings with labels and groups, and the test ones with labels."""
    labels = folder / "phone" / "intervals.csv"
    X, y, _, users = _read(folder / "phone/recordings", pattern="user{group}_*", label_file=labels)
    is_test = np.isin(users.astype(int), PHONE_TEST_USERS)
    train = pick(X, ~is_test), pick(y, ~is_test), users[~is_test]
    yield train, (pick(X, is_test), pick(y, is_test))


def wrist_splits(folder):
    """Like `phone_splits`, from each subject's first session to the second."""
    X, y, sessions, subjects = _read(folder / "wrist", pattern="{group}-{id}/*", label_column=8)
    for subject in np.unique(subjects):
        first, second = ((subjects == subject) & (sessions == number) for number in (1, 2))
        yield (pick(X, first), pick(y, first), None), (pick(X, second), pick(y, second))


def digit_splits(folder):
    """Like `phone_splits`, in three folds of speakers."""
    X, y, _, speakers = _read(folder / "digits", pattern="{label}_{group}_*.wav")
    folds = np.unique(speakers, return_inverse=True)[1] % 3
    for is_test in folds == np.arange(3)[:, None]:
        train = pick(X, ~is_test), y[~is_test], speakers[~is_test]
        yield train, (pick(X, is_test), y[is_test])


def watch_split(folder):
    """Return the smartwatch recordings of subjects 1 to 7 for training, and the others."""
    columns = {"id_column": "recording", "time_column": "time", "label_column": "exercise"}
    X, y, _, subjects = _read(folder / "watch.csv", group_column="subject", **columns)
    is_test = subjects > 7
    return (pick(X, ~is_test), y[~is_test], subjects[~is_test]), (pick(X, is_test), y[is_test])
