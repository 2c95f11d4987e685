"""Reading the commands' files of series, and saying what was read."""

from argparse import Namespace
from collections.abc import Sized
from dataclasses import replace
from pathlib import Path
from typing import Any

from tsdiscrim.cli.arguments import file_options
from tsdiscrim.cli.printing import note
from tsdiscrim.data.labels import FOR_NUMBERS
from tsdiscrim.evaluation.models import DETECTOR
from tsdiscrim.reading.layout import Expected, Layout
from tsdiscrim.reading.reading import Reading
from tsdiscrim.reading.series_file import read_file
from tsdiscrim.reading.spellings import whole_number


def read_training(
    path: Path, args: Namespace, like: Reading | None = None, task: str = "classes"
) -> Reading:
    """Read series to learn from, or to test on after those that they are `like`."""
    options, needs_labels = file_options(args), task != "alarms"
    expected = Expected(window=args.window, sound=args.sound, recording=not needs_labels)
    if options.labelled is False and needs_labels:
        raise ValueError("Fitting and testing need labels, so --no-labels cannot be used.")
    if like is not None:
        options = replace(options, label_file=args.test_label_file)
        names = like.X.names.channels or like.X.names.columns or ()
        expected = replace(
            expected,
            names=names,
            n_channels=like.X.n_channels,
            layout=replace(
                like.layout, is_label_certain=like.layout.is_label_certain or like.has_numbers
            ),
        )
    if not needs_labels:
        return _read(path, options, expected)
    reading = _read(path, replace(options, labelled=True), expected)
    if reading.has_numbers and task == "classes":
        raise ValueError(f"{path} holds regression targets, not classes. {FOR_NUMBERS}")
    if reading.first_change and args.window is None:
        raise ValueError(
            f"{path}: {reading.first_change}. To learn from labels that change within a "
            "recording, or that leave gaps, give a window (--window)."
        )
    reading = replace(reading, has_numbers=task == "numbers")
    if (
        not args.sound
        and task == "classes"
        and like is None
        and (reading.paths or [path.name])[0].lower().endswith(".wav")
    ):
        note("If this is speech, add --sound: it is far more accurate there, and quicker.")
    return reading


def settings_of(args: Namespace, name: str) -> dict[str, Any]:
    """Return the parameters that are set, of which a detector's background is one."""
    if name != DETECTOR or not args.background:
        return dict(args.settings)
    if len(args.background) > 1:
        raise ValueError("A detector has one --background; merge labels by --rename-label.")
    number = whole_number(args.background[0])
    return dict(args.settings) | {"background": args.background[0] if number is None else number}


def expected_by(model: Any) -> Expected:
    """Return what a model knows of its data, and perhaps of how its training file was read."""
    schema = model._fitted_schema()
    layout = Layout() if schema.reading is None else Layout.from_json(schema.reading)
    return Expected(
        classes=model.classes_.tolist() if model.task == "classes" else (),
        recording=model.task == "alarms",
        names=schema.names.channels or schema.names.columns or (),
        n_channels=schema.n_channels,
        window=getattr(model, "window", None),
        # No classes can tell a regressor's targets from samples, so their column is remembered.
        layout=replace(
            layout,
            rate=schema.rate,
            is_label_certain=layout.is_label_certain or model.task == "numbers",
        ),
        sound=any(layer._is_for_sound for layer in model._layers()),
    )


def read_for(
    model: Any, path: Path, args: Namespace, is_told: bool = True, needs_labels: bool = False
) -> Reading:
    """Read series for a model. Its tables then spell times as the file does."""
    options = replace(file_options(args), labelled=True) if needs_labels else file_options(args)
    reading = _read(path, options, expected_by(model), is_told)
    return replace(reading, X=reading.X._map_clocks(lambda clock: clock.as_spelt()))


def _read(path: Path, options: Any, expected: Expected, is_told: bool = True) -> Reading:
    reading = read_file(path, options, expected)
    if is_told:
        note(f"Read {path}: {reading.describe()}.")
    if message := reading.origins.get("resampling"):
        note(f"{message}; time steps count samples at that rate.")
    return reading


def check_row(row: int, rows: Sized, path: Path) -> int:
    """Return the number of a series that a file has."""
    if row >= len(rows):
        raise ValueError(f"There is no row {row}: {path} has rows 0 to {len(rows) - 1}.")
    return row
