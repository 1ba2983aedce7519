"""A table's traits, and how far each sets a group of rows apart."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.sampling import sample_rows
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.dates import as_days
from clusterboard.harness.data.disclosure import FEW_ROWS
from clusterboard.harness.data.traits import Amount, Category, Period, Share, Trait

_BLOCK = 256  # Columns at a time, which spares a wide table several copies.
_SAMPLE = 20_000
_FARTHEST = 3
"""About 10 interquartile ranges from the median."""
_CHANCE = 0.05
"""How often a group of random rows may have any trait that counts as a difference."""


class Traits:
    """All that can be said of one table's groups. It serves any number of partitions.

    Overall figures are those of the rows `among`; by default, of all.
    """

    def __init__(self, dataset: Dataset, among: Ints | None = None) -> None:
        self.categories: list[Category] = []
        self._numeric: list[Trait] = []
        self._numbers: list[Floats] = []
        for variable in dataset.variables if dataset.measured else ():
            if variable.levels:
                self._add_levels(variable.values(dataset.X), clustered=True)
            else:
                self._add_numbers(variable.name, dataset.X[:, variable.columns.start], True)
        reasons = {c["name"]: c["reason"] for c in dataset.reading.get("columns", [])}
        for name, values in dataset.descriptors.items():
            if values.count() < FEW_ROWS:
                continue
            if values.dtype.kind == "f":
                self._add_numbers(name, values.to_numpy(), clustered=False)
            elif reasons.get(name) in ("dates", "named date", "named timestamp"):
                self._add_dates(values)
            else:
                self._add_levels(values, clustered=False)
        levels = (trait for one in self.categories for trait in one.traits)
        self.all = [replace(trait, among=among) for trait in (*self._numeric, *levels)]
        self.scores = np.empty((len(dataset.X), len(self._numbers)))
        """(n, numeric traits) on one scale."""
        for first in range(0, len(self._numbers), _BLOCK):
            block = slice(first, first + _BLOCK)
            self.scores[:, block] = _scores(np.array(self._numbers[block]).T)

    def contrasts(self, groups: list[Ints]) -> Floats:
        """(groups, traits) standard deviations from the whole table; 0 where within chance."""
        means = np.array([self.scores[rows].mean(axis=0) for rows in groups])
        z = np.hstack([means, *(category.contrasts(groups) for category in self.categories)])
        sizes = np.array([len(rows) for rows in groups])[:, None]
        error = np.sqrt(1 / sizes - 1 / len(self.scores))
        bar = -NormalDist().inv_cdf(_CHANCE / 2 / max(len(self.all), 1))
        return np.where(np.abs(z) > bar * error + 1e-9, z, 0)

    def _add_numbers(self, name: str, values: Floats, clustered: bool) -> None:
        flag = all(((part == 0) | (part == 1)).all() for part in (values[:50], values))
        self._numeric.append((Share if flag else Amount)(name, clustered, values))
        self._numbers.append(values)

    def _add_dates(self, text: pd.Series) -> None:
        days, format = as_days(text)
        if format:
            self._numeric.append(Period(str(text.name), False, days, format))
            self._numbers.append(days)

    def _add_levels(self, values: pd.Series, clustered: bool) -> None:
        if (category := Category(values, clustered)).traits:
            self.categories.append(category)


def _scores(numbers: Floats) -> Floats:
    """Standardised, after far values are drawn in: one of them would hide every difference."""
    sample = pd.DataFrame(numbers[sample_rows(len(numbers), _SAMPLE)])
    low, median, high = sample.quantile([0.25, 0.5, 0.75]).to_numpy()
    spread = np.where(high > low, high - low, sample.max() - sample.min())
    scores = np.arcsinh((numbers - median) / np.where(spread > 0, spread, 1), order="C")
    scores = np.nan_to_num(scores.clip(-_FARTHEST, _FARTHEST), copy=False)
    scores -= scores.mean(axis=0)
    return np.asarray(scores / np.maximum(scores.std(axis=0), 1e-12))
