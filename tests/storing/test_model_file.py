import io
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests.problems import CLASSIFIERS, planted
from tsdiscrim import SAXVSM, SoundClassifier, load_model, save_model
from tsdiscrim.cli import main
from tsdiscrim.support import checks

VERSION_1 = Path(__file__).parent / "models" / "version-1"
X, y = planted()
FIXTURES = sorted(VERSION_1.parent.glob("version-?/*.npz"))
every_fixture = pytest.mark.parametrize("path", FIXTURES, ids=lambda p: f"{p.parent.name}-{p.stem}")


def arrays_of(path):
    with np.load(path) as archive:
        return dict(archive)


def with_header(arrays, **changes):
    header = json.loads(arrays["header"].tobytes()) | changes
    return arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}


@pytest.mark.parametrize(
    "labels", [y, y > 0, np.array(["ä", "=b"])[y], np.array(["a", "b"], object)[y]]
)
def test_a_model_comes_back_whole(make, labels, tmp_path):
    model = make().fit(X, labels)
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    assert vars(loaded).keys() == vars(model).keys()
    assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    assert_array_equal(loaded.decision_function(X), model.decision_function(X))
    assert loaded.top_words(labels[0]).equals(model.top_words(labels[0]))


@pytest.mark.slow
def test_a_new_process_gives_the_same_scores(tmp_path):
    models = [make().fit(X, y) for make in CLASSIFIERS.values()] + [SAXVSM(33, 17, 15).fit(X, y)]
    for number, model in enumerate(models):
        save_model(model, tmp_path / f"{number}.npz")
    np.save(tmp_path / "X.npy", X)
    script = (
        "import numpy as np; from tsdiscrim import load_model; X = np.load('X.npy'); "
        "np.save('scores.npy', [load_model(f'{n}.npz').decision_function(X) for n in range(5)])"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert_array_equal(np.load(tmp_path / "scores.npy"), [m.decision_function(X) for m in models])


@every_fixture
def test_released_files_keep_their_scores_also_when_saved_again(path, tmp_path):
    expected = json.loads((path.parent / "scores.json").read_text())
    save_model(load_model(path), tmp_path / "again.npz")
    series = expected.get(f"{path.stem} series", expected["series"])
    names = None if path.stem == "SoundClassifier" else expected.get("channel_names")
    for model in map(load_model, (path, tmp_path / "again.npz")):
        assert_allclose(model.decision_function(series), expected[path.stem], atol=1e-5)
        if novelty := expected.get(f"{path.stem} novelty"):
            assert_allclose(model.novelty(series), novelty)
        assert model.channel_names_ == names


def test_version_4_files_keep_their_numbers_alarms_ranges_and_class_means():
    folder = VERSION_1.with_name("version-4")
    expected = json.loads((folder / "scores.json").read_text())
    series = np.array(expected["series"])
    regressor, sliding, detector = (
        load_model(folder / "others" / f"{name}.npz")
        for name in ("WordRegressor", "SlidingRegressor", "WordDetector")
    )
    assert_allclose(regressor.predict_interval(series), expected["intervals"], atol=1e-4)
    assert_allclose(sliding.predict(series), expected["last numbers"], atol=1e-4)
    was_alarm = np.array(expected["step scores"]) > 1
    assert_array_equal(detector.score_steps(np.hstack(series)) > 1, was_alarm)
    model = load_model(folder / "WordRidge.npz")
    assert model.unanswered(0 * series).all()
    assert model.adapt(series, [9] * len(series)).classes_.tolist() == [0, 1, 2, 3, 9]


@pytest.mark.filterwarnings("ignore::tsdiscrim.TsdiscrimWarning")
def test_version_5_files_keep_their_numbers_alarms_and_way_of_reading(run):
    folder = VERSION_1.with_name("version-5")
    expected = json.loads((folder / "scores.json").read_text())
    series, wave = np.array(expected["series"]), np.array(expected["wave"])
    models = {path.stem: load_model(path) for path in folder.glob("others/*.npz")}
    found = {
        "intervals": models["WordRegressor"].predict_interval(series),
        "last numbers": models["SlidingRegressor"].predict(series),
        "step scores": models["WordDetector"].score_steps(np.hstack(series)),
        "wave's number": models["SoundRegressor"].predict([wave]),
        "wave's highest score": models["SoundDetector"].score_steps(wave).max(),
    }
    for name, values in found.items():
        assert_allclose(values, expected[name], atol=1e-4, err_msg=name)
    times = pd.date_range("2026-02-02", periods=3, freq="min").repeat(2)
    log = pd.DataFrame({"time": times, "tag": ["ax", "ay"] * 3, "value": [0, -999, 6, 0, 0, 1]})
    log.to_csv("log.csv", index=False)
    _, alarm = run(f"predict {folder / 'others' / 'WordDetector.npz'} log.csv").out.splitlines()
    assert "level 6, over the limit of 5" in alarm


def test_a_version_3_file_keeps_its_timeline_and_its_rate(tmp_path, capsys):
    folder = VERSION_1.with_name("version-3")
    expected = json.loads((folder / "scores.json").read_text())
    model, x = folder / "SlidingClassifier.npz", np.hstack(expected["series"])
    runs = load_model(model).timeline(x)
    pd.testing.assert_frame_equal(
        runs, pd.DataFrame(expected["timeline"]), check_dtype=False, atol=1e-5
    )
    log = pd.DataFrame({"time": np.arange(x.shape[1]) / 100, "ax": x[0], "ay": x[1]})
    log.to_csv(tmp_path / "log.csv", index=False)
    main(["predict", str(model), str(tmp_path / "log.csv")])
    assert re.search(r"100 .*\b50\b", capsys.readouterr().err)


@pytest.mark.parametrize("name", ["WordRidge", "DiscriminativeVSM"])
def test_a_version_1_model_needs_refitting_for_novelty(name):
    with pytest.raises(ValueError, match="needs refitting"):
        load_model(VERSION_1 / f"{name}.npz").novelty(X)


def test_class_weights_come_back_with_their_labels(make, tmp_path):
    save_model(model := make(class_weight={np.int64(1): 3}).fit(X, y), tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert loaded.class_weight == {1: 3}
    assert_array_equal(loaded.decision_function(X), model.decision_function(X))


def test_a_failed_write_leaves_the_old_file(fitted, tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (path := tmp_path / "model.npz").write_bytes(b"old")
    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(OSError, match=r"No space.*model\.npz"):
        save_model(fitted, path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda arrays: with_header(arrays, version=6), "newer.*Upgrade"),
        (lambda arrays: with_header(arrays, model="os.system"), "unknown model"),
        (lambda arrays: with_header(arrays, classes=[0, 1, 2]), "class_sizes"),
        (lambda arrays: {"weights": arrays["coef"]}, "not a tsdiscrim model"),
        (lambda arrays: arrays | {"coef": arrays["coef"][:, :-1]}, "'coef'"),
        (lambda arrays: arrays | {"coef": arrays["coef"].astype(object)}, "object"),
        (lambda arrays: arrays | {"intercept": arrays["intercept"] * np.nan}, "NaN"),
        (lambda arrays: arrays | {"views": arrays["views"] + 1}, "a view's"),
    ],
)
def test_inconsistent_files_are_refused(tmp_path, change, message):
    np.savez(tmp_path / "model.npz", **change(arrays_of(VERSION_1 / "WordRidge.npz")))
    with pytest.raises(ValueError, match=message):
        load_model(tmp_path / "model.npz")


def test_sizes_are_checked_before_unpacking(tmp_path, monkeypatch):
    boast = io.BytesIO()
    header = {"descr": "|u1", "fortran_order": False, "shape": (10**15,)}
    np.lib.format.write_array_header_1_0(boast, header)
    with zipfile.ZipFile(tmp_path / "model.npz", "w") as archive:
        archive.writestr("header.npy", boast.getvalue())
    with pytest.raises(ValueError, match="size that it declares"):
        load_model(tmp_path / "model.npz")
    monkeypatch.setattr(checks, "MAX_FILE_BYTES", 1000)
    with pytest.raises(ValueError, match="unpacked size"):
        load_model(VERSION_1 / "WordRidge.npz")


def assert_refused_or_usable(path):
    try:
        model = load_model(path)
    except ValueError as error:
        assert path.name in str(error)  # noqa: PT017
    else:
        is_sound = isinstance(model, SoundClassifier)
        series = np.tile(X[:2, None], (1, model.n_channels_, 10 if is_sound else 1))
        assert model.predict_proba(series).shape == (2, model.n_classes_)
        explanation = model.explain(series[0])
        assert explanation.time.shape == (explanation.series if is_sound else series[0]).shape


@every_fixture
@settings(max_examples=settings().max_examples // 2)
@given(data=st.data())
def test_damaged_bytes_give_a_clean_error(tmp_path, path, data):
    content = bytearray(path.read_bytes())
    start = data.draw(st.integers(0, len(content) - 1))
    content[start : data.draw(st.sampled_from([start + 1, None]))] = data.draw(
        st.binary(max_size=1)
    )
    (tmp_path / "model.npz").write_bytes(content)
    assert_refused_or_usable(tmp_path / "model.npz")


@every_fixture
@pytest.mark.filterwarnings("ignore")
@given(data=st.data())
def test_wrong_integers_never_reach_a_kernel(tmp_path, path, data):
    arrays = arrays_of(path)
    integers = [array for array in arrays.values() if array.dtype == np.int64 and array.size]
    array = data.draw(st.sampled_from(integers))
    value = data.draw(st.sampled_from([-1, 0, 1, 2, 3, 64, 1000, 2**62]))
    array.flat[data.draw(st.integers(0, array.size - 1))] = value
    np.savez(tmp_path / "model.npz", **arrays)
    assert_refused_or_usable(tmp_path / "model.npz")


def test_the_fitted_class_weights_are_saved_though_their_dict_changes(make, tmp_path):
    model = make(class_weight=(weights := {1: 3})).fit(X, y)
    weights[1] = 100
    save_model(model, tmp_path / "model.npz")
    assert_array_equal(load_model(tmp_path / "model.npz").intercept_, model.intercept_)
