"""Other libraries' estimators, in `evaluate` and in `benchmark`."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sktime.classification.feature_based import SummaryClassifier

from tests.problems import subjects, waves
from tsdiscrim import ViewBags, WordRegressor, WordRidge, benchmark, compare, evaluate
from tsdiscrim.evaluation.results import read_results

y = np.array(["a", "b"])[np.arange(60) % 2]
X = waves(np.arange(60) % 2 * 3) + (y == "b")[:, None]


@pytest.mark.parametrize(
    "peer",
    [
        RidgeClassifier(),
        make_pipeline(StandardScaler(), LogisticRegression()),
        make_pipeline(ViewBags(n_views=8, random_state=0), LogisticRegression()),
        make_pipeline(FunctionTransformer(np.sort), KNeighborsClassifier()),
        GridSearchCV(WordRidge(random_state=0), {"n_views": [4, 8]}, cv=2),
        SummaryClassifier(estimator=RandomForestClassifier(10), random_state=0),
    ],
)
def test_any_classifier_is_evaluated_and_left_alone(peer):
    result = evaluate(peer, X, y)
    assert result.accuracy > 0.9
    assert result.model == type(peer).__name__
    assert not hasattr(peer, "classes_") or not len(peer.classes_)


def test_a_peer_gets_the_figures_that_it_gives_itself(gunpoint):
    X_train, y_train, X_test, y_test = gunpoint
    for peer in (KNeighborsClassifier(4), RidgeClassifier()):
        expected = peer.fit(X_train[:, 0], y_train).score(X_test[:, 0], y_test)
        assert evaluate(peer, X_train, y_train, test=(X_test, y_test)).accuracy == expected
    result = evaluate(Ridge(), X_train, y_train, test=(X_test, y_test))
    assert result.r2 == pytest.approx(
        Ridge().fit(X_train[:, 0], y_train).score(X_test[:, 0], y_test)
    )
    assert np.isnan(result.coverage)


def test_a_search_gets_the_groups_that_its_splitter_needs():
    series, labels, groups = subjects()
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3]}, cv=GroupKFold(2))
    assert evaluate(search, series, labels, groups=groups).accuracy < 0.8


@pytest.mark.parametrize("wrong", [StandardScaler(), Ridge, "word-ridge"])
def test_what_is_no_classifier_and_no_regressor_is_refused(wrong):
    with pytest.raises(ValueError, match="The model must be"):
        evaluate(wrong, X, y)


def test_a_peer_that_fails_is_recorded_and_the_rest_go_on_and_resume(tmp_path):
    models = {"=ours": WordRidge(8), "flat": KNeighborsClassifier()}
    arguments = models, ["JapaneseVowels", "GunPoint"]
    with pytest.warns(UserWarning, match="2 of 8 runs failed.*one length"):
        first, again = (benchmark(*arguments, resamples=2, out=tmp_path / "r.csv") for _ in "ab")
    assert (first.error != "").tolist() == [0, 0, 1, 1, 0, 0, 0, 0]
    pd.testing.assert_frame_equal(first, again)
    assert len(read_results(tmp_path / "r.csv")) == 8
    assert "JapaneseVowels" in compare(tmp_path / "r.csv").left_out[0]


def test_other_parameters_and_functions_are_other_runs():
    models = {
        "a": make_pipeline(FunctionTransformer(lambda x: x + 1), DummyClassifier()),
        "b": make_pipeline(FunctionTransformer(lambda x: x + 2), DummyClassifier()),
        "c": make_pipeline(
            FunctionTransformer(lambda x: x + 1), DummyClassifier(strategy="uniform")
        ),
    }
    assert benchmark(models, {"mine": (X[:40], y[:40], X[40:], y[40:])}).parameters.is_unique


def write_archive(folder):
    """Two regression sets, in the layout of the TSER archive."""
    rng = np.random.default_rng(0)
    for name in ("Level", "Other"):
        (folder / name).mkdir(parents=True)
        for split in ("TRAIN", "TEST"):
            rows = [f"{','.join(map(str, x))}:{x.mean()}" for x in rng.normal(size=(30, 20))]
            header = [f"@problemName {name}", "@univariate true", "@targetlabel true", "@data"]
            (folder / name / f"{name}_{split}.ts").write_text("\n".join(header + rows))


def test_regressors_run_over_an_archive_into_a_file_of_version_1(run):
    write_archive(Path("archive"))
    shutil.copy(Path(__file__).with_name("results-version-1.csv"), "r.csv")
    old = read_results("r.csv")
    models = "--model word-regressor --model sklearn.linear_model:Ridge --set alpha=0.001"
    command = f"evaluate --all --data-dir archive {models} --resamples 2 --out r.csv --export t"
    assert run(command).out == run(command).out
    saved = read_results("r.csv")
    assert saved[: len(old)] == old
    assert len(saved) == len(old) + 8
    assert max(result.rmse for result in saved[len(old) :]) < 0.15
    assert pd.read_csv("t/sklearn-linear_model-Ridge_rmse.csv").shape == (2, 3)
    assert "mix classifiers and regressors" in run("compare r.csv", 1).err
    rows = benchmark({"ours": WordRegressor()}, ["Level"], data_dir="archive", resamples=2)
    assert rows.rmse.tolist() == [result.rmse for result in saved[len(old) :][:2]]


def test_the_command_takes_a_function_of_the_users_own(run):
    Path("my_own_models.py").write_text(
        "from sklearn.neighbors import KNeighborsClassifier\n"
        "def nearest():\n    return KNeighborsClassifier(1)\n"
    )
    assert "0.9133" in run("evaluate GunPoint --model my_own_models:nearest").out
    assert "Cannot make" in run("evaluate GunPoint --model my_own_models:other", 1).err
    assert (
        "different tasks" in run("evaluate GunPoint --model sax-vsm --model word-regressor", 1).err
    )


N_KEPT = 100


def keep_first(X):
    return X[:, :N_KEPT]


def test_an_edit_of_what_a_function_uses_is_run_again(tmp_path, monkeypatch):
    model = make_pipeline(FunctionTransformer(lambda X: keep_first(X)), KNeighborsClassifier(1))
    first = benchmark({"mine": model}, ["GunPoint"], out=tmp_path / "r.csv")
    monkeypatch.setitem(globals(), "N_KEPT", 3)
    assert (
        benchmark({"mine": model}, ["GunPoint"], out=tmp_path / "r.csv").accuracy[0]
        < first.accuracy[0]
    )


def test_settings_that_were_resumed_last_are_the_ones_compared(tmp_path):
    for k in (1, 15, 1):
        models = {"near": KNeighborsClassifier(k), "chance": DummyClassifier()}
        rows = benchmark(models, ["GunPoint"], out=tmp_path / "r.csv")
    assert compare(tmp_path / "r.csv").table.loc["near", "mean"] == rows.accuracy[0] > 0.9
