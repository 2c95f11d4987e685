"""The manual's recipes for exported models, run as written."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.exporting.compiled import build, need
from tests.problems import waves
from tsdiscrim import load_model
from tsdiscrim.cli import main

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow


def blocks_of(page, languages):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"([^\n]*)\n\n```(?:{languages})\n(.*?)```", text, re.DOTALL)


def test_each_recipe_prints_the_labels_that_python_gives(tmp_path, monkeypatch):
    need("cc")
    monkeypatch.chdir(tmp_path)
    exec(blocks_of("recordings.md", "python")[0][1], walk := {})
    for number in range(5):
        walk["write"](Path(f"more/Shaking/{number}.csv"), 5 * waves([6] * 6, seed=number))
    commands = "".join(code for _, code in blocks_of("export.md", "sh"))
    assert all(main(shlex.split(line)[1:]) == 0 for line in commands.splitlines())
    assert '"Shaking"' in Path("update/arm.c").read_text()
    for lead, code in blocks_of("export.md", "c|js"):
        Path(re.findall(r"`(\w+\.\w+)`", lead)[-1]).write_text(code)
    shutil.copy(ROOT / "benchmarks" / "cortex-m" / "startup.c", tmp_path)
    model = load_model("model.npz")
    session, stream = pd.read_csv("session.csv").drop(columns="time"), model.stream()
    expected = []
    for part in np.split(np.arange(800), range(30, 800, 5)):
        stream.push(session.iloc[part])
        expected += [stream.current] if stream.current else []

    host, cortex, web = (script for _, script in blocks_of("export.md", "bash"))
    scripts = [host]
    scripts += (
        [cortex] if shutil.which("qemu-system-arm") and shutil.which(cortex.split()[0]) else []
    )
    scripts += [web] if shutil.which("node") and Path("/usr/lib/wasm32-wasi").exists() else []
    for script in scripts:
        lines = build("bash", "-ec", script, folder=tmp_path).splitlines()
        assert len(lines) == len(expected)
        assert np.mean(np.equal([line.split()[0] for line in lines], expected)) > 0.98
