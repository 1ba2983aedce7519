"""Findings from real fits and scores, without a store or worker processes."""

import json

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

from clusterboard.algorithms.dbscan import DBSCAN
from clusterboard.algorithms.fuzzy_cmeans import FuzzyCMeans
from clusterboard.algorithms.kmeans import KMeans
from clusterboard.algorithms.mean_shift import MeanShift
from clusterboard.geometry.partitions import canonical, fingerprint, size_order
from clusterboard.geometry.space import Space
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.scaling import scale
from clusterboard.harness.figures.run_plots import RunPlotter
from clusterboard.harness.findings import Findings, Fit
from clusterboard.metrics.scorer import Scorer

ESTIMATORS = {
    "kmeans": lambda k: KMeans(k, n_init=2, random_state=0),
    "fcm": lambda k, m: FuzzyCMeans(k, m, random_state=0),
    "dbscan": DBSCAN,
    "mean_shift": MeanShift,
}
AWKWARD_NAMES = (
    "<script>alert(1)</script>",
    "cost $\\frac{ in $",
    "年間収入と支出の合計金額（税込み・前年比較）",
    "Средний доход домохозяйства за последние двенадцать месяцев",
    "bell\x07 and\nbreak & </text>",
    "_" + "very_long_name_" * 12,
)


def blobs(rows=150, d=4, k=3, labelled=True, names=(), name="blobs", spread=0.7):
    X, classes = make_blobs(rows, d, centers=k, cluster_std=spread, random_state=1)
    features = (*names, *(f"x{at}" for at in range(d)))[:d]
    return Dataset(
        name,
        X,
        features,
        np.ones(d),
        np.ones(rows, dtype=bool),
        (classes,) if labelled else (),
        (*names, *(f"class {at}" for at in range(k)))[:k] if labelled else (),
    )


def plan(ks=(2, 3, 4), radii=(0.01, 0.5, 0.8), scales=(2.0, 30.0), k=3):
    return [
        *(("kmeans", {"k": k}) for k in ks),
        *(("fcm", {"k": k, "m": m}) for m in (1.5, 2.0)),
        *(("dbscan", {"eps": eps, "min_samples": 5}) for eps in radii),
        *(("mean_shift", {"bandwidth_scale": scale}) for scale in scales),
    ]


def sweep(dataset, configurations, objectives=("score",)):
    """Runs with at least two clusters are eligible, and all but k-means count as tuned."""
    space = Space(scale(dataset, "standard"))
    fits = [_fit(ESTIMATORS[name](**params), space) for name, params in configurations]
    scores = Scorer(space, dataset.references).score([fit["labels"] for fit in fits])
    runs = pd.DataFrame(
        {"run_id": f"run{at}", "scaler": "standard", "algorithm": name, "seed": 0, "status": "ok"}
        | {"params": json.dumps(params), "partition": fingerprint(fits[at]["labels"])}
        | {"score": np.nan, "fit_seconds": 0.01, "track": "label-free", **scores[at].values}
        for at, (name, params) in enumerate(configurations)
    )
    runs["eligible"] = runs["n_clusters"] > 1
    runs["reason"] = np.where(runs["eligible"], "", "fewer than 2 clusters")
    runs["trial"] = runs.groupby("algorithm").cumcount().where(runs["algorithm"] != "kmeans")
    runs["pareto"] = runs.index.isin([runs[name].idxmax() for name in objectives[1:]])
    board = runs.sort_values("score", ascending=False, kind="stable").drop_duplicates("algorithm")
    board.insert(0, "rank", board["eligible"].cumsum().where(board["eligible"]))
    board["tied_with"] = np.nan
    kept = {f"run{at}": Fit(**fits[at], silhouettes=scores[at].silhouettes) for at in board.index}
    plotter = RunPlotter(space)
    plots = {run: plotter.plots(fit, None) for run, fit in kept.items()}
    return Findings(
        dataset, "standard", objectives, runs, board.reset_index(drop=True), kept, plots
    )


def _fit(estimator, space):
    labels = estimator.fit_space(space).labels_
    centres = getattr(estimator, "cluster_centers_", None)
    return {
        "labels": canonical(labels),
        "landmarks": None if centres is None else centres[size_order(labels)],
        "memberships": getattr(estimator, "memberships_", None),
    }
