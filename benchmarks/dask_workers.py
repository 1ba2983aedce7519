"""Two single-core Dask workers against one, on a suite whose time goes into fitting."""

from collections.abc import Iterator

import dask
import pandas as pd
from distributed import LocalCluster

from benchmarks.processes import clusterboard, scratch
from benchmarks.timing import Row

_SUITE = ["dataset=blobs", "blobs.rows=20000", "blobs.dimensions=10", "blobs.separation=3"]
_SUITE += ["blobs.seed=range(0,7)", "scaler=standard,robust", "algorithm=kmeans,kmedian"]
_SUITE += ["k=range(8,13)", "kmeans.n_init=20", "kmedian.n_init=20", "--name", "suite"]
_QUIET = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.memory.monitor-interval": "2s",
}
"""Dask's monitoring would take its share of the two cores from the workers."""


def rows() -> Iterator[Row]:
    seconds, partitions = [], []
    for count in (1, 2):
        with dask.config.set(_QUIET), scratch() as folder, _cluster(count) as cluster:
            address = f"scheduler={cluster.scheduler_address}"
            seconds.append(clusterboard(folder, "run", *_SUITE, address).seconds)
            partitions.append(list(pd.read_csv(folder / "results/suite/runs.csv")["partition"]))
    assert partitions[0] == partitions[1]
    yield Row("A suite on two Dask workers", seconds[1], "one worker", seconds[0], 1.7)


def _cluster(count: int) -> LocalCluster:
    loopback = "127.0.0.1:0"
    return LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=loopback,
        worker_dashboard_address=loopback,
        scheduler_kwargs={"dashboard": False},
    )
