"""The names of channels and of a wide table's columns, and matching new data to them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tsdiscrim.support.text import fold, listed
from tsdiscrim.support.warning import InputWarning, NamesWarning, warn

_NUMBERED = re.compile(r"(\D*?)(-?\d+(?:\.\d+)?)")
_MEGA = re.compile(r"(?<=[(\[])M(?=[A-Z])")
_INVENTED_STEMS = ("var_", "dim_")  # how sktime's conversions name channels that had no names


@dataclass(frozen=True)
class Names:
    """What some series call their channels, or a wide table its columns; None if nothing."""

    channels: tuple[str, ...] | None = None
    columns: tuple[str, ...] | None = None

    @property
    def channel_list(self) -> list[str] | None:
        """The channels' names, as estimators show them."""
        return None if self.channels is None else list(self.channels)


def as_names(labels: Iterable[Any]) -> tuple[str, ...] | None:
    """Return the labels of a frame's columns as names, unless they only count or they repeat."""
    labels = list(labels)
    names = tuple(map(str, labels))
    whole = all(isinstance(label, int | np.integer) for label in labels)
    if "" in names or len(set(names)) < len(names) or (whole and (np.diff(labels) == 1).all()):
        return None
    return names


def name_channels(labels: Iterable[Any]) -> tuple[str, ...] | None:
    """Like `as_names`, but a few labels that repeat or are empty get numbers, so that all count."""
    labels = list(labels)
    counts = Counter(map(str, labels))
    if not any(name and count == 1 for name, count in counts.items()):
        return None
    seen = Counter[str]()
    for place, name in enumerate(map(str, labels)):
        seen[name] += 1
        if seen[name] > 1 or not name:
            labels[place] = f"{name} #{seen[name]}".lstrip()
    return as_names(labels)


def check_names(
    given: Sequence[str], n_channels: int, found: tuple[str, ...] | None
) -> tuple[str, ...]:
    """Return the names that are stated for some channels, which may have had others."""
    names = None if isinstance(given, str) else as_names(map(str, given))
    if names is None or len(names) != n_channels:
        raise ValueError(f"channels must be {n_channels} different names, not {given!r}.")
    if found is not None and found != names and set(found) & set(names):
        raise ValueError(f"The channels are {listed(found)} already; pick or rename them first.")
    return names


def channel_order(
    fitted: Sequence[str] | None, found: Sequence[str] | None, owner: str = "X"
) -> list[int] | None:
    """Return where each of the `fitted` channels is among those `found`; None to leave them."""
    if fitted is None or found is None or fitted == found:
        return None
    places = _places(fitted, found)
    if max(places) < 0 and (_are_invented(fitted) or _are_invented(found)):
        return None
    if min(places) < 0:
        missing = [name for name, place in zip(fitted, places, strict=True) if place < 0]
        stems = {re.split(r"[(\[]", fold(name))[0] for name in found}
        has_other_unit = all(re.split(r"[(\[]", fold(name))[0] in stems for name in missing)
        advice = (
            "Convert values in another unit, and then rename them"
            if has_other_unit
            else "Rename them"
        )
        raise ValueError(
            f"{owner} lacks the channels {listed(missing)}. It has {listed(found)}, and "
            f"{listed(fitted)} are expected. Channels are matched by name. {advice}."
        )
    if len(found) > len(fitted):
        raise ValueError(
            f"{owner} has {len(found)} channels, but {len(fitted)} are expected. Leave out "
            f"{listed(_others(found, places))} (in a file: ignore_columns, --ignore-column)."
        )
    return places


def column_order(fitted: Sequence[str] | None, found: Sequence[str] | None) -> list[int] | None:
    """Return the order that puts a wide table's columns as they were at fit; None to leave them.

    Series may be shorter or longer than at fit, so columns may be lacking or added at the end.
    """
    if fitted is None or found is None or fitted == found:
        return None
    places = _places(fitted, found)
    known = [place for place in places if place >= 0]
    if not known:
        return None
    extras = _others(found, known)
    n_needed = len(fitted) if extras else len(known)
    if missing := [name for name, at in zip(fitted[:n_needed], places, strict=False) if at < 0]:
        raise ValueError(
            f"X lacks the columns {listed(missing)} that the model was fitted on. Columns are "
            "matched by name, so rename them."
        )
    if extras and _numbers([fitted[-1], *extras]) is None:
        raise ValueError(
            f"X has the columns {listed(extras)}, which the model was not fitted on. Leave them "
            "out (in a file: ignore_columns, --ignore-column)."
        )
    position = {name: place for place, name in enumerate(found)}
    return known + [position[extras[rank]] for rank in np.argsort(_numbers(extras) or [])]


def warn_of_disorder(columns: Sequence[str] | None) -> None:
    """Point out numbered columns that neither rise nor fall, as when they are sorted as text."""
    steps = np.diff(_numbers(columns or ()) or [])
    if (steps > 0).any() and (steps < 0).any():
        warn(
            f"The samples' headings are not in order ({listed(columns or (), 4)}); samples are "
            "read from left to right.",
            InputWarning,
        )


def _places(wanted: Sequence[str], found: Sequence[str]) -> list[int]:
    """Find each name, or -1. Letter case is ignored, unless it tells two names apart."""
    is_ambiguous = any(len(set(map(fold, names))) < len(names) for names in (wanted, found))
    key = str if is_ambiguous else fold
    position = {key(name): place for place, name in enumerate(found)}
    places = [position.get(key(name), -1) for name in wanted]
    pairs = zip(wanted, places, strict=True)
    return [-1 if at < 0 or _differ_in_prefix(name, found[at]) else at for name, at in pairs]


def _differ_in_prefix(name: str, other: str) -> bool:
    """Return whether two names are spelt alike, but for the milli and mega of their units."""
    return name != other and _MEGA.sub("m", name) == _MEGA.sub("m", other)


def _others(names: Sequence[str], places: Sequence[int]) -> list[str]:
    taken = set(places)
    return [name for place, name in enumerate(names) if place not in taken]


def _numbers(names: Sequence[str]) -> list[float] | None:
    """Return the numbers of names that differ in nothing else, as t1 and t2 do."""
    matches = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    if len(matches) < len(names) or len({fold(match[1]) for match in matches}) > 1:
        return None
    return [float(match[2]) for match in matches]


def _are_invented(names: Sequence[str]) -> bool:
    return any(
        all(name == f"{stem}{number}" for number, name in enumerate(names))
        for stem in _INVENTED_STEMS
    )


def warn_if_unnamed(fitted: Names, found: Names) -> None:
    """Warn if series lack the names by which a model would have put them in order."""
    if found.channels is None and len(names := fitted.channels or ()) > 1:
        kind = "channels"
    elif found.columns is None and len(names := fitted.columns or ()) > 1 and not _numbers(names):
        kind = "columns"  # numbered ones have an order of their own
    else:
        return
    if not _are_invented(names):
        warn(
            f"X has no names, but the model knows its {kind} by name. They are taken to be in "
            f"the order of training: {listed(names)}. Recordings and frames are matched.",
            NamesWarning,
        )
