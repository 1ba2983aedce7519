"""The sweep as a careful user would script it: `python plain_stack.py DATA.csv GRID.json`.

It uses scikit-learn, scikit-fuzzy, a NumPy k-median, a chunked Dunn index, two matplotlib plots
and batched MLflow calls for each run, and writes each run's silhouette to plain.json.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

import numpy as np
import pandas as pd
import skfuzzy
from matplotlib.figure import Figure
from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from numpy.typing import NDArray
from sklearn import metrics
from sklearn.cluster import DBSCAN, KMeans, kmeans_plusplus
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from benchmarks.numpy_kmedian import kmedian

Array = NDArray[Any]


def fits(X: Array, grid: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any], Array]]:
    for k in grid["k"]:
        yield "kmeans", {"k": k}, KMeans(k, n_init=10, random_state=0).fit_predict(X)
        starts = [kmeans_plusplus(X, k, random_state=seed)[0] for seed in range(10)]
        yield "kmedian", {"k": k}, kmedian(X, np.array(starts), 300)[0]
        for m in grid["m"]:
            memberships = skfuzzy.cmeans(X.T, k, m, error=1e-4, maxiter=300, seed=0)[1]
            yield "fcm", {"k": k, "m": m}, memberships.argmax(axis=0)
    for eps in grid["eps"]:
        yield "dbscan", {"eps": eps}, DBSCAN(eps, min_samples=5, n_jobs=-1).fit_predict(X)


def dunn(X: Array, labels: Array) -> float:
    def extremes(chunk: Array, start: int) -> tuple[Array, Array]:
        same = labels[start : start + len(chunk), None] == labels
        return chunk.min(axis=1, where=~same, initial=np.inf), chunk.max(1, where=same, initial=0)

    order = np.argsort(labels, kind="stable")  # Runs of equal labels make the masks quick.
    X, labels = X[order], labels[order]
    parts = list(metrics.pairwise_distances_chunked(X, reduce_func=extremes, working_memory=64))
    return float(min(near.min() for near, _ in parts) / max(far.max() for _, far in parts))


def evaluate(X: Array, labels: Array, truth: Array) -> tuple[dict[str, float], Array | None]:
    values = {
        "ari": metrics.adjusted_rand_score(truth, labels),
        "nmi": metrics.normalized_mutual_info_score(truth, labels),
        "ami": metrics.adjusted_mutual_info_score(truth, labels),
    }
    kept = labels >= 0
    X, labels = X[kept], labels[kept]
    if not 1 < len(np.unique(labels)) < len(labels):
        return values, None
    silhouettes = metrics.silhouette_samples(X, labels)
    values["silhouette"] = silhouettes.sum() / len(kept)
    values["davies_bouldin"] = metrics.davies_bouldin_score(X, labels)
    values["calinski_harabasz"] = metrics.calinski_harabasz_score(X, labels)
    values["dunn"] = dunn(X, labels)
    return values, silhouettes


def draw(folder: Path, view: Array, labels: Array, silhouettes: Array | None) -> None:
    figure = Figure()
    figure.subplots().scatter(*view.T, c=labels, s=6, cmap="tab10")
    figure.savefig(folder / "pca.png")
    if silhouettes is not None:
        figure, labels = Figure(), labels[labels >= 0]
        bars = silhouettes[np.lexsort((silhouettes, labels))]
        figure.subplots().fill_betweenx(np.arange(len(bars)), 0, bars)
        figure.savefig(folder / "silhouette.png")


def main(data: str, grid: str) -> None:
    table = pd.read_csv(data)
    truth = table.pop("label").to_numpy()
    X = StandardScaler().fit_transform(table)
    view = PCA(2).fit_transform(X)
    client = MlflowClient("sqlite:///plain.db")
    experiment, results = client.create_experiment("plain"), []
    for algorithm, params, labels in fits(X, json.loads(Path(grid).read_text())):
        values, silhouettes = evaluate(X, labels, truth)
        run, now = client.create_run(experiment).info.run_id, int(1000 * time.time())
        client.log_batch(
            run,
            [Metric(name, float(value), now, 0) for name, value in values.items()],
            [Param(name, str(value)) for name, value in {"algorithm": algorithm, **params}.items()],
        )
        with tempfile.TemporaryDirectory() as folder:
            draw(Path(folder), view, labels, silhouettes)
            np.save(Path(folder) / "labels.npy", labels)
            client.log_artifacts(run, folder)
        client.set_terminated(run)
        results.append({"algorithm": algorithm, **params, **values})
    Path("plain.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
