"""The runtime's arithmetic, and the functions that take a sensor's counts."""

import ctypes
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.exporting.compiled import SANITIZERS, build, need
from tests.problems import planted, waves
from tsdiscrim import SlidingClassifier, WordDetector, WordRidge, export_c
from tsdiscrim.exporting.host import run_on_host

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::tsdiscrim.TsdiscrimWarning")]
MISSING = -32768
CALLS = {
    "digits": "count_digits(a)",
    "root": "square_root(a)",
    "length": "hypotenuse(a, b)",
    "log": "logarithm(a)",
    "power": "power_of_two(a)",
    "quotient": "divide(a, b)",
    "mean": "mean_of(a, b)",
}


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    folder = tmp_path_factory.mktemp("c")
    export_c(WordRidge(2, random_state=0).fit(*planted()), folder)
    lines = (f"int64_t c_{n}(int64_t a, int64_t b) {{ return {c}; }}" for n, c in CALLS.items())
    (folder / "maths.c").write_text("\n".join(['#include "model.c"', *lines]))
    build(need("gcc"), "-shared", "-fPIC", "maths.c", "-o", "maths.so", folder=folder)
    library = ctypes.CDLL(str(folder / "maths.so"))
    signature = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 3)
    return lambda name, a, b=0: signature((f"c_{name}", library))(a, b)


@given(st.integers(1, 2**32 - 1), st.integers(1, 2**31 - 1), st.integers(-(2**18), 31 * 2**16 - 1))
def test_the_arithmetic_is_near_the_true_values(call, a, b, exponent):
    assert call("digits", a) == a.bit_length()
    assert call("root", a) == pytest.approx(math.sqrt(a), rel=2e-4, abs=0.6)
    assert call("length", a // 2, b) == pytest.approx(math.hypot(a // 2, b), rel=3e-4, abs=0.6)
    assert call("log", a) / 2**16 == pytest.approx(math.log2(a), abs=1e-4)
    assert call("power", exponent) == pytest.approx(2 ** (exponent / 2**16), rel=2e-4, abs=0.6)
    assert call("quotient", a * b + b - 1, b) == a
    assert call("mean", exponent * b + (b - 1) // 2, b) == exponent


def as_counts(X, sizes):
    return np.nan_to_num(np.rint(X / np.array(sizes)[:, None]), nan=MISSING).astype(np.int16)


@pytest.mark.parametrize("length", [34, 60, 101, 200])
def test_counts_get_the_answers_of_their_values(length, tmp_path):
    y, sizes = np.arange(60) % 3, [0.001, 0.25]
    X = np.stack([waves(y, length), 900 + 50 * waves(y, length, seed=1)], axis=1)
    X[40:50, 0, 7] = np.nan
    model = WordRidge(48, 0).fit(X[:30], y[:30])
    counts = as_counts(X[30:], sizes)
    in_c = run_on_host(export_c(model, tmp_path, count_size=sizes).source, counts, 3, [need("gcc")])
    values = np.where(counts == MISSING, np.nan, counts) * np.array(sizes)[:, None]
    assert_allclose(in_c, model.predict_proba(values), atol=0.03)


@pytest.mark.parametrize("count_size", [0, -1, "1", [1, 2], np.nan, True, 1e-9, 16384])
def test_a_count_size_that_cannot_be_is_refused(count_size, tmp_path):
    with pytest.raises(ValueError, match=r"count_size must be|16 bits hold|lost in counts"):
        export_c(WordRidge(2, 0).fit(*planted()), tmp_path, count_size=count_size)


def extreme_rows(n_channels, length, ends):
    """Yield rows that jump between the ends of a type's range, at each pace and at random."""
    rng, steps = np.random.default_rng(0), np.arange(length)
    for period in (1, 2, 5, 16, length // 2, length):
        yield np.tile(ends[steps // period % 2], (n_channels, 1))
        yield ends[rng.integers(len(ends), size=(n_channels, length))][:, steps // period]


@pytest.mark.parametrize("count_size", [1e-3, 1])
@pytest.mark.parametrize("kind", ["whole", "sliding", "detector"])
def test_no_sample_overflows(kind, count_size, tmp_path):
    y = np.arange(12) % 3
    X = np.stack([waves(y, 300), waves(y, 300, seed=1)], axis=1).round()
    if kind == "detector":  # without limits, the watches of patterns see the extremes too
        model = WordDetector(
            n_views=4, sensitivity=1e-6 if count_size == 1 else 1e3, random_state=0
        )
        model.fit(np.vstack([np.hstack(X), np.arange(3600) + np.arange(3600) // 7]))
    else:
        model = WordRidge(48, 0, check_range=count_size < 1)
        model = (SlidingClassifier(model, 100, 30) if kind == "sliding" else model).fit(X, y)
    length = 1200 if kind == "detector" else 300
    options = {} if kind == "detector" else {"length": length}
    source = export_c(model, tmp_path, count_size=count_size, **options).source
    counts, floats = np.int16([-32767, 32767, 0, MISSING]), np.array([-3.4e38, 3.4e38, 0, np.nan])
    for ends in (counts, floats):
        rows = extreme_rows(model.n_channels_, length, ends)
        answers = run_on_host(source, rows, 3, [need("gcc"), *SANITIZERS])
        if kind != "detector":
            assert_allclose(np.nan_to_num(answers.sum(axis=1), nan=1), 1, atol=1e-3)


def test_files_that_disagree_on_leaving_floats_out_do_not_link(tmp_path):
    export_c(SlidingClassifier(WordRidge(2, 0), 32).fit(*planted()), tmp_path)
    (tmp_path / "main.c").write_text(
        '#define MODEL_INT16_ONLY 1\n#include "model.h"\n'
        "int main(void) { return model_push_int16(0, 0, 0); }\n"
    )
    with pytest.raises(AssertionError, match="model_push_int16_only"):
        build(need("gcc"), "main.c", "model.c", folder=tmp_path)


def test_a_classifier_that_was_adapted_to_a_far_level_answers_there(tmp_path):
    y = np.arange(30) % 3
    model = WordRidge(32, 0).fit(waves(y), y).adapt(waves(y, seed=1) + 1000, y)
    X = waves(y, seed=2)[:, None] + 1000
    in_c = run_on_host(export_c(model, tmp_path).source, X, 3, [need("gcc")])
    assert_allclose(in_c, model.predict_proba(X), atol=0.03)
