import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tsdiscrim.data.schema import open_for_fit
from tsdiscrim.data.steps import UNLABELLED, StepLabels, count_steps, recode, split_steps
from tsdiscrim.support.threads import Workers

CODES = st.lists(st.integers(UNLABELLED, 3), min_size=1, max_size=30)


@given(CODES, st.permutations(range(4)), st.sampled_from([np.int8, np.int64]))
def test_recoding_looks_up_every_labelled_step(codes, numbers, dtype):
    recoded = recode(np.array(codes, dtype), numbers)
    assert recoded.tolist() == [code if code == UNLABELLED else numbers[code] for code in codes]
    assert recoded.dtype == np.int8


def test_codes_that_do_not_change_are_not_copied():
    codes = np.array([0, UNLABELLED, 1], np.int8)
    assert recode(codes, [0, 1]) is codes


@given(CODES)
def test_steps_are_counted_by_their_codes(codes):
    expected = [codes.count(code) for code in range(max(*codes, 0) + 1)]
    assert count_steps(np.array(codes, np.int8)).tolist() == expected


@pytest.mark.parametrize("wrap", [pd.Categorical, pd.Series])
def test_categorical_steps_are_read_without_spelling_them_out(wrap):
    labels = ["walk", None, "rest", "rest"]
    given_steps = wrap(pd.Categorical(labels, ["walk", "unused", "rest"]))
    source = open_for_fit([np.arange(4.0)], Workers())
    assert split_steps([given_steps], source)[0].codes.dtype == np.int8
    assert StepLabels.of([given_steps], source).to_list()[0].tolist() == labels
