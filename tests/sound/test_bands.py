import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests import naive
from tsdiscrim.data.schema import open_for_fit
from tsdiscrim.data.windows import Windowing
from tsdiscrim.sound import bands
from tsdiscrim.sound.mel import MelBands, log_shares
from tsdiscrim.support.threads import Workers


@given(st.integers(200, 3000), st.integers(1, 8), st.integers(0, 150), st.integers(0, 99))
def test_powers_match_the_naive_ones(rate, n_bands, length, seed):
    mel, wave = MelBands(rate, n_bands), np.random.default_rng(seed).normal(3, 1, length)
    expected = naive.mel_powers(wave, rate, n_bands, mel._n_points)
    assert_allclose(mel.powers(wave), expected, atol=1e-9)


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 96000])
@pytest.mark.parametrize("n_bands", [16, 256])
def test_a_tone_is_loudest_in_its_own_band(rate, n_bands):
    mel = MelBands(rate, n_bands)
    tone = np.sin(2 * np.pi * mel.corners[n_bands // 2 + 1] * np.arange(rate // 10) / rate)
    powers = mel.powers(tone)
    assert set(powers.argmax(axis=0)) == {n_bands // 2}
    assert powers.all()
    assert len(set(mel.names)) == n_bands


@given(st.integers(1, 400), st.integers(1, 130), st.booleans())
def test_a_window_has_the_bands_of_its_own_samples(window, step, is_kept):
    mel, rng = MelBands(1000, 3), np.random.default_rng(0)
    source = open_for_fit([rng.normal(size=length) for length in (700, 40, 333)], Workers())
    windows = Windowing(window, step).cut(source, Workers())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bands, "_KEPT_POWERS", 2**24 * is_kept)
        found = bands.BandSource(windows, mel, Workers())
    for _ in range(2):  # the second reading meets what the first has left
        rows = rng.integers(windows.n_series, size=20)
        for own, (clip,) in zip(found.rows(rows), windows.rows(rows), strict=True):
            assert_array_equal(own, log_shares(mel.powers(clip)))
