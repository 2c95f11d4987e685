"""The kernels of the watches, against slow and obvious versions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tsdiscrim.alarms import together
from tsdiscrim.alarms.findings import Cause, as_score, make_findings
from tsdiscrim.alarms.levels import WIDTHS, Levels, LevelWatch
from tsdiscrim.alarms.moments import BlockPyramid
from tsdiscrim.alarms.runs import Runs, RunWatch
from tsdiscrim.alarms.score_sheet import ScoreSheet
from tsdiscrim.alarms.veil import LAG, Veil

SEEDS = st.integers(0, 10_000)
NO_WAIT = np.zeros(1, np.int64)


def with_holes(seed, shape, share=0.03):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(shape) < share, np.nan, rng.normal(size=shape))


def in_pieces(watch, x):
    return np.concatenate(
        [watch.add(x[None, at : at + 7].copy(), at) for at in range(0, len(x), 7)]
    )


@given(SEEDS)
def test_levels(seed):
    x, limits = with_holes(seed, 200, 0.25), np.array([2.0, 1.0, 0.6])
    edges, rooms = np.tile(limits - 0.5, (1, 2, 1)), np.full((1, 2, 3), 0.5)
    levels = Levels.plain(edges, rooms)
    expected, kept = {}, []
    for step, reading in enumerate(x):
        if np.isnan(x[max(step - 2, 0) : step + 1]).all():
            kept = []
        excesses = [abs(reading) - limits[0]]
        if excesses[0] <= 0:
            kept.append(reading)
            for width, limit in zip(WIDTHS[1:], limits[1:], strict=True):
                if len(kept) >= width and abs(reading) > limit:
                    excesses.append(np.sign(reading) * np.mean(kept[-width:]) - limit)
        if max(excesses) > -0.5:
            expected[step] = as_score(1 + max(excesses) / 0.5)
    found = in_pieces(LevelWatch(levels, 1, NO_WAIT), x)
    assert found["start"].tolist() == list(expected)
    assert_allclose(found["score"], list(expected.values()))


@given(st.lists(st.sampled_from([0.0, 1.0, np.nan]), min_size=1, max_size=80))
def test_runs(values):
    x, limits = np.array(values), {"missing": 2, 1.0: 3, 0.0: 4}
    expected = []
    for step, value in enumerate(x):
        if np.isnan(value):
            latest = np.isnan(x[: step + 1])[-limits["missing"] :]
            is_long = len(latest) == limits["missing"] and latest.all()
        else:
            holes = [at for at in range(step) if np.isnan(x[at : at + 3]).all()]
            since = x[max(holes, default=0) : step + 1]
            latest = since[~np.isnan(since)][-limits[value] :]
            is_long = len(latest) == limits[value] and (latest == value).all()
        if is_long:
            expected.append(step + 1)
    runs = Runs(np.array([list(limits.values())], float), np.zeros((1, 2)))
    assert in_pieces(RunWatch(runs, NO_WAIT), x)["stop"].tolist() == expected


@given(SEEDS, st.integers(1, 3), st.sampled_from([3, 4, 11]))
def test_moments(seed, level, n_blocks):
    x, pyramid, size = with_holes(seed, 400), BlockPyramid(1, 4), 2 << level
    pieces = [blocks for at in range(0, 400, 48) for blocks in pyramid.add(x[None, at : at + 48])]
    found = np.hstack([part.measure(n_blocks)[:, 0] for part in pieces if part.level == level])
    bends, width = np.diff(x, 2, prepend=[np.nan] * 2) ** 2, n_blocks * size
    for stop in range(width, 401, size):
        window, squares = x[stop - width : stop], bends[stop - width : stop]
        by_block = [np.nansum(b) / max(np.sum(b == b), 1) for b in squares.reshape(n_blocks, size)]
        expected = [np.nan] * 4
        if np.isnan(window).mean() <= 1 / 8:
            swing = np.nanmax(window) - np.nanmin(window)
            expected = [swing, np.nanmean(squares) ** 0.5, min(by_block) ** 0.5, np.nanmean(window)]
        assert_allclose(found[:, stop // size - 1], expected, atol=1e-12)


@given(SEEDS)
def test_distances_leave_missing_channels_out(seed):
    deviations = with_holes(seed, (20, 4), 0.2)
    covariance = np.cov(np.random.default_rng(seed).normal(size=(4, 9)))
    for row, *found in zip(deviations, *together._compare(deviations, covariance), strict=True):
        if len(present := np.flatnonzero(~np.isnan(row))):
            precision = np.linalg.inv(covariance[np.ix_(present, present)])
            pulls = precision @ row[present]
            worst = np.argmax(pulls**2 / np.diag(precision))
            expected = (
                (pulls @ row[present]) ** 0.5,
                present[worst],
                pulls[worst] / precision[worst, worst],
            )
            assert found == pytest.approx(expected)


@given(st.sets(st.integers(0, 159), max_size=4))
def test_the_veil_hides_the_steps_around_faults(steps):
    veil, expected, parts = Veil(np.zeros(1, bool)), np.ones(160), []
    for step in steps:
        expected[max(step - LAG, 0) : step + 9] = np.nan
    for at in range(0, 160, 10):
        stops = [step + 1 for step in steps if at <= step < at + 10]
        parts.append(veil.add(np.ones((1, 10)), make_findings(np.full(len(stops), 2), stop=stops)))
    assert_array_equal(np.hstack([*parts, veil.take()])[0], expected)


@given(SEEDS)
def test_a_step_scores_over_1_just_where_a_finding_does(seed):
    rng, sheet = np.random.default_rng(seed), ScoreSheet(delay=100)
    starts, scores = rng.integers(0, 90, 8), rng.uniform(0, 2, 8)
    causes = rng.choice([Cause.SHAPE, Cause.LEVEL], 8)
    sheet.extend(100)
    sheet.raise_findings(make_findings(scores, cause=causes, start=starts, stop=starts + 10))
    highest = [scores[(starts <= n) & (n < starts + 10)].max(initial=0) for n in range(100)]
    assert_array_equal(sheet.take_final(has_ended=True) > 1, np.array(highest) > 1)
