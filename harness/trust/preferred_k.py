"""Which number of clusters each index prefers."""

from typing import Any

import numpy as np
import pandas as pd

from clusterboard.metrics.catalogue import METRICS

# These rise or fall with k, or ignore it, whatever the data.
_SILENT_ON_K = ("cohesion", "separation", "wss", "between_total_ss", "coverage", "balance")


def preferred_k(runs: pd.DataFrame) -> list[dict[str, Any]]:
    """For one dataset's runs: the k of each index's best eligible run, the smallest in a tie."""
    eligible = runs[runs["eligible"].astype(bool)]
    if eligible["n_clusters"].nunique() < 2:  # Without a choice there is no preference.
        return []
    found: list[dict[str, Any]] = []
    for name, metric in METRICS.items():
        ranks = metric.kind == "internal" and metric.direction and name not in _SILENT_ON_K
        if ranks and name in eligible and eligible[name].notna().any():
            merit = metric.direction * eligible[name]
            k = eligible.loc[merit == merit.max(), "n_clusters"].min()
            found.append({"index": name, "k": int(k)})
    if (k := _elbow(eligible)) is not None:
        found.append({"index": "elbow", "k": k})
    return found


def _elbow(runs: pd.DataFrame) -> int | None:
    """The k after which the fall of log WSS slows most, over the tightest run of each k."""
    if not {"wss", "between_total_ss"} <= set(runs):
        return None
    # Dropping rows as noise would lower the sum of squares for nothing.
    whole = runs[runs["coverage"] == 1].dropna(subset=["wss", "between_total_ss"])
    least = whole.groupby("n_clusters")["wss"].min()
    if len(least) < 2 or whole["wss"].max() == 0:
        return None
    loosest = whole.iloc[whole["wss"].argmax()]
    total = loosest["wss"] / (1 - loosest["between_total_ss"])
    curve = pd.Series({1: total, **least}).cummin().clip(lower=1e-12 * total)
    k = curve.index.to_numpy(dtype=float)
    slopes = np.diff(np.log(curve.to_numpy())) / np.diff(k)
    return int(k[1 + np.diff(slopes).argmax()]) if len(k) > 2 else None
