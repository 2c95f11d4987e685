"""The error for input that can be read in more than one way. Quick to import."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

Answer = Mapping[str, Any]
"""Some arguments of `read_series`."""

_FLAGS = {
    "labelled": "labels",
    "ignore_columns": "ignore-column",
    "keep_columns": "keep-column",
    "rename_labels": "rename-label",
}


class Question(ValueError):
    """Names a doubt, and the options that settle it, the likeliest first."""

    def __init__(self, doubt: str, *answers: Answer) -> None:
        super().__init__(doubt, *answers)
        self.doubt, self.answers = doubt, answers

    def __str__(self) -> str:
        flags = ", or ".join(shlex.join(as_flags(answer)) for answer in self.answers)
        keywords = ", or ".join(map(_as_keywords, self.answers))
        return f"{self.doubt}. Say {flags} (in Python: {keywords})."


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a place before the message of any error of input. A question stays one."""
    try:
        yield
    except Question as question:
        raise Question(f"{place}: {question.doubt}", *question.answers) from None
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from error


def as_flags(answer: Answer) -> list[str]:
    """Spell arguments of `read_series` as those of a command."""
    words = []
    for name, value in answer.items():
        flag = _FLAGS.get(name, name.replace("_", "-"))
        if value is None:
            continue
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
            continue
        if isinstance(value, Mapping):
            value = tuple(f"{old}={new}" for old, new in value.items())
        for item in map(str, value if isinstance(value, tuple | list) else [value]):
            words += [f"--{flag}={item}"] if item.startswith("-") else [f"--{flag}", item]
    return words


def _as_keywords(answer: Answer) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in answer.items())
