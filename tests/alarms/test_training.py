"""Training as it really comes: with glitches, outages, rests, slow sensors and counters."""

import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.alarms.machines import first_report, fit, hum, noise, overlapping, plant
from tsdiscrim import Recording

PLANT = Path(__file__).parents[1] / "reading" / "inputs" / "plant"
FAULTS = {"level": 400, "shape": 1200, "quiet": 2000, "dead": 3200}


def four_faults():
    x = 50 + 10 * hum(1)
    x[400:460] += 30
    x[1200:1300] = 50 + 10 * hum(2, 100, period=9)
    x[2000:2400] = 50 + 3 * hum(3, 400)
    x[3200:3300] = 50
    return x


def assert_finds_the_four(detector):
    alarms = detector.alarms(four_faults())
    found = [name for name, start in FAULTS.items() if len(overlapping(alarms, start, start + 100))]
    assert found == list(FAULTS)
    assert detector.alarms(50 + 10 * hum(4)).empty


@pytest.mark.parametrize("code", [-127, 999, 65535])
def test_one_glitch_is_set_aside_and_named(code):
    x = 50 + 10 * hum(0)
    x[1234] = code
    assert_finds_the_four(detector := fit(x))
    assert f"set aside row 1234 ({code})" in detector.limits_.note[0]
    assert 30 < detector.limits_.low[0] < 40 < 60 < detector.limits_.high[0] < 70


@pytest.mark.parametrize("rows", [np.arange(900, 950), np.arange(50) ** 2 + 700])
def test_fifty_wild_points_are_set_aside(rows):
    x = 50 + 10 * hum(0)
    x[rows] = noise(0, 50, 0, 3000)
    assert_finds_the_four(fit(x))


def test_one_odd_shape_in_training_does_not_blind_the_words():
    x = 50 + 10 * hum(0)
    x[1500:1600] = 50 + 10 * np.sign(hum(0, 100, period=5))
    assert_finds_the_four(detector := fit(x))
    assert "(an unusual shape)" in detector.limits_.note[0]


@pytest.mark.parametrize("value", [np.nan, 0])
def test_an_outage_or_a_rest_passes_only_for_about_as_long_as_in_training(value):
    x, later = noise(0, 4000, 50), noise(1, 2000, 50)
    x[1000:1230] = later[500:700] = value
    detector = fit(x)
    assert detector.alarms(later).empty
    row, alarm = first_report(detector, np.full(600, value), 200)
    assert 230 <= row < 350
    assert alarm.start == 0


@pytest.mark.parametrize("value", [np.nan, 0])
def test_an_outage_or_a_rest_blinds_no_watch(value):
    x = 50 + 10 * hum(0)
    x[1000:1230] = value
    assert_finds_the_four(fit(x))


@pytest.mark.parametrize("has_reading", [[1, 0], [1] + [0] * 9, [1, 1, 0]])
def test_a_slow_sensor_is_watched(has_reading):
    def log(seed):
        x = plant(seed)
        return x.assign(temp=(x.temp + 25).where(np.resize(has_reading, 4000) == 1))

    detector, x = fit(log(0)), log(1)
    assert detector.alarms(x).empty
    x.iloc[1000:1200, 0] += 179
    x.iloc[3000:, 0] = np.nan
    alarms = detector.alarms(x)
    assert alarms.reason.str[:7].tolist() == ["level 2", "missing"]


def test_a_stuck_sensor_is_dead_after_resampling_too():
    x = noise(1, 8000, 20)
    x[3000:4000] = 20.3
    detector = fit(Recording(noise(0, 8000, 20), rate=100).resample(40))
    alarms = detector.alarms(Recording(x, rate=100).resample(40))
    assert "dead: flat at 20.3" in alarms.reason.tolist()


def test_a_counters_rise_is_watched():
    def log(seed, count):
        rises = noise(seed + 300, 4000, 2, 0.1)
        if count > 10_000:
            rises[1000:1100], rises[3000:3100] = 9, 0
        return plant(seed).assign(kwh=count + rises.cumsum())

    detector = fit(log(0, 0))
    assert "counter" in detector.limits_.note["kwh"]
    assert detector.alarms(log(1, 8000)).empty
    alarms = detector.alarms(log(1, 20_000))
    assert set(alarms.channel) == {"kwh"}
    assert alarms.start.iloc[[0, -1]].tolist() == [1000, 3000]


def test_an_on_off_channel_may_switch_but_not_stick():
    def log(seed):
        lengths = np.random.default_rng(seed).integers(30, 90, 200)
        return plant(seed).assign(valve=(np.arange(200) % 2).repeat(lengths)[:4000])

    detector, x = fit(log(0)), log(1)
    assert detector.alarms(x).empty
    x.iloc[2000:2400, 3] = 1
    assert "dead: flat at 1" in detector.alarms(x).reason.tolist()


def test_the_notes_say_what_is_not_watched():
    notes = fit(plant(0).assign(spare=np.nan, setting=3.0)).limits_.note
    assert notes["spare"].startswith("not watched")
    assert notes["setting"].startswith("never varied")
    assert notes["temp"] == ""


@pytest.fixture
def alarms_of(run):
    def alarms_of(training, later, options=""):
        for name in (training, later):
            shutil.copy(PLANT / name, name)
        printed = run(f"fit {training} --model word-detector --out m.npz {options}")
        table = pd.read_csv(io.StringIO(run(f"predict m.npz {later}").out))
        return printed.out + printed.err, table

    return alarms_of


def test_the_commands_set_a_spike_aside(alarms_of, run):
    printed, alarms = alarms_of("spike_train.csv", "spike_new.csv")
    assert "set aside row 400" in printed
    assert "days" in printed
    assert alarms[["start", "stop"]].to_numpy().tolist() == [[200, 260]]
    assert "set aside row 400" in run("inspect m.npz").out


def test_fit_names_the_rows_that_are_unlike_the_rest(alarms_of):
    printed, alarms = alarms_of("spike_new.csv", "spike_new.csv")
    assert "set aside rows 200 to 259" in printed
    assert len(alarms) == 1


def test_the_commands_report_each_channel(alarms_of):
    _, alarms = alarms_of("mask_train.csv", "mask_new.csv")
    assert alarms[["start", "channel"]].to_numpy().tolist() == [[100, "flow"], [1000, "temp"]]


def test_a_reason_holds_the_value_that_raised_it(alarms_of):
    _, alarms = alarms_of("reason_train.csv", "reason_new.csv")
    assert alarms.start.tolist() == [300]
    assert alarms.reason[0].startswith("level 200, usually")


def test_the_commands_report_a_log_with_no_rows(alarms_of):
    _, alarms = alarms_of("clean_train.csv", "outage_new.csv")
    assert alarms.reason.str.contains("no data").tolist() == [True]


def test_the_commands_take_limits_and_adapt(run):
    plant(0).to_csv("normal.csv", index_label="time")
    plant(1).assign(flow=lambda x: x.flow + 20).to_csv("new.csv", index_label="time")
    run("fit normal.csv --model word-detector --limit temp=:80 --limit pressure=-3:3 --out m.npz")
    assert "your high limit" in run("inspect m.npz").out
    assert "flow" in run("predict m.npz new.csv").out
    run("adapt m.npz new.csv --out wider.npz")
    assert "flow" not in run("predict wider.npz new.csv").out
    assert (
        "low:high"
        in run("fit normal.csv --model word-detector --limit temp=80 --out m.npz", 2).err.lower()
    )


@pytest.mark.parametrize("heading", ["T", "T (C)", "cycle_time"])
def test_a_rounded_channel_that_is_headed_like_a_clock_is_watched(heading):
    x = plant(0).assign(**{heading: (50 + 20 * hum(0, period=900)).round(1)})
    assert heading in fit(x).limits_.index


def test_a_counter_with_glitches_and_lost_rows_is_still_a_counter():
    count = 1e5 + np.cumsum(noise(0, 8000, 5, 0.2))
    normal, later = count[:4000].copy(), np.delete(count[4000:], np.arange(50, 4000, 30))
    normal[[400, 900, 1200, 3000]] = 0
    detector = fit(normal)
    assert "a counter" in detector.limits_.note[0]
    assert detector.alarms(later).empty
    assert detector.alarms(2 * later).reason[0].startswith("rise")
