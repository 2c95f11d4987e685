"""Files that are easily misread: each is read rightly, or its trouble is named."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tsdiscrim import read_series

AWKWARD = Path(__file__).parent / "inputs" / "awkward"
LONG = {"id_column": "id", "time_column": "time", "label_column": "label"}
pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("spectra.csv", {}, "line 1 .*--header"),
        ("label_last_numeric.csv", {}, "column 9, the last.*--label-column"),
        ("notes.csv", {}, "column 'notes' holds text.*--ignore-column"),
        ("unnamed_id.csv", {}, "column 'Unnamed' holds text.*--id-column"),
        ("stacked.csv", LONG, "stacked.*--channel-column kind"),
        ("thousands.csv", {}, "line 2, column 't3': '1,250.5'.*thousands separator"),
        ("extra_values.arff", {}, "line 8 has more values"),
    ],
)
def test_the_cause_is_named(name, options, message):
    with pytest.raises(ValueError, match=message) as caught:
        read_series(AWKWARD / name, **options)
    assert "long table" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "options", "shape", "labels"),
    [
        ("spectra.csv", {"header": True}, (4, 1, 6), ["sweet", "sour"] * 2),
        ("label_last_numeric.csv", {"label_column": -1}, (8, 1, 9), [0] * 4 + [2] * 4),
        ("notes.csv", {"ignore_columns": "NOTES"}, (2, 1, 3), ["rise", "fall"]),
        ("unnamed_id.csv", {"id_column": 0}, (4, 1, 6), [1, 2] * 2),
        (
            "subject_first.csv",
            {"group_column": 0, "label_column": "activity"},
            (6, 1, 6),
            [1, 2] * 3,
        ),
        (
            "line_ends_in_semicolon.txt",
            {"id_column": 0, "time_column": 2, "label_column": 1},
            (2, 3, 3),
            ["Walk", "Sit"],
        ),
        ("trailing_colon.ts", {}, (2, 2, 3), None),
        ("quoted_later.arff", {}, (2, 1, 2), ["walk", "sit down"]),
        ("one_recording.csv", {}, (1, 2, 16), None),
        ("one_recording.csv", {"time_column": "time"}, (1, 2, 16), None),
        ("signals.txt", {"label_file": AWKWARD / "signals_labels.txt"}, (4, 1, 8), [1, 2] * 2),
    ],
)
def test_the_file_is_read(name, options, shape, labels):
    X, y = read_series(AWKWARD / name, **options)
    assert (X.shape, None if y is None else y.tolist()) == (shape, labels)


def test_a_subject_is_no_channel():
    with pytest.raises(ValueError, match=r"'subject'.*--group-column.*--ignore-column"):
        read_series(AWKWARD / "subject_in_long.csv", **LONG)
    X, _, groups = read_series(
        AWKWARD / "subject_in_long.csv", **LONG, group_column="subject", return_groups=True
    )
    assert (X.shape[1], groups[:3].tolist()) == (1, [11, 12, 13])


def test_a_late_channel_stays_late():
    assert_array_equal(
        read_series(AWKWARD / "late_channel.ts")[0][0], [[1, 2, 3], [np.nan, 20, 30]]
    )


ARFF = "@relation r\n@attribute a numeric\n@attribute b numeric\n@attribute c {x,'5% y'}\n@data\n"


def test_arff_rows_may_end_in_comments(tmp_path):
    (path := tmp_path / "a.arff").write_text(ARFF + "1,2,x % it's, first\n% alone\n3, 4, '5% y'%\n")
    X, y = read_series(path)
    assert (X.tolist(), y.tolist()) == ([[[1, 2]], [[3, 4]]], ["x", "5% y"])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (ARFF + "1,2,x\n{1 4, 2 x}\n", {}, "line 7 is a sparse row, a valid form"),
        (ARFF + "1,2,'5% y',9\n", {}, "line 6 has more values"),
        (
            "@classLabel true a\n@data\n(0,1),(2,2):(1,1),(3,2):a\n",
            {},
            "line 3: the channels have different times",
        ),
        ("a;0,5;1,5\nb;1.250,5;2,5\n", {}, "line 2, column 1.*thousands"),
        ("a,0.5,1.5\nb,1 250,2.5\n", {}, "line 2, column 1.*thousands"),
        ("0.4,0.3,0.5,0.1,x\n" * 2, {"ignore_columns": ["note"]}, "no column is headed 'note'"),
        ("t,x\n0,1\n1,2\n0,3\n", {"time_column": "t"}, "line 4: .*twice.*--id-column"),
        (
            "id,time,label,s,x\n1,0,a,p,1\n1,1,a,q,2\n",
            LONG | {"group_column": "s"},
            "line 3: .*groups 'p' and 'q'",
        ),
        ("4000,3990.2,3981,3970.9,kind\n.1,.4,.2,.3,a\n.2,.1,.5,.3,b\n", {}, "line 1 .*--header"),
    ],
)
def test_other_files_of_these_kinds(tmp_path, text, options, message):
    (path := tmp_path / "data").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_series(path, **options)


def test_whole_numbers_at_both_ends_get_a_question(tmp_path):
    rows = np.c_[
        np.arange(12) // 4, np.random.default_rng(0).normal(size=(12, 5)), np.arange(12) % 2
    ]
    np.savetxt(path := tmp_path / "a.csv", rows, delimiter=",")
    with pytest.raises(ValueError, match=r"column 0 may .* column 6.*--label-column 6"):
        read_series(path)


@pytest.mark.parametrize(
    "content",
    [
        b"PK\x03\x04\x14\0\0\0\x08\0\xa7",
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0",
        b"\x89HDF\r\n\x1a\n\0\0",
        b"a\0\0\x01",
    ],
)
def test_a_binary_file_gets_the_list_of_formats(tmp_path, content):
    (path := tmp_path / "data.bin").write_bytes(content)
    with pytest.raises(ValueError, match=r"binary file.*\.npy.*\.xlsx") as caught:
        read_series(path)
    assert "cp1252" not in str(caught.value)


def test_numbers_are_read_to_the_last_bit(tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 5))
    rows = [f"a,{','.join(map(repr, row))},0.000000000000000001" for row in X.tolist()]
    (path := tmp_path / "a.csv").write_text("\n".join(rows))
    assert_array_equal(read_series(path)[0][:, 0], np.c_[X, np.full(60, 1e-18)])
