"""Names and order: pandas' labels are honoured, and doubtful shapes are pointed out."""

import pickle
import warnings

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import train_test_split
from sktime.classification.dummy import DummyClassifier
from sktime.datatypes import convert_to

from tests.problems import planted
from tsdiscrim import (
    BagOfWords,
    NamesWarning,
    ViewBags,
    load_model,
    read_series,
    save_model,
)

X, y = planted()
PAIRS = np.stack([X, X.cumsum(axis=1)], axis=1)
FRAMES = [pd.DataFrame(x.T, columns=["ax", "ay"]) for x in PAIRS]
PANEL = pd.concat(FRAMES, keys=range(30), names=["id", "time"])
NESTED = pd.DataFrame([{name: frame[name] for name in frame} for frame in FRAMES])
WIDE = pd.DataFrame(X).add_prefix("t")


def picking(columns):
    return {
        "list": [frame[columns] for frame in FRAMES],
        "panel": PANEL[columns],
        "nested": NESTED[columns],
    }


@pytest.fixture(scope="module")
def named(make, tmp_path_factory):
    save_model(make().fit(FRAMES, y), path := tmp_path_factory.mktemp("named") / "model.npz")
    return load_model(path)


@pytest.mark.parametrize("form", picking([]))
def test_channels_are_matched_by_name(named, form):
    assert named.channel_names_ == ["ax", "ay"]
    assert_array_equal(
        named.decision_function(picking(["ay", "ax"])[form]), named.decision_function(PAIRS)
    )
    with pytest.raises(ValueError, match="lacks the channels 'ay'"):
        named.predict(picking(["ax"])[form])


def test_one_series_is_matched_by_name_in_any_letter_case(named):
    swapped = FRAMES[0][["ay", "ax"]].rename(columns=str.upper)
    assert_array_equal(named.explain(swapped).time, named.explain(PAIRS[0]).time)
    assert named.channel_importance([swapped]).index.tolist() == ["ax", "ay"]
    with pytest.raises(ValueError, match="Leave out 'az'"):
        named.predict([swapped.assign(az=0)])


def test_frames_in_one_list_are_matched_to_each_other(make, named):
    mixed = [frame[["ay", "ax"]] if number % 2 else frame for number, frame in enumerate(FRAMES)]
    assert_array_equal(make().fit(mixed, y).coef_, named.coef_)


@pytest.mark.parametrize("transformer", [BagOfWords(16), ViewBags(4, random_state=0)], ids=repr)
def test_transformers_match_by_name_too(transformer):
    expected = transformer.fit(PANEL, y).transform(PAIRS)
    assert (transformer.transform(PANEL[["ay", "ax"]]) != expected).sum() == 0


def test_unnamed_data_stay_positional(make, fitted):
    assert (
        fitted.channel_names_
        is make().fit([pd.DataFrame(x.T) for x in PAIRS], y).channel_names_
        is None
    )
    assert_array_equal(fitted.predict(WIDE), fitted.predict(X))
    invented = make().fit(convert_to(PAIRS, "pd-multiindex"), y)
    assert_array_equal(
        invented.predict(NESTED.set_axis(["dim_0", "dim_1"], axis=1)), invented.predict(PAIRS)
    )


def test_a_wide_frame_is_matched_by_its_columns(make):
    model, as_text = make().fit(WIDE, y), sorted(WIDE.columns)
    assert_array_equal(model.decision_function(WIDE[as_text]), model.decision_function(X))
    assert_array_equal(model.explain(WIDE[as_text].iloc[0]).time, model.explain(X[0]).time)
    for other in (X[:, :50], np.hstack([X, X[:, :50]])):
        frame = pd.DataFrame(other).add_prefix("t").sort_index(axis=1)
        assert_array_equal(model.decision_function(frame), model.decision_function(other))
    with pytest.raises(ValueError, match="lacks the columns 't7'"):
        model.predict(WIDE.drop(columns="t7"))
    with pytest.raises(ValueError, match="'age', which the model was not fitted on"):
        model.predict(WIDE.assign(age=40))


@pytest.mark.parametrize(
    "times",
    [
        lambda t: t,
        lambda t: t / 50,
        lambda t: pd.to_datetime(t, unit="s"),
        lambda t: "t" + t.astype(str),
    ],
)
def test_a_panel_is_put_in_order_of_time(named, times):
    panel = PANEL.reset_index().assign(time=lambda f: times(f.time))
    shuffled = panel.sample(frac=1, random_state=0).sort_values("id", kind="stable")
    assert_array_equal(
        named.decision_function(shuffled.set_index(["id", "time"])), named.decision_function(PAIRS)
    )


def test_a_frame_is_put_in_order_of_time_if_its_index_is_time(named):
    shuffled = FRAMES[0].sample(frac=1, random_state=0)
    assert named.decision_function([shuffled.rename_axis("t")]) == named.decision_function(
        PAIRS[:1]
    )
    with pytest.raises(ValueError, match="sort_index"):
        named.predict([shuffled])


def test_a_repeated_id_and_time_is_named(named):
    with pytest.raises(ValueError, match=r"\(0, 0\) occurs twice"):
        named.predict(pd.concat([PANEL, PANEL]))


def test_labels_over_the_ids_are_aligned_or_refused(make, named):
    shuffled = pd.Series(y).sample(frac=1, random_state=0)
    assert_array_equal(make().fit(PANEL, shuffled).coef_, named.coef_)
    assert named.score(PANEL, shuffled) == named.score(PAIRS, y)
    backwards = pd.concat(FRAMES, keys=range(29, -1, -1))
    with pytest.raises(ValueError, match="same index in different orders"):
        make().fit(backwards, pd.Series(y))


@pytest.mark.parametrize(
    ("series", "message"),
    [
        (PAIRS.transpose(0, 2, 1), r"\(30, 64, 2\).*transpose"),
        ([frame.T for frame in FRAMES], r"\(30, 64, 2\).*transpose"),
        (X[:, :1], r"\(30, 1, 1\).*transpose"),
        (WIDE.sort_index(axis=1), "not in order"),
    ],
)
def test_doubtful_shapes_are_pointed_out(series, message):
    with pytest.warns(UserWarning, match=message):
        ViewBags(2).fit(series)


def test_usual_shapes_get_no_warning(make):
    with warnings.catch_warnings(action="error"):
        for series in (PAIRS, FRAMES, PANEL, NESTED, WIDE, np.tile(X[:, None, :24], (1, 30, 1))):
            make().fit(series, y)


@pytest.mark.parametrize("place", [0, 2])
def test_a_scalar_column_in_a_nested_frame_is_named(make, place):
    frame = NESTED.copy()
    frame.insert(place, "age", 40)
    with pytest.raises(ValueError, match="column 'age'"):
        make().fit(frame, y)


def test_a_dask_array_keeps_its_mask(make):
    masked = np.ma.masked_less(X, -1)
    model = make().fit(da.ma.masked_less(da.from_array(X, chunks=7), -1), y)
    assert_array_equal(
        model.decision_function(masked), make().fit(masked, y).decision_function(masked)
    )


@pytest.fixture
def swapped(tmp_path):
    """Series that were read from a file with its channels the other way round."""
    table = (PANEL[["ay", "ax"]] + 0.001).reset_index()
    table.to_csv(tmp_path / "a.csv", index=False)
    return read_series(tmp_path / "a.csv", time_column="time")[0]


def test_sktimes_own_estimators_take_both_conversions(swapped):
    assert type(swapped.to_numpy()) is np.ndarray
    for X in (swapped.to_numpy(), swapped.to_frame()):
        assert len(DummyClassifier().fit(X, y).predict(X)) == 30


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "change",
    [
        lambda X: X,
        np.copy,
        lambda X: 1.01 * X[:, ::-1].astype(np.float32),
        lambda X: [x[[1, 0]] + 0.0 for x in X],
        list,
        lambda X: pickle.loads(pickle.dumps(X)),
        lambda X: X[np.arange(30)],
        lambda X: np.concatenate(train_test_split(X, shuffle=False)),
    ],
)
def test_names_from_a_file_last(named, swapped, change):
    assert named.score(change(swapped), y) == 1


@pytest.mark.parametrize("change", [np.asarray, lambda X: X[:, :, ::-1]])
def test_names_are_never_lost_in_silence(named, swapped, change):
    with pytest.warns(NamesWarning, match="order of training: 'ax', 'ay'"):
        named.predict(change(swapped))


def test_equal_values_under_other_names_are_not_confused(tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).write_text(f"time,{name}x,{name}y\n0,1.5,7\n1,3,2.5\n2,1,9\n")
    first, second = (read_series(tmp_path / name)[0] for name in "ab")
    found = [ViewBags(2).fit(X).channel_names_ for X in (first, second, first.to_numpy())]
    assert found == [["ax", "ay"], ["bx", "by"], None]
