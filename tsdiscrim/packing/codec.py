"""How one kind of model becomes a part of a file, and comes back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from tsdiscrim.data.schema import Schema
from tsdiscrim.packing.array_archive import ArrayArchive

Arrays = dict[str, Any]


class Packed(NamedTuple):
    """What one model or wrapper adds to a file."""

    arrays: Arrays
    header: dict[str, Any]


@dataclass(frozen=True)
class Stored:
    """A model file's arrays and its header, with the schema that the header gives."""

    archive: ArrayArchive
    header: dict[str, Any]
    schema: Schema

    @property
    def version(self) -> int:
        """The version of the file's format."""
        return self.header["version"]


class Codec(NamedTuple):
    """`unpack` gives a model with the stored parameters all else that its fit had found."""

    pack: Callable[[Any], Packed]
    unpack: Callable[[Stored, Any], None]
