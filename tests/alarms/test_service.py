"""What a maintenance engineer asks of alarms: prompt, apart, and quiet on a healthy machine."""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tests.alarms.machines import first_report, fit, hum, noise, overlapping, plant
from tsdiscrim import SoundDetector, WordDetector, load_model, save_model

pytestmark = pytest.mark.filterwarnings("ignore::tsdiscrim.ReadingWarning")


@pytest.fixture(scope="module")
def detector():
    return fit(plant(0))


@pytest.mark.parametrize("period", [20, 24, 48, 96, 100])
@pytest.mark.parametrize("deviation", [0, 0.01])
def test_a_healthy_rhythm_is_quiet_wherever_its_log_starts(period, deviation):
    x = np.sin(2 * np.pi * np.arange(9000) / period) + noise(0, 9000, 0, deviation)
    detector = fit(x[:4800])
    for first in (4801, 4803, 4807):
        assert detector.alarms(x[first:]).empty


@settings(max_examples=40)
@given(
    period=st.one_of(st.integers(3, 300), st.floats(3, 300)),
    phase=st.floats(0, 1),
    shape=st.sampled_from(["sine", "square", "saw", "pulse"]),
    deviation=st.sampled_from([0, 0.003, 0.05, 0.5]),
    resolution=st.sampled_from([1e-9, 0.01, 0.1, 0.5]),
    n_channels=st.sampled_from([1, 2, 5]),
)
def test_healthy_signals_stay_quiet(period, phase, shape, deviation, resolution, n_channels):
    def log(seed, first):
        cycles = (first + np.arange(4000)) / period + np.arange(n_channels)[:, None] / 7
        wave = {
            "sine": np.sin(2 * np.pi * cycles),
            "square": np.sign(cycles % 1 - 0.5 + 1e-6),
            "saw": 2 * ((cycles + 1e-6) % 1) - 1,
            "pulse": 2.0 * ((cycles + 1e-6) % 1 < 0.34),
        }[shape]
        wave = wave + np.random.default_rng(seed).normal(0, deviation, wave.shape)
        return (wave / resolution).round() * resolution

    alarms = fit(log(0, 0)).alarms(log(1, 4000 + round(phase * period)))
    assert alarms.empty, alarms.reason.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_many_channels_and_coarse_ones_raise_few_alarms(seed):
    rng = np.random.default_rng(seed)
    many = rng.normal(size=(40, 24_000))
    assert len(fit(many[:, :4000]).alarms(many[:, 4000:])) <= 2
    for deviation in (0.3, 0.6, 1.5):
        coarse = rng.normal(20.2, deviation, 20_500).round()
        assert len(fit(coarse[:500]).alarms(coarse[500:])) <= 2


@pytest.mark.parametrize(("value", "reason"), [(250, "level 250"), (np.nan, "missing")])
def test_a_level_or_a_missing_sensor_is_reported_within_8_rows(detector, value, reason):
    x = plant(1, 700)
    x.iloc[500:, 0] = value
    row, alarm = first_report(detector, x, 490)
    assert row < 508
    assert (alarm.start, alarm.channel) == (500, "temp")
    assert alarm.reason.startswith(reason)


def test_a_flat_run_is_reported_once_it_is_too_long(detector):
    x = plant(1, 700)
    x.iloc[500:, 2] = 30
    row, alarm = first_report(detector, x, 490)
    assert (row, alarm.start, alarm.reason) == (515, 500, "dead: flat at 30")


def test_a_spike_in_the_last_row_is_found_with_its_value(detector):
    x = plant(1, 700)
    x.iloc[-1, 0] = 200
    (alarm,) = detector.alarms(x).itertuples()
    assert (alarm.start, alarm.stop) == (699, 700)
    assert alarm.reason.startswith("level 200, usually 6")


def test_one_fault_does_not_hide_another(detector):
    x = plant(1, 1500)
    x.iloc[100:, 2] = np.nan
    x.iloc[1000:1060, 0] = noise(0, 60, 260)
    x.iloc[600:700, 1] = hum(0, 100, period=9)
    alarms = detector.alarms(x)
    assert alarms.channel.tolist() == ["flow", "pressure", "temp"]
    assert alarms[["start", "stop"]].to_numpy()[[0, 2]].tolist() == [[100, 1500], [1000, 1060]]


@pytest.mark.parametrize("factor", [0.5, 0.05, 0.001])
@pytest.mark.parametrize("signal", [noise, hum])
def test_a_stretch_that_is_too_quiet(signal, factor):
    x = signal(1)
    x[2000:2600] *= factor
    alarms = fit(signal(0)).alarms(x)
    assert len(overlapping(alarms, 2000, 2600)) == len(alarms)
    assert alarms.reason.str.match(r"quieter than usual: .* \d").any()


def test_noise_that_grows_by_half():
    x = noise(1)
    x[2000:2600] *= 1.6
    assert len(overlapping(fit(noise(0)).alarms(x), 2000, 2600))


@pytest.mark.parametrize("period", [400, 700])
def test_beats_that_stop(period):
    steps = np.arange(30 * period)
    x = np.exp(-(((steps % period - 50) / 8) ** 2))
    x[24 * period : 27 * period] = 0
    x += noise(0, len(x), 0, 0.02)
    (alarm,) = fit(x[: 20 * period]).alarms(x[20 * period :]).itertuples()
    assert alarm.reason.startswith("quieter than usual")
    assert 3 * period < alarm.start < 5 * period


def test_a_drifting_channel_is_forgiven_only_so_much():
    drifting = np.linspace(27, 29.5, 2000) + noise(0, 2000, 0, 0.01)
    ramp = np.linspace(29.5, 59, 6000) + noise(1, 6000, 0, 0.01)
    assert 31 < ramp[fit(drifting).alarms(ramp).start[0]] < 36


def test_channels_that_part():
    def pair(seed):
        load = hum(seed, period=311) + hum(seed + 1, period=523)
        return pd.DataFrame(
            {"load": load, "current": 10 + 2 * load + noise(seed + 2, 4000, 0, 0.1)}
        )

    x = pair(10)
    x.loc[2000:2600, "current"] = 20 - x.loc[2000:2600, "current"]
    alarms = fit(pair(0)).alarms(x)
    assert alarms.reason.str.startswith("out of step").any()
    assert len(overlapping(alarms, 2000, 2600)) == len(alarms)


def test_a_log_with_no_rows(detector):
    x = plant(1, 600)
    x.index += pd.to_timedelta(200 * (np.arange(600) >= 300), "h")
    (alarm,) = detector.alarms(x).itertuples()
    assert alarm.reason.startswith("no data for 8")
    assert (alarm.start_time, alarm.end_time) == (x.index[299], x.index[300])
    assert first_report(detector, x, 290)[0] == 300


def shifts(first, n_weeks, seed):
    times = pd.date_range(first, periods=n_weeks * 7 * 96, freq="15min")
    is_on = (times.hour >= 6) & (times.hour < 18) & (times.dayofweek < 5)
    return pd.DataFrame({"power": 5 + 45 * is_on + noise(seed, len(times))}, times)


@pytest.mark.parametrize(
    ("first", "last", "level"),
    [("2026-04-01 06:00", "2026-04-01 18:00", 5), ("2026-04-01 18:00", "2026-04-02 06:00", 50)],
)
def test_what_is_unusual_for_that_time_of_the_week(first, last, level, tmp_path):
    save_model(fit(shifts("2026-03-02", 4, 0)), tmp_path / "d.npz")
    detector, x = load_model(tmp_path / "d.npz"), shifts("2026-03-30", 1, 1)
    assert detector.alarms(x).empty
    x.loc[first:last, "power"] = noise(2, 49, level)
    _, alarm = first_report(detector, x, 200)
    assert pd.Timedelta(0) <= alarm.start_time - pd.Timestamp(first) <= pd.Timedelta("2h")
    assert "on a Wednesday at" in alarm.reason


def test_the_users_limits_replace_the_learnt_ones(tmp_path):
    save_model(fit(plant(0), limits={"temp": (None, 80), "flow": (29, None)}), tmp_path / "d.npz")
    detector, x = load_model(tmp_path / "d.npz"), plant(1, 900)
    x["flow"] = x.flow.where(x.flow > 29, 58 - x.flow)
    x.iloc[[200, 400, 600], 0] = 79, 81, 20
    x.iloc[800, 2] = 28.9
    alarms = detector.alarms(x)
    alarms = alarms[alarms.reason.str.startswith("level")]
    assert alarms.start.tolist() == [400, 600, 800]
    assert alarms.reason.iloc[0] == "level 81, over the limit of 80"
    assert (detector.limits_.high["temp"], detector.limits_.low["flow"]) == (80, 29)


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"tmp": (0, 1)}, "the channels are"),
        ({"temp": 80}, "must be .low, high"),
        ({"temp": (80, 70)}, "must be under"),
        ([(0, 1)], "must be a dict"),
    ],
)
def test_bad_limits_are_refused(limits, message):
    with pytest.raises(ValueError, match=message):
        fit(plant(0, 200), limits=limits)


def another_regime(seed):
    return plant(seed, 1500).assign(temp=lambda x: x.temp + 10, pressure=hum(seed, 1500, 11.3))


def test_adapt_makes_a_regime_normal_and_keeps_the_rest(detector):
    before = detector.score_steps(another_regime(6))
    adapted = detector.adapt(another_regime(5))
    assert_array_equal(detector.score_steps(another_regime(6)), before)
    assert before.min() > 1
    assert adapted.alarms(another_regime(6)).empty
    x = plant(1)
    assert adapted.alarms(x).empty
    x.iloc[400:460, 0] += 100
    x.iloc[1000:1100, 1] = hum(0, 100, period=4.7)
    assert adapted.alarms(x).channel.tolist() == ["temp", "pressure"]


@pytest.mark.parametrize("fault", [lambda x: x + 50, lambda x: hum(0, len(x), period=9)])
def test_fit_predict_finds_the_anomalies_of_one_recording(fault):
    x = hum(0, 6000)
    x[2700:2760] = fault(x[2700:2760])
    rows = WordDetector(random_state=0).fit_predict(x).ilocs
    assert set(range(2710, 2750)) <= set(rows) <= set(range(2400, 3060))


def test_a_faulty_wave_is_one_alarm_with_its_hertz():
    steps = np.arange(80_000)
    detector = SoundDetector(WordDetector(random_state=0), rate=8000).fit([noise(0, 40_000)])
    knocks = 8 * np.sin(2 * np.pi * steps / 4) * np.exp(-(steps % 211) / 30)
    assert detector.alarms(noise(1, 80_000)).empty
    (alarm,) = detector.alarms(noise(1, 80_000) + knocks).itertuples()
    assert alarm.reason.startswith(f"louder than usual at {alarm.channel}")
    assert 1700 < int(alarm.channel.removesuffix(" Hz")) < 2300
    assert detector.alarms(noise(1, 80_000) / 2).reason.str[:7].tolist() == ["quieter"]
    adapted = detector.adapt(noise(2, 80_000) + knocks)
    assert adapted.alarms(noise(1, 80_000) + knocks).empty


def test_a_slow_vibration_under_the_bands_is_heard():
    detector = SoundDetector(WordDetector(random_state=0), rate=8000).fit([noise(0, 40_000)])
    x = noise(1, 80_000)
    x[40_000:60_000] += 3.5 * np.sin(2 * np.pi * 4 * np.arange(20_000) / 8000)
    (alarm,) = detector.alarms(x).itertuples()
    assert alarm.reason.startswith("louder than usual overall")


def test_silence_within_loud_running_is_an_alarm_of_its_own():
    detector = SoundDetector(WordDetector(random_state=0), rate=8000).fit([noise(0, 40_000)])
    x = 3 * noise(1, 80_000)
    x[40_000:48_000] = 0
    alarms = detector.alarms(x)
    (dead,) = alarms[alarms.reason.str.startswith("dead")].itertuples()
    assert 39_000 < dead.start < dead.stop < 49_000
    assert alarms.start.min() < 1000


@pytest.mark.parametrize("lost", [np.nan, -127])
def test_a_sensor_that_loses_most_readings_briefly_is_faulty(lost):
    normal, x = plant(0), plant(1)
    normal.iloc[[100, 900, 2000], 0] = -127
    x.iloc[np.flatnonzero(np.arange(4000) % 3)[1000:], 0] = lost
    (alarm,) = fit(normal).alarms(x).itertuples()
    assert (alarm.channel, alarm.reason[:13]) == ("temp", "often missing")
    assert 1500 < alarm.start < 1560


def test_the_week_is_that_of_the_training_zone(tmp_path):
    times = pd.date_range("2024-05-06", periods=96 * 42, freq="15min", tz="Europe/Berlin")
    is_shift = (times.day_of_week < 5) & (times.hour >= 8) & (times.hour < 18)
    x = pd.DataFrame({"load": np.where(is_shift, 50, 10) + noise(0, len(times))}, times)
    save_model(fit(x[: 96 * 35]), tmp_path / "model.npz")
    detector, later = load_model(tmp_path / "model.npz"), x[96 * 35 :].tz_convert("UTC")
    assert detector.alarms(later).empty
    assert detector.stream().push(later).empty
    assert not detector.alarms(later.shift(4, "h")).empty
    with pytest.warns(UserWarning, match="no dates"):
        detector.alarms(later.reset_index(drop=True))


def test_a_cycle_of_nearly_a_week_is_no_calendar():
    steps = np.arange(15_000)
    times = pd.date_range("2025-01-06", periods=len(steps), freq="10min")
    x = pd.DataFrame({"tank": 100 - steps % 990 / 12 + noise(0, len(steps), 0, 0.05)}, times)
    assert fit(x[:4032]).alarms(x[4032:]).empty


def test_a_lone_channel_may_not_stay_where_it_only_passed_by():
    defrosts = 20 * (np.arange(6000) % 500 < 15)
    x = noise(1, 6000, -19, 0.3) + defrosts
    x[3100:3400] += 10
    alarms = fit(noise(0, 6000, -19, 0.3) + defrosts).alarms(x)
    assert len(alarms) == len(overlapping(alarms, 3100, 3400)) > 0


def test_a_late_click_does_not_rename_a_long_whistle():
    detector = SoundDetector(WordDetector(random_state=0), rate=8000).fit([noise(0, 40_000)])
    x = noise(1, 80_000) + 2 * np.sin(np.arange(80_000) * np.pi / 2)
    x[60_000:60_300] = 0
    assert detector.alarms(x).reason[0].startswith("louder than usual at")


@pytest.mark.parametrize(
    ("zone", "spelling", "first", "later", "options"),
    [
        ("Europe/Berlin", "%FT%T%z", "2025-01-06", "2025-04-07", ""),
        ("Europe/Berlin", "%F %T %Z", "2025-01-06", "2025-04-07", "--resample 0.000555556"),
        ("Europe/London", "%FT%T%z", "2025-01-06", "2025-04-07", "--channel-column tag"),
        ("Europe/London", "%FT%T%z", "2025-06-02", "2025-11-03", ""),
        ("Africa/Lagos", "%FT%T%z", "2025-06-02", "2025-11-03", ""),
    ],
)
def test_the_week_follows_summer_time(run, monkeypatch, zone, spelling, first, later, options):
    def save(x):
        rows = pd.DataFrame({"time": x.index.tz_localize(zone).strftime(spelling)})
        rows = rows.assign(tag="power") if "tag" in options else rows
        rows.assign(value=x.power.to_numpy()).to_csv("a.csv", index=False)

    save(shifts(first, 4, 0))
    run(f"fit a.csv --model word-detector --out m.npz {options}")
    x = shifts(later, 1, 1)
    x.iloc[2 * 96 + 24 : 2 * 96 + 48, 0] -= 45
    save(x)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("a.csv").read_bytes())))
    for source in ("a.csv", "-"):
        alarms = pd.read_csv(io.StringIO(run(f"predict m.npz {source}").out))
        assert alarms.start_time[0][11:16] == "07:00"  # the week allows for an hour's delay


def test_utc_after_dates_without_a_zone_is_told_of_once(run, monkeypatch):
    shifts("2025-01-06", 4, 0).to_csv("a.csv", index_label="time")
    run("fit a.csv --model word-detector --out m.npz")
    shifts("2025-04-07", 1, 1).tz_localize("UTC").to_csv("a.csv", index_label="time")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("a.csv").read_bytes())))
    for source in ("a.csv", "-"):
        assert run(f"predict m.npz {source}").err.count("These times are in UTC") == 1


@pytest.mark.parametrize("factor", [2, 4])
def test_a_counter_that_is_held_between_readings_may_not_rise_faster(factor):
    def meter(seed, factor):
        rises = noise(seed, 500, 2, 0.07) * np.where(np.arange(500) < 250, 1, factor)
        return rises.cumsum().repeat(6)

    detector = fit(meter(0, 1))
    assert detector.alarms(meter(1, 1)).empty
    assert len(overlapping(detector.alarms(meter(1, factor)), 1500, 1600)) > 0
