import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.problems import planted
from tsdiscrim import load_model, read_series
from tsdiscrim.evaluation.models import CLASSIFIERS

X, y = planted()


def write(name, labels=None, series=X, header=False, **columns):
    frame = pd.DataFrame(series).add_prefix("t").assign(**columns)
    if labels is not None:
        frame.insert(0, "label", labels)
    frame.to_csv(name, index=False, header=header)


def fit(run, names=(1, 2), model="word-ridge --set n_views=32"):
    write("train.csv", labels := np.array(names)[y])
    run(f"fit train.csv --out model.npz --model {model}")
    return labels


def test_the_main_job_compares_four_models(run):
    rows = [line.split() for line in run("evaluate GunPoint").out.splitlines()[1:]]
    assert [row[1] for row in rows] == [
        "sax-vsm",
        "sax-vsm-discriminative",
        "discriminative-vsm",
        "word-ridge",
    ]
    assert all(float(row[2]) > 0.95 for row in rows)


def test_a_list_runs_on_past_a_failure(run):
    Path("names.txt").write_text("Nonesuch\n\nUnitTest  # bundled\n")
    out, err = run("evaluate names.txt --model sax-vsm --resamples 2 --out r.csv --export e", 1)
    assert "UnitTest" in out
    assert err.count("tsdiscrim: error: Nonesuch: ") == 1
    assert pd.read_csv("r.csv").error.notna().tolist() == [True, True, False, False]
    assert pd.read_csv("e/sax-vsm_accuracy.csv").columns.tolist() == ["Resamples:", "0", "1"]


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_from_a_file_to_predictions(run, model):
    labels = fit(run, ("walk", "run"), model)
    write("new.csv", header=True, ID=[f"{n:03}" for n in range(30, 0, -1)])
    table = pd.read_csv(
        io.StringIO(run("predict model.npz new.csv --proba").out), dtype={"id": str}
    )
    assert table.columns.tolist() == ["id", "prediction", "proba_run", "proba_walk"]
    assert table.id[0] == "030"
    assert table.prediction.tolist() == labels.tolist()
    np.testing.assert_allclose(table.iloc[:, 2:], load_model("model.npz").predict_proba(X))


def test_predict_says_how_it_took_the_first_column(run):
    labels = fit(run)
    expected = "".join(f"{line}\n" for line in ["prediction", *labels])
    out, err = run("predict model.npz train.csv")
    assert (out, "labels from column 0" in err, "30 of 30" in err) == (expected, True, True)
    write("bare.csv")
    out, err = run("predict model.npz bare.csv")
    assert (out, "no labels" in err) == (expected, True)
    read = "Read bare.csv: 30 series of length 64, 1 channel; no labels.\n"
    assert run("predict model.npz bare.csv --no-labels") == (expected, read)
    write("unclear.csv", labels + 5)
    assert "--label-column" in run("predict model.npz unclear.csv", 1).err


def test_formulas_stay_text_and_read_back(run):
    labels = fit(run, ("=1+1", "-1"))
    run("predict model.npz train.csv --proba --out out.csv")
    assert [line.split(",")[0] for line in Path("out.csv").read_text().split()[1:3]] == [
        "'=1+1",
        "-1",
    ]
    assert read_series("out.csv", label_column="prediction")[1].tolist() == labels.tolist()


def test_control_characters_do_not_reach_the_terminal(run):
    write("train.csv", np.array(["\x1b[2Jred", "plain"])[y])
    assert "\\x1b[2Jred" in run("fit train.csv --out model.npz").out
    assert "\x1b" not in run("evaluate --train train.csv --model word-ridge").out


def test_own_files_get_a_confusion_matrix(run):
    write("train.csv", np.array(["7", "x"])[y])
    write(
        "test.csv", [7] * 15, X[y == 0] + np.random.default_rng(5).normal(0, 0.1, X[y == 0].shape)
    )
    out = run("evaluate --train train.csv --test test.csv --model word-ridge").out
    assert re.search(r"\n7 +15 +0 +1\.000\nx +0 +0 +-\n", out)
    out = run("evaluate --train train.csv --model word-ridge").out
    assert re.search(r"cross-validation.*\n.*\n7 +15 +0 +1\.000\nx +0 +15 +1\.000\n", out)


def test_explain_prints_spans_and_draws(run):
    fit(run)
    out = run("explain model.npz train.csv --row 1 --label 2 --out picture.png").out
    assert re.search(r"Row 1, class 2: score \+.*\n\n.*\n0 +\d+ to \d+", out)
    assert Path("picture.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("evaluate GunPiont", 1, "Did you mean GunPoint"),
        ("evaluate", 1, "No dataset"),
        ("evaluate GunPoint --set colour=red", 1, "'colour'"),
        ("evaluate GunPoint --set window", 2, "PARAM=VALUE"),
        ("evaluate GunPoint --model sax-vsm --set window=999", 1, "longer than"),
        ("evaluate GunPoint --model rocket", 2, "rocket"),
        ("evaluate train.csv", 1, "--train"),
        ("evaluate --test train.csv", 1, "--train"),
        ("fit missing.csv --out m.npz", 1, "missing.csv: No such file"),
        ("fit train.csv --out nowhere/m.npz", 1, "folder"),
        ("fit train.csv --out train.csv", 1, "also an input"),
        ("predict train.csv train.csv", 1, "not a tsdiscrim model"),
        ("explain model.npz train.csv --label-column 0 --row 30", 1, "rows 0 to 29"),
    ],
)
def test_errors_are_one_line(run, command, status, message):
    fit(run)
    out, err = run(command, status)
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def test_an_export_has_all_rows_of_the_file_and_mixes_no_settings(run):
    fit(run)
    small = "--model word-ridge --out r.csv --set n_views"
    run(f"evaluate UnitTest {small}=8")
    run(f"evaluate --train train.csv {small}=8 --export e")
    assert pd.read_csv("e/word-ridge_accuracy.csv").iloc[:, 0].tolist() == ["UnitTest", "train"]
    assert "leaves out 2 results" in run(f"evaluate UnitTest {small}=9 --export e").err
