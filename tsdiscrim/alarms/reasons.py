"""Why an alarm was raised, in words and in the user's units."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

import numpy as np

from tsdiscrim.alarms.findings import Cause
from tsdiscrim.support.digits import format_alike
from tsdiscrim.support.text import spell_duration

Wording = Callable[[np.void], str]
"""Turns a finding into its reason."""

DECIBELS = 10 / np.log(10)
"""In one step of a power's natural logarithm."""
_DAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"


def word_for_sensors(counters: np.ndarray, in_seconds: bool, finding: np.void) -> str:
    """Return the reason of an alarm on a sensor's readings."""
    cause, value, detail = Cause(finding["cause"]), finding["value"], finding["detail"]
    low, high = finding["low"], finding["high"]
    is_counter = counters[finding["channel"]]
    noun = "rise" if is_counter else "level"
    match cause:
        case Cause.NO_DATA:
            lasted = spell_duration(value) if in_seconds else f"{value:.6g} of the clock's units"
            return f"no data for {lasted}"
        case Cause.MISSING:
            return "missing"
        case Cause.LOSSY:
            return f"often missing, or a glitch: {value:.0f} times in {detail:.0f} steps"
        case Cause.DEAD if is_counter:
            return "dead: has stopped counting" if value == 0 else f"dead: rises by {value:.6g}"
        case Cause.DEAD:
            return f"dead: flat at {value:.6g}"
        case Cause.LIMIT:
            side, limit = ("over", high) if value > high else ("under", low)
            return "level {}, {side} the limit of {}".format(*_spell(value, limit), side=side)
        case Cause.LEVEL if abs(detail) > 1:  # the readings in a mean, with the sign of its side
            mean, least, greatest = _spell(value, low, high)
            averaged = f"as a mean of {abs(detail):.0f} readings"
            return f"{noun} {mean} {averaged}, usually {least} to {greatest}"
        case Cause.LEVEL:
            return "{} {}, usually {} to {}".format(noun, *_spell(value, low, high))
        case Cause.WEEK:
            date = datetime.fromtimestamp(detail, UTC)
            level, least, greatest = _spell(value, low, high)
            usual = f"about {least}" if least == greatest else f"{least} to {greatest}"
            return f"{noun} {level}, usually {usual} on a {_DAYS[date.weekday()]} at {date:%H:%M}"
        case Cause.NARROWER | Cause.SMOOTHER:
            measure = "swings by" if cause == Cause.NARROWER else "jitters by"
            figures = f"{value:.3g} in {detail:.0f} steps, usually by {low:.3g} or more"
            return f"quieter than usual: {measure} {figures}"
        case Cause.ROUGHER:
            figures = f"{value:.3g} throughout {detail:.0f} steps, usually by {high:.3g} at most"
            return f"noisier than usual: jitters by {figures}"
        case Cause.PARTED if detail:  # the steps in the mean of a lone channel
            mean, usual = _spell(value, low)
            return f"{noun} {mean} as a mean of {detail:.0f} steps, usually about {usual}"
        case Cause.PARTED:
            level, expected = _spell(value, low)
            return f"out of step with the other channels: {noun} {level}, expected {expected}"
    return "unusual shape"


def word_for_sound(places: Sequence[str], finding: np.void) -> str:
    """Return the reason of an alarm on log powers. `places` say where each is in the spectrum."""
    cause, place, value = Cause(finding["cause"]), places[finding["channel"]], finding["value"]
    match cause:
        case Cause.MISSING | Cause.LOSSY:
            return "missing"
        case Cause.DEAD:
            return "dead: the sound does not change, or is silent"
        case Cause.LEVEL | Cause.PARTED:
            usual = (finding["low"] + finding["high"]) / 2
            how = "louder" if value > usual else "quieter"
            return f"{how} than usual {place}, by up to {abs(value - usual) * DECIBELS:.1f} dB"
        case Cause.NARROWER | Cause.SMOOTHER:
            return f"steadier than usual {place}"
        case Cause.ROUGHER:
            return f"less steady than usual {place}"
    return f"unusual sound {place}"


def _spell(*numbers: float) -> list[str]:
    """Spell a value and what it is compared with, the latter by as many digits as they need."""
    others = numbers[1:]
    spelt = format_alike(np.array(numbers))
    if len(others) == 2 and others[0] != others[1]:  # a far value would blur them
        spelt[1:] = format_alike(np.array(others))
        if spelt[0] in spelt[1:]:
            spelt = [f"{number:.6g}" for number in numbers]
    return spelt
