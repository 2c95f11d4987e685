"""From normal running to a baseline, and from further normal running to a wider one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tsdiscrim.alarms.baseline import Baseline
from tsdiscrim.alarms.blocks import block_steps
from tsdiscrim.alarms.counters import allow_lost_rows, is_counter, is_held
from tsdiscrim.alarms.dropouts import fit_dropout_limit
from tsdiscrim.alarms.extremes import longest_allowed
from tsdiscrim.alarms.levels import Levels, fit_glitch_bands, fit_rules
from tsdiscrim.alarms.moments import BlockPyramid
from tsdiscrim.alarms.phase import let_phase_wander, repeats_exactly
from tsdiscrim.alarms.runs import Runs, fit_rest_band, fit_run_limits, widen_run_limits
from tsdiscrim.alarms.sensor import Sensor
from tsdiscrim.alarms.shapes import Shapes, find_odd_stretch, fit_shapes
from tsdiscrim.alarms.spread import SpreadWindows, count_levels
from tsdiscrim.alarms.together import LEVELS, MeanWindows
from tsdiscrim.alarms.training import Segment, Training, without_copies
from tsdiscrim.alarms.week import fit_week
from tsdiscrim.data.levels import fit_levels
from tsdiscrim.data.panel import Panel
from tsdiscrim.support.arrays import true_runs

LEAST_STEPS, LEAST_SEGMENT = 64, 16
_MOST_NAMED = 3


def fit_baseline(segments: Sequence[Segment], n_views: int, rng: np.random.Generator) -> Baseline:
    """Learn each channel's limits, set its wild readings aside, and then learn the patterns."""
    segments = without_copies(segments)
    _check_enough(segments)
    channels = range(len(segments[0].samples))
    counters = np.array([is_counter([part.samples[c] for part in segments]) for c in channels])
    training = Training.of(segments, counters)
    are_held = np.array([counters[c] and is_held(training.values[c]) for c in channels])
    by_channel = [_fit_channel(training, channel, rng) for channel in channels]
    learnt = _Channel(*map(np.array, zip(*by_channel, strict=True)))

    set_aside = learnt.set_aside.tolist()

    shapes, held_out, varies = _fit_shapes(training, n_views, rng)
    if odd := find_odd_stretch(held_out, shapes.margin):
        odd_values = training.values[:, odd].copy()
        training.values[:, odd] = np.nan
        shapes, _, varies = _fit_shapes(training, n_views, rng)
        channel = shapes.blame_stretch(odd_values)
        name = f"{training.name_rows(odd.start, odd.stop)} (an unusual shape)"
        set_aside[channel] = ", ".join(filter(None, [name, set_aside[channel]]))
    spreads, means = _collect_windows(training, count_levels(training.values.shape[1]))
    levels = Levels(
        learnt.edges, learnt.rooms, learnt.glitch_bands, learnt.rest_apart, learnt.hides_rest
    )
    allow_lost_rows(levels, counters & ~are_held)
    return Baseline(
        counters,
        learnt.wait,
        levels,
        Runs(learnt.run_limits, learnt.rest_band),
        learnt.dropout_limit,
        fit_week(training.values, training.dates, learnt.resolution),
        spreads.fit(shapes.scales, learnt.resolution),
        means.fit(shapes.levels, shapes.scales, varies),
        shapes,
        longest_allowed(training.gaps),
        tuple(set_aside),
    )


def widen_baseline(baseline: Baseline, segments: Sequence[Segment]) -> Baseline:
    """Return a baseline for which some segments are normal too, and all that was normal before."""
    if not any((~np.isnan(segment.samples)).any() for segment in segments):
        raise ValueError("X holds no normal running: every step is missing, or marked as a fault.")
    training = Training.of(segments, baseline.counters)
    levels = Levels(*(array.copy() for array in vars(baseline.levels).values()))
    runs = Runs(*(array.copy() for array in vars(baseline.runs).values()))
    dropout_limits = baseline.dropout_limits.copy()
    for channel, values in enumerate(training.values):
        sensor = Sensor.study(training, channel, trusts_events=True)
        _widen_channel(sensor, channel, levels, runs)
        dropout_limits[channel] = max(dropout_limits[channel], fit_dropout_limit(sensor.is_lost))
        hidden = levels.rests[channel] if levels.hides_rest[channel] else np.inf
        sensor.clean(values, baseline.waits[channel] > 0, hidden)
    spreads, means = _collect_windows(training, baseline.spreads.n_levels)
    dates = training.dates
    return replace(
        baseline,
        levels=levels,
        runs=runs,
        dropout_limits=dropout_limits,
        week=baseline.week if dates is None else baseline.week.widened(training.values, dates),
        spreads=baseline.spreads.widened(spreads),
        together=baseline.together.widened(means),
        shapes=baseline.shapes.widened(training.parts),
        gap_limit=max(baseline.gap_limit, longest_allowed(training.gaps)),
    )


def _check_enough(segments: Sequence[Segment]) -> None:
    lengths = np.array([segment.samples.shape[1] for segment in segments], np.int64)
    if lengths.sum() < LEAST_STEPS or lengths.max() < LEAST_SEGMENT:
        raise ValueError(
            f"There is too little normal running: {lengths.sum()} time steps, of which at most "
            f"{lengths.max(initial=0)} are unbroken. It takes {LEAST_STEPS}, with {LEAST_SEGMENT} "
            "unbroken; thousands are better."
        )
    if all(np.isnan(segment.samples).all() for segment in segments):
        raise ValueError("X holds no values: the normal running is all NaN.")


class _Channel(NamedTuple):
    """What is learnt of one channel, or as arrays of all channels."""

    edges: Any
    rooms: Any
    glitch_bands: Any
    rest_apart: Any
    hides_rest: Any
    run_limits: Any
    rest_band: Any
    dropout_limit: Any
    wait: Any
    resolution: Any
    set_aside: Any


def _fit_channel(training: Training, channel: int, rng: np.random.Generator) -> _Channel:
    """Learn one channel's limits, and clean its values in the training."""
    sensor = Sensor.study(training, channel)
    readings = sensor.readings
    edges, rooms = fit_rules(readings[~(sensor.is_wild | sensor.is_resting)], sensor.resolution)
    tame = readings[~sensor.is_wild]
    rest_band = fit_rest_band(tame, sensor.rest)
    learnt = _Channel(
        edges,
        rooms,
        glitch_bands=fit_glitch_bands(readings[sensor.is_glitch & ~sensor.is_event], edges),
        rest_apart=sensor.rest if sensor.is_resting.any() else np.inf,
        hides_rest=sensor.seldom_rests,
        run_limits=fit_run_limits(sensor.is_missing, tame, rest_band),
        rest_band=rest_band,
        dropout_limit=fit_dropout_limit(sensor.is_lost),
        wait=sensor.wait,
        resolution=sensor.resolution,
        set_aside=_name_wild_readings(sensor, training),
    )
    values = training.values[channel]
    sensor.clean(values, learnt.wait > 0, learnt.rest_apart if learnt.hides_rest else np.inf)
    if np.fmin.reduce(values) < np.fmax.reduce(values) and repeats_exactly(values):
        let_phase_wander(values, sensor.resolution, rng)
        wandered = values[~np.isnan(values) & (values != learnt.rest_apart)]
        np.maximum(learnt.edges, fit_rules(wandered, sensor.resolution)[0], out=learnt.edges)
    return learnt


def _fit_shapes(
    training: Training, n_views: int, rng: np.random.Generator
) -> tuple[Shapes, np.ndarray, np.ndarray]:
    """Return the shapes, the held-out score of each step, and whether each channel varies."""
    examples = training.pick_examples()
    panel = Panel.from_rows(examples, range(len(examples)))
    levels, scales = fit_levels(panel, int(panel.lengths.sum()) // 4000 | 1)
    varies = np.fmax.reduce(np.abs(np.hstack(examples) - levels[:, None]), axis=1, initial=0) > 0
    return *fit_shapes(training.parts, examples, levels, scales, varies, n_views, rng), varies


def _widen_channel(sensor: Sensor, channel: int, levels: Levels, runs: Runs) -> None:
    """Change one channel's limits in place, so that they admit a sensor's readings."""
    if np.isinf(levels.rests[channel]) and sensor.is_resting.any():
        levels.rests[channel], levels.hides_rest[channel] = sensor.rest, sensor.seldom_rests
    if np.isinf(runs.rests[channel, 0]):
        runs.rests[channel] = sensor.rest
    readings = sensor.readings
    usual = readings[~sensor.is_glitch & (readings != levels.rests[channel])]
    if len(usual):
        edges, rooms = fit_rules(usual, sensor.resolution)
        is_wider = edges > levels.edges[channel]
        # A new level is as noisy as the old one, but the way there would count as drift.
        rooms = np.maximum(levels.rooms[channel], rooms.min(axis=0) / 4)
        levels.edges[channel][is_wider] = edges[is_wider]
        levels.rooms[channel][is_wider] = rooms[is_wider]
    bands = levels.glitch_bands[channel]
    new_bands = fit_glitch_bands(readings[sensor.is_glitch], levels.edges[channel], least=1)
    bands[:, 0] = np.minimum(bands[:, 0], new_bands[:, 0])
    bands[:, 1] = np.maximum(bands[:, 1], new_bands[:, 1])
    runs.limits[channel] = widen_run_limits(
        runs.limits[channel], sensor.is_missing, readings, runs.rests[channel]
    )


def _collect_windows(training: Training, n_levels: int) -> tuple[SpreadWindows, MeanWindows]:
    n_channels, n_steps = training.values.shape
    spreads, means = SpreadWindows(n_steps, n_levels), MeanWindows(n_channels)
    size = block_steps(n_channels)
    for part in training.parts:
        pyramid = BlockPyramid(n_channels, max(n_levels, LEVELS[-1] + 1))
        for start in range(0, part.shape[1], size):
            for blocks in pyramid.add(part[:, start : start + size]):
                means.add(blocks)
                spreads.add(blocks)
    return spreads, means


def _name_wild_readings(sensor: Sensor, training: Training) -> str:
    """Say which readings are set aside, the longest stretches first."""
    starts, stops = true_runs(sensor.is_wild)
    names = []
    for number in np.argsort(starts - stops, kind="stable")[:_MOST_NAMED]:
        start, stop = starts[number], stops[number]
        rows = training.name_rows(sensor.steps[start], sensor.steps[stop - 1] + 1)
        wild = sensor.readings[start:stop]
        farthest = wild[np.abs(wild - np.median(sensor.readings)).argmax()]
        names.append(f"{rows} ({'' if len(wild) == 1 else 'as far as '}{farthest:.6g})")
    n_more = len(starts) - len(names)
    return ", ".join(names) + (f" and {n_more:,} more" if n_more else "")
