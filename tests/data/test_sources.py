"""Memory maps and Dask arrays give what an array in memory gives."""

import os
import tracemalloc

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster, Nanny
from numpy.testing import assert_allclose, assert_array_equal

from tests.problems import CLASSIFIERS, planted
from tsdiscrim import DiscriminativeVSM, WordRidge
from tsdiscrim.cli import main
from tsdiscrim.data.source import DaskSource
from tsdiscrim.evaluation.results import read_results

X, y = planted(4500, length=32, n_classes=3)  # more series than any sample holds


class PatientNanny(Nanny):
    """Dask gives a worker five seconds to exit, which is too little on a busy machine."""

    async def close(self, timeout=None, **options):
        return await super().close(timeout=120, **options)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, worker_class=PatientNanny, **options
        ) as cluster,
        Client(cluster) as c,
    ):
        yield c


@pytest.fixture(scope="module", params=["SAXVSM", "DiscriminativeVSM", "WordRidge"])
def reference(request):
    return CLASSIFIERS[request.param]().fit(X, y)


def assert_same_fit(reference, source):
    model = reference.clone().fit(source, y)
    assert_array_equal(model.coef_, reference.coef_)
    if hasattr(model, "table_"):
        assert model.table_ == reference.table_
        assert model.table_.class_sizes.sum() == len(y)
    assert_allclose(model.decision_function(source), reference.decision_function(X), atol=1e-6)


def test_a_memory_map_gives_the_same_model(reference, tmp_path):
    np.save(tmp_path / "X.npy", X)
    assert_same_fit(reference, np.load(tmp_path / "X.npy", mmap_mode="r"))


@pytest.mark.parametrize("chunks", [(700, 32), ((1, 0, 4499), 10)])
def test_a_cluster_gives_the_same_model(reference, client, chunks):
    assert_same_fit(reference, da.from_array(X, chunks=chunks))


def test_a_worker_may_be_lost_in_mid_fit(reference, client, tmp_path, monkeypatch):
    counting, grave = tmp_path / "counting", tmp_path / "grave"
    name = "sum" if hasattr(reference, "table_") else "subset"
    read_all = getattr(DaskSource, name)
    monkeypatch.setattr(DaskSource, name, lambda *args: counting.touch() or read_all(*args))

    def die_while_counting(block, block_id=None):
        if block_id[0] == 5 and counting.exists() and not grave.exists():
            grave.touch()
            os._exit(1)
        return block

    source = da.from_array(X, chunks=(500, 32)).map_blocks(die_while_counting, meta=X[:0])
    assert_same_fit(reference, source)
    assert grave.exists()


def test_an_error_in_a_block_names_the_series(reference, client):
    spoilt = X.copy()
    spoilt[4321, 7] = np.inf
    with pytest.raises(ValueError, match="series 4321, channel 0, position 7"):
        reference.predict(da.from_array(spoilt, chunks=(1000, 32)))


def test_a_cluster_fills_the_same_results_file(client, tmp_path):
    command = ["evaluate", "UnitTest", "--model", "word-ridge", "--resamples"]
    assert main([*command, "3", "--out", str(tmp_path / "here.csv")]) == 0
    assert main([*command, "1", "--out", str(tmp_path / "there.csv")]) == 0
    address = client.scheduler.address
    assert main([*command, "3", "--out", str(tmp_path / "there.csv"), "--scheduler", address]) == 0
    here, there = (
        sorted((result.key, result.log_loss) for result in read_results(tmp_path / name))
        for name in ("here.csv", "there.csv")
    )
    assert here == there


@pytest.mark.slow
@pytest.mark.parametrize("classifier", [DiscriminativeVSM, WordRidge])
def test_a_memory_map_is_never_copied_whole(tmp_path, classifier, monkeypatch):
    monkeypatch.setattr("tsdiscrim.fitting.batches.KEPT_BYTES", 0)
    monkeypatch.setattr("tsdiscrim.fitting.batches.BATCH_VALUES", 2**20)
    mapped = np.memmap(tmp_path / "X", np.float64, "w+", shape=(100_000, 200))
    mapped[:] = np.tile(planted(1000, length=200)[0], (100, 1))
    model = classifier(n_views=2, random_state=0).fit(*planted(1100))
    tracemalloc.start()
    model.fit(mapped, np.arange(len(mapped)) % 2).predict(mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes / 4
