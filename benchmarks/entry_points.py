"""Seconds for each command, estimator and index: `python -m benchmarks.entry_points`."""

from collections.abc import Callable
from functools import partial
from time import perf_counter

import pandas as pd

from benchmarks.processes import clusterboard, scratch, skewed_table
from clusterboard import algorithms
from clusterboard.harness.output.tables import render
from clusterboard.metrics import score_many

SIZES = (3000, 30_000)
_ESTIMATORS = ("KMeans", "KMedians", "FuzzyCMeans", "GaussianMixture", "Agglomerative", "Spectral")
_ESTIMATORS += ("LatentClasses", "Louvain")
_INDICES = ("score", "silhouette", "dunn", "davies_bouldin", "disco", "neighbour_agreement")
_INDICES += ("dbcv", "gap", "ami")


def commands(table: pd.DataFrame) -> dict[str, float]:
    steps = {
        "inspect": ["inspect", "data.csv"],
        "run": ["run", "data.csv"],
        "run, again": ["run", "data.csv"],
        **{name: [name] for name in ("leaderboard", "compare", "report", "list")},
        "predict": ["predict", "new.csv"],
    }
    with scratch() as folder:
        table.to_csv(folder / "data.csv", index=False)
        table.assign(x0=table["x0"] + 0.01).to_csv(folder / "new.csv", index=False)
        return {name: clusterboard(folder, *words).seconds for name, words in steps.items()}


def functions(table: pd.DataFrame) -> dict[str, float]:
    X, y = table.drop(columns="label").to_numpy(), table["label"].to_numpy()
    estimators = {name: getattr(algorithms, name)(8) for name in _ESTIMATORS}
    estimators |= {"DBSCAN": algorithms.DBSCAN(1.0), "HDBSCAN": algorithms.HDBSCAN()}
    estimators["MeanShift"] = algorithms.MeanShift(8)
    calls: dict[str, Callable[[int], object]] = {
        name: partial(lambda fit, n: fit(X[:n]), estimator.fit)
        for name, estimator in estimators.items()
    }
    for index in _INDICES:
        calls[index] = partial(lambda name, n: score_many(X[:n], [y[:n]], [name], y[:n]), index)
    seconds = {}
    for name, call in calls.items():
        call(300)  # Loads the kernels.
        start = perf_counter()
        call(len(X))
        seconds[name] = perf_counter() - start
    return seconds


def main() -> None:
    columns = {}
    for size in SIZES:
        table = skewed_table(size, 6)
        columns[f"{size:,} × 6"] = commands(table) | functions(table)
    print(render(pd.DataFrame(columns).round(3).reset_index(names="Seconds"), "markdown"))


if __name__ == "__main__":
    main()
