"""Exported C, compiled and compared with Python."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.exporting.compiled import SANITIZERS, STRICT, Library, build, need
from tests.problems import planted, waves
from tsdiscrim import DiscriminativeVSM, SlidingClassifier, WordRidge, export_c, load_model
from tsdiscrim.exporting.host import run_on_host

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::tsdiscrim.TsdiscrimWarning")]
STORED = Path(__file__).parents[1] / "storing" / "models"


def random_series(rng, classes, n_channels, length):
    X = waves(np.repeat(classes, n_channels), length, seed=rng.integers(1000))
    return (X.reshape(len(classes), n_channels, length) * 3 + 40).astype(np.float32)


def awkward_copies(X, rng):
    """Yield each series whole, shorter, longer, or with gaps, padding, a spike or no movement."""
    for number, x in enumerate(X):
        x, place = x.copy(), rng.integers(1, X.shape[2])
        match number % 10:
            case 0:
                x = x[:, :place]
            case 1:
                x = np.hstack([x, x[:, :place]])
            case 2:
                x[rng.random(x.shape) < 0.05] = np.nan
            case 3:
                x[:, place:] = np.nan
            case 4:
                x[0] = np.nan
            case 5:
                x[-1, place] = 1e4
            case 6:
                x[:] = 41
            case 7:
                x = x[:, : rng.integers(1, 4)]
        yield x


@pytest.mark.parametrize("seed", range(8))
def test_random_models_agree_with_python_under_the_sanitizers(seed, tmp_path):
    rng = np.random.default_rng(seed)
    n_channels, n_classes = rng.choice([1, 2, 5]), rng.integers(2, 6)
    length = (5, 16, 37, 60, 64, 90, 101, 150)[seed]
    y = np.arange(40) % n_classes
    kind = (WordRidge, DiscriminativeVSM)[seed % 3 == 2]
    model = kind(45, random_state=seed, class_weight={0: 4} if seed % 2 else None)
    if seed in (3, 6):
        model = SlidingClassifier(model, length // 2, 7)
    model.fit(random_series(rng, y, n_channels, length), y)
    X = list(awkward_copies(random_series(rng, np.arange(60) % n_classes, n_channels, length), rng))
    export = export_c(model, tmp_path, length=2 * length)
    in_c = run_on_host(export.source, X, n_classes, [need("gcc"), *SANITIZERS])
    np.testing.assert_allclose(in_c, model._assess(model._open(X)).probabilities(), atol=0.03)


@pytest.mark.parametrize("path", sorted(STORED.glob("*/[WD]*.npz")), ids=lambda p: p.parent.name)
def test_a_stored_model_of_any_version_is_exported(path, tmp_path):
    model = load_model(path)
    export = export_c(model, tmp_path)
    X = np.random.default_rng(0).normal(size=(20, model.n_channels_, export.length))
    in_c = run_on_host(export.source, X, model.n_classes_, [need("gcc")])
    # These models have few views, so one value that is rounded across a cut shows.
    *others, largest = np.sort(np.abs(in_c - model.predict_proba(X)).max(axis=1))
    assert (max(others) < 0.03, largest < 0.05) == (True, True)


@pytest.fixture(scope="module")
def sliding():
    X = [pd.DataFrame({'a "*/': x, "ü??/": -x}) for x in waves([0, 1, 2], 400)]
    labels = ["%s\\n\n1", 'model_x */ "??!', "歩く7"]
    return SlidingClassifier(WordRidge(32, random_state=0), 50, 20).fit(X, labels)


@pytest.fixture(scope="module")
def library(sliding, tmp_path_factory):
    return Library(export_c(sliding, tmp_path_factory.mktemp("c")), 3)


def test_pushed_samples_give_each_window_once_whatever_else_the_state_does(sliding, library):
    x = np.stack([waves([0, 2], 100).ravel(), -waves([0, 2], 100).ravel()])
    x[:, 85:90] = np.nan
    library.c.model_reset(library.state)
    found, stream = {}, sliding.stream()
    for step, sample in enumerate(x.T):
        label, probabilities = library.push(sample)
        stream.push(sample)
        if label != -1:
            assert sliding.classes_[label] == stream.current
            found[step + 1] = probabilities
        if step == 77:
            assert library.push([np.inf, 0])[0] == -4
            assert library.predict(x[:, :30])[0] >= 0
            assert library.c.model_self_test(library.state) == 0
    assert list(found) == list(range(50, 201, 20))
    expected = sliding.estimator_.predict_proba([x[:, stop - 50 : stop] for stop in found])
    np.testing.assert_allclose(list(found.values()), expected, atol=0.03)


def test_bad_arguments_return_error_codes(library):
    c, state, x = library.c, library.state, np.zeros((2, 60), np.float32)
    assert [library.call(c.model_predict, x, length)[0] for length in (-1, 0, 51)] == [-3] * 3
    assert library.predict(x[:, :50] - np.inf)[0] == -4
    for missing in range(3):
        pointers = [None if place == missing else state for place in range(3)]
        assert c.model_predict(*pointers[:2], 10, pointers[2]) == c.model_push(*pointers) == -2
    c.model_reset(None)
    assert c.model_self_test(None) == -2


def test_labels_and_channel_names_stay_text(sliding, library):
    assert library.texts("MODEL_LABELS", 3) == sliding.classes_.tolist()
    assert library.texts("MODEL_CHANNELS", 2) == sliding.channel_names_


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("value > middle", "value < middle"),
        ("+ amplitude_floor", "* 9"),
        ("*++sums +=", "*++sums -="),
    ],
)
def test_the_self_test_finds_a_wrong_build(right, wrong, tmp_path):
    export = export_c(WordRidge(32, random_state=0).fit(*planted()), tmp_path)
    export.source.write_text(export.source.read_text().replace(right, wrong))
    with pytest.raises(ValueError, match="failed its self-test"):
        run_on_host(export.source, [], 2, [need("gcc")])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_two_models_link_into_one_cpp_program_without_a_warning(compiler, sliding, tmp_path):
    export_c(sliding, tmp_path, "weight")
    export_c(WordRidge(2, random_state=0).fit(*planted()), tmp_path, "Two_views")
    more = ["-Wconversion", "-Wdouble-promotion", "-Wshadow", "-Wvla", "-Wmissing-prototypes"]
    sources = "weight.c", "Two_views.c"
    build(need(compiler), "-std=c99", "-O2", *STRICT, *more, "-c", *sources, folder=tmp_path)
    (tmp_path / "main.cpp").write_text(
        '#include "weight.h"\n#include "Two_views.h"\n'
        "int main() { weight_state a; Two_views_state b; weight_reset(&a);\n"
        "return weight_self_test(&a) + Two_views_self_test(&b) + *TWO_VIEWS_LABELS[0] - '0'; }\n"
    )
    build(need("g++"), *STRICT, "main.cpp", "weight.o", "Two_views.o", folder=tmp_path)
    build("./a.out", folder=tmp_path)
    build("g++", *STRICT, "-fsyntax-only", "weight.c", folder=tmp_path)


def test_the_code_has_no_heap_no_mutable_global_and_no_double(sliding, tmp_path):
    export = export_c(sliding, tmp_path)
    build(need("gcc"), "-O2", "-fno-pic", "-fno-stack-protector", "-c", "model.c", folder=tmp_path)
    symbols = [line.split()[-2:] for line in build("nm", "model.o", folder=tmp_path).splitlines()]
    assert {kind for kind, _ in symbols} <= set("tTrRU")
    used = {name for kind, name in symbols if kind == "U"}
    assert used <= {"memcpy", "memmove", "memset"}
    assert not re.search(r"\bdouble\b", export.source.read_text())
