"""A detector's words for the C: letters that read a history of points, and 4-bit rarities."""

from dataclasses import dataclass

import numpy as np

from tsdiscrim.alarms.rarity import POINTS, SpanWords
from tsdiscrim.exporting.arithmetic import as_integers
from tsdiscrim.exporting.c_text import table
from tsdiscrim.exporting.detector.program import HISTORY_ROWS, Program, usual_rarities
from tsdiscrim.exporting.door import synthetic_points
from tsdiscrim.views.kernels import ALONE, N_COLUMNS
from tsdiscrim.views.sampler import TIE_MARGIN
from tsdiscrim.views.signals import DIFFERENCE

RARITY_ONE = 2**24
_SUM_ONE = POINTS * 2**16
_LARGEST_CUT = 2**30 - 1
_MOST_SCORE = 7.99  # of one span, whose square must fit 16 bits
_ENTRY_BYTES = 4
# The counts at which a word's code changes. The rarest words matter most, and are told apart.
_COUNT_EDGES = (0.06, 0.3, 0.7, 1.4, 2.4, 3.4, 4.9, 7.4, 11, 18, 32, 64, 150, 500, 3000)


@dataclass(frozen=True, eq=False)
class Span:
    """One span's views, with whole numbers for its cuts and its rarities."""

    words: SpanWords
    cuts: np.ndarray
    """(view, cut, letter), for sums of points."""
    codes: np.ndarray
    """(view, word): which of the `rarities` a word has."""
    rarities: np.ndarray

    @classmethod
    def of(cls, words: SpanWords, program: Program) -> "Span":
        """Fold levels, scales and widths into the cuts, and give like words one rarity."""
        records, door, shapes = words.records, program.door, program.baseline.shapes
        channels, is_alone = records["channels"], records["against"] == ALONE
        is_difference = (records["signal"] == DIFFERENCE)[:, None]
        n_steps = words.stride * records["width"][:, None]
        slopes = n_steps * door.lengths(shapes.scales)[channels]
        offsets = n_steps * door.points(shapes.levels)[channels] * (is_alone & ~is_difference)
        # A cut is lifted clear of what rounding does to a value that many samples share.
        errors = door.usual_errors(shapes.levels, shapes.scales)[channels]
        n_rounded = np.where(is_difference, 2 * words.stride, n_steps) * np.where(is_alone, 1, 2)
        offsets = offsets + (n_rounded * errors - TIE_MARGIN * slopes).clip(min=0)
        cuts = as_integers(
            np.floor(slopes[:, None] * records["cuts"] + offsets[:, None]), _LARGEST_CUT
        )

        counts = words.counts[:, :N_COLUMNS].astype(float)
        codes = np.searchsorted(_COUNT_EDGES, counts)
        # Weighted by how often words occur, so that normal running keeps its mean rarity.
        weights = counts.ravel() + 1e-3
        totals = np.bincount(codes.ravel(), weights / (1 + counts.ravel()), len(_COUNT_EDGES) + 1)
        sizes = np.bincount(codes.ravel(), weights, len(totals)).clip(min=1e-9)
        return cls(words, cuts, codes, as_integers(totals / sizes / len(records) * RARITY_ONE))

    def spell(self, samples: np.ndarray) -> np.ndarray:
        """Return the (view, point) words that the C has as each of the last `POINTS` arrives."""
        points = samples.reshape(len(samples), -1, self.words.stride).sum(axis=2)
        history = np.stack([points.cumsum(axis=1), points], axis=1).reshape(-1, points.shape[1])
        history = np.pad(history, ((0, 1), (HISTORY_ROWS, 0)))
        firsts = history.shape[1] - HISTORY_ROWS - np.arange(POINTS)[::-1]
        words = np.zeros((len(self.codes), POINTS), np.int64)
        for number, view in enumerate(self.words.records):
            for letter in range(view.letters):
                (row, column), (other_row, other) = _places(view, letter, len(samples))
                values = history[column, firsts + row + view.width] - history[column, firsts + row]
                values -= history[other, firsts + other_row + view.width]
                values += history[other, firsts + other_row]
                digits = (values > self.cuts[number, : view.alphabet - 1, letter, None]).sum(axis=0)
                words[number] += digits * view.alphabet**letter
        return words


def _places(view: np.record, letter: int, n_channels: int) -> list[tuple[int, int]]:
    """Return the row and the column in the history at which each of a letter's segments starts."""
    is_difference = int(view.signal == DIFFERENCE)
    # A word's middle lies half of POINTS before the latest point. A running sum starts a row early.
    first = HISTORY_ROWS - 2 - POINTS // 2 - view.span // 2 + is_difference
    column = 2 * view.channels[letter] + is_difference
    if view.against[letter] == ALONE:
        return [(first + view.places[letter], column), (0, 2 * n_channels)]
    return [(first + view.places[letter], column), (first + view.against[letter], column)]


def write_words(program: Program, spans: list[Span]) -> list[str]:
    """Return the tables of ``c/detector/shapes.c``."""
    if not spans:
        return []
    shapes, row_bytes = program.baseline.shapes, _ENTRY_BYTES * program.n_columns
    span_entries, views, usual_shares = [], [], []
    letters: list[int] = []
    for span, (mean, spread) in zip(spans, shapes.usual_rarities, strict=True):
        alone = spread * shapes.threshold * np.sqrt(len(spans)) / program.sensitivity * _SUM_ONE
        gain = np.clip(round(2**28 / alone), 1, 2**28)
        most = min(_MOST_SCORE * 2**28 // gain, _SUM_ONE)
        stride_bits = span.words.stride.bit_length() - 1
        span_entries.append(
            [span.rarities, round(mean * _SUM_ONE), most, gain, len(letters), stride_bits]
        )
        for view, cuts in zip(span.words.records, span.cuts, strict=True):
            views.append(
                [
                    view.width * row_bytes,
                    view.channels[:2],
                    view.alphabet - 1,
                    view.letters * view.alphabet,
                ]
            )
            for letter in reversed(range(view.letters)):
                places = _places(view, letter, len(program.channels))
                first, second = (int(row * row_bytes + _ENTRY_BYTES * at) for row, at in places)
                letters += [first + (second << 16), *(cuts[: view.alphabet - 1, letter] % 2**32)]
        parts = usual_rarities(span.words) / usual_rarities(span.words).sum() * mean * RARITY_ONE
        pairs = span.words.records["channels"][:, :2].ravel()
        usual_shares.append(np.bincount(pairs, parts.repeat(2), len(program.channels)))
    codes = np.concatenate([span.codes for span in spans]).ravel()
    return [
        table("span_entry", "spans", span_entries),
        table("view_entry", "views", views),
        table("uint32_t", "letters", letters),
        table("int32_t", "usual_shares", as_integers(np.ravel(usual_shares))),
        table("uint8_t", "codes", (codes[::2] + 16 * codes[1::2]).tolist()),
    ]


def find_checksum(program: Program, spans: list[Span]) -> int:
    """Return what `test_shapes` in the C must find, from the words of a synthetic series."""
    samples = synthetic_points(program.door, 0, 2 * program.baseline.shapes.margin)
    checksum = 0
    for span in spans:
        words = span.spell(samples)
        rarities = span.rarities[np.take_along_axis(span.codes, words, axis=1)].sum(axis=0)
        total = np.minimum((2 * rarities + 256) >> 9, 2**16 - 1).sum()
        for number in [*words[:, -1].tolist(), int(total)]:
            checksum = (31 * checksum + number) % 2**32
    return checksum
