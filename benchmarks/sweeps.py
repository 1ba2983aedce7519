"""`clusterboard run` as a whole process, against the plain stack. Each has an empty store."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from benchmarks.processes import blobs_table, clusterboard, measure, scratch, wdbc_table
from benchmarks.timing import Row
from clusterboard.harness.tracking.location import sqlite_at
from clusterboard.harness.tracking.store import Store


def rows() -> Iterator[Row]:
    yield _compilation()
    yield _race("Whole sweep, WDBC", wdbc_table(), most_k=20, eps_count=48, target=4, rounds=3)
    yield _race("Whole sweep, 20,000 × 10", blobs_table(20_000), 10, 12, target=20, rounds=1)


def other_shapes() -> Iterator[Row]:
    heavy = blobs_table(5000, 3)
    heavy.iloc[:, :3] = np.exp(heavy.iloc[:, :3] / 4)
    yield _race("Whole sweep, 5,000 × 3, heavy tails", heavy, 10, 12, target=None, rounds=1)


def grid_for(table: pd.DataFrame, most_k: int, eps_count: int) -> dict[str, Any]:
    """eps runs from the 30th to the 99th percentile of the distance to the fifth neighbour."""
    X = StandardScaler().fit_transform(table.drop(columns="label"))
    reach = NearestNeighbors(n_neighbors=5).fit(X).kneighbors(X)[0][:, -1]
    eps = np.geomspace(*np.quantile(reach, [0.3, 0.99]), eps_count).round(4)
    return {"k": list(range(2, most_k + 1)), "m": [1.5, 2], "eps": eps.tolist()}


def overrides_for(grid: dict[str, Any]) -> list[str]:
    keys = {"k": "k", "m": "fcm.m", "eps": "dbscan.eps"}
    axes = [f"{keys[name]}={','.join(map(str, values))}" for name, values in grid.items()]
    return ["scaler=standard", "algorithm=kmeans,kmedian,fcm,dbscan", *axes]


def _race(
    work: str, table: pd.DataFrame, most_k: int, eps_count: int, target: float | None, rounds: int
) -> Row:
    grid, ours, theirs = grid_for(table, most_k, eps_count), [], []
    for _ in range(rounds):
        with scratch() as folder:
            table.to_csv(folder / "data.csv", index=False)
            (folder / "grid.json").write_text(json.dumps(grid))
            for store in ("mlruns/mlflow.db", "plain.db"):
                empty_store(folder / store)
            ours.append(clusterboard(folder, "run", "data.csv", *overrides_for(grid)))
            theirs.append(measure("benchmarks.plain_stack", ["data.csv", "grid.json"], folder))
            runs = pd.read_csv(folder / "results/data/runs.csv")
            _check(runs, pd.read_json(folder / "plain.json", precise_float=True))
    best, peer = (min(usages, key=lambda usage: usage.seconds) for usages in (ours, theirs))
    remark = f"{len(runs)} runs; peak memory {best.peak} against {peer.peak}"
    return Row(work, best.seconds, "plain stack", peer.seconds, target, remark)


def empty_store(database: Path) -> None:
    """Migrated, and with a write-ahead log, which makes logging quicker for either side."""
    with Store(sqlite_at(database)) as store:
        store.client.search_experiments()


def _check(ours: pd.DataFrame, theirs: pd.DataFrame) -> None:
    """K-means and DBSCAN agree run by run. The others start elsewhere: their best runs agree."""
    for algorithm, plain in theirs.groupby("algorithm"):
        own = ours[ours["algorithm"] == algorithm]
        assert len(own) == len(plain)
        if algorithm in ("kmeans", "dbscan"):
            for name in ("silhouette", "dunn"):
                np.testing.assert_allclose(own[name], plain[name], rtol=1e-6)
        else:
            assert abs(own["silhouette"].max() - plain["silhouette"].max()) < 0.05


def _compilation() -> Row:
    """A default sweep with an empty kernel cache, and again with a full one."""
    with scratch() as folder:
        cache = {"NUMBA_CACHE_DIR": str(folder / "kernels")}
        cold, warm = (
            clusterboard(folder, "run", "--tracking-uri", store, **cache) for store in ("a", "b")
        )
        clusterboard(folder, "run", "--tracking-uri", "c")  # Fills the usual cache.
    remark = f"compiling takes {cold.seconds - warm.seconds:.0f} s, once for each installation"
    return Row("Default sweep of WDBC", warm.seconds, "the first time", cold.seconds, None, remark)
