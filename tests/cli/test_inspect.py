"""`inspect` names the true obstacle, and opens a file once."""

import shlex
from pathlib import Path

import pytest

from tsdiscrim.reading import opening

PLANT = Path(__file__).parents[1] / "reading" / "inputs" / "plant"
pytestmark = pytest.mark.filterwarnings("ignore::tsdiscrim.ReadingWarning")


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ("entities_train.csv", "--channel-column entity_id"),
        ("influx.csv", "--channel-column _field"),
        (
            "history_two_rates.csv",
            "--id-column entity_id --time-column last_changed --resample 0.000277778",
        ),
        (
            "status_columns.csv --layout recording",
            " ".join(f"--ignore-column s{number}" for number in range(0, 30, 5)),
        ),
        ("engines.txt", "--time-column 1 --id-column 0"),
        ("buffers_normal.csv --model word-detector", "--layout wide --model word-detector"),
    ],
)
def test_the_command_works_and_the_file_is_opened_once(run, monkeypatch, given, advice):
    paths, read_text = [], opening.read_text
    monkeypatch.setattr(opening, "read_text", lambda *a: paths.append(a) or read_text(*a))
    lines = run(f"inspect {PLANT}/{given}").out.splitlines()
    (command,) = [line for line in lines if line.startswith("  tsdiscrim inspect")]
    assert command.endswith(advice)
    assert len(paths) == 1
    assert "Recordings: " in run(" ".join(shlex.split(command)[1:])).out


def test_an_obstacle_behind_a_question_is_named(run):
    out = run(f"inspect {PLANT}/two_date_spellings.csv").out
    assert "use one spelling" in out.splitlines()[0]
    assert "tsdiscrim inspect" not in out
    assert "--layout wide" not in out


def test_fit_asks_what_inspect_asks(run):
    error = run(f"fit {PLANT}/engines.txt --model word-regressor --out m.npz", 1).err
    assert "column 1 may be a clock" in error


def test_months_are_a_clock(run):
    run(f"fit {PLANT}/months.csv --model word-detector --out m.npz")
    assert "every 30.4 days" in run("inspect m.npz").out
