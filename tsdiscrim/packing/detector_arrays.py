"""A detector's arrays in a model file, and the checks on the way back."""

import numpy as np

from tsdiscrim.alarms.baseline import Baseline
from tsdiscrim.alarms.limits import WIDTHS, Limits
from tsdiscrim.alarms.rarity import POINTS, SPANS, SpanWords
from tsdiscrim.alarms.word_detector import WordDetector
from tsdiscrim.packing.codec import Codec, Packed, Stored
from tsdiscrim.packing.view_arrays import pack_views, unpack_views
from tsdiscrim.views.kernels import N_COLUMNS
from tsdiscrim.views.signals import SPECTRUM, Preparation
from tsdiscrim.views.view import as_records
from tsdiscrim.views.views import Views


def _pack(model: WordDetector) -> Packed:
    """Return its counts and limits. If no channel varied, it has no views."""
    baseline = model.baseline_
    arrays = {
        "levels": baseline.levels,
        "scales": baseline.scales,
        "spans": np.array([words.span for words in baseline.spans], np.int64),
        "usual_rarities": baseline.usual_rarities,
        "threshold": baseline.threshold,
        **vars(baseline.limits),
    }
    if baseline.spans:
        records = as_records(np.concatenate([words.records for words in baseline.spans]))
        arrays |= pack_views(
            Views(records, Preparation(baseline.levels, baseline.scales, 1)), None, None
        )
        arrays["counts"] = np.stack([words.counts for words in baseline.spans])
    return Packed(arrays, {})


def _unpack(stored: Stored, model: WordDetector) -> None:
    """Make a detector the fitted one in a file."""
    archive, schema = stored.archive, stored.schema
    n_channels = schema.n_channels
    sizes = archive.read("spans", np.int64, None).tolist()
    levels, scales = (archive.read_finite(name, float, n_channels) for name in ("levels", "scales"))
    spans = []
    if sizes:
        records = unpack_views(archive, n_channels, stored.version).records
        counts = archive.read("counts", np.int64, len(sizes), len(records) // len(sizes), N_COLUMNS)
        is_odd = (records["span"] + records["signal"] > POINTS) | (records["signal"] == SPECTRUM)
        is_odd |= records["padded"] + records["soft"] + records["regions"] > 1
        if is_odd.any() or not set(sizes) <= set(SPANS) or counts.min() < 0:
            raise ValueError("its views are not those of a detector")
        spans = list(map(SpanWords, sizes, np.split(records, len(sizes)), counts))
    limits = Limits(
        archive.read_finite("centres", float, len(WIDTHS), n_channels),
        archive.read("reaches", float, len(WIDTHS), n_channels),
        archive.read_finite("usual", float, 2, n_channels),
        archive.read("longest_runs", float, 2, n_channels),
    )
    usual = archive.read_finite("usual_rarities", float, len(sizes), 2)
    threshold = float(archive.read_finite("threshold", float))
    if min(threshold, scales.min(), limits.reaches.min(), usual[:, 1].min(initial=1)) <= 0:
        raise ValueError("a threshold or a scale is not positive")
    model._set_baseline(schema, Baseline(levels, scales, spans, usual, threshold, limits))


DETECTOR_CODEC = Codec(_pack, _unpack)
