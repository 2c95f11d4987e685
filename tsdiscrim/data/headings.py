"""What conventional headings say of a column, in a file and in a frame alike."""

import re
from collections.abc import Sequence

import numpy as np

from tsdiscrim.support.checks import TIME_UNITS
from tsdiscrim.support.text import fold

LABEL_NAMES = ("label", "class", "target")
"""Headings that mark the labels."""
BEAT, RHYTHM = "beat", "rhythm"
"""The headings that the two kinds of annotations of an ECG get."""
TIME_NAMES = {"time", "timestamp", "time stamp", "timestep", "timepoint", "date", "datetime"}
"""Headings that mark the clock, whatever its column holds."""
GOOD_IF_TRUE, BAD_IF_TRUE = (
    {"quality", "q", "valid", "validity", "good", "ok"},
    {"questionable", "invalid"},
)
"""Words in which the heading of a quality that says True or False may end."""
QUALITY_WORDS = {
    "qc",
    "qf",
    "qual",
    "qualität",
    "qualité",
    "status",
    "statuscode",
    "sts",
    "flag",
    "error",
}
QUALITY_WORDS |= GOOD_IF_TRUE | BAD_IF_TRUE
"""Words by which a heading may name the quality of another column's readings."""
UNIT_WORDS = {"u", "unit", "units", "uom", "einheit", "unité", "unidad"}
"""Words by which a heading may name their unit."""

_UNIT_NAMES = {
    "s": "s sec secs second seconds sek sekunden secondes segundos",
    "ms": "ms msec millis millisecond milliseconds",
    "us": "us μs usec micros microsecond microseconds",
    "ns": "ns nanos nanosecond nanoseconds",
    "min": "min mins minute minutes minuten minutos",
    "h": "h hr hrs hour hours",
    "d": "day days",
}
_UNITS = {name: TIME_UNITS[unit] for unit, names in _UNIT_NAMES.items() for name in names.split()}
_LIKE_LETTERS = str.maketrans("µμL²³", "uul23")
_TIME = re.compile(
    r"t|ts|[mμun]s|sec(ond)?s?|millis|micros|hhmm(ss)?|utc|date\b.*|.*(time|stamp|elapsed|clock|\bepoch).*"
)
_CLOCK_PART = re.compile(
    r"year|month|day|hour|minute|second|(offset ?in ?)?(milli|micro|nano|[mun])(s|sec(ond)?s?|tm)"
)
_CLOCK_PREFIX = re.compile(r".*stamp |(date ?)?time |ts ")
_ARRIVAL = re.compile(
    r"store|logged|server|insert|receiv|ingest|arriv|creat|updat|upload|import|queue|issued|publish"
    r"|entered|reported"
)
_SOURCE = re.compile(
    r"source|effective|(event|sample).?(time|date)|sampled|measur|observ|chart|acquis|collect"
)
_HOUR = re.compile(r"hour( (of day|ending|beginning))?")
_COUNTER = re.compile(
    r"#|n|no|nr|i|idx|index|row|record|(n ?)?seq(uence)?|counter"
    r"|(sample|packet|frame|scan|record|seq(uence)?|row)( ?(no|nr|num(ber)?|count(er)?|index|id))?"
)
_ANNOTATION = re.compile(
    r"(is )?(labels?|class|target|activity|gesture|exercise|category|anomaly|fault|change ?point)"
    r"( ?(id|label|code|name|type))?"
)
_PERSON = r"subj(ect)?|participant|user|person|patient|speaker|group"
_MACHINE = re.compile(r"(engine|machine|device|entity|patient)( ?(id|no|nr|num(ber)?|name))?")
_GROUP = re.compile(
    rf"id|({_PERSON}|trial|session|run|recording"
    r"|experiment|series|unit|engine|machine|device|entity)( ?(id|no|nr|num(ber)?|name))?"
)
_TAG = re.compile(
    r"(tag|sensor|channel|signal|metric|variable|parameter|field|entity|point|topic|kind|key|item"
    r"|attribute|quantity|property)( ?(id|no|nr|name|type|path|alias))?|(var ?)?name"
)
_VALUE = re.compile(
    r"(var ?)?(value|val|state|reading|payload)( ?(num|numeric|avg|bool|int|float|double))?"
)
_QUALITY = re.compile(
    r".*(qualit[yäé]|questionable|integrity|reliability|\bqc\b).*|(is ?)?(good|bad)"
    r"|(.* |is)?valid(ity)?|status|.*status ?code.*|flags?"
)
_UNIT = re.compile(rf"(.* |eng)?({'|'.join(UNIT_WORDS)})( (of .*|abbr.*|symbol))?|.*uom|e?u")
_WORD_START = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=OPC)|(?i:(?<=quality)|(?<=value))(?=\d)")
_BRACKETS = re.compile(r"[(\[](?!quality|status).*", re.IGNORECASE)
_NUMBERED = re.compile(r"(\D*)(\d{1,18})(\D*)")


def plain_heading(heading: str) -> str:
    """Return a heading's words in lower case, without its unit."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:200])
    bare = re.split(r"[(\[,/]|[_ ](?=[mμun]?s$|sec$)", fold(spaced))[0]
    return " ".join(re.split(r"[\s_.-]+", bare)).strip()


def words_in(heading: str) -> list[str]:
    """Return a heading's words, also those after a slash or a comma, but no unit in brackets."""
    bare = _BRACKETS.sub("", heading[:200])
    return re.findall(r"[^\W_]+", fold(_WORD_START.sub(" ", bare)))


def unit_in(heading: str) -> float | None:
    """Return the seconds in the unit of time that a heading names, if it names one."""
    words = re.findall(r"[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", heading)))
    if re.search(r"h:mm|m:ss|of.day", fold(heading)):  # a format, or a time of day
        return None
    return next((_UNITS[word] for word in reversed(words) if word in _UNITS), None)


def is_same_unit(first: str, second: str) -> bool:
    """Return whether two spellings, such as °C and deg C, are of one unit."""
    plain = (re.sub(r"[\s()\[\]]|°|(?i:deg(?=.))", "", unit) for unit in (first, second))
    return len({unit.translate(_LIKE_LETTERS) for unit in plain}) == 1


def is_clock(heading: str, numbers: np.ndarray) -> bool:
    """Return whether a column holds times.

    One headed T or reaction_time, say, must also rise, as no channel does.
    """
    name = plain_heading(heading)
    if name in TIME_NAMES:
        return True
    if not _TIME.fullmatch(name) or not numbers.size or np.isnan(numbers).any():
        return False
    steps = np.diff(numbers)
    n_rises, n_falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if name != "t":
        return bool(n_rises > 0 and n_rises >= 4 * n_falls)
    # A temperature may rise too, and in even steps if it is rounded, but it lingers and turns.
    times = np.unique(numbers)
    ticks = np.diff(times)
    is_even = len(ticks) < 4 or np.mean(np.abs(ticks / np.median(ticks) - 1) < 0.25) > 0.7
    goes_one_way = max(n_rises, n_falls) >= min(len(ticks), 4) * min(n_rises, n_falls)
    lingers = heading.lstrip().startswith("T") and 2 * (n_rises + n_falls) < len(steps)
    return bool(is_even and (len(times) == len(numbers) or (goes_one_way and not lingers)))


def is_clock_part(heading: str) -> bool:
    """Return whether a heading is usual for one of several columns that together give a time."""
    return bool(_CLOCK_PART.fullmatch(_CLOCK_PREFIX.sub("", plain_heading(heading))))


def names_its_clock(heading: str) -> bool:
    """Return whether such a heading also says whose part it is, as time.nanos does."""
    return bool(_CLOCK_PREFIX.match(plain_heading(heading)))


def is_arrival(heading: str) -> bool:
    """Return whether a clock's heading says when a row was stored, rather than measured."""
    return bool(_ARRIVAL.search(fold(heading)))


def is_of_source(heading: str) -> bool:
    """Return whether a clock's heading says that it is the time of measuring."""
    return bool(_SOURCE.search(fold(heading))) and not is_arrival(heading)


def is_hour(heading: str) -> bool:
    """Return whether a heading names the hour of a day, which is no clock by itself."""
    return bool(_HOUR.fullmatch(plain_heading(heading)))


def is_counter(heading: str, numbers: np.ndarray) -> bool:
    """Return whether a column numbers the rows or the packets."""
    is_named = bool(_COUNTER.fullmatch(plain_heading(heading)))
    if not is_named or not numbers.size or not are_whole(numbers):
        return False
    return bool(np.mean(np.diff(numbers, prepend=-np.inf) > 0) >= 0.7)


def find_key(heading: str) -> str | None:
    """Return "label" or "group" for a heading that is usual for such a column."""
    name = plain_heading(heading)
    return "label" if _ANNOTATION.fullmatch(name) else "group" if _GROUP.fullmatch(name) else None


def is_tag(heading: str) -> bool:
    """Return whether a heading is usual for the column that names each row's sensor."""
    return bool(_TAG.fullmatch(plain_heading(heading)))


def is_value(heading: str) -> bool:
    """Return whether a heading is usual for the values beside such a column."""
    return bool(_VALUE.fullmatch(plain_heading(heading)))


def is_quality(heading: str) -> bool:
    """Return whether a heading is usual for the qualities beside such values."""
    return bool(_QUALITY.fullmatch(plain_heading(heading)))


def is_unit(heading: str) -> bool:
    """Return whether a heading is usual for the units beside such values."""
    return bool(_UNIT.fullmatch(plain_heading(heading)) or _UNIT.fullmatch(fold(heading)))


def names_quality_or_unit(heading: str) -> bool:
    """Return whether any word of a heading is one for a quality or a unit."""
    return any(word in QUALITY_WORDS or word in UNIT_WORDS for word in words_in(heading))


def is_machine(heading: str) -> bool:
    """Return whether a heading names the source of a row, of which one recording has only one."""
    return bool(_MACHINE.fullmatch(plain_heading(heading)))


def is_person(heading: str) -> bool:
    """Return whether a heading names people, who group series, rather than single recordings."""
    return bool(re.match(_PERSON, plain_heading(heading)))


def is_numbered_step(heading: str) -> bool:
    """Return whether a heading names a time step, as t12 does."""
    return bool(re.fullmatch(r"(t|time|step)?[_ ]?\d+", heading))


def are_whole(numbers: np.ndarray) -> bool:
    """Return whether no number has a fraction, as codes and counts have none."""
    with np.errstate(invalid="ignore"):
        return not (numbers % 1 > 0).any()


def split_numbered(heading: str) -> tuple[str, int] | None:
    """Return the stem and the number of a heading such as ax_12."""
    match = _NUMBERED.fullmatch(heading)
    return ((match[1] + match[3]).strip(" _-.:[]()"), int(match[2])) if match else None


def are_numbered(headings: Sequence[str]) -> bool:
    """Return whether several headings differ only in their numbers, as t1 and t2 do."""
    stems = {re.sub(r"[\d.:-]+", "#", heading) for heading in headings}
    return len(headings) > 1 and len(stems) == 1 and "#" in stems.pop()
