"""A text file, held in blocks of whole lines."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pandas as pd

from tsdiscrim.reading.options import FORMATS
from tsdiscrim.support.checks import MAX_FILE_BYTES, check_size

BLOCK = 2**18  # characters; work on a block stays in cache
NOT_TEXT = f"it is a binary file in none of the formats that are read: {FORMATS}"


@dataclass(frozen=True)
class TextFile:
    """Whatever the file's own encoding and line ends, the blocks are UTF-8 with line feeds."""

    path: Path
    encoding: str
    blocks: list[bytes]
    is_ordinary: bool
    """Whether it can be read a second time, and has the line ends of Unix or Windows."""
    separator: str | None = None
    """Known only for text that was made from a table in another format."""

    @classmethod
    def read(cls, path: Path, encoding: str) -> "TextFile":
        """Read a whole file, which may be packed by gzip."""
        check_size("its size in bytes", path.stat().st_size, MAX_FILE_BYTES)
        is_packed = first_bytes(path).startswith(b"\x1f\x8b")
        try:
            with (gzip.open if is_packed else open)(path, "rt", encoding=encoding) as file:
                blocks = _read_blocks(file)
                is_ordinary = path.is_file() and not is_packed and file.newlines in ("\n", "\r\n")
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError) and _looks_binary(error.object):
                raise ValueError(NOT_TEXT) from error
            raise ValueError(
                f"it is not {encoding} text ({_describe(error)}); save it as CSV UTF-8, or name "
                "its encoding (encoding, --encoding), such as cp1252 or utf-16"
            ) from error
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"it is a damaged .gz file: {error}") from error
        except LookupError as error:
            raise ValueError(str(error)) from error
        return cls(path, encoding, blocks, is_ordinary)

    @classmethod
    def of_frame(cls, path: Path, frame: pd.DataFrame, header: bool) -> "TextFile":
        """Spell out a table from another format, so that the same rules read it."""
        text = io.StringIO(newline=None)
        frame.to_csv(text, sep="\t", header=header, index=False, lineterminator="\n")
        text.seek(0)
        return cls(path, "utf-8", _read_blocks(text), is_ordinary=False, separator="\t")

    def find(self, characters: str) -> set[str]:
        """Return those of some characters that the file holds."""
        return {char for block in self.blocks for char in characters if char.encode() in block}

    def lines(self) -> Iterator[str]:
        """Yield the lines, each with its line feed."""
        return (line.decode() for block in self.blocks for line in io.BytesIO(block))

    def text(self) -> str:
        """Return the whole text."""
        return b"".join(self.blocks).decode()


def first_bytes(path: Path) -> bytes:
    """Return how a file begins; nothing for a pipe, which can be read only once."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(16)


def _read_blocks(file: IO[Any]) -> list[bytes]:
    blocks, size = [], 0
    while block := (file.read(BLOCK) + file.readline(MAX_FILE_BYTES)).encode():
        check_size("its unpacked size in bytes", size := size + len(block), MAX_FILE_BYTES)
        blocks.append(block)
    blocks = blocks or [b""]
    blocks[0] = blocks[0].removeprefix("\ufeff".encode())
    if not blocks[-1].endswith(b"\n"):
        blocks[-1] += b"\n"
    return blocks


def _looks_binary(content: bytes) -> bool:
    is_wide_text = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    return not is_wide_text and bool(re.search(rb"^%PDF|[\x01-\x08]|\0\0", content))


def _describe(error: UnicodeError) -> str:
    """Quote the place, since the error's own position is within a block."""
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    return f"{error.reason} in {error.object[max(error.start - 20, 0) : error.end + 20]!r}"
