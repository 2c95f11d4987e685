"""One view: as people read it, and as a record for the kernels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tsdiscrim.views.kernels import ALONE, MAX_CUTS, MAX_LETTERS, N_COLUMNS
from tsdiscrim.views.signals import SIGNALS
from tsdiscrim.words.symbolizer import as_letters

VIEW_FIELDS = (
    "signal", "letters", "alphabet", "gap", "width", "centred", "padded", "regions", "soft",
)  # fmt: skip
LETTER_FIELDS = ("channels", "places", "against")
_RECORD = np.dtype(
    [
        *((name, np.int64) for name in (*VIEW_FIELDS, "span", "n_words")),
        *((name, np.int32, (MAX_LETTERS,)) for name in LETTER_FIELDS),
        ("cuts", np.float32, (MAX_CUTS, MAX_LETTERS)),
    ],
    align=True,
)


@dataclass(frozen=True)
class View:
    """One way of making words.

    A word has `letters` letters. Letter i reads the `signal` of channel ``letter_channels[i]``. It
    is the mean of `width` points from ``places[i]`` on, less the mean of those from ``against[i]``
    unless that is None, cut into one of `alphabet` levels. Neighbouring places are about `gap`
    apart. If `centred`, the mean of the letters' means is subtracted first. If `padded`, the ends
    of the signal are repeated by half a word. Words are counted apart in each of `regions` equal
    stretches of the series; if `soft`, a word is shared between the two nearest.
    """

    signal: str
    letters: int
    alphabet: int
    gap: int
    width: int
    centred: bool
    padded: bool
    regions: int
    soft: bool
    letter_channels: tuple[int, ...]
    places: tuple[int, ...]
    against: tuple[int | None, ...]

    @classmethod
    def of_record(cls, record: np.record) -> "View":
        """Read a view off its record."""
        letters = int(record["letters"])
        channels = record["channels"][:letters].tolist()
        against = record["against"][:letters].tolist()
        return cls(
            signal=SIGNALS[record["signal"]],
            letters=letters,
            alphabet=int(record["alphabet"]),
            gap=int(record["gap"]),
            width=int(record["width"]),
            centred=bool(record["centred"]),
            padded=bool(record["padded"]),
            regions=int(record["regions"]),
            soft=bool(record["soft"]),
            letter_channels=tuple(channels),
            places=tuple(record["places"][:letters].tolist()),
            against=tuple(None if place == ALONE else place for place in against),
        )

    @property
    def channels(self) -> tuple[int, ...]:
        """The channels that the view reads, in the order of its letters."""
        return tuple(dict.fromkeys(self.letter_channels))

    def spell(self, column: int) -> str:
        """Spell one of the view's columns, such as "abba", or "abba@2/4" in region 2 of 4."""
        region, word = divmod(int(column), self.alphabet**self.letters)
        digits = [word // self.alphabet**letter % self.alphabet for letter in range(self.letters)]
        return as_letters(digits) + (f"@{region + 1}/{self.regions}" if self.regions > 1 else "")

    def __str__(self) -> str:
        traits = {
            "centred": self.centred,
            "contrasts": any(place is not None for place in self.against),
            f"{len(self.channels)} channels": len(self.channels) > 1,
        }
        named = [trait for trait, holds in traits.items() if holds]
        return ", ".join([self.signal, f"width {self.width}", f"gap {self.gap}", *named])


def make_records(fields: Mapping[str, np.ndarray]) -> np.ndarray:
    """Lay out views for the kernels, from an array for each field. Cuts are left 0.

    The fields of a letter are (view, 8) arrays. Places are moved so that the first is 0.
    """
    records = np.zeros(len(fields["signal"]), _RECORD)
    for name in VIEW_FIELDS:
        records[name] = fields[name]
    used = np.arange(MAX_LETTERS) < records["letters"][:, None]
    is_contrast = used & (fields["against"] != ALONE)
    read = np.stack([used, is_contrast])
    places = np.stack([fields["places"], fields["against"]]).astype(np.int64)
    places -= places.min(axis=(0, 2), where=read, initial=places.max())[:, None]
    records["channels"] = np.where(used, fields["channels"], 0)
    records["places"] = np.where(used, places[0], 0)
    records["against"] = np.where(is_contrast, places[1], ALONE)
    records["span"] = places.max(axis=(0, 2), where=read, initial=0) + records["width"]
    records["n_words"] = records["alphabet"] ** records["letters"]
    if (records["regions"] * records["n_words"] > N_COLUMNS).any():
        raise ValueError(f"a view has more than {N_COLUMNS} words")
    return as_records(records)


def as_records(records: np.ndarray) -> np.ndarray:
    """Give records the one type that the kernels know, with fields as attributes."""
    return records.view((np.record, _RECORD))
