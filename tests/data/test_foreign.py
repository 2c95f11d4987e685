"""xarray and polars count as pandas does."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from tests.problems import planted
from tsdiscrim import Recordings, WordDetector, WordRidge

SIGNAL, y = planted()
VALUES = np.stack([SIGNAL, np.random.default_rng(1).normal(size=SIGNAL.shape)], axis=1)
ARRAY = xr.DataArray(VALUES, dims=["case", "channel", "time"], coords={"channel": ["a", "b"]})


@pytest.mark.parametrize(
    "X",
    [
        ARRAY.sel(channel=["b", "a"]),
        ARRAY.transpose("time", "channel", "case"),
        ARRAY.rename(channel="dim_1", time="dim_2")[:, ::-1],
        ARRAY.to_dataset("channel")[["b", "a"]],
        [series[::-1].T for series in ARRAY],
        [pl.DataFrame({"b": b, "a": a}) for a, b in VALUES],
    ],
)
def test_channels_are_matched_by_name(X):
    model = WordRidge(16, random_state=0).fit(ARRAY, y)
    expected = model.predict_proba(Recordings(VALUES, channels=["a", "b"]))
    assert_array_equal(model.predict_proba(X), expected)


def test_labels_among_the_samples_are_refused():
    frame = pl.DataFrame(SIGNAL).with_columns(label=np.unique(y, return_inverse=True)[1])
    with pytest.raises(ValueError, match="'label' of X looks like labels"):
        WordRidge(16).fit(frame, y)


def test_a_dimension_that_may_be_either_is_refused():
    with pytest.raises(ValueError, match="may be series or channels"):
        Recordings(ARRAY[0].rename(channel="which"))


@pytest.mark.parametrize("library", ["polars", "xarray"])
def test_a_detector_takes_them_whole_and_live(library):
    times = pd.date_range("2024", periods=1920, freq="s", name="time")
    normal = pd.DataFrame({"a": VALUES[:, 1].ravel(), "b": 50 + VALUES[::-1, 1].ravel()}, times)
    new = normal.assign(b=normal.b + 40 * (np.arange(1920) > 1800))[["b", "a"]]

    def convert(frame):
        return frame.to_xarray() if library == "xarray" else pl.from_pandas(frame.reset_index())

    detector = WordDetector(random_state=0).fit([convert(normal)])
    expected = detector.alarms(new)
    assert expected.channel.tolist() == ["b"]
    assert detector.alarms(convert(new)).equals(expected)
    assert detector.stream().push(convert(new)).start_time[0] == expected.start_time[0]
    assert_array_equal(detector.transform(convert(new)), detector.transform(new))


@pytest.mark.parametrize("form", ["polars", "arrow", "xarray"])
def test_a_clock_keeps_its_dates_and_its_zone(form):
    zone = None if form == "xarray" else "America/New_York"
    times = pd.date_range("2024-03-14", periods=64, freq="min", tz=zone)
    frame = pd.DataFrame({"time": times, "a": SIGNAL[0]})
    if form == "xarray":
        log = xr.Dataset({"a": ("obs", SIGNAL[0])}, {"time": ("obs", times)})
    else:
        log = pl.from_pandas(frame) if form == "polars" else pl.from_pandas(frame).to_arrow()
    assert list(map(str, Recordings([log])[0].times)) == list(map(str, times))
