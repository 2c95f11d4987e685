"""Tables for a terminal."""

from collections.abc import Iterable, Sequence

from tsdiscrim.support.text import printable


def print_table(
    header: Sequence[object], rows: Iterable[Sequence[object]], n_left: int = 1
) -> None:
    """Print aligned columns: the first `n_left` to the left, the others to the right."""
    lines = [[printable(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = [
            cell.ljust(width) if number < n_left else cell.rjust(width)
            for number, (cell, width) in enumerate(zip(line, widths, strict=True))
        ]
        print("  ".join(cells).rstrip())
