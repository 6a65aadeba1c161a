"""One real cluster of two worker processes, for all the tests here."""

import pytest

pytest.importorskip("dask", reason="the dask extra is not installed")

from tinysearch.distributed import connect


@pytest.fixture(scope="session")
def cluster():
    with connect(workers=2) as client:
        yield client


@pytest.fixture
def client(cluster):
    cluster.wait_for_workers(len(cluster.cluster.worker_spec), timeout=60)
    return cluster
