import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks import ranking
from tests.test_package import run_python


def test_holms_correction_steps_down():
    assert_allclose(ranking.holm([0.01, 0.04, 0.03, 0.005]), [0.03, 0.06, 0.06, 0.02])


def test_a_league_counts_wins_and_shares_tied_ranks():
    table = ranking.league(pd.DataFrame({"a": [0.9, 0.5, 0.1 + 0.2], "b": [0.8, 0.4, 0.3]}), "a")
    assert table["rank"].tolist() == [1.17, 1.83]
    assert table.loc["b", "a wins/ties/loses"] == "2/1/0"


@pytest.mark.slow
def test_the_report_regenerates(tmp_path):
    run_python("benchmarks/report.py", "--out", str(tmp_path))
    page = (tmp_path / "benchmarks.md").read_text("utf-8")
    assert "-->\n<!-- end" not in page
    assert all(
        (tmp_path / link.partition(")")[0]).exists()
        for link in page.split("](")[1:]
        if link.startswith("figures")
    )
