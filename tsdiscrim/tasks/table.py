"""The one place that says how each task is built, read, judged, drawn and stored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from tsdiscrim.alarms.detector import Detector
from tsdiscrim.alarms.sound_detector import SoundDetector
from tsdiscrim.alarms.word_detector import WordDetector
from tsdiscrim.classifiers import (
    SAXVSM,
    VLWEA,
    DiscriminativeVSM,
    SlidingClassifier,
    SoundClassifier,
    WordRidge,
)
from tsdiscrim.classifiers.classifier import Classifier
from tsdiscrim.data.labels import FOR_NUMBERS
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets, read_numbers
from tsdiscrim.data.targets import read_labels as read_classes
from tsdiscrim.judging import classification, regression
from tsdiscrim.judging.agreement import describe_agreement
from tsdiscrim.judging.detection import judge_detector
from tsdiscrim.judging.splits import Splits
from tsdiscrim.packing.classifier_arrays import CLASSIFIER_CODECS
from tsdiscrim.packing.codec import Codec
from tsdiscrim.packing.detector_arrays import DETECTOR_CODEC
from tsdiscrim.packing.regressor_arrays import REGRESSOR_CODEC
from tsdiscrim.packing.wrapper_arrays import SLIDING_CLASSIFIER_CODEC, SLIDING_CODEC, SOUND_CODEC
from tsdiscrim.reading.layout import Expected, Layout
from tsdiscrim.reading.reading import Reading
from tsdiscrim.regressors.regressor import Regressor
from tsdiscrim.regressors.sliding import SlidingRegressor
from tsdiscrim.regressors.sound import SoundRegressor
from tsdiscrim.regressors.word_regressor import WordRegressor
from tsdiscrim.tasks.protocols import Follower, Judgement, Model
from tsdiscrim.wrappers.sliding import Sliding
from tsdiscrim.wrappers.sound import Sound

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Task:
    """All that differs between classes, numbers and alarms outside the models themselves."""

    base: type
    """The class that all its models share."""
    models: Mapping[str, tuple[Any, dict[str, Any]]]
    """By its name on the command line, each model's class and preset parameters."""
    wrappers: Mapping[str, Any]
    """By their name in model files and on the command line, the innermost first."""
    codecs: Mapping[type, Codec]
    rows: str
    """What the rows of a timeline are."""
    judge: Callable[[Any, Splits, str, int], Judgement]
    """Fits and tests a model of some name on one resample, and returns its evaluation."""
    draw: Callable[[Any, Any, pd.DataFrame, Any], "Axes"]
    """Draws a model's timeline of a recording, beside the true targets if there are any."""
    read_labels: Callable[[Reading], Reading] = lambda reading: reading
    """Says what a file's labels mean for this task, or refuses them."""
    needs_labels: bool = True
    describe_agreement: Callable[[Any, Reading, Sequence[pd.DataFrame]], str] | None = None
    """Says how far a model's tables agree with the labels in their file."""
    figures: Mapping[str, str] = field(default_factory=dict)
    """The columns that it fills in a result file, with their headings; the first ranks models."""
    read_archive_targets: Callable[[Any, Source], Targets] = read_classes
    sound_advice: str = ""
    """What to tell a user who fits WAV files without --sound."""
    refusals: Mapping[str, str] = field(default_factory=dict)
    """Why some commands do not serve this task."""

    def check_command(self, command: str) -> None:
        """Refuse a command that does not serve this task."""
        if command in self.refusals:
            raise ValueError(self.refusals[command])


def _as_classes(reading: Reading) -> Reading:
    if reading.has_numbers:
        raise ValueError(f"it holds regression targets, not classes. {FOR_NUMBERS}")
    return reading


_CANNOT_ADAPT = (
    "Only word-ridge and word-detector adapt. Fit this model again, with the new data too."
)

CLASSES = Task(
    base=Classifier,
    models={
        "sax-vsm": (SAXVSM, {}),
        "sax-vsm-discriminative": (SAXVSM, {"weighting": "discriminative"}),
        "discriminative-vsm": (DiscriminativeVSM, {}),
        "word-ridge": (WordRidge, {}),
        "vlwea": (VLWEA, {}),
    },
    wrappers={"sound": SoundClassifier, "sliding": SlidingClassifier},
    codecs={
        **CLASSIFIER_CODECS,
        SoundClassifier: SOUND_CODEC,
        SlidingClassifier: SLIDING_CLASSIFIER_CODEC,
    },
    rows="runs",
    judge=classification.judge_classifier,
    draw=SlidingClassifier._draw,
    read_labels=_as_classes,
    describe_agreement=describe_agreement,
    figures=classification.FIGURES,
    sound_advice="If this is speech, add --sound: it is far more accurate there, and quicker.",
)
NUMBERS = Task(
    base=Regressor,
    models={"word-regressor": (WordRegressor, {})},
    wrappers={"sound": SoundRegressor, "sliding": SlidingRegressor},
    codecs={
        WordRegressor: REGRESSOR_CODEC,
        SoundRegressor: SOUND_CODEC,
        SlidingRegressor: SLIDING_CODEC,
    },
    rows="windows",
    judge=regression.judge_regressor,
    draw=SlidingRegressor._draw,
    read_labels=lambda reading: replace(reading, has_numbers=True),
    figures=regression.FIGURES,
    read_archive_targets=read_numbers,
    refusals={"adapt": _CANNOT_ADAPT},
)
ALARMS = Task(
    base=Detector,
    models={"word-detector": (WordDetector, {})},
    wrappers={"sound": SoundDetector},
    codecs={WordDetector: DETECTOR_CODEC, SoundDetector: SOUND_CODEC},
    rows="alarms",
    judge=judge_detector,
    draw=Detector._draw,
    needs_labels=False,
    refusals={
        "explain": "A detector's alarms come with their reasons; see predict, and its --plot.",
    },
)
TASKS = CLASSES, NUMBERS, ALARMS


def task_of(model: object) -> Task:
    """Return a model's task, or refuse what is no model of this package."""
    for task in TASKS:
        if isinstance(model, task.base):
            return task
    raise ValueError(f"model must be an estimator of tsdiscrim, not {model!r}.")


def task_named(model_name: str) -> Task:
    """Return the task of a model, by its name on the command line."""
    return next(task for task in TASKS if model_name in task.models)


def as_follower(model: Model) -> Follower | None:
    """Return the model if it answers along a recording."""
    return cast(Follower, model) if isinstance(model, Sliding | Detector) else None


def expected_by(model: Model) -> Expected:
    """Return what a model knows of its data, and perhaps of how its training file was read."""
    schema = model._fitted_schema()
    layout = Layout() if schema.reading is None else Layout.from_json(schema.reading)
    # No classes can tell a regressor's targets from samples, so their column is remembered.
    is_label_certain = layout.is_label_certain or isinstance(model, Regressor)
    return Expected(
        classes=model.classes_.tolist() if isinstance(model, Classifier) else (),
        recording=isinstance(model, Detector),
        names=schema.names.channels or schema.names.columns or (),
        n_channels=schema.n_channels,
        window=model.window if isinstance(model, Sliding) else None,
        layout=replace(layout, rate=schema.rate, is_label_certain=is_label_certain),
        sound=any(isinstance(layer, Sound) for layer in model._layers()),
    )
