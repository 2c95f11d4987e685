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
    source: Path, rows: Iterable[np.ndarray], n_classes: int, compiler: Sequence[str]
) -> np.ndarray:
    """Return the (series, class) probabilities that exported C gives for (channel, time) rows."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for suffix in (".h", ".c"):
            shutil.copy(source.with_suffix(suffix), folder)
        (folder / "host-check.c").write_text(read_runtime("check.c", source.stem))
        build = [*compiler, "-O2", "host-check.c", source.name, "-lm", "-o", "host-check"]
        if (built := _run(build, folder)).returncode:
            raise ValueError(f"{shlex.join(build)} failed: {built.stderr}")
        with (folder / "series.bin").open("wb") as file:
            for row in rows:
                file.write(np.int32(row.shape[1]).tobytes())
                file.write(row.T.astype(np.float32).tobytes())
        if status := (ran := _run([str(folder / "host-check")], folder)).returncode:
            reason = _FAILURES.get(status, f"ended with status {status}")
            raise ValueError(f"The compiled model {reason}. {ran.stderr}")
        return np.fromfile(folder / "probabilities.bin", np.float32).reshape(-1, n_classes)


def _run(command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
