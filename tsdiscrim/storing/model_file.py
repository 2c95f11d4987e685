"""Model files: plain arrays and a JSON header in an `.npz` archive, with no pickle."""

import json
import os
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from tsdiscrim import __version__
from tsdiscrim.classifiers import WordClassifier
from tsdiscrim.storing.array_archive import ArrayArchive
from tsdiscrim.storing.atomic import atomic_write
from tsdiscrim.storing.layouts import LAYOUTS
from tsdiscrim.support.checks import MAX_CHANNELS, check_integer

FORMAT = "tsdiscrim-model"
FORMAT_VERSION = 1
_LABEL_TYPE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)|str|object")


class _NewerFormatError(ValueError):
    """The file is whole, but from a later release."""


def save_model(model: WordClassifier, path: str | os.PathLike[str]) -> None:
    """Write a fitted classifier to `path`. If that fails, a file already there stays whole."""
    name = type(model).__name__
    if name not in LAYOUTS or type(model) is not LAYOUTS[name].classifier:
        raise ValueError(f"Only {', '.join(LAYOUTS)} can be saved, not {name}.")
    model.check_is_fitted()
    if model._is_vectorized:
        raise ValueError("This model has several columns of y; save those in `classifiers_`.")
    label_type = "str" if model.classes_.dtype.kind == "U" else model.classes_.dtype.name
    if not _LABEL_TYPE.fullmatch(label_type):
        raise ValueError(f"Labels of type {label_type} cannot be saved; use numbers or text.")
    header = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "model": name,
        "parameters": model.get_params(),
        "classes": model.classes_.tolist(),
        "label_type": label_type,
        "n_channels": model.n_channels_,
    }
    arrays = {
        "header": np.frombuffer(json.dumps(header, default=_as_json).encode(), np.uint8),
        "class_sizes": model.class_sizes_,
        **LAYOUTS[name].pack(model),
    }
    with atomic_write(path) as file:
        np.savez_compressed(file, **arrays)


def load_model(path: str | os.PathLike[str]) -> WordClassifier:
    """Read a classifier that `save_model` wrote. Nothing in the file is run as code."""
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


def _load(archive: ArrayArchive) -> WordClassifier:
    header = json.loads(archive.read("header", np.uint8, None).tobytes())
    if header["format"] != FORMAT:
        raise ValueError(f"its format is {header['format']!r}")
    if check_integer("its version", header["version"], 1, 2**31) > FORMAT_VERSION:
        raise _NewerFormatError(
            f"its format version is {header['version']}, newer than the {FORMAT_VERSION} that "
            f"tsdiscrim {__version__} reads. Upgrade tsdiscrim."
        )
    if header["model"] not in LAYOUTS:
        raise ValueError(f"it holds an unknown model, {header['model']!r}")
    if not _LABEL_TYPE.fullmatch(header["label_type"]):
        raise ValueError(f"its labels have an unknown type, {header['label_type']!r}")
    labels = np.array(header["classes"], dtype=header["label_type"])
    if labels.size == 0 or not np.array_equal(labels, np.unique(labels)):
        raise ValueError("its classes are not distinct and in order")
    sizes = archive.read("class_sizes", np.int64, len(labels))
    if sizes.min() < 1:
        raise ValueError("a class has no series")

    layout = LAYOUTS[header["model"]]
    parameters = {
        k: tuple(v) if isinstance(v, list) else v for k, v in header["parameters"].items()
    }
    model = layout.classifier(**parameters)
    n_channels = check_integer("the number of channels", header["n_channels"], 1, MAX_CHANNELS)
    model._set_classes(labels, sizes, n_channels)
    layout.unpack(archive, model)
    model._is_fitted = True
    return model


def _as_json(value: Any) -> Any:
    """Turn NumPy values and ranges into JSON's. A generator's state plays no part after the fit."""
    return None if isinstance(value, np.random.RandomState) else np.asarray(value).tolist()
