"""A folder with one file for each recording, labelled by the subfolder that it is in."""

import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from tsdiscrim.data.names import Names, channel_order
from tsdiscrim.reading.recordings import Recordings, Steps
from tsdiscrim.support.text import listed
from tsdiscrim.support.warning import ReadingWarning, warn

_HIDDEN_BY_WINDOWS_OR_ZIP = {"thumbs.db", "desktop.ini", "__macosx"}


def read_folder(folder: Path, read_file: Callable[[Path], Recordings]) -> Recordings:
    """Read the files in order of their paths. Their own labels count if no subfolder does."""
    paths = _list_files(folder)
    found = [_read_one(path, read_file) for path in paths]
    first, rows = found[0], []
    for path, own in zip(paths, found, strict=True):
        (series,) = own.rows
        order = channel_order(first.names.channels, own.names.channels, str(path))
        if len(series) != len(first.rows[0]):
            raise ValueError(
                f"{path} has {len(series)} channels, but {paths[0]} has {len(first.rows[0])}"
            )
        if own.rate != first.rate:
            raise ValueError(
                f"{path} has {own.rate or 'an unknown number of'} samples a second, but {paths[0]} "
                f"has {first.rate or 'an unknown number'}; resample them to one rate"
            )
        rows.append(series if order is None else series[order])
    has_times = all(own.times is not None for own in found)
    whole = Recordings(
        np.stack(rows) if len({series.shape for series in rows}) == 1 else rows,
        ids=[path.name for path in paths],
        groups=[group for own in found for group in own.groups or ()] or None,
        names=Names(channels=first.names.channels),
        times=(lambda number: found[number].times(0)) if has_times else None,  # type: ignore[misc]
        rate=first.rate,
        origins=first.origins | {"ids": "the files' names"},
        remembered=first.remembered,
    )
    is_named = first.remembered.options.label_column is not None
    if paths[0].parent != folder and not is_named and not any(own.steps for own in found):
        labels = [path.relative_to(folder).parts[0] for path in paths]
        return replace(
            whole, spellings=labels, origins=whole.origins | {"labels": "the subfolders"}
        )
    return _with_own_labels(whole, found, paths)


def _list_files(folder: Path) -> list[Path]:
    def is_shown(name: str) -> bool:
        return not name.startswith((".", "~$")) and name.lower() not in _HIDDEN_BY_WINDOWS_OR_ZIP

    def refuse(error: OSError) -> None:
        raise error

    paths = []
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = filter(is_shown, folders)
        paths += [Path(parent, name) for name in files if is_shown(name)]
    inside = sorted(path for path in paths if path.parent != folder)
    if not paths:
        raise ValueError(f"{folder} holds no files")
    if inside and len(inside) < len(paths):
        loose = sorted(path.name for path in paths if path.parent == folder)
        warn(f"Skipped, as they are in no subfolder of {folder}: {listed(loose)}.", ReadingWarning)
    return inside or sorted(paths)


def _read_one(path: Path, read_file: Callable[[Path], Recordings]) -> Recordings:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = read_file(path)
    for warning in caught:
        warn(f"{path}: {warning.message}", warning.category)
    if len(found.rows) != 1:
        raise ValueError(
            f"{path} holds {len(found.rows)} series, but a folder's file is one recording"
        )
    return found


def _with_own_labels(whole: Recordings, found: list[Recordings], paths: list[Path]) -> Recordings:
    if not any(own.is_labelled for own in found):
        return whole
    if all(own.spellings for own in found):
        return replace(whole, spellings=[label for own in found for label in own.spellings or ()])
    numbers: dict[str, int] = {}
    codes, changes = [], []
    for path, own in zip(paths, found, strict=True):
        spellings, steps = own.step_labels(0)
        known = [numbers.setdefault(spelling, len(numbers)) for spelling in spellings]
        codes.append(np.array([*known, -1])[steps])
        if own.spellings is None:
            changes.append(
                f"{path.name}: {own.steps.first_change if own.steps else 'it has no labels'}"
            )
    return replace(whole, steps=Steps(list(numbers), codes, changes[0]))
