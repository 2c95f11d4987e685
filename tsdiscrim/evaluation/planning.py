"""Choosing the fairest splits that some data allow."""

from dataclasses import replace
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.frames import align
from tsdiscrim.data.labels import encode_groups, in_one_group
from tsdiscrim.data.recordings import collect, join
from tsdiscrim.data.sampling import N_FOLDS, assign_folds, check_apart
from tsdiscrim.data.schema import Schema, check_one_rate
from tsdiscrim.data.source import LocalSource
from tsdiscrim.data.steps import count_steps
from tsdiscrim.data.targets import Kind, join_targets
from tsdiscrim.judging.overlaps import find_joined_rows, find_overlaps
from tsdiscrim.judging.splits import LEAST_SERIES, Splits, by_fold
from tsdiscrim.support.checks import check_integer
from tsdiscrim.support.text import NUMBER, listed
from tsdiscrim.support.threads import Workers
from tsdiscrim.support.warning import FitWarning, warn
from tsdiscrim.tasks.protocols import Model


def plan_splits(model: Model, X: Any, y: Any, groups: Any, test: Any, cv: Any) -> Splits:
    """Return the splits of `evaluate`, whose arguments these are."""
    check_one_rate(X := collect(model._prepare(X)))
    if groups is not None:
        groups = align(groups, X.ids, "groups")
        encode_groups(groups, len(X))
        X = X._replace(groups=np.asarray(groups).ravel())
    source = LocalSource(X, Workers())
    # All recordings are checked together, since a fold may hold but a sliver of a label.
    splits = Splits(X, model._read_training_targets(y, source))
    if test is not None:
        if cv is not None or not isinstance(test, tuple | list) or len(test) != 2:
            raise ValueError("test must be the pair (X_test, y_test), and does not go with cv.")
        X_test, y = test
        X_test = Schema.of(source).conform(collect(model._prepare(X_test), X.names))
        y_test = model._read_targets(y, LocalSource(X_test, Workers()))
    if y is None and splits.y.kind is not Kind.FAULTS:  # a log without labels has no faults
        raise ValueError("A model is judged on labelled data, and the tested series have none.")
    if test is not None:
        splits = with_test(splits, Splits(X_test, y_test))
    elif cv is not None:
        splits = _with_given_folds(splits, cv)
    elif X.groups is None and _has_too_few_recordings(splits):
        splits = _in_stretches(splits)
    else:
        splits = _with_folds(splits)
    splits = _without_leaks(splits)
    _warn_of_unlearnt_classes(splits)
    counts_steps = splits.y.per_step and len(splits.y.labels)
    return replace(splits, how=f"{splits.how}, by time steps") if counts_steps else splits


def with_test(train: Splits, test: Splits) -> Splits:
    """Put the test series after the training series."""
    train = _without_tested_groups(train, test.X.groups)
    y = join_targets([train.y, test.y], [train.X.lengths, test.X.lengths])
    known = {*train.y.labels.tolist(), *train.y.labels.astype(str).tolist()}
    if unknown := [label for label in y.labels.tolist() if label not in known]:
        warn(f"The test data have labels that training lacks: {listed(unknown)}.", FitWarning)

    ids = [range(len(X)) if X.ids is None else X.ids for X in (train.X, test.X)]
    X = join([train.X, test.X])._replace(ids=np.array([*ids[0], *ids[1]], object), groups=None)
    if train.X.groups is not None:
        singly = [f"test series {row}" for row in range(len(test.X))]
        tested = singly if test.X.groups is None else test.X.groups.tolist()
        X.groups = np.array([*train.X.groups.tolist(), *tested], object)
    return Splits(X, y, len(train.X))


def _without_tested_groups(train: Splits, tested: np.ndarray | None) -> Splits:
    """Leave out the training series of groups that are tested too, be they numbers or text."""
    if train.X.groups is None or tested is None:
        return train
    is_shared = np.isin(_spell_groups(train.X.groups), _spell_groups(tested))
    if not is_shared.any():
        return train
    shared = f"The groups {listed(pd.unique(train.X.groups[is_shared]).tolist())} are on both sides"
    kept = np.flatnonzero(~is_shared)
    if not len(kept) or (train.y.are_classes and set(train.strata) - set(train.strata[kept])):
        raise ValueError(
            f"{shared}, so the test data are not new. To measure the model on groups that it "
            "knows, name no groups."
        )
    warn(f"{shared}, so training leaves out their {is_shared.sum()} series.", FitWarning)
    return Splits(train.X[kept], train.y[kept])


def _spell_groups(groups: np.ndarray) -> list[str]:
    texts = [str(group).strip() for group in groups.tolist()]
    return [repr(float(text)) if NUMBER.fullmatch(text) else text for text in texts]


def _in_blocks_if_joined(splits: Splits) -> Splits:
    """Hold neighbouring rows out together, if they are one recording that was cut up."""
    is_open = splits.n_train is None and splits.folds is None and splits.groups is None
    if not is_open or (joined := find_joined_rows(splits.X.values)) is None:
        return splits
    blocked = replace(splits, overlaps=joined)
    n_folds = len(blocked.draw())
    how = f"cross-validation in {n_folds} folds of blocks (neighbouring rows join up)"
    return replace(blocked, how=how) if n_folds > 1 else splits


def _without_leaks(splits: Splits) -> Splits:
    """Keep series that share a stretch of samples from meeting across a split."""
    if (overlaps := find_overlaps(splits.X.values, splits.n_train)) is None:
        return _in_blocks_if_joined(splits)
    sealed = replace(splits, overlaps=overlaps)
    shared = f"{overlaps.n_shared} series are copies or overlap"
    # A fold may lose a class, which is warned of. A given split must stay what was meant.
    least = 1 if splits.n_train is None else len(np.unique(splits.strata[: splits.n_train]))
    if all(len(np.unique(splits.strata[train])) >= least for train, _ in sealed.draw()):
        how = splits.how
        if splits.n_train is None and splits.folds is None and splits.groups is None:
            how = f"cross-validation in {len(sealed.draw())} folds of whole stretches"
        return replace(sealed, how=f"{how} ({shared}; training leaves out those of a tested one)")
    if splits.n_train is None:
        raise ValueError(f"{shared}, so that nothing can be held out. Add other recordings.")
    raise ValueError(
        f"{shared}, so that the test data are not new. Evaluate all of them together, without "
        "test data: folds then hold out whole stretches."
    )


def _with_folds(splits: Splits) -> Splits:
    if splits.groups is None:
        folds = f"{min(N_FOLDS, len(splits.X))} stratified folds of whole series, without groups"
        return replace(splits, how=f"cross-validation in {folds}")
    n_groups = splits.groups.max() + 1
    are_lone = (
        splits.y.are_classes
        and not splits.y.per_step
        and in_one_group(splits.strata, splits.groups).all()
    )
    if n_groups == 1 or are_lone:
        raise ValueError(
            f"Too few groups: there are {n_groups}, and no class is in more than one, so none can "
            "be held out."
        )
    folds = f"{min(N_FOLDS, n_groups)} folds that hold out whole groups, of {n_groups}"
    return replace(splits, how=f"cross-validation in {folds}")


def _with_given_folds(splits: Splits, cv: Any) -> Splits:
    if isinstance(cv, Integral):
        n_units = len(splits.X) if splits.groups is None else int(splits.groups.max()) + 1
        n_folds = check_integer("cv", cv, 2, n_units)
        folds = by_fold(assign_folds(splits.strata, splits.groups, n_folds))
    else:
        pairs = (
            cv.split(splits.strata, splits.strata, splits.groups) if hasattr(cv, "split") else cv
        )
        rows = np.arange(len(splits.X))
        folds = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in pairs]
        for train, test in folds:
            check_apart(train, test, splits.groups)
    return replace(splits, folds=folds, how=f"cross-validation in {len(folds)} folds")


def _has_too_few_recordings(splits: Splits) -> bool:
    y = splits.y
    if not y.holds_for_stretches:
        return False
    if len(y) < (N_FOLDS if y.per_step else LEAST_SERIES):
        return True
    if not y.are_classes:
        return False
    present = [np.flatnonzero(count_steps(codes)) for codes in y.steps(splits.X.lengths)]
    is_lone = np.bincount(np.concatenate(present)) == 1
    return 2 * is_lone.sum() >= len(is_lone)


def _in_stretches(splits: Splits) -> Splits:
    """Cut each of a few long recordings into five, as folds need something to hold out."""
    warn(
        "There are too few recordings to hold whole ones out. Stretches of the same "
        "recordings share their sensor, place and person, so new ones may do far worse.",
        FitWarning,
    )
    stretches, values, offsets = [], [], []
    for recording, steps in zip(splits.X, splits.y.steps(splits.X.lengths), strict=True):
        if len(steps) < N_FOLDS:
            raise ValueError(f"A recording of {len(steps)} labelled steps is too short for folds.")
        for start, stop in pairwise(np.linspace(0, len(steps), N_FOLDS + 1).astype(int).tolist()):
            stretches.append(recording[:, start:stop])
            values.append(steps[start:stop])
            offsets.append(start)
    ids = None if splits.X.ids is None else np.repeat(splits.X.ids, N_FOLDS)
    X = collect(stretches)._replace(ids=ids, groups=np.arange(len(stretches)) % N_FOLDS)
    how = f"cross-validation in {N_FOLDS} folds that each hold out one stretch of every recording"
    return replace(
        splits, X=X, y=replace(splits.y, values=values), how=how, offsets=np.array(offsets)
    )


def _warn_of_unlearnt_classes(splits: Splits) -> None:
    if splits.n_train is not None or splits.y.per_step or not splits.y.are_classes:
        return
    classes = splits.y.values
    lacking = [np.setdiff1d(classes[test], classes[train]) for train, test in splits.draw()]
    if unlearnt := splits.y.labels[np.concatenate(lacking)].tolist():
        warn(
            f"A fold holds all of {listed(sorted(unlearnt))}, which its training then lacks and "
            "cannot predict. Add series of those classes, or cut recordings up with --window.",
            FitWarning,
        )
