"""The generated part of the C: a program's sizes, and its tables."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tsdiscrim.data.ranges import Ranges
from tsdiscrim.data.statistics import LEVEL
from tsdiscrim.events.paths import PRIOR_DISCOUNT
from tsdiscrim.events.stretches import Decoder
from tsdiscrim.exporting.classifier.footprint import Buffers
from tsdiscrim.exporting.classifier.program import Program
from tsdiscrim.exporting.classifier.self_test import make_self_tests
from tsdiscrim.exporting.classifier.weights import Rounded, pack, size_bits
from tsdiscrim.views.signals import SIGNALS

_LINE = 100
_LARGEST_LOGARITHM = 80  # of a 32-bit float, nearly
_FLAGS = ("centred", "padded", "soft")


def write_sizes(program: Program, prefix: str) -> str:
    """Return the header's constants. `prefix` is the model's name in capitals."""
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
            _defines(public, f"{prefix}_"),
            "/* In time steps; both are 0 unless the model slides. */\n"
            + _defines(sliding, f"{prefix}_"),
            "/* The sizes of the state's private arrays. */\n" + _defines(private, f"{prefix}_"),
        ]
    )


def write_tables(rounded: Rounded, prefix: str) -> str:
    """Return all of a model's constants, in the types of ``c/types.c``."""
    program = rounded.program
    interface, buffers = program.interface, Buffers.of(program)
    scaling = program.views.preparation
    tests = make_self_tests(program)
    sizes = {
        "N_VIEWS": len(program.views),
        "N_TESTS": len(tests),
        "FRAME": program.frame,
        "FRAME_COLUMNS": buffers.frame_columns,
        "CHECKS_RANGE": int(program.ranges is not None),
        "WEIGHT_UNIT": _float(rounded.unit),
    }
    test_entries = (
        _braces([test.seed, test.length, _float(test.tolerance), _floats(test.scores)])
        for test in tests
    )
    parts = [
        "/* ---- The model ---- */",
        _defines(sizes),
        _array(f"const char *const {prefix}_LABELS", map(_string, interface.labels)),
        _array(f"const char *const {prefix}_CHANNELS", map(_string, interface.channels)),
        _array(
            "static const channel_entry channels", _channel_entries(scaling.levels, scaling.scales)
        ),
        _array("static const float intercepts", map(_float, program.intercepts)),
        _array("static const float log_priors", map(_float, program.log_priors)),
        *_range_tables(program.ranges),
        *_path_tables(program.decoder),
        *_view_tables(rounded),
        *_root_table(program.frame),
        _array("static const test_entry tests", test_entries),
        _array("static const uint8_t weights", map(str, pack(rounded).tolist())),
    ]
    return "\n\n".join(parts)


def _channel_entries(levels: np.ndarray, scales: np.ndarray) -> list[str]:
    rounded, gains = levels.astype(np.float32), 1 / scales
    return list(map(_floats, zip(rounded, gains, (rounded - levels) * gains, strict=True)))


def _range_tables(ranges: Ranges | None) -> list[str]:
    if ranges is None:
        return []
    bounds = ranges.bounds.swapaxes(0, 1).copy()
    bounds[..., LEVEL + 1 :] = np.exp(bounds[..., LEVEL + 1 :].clip(max=_LARGEST_LOGARITHM))
    bounds = bounds.clip(-np.exp(_LARGEST_LOGARITHM), np.exp(_LARGEST_LOGARITHM))
    missing_weights = ranges.dead_weights * ~ranges.extremes.may_miss
    fault_weights = np.column_stack([ranges.fault_weights, ranges.dead_weights, missing_weights])
    entries = (
        _braces([*map(_floats, limits), *map(_float, weights)])
        for limits, weights in zip(bounds, fault_weights, strict=True)
    )
    scalings = _channel_entries(ranges.levels, ranges.scales)
    return [
        _array("static const channel_entry range_scalings", scalings),
        _array("static const range_entry ranges", entries),
    ]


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
    weight = 1 / np.sqrt(decoder.step * decoder.window)
    return [
        _defines({"STEP_WEIGHT": _float(weight)}),
        _array("static const float log_transitions", map(_float, transitions.ravel())),
        _array("static const float prior_discounts", map(_float, discounts)),
    ]


def _view_tables(rounded: Rounded) -> list[str]:
    views, letters = [], []
    cuts: list[str] = []
    for view, n_bits in zip(rounded.program.views.records, size_bits(rounded), strict=True):
        flags = " | ".join(name.upper() for name in _FLAGS if view[name]) or "0"
        signal, n_cuts = SIGNALS[view.signal].upper(), view.alphabet - 1
        sizes = [view.span, view.width, view.n_words, view.regions]
        views.append(_braces([*sizes, signal, view.letters, n_cuts, n_bits, flags]))
        for letter in np.argsort(view.channels[: view.letters], kind="stable"):
            places = view.places[letter], view.against[letter]
            letters.append(_braces([view.channels[letter], view.alphabet**letter, *places]))
            cuts += map(_float, view.cuts[:n_cuts, letter])
    return [
        _array("static const view_entry views", views),
        _array("static const letter_entry letters", letters),
        _array("static const float cuts", cuts),
    ]


def _root_table(frame: int) -> list[str]:
    """Return the roots of unity that the spectrum needs, if any view reads it."""
    if not frame:
        return []
    roots = np.exp(2j * np.pi * np.fft.rfftfreq(frame))
    entries = map(_floats, zip(roots.real, roots.imag, strict=True))
    return [_array("static const complex_number roots", entries)]


def _defines(values: Mapping[str, object], prefix: str = "") -> str:
    return "\n".join(f"#define {prefix}{name} {value}" for name, value in values.items())


def _array(declaration: str, entries: Iterable[str]) -> str:
    """Define an array, with as many whole entries to a line as fit."""
    lines = ["   "]
    for entry in entries:
        if len(lines[-1]) + len(entry) + 2 > _LINE and lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {entry},"
    return "\n".join([f"{declaration}[] = {{", *lines, "};"])


def _braces(values: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, values)) + "}"


def _floats(values: Sequence[float] | np.ndarray) -> str:
    return _braces(map(_float, values))


def _float(value: float) -> str:
    """Spell the nearest 32-bit float by the fewest digits that give it back."""
    return f"{np.float32(value)!s}f"


def _string(text: str) -> str:
    """Quote text as UTF-8. Only harmless characters stay: no quote, trigraph or comment mark."""
    plain = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\?*' else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return '"' + "".join(plain) + '"'
