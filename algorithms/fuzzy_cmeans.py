"""Fuzzy c-means (Bezdek 1981)."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist, pdist

from clusterboard.algorithms.base import Clusterer
from clusterboard.algorithms.fuzzy_steps import Step, fuzzy_memberships, fuzzy_step
from clusterboard.algorithms.requirements import (
    new_rows,
    require_above,
    require_counts,
    require_init,
    require_seed,
)
from clusterboard.algorithms.seeding import starting_centres
from clusterboard.algorithms.tiles import tiled, widened
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.space import Space

# Three lengths, as shares of the weighted RMS distance from rows to centres.
_SETTLED = 1e-2  # Shorter steps are extrapolated.
_COMPARABLE = 1e-3  # Starts are compared once their steps are this short.
_COINCIDENT = 1e-3  # Nearer centres have collapsed.
_NEARLY_CRISP = 1.01
_ROUNDING = 1e-14


class Solution(NamedTuple):
    """Where an iteration has got to."""

    centres: Floats
    objective: float
    n_iter: int
    converged: bool


class FuzzyCMeans(Clusterer):
    """Minimises Σ u^m |x - centre|² over centres and memberships u that sum to 1 in each row.

    `init` is "k-means++" for the best of `n_init` seeded starts, or one start as (k, d) centres.
    The fit ends when the centres move by less than `tol` times the weighted RMS distance from rows
    to centres, or after `max_iter` passes. `tol=0` makes exactly `max_iter` plain updates.

    A fit sets `labels_`, `memberships_` (n, k), `cluster_centers_` (k, d), `objective_`, `n_iter_`,
    `converged_` and `collapsed_centres_`. With many features or a large m, centres can converge to
    one point. The surplus ones then come last and label no row, since only rounding divides them.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        m: float = 2.0,
        n_init: int = 3,
        tol: float = 1e-7,
        max_iter: int = 1000,
        init: Any = "k-means++",
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.n_init = n_init
        self.tol = tol
        self.max_iter = max_iter
        self.init = init
        self.random_state = random_state

    def check_parameters(self) -> None:
        require_counts(n_clusters=self.n_clusters, n_init=self.n_init, max_iter=self.max_iter)
        require_above("m", self.m, 1)
        require_above("tol", self.tol, 0, or_equal=True)
        require_init(self.init, self.n_clusters)
        require_seed(self.random_state)

    def _fit(self, space: Space) -> None:
        n, d = space.X.shape
        seeds = starting_centres(
            space, self.n_clusters, self.n_init, self.init, self.random_state, manhattan=False
        )
        origin, tiles = space.shared(centred_tiles)
        starts = [widened(seed - origin) for seed in seeds]
        if isinstance(self.init, str):
            # A row under a centre has all of its weight there, which can pin the centre to it.
            starts = [fuzzy_step(tiles, n, start, _NEARLY_CRISP).centres for start in starts]
        centres, _, self.n_iter_, self.converged_ = self._solve(space, starts)
        _, self.objective_, spread = fuzzy_step(tiles, n, centres, float(self.m))
        twins = (cdist(centres, centres) <= _COINCIDENT * spread).argmax(axis=1)
        surplus = twins != np.arange(len(twins))
        self.collapsed_centres_ = int(surplus.sum())
        if self.converged_:
            centres = centres[twins[np.argsort(surplus, kind="stable")]]
        self.cluster_centers_ = centres[:, :d] + origin
        self.memberships_ = fuzzy_memberships(tiles, n, centres, float(self.m))
        self.labels_ = self.memberships_.argmax(axis=1)

    def _solve(self, space: Space, starts: list[Floats]) -> Solution:
        """The best solution from these starts, in the coordinates of `centred_tiles`."""
        step = partial(fuzzy_step, space.shared(centred_tiles)[1], len(space.X), m=float(self.m))
        solutions = [Solution(start, math.inf, 0, False) for start in starts]
        if len(starts) > 1:
            rough = max(self.tol, _COMPARABLE) if self.tol else 0
            solutions = [_iterate(step, start, rough, self.max_iter) for start in solutions]
        best = min(solutions, key=lambda solution: solution.objective)
        return _iterate(step, best, self.tol, self.max_iter)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The (n, k) memberships of new rows."""
        rows = new_rows(self, X)
        centres = widened(self.cluster_centers_)
        return fuzzy_memberships(tiled(rows), len(rows), centres, float(self.m))

    def predict(self, X: ArrayLike) -> Ints:
        """The cluster in which each row has its largest membership."""
        labels: Ints = self.predict_proba(X).argmax(axis=1)
        return labels

    def diagnostics(self) -> dict[str, float]:
        u, n = self.memberships_, len(self.memberships_)
        logarithms = np.log(np.maximum(u, np.finfo(np.float64).tiny))
        values = {
            "objective": self.objective_,
            "n_iter": self.n_iter_,
            "converged": float(self.converged_),
            "collapsed_centres": self.collapsed_centres_,
            "partition_coefficient": float(np.einsum("ij,ij", u, u)) / n,
            "partition_entropy": abs(float(np.einsum("ij,ij", u, logarithms))) / n,
        }
        if self.n_clusters > 1 and not self.collapsed_centres_:
            separation = float(pdist(self.cluster_centers_, "sqeuclidean").min())
            values["xie_beni"] = self.objective_ / (n * separation)
        return values


def centred_tiles(space: Space) -> tuple[Floats, Floats]:
    """An origin among the rows and their tiles about it, so that sums keep their digits."""
    origin = np.median(space.X[:: 1 + len(space.X) // 1000], axis=0)
    return origin, tiled(space.X, origin)


def _length(move: Floats) -> float:
    return math.sqrt(np.vdot(move, move))


def _iterate(step: Callable[[Floats], Step], start: Solution, tol: float, limit: int) -> Solution:
    """Carry on until a step is shorter than `tol`, or `limit` passes have been made in all.

    The plain iteration converges linearly, and slowly if k is too large. Once it has settled, pairs
    of steps are extrapolated by SQUAREM (Varadhan and Roland 2008). That has the same fixed points,
    moves away from saddles, and is kept only where it lowers the objective.
    """
    centres, objective, n_iter, _ = start
    reach = 4.0
    while n_iter < limit:
        first, objective, spread = step(centres)
        n_iter += 1
        move = first - centres
        length = _length(move)
        if tol and length <= tol * spread + _ROUNDING * _length(centres):
            return Solution(first, objective, n_iter, True)
        if not tol or length > _SETTLED * spread or n_iter + 2 > limit:
            centres = first
            continue
        second, objective, _ = step(first)
        bend = second - first - move
        stride = length / max(_length(bend), length / reach)
        leap = step(centres + 2 * stride * move + stride**2 * bend)
        n_iter += 2
        if leap.objective <= objective * (1 + _ROUNDING):
            centres, objective, reach = leap.centres, leap.objective, max(reach, 2 * stride)
        else:
            centres, reach = second, max(2.0, stride / 4)
    return Solution(centres, objective, n_iter, False)
