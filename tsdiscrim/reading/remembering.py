"""The options with which a model's training file was read, and how each serves later files."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.rates import Rate
from tsdiscrim.reading.layout import Expected, Layout
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.patterns import list_files, pick_files, read_fields
from tsdiscrim.reading.spellings import match_classes
from tsdiscrim.reading.table import Table
from tsdiscrim.reading.tag_names import has_tag_headings
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import fold, is_number
from tsdiscrim.support.warning import ReadingWarning, warn

OF_VALUES = ("missing", "rename_labels", "resample", "labelled")
"""These hold for every later file."""
OF_FORM = ("skip_rows", "time_format", "captures", "array", "channel_column")
"""These hold unless a file cannot be read with them."""
OF_SAVING = ("header", "decimal", "encoding", "sheet")
"""These are tried where a file cannot be read without them, as it may be saved otherwise."""
# The layout and the columns are recalled in `roles`, and the unit of time in `clocks`; the pattern
# and the rate, below.
_NOT_KEPT = ("label_file",)  # its labels are those of the training alone


def stated_options(options: FileOptions) -> dict[str, Any]:
    """Return the options that a model keeps."""
    blank = asdict(FileOptions())
    stated = {name: value for name, value in asdict(options).items() if value != blank[name]}
    if options.labelled:  # which every fit of classes says
        del stated["labelled"]
    return {name: value for name, value in stated.items() if name not in _NOT_KEPT}


def complete(options: FileOptions, stored: Layout, names: Sequence[str]) -> FileOptions:
    """Add some options of the training to a user's. Those win, and lists add up."""
    blank = FileOptions()
    changes: dict[str, Any] = {}
    for name in stored.form.keys() & set(names):
        old, given = stored.form[name], getattr(options, name)
        if isinstance(given, dict):
            changes[name] = old | given
        elif isinstance(given, tuple):
            changes[name] = tuple(dict.fromkeys([*old, *given]))
        elif given == getattr(blank, name):
            changes[name] = old
    if options.label_column is not None or options.label_file:
        changes.pop("labelled", None)
    return replace(options, **changes)


def attempts(options: FileOptions, stored: Layout) -> list[FileOptions]:
    """Return the ways to try a file: as the training was read, and then as it is."""
    usual = complete(options, stored, OF_FORM)
    ways = [usual, complete(usual, stored, OF_SAVING), options]
    return [way for number, way in enumerate(ways) if way not in ways[:number]]


def with_pattern(options: FileOptions, path: Path, expected: Expected) -> FileOptions:
    """Add the training's pattern, if it fits a folder or a file that needs labels."""
    pattern = expected.layout.form.get("pattern")
    if pattern is None or options.pattern or not (path.is_dir() or options.labelled):
        return options
    paths = pick_files(list_files(path) if path.is_dir() else [tail_of(path, pattern)], pattern)
    fields = read_fields(paths, pattern)
    is_said_otherwise = any(options.column(role) is not None for role in fields)
    if not paths or is_said_otherwise or ("label" in fields and options.label_file):
        return options
    if "label" in fields and not _are_known(fields["label"], expected):
        # Files may fit it by chance, and be unlabelled or labelled by their subfolders.
        tops = [path.partition("/")[0] for path in paths]
        if not options.labelled or _are_known(tops, expected):
            return options
    return replace(options, pattern=pattern)


def with_known_rate(clock: Clock, expected: Expected) -> Clock:
    """Give a clock the rate that was stated for the training, unless it shows another itself."""
    hertz = expected.layout.form.get("rate")
    if hertz is None or expected.sound or clock.knows_seconds:
        return clock
    if clock.rate and clock.rate.differs_from(Rate(1 / hertz)):
        return clock
    return clock.at_rate(hertz, "it")


def ask_for_rate(expected: Expected) -> Question:
    """Return the question for samples without a clock, if the training was resampled."""
    rates = expected.layout.given_rate, expected.layout.form["resample"]
    return Question(
        f"the training data were resampled to {rates[1]:g} samples a second, but no clock says "
        "which rate these samples have",
        *({"rate": float(f"{rate:.6g}")} for rate in rates if rate),
    )


def tell_of_smoothing(expected: Expected) -> None:
    """Warn of resampling for a detector whose training was not resampled."""
    if expected.recording and expected.n_channels and "resample" not in expected.layout.form:
        warn(
            "Resampling smooths these rows, and those of the training were not. Alarms of a quiet "
            "channel or an unusual shape may come of that; if so, fit on a log like this one.",
            ReadingWarning,
        )


def with_tags_column(options: FileOptions, table: Table, expected: Expected) -> FileOptions:
    """Keep the training's column of tags where a table has it, but not where tags head columns."""
    column = expected.layout.form.get("channel_column")
    if not column or options.channel_column not in (None, column):
        return options
    if has_tag_headings(table, column):
        return replace(options, channel_column=column)
    is_pivoted = expected.names and set(map(fold, expected.names)) <= set(table.keys)
    return replace(options, channel_column=None) if is_pivoted else options


def tail_of(path: Path, pattern: str) -> str:
    """Return as much of the end of a file's path as a pattern spans."""
    return "/".join(path.absolute().parts[-1 - pattern.count("/") :])


def _are_known(labels: list[str], expected: Expected) -> bool:
    if not expected.classes:
        return all(map(is_number, labels))
    renamed = expected.layout.form.get("rename_labels", {})
    return bool(
        (match_classes([renamed.get(old, old) for old in labels], expected.classes) >= 0).any()
    )
