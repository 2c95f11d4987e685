from collections import Counter

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from tests import naive
from tests.problems import planted
from tsdiscrim import BagOfWords


def test_named_columns_count_the_words():
    X, _ = planted(4)
    transformer = BagOfWords(window=12, word_length=3)
    matrix = transformer.fit_transform(X)
    assert matrix.dtype == float
    for x, row in zip(X, matrix.toarray(), strict=True):
        named = Counter(dict(zip(transformer.get_feature_names_out(), row, strict=True)))
        assert named == Counter(word for _, word in naive.sax(x, 12, 3, 4, "exact"))


def test_names_show_the_channel_and_unseen_words_are_dropped():
    rise = np.arange(8.0)
    transformer = BagOfWords(4, 2, 2).fit([[rise, -rise]])
    assert transformer.get_feature_names_out().tolist() == ["0:ab", "1:ba"]
    assert transformer.transform([[rise, rise]]).toarray().tolist() == [[1, 0]]


@pytest.mark.parametrize("symbolizer", ["sax", "sfa"])
def test_it_feeds_a_linear_model(symbolizer):
    model = make_pipeline(BagOfWords(symbolizer=symbolizer), LinearSVC()).fit(*planted(60))
    assert model.score(*planted(seed=1)) > 0.85


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"symbolizer": "sfa"}, "y is None"), ({"symbolizer": "x"}, "'x'"), ({"window": 99}, "99")],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        BagOfWords(**parameters).fit(planted()[0])
