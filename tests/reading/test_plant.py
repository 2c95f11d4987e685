"""The files of plants and clinics."""

import io
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from numpy.testing import assert_array_equal

from tsdiscrim import ReadingWarning, read_series
from tsdiscrim.reading.json_objects import json_cells
from tsdiscrim.reading.layout import Expected, Layout
from tsdiscrim.reading.live_rows import LiveRows
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.quantities import is_value
from tsdiscrim.reading.series_file import read_file
from tsdiscrim.support.question import Question

PLANT = Path(__file__).parent / "inputs" / "plant"
pytestmark = [
    pytest.mark.filterwarnings("ignore::tsdiscrim.ReadingWarning"),
    pytest.mark.usefixtures("run"),
]


@pytest.mark.parametrize("name", ["comment_says_data.wav", "big_endian_unfinished.wav"])
def test_an_unfinished_wave_has_its_samples(name):
    tone = np.frombuffer((PLANT / "stale_size.wav").read_bytes()[44:], "<i2") / 2**15
    assert_array_equal(read_series(PLANT / name)[0][0][0], tone)


def test_samples_beyond_a_stale_size_are_not_dropped():
    with pytest.raises(ValueError, match="1000 samples, but 14000 more bytes"):
        read_series(PLANT / "stale_size.wav")


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_24", "FLOAT", "IMA_ADPCM", "ULAW", "GSM610"])
@pytest.mark.parametrize("ending", [b"", b"LIST\4\0\0\0INFO", b"ID3" + b"\3" * 90, bytes(300)])
def test_what_follows_a_whole_wave_is_no_obstacle(subtype, ending):
    soundfile.write("a.wav", np.sin(np.arange(1001)) / 2, 8000, subtype)
    expected = soundfile.read("a.wav", frames=1001)[0]
    Path("a.wav").write_bytes(Path("a.wav").read_bytes() + ending)
    assert_array_equal(read_series("a.wav")[0][0][0][:1001], expected)


def test_values_must_fit_their_sensors():
    with pytest.raises(ValueError, match="3 values, for 2 sensors"):
        read_series(PLANT / "three_values_two_sensors.json")


def values_of(path, **options):
    return np.asarray(read_series(path, **options)[0][0])


@pytest.mark.parametrize("options", [{}, {"keep_columns": "running"}])
def test_true_and_false_are_one_and_zero(options):
    frame = pd.read_csv(PLANT / "bool_channel.csv", index_col=0)
    assert_array_equal(values_of(PLANT / "bool_channel.csv", **options), frame.to_numpy(float).T)


def test_units_and_apostrophes_are_taken_off():
    assert values_of(PLANT / "units.csv")[0, :2].tolist() == [50.1, 52.5]
    assert values_of(PLANT / "apostrophe.csv")[0, 14] == -1.2


def write_log(name, *columns, separator=",", header=True):
    times = pd.date_range("2024", periods=len(columns[0]), freq="min")
    frame = pd.DataFrame(dict(zip(["time", "load", "flow"], [times, *columns], strict=False)))
    frame.to_csv(name, sep=separator, index=False, header=header)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("n_rows", [5, 100])
@pytest.mark.parametrize(("separator", "mark"), [",.", ";,", "\t."])
@pytest.mark.parametrize("unit", [" °C", "%", " m3/h", "kW"])
def test_a_dashboards_cells_are_read_however_they_are_saved(header, n_rows, separator, mark, unit):
    load, flow = np.arange(n_rows) % 7 - 2.5, np.arange(n_rows) % 3 // 2
    cells = [f"{value}{unit}".replace(".", mark) for value in load]
    write_log("a.csv", cells, np.where(flow, "ON", "off"), separator=separator, header=header)
    assert_array_equal(values_of("a.csv"), [load, flow])


@pytest.mark.parametrize(
    ("usual", "odd", "message"),
    [
        ("950 W", "1.2 kW", "line 72, column 'load': '1.2 kW' is not in 'W'"),
        ("950 W", "12", "line 72.*'12' is not in 'W'"),
        ("950", "1.2 kW", "line 72.*'1.2 kW' is not a finite number$"),
        ("21.5", "OFF", "line 72.*--missing OFF"),
        ("ON", "unavailable", "line 72.*--missing unavailable"),
    ],
)
def test_a_cell_unlike_its_column_is_named(usual, odd, message):
    write_log("a.csv", [usual] * 70 + [odd] + [usual] * 9)
    with pytest.raises(ValueError, match=message):
        read_series("a.csv")


def test_a_model_refuses_another_unit(run):
    run(f"fit {PLANT}/units.csv --model word-detector --out m.npz")
    Path("new.csv").write_text(
        (PLANT / "units.csv").read_text("utf-8").replace("°C", "°F"), "utf-8"
    )
    assert "is in '°F' here, but was in '°C'" in run("predict m.npz new.csv", 1).err


def test_units_with_digits_are_part_of_the_header():
    X, _ = read_series(PLANT / "toa5_units.dat")
    assert (X.channels, X.shape[2]) == (["Batt_V", "AirTemp_C", "RH"], 300)


@pytest.mark.parametrize("as_list", [False, True])
def test_json_lines_are_a_table(as_list):
    rows = [
        {"ts": 1_700_000_000 + n, "acc": {"x": n * n % 7 / 4, "y": None}, "door": n % 3 == 0}
        for n in range(100)
    ]
    rows[80] = {"door": False, "late": 2.5, **rows[80]}
    lines = "\n".join(map(json.dumps, rows)) + '\n{"ts": 17'
    Path("a.json").write_text(json.dumps(rows, indent=1) if as_list else lines)
    (x,), _ = read_series("a.json")
    assert (x.channels, x.rate) == (["acc.x", "acc.y", "door", "late"], 1)
    assert_array_equal(x.values[:, [80, 81]], [[0.5, 0.5], [np.nan] * 2, [0, 1], [2.5, np.nan]])


def test_a_json_line_may_be_a_series():
    rows = [{"label": 'a, "b"', "values": [1, 2, 3, 4, 5]}, {"label": "c", "values": [4, 3, 2, 1]}]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    X, y = read_series("a.jsonl")
    assert (X.lengths.tolist(), y.tolist()) == ([5, 4], ['a, "b"', "c"])


FLAWS = {
    "none": lambda lines: lines,
    "a torn last line": lambda lines: [*lines[:-1], lines[-1][:12]],
    "a gap": lambda lines: lines[:9] + lines[30:],
    "an empty line": lambda lines: [*lines[:20], "", *lines[20:]],
    "a second header": lambda lines: [*lines[:20], lines[0], *lines[20:]],
    "newest first": lambda lines: [lines[0], *lines[:0:-1]],
    "a title": lambda lines: ["Logger 7", *lines],
    "other separators": lambda lines: [line.replace(",", ";") for line in lines],
    "no labels": lambda lines: [lines[0], *(line.rpartition(",")[0] + "," for line in lines[1:])],
    "a word": lambda lines: [*lines[:5], lines[5].replace(",", ",x", 1), *lines[6:]],
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_small_files_read_together_as_they_do_alone(monkeypatch, flaw):
    Path("logs").mkdir()
    for number in range(12):
        rng = np.random.default_rng(number)
        log = pd.DataFrame({"time": pd.date_range("2024", periods=70, freq="s")})
        log = log.assign(
            x=rng.normal(size=70).round(2), label=np.sort(rng.integers(2, size=70)) + number
        )
        lines = log.to_csv(index=False).splitlines()
        Path(f"logs/{number}.csv").write_text(
            "\n".join(FLAWS[flaw](lines) if number == 5 else lines)
        )

    def outcome():
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                X, y = read_series("logs")
            except ValueError as error:
                return str(error)
        series = [(x.to_frame().to_csv(), x.gaps.tolist(), x.rate) for x in X]
        return series, list(map(list, y)), [str(note.message) for note in caught]

    together = outcome()
    monkeypatch.setattr("tsdiscrim.reading.folder.parse_alike", lambda *_: {})
    assert together == outcome()


def test_a_model_refuses_another_unit_in_the_header(run):
    run(f"fit {PLANT}/toa5_2400.dat --model word-detector --out m.npz")
    Path("new.dat").write_text((PLANT / "toa5_2400.dat").read_text().replace("Deg C", "Deg F"))
    assert "is in 'Deg F' here" in run("predict m.npz new.dat", 1).err


def test_a_resampled_state_stays_from_zero_to_one():
    write_log("a.csv", np.where(np.arange(300) // 50 % 2, "ON", "OFF"))
    values = values_of("a.csv", resample=1 / 300)
    assert (values.min(), values.max()) == pytest.approx((0, 1))
    assert np.count_nonzero(values.round(9) % 1) <= 2 * 5  # only at the switches


@pytest.mark.parametrize("unit", ["", " rpm"])
@pytest.mark.parametrize(("separator", "mark"), [";,", ",."])
def test_thousands_are_not_taken_for_ones(unit, separator, mark):
    cells = [f"{1000 + n % 9 - 4:,}{unit}".replace(",", mark) for n in range(100)]
    write_log("a.csv", cells, separator=separator)
    with pytest.raises(ValueError, match=r"line 6.*thousands separator"):
        read_series("a.csv")
    with pytest.raises(ValueError, match="thousands separator"):
        read_series("a.csv", decimal=mark)


def test_a_marker_is_found_among_32_bit_floats():
    np.save("a.npy", np.array([1, -999.9, 2], np.float32))
    assert np.isnan(values_of("a.npy", missing=-999.9)).tolist() == [[False, True, False]]


def test_a_few_files_with_labels_leave_the_others_their_subfolders():
    for number, top in enumerate("aabb"):
        Path("logs", top).mkdir(parents=True, exist_ok=True)
        log = pd.DataFrame({"x": np.sin(np.arange(30) * (number + 1))})
        (log if number else log.assign(label=top)).to_csv(f"logs/{top}/{number}.csv", index=False)
    assert read_series("logs")[1].tolist() == list("aabb")


@pytest.mark.parametrize("dummy", ["1899-12-30 ", "1900-01-01T", "12/30/1899 ", None])
def test_a_time_of_day_loses_its_dummy_date(dummy):
    times = pd.date_range("2024-03-14 23:00", periods=200, freq="min")
    log = pd.DataFrame({"date": times.normalize(), "x": np.sin(np.arange(200))})
    if dummy:
        log.assign(time=times.strftime(f"{dummy}%H:%M:%S")).to_csv("a", index=False)
    else:
        log["time"] = pd.to_datetime(times.strftime("%H:%M"), format="%H:%M")
        log.to_parquet("a.parquet")
    assert_array_equal(read_series("a" if dummy else "a.parquet")[0][0].times, times)


def test_a_repeated_name_leaves_the_others_theirs():
    values = np.random.default_rng(0).normal(size=(50, 4)).round(3)
    for name, order in (("a", [0, 1, 2, 3]), ("b", [2, 1, 0, 3])):
        Path("logs").mkdir(exist_ok=True)
        log = pd.DataFrame(values, columns=["F7", "C3", "T8", "T8"]).iloc[:, order]
        log.to_csv(f"logs/{name}.csv", index_label="time")
    X, _ = read_series("logs")
    assert X.channels == ["F7", "C3", "T8", "T8 #2"]
    assert_array_equal(X[0], X[1])


def test_a_spreadsheets_serial_days_are_dates_or_get_a_question():
    times = pd.date_range("2024-03-14 23:00", periods=200, freq="min")
    days = (times - pd.Timestamp("1899-12-30")) / pd.Timedelta("1D")
    log = pd.DataFrame({"date": days.astype(int), "time": times.time, "x": np.sin(np.arange(200))})
    log.to_csv("a.csv", index=False)
    assert_array_equal(read_series("a.csv")[0][0].times, times)
    tags = pd.DataFrame({"time": days.repeat(3), "tag": [*"abc"] * 200, "value": log.x.repeat(3)})
    tags.to_csv("a.csv", index=False)
    with pytest.raises(ValueError, match="may count days"):
        read_series("a.csv", channel_column="tag")


@pytest.mark.parametrize("spelling", ["%H%M%S", "%H%M", "%H.%M", "%H%M%S.00"])
def test_a_date_is_joined_to_digits_within_one_hour(spelling):
    first = pd.date_range("2024-03-11 10:20", periods=30, freq="min")
    times = first.append(first + pd.Timedelta("23h 40min"))
    log = {"Date": times.date, "Time": times.strftime(spelling), "x": np.sin(np.arange(60))}
    pd.DataFrame(log).to_csv("a.csv", index=False)
    assert_array_equal(read_series("a.csv")[0][0].times, times)


def test_a_heading_may_be_a_states_word():
    Path("a.csv").write_text("time,a,open\n" + "".join(f"{n},{np.sin(n)},ON\n" for n in range(40)))
    assert read_series("a.csv")[0].channels == ["a", "open"]


@pytest.mark.parametrize("jitter", [0, 0.4])
@pytest.mark.parametrize("rate", [0.1, 0.5, 1.5])
def test_resampling_keeps_a_slow_sensor_and_adds_no_peak(rate, jitter):
    steps = np.arange(600)
    times = steps + np.random.default_rng(0).uniform(-jitter, jitter, 600)
    log = {"time (s)": times, "p": steps // 70 % 2 * 90, "c": np.where(steps % 10 == 3, 20, np.nan)}
    pd.DataFrame(log).to_csv("a.csv", index=False)
    pressure, temperature = values_of("a.csv", resample=rate)
    assert (pressure.min(), pressure.max()) == (0, 90)
    assert np.count_nonzero(np.isclose(temperature, 20)) >= 59


def test_a_null_object_is_a_missing_value_of_its_keys():
    rows = [{"acc": None if n == 5 else {"x": np.sin(n), "y": np.cos(n)}} for n in range(40)]
    lines = (json.dumps({"time": n, **row}) for n, row in enumerate(rows))
    Path("a.jsonl").write_text("\n".join(lines))
    assert np.argwhere(np.isnan(values_of("a.jsonl"))).tolist() == [[0, 5], [1, 5]]


def test_a_rising_temperature_is_no_second_clock():
    heat = 20 + np.arange(300) % 100 / 2 + np.random.default_rng(0).normal(0, 0.05, 300).round(1)
    times = pd.date_range("2024-03-14", periods=300, freq="min")
    pd.DataFrame({"Time": times, "P": np.sin(heat), "T": heat}).to_csv("a.csv", index=False)
    with pytest.raises(ValueError, match="--keep-column T"):
        read_series("a.csv")


@pytest.mark.parametrize(
    ("heading", "spelling"),
    [("Date", "%d%m%y"), ("Date", "%d.%m"), ("Day", "%d %b"), ("Date", "%F")],
)
def test_dates_that_cannot_be_joined_are_not_dropped(heading, spelling):
    times = pd.date_range("2024-03-14", periods=60, freq="h")
    log = pd.DataFrame(
        {heading: times.strftime(spelling), "Time": times.time, "x": np.sin(range(60))}
    )
    if spelling == "%F":
        log.iloc[5, 0] = ""
    log.to_csv("a.csv", index=False)
    with pytest.raises(ValueError, match=r"cannot be joined|line 7 has no date"):
        read_series("a.csv")


def test_a_heading_may_say_minutes_and_seconds():
    times = pd.date_range("0:00", periods=600, freq="s").strftime("%M:%S")
    pd.DataFrame({"Time (mm:ss)": times, "x": np.sin(np.arange(600))}).to_csv("a.csv", index=False)
    assert read_series("a.csv")[0].rate == 1
    pd.read_csv("a.csv").set_axis(["Elapsed time", "x"], axis=1).to_csv("a.csv", index=False)
    with pytest.raises(ValueError, match="--time-format %M:%S"):
        read_series("a.csv")


@pytest.mark.parametrize("form", ["{:.2E} mbar", "{:.5f} 1/min", "{:.5f} m3/h"])
def test_any_spelling_of_a_number_may_have_a_unit(form):
    values = 0.005 + np.arange(40) * 7 % 11 / 1e5
    write_log("a.csv", list(map(form.format, values)))
    assert values_of("a.csv")[0] == pytest.approx(values)


def test_a_second_value_is_no_unit():
    write_log("a.csv", [f"{n * 7 % 11}m30s" for n in range(40)])
    with pytest.raises(ValueError, match="m30s"):
        read_series("a.csv", labelled=False)


def test_messages_of_one_time_make_one_row():
    messages = ({"time": n, key: np.sin(n)} for n in range(40) for key in ("heat", "load", "flow"))
    Path("a.jsonl").write_text("\n".join(map(json.dumps, messages)))
    np.testing.assert_allclose(values_of("a.jsonl"), [np.sin(np.arange(40))] * 3)


def test_stamps_with_offsets_keep_their_summer_time_for_the_week():
    times = pd.date_range("2024-03-30", periods=72, freq="h", tz="Europe/Berlin")
    pd.DataFrame({"time": times, "x": np.sin(np.arange(72))}).to_csv("a.csv", index=False)
    stamps = read_series("a.csv")[0][0].clock.stamps
    assert_array_equal(stamps.local_dates(stamps.zone) // 3600 % 24, times.hour)


def test_messages_of_one_time_make_one_row_also_beside_a_null_object():
    objects = []
    for n in range(30):
        objects += [{"time": n, "a": None if n == 5 else {"x": n % 4}}, {"time": n, "b": n % 3}]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, objects)))
    X, _ = read_series("a.jsonl", keep_columns=["a.x", "b"])
    assert X.shape == (1, 2, 30)
    assert np.argwhere(np.isnan(X[0])).tolist() == [[0, 5]]


@pytest.mark.parametrize("key", ["ts", "t", "created_at"])
def test_messages_of_one_time_are_joined_whatever_their_clock_is_called(key):
    times = pd.date_range("2024-03-14", periods=40, freq="min").astype(str).repeat(2)
    objects = [{key: time, "seq": n, "ab"[n % 2]: np.sin(n)} for n, time in enumerate(times)]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, objects)))
    assert_array_equal(read_series("a.jsonl")[0][0], np.sin(range(80)).reshape(40, 2).T)


@pytest.mark.parametrize(("rate", "jitter"), [(1 / 6, 0), (1 / 6, 0.3), (0.3, 0), (2, 0)])
def test_resampling_does_not_mix_a_slow_sensors_readings(rate, jitter):
    rng = np.random.default_rng(0)
    steps, cuffs = np.arange(600), rng.integers(100, 180, 600)
    log = {"time (s)": steps + rng.uniform(-jitter, jitter, 600), "hr": rng.normal(size=600)}
    pd.DataFrame(log | {"bp": np.where(steps % 12 == 3, cuffs, np.nan)}).to_csv(
        "a.csv", index=False
    )
    pressures = values_of("a.csv", resample=rate)[1]
    assert set(pressures[~np.isnan(pressures)]) == set(cuffs[3::12])


def test_an_unknown_state_is_not_advised_to_be_missing():
    table = pd.DataFrame({"time": range(60), "valve": ["Open"] * 40 + ["Close"] * 20})
    table.to_csv("a.csv", index=False)
    with pytest.raises(ValueError, match="If it is the other state"):
        read_series("a.csv")


@pytest.mark.parametrize("rate", [1, 0.78, 5])
def test_resampling_keeps_held_values_and_shows_a_pulse(rate):
    steps = np.arange(2000)
    log = {"time (s)": steps / 2, "pump": steps // 201 % 2, "set": np.sin(steps // 50)}
    pd.DataFrame(log | {"trip": (steps == 777) * 1}).to_csv("a.csv", index=False)
    pump, set_point, trip = values_of("a.csv", resample=rate)
    assert (set(pump), set(set_point)) == ({0, 1}, set(log["set"]))
    assert trip.max() > 0.1


def test_a_reading_out_of_range_may_be_stated_as_missing():
    pd.DataFrame({"time": range(60), "c": [*np.sin(range(59)), "<0.5"]}).to_csv(
        "a.csv", index=False
    )
    with pytest.raises(ValueError, match=r"Say --missing '<0\.5'"):
        read_series("a.csv")


def test_a_run_of_labels_that_resampling_loses_is_told_of():
    steps = np.arange(600)
    labels = np.where((steps >= 302) & (steps < 305), "fault", "ok")
    pd.DataFrame({"time (s)": steps, "a": np.sin(steps), "label": labels}).to_csv(
        "a.csv", index=False
    )
    with pytest.warns(UserWarning, match="lost in resampling; .*'fault'"):
        read_series("a.csv", resample=0.1)


def test_items_that_are_numbered_by_their_port_keep_their_channels():
    items = [[{"port": n, "temp": n + np.sin(row)} for n in (1, 2)] for row in range(60)]
    lines = [json.dumps({"time": row, "s": items[row][row == 30 :]}) for row in range(60)]
    Path("a.jsonl").write_text("\n".join(lines))
    assert np.argwhere(np.isnan(read_series("a.jsonl")[0][0])).tolist() == [[0, 30]]


@pytest.mark.parametrize(
    "spell",
    [
        lambda number, value: {"addr": number, "temp": value},
        lambda number, value: {"device": number, "temp": value},
        lambda number, value: {"serialNumber": f"12190{number}", "temp": value},
        lambda number, value: {"inverter": number, "temp": value},
        lambda number, value: {"sensor": {"id": number}, "value": value},
        lambda number, value: {"code": {"text": "ab"[number]}, "valueQuantity": {"value": value}},
        lambda number, value: {"alias": number, "doubleValue": value},
        lambda number, value: [40_001 + number, value],
        lambda number, value: [f"probe {number}", value],
    ],
)
def test_a_sensor_that_drops_out_of_a_list_moves_no_other(tmp_path, spell):
    values = np.random.default_rng(0).normal(size=(40, 2)).round(3)
    values[20:30, 0] = np.nan
    lines = [
        {
            "time": step,
            "inverters": [spell(n, value) for n, value in enumerate(row) if value == value],
        }
        for step, row in enumerate(values)
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert_array_equal(read_series(tmp_path / "a.jsonl")[0][0], values.T)


def test_a_header_in_another_order_is_named(tmp_path):
    rows = [f"{step},{np.sin(step):.3f},{np.cos(step):.3f}" for step in range(200)]
    (tmp_path / "a.csv").write_text("\n".join(["time,a,b", *rows[:99], "time,b,a", *rows[99:]]))
    with pytest.raises(ValueError, match="line 101 is another header"):
        read_series(tmp_path / "a.csv")


def test_a_list_by_places_that_gets_shorter_is_told_of(tmp_path):
    values = np.random.default_rng(0).normal(size=(40, 2)).round(3).tolist()
    lines = [json.dumps({"time": n, "r": row[n == 30 :]}) for n, row in enumerate(values)]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    with pytest.warns(ReadingWarning, match="In line 31, the list 'r' is shorter"):
        read_series(tmp_path / "a.jsonl")
    with pytest.warns(ReadingWarning, match="In line 31, the list 'r' is shorter"):
        list(LiveRows(iter([lines]), FileOptions(), Expected(n_channels=2)))


def test_a_log_of_switches_gets_a_question(tmp_path):
    minutes = np.random.default_rng(0).integers(-2, 3, 60) + np.tile([20, 10], 30)
    times = pd.Timestamp("2024-03-14") + pd.to_timedelta(minutes.cumsum(), "min")
    table = pd.DataFrame({"time": times, "pump": ["ON", "OFF"] * 30})
    table.loc[59, "pump"] = "ON"  # as after a restart
    table.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(Question, match="logged on change") as asked:
        read_series(tmp_path / "a.csv")
    X, _ = read_series(tmp_path / "a.csv", **asked.value.answers[0])
    assert X.to_numpy().mean() == pytest.approx(1 / 3, abs=0.02)


def test_an_address_is_no_quantity():
    assert not is_value("01144A0CB2AA")


def test_straight_lines_between_the_changes_of_a_set_point_are_told_of(tmp_path):
    seconds = np.random.default_rng(0).integers(30, 200, 60).cumsum()
    table = pd.DataFrame({"time (s)": seconds, "set": [18, 22] * 30})
    table.to_csv(tmp_path / "a.csv", index=False)
    with pytest.warns(ReadingWarning, match="filled with straight lines"):
        read_series(tmp_path / "a.csv", resample=0.1)


def test_a_thousands_separator_is_named_before_a_unit(tmp_path):
    speeds = [f"{speed:.1f} rpm" for speed in np.random.default_rng(0).normal(900, 9, 99)]
    table = pd.DataFrame({"time": range(100), "speed": [*speeds, "1,003 rpm"]})
    table.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match="thousands separator"):
        read_series(tmp_path / "a.csv")


def test_an_item_is_not_named_by_its_status():
    items = [{"statusId": 5, "addr": 1}, {"statusId": 6, "addr": 2}]
    assert list(json_cells(json.dumps({"s": items}))) == ["s.1.statusId", "s.2.statusId"]


@pytest.mark.parametrize("n_rows", [50, 500])
def test_a_torn_row_in_mid_file_has_no_values(tmp_path, n_rows):
    values = np.random.default_rng(0).normal(60, 1, (n_rows, 3)).round(2)
    rows = [f"{step},{a},{b},{c}" for step, (a, b, c) in enumerate(values)]
    rows[30], rows[40] = "30,6", rows[40].rpartition(",")[0] + ","
    values[30], values[40, 2] = np.nan, np.nan
    (tmp_path / "a.csv").write_text("\n".join(["time,a,b,c", *rows]))
    with pytest.warns(ReadingWarning, match="Line 32 has too few cells"):
        assert_array_equal(read_series(tmp_path / "a.csv")[0][0], values.T)


def test_numbered_items_that_change_places_are_told_of(tmp_path):
    items = [{"tank": 1, "temp": 4.5}, {"tank": 2, "temp": 12.5}]
    lines = [json.dumps({"time": n, "data": items[:: -1 if n == 30 else 1]}) for n in range(40)]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    with pytest.warns(ReadingWarning, match="line 31, the items of 'data' seem to have changed"):
        read_series(tmp_path / "a.jsonl")


def test_a_state_with_a_cell_for_each_switch_is_held_in_later_files_and_live():
    table = pd.DataFrame({"time": range(99), "a": np.random.default_rng(0).normal(size=99)})
    table.assign(trip=pd.Series({20: "ON", 60: "OFF"})).to_csv("a.csv", index=False)
    with pytest.warns(ReadingWarning, match="'trip' have a value only where they switch"):
        trained = read_file("a.csv", FileOptions())
    assert_array_equal(trained.X[0].values[1], np.repeat([np.nan, 1, 0], [20, 40, 39]))

    table.assign(trip=pd.Series({0: "ON", 70: "ERR", 80: "ON"})).to_csv("b.csv", index=False)
    layout = Layout.from_json(json.loads(json.dumps(trained.layout.to_json())))
    expected = Expected(names=["a", "trip"], n_channels=2, layout=layout)
    later = read_file("b.csv", FileOptions(missing=("ERR",)), expected).X[0].values
    assert_array_equal(later[1], np.repeat([1, np.nan, 1], [70, 10, 19]))
    rows = LiveRows(iter([Path("b.csv").read_text().splitlines()]), FileOptions(), expected)
    assert_array_equal(np.hstack([part.values for part in rows]), later)


def test_a_held_state_ends_with_its_recording():
    table = pd.DataFrame({"id": np.repeat([1, 2], 50), "time": [*range(50)] * 2})
    table = table.assign(a=np.sin(range(100)), trip=pd.Series({0: 0, 20: 1, 60: 0}))
    table.to_csv("a.csv", index=False)
    X, _ = read_series("a.csv", id_column="id", time_column="time")
    assert_array_equal(X.to_numpy()[:, 1].ravel(), np.repeat([0, 1, np.nan, 0], [20, 30, 10, 40]))


def test_a_log_of_the_switches_of_several_states_gets_a_question(tmp_path):
    seconds = np.random.default_rng(0).integers(30, 200, 60).cumsum()
    table = pd.DataFrame({"time (s)": seconds, "p": [0, 1, 1, 0] * 15, "q": [0, 0, 1, 1] * 15})
    table.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(Question, match="Each can be held"):
        read_series(tmp_path / "a.csv")


def test_a_folder_whose_first_log_of_switches_is_short_gets_the_question():
    Path("logs").mkdir()
    for name, n_rows in (("a", 6), ("b", 60)):
        seconds = np.random.default_rng(0).integers(30, 200, n_rows).cumsum()
        table = pd.DataFrame({"time (s)": seconds, "pump": np.arange(n_rows) % 2})
        table.to_csv(f"logs/{name}.csv", index=False)
    with pytest.raises(Question, match="Each can be held"):
        read_series("logs")


def test_a_folder_holds_a_state_that_only_a_later_file_has_sparsely():
    Path("logs").mkdir()
    table = pd.DataFrame({"time": range(99), "a": np.sin(range(99))})
    table.assign(trip="ON").to_csv("logs/1.csv", index=False)
    table.assign(trip=pd.Series({0: "ON", 60: "OFF"})).to_csv("logs/2.csv", index=False)
    assert read_file("logs", FileOptions()).layout.held == ("trip",)


@pytest.mark.parametrize(
    "item",
    [
        lambda code, value: {"code": {"coding": [{"code": code}]}, "quantity": {"value": value}},
        lambda code, value: {code: value},
    ],
)
@pytest.mark.parametrize("codes", [("8480-6", "8462-4"), ("271649006", "271650006")])
def test_items_keep_their_names_in_any_order(item, codes):
    items = [item(codes[0], 120.5), item(codes[1], 80.5)]
    lines = [json.dumps({"time": n, "part": items[:: -1 if n > 9 else 1]}) for n in range(40)]
    Path("a.jsonl").write_text("\n".join(lines))
    X, _ = read_series("a.jsonl")
    assert codes[0] in X.channels[0]
    assert X[0].to_numpy().tolist() == [[120.5] * 40, [80.5] * 40]


def test_lone_labels_go_to_their_nearest_steps():
    table = pd.DataFrame({"time (s)": range(100), "a": np.sin(range(100))})
    table.assign(label=pd.Series({12: "p", 48: "q", 70: "r"})).to_csv("a.csv", index=False)
    _, (y,) = read_series("a.csv", resample=0.2)
    assert {step: label for step, label in enumerate(y) if label} == {2: "p", 10: "q", 14: "r"}


def label_a_morning(table):
    times = pd.date_range("2024-03-14 08:00", periods=200, freq="min")
    pd.DataFrame({"time": times, "a": np.sin(range(200))}).to_csv("a.csv", index=False)
    Path("stops.csv").write_text(table)
    return np.flatnonzero(read_series("a.csv", label_file="stops.csv")[1][0] == "jam").tolist()


@pytest.mark.parametrize(
    "table",
    [
        "start,duration (min),label\n2024-03-14 09:00,30,jam",
        "start,duration,label\n2024-03-14 09:00,0:30:00,jam",
        "start (h),duration (s),label\n1,1800,jam",
    ],
)
def test_a_duration_may_have_a_unit_of_its_own(table):
    assert label_a_morning(table) == list(range(60, 90))


@pytest.mark.parametrize("duration", ["30", "0:30"])
def test_a_duration_beside_dates_needs_a_unit(duration):
    with pytest.raises(ValueError, match="name their unit"):
        label_a_morning(f"start,duration,label\n2024-03-14 09:00,{duration},jam")


@pytest.mark.parametrize(("heading", "cell"), [("stop", "09:30"), ("duration (min)", 30)])
def test_intervals_may_have_their_date_in_a_column(heading, cell):
    table = f"date,start,{heading},cause\n14.03.2024,9:00,{cell},jam"
    assert label_a_morning(table) == list(range(60, 90))


def test_an_offset_from_utc_is_no_channel():
    table = pd.DataFrame({"time": range(99), "UTC Offset": "+0200", "a": np.sin(range(99))})
    table.to_csv("a.csv", index=False)
    assert read_series("a.csv")[0].channels == ["a"]


def test_a_blood_pressure_is_no_tag():
    pressures = [f"{120 + n % 7}/80" for n in range(99)]
    table = pd.DataFrame({"time": range(99), "bp": pressures, "a": np.sin(range(99))})
    table.to_csv("a.csv", index=False)
    with pytest.raises(Question) as asked:
        read_series("a.csv")
    assert asked.value.answers == ({"ignore_columns": ("bp",)},)


def test_a_label_file_may_spell_its_dates_otherwise_than_stated():
    times = pd.date_range("2024-03-04 08:00", periods=200, freq="min").strftime("%d/%m/%Y %H:%M")
    pd.DataFrame({"time": times, "a": np.sin(range(200))}).to_csv("a.csv", index=False)
    Path("e.csv").write_text("start,stop,label\n2024-03-04 09:00,2024-03-04 09:30,jam")
    _, (y,) = read_series("a.csv", label_file="e.csv", time_format="%d/%m/%Y %H:%M")
    assert np.flatnonzero(y == "jam").tolist() == list(range(60, 90))


def test_a_bad_quality_ends_a_held_state():
    table = pd.DataFrame({"time": range(99), "a": np.sin(range(99))})
    table["pump"] = pd.Series({0: 1, 20: 0, 60: 1})
    table["pump.quality"] = pd.Series({0: "Good", 20: "Good", 40: "Bad", 60: "Good"})
    table.to_csv("a.csv", index=False)
    trained = read_file("a.csv", FileOptions())
    assert_array_equal(trained.X[0].values[1], np.repeat([1, 0, np.nan, 1], [20, 20, 20, 39]))
    expected = Expected(names=["a", "pump"], n_channels=2, layout=trained.layout)
    rows = LiveRows(iter([Path("a.csv").read_text().splitlines()]), FileOptions(), expected)
    assert_array_equal(np.hstack([part.values for part in rows]), trained.X[0])


@pytest.mark.parametrize(
    "table",
    [
        "Start Time,End Time,Reason\n2024-03-14 09:00,2024-03-14 09:30,jam",
        "Start Date,End Date,Reason\n2024-03-14 09:00,2024-03-14 09:30,jam",
        "StartTime,DurationMinutes,Reason\n2024-03-14 09:00,30,jam",
        "Start Date,Start Time,End Date,End Time,Reason\n2024-03-14,09:00,2024-03-14,09:30,jam",
    ],
)
def test_a_downtime_log_may_be_headed_in_words(table):
    assert label_a_morning(table) == list(range(60, 90))


@pytest.mark.parametrize("times", ["0900,0930", "9.00,9.30"])
def test_times_without_a_colon_beside_dates_are_not_taken_for_seconds(times):
    with pytest.raises(ValueError, match="may be a time of day, or seconds"):
        label_a_morning(f"Date,Start,End,Reason\n2024-03-14,{times},jam")


def test_intervals_may_name_their_recording_as_its_table_does():
    table = pd.DataFrame({"Line": np.repeat(["L1", "L2"], 50), "time": [*range(50)] * 2})
    table.assign(a=np.sin(range(100))).to_csv("a.csv", index=False)
    Path("e.csv").write_text("Line,start,stop,reason\nL2,5,9,jam\nL1,0,2,jam")
    _, y = read_series("a.csv", id_column="Line", time_column="time", label_file="e.csv")
    assert [np.flatnonzero(steps == "jam").tolist() for steps in y] == [[0, 1], [5, 6, 7, 8]]


@pytest.mark.parametrize("name", ["b.csv", "b.jsonl"])
def test_a_word_for_no_value_ends_a_held_state(name):
    table = pd.DataFrame({"time": range(99), "a": np.sin(range(99))})
    table.assign(pump=pd.Series({0: 1, 60: 0})).to_csv("a.csv", index=False, na_rep="NaN")
    trained = read_file("a.csv", FileOptions())
    expected = Expected(names=["a", "pump"], n_channels=2, layout=trained.layout)
    table.assign(pump=pd.Series({0: "1", 40: "N/A", 60: "1"})).to_csv("b.csv", index=False)
    cells = {0: {"pump": 1}, 40: {"pump": None}, 60: {"pump": 1}}
    objects = (row | cells.get(row["time"], {}) for row in table.to_dict("records"))
    Path("b.jsonl").write_text("\n".join(map(json.dumps, objects)))
    later = read_file(name, FileOptions(), expected).X[0].values
    assert_array_equal(later[1], np.repeat([1, np.nan, 1], [40, 20, 39]))
    rows = LiveRows(iter([Path(name).read_text().splitlines()]), FileOptions(), expected)
    assert_array_equal(np.hstack([part.values for part in rows]), later)


@pytest.mark.parametrize("zeros", ["", "000"])
def test_intervals_may_count_from_1970(zeros):
    times = pd.date_range("2024-03-14 08:00", periods=200, freq="min", tz="UTC")
    pd.DataFrame({"time": times, "a": np.sin(range(200))}).to_csv("a.csv", index=False)
    start, stop = (f"{times[row].timestamp():.0f}{zeros}" for row in (60, 90))
    Path("e.csv").write_text(f"start,stop,label\n{start},{stop},jam")
    _, (y,) = read_series("a.csv", label_file="e.csv")
    assert np.flatnonzero(y == "jam").tolist() == list(range(60, 90))


@pytest.mark.parametrize("is_known", [False, True])
def test_a_second_machine_in_a_later_log_is_noticed(run, monkeypatch, is_known):
    warnings.simplefilter("always")
    table = pd.DataFrame({"time": range(300), "a": np.random.default_rng(0).normal(size=300)})
    (table.assign(device="boiler") if is_known else table).to_csv("a.csv", index=False)
    run(f"fit a.csv {'--ignore-column device' * is_known} --model word-detector --out m.npz")
    devices = np.where(table.time == 200, "garage", "boiler")
    table.assign(device=devices).to_csv("b.csv", index=False)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path("b.csv").read_bytes())))
    for source in ("b.csv", "-"):
        assert "'garage'" in run(f"predict m.npz {source}", int(not is_known)).err
    assert "'garage'" not in run("predict m.npz b.csv --ignore-column device").err


def test_headings_of_two_words_are_not_split():
    with pytest.raises(ValueError, match="needs a header with file, or with start and stop"):
        label_a_morning("Start Epoch,End Epoch,label\n1,2,jam")


def test_other_words_for_two_states_get_advice():
    table = pd.DataFrame({"time": range(99), "a": np.sin(range(99))})
    table.assign(pump=np.where(table.time < 50, "Running", "Stopped")).to_csv("a.csv", index=False)
    with pytest.raises(Question, match="if spelt as ON and OFF"):
        read_series("a.csv")


@pytest.mark.parametrize("cells", [{0: "OFF"}, {0: "OFF", 50: "ON"}, {0: 0, 50: 1}])
def test_an_opening_state_is_held_in_a_file_and_live(cells):
    table = pd.DataFrame({"time": range(99), "a": np.sin(range(99)), "Trip": cells[0]})
    table.to_csv("a.csv", index=False)
    layout = read_file("a.csv", FileOptions()).layout
    expected = Expected(names=["a", "Trip"], n_channels=2, layout=layout)
    table.assign(Trip=pd.Series(cells)).to_csv("b.csv", index=False)
    with pytest.warns(ReadingWarning, match="'Trip' have a value only where"):
        later = read_file("b.csv", FileOptions(), expected).X[0].values
    assert_array_equal(later[1], np.repeat([0, len(cells) - 1], [50, 49]))
    rows = LiveRows(iter([Path("b.csv").read_text().splitlines()]), FileOptions(), expected)
    with pytest.warns(ReadingWarning, match="first value of 'Trip' is held until its second"):
        assert_array_equal(np.hstack([part.values for part in rows]), later)


def test_a_german_spreadsheets_states_and_zones():
    states = ["WAHR"] * 30 + ["FALSCH"] * 30
    rows = [f"14.03.2024 08:{n:02}:00 MEZ;{n * n % 7},5;{states[n]}" for n in range(60)]
    Path("a.csv").write_text("\n".join(["Zeit;a;Pumpe", *rows]))
    (x,), _ = read_series("a.csv")
    assert x.times[0] == pd.Timestamp("2024-03-14 07:00Z")
    assert x.values[1].tolist() == [1] * 30 + [0] * 30


def test_a_null_ends_a_state_in_training_too():
    cells = {0: {"pump": False}, 20: {"pump": True}, 40: {"pump": None}, 60: {"pump": False}}
    objects = ({"time": n, "a": np.sin(n)} | cells.get(n, {}) for n in range(99))
    Path("a.jsonl").write_text("\n".join(map(json.dumps, objects)))
    (x,), _ = read_series("a.jsonl")
    assert_array_equal(x.values[1], np.repeat([0, 1, np.nan, 0], [20, 20, 20, 39]))
