"""Unusual shapes: stretches whose words were rare in normal running."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from tsdiscrim.alarms.blocks import HOP, Block, block_steps, cut_blocks, scale
from tsdiscrim.alarms.findings import NO_FINDINGS, Cause, make_findings
from tsdiscrim.alarms.rarity import POINTS, SPANS, Pyramid, SpanWords, draw_words, tabulate_rarities
from tsdiscrim.alarms.score_sheet import ScoreSheet
from tsdiscrim.alarms.veil import LAG
from tsdiscrim.data.sampling import N_FOLDS
from tsdiscrim.views.kernels import N_COLUMNS, NO_WORD

_HEADROOM = 1.4  # of the threshold, over the highest score in training
_FEW_STEPS = 400  # a short training has seen less of what chance can do
_ODD_SCORE = 2.0  # times the highest of the other stretches
_SCALING_BLOCKS = 40  # whose rarities are kept, to standardise them
_LEAST_SPREAD = 1e-3  # of rarities, which lie from 0 to 1
_LEAST_EXCESS = 0.025  # of rarity over the usual, for an alarm
_MOST_BLAMED = 8  # channels at one time
_WEIGHTS = (1, 8, 64, 512, 4096)  # of the counts of further normal running


@dataclass(frozen=True, eq=False)
class Shapes:
    """Each channel's level and deviation, and the words of each span."""

    levels: np.ndarray
    scales: np.ndarray
    spans: list[SpanWords]
    usual_rarities: np.ndarray
    """(span, 2): the mean in training, and the spread above it."""
    threshold: float
    """Of the standardised rarity."""

    @property
    def margin(self) -> int:
        """How far to either side a step's score looks."""
        return max([POINTS, *(words.span for words in self.spans)])

    def score(self, pyramid: Pyramid) -> np.ndarray:
        """Return a score for each step of some scaled points. Over 1 is an alarm."""
        rarities = [words.measure(pyramid) for words in self.spans]
        return self.combine(rarities, pyramid.n_steps) / self.threshold

    def combine(self, rarities: Sequence[np.ndarray], n_steps: int) -> np.ndarray:
        """Return the root mean square, over the spans, of how far rarity exceeds the usual."""
        squares = np.zeros(n_steps, np.float32)
        for words, rarity, (mean, spread) in zip(
            self.spans, rarities, self.usual_rarities.tolist(), strict=True
        ):
            squares += (((rarity - mean) / spread).clip(min=0) ** 2).repeat(words.stride)[:n_steps]
        return np.sqrt(squares / max(len(self.spans), 1))

    def blame(
        self, pyramid: Pyramid, steps: np.ndarray, sensitivity: float
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yield some of the steps, by their numbers, a channel to blame for each, and its score.

        The channel with the rarest words comes first. If the views that do not read it still
        raise an alarm, the next one follows.
        """
        numbers = np.arange(len(steps))
        means, spreads = self.usual_rarities.T[:, :, None]
        by_view = np.stack([words.measure_views(pyramid, steps) for words in self.spans], axis=1)
        excess = (by_view - means / by_view.shape[2]) / spreads
        reads = self._reads(pyramid.n_channels)
        for turn in range(_MOST_BLAMED):
            by_span = excess.sum(axis=2).clip(min=0)
            scores = np.sqrt(np.mean(by_span**2, axis=1)) * sensitivity / self.threshold
            is_left = (scores > 1) | (turn == 0)
            if not is_left.any():
                return
            numbers, excess, by_span = numbers[is_left], excess[is_left], by_span[is_left]
            shares = (excess * by_span[:, :, None]).reshape(len(numbers), -1)
            channels = (reads @ shares.T).argmax(axis=0)
            yield numbers, channels, scores[is_left]
            excess[reads[channels].toarray().reshape(excess.shape) > 0] = 0

    def blame_stretch(self, values: np.ndarray) -> int:
        """Return the channel with the rarest words in some (channel, time) values."""
        pyramid = Pyramid(scale(values, self.levels, self.scales))
        _, channels, _ = next(self.blame(pyramid, np.array([self.score(pyramid).argmax()]), 1))
        return int(channels[0])

    def _reads(self, n_channels: int) -> sparse.csr_array:
        """Return for each channel and view how much of the view reads it: none, half or all."""
        pairs = np.concatenate([words.records["channels"][:, :2] for words in self.spans])
        places = pairs.ravel(), np.arange(len(pairs)).repeat(2)
        return sparse.csr_array((np.full(pairs.size, 0.5), places), (n_channels, len(pairs)))

    def blocks(self, segments: Sequence[np.ndarray]) -> Iterator[Block]:
        """Cover unbroken (channel, time) segments with scaled blocks."""
        return cut_blocks(segments, self.margin, self.levels, self.scales)

    def widened(self, segments: Sequence[np.ndarray]) -> "Shapes":
        """Count the words of further normal running, as often as it takes to make them usual."""
        counts = [by_fold.sum(axis=0) for by_fold in _count(self, segments)]
        for weight in _WEIGHTS:
            pairs = zip(self.spans, counts, strict=True)
            spans = [replace(words, counts=words.counts + weight * new) for words, new in pairs]
            widened = replace(self, spans=spans)
            scores = (widened.score(Pyramid(b.points))[b.inner] for b in self.blocks(segments))
            # Words that are counted seem commoner than those of a later, similar stretch will.
            if max(part.max() for part in scores) <= 1 / _HEADROOM**2:
                break
        return widened


class ShapeWatch:
    """Scores each step once its margin has arrived, and holds no more than that needs."""

    def __init__(self, shapes: Shapes, sensitivity: float, sheet: ScoreSheet) -> None:
        self._shapes, self._sensitivity, self._sheet = shapes, sensitivity, sheet
        self._points = np.empty((len(shapes.levels), 0))
        self._first = self._n_scored = 0  # the step of the first point, and that of the next score

    def add(self, values: np.ndarray, is_last: bool) -> np.ndarray:
        """Take whole hops of (channel, time) values. Return the findings, and enter the scores."""
        shapes = self._shapes
        if not shapes.spans:
            return NO_FINDINGS
        self._points = np.hstack([self._points, scale(values, shapes.levels, shapes.scales)])
        start = self._n_scored - self._first
        stop = self._points.shape[1] - (0 if is_last else shapes.margin)
        if stop <= start:
            return NO_FINDINGS
        pyramid = Pyramid(self._points)
        scores = shapes.score(pyramid)[start:stop].astype(float) * self._sensitivity
        self._sheet.enter_words(self._n_scored, scores)
        found = self._find(pyramid, scores) if scores.max() > 1 else NO_FINDINGS
        n_spent = max(stop - shapes.margin, 0)
        self._n_scored = self._first + stop
        self._points, self._first = self._points[:, n_spent:], self._first + n_spent
        return found

    def _find(self, pyramid: Pyramid, scores: np.ndarray) -> np.ndarray:
        """Return a finding for each step over 1, and each channel that its hop blames."""
        by_hop = np.pad(scores, (0, -len(scores) % HOP)).reshape(-1, HOP)
        hops = np.flatnonzero(by_hop.max(axis=1) > 1)
        by_hop, firsts = by_hop[hops], self._n_scored + hops * HOP
        if pyramid.n_channels == 1:
            blames = [(np.arange(len(hops)), np.zeros(len(hops), int), by_hop.max(axis=1))]
        else:
            peaks = firsts + by_hop.argmax(axis=1) - self._first
            blames = list(self._shapes.blame(pyramid, peaks, self._sensitivity))
            blames[0] = *blames[0][:2], by_hop.max(axis=1)
        numbers, channels, ceilings = map(np.concatenate, zip(*blames, strict=True))
        rows, places = np.nonzero(by_hop[numbers] > 1)
        steps = firsts[numbers[rows]] + places
        return make_findings(
            np.minimum(by_hop[numbers[rows], places], ceilings[rows]),
            cause=Cause.SHAPE,
            channel=channels[rows],
            start=steps,
            stop=steps + 1,
            found_at=steps - places + HOP + self._shapes.margin + LAG,
        )


def fit_shapes(
    segments: Sequence[np.ndarray],
    examples: Sequence[np.ndarray],
    levels: np.ndarray,
    scales: np.ndarray,
    varies: np.ndarray,
    n_views: int,
    rng: np.random.Generator,
) -> tuple[Shapes, np.ndarray]:
    """Learn from unbroken (channel, time) segments. Also return their steps' held-out scores."""
    n_steps = sum(segment.shape[1] for segment in segments)
    longest = min(n_steps // 4, max(example.shape[1] for example in examples) // 2)
    # A few more channels need a few more views. Among many, each needs one to itself.
    n_views = max(n_views * min(round(np.sqrt(varies.sum())), 4), int(varies.sum()))
    pyramids = [Pyramid(scale(example, levels, scales)) for example in examples]
    spans = [
        draw_words(span, n_views, pyramids, varies + 1e-12, rng)
        for span in SPANS
        if span <= longest and n_views
    ]
    shapes = Shapes(levels, scales, spans, np.empty((0, 2)), 1.0)
    if not spans:
        return shapes, np.zeros(n_steps)
    counts = _count(shapes, segments)
    pairs = zip(spans, counts, strict=True)
    spans = [replace(words, counts=by_fold.sum(axis=0)) for words, by_fold in pairs]
    return _calibrate(replace(shapes, spans=spans), segments, counts)


def _count(shapes: Shapes, segments: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Return each span's (fold, view, word) counts, as a mean over its alignments."""
    spans = shapes.spans
    counts = [np.zeros((N_FOLDS, len(words.records), NO_WORD + 1), np.int32) for words in spans]
    for block in shapes.blocks(segments):
        pyramid = Pyramid(block.points)
        for words, by_fold in zip(spans, counts, strict=True):
            words.count(pyramid, block.inner, by_fold[block.fold])
    pairs = zip(spans, counts, strict=True)
    return [
        (by_fold[..., :N_COLUMNS] / words.stride).astype(np.float32) for words, by_fold in pairs
    ]


def _calibrate(
    shapes: Shapes, segments: Sequence[np.ndarray], counts: list[np.ndarray]
) -> tuple[Shapes, np.ndarray]:
    """Score each training step by the counts of the other folds, and set the threshold by that."""
    gain = N_FOLDS / (N_FOLDS - 1)
    tables = [
        [
            tabulate_rarities(np.delete(by_fold, n, axis=0).sum(axis=0) * gain)
            for n in range(N_FOLDS)
        ]
        for by_fold in counts
    ]

    def measure(block: Block) -> list[np.ndarray]:
        pairs = zip(shapes.spans, tables, strict=True)
        pyramid = Pyramid(block.points)
        return [words.measure(pyramid, by_fold[block.fold]) for words, by_fold in pairs]

    n_steps = sum(segment.shape[1] for segment in segments)
    every = 1 + n_steps // (_SCALING_BLOCKS * block_steps(1))
    kept = [
        (block.inner, block.points.shape[1], measure(block))
        for number, block in enumerate(shapes.blocks(segments))
        if number % every == 0
    ]
    usual = []
    for number, words in enumerate(shapes.spans):
        parts = [
            rarities[number][steps.start // words.stride : -(-steps.stop // words.stride)]
            for steps, _, rarities in kept
        ]
        values = np.concatenate(parts)
        # The deviation alone would be swayed by quiet stretches, and the extreme by one event.
        spread = np.sqrt(values.std() * (values.max() - values.mean()))
        usual.append((values.mean(), max(spread, _LEAST_SPREAD * values.mean(), 1e-9)))
    shapes = replace(shapes, usual_rarities=np.array(usual, float))

    scores = []
    for number, block in enumerate(shapes.blocks(segments)):
        rarities = measure(block) if number % every else kept[number // every][2]
        scores.append(shapes.combine(rarities, block.points.shape[1])[block.inner])
    held_out = np.concatenate(scores)
    headroom = _HEADROOM * (1 + _FEW_STEPS / n_steps)
    least = _LEAST_EXCESS / float(shapes.usual_rarities[:, 1].mean())
    threshold = max(headroom * float(held_out.max(initial=1)), least)
    return replace(shapes, threshold=threshold), held_out


def find_odd_stretch(held_out: np.ndarray, margin: int) -> slice | None:
    """Return the steps of training that score far above all the others, if there are such."""
    top = int(held_out.argmax())
    near = slice(max(top - 2 * margin, 0), top + 2 * margin)
    others = np.delete(held_out, near)
    if 2 * len(others) < len(held_out) or held_out[top] <= _ODD_SCORE * others.max(initial=1):
        return None
    steps = near.start + np.flatnonzero(held_out[near] > others.max())
    return slice(steps[0], steps[-1] + 1)
