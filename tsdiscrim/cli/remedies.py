"""Taking the likeliest answer to each of a reader's questions, to find what is in a file's way."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tsdiscrim.reading.reading import Reading
from tsdiscrim.support.question import Answer, Question

_MOST_QUESTIONS = 50


class Remedy(NamedTuple):
    """Where the likeliest answers lead: to a reading, or to an obstacle that none removes."""

    questions: list[Question]
    options: Answer
    outcome: Reading | ValueError


def find_remedy(error: ValueError, read: Callable[[Answer], Reading]) -> Remedy:
    """Go on from a reader's error. `read` takes further options, and opens no file again."""
    questions: list[Question] = []
    options: Answer = {}
    while isinstance(error, Question) and len(questions) < _MOST_QUESTIONS:
        if (more := merge(options, error.answers[0])) == options:
            break
        questions.append(error)
        options = more
        try:
            with warnings.catch_warnings(action="ignore"):
                return Remedy(questions, options, read(options))
        except ValueError as further:
            error = further
    return Remedy(questions, options, error)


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
