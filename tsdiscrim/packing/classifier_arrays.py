"""Which arrays each classifier keeps in a model file, and the checks on the way back.

Kernels trust their indices, so whatever becomes one is checked here.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tsdiscrim.classifiers import (
    SAXVSM,
    VLWEA,
    DiscriminativeVSM,
    WordClassifier,
    WordRidge,
    discriminative_vsm,
    sax_vsm,
    vlwea,
    word_ridge,
)
from tsdiscrim.classifiers.base import Fit
from tsdiscrim.classifiers.vlwea import ALPHABET_SIZE, MAX_SFA_LETTERS
from tsdiscrim.packing.codec import Arrays, Codec, Packed, Stored
from tsdiscrim.packing.range_arrays import pack_ranges, unpack_ranges
from tsdiscrim.packing.view_arrays import (
    pack_class_means,
    pack_views,
    unpack_class_means,
    unpack_novelty,
    unpack_views,
)
from tsdiscrim.support.checks import (
    MAX_LENGTH,
    check_choice,
    check_integer,
    check_table_size,
)
from tsdiscrim.tables.table import ClassWordTable
from tsdiscrim.weighting import WEIGHTINGS
from tsdiscrim.words.dictionary import Dictionary
from tsdiscrim.words.sax import SAX
from tsdiscrim.words.sfa import SFA
from tsdiscrim.words.symbolizer import check_sizes

_LABEL_TYPE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)|str|object")


@dataclass(frozen=True)
class _Classes(Stored):
    """A classifier's file, with the sizes of its classes."""

    class_sizes: np.ndarray

    @property
    def n_classes(self) -> int:
        return len(self.class_sizes)

    def intercept(self) -> np.ndarray:
        return self.archive.read_finite("intercept", float, self.n_classes)


def _pack_table(table: ClassWordTable) -> Arrays:
    return {"counts": table.counts, "series_counts": table.series_counts}


def _unpack_table(
    stored: _Classes, n_words: int, words: np.ndarray | None = None
) -> ClassWordTable:
    counts, series_counts = (_read_counts(stored, n, n_words) for n in ("counts", "series_counts"))
    return ClassWordTable(counts, series_counts, stored.class_sizes, words)


def _read_counts(stored: _Classes, name: str, n_words: int) -> np.ndarray:
    check_table_size(stored.n_classes, n_words)
    return stored.archive.read(name, np.int64, stored.n_classes, n_words)


def _pack_sax_vsm(model: SAXVSM) -> Arrays:
    return {
        **model.best_params_,
        **_pack_table(model.table_),
        "words": model.table_.words,
        "temperature": model.temperature_,
    }


def _unpack_sax_vsm(stored: _Classes, model: SAXVSM) -> Fit:
    archive = stored.archive
    window, word_length, alphabet_size = map(
        archive.read_integer, ("window", "word_length", "alphabet_size")
    )
    sizes = window, word_length, alphabet_size, model.numerosity_reduction
    check_sizes(*sizes)
    check_choice("weighting", model.weighting, WEIGHTINGS)
    symbolizer = SAX.of_size(*sizes, stored.schema.n_channels)
    words = archive.read("words", symbolizer.word_type, None)
    temperature = float(archive.read_finite("temperature", float))
    if temperature <= 0:
        raise ValueError("the temperature is not positive")
    table = _unpack_table(stored, len(words), words)
    return sax_vsm.assemble(symbolizer, table, model.weighting, temperature)


def _pack_discriminative_vsm(model: DiscriminativeVSM) -> Arrays:
    return {
        **pack_views(model.views_, model.mean_bag_, model.novelty_),
        "counts": model.table_.counts,
        "view_weights": model.view_weights_,
        "intercept": model._learnt.intercept,
        **({} if model.class_mixing_ is None else {"mixing": model.class_mixing_}),
    }


def _unpack_discriminative_vsm(stored: _Classes, model: DiscriminativeVSM) -> Fit:
    check_choice("weighting", model.weighting, WEIGHTINGS)
    archive, n_classes = stored.archive, stored.n_classes
    views = unpack_views(archive, stored.schema.n_channels, stored.version)
    presence = _read_counts(stored, "counts", views.n_columns)
    return discriminative_vsm.assemble(
        views,
        ClassWordTable(presence, presence, stored.class_sizes),
        model.weighting,
        archive.read_finite("view_weights", float, len(views)),
        archive.read_optional("mixing", float, n_classes, n_classes),
        stored.intercept(),
        archive.read_optional("mean_bag", float, views.n_columns),
        unpack_novelty(archive, views, n_classes),
    )


def _pack_word_ridge(model: WordRidge) -> Arrays:
    weights = {
        "coef": model.coef_,
        "intercept": model._learnt.intercept,
        "penalty": model.penalty_,
    }
    return (
        pack_views(model.views_, model.mean_bag_, model.novelty_)
        | weights
        | pack_class_means(model.class_means_)
    )


def _unpack_word_ridge(stored: _Classes, model: WordRidge) -> Fit:
    archive = stored.archive
    views = unpack_views(archive, stored.schema.n_channels, stored.version)
    return word_ridge.assemble(
        views,
        archive.read_finite("coef", np.float32, stored.n_classes, views.n_columns),
        stored.intercept(),
        float(archive.read_finite("penalty", float)),
        archive.read_finite("mean_bag", float, views.n_columns),
        unpack_novelty(archive, views, stored.n_classes),
        unpack_class_means(archive, views, stored.n_classes),
    )


def _pack_vlwea(model: VLWEA) -> Arrays:
    arrays = {
        **_pack_table(model.table_),
        "windows": model.windows_["window"].to_numpy(),
        "summary": model.windows_[["cv_accuracy", "threshold", "n_words"]].to_numpy(float),
        "coef": model.coef_,
        "intercept": model._learnt.intercept,
    }
    for number, dictionary in enumerate(model.dictionaries_):
        sfa = dictionary.symbolizer
        assert isinstance(sfa, SFA)
        arrays["levels"] = sfa.levels
        arrays[f"cuts_{number}"] = sfa.cuts
        arrays[f"chosen_{number}"] = sfa.chosen
        arrays[f"words_{number}"] = dictionary.words
    return arrays


def _unpack_vlwea(stored: _Classes, model: VLWEA) -> Fit:
    archive, n_channels = stored.archive, stored.schema.n_channels
    check_choice("bigrams", model.bigrams, (False, True))
    levels = archive.read_finite("levels", float, n_channels)
    dictionaries = []
    for number, window in enumerate(archive.read("windows", np.int64, None).tolist()):
        check_integer("a window", window, 1, MAX_LENGTH)
        cuts = archive.read(f"cuts_{number}", float, n_channels, None, ALPHABET_SIZE - 1)
        check_integer("a word length", cuts.shape[1], 1, MAX_SFA_LETTERS)
        chosen = archive.read(f"chosen_{number}", np.int64, *cuts.shape[:2])
        words = archive.read(f"words_{number}", np.uint64, None)
        if chosen.min() < 0 or chosen.max() > window or (words[1:] <= words[:-1]).any():
            raise ValueError(f"the words of window {window} are inconsistent")
        dictionaries.append(
            Dictionary(SFA(window, cuts, "none", chosen, levels, model.bigrams), words)
        )
    n_words = sum(map(len, dictionaries))
    if n_words == 0:
        raise ValueError("its dictionary is empty")
    summary = archive.read_finite("summary", float, len(dictionaries), 3)
    coef = archive.read_finite("coef", float, stored.n_classes, n_words)
    table = _unpack_table(stored, n_words)
    return vlwea.assemble(dictionaries, table, summary, coef, stored.intercept())


def _pack(pack_fit: Callable[[Any], Arrays], model: WordClassifier) -> Packed:
    label_type = "str" if model.classes_.dtype.kind == "U" else model.classes_.dtype.name
    if not _LABEL_TYPE.fullmatch(label_type):
        raise ValueError(f"Labels of type {label_type} cannot be saved; use numbers or text.")
    ranges = pack_ranges(model._learnt.ranges)
    arrays = {"class_sizes": model.class_sizes_, **pack_fit(model), **ranges}
    return Packed(arrays, {"classes": model.classes_.tolist(), "label_type": label_type})


def _unpack(
    unpack_fit: Callable[[_Classes, Any], Fit], stored: Stored, model: WordClassifier
) -> None:
    archive, header, schema = stored.archive, stored.header, stored.schema
    if not _LABEL_TYPE.fullmatch(header["label_type"]):
        raise ValueError(f"its labels have an unknown type, {header['label_type']!r}")
    labels = np.array(header["classes"], dtype=header["label_type"])
    if labels.size == 0 or not np.array_equal(labels, np.unique(labels)):
        raise ValueError("its classes are not distinct and in order")
    sizes = archive.read("class_sizes", np.int64, len(labels))
    if sizes.min() < 1:
        raise ValueError("a class has no series")
    fit = unpack_fit(_Classes(archive, header, schema, sizes), model)
    ranges = unpack_ranges(stored)
    model._set_fit(schema, labels, sizes, fit._replace(ranges=ranges))


def _codec(pack_fit: Callable[[Any], Arrays], unpack_fit: Callable[[_Classes, Any], Fit]) -> Codec:
    return Codec(partial(_pack, pack_fit), partial(_unpack, unpack_fit))


CLASSIFIER_CODECS: dict[type, Codec] = {
    SAXVSM: _codec(_pack_sax_vsm, _unpack_sax_vsm),
    DiscriminativeVSM: _codec(_pack_discriminative_vsm, _unpack_discriminative_vsm),
    WordRidge: _codec(_pack_word_ridge, _unpack_word_ridge),
    VLWEA: _codec(_pack_vlwea, _unpack_vlwea),
}
