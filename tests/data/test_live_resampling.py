import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tsdiscrim import Recording
from tsdiscrim.data.polyphase import LiveResampler


@given(
    st.sampled_from([44100, 16000, 8001, 6000, 1000]),
    st.integers(1, 3000),
    st.lists(st.integers(0, 3000), max_size=20),
    st.integers(0, 3000),
    st.integers(0, 400),
)
def test_any_pieces_give_the_samples_of_the_whole(rate, length, cuts, outage, outage_length):
    x = 100 + np.random.default_rng(length).normal(size=(2, length))
    x[0, outage : outage + outage_length] = np.nan
    resampler = LiveResampler(rate, 8000, n_channels=2)
    parts = [*map(resampler.add, np.split(x, sorted(cuts), axis=1)), resampler.end_segment()]
    assert_allclose(np.hstack(parts), Recording(x, rate=rate).resample(8000).values, atol=1e-10)


def test_each_level_of_a_staircase_stays_level():
    x = Recording(np.repeat([0.0, 5000.0], 1000), rate=300).resample(500).values[0]
    assert_allclose(x[:1600], 0, atol=1e-9)
    assert_allclose(x[1700:], 5000, atol=1e-9)
