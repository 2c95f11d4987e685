"""Reading the commands' files of series, and saying what was read."""

from argparse import Namespace
from collections import Counter
from collections.abc import Sequence, Sized
from dataclasses import replace
from pathlib import Path
from typing import Any

from tsdiscrim.cli.arguments import file_options, sliding_options
from tsdiscrim.cli.outputs import MODEL, is_of_kind
from tsdiscrim.cli.printing import note
from tsdiscrim.evaluation.specs import Spec, specify
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.reading import Reading
from tsdiscrim.reading.series_file import read_file
from tsdiscrim.reading.spellings import whole_number
from tsdiscrim.support.question import naming
from tsdiscrim.tasks.protocols import Model
from tsdiscrim.tasks.table import NUMBERS, Task, expected_by


def specs_of(args: Namespace, names: Sequence[str]) -> list[Spec]:
    """Return some models as the options say. A model that has a `background` gets that too."""
    settings, sliding = dict(args.settings), sliding_options(args)
    if args.limits:
        settings["limits"] = _join_limits(args.limits, settings)
    specs = specify(names, settings, sliding, args.sound)
    if not args.background or "background" not in specs[0].parameters:
        return specs
    if len(args.background) > 1:
        raise ValueError("A detector has one --background; merge labels by --rename-label.")
    number = whole_number(args.background[0])
    settings["background"] = args.background[0] if number is None else number
    return specify(names, settings, sliding, args.sound)


def _join_limits(limits: list[tuple[str, Any]], settings: dict[str, Any]) -> dict[str, Any]:
    if "limits" in settings:
        raise ValueError("Give limits by --limit or by --set limits, not by both.")
    for channel, count in Counter(channel for channel, _ in limits).items():
        if count > 1:
            raise ValueError(
                f"--limit names {channel!r} twice; give both ends as {channel}=LOW:HIGH."
            )
    return dict(limits)


def expected_for_training(args: Namespace, task: Task) -> Expected:
    """Return what the options for a model say of its training file."""
    return Expected(
        window=args.window,
        sound=bool(args.sound),
        recording=not task.needs_labels,
        wants_numbers=task is NUMBERS,
    )


def read_training(path: Path, args: Namespace, task: Task, like: Reading | None = None) -> Reading:
    """Read series to learn from, or to test on after those that they are `like`."""
    options = file_options(args)
    expected = expected_for_training(args, task)
    if options.labelled is False and task.needs_labels:
        raise ValueError("Fitting and testing need labels, so --no-labels cannot be used.")
    if task.needs_labels:
        options = replace(options, labelled=True)
    if like is not None:
        options = replace(options, label_file=args.test_label_file)
        is_label_certain = like.layout.is_label_certain or like.has_numbers
        expected = replace(
            expected,
            names=like.X.names.channels or like.X.names.columns or (),
            n_channels=like.X.n_channels,
            layout=replace(like.layout, is_label_certain=is_label_certain),
        )
    reading = _read(path, options, expected)
    with naming(path):
        reading = task.read_labels(reading)
    if task.needs_labels and reading.first_change and args.window is None:
        raise ValueError(
            f"{path}: {reading.first_change}. To learn from labels that change within a "
            "recording, or that leave gaps, give a window (--window)."
        )
    is_wav = (reading.paths or [path.name])[0].lower().endswith(".wav")
    if is_wav and task.sound_advice and not args.sound and like is None:
        note(task.sound_advice)
    return reading


def read_for(
    model: Model, path: Path, args: Namespace, is_noted: bool = True, needs_labels: bool = False
) -> Reading:
    """Read series for a model. Its tables then spell times as the file does."""
    options = replace(file_options(args), labelled=True) if needs_labels else file_options(args)
    expected = expected_by(model)
    rate = expected.layout.rate
    if expected.sound and rate and options.resample not in (None, rate.hertz):
        raise ValueError(f"Sound is brought to the model's {rate}; leave out --resample.")
    reading = _read(path, options, expected, is_noted)
    return replace(reading, X=reading.X._map_clocks(lambda clock: clock.as_spelt()))


def _read(path: Path, options: FileOptions, expected: Expected, is_noted: bool = True) -> Reading:
    if is_of_kind(path, MODEL):
        raise ValueError(f"{path} is a model file, where series are expected.")
    reading = read_file(path, options, expected)
    if is_noted:
        note(f"Read {path}: {reading.describe()}.")
    if message := reading.origins.get("resampling"):
        note(f"{message}; time steps count samples at that rate.")
    return reading


def check_row(row: int, rows: Sized, path: Path) -> int:
    """Return the number of a series that a file has."""
    if row >= len(rows):
        raise ValueError(f"There is no row {row}: {path} has rows 0 to {len(rows) - 1}.")
    return row
