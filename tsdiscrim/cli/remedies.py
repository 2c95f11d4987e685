"""Answering a reader's questions in turn, to find the options that would read a file."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from itertools import count, islice
from typing import Any

from tsdiscrim.reading.reading import Reading
from tsdiscrim.support.question import Answer, Question

_MOST_TRIES, _MOST_REMEDIES = 40, 3


def find_remedies(
    question: Question, read: Callable[[Answer], Reading]
) -> list[tuple[Answer, Reading]]:
    """Return for the first few answers that lead anywhere all the options, and what they read."""
    tries = count()

    def pursue(given: Answer) -> Iterator[tuple[Answer, Reading]]:
        if next(tries) >= _MOST_TRIES:
            return
        try:
            with warnings.catch_warnings(action="ignore"):
                reading = read(given)
        except Question as further:
            for answer in further.answers:
                if (more := merge(given, answer)) != given:
                    yield from pursue(more)
        except ValueError:
            return
        else:
            yield given, reading

    firsts = (remedy for answer in question.answers for remedy in islice(pursue(answer), 1))
    return list(islice(firsts, _MOST_REMEDIES))


def merge(options: Answer, more: Answer) -> dict[str, Any]:
    """Join two sets of options. What may be repeated adds up."""
    merged = dict(options)
    for name, value in more.items():
        if isinstance(value, Mapping):
            value = {**options.get(name, {}), **value}
        elif isinstance(value, tuple):
            value = tuple(dict.fromkeys((*options.get(name, ()), *value)))
        merged[name] = value
    return merged
