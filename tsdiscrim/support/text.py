"""Telling users' text from numbers, and keeping it text in a terminal and a spreadsheet."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
# Apostrophes before a formula count too, so that escaping can always be undone.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_UNITS = ("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1)
_SPECIAL = re.compile(r'[,;\t"\r\n]')


def is_number(cell: str) -> bool:
    """Return whether a cell is a number, with either decimal mark."""
    return not cell.endswith(",") and bool(NUMBER.fullmatch(cell.replace(",", ".")))


def fold(name: str) -> str:
    """Return what all spellings of a name share, whatever their letter case or Unicode form."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def listed(items: Sequence[object], most: int = 10) -> str:
    """Quote the first few of some names, for a message."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(repr, items[:most])) + rest


def spell_duration(seconds: float) -> str:
    """Return a time in the largest unit that it fills one and a half times, as "5 minutes"."""
    unit, size = next((pair for pair in _UNITS if seconds >= 1.5 * pair[1]), _UNITS[-1])
    count = f"{float(f'{seconds / size:.3g}'):g}"
    return f"{count} {unit}" if count == "1" else f"{count} {unit}s"


def printable(text: object) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def format_table(
    header: Sequence[object], rows: Iterable[Sequence[object]], n_left: int = 1, title: str = ""
) -> str:
    """Align columns: the first `n_left` to the left, the others to the right."""
    lines = [[printable(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    texts = [printable(title)] if title else []
    for line in lines:
        cells = [
            cell.ljust(width) if number < n_left else cell.rjust(width)
            for number, (cell, width) in enumerate(zip(line, widths, strict=True))
        ]
        texts.append("  ".join(cells).rstrip())
    return "\n".join(texts)


def escape_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. Numbers stay numbers."""
    return f"'{text}" if _looks_like_formula(text) else text


def unescape_cell(text: str) -> str:
    """Undo `escape_cell`."""
    return text[1:] if text.startswith("'") and _looks_like_formula(text[1:]) else text


def as_csv(rows: Iterable[Iterable[object]], separator: str = ",") -> bytes:
    """Write rows as CSV in which no text can act as a formula."""
    lines = (separator.join(map(_as_cell, row)) or '""' for row in rows)
    return "".join(f"{line}\n" for line in lines).encode()


def _as_cell(value: object) -> str:
    """Quote whatever a spreadsheet might take for a separator, which `csv.writer` does not."""
    if not isinstance(value, str):
        return "" if value is None or value != value else str(value)  # NaN equals nothing
    text = escape_cell(value)
    return '"' + text.replace('"', '""') + '"' if _SPECIAL.search(text) else text


def describe_error(error: BaseException) -> str:
    """Put an error on one line."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        return printable(f"{error.filename}: {error.strerror}")
    known = isinstance(error, ValueError | OSError | ImportError)
    return printable(
        " ".join((str(error) if known else f"{type(error).__name__}: {error}").split())
    )


def _looks_like_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not NUMBER.fullmatch(text)
