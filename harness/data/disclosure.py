"""What may be said of a table without telling about one of its rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Bools, Floats, Ints
from clusterboard.harness.data.dataset import Dataset

FEW_ROWS = 5
"""Nothing that is passed on describes fewer rows than this."""
_MANY_LEVELS = 50
_ARRAY = re.compile(r"\[[\[\s]*-?\d[-+\d\s.,eE\[\]]*\.[-+\d\s.,eE\[\]]*\]?")


def quotable(counts: Ints) -> Bools:
    """Which of a column's values may be quoted, given how many rows hold each.

    A rare value may not. Nor may any value of a column that holds mostly rare ones, or has a new
    one every few rows, as the addresses in a table of orders do.
    """
    common, rows = counts >= FEW_ROWS, counts.sum()
    personal = 2 * counts[common].sum() < rows or len(counts) > max(_MANY_LEVELS, rows / 10)
    return common & (not personal)


def anonymous(dataset: Dataset) -> Dataset:
    """The table with a number in place of each level and class that may not be quoted."""
    features, classes = list(dataset.features), list(dataset.classes)
    variables = list(dataset.variables)
    for at, variable in enumerate(variables):
        if variable.levels:
            counts = variable.values(dataset.X).value_counts()
            quoted = {None, *counts.index[quotable(counts.to_numpy(dtype=np.int64))]}
            levels = tuple(
                level if level in quoted else f"rare value {number}"
                for number, level in enumerate(variable.levels, 1)
            )
            variables[at] = replace(variable, levels=levels)
            features[variable.columns.start : variable.columns.stop] = variables[at].features
    if classes:
        sizes = np.bincount(dataset.references[0] + 1, minlength=len(classes) + 1)[1:]
        for label in np.flatnonzero(~quotable(sizes)):
            classes[label] = f"class {label}"
    return replace(
        dataset, features=tuple(features), classes=tuple(classes), variables=tuple(variables)
    )


def without_arrays(message: str) -> str:
    """An error's message without the rows that it may quote."""
    return _ARRAY.sub("[...]", message)


def describable(labels: Ints) -> Bools:
    """Whether each cluster, and then the noise, has enough rows. Any label indexes the result."""
    return np.roll(np.bincount(labels + 1), -1) >= FEW_ROWS


def overall_rows(labels: Ints) -> Ints:
    """All rows, unless the describable groups leave a few, which subtraction would then give."""
    told = describable(labels)[labels]
    return np.flatnonzero(told | (np.count_nonzero(~told) >= FEW_ROWS))


class Audit:
    """Keeps the groups whose means one page gives, and refuses one that would single out a row.

    A reader can add and subtract these means at will. A row's leverage among the groups'
    indicators is the largest share that it can have in the squared weights of such a sum. Among
    separate groups it is 1 / size, so one bound covers both a small group and a small difference.
    Rows that no partition tells apart form a cell, and are handled as one.
    """

    def __init__(self, partitions: Sequence[Ints]) -> None:
        table = pd.DataFrame(dict(enumerate(partitions)), copy=False)
        self._cells = table.groupby(list(table), sort=False).ngroup().to_numpy()
        self._sizes = np.bincount(self._cells)
        self._basis = np.empty((0, len(self._sizes)))
        self._leverage = np.zeros(len(self._sizes))

    def admits(self, rows: Ints) -> bool:
        """Whether the means of these rows, which fill whole cells, may be added to the page."""
        new = np.bincount(self._cells[rows], minlength=len(self._sizes)) / np.sqrt(self._sizes)
        new -= self._basis @ new @ self._basis
        if (length := np.linalg.norm(new)) < 1e-6:
            return True
        leverage = self._leverage + (new / length) ** 2 / self._sizes
        if leverage.max() > 1 / FEW_ROWS + 1e-9:
            return False
        self._basis, self._leverage = np.vstack([self._basis, new / length]), leverage
        return True


def blurred_range(values: Floats) -> tuple[float, float]:
    """Round limits that hold all but the few smallest and largest values."""
    ends = [FEW_ROWS - 1, len(values) - FEW_ROWS]
    low, high = np.sort(np.partition(values, ends)[ends])
    step = 10 ** np.floor(np.log10((high - low) / 2 or abs(high) or 1))
    return float(np.floor(low / step + 1e-9) * step), float(np.ceil(high / step - 1e-9) * step)
