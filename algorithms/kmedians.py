"""K-median: Manhattan assignment and coordinate-wise medians (Bradley et al. 1997)."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from clusterboard.algorithms.base import Clusterer
from clusterboard.algorithms.medians import RunningMedians, SortedColumns, sorted_columns
from clusterboard.algorithms.requirements import (
    new_rows,
    require_counts,
    require_init,
    require_seed,
)
from clusterboard.algorithms.seeding import starting_centres
from clusterboard.algorithms.tiles import Assignment, nearest_centres, space_tiles, tiled, widened
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.kernels import in_parallel
from clusterboard.geometry.space import Space

# With this many rows, late iterations visit only those near the border between two clusters.
_MANY_ROWS = 10_000
_STEPS_AHEAD = 6


class KMedians(Clusterer):
    """Minimises the sum of Manhattan distances from rows to their centres.

    `init` is "k-means++" for the best of `n_init` seeded starts, or one start as (k, d) centres.
    A start ends when no row changes cluster. A fit sets `labels_`, `cluster_centers_` (k, d),
    `inertia_` (the sum of distances), `n_iter_` and `converged_`.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        n_init: int = 10,
        max_iter: int = 300,
        init: Any = "k-means++",
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.max_iter = max_iter
        self.init = init
        self.random_state = random_state

    def check_parameters(self) -> None:
        require_counts(n_clusters=self.n_clusters, n_init=self.n_init, max_iter=self.max_iter)
        require_init(self.init, self.n_clusters)
        require_seed(self.random_state)

    def _fit(self, space: Space) -> None:
        starts = starting_centres(
            space, self.n_clusters, self.n_init, self.init, self.random_state, manhattan=True
        )
        tiles, columns = space.shared(space_tiles), space.shared(sorted_columns)
        descents = in_parallel(partial(_descend, space.X, tiles, columns, self.max_iter), starts)
        best = min(descents, key=lambda descent: descent.cost)
        self.inertia_, labels, self.cluster_centers_, self.n_iter_, self.converged_ = best
        self.labels_ = labels.astype(np.int64)

    def predict(self, X: ArrayLike) -> Ints:
        """The nearest centre of each row, in Manhattan distance."""
        rows = new_rows(self, X)
        return nearest_centres(tiled(rows), len(rows), widened(self.cluster_centers_), True)[0]

    def diagnostics(self) -> dict[str, float]:
        converged = float(self.converged_)
        return {"objective": self.inertia_, "n_iter": self.n_iter_, "converged": converged}


class _Descent(NamedTuple):
    cost: float
    labels: Any
    centres: Floats
    n_iter: int
    converged: bool


class _Border(NamedTuple):
    """The only rows that can change cluster while every centre stays within `reach` of these."""

    centres: Floats
    reach: float
    rows: Ints
    tiles: Floats


def _descend(
    X: Floats, tiles: Floats, columns: SortedColumns, max_iter: int, start: Floats
) -> _Descent:
    (n, d), k = X.shape, len(start)
    centres, every_row = widened(start), np.arange(n)
    found = nearest_centres(tiles, n, centres, True)
    _fill_empty_clusters(X, found.labels, found.nearest, centres)
    medians = RunningMedians(X, columns, found.labels, k)
    n_iter, moved, border = 0, n, None
    while moved and n_iter < max_iter:
        n_iter += 1
        before, moved = centres.copy(), 0
        medians.write(centres)
        if border and n_iter < max_iter and _drift(border.centres, centres) <= border.reach:
            labels = nearest_centres(border.tiles, len(border.rows), centres, True).labels
            moved = medians.relabel(border.rows, labels)
            if moved and medians.sizes.all():
                continue
        found, border = nearest_centres(tiles, n, centres, True), None
        moved += medians.relabel(every_row, found.labels)
        if np.count_nonzero(medians.sizes) < k:
            _fill_empty_clusters(X, found.labels, found.nearest, centres)
            medians.relabel(every_row, found.labels)
        elif n >= _MANY_ROWS and 0 < moved < n / 100:
            border = _border(X, centres, found, _STEPS_AHEAD * _drift(before, centres))
    cost = float(found.nearest.sum())
    return _Descent(cost, medians.labels, centres[:, :d].copy(), n_iter, not moved)


def _drift(before: Floats, after: Floats) -> float:
    return float(np.abs(after - before).sum(axis=1).max())


def _border(X: Floats, centres: Floats, found: Assignment, reach: float) -> _Border | None:
    """By the triangle inequality, with room for rounding. None if it would save little."""
    rows = np.flatnonzero(found.runner_up * (1 - 1e-9) - found.nearest <= 2 * reach)
    if not 0 < len(rows) < len(X) / 4:
        return None
    return _Border(centres.copy(), reach, rows, tiled(X.take(rows, axis=0)))


def _fill_empty_clusters(X: Floats, labels: Ints, distances: Floats, centres: Floats) -> None:
    """Restart each empty cluster at the costliest row that another cluster can spare."""
    sizes = np.bincount(labels, minlength=len(centres))
    for empty in np.flatnonzero(sizes == 0):
        row = np.argmax(np.where(sizes[labels] > 1, distances, -1))
        sizes[labels[row]] -= 1
        labels[row], distances[row], centres[empty, : X.shape[1]] = empty, 0, X[row]
