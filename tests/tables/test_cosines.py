import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from tsdiscrim.tables.cosines import cosines


@given(st.integers(0, 999), st.integers(1, 5), st.sampled_from("CF"))
def test_unknown_words_add_only_to_the_length_of_a_bag(seed, n_classes, order):
    rng = np.random.default_rng(seed)
    bags = rng.integers(4, size=(6, 8)) * rng.integers(2, size=(6, 1))
    columns, vectors = rng.permutation(8).clip(min=2) - 3, rng.normal(size=(n_classes, 5))
    known, lengths = columns >= 0, np.linalg.norm(bags, axis=1, keepdims=True)
    expected = bags[:, known] @ vectors[:, columns[known]].T / lengths.clip(min=1)
    found = cosines(csr_array(bags), columns, np.asarray(vectors, order=order))
    assert_allclose(found, expected, atol=1e-12)
