"""Choosing the fairest splits that some data allow."""

from dataclasses import replace
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from tsdiscrim.alarms.faults import mark_faults
from tsdiscrim.data.frames import align
from tsdiscrim.data.labels import as_numbers, encode_groups, encode_labels, in_one_group
from tsdiscrim.data.recordings import Recordings, collect, join
from tsdiscrim.data.sampling import N_FOLDS, assign_folds
from tsdiscrim.data.schema import Schema, check_one_rate
from tsdiscrim.data.source import LocalSource
from tsdiscrim.data.steps import StepLabels, count_steps, has_steps, number_steps
from tsdiscrim.data.windows import Windowing, check_events_fit, label_windows
from tsdiscrim.judging.overlaps import find_overlaps
from tsdiscrim.judging.splits import Splits, by_fold
from tsdiscrim.support.checks import check_integer
from tsdiscrim.support.text import listed
from tsdiscrim.support.threads import Workers
from tsdiscrim.support.warning import FitWarning, warn


def plan_splits(model: Any, X: Any, y: Any, groups: Any, test: Any, cv: Any) -> Splits:
    """Return the splits of `evaluate`, whose arguments these are."""
    check_one_rate(X := collect(model._prepare(X)))
    if groups is not None:
        groups = align(groups, X.ids, "groups")
        encode_groups(groups, len(X))
        X = X._replace(groups=np.asarray(groups).ravel())
    splits = Splits(X, _read_targets(model, X, y), has_classes=model.task == "classes")
    if model.task == "classes" and isinstance(splits.y, StepLabels):
        # Of all recordings, as a fold may hold but a sliver of a label.
        windowing = Windowing.checked(model.window, model.step)
        windows = windowing.cut(LocalSource(X, Workers()), Workers())
        check_events_fit(splits.y, label_windows(windows, splits.y), model.window)
    if model.task == "alarms" and (y if test is None else test[-1]) is None:
        raise ValueError("A detector is judged on logs whose faults are labelled; these have none.")
    if test is not None:
        if cv is not None or not isinstance(test, tuple | list) or len(test) != 2:
            raise ValueError("test must be the pair (X_test, y_test), and does not go with cv.")
        schema = Schema.of(LocalSource(X, Workers()))
        X_test = schema.conform(collect(model._prepare(test[0]), X.names))
        splits = with_test(splits, Splits(X_test, _read_targets(model, X_test, test[1])))
    elif cv is not None:
        splits = _with_own_folds(splits, cv)
    elif X.groups is None and _has_too_few_recordings(model, splits):
        splits = _in_stretches(splits)
    else:
        splits = _with_folds(splits)
    splits = _without_leaks(splits)
    _warn_of_unlearnt_classes(splits)
    by_steps = (
        ", by time steps" if isinstance(splits.y, StepLabels) and model.task != "numbers" else ""
    )
    return replace(splits, how=splits.how + by_steps)


def _read_targets(model: Any, X: Recordings, y: Any) -> np.ndarray | StepLabels:
    if model.task == "alarms":
        y = np.zeros(len(X), bool) if y is None else y
        return mark_faults(y, LocalSource(X, Workers()), model.background)
    if model.task == "numbers" and hasattr(model, "timeline"):
        return StepLabels.of_numbers(number_steps(y, LocalSource(X, Workers())))
    if model.task == "numbers":
        return as_numbers(align(y, X.ids, "y"), len(X))
    if hasattr(model, "timeline") and y is not None and has_steps(y, len(X)):
        return StepLabels.of(y, LocalSource(X, Workers()))
    labels, classes = encode_labels(align(y, X.ids, "y"), len(X))
    return labels[classes]


def with_test(train: Splits, test: Splits) -> Splits:
    """Put the test series after the training series."""
    parts = [train, test]
    if len({own.labels.dtype.kind in "biuf" for own in parts}) > 1:  # "7" beside "x", and 7 alone
        labels = [own.labels.astype(str) for own in parts]
    else:
        labels = [own.labels for own in parts]
    if train.has_classes and (unknown := np.setdiff1d(labels[1], labels[0]).tolist()):
        warn(f"The test data have labels that training lacks: {listed(unknown)}.", FitWarning)
    if any(isinstance(own.y, StepLabels) for own in parts):
        steps = [
            StepLabels(names, _as_steps(own).codes)
            for names, own in zip(labels, parts, strict=True)
        ]
        y: Any = StepLabels.join(steps)
    else:
        places = (np.searchsorted(own.labels, np.asarray(own.y)) for own in parts)
        y = np.concatenate([names[own] for names, own in zip(labels, places, strict=True)])

    ids = [range(len(own.X)) if own.X.ids is None else own.X.ids for own in parts]
    X = join([train.X, test.X])._replace(ids=np.array([*ids[0], *ids[1]], object), groups=None)
    if train.X.groups is not None:
        singly = [f"test series {row}" for row in range(len(test.X))]
        tested = singly if test.X.groups is None else test.X.groups.tolist()
        if shared := sorted(set(train.X.groups.tolist()) & set(tested)):
            warn(f"The groups {listed(shared)} are on both sides, which is optimistic.", FitWarning)
        X.groups = np.array([*train.X.groups.tolist(), *tested], object)
    return Splits(X, y, len(train.X), has_classes=train.has_classes)


def _without_leaks(splits: Splits) -> Splits:
    """Keep series that share a stretch of samples from meeting across a split."""
    if (overlaps := find_overlaps(splits.X.values)) is None:
        return splits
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
    if overlaps.starts.any():
        raise ValueError(
            f"{shared}, so that the test data are not new. Evaluate all of them together, without "
            "test data: folds then hold out whole stretches."
        )
    warn(
        "Every training series of some class has a copy among the tested ones. The figures say "
        "how well the model remembers, and nothing of new series.",
        FitWarning,
    )
    return replace(splits, how="the training data")


def _with_folds(splits: Splits) -> Splits:
    if splits.groups is None:
        folds = f"{min(N_FOLDS, len(splits.X))} stratified folds of whole series, without groups"
        return replace(splits, how=f"cross-validation in {folds}")
    n_groups = splits.groups.max() + 1
    are_lone = (
        splits.has_classes
        and not isinstance(splits.y, StepLabels)
        and in_one_group(splits.strata, splits.groups).all()
    )
    if n_groups == 1 or are_lone:
        raise ValueError(
            f"Too few groups: there are {n_groups}, and no class is in more than one, so none can "
            "be held out."
        )
    folds = f"{min(N_FOLDS, n_groups)} folds that hold out whole groups, of {n_groups}"
    return replace(splits, how=f"cross-validation in {folds}")


def _with_own_folds(splits: Splits, cv: Any) -> Splits:
    if isinstance(cv, Integral):
        n_units = len(splits.X) if splits.groups is None else int(splits.groups.max()) + 1
        n_folds = check_integer("cv", cv, 2, n_units)
        folds = by_fold(assign_folds(splits.strata, splits.groups, n_folds))
    else:
        pairs = (
            cv.split(splits.strata, splits.strata, splits.groups) if hasattr(cv, "split") else cv
        )
        folds = [(np.asarray(train), np.asarray(test)) for train, test in pairs]
    return replace(splits, folds=folds, how=f"cross-validation in {len(folds)} folds")


def _as_steps(splits: Splits) -> StepLabels:
    if isinstance(splits.y, StepLabels):
        return splits.y
    return StepLabels.of_series(splits.y, splits.X.lengths)


def _has_too_few_recordings(model: Any, splits: Splits) -> bool:
    if model.task != "classes":
        return isinstance(splits.y, StepLabels) and len(splits.X) < N_FOLDS
    if not hasattr(model, "timeline"):
        return False
    present = [np.flatnonzero(count_steps(codes)) for codes in _as_steps(splits).codes]
    is_lone = np.bincount(np.concatenate(present)) == 1
    least = N_FOLDS if isinstance(splits.y, StepLabels) else 4
    return 2 * is_lone.sum() >= len(is_lone) or len(splits.X) < least


def _in_stretches(splits: Splits) -> Splits:
    """Cut each of a few long recordings into five, as folds need something to hold out."""
    warn(
        "There are too few recordings to hold whole ones out. Stretches of the same "
        "recordings share their sensor, place and person, so new ones may do far worse.",
        FitWarning,
    )
    steps, stretches, codes, offsets = _as_steps(splits), [], [], []
    for recording, own in zip(splits.X, steps.codes, strict=True):
        if len(own) < N_FOLDS:
            raise ValueError(f"A recording of {len(own)} labelled steps is too short for folds.")
        for start, stop in pairwise(np.linspace(0, len(own), N_FOLDS + 1).astype(int).tolist()):
            stretches.append(recording[:, start:stop])
            codes.append(own[start:stop])
            offsets.append(start)
    ids = None if splits.X.ids is None else np.repeat(splits.X.ids, N_FOLDS)
    X = collect(stretches)._replace(ids=ids, groups=np.arange(len(stretches)) % N_FOLDS)
    how = f"cross-validation in {N_FOLDS} folds that each hold out one stretch of every recording"
    return replace(
        splits, X=X, y=StepLabels(steps.labels, codes), how=how, offsets=np.array(offsets)
    )


def _warn_of_unlearnt_classes(splits: Splits) -> None:
    if splits.n_train is not None or isinstance(splits.y, StepLabels) or not splits.has_classes:
        return
    lacking = [np.setdiff1d(splits.y[test], splits.y[train]) for train, test in splits.draw()]
    if unlearnt := np.concatenate(lacking).tolist():
        warn(
            f"A fold holds all of {listed(sorted(unlearnt))}, which its training then lacks and "
            "cannot predict. Add series of those classes, or cut recordings up with --window.",
            FitWarning,
        )
