"""From a model's name and some settings to the model."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tsdiscrim.evaluation.given import GivenSpec, import_spec
from tsdiscrim.sound.mel import DEFAULT_BANDS
from tsdiscrim.tasks.protocols import Model
from tsdiscrim.tasks.table import Task, task_named

_FLAGS = {"sound": "--sound", "sliding": "--window"}
_INCIDENTAL = ("random_state", "n_jobs", "verbose")  # recorded apart, or without effect on results
_USUAL = {"class_weight": None, "n_candidates": None, "check_range": True, "limits": None}
"""Values that a description leaves out."""


@dataclass(frozen=True)
class ModelSpec:
    """A model's name and all the parameters that define it."""

    name: str
    parameters: dict[str, Any]
    sliding: dict[str, Any] | None = None
    """The window and the step, if the model slides."""
    sound: dict[str, Any] | None = None
    """The number of bands, and the rate once it is known, if the model is for sound."""

    @property
    def task(self) -> Task:
        """The task that the model does."""
        return task_named(self.name)

    @property
    def wrappers(self) -> dict[str, dict[str, Any]]:
        """The parameters of each wrapper that the model has, the innermost first."""
        layers = {"sound": self.sound, "sliding": self.sliding}
        return {name: parameters for name, parameters in layers.items() if parameters}

    def at_rate(self, rate: float | None) -> "ModelSpec":
        """Return the model for data at a sampling rate."""
        if self.sound is None:
            return self
        if rate is None:
            raise ValueError("The data do not say their rate, so --sound needs --rate.")
        return replace(self, sound=self.sound | {"rate": int(rate) if rate % 1 == 0 else rate})

    def describe(self) -> str:
        """Return the parameters as JSON, the same for the same model."""
        spelt = {k: v for k, v in self.parameters.items() if (k, v) not in _USUAL.items()}
        if isinstance(weights := spelt.get("class_weight"), dict):
            spelt["class_weight"] = {str(label): weight for label, weight in weights.items()}
        return json.dumps(spelt | self.wrappers, sort_keys=True)

    def build(self, seed: int, n_jobs: int = 1, verbose: bool = False) -> Model:
        """Make an unfitted model."""
        kind, _ = self.task.models[self.name]
        incidental = zip(_INCIDENTAL, (seed, n_jobs, verbose), strict=True)
        known = {name: value for name, value in incidental if name in kind.get_param_names()}
        model = kind(**self.parameters, **known)
        for name, parameters in self.wrappers.items():
            model = self.task.wrappers[name](model, **parameters)
        return model


Spec = ModelSpec | GivenSpec


def specify(
    names: Sequence[str],
    settings: Mapping[str, Any],
    sliding: dict[str, Any] | None = None,
    sound: bool = False,
) -> list[Spec]:
    """Give each setting to those of the named models that have such a parameter."""
    bands = {"n_bands": settings.get("n_bands", DEFAULT_BANDS)} if sound else None
    specs: list[Spec] = []
    for name in dict.fromkeys(names):
        if ":" in name:
            if sliding or sound:
                raise ValueError(f"{name} does not go with --window or --sound.")
            specs.append(import_spec(name, settings))
            continue
        task = task_named(name)
        kind, preset = task.models[name]
        defaults = kind.get_param_defaults() | preset
        chosen = {
            key: settings.get(key, v) for key, v in defaults.items() if key not in _INCIDENTAL
        }
        specs.append(spec := ModelSpec(name, chosen, sliding, bands))
        for wrapper in spec.wrappers.keys() - task.wrappers.keys():
            raise ValueError(f"{name} does not go with {_FLAGS[wrapper]}.")
    known = {key for spec in specs for key in spec.parameters} | set(bands or ())
    if unknown := sorted(settings.keys() - known):
        raise ValueError(
            f"Cannot set {unknown[0]!r} on {' or '.join(names)}. The parameters are "
            f"{', '.join(sorted(known))}; the seed and threads are set by --seed and --jobs."
        )
    return specs
