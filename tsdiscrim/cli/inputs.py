"""Reading the commands' files of series, and saying what was read."""

from collections.abc import Sized
from dataclasses import replace
from pathlib import Path

import numpy as np

from tsdiscrim.classifiers.nesting import Model, take_apart
from tsdiscrim.cli.printing import note
from tsdiscrim.data.labels import encode_labels
from tsdiscrim.data.steps import recode
from tsdiscrim.reading.layout import Expected, Layout, Rate
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.recordings import Recordings
from tsdiscrim.reading.resampling import is_wav
from tsdiscrim.reading.series_file import read_recordings
from tsdiscrim.reading.spellings import match_classes
from tsdiscrim.reading.table import as_numbers
from tsdiscrim.support.text import is_number


def read_labelled(
    path: Path,
    options: FileOptions,
    window: int | None,
    sound: bool,
    like: Recordings | None = None,
) -> Recordings:
    """Read series to learn from, or to test on after those that they are `like`."""
    if options.labelled is False:
        raise ValueError("Fitting and testing need labels, so --no-labels cannot be used.")
    expected = Expected(window=window, sound=sound)
    if like is not None:
        names = like.names.channels or like.names.columns or ()
        expected = Expected(None, names, len(like.rows[0]), window, like.layout, sound=sound)
    found = read_recordings(path, replace(options, labelled=True), expected)
    check_same_rate(path, found.layout.rate, like.layout.rate if like else None)
    if found.steps is not None and window is None:
        raise ValueError(
            f"{path}: {found.steps.first_change}. To learn from labels that change within a "
            "recording, or that leave gaps, give a window (--window)."
        )
    _refuse_measurements(path, found)
    grouping = ""
    if found.groups is None and found.ids_are_groups and like is None:
        grouping = f". The ids repeat, so they are taken as {len(set(found.ids or ()))} groups"
    note(f"Read {path}: {found.describe()}{grouping}.")
    _note_resampling(found)
    if sound and found.rate is None:
        raise ValueError(f"{path} does not say its samples in a second, so --sound needs --rate.")
    if not sound and like is None and is_wav(found.paths[0] if found.paths else path):
        note("If this is speech, add --sound: it is far more accurate there, and quicker.")
    return found


def _note_resampling(found: Recordings) -> None:
    if message := found.origins.get("resampling"):
        note(f"{message}; time steps count samples at that rate.")


def _refuse_measurements(path: Path, found: Recordings) -> None:
    """Give labels such as 11.2 the message that they get in Python."""
    spellings = found.steps.spellings if found.steps else found.spellings or []
    if all(map(is_number, set(spellings))):
        try:
            encode_labels(as_numbers(spellings), len(spellings))
        except ValueError as error:
            origin = found.origins.get("labels")
            raise ValueError(
                f"{path}, {origin}: {error} If these are classes, name them in words."
            ) from None


def expected_by(model: Model) -> Expected:
    """Return what a model knows of its data, and perhaps of how its training file was read."""
    schema, (sliding, sound, _) = model.get_schema(), take_apart(model)
    layout = Layout() if schema.reading is None else Layout.from_json(schema.reading)
    if sound is not None and layout.rate is None:
        layout = replace(layout, rate=Rate(1 / sound.rate))
    return Expected(
        classes=schema.labels.tolist(),
        names=schema.names.channels or schema.names.columns or (),
        n_channels=schema.n_channels,
        window=None if sliding is None else sliding.window,
        layout=layout,
        sound=sound is not None,
    )


def read_for(model: Model, path: Path, options: FileOptions) -> Recordings:
    """Read series for a model."""
    expected = expected_by(model)
    found = read_recordings(path, options, expected)
    check_same_rate(path, found.layout.rate, expected.layout.rate)
    _note_resampling(found)
    return found


def true_classes(
    found: Recordings, number: int, classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the model's labels and then the file's others, and each step's index among them."""
    if not found.is_labelled:
        return classes, None
    spellings, codes = found.step_labels(number)
    places = match_classes(spellings, classes)
    others = [spelling for spelling, place in zip(spellings, places, strict=True) if place < 0]
    places[places < 0] = len(classes) + np.arange(len(others))
    labels = np.array([*classes.tolist(), *others], object)
    return labels, recode(codes, places)


def check_same_rate(path: Path | str, rate: Rate | None, in_training: Rate | None) -> None:
    """Refuse data at another rate than a model learnt from."""
    if rate and in_training and rate.differs_from(in_training):
        raise ValueError(
            f"{path} has {rate}, but the training data had {in_training}; resample it to that rate."
        )


def check_row(row: int, rows: Sized, path: Path) -> int:
    """Return the number of a series that a file has."""
    if row >= len(rows):
        raise ValueError(f"There is no row {row}: {path} has rows 0 to {len(rows) - 1}.")
    return row
