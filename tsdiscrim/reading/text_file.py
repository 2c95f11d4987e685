"""A text file, held in blocks of whole lines."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tsdiscrim.support.checks import check_size

MAX_FILE_BYTES = 4 * 2**30
BLOCK = 2**18  # characters; work on a block stays in cache


@dataclass(frozen=True)
class TextFile:
    """Whatever the file's own encoding and line ends, the blocks are UTF-8 with line feeds."""

    path: Path
    encoding: str
    blocks: list[bytes]
    is_ordinary: bool
    """Whether it can be read a second time, and has the line ends of Unix or Windows."""

    @classmethod
    def read(cls, path: Path, encoding: str) -> "TextFile":
        """Read a whole file."""
        check_size("its size in bytes", path.stat().st_size, MAX_FILE_BYTES)
        try:
            with path.open(encoding=encoding) as file:
                blocks = list(iter(lambda: (file.read(BLOCK) + file.readline()).encode(), b""))
                is_ordinary = path.is_file() and file.newlines in ("\n", "\r\n")
        except UnicodeError as error:
            raise ValueError(
                f"it is not {encoding} text ({_describe(error)}); save it as CSV UTF-8, or name "
                "its encoding (encoding, --encoding), such as cp1252 or utf-16"
            ) from error
        except LookupError as error:
            raise ValueError(str(error)) from error
        blocks = blocks or [b""]
        blocks[0] = blocks[0].removeprefix("\ufeff".encode())
        if not blocks[-1].endswith(b"\n"):
            blocks[-1] += b"\n"
        return cls(path, encoding, blocks, is_ordinary)

    def find(self, characters: str) -> set[str]:
        """Return those of some characters that the file holds."""
        return {char for block in self.blocks for char in characters if char.encode() in block}

    def lines(self) -> Iterator[str]:
        """Yield the lines, each with its line feed."""
        return (line.decode() for block in self.blocks for line in io.BytesIO(block))

    def text(self) -> str:
        """Return the whole text."""
        return b"".join(self.blocks).decode()


def _describe(error: UnicodeError) -> str:
    """Quote the place, since the error's own position is within a block."""
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    return f"{error.reason} in {error.object[max(error.start - 20, 0) : error.end + 20]!r}"
