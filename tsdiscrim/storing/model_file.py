"""Model files: plain arrays and a JSON header in an `.npz` archive, with no pickle."""

import json
import os
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tsdiscrim._version import __version__
from tsdiscrim.alarms.word_detector import WordDetector
from tsdiscrim.classifiers import SlidingClassifier, SoundClassifier
from tsdiscrim.data.names import Names, as_names
from tsdiscrim.data.rates import Rate
from tsdiscrim.data.schema import Schema
from tsdiscrim.data.windows import Windowing
from tsdiscrim.estimators.base import Estimator
from tsdiscrim.packing.array_archive import ArrayArchive
from tsdiscrim.packing.classifier_arrays import CODECS, Stored
from tsdiscrim.packing.detector_arrays import pack_detector, unpack_detector
from tsdiscrim.packing.range_arrays import pack_ranges, unpack_ranges
from tsdiscrim.packing.regressor_arrays import pack_regressor, unpack_regressor
from tsdiscrim.reading.layout import Layout
from tsdiscrim.regressors.sliding import SlidingRegressor
from tsdiscrim.regressors.word_regressor import WordRegressor
from tsdiscrim.storing.atomic import atomic_write
from tsdiscrim.support.checks import MAX_CHANNELS, MAX_STEPS, check_integer, check_rate

FORMAT = "tsdiscrim-model"
FORMAT_VERSION = 4
_LABEL_TYPE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)|str|object")


class _NewerFormatError(ValueError):
    """The file is whole, but from a later release."""


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to `path`. If that fails, a file already there stays whole.

    Unlike a pickle, the file opens in every later release.
    """
    if not isinstance(model, Estimator):
        raise ValueError(f"Only a model of tsdiscrim can be saved, not {type(model).__name__}.")
    model._fitted_schema()  # refuses one that is not fitted
    extra: dict[str, Any] = {}
    if type(model) is WordDetector:
        core, arrays = model, pack_detector(model)
    elif type(model) in (WordRegressor, SlidingRegressor):
        core, arrays = model._core, pack_regressor(model._core)
        extra["sliding"] = None if model is core else {"window": model.window, "step": model.step}
    else:
        core, extra, arrays = _pack_classifier(model)
    schema = core._fitted_schema()
    header = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "model": type(core).__name__,
        "parameters": {k: _as_pairs(v) for k, v in core._fitted_arguments().items()},
        "n_channels": schema.n_channels,
        "channel_names": schema.names.channels,
        "column_names": schema.names.columns,
        "rate": schema.rate,
        "reading": model._fitted_schema().reading,
        "longest": schema.longest,
        **extra,
    }
    spelt = np.frombuffer(json.dumps(header, default=_as_json).encode(), np.uint8)
    with atomic_write(path) as file:
        np.savez_compressed(file, header=spelt, **arrays)


def _pack_classifier(model: Any) -> tuple[Any, dict[str, Any], dict[str, Any]]:
    """Return the innermost estimator, what the header must add, and the arrays."""
    sliding = model if isinstance(model, SlidingClassifier) else None
    sound = next((layer for layer in model._layers() if layer._is_for_sound), None)
    classifier = model._core
    name = type(classifier).__name__
    if name not in CODECS or type(classifier) is not CODECS[name].classifier:
        raise ValueError(
            f"Only {', '.join(CODECS)} can be saved, also for sound or sliding, not {name}."
        )
    for layer in (sliding, sound):
        if layer is not None and type(layer) not in (SlidingClassifier, SoundClassifier):
            raise ValueError(f"A subclass such as {type(layer).__name__} cannot be saved.")
    label_type = "str" if model.classes_.dtype.kind == "U" else model.classes_.dtype.name
    if not _LABEL_TYPE.fullmatch(label_type):
        raise ValueError(f"Labels of type {label_type} cannot be saved; use numbers or text.")
    header = {
        "sliding": sliding and {"window": sliding.window, "step": sliding.step},
        "has_changes": sliding and sliding.has_changes_,
        "sound": sound and {"rate": sound.rate or sound.rate_, "n_bands": sound.n_bands},
        "classes": model.classes_.tolist(),
        "label_type": label_type,
    }
    arrays = {
        "class_sizes": model.class_sizes_,
        **CODECS[name].pack(classifier),
        **pack_ranges(classifier._learnt.ranges),
    }
    if sliding is not None and sliding.moves_ is not None:
        arrays["moves"] = sliding.moves_
    return classifier, header, arrays


def load_model(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save_model` wrote. Nothing in the file is run as code."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _load(ArrayArchive(archive))
        except _NewerFormatError as error:
            raise ValueError(f"{path}: {error}") from None
        except Exception as error:  # damage surfaces in zipfile, zlib, json and NumPy in many ways
            reason = f"its header lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(
                f"{path} is not a tsdiscrim model file, or is truncated or damaged: {reason}"
            ) from error


def _load(archive: ArrayArchive) -> Any:
    header = json.loads(archive.read("header", np.uint8, None).tobytes())
    if header["format"] != FORMAT:
        raise ValueError(f"its format is {header['format']!r}")
    if check_integer("its version", header["version"], 1, 2**31) > FORMAT_VERSION:
        raise _NewerFormatError(
            f"its format version is {header['version']}, newer than the {FORMAT_VERSION} that "
            f"tsdiscrim {__version__} reads. Upgrade tsdiscrim."
        )
    if header["version"] == 1:
        header |= dict.fromkeys(("sliding", "channel_names", "column_names", "reading"))
    parameters = {name: _from_json(name, value) for name, value in header["parameters"].items()}
    if header["model"] == "WordDetector":
        unpack_detector(archive, _read_schema(header), detector := WordDetector(**parameters))
        return detector
    if header["model"] == "WordRegressor":
        return _load_regressor(archive, header, parameters)
    if header["model"] not in CODECS:
        raise ValueError(f"it holds an unknown model, {header['model']!r}")
    return _load_classifier(archive, header, parameters)


def _load_regressor(
    archive: ArrayArchive, header: dict[str, Any], parameters: dict[str, Any]
) -> Any:
    unpack_regressor(archive, _read_schema(header), model := WordRegressor(**parameters))
    if header["sliding"] is None:
        return model
    Windowing.checked(**header["sliding"])
    sliding = SlidingRegressor(model.clone(), **header["sliding"])
    sliding._wrap(model)
    return sliding


def _load_classifier(
    archive: ArrayArchive, header: dict[str, Any], parameters: dict[str, Any]
) -> Any:
    codec, schema = CODECS[header["model"]], _read_schema(header)
    labels, sizes = _read_classes(archive, header)
    model: Any = codec.classifier(**parameters)
    fit = codec.unpack(Stored(archive, header["version"], schema, sizes), model)
    model._set_fit(
        schema, labels, sizes, fit._replace(ranges=unpack_ranges(archive, schema.n_channels))
    )
    if header.get("sound") is not None:
        sound = SoundClassifier(model.clone(), **header["sound"])
        sound._wrap(model)
        model = sound
    if header["sliding"] is None:
        return model
    Windowing.checked(**header["sliding"])
    sliding = SlidingClassifier(model.clone(), **header["sliding"])
    moves = archive.read_optional("moves", float, model.n_classes_, model.n_classes_)
    if moves is not None and moves.min() <= 0:
        raise ValueError("a move between classes has no probability above 0")
    sliding._wrap(model)
    sliding.moves_, sliding.has_changes_ = moves, bool(header.get("has_changes"))
    return sliding


def _read_classes(archive: ArrayArchive, header: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    if not _LABEL_TYPE.fullmatch(header["label_type"]):
        raise ValueError(f"its labels have an unknown type, {header['label_type']!r}")
    labels = np.array(header["classes"], dtype=header["label_type"])
    if labels.size == 0 or not np.array_equal(labels, np.unique(labels)):
        raise ValueError("its classes are not distinct and in order")
    sizes = archive.read("class_sizes", np.int64, len(labels))
    if sizes.min() < 1:
        raise ValueError("a class has no series")
    return labels, sizes


def _read_schema(header: dict[str, Any]) -> Schema:
    n_channels = check_integer("the number of channels", header["n_channels"], 1, MAX_CHANNELS)
    channels, columns = (_read_names(header[key]) for key in ("channel_names", "column_names"))
    if channels is not None and len(channels) != n_channels:
        raise ValueError(f"it has {len(channels)} names for {n_channels} channels")
    layout = Layout() if header["reading"] is None else Layout.from_json(header["reading"])
    rate = layout.rate if header["version"] < 4 else header["rate"] and Rate(*header["rate"])
    check_rate(rate and rate.period)
    if (longest := header.get("longest")) is not None:
        check_integer("the length of the longest series", longest, 1, MAX_STEPS)
    return Schema(n_channels, Names(channels, columns), rate, header["reading"], longest)


def _read_names(names: Any) -> tuple[str, ...] | None:
    if names is not None and (not names or as_names(names) != tuple(names)):
        raise ValueError("its names are not distinct pieces of text")
    return None if names is None else tuple(names)


def _as_pairs(value: Any) -> Any:
    """Keep the labels of `class_weight` from becoming text, as the keys of JSON would."""
    return list(value.items()) if isinstance(value, Mapping) else value


def _from_json(name: str, value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return dict(value) if name == "class_weight" else tuple(value)


def _as_json(value: Any) -> Any:
    """Turn NumPy values and ranges into JSON's. A generator's state plays no part after the fit."""
    return None if isinstance(value, np.random.RandomState) else np.asarray(value).tolist()
