"""A symbolizer with the words that it saw in training."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tsdiscrim.data.panel import Panel
from tsdiscrim.words.bags import count_words, look_up, restrict
from tsdiscrim.words.occurrences import Occurrences, WordName
from tsdiscrim.words.symbolizer import Symbolizer


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Gives each known word a column. Other words are ignored."""

    symbolizer: Symbolizer
    words: np.ndarray
    """In ascending order."""

    def __len__(self) -> int:
        return len(self.words)

    def bags(self, panel: Panel) -> csr_array:
        """Count the known words of each series."""
        return restrict(*count_words(self.symbolizer.words(panel)), self.words)

    def locate(
        self, panel: Panel, row: int, first_column: int = 0, share: float = 1.0
    ) -> Occurrences:
        """Find the known words of one series. Each occurrence adds `share` to its feature."""
        rows = slice(row, row + 1)
        found = self.symbolizer.words(panel[rows])
        columns = look_up(found.words, self.words)
        known = np.flatnonzero(columns >= 0)
        columns, firsts, words, counts = np.unique_all(columns[known])
        widths = self.symbolizer.spans(self.words[columns])
        segments = np.column_stack([found.traces[known[firsts]], np.zeros_like(widths), widths])
        return Occurrences(
            rows=rows,
            columns=first_column + columns,
            features=share * counts[None],
            shapes=np.arange(len(columns)),
            segments=segments[:, None],
            edges=np.array([0, len(words)]),
            words=words.astype(np.int32),
            starts=found.starts[known].astype(np.int32),
            shares=np.ones(len(words), np.float32),
        )

    def name(self, column: int) -> WordName:
        """Spell the word in a column."""
        channel, letters = self.symbolizer.decode(self.words[column])
        view = f"{type(self.symbolizer).__name__}, window {self.symbolizer.window}"
        return WordName(letters, view, channel)
