"""Model files: plain arrays and a JSON header in an `.npz` archive, with no pickle."""

import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim._version import __version__
from tsdiscrim.data.names import Names, as_names
from tsdiscrim.data.rates import Rate
from tsdiscrim.data.schema import Schema
from tsdiscrim.packing.array_archive import ArrayArchive
from tsdiscrim.packing.codec import Stored
from tsdiscrim.reading.layout import Layout
from tsdiscrim.support.atomic import atomic_write
from tsdiscrim.support.checks import MAX_CHANNELS, MAX_STEPS, check_integer, check_rate
from tsdiscrim.tasks.protocols import Model
from tsdiscrim.tasks.table import TASKS, task_of

FORMAT = "tsdiscrim-model"
FORMAT_VERSION = 5


class _NewerFormatError(ValueError):
    """The file is whole, but from a later release."""


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to `path`. If that fails, a file already there stays whole.

    Unlike a pickle, the file opens in every later release.
    """
    codecs = task_of(model).codecs
    model._fitted_schema()  # refuses one that is not fitted
    layers = model._layers()
    if unknown := [type(layer).__name__ for layer in layers if type(layer) not in codecs]:
        raise ValueError(f"A subclass such as {unknown[0]} cannot be saved.")
    core = layers[-1]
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
        "zone": schema.zone,
        "sliding": None,
        "sound": None,
    }
    arrays: dict[str, Any] = {}
    for layer in layers:
        packed = codecs[type(layer)].pack(layer)
        arrays |= packed.arrays
        header |= packed.header
    spelt = np.frombuffer(json.dumps(header, default=_as_json).encode(), np.uint8)
    with atomic_write(path) as file:
        np.savez_compressed(file, header=spelt, **arrays)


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
    model = _find_class(header["model"])(**parameters)
    task, stored = task_of(model), Stored(archive, header, _read_schema(header))
    task.codecs[type(model)].unpack(stored, model)
    for name, wrapper in task.wrappers.items():
        if header.get(name) is not None:
            inner, model = model, wrapper(model.clone(), **header[name])
            model._wrap(inner)
            task.codecs[wrapper].unpack(stored, model)
    return model


def _find_class(name: str) -> Any:
    for task in TASKS:
        for kind, _ in task.models.values():
            if kind.__name__ == name:
                return kind
    raise ValueError(f"it holds an unknown model, {name!r}")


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
    if (zone := header.get("zone")) is not None:
        pd.Timestamp(0, tz=zone)  # refuses an unknown one
    return Schema(n_channels, Names(channels, columns), rate, header["reading"], longest, zone)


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
    if name == "limits":
        return {channel: tuple(pair) for channel, pair in value}
    return dict(value) if name == "class_weight" else tuple(value)


def _as_json(value: Any) -> Any:
    """Turn NumPy values and ranges into JSON's. A generator's state plays no part after the fit."""
    return None if isinstance(value, np.random.RandomState) else np.asarray(value).tolist()
