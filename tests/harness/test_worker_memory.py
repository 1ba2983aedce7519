import os
from contextlib import closing

import numpy as np
import psutil
import pytest

from clusterboard.harness.config.settings import Component, Scoring
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.workers import local, memory
from clusterboard.harness.workers.executor import call, call_on

VERSION_2 = "memory.max", "memory.current", "inactive_file"
VERSION_1 = "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"


@pytest.mark.parametrize(
    ("membership", "folder", "names", "limit", "expected"),
    [
        ("0::/", "", VERSION_2, "4000", 1500),
        ("0::/", "", VERSION_2, "max", 10**12),
        ("0::/jobs/7/step", "jobs/7", VERSION_2, "4000", 1500),
        ("0::/jobs/7/step", "jobs/8", VERSION_2, "4000", 10**12),
        ("5:cpu,cpuacct:/\n4:memory:/docker/1f", "memory", VERSION_1, "4000", 1500),
    ],
)
def test_what_is_left_of_a_containers_or_a_jobs_limit_counts(
    membership, folder, names, limit, expected, tmp_path, monkeypatch
):
    (tmp_path / "cgroup").write_text(membership)
    (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    files = {names[0]: limit, names[1]: "3000", "memory.stat": f"anon 2000\n{names[2]} 500"}
    for name, text in files.items():
        (tmp_path / folder / name).write_text(f"{text}\n")
    roomy = psutil.virtual_memory()._replace(available=10**12)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: roomy)
    monkeypatch.setattr(memory, "_MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.free_bytes() == expected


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
