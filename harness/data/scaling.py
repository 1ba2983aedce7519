"""Scalers as users' own would be written: objects with `fit` and `transform`."""

from functools import cache
from typing import Any, Self

import numpy as np
import yaml

from clusterboard.geometry.arrays import Floats
from clusterboard.harness.config.groups import BUILT_IN, options
from clusterboard.harness.config.plugins import Target
from clusterboard.harness.config.settings import Component
from clusterboard.harness.data.dataset import Dataset


class Affine:
    """Subtracts a centre from each column and divides by a spread, or by 1 where there is none."""

    def fit(self, X: Floats) -> Self:
        self.centre, spread = self._measure(X)
        self.spread = np.where((np.ptp(X, axis=0) > 0) & (spread > 0), spread, 1.0)
        return self

    def transform(self, X: Floats) -> Floats:
        return (X - self.centre) / self.spread

    def _measure(self, X: Floats) -> tuple[Floats, Floats]:
        return np.zeros(X.shape[1]), np.ones(X.shape[1])


class Standard(Affine):
    """Mean 0 and variance 1; the variance divides by n - `ddof`."""

    def __init__(self, ddof: int = 0) -> None:
        self.ddof = ddof

    def _measure(self, X: Floats) -> tuple[Floats, Floats]:
        return X.mean(axis=0), X.std(axis=0, ddof=self.ddof)


class Robust(Affine):
    """Median 0 and interquartile range 1.

    A column that mostly holds one value has no such range. Its standard deviation stands in, so
    that the result does not depend on the column's unit.
    """

    def _measure(self, X: Floats) -> tuple[Floats, Floats]:
        low, median, high = np.quantile(X, [0.25, 0.5, 0.75], axis=0)
        return median, np.where(high > low, high - low, X.std(axis=0))


class MinMax(Affine):
    """From 0 to 1."""

    def _measure(self, X: Floats) -> tuple[Floats, Floats]:
        return X.min(axis=0), np.ptp(X, axis=0)


class Quantile:
    """Each value's rank as a share, by scikit-learn's transformer on all rows."""

    def fit(self, X: Floats) -> Self:
        from sklearn.preprocessing import QuantileTransformer

        self.ranks = QuantileTransformer(n_quantiles=min(1000, len(X)), subsample=None).fit(X)
        return self

    def transform(self, X: Floats) -> Floats:
        return np.asarray(self.ranks.transform(X))


def scaled(fitted: Any, X: Floats, weights: Floats) -> Floats:
    """Rows through a fitted scaler, with each encoded category weighing as one feature."""
    values = np.asarray(fitted.transform(X.copy()), dtype=np.float64)
    if values.ndim != 2 or len(values) != len(X) or not np.isfinite(values).all():
        raise ValueError("the scaler must return a row of finite numbers for each row")
    return values * weights if values.shape == X.shape else values


@cache
def built_in_scalers() -> dict[str, Component]:
    """Those that conf/scaler declares, by name."""
    found = {}
    for name, file in options("scaler", BUILT_IN).items():
        declared = yaml.safe_load(file.read_bytes())
        params = {key: value for key, value in declared.items() if not key.startswith("_")}
        found[name] = Component(name, Target(declared["_target_"]), params)
    return found


def scale(dataset: Dataset, name: str) -> Floats:
    """A dataset under a built-in scaler, for figures."""
    return scaled(built_in_scalers()[name]().fit(dataset.X), dataset.X, dataset.weights)
