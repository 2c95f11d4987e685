import io
import urllib.request
import zipfile
from pathlib import Path

import platformdirs
import pytest

from tsdiscrim import load_ucr
from tsdiscrim.reading.ucr import list_datasets


def lay_out(archive, name, suffix=".tsv", text="1\t0.5\t2\n2\t1.5\tNaN\n"):
    Path(archive, name).mkdir()
    for split in ("TRAIN", "TEST"):
        Path(archive, name, f"{name}_{split}{suffix}").write_text(text)


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setattr(urllib.request, "urlopen", lambda *_, **__: io.BytesIO(b"no archive"))
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")


def test_bundled_datasets_need_no_download():
    X_train, y_train, X_test, _ = load_ucr("GunPoint")
    assert (X_train.shape, X_test.shape, set(y_train)) == ((50, 1, 150), (150, 1, 150), {1, 2})
    assert "Standing" in load_ucr("BasicMotions")[1]


def test_an_archive_folder_comes_first(tmp_path):
    lay_out(tmp_path, "GunPoint")
    X, y, _, _ = load_ucr("GunPoint", tmp_path)
    assert ([x.tolist() for x in X], y.tolist()) == ([[[0.5, 2]], [[1.5]]], [1, 2])


def test_a_download_happens_once(monkeypatch):
    calls = []
    monkeypatch.setattr(urllib.request, "urlopen", lambda url, timeout: archive_at(url, calls))
    assert [load_ucr("Coffee")[1].tolist() for _ in range(2)] == [["a"], ["a"]]
    assert calls == ["Coffee.zip"]


def test_a_failed_download_says_how_to_use_a_folder_and_leaves_nothing(tmp_path):
    with pytest.raises(OSError, match=r"not a zip file.*data_dir"):
        load_ucr("Coffee")
    assert not list((tmp_path / "cache").iterdir())


def test_a_misspelt_name_suggests_the_nearest(tmp_path):
    with pytest.raises(ValueError, match="Did you mean GunPoint"):
        load_ucr("gunpiont")
    lay_out(tmp_path, "Treadmill")
    with pytest.raises(ValueError, match="Did you mean Treadmill"):
        load_ucr("Tredmill", tmp_path)


TS = "@classLabel true a\n@data\n1,2:a\n"


def archive_at(url, asked):
    asked.append(name := url.rpartition("/")[2])
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for split in ("TRAIN", "TEST"):
            archive.writestr(name.replace(".zip", f"_{split}.ts"), TS)
    return io.BytesIO(content.getvalue())


def test_a_first_mirror_that_stalls_leads_to_the_next(monkeypatch):
    timeouts = []

    def stalling_once(url, timeout):
        timeouts.append(timeout)
        if len(timeouts) == 1:
            raise TimeoutError("timed out")
        return archive_at(url, [])

    monkeypatch.setattr(urllib.request, "urlopen", stalling_once)
    assert load_ucr("Yoga")[1].tolist() == ["a"]
    assert sum(timeouts) < 60


def test_the_archive_has_its_128_datasets():
    names = list_datasets()
    assert (len(names), names[-1], "AsphaltObstacles" in names) == (128, "Yoga", False)
