"""scikit-fuzzy's c-means, under our estimator contract."""

import math

import numpy as np

from clusterboard.algorithms.base import Unsuitable
from clusterboard.algorithms.fuzzy_cmeans import FuzzyCMeans, Solution, centred_tiles
from clusterboard.algorithms.fuzzy_steps import fuzzy_memberships
from clusterboard.algorithms.tiles import widened
from clusterboard.geometry.arrays import Floats
from clusterboard.geometry.space import Space


class SkfuzzyCMeans(FuzzyCMeans):
    """`FuzzyCMeans`, with the same starts and attributes, iterated by `skfuzzy.cmeans`.

    Here `tol` bounds the root mean square change of the rows' memberships.
    """

    def _solve(self, space: Space, starts: list[Floats]) -> Solution:
        from skfuzzy.cluster import cmeans

        n, m = len(space.X), float(self.m)
        if self.n_clusters**-m < 1e-300:
            raise Unsuitable(f"scikit-fuzzy's weights underflow at m={m:g}; use a smaller m")
        origin, tiles = space.shared(centred_tiles)
        # scikit-fuzzy floors distances at 2e-16, whatever the units.
        unit = float(np.abs(tiles).max()) or 1.0
        columns = ((space.X - origin) / unit).T

        def solve(start: Floats) -> Solution:
            # Given memberships, it leaves NumPy's global generator alone.
            memberships = fuzzy_memberships(tiles, n, start, m).T
            centres, *_, objectives, n_iter, _ = cmeans(
                columns, len(start), m, self.tol * math.sqrt(n), self.max_iter, init=memberships
            )
            objective = objectives[-1] * unit**2
            return Solution(widened(centres * unit), objective, n_iter, n_iter < self.max_iter)

        return min(map(solve, starts), key=lambda solution: solution.objective)
