"""Which files a folder has, and what a pattern reads from their paths. Quick to import."""

import os
import re
from pathlib import Path

from tsdiscrim.support.question import Question
from tsdiscrim.support.text import listed

_FIELDS = ("label", "group", "id")
_SIZES = {"short": "?", "long": ""}
_HIDDEN_BY_WINDOWS_OR_ZIP = {"thumbs.db", "desktop.ini", "__macosx"}
_NOTES = re.compile(
    r"(readme|licen[cs]e|copying|changelog)([._-].*)?|.*\.(md|rst|pdf)", re.IGNORECASE
)


def list_files(folder: Path) -> list[str]:
    """Return the paths within a folder of all files that are not hidden, in order."""

    def is_shown(name: str) -> bool:
        return not name.startswith((".", "~$")) and name.lower() not in _HIDDEN_BY_WINDOWS_OR_ZIP

    def refuse(error: OSError) -> None:
        raise error

    paths = []
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = filter(is_shown, folders)
        paths += [Path(parent, name).relative_to(folder) for name in files if is_shown(name)]
    if headers := [path for path in paths if path.suffix == ".hea"]:
        # Each stands for the other files of its WFDB record, and for those of its segments.
        segments = {part for path in headers for part in _list_segments(folder, path)}
        paths = [path for path in headers if path not in segments]
    return [path.as_posix() for path in sorted(paths)]


def _list_segments(folder: Path, header: Path) -> list[Path]:
    """Return the headers that a WFDB header names, if its record is in several segments."""
    lines = (folder / header).read_text("latin-1").splitlines()
    names = [line.split()[0] for line in lines if line.strip() and not line.startswith("#")]
    has_segments = bool(names) and "/" in names[0]
    return [header.parent / f"{name}.hea" for name in names[1:]] if has_segments else []


def pick_files(paths: list[str], pattern: str | None) -> list[str]:
    """Return the paths that fit a pattern; without one, those in subfolders if there are any."""
    if pattern is None:
        paths = [path for path in paths if not _NOTES.fullmatch(path.rpartition("/")[2])]
        return [path for path in paths if "/" in path] or paths
    return list(filter(_compile(pattern).fullmatch, paths))


def read_fields(paths: list[str], pattern: str) -> dict[str, list[str]]:
    """Return for each of a pattern's fields what it stands for in each path."""
    shortest = _compile(pattern)
    longest = _compile(pattern, is_greedy=True)
    found = [match.groupdict() for match in map(shortest.fullmatch, paths) if match]
    for path, fields in zip(paths, found, strict=True):
        if (other := longest.fullmatch(path)) and other.groupdict() != fields:
            name = next(name for name in fields if fields[name] != other[name])
            raise Question(
                f"the pattern fits {path!r} in two ways: "
                f"its {name} is {fields[name]!r} or {other[name]!r}",
                *(
                    {"pattern": re.sub(rf"(?i)\{{\s*{name}\s*\}}", f"{{{name}:{size}}}", pattern)}
                    for size in _SIZES
                ),
            )
    return {name: [fields[name] for fields in found] for name in shortest.groupindex}


def _compile(pattern: str, is_greedy: bool = False) -> re.Pattern[str]:
    expression, least = "", "" if is_greedy else "?"
    for piece in re.split(r"(\{.*?\}|\*)", pattern.replace("\\", "/").removeprefix("./")):
        name, _, size = piece[1:-1].strip().lower().partition(":")
        if piece == "*":
            expression += f"[^/]*{least}"
        elif not (piece.startswith("{") and piece.endswith("}")):
            expression += re.escape(piece)
        elif name not in _FIELDS or size not in ("", *_SIZES):
            raise ValueError(f"the pattern has {piece}, but its fields are {listed(_FIELDS)}")
        else:
            is_repeat = f"(?P<{name}>" in expression
            expression += (
                f"(?P={name})" if is_repeat else f"(?P<{name}>[^/]+{_SIZES.get(size, least)})"
            )
    return re.compile(expression, re.IGNORECASE)
