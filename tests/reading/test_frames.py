import pytest
from hypothesis import given
from hypothesis import strategies as st

from tsdiscrim.reading.delimited.frames import read_frame, read_text_columns
from tsdiscrim.reading.delimited.grid import Grid
from tsdiscrim.reading.text_file import TextFile

CELLS = st.sampled_from(["", " ", "a", " a ", "NA", "007", "7", "é", "'=1+1", '"x,y"', '"x\ny"'])


def grid_of(path, text):
    path.write_text(text, "utf-8")
    return Grid.of_file(TextFile.read(path, "utf-8"))


@given(st.lists(st.lists(CELLS, max_size=3), max_size=6), st.sets(st.integers(0, 5), min_size=1))
def test_text_columns_match_those_cut_row_by_row(tmp_path, rows, columns):
    grid = grid_of(
        tmp_path / "a.csv", "".join(f"{','.join(['1', '2', *r])}\n" for r in [[], *rows])
    )
    found = read_text_columns(grid, list(columns))
    for column in columns:
        assert list(found[column]) == grid.text(column)
        assert list(found[column].categories) == list(dict.fromkeys(grid.text(column)))


@pytest.mark.parametrize("top", ["a,b,c", "a,a,a", ",,", "a,b", "a,b,c,d", "", "Title\na,b,c"])
def test_whatever_stands_above_the_rows_is_left_out(tmp_path, top):
    grid = grid_of(tmp_path / "a.csv", f"{top}\n1,2,3\n4,5,6\n").take(slice(-2, None))
    assert read_frame(grid).to_numpy().tolist() == [[1, 2, 3], [4, 5, 6]]
