"""What a model of any kind has become, ready to be joined with its runtime."""

from typing import NamedTuple

from tsdiscrim.exporting.door import Door

KILOBYTE = 1000
PREFIX = "MODEL_"
"""What the runtime's public names start with, until they get the model's name."""


class Firmware(NamedTuple):
    """The generated parts of the C, and what it will take on a Cortex-M4F."""

    kind: str
    """The folder of its runtime: "classifier" or "detector"."""
    sizes: str
    """The header's constants."""
    constants: str
    """Those that the source alone needs."""
    tables: str
    door: Door
    flash_bytes: int
    ram_bytes: int
    avr_ram_bytes: int
    n_views: int
    length: int
