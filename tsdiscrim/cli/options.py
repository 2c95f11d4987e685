"""Handing a command's options to a model's method, which obeys each, or has it refused."""

import inspect
from argparse import Namespace
from collections.abc import Callable, Iterable
from typing import Any

from tsdiscrim.support.question import as_flags


def given_options(args: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Return those of some options that the user gave. All are None by default."""
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def takes(method: Callable[..., Any], name: str) -> bool:
    """Return whether a method has a parameter for an option."""
    return name in inspect.signature(method).parameters


def flag_of(name: str, value: Any) -> str:
    """Return how the command line spells an option."""
    return as_flags({name: value})[0].partition("=")[0]


def refuse(options: dict[str, Any], reason: str) -> None:
    """Refuse the first of some options, if there are any."""
    for name, value in options.items():
        raise ValueError(f"{flag_of(name, value)} {reason}.")
