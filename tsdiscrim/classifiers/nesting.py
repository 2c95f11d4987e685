"""A model may be a classifier of words, inside one for sound, inside one that slides."""

from typing import NamedTuple

from tsdiscrim.classifiers.base import WordClassifier
from tsdiscrim.classifiers.sliding import SlidingClassifier
from tsdiscrim.classifiers.sound import SoundClassifier

Model = WordClassifier | SoundClassifier | SlidingClassifier


class Parts(NamedTuple):
    """The layers of a model, from the outside in; None for one that it lacks."""

    sliding: SlidingClassifier | None
    sound: SoundClassifier | None
    classifier: WordClassifier


def take_apart(model: Model) -> Parts:
    """Return a model's layers: the fitted ones, if it is fitted."""
    sliding = sound = None
    if isinstance(model, SlidingClassifier):
        sliding, model = model, model.estimator_ if model.is_fitted else model.estimator
    if isinstance(model, SoundClassifier):
        sound, model = model, model.estimator_ if model.is_fitted else model.estimator
    return Parts(sliding, sound, model)
