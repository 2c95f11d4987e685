"""Detectors as sktime's users call them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sktime.utils.estimator_checks import check_estimator

from tsdiscrim import Recording, SoundDetector, WordDetector, evaluate
from tsdiscrim.alarms import learning

N_ROWS, DEAD = 3000, slice(1000, 1100)
SECONDS = pd.date_range("2026-01-01 23:40", periods=N_ROWS, freq="s")


def hum(seed, length=N_ROWS):
    return np.sin(np.arange(length) / 5) + np.random.default_rng(seed).normal(0, 0.1, length)


def small(**options):
    return WordDetector(n_views=8, random_state=0, **options)


@pytest.fixture(scope="module")
def detector():
    return small().fit(pd.DataFrame({"x": hum(0)}))


@pytest.mark.parametrize(
    "index",
    [SECONDS[::-1], pd.Index(SECONDS.strftime("%H:%M:%S")), np.arange(N_ROWS) % 1000],
    ids=["newest first", "past midnight", "repeated"],
)
def test_answers_keep_the_index_and_the_positions_of_x(detector, index):
    X = pd.DataFrame({"x": hum(1)}, index)
    X.iloc[DEAD] = 0
    labels, scores = detector.transform(X), detector.transform_scores(X)
    assert labels.index.equals(X.index)
    assert scores.index.equals(X.index)
    assert labels.labels.iloc[DEAD].all()
    assert (scores.scores.iloc[DEAD] > 1).all()
    assert not labels.labels.iloc[1500:].any()
    ilocs = detector.predict(X).ilocs
    assert_array_equal(ilocs, np.flatnonzero(labels.labels))
    assert_array_equal(detector.predict_scores(X).scores, scores.scores.iloc[ilocs])
    (segment,) = detector.predict_segments(X).ilocs
    assert (segment.left, segment.right - 1) == (ilocs.min(), ilocs.max())


def test_sound_at_another_rate_keeps_its_positions():
    hiss = np.random.default_rng(0).normal(size=32_000)
    detector = SoundDetector(small(), n_bands=3).fit(
        Recording(hiss[:16_000], rate=2000).resample(1000)
    )
    hiss[24_000:26_000] *= 30
    labels = detector.transform(Recording(hiss[16_000:], rate=2000)).labels
    assert len(labels) == 16_000
    assert labels[8100:9900].all()


@pytest.mark.parametrize(
    "X", [np.stack([hum(0), hum(1)]), [hum(0)], hum(0).tolist(), hum(0)[None, None]]
)
def test_fit_transform_has_a_row_for_each_step(X):
    assert small().fit_transform(X).shape == (N_ROWS, 1)


def test_what_it_cannot_do_is_refused_clearly(detector):
    with pytest.raises(ValueError, match="2 recordings"):
        small().fit_transform([hum(0), hum(1)])
    with pytest.raises(ValueError, match="2 recordings"):
        detector.alarms(pd.concat([pd.DataFrame({"x": hum(0)})] * 2, keys=["a", "b"]))
    with pytest.raises(NotImplementedError, match="fit it again"):
        detector.update(hum(1))
    with pytest.raises(ValueError, match="no position among 3000"):
        small().fit(hum(0), pd.DataFrame({"ilocs": [N_ROWS]}))


@pytest.mark.parametrize(
    "ilocs", [np.arange(N_ROWS)[DEAD], [pd.Interval(DEAD.start, DEAD.stop, "left")]]
)
def test_faults_may_be_given_as_ilocs(ilocs):
    x, is_fault = hum(0), np.zeros(N_ROWS, bool)
    x[DEAD], is_fault[DEAD] = 9, True
    by_ilocs = small().fit(x, pd.DataFrame({"ilocs": ilocs}))
    assert_array_equal(by_ilocs.score_steps(x), small().fit(x, is_fault).score_steps(x))
    assert by_ilocs.transform(x).labels[DEAD].all()


@pytest.mark.filterwarnings("ignore:There are too few recordings")
@pytest.mark.parametrize(("normal", "fault"), [(1, 0), (True, False), (1, 2), ("ok", "bad")])
def test_evaluate_learns_the_background_whatever_its_label(normal, fault):
    x, is_fault = hum(0), np.arange(N_ROWS) % 600 // 50 == 5
    x[is_fault] += 9
    result = evaluate(small(background=normal), x, np.where(is_fault, fault, normal))
    assert (result.hits, result.f1) == (5, evaluate(small(), x, is_fault).f1)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [WordDetector, SoundDetector])
def test_sktimes_checks_pass(kind, monkeypatch):
    # They train on 10 to 50 steps, which is too few to learn from, and is otherwise refused.
    monkeypatch.setattr(learning, "LEAST_STEPS", 4)
    monkeypatch.setattr(learning, "LEAST_SEGMENT", 4)
    skipped = ["test_pretrain_state"]  # it wants pretrain to erase a fit, which is refused
    results = check_estimator(kind, raise_exceptions=True, tests_to_exclude=skipped, verbose=False)
    assert set(results.values()) == {"PASSED"}
