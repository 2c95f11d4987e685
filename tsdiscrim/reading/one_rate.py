"""Bringing what was read to one rate, with the labels of its steps."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.schema import check_one_rate
from tsdiscrim.data.steps import UNLABELLED, StepLabels
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.reading import Reading
from tsdiscrim.reading.remembering import ask_for_rate, tell_of_smoothing
from tsdiscrim.reading.switch_logs import query_switches, tell_of_lines
from tsdiscrim.sound.waves import as_waves
from tsdiscrim.support.arrays import run_starts
from tsdiscrim.support.text import listed
from tsdiscrim.support.warning import ReadingWarning, warn


def at_one_rate(reading: Reading, path: Path, options: FileOptions, expected: Expected) -> Reading:
    """Resample what is to be, with the labels of its steps, and refuse several rates."""
    X = given = reading.X
    if expected.sound:
        in_training = expected.layout.rate and expected.layout.rate.hertz
        X = as_waves(X, in_training or options.resample or options.rate)
    elif options.resample is not None and reading.layout.tags is None:  # tags are at that rate
        if "resample" in expected.layout.form and not all(
            X._clock(n).knows_seconds for n in range(len(X))
        ):
            raise ask_for_rate(expected)
        X = X.resample(options.resample)
        tell_of_lines(given, X)
        if X.lengths.sum() != given.lengths.sum():
            tell_of_smoothing(expected)
        reading = replace(reading, layout=replace(reading.layout, given_rate=given.rate))
    elif options.resample is None:
        query_switches(X, are_tags=reading.layout.tags is not None)
    check_one_rate(X, reading.paths or [f"series {number}" for number in range(len(X))])
    if not (changed := [n for n in range(len(X)) if X._clock(n).order is not None]):
        return replace(reading, X=X)

    labels = reading.labels
    if reading.first_change:
        codes = [_resample_labels(rows, X._clock(n)) for n, rows in enumerate(reading.steps.codes)]
        labels = StepLabels(reading.spellings, codes)
        _tell_of_lost_runs(reading.steps, labels)
    hertz = {given._clock(number).hertz for number in changed}
    rates = ", ".join(sorted(f"{rate:g}" if rate else "uneven times" for rate in hertz)[:5])
    names = [Path(name).name for name in reading.paths or [str(path)]]
    what = (
        names[changed[0] % len(names)]
        if 1 in (len(changed), len(names))
        else f"{len(changed)} files"
    )
    origins = {"resampling": f"Resampled {what} from {rates} to {X.rate:g} samples a second"}
    X = X._map_clocks(lambda clock: replace(clock, order=None, n_given=0))
    return replace(reading, X=X, labels=labels, origins=reading.origins | origins)


def _resample_labels(codes: np.ndarray, clock: Clock) -> np.ndarray:
    """Give each step its nearest row's label; or else a lone one that would fall between steps."""
    if clock.order is None:
        return codes
    steps = codes.take(clock.order, mode="clip")
    is_labelled = np.pad(codes != UNLABELLED, 1)
    lone = np.flatnonzero(is_labelled[1:-1] & ~is_labelled[:-2] & ~is_labelled[2:])
    lone = np.setdiff1d(lone, clock.order)
    later = np.searchsorted(clock.order, lone).clip(max=len(steps) - 1)
    earlier = (later - 1).clip(min=0)
    nearest = np.where(lone - clock.order[earlier] < clock.order[later] - lone, earlier, later)
    is_free = steps[nearest] == UNLABELLED
    steps[nearest[is_free]] = codes[lone[is_free]]
    return steps


def _tell_of_lost_runs(given: StepLabels, resampled: StepLabels) -> None:
    """Warn of labels that have fewer runs at the new rate."""

    def count_runs(labels: StepLabels) -> np.ndarray:
        firsts = np.concatenate([codes[run_starts(codes)] for codes in labels.codes])
        return np.bincount(firsts[firsts >= 0], minlength=len(labels.labels))

    if (has_lost := count_runs(resampled) < count_runs(given)).any():
        warn(
            "Some runs of labels last under a new step, and are lost in resampling; "
            f"{listed(given.labels[has_lost].tolist())} have fewer runs. A higher rate keeps them.",
            ReadingWarning,
        )
