"""The coordinate-wise medians of clusters, kept up to date as rows change cluster.

Columns are sorted once. Each cluster keeps, in each column, the place of its lower median and the
number of its rows before that place. A row that moves changes those numbers, and the place then
walks the short way to the new median, so an update costs in proportion to the rows that moved.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.kernels import in_parallel, kernel
from clusterboard.geometry.space import Space

Places = NDArray[np.uint32]


class SortedColumns(NamedTuple):
    """`order[j, place]` is a row, and `ranks[row, j]` is its place in column j."""

    order: Places
    ranks: Places


def sorted_columns(space: Space) -> SortedColumns:
    """The order of each column of a space."""
    order = np.empty(space.X.T.shape, dtype=np.uint32)
    ranks = np.empty_like(order)

    def sort(j: int) -> None:
        order[j] = rows = np.argsort(space.X[:, j].copy())
        ranks[j, rows] = np.arange(len(rows), dtype=np.uint32)

    in_parallel(sort, range(len(order)))
    return SortedColumns(order, ranks.T.copy())


class RunningMedians:
    """The medians of k clusters, none of them empty, under changing labels."""

    def __init__(self, X: Floats, columns: SortedColumns, labels: Ints, k: int) -> None:
        self.X, self.columns = X, columns
        self.labels = labels.astype(np.uint32)
        self.sizes = np.bincount(labels, minlength=k)
        self._places = np.empty((k, X.shape[1]), dtype=np.int64)
        self._before = np.empty_like(self._places)
        self._before[:] = (self.sizes[:, None] - 1) // 2
        _find_places(columns.order, self.labels, self._before.T.copy(), self._places)

    def relabel(self, rows: Ints, labels: Ints) -> int:
        """Give these rows new labels, and say how many moved. This may leave a cluster empty."""
        ranks = self.columns.ranks
        return _move_rows(ranks, rows, labels, self.labels, self.sizes, self._places, self._before)

    def write(self, centres: Floats) -> None:
        """Put the medians in the first d columns of `centres`."""
        order = self.columns.order
        _walk(self.X, order, self.labels, self.sizes, self._places, self._before, centres)


@kernel()
def _find_places(order: Places, labels: Places, to_pass: Ints, places: Ints) -> None:
    for j in range(len(order)):
        for place in range(order.shape[1]):
            c = labels[order[j, place]]
            if to_pass[j, c] == 0:
                places[c, j] = place
            to_pass[j, c] -= 1


@kernel()
def _move_rows(
    ranks: Places, rows: Ints, new: Ints, labels: Places, sizes: Ints, places: Ints, before: Ints
) -> int:
    moved = 0
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        source, target = labels[row], np.uint32(new[i])
        if source != target:
            moved += 1
            labels[row] = target
            sizes[source] -= 1
            sizes[target] += 1
            for j in range(ranks.shape[1]):
                before[source, j] -= ranks[row, j] < places[source, j]
                before[target, j] += ranks[row, j] < places[target, j]
    return moved


@kernel()
def _walk(
    X: Floats,
    order: Places,
    labels: Places,
    sizes: Ints,
    places: Ints,
    before: Ints,
    centres: Floats,
) -> None:
    for j in range(len(order)):
        for c in range(len(sizes)):
            place, passed, wanted = places[c, j], before[c, j], (sizes[c] - 1) // 2
            while passed > wanted:
                place -= 1
                passed -= labels[order[j, place]] == c
            while passed <= wanted:
                passed += labels[order[j, place]] == c
                place += 1
            places[c, j], before[c, j] = place - 1, wanted
            median = X[order[j, place - 1], j]
            if sizes[c] % 2 == 0:
                while labels[order[j, place]] != c:
                    place += 1
                median = (median + X[order[j, place], j]) / 2
            centres[c, j] = median
