"""Views and their novelty as arrays in a model file, and the checks on the way back."""

from typing import Any

import numpy as np

from tsdiscrim.fitting.adapting import ClassMeans
from tsdiscrim.packing.array_archive import ArrayArchive
from tsdiscrim.support.checks import MAX_LENGTH, MAX_VIEWS, check_integer
from tsdiscrim.views.centres import Centres
from tsdiscrim.views.kernels import ALONE, MAX_CUTS, MAX_LETTERS, N_COLUMNS
from tsdiscrim.views.novelty import Novelty
from tsdiscrim.views.signals import SIGNALS, Preparation
from tsdiscrim.views.view import LETTER_FIELDS, VIEW_FIELDS, make_records
from tsdiscrim.views.views import Views

_VERSION_1_FIELDS = ("channel", *VIEW_FIELDS[:-1])
_BOUNDS = {
    "signal": (0, len(SIGNALS) - 1),
    "letters": (1, MAX_LETTERS),
    "alphabet": (2, MAX_CUTS + 1),
    "gap": (1, MAX_LENGTH),
    "width": (1, MAX_LENGTH),
    "centred": (0, 1),
    "padded": (0, 1),
    "regions": (1, N_COLUMNS),
    "soft": (0, 1),
    "places": (0, MAX_LETTERS * MAX_LENGTH),
    "against": (ALONE, MAX_LETTERS * MAX_LENGTH),
}


def pack_views(
    views: Views, mean_bag: np.ndarray | None, novelty: Novelty | None
) -> dict[str, Any]:
    """Return the arrays of both classifiers with views. A model from version 1 lacks some."""
    arrays = {
        "views": np.column_stack([views.records[name] for name in VIEW_FIELDS]),
        "letters": np.stack([views.records[name] for name in LETTER_FIELDS], 1, dtype=np.int64),
        "cuts": views.records["cuts"],
        **{name: value for name, value in vars(views.preparation).items() if value is not None},
    }
    if mean_bag is not None:
        arrays["mean_bag"] = mean_bag
    if novelty is not None:
        arrays["novelty_scales"] = novelty.centres.scales
        arrays["novelty_means"] = novelty.centres.means
        arrays["novelty_signs"] = novelty.statistics
    return arrays


def unpack_views(archive: ArrayArchive, n_channels: int, version: int) -> Views:
    """Read views. Kernels trust their indices, so whatever becomes one is checked here."""
    table = archive.read("views", np.int64, None, len(VIEW_FIELDS))
    check_integer("the number of views", len(table), 1, MAX_VIEWS)
    if version == 1:
        fields = _from_version_1(dict(zip(_VERSION_1_FIELDS, table.T, strict=True)))
    else:
        letters = archive.read("letters", np.int64, len(table), len(LETTER_FIELDS), MAX_LETTERS)
        names = (*VIEW_FIELDS, *LETTER_FIELDS)
        arrays = (*table.T, *letters.swapaxes(0, 1))
        fields = dict(zip(names, arrays, strict=True))
    for name, bounds in (_BOUNDS | {"channels": (0, n_channels - 1)}).items():
        for extreme in (fields[name].min(), fields[name].max()):
            check_integer(f"a view's {name}", int(extreme), *bounds)
    if (np.bitwise_count(fields["width"]) != 1).any():
        raise ValueError("a view's width is not a power of two")
    records = make_records(fields)
    records["cuts"] = archive.read("cuts", np.float32, len(records), MAX_CUTS, MAX_LETTERS)
    levels, scales = (archive.read_finite(name, float, n_channels) for name in ("levels", "scales"))
    if (scales <= 0).any():
        raise ValueError("a channel's scale is not positive")
    frame = check_integer("the frame", archive.read_integer("frame"), 1, MAX_LENGTH)
    peaks = archive.read_optional("peaks", float, n_channels)
    return Views(records, Preparation(levels, scales, frame, peaks))


def unpack_novelty(archive: ArrayArchive, views: Views, n_classes: int) -> Novelty | None:
    """Read what novelty needs, if the file has it."""
    if "novelty_scales" not in archive:
        return None
    scales = archive.read_finite("novelty_scales", float, None)
    check_integer("the number of views for novelty", len(scales), 1, len(views))
    means = archive.read_finite("novelty_means", np.float32, None, len(scales) * N_COLUMNS)
    check_integer("the number of centres", len(means), n_classes, 2 * n_classes)
    if not len(statistics := archive.read_finite("novelty_signs", float, None, 2)):
        raise ValueError("it has no held-out series for novelty")
    return Novelty(Centres(views.take(slice(len(scales))), scales, means), statistics)


def pack_class_means(class_means: ClassMeans | None) -> dict[str, Any]:
    """Return what adapting needs. Half precision is plenty for the means."""
    if class_means is None:
        return {}
    fields = vars(class_means) | {"means": class_means.means.astype(np.float16)}
    return {f"memory_{name}": value for name, value in fields.items()}


def unpack_class_means(archive: ArrayArchive, views: Views, n_classes: int) -> ClassMeans | None:
    """Read what adapting needs, if the file has it."""
    if (scales := archive.read_optional("memory_scales", float, len(views))) is None:
        return None
    means = archive.read_finite("memory_means", np.float16, None, views.n_columns)
    classes, sizes = (
        archive.read(f"memory_{n}", np.int64, len(means)) for n in ("classes", "sizes")
    )
    factor = float(archive.read_finite("memory_factor", float))
    n_trained = check_integer(
        "its trained classes", archive.read_integer("memory_n_trained"), 1, len(means)
    )
    if not 0 <= classes.min() <= classes.max() < n_classes or min(sizes.min(), factor) <= 0:
        raise ValueError("its class means are inconsistent")
    return ClassMeans(scales, factor, means.astype(np.float32), classes, sizes, n_trained)


def _from_version_1(fields: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Its views had one channel, letters a gap apart, no contrasts and hard regions."""
    places = np.outer(fields["gap"], np.arange(MAX_LETTERS))
    return fields | {
        "soft": np.zeros_like(fields["gap"]),
        "channels": np.broadcast_to(fields["channel"][:, None], places.shape),
        "places": places,
        "against": np.full_like(places, ALONE),
    }
