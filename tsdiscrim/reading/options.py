"""What a user may say about a file. Quick to import."""

from dataclasses import dataclass, field

from tsdiscrim.support.checks import TIME_UNITS

Column = str | int
"""A column's heading, in any letter case, or its position from 0."""

WIDE, LONG, RECORDING = KINDS = ("wide", "long", "recording")
ROLES = ("label", "id", "time", "group")
TIME_UNIT_NAMES = (*TIME_UNITS, "rows")
FORMATS = (
    "delimited text, JSON lines, .ts and .arff (each also as .gz), .npy, .npz, .mat, .wav, "
    ".parquet, .xlsx, .edf, .bdf, WFDB's .hea, Edge Impulse's .json, and folders of these"
)


@dataclass(frozen=True)
class FileOptions:
    """The options of `read_series`. None leaves a matter to be told from the file."""

    layout: str | None = None
    label_column: Column | None = None
    id_column: Column | None = None
    time_column: Column | None = None
    group_column: Column | None = None
    channel_column: Column | None = None
    ignore_columns: tuple[Column, ...] = ()
    keep_columns: tuple[Column, ...] = ()
    labelled: bool | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    label_file: str | None = None
    pattern: str | None = None
    array: str | None = None
    sheet: str | None = None
    captures: bool = False
    rate: float | None = None
    resample: float | None = None
    skip_rows: int | None = None
    time_format: str | None = None
    time_unit: str | None = None
    missing: tuple[str, ...] = ()
    rename_labels: dict[str, str] = field(default_factory=dict)

    def column(self, role: str) -> Column | None:
        """Return the column that is stated for one of the `ROLES`."""
        return getattr(self, f"{role}_column")
