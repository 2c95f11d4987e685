"""A detector's arrays in a model file, and the checks on the way back."""

import numpy as np

from tsdiscrim.alarms.baseline import Baseline
from tsdiscrim.alarms.extremes import SIDES
from tsdiscrim.alarms.levels import WIDTHS, Levels
from tsdiscrim.alarms.moments import MOST_LEVELS
from tsdiscrim.alarms.rarity import POINTS, SPANS, SpanWords
from tsdiscrim.alarms.runs import Runs
from tsdiscrim.alarms.shapes import Shapes
from tsdiscrim.alarms.spread import CAUSES, WINDOW_BLOCKS, Spreads
from tsdiscrim.alarms.together import LEVELS, MOST_MEMBERS, NO_MEMBER, Together
from tsdiscrim.alarms.week import N_SLOTS, Week
from tsdiscrim.alarms.word_detector import WordDetector
from tsdiscrim.packing.array_archive import ArrayArchive
from tsdiscrim.packing.codec import Arrays, Codec, Packed, Stored
from tsdiscrim.packing.view_arrays import pack_views, unpack_views
from tsdiscrim.views.kernels import N_COLUMNS
from tsdiscrim.views.signals import SPECTRUM, Preparation
from tsdiscrim.views.view import as_records
from tsdiscrim.views.views import Views

_RULES = 2, len(WIDTHS)
_VERSION_4_SINGLE = 3  # reaches of a mean of four, for the limit on one reading


def _pack(model: WordDetector) -> Packed:
    baseline = model.baseline_
    arrays = {
        "counters": baseline.counters,
        "waits": baseline.waits,
        "dropout_limits": baseline.dropout_limits,
        "gap_limit": baseline.gap_limit,
        "together_members": baseline.together.members,
        "together_covariances": baseline.together.covariances,
        **_pack_shapes(baseline.shapes),
    }
    parts = {"level": baseline.levels, "run": baseline.runs, "week": baseline.week}
    for prefix, part in (parts | {"spread": baseline.spreads}).items():
        arrays |= {f"{prefix}_{name}": array for name, array in vars(part).items()}
    return Packed(arrays, {"set_aside": baseline.set_aside})


def _pack_shapes(shapes: Shapes) -> Arrays:
    """Return the scales, and the views with their counts. If no channel varied, there are none."""
    arrays = {
        "levels": shapes.levels,
        "scales": shapes.scales,
        "spans": np.array([words.span for words in shapes.spans], np.int64),
        "usual_rarities": shapes.usual_rarities,
        "threshold": shapes.threshold,
    }
    if shapes.spans:
        records = as_records(np.concatenate([words.records for words in shapes.spans]))
        arrays |= pack_views(
            Views(records, Preparation(shapes.levels, shapes.scales, 1)), None, None
        )
        arrays["counts"] = np.stack([words.counts for words in shapes.spans])
    return arrays


def _unpack(stored: Stored, model: WordDetector) -> None:
    """Make a detector the fitted one in a file."""
    shapes = _unpack_shapes(stored)
    unpack = _migrate_version_4 if stored.version == 4 else _unpack_baseline
    model._set_baseline(stored.schema, unpack(stored, shapes))


def _unpack_baseline(stored: Stored, shapes: Shapes) -> Baseline:
    archive, n_channels = stored.archive, stored.schema.n_channels
    levels = Levels(
        archive.read("level_edges", float, n_channels, *_RULES),
        _read_positive(archive, "level_rooms", n_channels, *_RULES),
        archive.read("level_glitch_bands", float, n_channels, 2, 2),
        archive.read("level_rests", float, n_channels),
        archive.read("level_hides_rest", bool, n_channels),
    )
    runs = Runs(
        _read_positive(archive, "run_limits", n_channels, 3),
        archive.read("run_rests", float, n_channels, 2),
    )
    set_aside = tuple(map(str, stored.header["set_aside"]))
    waits = archive.read("waits", np.int64, n_channels)
    if len(set_aside) != n_channels or waits.min() < 0:
        raise ValueError("its notes or its waits are not those of its channels")
    return Baseline(
        archive.read("counters", bool, n_channels),
        waits,
        levels,
        runs,
        _read_positive(archive, "dropout_limits", n_channels),
        _unpack_week(archive, n_channels),
        _unpack_spreads(archive, n_channels),
        _unpack_together(archive, shapes),
        shapes,
        float(archive.read("gap_limit", float)),
        set_aside,
    )


def _unpack_shapes(stored: Stored) -> Shapes:
    archive, n_channels = stored.archive, stored.schema.n_channels
    sizes = archive.read("spans", np.int64, None).tolist()
    levels, scales = (archive.read_finite(name, float, n_channels) for name in ("levels", "scales"))
    spans = []
    if sizes:
        records = unpack_views(archive, n_channels, stored.version).records
        dtype = np.int64 if stored.version == 4 else np.float32
        counts = archive.read_finite(
            "counts", dtype, len(sizes), len(records) // len(sizes), N_COLUMNS
        )
        is_odd = (records["span"] + records["signal"] > POINTS) | (records["signal"] == SPECTRUM)
        is_odd |= records["padded"] + records["soft"] + records["regions"] > 1
        if is_odd.any() or not set(sizes) <= set(SPANS) or counts.min() < 0:
            raise ValueError("its views are not those of a detector")
        spans = list(
            map(SpanWords, sizes, np.split(records, len(sizes)), counts.astype(np.float32))
        )
    usual = archive.read_finite("usual_rarities", float, len(sizes), 2)
    threshold = float(archive.read_finite("threshold", float))
    if min(threshold, scales.min(), usual[:, 1].min(initial=1)) <= 0:
        raise ValueError("a threshold or a scale is not positive")
    return Shapes(levels, scales, spans, usual, threshold)


def _unpack_week(archive: ArrayArchive, n_channels: int) -> Week:
    channels = archive.read("week_channels", np.int64, None)
    if ((channels < 0) | (channels >= n_channels)).any():
        raise ValueError("its week has a channel that does not exist")
    return Week(
        channels,
        archive.read("week_bands", float, len(channels), 2, N_SLOTS),
        archive.read("week_edges", float, len(channels), *_RULES),
        _read_positive(archive, "week_rooms", len(channels), *_RULES),
    )


def _unpack_spreads(archive: ArrayArchive, n_channels: int) -> Spreads:
    bounds = archive.read("spread_bounds", float, None, len(WINDOW_BLOCKS), len(CAUSES), n_channels)
    if len(bounds) > MOST_LEVELS:
        raise ValueError("its windows are wider than those of a detector")
    floors = _read_positive(archive, "spread_floors", len(CAUSES), n_channels)
    return Spreads(floors, bounds, _read_positive(archive, "spread_rooms", *bounds.shape))


def _unpack_together(archive: ArrayArchive, shapes: Shapes) -> Together:
    members = archive.read("together_members", np.int64, None, None)
    n_groups, size = members.shape
    covariances = archive.read_finite("together_covariances", float, None, n_groups, size, size)
    is_unknown = (members < NO_MEMBER) | (members >= len(shapes.levels))
    if is_unknown.any() or size > MOST_MEMBERS or len(covariances) > len(LEVELS):
        raise ValueError("its groups of channels are not those of a detector")
    return Together(members, shapes.levels, shapes.scales, covariances)


def _migrate_version_4(stored: Stored, shapes: Shapes) -> Baseline:
    """Keep its limits on means and runs, and derive one on single readings from them."""
    archive, n_channels = stored.archive, stored.schema.n_channels
    centres, usual = (
        shapes.levels + shapes.scales * archive.read_finite(name, float, 2, n_channels)
        for name in ("centres", "usual")
    )
    reaches = shapes.scales * _read_positive(archive, "reaches", 2, n_channels)
    is_known = np.isfinite(reaches[0])
    edges, rooms = np.empty((2, n_channels, *_RULES))
    edges[..., 0] = usual.T * SIDES
    edges[..., 1:] = centres.T[:, None, :] * np.array(SIDES)[:, None]
    rooms[..., 1:] = reaches.T[:, None, :]
    # A quick swing has means that are all alike, so its deviation counts too.
    varies = (usual[1] > usual[0]) & bool(shapes.spans)
    single = np.maximum(
        _VERSION_4_SINGLE * reaches[0], 2 * _VERSION_4_SINGLE * shapes.scales * varies
    )
    rooms[..., 0] = edges[..., 1] + single[:, None] - edges[..., 0]
    edges[~is_known], rooms[~is_known] = np.inf, 1
    flat, missing = np.ceil(_read_positive(archive, "longest_runs", 2, n_channels))
    never = np.full(n_channels, np.inf)
    return Baseline(
        counters=np.zeros(n_channels, bool),
        waits=np.zeros(n_channels, np.int64),
        levels=Levels.plain(edges, rooms),
        runs=Runs(np.column_stack([missing, flat, flat]), np.column_stack([never, never])),
        dropout_limits=never,
        week=Week.none(),
        spreads=Spreads.none(n_channels),
        together=Together.none(shapes.levels, shapes.scales),
        shapes=shapes,
        gap_limit=np.inf,
        set_aside=("",) * n_channels,
    )


def _read_positive(archive: ArrayArchive, name: str, *shape: int) -> np.ndarray:
    array = archive.read(name, float, *shape)
    if (array <= 0).any():
        raise ValueError(f"the array {name!r} is not positive")
    return array


DETECTOR_CODEC = Codec(_pack, _unpack)
