"""Scalers as users' own would be written: objects with `fit` and `transform`."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Self

import numpy as np
import yaml

from clusterboard.geometry.arrays import Bools, Floats
from clusterboard.geometry.globe import Globe
from clusterboard.geometry.space import Space
from clusterboard.harness.config.groups import BUILT_IN, options
from clusterboard.harness.config.plugins import Target
from clusterboard.harness.config.settings import Component
from clusterboard.harness.data.dataset import Dataset

SKEWED = 1.5
"""The skewness from which a column counts as an amount."""


class Affine:
    """Subtracts a centre from each column and divides by a spread, or by 1 where there is none."""

    mismatch = 1.0

    def fit(self, X: Floats) -> Self:
        self.centre, spread = self._measure(X)
        self.spread = np.where((np.ptp(X, axis=0) > 0) & (spread > 0), spread, 1.0)
        return self

    def transform(self, X: Floats) -> Floats:
        rows = X - self.centre
        rows /= self.spread
        return rows

    def _measure(self, X: Floats) -> tuple[Floats, Floats]:
        return np.zeros(X.shape[1]), np.ones(X.shape[1])


class Standard(Affine):
    """Mean 0 and variance 1; the variance divides by n - `ddof`."""

    mismatch = 2.0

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

    mismatch = 1.0

    def fit(self, X: Floats) -> Self:
        from sklearn.preprocessing import QuantileTransformer

        self.ranks = QuantileTransformer(n_quantiles=min(1000, len(X)), subsample=None).fit(X)
        return self

    def transform(self, X: Floats) -> Floats:
        return np.asarray(self.ranks.transform(X))


class Log(Standard):
    """As `Standard`, after taking logarithms of the skewed columns.

    Such a column becomes log(1 + (x - floor) / step). The floor is 0, or its minimum if that is
    negative. The step is the first decile of what lies above the floor, so that the result does
    not depend on the unit. Below the floor, where only new rows lie, the curve is mirrored.
    """

    def fit(self, X: Floats) -> Self:
        self.columns = skewed(X)
        self.floor = np.minimum(X[:, self.columns].min(axis=0), 0)
        above = (X[:, self.columns] - self.floor).T
        self.step = np.array([np.quantile(column[column > 0], 0.1) for column in above])
        return super().fit(self._logged(X))

    def transform(self, X: Floats) -> Floats:
        return super().transform(self._logged(X))

    def _logged(self, X: Floats) -> Floats:
        above, X = X[:, self.columns] - self.floor, X.copy()
        X[:, self.columns] = np.sign(above) * (np.log(abs(above) + self.step) - np.log(self.step))
        return X


class Unit(Standard):
    """As `Standard`, then each row at length 1: its direction from the mean is what counts."""

    mismatch = 1.0

    def transform(self, X: Floats) -> Floats:
        return unit_rows(super().transform(X))


def skewed(X: Floats) -> Bools:
    """The columns of more than two values that have a long tail upwards, as amounts do."""
    low, high = X.min(axis=0), X.max(axis=0)
    shares = (X - X.mean(axis=0)) / np.where(high > low, high - low, 1)
    squares = shares * shares
    tailed = (squares * shares).mean(axis=0) > SKEWED * squares.mean(axis=0) ** 1.5
    return np.asarray(tailed & ((low < X) & (high > X)).any(axis=0))


def unit_rows(X: Floats) -> Floats:
    """Each row divided by its length. A row of zeros stays."""
    largest = np.abs(X).max(axis=1, keepdims=True)
    X = X / np.where(largest > 0, largest, 1)
    return np.asarray(X / np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1))


class Scaling:
    """A scaler fitted to a dataset, the same in every process, and the `space` that results.

    Of a mixed table it sees the numbers only. Two rows that differ in a category lie `mismatch`
    apart for it: as far as the scaler would put the two halves of a column of 0 and 1.
    """

    def __init__(self, dataset: Dataset, scaler: Component) -> None:
        assert scaler.target
        self._weights = dataset.weights
        self._numbers = ~dataset.indicators | (dataset.distance != "mixed")
        takes_seed = "random_state" in inspect.signature(scaler.target.load()).parameters
        if takes_seed and {**scaler.params, **scaler.private}.get("random_state") is None:
            scaler = replace(scaler, params={**scaler.params, "random_state": 0})
        with _seeded():
            self._fitted = scaler()
            if self._numbers.any():
                self._fitted.fit(dataset.X.compress(self._numbers, axis=1))
        on_globe = dataset.distance == "haversine" and type(self._fitted) is Affine
        self.space = (Globe if on_globe else Space)(self.transform(dataset.X))

    def transform(self, X: Floats) -> Floats:
        """Rows with the dataset's columns, as an algorithm sees them."""
        numbers = X.compress(self._numbers, axis=1)
        if self._numbers.any():
            with _seeded():
                numbers = np.asarray(self._fitted.transform(numbers), dtype=np.float64)
        if numbers.ndim != 2 or len(numbers) != len(X) or not np.isfinite(numbers).all():
            raise ValueError("the scaler must return a row of finite numbers for each row")
        if self._numbers.all():
            return numbers * self._weights if numbers.shape == X.shape else numbers
        rows: Floats = X * self._weights * getattr(self._fitted, "mismatch", Standard.mismatch)
        if numbers.shape[1] != self._numbers.sum():
            return np.hstack([numbers, rows[:, ~self._numbers]])
        rows[:, self._numbers] = numbers
        return rows


@contextmanager
def _seeded() -> Iterator[None]:
    """A plug-in may draw from NumPy's global generator, which is the user's in `predict`."""
    state = np.random.get_state()
    np.random.seed(0)
    try:
        yield
    finally:
        np.random.set_state(state)


def scoring_scaler(dataset: Dataset, name: str) -> str:
    """Vectors, places and distances have their standard space already."""
    return "none" if name == "standard" and not dataset.measured else name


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
    return Scaling(dataset, built_in_scalers()[name]).space.X
