"""Which arrays each classifier keeps in a model file, and the checks on the way back.

Kernels trust their indices, so whatever becomes one is checked here.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tsdiscrim.classifiers import SAXVSM, VLWEA, DiscriminativeVSM, WordClassifier, WordRidge
from tsdiscrim.classifiers.vlwea import ALPHABET_SIZE, MAX_SFA_LETTERS
from tsdiscrim.storing.array_archive import ArrayArchive
from tsdiscrim.support.checks import (
    MAX_LENGTH,
    MAX_VIEWS,
    check_choice,
    check_integer,
    check_table_size,
)
from tsdiscrim.tables.table import ClassWordTable
from tsdiscrim.views.kernels import MAX_CUTS, MAX_LETTERS, N_COLUMNS
from tsdiscrim.views.signals import SIGNALS
from tsdiscrim.views.views import VIEW_FIELDS, Views, make_records
from tsdiscrim.weighting import WEIGHTINGS
from tsdiscrim.words.dictionary import Dictionary
from tsdiscrim.words.sax import SAX
from tsdiscrim.words.sfa import SFA
from tsdiscrim.words.symbolizer import check_sizes

Arrays = dict[str, Any]


def _pack_views(views: Views) -> Arrays:
    return {
        "views": np.column_stack([views.records[name] for name in VIEW_FIELDS]),
        "cuts": views.records["cuts"],
        "levels": views.levels,
        "scales": views.scales,
        "frame": views.frame,
    }


def _unpack_views(archive: ArrayArchive, n_channels: int) -> Views:
    fields = archive.read("views", np.int64, None, len(VIEW_FIELDS))
    check_integer("the number of views", len(fields), 1, MAX_VIEWS)
    bounds = {
        "channel": (0, n_channels - 1),
        "signal": (0, len(SIGNALS) - 1),
        "letters": (1, MAX_LETTERS),
        "alphabet": (2, MAX_CUTS + 1),
        "gap": (1, MAX_LENGTH),
        "width": (1, MAX_LENGTH),
        "centred": (0, 1),
        "padded": (0, 1),
        "regions": (1, N_COLUMNS),
    }
    for name, values in zip(VIEW_FIELDS, fields.T, strict=True):
        for extreme in (values.min(), values.max()):
            check_integer(f"a view's {name}", int(extreme), *bounds[name])
    records = make_records(dict(zip(VIEW_FIELDS, fields.T, strict=True)))
    if (records["regions"] * records["n_words"] > N_COLUMNS).any():
        raise ValueError(f"a view has more than {N_COLUMNS} words")
    if (np.bitwise_count(records["width"]) != 1).any():
        raise ValueError("a view's width is not a power of two")
    records["cuts"] = archive.read("cuts", np.float32, len(records), MAX_CUTS, MAX_LETTERS)
    levels, scales = (archive.read_finite(name, float, n_channels) for name in ("levels", "scales"))
    if (scales <= 0).any():
        raise ValueError("a channel's scale is not positive")
    frame = check_integer("the frame", archive.read_integer("frame"), 1, MAX_LENGTH)
    return Views(records, levels, scales, frame)


def _pack_table(table: ClassWordTable) -> Arrays:
    return {"counts": table.counts, "series_counts": table.series_counts}


def _unpack_table(
    archive: ArrayArchive, model: WordClassifier, n_words: int, words: np.ndarray | None = None
) -> ClassWordTable:
    check_table_size(model.n_classes_, n_words)
    counts, series_counts = (
        archive.read(name, np.int64, model.n_classes_, n_words)
        for name in ("counts", "series_counts")
    )
    return ClassWordTable(counts, series_counts, model.class_sizes_, words)


def _pack_sax_vsm(model: SAXVSM) -> Arrays:
    return {
        **model.best_params_,
        **_pack_table(model.table_),
        "words": model.table_.words,
        "temperature": model.temperature_,
    }


def _unpack_sax_vsm(archive: ArrayArchive, model: SAXVSM) -> None:
    window, word_length, alphabet_size = map(
        archive.read_integer, ("window", "word_length", "alphabet_size")
    )
    sizes = window, word_length, alphabet_size, model.numerosity_reduction
    check_sizes(*sizes)
    check_choice("weighting", model.weighting, WEIGHTINGS)
    symbolizer = SAX.of_size(*sizes, model.n_channels_)
    words = archive.read("words", symbolizer.word_type, None)
    temperature = float(archive.read_finite("temperature", float))
    if temperature <= 0:
        raise ValueError("the temperature is not positive")
    model._set_fit(symbolizer, _unpack_table(archive, model, len(words), words), temperature)


def _pack_discriminative_vsm(model: DiscriminativeVSM) -> Arrays:
    return {
        **_pack_views(model.views_),
        **_pack_table(model.table_),
        "view_weights": model.view_weights_,
        "intercept": model.intercept_,
    }


def _unpack_discriminative_vsm(archive: ArrayArchive, model: DiscriminativeVSM) -> None:
    check_choice("weighting", model.weighting, WEIGHTINGS)
    views = _unpack_views(archive, model.n_channels_)
    model._set_fit(
        views,
        _unpack_table(archive, model, views.n_columns),
        archive.read_finite("view_weights", float, len(views)),
        archive.read_finite("intercept", float, model.n_classes_),
    )


def _pack_word_ridge(model: WordRidge) -> Arrays:
    weights = {"coef": model.coef_, "intercept": model.intercept_, "penalty": model.penalty_}
    return _pack_views(model.views_) | weights | {"mean_bag": model.mean_bag_}


def _unpack_word_ridge(archive: ArrayArchive, model: WordRidge) -> None:
    views = _unpack_views(archive, model.n_channels_)
    model._set_weights(
        views,
        archive.read_finite("coef", np.float32, model.n_classes_, views.n_columns),
        archive.read_finite("intercept", float, model.n_classes_),
    )
    model.mean_bag_ = archive.read_finite("mean_bag", float, views.n_columns)
    model.penalty_ = float(archive.read_finite("penalty", float))


def _pack_vlwea(model: VLWEA) -> Arrays:
    arrays = {
        **_pack_table(model.table_),
        "windows": model.windows_["window"].to_numpy(),
        "summary": model.windows_[["cv_accuracy", "threshold", "n_words"]].to_numpy(float),
        "coef": model.coef_,
        "intercept": model.intercept_,
    }
    for number, dictionary in enumerate(model.dictionaries_):
        sfa = dictionary.symbolizer
        assert isinstance(sfa, SFA)
        arrays["levels"] = sfa.levels
        arrays[f"cuts_{number}"] = sfa.cuts
        arrays[f"chosen_{number}"] = sfa.chosen
        arrays[f"words_{number}"] = dictionary.words
    return arrays


def _unpack_vlwea(archive: ArrayArchive, model: VLWEA) -> None:
    check_choice("bigrams", model.bigrams, (False, True))
    levels = archive.read_finite("levels", float, model.n_channels_)
    dictionaries = []
    for number, window in enumerate(archive.read("windows", np.int64, None).tolist()):
        check_integer("a window", window, 1, MAX_LENGTH)
        cuts = archive.read(f"cuts_{number}", float, model.n_channels_, None, ALPHABET_SIZE - 1)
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
    model._set_words(dictionaries, _unpack_table(archive, model, n_words), summary)
    model.coef_ = np.asfortranarray(archive.read_finite("coef", float, model.n_classes_, n_words))
    model.intercept_ = archive.read_finite("intercept", float, model.n_classes_)


class Layout(NamedTuple):
    """How one classifier's fit becomes arrays, and how they are put back into a new instance."""

    classifier: type[WordClassifier]
    pack: Callable[[Any], Arrays]
    unpack: Callable[[ArrayArchive, Any], None]


LAYOUTS = {
    "SAXVSM": Layout(SAXVSM, _pack_sax_vsm, _unpack_sax_vsm),
    "DiscriminativeVSM": Layout(
        DiscriminativeVSM, _pack_discriminative_vsm, _unpack_discriminative_vsm
    ),
    "WordRidge": Layout(WordRidge, _pack_word_ridge, _unpack_word_ridge),
    "VLWEA": Layout(VLWEA, _pack_vlwea, _unpack_vlwea),
}
