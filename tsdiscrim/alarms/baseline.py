"""What normal running is like, and the score of each step of a block against it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from tsdiscrim.alarms.blocks import BLOCK_STEPS, HOP, Block, cut_blocks
from tsdiscrim.alarms.limits import DEAD_SCORE, WIDTHS, Limits, LimitSums
from tsdiscrim.alarms.rarity import (
    POINTS,
    SPANS,
    Pyramid,
    SpanWords,
    draw_words,
    make_fold_counts,
    tabulate_rarities,
)
from tsdiscrim.data.levels import fit_levels
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.ranges import format_alike
from tsdiscrim.data.sampling import N_FOLDS
from tsdiscrim.views.kernels import N_COLUMNS

LEAST_STEPS, LEAST_SEGMENT = 64, 16
_HEADROOM = 1.4  # of the threshold, over the highest score in training
_EXAMPLES, _EXAMPLE_STEPS, _EXAMPLE_VALUES = 32, 1024, 2**21
_SCALING_BLOCKS = 40  # whose rarities are kept, to standardise them
_LEAST_SPREAD = 1e-3  # of rarities, which lie from 0 to 1


class Cause(NamedTuple):
    """Why a step scores as it does."""

    channel: int
    reason: str


@dataclass(frozen=True, eq=False)
class Baseline:
    """Each channel's level and deviation, the words of each span, and the limits."""

    levels: np.ndarray
    scales: np.ndarray
    spans: list[SpanWords]
    usual_rarities: np.ndarray
    """(span, 2): the mean in training, and the spread above it."""
    threshold: float
    """Of the standardised rarity."""
    limits: Limits

    @property
    def margin(self) -> int:
        """How far to either side a step's score looks."""
        return _margin([words.span for words in self.spans])

    def score(self, points: np.ndarray, sensitivity: float) -> np.ndarray:
        """Return a score for each step of some scaled points. Over 1 is an alarm."""
        pyramid = Pyramid(points)
        rarities = [words.measure(pyramid) for words in self.spans]
        by_words = self.combine(rarities, points.shape[1]) * (sensitivity / self.threshold)
        scores = np.maximum(by_words, self.limits.level_scores(points, sensitivity).max(axis=0))
        return np.maximum(scores, DEAD_SCORE * self.limits.are_dead(points).any(axis=0))

    def combine(self, rarities: Sequence[np.ndarray], n_steps: int) -> np.ndarray:
        """Return the root mean square, over the spans, of how far rarity exceeds the usual."""
        squares = np.zeros(n_steps, np.float32)
        for words, rarity, (mean, spread) in zip(
            self.spans, rarities, self.usual_rarities.tolist(), strict=True
        ):
            squares += (((rarity - mean) / spread).clip(min=0) ** 2).repeat(words.stride)[:n_steps]
        return np.sqrt(squares / max(len(self.spans), 1))

    def find_cause(
        self, points: np.ndarray, steps: slice, peak: int, sensitivity: float
    ) -> tuple[int, Cause]:
        """Return how plain the plainest cause of an alarm in some steps is, and that cause."""
        is_dead = self.limits.are_dead(points)[:, steps]
        if is_dead.any():
            channel, at = np.argwhere(is_dead)[0]
            value = self._in_units(channel, points[channel, steps][at])
            return 2, Cause(channel, "missing" if np.isnan(value) else f"dead: flat at {value:.6g}")
        by_level = self.limits.level_scores(points, sensitivity)[:, steps]
        if by_level.any():
            channel, at = divmod(int(by_level.argmax()), by_level.shape[1])
            near = points[channel, max(steps.start + at - WIDTHS[0] // 2, 0) :][: WIDTHS[0]]
            values = self._in_units(
                channel, np.append(np.nanmean(near), self.limits.usual[:, channel])
            )
            level, least, greatest = format_alike(values)
            # A longer mean may be out of reach while the shortest is not.
            relation = "near the edge of" if values[1] <= values[0] <= values[2] else "usually"
            return 1, Cause(channel, f"level {level}, {relation} {least} to {greatest}")
        blames = np.zeros(len(points))
        pyramid = Pyramid(points)
        for words, (_, spread) in (
            zip(self.spans, self.usual_rarities, strict=True) if len(points) > 1 else ()
        ):
            blames += words.blame(pyramid, peak) / spread
        return 0, Cause(int(blames.argmax()), "unusual shape")

    def _in_units(self, channel: int, points: np.ndarray) -> np.ndarray:
        values = self.levels[channel] + self.scales[channel] * points
        return np.where(np.abs(values) < 1e-9 * self.scales[channel], 0, values)


def fit_baseline(
    segments: Sequence[np.ndarray], n_views: int, rng: np.random.Generator
) -> Baseline:
    """Learn from unbroken (channel, time) segments in two passes: to count, and to score."""
    lengths = np.array([segment.shape[1] for segment in segments], np.int64)
    if lengths.sum() < LEAST_STEPS or lengths.max() < LEAST_SEGMENT:
        raise ValueError(
            f"There is too little normal running: {lengths.sum()} time steps, of which at most "
            f"{lengths.max(initial=0)} are unbroken. It takes {LEAST_STEPS}, with {LEAST_SEGMENT} "
            "unbroken; thousands are better."
        )
    examples = _pick_examples(segments, lengths)
    panel = Panel.from_rows(examples, range(len(examples)))
    if np.isnan(panel.values).all():
        raise ValueError("X holds no values: the normal running is all NaN.")
    levels, scales = fit_levels(panel, int(panel.lengths.sum()) // 4000 | 1)
    examples = [(example - levels[:, None]) / scales[:, None] for example in examples]
    varies = np.fmax.reduce(np.abs(np.hstack(examples)), axis=1, initial=0) > 0
    longest = min(lengths.sum() // 4, max(example.shape[1] for example in examples) // 2)
    # More channels need more views, though not in proportion.
    n_views *= min(round(np.sqrt(varies.sum())), 4)
    pyramids = list(map(Pyramid, examples))
    spans = [
        draw_words(span, n_views, pyramids, varies + 1e-12, rng)
        for span in SPANS
        if span <= longest and n_views
    ]
    margin = _margin([words.span for words in spans])

    sums = LimitSums(len(levels))
    counts = make_fold_counts(spans)
    for block in cut_blocks(segments, margin, levels, scales):
        sums.add(block)
        pyramid = Pyramid(block.points)
        for words, by_fold in zip(spans, counts, strict=True):
            words.count(pyramid, block.inner, by_fold[block.fold])
    spans = [
        replace(words, counts=by_fold.sum(axis=0)[:, :N_COLUMNS])
        for words, by_fold in zip(spans, counts, strict=True)
    ]
    baseline = Baseline(levels, scales, spans, np.empty((0, 2)), 1.0, sums.finish(margin))
    return _calibrate(baseline, segments, counts) if spans else baseline


def _calibrate(
    baseline: Baseline, segments: Sequence[np.ndarray], counts: list[np.ndarray]
) -> Baseline:
    """Score each training step by the counts of the other folds, and set the threshold by that."""
    gain = N_FOLDS / (N_FOLDS - 1)
    tables = [
        [tabulate_rarities((by_fold.sum(axis=0) - fold) * gain) for fold in by_fold]
        for by_fold in counts
    ]

    def measure(block: Block) -> list[np.ndarray]:
        pairs = zip(baseline.spans, tables, strict=True)
        pyramid = Pyramid(block.points)
        return [words.measure(pyramid, by_fold[block.fold]) for words, by_fold in pairs]

    def blocks(first: int, every: int) -> "islice[Block]":
        return islice(
            cut_blocks(segments, baseline.margin, baseline.levels, baseline.scales),
            first,
            None,
            every,
        )

    every = 1 + sum(segment.shape[1] for segment in segments) // (_SCALING_BLOCKS * BLOCK_STEPS)
    kept = [(block.inner, block.points.shape[1], measure(block)) for block in blocks(0, every)]
    usual = []
    for number, words in enumerate(baseline.spans):
        parts = [
            rarities[number][steps.start // words.stride : -(-steps.stop // words.stride)]
            for steps, _, rarities in kept
        ]
        values = np.concatenate(parts)
        # The deviation alone would be swayed by quiet stretches, and the extreme by one event.
        spread = np.sqrt(values.std() * (values.max() - values.mean()))
        usual.append((values.mean(), max(spread, _LEAST_SPREAD * values.mean(), 1e-9)))
    baseline = replace(baseline, usual_rarities=np.array(usual, float))

    highest = max(
        baseline.combine(rarities, n_steps)[steps].max() for steps, n_steps, rarities in kept
    )
    for number, block in enumerate(blocks(0, 1) if every > 1 else ()):
        if number % every:
            scores = baseline.combine(measure(block), block.points.shape[1])
            highest = max(highest, scores[block.inner].max())
    return replace(baseline, threshold=_HEADROOM * max(float(highest), 1.0))


def _margin(spans: Sequence[int]) -> int:
    return max([POINTS, *spans]) + HOP


def _pick_examples(segments: Sequence[np.ndarray], lengths: np.ndarray) -> list[np.ndarray]:
    """Return stretches that are spread evenly over all steps, for the scales and the cuts."""
    most = np.clip(_EXAMPLE_VALUES // (_EXAMPLE_STEPS * len(segments[0])), 2, _EXAMPLES)
    count = min(most, max(-(-lengths.sum() // _EXAMPLE_STEPS), len(segments)))
    middles = (np.arange(count) + 0.5) * lengths.sum() / count
    ends = lengths.cumsum()
    examples = []
    for middle, number in zip(middles, np.searchsorted(ends, middles), strict=True):
        start = int(middle - (ends - lengths)[number]) - _EXAMPLE_STEPS // 2
        start = max(min(start, lengths[number] - _EXAMPLE_STEPS), 0)
        examples.append(segments[number][:, start : start + _EXAMPLE_STEPS])
    return examples
