"""The ways in which some text can be read as dates, and the evidence that picks one of them."""

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from tsdiscrim.data.rates import count_uneven
from tsdiscrim.support.question import Question

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_STAMP = re.compile(
    rf"\d:\d\d|\d[-/.] ?\w+[-/.] ?\d|^\d{{8}}[T _]\d{{4}}|\b{_MONTH}\.?[ -](\d\d?,? )?\d{{4}}"
    r"|^(19|20)\d\d[-/](0[1-9]|1[0-2])$|^(0?[1-9]|1[0-2])/(19|20)\d\d$",
    re.IGNORECASE,
)
WORDY_DATE = re.compile(rf"(\d\d? )?{_MONTH}\.? (\d\d?,? )?([\d:]{{8}} )?\d{{4}}", re.IGNORECASE)
"""A date whose day and year stand between spaces, as cells might."""
_DURATION = re.compile(r"(\d+ days?,? )?\d+:\d\d(:\d\d)?(\.\d+)?")
_DATE = re.compile(rf"(\d{{1,4}})([-/.] ?)(\d\d?|{_MONTH})\2(\d{{4}}|\d\d?)(?!\d)", re.IGNORECASE)
_TIME = re.compile(
    r"\d\d?(?P<mark>[:.-])\d\d(?P<seconds>(?P=mark)\d\d(?P<fraction>\.\d+)?)?"
    r"(?P<half_day> ?[AP]M)?(?P<zone> ?(Z|[+-]\d\d:?\d\d))?",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"[:T]\d\d+(\.\d+)?( ?[AP]M)? ?(Z|[+-]\d\d:?(\d\d)?)$")
_LAST_OFFSET = re.compile(r"([+-])(\d\d):?(\d\d)?$")
_ISO_ZONE, _ISO_DATE = re.compile("[Z+-]"), len("2024-03-14")
_END_OF_DAY = re.compile(r"(?<=[ T])24(?=[:.]00)|(?<=^\d{8})24(?=0*$)")
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "BST": 1, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2}
_ZONE_HOURS |= {"EET": 2, "EEST": 3, "AEST": 10, "AEDT": 11, "EST": -5, "EDT": -4}
_ZONE_HOURS |= {"MEZ": 1, "MESZ": 2}
_ZONE_HOURS |= {"CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_PLAIN_WORDS = re.compile(r"%.|[A-Z]{2,3}T|MSK|\b(at|um|Uhr|h|hrs)\b|[TZ年月日년월일]")
_MINUTES, _HOURS = "%M:%S", "%H:%M"
_RESPELLINGS: tuple[tuple[re.Pattern[str], Any], ...] = (
    (re.compile(r" ?\[.*\]$"), ""),  # a zone's name, after its offset
    (re.compile(r"Z(?=[+-]\d{4}$)"), ""),  # as mosquitto writes local times
    (re.compile(r"(?<=/\d{4}):"), " "),  # as web servers write
    (
        re.compile(rf" ?(?<![A-Z])({'|'.join(_ZONE_HOURS)})$"),
        lambda match: f"{_ZONE_HOURS[match[1]]:+03}:00",
    ),
    (
        re.compile(r" ?(?:UTC|GMT)([+-])(\d\d?):?(\d\d)?( \(.*\))?$"),
        lambda match: f"{match[1]}{match[2]:0>2}:{match[3] or '00'}",
    ),
    (re.compile(r"[\xa0\u202f]"), " "),
    (re.compile(r"(?i)(?<=[\d ])([ap])(\. ?m\.)?$"), r"\1m"),
    # A colon stands before a count of milliseconds.
    (
        re.compile(r"(?<=\d:\d\d:\d\d)(?::(\d{1,3})$|[:,](\d+))"),
        lambda match: f".{match[2] or match[1].zfill(3)}",
    ),
)
_LIKE_SECONDS = "%y%m%d%H%M"  # which a short run of seconds since 1970 may also fit
DIGIT_FORMATS = {
    "%H%M": 4,
    "%H%M%S": 6,
    "%Y%m": 6,
    "%y%m%d": 6,
    "%Y%m%d": 8,
    "%Y%m%d%H": 10,
    _LIKE_SECONDS: 10,
    "%Y%m%d%H%M": 12,
    "%y%m%d%H%M%S": 12,
    "%Y%m%d%H%M%S": 14,
    "%Y%m%d%H%M%S%f": 17,
}
"""Spellings that are nothing but digits, and how many those are."""
_SAMPLE_SIZE = 200
_MONTHS = 12
_LEAST_CARRIES = 3  # from 59 to 100, say, by which numbers show that they are times
_USUAL_STEPS, _JUMP_STEPS = 2, 10


def are_stamps(cells: Sequence[Any]) -> bool:
    """Return whether some cells are all spelt like dates or times of day."""
    return len(cells) > 0 and all(_STAMP.search(str(cell)[:60]) for cell in cells)


def read_dates(
    texts: pd.Index, time_format: str | None, usual_format: str | None = None
) -> tuple[str | None, pd.Index]:
    """Return the format of some distinct stamps, and their dates or durations; NaT if unreadable.

    Where several formats fit, the steadier clock decides, and then the order of day and month in
    the `usual_format`. Otherwise it is a question.
    """
    texts = _respell(texts)
    if _DURATION.fullmatch(texts[0]) and time_format in (None, _MINUTES, _HOURS):
        return _read_durations(texts, time_format or usual_format)

    if time_format:
        forms = list(dict.fromkeys([time_format, time_format.replace("%Y", "%y")]))
    else:  # a stamp may leave out a fraction or a time that is 0
        forms = _guess_formats(texts[0]) if len(texts) == 1 else _guess_fullest(texts)
        _refuse_unknown_word(texts, forms[0])
    if len(forms) > 1 and len(texts) > _SAMPLE_SIZE:
        forms = list(_read_best(texts[:: len(texts) // _SAMPLE_SIZE], forms))
    readings = _read_best(texts, forms)
    form = _choose(readings, texts, usual_format)
    return form, readings[form]


def read_offsets(texts: pd.Index) -> np.ndarray:
    """Return the seconds by which the zone of each of some stamps is ahead of UTC."""
    codes, endings = pd.factorize(np.array([text[-6:] for text in _respell(texts)], object))
    return np.array(list(map(seconds_east, endings)))[codes]


def seconds_east(text: str) -> int:
    """Return the offset from UTC in which a stamp or a zone's name ends, or 0."""
    if not (match := _LAST_OFFSET.search(text)):
        return 0
    return int(f"{match[1]}1") * (int(match[2]) * 3600 + int(match[3] or 0) * 60)


def _respell(texts: pd.Index) -> pd.Index:
    for pattern, replacement in _RESPELLINGS:
        if any(map(pattern.search, texts[:2])):
            texts = texts.str.replace(pattern, replacement, regex=True)
    return texts


def _read_durations(texts: pd.Index, form: str | None) -> tuple[str | None, pd.Index]:
    """Read times of day, or a stopwatch. Two numbers within a day are hours and minutes."""
    if texts[0].count(":") != 1:
        return None, pd.to_timedelta(texts, errors="coerce")
    if "." in texts[0] or form == _MINUTES:
        return _MINUTES, pd.to_timedelta("0:" + texts, errors="coerce")
    durations = pd.to_timedelta(texts + ":00", errors="coerce")
    if form != _HOURS and durations.max() > pd.Timedelta(days=1):
        raise Question(
            f"times such as {texts[durations.argmax()]!r} may count minutes and seconds, or hours "
            "and minutes",
            {"time_format": _MINUTES},
            {"time_format": _HOURS},
        )
    return _HOURS, durations


def _refuse_unknown_word(texts: pd.Index, form: str) -> None:
    """Refuse a word that a format would skip, unless some hour shows that it is no PM."""
    words = re.findall(r"[^\W\d_]+", _PLAIN_WORDS.sub(" ", form))
    if not words or "%H" not in form:
        return
    hours = (re.search(r"(\d\d?):\d\d", text) for text in texts)
    if all(hour and 1 <= int(hour[1]) <= 12 for hour in hours):
        raise ValueError(
            f"in times such as {texts[0]!r}, {words[0]!r} may mean AM or PM. Save them with those "
            "two words, or with 24 hours; if it means neither, state their spelling (--time-format)"
        )


def _guess_fullest(texts: pd.Index) -> list[str]:
    """Return the formats of the first stamp, or of a later one that adds a time or a fraction."""
    forms = _guess_formats(texts[0])
    for text in (texts[1], max(texts[:_SAMPLE_SIZE], key=len)):
        fuller = _guess_formats(text)
        if forms[0] in _shortenings(fuller[0]):
            forms = fuller
    return forms


def _shortenings(form: str) -> list[str]:
    """Return a format without its fraction, and without its time of day."""
    shorter = [form.replace(".%f", ""), re.sub(r"[ T,_]*%[HI].*", "", form)]
    return [other for other in dict.fromkeys(shorter) if other and other != form]


def _guess_formats(stamp: str) -> list[str]:
    """Return every format that a stamp may have, whichever comes first of day, month and year."""
    if re.fullmatch(r"\d{4}-\d\d(-\d\d([ T]\d\d(:\d\d[\d:.+\-Z ]*)?)?)?", stamp):
        return ["ISO8601"]
    if date := _DATE.match(stamp):
        time = _TIME.sub(_format_time, stamp[date.end() :], count=1)
        time = re.sub(r"(?<=^[ T_])\d{4}(\d\d)?$", lambda at: "%H%M%S" if at[1] else "%H%M", time)
        return [form + time for form in _format_date(*date.groups())]
    if time_alone := _TIME.fullmatch(stamp):
        return [_format_time(time_alone)]

    # pandas knows the forms with names of months and days, but not every form of their time.
    time_of_day = _TIME.search(stamp, max(stamp.find(":") - 2, 0)) if ":" in stamp else None
    plain = stamp.replace(time_of_day[0], "13:14:15") if time_of_day else stamp
    with warnings.catch_warnings(action="ignore"):
        form = guess_datetime_format(plain) or "ISO8601"
    form = form.replace("%H:%M:%S", _format_time(time_of_day)) if time_of_day else form
    return list(dict.fromkeys([form.replace("%B", "%b"), form.replace("%b", "%B")]))  # "May"


def _format_date(first: str, mark: str, middle: str, last: str) -> list[str]:
    if len(first) == 4:
        orders = ["Ymd"]
    elif len(last) == 4:
        orders = ["dmY", "mdY"]
    else:
        orders = ["dmy", "mdy", "ymd"]
    if not middle.isdecimal():
        orders = [orders[0].replace("m", month) for month in "bB"]
    elif "." in mark:  # nobody who writes dots puts the month first
        orders = [order for order in orders if order[0] != "m"]
    return [mark.join(f"%{code}" for code in order) for order in orders]


def _format_time(time: re.Match[str]) -> str:
    form = "%I" if time["half_day"] else "%H"
    form += f"{time['mark']}%M"
    if time["seconds"]:
        form += f"{time['mark']}%S"
    if time["fraction"]:
        form += ".%f"
    for name, code in (("half_day", "%p"), ("zone", "%z")):
        if time[name]:
            form += f" {code}" if time[name].startswith(" ") else code
    return form


def _read_best(texts: pd.Index, forms: Sequence[str]) -> dict[str, pd.Index]:
    """Return the dates by those formats that read the most."""
    readings = {form: _read_as(texts, form) for form in forms}
    fewest = min(dates.isna().sum() for dates in readings.values())
    return {form: dates for form, dates in readings.items() if dates.isna().sum() == fewest}


def _read_as(texts: pd.Index, form: str) -> pd.Index:
    if form in DIGIT_FORMATS:  # as numbers, they may have lost their zeros
        texts = texts.str.zfill(DIGIT_FORMATS[form])
    dates = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    if dates.hasnans:
        dates = pd.DatetimeIndex(_read_remaining(pd.Series(texts), pd.Series(dates), form))
    if form == "ISO8601":  # pandas takes a stamp without a zone for UTC
        has_zone = np.array([bool(_ISO_ZONE.search(text, _ISO_DATE)) for text in texts.to_numpy()])
        dates = dates.where(has_zone == has_zone[0])
    if not _OFFSET.search(texts[0]) and "%z" not in form:
        return dates.tz_convert(None)
    first = pd.to_datetime(texts[0], format=form, errors="coerce")
    return dates.tz_convert(first.tz or "UTC")


def _read_remaining(texts: pd.Series, dates: pd.Series, form: str) -> pd.Series:
    """Read the stamps that leave out a part that is 0, or that spell midnight as 24:00."""

    def read(cells: pd.Series, as_form: str) -> pd.Series:
        return pd.to_datetime(cells, format=as_form, errors="coerce", utc=True)

    for shorter in () if form in DIGIT_FORMATS else _shortenings(form):
        dates = dates.combine_first(read(texts[dates.isna()], shorter))
    midnights = texts[dates.isna()].str.replace(_END_OF_DAY, "00", regex=True)
    return dates.combine_first(read(midnights, form) + pd.Timedelta(days=1))


def _choose(readings: Mapping[str, pd.Index], texts: pd.Index, usual_format: str | None) -> str:
    first, *others = readings
    if readings[first].hasnans or all(readings[form].equals(readings[first]) for form in others):
        return first  # an unreadable stamp is the first thing to tell of
    times = {form: dates.as_unit("us").asi8.astype(float) for form, dates in readings.items()}
    forms = [
        form
        for form in readings
        if len(times[form]) < 3
        or not any(_is_likelier(other, times[form]) for other in times.values())
    ]
    as_usual = [form for form in forms if _order_of(form) == _order_of(usual_format or "")]
    if len(as_usual or forms) == 1:
        return (as_usual or forms)[0]
    forms = forms or list(readings)
    # Consecutive days are likelier than the same day of each month.
    forms.sort(key=lambda form: np.ptp(times[form]))
    row = int(np.argmax(times[forms[0]] != times[forms[-1]]))
    meanings = " or ".join(f"{readings[form][row]:%d %B %Y}".lstrip("0") for form in forms)
    parts = (
        "day or the month" if any(form.startswith("%m") for form in forms) else "day or the year"
    )
    raise Question(
        f"dates such as {texts[row]!r} may have the {parts} first, and mean {meanings}",
        *({"time_format": form} for form in forms),
    )


def _order_of(form: str) -> list[str]:
    """Return the order of day, month and year; and any AM or PM, which shows another source."""
    return re.findall(r"%[dmyp]", form.replace("%Y", "%y"))


def _is_likelier(times: np.ndarray, others: np.ndarray) -> bool:
    """Return whether one order of day and month gives a clearly better clock than another."""
    if np.median(np.abs(np.diff(times))) <= 2 * np.median(np.abs(np.diff(others))):
        return _is_steadier(times, others)
    # A few days with a gap among them may pass for months.
    is_flawless = len(times) > _MONTHS and not _judge_steps(times)[1].any()
    return is_flawless and _is_steadier(times, others)


def _is_steadier(times: np.ndarray, others: np.ndarray) -> bool:
    """Return whether one reading of a clock runs on where another jumps, and never the reverse."""
    is_usual, is_jump = _judge_steps(times)
    is_usual_there, is_jump_there = _judge_steps(others)
    is_in_order = is_jump.mean() < 0.2
    runs_on = (is_usual & is_jump_there).any()
    return bool(is_in_order and runs_on and not (is_jump & is_usual_there).any())


def _judge_steps(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return which steps are usual ones, and which go back or far ahead."""
    steps = np.diff(times)
    steps = -steps if np.mean(steps < 0) > np.mean(steps > 0) else steps
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else 0
    return (steps >= 0) & (steps <= _USUAL_STEPS * usual), (steps < 0) | (
        steps > _JUMP_STEPS * usual
    )


def find_digit_format(numbers: np.ndarray, usual_format: str | None) -> str | None:
    """Return the format of whole numbers that spell dates or times of day, such as 2024031500."""
    numbers = pd.unique(numbers)
    n_digits = len(str(numbers.max()))
    is_long = n_digits >= DIGIT_FORMATS["%Y%m%d"]
    has_jumps = len(numbers) > 2 and _judge_steps(numbers.astype(float))[1].any()
    is_uneven = count_uneven(np.diff(numbers)) >= _LEAST_CARRIES
    if numbers.min() < 0 or not (
        is_long or has_jumps or is_uneven or usual_format in DIGIT_FORMATS
    ):
        return None
    for form in sorted(DIGIT_FORMATS, key=lambda form: form != usual_format):
        width = DIGIT_FORMATS[form]
        if width < n_digits or (width > n_digits and not form.startswith("%H")):
            continue
        sample = numbers[:: len(numbers) // _SAMPLE_SIZE + 1]
        dates = _read_as(pd.Index(sample.astype(str)), form)
        if dates.hasnans or not 1900 <= dates.year.min() <= dates.year.max() < 2100:
            continue
        dates = _read_as(pd.Index(numbers.astype(str)), form)
        times = dates.as_unit("us").asi8.astype(float)
        is_likely = (
            (is_long and form != _LIKE_SECONDS)
            or form == usual_format
            or (is_uneven and not count_uneven(np.diff(times)))
            or (has_jumps and _is_steadier(times, numbers.astype(float)))
        )
        if is_likely and not dates.hasnans:
            return form
    return None
