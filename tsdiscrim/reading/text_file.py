"""From a file's bytes to its text."""

import gzip
import io
import re
import zlib
from pathlib import Path
from typing import Any

from tsdiscrim.reading.options import FORMATS
from tsdiscrim.support.checks import MAX_FILE_BYTES, MAX_PACKING, MAX_PIPE_BYTES, check_size
from tsdiscrim.support.question import Question

_NOT_TEXT = f"it is a binary file in none of the formats that are read: {FORMATS}"
_PART_BYTES = 2**22


def read_text(path: Path, encoding: str | None) -> str:
    """Return the text of a file, which may be packed by gzip, with line feeds for line ends."""
    check_size("its size in bytes", path.stat().st_size, MAX_FILE_BYTES)
    encoding = encoding or "utf-8"
    with path.open("rb") as file:
        content = file.read() if path.is_file() else _read_up_to(file, MAX_PIPE_BYTES, "its size")
    if content.startswith(b"\x1f\x8b"):
        content = _unpack(content)
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        is_wide_text = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        if not is_wide_text and re.search(rb"^%PDF|[\x01-\x08]|\0\0", content[:10_000]):
            raise ValueError(_NOT_TEXT) from error
        start = getattr(error, "start", 0)
        raise Question(
            f"it is not {encoding} text, at {content[max(start - 20, 0) : start + 20]!r}, so save "
            "it as CSV UTF-8, or name its encoding",
            {"encoding": "utf-16" if is_wide_text else "cp1252"},
        ) from error
    except LookupError as error:
        raise ValueError(str(error)) from error
    if "\0" in text:
        raise ValueError(f"{_NOT_TEXT}; or it is text in another encoding (--encoding)")
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def first_bytes(path: Path) -> bytes:
    """Return how a file begins; nothing for a pipe, which can be read only once."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(16)


def _read_up_to(file: Any, limit: int, what: str) -> bytes:
    """Read what has no size of its own, and so might never end."""
    parts: list[bytes] = []
    while part := file.read(_PART_BYTES):
        check_size(f"{what} in bytes", len(parts) * _PART_BYTES + len(part), limit)
        parts.append(part)
    return b"".join(parts)


def _unpack(content: bytes) -> bytes:
    limit = min(max(MAX_PACKING * len(content), 2**26), MAX_FILE_BYTES)
    try:
        with gzip.open(io.BytesIO(content)) as file:
            return _read_up_to(file, limit, "its unpacked size")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"it is a damaged .gz file: {error}") from error
