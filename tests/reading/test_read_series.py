import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tsdiscrim import read_series
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.series_file import read_file

INPUTS = Path(__file__).parent / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text("utf-8"))
ROWS = [[0.5, -1.25, 2.0, 4.0], [1.5, 2.25, -3.0, 1.0]]
LONG = {"id_column": "id", "time_column": "t", "label_column": "label"}
pytestmark = pytest.mark.filterwarnings("ignore:Line|These labels|Time steps")


@pytest.fixture
def read(tmp_path):
    def read(text, name="data.csv", **options):
        (tmp_path / name).write_text(text, "utf-8")
        return read_series(tmp_path / name, **options)

    return read


def assert_series_equal(found, expected):
    for series, values in zip(found, expected, strict=True):
        assert_array_equal(
            series.to_numpy(), np.atleast_2d(np.array(values, dtype=float)), strict=True
        )


@pytest.mark.parametrize("name", EXPECTED)
def test_the_sample_files(name):
    expected = EXPECTED[name]
    if name == "numeric_target.ts":  # it was refused until there was a regressor
        assert read_series(INPUTS / name)[1].dtype == float
    elif "error" in expected:
        with pytest.raises(ValueError, match=name) as caught:
            read_series(INPUTS / name)
        assert all(word in str(caught.value) for word in expected["error"])
    else:
        X, y = read_series(INPUTS / name, **expected.get("options", {}))
        assert_series_equal(X, expected["X"])
        assert isinstance(X.to_numpy(), np.ndarray) == (
            len({len(x[0]) for x in expected["X"]}) == 1
        )
        assert (None if y is None else y.tolist()) == expected["y"]


@pytest.mark.parametrize(
    "text",
    [
        "a, 0.5, -1.25, 2, 4\nb, 1.5, 2.25, -3, 1",
        "a,0.5,-1.25,2,4,\nb,1.5,2.25,-3,1,\n,,,,,\n",
        "a\t0,5\t-1,25\t2\t4\nb\t1,5\t2,25\t-3\t1\n",
        '"a","0,5","-1,25","2","4"\n"b","1,5","2,25","-3","1"\n',
        "sep=;\nY;t1;t2;t3;t4\na;0.5;-1.25;2;4\nb;1.5;2.25;−3;1\n",
        "Trial 3, left wrist,,,\nExported,2024,,,\n\n"
        "t1,t2,TARGET,t3,t4\n.5,-1.25,a,2,4\n1.5,2.25,b,-3,1",
        "Trial 3\na 0.5 -1.25 2 4\nb  1.5  2.25  -3  1\n",
        ",0,1,2,3,label\n0,0.5,-1.25,2,4,a\n1,1.5,2.25,-3,1,b\n",
        '"label" "V1" "V2" "V3" "V4"\n"1" "a" 0.5 -1.25 2 4\n"2" "b" 1.5 2.25 -3 1\n',
        "0,1,2,3,4\na,0.5,-1.25,2,4\nb,1.5,2.25,-3,1\n",
        "label,0,1,10,2\na,0.5,-1.25,2,4\nb,1.5,2.25,-3,1\n",
        "activity,0,1,2,3\na,0.5,-1.25,2,4\nb,1.5,2.25,-3,1\n",
        "# label,t1,t2,t3,t4\na,0.5,-1.25,2,4\nb,1.5,2.25,-3,1\n",
    ],
)
def test_tables_as_people_save_them(read, text):
    X, y = read(text)
    assert_series_equal(X, ROWS)
    assert y.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["target", "nontarget"], ["target", "nontarget"]),
        (["-1", "+2.0"], [-1, 2]),
        (["01", "2"], ["01", "2"]),
        (["NA", "nan"], ["NA", "nan"]),
        (["'=1+1", "'plain"], ["=1+1", "'plain"]),
        (["9007199254740993", "1e1"], [9007199254740993, 10]),
    ],
)
def test_labels_keep_their_meaning(read, labels, expected):
    X, y = read(
        "".join(f"{c},{','.join(map(str, r))}\n" for c, r in zip(labels, ROWS, strict=True))
    )
    assert_series_equal(X, ROWS)
    assert y.tolist() == expected


@pytest.mark.parametrize("twin", ["walk", "Walk."])
def test_labels_that_are_nearly_alike_get_a_question(read, twin):
    text = f"Walk,1,5,2\n{twin},2,0,1\n"
    with pytest.raises(ValueError, match=f"'Walk' and '{twin}'.*--rename-label {twin}=Walk"):
        read(text)
    assert read(text, rename_labels={twin: "Walk"})[1].tolist() == ["Walk", "Walk"]
    assert read(text, rename_labels={twin: twin})[1].tolist() == ["Walk", twin]


@pytest.mark.parametrize("length", [4, 12])
def test_a_first_row_in_even_steps_gets_a_question(read, length):
    steps = 850 + np.arange(length) / 2
    text = f"species,{','.join(map(str, steps))}\na,{','.join(map(str, np.sin(steps)))}"
    with pytest.raises(ValueError, match=r"line 1 .*--header, or --no-header"):
        read(text)


def test_an_odd_heading_among_the_samples_gets_a_question(read):
    with pytest.raises(ValueError, match=r"'age' is not numbered.*--ignore-column age"):
        read("label,age,t1,t2,t3\na,1,5,2,0\n")


def test_ids_and_files_without_labels(read):
    X, y, ids = read("ID,t1,t2\n007,1.5,2\nx,3.5,4\n", labelled=False, return_ids=True)
    assert (X.tolist(), y, ids.tolist()) == ([[[1.5, 2]], [[3.5, 4]]], None, ["007", "x"])


@pytest.mark.parametrize("n_rows", [3, 70])
@pytest.mark.parametrize("cell", ["1.5", "1_0", "inf", "True", "1e999", "x"])
def test_a_bad_cell_is_named_in_short_and_long_files(read, n_rows, cell):
    with pytest.raises(ValueError, match=f"line {n_rows + 1}, column 2: '{cell}'"):
        read("a;0,5;1,5;0,25\n" * n_rows + f"b;0,5;{cell};2,5\n")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("0.5,1.5,0.2\n0.7,2.5,0.1\n", {}, "measurements.*label_column.*labelled=False"),
        ("t1,t2,t3\n1,5,2\n2,0,1\n", {}, "like a sample"),
        ("a\t1,250\t2,500\nb\t3,750\t900\n", {}, "decimals or for thousands"),
        ("a,1,5,2\n,2,0,1\n", {}, "line 2 has no label"),
        ("a,1,5,2\nb,2,0,1\nEnd of report\n", {}, "line 3 holds no samples"),
        ("label,t1,t2\na,1,5\nb,0,5,1,5\n", {}, "line 3 has more cells"),
        ("label,class,t1\na,b,1\n", {}, "columns 0 and 1"),
        ("a,1,5,2,0\nb,2,0,1,4\na,3,3,4,1\nTotal,6,8,7,5\n", {}, "line 4 is the total"),
        ("label,t1,t2\n", {}, "no series"),
        ('a,1,5,2\n"b,2,0,1\nc,2,0,1\n', {}, "line 2: a quotation mark"),
        ('a,1,5,2\n"b,2,0,1', {}, "line 2: a quotation mark"),
        ("label,t1,t2\na,1,5\n", {"label_column": "kind"}, "no column is headed 'kind'"),
        ((INPUTS / "long.csv").read_text(), {}, "time_column"),
        ("".join(f"{i // 6},{i % 6},{i * i % 7}.5,1\n" for i in range(12)), {}, "time_column"),
        ("id,t,v,label\n1,0,5,a\n1,0,6,a\n", LONG, "line 3: the time '0' occurs twice"),
        ("id,t,v,label\n1,01/02/2024,5,a\n1,02/01/2024,6,a\n", LONG, "day or the month"),
        ("id,t,v,label\n1,0,5,a\n1,noon,6,a\n", LONG, "line 3: cannot read 'noon'"),
        ("@classLabel true a\n@data\n1,2:3,4:a\n1,2:a\n", {}, "line 4 has 1 channels"),
        ("@relation r\n@attribute s string\n@data\nx\n", {}, "string attributes"),
        ("@relation r\n@attribute v numeric\n@attribute c {ä}\n@data\n1,ä\n", {}, "non-ASCII"),
        ("@relation r\n@attribute v numeric\n@data\n1,2\n", {}, "line 4 has more values"),
    ],
)
def test_doubtful_files_get_a_message(read, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    "times",
    [
        ("9", "10", "11"),
        ("2024-01-31 23:59", "2024-02-01T00:00:00", "2024-02-01 00:01"),
        ("31.01.2024", "01.02.2024", "02.02.2024"),
        ("1/31/24", "2/1/24", "2/2/24"),
        ("9:59:59", "10:00:00", "10:00:01"),
    ],
)
def test_long_tables_are_put_in_order_of_time(read, times):
    rows = "".join(f"s,{times[index]},{index},{-index},a\n" for index in (2, 0, 1))
    X, _ = read(f"Id,T,x,y,Label\n{rows}", **LONG)
    assert X.tolist() == [[[0, 1, 2], [0, -1, -2]]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (",2,5,b", "line 6 has no id in column 'id'"),
        ("r, ,5,b", "line 6 has no time in column 't'"),
        ("r,soon,5,b", "line 6: cannot read 'soon' as a time"),
        ("r,1.0,5,b", "line 6: the time '1.0' occurs twice"),
    ],
)
def test_a_bad_row_of_a_long_table_is_named(read, row, message):
    with pytest.raises(ValueError, match=message):
        read(f"id,t,x,label\ns,0,1,a\ns,1,2,a\nr,0,3,b\nr,1,4,b\n{row}\n", **LONG)


@pytest.mark.parametrize(
    ("row", "message", "last"),
    [
        ("r,2,5", "line 6 has no label in column 'label'", None),
        (" r ,2,5,a", "line 6: series 'r' is labelled both 'b' and 'a'", "a"),
    ],
)
def test_a_label_that_changes_is_named_and_kept_for_each_step(read, tmp_path, row, message, last):
    _, y = read(f"id,t,x,label\ns,0,1,a\ns,1,2,a\nr,0,3,b\nr,1,4,b\n{row}\n", **LONG)
    assert read_file(tmp_path / "data.csv", FileOptions(**LONG)).first_change == message
    assert [steps.tolist() for steps in y] == [["a", "a"], ["b", "b", last]]


def test_another_encoding_can_be_named(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("Öffnen;1;5;2\n", "cp1252")
    with pytest.raises(ValueError, match="--encoding"):
        read_series(path)
    assert read_series(path, encoding="cp1252")[1].tolist() == ["Öffnen"]


def test_undecodable_text_is_quoted(tmp_path):
    (tmp_path / "data.csv").write_bytes(b"a,1,5,2\n" * 40_000 + b"T\xfcr,2,0,1\n")
    with pytest.raises(ValueError, match=r"not utf-8 text.*T\\xfcr,2,0,1"):
        read_series(tmp_path / "data.csv")


@given(
    marks=st.sampled_from([("\t", "."), (",", "."), (";", ","), ("  ", ".")]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quirks=st.sets(st.sampled_from(["title", "header", "quotes", "gap", "ending", "label last"])),
)
def test_a_long_file_reads_the_same_however_it_is_saved(tmp_path, marks, newline, encoding, quirks):
    (separator, decimal), X = marks, np.random.default_rng(0).normal(size=(60, 5)).round(4)
    X[7, 2], y = np.nan, ["Tür", "b", "c"] * 20
    rows = [[label, *map(str, x)] for label, x in zip(y, X, strict=True)]
    rows[:0] = [["label", "t1", "t2", "t3", "t4", "t5"]] * ("header" in quirks)
    rows[3][0] = f'"{rows[3][0]}"' if "quotes" in quirks else rows[3][0]
    rows = [[*row[1:], row[0]] if "label last" in quirks else row for row in rows]
    lines = [separator.join(row).replace(".", decimal) for row in rows]
    lines[30:30] = [separator * 9, ""] * ("gap" in quirks)
    lines = ["Trial", ""] * ("title" in quirks) + lines + ["", ""] * ("ending" in quirks)
    (tmp_path / "data.gz").write_text("\n".join(lines), encoding, newline=newline)
    found, labels = read_series(tmp_path / "data.gz", encoding=encoding)
    assert_array_equal(found[:, 0], X)
    assert found.flags.writeable
    assert labels.tolist() == y


def test_a_line_break_in_quotes_stays_in_its_label_and_counts_as_a_line(read):
    rows = '"left\nwrist",1,5,2\n' + "b,2,0,1\n" * 60
    assert read(rows)[1][0] == "left\nwrist"
    with pytest.raises(ValueError, match="line 63, column 2: 'x'"):
        read(rows + "b,2,x,1\n")


def write_wide(path, X, y):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",")
        writer.writerow(["label", *range(max(x.shape[1] for x in X))])
        writer.writerows([label, *x[0].tolist()] for x, label in zip(X, y, strict=True))


def write_long(path, X, y):
    frames = [
        pd.DataFrame(x.T).assign(t=range(x.shape[1]), id=n, label=y[n]) for n, x in enumerate(X)
    ]
    pd.concat(frames).to_csv(path, index=False, sep=";", decimal=",")


def write_ts(path, X, y):
    rows = (":".join(",".join(map(repr, channel)) for channel in x.tolist()) for x in X)
    body = "\n".join(f"{row}:{label}" for row, label in zip(rows, y, strict=True))
    path.write_text(
        f"@classLabel true {' '.join(set(y))}\n@data\n{body.replace('nan', '?')}", "utf-8"
    )


def write_arff(path, X, y):
    width = max(x.shape[1] for x in X)
    lines = ["@relation r", "@attribute series relational"]
    lines += [f"@attribute t{step} numeric" for step in range(width)]
    lines += ["@end series", f"@attribute kind {{{','.join(set(y))}}}", "@data"]
    for x, label in zip(X, y, strict=True):
        padded = np.pad(x, ((0, 0), (0, width - x.shape[1])), constant_values=np.nan).tolist()
        channels = "\\n".join(",".join(map(repr, row)).replace("nan", "?") for row in padded)
        lines.append(f"'{channels}',{label}")
    path.write_text("\n".join(lines))


@st.composite
def panels(draw, n_channels):
    finite = st.floats(-1e100, 1e100)
    X = []
    for length in draw(st.lists(st.integers(2, 6), min_size=1, max_size=4)):
        inner = st.lists(finite | st.just(np.nan), min_size=length - 1, max_size=length - 1)
        X.append(np.array([[*draw(inner), draw(finite)] for _ in range(n_channels)]))
    X *= draw(st.sampled_from([1, 60]))  # both sides of the size at which pandas takes over
    labels = draw(st.lists(st.sampled_from(["Walk", "NA", "007", "x"]), min_size=4, max_size=4))
    return X, [labels[number % 4] for number in range(len(X))]


@pytest.mark.parametrize(
    ("name", "write", "n_channels", "options"),
    [
        ("wide.csv", write_wide, 1, {}),
        ("wide.tsv", write_wide, 1, {}),
        ("long.csv", write_long, 2, LONG),
        ("data.ts", write_ts, 2, {}),
        ("data.arff", write_arff, 2, {}),
    ],
)
@given(data=st.data())
def test_any_panel_reads_back_equal(tmp_path, name, write, n_channels, options, data):
    X, y = data.draw(panels(n_channels))
    write(tmp_path / name, X, y)
    found, labels = read_series(tmp_path / name, **options)
    for series, expected in zip(found, X, strict=True):
        assert series.shape == expected.shape
        assert_array_equal(series, expected)
    assert labels.tolist() == y


@pytest.mark.parametrize("name", EXPECTED)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused_cleanly(tmp_path, name, data):
    content = bytearray((INPUTS / name).read_bytes())
    scraps = st.binary(max_size=2) | st.text(",;:\t\n\"'@(){}?e-.9 ", max_size=4).map(str.encode)
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(content)))
        content[start : start + data.draw(st.sampled_from([0, 1, 5, 999]))] = data.draw(scraps)
    (tmp_path / name).write_bytes(content)
    try:
        X, y = read_series(tmp_path / name, **EXPECTED[name].get("options", {}))
    except ValueError as error:
        assert name in str(error)  # noqa: PT017
    else:
        assert y is None or len(y) == len(X)
        assert not any(np.isinf(x).any() for x in X)
