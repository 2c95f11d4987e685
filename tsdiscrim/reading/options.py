"""What a user may say about a file, and what a model expects of one. Quick to import."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

Column = str | int
"""A column's heading, in any letter case, or its position from 0."""

ROLES = ("label_column", "id_column", "time_column", "group_column")
FORMATS = (
    "delimited text, .ts and .arff (each also as .gz), .npy, .npz, .mat, .wav, .parquet, .xlsx, "
    "and folders of these"
)


@dataclass(frozen=True)
class FileOptions:
    """The options of `read_series`. None leaves a matter to be told from the file."""

    label_column: Column | None = None
    id_column: Column | None = None
    time_column: Column | None = None
    group_column: Column | None = None
    ignore_columns: tuple[Column, ...] = ()
    labelled: bool | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    label_file: str | None = None
    array: str | None = None
    sheet: str | None = None

    def over(self, defaults: "FileOptions") -> "FileOptions":
        """Return these options, with `defaults` for those that are not set."""
        given = {name: value for name, value in vars(self).items() if value not in (None, ())}
        both = dict.fromkeys((*defaults.ignore_columns, *self.ignore_columns))
        return replace(replace(defaults, **given), ignore_columns=tuple(both))


@dataclass(frozen=True)
class Remembered:
    """How a model's training file was read. Where it had headings, they name the columns."""

    options: FileOptions
    width: int | None = None
    """The number of its columns, if it was a table."""
    rate: float | None = None
    """Its samples in a second, if it said."""

    def to_json(self) -> dict[str, Any]:
        """Return what a model file keeps: nothing that is true of the training file alone."""
        options = asdict(self.options) | {"ignore_columns": list(self.options.ignore_columns)}
        del options["labelled"], options["label_file"]
        return options | {"width": self.width, "rate": self.rate}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Remembered":
        """Undo `to_json`."""
        options = dict(stored)
        width, rate = options.pop("width"), options.pop("rate", None)
        ignored = tuple(options.pop("ignore_columns"))
        if not all(isinstance(v, str | int | None) for v in (*options.values(), *ignored)):
            raise ValueError("its options for reading are neither text nor numbers")
        return cls(FileOptions(**options, ignore_columns=ignored), width, rate and float(rate))


@dataclass(frozen=True)
class Expected:
    """What is known before a file is opened, from a model or from the command."""

    classes: Sequence[object] | None = None
    """They help to find labels. With them, a file may turn out to have none."""
    names: Sequence[str] = ()
    """Those of the channels, or of a wide table's samples."""
    n_channels: int | None = None
    window: int | None = None
    remembered: Remembered | None = None
    recording: bool = False
    """Whether the file is a single recording, as each in a folder is."""
