"""What only a process of its own shows: its streams, its signals and its locks."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.reading.test_awkward import AWKWARD
from tsdiscrim.evaluation.results import read_results
from tsdiscrim.support.locking import exclusive

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs /dev/stdout and signals")


def python(script, **options):
    return subprocess.run([sys.executable, "-c", script], check=False, **options)


@posix_only
@pytest.mark.slow
def test_output_is_utf_8_in_any_locale_and_is_appended_to_a_log(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    data, model = AWKWARD / "cyrillic.csv", tmp_path / "m.npz"
    commands = [
        f"fit {data} --out {model}",
        f"predict {model} {data}",
        f"predict {model} {data} --out /dev/stdout",
    ]
    script = f"import sys, tsdiscrim.cli as c; sys.exit(any(c.main(a.split()) for a in {commands}))"
    with log.open("ab") as file:
        assert (
            python(script, stdout=file, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).returncode
            == 0
        )
    text = log.read_text("utf-8")
    assert text.startswith("earlier\n")
    assert text.endswith("prediction\nрост\nспад\n" * 2)


@posix_only
def test_a_terminated_save_leaves_nothing(tmp_path):
    script = (
        "import signal; from tsdiscrim.support.atomic import atomic_write\n"
        "from tsdiscrim.cli.signals import unwinding_on_sigterm\n"
        "with unwinding_on_sigterm(), atomic_write('model.npz') as file:\n"
        "    file.write(b'half'); signal.raise_signal(15)"
    )
    assert python(script, cwd=tmp_path).returncode == -signal.SIGTERM
    assert not list(tmp_path.iterdir())


@posix_only
def test_a_results_file_has_one_writer_and_a_dead_one_holds_no_lock(run):
    command = "evaluate UnitTest --model sax-vsm --out r.csv"
    with exclusive(Path("r.csv")):
        assert "Another command is writing r.csv" in run(command, 1).err
    script = (
        "import pathlib, signal; from tsdiscrim.support.locking import exclusive\n"
        "with exclusive(pathlib.Path('r.csv')): signal.raise_signal(9)"
    )
    assert python(script).returncode == -signal.SIGKILL
    run(command)
    assert len(read_results("r.csv")) == 1
    assert [path.name for path in Path().iterdir()] == ["r.csv"]
