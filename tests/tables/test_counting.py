import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tests import naive
from tsdiscrim import ClassWordTable
from tsdiscrim.support.arrays import offsets_of
from tsdiscrim.tables.counting import add_presence, tabulate
from tsdiscrim.words.bags import count_words, restrict
from tsdiscrim.words.symbolizer import Words

corpora = st.lists(
    st.tuples(st.lists(st.integers(0, 9) | st.just(2**64 - 1), max_size=12), st.integers(0, 2)),
    min_size=1,
    max_size=8,
)


def bags_of(corpus):
    words = np.array([word for document, _ in corpus for word in document], dtype=np.uint64)
    offsets = offsets_of(np.array([len(document) for document, _ in corpus]))
    return count_words(Words(words, np.zeros(len(words)), offsets, 1))


def table_of(corpus):
    bags, words = bags_of(corpus)
    return tabulate(bags, np.array([label for _, label in corpus]), 3, words)


@given(corpora)
def test_tables_match_the_naive_count(corpus):
    table, (documents, classes) = table_of(corpus), zip(*corpus, strict=True)
    counts, series_counts = naive.table(documents, classes, 3, table.words.tolist())
    assert_array_equal(table.counts, counts)
    assert_array_equal(table.series_counts, series_counts)
    dense = bags_of(corpus)[0].toarray().astype(np.float32)
    present = np.zeros_like(series_counts)
    add_presence(dense, np.array(classes), 1, present)
    assert_array_equal(present, series_counts)
    add_presence(dense, np.array(classes), -1, present)
    assert not present.any()


@given(corpora, corpora)
def test_tables_add_and_subtract_across_vocabularies(first, second):
    whole = table_of(first + second)
    assert table_of(first) + table_of(second) == whole
    rest = whole - table_of(second)
    assert rest.take(np.flatnonzero(rest.counts.any(axis=0))) == table_of(first)


@given(corpora, st.sets(st.integers(0, 12)))
def test_restricting_keeps_the_counts_of_known_words(corpus, known):
    vocabulary = sorted(known)
    bags = restrict(*bags_of(corpus), np.array(vocabulary, dtype=np.uint64))
    expected = [[document.count(word) for word in vocabulary] for document, _ in corpus]
    assert bags.toarray().tolist() == expected


def test_sums_do_not_overflow_narrow_counts():
    table = ClassWordTable(np.array([[2**31 - 1]], np.int32), [[1]], [1])
    assert (table + table).counts[0, 0] == 2**32 - 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, 2]], [[1]], [1]), "shapes"),
        (([[-1]], [[0]], [1]), "negative"),
        (([[1.5]], [[1]], [1]), "whole"),
        (([[3]], [[3]], [2]), "more series"),
        (([[1, 1]], [[1, 1]], [1], [5, 2]), "ascending"),
    ],
)
def test_inconsistent_tables_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        ClassWordTable(*arguments)
