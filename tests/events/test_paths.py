import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests import naive
from tsdiscrim.events import paths
from tsdiscrim.events.scores import Comparison
from tsdiscrim.events.stretches import Decoder, ScoredWindows, Stretches
from tsdiscrim.events.timeline import UNSURE, Timeline

seeds = st.integers(0, 10**6)


def timeline_of(classes, sizes, proba=None, segments=None):
    classes = np.array(classes)
    proba = np.eye(3)[classes] if proba is None else np.array(proba)
    stretches = Stretches(np.cumsum([0, *sizes]), proba)
    return Timeline(stretches, classes, 3, 0 * classes if segments is None else np.array(segments))


@given(seeds, st.integers(1, 6), st.integers(0, 6))
def test_the_path_is_the_best_of_all_also_when_extended_in_parts(seed, length, cut):
    rng = np.random.default_rng(seed)
    scores, log_transitions = rng.normal(size=(length, 3)), rng.normal(size=(3, 3))
    totals, first = paths.advance(None, scores[:cut], log_transitions)
    totals, second = paths.advance(totals, scores[cut:], log_transitions)
    path = paths.trace_back(totals, np.vstack([first, second]))
    assert tuple(path) == naive.best_path(scores, log_transitions)


def test_moves_count_pairs_one_step_apart():
    transitions = paths.learn_transitions([np.array([0, 9, 0, 9, 0, 9, -1, 9, 1, 9, 1])], 2, step=2)
    assert_allclose(transitions, [[2.5 / 4, 1.5 / 4], [0.5 / 2, 1.5 / 2]])


def test_a_recording_of_one_class_ends_in_a_switch_to_any():
    transitions = paths.learn_transitions([np.zeros(9, int), np.ones(1, int)], 2, step=1)
    assert_allclose(transitions, [[0.9, 0.1], [0.5, 0.5]])


def test_a_stretch_has_the_mean_of_its_windows():
    windows = ScoredWindows(np.array([0, 3, 4]), np.array([5, 8, 9]), np.array([[1.0], [2], [6]]))
    stretches = Stretches.of(windows, 0, 11, central=False)
    assert stretches.edges.tolist() == [0, 3, 4, 5, 8, 11]
    assert stretches.values.ravel().tolist() == [1, 1.5, 3, 4, 6]


@given(seeds)
def test_events_are_counted_as_the_naive_way(seed):
    rng = np.random.default_rng(seed)
    classes, sizes = rng.integers(3, size=20), rng.integers(1, 9, 20)
    truth = rng.integers(-1, 3, 200).repeat(rng.integers(1, 12, 200))[: sizes.sum()]
    comparison = Comparison.of(timeline_of(classes, sizes), truth, np.arange(3))
    expected = [naive.count_events(truth, classes.repeat(sizes), label) for label in range(3)]
    assert comparison.count_events(3).tolist() == expected
    assert comparison.n_right == np.sum(truth == classes.repeat(sizes))


def test_a_short_run_joins_the_neighbour_that_is_likelier_there():
    proba = [[1, 0, 0], [0.1, 0.6, 0.3], [0, 0, 1]]
    runs = timeline_of([0, 1, 2], [10, 2, 10], proba).without_short_runs(3).runs()
    assert (runs.stops.tolist(), runs.classes.tolist()) == ([10, 22], [0, 2])
    assert_allclose(runs.probability, [1, 10.6 / 12])


@given(seeds, st.integers(1, 40))
def test_only_a_whole_segment_stays_shorter_than_the_least_duration(seed, least):
    rng = np.random.default_rng(seed)
    proba, segments = rng.dirichlet([1] * 3, 30), np.sort(rng.integers(3, size=30))
    timeline = timeline_of(proba.argmax(axis=1), rng.integers(1, 9, 30), proba, segments)
    runs = timeline.without_short_runs(least).runs()
    cuts = timeline.stretches.edges[np.flatnonzero(np.diff(segments, prepend=-1, append=9))]
    is_whole = np.isin(runs.starts, cuts) & np.isin(runs.stops, cuts)
    assert ((runs.stops - runs.starts >= least) | is_whole).all()
    assert np.isin(cuts[:-1], runs.starts).all()


def test_unsure_runs_join_and_have_no_label():
    proba = [[0.9, 0.1, 0], [0.3, 0.5, 0.2], [0.3, 0.3, 0.4]]
    runs = timeline_of([0, 1, 2], [5, 5, 5], proba).runs(min_probability=0.6)
    assert runs.classes.tolist() == [0, UNSURE]
    for labels in (["a", "b", "c"], [1, 2, 3]):
        assert runs.to_frame(np.array(labels)).label.tolist() == [labels[0], None]


def test_an_event_as_short_as_the_window_survives_the_path():
    starts = np.arange(0, 200, 2)
    is_event = (starts + 5 >= 100) & (starts + 5 < 108)
    windows = ScoredWindows(
        starts, starts + 10, np.where(is_event[:, None], [0.02, 0.98], [0.99, 0.01])
    )
    decoder = Decoder(np.arange(2), np.full(2, 0.5), 10, 2, np.log([[0.98, 0.02], [0.25, 0.75]]))
    stretches = decoder.stretches(windows, 0, 208)
    assert stretches.edges[:-1][decoder.decode(stretches) == 1].tolist() == [100, 102, 104, 106]
