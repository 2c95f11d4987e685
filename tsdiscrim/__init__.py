"""Classify time series by the words they contain."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tsdiscrim import weighting
    from tsdiscrim.bag_of_words import BagOfWords
    from tsdiscrim.classifiers import SAXVSM, VLWEA, DiscriminativeVSM, WordRidge
    from tsdiscrim.counting.table import ClassWordTable
    from tsdiscrim.explanation.explanation import Explanation
    from tsdiscrim.io.model_file import load_model, save_model
    from tsdiscrim.io.series_file import read_series
    from tsdiscrim.io.ucr import load_ucr

__version__ = "0.1.0"

__all__ = [
    "SAXVSM",
    "VLWEA",
    "BagOfWords",
    "ClassWordTable",
    "DiscriminativeVSM",
    "Explanation",
    "WordRidge",
    "load_model",
    "load_ucr",
    "read_series",
    "save_model",
    "weighting",
]

# Names load on first use: sktime and numba take seconds to import, and `--help` needs neither.
_HOMES = {
    "BagOfWords": "bag_of_words",
    "ClassWordTable": "counting.table",
    "DiscriminativeVSM": "classifiers",
    "Explanation": "explanation.explanation",
    "SAXVSM": "classifiers",
    "VLWEA": "classifiers",
    "WordRidge": "classifiers",
    "load_model": "io.model_file",
    "load_ucr": "io.ucr",
    "read_series": "io.series_file",
    "save_model": "io.model_file",
}


def __getattr__(name: str) -> Any:
    if name == "weighting":
        return import_module(f"{__name__}.weighting")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
