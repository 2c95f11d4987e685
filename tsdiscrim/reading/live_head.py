"""The first lines of a stream, among which its usual rows are found."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tsdiscrim.reading.delimited import tell_of_skipping
from tsdiscrim.reading.lines import Dialect, is_header_of
from tsdiscrim.reading.quantities import is_value
from tsdiscrim.reading.spellings import MISSING
from tsdiscrim.support.warning import ReadingWarning, warn

Line = tuple[int, str]

FIRST_ROWS = 20  # from which the layout is decided
_PATIENCE, _MOST_HEAD_LINES = 100, 10_000
FAULT_WORDS = ("err", "error", "ovf", "inf", "-inf", "+inf")  # as boards print them
_NO_VALUE = {*MISSING, *FAULT_WORDS} - {""}


def is_reading(cell: str) -> bool:
    """Return whether a cell is a value, or a known word for the lack of one."""
    return is_value(cell) or cell.lower() in _NO_VALUE


def numbered(
    blocks: Iterator[list[str]], n_skipped: int, names: Sequence[str], is_recalled: bool
) -> Iterator[list[Line]]:
    """Number the lines, and leave out the empty ones."""
    count = 0
    for block in blocks:
        if count == 0 and block and block[0].startswith("RIFF"):
            raise ValueError(
                "it is a WAV file, but must be rows of text; name the file in place of -"
            )
        lines = list(enumerate((line.lstrip("\ufeff") for line in block), count + 1))
        for number, line in lines[: max(n_skipped - count, 0)]:
            if is_header_of(line, names):
                n_skipped = min(n_skipped, number - 1)
        if is_recalled and count < n_skipped <= count + len(block):
            _doubt_skipping(lines[n_skipped - count - 1][1], n_skipped)
        yield [(number, line) for number, line in lines if line.strip() and number > n_skipped]
        count += len(block)


def _doubt_skipping(last_skipped: str, n_lines: int) -> None:
    dialect = Dialect.of([last_skipped])
    cells = dialect.split(dialect.tidy(last_skipped))
    if cells and all(is_reading(cell) or cell[:1].isdigit() for cell in cells):
        tell_of_skipping(n_lines)


def read_head(
    blocks: Iterator[list[Line]], n_channels: int
) -> tuple[list[Line], Dialect, list[str]]:
    """Return the first lines, their dialect, and those of them that are usual rows."""
    head: list[Line] = []
    rows: list[str] = []
    dialect = Dialect()
    for block in blocks:
        if len(head) <= _PATIENCE < len(head) + len(block) and len(block) < _PATIENCE:
            warn(
                f"No rows of {n_channels} numbers have come yet; a line is {block[-1][1][:80]!r}.",
                ReadingWarning,
            )
        for first in range(0, len(block), FIRST_ROWS):
            head += block[first : first + FIRST_ROWS]
            dialect, rows, n_numbers = _find_rows(
                [line for _, line in head[-2 * FIRST_ROWS :]], n_channels
            )
            if len(rows) >= FIRST_ROWS and (n_numbers >= n_channels or len(head) > _PATIENCE):
                return head + block[first + FIRST_ROWS :], dialect, rows
        if len(head) > _MOST_HEAD_LINES:
            break
    if not rows:
        example = f", but lines such as {head[-1][1][:80]!r}" if head else ""
        raise ValueError(f"it holds no rows of numbers{example}")
    return head, dialect, rows


def _find_rows(lines: list[str], n_channels: int) -> tuple[Dialect, list[str], int]:
    """Return some lines' dialect, those of the commonest shape, and the numbers in one of them."""
    dialect = Dialect.of(lines[-FIRST_ROWS:])
    cells = [dialect.split(dialect.tidy(line)) for line in lines]
    shapes = [(len(row), sum(map(is_reading, row))) for row in cells]
    counts = Counter(shape for shape in shapes if shape[1])
    usual = max(
        counts,
        key=lambda shape: (shape[1] >= n_channels and counts[shape] > 2, counts[shape]),
        default=(0, 0),
    )
    return (
        dialect,
        [line for line, shape in zip(lines, shapes, strict=True) if shape == usual],
        usual[1],
    )
