"""Choosing SAX-VSM's sizes by cross-validation. The search is the same for every weighting."""

from itertools import product

from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import Sample
from tsdiscrim.support.arrays import one_hot
from tsdiscrim.support.threads import Workers
from tsdiscrim.tables.cosines import held_out_cosines
from tsdiscrim.tables.counting import tabulate
from tsdiscrim.words.bags import count_words
from tsdiscrim.words.sax import SAX

WINDOW_SHARES = (0.05, 0.1, 0.17, 0.27, 0.4, 0.6, 0.85)
WORD_LENGTHS = (4, 6, 8, 12, 16)
ALPHABET_SIZES = (3, 5, 8)

Sizes = tuple[int, int, int]
"""A window, a word length and an alphabet size."""


def candidate_sizes(
    window: int | None, word_length: int | None, alphabet_size: int | None, length: int
) -> list[Sizes]:
    """List the sizes to try for series of a typical length; those that are given stay fixed."""
    shortest = word_length or min(WORD_LENGTHS[0], window or length)
    windows = [window] if window else [max(round(s * length), shortest) for s in WINDOW_SHARES]
    word_lengths = [word_length] if word_length else [shortest, *WORD_LENGTHS]
    alphabet_sizes = [alphabet_size] if alphabet_size else ALPHABET_SIZES
    grid = product(windows, word_lengths, alphabet_sizes)
    return sorted({sizes for sizes in grid if word_length or sizes[1] <= sizes[0]})


def search(
    candidates: list[SAX],
    sample: Sample,
    panel: Panel,
    n_classes: int,
    weighting: str,
    workers: Workers,
) -> SAX:
    """Return the most accurate symbolizer, and among equals the one with the widest margins."""

    def merit(symbolizer: SAX) -> tuple[int, float]:
        bags, _ = count_words(symbolizer.words(panel))
        table = tabulate(bags, sample.classes, n_classes)
        cosines = held_out_cosines(table, bags, sample, weighting)
        is_true_class = one_hot(sample.classes, n_classes) > 0
        margins = cosines[is_true_class] - cosines.max(axis=1, where=~is_true_class, initial=0)
        return int((margins > 0).sum()), margins.mean() / (margins.std() + 1e-12)

    merits = list(workers.map(merit, candidates, "searching"))
    return candidates[merits.index(max(merits))]
