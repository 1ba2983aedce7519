"""Exploratory figures of a dataset's features, after imputation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.components import principal_axes
from clusterboard.harness.data.dataset import Dataset

STRONG = 0.9
"""The least |r| of a strongly correlated pair."""
MOST_PAIRS = 1000


@dataclass(frozen=True, eq=False)
class Exploration:
    """The tables that `inspect` shows."""

    statistics: pd.DataFrame
    """feature, mean, sd (n−1), min, q1, median, q3, max, skew, outliers (beyond 1.5 IQR)."""
    duplicates: int
    """Rows whose features repeat an earlier row's."""
    correlated: pd.DataFrame
    """first, second, r: the strongest pairs, by falling |r|."""
    pca: pd.DataFrame
    """component, variance, ratio, cumulative, for the standardised features."""


def explore(dataset: Dataset) -> Exploration:
    """All exploratory figures."""
    X = dataset.X
    mean, sd = X.mean(axis=0), X.std(axis=0, ddof=1)
    Z = np.divide(X - mean, sd, out=np.zeros_like(X), where=np.ptp(X, axis=0) > 0)
    low, q1, median, q3, high = np.quantile(X, [0, 0.25, 0.5, 0.75, 1], axis=0)
    statistics = pd.DataFrame(
        {"feature": dataset.features, "mean": mean, "sd": sd, "min": low, "q1": q1}
        | {"median": median, "q3": q3, "max": high, "skew": pd.DataFrame(Z).skew().to_numpy()}
        | {"outliers": outlier_counts(X)}
    )
    duplicates = int(pd.DataFrame(X).duplicated().sum())
    return Exploration(
        statistics, duplicates, _correlated(Z, dataset.features), _pca(Z * dataset.weights)
    )


def outlier_counts(X: Floats) -> Ints:
    """How many values of each column lie more than 1.5 IQR beyond a quartile."""
    q1, q3 = np.quantile(X, [0.25, 0.75], axis=0)
    reach = 1.5 * (q3 - q1)
    return np.asarray(((q1 - reach > X) | (q3 + reach < X)).sum(axis=0))


def _correlated(Z: Floats, features: tuple[str, ...]) -> pd.DataFrame:
    pairs: list[tuple[str, str, float]] = []
    # By blocks, since a table may have tens of thousands of columns.
    for start in range(0, Z.shape[1], 256):
        r = np.triu(Z[:, start : start + 256].T @ Z[:, start:] / (len(Z) - 1), k=1)
        rows, columns = np.nonzero(np.abs(r) >= STRONG)
        best = np.argsort(-np.abs(r[rows, columns]), kind="stable")[:MOST_PAIRS]
        pairs += [
            (features[start + i], features[start + j], float(np.clip(r[i, j], -1, 1)))
            for i, j in zip(rows[best], columns[best], strict=True)
        ]
    pairs.sort(key=lambda pair: -abs(pair[2]))
    return pd.DataFrame(pairs[:MOST_PAIRS], columns=["first", "second", "r"])


def _pca(Z: Floats) -> pd.DataFrame:
    variance = principal_axes(Z)[1] / (len(Z) - 1)
    ratio = variance / (variance.sum() or 1)
    table = pd.DataFrame({"component": range(1, len(ratio) + 1), "variance": variance})
    return table.assign(ratio=ratio, cumulative=ratio.cumsum())
