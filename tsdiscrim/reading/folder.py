"""A folder with one file for each recording."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from tsdiscrim.data.names import Names, channel_order
from tsdiscrim.data.recordings import Recordings
from tsdiscrim.data.shapes import stack
from tsdiscrim.data.steps import StepLabels
from tsdiscrim.reading.assembling import LOOKS_LIKE_LABELS
from tsdiscrim.reading.layout import STATED, Expected
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.patterns import list_files, pick_files, read_fields
from tsdiscrim.reading.reading import Reading
from tsdiscrim.reading.roles import AS_IN_TRAINING, COUNTS_UP
from tsdiscrim.reading.spellings import match_classes
from tsdiscrim.support.text import listed
from tsdiscrim.support.warning import ReadingWarning, warn

ReadFile = Callable[[Path, FileOptions], Reading]
_SUBJECT = r"(s|sub|subj|subject|p|participant|person|patient|u|user|session)[-_ ]?\d+"


def read_folder(
    folder: Path, options: FileOptions, expected: Expected, read_file: ReadFile
) -> Reading:
    """Read the files in order. Labels come from a pattern, the files, or the subfolders."""
    paths = _find_files(folder, options)
    found, notes = _read_files(folder, paths, options, read_file)
    files = [folder / path for path in paths]
    whole = _join(files, found)
    names = [PurePosixPath(path).name for path in paths]
    ids = names if len(set(names)) == len(names) else paths
    whole = replace(whole, paths=paths).with_keys("ids", ids, "the files' names")
    own = _with_own_labels(whole, found, paths)
    if options.pattern is not None:
        return with_fields(own, paths, options)
    is_stated = whole.layout.reasons.get("label") in (STATED, AS_IN_TRAINING)
    if "/" not in paths[0] or is_stated or own.first_change or options.labelled is False:
        return own
    labels = [path.partition("/")[0] for path in paths]
    if expected.classes is None:
        has_hidden_labels = any(LOOKS_LIKE_LABELS in note for note in notes)
        _query_subfolders(folder, paths, own.spellings.tolist(), has_hidden_labels)
    elif own.labels is not None and (match_classes(labels, expected.classes) < 0).any():
        return own
    return whole.with_labels(labels, "the subfolders")


def with_fields(found: Reading, paths: list[str], options: FileOptions) -> Reading:
    """Add the labels, groups and ids that the pattern reads from a path for each series."""
    fields = read_fields(paths, str(options.pattern))
    if clashes := [name for name in fields if options.column(name) is not None]:
        raise ValueError(
            f"both the pattern and --{clashes[0]}-column give the {clashes[0]}s; use one"
        )
    for name, values in fields.items():
        if name == "label":
            found = found.with_labels(values, "the pattern")
        else:
            found = found.with_keys(f"{name}s", values, "the pattern")
    return found


def _find_files(folder: Path, options: FileOptions) -> list[str]:
    label_file = options.label_file and Path(options.label_file).resolve()
    every = [path for path in list_files(folder) if (folder / path).resolve() != label_file]
    if not every:
        raise ValueError(f"{folder} holds no files")
    if not (paths := pick_files(every, options.pattern)):
        raise ValueError(
            f"No file in {folder} fits the pattern {options.pattern!r}; it has {listed(every, 3)}."
        )
    if skipped := sorted(set(every) - set(paths)):
        why = "do not fit the pattern" if options.pattern else f"are in no subfolder of {folder}"
        warn(f"Skipped, as they {why}: {listed(skipped)}.", ReadingWarning)
    return paths


def _read_files(
    folder: Path, paths: list[str], options: FileOptions, read_file: ReadFile
) -> tuple[list[Reading], list[str]]:
    """Read all files alike, and give each kind of warning once. Also return those warnings."""
    notes: dict[str, list[warnings.WarningMessage]] = {}

    def read(path: str, own_options: FileOptions) -> Reading:
        with warnings.catch_warnings(record=True, action="always") as caught:
            found = read_file(folder / path, own_options)
        notes[path] = caught or []
        if len(found.X) != 1:
            raise ValueError(f"{folder / path} holds {len(found.X)} series, where one is expected")
        return found

    found = [read(path, options) for path in paths]
    # A short ramp may pass for a counter, and a short counter for a channel: most files decide.
    counters = list(map(_counters, found))
    for column, count in Counter(column for own in counters for column in own).items():
        is_clock = 3 * count >= 2 * len(paths)
        if is_clock:
            own_options = replace(options, ignore_columns=(*options.ignore_columns, column))
        else:
            own_options = replace(options, keep_columns=(*options.keep_columns, column))
        for number, own in enumerate(found):
            if (column in counters[number]) != is_clock and _has_column(own, column):
                found[number] = read(paths[number], own_options)

    alike = defaultdict(list)
    for path, caught in notes.items():
        for note in caught:
            alike[re.sub(r"\d+", "", str(note.message))].append((path, note))
    for (path, note), *others in alike.values():
        more = f" (and {len(others)} more files)" if others else ""
        warn(f"{folder / path}{more}: {note.message}", note.category)
    return found, list(alike)


def _counters(found: Reading) -> set[str | int]:
    """Return the columns that were taken for clocks by their contents alone."""
    layout = found.layout
    keys = [key for key, reason in layout.reasons.items() if reason == COUNTS_UP]
    columns = [int(layout.columns.get(key, key)) for key in keys]
    return {"".join(layout.headings[column:][:1]) or column for column in columns}


def _has_column(found: Reading, column: str | int) -> bool:
    return column in (
        found.layout.headings if isinstance(column, str) else range(found.layout.width or 0)
    )


def _join(paths: list[Path], found: list[Reading]) -> Reading:
    """Put the files' series together, with their channels in one order."""
    first, rows = found[0], []
    named = next(
        (path for path, own in zip(paths, found, strict=True) if own.X.names.channels), None
    )
    for path, own in zip(paths, found, strict=True):
        (series,) = own.X.values
        order = channel_order(first.X.names.channels, own.X.names.channels, str(path))
        if len(series) != first.X.n_channels:
            raise ValueError(
                f"{path} has {len(series)} channels, but {paths[0]} has {first.X.n_channels}"
                + "; --sound mixes each file down to one" * (path.suffix.lower() == ".wav")
            )
        if named and own.X.names.channels is None and len(series) > 1:
            raise ValueError(
                f"{path} has no header, unlike {named}, so its channels cannot be matched; add one"
            )
        rows.append(series if order is None else series[order])
    clocks = [own.X.clock(0) for own in found]
    X = Recordings.of(stack(rows), names=Names(first.X.names.channels), clocks=clocks)
    if all(own.X.groups is not None for own in found):
        X.groups = np.concatenate([own.X.groups for own in found])
    return Reading(X, layout=first.layout, origins=first.origins)


def _with_own_labels(whole: Reading, found: list[Reading], paths: list[str]) -> Reading:
    labelled = [own for own in found if own.labels is not None]
    if not labelled:
        return whole
    whole = replace(whole, layout=labelled[0].layout)
    origin = labelled[0].origins["labels"]
    changes = [
        f"{path}: {own.first_change or 'it has no labels'}"
        for path, own in zip(paths, found, strict=True)
        if own.first_change or own.labels is None
    ]
    if changes:
        return whole.with_labels(StepLabels.join([own.steps for own in found]), origin, changes[0])
    return whole.with_labels([own.spellings[0] for own in found], origin)


def _query_subfolders(
    folder: Path, paths: list[str], own_labels: list[str] | None, has_hidden_labels: bool
) -> None:
    """Speak up if the subfolders may be subjects, and the labels lie deeper or in the files."""
    parts = [PurePosixPath(path).with_suffix("").parts for path in paths]
    tops, seconds = [part[0] for part in parts], [part[1] for part in parts]
    pairs = set(zip(tops, seconds, strict=True))
    n_tops, n_seconds = len(set(tops)), len(set(seconds))
    is_crossed = n_tops > 1 and 2 * len(pairs) > (n_tops + 1) * n_seconds
    is_nested = min(map(len, parts)) > 2
    is_certain = _all_match(_SUBJECT, tops)
    n_label_pairs = len(set(zip(tops, own_labels or (), strict=False)))
    if own_labels and n_label_pairs > min(n_tops, len(set(own_labels))):
        evidence, pattern = "the files have other labels of their own", "{group}/*"
        is_certain = True
    elif has_hidden_labels and is_crossed:
        evidence, pattern = "a column looks like labels (--label-column)", "{group}/*"
        is_certain = _all_match(r".*\d.*", tops)
    elif is_crossed and (is_nested or is_certain or not _all_match(r".*\d.*", seconds)):
        evidence = f"the names {listed(sorted(set(seconds)), 3)} recur in them"
        pattern = "{group}/{label}/*" if is_nested else "{group}/{label}.*"
    else:
        return
    doubt = (
        f"The subfolders of {folder} ({listed(sorted(set(tops)), 3)}) may be subjects and not "
        f'labels: {evidence}. Say which by a pattern, such as --pattern "{pattern}", or '
        f'"{{label}}{"/*" * (min(map(len, parts)) - 1)}"'
    )
    if is_certain:
        raise ValueError(f"{doubt}.")
    warn(f"{doubt}, as they are read now.", ReadingWarning)


def _all_match(expression: str, names: Iterable[str]) -> bool:
    return all(re.fullmatch(expression, name, re.IGNORECASE) for name in names)
