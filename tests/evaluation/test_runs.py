import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from tests.problems import planted
from tsdiscrim import Recordings, WordRidge
from tsdiscrim.data.targets import Kind, Targets
from tsdiscrim.evaluation.results import ResultsFile, export_tables, read_results
from tsdiscrim.evaluation.runs import Run, execute, load_archive_splits, run_all
from tsdiscrim.evaluation.specs import specify
from tsdiscrim.judging.splits import Splits
from tsdiscrim.tasks.table import CLASSES

X, y = planted(50, n_classes=3)
X = (X + np.random.default_rng(0).normal(scale=2, size=X.shape))[:, None]
DATASET = Splits(Recordings(X), Targets(Kind.LABELS, y, np.unique(y)), n_train=19)


def runs(n_resamples, n_views=8):
    (spec,) = specify(["word-ridge"], {"n_views": n_views})
    return [Run(spec, resample, seed=resample) for resample in range(n_resamples)]


def n_computed(path, runs, dataset=DATASET, name="=planted"):
    outcomes = run_all({name: lambda: dataset}, runs, ResultsFile(path))
    return sum(outcome.evaluation is not None for outcome in outcomes)


def test_figures_match_scikit_learns():
    result = execute("a", DATASET, runs(1)[0]).result
    model = WordRidge(8, random_state=0).fit(X[:19], y[:19])
    predicted = model.predict(X[19:])
    assert result.accuracy == metrics.accuracy_score(y[19:], predicted) < 1
    assert result.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(y[19:], predicted)
    )
    assert result.log_loss == pytest.approx(metrics.log_loss(y[19:], model.predict_proba(X[19:])))


def test_resample_0_is_the_given_split_and_the_others_keep_its_class_sizes():
    assert DATASET.draw(0)[0][0].tolist() == list(range(19))
    ((train, test),) = DATASET.draw(1)
    assert sorted([*train, *test]) == list(range(50))
    assert max(train) > 18
    assert np.bincount(y[train]).tolist() == np.bincount(y[:19]).tolist()


def test_folds_test_each_series_once():
    splits = replace(DATASET, n_train=None).draw(0)
    assert sorted(row for _, test in splits for row in test) == list(range(50))
    assert all(sorted([*train, *test]) == list(range(50)) for train, test in splits)


@pytest.mark.parametrize("lost_bytes", [1, 2, 3, 60])
def test_a_killed_run_resumes_with_nothing_lost_or_repeated(tmp_path, lost_bytes):
    path = tmp_path / "results.csv"
    assert n_computed(path, runs(2)) == 2
    first = read_results(path)[0]
    path.write_bytes(path.read_bytes()[:-lost_bytes])
    assert n_computed(path, runs(3)) == (1 if lost_bytes == 1 else 2)
    assert [result.resample for result in read_results(path)] == [0, 1, 2]
    assert read_results(path)[0] == first
    assert n_computed(path, runs(3)) == 0


def test_other_data_or_parameters_are_other_runs(tmp_path):
    path = tmp_path / "results.csv"
    assert n_computed(path, runs(1)) == n_computed(path, runs(1, n_views=9)) == 1
    assert n_computed(path, runs(1), replace(DATASET, X=DATASET.X + 1)) == 1
    assert len(read_results(path)) == 3


def test_a_failure_is_recorded_and_later_replaced(tmp_path):
    def fail():
        raise OSError("disk\non fire")

    path = tmp_path / "results.csv"
    list(
        run_all(
            {"=planted": fail, "other": lambda: DATASET},
            runs(1),
            ResultsFile(path),
        )
    )
    assert [result.error for result in read_results(path)] == ["disk on fire", ""]
    assert n_computed(path, runs(1)) == 1
    assert [result.error for result in read_results(path)] == ["", ""]


@pytest.mark.parametrize("text", ["a,b\n1,2\n", "precious"])
def test_a_foreign_file_is_left_alone(tmp_path, text):
    (path := tmp_path / "notes.csv").write_text(text)
    with pytest.raises(ValueError, match="not a results file"):
        ResultsFile(path)
    assert path.read_text() == text


def test_version_1_results_open_and_export(tmp_path):
    results = read_results(Path(__file__).parent / "results-version-1.csv")
    export_tables(results, tmp_path)
    accuracies = ",".join(str(result.accuracy) for result in results[:2])
    assert (
        tmp_path / "sax-vsm_accuracy.csv"
    ).read_text() == f"Resamples:,0,1\nUnitTest,{accuracies}\n"


def test_version_1_results_are_kept_and_run_again(tmp_path):
    path = tmp_path / "results.csv"
    path.write_bytes((Path(__file__).parent / "results-version-1.csv").read_bytes())
    run = Run(specify(["sax-vsm"], {})[0], resample=0, seed=0)
    old, splits = read_results(path), load_archive_splits("UnitTest", None, CLASSES)
    assert [n_computed(path, [run], splits, "UnitTest") for _ in range(2)] == [1, 0]
    *kept, new = read_results(path)
    assert kept == old
    assert new.key in {result.key for result in old}


@pytest.mark.parametrize(
    "saving",
    [
        {"sep": ";", "decimal": ","},
        {"quoting": csv.QUOTE_ALL},
        {"sep": "\t", "encoding": "utf-8-sig"},
    ],
)
def test_a_file_that_a_spreadsheet_saved_again_is_resumed(tmp_path, saving):
    n_computed(path := tmp_path / "results.csv", runs(2))
    before = read_results(path)
    pd.read_csv(path).assign(mine="x").to_csv(path, index=False, **saving)
    assert n_computed(path, runs(3)) == 1
    assert [(r.key, r.accuracy) for r in read_results(path)[:2]] == [
        (r.key, pytest.approx(r.accuracy)) for r in before
    ]
    assert n_computed(path, runs(3)) == 0


def test_a_row_without_its_accuracy_is_run_again(tmp_path):
    n_computed(path := tmp_path / "results.csv", runs(2))
    pd.read_csv(path).assign(accuracy=[None, 0.5]).to_csv(path, index=False)
    assert n_computed(path, runs(2)) == 1
    assert [(r.resample, r.is_finished) for r in read_results(path)] == [(1, True), (0, True)]


@pytest.mark.parametrize("note", [",looks odd", "\nlooks odd", "\n# on Monday, looks odd\n"])
def test_a_note_on_the_last_line_is_kept(tmp_path, note):
    n_computed(path := tmp_path / "results.csv", runs(1))
    path.write_text(path.read_text().rstrip() + note)
    assert n_computed(path, runs(2)) == 1
    assert note in path.read_text()
    assert len(read_results(path)) == 2
