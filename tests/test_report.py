import re

import pytest

from tests.test_package import ROOT, run_python


def tables_in(page):
    """Each table's cells, by its name, its row's first cell and their heading."""
    cells = {}
    for name, text in re.findall(r"<!-- table: (\w+) -->\n(.*?)\n<!-- end", page, re.DOTALL):
        header, _, *rows = ([cell.strip() for cell in line.split("|")] for line in text.split("\n"))
        for row in rows:
            for heading, cell in zip(header, row, strict=True):
                cells.setdefault((name, row[1], heading), []).append(cell)
    return cells


def needs_no_published_results(table, row, heading):
    is_ranked = heading in ("rank", "p (Holm)") and table in (
        "regular",
        "multichannel",
        "irregular",
        "quick",
    )
    return "(published)" not in row and not is_ranked


@pytest.mark.slow
def test_the_tables_in_the_docs_are_those_of_the_committed_results(tmp_path):
    run_python("benchmarks/report.py", "--out", str(tmp_path))
    for page in ("README.md", "docs/benchmarks.md"):
        committed, rebuilt = (
            tables_in((root / page).read_text("utf-8")) for root in (ROOT, tmp_path)
        )
        committed, rebuilt = (
            {key: cells for key, cells in own.items() if needs_no_published_results(*key)}
            for own in (committed, rebuilt)
        )
        assert committed == rebuilt != {}
    links = re.findall(r"\]\((figures/.*?)\)", (ROOT / "docs/benchmarks.md").read_text("utf-8"))
    assert all((tmp_path / "docs" / link).exists() for link in links)


def test_the_readme_repeats_the_peers_accuracies_of_the_benchmarks():
    readme, page = (
        tables_in((ROOT / name).read_text("utf-8")) for name in ("README.md", "docs/benchmarks.md")
    )
    peers = [key for key in readme if "(published)" in key[1] and "UCR" in key[2]]
    assert len(peers) == 3
    for key in peers:
        assert float(*readme[key]) == pytest.approx(
            float(*page["regular", key[1], "accuracy"]), abs=6e-4
        )
