"""Exporting a fitted model as C."""

import os
import re
from contextlib import ExitStack
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tsdiscrim.alarms.word_detector import WordDetector
from tsdiscrim.classifiers import DiscriminativeVSM, SlidingClassifier, WordRidge
from tsdiscrim.estimators.base import Estimator
from tsdiscrim.exporting.arduino import write_library
from tsdiscrim.exporting.classifier.translating import round_classifier, translate_classifier
from tsdiscrim.exporting.classifier.weights import Rounded
from tsdiscrim.exporting.detector.program import Program
from tsdiscrim.exporting.detector.translating import plan_detector, translate_detector
from tsdiscrim.exporting.firmware import KILOBYTE, Firmware
from tsdiscrim.exporting.sources import MARK, write_sources
from tsdiscrim.support.atomic import atomic_write
from tsdiscrim.support.checks import check_choice

Plan = Rounded | Program

_WRITERS = {"c": write_sources, "arduino": write_library}
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,49}")
_LIBRARY_HEADER = re.compile(
    r"std(align|arg|atomic|bool|def|int|io|lib)|(tg)?math|strings?|w?ctype|assert|complex|errno"
    r"|features|fenv|float|inttypes|limits|locale|setjmp|signal|threads|time|wchar"
    r"|arduino"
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
    *,
    count_size: Any = None,
    format: str = "c",
) -> Export:
    """Write a fitted model as ``NAME.h`` and ``NAME.c``: C99 in integers, with no heap.

    Parameters
    ----------
    model : WordRidge, DiscriminativeVSM or WordDetector
        The fitted model. A classifier may be inside a SlidingClassifier.
    folder : path
        Where to write; it is made if need be. Only files of an earlier export are replaced.
    name : str, default "model"
        The files' name, and the prefix of everything that they declare.
    length : int, optional
        The most points in a series. By default the window, or else the longest training series.
        A detector has none.
    max_flash : float, optional
        A budget in kB, of 1,000 bytes, for code and tables. To meet it, weights are rounded more
        coarsely, and then the views that count least are dropped. A detector only drops views.
    count_size : float, or one for each channel, optional
        One count of the sensor in the units of the training data, for the functions that take
        16-bit counts. By default it is 1.
    format : {"c", "arduino"}, default "c"
        With "arduino", the folder becomes a library, with the files in ``src`` and an example.

    Returns
    -------
    named tuple
        The paths `header` and `source`; `flash` and `ram` on a Cortex-M4F, in kB, the stack
        included; the `n_views` that were kept; and `length`, which is 0 for a detector.
    """
    return write_firmware(
        translate(plan(model, length, max_flash, count_size)), folder, name, format
    )


def plan(model: Any, length: int | None, max_flash: float | None, count_size: Any) -> Plan:
    """Return what a model's C will compute."""
    check_exportable(model)
    is_number = isinstance(max_flash, Real) and not isinstance(max_flash, bool)
    if max_flash is not None and not (is_number and 0 < max_flash < np.inf):
        raise ValueError(f"max_flash must be a number of kB above 0, not {max_flash!r}.")
    if not isinstance(model, WordDetector):
        return round_classifier(model, length, max_flash, count_size)
    if length is not None:
        raise ValueError("A detector takes a sample at a time, so it has no length.")
    return plan_detector(model, max_flash, count_size)


def translate(planned: Plan) -> Firmware:
    """Return the generated parts of the C."""
    if isinstance(planned, Rounded):
        return translate_classifier(planned)
    return translate_detector(planned)


def write_firmware(
    firmware: Firmware, folder: str | os.PathLike[str], name: str, format: str
) -> Export:
    """Write all files, or none."""
    _check_name(name)
    check_choice("format", format, _WRITERS)
    texts = {Path(folder, file): text for file, text in _WRITERS[format](firmware, name).items()}
    header, source = (next(path for path in texts if path.suffix == end) for end in (".h", ".c"))
    for path in texts:
        _check_replaceable(path)
    with ExitStack() as files:  # none is replaced until all are written
        for path, text in texts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            files.enter_context(atomic_write(path)).write(text.encode("ascii"))
    flash, ram = firmware.flash_bytes / KILOBYTE, firmware.ram_bytes / KILOBYTE
    return Export(header, source, flash, ram, firmware.n_views, firmware.length)


def check_exportable(model: object) -> None:
    """Refuse a model that has no runtime in C."""
    inner = model
    if isinstance(model, Estimator):
        model._fitted_schema()  # refuses one that is not fitted
        inner = model.estimator_ if isinstance(model, SlidingClassifier) else model
    if not isinstance(inner, WordRidge | DiscriminativeVSM | WordDetector):
        raise ValueError(
            "Only WordRidge and DiscriminativeVSM (word-ridge and discriminative-vsm), alone or "
            "inside SlidingClassifier, and WordDetector (word-detector) can be exported; not "
            f"{type(inner).__name__}. There is no C for numbers or for sound."
        )


def _check_name(name: object) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise ValueError(
            f"name must be up to 50 ASCII letters, digits or underscores, from a letter on, as C "
            f"needs; not {name!r}."
        )
    if _LIBRARY_HEADER.fullmatch(name.lower()):
        raise ValueError(f"{name}.h would hide a header of the C library; choose another name.")


def _check_replaceable(path: Path) -> None:
    if path.exists() and MARK.encode() not in path.read_bytes().partition(b"\n")[0]:
        raise ValueError(
            f"{path} exists and is no earlier export; move it, or choose another name or folder."
        )
