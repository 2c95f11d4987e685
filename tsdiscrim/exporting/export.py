"""Exporting a fitted model as C."""

import os
import re
from contextlib import ExitStack
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tsdiscrim.classifiers import DiscriminativeVSM, SlidingClassifier, WordRidge
from tsdiscrim.data.windows import Windowing
from tsdiscrim.estimators.base import Estimator
from tsdiscrim.exporting.classifier.budget import fit_to_flash
from tsdiscrim.exporting.classifier.footprint import KILOBYTE, flash_bytes, ram_bytes
from tsdiscrim.exporting.classifier.precision import check_precision, lift_cuts
from tsdiscrim.exporting.classifier.program import Interface, Program, make_program
from tsdiscrim.exporting.classifier.weights import Rounded
from tsdiscrim.exporting.sources import MARK, write_sources
from tsdiscrim.support.atomic import atomic_write
from tsdiscrim.support.checks import check_integer

MAX_EXPORTED_LENGTH = 1_000_000
_MAX_TEXT_BYTES = 4095  # the longest string that every C99 compiler must take
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,49}")
_LIBRARY_HEADER = re.compile(
    r"std(align|arg|atomic|bool|def|int|io|lib)|(tg)?math|strings?|w?ctype|assert|complex|errno"
    r"|features|fenv|float|inttypes|limits|locale|setjmp|signal|threads|time|wchar"
)


class Export(NamedTuple):
    """What `export_c` wrote."""

    header: Path
    source: Path
    flash: float
    ram: float
    n_views: int
    length: int


def export_c(
    model: Any,
    folder: str | os.PathLike[str],
    name: str = "model",
    length: int | None = None,
    max_flash: float | None = None,
) -> Export:
    """Write a fitted model as ``NAME.h`` and ``NAME.c``: C99 that needs no heap.

    Parameters
    ----------
    model : WordRidge or DiscriminativeVSM, alone or inside a SlidingClassifier
        The fitted model.
    folder : path
        Where to write; it is made if need be. Only files of an earlier export are replaced.
    name : str, default "model"
        The files' name, and the prefix of everything that they declare.
    length : int, optional
        The most points in a series. By default the window, or else the longest training series.
    max_flash : float, optional
        A budget in kB, of 1,000 bytes, for code and tables. To meet it, weights are rounded more
        coarsely, and then the views that count least are dropped.

    Returns
    -------
    named tuple
        The paths `header` and `source`; `flash` and `ram` on a Cortex-M4F, in kB, the stack
        included; the `n_views` that were kept; and `length`.
    """
    return write_c(model, folder, name, length, max_flash)[0]


def write_c(
    model: Any,
    folder: str | os.PathLike[str],
    name: str,
    length: int | None,
    max_flash: float | None,
) -> tuple[Export, Program]:
    """Do as `export_c`, and also return what the C computes."""
    _check_name(name)
    is_number = isinstance(max_flash, Real) and not isinstance(max_flash, bool)
    if max_flash is not None and not (is_number and 0 < max_flash < np.inf):
        raise ValueError(f"max_flash must be a number of kB above 0, not {max_flash!r}.")
    header, source = (Path(folder) / (name + suffix) for suffix in (".h", ".c"))
    for path in (header, source):
        _check_replaceable(path)

    program, unit = fit_to_flash(_program_of(model, length), max_flash)
    # In this order, the runtime measures each channel's spectrum once.
    records = program.views.records
    rounded = Rounded(
        program.take(np.lexsort((records["channels"][:, 0], records["signal"]))), unit
    )
    texts = write_sources(rounded, name)
    Path(folder).mkdir(parents=True, exist_ok=True)
    with ExitStack() as files:  # neither is replaced until both are written
        for path in (header, source):
            files.enter_context(atomic_write(path)).write(texts[path.name].encode("ascii"))
    flash = flash_bytes(rounded) / KILOBYTE
    ram = ram_bytes(program) / KILOBYTE
    sizes = flash, ram, len(program.views), program.interface.max_length
    return Export(header, source, *sizes), program


def check_exportable(model: object) -> WordRidge | DiscriminativeVSM:
    """Return the classifier that the C would hold, or refuse the model."""
    inner = model
    if isinstance(model, Estimator):
        model._fitted_schema()  # refuses one that is not fitted
        inner = model.estimator_ if isinstance(model, SlidingClassifier) else model
    if not isinstance(inner, WordRidge | DiscriminativeVSM):
        raise ValueError(
            "Only WordRidge and DiscriminativeVSM (word-ridge and discriminative-vsm) can be "
            f"exported, alone or inside SlidingClassifier; not {type(inner).__name__}."
        )
    return inner


def _program_of(model: Estimator, length: int | None) -> Program:
    classifier = check_exportable(model)
    sliding = model if isinstance(model, SlidingClassifier) else None
    views, schema = classifier.views_, classifier._fitted_schema()
    check_precision(views, model.channel_names_)
    window, step, _ = Windowing(0, 0) if sliding is None else sliding._windowing
    if length is None:
        length = window or schema.longest or views.preparation.frame
    channels = model.channel_names_ or range(schema.n_channels)
    interface = Interface(
        labels=[_as_text(label) for label in classifier.classes_.tolist()],
        channels=[_as_text(channel) for channel in channels],
        max_length=check_integer("length", length, window or 1, MAX_EXPORTED_LENGTH),
        window=window,
        step=step,
    )
    linear_model = classifier.coef_, classifier.mean_bag_, classifier.intercept_
    program = make_program(interface, lift_cuts(views), *linear_model, classifier._log_priors)
    decoder = None if sliding is None else sliding._decoder(smooth=True)
    program = replace(program, ranges=classifier._learnt.ranges, decoder=decoder)
    if not len(program.views):
        raise ValueError(
            f"The model has no word with a weight for series of {interface.scored_length} points, "
            "so it would always give the same answer. It needs two classes, and enough length."
        )
    return program


def _check_name(name: object) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise ValueError(
            f"name must be up to 50 ASCII letters, digits or underscores, from a letter on, as C "
            f"needs; not {name!r}."
        )
    if _LIBRARY_HEADER.fullmatch(name.lower()):
        raise ValueError(f"{name}.h would hide a header of the C library; choose another name.")


def _check_replaceable(path: Path) -> None:
    if path.exists() and not path.read_bytes().startswith(MARK.encode()):
        raise ValueError(
            f"{path} exists and is no earlier export; move it, or choose another name or folder."
        )


def _as_text(value: object) -> str:
    """Return a label or a channel's name as text that a C string can hold whole."""
    encoded = str(value).encode(errors="backslashreplace").replace(b"\0", b"\\0")
    if len(encoded) > _MAX_TEXT_BYTES:
        raise ValueError(
            f"The name {str(value)[:20]!r}... is longer than the {_MAX_TEXT_BYTES:,} bytes of a C "
            "string."
        )
    return encoded.decode()
