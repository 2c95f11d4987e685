"""The models' names on the command line and in result files. Quick to import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "sax-vsm": ("SAXVSM", {}),
    "sax-vsm-discriminative": ("SAXVSM", {"weighting": "discriminative"}),
    "discriminative-vsm": ("DiscriminativeVSM", {}),
    "word-ridge": ("WordRidge", {}),
    "vlwea": ("VLWEA", {}),
}
DEFAULT_MODEL = "discriminative-vsm"
COMPARED_MODELS = ("sax-vsm", "sax-vsm-discriminative", DEFAULT_MODEL)
_INCIDENTAL = ("random_state", "n_jobs", "verbose")  # recorded apart, or without effect on results


@dataclass(frozen=True)
class ModelSpec:
    """A model's name and all the parameters that define it."""

    name: str
    parameters: dict[str, Any]

    def build(self, seed: int, n_jobs: int = 1, verbose: bool = False) -> Any:
        """Make an unfitted classifier."""
        classifier = _classifier(self.name)
        seeded = {"random_state": seed} if "random_state" in classifier.get_param_names() else {}
        return classifier(**self.parameters, **seeded, n_jobs=n_jobs, verbose=verbose)


def specify(names: Sequence[str], settings: Mapping[str, Any]) -> list[ModelSpec]:
    """Give each setting to those of the named models that have such a parameter."""
    specs = []
    for name in dict.fromkeys(names):
        defaults = _classifier(name).get_param_defaults() | MODELS[name][1]
        own = {key: settings.get(key, v) for key, v in defaults.items() if key not in _INCIDENTAL}
        specs.append(ModelSpec(name, own))
    known = {key for spec in specs for key in spec.parameters}
    for key in settings.keys() - known:
        raise ValueError(
            f"Cannot set {key!r} on {' or '.join(names)}. The parameters are "
            f"{', '.join(sorted(known))}; the seed and threads are set by --seed and --jobs."
        )
    return specs


def _classifier(name: str) -> Any:
    return getattr(import_module("tsdiscrim.classifiers"), MODELS[name][0])
