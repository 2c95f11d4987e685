"""Synthetic series and their scores, by which a build checks itself. No training data ships."""

from typing import NamedTuple

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.exporting.classifier.cuts import Cuts
from tsdiscrim.exporting.classifier.program import Program
from tsdiscrim.exporting.door import synthetic_points
from tsdiscrim.views.signals import SPECTRUM

N_TESTS = 3
TEST_DIGITS = 22
"""Those of the largest synthetic point."""
_N_CANDIDATES = 4
# By so much a letter's value may differ between C and Python.
_NUDGE, _SPECTRUM_NUDGE = 2e-6, 1e-3
_LEAST_TOLERANCE, _FEATURE_ERROR = 0.005, 0.003


class SelfTest(NamedTuple):
    """A series, by its seed and length, and the scores that it must get."""

    seed: int
    length: int
    tolerance: float
    scores: np.ndarray


def make_self_tests(program: Program, cuts: Cuts) -> list[SelfTest]:
    """Return the tests of a whole series, of one with a missing sample, and of a shorter one.

    A value that lies on a cut may fall either way. So of a few series of each kind, the one is
    taken whose scores are steadiest.
    """
    length = program.interface.scored_length
    tests = []
    for first_seed, test_length in ((0, length), (11, length), (22, length - length // 4)):
        seeds = range(first_seed, first_seed + 2 * _N_CANDIDATES, 2)
        candidates = [_make_test(program, cuts, seed, test_length) for seed in seeds]
        tests.append(min(candidates, key=lambda test: test.tolerance))
    return tests


def _make_test(program: Program, cuts: Cuts, seed: int, length: int) -> SelfTest:
    door, views = program.door, program.views
    points = synthetic_points(door, seed, length)
    samples = door.centres[:, None] + points * door.units[:, None]
    if seed % 2:
        samples[0, length // 4] = np.nan
    signals = views.preparation.signals(Panel.from_rows([samples], [0]))
    nudges = np.where(views.records["signal"] == SPECTRUM, _SPECTRUM_NUDGE, _NUDGE)
    bags, *nudged = (
        cuts.as_views(views, TEST_DIGITS, side * nudges).bags(signals) for side in (0, -1, 1)
    )

    weights = np.abs(program.weights).max(axis=2)
    # The words that changed may do so in any combination.
    doubt = sum((np.abs(other - bags) * weights).sum() for other in nudged)
    rounding = _FEATURE_ERROR * np.linalg.norm(weights * (bags > 0))
    (scores,) = program.score_bags(bags)
    return SelfTest(seed, length, float(_LEAST_TOLERANCE + doubt + rounding), scores)
