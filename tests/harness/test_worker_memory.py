import os
from contextlib import closing

import numpy as np
import psutil
import pytest

from clusterboard.harness.config.settings import Component, Scoring
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.workers import local, memory
from clusterboard.harness.workers.executor import call, call_on


@pytest.mark.parametrize(("limit", "binds"), [("4000000000\n", True), ("max\n", False)])
def test_a_containers_limit_counts(limit, binds, tmp_path, monkeypatch):
    (tmp_path / "limit").write_text(limit)
    roomy = psutil.virtual_memory()._replace(available=10**12)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: roomy)
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", [tmp_path / "limit", tmp_path / "absent"])
    assert (memory.free_bytes() < 4e9) == binds


@pytest.mark.slow
def test_workers_keep_each_blas_to_one_thread(monkeypatch):
    names = "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"
    for name in names:
        monkeypatch.delenv(name, raising=False)
    with closing(local.LocalExecutor(1, Scoring(Component("none", None)))) as executor:
        assert [executor.submit(call(os.getenv, name)).result() for name in names] == ["1"] * 3


@pytest.mark.slow
@pytest.mark.parametrize(("workers", "expected"), [(None, 1), (2, 2)])
def test_a_large_table_leaves_as_many_workers_as_fit(workers, expected, monkeypatch):
    monkeypatch.setattr(local, "cpu_count", lambda: 4)
    monkeypatch.setattr(local, "free_bytes", lambda: 1_000_000_000)
    X = np.zeros((1_000_000, 1))
    table = Dataset("large", X, ("x",), np.ones(1), np.ones(len(X), dtype=bool))
    with closing(local.LocalExecutor(workers, Scoring(Component("none", None)))) as executor:
        assert executor.slots() == 2
        executor.submit(call_on(table, bool)).result()
        calls = [executor.submit(call(os.getpid)) for _ in range(20)]
        assert len({made.result() for made in calls}) <= executor.slots() == expected
