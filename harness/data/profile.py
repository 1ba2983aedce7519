"""What each cluster is like, in the table's own units and words."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.disclosure import anonymous, quotable

NOTABLE = 0.5
"""Standard deviations from the overall mean at which a feature sets a cluster apart."""
_MOST_TRAITS = 5
_MOST_LEVELS = 3


def standardised_means(dataset: Dataset, labels: Ints) -> pd.DataFrame:
    """(clusters, d): standard deviations from the overall mean, indexed by cluster, noise last."""
    clusters, groups = _groups(labels)
    X = dataset.X
    sizes = np.bincount(groups)
    means = np.zeros((len(clusters), X.shape[1]))
    for at, column in enumerate(X.T):
        centred = column - column.mean()
        if np.ptp(centred) > 0:
            means[:, at] = np.bincount(groups, centred) / sizes / centred.std()
    return pd.DataFrame(means, pd.Index(clusters, name="cluster"), list(dataset.features))


def profile(dataset: Dataset, labels: Ints) -> pd.DataFrame:
    """A row for each cluster, noise last, given the label of each of the n fitted rows."""
    dataset, (clusters, groups) = anonymous(dataset), _groups(labels)
    sizes = np.bincount(groups)
    z = standardised_means(dataset, labels).to_numpy()
    columns: dict[str, Any] = {
        "cluster": clusters,
        "name": _names(dataset, z, clusters),
        "size": sizes,
        "share": sizes / len(labels),
        "distinguishing": [_distinguishing(dataset.features, row) for row in z],
    }
    blocks = np.split(dataset.X[np.argsort(groups, kind="stable")], np.cumsum(sizes)[:-1])
    means = np.array([block.mean(axis=0) for block in blocks])
    medians = np.array([np.median(block, axis=0) for block in blocks])
    for at, feature in enumerate(dataset.features):
        columns |= {f"{feature} mean": means[:, at], f"{feature} median": medians[:, at]}
    for name, values in dataset.descriptors.items():
        if values.dtype.kind == "f":
            grouped = values.groupby(groups)
            columns[f"{name} mean"] = grouped.mean().to_numpy()
            columns[f"{name} median"] = grouped.median().to_numpy()
        else:
            counts = values.value_counts()
            rare = values.isin(counts.index[~quotable(counts.to_numpy())])
            values = values.mask(rare, "other")
            order = pd.Index(values.fillna("missing").unique())
            columns[f"{name} mix"] = [_mix(own, order) for _, own in values.groupby(groups)]
    return pd.DataFrame(columns)


def _groups(labels: Ints) -> tuple[Ints, Ints]:
    """The clusters in order with noise last, and each row's place in that order."""
    noise = labels.max() + 1
    shifted = np.where(labels < 0, noise, labels)
    present = np.bincount(shifted) > 0
    clusters = np.flatnonzero(present)
    return np.where(clusters == noise, -1, clusters), (np.cumsum(present) - 1)[shifted]


def _by_strength(z: Floats) -> list[int]:
    return np.argsort(-np.abs(z).round(9), kind="stable").tolist()  # type: ignore[no-any-return]


def _distinguishing(features: tuple[str, ...], z: Floats) -> str:
    notable = [at for at in _by_strength(z)[:_MOST_TRAITS] if abs(z[at]) >= NOTABLE]
    return "; ".join(f"{features[at]} ({z[at]:+.1f} sd)" for at in notable)


def _names(dataset: Dataset, z: Floats, clusters: Ints) -> list[str]:
    """Two traits each. Namesakes get a third, then what tells them apart, then their numbers."""
    names = [
        "noise" if c < 0 else _name(dataset, row, 2) for c, row in zip(clusters, z, strict=True)
    ]
    for rows in _namesakes(names):
        for row in rows:
            names[row] = _name(dataset, z[row], 3)
    for rows in _namesakes(names):
        at = int(np.ptp(z[rows], axis=0).argmax())
        if np.ptp(z[rows, at]) > 0:
            low, high = ("lower", "higher") if len(rows) == 2 else ("lowest", "highest")
            names[rows[z[rows, at].argmin()]] += f" ({low} {_spoken(dataset.features[at])})"
            names[rows[z[rows, at].argmax()]] += f" ({high} {_spoken(dataset.features[at])})"
    for rows in _namesakes(names):
        for row in rows:
            names[row] += f" (cluster {clusters[row]})"
    return names


def _namesakes(names: list[str]) -> list[list[int]]:
    shared: dict[str, list[int]] = {name: [] for name, count in Counter(names).items() if count > 1}
    for row, name in enumerate(names):
        if name in shared:
            shared[name].append(row)
    return list(shared.values())


def _name(dataset: Dataset, z: Floats, most: int) -> str:
    # Of an encoded category, only the levels that a cluster has more of are worth naming.
    is_level = dataset.weights < 1
    z = np.where(is_level & (z < 0), 0, z)
    traits = sorted(at for at in _by_strength(z)[:most] if abs(z[at]) >= NOTABLE)
    degrees = np.where(is_level, "more", np.where(z > 0, "high", "low"))
    words = [f"{degrees[at]} {_spoken(dataset.features[at])}" for at in traits]
    return ", ".join(words) or "near average"


def _spoken(feature: str) -> str:
    return feature.replace("_", " ")


def _mix(values: pd.Series, order: pd.Index) -> str:
    """The commonest values, with their shares. Ties go by `order`."""
    shares = values.fillna("missing").value_counts(normalize=True).sort_index(key=order.get_indexer)
    parts = [f"{level} {share:.0%}" for level, share in shares.nlargest(_MOST_LEVELS).items()]
    more = len(shares) - len(parts)
    return ", ".join(parts) + (f" and {more:,} more" if more else "")
