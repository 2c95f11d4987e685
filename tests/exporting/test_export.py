import re

import numpy as np
import pandas as pd
import pytest

from tests.exporting.compiled import need
from tests.problems import CLASSIFIERS, planted, waves, whistles
from tsdiscrim import (
    SlidingClassifier,
    SoundClassifier,
    WordRidge,
    export_c,
    load_model,
    save_model,
)
from tsdiscrim.exporting.host import find_compiler, run_on_host


@pytest.fixture(scope="module")
def model():
    return WordRidge(64, random_state=0).fit(*planted(60, n_classes=3))


def test_other_models_are_refused_by_naming_those_that_work(tmp_path):
    refused = [
        CLASSIFIERS["SAXVSM"]().fit(*planted()),
        SlidingClassifier(CLASSIFIERS["SAXVSM"](), 32).fit(*planted()),
        SoundClassifier(WordRidge(8), 8000).fit(*whistles(2)),
        "model.npz",
    ]
    for model in refused:
        with pytest.raises(ValueError, match="Only WordRidge and DiscriminativeVSM"):
            export_c(model, tmp_path / "out")
    with pytest.raises(ValueError, match="not been fitted"):
        export_c(WordRidge(), tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"name": name}, "ASCII letters") for name in ("", "2x", "a-b", "../a", "é", "a\n", 3)),
        ({"name": "math"}, "hide a header"),
        ({"name": "SPI", "format": "arduino"}, "Arduino has a SPI.h"),
        ({"format": "rust"}, "format must be"),
        *(({"length": length}, "length must be") for length in (0, 2.5, 10**7)),
        *(({"max_flash": size}, "max_flash must be") for size in (0, "9", np.nan, True)),
    ],
)
def test_bad_options_are_refused(model, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        export_c(model, tmp_path, **options)


def test_only_an_earlier_export_is_replaced(model, tmp_path):
    first = export_c(model, tmp_path).source.read_bytes()
    assert export_c(model, tmp_path).source.read_bytes() == first
    (tmp_path / "main.c").write_text("mine")
    with pytest.raises(ValueError, match="no earlier export"):
        export_c(model, tmp_path, "main")
    assert (tmp_path / "main.c").read_text() == "mine"
    assert not (tmp_path / "main.h").exists()


def test_the_length_is_that_of_the_longest_training_series(tmp_path):
    X, y = planted(length=90)
    X = [X[0], *X[1:, :64]]
    save_model(WordRidge(8, random_state=0).fit(X, y), tmp_path / "m.npz")
    assert export_c(load_model(tmp_path / "m.npz"), tmp_path).length == 90


def test_values_beyond_a_float_are_refused(tmp_path):
    X, y = planted()
    with pytest.raises(ValueError, match="too large or too small"):
        export_c(WordRidge(8, random_state=0).fit(X * 1e60, y), tmp_path)


def test_a_budget_is_met_and_the_least_that_is_named_will_do(model, tmp_path):
    X, y = planted(90, n_classes=3, seed=1)
    whole = export_c(model, tmp_path)
    assert export_c(model, tmp_path, max_flash=whole.flash) == whole
    assert export_c(model, tmp_path, max_flash=whole.flash - 1).n_views == whole.n_views
    small = export_c(model, tmp_path, max_flash=7)
    assert 6.5 < small.flash <= 7
    assert small.n_views < whole.n_views
    in_c = run_on_host(small.source, X[:, None], 3, [need("gcc")])
    assert in_c[np.arange(len(y)), y].mean() > 0.85
    with pytest.raises(ValueError, match="too little") as error:
        export_c(model, tmp_path, max_flash=1)
    least = float(re.findall(r"needs ([\d.]+) kB", str(error.value))[0])
    assert export_c(model, tmp_path, max_flash=least).flash > least - 0.1


def test_the_command_prints_sizes_and_checks_windows(run):
    need("cc")
    labels = np.repeat(["slow", "fast"], 600)
    for name, seed in (("train", 0), ("test", 1)):
        x, y = (waves([0, 3], 600, seed=seed + more).ravel() for more in (0, 9))
        table = pd.DataFrame({"time": np.arange(1200) / 50, "u": x, "v": y, "label": labels})
        table.iloc[:, [0, 1 + seed, 2 - seed, 3]].to_csv(f"{name}.csv", index=False)
    run("fit train.csv --window 60 --model word-ridge --set n_views=32 --out m.npz")
    out = run("export m.npz --out a/b --name arm --check test.csv").out
    assert re.search(r"Flash: \d+\.\d kB.*\nRAM: \d\.\d kB", out)
    assert "50 samples a second" in out
    assert "the same label for 39 of 39 windows" in out
    assert re.search(r"Accuracy: (0\.9|1\.0)\d+ in C", out)


def test_the_check_says_which_series_are_too_long(run, monkeypatch):
    need("cc")
    X, y = planted()
    X[1:, 60:] = np.nan
    pd.DataFrame(np.column_stack([y, X])).to_csv("d.csv", index=False, header=False)
    run("fit d.csv --set n_views=32 --out m.npz")
    out, err = run("export m.npz --out c --length 60 --check d.csv")
    assert "1 of 30 series are longer" in err
    assert "in Python, on 29 series" in out
    assert "--length 64" in run("export m.npz --out c --length 50 --check d.csv", 1).err
    monkeypatch.setenv("CC", "no-such-compiler")
    assert "name it in CC" in run("export m.npz --out c --check d.csv", 1).err


@pytest.mark.parametrize(
    ("name", "spelt", "flags"),
    [
        (r"C:\mingw64\gcc.exe", "{} -O1", ["-O1"]),
        ("my gcc", "{}", []),
        ("my gcc", '"{}" -g', ["-g"]),
    ],
)
def test_a_compiler_is_found_by_a_path_with_backslashes_or_spaces(
    name, spelt, flags, tmp_path, monkeypatch
):
    (path := tmp_path / name).touch(0o755)
    monkeypatch.setenv("CC", spelt.format(path))
    assert find_compiler() == [str(path), *flags]
