"""From a model's name and some settings to the model."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tsdiscrim.alarms.word_detector import WordDetector
from tsdiscrim.classifiers import (
    SAXVSM,
    VLWEA,
    DiscriminativeVSM,
    SlidingClassifier,
    SoundClassifier,
    WordRidge,
)
from tsdiscrim.evaluation.models import CLASSIFIERS, DETECTOR
from tsdiscrim.regressors.sliding import SlidingRegressor
from tsdiscrim.regressors.word_regressor import WordRegressor

_KINDS: dict[str, tuple[Any, dict[str, Any]]] = {
    "sax-vsm": (SAXVSM, {}),
    "sax-vsm-discriminative": (SAXVSM, {"weighting": "discriminative"}),
    "discriminative-vsm": (DiscriminativeVSM, {}),
    "word-ridge": (WordRidge, {}),
    "vlwea": (VLWEA, {}),
    "word-detector": (WordDetector, {}),
    "word-regressor": (WordRegressor, {}),
}
_INCIDENTAL = ("random_state", "n_jobs", "verbose")  # recorded apart, or without effect on results
_USUAL = {"class_weight": None, "n_candidates": None, "check_range": True}  # not spelt out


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
    def task(self) -> str:
        """What the model predicts: "classes", "alarms" or "numbers"."""
        return _KINDS[self.name][0].task

    def at_rate(self, rate: float | None) -> "ModelSpec":
        """Return the model for data at a sampling rate."""
        if self.sound is None:
            return self
        if rate is None:
            raise ValueError("The data do not say their rate, so --sound needs --rate.")
        return replace(self, sound=self.sound | {"rate": int(rate) if rate % 1 == 0 else rate})

    def describe(self) -> str:
        """Return the parameters as JSON, the same for the same model."""
        own = {k: v for k, v in self.parameters.items() if (k, v) not in _USUAL.items()}
        if isinstance(weights := own.get("class_weight"), dict):
            own["class_weight"] = {str(label): weight for label, weight in weights.items()}
        layers = {"sliding": self.sliding, "sound": self.sound}
        return json.dumps(own | {k: v for k, v in layers.items() if v}, sort_keys=True)

    def build(self, seed: int, n_jobs: int = 1, verbose: bool = False) -> Any:
        """Make an unfitted model."""
        kind = _KINDS[self.name][0]
        incidental = zip(_INCIDENTAL, (seed, n_jobs, verbose), strict=True)
        known = {name: value for name, value in incidental if name in kind.get_param_names()}
        model = kind(**self.parameters, **known)
        model = SoundClassifier(model, **self.sound) if self.sound else model
        slider = SlidingRegressor if self.task == "numbers" else SlidingClassifier
        return slider(model, **self.sliding) if self.sliding else model


def specify(
    names: Sequence[str],
    settings: Mapping[str, Any],
    sliding: dict[str, Any] | None = None,
    sound: bool = False,
) -> list[ModelSpec]:
    """Give each setting to those of the named models that have such a parameter."""
    if DETECTOR in names and sliding:
        raise ValueError(f"{DETECTOR} reads whole recordings, with no --window.")
    if sound and not set(names) <= set(CLASSIFIERS):
        raise ValueError("--sound is for classifiers.")
    bands = None
    if sound:
        usual = SoundClassifier.get_param_defaults()["n_bands"]
        bands = {"n_bands": settings.get("n_bands", usual)}
    specs = []
    for name in dict.fromkeys(names):
        kind, preset = _KINDS[name]
        defaults = kind.get_param_defaults() | preset
        own = {key: settings.get(key, v) for key, v in defaults.items() if key not in _INCIDENTAL}
        specs.append(ModelSpec(name, own, sliding, bands))
    known = {key for spec in specs for key in spec.parameters} | set(bands or ())
    if unknown := sorted(settings.keys() - known):
        raise ValueError(
            f"Cannot set {unknown[0]!r} on {' or '.join(names)}. The parameters are "
            f"{', '.join(sorted(known))}; the seed and threads are set by --seed and --jobs."
        )
    return specs
