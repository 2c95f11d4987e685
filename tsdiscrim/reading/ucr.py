"""Finding the datasets of the UCR and UEA archives."""

import difflib
import io
import os
import shutil
import tempfile
import urllib.request
import zipfile
from http.client import HTTPException
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import sktime

from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.series_file import read_file
from tsdiscrim.reading.spellings import as_values
from tsdiscrim.support.checks import check_unpacked_size

_BUNDLED = Path(sktime.__file__).parent / "datasets" / "data"
_ARCHIVE_LAYOUT = FileOptions(layout="wide", label_column=0, labelled=True, header=False)
_MIRRORS = (
    "https://timeseriesclassification.com/aeon-toolkit",
    "https://github.com/sktime/sktime-datasets/raw/main/TSC",
)
_TIMEOUT_SECONDS = 20
_SUFFIXES = (".tsv", ".ts")


def load_ucr(
    name: str, data_dir: str | os.PathLike[str] | None = None
) -> tuple[Any, np.ndarray, Any, np.ndarray]:
    """Load a dataset with the archive's own split.

    Parameters
    ----------
    name : str
        The dataset's name in the archive, such as "GunPoint".
    data_dir : str or path, optional
        An archive folder that holds ``name/name_TRAIN.tsv`` and ``name/name_TEST.tsv``, or `.ts`
        files. Without it, the dataset is one that sktime bundles, or else is downloaded once into
        the user's cache folder.

    Returns
    -------
    X_train, y_train, X_test, y_test
        Plain arrays, as the archives have no names and no rates. X is (series, channel, time), or
        a list of (channel, time) arrays if lengths differ.
    """
    files = _locate(name) if data_dir is None else _locate_in_archive(name, Path(data_dir))
    train, test = (read_file(file, _ARCHIVE_LAYOUT) for file in files)
    # Both splits are typed together, so that their labels are comparable.
    labels = as_values([*train.spellings, *test.spellings])
    return train.X.values, labels[: len(train.X)], test.X.values, labels[len(train.X) :]


def list_datasets(data_dir: str | os.PathLike[str] | None = None) -> list[str]:
    """List the datasets of an archive folder, or else the 128 of the UCR archive."""
    if data_dir is None:
        from sktime.datasets import tsc_dataset_names

        # sktime's list has one dataset that is not in the archive, in place of the last that is.
        return sorted({*tsc_dataset_names.univariate, "Yoga"} - {"AsphaltObstacles"})
    return sorted(entry.name for entry in Path(data_dir).iterdir() if _files(entry, entry.name))


def _files(folder: Path, name: str) -> list[Path]:
    for suffix in _SUFFIXES:
        files = [folder / f"{name}_{split}{suffix}" for split in ("TRAIN", "TEST")]
        if all(file.is_file() for file in files):
            return files
    return []


def _locate_in_archive(name: str, archive: Path) -> list[Path]:
    if not archive.is_dir():
        raise ValueError(f"The archive folder {archive} does not exist.")
    if files := _files(archive / name, name) or _files(archive, name):
        return files
    raise ValueError(
        f"{archive} has no {name}/{name}_TRAIN.tsv and _TEST.tsv, nor .ts files."
        f"{_suggestion(name, list_datasets(archive))}"
    )


def _locate(name: str) -> list[Path]:
    cache = platformdirs.user_cache_path("tsdiscrim")
    if files := _files(_BUNDLED / name, name) or _files(cache / name, name):
        return files
    from sktime.datasets import tsc_dataset_names

    known = [*list_datasets(), *tsc_dataset_names.univariate, *tsc_dataset_names.multivariate]
    if name not in known:
        raise ValueError(
            f"The archive has no dataset called {name!r}.{_suggestion(name, known)} Datasets in a "
            "folder of your own need data_dir (--data-dir)."
        )
    _download(name, cache)
    return _files(cache / name, name)


def _download(name: str, cache: Path) -> None:
    """Download beside the cache, so that a broken download never looks like a whole one."""
    errors = []
    for mirror in _MIRRORS:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            try:
                _fetch(f"{mirror}/{name}.zip", Path(scratch, name))
                folder = _whole_download(Path(scratch), name)
            except (OSError, ValueError, HTTPException, zipfile.BadZipFile) as error:
                errors.append(str(error))
                continue
            shutil.rmtree(cache / name, ignore_errors=True)
            folder.replace(cache / name)
            return
    raise OSError(
        f"Could not download {name} ({'; '.join(dict.fromkeys(errors))}). Get the archive from "
        "timeseriesclassification.com and pass its folder as data_dir (--data-dir)."
    )


def _fetch(url: str, folder: Path) -> None:
    with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
        content = io.BytesIO(response.read())
    with zipfile.ZipFile(content) as archive:
        check_unpacked_size(archive)
        archive.extractall(folder)


def _whole_download(scratch: Path, name: str) -> Path:
    """Return the folder that holds both splits, if they can be read."""
    for folder in (path for path in scratch.rglob("*") if path.is_dir()):
        if files := _files(folder, name):
            for file in files:
                read_file(file, _ARCHIVE_LAYOUT)
            return folder
    raise ValueError("no train and test files arrived")


def _suggestion(name: str, known: list[str]) -> str:
    by_lower_case = {other.lower(): other for other in known}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[nearest[0]]}?" if nearest else ""
