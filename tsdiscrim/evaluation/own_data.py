"""A dataset from a user's own files."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tsdiscrim.data.containers import Collection
from tsdiscrim.data.labels import in_one_group
from tsdiscrim.data.sampling import N_FOLDS
from tsdiscrim.evaluation.datasets import Dataset, join
from tsdiscrim.reading.recordings import Recordings
from tsdiscrim.reading.spellings import as_values, match_classes, warn_of_case_twins
from tsdiscrim.support.text import listed
from tsdiscrim.support.warning import FitWarning, warn


def make_dataset(name: str, train: Recordings, test: Recordings | None) -> tuple[Dataset, str]:
    """Return the dataset, and in words how it is tested. Test labels are matched by spelling."""
    both = [train] if test is None else [train, test]
    labels, codes = _encode(both)
    steps = [own for part in codes for own in part]
    commonest = [np.bincount(own[own >= 0], minlength=1).argmax() for own in steps]
    dataset = Dataset(name, train.rows, labels[commonest], None)
    if any(part.steps for part in both):
        lengths = [x.shape[1] for part in both for x in part.rows]
        steps = [np.broadcast_to(own, n) for own, n in zip(steps, lengths, strict=True)]
        dataset = replace(dataset, steps=steps, step_labels=labels)
    if test is not None:
        rows = join(
            name, train.rows, Collection(test.rows, test.names).matched_to(train.names).rows
        )
        dataset = replace(
            dataset, X=rows, n_train=len(train.rows), groups=_both_groups(train, test)
        )
        return dataset, "the test file"
    dataset, folds = _with_folds(dataset, train)
    return dataset, f"cross-validation in {folds}"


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
        by_step = part.steps and [np.append(indices, -1)[steps] for steps in part.steps.codes]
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
    if dataset.steps is not None and n_series < N_FOLDS:
        how = f"{N_FOLDS} folds that each hold out one stretch of every recording"
        return _in_stretches(dataset, dataset.steps), how
    return (
        dataset,
        f"{min(N_FOLDS, n_series)} stratified folds of whole series, without groups",
    )


def _in_stretches(dataset: Dataset, steps: list[np.ndarray]) -> Dataset:
    """Cut each of a few long recordings into five, as folds need something to hold out."""
    X = [part for x in dataset.X for part in np.array_split(x, N_FOLDS, axis=1)]
    parts = [part for own in steps for part in np.array_split(own, N_FOLDS)]
    groups = np.arange(len(X)) % N_FOLDS
    return replace(dataset, X=X, y=dataset.y.repeat(N_FOLDS), groups=groups, steps=parts)
