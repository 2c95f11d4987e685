"""The files of plants and clinics."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

from tsdiscrim import read_series

PLANT = Path(__file__).parent / "inputs" / "plant"
pytestmark = [
    pytest.mark.filterwarnings("ignore::tsdiscrim.ReadingWarning"),
    pytest.mark.usefixtures("run"),
]


@pytest.mark.parametrize("name", ["comment_says_data.wav", "big_endian_unfinished.wav"])
def test_an_unfinished_wave_has_its_samples(name):
    tone = np.frombuffer((PLANT / "stale_size.wav").read_bytes()[44:], "<i2") / 2**15
    assert_array_equal(read_series(PLANT / name)[0][0][0], tone)


def test_samples_beyond_a_stale_size_are_not_dropped():
    with pytest.raises(ValueError, match="1000 samples, but 14000 more bytes"):
        read_series(PLANT / "stale_size.wav")


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_24", "FLOAT", "IMA_ADPCM", "ULAW", "GSM610"])
@pytest.mark.parametrize("ending", [b"", b"LIST\4\0\0\0INFO", b"ID3" + b"\3" * 90, bytes(300)])
def test_what_follows_a_whole_wave_is_no_obstacle(subtype, ending):
    soundfile.write("a.wav", np.sin(np.arange(1001)) / 2, 8000, subtype)
    expected = soundfile.read("a.wav", frames=1001)[0]
    Path("a.wav").write_bytes(Path("a.wav").read_bytes() + ending)
    assert_array_equal(read_series("a.wav")[0][0][0][:1001], expected)


def test_values_must_fit_their_sensors():
    with pytest.raises(ValueError, match="3 values, for 2 sensors"):
        read_series(PLANT / "three_values_two_sensors.json")
