"""What a user may say about a file. Quick to import."""

from dataclasses import dataclass

Column = str | int
"""A column's heading, in any letter case, or its position from 0."""


@dataclass(frozen=True)
class FileOptions:
    """The options of `read_series`. None leaves a matter to be told from the file."""

    label_column: Column | None = None
    id_column: Column | None = None
    time_column: Column | None = None
    labelled: bool | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
