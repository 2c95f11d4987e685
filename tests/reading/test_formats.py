"""Binary formats, packed text, label files and folders."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import io

from tsdiscrim import read_series

X = np.random.default_rng(0).normal(size=(4, 2, 9)).round(6)
LABELS = ["NA", "007", "=a b", "NA"]
WIDE = pd.DataFrame(X[:, 0]).add_prefix("t").assign(label=LABELS)
LONG = pd.concat(
    pd.DataFrame(
        {
            "id": n,
            "time": pd.date_range("2024", periods=9, freq="s"),
            "label": LABELS[n],
            "ax": x[0],
            "ay": x[1],
        }
    )
    for n, x in enumerate(X)
)
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(frame, name):
    if name.endswith("xlsx"):  # text that begins with = would be written as a formula
        frame = frame.replace("=a b", "'=a b")
    writers = {".xlsx": frame.to_excel, ".parquet": frame.to_parquet}
    writers.get(Path(name).suffix, frame.to_csv)(name, index=False)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.parquet", "a.xlsx"])
def test_tables_follow_the_rules_of_csv(name):
    for frame, options, expected in (
        (WIDE, {}, X[:, :1]),
        (LONG[::-1], {"time_column": "time"}, X[::-1]),
    ):
        write(frame, name)
        found, y = read_series(name, **options)
        assert_array_equal(found, expected)
        assert y.tolist() == list(frame.label.iloc[:: len(frame) // 4])
    assert found.channels == ["ax", "ay"]
    write(WIDE.assign(notes="ok"), name)
    with pytest.raises(ValueError, match="column 'notes' holds text"):
        read_series(name)


def test_packed_text_keeps_its_format_and_its_limit(monkeypatch):
    Path("a.ts.gz").write_bytes(gzip.compress(b"1,2:3,4:a\n" * 1000))
    assert read_series("a.ts.gz")[0].shape == (1000, 2, 2)
    Path("cut.gz").write_bytes(Path("a.ts.gz").read_bytes()[:-12])
    with pytest.raises(ValueError, match=r"damaged \.gz"):
        read_series("cut.gz")
    monkeypatch.setattr("tsdiscrim.reading.text_file.MAX_FILE_BYTES", 5000)
    with pytest.raises(ValueError, match="unpacked size"):
        read_series("a.ts.gz")


def test_an_array_is_mapped_and_labelled_from_another_file():
    np.save("X.npy", X)
    np.save("y.npy", [2.0, 1.0, 2.0, 1.0])
    found, y = read_series("X.npy", label_file="y.npy")
    assert isinstance(found.to_numpy(), np.memmap)
    assert (found.tolist(), y.tolist()) == (X.tolist(), [2, 1, 2, 1])


@pytest.mark.parametrize(
    "text", ["a\nb c\na\nb c", 'Label\r\na\r\n\r\n"b c"\r\na \r\nb c\r\n', "a,b c,a,b c\n"]
)
def test_a_label_file_as_people_save_it(text):
    np.save("X.npy", X)
    Path("y.txt").write_text(text)
    assert read_series("X.npy", label_file="y.txt")[1].tolist() == ["a", "b c"] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [("a\nb\n", "2 labels, but there are 4"), ("1,a\n2,b\n", "line 1 has several")],
)
def test_a_label_file_that_does_not_fit_is_named(text, message):
    np.save("X.npy", X)
    Path("y.txt").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_series("X.npy", label_file="y.txt")


@pytest.mark.parametrize(
    ("name", "save"), [("a.npz", lambda p, a: np.savez(p, **a)), ("a.mat", io.savemat)]
)
def test_arrays_are_found_by_name(name, save):
    save(name, {"X": X, "y": np.array(LABELS), "who": [1, 1, 2, 2]})
    found, y, groups = read_series(name, group_column="who", return_groups=True)
    assert (found.tolist(), y.tolist(), groups.tolist()) == (X.tolist(), LABELS, [1, 1, 2, 2])
    save(name, {"drive": X[:, 0], "fan": X[0, 0], "kind": [1, 2, 1, 2]})
    with pytest.raises(ValueError, match=r"arrays 'drive', 'fan', 'kind'.*--array"):
        read_series(name)
    assert read_series(name, array="drive", label_column="kind")[1].tolist() == [1, 2, 1, 2]
    assert_array_equal(read_series(name, array="fan")[0], X[:1, :1])


def test_several_sheets_are_listed():
    with pd.ExcelWriter("a.xlsx") as book:
        for sheet, rows in (("Monday", 2), ("Tuesday", 1)):
            WIDE[:rows].to_excel(book, sheet_name=sheet, index=False)
    with pytest.raises(ValueError, match=r"sheets 'Monday', 'Tuesday'.*--sheet"):
        read_series("a.xlsx")
    assert len(read_series("a.xlsx", sheet="monday")[0]) == 2


@pytest.mark.parametrize(("name", "save"), [("a.npy", np.save), ("a.npz", np.savez)])
def test_nothing_is_unpickled(name, save):
    save(name, np.array([{}, {}]))
    with pytest.raises(ValueError, match=f"{name}: it cannot be read"):
        read_series(name)


def test_limits_hold_for_unpacked_sizes(monkeypatch):
    np.savez_compressed("a.npz", X=np.zeros((100, 100)))
    io.savemat("a.mat", {"X": np.zeros((100, 100))}, do_compression=True)
    write(WIDE, "a.xlsx")
    write(WIDE, "a.parquet")
    monkeypatch.setattr("tsdiscrim.support.checks.MAX_FILE_BYTES", 5000)
    monkeypatch.setattr("tsdiscrim.reading.formats.MAX_FILE_CELLS", 30)
    monkeypatch.setattr("tsdiscrim.reading.formats.MAX_SHEET_BYTES", 5000)
    for name in ("a.npz", "a.mat", "a.xlsx", "a.parquet"):
        with pytest.raises(ValueError, match="beyond the limit"):
            read_series(name)


@pytest.mark.parametrize(
    ("kind", "scale", "middle"), [("f4", 1, 0), ("i2", 2**15, 0), ("u1", 128, 128)]
)
def test_sound_has_one_scale_whatever_its_bits(kind, scale, middle):
    io.wavfile.write("a.wav", 8000, (X[0].T / 4 * scale + middle).astype(kind))
    assert_allclose(read_series("a.wav")[0], X[:1] / 4, atol=0.01)


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mat", "a.wav", "a.parquet", "a.xlsx"])
def test_a_file_that_is_cut_short_is_named(name):
    np.save("a.npy", X), np.savez("a.npz", X), io.savemat("a.mat", {"X": X})
    io.wavfile.write("a.wav", 8000, X[0].T), write(WIDE, "a.parquet"), write(WIDE, "a.xlsx")
    Path(name).write_bytes(Path(name).read_bytes()[:-40])
    with pytest.raises(ValueError, match=f"{name}: it cannot be read"):
        read_series(name)


def lay_out(files):
    for name, text in files.items():
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        Path("data", name).write_text(text)


def test_a_folder_is_labelled_by_its_subfolders_and_matched_by_name():
    lay_out(
        {
            "walk/b.csv": "Time (s);ay;ax\n0,1;4;2\n0;3;1\n",
            "run/day 1/a.csv": "ax,ay\n5,7\n6,8\n9,9\n",
        }
    )
    lay_out({"walk/.DS_Store": "\0", ".git/config": "x", "run/Thumbs.db": "\0"})
    X, y, ids = read_series("data", return_ids=True)
    assert [x.tolist() for x in X] == [[[5, 6, 9], [7, 8, 9]], [[1, 2], [3, 4]]]
    assert (y.tolist(), ids.tolist()) == (["run", "walk"], ["a.csv", "b.csv"])


def test_a_recording_may_be_a_column_a_row_or_an_array():
    lay_out({"1.txt": "1.5\n0\n2\n", "2.csv": "value\n1.5\n0\n2\n", "3.csv": "1.5,0,2\n"})
    np.save("data/4.npy", [[1.5], [0], [2]])
    X, y = read_series("data")
    assert (X.tolist(), y) == ([[[1.5, 0, 2]]] * 4, None)


def test_labels_within_a_folders_files_are_kept():
    lay_out({"1.csv": "x,label\n1,a\n2,b\n", "2.csv": "x,label\n3,b\n4,b\n"})
    assert [steps.tolist() for steps in read_series("data")[1]] == [["a", "b"], ["b", "b"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ax,ay\n1,2\n3,4\n5,oops\n", "bad.csv: line 4"),
        ("", "bad.csv: it holds no"),
        ("ax,az\n1,2\n3,4\n", "bad.csv lacks the channels 'ay'"),
        ("1\n2\n", "bad.csv has 1 channels"),
    ],
)
def test_a_bad_file_in_a_folder_is_named(text, message):
    lay_out({"a/good.csv": "ax,ay\n1,2\n3,4\n", "b/bad.csv": text})
    with pytest.raises(ValueError, match=message):
        read_series("data")


def test_sounds_at_different_rates_are_refused():
    Path("data").mkdir()
    for rate in (8000, 16000):
        io.wavfile.write(f"data/{rate}.wav", rate, X[0, 0])
    with pytest.raises(ValueError, match="resample"):
        read_series("data")
