"""Synthetic series and their scores, by which a build checks itself. No training data ships."""

from typing import NamedTuple

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.exporting.classifier.program import Program

N_TESTS = 3
_N_CANDIDATES, _N_NUDGES = 4, 8
_NUDGE = 1e-6  # in deviations of a channel: several times what a float's rounding does
_LEAST_TOLERANCE = 0.005


class SelfTest(NamedTuple):
    """A series, by its seed and length, and the scores that it must get."""

    seed: int
    length: int
    tolerance: float
    scores: np.ndarray


def make_self_tests(program: Program) -> list[SelfTest]:
    """Return the tests of a whole series, of one with a missing sample, and of a shorter one.

    A value that lies on a cut may fall either way in another build. So of a few series of each
    kind, the one is taken whose scores are steadiest.
    """
    length = program.interface.scored_length
    tests = []
    for first_seed, test_length in ((0, length), (11, length), (22, length - length // 4)):
        seeds = range(first_seed, first_seed + 2 * _N_CANDIDATES, 2)
        candidates = [_make_test(program, seed, test_length) for seed in seeds]
        tests.append(min(candidates, key=lambda test: test.tolerance))
    return tests


def _make_test(program: Program, seed: int, length: int) -> SelfTest:
    preparation = program.views.preparation
    levels, scales = preparation.levels[:, None], preparation.scales[:, None]
    gains = (1 / scales).astype(np.float32)
    samples = levels.astype(np.float32) + _synthetic_points(seed, len(levels), length) / gains

    def score(series: np.ndarray) -> np.ndarray:
        return program.scores(Panel.from_rows([series], [0]))[0]

    scores = score(samples)
    rng = np.random.default_rng(seed)
    nudged = [
        score(samples + rng.normal(0, _NUDGE * scales, samples.shape)) for _ in range(_N_NUDGES)
    ]
    tolerance = _LEAST_TOLERANCE + 3 * np.abs(nudged - scores).max() + 1e-4 * np.abs(scores).max()
    return SelfTest(seed, length, float(tolerance), scores)


def _synthetic_points(seed: int, n_channels: int, length: int) -> np.ndarray:
    """Return the (channel, time) points of `synthetic_sample` in ``c/samples.c``, bit for bit."""
    steps = np.arange(length, dtype=np.uint32)
    channels = np.arange(n_channels, dtype=np.uint32)[:, None]
    periods = 2 * (3 + (seed + 5 * channels) % 29)
    phases = (steps % periods).astype(np.float32) / periods.astype(np.float32)
    hashes = steps * 2654435761 + channels * 40503 + seed
    hashes = (hashes ^ (hashes >> 15)) * 2246822519
    points = 4 * np.abs(phases - 0.5) + (hashes >> 24).astype(np.float32) / 128 - 2
    if seed % 2:
        points[0, length // 3] = np.nan
    return points
