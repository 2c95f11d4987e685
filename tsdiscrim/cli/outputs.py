"""Refusing, before any work, an output that cannot be written or would replace a user's file."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tsdiscrim.reading.patterns import list_files, pick_files
from tsdiscrim.support.atomic import is_stream


class Kind(NamedTuple):
    """A kind of output, and how its files begin."""

    name: str
    start: bytes
    suffixes: str
    """Those of `_KNOWN_SUFFIXES` that are true of it."""


_PICTURE_SUFFIXES = ".png .jpg .jpeg .svg .pdf .eps .ps .tif .tiff .webp"
_KNOWN_SUFFIXES = (
    f"{_PICTURE_SUFFIXES} .csv .tsv .npz .npy .zip .gz .html .htm .xml .md .json .jsonl .yaml "
    ".xlsx .xls .ods .docx .parquet .feather .mat .h5 .onnx .tflite .wav .gif .bmp"
)

MODEL = Kind("model file", rb"(?s)PK\x03\x04.{26}header\.npy", ".npz .zip")
MISTAKES = Kind("list of mistakes", rb"dataset,model,id,", ".csv")
PREDICTIONS = Kind(
    "table of predictions",
    rb"(id,)?(prediction\b|start,(stop,)?(label,probability|prediction|score,channel))",
    ".csv",
)
PICTURE = Kind(
    "picture",
    rb"\x89PNG|%PDF|%!PS|\xff\xd8\xff|II\*|RIFF....WEBP|(?s:<\?xml.*<svg)",
    _PICTURE_SUFFIXES,
)
REPORT = Kind("report", rb'(?s)<!doctype html>.*content="tsdiscrim"', ".html .htm")
RESULTS = Kind("table of results", b"", ".csv")


def check_kind(path: Path | None, kind: Kind) -> None:
    """Refuse to replace a file of another kind, or to write under the name of another format."""
    if path is None or is_stream(path):
        return
    if path.is_file() and path.stat().st_size and not is_of_kind(path, kind):
        raise ValueError(f"{path} exists and is no {kind.name}; move it, or name another file.")
    check_suffix(path, kind)


def check_suffix(path: Path | None, kind: Kind) -> None:
    """Refuse a name that promises another format than the one that would be written."""
    if path is None:
        return
    suffix, suffixes = path.suffix.lower(), kind.suffixes.split()
    if suffix in _KNOWN_SUFFIXES.split() and suffix not in suffixes:
        raise ValueError(
            f"A {kind.name} cannot be written as {suffix}; name it {path.with_suffix(suffixes[0])}."
        )


def is_of_kind(path: Path, kind: Kind) -> bool:
    """Return whether a path is a file that begins as those of some kind do."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.match(kind.start, file.read(1000).removeprefix(b"\xef\xbb\xbf")))


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[Path | str | None], pattern: str | None = None
) -> None:
    """Refuse outputs that are inputs, recordings in an input folder, or each other."""
    paths = [path for path in outputs if path is not None]
    sources = [Path(source) for source in inputs if source]
    for number, path in enumerate(paths):
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"Cannot write {path}: it is a folder, or its folder does not exist.")
        if path.exists() and not path.is_file():  # a device or a pipe loses nothing
            continue
        if any(_is_same(path, other) for other in paths[:number]):
            raise ValueError(f"{path} is named for two outputs; give each a file of its own.")
        if path.exists() and any(_is_same(path, file) for file in _files(sources, pattern)):
            raise ValueError(f"{path} is also an input; name another file for the output.")


def _files(sources: list[Path], pattern: str | None) -> Iterator[Path]:
    for source in sources:
        if source.is_dir():
            yield from (source / path for path in pick_files(list_files(source), pattern))
        else:
            yield source


def _is_same(path: Path, other: Path) -> bool:
    if path.exists() and other.exists():
        return path.samefile(other)
    return path.resolve() == other.resolve()
