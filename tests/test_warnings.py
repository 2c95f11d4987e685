import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import tsdiscrim
from tests.problems import planted
from tsdiscrim import FitWarning, InputWarning, PredictionWarning, ReadingWarning, WordRidge

X, y = planted()


def read(folder):
    (folder / "a.csv").write_text("time,x\n0,1\n1,5\n2,2\n3,4\n90,3\n91,1\n")
    tsdiscrim.read_series(folder / "a.csv")


@pytest.mark.parametrize(
    ("category", "action"),
    [
        (ReadingWarning, read),
        (InputWarning, lambda _: WordRidge(4).fit(np.stack([X, X], axis=2), y)),
        (FitWarning, lambda _: make_pipeline(WordRidge(4)).fit(X, 0 * y)),
        (PredictionWarning, lambda _: WordRidge(4).fit(X, y).score(X * np.nan, y)),
    ],
)
def test_a_warning_has_its_kind_and_points_at_the_callers_line(category, action, tmp_path):
    with warnings.catch_warnings(record=True, action="always") as caught:
        action(tmp_path)
    assert [(warning.category, warning.filename) for warning in caught] == [(category, __file__)]
    assert issubclass(category, tsdiscrim.TsdiscrimWarning)
    assert issubclass(category, UserWarning)


def test_no_warning_goes_round_the_public_class():
    sources = Path(tsdiscrim.__file__).parent.rglob("*.py")
    direct = [
        path.name for path in sources if re.search(r"warnings\.warn\(", path.read_text("utf-8"))
    ]
    assert direct == ["warning.py"]
