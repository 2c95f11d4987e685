"""The `.ts` format of sktime and the UEA archive, as real files use it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from tsdiscrim.data.shapes import pad
from tsdiscrim.data.stamps import read_stamps
from tsdiscrim.reading.reading import Reading
from tsdiscrim.reading.spellings import BadSample, match_classes, parse_samples
from tsdiscrim.support.checks import check_size
from tsdiscrim.support.text import NUMBER

_STAMPED_SAMPLE = re.compile(r"\(([^(),]*),([^(),]*)\)")
_STAMPED_CHANNEL = re.compile(r"\s*(\([^(),]*,[^(),]*\)\s*(,\s*|$))*")
_COLON_OUTSIDE_BRACKETS = re.compile(r":(?![^()]{0,80}\))")


def read_ts(text: str, labelled: bool | None) -> Reading:
    """Read a `.ts` file. `labelled` decides only where the header does not."""
    header, rows = _split(text)
    if not rows:
        raise ValueError("it holds no series")
    has_labels = (has_numbers := bool(_flag(header, "targetlabel"))) or _flag(header, "classlabel")
    if has_labels is None:
        has_labels = _ends_in_label(*rows[0]) if labelled is None else labelled

    declared = (header.get("dimensions") or header.get("dimension") or [""])[0]
    n_channels = n_declared = int(declared) if declared.isdecimal() else 0
    series, spellings = [], []
    for number, row in rows:
        stamped = row.startswith("(")
        parts = _COLON_OUTSIDE_BRACKETS.split(row) if stamped else row.split(":")
        if has_labels:
            if len(parts) < 2 or not parts[-1].strip():
                raise ValueError(f"line {number} has no label after a colon")
            spellings.append(parts.pop().strip())
        elif len(parts) > 1 and not parts[-1].strip() and len(parts) != n_declared:
            parts.pop()  # sktime and aeon write the colon even where no label follows
        try:
            if stamped:
                channels = _stamped_channels(parts, number)
            else:
                channels = [parse_samples(part.split(",")) for part in parts]
        except BadSample as error:
            raise ValueError(f"line {number}, {error}") from None
        n_channels = n_channels or len(channels)
        if len(channels) != n_channels:
            raise ValueError(f"line {number} has {len(channels)} channels, not {n_channels}")
        series.append(pad(channels))

    classes = header.get("classlabel", [])[1:]
    if has_labels and classes:
        _check_declared(spellings, classes, [number for number, _ in rows])
    return replace(Reading.of(series, spellings, "the lines' ends"), has_numbers=has_numbers)


def _split(text: str) -> tuple[dict[str, list[str]], list[tuple[int, str]]]:
    header, rows = {}, []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("@"):
            tag, *values = line.split()
            header[tag[1:].lower()] = values
        elif line and not line.startswith(("#", "%")):
            rows.append((number, line))
    return header, rows


def _flag(header: dict[str, list[str]], tag: str) -> bool | None:
    if tag not in header:
        return None
    value = "".join(header[tag][:1]).lower()
    if value not in ("true", "false"):
        raise ValueError(f"@{tag} must be followed by true or false, not {value!r}")
    return value == "true"


def _ends_in_label(number: int, row: str) -> bool:
    """Return whether a row ends in a label, not a channel, in a file with no @classLabel line."""
    samples, colon, last = row.rpartition(":")
    if colon and "," not in samples and NUMBER.fullmatch(last.strip()):
        raise ValueError(f"line {number} may end in a label or a channel; add a @classLabel line")
    return bool(colon) and "," not in last


def _stamped_channels(parts: list[str], line: int) -> list[np.ndarray]:
    """Put the channels of one series on the times that any of them has, with NaN at the others."""
    for part in parts:
        if not _STAMPED_CHANNEL.fullmatch(part):
            raise ValueError(f"line {line}: expected (time,value) pairs, found {part[:40]!r}")
    pairs = [_STAMPED_SAMPLE.findall(part) for part in parts]
    samples = np.concatenate([parse_samples([value for _, value in channel]) for channel in pairs])
    stamps = [stamp.strip() for channel in pairs for stamp, _ in channel]
    if not stamps:
        return [samples] * len(parts)
    sizes = np.array([len(channel) for channel in pairs])
    channels = np.repeat(np.arange(len(parts)), sizes)
    clock = read_stamps(np.array(stamps, object), lambda _: f"line {line}")
    times, places = np.unique(clock.times, return_inverse=True)
    if (is_repeat := pd.Index(channels * len(times) + places).duplicated()).any():
        raise ValueError(
            f"line {line}: the time {stamps[is_repeat.argmax()]!r} occurs twice in one series"
        )
    runs = [run for run in np.split(places, sizes.cumsum()[:-1]) if run.size]
    if sizes.max() < len(times) and any(np.ptp(run) >= len(run) for run in runs):
        raise ValueError(f"line {line}: the channels have different times; resample them to one")
    # Times that lie on a grid keep their distances, with missing values between them.
    on_grid = (times - times[0]) / np.diff(times).min(initial=np.inf)
    if np.allclose(on_grid, on_grid.round(), rtol=0, atol=1e-3):
        check_size(f"line {line}: its length by its times", int(on_grid[-1]), 1000 * len(times))
        places = on_grid.round().astype(int)[places]
    series = np.full((len(parts), places.max() + 1), np.nan)
    series[channels, places] = samples
    return list(series)


def _check_declared(spellings: list[str], classes: list[str], lines: list[int]) -> None:
    # The header separates classes by spaces, so a label with a space in it is several of them.
    known = match_classes(spellings, classes) >= 0
    listed = f" {' '.join(classes)} ".casefold()
    for spelling, is_known, number in zip(spellings, known, lines, strict=True):
        if not is_known and f" {spelling} ".casefold() not in listed:
            raise ValueError(f"line {number}: the label {spelling!r} is not listed by @classLabel")
