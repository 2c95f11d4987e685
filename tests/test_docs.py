"""The manual's examples, run as written."""

import re
import shlex
from pathlib import Path

import pytest

from tsdiscrim.cli import main

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize(
    "page",
    [
        "classifiers",
        "features",
        "files",
        "validating",
        "explanations",
        pytest.param("recordings", marks=pytest.mark.slow),
    ],
)
def test_a_page_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = (DOCS / f"{page}.md").read_text("utf-8"), {}
    blocks = re.findall(r"([^\n]*)\n\n```(python|sh|csv)\n(.*?)```", text, re.DOTALL)
    assert blocks
    for lead, language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language == "csv":
            Path(re.findall(r"`(\w+\.csv)`", lead)[-1]).write_text(code)
        else:
            assert all(main(shlex.split(line)[1:]) == 0 for line in code.splitlines())
