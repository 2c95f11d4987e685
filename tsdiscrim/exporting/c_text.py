"""Spelling constants and tables in C."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

_LINE = 100
_MAX_TEXT_BYTES = 4095  # the longest string that every C99 compiler must take


def defines(values: Mapping[str, object], prefix: str = "") -> str:
    """Return a macro for each value."""
    return "\n".join(f"#define {prefix}{name} {value}" for name, value in values.items())


def table(kind: str, name: str, entries: Iterable[Any]) -> str:
    """Define an array in flash. An entry is text, a whole number, or a sequence of entries."""
    return _array(f"static const {kind} {name}[] IN_FLASH", map(_spell, entries))


def names(name: str, texts: Iterable[str]) -> str:
    """Define a public array of strings."""
    return _array(f"const char *const {name}[]", map(_string, texts))


def as_float(value: float) -> str:
    """Spell the nearest 32-bit float by the fewest digits that give it back."""
    return f"{np.float32(value)!s}f"


def as_name(value: object) -> str:
    """Return a label or a channel's name as text that a C string can hold whole."""
    encoded = str(value).encode(errors="backslashreplace").replace(b"\0", b"\\0")
    if len(encoded) > _MAX_TEXT_BYTES:
        raise ValueError(
            f"The name {str(value)[:20]!r}... is longer than the {_MAX_TEXT_BYTES:,} bytes of a C "
            "string."
        )
    return encoded.decode()


def count_name_bytes(texts: Sequence[str]) -> int:
    """Return the flash that some strings and their pointers take, on a 32-bit board."""
    return sum(4 + len(text.encode()) + 1 for text in texts)


def _array(declaration: str, entries: Iterable[str]) -> str:
    """Define an array, with as many whole entries to a line as fit."""
    lines = ["   "]
    for entry in entries:
        if len(lines[-1]) + len(entry) + 2 > _LINE and lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {entry},"
    return "\n".join([f"{declaration} = {{", *lines, "};"])


def _spell(entry: Any) -> str:
    if isinstance(entry, str):
        return entry
    if isinstance(entry, list | tuple | np.ndarray):
        return "{" + ", ".join(map(_spell, entry)) + "}"
    return f"{int(entry)}u" if entry >= 2**31 else str(int(entry))


def _string(text: str) -> str:
    """Quote text as UTF-8. Only harmless characters stay: no quote, trigraph or comment mark."""
    plain = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\?*' else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return '"' + "".join(plain) + '"'
