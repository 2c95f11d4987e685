"""The manual's recipes for exported models, run as written."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.exporting.compiled import build, need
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
    exec(blocks_of("recordings.md", "python")[0][1], {})
    ((_, commands),) = blocks_of("export.md", "sh")
    assert all(main(shlex.split(line)[1:]) == 0 for line in commands.splitlines())
    for lead, code in blocks_of("export.md", "c|js"):
        Path(re.findall(r"`(\w+\.\w+)`", lead)[-1]).write_text(code)
    shutil.copy(ROOT / "benchmarks" / "cortex-m" / "startup.c", tmp_path)
    model = load_model("model.npz")
    windows = model.windows([pd.read_csv("session.csv").drop(columns="time")])
    expected = model.estimator_.predict(windows)

    host, cortex, web = (script for _, script in blocks_of("export.md", "bash"))
    scripts = [host]
    scripts += (
        [cortex] if shutil.which("qemu-system-arm") and shutil.which(cortex.split()[0]) else []
    )
    scripts += [web] if shutil.which("node") and Path("/usr/lib/wasm32-wasi").exists() else []
    for script in scripts:
        lines = build("bash", "-ec", script, folder=tmp_path).splitlines()
        assert len(lines) == len(expected)
        assert ([line.split()[0] for line in lines] == expected).mean() > 0.98
