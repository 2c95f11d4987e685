"""One page for an evaluation of any task, and honest counts of alarms."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.alarms.machines import plant
from tests.problems import waves
from tsdiscrim import WordDetector, WordRegressor, WordRidge, compare, evaluate

NASTY = "<script>alert('$x^$')</script>"


def faulty(seed, starts, length=40):
    x, y = plant(seed), np.zeros(4000, int)
    for start in starts:
        x.iloc[start : start + length, 0] += 30
        y[start : start + length] = 1
    return x, y


def judge(x, y):
    detector = WordDetector(background=0, random_state=0)
    return evaluate(detector, [plant(0)], None, test=([x], None if y is None else [y]))


def evaluations():
    classes, groups = np.arange(60) % 2, np.array([NASTY, "b", "c"]).repeat(20)
    X = waves(classes, noise=4)
    yield evaluate(WordRidge(8), X, np.array([NASTY, "calm"])[classes], groups=groups)
    yield evaluate(WordRegressor(n_views=8), X, X.mean(axis=1), groups=groups)
    yield compare(pd.DataFrame({"dataset": NASTY, "model": [NASTY, "b"], "rmse": [1.0, 2.0]}))


def test_a_page_needs_no_other_file_and_keeps_users_text_as_text(tmp_path):
    for found in evaluations():
        found.to_html(tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text("utf-8")
        assert "<script" not in page
        assert "&lt;script&gt;" in page
        assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}


def test_the_command_reports_on_any_task_and_replaces_no_other_page(run):
    x, y = faulty(1, [1000])
    plant(0).to_csv("normal.csv", index_label="time")
    x.assign(label=y).to_csv("faults.csv", index_label="time")
    options = "--model word-detector --background 0 --report r.html"
    run(f"evaluate --train normal.csv --test faults.csv {options}")
    assert "It found 1 of 1 faults" in Path("r.html").read_text("utf-8")
    for _ in range(2):  # also from saved results
        run("evaluate GunPoint --model word-ridge --out r.csv --report r.html --plot p.png")
        assert "commonest class gives 49.3%" in Path("r.html").read_text("utf-8")
    run("evaluate GunPoint ArrowHead --model word-ridge --model discriminative-vsm --report r.html")
    assert "2 models on 2 datasets" in Path("r.html").read_text("utf-8")
    Path("mine.html").write_text("<p>mine</p>")
    assert "is no report" in run("evaluate GunPoint --report mine.html", 1).err


def test_the_normal_stretches_of_one_endless_alarm_are_false_alarms():
    x, y = faulty(1, range(200, 4000, 240))
    x["flow"] += 50
    result = judge(x, y)
    assert (result.hits, result.misses, result.false_alarms) == (16, 0, 17)
    assert result.false_alarms_a_day == pytest.approx(17 / ((y == 0).sum() / 288))
    assert result.baseline.false_share == 1


def test_the_delay_is_that_of_the_report():
    x, y = faulty(1, [1000])
    assert (judge(x, y).delay, judge(x, y).false_alarms) == (0, 0)
    x.iloc[1000:1040, 0] = 65
    result = judge(x, y)
    assert result.delay == 15
    assert (result.hits, result.baseline.hits) == (1, 0)


@pytest.mark.parametrize("y", [None, np.zeros(4000, int)])
def test_a_log_without_faults_can_be_evaluated(y):
    result = judge(plant(1), y)
    assert (result.hits, result.misses, result.false_alarms) == (0, 0, 0)
    assert evaluate(WordDetector(random_state=0), [plant(0)], None).false_share < 0.01


def test_an_alarm_well_before_or_long_after_its_fault_is_false():
    x, y = faulty(1, [1000, 2000], length=700)
    y[1000:1100] = y[2100:2700] = 0
    result = judge(x, y)
    assert (result.hits, result.false_alarms) == (2, 2)
