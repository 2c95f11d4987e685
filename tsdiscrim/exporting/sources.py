"""Joining the runtime in ``c/`` and a model's tables into a header and a source file."""

import re
from importlib.resources import files

from tsdiscrim._version import __version__
from tsdiscrim.exporting.classifier.tables import write_sizes, write_tables
from tsdiscrim.exporting.classifier.weights import Rounded

MARK = "/* Exported by tsdiscrim"
_INCLUDED_PART = re.compile(r'^#include "(\w+\.(?:c|inc))"$', re.MULTILINE)
_PREFIX = re.compile(r"\b(model|MODEL)(?=_|\.h)")


def write_sources(rounded: Rounded, name: str) -> dict[str, str]:
    """Return the text of ``name.h`` and ``name.c``, by their file names."""
    generated = {
        "sizes.inc": write_sizes(rounded.program, name.upper()),
        "tables.inc": write_tables(rounded, name.upper()),
    }

    def include(match: re.Match[str]) -> str:
        return generated.get(match[1]) or read_runtime(match[1], name).rstrip()

    title = f"{MARK} {__version__}. Do not edit; export again. */\n\n"
    return {
        name + suffix: title + _INCLUDED_PART.sub(include, read_runtime("model" + suffix, name))
        for suffix in (".h", ".c")
    }


def read_runtime(file: str, name: str) -> str:
    """Return one of the package's C files, with a model's name in place of "model"."""
    text = (files(__package__) / "c" / "classifier" / file).read_text("ascii")
    return _PREFIX.sub(lambda match: name if match[1] == "model" else name.upper(), text)
