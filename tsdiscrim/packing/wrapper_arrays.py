"""What the wrappers keep in a model file: their parameters, under their name in its header."""

from typing import Any

from tsdiscrim.classifiers import SlidingClassifier
from tsdiscrim.data.windows import Windowing
from tsdiscrim.packing.codec import Codec, Packed, Stored
from tsdiscrim.wrappers.sliding import Sliding
from tsdiscrim.wrappers.sound import Sound


def _pack_sound(model: Sound[Any]) -> Packed:
    return Packed({}, {"sound": {"rate": model.rate or model.rate_, "n_bands": model.n_bands}})


def _pack_sliding(model: Sliding[Any]) -> Packed:
    return Packed({}, {"sliding": {"window": model.window, "step": model.step}})


def _unpack_sliding(stored: Stored, model: Sliding[Any]) -> None:
    Windowing.checked(model.window, model.step)


def _pack_sliding_classifier(model: SlidingClassifier) -> Packed:
    arrays = {} if model.moves_ is None else {"moves": model.moves_}
    return Packed(arrays, _pack_sliding(model).header | {"has_changes": model.has_changes_})


def _unpack_sliding_classifier(stored: Stored, model: SlidingClassifier) -> None:
    _unpack_sliding(stored, model)
    model.has_changes_ = bool(stored.header.get("has_changes"))
    model.moves_ = stored.archive.read_optional("moves", float, model.n_classes_, model.n_classes_)
    if model.moves_ is not None and model.moves_.min() <= 0:
        raise ValueError("a transition between classes has no probability above 0")


SOUND_CODEC = Codec(_pack_sound, lambda stored, model: None)
SLIDING_CODEC = Codec(_pack_sliding, _unpack_sliding)
SLIDING_CLASSIFIER_CODEC = Codec(_pack_sliding_classifier, _unpack_sliding_classifier)
