import os
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.problems import CLASSIFIERS, planted
from tsdiscrim import load_ucr
from tsdiscrim.cli import main

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("HYPOTHESIS_EXAMPLES", "30")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(scope="session")
def gunpoint():
    return load_ucr("GunPoint")


@pytest.fixture(scope="session", params=CLASSIFIERS)
def make(request):
    """A function that makes a small, seeded instance of each classifier in turn."""
    return CLASSIFIERS[request.param]


@pytest.fixture(scope="session")
def fitted(make):
    return make().fit(*planted())


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder, and return its output and its messages."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        try:
            assert main(command.split()) == status
        except SystemExit as exit_:
            assert exit_.code == status  # noqa: PT017
        return capsys.readouterr()

    return run
