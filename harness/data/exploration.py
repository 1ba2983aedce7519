"""Exploratory figures of a dataset's features, after imputation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.components import LEADING, principal_axes
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.scaling import scale, scoring_scaler

STRONG = 0.9
"""The least |r| of a strongly correlated pair."""
MOST_PAIRS = 1000
PAIRED = 2000
"""Only the first so many columns are correlated, since pairs grow with their square."""


@dataclass(frozen=True, eq=False)
class Exploration:
    """The tables that `inspect` shows."""

    statistics: pd.DataFrame
    """feature, mean, sd (n−1), min, q1, median, q3, max, skew, outliers (beyond 1.5 IQR)."""
    categories: pd.DataFrame
    """feature, levels, commonest, and the share of the rows that hold it."""
    duplicates: int
    """Rows whose features repeat an earlier row's."""
    correlated: pd.DataFrame
    """first, second, r: the strongest pairs, by falling |r|."""
    pca: pd.DataFrame
    """component, variance, ratio, cumulative: the leading ones, in the default scoring space."""


def explore(dataset: Dataset) -> Exploration:
    """All exploratory figures. Statistics and correlations are of the columns of numbers."""
    original = dataset.original()
    numbers = original.select_dtypes("number")
    X, names = numbers.to_numpy(dtype=np.float64), tuple(numbers)
    mean, sd, Z = X.mean(axis=0), X.std(axis=0, ddof=1), _standardised(X)
    low, q1, median, q3, high = np.quantile(X, [0, 0.25, 0.5, 0.75, 1], axis=0)
    statistics = pd.DataFrame(
        {"feature": names, "mean": mean, "sd": sd, "min": low, "q1": q1}
        | {"median": median, "q3": q3, "max": high, "skew": pd.DataFrame(Z).skew().to_numpy()}
        | {"outliers": outlier_counts(X)}
    )
    counts = {v.name: original[v.name].value_counts() for v in dataset.variables if v.levels}
    categories = pd.DataFrame(
        [(name, len(n), n.index[0], n.iloc[0] / len(X)) for name, n in counts.items()],
        columns=["feature", "levels", "commonest", "share"],
    )
    if dataset.distance == "euclidean":
        scaled = _standardised(dataset.X) * dataset.weights
    else:
        scaled = scale(dataset, scoring_scaler(dataset, "standard"))
    duplicates = len(X) - len(set(map(bytes, dataset.X + 0.0)))
    pca = _pca(scaled - scaled.mean(axis=0))
    correlated = _correlated(Z[:, :PAIRED], names)
    return Exploration(statistics, categories, duplicates, correlated, pca)


def _standardised(X: Floats) -> Floats:
    centred, varies = X - X.mean(axis=0), np.ptp(X, axis=0) > 0
    return np.asarray(np.divide(centred, X.std(axis=0, ddof=1), out=np.zeros_like(X), where=varies))


def outlier_counts(X: Floats) -> Ints:
    """How many values of each column lie more than 1.5 IQR beyond a quartile."""
    q1, q3 = np.quantile(X, [0.25, 0.75], axis=0)
    reach = 1.5 * (q3 - q1)
    return np.asarray(((q1 - reach > X) | (q3 + reach < X)).sum(axis=0))


def _correlated(Z: Floats, features: tuple[str, ...]) -> pd.DataFrame:
    r = np.triu(Z.T @ Z / (len(Z) - 1), k=1)
    first, second = np.nonzero(np.abs(r) >= STRONG)
    best = np.argsort(-np.abs(r[first, second]), kind="stable")[:MOST_PAIRS]
    first, second, names = first[best], second[best], np.array(features, dtype=object)
    return pd.DataFrame(
        {"first": names[first], "second": names[second], "r": r[first, second].clip(-1, 1)}
    )


def _pca(Z: Floats) -> pd.DataFrame:
    squares = principal_axes(Z, LEADING)[1]
    ratio = squares / (np.vdot(Z, Z) or 1)
    table = pd.DataFrame({"component": range(1, len(ratio) + 1)})
    return table.assign(variance=squares / (len(Z) - 1), ratio=ratio, cumulative=ratio.cumsum())
