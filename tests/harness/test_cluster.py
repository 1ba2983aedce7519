"""A Dask cluster of real processes, in a folder of its own."""

import os
import signal
import sys
from types import SimpleNamespace

import pytest
from distributed import Client

from tests.processes import (
    FINISHED,
    HOST,
    add_algorithm,
    assert_same_results,
    assert_stored_once,
    free_port,
    query,
    table,
    until,
)

pytestmark = pytest.mark.slow

DASK = (sys.executable, "-m", "dask")
LOOPBACK = ("--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0")
SWEEP = ("run", "dataset=iris", "scaler=standard,minmax", "algorithm=kmeans,dbscan,cut")
SWEEP += ("k=2,3,4", "dbscan.eps=interval(0.1,2)", "trials=12")
CUT = """
import os, sys, time
from pathlib import Path

class Plugin:
    def __init__(self, at): self.at = at
    def fit_predict(self, X):
        assert "mlflow" not in sys.modules
        if self.at == 0:
            os._exit(4)
        if self.at == 0.5 and Path("trap").exists():
            Path("trap").rename(f"caught.{os.getppid()}")
            time.sleep(600)
        return (X[:, 2] > X[:, 2].min() + self.at).astype(int)
"""


@pytest.fixture
def cluster(start, tmp_path_factory):
    """Two workers, of which the first to fit `cut` at 0.5 hangs and leaves its process id."""
    folder, port = tmp_path_factory.mktemp("cluster"), free_port()
    address = f"tcp://{HOST}:{port}"
    (folder / "trap").touch()
    scheduler = start("scheduler", "--port", port, *LOOPBACK, program=DASK, folder=folder)
    options = "--nthreads", 1, "--no-nanny", *LOOPBACK
    workers = [start("worker", address, *options, program=DASK, folder=folder) for _ in range(2)]
    for worker in workers:
        worker.reaches(lambda worker=worker: "Registered to" in worker.output)

    def caught():
        pids = [int(file.suffix[1:]) for file in folder.glob("caught.*")]
        return next((worker for worker in workers if worker.pid in pids), None)

    return SimpleNamespace(
        address=address, folder=folder, scheduler=scheduler, workers=workers, caught=caught
    )


def test_one_worker_two_workers_and_a_cluster_that_loses_one_agree(project, start, cluster):
    folders = one, two, dask = [project / name for name in ("one", "two", "dask")]
    for folder in folders:
        add_algorithm(folder, "cut", CUT, "_batch_: 1\nat: [0, 0.3, 0.5, 0.7]")
    local = [start(*SWEEP, "--workers", n, folder=f) for n, f in [(1, one), (2, two)]]
    sweep = start(*SWEEP, f"scheduler={cluster.address}", folder=dask)
    sweep.reaches(lambda: cluster.caught() and query(dask, FINISHED))
    assert sweep.listening() == set()
    assert all(worker.listening() == {HOST} for worker in cluster.workers)
    lost = cluster.caught()
    os.kill(lost.pid, signal.SIGKILL)
    for process in (sweep, *local):
        process.finish()

    assert table(one)["status"].value_counts().to_dict() == {"ok": 36, "failed": 2}
    assert_same_results(two, one)
    assert_same_results(dask, one)
    assert_stored_once(dask)
    with Client(cluster.address, set_as_default=False) as client:
        received = client.run(lambda dask_worker: dask_worker.state.transfer_incoming_count_total)
    assert list(received.values()) in ([0], [1])  # The dataset, unless it was unpacked there.
    assert [file.stem for file in cluster.folder.iterdir()] == ["caught"]
    for worker in cluster.workers:
        until(lambda worker=worker: len(worker.family()) == (worker is not lost), 20)


def test_a_cluster_stops_working_for_a_killed_sweep_and_its_loss_is_explained(
    project, start, cluster
):
    add_algorithm(project, "cut", CUT, "at: 0.5")
    command = "run", "dataset=iris", "scaler=none", "algorithm=cut", f"scheduler={cluster.address}"
    sweep = start(*command)
    sweep.reaches(cluster.caught)
    assert len(cluster.caught().family()) > 1
    sweep.kill()
    until(lambda: all(len(worker.family()) == 1 for worker in cluster.workers), 20)

    next(cluster.folder.glob("caught.*")).rename(cluster.folder / "trap")
    sweep = start(*command)
    sweep.reaches(cluster.caught)
    cluster.scheduler.end()
    sweep.wait(60)
    assert f"Error: The Dask cluster at {cluster.address} stopped serving" in sweep.finish(2)
    assert query(project, "SELECT run_uuid FROM runs") == []
