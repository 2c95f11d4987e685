"""Ranks and tests, on like with like."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import rankdata, wilcoxon

from tsdiscrim import compare
from tsdiscrim.evaluation import ranking


def as_rows(scores, figure="accuracy", **more):
    table = pd.DataFrame(scores).rename(index="d{}".format).rename_axis("dataset")
    return table.reset_index().melt("dataset", var_name="model", value_name=figure).assign(**more)


HAND_WORKED = {
    "c": [0.50, 0.51, 0.52, 0.53, 0.54, 0.55, 0.99],
    "a": [0.91, 0.93, 0.95, 0.97, 0.99, 0.85, 0.98],
    "b": [0.90, 0.91, 0.92, 0.93, 0.94, 0.79, 0.91],
}


def test_a_hand_worked_table():
    """Of 128 signings, a beats b in all; c's one win is the smallest gap to a, and to b."""
    found = compare(as_rows(HAND_WORKED))
    assert found.table.index.tolist() == ["a", "b", "c"]
    assert_allclose(found.table["rank"], [8 / 7, 15 / 7, 19 / 7])
    assert found.table.wins.tolist() == [6, 0, 1]
    assert found.record("a", "c") == "6/0/1"
    assert_allclose(found.p_values.loc["a"], [1, 3 * 2 / 128, 2 * 4 / 128])
    assert found.p_values.loc["c", "b"] == pytest.approx(2 * 4 / 128)
    assert ranking.find_cliques(found.p_values) == [(1, 2)]
    assert compare(as_rows(HAND_WORKED, "rmse")).table.index.tolist() == ["c", "b", "a"]


def test_holms_correction_steps_down():
    assert_allclose(ranking.holm([0.01, 0.04, 0.03, 0.005]), [0.03, 0.06, 0.06, 0.02])


@given(st.integers(0, 1000), st.integers(2, 9))
def test_ranks_and_tests_agree_with_scipys(seed, n_datasets):
    counts = np.random.default_rng(seed).integers(20, 30, (n_datasets, 2))
    found = compare(as_rows(counts / 30))
    assert_allclose(found.table["rank"][[0, 1]].loc[[0, 1]], rankdata(-counts, axis=1).mean(axis=0))
    gaps = counts[:, 0] - counts[:, 1]
    assert found.p_values.loc[0, 1] == pytest.approx(wilcoxon(gaps).pvalue if gaps.any() else 1)


def test_only_what_all_models_have_is_compared_and_the_rest_is_named():
    rows = pd.concat(
        as_rows(HAND_WORKED, resample=n, seed=n, parameters="", data_hash="h") for n in (0, 1)
    )
    rows = rows.reset_index(drop=True)
    rows.loc[(rows.dataset == "d0") & (rows.model == "a"), "accuracy"] = np.nan
    rows.loc[(rows.dataset == "d1") & (rows.model == "b"), "data_hash"] = "other"
    rows.loc[(rows.dataset == "d2") & (rows["resample"] == 1), "accuracy"] = [np.nan, 0, 0]
    earlier = rows[rows.model == "c"].assign(parameters="old", accuracy=1.0)
    found = compare([earlier, rows, rows[:1].assign(model="broken", accuracy=np.nan)])
    assert_allclose(found.scores[["c", "a", "b"]], pd.DataFrame(HAND_WORKED)[2:])
    for words in ("'d0'", "'d1'", "'d2' (resample 1)", "14 runs of 'c'", "'broken'"):
        assert words in str(found)


def test_published_tables_are_met_on_the_archives_split_alone(run):
    Path("published").mkdir()
    Path("published/HC2_accuracy.csv").write_text("Resamples:,0,1\nGunPoint,1,0\nArrowHead,1,0\n")
    Path("published/Far_accuracy.csv").write_text("Resamples:,0\nElsewhere,1\n")
    models = "--model sklearn.dummy:DummyClassifier --model word-ridge --set n_views=8"
    run(f"evaluate GunPoint ArrowHead ItalyPowerDemand {models} --resamples 2 --out r.csv")
    found = compare("r.csv", published="published")
    assert found.table.loc["HC2 (published)", "mean"] == 1
    assert found.n_resamples.tolist() == [1, 1]
    out = run("compare r.csv --published published --plot ranks.png --report r.html").out
    assert out.strip() == str(found)
    assert all(words in out for words in ("All resamples but 0", "'ItalyPowerDemand'", "'Far"))
    run("compare r.csv --plot pair.svg --scatter word-ridge sklearn.dummy:DummyClassifier")
    assert all(Path(name).stat().st_size for name in ("ranks.png", "pair.svg", "r.html"))
    assert "none of" in run("compare r.csv --plot p.png --scatter word-ridge x", 1).err
