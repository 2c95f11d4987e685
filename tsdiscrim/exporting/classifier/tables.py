"""The generated part of a classifier's C: its sizes, its constants and its tables."""

import math

import numpy as np

from tsdiscrim.data.flaws import MISSING_SHARE
from tsdiscrim.data.statistics import FLOOR, LEVEL, ROUGHNESS, SPREAD
from tsdiscrim.events.paths import PRIOR_DISCOUNT
from tsdiscrim.events.stretches import Decoder
from tsdiscrim.exporting.arithmetic import LOG_ONE, as_integers, as_logarithms, count_digits
from tsdiscrim.exporting.c_text import defines, names, table
from tsdiscrim.exporting.classifier.cuts import Cuts, find_log_floors
from tsdiscrim.exporting.classifier.footprint import Buffers, offset_type, table_bytes
from tsdiscrim.exporting.classifier.program import Program
from tsdiscrim.exporting.classifier.self_test import N_TESTS, TEST_DIGITS, make_self_tests
from tsdiscrim.exporting.classifier.weights import Rounded, count_bytes, pack, size_bits
from tsdiscrim.exporting.door import write_sampling
from tsdiscrim.exporting.firmware import PREFIX
from tsdiscrim.views.kernels import ALONE
from tsdiscrim.views.signals import SIGNALS

_FLAGS = ("centred", "padded", "soft")
_MOST_FEATURE_BITS = 14
_LARGEST_DEVIATION = 2**25
_LEAST_SPREADS = -np.inf, np.log(2)  # for each side: rounding alone gives a spread of a point
_WHOLE_FAULT = 2**16
_ALL_POINTS = 2**12


def write_sizes(program: Program) -> str:
    """Return the header's constants."""
    interface, buffers = program.interface, Buffers.of(program)
    public = {
        "N_CLASSES": len(interface.labels),
        "N_CHANNELS": len(interface.channels),
        "MAX_LENGTH": interface.max_length,
    }
    sliding = {"WINDOW": interface.window, "STEP": interface.step}
    private = {
        "N_BUFFER": buffers.n_buffer,
        "N_SPECTRUM": buffers.n_spectrum,
        "N_POSITIONS": buffers.n_positions,
        "N_RECENT": interface.n_recent,
    }
    return "\n\n".join(
        [
            defines(public, PREFIX),
            write_sampling(program.door, interface.rate, PREFIX),
            "/* In time steps; both are 0 unless the model slides. */\n" + defines(sliding, PREFIX),
            "/* The sizes of the state's private arrays. */\n" + defines(private, PREFIX),
        ]
    )


def write_constants(rounded: Rounded) -> str:
    """Return the constants that only the source needs."""
    program = rounded.program
    interface, frame = program.interface, program.frame
    n_columns = Buffers.of(program).frame_columns
    # No sum of weights times features may pass 31 bits, and a view's features are a unit vector.
    reach = np.linalg.norm(program.weights / rounded.unit, axis=1).sum(axis=0).max()
    feature_bits = min(_MOST_FEATURE_BITS, 30 - count_digits(math.ceil(reach) + 1))
    factor = rounded.unit / 2**feature_bits * LOG_ONE / math.log(2)
    score_shift = min(max(30 - math.frexp(factor)[1], 0), 62)
    step_weight = 1 / math.sqrt(interface.step * interface.window or 1)
    constants = {
        "LARGEST_POINT": f"INT32_C({program.door.largest})",
        "TABLE_BYTES": table_bytes(rounded),
        "LARGEST_TABLE_BYTES": count_bytes(rounded),
        "OFFSET_TYPE": f"{offset_type(program).name}_t",
        "N_VIEWS": len(program.views),
        "N_TESTS": N_TESTS,
        "TEST_DIGITS": TEST_DIGITS,
        "CHECKS_RANGE": int(program.ranges is not None),
        "FRAME": frame,
        "HAS_FINE_SPECTRUM": int(program.has_fine_spectrum),
        "FRAME_COLUMNS": n_columns,
        "ROW_BITS": frame and count_digits(frame // n_columns // 2 + 1),
        "COLUMN_BITS": frame and count_digits(n_columns) + 1,
        "FRAME_BITS": count_digits(max(frame, 1)),
        "FEATURE_BITS": feature_bits,
        "SCORE_FACTOR": f"INT32_C({as_integers(factor * 2**score_shift)})",
        "SCORE_SHIFT": score_shift,
        "STEP_WEIGHT": f"INT32_C({round(step_weight * 2**24)})",
    }
    return defines(constants)


def write_tables(rounded: Rounded) -> str:
    """Return all of a model's tables, in the types of ``c/classifier/types.c``."""
    program = rounded.program
    cuts = Cuts.of(program)
    tests = (
        [test.seed, test.length, as_logarithms(test.tolerance), as_logarithms(test.scores)]
        for test in make_self_tests(program, cuts)
    )
    parts = [
        "/* ---- The model ---- */",
        names(f"{PREFIX}LABELS", program.interface.labels),
        names(f"{PREFIX}CHANNELS", program.interface.channels),
        program.door.write_table("doors"),
        table("int32_t", "intercepts", as_logarithms(program.intercepts, 2**30)),
        table("int32_t", "log_priors", as_logarithms(program.log_priors)),
        *_range_tables(program),
        *_path_tables(program.decoder),
        *_view_tables(rounded, cuts),
        *_spectrum_tables(program),
        table("test_entry", "tests", tests),
        table("uint8_t", "weights", pack(rounded).tolist()),
    ]
    return "\n\n".join(parts)


def _range_tables(program: Program) -> list[str]:
    if (ranges := program.ranges) is None:
        return []
    door = program.door
    deviations = door.lengths(ranges.scales).clip(1, _LARGEST_DEVIATION)
    bounds = ranges.bounds.swapaxes(0, 1)
    levels = door.points(ranges.levels[:, None] + ranges.scales[:, None] * bounds[..., LEVEL])
    statistics = [
        as_integers(levels, door.largest - 1),  # so that a level that is clipped lies beyond
        as_logarithms(np.fmax(bounds[..., SPREAD] + np.log(deviations)[:, None], _LEAST_SPREADS)),
        as_logarithms(bounds[..., ROUGHNESS]),
    ]
    statistics[LEVEL] = np.where(np.isinf(levels), as_integers(levels), statistics[LEVEL])
    missing_weights = ranges.dead_weights * ~ranges.extremes.may_miss
    weights = np.column_stack([ranges.fault_weights, ranges.dead_weights, missing_weights])
    shares = (
        np.ones(len(weights)) if ranges.flaws is None else ranges.flaws.limits[:, MISSING_SHARE]
    )
    others = np.column_stack(
        [
            as_integers(door.points(ranges.levels), door.largest),
            as_integers(deviations),
            as_integers(FLOOR * deviations).clip(min=1),
            np.ceil(weights.clip(max=1) * _WHOLE_FAULT),
            np.ceil(shares.clip(max=1) * _ALL_POINTS),
        ]
    )
    pairs = zip(np.stack(statistics, axis=-1), others, strict=True)
    return [table("range_entry", "ranges", ([*limits, *rest] for limits, rest in pairs))]


def _path_tables(decoder: Decoder | None) -> list[str]:
    """Return the transitions, and what the priors add. With none, each window stands alone."""
    if decoder is None:
        return []
    n_classes = len(decoder.priors)
    transitions = np.zeros((n_classes, n_classes))
    discounts = np.zeros(n_classes)
    if decoder.log_transitions is not None:
        transitions = decoder.log_transitions
        discounts = -PRIOR_DISCOUNT * np.log(decoder.priors)
    return [
        table("int32_t", "log_transitions", as_logarithms(transitions.ravel(), 2**26)),
        table("int32_t", "prior_discounts", as_logarithms(discounts, 2**23)),
    ]


def _view_tables(rounded: Rounded, cuts: Cuts) -> list[str]:
    views, letters, values = [], [], []
    records = rounded.program.views.records
    for number, (view, n_bits) in enumerate(zip(records, size_bits(rounded), strict=True)):
        flags = " | ".join(name.upper() for name in _FLAGS if view[name]) or "0"
        signal, n_cuts = SIGNALS[view.signal].upper(), view.alphabet - 1
        sizes = [view.span, view.width, view.n_words, view.regions]
        shifts = cuts.sum_bits[number], cuts.shifts[number]
        views.append([*sizes, signal, view.letters, n_cuts, n_bits, flags, *shifts])
        for letter in np.argsort(view.channels[: view.letters], kind="stable"):
            place, against = view.places[letter], view.against[letter]
            places = place, place if against == ALONE else against
            letters.append([*places, view.channels[letter], view.alphabet**letter])
            values += cuts.values[number, :n_cuts, letter].tolist()
    return [
        table("view_entry", "views", views),
        table("letter_entry", "letters", letters),
        table("int32_t", "cuts", values),
    ]


def _spectrum_tables(program: Program) -> list[str]:
    """Return the roots of unity and the floors that the spectrum needs, if any view reads it."""
    if not program.frame:
        return []
    roots = (2**program.root_bits - 1) * np.exp(2j * np.pi * np.fft.rfftfreq(program.frame))
    return [
        table("root_entry", "roots", as_integers(np.column_stack([roots.real, roots.imag]))),
        table("int32_t", "log_floors", as_integers(find_log_floors(program))),
    ]
