"""From a fitted classifier to its firmware."""

from dataclasses import replace
from typing import Any

import numpy as np

from tsdiscrim.classifiers import DiscriminativeVSM, SlidingClassifier, WordRidge
from tsdiscrim.data.ranges import Ranges
from tsdiscrim.data.statistics import LEVEL, SPREAD
from tsdiscrim.data.windows import Windowing
from tsdiscrim.exporting.c_text import as_name
from tsdiscrim.exporting.classifier import footprint, tables
from tsdiscrim.exporting.classifier.budget import fit_to_flash
from tsdiscrim.exporting.classifier.program import Interface, Program, make_program
from tsdiscrim.exporting.classifier.weights import Rounded
from tsdiscrim.exporting.door import Door
from tsdiscrim.exporting.firmware import Firmware
from tsdiscrim.support.checks import check_integer
from tsdiscrim.support.warning import InputWarning, warn
from tsdiscrim.views.signals import Preparation

_FEW_COUNTS, _HEADROOM = 2, 4
_FARTHEST_SPIKE = 30_000  # deviations, so that a glitch leaves the other values their fineness
MAX_EXPORTED_LENGTH = 1_000_000
_LARGEST_POINT = 2**29 - 1  # about 500 deviations

Exportable = WordRidge | DiscriminativeVSM | SlidingClassifier


def round_classifier(
    model: Exportable, length: int | None, max_flash: float | None, count_size: Any
) -> Rounded:
    """Return what the C will compute."""
    program, unit = fit_to_flash(_program_of(model, length, count_size), max_flash)
    # In this order, the runtime measures each channel's spectrum once.
    records = program.views.records
    return Rounded(program.take(np.lexsort((records["channels"][:, 0], records["signal"]))), unit)


def translate_classifier(rounded: Rounded) -> Firmware:
    """Return the generated parts of the C."""
    program = rounded.program
    return Firmware(
        "classifier",
        tables.write_sizes(program),
        tables.write_constants(rounded),
        tables.write_tables(rounded),
        program.door,
        footprint.flash_bytes(rounded),
        footprint.ram_bytes(program),
        footprint.sketch_ram_bytes(program),
        len(program.views),
        program.interface.max_length,
    )


def _program_of(model: Exportable, length: int | None, count_size: Any) -> Program:
    sliding = model if isinstance(model, SlidingClassifier) else None
    classifier = model._core
    views, schema = classifier.views_, classifier._fitted_schema()
    window, step, _ = Windowing(0, 0) if sliding is None else sliding._windowing
    if length is None:
        length = window or schema.longest or views.preparation.frame
    channels = list(map(as_name, model.channel_names_ or range(schema.n_channels)))
    interface = Interface(
        labels=list(map(as_name, classifier.classes_.tolist())),
        channels=channels,
        max_length=check_integer("length", length, window or 1, MAX_EXPORTED_LENGTH),
        window=window,
        step=step,
        rate=model._fitted_schema().rate,
    )
    scaling = views.preparation
    reaches = _find_reaches(scaling, classifier._learnt.ranges)
    door = Door.of(scaling.levels, scaling.scales, channels, count_size, _LARGEST_POINT, reaches)
    door.check_resolution(scaling.scales, channels)
    _check_spikes(door, scaling.peaks, channels)
    _check_counts(door, scaling.scales, channels)
    linear_model = classifier.coef_, classifier.mean_bag_, classifier.intercept_
    program = make_program(interface, views, door, *linear_model, classifier._log_priors)
    decoder = None if sliding is None else sliding._decoder(smooth=True)
    program = replace(program, ranges=classifier._learnt.ranges, decoder=decoder)
    if not len(program.views):
        raise ValueError(
            f"The model has no word with a weight for series of {interface.scored_length} points, "
            "so it would always give the same answer. It needs two classes, and enough length."
        )
    return program


def _find_reaches(scaling: Preparation, ranges: Ranges | None) -> np.ndarray:
    """Return how far from its level each channel may go, in spikes or for whole series."""
    peaks = 0 if scaling.peaks is None else scaling.peaks
    reaches = np.minimum(_HEADROOM * peaks, _FARTHEST_SPIKE * scaling.scales)
    if ranges is None:
        return reaches
    least, greatest = ranges.extremes.least, ranges.extremes.greatest
    levels = np.maximum(-least[:, LEVEL], greatest[:, LEVEL]).clip(min=0)
    spreads = np.exp(greatest[:, SPREAD])
    return np.maximum(reaches, ranges.scales * (2 * levels + _HEADROOM * spreads))


def _check_spikes(door: Door, peaks: np.ndarray | None, names: list[str]) -> None:
    if peaks is not None and (is_clipped := door.lengths(peaks) > door.largest).any():
        worst = int(is_clipped.argmax())
        warn(
            f"Channel {names[worst]!r} had spikes of {peaks[worst]:.3g} in training, which the C "
            f"cuts off at {door.largest * door.units[worst]:.3g}. Check it on data (--check).",
            InputWarning,
        )


def _check_counts(door: Door, scales: np.ndarray, names: list[str]) -> None:
    """Refuse counts that the training data cannot have been, and that are too coarse for them."""
    varies = scales != 1
    if not (door.has_count_size and varies.any()):
        return
    deviations = scales / door.count_sizes
    # Whole numbers whose mean has the fraction f vary by at least the root of f (1 - f).
    fractions = door.centres / door.count_sizes % 1
    if (is_coarse := varies & (deviations < np.sqrt(fractions * (1 - fractions)) / 2)).any():
        worst = int(is_coarse.argmax())
        raise ValueError(
            f"Channel {names[worst]!r} varies by {scales[worst]:.3g} in training, which is lost in "
            f"counts of {door.count_sizes[worst]:g}. If 100 counts make 1 unit, their size is 0.01."
        )
    if deviations[varies].max() < _FEW_COUNTS:
        warn(
            f"No channel varies by {_FEW_COUNTS} counts in training. Is the size of a count right?",
            InputWarning,
        )
