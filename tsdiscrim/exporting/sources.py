"""Joining a runtime in ``c/`` and a model's tables into a header and a source file."""

import re
from collections.abc import Mapping
from importlib.resources import files

from tsdiscrim._version import __version__
from tsdiscrim.exporting.arithmetic import write_maths_tables
from tsdiscrim.exporting.firmware import Firmware

MARK = "Exported by tsdiscrim"
TITLE = f"{MARK} {__version__}. Do not edit; export again."
_INCLUDED_PART = re.compile(r'^#include "(?:\.\./(\w+)/)?(\w+\.(?:c|inc))"$', re.MULTILINE)
_PREFIX = re.compile(r"\b(model|MODEL)(?=_|\.h)")
_PUBLIC_NAME = re.compile(r"^(#define |const char \*const )MODEL_", re.MULTILINE)


def write_sources(firmware: Firmware, name: str) -> dict[str, str]:
    """Return the text of ``name.h`` and ``name.c``, by their file names."""
    parts = {
        "sizes.inc": firmware.sizes,
        "constants.inc": firmware.constants,
        "tables.inc": firmware.tables,
        "maths.inc": write_maths_tables(),
    }
    # Labels are the user's text, and stay as they are.
    named = {part: _PUBLIC_NAME.sub(rf"\g<1>{name.upper()}_", text) for part, text in parts.items()}
    return {
        name + suffix: f"/* {TITLE} */\n\n"
        + read_runtime(firmware.kind, "model" + suffix, name, named)
        for suffix in (".h", ".c")
    }


def read_runtime(folder: str, file: str, name: str, parts: Mapping[str, str] | None = None) -> str:
    """Return one of the package's C files, with a model's name in place of "model".

    What it includes is put in its place: the other files, and some generated `parts`.
    """

    def include(match: re.Match[str]) -> str:
        generated = (parts or {}).get(match[2])
        return generated or read_runtime(match[1] or folder, match[2], name, parts).rstrip()

    text = (files("tsdiscrim.exporting") / "c" / folder / file).read_text("ascii")
    text = _PREFIX.sub(lambda match: name if match[1] == "model" else name.upper(), text)
    return _INCLUDED_PART.sub(include, text)
