"""Compiling exported C with this computer's compiler, and running it on some series."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from tsdiscrim.exporting.sources import read_runtime

_FAILURES = {2: "failed its self-test", 3: "refused a series, perhaps beyond a float's range"}


def find_compiler() -> list[str]:
    """Return the command in the variable CC, or else the system's C compiler."""
    named = os.environ.get("CC", "").strip() or "cc"
    words = shlex.shlex(named, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""  # Windows has backslashes
    command = [named] if shutil.which(named) else list(words)
    if not shutil.which(command[0]):
        raise ValueError(
            f"The C compiler {command[0]!r} was not found. Install one, or name it in CC."
        )
    return command


def run_on_host(
    source: Path, rows: Iterable[np.ndarray], width: int, compiler: Sequence[str]
) -> np.ndarray:
    """Return what exported C answers for (channel, time) rows, in rows of some width.

    A classifier gives each series' probabilities, and a detector each step's reason, channel and
    score. Rows of 16-bit integers go to the functions for counts.
    """
    with tempfile.TemporaryDirectory() as name:
        folder, are_counts = Path(name), False
        with (folder / "series.bin").open("wb") as file:
            for row in rows:
                are_counts = row.dtype == np.int16
                file.write(np.int32(row.shape[1]).tobytes())
                file.write(row.T.astype(np.int16 if are_counts else np.float32).tobytes())
        for suffix in (".h", ".c"):
            shutil.copy(source.with_suffix(suffix), folder)
        (folder / "host-check.c").write_text(read_runtime("common", "check.c", source.stem))
        flags = "-O2", f"-D{source.stem.upper()}_INT16_ONLY={are_counts:d}"
        build = [*compiler, *flags, "host-check.c", source.name, "-o", "host-check"]
        if (built := _run(build, folder)).returncode:
            raise ValueError(f"{shlex.join(build)} failed: {built.stderr}")
        if status := (ran := _run([str(folder / "host-check")], folder)).returncode:
            reason = _FAILURES.get(status, f"ended with status {status}")
            raise ValueError(f"The compiled model {reason}. {ran.stderr}")
        return np.fromfile(folder / "answers.bin", np.float32).reshape(-1, width)


def _run(command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
