"""The manual's examples, run as written."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

from tests.problems import as_panel, whistles
from tsdiscrim.cli import main
from tsdiscrim.views.signals import Preparation
from tsdiscrim.views.view import VIEW_FIELDS, make_records
from tsdiscrim.views.views import Views

DOCS = Path(__file__).parents[1] / "docs"
RELEASED = Path(__file__).parent / "released"
"""Pages as they were released. Their examples must go on running, so they are never edited."""


def write_digits():
    Path("digits").mkdir()
    for number, wave in enumerate(whistles()[0]):
        speaker = ("theo", "b", "c", "d")[number // 6]
        wavfile.write(f"digits/{7 + number % 3}_{speaker}_{number}.wav", 8000, wave)


@pytest.mark.parametrize(
    "manual",
    [DOCS, *(pytest.param(path, marks=pytest.mark.slow) for path in sorted(RELEASED.iterdir()))],
    ids=lambda path: path.name,
)
@pytest.mark.parametrize(
    "page",
    [
        "one-view",
        "classifiers",
        "features",
        "files",
        "plants",
        "validating",
        "explanations",
        "alarms",
        "numbers",
        "adapting",
        pytest.param("sound", marks=pytest.mark.slow),
        pytest.param("recordings", marks=pytest.mark.slow),
    ],
)
def test_a_page_runs_from_top_to_bottom(manual, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if page == "sound":
        write_digits()
    if not (manual / f"{page}.md").exists():
        pytest.skip("the page is newer than that release")
    text, names = (manual / f"{page}.md").read_text("utf-8"), {}
    blocks = re.findall(r"([^\n]*)\n\n```(python|sh|csv)\n(.*?)```", text, re.DOTALL)
    assert blocks
    for lead, language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language == "csv":
            Path(re.findall(r"`(\w+\.csv)`", lead)[-1]).write_text(code)
        else:
            assert all(main(shlex.split(line)[1:]) == 0 for line in code.splitlines())


def test_the_worked_example_is_what_the_kernel_does():
    page = {}
    exec(
        "".join(
            re.findall(r"```python\n(.*?)```", (DOCS / "one-view.md").read_text("utf-8"), re.S)
        ),
        page,
    )
    fields = dict.fromkeys(VIEW_FIELDS, 0) | {"letters": 2, "alphabet": 3, "gap": 3, "regions": 1}
    fields |= {"width": page["width"], "channels": [0] * 8, "against": [-1] * 8}
    fields["places"] = page["places"] + [0] * 6
    records = make_records({name: np.array([value]) for name, value in fields.items()})
    records["cuts"] = np.array([*page["cuts"], np.inf])[:, None]
    views = Views(records, Preparation(np.zeros(1), np.ones(1), 10))
    ((bag,),) = views.bags(views.preparation.signals(as_panel([page["series"]])))
    np.testing.assert_allclose(bag, np.pad(page["bag"], (0, 247)), rtol=1e-6)
    assert list(map(views[0].spell, page["columns"])) == page["words"]
