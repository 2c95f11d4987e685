import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from tests.problems import waves
from tsdiscrim import SlidingClassifier, WordRidge, load_model, save_model
from tsdiscrim.streaming import buffer

pytestmark = pytest.mark.filterwarnings("ignore:.*no usable word")
CLASSES = np.array([0, 1, 0, 2] * 4)
STEPS = np.array(["rest", "wave", "shake"])[CLASSES].repeat(300)


def log(seed, noise=1.25):
    return np.stack([waves(CLASSES, 300, noise, seed + channel).ravel() for channel in range(2)])


LOG = log(10)


@pytest.fixture(scope="module")
def model():
    return SlidingClassifier(WordRidge(16, random_state=0), 40, 15).fit([log(0)], [STEPS])


def streamed(stream, x, cuts):
    parts = [stream.push(part) for part in np.split(x, sorted(cuts), axis=1)]
    return pd.concat([*parts, stream.close()], ignore_index=True)


def test_the_path_flickers_less_and_is_saved(model, tmp_path):
    assert len(model.timeline(LOG)) < 25 < len(model.timeline(LOG, smooth=False))
    events = model.score_events([LOG], [STEPS], background="rest")
    assert list(events) == ["true", "predicted", "hits", "precision", "recall", "f1"]
    assert events.true.to_dict() == {"shake": 4, "wave": 4}
    assert events.f1.min() > 0.7
    save_model(model, tmp_path / "m.npz")
    assert_array_equal(load_model(tmp_path / "m.npz").moves_, model.moves_)
    with pytest.raises(ValueError, match="background 'idle' is none of"):
        model.score_events([LOG], [STEPS], background="idle")


def test_a_model_of_whole_recordings_follows_a_path_too():
    X = log(0).reshape(2, -1, 300).swapaxes(0, 1)
    model = SlidingClassifier(WordRidge(16, random_state=0), 40, 15).fit(X, CLASSES)
    assert len(model.timeline(LOG)) < 0.7 * len(model.timeline(LOG, smooth=False))


cuts = st.lists(st.integers(0, 700), max_size=8)


@given(st.integers(1, 700), cuts, st.integers(0, 700), st.integers(0, 150), st.booleans())
def test_with_a_long_lag_it_is_the_timeline(model, length, cuts, gap, gap_size, smooth):
    x = LOG[:, :length].copy()
    x[:, gap : gap + gap_size] = np.nan
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(buffer, "_SPARE_VALUES", 0)
        found = streamed(model.stream(length, smooth, novelty=True), x, cuts)
    assert_frame_equal(found, model.timeline(x, smooth, novelty=True), check_exact=True)


@given(st.integers(1, 700), cuts, st.integers(0, 200), st.integers(0, 700))
def test_the_pushes_make_no_difference(model, length, cuts, lag, gap):
    x = LOG[:, :length].copy()
    x[:, gap : gap + 100] = np.nan
    found = streamed(model.stream(lag), x, cuts)
    assert_frame_equal(found, streamed(model.stream(lag), x, []), check_exact=True)
    assert [0, *found.stop] == [*found.start, length]


def test_labels_come_after_the_lag_and_memory_stays_flat(model):
    stream, sizes, final = model.stream(lag=100), [], 0
    assert stream.current is None
    for count, sample in enumerate(LOG.T, 1):
        final = max([final, *stream.push(sample).stop])
        assert count - 100 - 30 <= final <= max(count - 100, 0)
        if count % 1500 == 0:
            sizes.append(len(pickle.dumps(stream)))
    assert stream.current == "shake"
    assert np.ptp(sizes) < 200


@pytest.mark.parametrize(
    ("samples", "message"),
    [([1.0, np.inf], "infinity"), (np.ones((5, 2)), "5 channels"), (["a", "b"], "real numbers")],
)
def test_a_bad_push_leaves_the_stream_as_it_was(model, samples, message):
    stream = model.stream(lag=10**9)
    stream.push(LOG[:, :100])
    with pytest.raises(ValueError, match=message):
        stream.push(samples)
    assert_frame_equal(streamed(stream, LOG[:, 100:], []), model.timeline(LOG))
    assert stream.close().empty
    with pytest.raises(ValueError, match="closed"):
        stream.push([0, 0])


def test_changing_an_empty_answer_leaves_the_next_alone(model):
    stream = model.stream()
    stream.push([0, 0])["note"] = []
    assert list(stream.push([0, 0])) == ["start", "stop", "label", "probability"]


def test_frames_are_matched_by_name_and_a_gap_is_as_in_a_timeline():
    def frame(x, times=None):
        return pd.DataFrame(x.T, times, ["a", "b"])

    model = SlidingClassifier(WordRidge(16, random_state=0), 40).fit([frame(log(0))], [STEPS])
    times = pd.to_datetime([*range(450), *range(9000, 9450)], unit="s")
    x, stream = frame(LOG[:, :900], times)[["b", "a"]], model.stream(lag=900)
    parts = [stream.push(x[:449]), stream.push(x.iloc[449]), stream.mark_gap()]
    parts += [stream.push(x[450:]), stream.close()]
    assert_frame_equal(pd.concat(parts, ignore_index=True), model.timeline(x))
