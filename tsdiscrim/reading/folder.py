"""A folder with one file for each recording."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from tsdiscrim.data.headings import BEAT, RHYTHM
from tsdiscrim.data.names import Names, channel_order
from tsdiscrim.data.recordings import Recordings
from tsdiscrim.data.shapes import stack
from tsdiscrim.data.steps import StepLabels
from tsdiscrim.reading.alike import Finish, parse_alike
from tsdiscrim.reading.layout import Expected, Layout, TagLayout
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.patterns import list_files, pick_files, read_fields
from tsdiscrim.reading.reading import Reading
from tsdiscrim.reading.spellings import match_classes
from tsdiscrim.support.question import Question, naming
from tsdiscrim.support.text import listed
from tsdiscrim.support.warning import ReadingWarning, warn

ReadFile = Callable[[Path, FileOptions, Expected], Reading]
_SUBJECT = r"(s|sub|subj|subject|p|participant|person|patient|u|user|session)[-_ ]?\d+"
_SPLIT = r"(train(ing)?|test(ing)?|val(id(ation)?)?|dev)([-_ ]?(set|data))?"


def read_folder(
    folder: Path, options: FileOptions, expected: Expected, read_file: ReadFile
) -> Reading:
    """Read the files in order. Labels come from a pattern, the files, or the subfolders."""
    paths = _find_files(folder, options)
    found = _read_files(folder, paths, options, expected, read_file)
    is_found = expected.recording or any("label" in file.layout.columns for file in found)
    if options.label_column is not None and not is_found:
        known = listed(found[0].layout.headings, 12) or "none"
        raise ValueError(
            f"{folder}: no column is headed {options.label_column!r}; the headings are: {known}"
        )
    files = [folder / path for path in paths]
    whole = _join(files, _with_all_tags(found))
    names = [PurePosixPath(path).name for path in paths]
    ids = names if len(set(names)) == len(names) else paths
    whole = replace(whole, paths=paths).with_keys("ids", ids, "the files' names")
    from_files = _with_labels_in_files(whole, found, paths)
    if options.pattern is not None:
        return with_fields(from_files, paths, options)
    is_stated = any(one.layout.is_label_certain and "label" in one.layout.columns for one in found)
    has_changes = any(file.first_change for file in found)
    if "/" not in paths[0] or is_stated or has_changes or options.labelled is False:
        return from_files
    labels = [path.partition("/")[0] for path in paths]
    if expected.classes is None:
        pairs = zip(found, labels, strict=True)
        in_files = [top if file.labels is None else file.spellings[0] for file, top in pairs]
        _query_subfolders(folder, paths, [] if from_files.labels is None else in_files)
    elif from_files.labels is not None and (match_classes(labels, expected.classes) < 0).any():
        return from_files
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
    every = list_files(folder)
    if options.label_file:
        label_file = Path(options.label_file).resolve()
        every = [path for path in every if (folder / path).resolve() != label_file]
    if not every:
        raise ValueError(f"{folder} holds no files")
    if not (paths := pick_files(every, options.pattern)):
        raise ValueError(
            f"No file in {folder} fits the pattern {options.pattern!r}; it has {listed(every, 3)}."
        )
    if skipped := sorted(set(every) - set(paths)):
        why = (
            "do not fit the pattern"
            if options.pattern
            else f"are notes, or in no subfolder of {folder}"
        )
        warn(f"Skipped, as they {why}: {listed(skipped)}.", ReadingWarning)
    return paths


def _read_files(
    folder: Path, paths: list[str], options: FileOptions, expected: Expected, read_file: ReadFile
) -> list[Reading]:
    """Read all files alike, and give each kind of warning once."""
    expected = replace(expected, recording=True, in_folder=True)
    readings: dict[str, Reading] = {}
    alike = defaultdict(list)
    doubted: dict[str, FileOptions] = {}
    parsed: dict[Path, Finish] = {}
    queue = list(paths)
    for path in queue:
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                if finish := parsed.pop(folder / path, None):
                    with naming(folder / path):
                        reading = finish()
                else:
                    reading = read_file(folder / path, doubted.get(path, options), expected)
            except Question as question:
                n_kept = sum(tried != options for tried in doubted.values())
                retry = _settle(question, options, n_kept, len(paths))
                if retry is None or path in doubted:
                    raise
                doubted[path] = retry
                queue.append(path)
                continue
        if (n_series := len(reading.X)) != 1:
            raise ValueError(f"{folder / path} holds {n_series} series, where one is expected")
        readings[path] = reading
        expected = replace(expected, layout=expected.layout.learning_from(reading.layout))
        if len(readings) == 1 and not doubted:
            later = [folder / other for other in paths[1:]]
            parsed = parse_alike(folder / path, reading.layout, later, options, expected)
        for note in caught or ():
            alike[re.sub(r"\d+", "", str(note.message))].append((path, note))
    for (path, note), *others in alike.values():
        more = f" (and {len(others)} more files)" if others else ""
        warn(f"{folder / path}{more}: {note.message}", note.category)
    return [readings[path] for path in paths]


def _settle(
    question: Question, options: FileOptions, n_doubted: int, n_files: int
) -> FileOptions | None:
    """Return the options for trying a file again later, if the others may settle its doubt."""
    if "time_format" in question.answers[0]:  # a later date may show which is the day
        return options
    # A column has one role throughout, so a ramp in a few files is a channel.
    kept = question.answers[-1].get("keep_columns")
    if kept is None or 2 * (n_doubted + 1) >= n_files:
        return None
    return replace(options, keep_columns=(*options.keep_columns, *kept))


def _with_all_tags(found: list[Reading]) -> list[Reading]:
    """Give tables of tags each other's channels, as a valve that never moved has no rows."""
    layouts = [file.layout.tags for file in found if file.layout.tags is not None]
    if len(layouts) < len(found):
        return found
    names = tuple(dict.fromkeys(name for file in found for name in file.X.channels or ()))
    if lacking := [
        name for name in names if any(name not in (file.X.channels or ()) for file in found)
    ]:
        warn(
            f"The tags {listed(lacking)} have no rows in some files, and are missing there.",
            ReadingWarning,
        )
    tags, complete = reduce(TagLayout.joined, layouts), []
    for file in found:
        values = pd.DataFrame(file.X.values[0], file.X.channels).reindex(names).to_numpy()
        X = file.X._replace(values=values[None], names=Names(names))
        complete.append(replace(file, X=X, layout=replace(file.layout, tags=tags)))
    return complete


def _join(paths: list[Path], found: list[Reading]) -> Reading:
    """Put the files' series together, with their channels in one order."""
    first, rows = found[0], []
    named = next(
        (path for path, file in zip(paths, found, strict=True) if file.X.names.channels), None
    )
    for path, file in zip(paths, found, strict=True):
        (series,) = file.X.values
        order = channel_order(first.X.names.channels, file.X.names.channels, str(path))
        if len(series) != first.X.n_channels:
            message = f"{path} has {len(series)} channels, but {paths[0]} has {first.X.n_channels}"
            if path.suffix.lower() == ".wav":
                message += "; --sound mixes each file down to one"
            raise ValueError(message)
        if named and file.X.names.channels is None and len(series) > 1:
            raise ValueError(
                f"{path} has no header, unlike {named}, so its channels cannot be matched; add one"
            )
        rows.append(series if order is None else series[order])
    clocks = [file.X._clock(0) for file in found]
    X = Recordings._of(stack(rows), names=Names(first.X.names.channels), clocks=clocks)
    if all(file.X.groups is not None for file in found):
        X.groups = np.concatenate([file.X.groups for file in found])
    layout = reduce(Layout.learning_from, (file.layout for file in found))
    return Reading(X, layout=layout, origins=first.origins)


def _with_labels_in_files(whole: Reading, found: list[Reading], paths: list[str]) -> Reading:
    labelled = [file for file in found if file.labels is not None]
    if not labelled:
        return whole
    layout = labelled[0].layout.learning_from(whole.layout)
    whole = replace(whole, layout=replace(layout, tags=whole.layout.tags))
    origin = labelled[0].origins["labels"]
    if {BEAT, RHYTHM} <= {heading for file in labelled for heading in file.layout.headings[-1:]}:
        raise Question(
            "some of its records have their beats annotated, and others only their rhythms",
            {"label_column": RHYTHM},
        )
    changes = [
        f"{path}: {file.first_change or 'it has no labels'}"
        for path, file in zip(paths, found, strict=True)
        if file.first_change or file.labels is None
    ]
    if changes:
        steps = StepLabels.join([file.steps for file in found])
        return whole.with_labels(steps, origin, changes[0])
    return whole.with_labels([file.spellings[0] for file in found], origin)


def _query_subfolders(folder: Path, paths: list[str], file_labels: list[str]) -> None:
    """Ask if the subfolders may be subjects or splits, with the labels elsewhere."""
    parts = [PurePosixPath(path).with_suffix("").parts for path in paths]
    tops = [part[0] for part in parts]
    seconds = [part[1] for part in parts]
    n_tops = len(set(tops))
    n_seconds = len(set(seconds))
    depth = min(map(len, parts)) - 1
    is_crossed = (
        min(n_tops, n_seconds) > 1
        and 2 * len(set(zip(tops, seconds, strict=True))) > (n_tops + 1) * n_seconds
    )
    are_words = depth > 1 or not _all_match(r".*\d.*", seconds)
    if len(set(zip(tops, file_labels, strict=False))) > min(n_tops, len(set(file_labels))):
        evidence = "the files have other labels of their own"
    elif is_crossed and are_words:
        evidence = f"the names {listed(sorted(set(seconds)), 3)} recur in them"
    elif _all_match(_SUBJECT, tops) or _all_match(_SPLIT, tops):
        evidence = "they are named so"
    else:
        return
    top = "*" if _all_match(_SPLIT, tops) else "{group}"
    deeper = "/*" * (depth - 1)
    below = "/{label}" + deeper if depth > 1 else "/{label}.*" if are_words else "/{label}_*"
    raise Question(
        f"The subfolders of {folder} ({listed(sorted(set(tops)), 3)}) may be subjects or splits, "
        f"and not labels: {evidence}",
        *(
            {"pattern": top + rest}
            for rest in (["/*" + deeper] if file_labels else [below, "/*" + deeper])
        ),
        {"pattern": "{label}/*" + deeper},
    )


def _all_match(expression: str, names: Iterable[str]) -> bool:
    return all(re.fullmatch(expression, name, re.IGNORECASE) for name in names)
