"""A model that the user hands in, or names by its module, as one of a benchmark's."""

import importlib
import json
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone

from tsdiscrim.peers.peers import as_model
from tsdiscrim.tasks.protocols import Model
from tsdiscrim.tasks.table import Task, task_of

_DEEPEST_CALL = 3
_PLAIN = (str, int, float, list, tuple, dict, np.ndarray, np.generic, FunctionType)


@dataclass(frozen=True, eq=False)
class GivenSpec:
    """Any estimator under a name. It serves wherever a `ModelSpec` does."""

    name: str
    estimator: Any

    @cached_property
    def task(self) -> Task:
        """The task that the model does."""
        return task_of(as_model(self.estimator))

    @property
    def parameters(self) -> dict[str, Any]:
        """Its parameters, and those of the estimators within it."""
        return self.estimator.get_params()

    def at_rate(self, rate: float | None) -> "GivenSpec":
        """Return the model as it is, since it was given whole."""
        return self

    def describe(self) -> str:
        """Return its class, its library's version and its parameters as JSON."""
        return json.dumps(_spell(self.estimator), sort_keys=True)

    def build(self, seed: int, n_jobs: int = 1, verbose: bool = False) -> Model:
        """Make an unfitted model. A seed that the user has set stays, and so do their threads."""
        usual = {"random_state": seed} | ({"n_jobs": n_jobs} if n_jobs > 1 else {})
        open_ones = {
            name: usual[last]
            for name, value in self.parameters.items()
            if (last := name.rpartition("__")[2]) in usual and (value is None or last == "n_jobs")
        }
        return as_model(clone(self.estimator).set_params(**open_ones))


def import_spec(name: str, settings: Mapping[str, Any]) -> GivenSpec:
    """Make the model that ``package.module:Class`` names, with those settings that it has.

    The name must come from the command line, and never from a file.
    """
    module_name, _, maker = name.partition(":")
    if str(Path.cwd()) not in sys.path:  # for the user's own module, but after all packages
        sys.path.append(str(Path.cwd()))
    try:
        estimator = getattr(importlib.import_module(module_name), maker)()
    except (ImportError, AttributeError, TypeError) as error:
        raise ValueError(
            f"Cannot make --model {name}: {error}. It must name a class, or a function, that "
            "gives an estimator without arguments."
        ) from error
    as_model(estimator)  # refuses anything else
    known = {key: value for key, value in settings.items() if key in estimator.get_params()}
    return GivenSpec(name, estimator.set_params(**known))


def _spell(value: Any, depth: int = 0) -> Any:
    """Return what JSON can hold, and what is the same in every process for the same value."""
    spell = partial(_spell, depth=depth)
    if hasattr(value, "get_params") and not isinstance(value, type):
        return {"class": spell(type(value))} | spell(value.get_params(deep=False))
    if isinstance(value, Mapping):
        return {str(key): spell(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(spell, value))
    if isinstance(value, FunctionType | type):
        return f"{value.__module__}.{value.__qualname__} {_find_version(value, depth)}".strip()
    if isinstance(value, np.generic):
        return value.item()
    return value if isinstance(value, str | int | float | None) else joblib.hash(value)


def _find_version(maker: FunctionType | type, depth: int) -> str:
    """Return its library's version; or for the user's own code a hash, which an edit changes."""
    library = sys.modules.get(maker.__module__.partition(".")[0])
    if hasattr(library, "__version__") or depth > _DEEPEST_CALL:
        return str(getattr(library, "__version__", ""))
    if isinstance(maker, type):
        members = [member for member in vars(maker).values() if isinstance(member, FunctionType)]
        return joblib.hash(_spell(members, depth + 1))
    codes = list(_walk_code(maker.__code__))
    named = [maker.__globals__.get(name) for code in codes for name in code.co_names]
    used = [*named, maker.__defaults__, *(cell.cell_contents for cell in maker.__closure__ or ())]
    steps = [
        (
            code.co_code,
            code.co_names,
            [repr(c) for c in code.co_consts if np.isscalar(c) or isinstance(c, tuple)],
        )
        for code in codes
    ]
    return joblib.hash([steps, _spell([x for x in used if isinstance(x, _PLAIN)], depth + 1)])


def _walk_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _walk_code(constant)
