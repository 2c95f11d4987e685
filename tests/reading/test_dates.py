"""In any common spelling, a clock is read exactly or gets a question."""

import io
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tsdiscrim import (
    InputWarning,
    ReadingWarning,
    Recording,
    Recordings,
    SlidingClassifier,
    WordDetector,
    WordRidge,
    read_series,
)
from tsdiscrim.reading.layout import Expected, Layout
from tsdiscrim.reading.live_rows import LiveRows
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.series_file import read_file
from tsdiscrim.support.question import Question

PLANT = Path(__file__).parent / "inputs" / "plant"
pytestmark = pytest.mark.filterwarnings("ignore::tsdiscrim.ReadingWarning")

DATES = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%y-%m-%d", "%y/%m/%d"),
    *("%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%d/%m/%y", "%d.%m.%y", "%-d/%-m/%Y", "%-d.%-m.%Y"),
    *("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%-m/%-d/%Y", "%-m/%-d/%y"),
    *("%d-%b-%Y", "%d-%b-%y", "%-d %b %Y", "%-d %B %Y", "%B %-d, %Y", "%a %b %d %Y"),
]
TIMES = ["%H:%M:%S", "%H:%M", "%-H:%M", "%-I:%M:%S %p", "%I:%M %p", "%H:%M:%S.%f", "%H.%M.%S"]
SPELLINGS = st.one_of(
    st.tuples(st.sampled_from(DATES), st.sampled_from(" ;"), st.sampled_from(TIMES[:-1])).map(
        "".join
    ),
    st.sampled_from(
        ["%Y%m%d%H%M%S", "%Y%m%d%H%M", "%Y%m%dT%H%M%S", "%Y%m%d;%H:%M", "%Y-%m-%dT%H:%M:%S"]
    ),
    st.sampled_from(["%d/%m/%Y;%H.%M.%S", "%Y-%m-%d_%H-%M-%S", "%a %b %d %H:%M:%S %Y"]),
)


def write(path, times, spelling):
    header = "date;time;load" if ";" in spelling else "time;load"
    rows = (f"{time.strftime(spelling)};{np.sin(row):.3f}" for row, time in enumerate(times))
    Path(path).write_text("\n".join([header, *rows, ""]))


def times_in(path, **options):
    return read_series(path, **options)[0][0].times


def readings_of(path):
    """Return the clock, or those that the answers to its question give."""
    try:
        return [times_in(path)]
    except Question as question:
        return [times_in(path, **answer) for answer in question.answers]


@pytest.mark.skipif(sys.platform == "win32", reason="its strftime cannot leave out zeros")
@settings(max_examples=10 * settings().max_examples)
@given(
    start=st.dates(pd.Timestamp(1985, 1, 1).date(), pd.Timestamp(2030, 1, 1).date()),
    hour=st.integers(0, 23),
    step=st.sampled_from(["min", "15min", "h", "6h", "D", "B", "W", "MS"]),
    length=st.integers(4, 200),
    lost=st.tuples(st.integers(2, 100), st.integers(0, 50)),
    spelling=SPELLINGS,
    day=st.sampled_from([None, *DATES, "%Y%m%d"]),
    is_newest_first=st.booleans(),
)
def test_a_clock_is_read_exactly_or_gets_a_question(
    tmp_path_factory, start, hour, step, length, lost, spelling, day, is_newest_first
):
    is_daily = day is not None and step in ("D", "B", "W", "MS")
    first = pd.Timestamp(start) + pd.Timedelta(hours=0 if is_daily else hour)
    times = pd.date_range(first, periods=length + lost[1], freq=step)
    times = times.delete(slice(min(lost[0], length - 1), min(lost[0], length - 1) + lost[1]))
    path = tmp_path_factory.mktemp("dates") / "a.csv"
    write(path, times[::-1] if is_newest_first else times, day if is_daily else spelling)
    assert times.tolist() in [reading.tolist() for reading in readings_of(path)]


@pytest.mark.parametrize(
    ("name", "first", "step"),
    [
        ("year_first.csv", "2024-03-05", "h"),
        ("year_99.csv", "1999-12-20", "D"),
        ("dotted_date.csv", "2024-03-05", "min"),
        ("compact_hours.csv", "2024-03-15", "h"),
        ("toa5_2400.dat", "2024-06-01 01:00", "h"),
        ("months.csv", "2006-01", "MS"),
    ],
)
def test_the_clocks_of_plants(name, first, step):
    (x,), _ = read_series(PLANT / name)
    assert x.times.tolist() == pd.date_range(first, periods=x.shape[1], freq=step).tolist()
    assert not len(x.gaps)


def test_two_spellings_are_named():
    with pytest.raises(
        ValueError, match=r"'4/13/2024 12:00:00 AM'.*spelling of '04/12/2024 00:00'"
    ):
        read_series(PLANT / "two_date_spellings.csv", id_column="Id", time_column="ActivityHour")


def test_a_stamp_may_leave_out_what_is_zero(tmp_path):
    times = pd.date_range("2024-03-14", periods=60, freq="3600500ms")
    texts = times.strftime("%d/%m/%Y %H:%M:%S.%f").str.replace(r"( 00:00:00)?\.0+$", "", regex=True)
    pd.DataFrame({"time": texts, "load": np.sin(range(60))}).to_csv(tmp_path / "a.csv", index=False)
    assert times_in(tmp_path / "a.csv").tolist() == times.tolist()


@pytest.mark.parametrize("spelling", ["%H%M%S", "%Y%m%d;%H%M%S"])
def test_digits_may_be_times_of_day(tmp_path, spelling):
    write(tmp_path / "a.csv", pd.date_range("2024-03-14 23:57", periods=400, freq="s"), spelling)
    (x,), _ = read_series(tmp_path / "a.csv")
    assert (x.rate, len(x.gaps)) == (1, 0)


def test_a_workbooks_date_and_time_are_one_clock(tmp_path):
    times = pd.date_range("2024-03-14 20:00", periods=60, freq="h")
    frame = pd.DataFrame({"Date": times.normalize(), "Time": times.time, "load": np.sin(range(60))})
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    for column in (None, "Date", "Time"):
        assert times_in(tmp_path / "a.xlsx", time_column=column).tolist() == times.tolist()


def test_the_trainings_dates_settle_later_ones(run, monkeypatch):
    write("old.csv", pd.date_range("2024-03-14", periods=300, freq="min"), "%d/%m/%Y;%H:%M")
    times = pd.date_range("2024-04-02 22:00", periods=100, freq="min")
    write("new.csv", times.append(times + pd.Timedelta(days=2)), "%d/%m/%Y;%H:%M")
    run("fit old.csv --model word-detector --out m.npz")
    assert "2 April 2024 or 4 February 2024" in run("inspect new.csv").out
    assert "no data for 1.93 days" in run("predict m.npz new.csv").out
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("new.csv").read_bytes())))
    assert "no data for 1.93 days" in run("predict m.npz -").out


def test_a_frames_doubtful_dates_are_refused():
    frame = pd.DataFrame({"time": [f"02/04/2024 10:{n:02d}" for n in range(30)], "load": 0.5})
    with pytest.raises(ValueError, match=r"pd\.to_datetime"):
        Recording(frame)


def test_a_log_that_loses_rows_has_the_rate_of_its_grid(run):
    run(f"fit {PLANT}/lossy_train.csv --model word-detector --out m.npz")
    assert "a sample every 5 minutes" in run("inspect m.npz").out
    run(f"predict m.npz {PLANT}/lossy_new.csv")


@given(seed=st.integers(0, 1000), share=st.floats(0.6, 1))
def test_lost_rows_never_change_a_slow_rate(seed, share):
    hours = np.arange(3000) / 12
    is_kept = np.random.default_rng(seed).random(3000) < share + 0.2 * np.sin(hours / 4) ** 2
    times = pd.date_range("2024", periods=3000, freq="5min")[is_kept]
    assert 1 / Recording(pd.Series(0.5, times)).rate == pytest.approx(300, 1e-4)


def test_uneven_rows_far_from_the_models_rate_are_refused():
    (x,), _ = read_series(PLANT / "uneven_train.csv", resample=0.005)
    with pytest.raises(ValueError, match=r"resample\(0.005\)"):
        WordDetector(random_state=0).fit(x).alarms(read_series(PLANT / "uneven_new.csv")[0][0])


@pytest.mark.parametrize(
    "spelling",
    ["%d-%b-%y %I:%M:%S %p %Z", "%d/%b/%Y:%H:%M:%S %z", "%Y-%m-%d %H:%M:%S UTC%z", "%F %T %Z"],
)
@pytest.mark.parametrize("zone", ["America/New_York", "Europe/Berlin"])
def test_zones_are_followed_over_summer_time(tmp_path, spelling, zone):
    times = pd.date_range("2024-10-25", periods=300, freq="h", tz=zone)
    write(tmp_path / "a.csv", times, spelling)
    assert (times_in(tmp_path / "a.csv") == times).all()


def test_a_stopwatch_gets_a_question(tmp_path):
    write(tmp_path / "a.csv", pd.date_range("2024", periods=2000, freq="s"), "%M:%S")
    assert [times[1].seconds for times in readings_of(tmp_path / "a.csv")] == [1, 60]


def test_channels_with_clocks_of_their_own_are_refused(tmp_path):
    log = {"temp Time": pd.date_range("2024", periods=50, freq="min"), "temp": np.sin(range(50))}
    log |= {"flow Time": pd.date_range("2024", periods=50, freq="5min"), "flow": np.cos(range(50))}
    pd.DataFrame(log).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match="line 3: column 'flow Time' has another time"):
        read_series(tmp_path / "a.csv")


def test_a_stream_ends_once_its_times_cannot_be_read():
    times = pd.date_range("2024-03-14", periods=200, freq="min")
    rows = [f"{time:%F %T},{time.minute % 7}" for time in times[:50]]
    rows += [f"{time:%d.%m. %H:%M},1" for time in times[50:]]
    with pytest.raises(ValueError, match="can no longer be read"):
        list(LiveRows(iter([[row] for row in rows]), FileOptions(), Expected(n_channels=1)))


@pytest.mark.parametrize("zones", [("", "+02:00"), ("+02:00", ""), ("Z", ""), ("", " CEST")])
def test_stamps_with_and_without_a_zone_are_refused(tmp_path, zones):
    stamps = [f"2024-03-14 08:{minute:02}:00{zones[minute >= 30]}" for minute in range(60)]
    pd.DataFrame({"time": stamps, "x": 1.5}).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match=r"line 32: .*use one spelling"):
        read_series(tmp_path / "a.csv")


@pytest.mark.parametrize("heading", ["Hour", "Time"])
@pytest.mark.parametrize("first_hour", [0, 1])
def test_a_date_beside_whole_hours_is_one_clock(tmp_path, heading, first_hour):
    times = pd.date_range("2024-01-30", periods=100, freq="h")
    table = pd.DataFrame({"Date": times.date, heading: times.hour + first_hour, "x": 1.5})
    table.to_csv(tmp_path / "a.csv", index=False)
    (x,), _ = read_series(tmp_path / "a.csv")
    assert x.to_frame().index.equals(times + pd.Timedelta(hours=first_hour))


def test_a_clock_in_many_columns_is_named_as_the_obstacle(tmp_path):
    hours = pd.date_range("2024-01-30", periods=900, freq="h")
    quick = pd.date_range("2024-01-30 11:59", periods=900, freq="250ms")
    for clock in (
        {"year": hours.year, "month": hours.month, "day": hours.day, "hour": hours.hour},
        {"Date": quick.date, "Time": quick.strftime("%X"), "Millitm": quick.microsecond // 1000},
        {"sec": quick.as_unit("s").asi8, "nanosec": quick.microsecond * 1000},
    ):
        pd.DataFrame(clock | {"x": np.sin(range(900))}).to_csv(tmp_path / "a.csv", index=False)
        with pytest.raises(Question, match="parts of its clock may be in") as asked:
            read_series(tmp_path / "a.csv")
        X, _ = read_series(tmp_path / "a.csv", **asked.value.answers[0])
        assert X.channels == ["x"]
        assert X.rate in (None, pytest.approx(4, rel=0.01))


@pytest.mark.parametrize("form", ["text", "objects", "typed", "index", "polars"])
def test_a_frames_date_beside_its_time_is_one_clock(form):
    times = pd.date_range("2024-03-14 14:00", periods=40, freq="h").delete(range(5, 19))
    x = np.sin(np.arange(len(times)))
    frame = pd.DataFrame({"date": times.date, "time": times.time, "x": x})
    if form == "text":
        frame = frame.astype({"date": str, "time": str})
    elif form == "typed":
        frame = frame.assign(date=times.normalize(), time=times - times.normalize())
    elif form == "index":
        frame = frame.drop(columns="date").set_index(times.normalize())
    elif form == "polars":
        frame = pytest.importorskip("polars").DataFrame(frame.to_dict("list"))
    read = Recordings([frame])[0].to_frame()
    assert (read.index.tolist(), read.x.tolist()) == (times.tolist(), x.tolist())


def test_a_frames_date_beside_numbers_that_start_again_is_refused():
    times = pd.date_range("2024-03-14", periods=60, freq="h")
    with pytest.raises(ValueError, match="'time' seems to hold the time of day of 'date'"):
        Recordings([pd.DataFrame({"date": times.date, "time": 100 * times.hour, "x": 1.5})])


def test_more_clocks_of_loggers(tmp_path):
    times = pd.date_range("2024-03-14 11:59", periods=400, freq="s")

    def read(**clock):
        pd.DataFrame(clock | {"x": np.sin(range(400))}).to_csv(tmp_path / "a.csv", index=False)
        return read_series(tmp_path / "a.csv")[0]

    assert read(time=times.strftime("%y%m%d%H%M%S"))[0].to_frame().index.equals(times)
    minutes = pd.date_range("2024-03-14 11:30", periods=400, freq="min")
    assert read(time=minutes.strftime("%y%m%d%H%M"))[0].to_frame().index.equals(minutes)
    assert read(time=pd.date_range("2024", periods=400, freq="5s").strftime("%H%M%S")).rate == 0.2
    whole, tenths = divmod(np.arange(400), 10)
    assert read(**{"stamp.sec": 1_700_000_000 + whole, "stamp.nanosec": tenths * 10**8}).rate == 10
    with pytest.raises(ValueError, match="'half' has the AM or PM"):
        read(date=times.date, time=times.strftime("%I:%M:%S"), half=times.strftime("%p"))


def test_a_year_and_a_month_beside_numbered_samples_do_not_make_a_recording(tmp_path):
    table = pd.DataFrame(np.sin(np.arange(400).reshape(20, 20) ** 2)).add_prefix("t")
    table.insert(0, "month", np.arange(20) ** 2 % 12)
    table.insert(0, "year", 2024)
    table.assign(label="a").to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(Question, match="'year' is not numbered like the samples"):
        read_series(tmp_path / "a.csv")


def save_day_and_time(date, time, n_days_lost):
    times = pd.date_range("2024-03-15 10:00", periods=400, freq="min")
    times += pd.to_timedelta(n_days_lost * (np.arange(400) >= 200), "D")
    spelt = times.strftime(time).str.replace("AM", "a. m.").str.replace("PM", "p. m.")
    clock = {"Date": times.strftime(date), "Time": spelt}
    x = np.random.default_rng(0).normal(size=400)
    pd.DataFrame(clock | {"x": x}).to_csv("a.csv", index=False)


@pytest.mark.parametrize(
    ("date", "time", "status", "words"),
    [
        ("%Y-%m-%d", "%H:%M:%S GMT+0530", 0, "no data for 3 days"),
        ("%d/%m/%Y", "%I:%M:%S %p", 0, "no data for 3 days"),
        ("%Y-%m-%d 00:00:00.000", "%H:%M:%S", 0, "no data for 3 days"),
        ("%y%m%d", "%H%M%S", 1, "cannot be joined"),
        ("%d%b%Y", "%H:%M", 1, "cannot be joined"),
    ],
)
def test_days_are_not_lost_after_training_on_one(run, monkeypatch, date, time, status, words):
    save_day_and_time(date, time, 0)
    run("fit a.csv --model word-detector --out m.npz")
    save_day_and_time(date, time, 3)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("a.csv").read_bytes())))
    for source in ("a.csv", "-"):
        assert words in "".join(run(f"predict m.npz {source}", status))


@pytest.mark.parametrize("date", ["%d%b%Y", "%y%m%d"])
def test_the_trainings_column_of_dates_is_not_dropped_later(run, date):
    save_day_and_time("%Y-%m-%d", "%H:%M", 0)
    run("fit a.csv --model word-detector --out m.npz")
    save_day_and_time(date, "%H:%M", 3)
    assert "cannot be joined" in run("predict m.npz a.csv", 1).err


def test_a_time_that_is_a_share_of_a_day_gets_a_question(tmp_path):
    times = pd.date_range("2024-03-14 20:00", periods=400, freq="min")
    shares = ((times - times.normalize()) / pd.Timedelta(days=1)).to_numpy().round(8)
    table = pd.DataFrame({"Date": times.date, "Time": shares, "x": np.sin(range(400))})
    table[:200].to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(Question, match="may count days"):
        read_series(tmp_path / "a.csv")
    table.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match="cannot be joined"):
        read_series(tmp_path / "a.csv", time_unit="d")


@pytest.mark.parametrize("form", ["%Y%m%d %H%M%S", "%Y%m%d %H%M", "%Y-%m-%d %H%M"])
def test_a_time_of_digits_may_follow_its_date(tmp_path, form):
    times = pd.date_range("2024-02-28 22:00", periods=200, freq="10min")
    x = np.arange(200) ** 2 % 7
    pd.DataFrame({"time": times.strftime(form), "x": x}).to_csv(tmp_path / "a.csv", index=False)
    frame = read_series(tmp_path / "a.csv")[0][0].to_frame()
    assert (frame.index.tolist(), frame.x.tolist()) == (times.tolist(), x.tolist())


def test_live_dates_in_the_other_order_get_a_question_at_midnight(run, monkeypatch):
    save_day_and_time("%d/%m/%Y", "%H:%M", 0)
    run("fit a.csv --model word-detector --out m.npz")
    times = pd.date_range("2024-04-02 23:00", periods=200, freq="min")
    x = np.random.default_rng(0).normal(size=200)
    rows = pd.DataFrame(
        {"Date": times.strftime("%m/%d/%Y"), "Time": times.strftime("%H:%M"), "x": x}
    )
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(rows.to_csv(index=False).encode()))
    )
    assert "Say --time-format '%m/%d/%Y %H:%M'" in run("predict m.npz -", 1).err


def test_times_with_a_dot_are_joined_under_any_heading_or_get_a_question(tmp_path):
    times = pd.date_range("2024-03-14 08:00", periods=600, freq="min").delete(range(300, 360))
    path = tmp_path / "a.csv"
    table = pd.DataFrame({"Datum": times.strftime("%d.%m.%Y"), "Zeit": times.strftime("%H.%M")})
    table.assign(x=np.sin(range(540))).to_csv(path, index=False, sep=";")
    with pytest.warns(ReadingWarning, match="gap"):
        assert read_series(path)[0][0].to_frame().index.equals(times)
    pd.DataFrame({"time": table.Zeit, "x": np.sin(range(540))}).to_csv(path, index=False)
    with pytest.raises(Question) as asked:
        read_series(path)
    with pytest.warns(ReadingWarning, match="gap"):
        assert read_series(path, **asked.value.answers[0])[0].rate == pytest.approx(1 / 60)


def test_live_times_of_digits_may_start_at_midnight(run, monkeypatch):
    save_day_and_time("%Y%m%d", "%H%M%S", 0)
    run("fit a.csv --model word-detector --out m.npz")
    times = pd.date_range("2024-04-03", periods=200, freq="min")
    x = np.random.default_rng(0).normal(size=200) + 99 * (np.arange(200) // 10 == 12)
    rows = pd.DataFrame(
        {"Date": times.strftime("%Y%m%d"), "Time": times.strftime("%H%M%S"), "x": x}
    )
    content = rows.to_csv(index=False).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert "2024-04-03 02:00:00" in run("predict m.npz -").out


def test_times_with_a_dot_get_their_question_also_over_midnight(tmp_path):
    times = pd.date_range("2024-03-14 22:00", periods=80, freq="10min").strftime("%H.%M")
    pd.DataFrame({"time": times, "x": np.sin(range(80))}).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(Question, match="hours and minutes"):
        read_series(tmp_path / "a.csv")


@pytest.mark.parametrize("form", ["%Y%m%d%H%M%S.%f", "%H%M%S.%f"])
def test_digits_may_have_a_fraction_of_a_second(tmp_path, form):
    times = pd.date_range("2024-03-14 08:00", periods=600, freq="500ms").strftime(form).str[:-3]
    pd.DataFrame({"time": times, "x": np.sin(range(600))}).to_csv(tmp_path / "a.csv", index=False)
    (x,), _ = read_series(tmp_path / "a.csv")
    assert (x.rate, len(x.gaps)) == (pytest.approx(2), 0)


def test_nanoseconds_beside_whole_seconds_are_no_channel(tmp_path):
    rng = np.random.default_rng(0)
    columns = {
        "time.seconds": 1_710_000_000 + np.arange(99),
        "time.nanos": rng.integers(0, 1e9, 99),
    }
    pd.DataFrame(columns).assign(a=rng.normal(size=99)).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(Question, match=r"parts of its clock may be in 'time\.nanos'"):
        read_series(tmp_path / "a.csv")


@pytest.mark.parametrize("dates", [["2024-03-14"], []])
@pytest.mark.parametrize(("spelling", "step"), [("%H%M%S", "5s"), ("%H%M", "1min")])
def test_a_model_knows_the_digits_of_a_log_that_starts_at_midnight(tmp_path, dates, spelling, step):
    def save(start):
        times = pd.date_range(f"2024-03-14 {start}", periods=200, freq=step)
        table = pd.DataFrame({"time": times.strftime(spelling).astype(int)})
        table = table.assign(
            **dict(zip(["date"], dates, strict=False)), a=np.sin(np.arange(200)).round(3)
        )
        table.to_csv(tmp_path / "a.csv", index=False)
        return tmp_path / "a.csv"

    layout = read_file(save("10:30"), FileOptions()).layout
    expected = Expected(names=["a"], n_channels=1, layout=layout)
    later = read_file(save("00:00"), FileOptions(), expected).X[0]
    live = LiveRows(([line] for line in save("00:00").read_text().split()), FileOptions(), expected)
    for parts in ([later], live):
        times = np.concatenate([part.clock.stamps.times for part in parts])
        assert np.allclose(np.diff(times), pd.Timedelta(step).seconds)


def test_milliseconds_without_leading_zeros_are_refused(tmp_path):
    times = pd.date_range("2024-03-14 08:00:00.063", periods=99, freq="250ms")
    rows = [f"{time:%F %T}.{time.microsecond // 1000},1.5" for time in times]
    (tmp_path / "a.csv").write_text("\n".join(["time,a", *rows]))
    with pytest.raises(ValueError, match=r"line 2: the fraction in .*00\.63' seems to lack"):
        read_series(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("start", "spelling"), [("2024-03-14 08:00", "%T"), ("2024-10-26 12:00", "%F %T")]
)
def test_the_newest_may_be_first_over_midnight_and_summer_time(tmp_path, start, spelling):
    times = pd.date_range(start, periods=1440, freq="min", tz="Europe/Berlin").strftime(spelling)
    values = np.random.default_rng(0).normal(size=1440).round(3)
    pd.DataFrame({"time": times, "a": values})[::-1].to_csv(tmp_path / "a.csv", index=False)
    assert read_series(tmp_path / "a.csv")[0][0].to_numpy().tolist() == [values.tolist()]


def test_a_workbooks_elapsed_days_get_a_question(tmp_path):
    times = pd.to_timedelta(5 * np.arange(400), "min")
    table = pd.DataFrame({"time": times, "a": np.random.default_rng(0).normal(size=400)})
    table.to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.raises(Question, match="may count days") as asked:
        read_series(tmp_path / "a.xlsx")
    assert read_series(tmp_path / "a.xlsx", **asked.value.answers[0])[0].rate == pytest.approx(
        1 / 300
    )


def test_two_hours_that_sorting_has_mixed_are_told_of(tmp_path):
    times = pd.date_range("2024-10-26", periods=400, freq="10min", tz="CET").tz_localize(None)
    pd.DataFrame({"time": times.sort_values(), "a": 1.5}).to_csv(tmp_path / "a.csv", index=False)
    with pytest.warns(ReadingWarning, match=r"Line 159 repeats the time before it \(6 in all"):
        read_series(tmp_path / "a.csv")


@pytest.mark.parametrize("spelling", ["%Y/%m/%d 下午 %I:%M:%S", "%d/%m/%Y %I:%M:%S μμ"])
def test_a_foreign_pm_is_not_skipped(tmp_path, spelling):
    times = pd.date_range("2024-03-14 14:00", periods=60, freq="min")
    pd.DataFrame({"time": times.strftime(spelling), "a": 1.5}).to_csv(
        tmp_path / "a.csv", index=False
    )
    with pytest.raises(ValueError, match="may mean AM or PM"):
        read_series(tmp_path / "a.csv")


def test_am_and_pm_show_another_source_than_the_trainings(tmp_path):
    write(
        tmp_path / "a.csv", pd.date_range("2024-03-09", periods=20, freq="h"), "%m/%d/%Y %I:%M %p"
    )
    expected = Expected(layout=Layout(time_format="%d/%m/%Y %H:%M"))
    with pytest.raises(Question, match="day or the month"):
        read_file(tmp_path / "a.csv", FileOptions(), expected)


def test_minutes_and_seconds_headed_as_seconds_get_a_question(tmp_path):
    rows = [f"{second // 60}:{second % 60:02},1.5" for second in range(200)]
    (tmp_path / "a.csv").write_text("\n".join(["Time (s),a", *rows]))
    with pytest.raises(Question, match="minutes and seconds") as asked:
        read_series(tmp_path / "a.csv")
    assert read_series(tmp_path / "a.csv", **asked.value.answers[0])[0].rate == 1


@pytest.mark.filterwarnings("ignore:The clock restarts")
@pytest.mark.parametrize("tags", [None, "tag"])
def test_half_hourly_rows_keep_their_order_when_summer_time_ends(tmp_path, tags):
    times = pd.date_range("2024-10-26", periods=200, freq="30min", tz="CET").tz_localize(None)
    table = pd.DataFrame({"time": times, "value": np.sin(range(200)).round(3)})
    (table.assign(tag="a") if tags else table).to_csv(tmp_path / "a.csv", index=False)
    (x,), _ = read_series(tmp_path / "a.csv", channel_column=tags)
    assert x.to_numpy().tolist() == [table.value.tolist()]


@pytest.mark.parametrize("stale", [[48], [48, 96, 144], range(48, 60)])
def test_a_stale_date_after_midnight_moves_no_later_row(tmp_path, stale):
    times = pd.Series(pd.date_range("2024-03-04", periods=200, freq="30min"))
    spelt = times.mask(times.index.isin(stale), times - pd.Timedelta(days=1))
    pd.DataFrame({"time": spelt, "a": np.sin(range(200))}).to_csv(tmp_path / "a.csv", index=False)
    clock = read_series(tmp_path / "a.csv")[0][0].clock
    assert clock.stamps.local_dates(None).tolist() == [time.timestamp() for time in times]
    assert not clock.breaks.size


def test_no_half_hourly_row_is_skipped_live_when_summer_time_ends():
    times = pd.date_range("2024-10-26", periods=99, freq="30min", tz="CET").tz_localize(None)
    lines = [f"{time},{number}.5" for number, time in enumerate(times)]
    rows = LiveRows(iter([lines]), FileOptions(), Expected(n_channels=1))
    assert sum(part.shape[1] for part in rows) == 99


def test_a_classifiers_stream_has_no_doubt_about_utc(tmp_path):
    times = pd.date_range("2024-03-14", periods=200, freq="min", tz="UTC")
    table = pd.DataFrame({"time": times, "a": np.sin(range(200)), "label": np.arange(200) // 100})
    table.to_csv(tmp_path / "a.csv", index=False)
    X, y = read_series(tmp_path / "a.csv")
    stream = SlidingClassifier(WordRidge(8, random_state=0), 20).fit(X, y).stream()
    with warnings.catch_warnings(action="error", category=InputWarning):
        assert len(stream.push(X[0])) + len(stream.close()) > 0


@pytest.mark.parametrize("heading", ["HHMM", "UTC"])
def test_a_column_of_hours_and_minutes_is_joined_to_its_dates(tmp_path, heading):
    times = pd.date_range("2024-03-14", periods=300, freq="10min")
    table = pd.DataFrame({"Date": times.date, heading: times.hour * 100 + times.minute})
    table.assign(a=np.sin(range(300))).to_csv(tmp_path / "a.csv", index=False)
    assert (times_in(tmp_path / "a.csv") == times).all()


@pytest.mark.parametrize(("seconds", "decimals"), [(60, 2), (600, 1), (120, 2), (10, 3), (300, 2)])
def test_rounded_hours_have_their_true_rate(tmp_path, seconds, decimals):
    hours = (np.arange(1500) * seconds / 3600).round(decimals)
    table = pd.DataFrame({"Time (h)": hours, "a": np.sin(range(1500))})
    table.to_csv(tmp_path / "a.csv", index=False)
    assert read_series(tmp_path / "a.csv")[0].rate == pytest.approx(1 / seconds, rel=1e-3)


@pytest.mark.parametrize("heading", ["Time [Std]", "Time (d)"])
def test_fractions_of_an_unknown_unit_are_not_taken_for_seconds(tmp_path, heading):
    table = pd.DataFrame({heading: np.arange(99) / 4, "a": np.sin(range(99))})
    table.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(Question, match="no known unit of time"):
        read_series(tmp_path / "a.csv")
    assert read_series(tmp_path / "a.csv", time_unit="h")[0].rate == pytest.approx(4 / 3600)
