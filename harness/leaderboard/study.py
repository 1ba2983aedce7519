"""The WDBC study's tables, with each configuration chosen by the study's own rules."""

import json

import pandas as pd

_NAMES = {
    "kmeans": "K-means",
    "kmedian": "K-median",
    "dbscan": "DBSCAN",
    "mean_shift": "Mean shift",
    "fcm": "Fuzzy c-means",
}
_SCANS = {
    "kmeans": ("k", ["wss", "native_silhouette"]),
    "mean_shift": ("bandwidth_scale", ["n_clusters", "smallest_cluster", "balance"]),
    "fcm": ("m", ["native_silhouette", "ari"]),
}


def study_tables(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By title: the three scans, then Table 2 beside the same runs on one footing."""
    runs = runs[runs["status"] == "ok"]
    needed = {"native_silhouette", "native_dunn", "native_ari", "ari"}
    runs = runs.reindex(columns=[*runs, *(needed - set(runs))])
    tables, picks = {}, []
    for algorithm, name in _NAMES.items():
        own = runs[runs["algorithm"] == algorithm]
        if own.empty:
            continue
        if algorithm in _SCANS:
            scanned, columns = _SCANS[algorithm]
            values = [json.loads(params).get(scanned) for params in own["params"]]
            scan = own[columns].assign(**{scanned: list(map(str, values))})
            tables[f"{name}: scan of {scanned}"] = scan[[scanned, *columns]]
        picks.append(_pick(algorithm, own).assign(algorithm=name))
    if picks:
        chosen = pd.concat(picks)
        columns = ["algorithm", "params", "native_silhouette", "native_dunn", "native_ari"]
        title = "The study's Table 2 (native_*), beside the same runs on one footing"
        table = chosen[[*columns, "silhouette", "ari", "coverage"]]
        tables[title] = table.assign(eligible=chosen["eligible"].map({True: "yes", False: "no"}))
    return tables


def _pick(algorithm: str, runs: pd.DataFrame) -> pd.DataFrame:
    """The best silhouette; for mean shift, the best balance among those nearest to 2 clusters."""
    if algorithm == "mean_shift":
        runs = runs.assign(off=(runs["n_clusters"] - 2).abs() + 0.5 * (runs["n_clusters"] < 2))
        return runs.sort_values(["off", "balance"], ascending=[True, False], kind="stable").head(1)
    return runs.sort_values("native_silhouette", ascending=False, kind="stable").head(1)
