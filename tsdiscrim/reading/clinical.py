"""EDF and WFDB recordings as tables, with their annotations as labels."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tsdiscrim.data.headings import BEAT, RHYTHM, is_same_unit
from tsdiscrim.data.steps import UNLABELLED
from tsdiscrim.reading.formats import reading_as
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.spellings import missing_numbers
from tsdiscrim.reading.table import Table
from tsdiscrim.support.checks import MAX_CHANNELS, MAX_FILE_BYTES, MAX_FILE_CELLS, check_size
from tsdiscrim.support.text import fold, listed
from tsdiscrim.support.warning import ReadingWarning, warn

EDF_SUFFIXES = (".edf", ".bdf")
_WHOLE_SLACK = 0.02
_ROUNDING = 1e-3  # of a step


class Signal(NamedTuple):
    """One channel, in its physical unit."""

    name: str
    unit: str
    rate: float
    values: np.ndarray


class Annotation(NamedTuple):
    """A text for some seconds from the start."""

    onset: float
    duration: float | None
    text: str


def read_edf(path: Path, options: FileOptions, expected: Expected) -> Table:
    """Read an EDF, EDF+ or BDF file."""
    left_out = _left_out(options, expected)
    with reading_as("EDF"):
        edf = _open_edf(path)
        if not edf.is_continuous:
            raise ValueError("it was interrupted (EDF+D); save each unbroken part as a file")
        if not edf.signals:
            raise ValueError("it holds only annotations; give it as --label-file")
        rates = [s.sampling_frequency for s in edf.signals if fold(s.label) not in left_out]
        _check_size(edf.duration * max(rates, default=0), len(edf.signals))
        signals = [
            Signal(
                s.label, s.physical_dimension, s.sampling_frequency, _without(s, options.missing)
            )
            for s in edf.signals
        ]
        annotations = [Annotation(*annotation) for annotation in edf.annotations]
        start = _edf_start(edf)
    return replace(_as_table(signals, annotations, "label", options, expected), start=start)


def _without(signal: Any, missing: Sequence[str]) -> np.ndarray:
    """Return an EDF signal's values, with NaN for markers, which its 16 bits hold only nearly."""
    values = signal.data
    step = np.ptp(signal.physical_range) / max(np.ptp(signal.digital_range), 1)
    for marker in missing_numbers(missing, signal.label):
        values = np.where(np.abs(values - marker) <= step / 2, np.nan, values)
    return values


def read_edf_annotations(path: Path) -> tuple[list[Annotation], float | None]:
    """Read only the annotations, as of a hypnogram, and the start from which they count."""
    with reading_as("EDF"):
        edf = _open_edf(path)
        # Dates are often made anonymous, but not times; with neither, the file has no start.
        return [Annotation(*annotation) for annotation in edf.annotations], _edf_start(edf) or None


def _edf_start(edf: Any) -> float:
    is_undated = edf.local_recording_identification.startswith("Startdate X")
    return _as_start(None if is_undated else edf.startdate, edf.starttime)


def _as_start(day: date | None, moment: time) -> float:
    return datetime.combine(day or date(1970, 1, 1), moment, UTC).timestamp()


def _open_edf(path: Path) -> Any:
    import edfio

    check_size("its size in bytes", path.stat().st_size, MAX_FILE_BYTES)
    read = edfio.read_bdf if path.suffix.lower() == ".bdf" else edfio.read_edf
    return read(path, header_encoding="latin-1")  # the standard says ASCII, but units have a µ


def read_wfdb(path: Path, options: FileOptions, expected: Expected) -> Table:
    """Read the record that a .hea file describes, and the annotations in its .atr file."""
    name = str(path.absolute().with_suffix(""))
    stored, at = expected.layout, expected.layout.position("label")
    in_training = "" if at is None else "".join(stored.headings[at:][:1])
    heading = fold(str(options.label_column or in_training))
    with reading_as("WFDB"):
        import wfdb

        header = wfdb.rdheader(name, rd_segments=True)
        _check_segments(list(filter(None, getattr(header, "segments", ()))))
        n_samples = max(getattr(header, "samps_per_frame", None) or [1]) * (header.sig_len or 0)
        _check_size(n_samples, header.n_sig)
        record = wfdb.rdrecord(name, smooth_frames=False)
        fields = record.sig_name, record.units, record.samps_per_frame, record.e_p_signal
        signals = [
            Signal(signal or "", unit or "", record.fs * per_frame, values)
            for signal, unit, per_frame, values in zip(*fields, strict=True)
        ]
        annotations: list[Annotation] = []
        if path.with_suffix(".atr").exists():
            with warnings.catch_warnings(action="ignore"):  # of wfdb's own use of pandas
                found = wfdb.rdann(name, "atr")
            heading, annotations = _pick_annotations(found, record.fs, heading)
    start = None if header.base_time is None else _as_start(header.base_date, header.base_time)
    return replace(_as_table(signals, annotations, heading, options, expected), start=start)


def _check_segments(segments: list[Any]) -> None:
    """Refuse a signal whose unit changes, as wfdb joins its segments unconverted."""
    firsts: dict[str, str] = {}
    for segment in (segment for segment in segments if segment.sig_len):
        for signal, unit in zip(segment.sig_name, segment.units, strict=True):
            if not is_same_unit(first := firsts.setdefault(signal, unit), unit):
                raise ValueError(
                    f"{signal!r} is in {unit!r} in the segment {segment.record_name}, but in "
                    f"{first!r} before"
                )


def _pick_annotations(found: Any, rate: float, wanted: str) -> tuple[str, list[Annotation]]:
    """Return a heading and the kind that is wanted; or else beats, rhythms, or all there are."""
    from wfdb.io.annotation import ann_label_table, is_qrs

    beat_symbols = {row.symbol for row in ann_label_table.itertuples() if is_qrs[row.label_store]}
    beat_symbols.add("[")  # flutter or fibrillation begins, and has no beats
    beats, rhythms, every = [], [], []
    for sample, symbol, note in zip(found.sample, found.symbol, found.aux_note, strict=True):
        onset, text = sample / (found.fs or rate), note.strip("\0 ")
        every.append(Annotation(onset, None, text or str(symbol)))
        if symbol in beat_symbols:
            beats.append(Annotation(onset, None, symbol))
        elif symbol == "]":  # no label holds until the next beat
            beats.append(Annotation(onset, None, ""))
        if text.startswith("("):
            rhythms.append(Annotation(onset, None, text[1:]))
    kinds = {BEAT: beats, RHYTHM: rhythms}
    heading = wanted if wanted in kinds else next((kind for kind in kinds if kinds[kind]), "label")
    return heading, kinds.get(heading, every)


def _check_size(n_steps: float, n_signals: int) -> None:
    check_size("its number of signals", n_signals, MAX_CHANNELS)
    check_size(
        "its number of values, at the rate of its quickest signal",
        round(n_steps * n_signals),
        MAX_FILE_CELLS,
    )


def _left_out(options: FileOptions, expected: Expected) -> set[str]:
    names = *options.ignore_columns, *expected.layout.form.get("ignore_columns", ())
    return {fold(str(name)) for name in names}


def _as_table(
    signals: Sequence[Signal],
    annotations: Sequence[Annotation],
    heading: str,
    options: FileOptions,
    expected: Expected,
) -> Table:
    """Put signals on the clock of the quickest that is used. A slower one holds each value."""
    left_out = _left_out(options, expected)
    used = [signal for signal in signals if fold(signal.name) not in left_out] or signals
    quickest = max(used, key=lambda signal: signal.rate)
    rate, length = quickest.rate, len(quickest.values)
    if slower := [signal.name for signal in used if signal.rate < rate]:
        warn(
            f"The values of {listed(slower)} are held, as their rate is under {rate:g}.",
            ReadingWarning,
        )
    columns: list[Any] = [
        signal.values.take((np.arange(length) * signal.rate / rate).astype(np.int64), mode="clip")
        if signal.rate != rate
        else signal.values
        for signal in signals
    ]
    headings = [signal.name for signal in signals]
    # Another signal may be the target, as a pulse is for a regressor.
    target = options.label_column or expected.layout.form.get("label_column", heading)
    for number, name in enumerate(headings):
        is_target = fold(name) == fold(str(target))
        # Each file scales its signals to 16 bits in its own way, which would split the classes.
        if is_target and np.allclose(columns[number], columns[number].round(), 0, _WHOLE_SLACK):
            columns[number] = columns[number].round().astype(np.int64)
    is_labelled = annotations and fold(str(target)) == heading and options.labelled is not False
    if is_labelled:
        columns.append(_label_steps(annotations, rate, length))
        headings.append(heading)
    table = Table.of_frame(pd.DataFrame(dict(enumerate(columns)), copy=False), headings)
    table.rate, table.are_channels = rate, True
    table.annotations = table.width - 1 if is_labelled else None
    table.units = [signal.unit for signal in signals]
    return table


def as_intervals(annotations: Sequence[Annotation]) -> list[tuple[float, float, str]]:
    """Return starts, stops and texts, longest first. Without durations, each lasts to the next."""
    if not any(annotation.duration for annotation in annotations):
        ordered = sorted(annotations, key=lambda annotation: annotation.onset)
        pairs = pairwise(ordered)
        if lost := {a.text for a, b in pairs if a.onset == b.onset and a.text != b.text}:
            warn(
                f"The annotations {listed(sorted(lost))} start with another, which wins.",
                ReadingWarning,
            )
        stops = [annotation.onset for annotation in ordered[1:]] + [math.inf]
        return [(mark.onset, stop, mark.text) for mark, stop in zip(ordered, stops, strict=False)]
    if moments := sorted({text for _, duration, text in annotations if not duration}):
        warn(
            f"The annotations {listed(moments)} have no duration, and are left out.", ReadingWarning
        )
    spans = [(onset, onset + duration, text) for onset, duration, text in annotations if duration]
    return sorted(spans, key=lambda span: span[0] - span[1])


def _label_steps(annotations: Sequence[Annotation], rate: float, length: int) -> pd.Categorical:
    intervals = as_intervals(annotations)
    numbers = {text: number for number, text in enumerate(sorted({text for *_, text in intervals}))}
    codes = np.full(length, UNLABELLED, np.int32)
    overlaps = set()
    for start, stop, text in intervals:
        first, last = (
            math.ceil(min(max(moment * rate - _ROUNDING, 0), length)) for moment in (start, stop)
        )
        if ((codes[first:last] != UNLABELLED) & (codes[first:last] != numbers[text])).any():
            overlaps.add(text)
        codes[first:last] = numbers[text]
    if overlaps:
        warn(
            f"The annotations {listed(sorted(overlaps))} overlap others, and win.",
            ReadingWarning,
        )
    return pd.Categorical.from_codes(codes, pd.Index(numbers, dtype=object))
