"""Seconds for each command, function, estimator and index: `python -m benchmarks.entry_points`.

Numbers of rows may follow. A command is a whole process; a Python call has its imports behind it.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from time import perf_counter

import numpy as np
import pandas as pd

from benchmarks.processes import blobs_table, clusterboard, scratch, skewed_table
from clusterboard import algorithms
from clusterboard.harness import AutoCluster, load, run
from clusterboard.harness.output.tables import render
from clusterboard.harness.output.terminal import silence
from clusterboard.metrics import score_many

SIZES = (3000, 30_000)
_ESTIMATORS = ("KMeans", "KMedians", "FuzzyCMeans", "GaussianMixture", "Agglomerative", "Spectral")
_ESTIMATORS += ("LatentClasses", "Louvain", "MeanShift")
_INDICES = ("score", "silhouette", "dunn", "davies_bouldin", "disco", "neighbour_agreement")
_INDICES += ("dbcv", "gap", "ami")
_COMMANDS = {
    "inspect": ["inspect", "data.csv"],
    "run": ["run", "data.csv"],
    "run, again": ["run", "data.csv"],
    **{name: [name] for name in ("leaderboard", "compare", "report", "list")},
    "report --figures": ["report", "--figures", "svg"],
    "pick": ["pick", "--clusters", "3"],
    "predict": ["predict", "new.csv"],
    "predict to a workbook": ["predict", "new.csv", "-o", "new.xlsx"],
}


def tables(rows: int) -> Iterator[tuple[str, pd.DataFrame]]:
    """One of each kind, by its distance."""
    yield "euclidean", (table := skewed_table(rows, 6))
    levels = {name: pd.qcut(table[name], 4, labels=list("abcd")) for name in ("x0", "x1", "x2")}
    yield "mixed", table.assign(**levels)
    vectors = blobs_table(rows, 128)
    vectors.iloc[:, :-1] /= np.linalg.norm(vectors.iloc[:, :-1], axis=1, keepdims=True)
    yield "cosine", vectors
    yield "haversine", blobs_table(rows, 2).rename(columns={"x0": "latitude", "x1": "longitude"})


def commands(table: pd.DataFrame) -> dict[str, float]:
    """`run`, `report` and `pick` each write the page and the workbook."""
    with scratch() as folder:
        table.to_csv(folder / "data.csv", index=False)
        _new_rows(table).to_csv(folder / "new.csv", index=False)
        return {name: clusterboard(folder, *words).seconds for name, words in _COMMANDS.items()}


def sweeps(distance: str, table: pd.DataFrame) -> dict[str, float]:
    """The same work from Python."""
    new, estimator = _new_rows(table), AutoCluster()
    with scratch() as folder, chdir(folder), silence():
        seconds = {"run()": _seconds(lambda: run(table, tracking_uri="mlruns/mlflow.db"))}
        stored = partial(load, tracking_uri="mlruns/mlflow.db")
        assert [found.dataset.distance for found in stored().findings.values()] == [distance]
        calls: dict[str, Callable[[], object]] = {
            "load().labels": lambda: stored().labels,
            "load().profile": lambda: stored().profile,
            "load().pick()": lambda: stored().pick(3),
            "load().predict()": lambda: stored().predict(new),
            "load().export_figures()": lambda: stored().export_figures("figures"),
            "AutoCluster().fit": lambda: estimator.fit(table.drop(columns="label")),
            "AutoCluster().predict": lambda: estimator.predict(new),
        }
        return seconds | {name: _seconds(call) for name, call in calls.items()}


def functions(table: pd.DataFrame) -> dict[str, float]:
    X, y = table.drop(columns="label").to_numpy(), table["label"].to_numpy()
    estimators = {name: getattr(algorithms, name)(8) for name in _ESTIMATORS}
    estimators |= {"DBSCAN": algorithms.DBSCAN(1.0), "HDBSCAN": algorithms.HDBSCAN()}
    calls: dict[str, Callable[[int], object]] = {
        name: partial(lambda fit, n: fit(X[:n]), estimator.fit)
        for name, estimator in estimators.items()
    }
    for index in _INDICES:
        calls[index] = partial(lambda name, n: score_many(X[:n], [y[:n]], [name], y[:n]), index)
    seconds = {}
    for name, call in calls.items():
        call(300)  # Loads the kernels.
        seconds[name] = _seconds(partial(call, len(X)))
    return seconds


def _new_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Each is a little off a clustered row, whose cluster would only be looked up."""
    rows = table.drop(columns="label")
    return rows.assign(**{rows.columns[-1]: rows.iloc[:, -1] + 0.01})


def _seconds(call: Callable[[], object]) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start


def main() -> None:
    columns = {}
    for size in map(int, sys.argv[1:] or SIZES):
        for distance, table in tables(size):
            seconds = commands(table) | sweeps(distance, table)
            columns[f"{size:,} {distance}"] = seconds | (
                functions(table) if distance == "euclidean" else {}
            )
    print(render(pd.DataFrame(columns).round(3).reset_index(names="Seconds"), "markdown"))


if __name__ == "__main__":
    main()
