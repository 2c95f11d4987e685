import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests import naive
from tsdiscrim import ClassWordTable, weighting
from tsdiscrim.tables.cosines import class_vectors

# Table 2 of Zhang et al. (2020), with a filler word that makes the first class's top count 100.
COUNTS = np.array([[5, 10, 90, 100], [50, 100, 2, 0]])
EXAMPLE = ClassWordTable(COUNTS, COUNTS, [100, 100])


def test_discriminative_reproduces_the_papers_example():
    expected = [[0.033338, 0, 2.257084], [1.144774, 1.536863, 0.002065]]
    assert_allclose(weighting.discriminative(EXAMPLE)[:, :3], expected, atol=1e-6)


def test_smooth_reproduces_the_papers_example():
    assert_allclose(weighting.smooth(EXAMPLE)[:, [0, 2]], [[2.6, 5.5], [4.9, 1.7]], atol=0.05)


def test_classic_ignores_words_that_every_class_holds():
    assert_allclose(weighting.classic(EXAMPLE), [[0, 0, 0, np.log(101) * np.log(2)], [0] * 4])


@pytest.mark.parametrize("weigh", weighting.WEIGHTINGS.values())
def test_absent_words_and_empty_classes_weigh_nothing(weigh):
    weights = weigh(ClassWordTable([[3, 0], [0, 0]], [[1, 0], [0, 0]], [2, 1]))
    assert weights[0, 0] > 0
    assert np.count_nonzero(weights) == 1


@pytest.mark.parametrize("weigh", weighting.WEIGHTINGS.values())
def test_a_stack_is_weighed_table_by_table(weigh):
    counts = np.random.default_rng(0).integers(4, size=(5, 3, 7))
    sizes = np.arange(15).reshape(5, 3) + 4
    apart = [weigh(ClassWordTable(c, c, n)) for c, n in zip(counts, sizes, strict=True)]
    assert_allclose(weigh(ClassWordTable(counts, counts, sizes)), apart)


@pytest.mark.parametrize("name", weighting.WEIGHTINGS)
@given(seed=st.integers(0, 999), largest=st.sampled_from([2, 50, 5000, 10**12]))
def test_weights_match_the_formulas(name, seed, largest):
    rng = np.random.default_rng(seed)
    holders = rng.integers(largest, size=(1 + seed % 4, 6)) * rng.integers(2, size=6)
    parts = holders * rng.integers(1, 4, holders.shape), holders, holders.max(axis=1) + seed % 3
    table, expected = ClassWordTable(*parts), naive.weights(name, *parts)
    assert_allclose(weighting.WEIGHTINGS[name](table), expected, atol=1e-12)
    lengths = np.linalg.norm(expected, axis=1, keepdims=True)
    assert_allclose(class_vectors(table, name), expected / lengths.clip(min=1e-300), atol=1e-9)


@pytest.mark.parametrize("weigh", weighting.WEIGHTINGS.values())
def test_a_table_may_be_read_only_or_have_no_words(weigh):
    counts = COUNTS.copy()
    counts.flags.writeable = False
    assert_allclose(weigh(ClassWordTable(counts, counts, [100, 100])), weigh(EXAMPLE))
    assert weigh(EXAMPLE.take(slice(0))).shape == (2, 0)
