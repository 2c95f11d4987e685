"""A detector in C, beside Python's stream."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.exporting.compiled import SANITIZERS, STRICT, build, need
from tsdiscrim import InputWarning, WordDetector, export_c, load_model
from tsdiscrim.exporting.detector.comparing import ANSWER_WIDTH, compare_alarms
from tsdiscrim.exporting.detector.translating import REASONS
from tsdiscrim.exporting.export import plan
from tsdiscrim.exporting.host import run_on_host

STORED = Path(__file__).parents[1] / "storing" / "models"
pytestmark = pytest.mark.filterwarnings("ignore:The counter .* whole numbers")
CHANNELS = ["heat", "shake", "flow", "echo", "litres"]
COUNT_SIZES = [0.01, 0.001, 0.001, 0.001, 1]
FAULT = slice(1000, 1200)


def machine(seed, length=3000):
    """Return noise, a rhythm, two channels that move together, and a counter."""
    rng = np.random.default_rng(seed)
    noise, steps = rng.normal(size=(5, length)), np.arange(length)
    flow = 3 * np.sin(steps / 40)
    litres = rng.integers(20, 40, length).cumsum()
    shake = np.sin(steps / 4) + noise[1] / 20
    x = np.array([90 + noise[0] / 2, shake, flow + noise[2] / 10, flow + noise[3] / 10, litres])
    return (x.T / COUNT_SIZES).round().T * np.array(COUNT_SIZES)[:, None]


FAULTS = {  # the channel, and its values during the fault
    "level": (0, lambda x: x - 8),
    "limit": (0, lambda x: np.where(np.arange(200) == 9, 93.1, x)),
    "dead": (0, lambda x: x * 0 + 90),
    "missing": (1, lambda x: x * np.nan),
    "often missing": (0, lambda x: np.where(np.arange(200) % 3, x, np.nan)),
    "unusual shape": (1, lambda x: np.resize(x[:50:2], 200)),
    "quieter than usual": (0, lambda x: 90 + (x - 90) / 10),
    "out of step": (3, lambda x: x * (1 - 2 * np.hanning(200))),
}


@pytest.fixture(scope="module")
def detector():
    model = WordDetector(n_views=8, limits={"heat": (None, 93)}, random_state=0)
    return model.fit(pd.DataFrame(machine(0).T, columns=CHANNELS))


@pytest.fixture(scope="module", params=[None, COUNT_SIZES], ids=["floats", "counts"])
def answered(request, detector, tmp_path_factory):
    """Return the plan; and by their names some logs, each with the C's answers."""
    logs = {name: machine(1, 2000) for name in ["normal", "stopped counter", *FAULTS]}
    for name, (channel, change) in FAULTS.items():
        logs[name][channel, FAULT] = change(logs[name][channel, FAULT])
    logs["stopped counter"][4, 1000:] = logs["stopped counter"][4, 1000]
    program = plan(detector, None, None, request.param)
    rows = [program.door.as_given(log, program.baseline.counters) for log in logs.values()]
    source = export_c(detector, tmp_path_factory.mktemp("c"), count_size=request.param).source
    answers = run_on_host(source, rows, ANSWER_WIDTH, [need("gcc"), *SANITIZERS])
    parts = np.split(answers, len(logs))
    return program, {name: (logs[name], part) for name, part in zip(logs, parts, strict=True)}


def test_normal_running_raises_nothing_though_a_counter_overflows(answered):
    log, answers = answered[1]["normal"]
    assert log[4, -1] > 2**15
    assert (answers[:, :2] == [0, -1]).all()
    assert 0 < answers[:, 2].max() <= 1


@pytest.mark.parametrize("reason", FAULTS)
def test_a_fault_has_its_reason_and_its_channel_and_ends(reason, answered):
    _, answers = answered[1][reason]
    is_named = answers[:, 0] == list(REASONS).index(reason)
    suspects = {2, 3} if reason == "out of step" else {FAULTS[reason][0]}
    assert suspects & set(answers[is_named, 1])
    assert not answers[: FAULT.start, 0].any()
    assert answers[-1, 0] == 0
    assert ((answers[:, 2] > 1) == (answers[:, 0] > 0)).all()


@pytest.mark.parametrize("name", [*FAULTS, "stopped counter"])
def test_pythons_alarms_are_raised_as_promptly(name, answered):
    program, logs = answered
    log, answers = logs[name]
    raised, *others = compare_alarms(program, [log], answers)
    assert (bool(raised), others) == (True, [[], [], []])


def test_the_comparison_sees_a_late_alarm_and_a_false_one(answered):
    program, logs = answered
    log, answers = logs["level"]
    assert compare_alarms(program, [log], np.roll(answers, 1, axis=0)).late
    assert compare_alarms(program, [log], logs["normal"][1]).missed
    assert compare_alarms(program, [logs["normal"][0]], answers).added


def test_a_budget_drops_views_and_names_the_least(detector, tmp_path):
    whole = export_c(detector, tmp_path)
    small = export_c(detector, tmp_path, max_flash=whole.flash - 10)
    assert (small.flash <= whole.flash - 10, small.n_views < whole.n_views) == (True, True)
    x = machine(1)
    x[1, FAULT] = FAULTS["unusual shape"][1](x[1, FAULT])
    reasons = run_on_host(small.source, [x], ANSWER_WIDTH, [need("gcc")])[:, 0]
    assert (reasons[:1000].any(), reasons[1000:].any()) == (False, True)
    with pytest.raises(ValueError, match="too little") as error:
        export_c(detector, tmp_path, max_flash=1)
    least = float(re.findall(r"needs ([\d.]+) kB", str(error.value))[0])
    assert export_c(detector, tmp_path, max_flash=least).n_views == 1


@pytest.mark.parametrize(
    ("right", "wrong"), [("3u * word", "2u * word"), ("alarm->score > *score", "0")]
)
def test_the_self_test_finds_a_wrong_build(right, wrong, detector, tmp_path):
    source = export_c(detector, tmp_path).source
    source.write_text(source.read_text().replace(right, wrong))
    with pytest.raises(ValueError, match="failed its self-test"):
        run_on_host(source, [], ANSWER_WIDTH, [need("gcc")])


@pytest.mark.filterwarnings("ignore::tsdiscrim.TsdiscrimWarning")
@pytest.mark.parametrize("compiler", ["gcc", "clang", "g++"])
@pytest.mark.parametrize("shape", [(5, 3000), (1, 3000), (1, 64)])
def test_it_builds_without_a_warning(compiler, shape, tmp_path):
    export_c(WordDetector(n_views=2).fit([machine(0)[: shape[0], : shape[1]]]), tmp_path)
    build(need(compiler), *STRICT, "-Wconversion", "-Wshadow", "-c", "model.c", folder=tmp_path)


@pytest.mark.parametrize(
    "path", sorted(STORED.rglob("WordDetector.npz")), ids=lambda p: p.parts[-3]
)
def test_a_stored_detector_is_exported(path, tmp_path):
    detector = load_model(path)
    x = np.full((detector.n_channels_, 100), 1e6)
    assert run_on_host(export_c(detector, tmp_path).source, [x], 3, [need("gcc")])[-1, 0] > 0


def test_what_the_c_cannot_watch_is_named(tmp_path):
    times = pd.date_range("2024-01-01", periods=6 * 336, freq="30min")
    noise = np.random.default_rng(0).normal(size=len(times))
    load = pd.DataFrame({"load": 40 * (times.hour // 8 == 1) + noise}, times)
    with pytest.warns(InputWarning, match="does not watch 'load' by the time of the week"):
        export_c(WordDetector(n_views=2).fit(load), tmp_path)
    with pytest.raises(ValueError, match="is a counter"):
        export_c(WordDetector(n_views=2, limits={4: (0, 1e6)}).fit(machine(0)), tmp_path)


def test_the_command_checks_a_detector(run):
    need("cc")
    faulty = machine(1)
    faulty[0, FAULT] += 8
    spiked = machine(1)
    spiked[0, 1000] += 8
    for name, x in (("normal", machine(0)), ("faulty", faulty), ("spiked", spiked)):
        pd.DataFrame(x[:4].T, columns=CHANNELS[:4]).to_csv(f"{name}.csv", index_label="time")
    run("fit normal.csv --model word-detector --set n_views=4 --out d.npz")
    command = "export d.npz --out arm --format arduino --check faulty.csv --count-size"
    out = run(f"{command} 0.01,0.001,0.001,0.001").out
    assert "Python's 1 alarms, C raised 1 as promptly and 0 later. It raised 0 others" in out
    assert "counts of 8 cannot give" in run(f"{command} 8", 1).err
    # Counts of that size end at 91.8, so the fault is only a dead sensor to the C.
    assert "C raised 0 as promptly and 1 later" in run(f"{command} 0.0028").out
    error = run(f"{command.replace('faulty', 'spiked')} 0.0028", 1).err
    assert "Python alone has a clear alarm at time step 1000" in error
    assert "has no length" in run("export d.npz --out c --length 9", 1).err


def reasons_of(detector, x, folder, **options):
    source = export_c(detector, folder, **options).source
    return run_on_host(source, [x], ANSWER_WIDTH, [need("gcc"), *SANITIZERS])[:, 0]


def test_a_far_glitch_passes_and_other_far_readings_do_not(tmp_path):
    x = np.random.default_rng(0).normal(20, 0.1, (1, 4000))
    x[0, 200::500] = -127
    x[0, [3400, 3900]] = -60, -1000
    reasons = reasons_of(WordDetector(n_views=4).fit(x[:, :3000]), x[:, 3000:], tmp_path)
    assert np.flatnonzero(np.diff(reasons) > 0).tolist() == [399, 899]


def test_a_level_that_was_adapted_to_is_normal(tmp_path):
    detector = WordDetector(n_views=4, random_state=0).fit(machine(0)[1:2])
    detector = detector.adapt(machine(1)[1:2] + 300)
    assert not reasons_of(detector, machine(2)[1:2] + 300, tmp_path).any()


def test_a_counter_with_decimals_needs_its_count_and_is_not_blurred(tmp_path):
    x = 12345.6 + np.random.default_rng(0).poisson(0.3, (1, 5000)).cumsum(axis=1) / 10
    detector = WordDetector(n_views=8, random_state=0).fit(x[:, :3000])
    with pytest.raises(ValueError, match="rises by fractions"):
        export_c(detector, tmp_path)
    assert not reasons_of(detector, x[:, 3000:], tmp_path, count_size=0.1).any()


def test_a_limit_that_no_count_can_pass_is_refused(tmp_path):
    detector = WordDetector(n_views=1, limits={0: (None, 120)}).fit(machine(0)[:1])
    with pytest.raises(ValueError, match="no reading could pass it"):
        export_c(detector, tmp_path, count_size=0.003)


def test_counts_that_are_coarser_than_the_training_are_told_of(tmp_path):
    with pytest.warns(InputWarning, match="rounding may raise false alarms"):
        export_c(WordDetector(n_views=1).fit(machine(0)[:1]), tmp_path, count_size=0.3)


@pytest.mark.parametrize(
    ("cycle", "hole"),
    [([1] * 4 + [-1] * 4, slice(804, 808)), ([0] * 20 + [*range(1, 21)], slice(820, 840))],
    ids=["a mean", "a rest"],
)
def test_the_two_sides_of_a_hole_are_not_joined(cycle, hole, tmp_path):
    x = np.resize(cycle, (1, 3000)) * np.random.default_rng(0).normal(1, 0.01, 3000)
    model, log = WordDetector(n_views=8, random_state=0).fit([x[:, :2000]]), x[:, 2000:]
    log[0, hole] = np.nan
    assert model.alarms(log).reason.tolist() == ["missing"]
    source = export_c(model, tmp_path).source
    reasons = run_on_host(source, [log], ANSWER_WIDTH, [need("gcc")])[:, 0]
    assert set(reasons) == {0, list(REASONS).index("missing")}
