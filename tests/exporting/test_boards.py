"""Exported C on emulated boards, and as an Arduino library."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from benchmarks.emulating import HOST, M0, MEGA, build_firmware, build_sketch, converse, emulate
from tests.exporting.compiled import STRICT, build, need
from tests.problems import waves
from tsdiscrim import SlidingClassifier, WordDetector, WordRidge, export_c

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::tsdiscrim.TsdiscrimWarning")]
COUNT_SIZE = 0.001
NAMES = np.array(["slow", "quick", "a, b"])


def fit(kind):
    """Return a model, and two rows for it. The second has gaps, or faults."""
    y = np.arange(30) % 3
    if kind == "detector":
        x = np.sin(np.arange(3000) / 4) + np.random.default_rng(0).normal(0, 0.05, 3000)
        normal, faulty = x[None, 2000:2300], x[None, 2000:].copy()
        faulty[0, 200:240] = faulty[0, 200:320:3]
        faulty[0, 850:860] = np.nan
        faulty[0, 990:] = 9
        return WordDetector(n_views=4, random_state=0).fit(x[:2000]), [normal, faulty]
    X = np.stack([waves(y, 60), waves(y, 60, seed=1)], axis=1)
    model = WordRidge(24, 0) if kind == "whole" else SlidingClassifier(WordRidge(24, 0), 40, 10)
    gapped = X[1].copy()
    gapped[0, 20] = np.nan
    return model.fit(X[2:], NAMES[y[2:]]), [X[0], gapped]


def as_counts(row):
    return np.nan_to_num(np.rint(row / COUNT_SIZE), nan=-32768).astype(np.int16)


@pytest.fixture(scope="module", params=["whole", "sliding", "detector"])
def fitted(request):
    return fit(request.param)


@pytest.mark.parametrize(
    ("board", "tools"),
    [(M0, ["arm-none-eabi-gcc", "qemu-system-arm"]), (MEGA, ["avr-gcc", "simavr"])],
    ids=["Cortex-M0", "AVR"],
)
def test_a_board_gives_the_hosts_bits(fitted, board, tools, tmp_path):
    model, rows = fitted
    need(*tools)
    export_c(model, tmp_path, count_size=COUNT_SIZE)
    build(*board.compiler, *STRICT, "-c", "model.c", folder=tmp_path)
    here, there = (emulate(one, tmp_path, list(map(as_counts, rows))) for one in (HOST, board))
    assert len(set(here.results)) > 1
    assert_array_equal(there.results, here.results)
    assert_array_equal(there.scores, here.scores)


def test_the_functions_for_counts_link_no_float(fitted, tmp_path):
    need("arm-none-eabi-gcc")
    export_c(fitted[0], tmp_path)
    entry = "model_predict_int16" if hasattr(fitted[0], "coef_") else "model_push_int16"
    unused_go = "-ffunction-sections", "-Wl,--gc-sections", f"-Wl,-e,{entry},-u,model_self_test"
    build(*M0.compiler, "-nostartfiles", *unused_go, "model.c", folder=tmp_path)
    symbols = build("nm", "a.out", folder=tmp_path)
    assert entry in symbols
    assert "__aeabi_f" not in symbols
    assert "__aeabi_d" not in symbols


@pytest.mark.parametrize("count_size", [COUNT_SIZE, None])
def test_the_sketch_answers_on_a_mega(fitted, count_size, tmp_path):
    model, rows = fitted
    need("arduino-builder", "simavr")
    library = tmp_path / "libraries" / "arm"
    export = export_c(model, library, "arm", count_size=count_size, format="arduino")
    assert export.source == library / "src" / "arm.c"
    assert "name=arm\n" in (library / "library.properties").read_text()
    lines = ["1,2,3", ""]
    for row in rows:
        cells = np.where(
            np.isnan(row), "NaN", as_counts(row) if count_size else np.char.mod("%.18e", row)
        )
        lines += [*map(",".join, cells.T), ""]
    first, refusal, _, *printed = converse(MEGA, tmp_path, build_sketch(library), lines)
    assert (first, refusal) == ("self-test passed", "error: that is no time step")
    answers = [line.rpartition(",")[0] or line for line in printed if line != "."]
    if isinstance(model, WordDetector):
        assert answers[-2:] == ["level", "normal"]
        assert {"unusual shape", "missing"} <= set(answers)
        assert set(printed[:300]) == {"."}
    else:
        assert answers == NAMES[:2].repeat(len(answers) // 2).tolist() != []


def test_tables_beyond_an_avrs_reach_stop_the_build(tmp_path):
    y = np.arange(120) % 12
    model = WordRidge(224, 0).fit(np.random.default_rng(0).normal(size=(120, 100)) + waves(y), y)
    command = need("avr-gcc"), "-std=gnu99", "-mmcu=atmega2560", "-Os", "-c", "model.c"
    export_c(model, tmp_path)
    with pytest.raises(AssertionError, match="--max-flash 38"):
        build(*command, folder=tmp_path)
    export_c(model, tmp_path, max_flash=38)
    build(*command, folder=tmp_path)


@pytest.mark.parametrize(
    "hog",
    [
        "char ram[7700 - sizeof(model_state)];",
        "const char a[32000] PROGMEM = {1}, b[32000] PROGMEM = {1};",
    ],
)
def test_the_self_test_finds_an_avr_too_full(hog, tmp_path):
    need("avr-gcc", "simavr")
    model, _ = fit("sliding")
    source = export_c(model, tmp_path, count_size=COUNT_SIZE).source
    source.write_text(source.read_text() + hog)
    firmware = build_firmware(MEGA, tmp_path, are_counts=True)
    assert converse(MEGA, tmp_path, firmware, []) == ["self-test -6"]
