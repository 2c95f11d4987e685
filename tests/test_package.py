import doctest
import graphlib
import os
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import nbformat
import numba
import pytest
from nbclient import NotebookClient
from threadpoolctl import threadpool_info, threadpool_limits

import tsdiscrim
from tsdiscrim.support import compiling
from tsdiscrim.support.threads import Workers, serial_blas

ROOT = Path(__file__).parents[1]


def run_python(*arguments, **variables):
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | variables, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


@pytest.mark.parametrize("name", tsdiscrim.__all__)
def test_public_names_are_documented(name):
    assert getattr(tsdiscrim, name).__doc__
    assert re.search(
        rf"auto\w+:: (tsdiscrim\.)?{name}\n", (ROOT / "docs/api/index.rst").read_text()
    )


def test_help_needs_no_heavy_import():
    run_python(
        "-c",
        "import sys, tsdiscrim.cli; tsdiscrim.cli.make_parser().format_help(); "
        "assert not {'numpy', 'numba', 'sktime'} & set(sys.modules)",
    )


@pytest.mark.slow
def test_kernels_pass_with_the_compiler_off():
    # In plain Python, an index out of bounds raises.
    tests = [
        "tests/words/test_sax.py",
        "tests/words/test_sfa.py",
        "tests/views/test_views.py",
        "tests/tables",
        "tests/events/test_paths.py",
        "tests/explanation/test_kernels.py",
    ]
    tests += [
        "tests/test_weighting.py",
        "tests/solvers/test_solvers.py::test_the_steps_match_the_naive_ones",
    ]
    run_python("-m", "pytest", "-q", *tests, NUMBA_DISABLE_JIT="1", HYPOTHESIS_EXAMPLES="10")


@pytest.mark.slow
def test_wrong_integers_in_a_model_file_pass_with_the_compiler_off():
    test = "tests/storing/test_model_file.py::test_wrong_integers_never_reach_a_kernel"
    run_python(
        "-m",
        "pytest",
        "-q",
        test,
        "-k",
        "version-3",
        NUMBA_DISABLE_JIT="1",
        HYPOTHESIS_EXAMPLES="8",
    )


@pytest.mark.slow
def test_a_change_to_lanes_alone_outdates_the_cache(tmp_path):
    shutil.copytree(
        ROOT / "tsdiscrim", tmp_path / "tsdiscrim", ignore=shutil.ignore_patterns("__py*")
    )
    (tmp_path / "probe.py").write_text(
        "from tsdiscrim.support import compiling, lanes\n"
        "@compiling.kernel\ndef width(): return lanes.SHORT_WIDTH\n"
    )
    script = (
        f"import sys; sys.path.insert(0, {str(tmp_path)!r}); from probe import width; "
        "assert (width(), len(width.stats.cache_hits)) == "
    )
    run_python("-c", script + "(8, 0)")
    run_python("-c", script + "(8, 1)")
    lanes = tmp_path / "tsdiscrim" / "support" / "lanes.py"
    lanes.write_text(lanes.read_text().replace("= 32, 8", "= 32, 16"))
    run_python("-c", script + "(16, 0)")


@pytest.mark.slow
def test_the_package_runs_from_a_zip_with_no_writable_home(tmp_path):
    with zipfile.ZipFile(archive := tmp_path / "package.zip", "w") as file:
        for path in ROOT.glob("tsdiscrim/**/*.py"):
            file.write(path, path.relative_to(ROOT))
    run_python(
        "-c",
        f"import sys; sys.path.insert(0, {str(archive)!r}); import tsdiscrim; "
        "assert '.zip' in tsdiscrim.__file__; "
        "assert tsdiscrim.load_model('tests/storing/models/version-1/SAXVSM.npz').coef_.any()",
        **dict.fromkeys(("HOME", "XDG_CACHE_HOME"), os.devnull),
    )


def test_a_layer_imports_only_from_those_above_it():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    layers = re.findall(r"^\| `(\w+)(?:/|\.py)` \|", page, re.MULTILINE)
    modules = [path for path in ROOT.glob("tsdiscrim/**/*.py") if not path.match("tsdiscrim/__*")]
    for path in modules:
        own = layers.index(path.relative_to(ROOT).with_suffix("").parts[1])
        for layer in re.findall(r"(?:from|import) tsdiscrim\.(\w+)", path.read_text("utf-8")):
            assert layers.index(layer) <= own, f"{path} imports {layer}"


def test_no_modules_import_each_other_in_a_circle():
    imports = {}
    for path in ROOT.glob("tsdiscrim/**/*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        imports[module] = re.findall(
            r"^ *from (tsdiscrim\S*) import", path.read_text("utf-8"), re.M
        )
    packages = {module.rpartition(".")[0] for module in imports}
    graph = {module: set(found) - packages for module, found in imports.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(imports)
    assert not any(
        "tsdiscrim" in found for module, found in imports.items() if module != "tsdiscrim"
    )


@pytest.mark.parametrize(
    "name", ["SAXVSM", "VLWEA", "DiscriminativeVSM", "WordRidge", "SlidingClassifier", "ViewBags"]
)
def test_docstrings_cite_and_point_to_their_kin(name):
    text = getattr(tsdiscrim, name).__doc__
    assert {"References", "See Also"} <= set(map(str.strip, text.splitlines()))


@pytest.mark.parametrize(
    "name", [name for name in tsdiscrim.__all__ if ">>>" in getattr(tsdiscrim, name).__doc__]
)
def test_docstring_examples_run(name):
    text = getattr(tsdiscrim, name).__doc__
    failed, tried = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    )
    assert failed == 0 < tried


def test_kernels_work_where_no_cache_can_be_written():
    run_python(
        "-c",
        "import numba.core.caching as caching; caching.CacheImpl._locator_classes = []; "
        "import numpy as np; from tsdiscrim.tables.counting import add_presence; "
        "assert isinstance(add_presence._cache, caching.NullCache); "
        "add_presence(np.ones((2, 1)), np.array([0, 0]), 1, counts := np.zeros((1, 1), int)); "
        "assert counts == 2",
    )


def test_blas_has_one_thread_until_the_last_user_leaves():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2):
        before, first, second = blas_threads(), serial_blas(), serial_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == before


def test_one_job_stays_on_the_calling_thread():
    threads = Workers.from_n_jobs(1).map(lambda _: threading.get_ident(), range(5), "")
    assert set(threads) == {threading.get_ident()}


@pytest.mark.parametrize("n_threads", [2, 3])
def test_all_threads_work_at_once_and_results_keep_their_order(n_threads):
    meeting, threads = threading.Barrier(n_threads, timeout=60), set()

    def work(item):
        threads.add(threading.get_ident())
        if item < n_threads:
            meeting.wait()
        return item

    assert list(Workers(n_threads).map(work, range(50), "")) == list(range(50))
    assert len(threads) == n_threads


def test_the_error_of_the_earliest_item_is_the_one_raised():
    later_failed = threading.Event()

    def work(item):
        if item == 0:
            later_failed.wait(60)
        later_failed.set()
        raise ValueError(item)

    with pytest.raises(ValueError, match=r"^0$"):
        list(Workers(2).map(work, range(9), ""))


def test_an_interrupt_drops_the_work_that_is_left():
    started = []

    def work(item):
        started.append(item)
        if item == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(Workers(2).map(work, range(1000), ""))
    assert len(started) < 10


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
@pytest.mark.slow
def test_notebooks_run(path):
    notebook = NotebookClient(nbformat.read(path, 4), timeout=300).execute()
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")


def test_a_damaged_or_half_written_cache_is_compiled_again(tmp_path, monkeypatch):
    def answer(value):
        (path := tmp_path / "cached.py").write_text(f"def answer(): return {value}\n")
        names = {"__name__": __name__}
        exec(compile(path.read_text(), path, "exec"), names)
        return compiling.kernel(names["answer"])()

    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    assert answer(1) == 1
    with monkeypatch.context() as patch:
        patch.setattr(compiling._CacheFiles, "_save_data", fill_the_disk)
        assert answer(22) == 22
    monkeypatch.setattr(Path, "write_text", lambda *_: None)  # the source stays as it is
    assert answer(22) == 22
    for suffix in ("nbi", "nbc"):
        (cached,) = tmp_path.glob(f"__pycache__/*.{suffix}")
        cached.write_bytes(b"")
        assert answer(22) == 22
