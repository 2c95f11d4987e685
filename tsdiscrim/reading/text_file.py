"""From a file's bytes to its text."""

import gzip
import io
import re
import zlib
from pathlib import Path

from tsdiscrim.reading.options import FORMATS
from tsdiscrim.support.checks import MAX_FILE_BYTES, check_size

_NOT_TEXT = f"it is a binary file in none of the formats that are read: {FORMATS}"
_BEST_PACKING = 1032  # of deflate


def read_text(path: Path, encoding: str | None) -> str:
    """Return the text of a file, which may be packed by gzip, with line feeds for line ends."""
    check_size("its size in bytes", path.stat().st_size, MAX_FILE_BYTES)
    content, encoding = path.read_bytes(), encoding or "utf-8"
    if content.startswith(b"\x1f\x8b"):
        content = _unpack(content)
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        is_wide_text = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        if not is_wide_text and re.search(rb"^%PDF|[\x01-\x08]|\0\0", content[:10_000]):
            raise ValueError(_NOT_TEXT) from error
        start = getattr(error, "start", 0)
        raise ValueError(
            f"it is not {encoding} text, at {content[max(start - 20, 0) : start + 20]!r}; save it "
            "as CSV UTF-8, or name its encoding (encoding, --encoding), such as cp1252 or utf-16"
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


def _unpack(content: bytes) -> bytes:
    try:
        if len(content) * _BEST_PACKING > MAX_FILE_BYTES:  # measured first, in little memory
            with gzip.open(io.BytesIO(content)) as file:
                while file.read(2**22):
                    check_size("its unpacked size in bytes", file.tell(), MAX_FILE_BYTES)
        return gzip.decompress(content)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"it is a damaged .gz file: {error}") from error
