"""A dataset from a user's own files."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from tsdiscrim.data.labels import in_one_group
from tsdiscrim.data.sampling import N_FOLDS
from tsdiscrim.data.steps import count_steps, recode
from tsdiscrim.evaluation.datasets import Dataset, join
from tsdiscrim.reading.recordings import Recordings
from tsdiscrim.reading.spellings import as_values, match_classes, warn_of_case_twins
from tsdiscrim.support.arrays import offsets_of
from tsdiscrim.support.text import listed
from tsdiscrim.support.warning import FitWarning, warn


def make_dataset(
    name: str, train: Recordings, test: Recordings | None, slides: bool
) -> tuple[Dataset, str]:
    """Return the dataset, and in words how it is tested. Test labels are matched by spelling."""
    both = [train] if test is None else [train, test]
    labels, codes = _encode(both)
    steps = [own for part in codes for own in part]
    counts = [count_steps(own) for own in steps]
    commonest = [own.argmax() for own in counts]
    lengths = [length for part in both for length in part.lengths]
    steps = [np.broadcast_to(own, n) for own, n in zip(steps, lengths, strict=True)]
    ids = [own for part in both for own in part.ids or map(str, range(len(part.rows)))]
    dataset = Dataset(name, train.rows, labels[commonest], None, breaks=train.breaks, ids=ids)
    by_steps = replace(dataset, steps=steps, step_labels=labels)
    dataset = by_steps if any(part.steps for part in both) else dataset
    if test is not None:
        n_train = len(train.rows)
        dataset = replace(
            dataset,
            X=join(name, train.rows, test.X.matched_to(train.names).rows),
            n_train=n_train,
            groups=_both_groups(train, test),
            breaks=train.breaks | {n_train + row: own for row, own in test.breaks.items()},
        )
        how = "the test file"
    elif train.groups_or_ids is None and slides and _has_too_few_recordings(dataset, counts):
        warn(
            "There are too few recordings of each class to hold whole ones out. Stretches of the "
            "same recordings share their sensor, place and person, so this says how well those "
            "recordings are told apart, and new ones may do far worse.",
            FitWarning,
        )
        dataset = _in_stretches(by_steps, steps)
        how = (
            f"cross-validation in {N_FOLDS} folds that each hold out one stretch of every recording"
        )
    else:
        dataset, folds = _with_folds(dataset, train)
        how = f"cross-validation in {folds}"
    _warn_of_unfair_splits(dataset)
    return dataset, how


def _has_too_few_recordings(dataset: Dataset, counts: list[np.ndarray]) -> bool:
    present = np.concatenate([np.flatnonzero(own) for own in counts])
    is_lone = np.bincount(present) == 1
    return 2 * is_lone.sum() >= len(is_lone) or len(counts) < (
        4 if dataset.steps is None else N_FOLDS
    )


def _warn_of_unfair_splits(dataset: Dataset) -> None:
    """Point out tested series that training holds too, and classes that it lacks."""
    contents = np.array([hash(np.ascontiguousarray(series).tobytes()) for series in dataset.X])
    n_copies, unlearnt = 0, set()
    for train, test in dataset.splits(0):
        n_copies += np.isin(contents[test], contents[train]).sum()
        unlearnt |= set(np.setdiff1d(dataset.y[test], dataset.y[train]).tolist())
    if n_copies:
        warn(
            f"{n_copies} tested series have a copy in training, so the test may flatter.",
            FitWarning,
        )
    if unlearnt and dataset.n_train is None and dataset.steps is None:
        warn(
            f"A fold holds all of {listed(sorted(unlearnt))}, which its training then lacks and "
            "cannot predict. Add series of those classes, or cut recordings up with --window.",
            FitWarning,
        )


def _encode(parts: list[Recordings]) -> tuple[np.ndarray, list[list[np.ndarray]]]:
    """Return all labels in order, and for each part's series the indices of its one or many."""
    spelt = [part.steps.spellings if part.steps else part.spellings or [] for part in parts]
    warn_of_case_twins(spelt[0])
    values = [as_values(spelt[0])]
    for spellings in spelt[1:]:
        matches = match_classes(spellings, classes := np.unique(values[0]))
        values.append(classes[matches])
        if (matches < 0).any():
            unknown = listed(np.unique(np.array(spellings)[matches < 0]).tolist())
            warn(f"The test file has labels that training lacks: {unknown}.", FitWarning)
            values = [
                values[0].astype(str),
                np.where(matches < 0, spellings, values[1].astype(str)),
            ]
    labels, codes = np.unique(np.concatenate(values)), []
    for part, own in zip(parts, values, strict=True):
        indices = np.searchsorted(labels, own)
        by_step = part.steps and [recode(steps, indices) for steps in part.steps.codes]
        codes.append(by_step or list(indices[:, None]))
    return labels, codes


def _both_groups(train: Recordings, test: Recordings) -> np.ndarray | None:
    if (own := train.groups_or_ids) is None:
        return None
    tested = (test.groups if train.groups else test.ids) or []
    if shared := sorted(set(own) & set(tested)):
        warn(
            f"The groups {listed(shared)} are in both files, so the test may flatter.",
            FitWarning,
        )
    others = tested or [f"\0{row}" for row in range(len(test.rows))]
    return pd.factorize(np.array([*own, *others], object))[0]


def _with_folds(dataset: Dataset, train: Recordings) -> tuple[Dataset, str]:
    n_series = len(dataset.y)
    if train.groups_or_ids is not None:
        groups = pd.factorize(np.array(train.groups_or_ids, object))[0]
        origin, n_groups = train.origins["groups" if train.groups else "ids"], groups.max() + 1
        lone = in_one_group(np.unique(dataset.y, return_inverse=True)[1], groups)
        if n_groups > 1 and (dataset.steps is not None or not lone.all()):
            how = f"folds that hold out whole groups, of {n_groups} in {origin}"
            return replace(dataset, groups=groups), f"{min(N_FOLDS, n_groups)} {how}"
        problem = f"Too few groups: {origin} has {n_groups}, and no class is in more than one"
        if train.groups:
            raise ValueError(f"{problem}, so none can be held out.")
        warn(f"{problem}. The folds ignore them, and so may flatter.", FitWarning)
    return (
        dataset,
        f"{min(N_FOLDS, n_series)} stratified folds of whole series, without groups",
    )


def _in_stretches(dataset: Dataset, steps: list[np.ndarray]) -> Dataset:
    """Cut each of a few long recordings into five, as folds need something to hold out."""
    X: list[np.ndarray] = []
    parts, offsets, breaks = [], [], {}
    for number, series in enumerate(dataset.X):
        sizes = list(map(len, np.array_split(steps[number], N_FOLDS)))
        for start, stop in pairwise(offsets_of(np.array(sizes)).tolist()):
            if number in dataset.breaks:
                breaks[len(X)] = dataset.breaks[number] - start
            X.append(series[:, start:stop])
            parts.append(steps[number][start:stop])
            offsets.append(start)
    return replace(
        dataset,
        X=X,
        y=dataset.y.repeat(N_FOLDS),
        groups=np.arange(len(X)) % N_FOLDS,
        steps=parts,
        breaks=breaks,
        ids=np.repeat(dataset.ids or [], N_FOLDS).tolist(),
        offsets=np.array(offsets),
    )
