"""Running exported C on the host and on emulated boards. The tests use this too.

The boards need these of Debian's packages: gcc-arm-none-eabi, libnewlib-arm-none-eabi,
qemu-system-arm, gcc-avr, avr-libc, libsimavr-dev, libelf-dev, arduino-builder, arduino-core-avr.
"""

import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

HERE = Path(__file__).parent
_ON_QEMU = ("--specs=rdimon.specs", "-Wl,--section-start=.vectors=0", HERE / "cortex-m/startup.c")
# An instruction then takes 8 ns of the emulated time.
_QEMU = ("qemu-system-arm", "-display", "none", "-semihosting", "-icount", "shift=3")
_PICO_MEMORY = "-global", "nrf51-soc.sram-size=0x40000", "-global", "nrf51-soc.flash-size=0x200000"
_TIMEOUT = 900


class Board(NamedTuple):
    """The commands that build and run firmware."""

    compiler: tuple
    start_up: tuple
    emulator: tuple
    per_tick: float
    """Instructions, or on the AVR cycles."""


HOST = Board(("gcc", "-O2"), (), (), 0)
M4F = Board(
    ("arm-none-eabi-gcc", "-O2", "-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"),
    _ON_QEMU,
    (*_QEMU, "-M", "mps2-an386", "-kernel"),
    1e9 / 8 / 25e6,
)
# QEMU has no Cortex-M0+, but its Cortex-M0 has the same instructions.
M0 = Board(
    ("arm-none-eabi-gcc", "-O2", "-mcpu=cortex-m0plus"),
    (*_ON_QEMU, "-Wl,-Tdata=0x20000000"),
    (*_QEMU, "-M", "microbit", *_PICO_MEMORY, "-kernel"),
    1e9 / 8 / 16e6,
)
MEGA = Board(("avr-gcc", "-Os", "-std=gnu99", "-mmcu=atmega2560"), (), ("./mega",), 1024)


class Answers(NamedTuple):
    """A row for each answer of a classifier, or for each time step of a detector."""

    results: np.ndarray
    scores: np.ndarray
    """As bits. A detector's are followed by its channel."""
    work: np.ndarray
    """The instructions or cycles since the answer before."""
    ram: int
    """The bytes of the state and of the deepest stack."""


def run(command, folder, text=""):
    options = {"cwd": folder, "input": text, "text": True, "timeout": _TIMEOUT}
    return subprocess.check_output(command, **options)


def build_firmware(board, folder, are_counts):
    """Build a folder's `model.c` with `boards/main.c`. Return the firmware's name."""
    sources = f"-DUSES_COUNTS={are_counts:d}", "-I.", HERE / "boards/main.c", "model.c"
    run([*board.compiler, *board.start_up, *sources, "-o", "firmware.elf"], folder)
    return "firmware.elf"


def emulate(board, folder, rows):
    """Run a folder's `model.c` on (channel, time) rows, of 16-bit counts or else of floats."""
    are_counts = rows[0].dtype == np.int16
    firmware = build_firmware(board, folder, are_counts)
    lines = []
    for row in rows:
        numbers = row if are_counts else row.astype(np.float32).view(np.int32)
        lines += [row.shape[1], *(" ".join(map(str, step)) for step in numbers.T.tolist())]
    first, *printed, last = converse(board, folder, firmware, [*lines, 0])
    if first != "self-test 0":
        raise ValueError(f"The board said {first!r}.")
    table = np.array([line.split()[1:] for line in printed if line.startswith("=")], np.int64)
    ram = sum(map(int, last.split()[-2:]))
    return Answers(table[:, 0], table[:, 2:], table[:, 1] * board.per_tick, ram)


def converse(board, folder, firmware, lines):
    """Return the lines that firmware prints, given some on its console."""
    if board is MEGA:
        run(["gcc", "-O2", HERE / "boards/mega.c", "-lsimavr", "-lelf", "-o", "mega"], folder)
    text = "".join(f"{line}\n" for line in lines)
    return run([*board.emulator, Path(folder, firmware)], folder, text).splitlines()


def measure_flash(board, folder):
    """Return the bytes of a folder's `model.c`, with what it takes from the libraries.

    That leaves out memset, memcpy and memmove, which any firmware has.
    """
    usual = (f"-Wl,--defsym={name}=1" for name in ("memset", "memcpy", "memmove"))
    run(
        [*board.compiler, "-nostartfiles", "-Wl,-e,0", *usual, "model.c", "-o", "alone.elf"], folder
    )
    text, data = run(["size", "alone.elf"], folder).splitlines()[1].split()[:2]
    return int(text) + int(data)


def build_sketch(library):
    """Build a library's example for a Mega 2560. Return the firmware's path."""
    (sketch,) = Path(library).glob("examples/*/*.ino")
    (built := Path(library).with_name("built")).mkdir(exist_ok=True)
    command = [
        *("arduino-builder", "-fqbn", "arduino:avr:mega:cpu=atmega2560", "-tools", "/usr/bin"),
        *("-hardware", "/usr/share/arduino-builder", "-hardware", "/usr/share/arduino/hardware"),
        *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),  # for Debian's core
        *("-libraries", Path(library).parent, "-build-path", built, sketch),
    ]
    run(command, library)
    return built / f"{sketch.name}.elf"
