"""Starting centres, by greedy k-means++ (Arthur and Vassilvitskii 2007)."""

import math
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from clusterboard.algorithms.base import Unsuitable
from clusterboard.algorithms.requirements import require_distinct_rows
from clusterboard.algorithms.tiles import ROWS, space_tiles, tile_distances
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.kernels import kernel
from clusterboard.geometry.space import Space


def starting_centres(
    space: Space, n_clusters: int, n_init: int, init: Any, random_state: Any, manhattan: bool
) -> list[Floats]:
    """`n_init` sets of (k, d) centres, or `init` alone if it is a table.

    Each further centre is the best of a few rows, drawn in proportion to their cost so far: the
    Manhattan or the squared Euclidean distance to the nearest centre.
    """
    require_distinct_rows(space, n_clusters)
    n, d = space.X.shape
    if not isinstance(init, str):
        centres = np.array(init, dtype=np.float64)
        if centres.shape[1] != d:
            raise Unsuitable(f"init has {centres.shape[1]} columns, but the data has {d}")
        return [centres]
    tiles = space.shared(space_tiles)
    trials = 2 + int(math.log(n_clusters))
    draws = check_random_state(random_state).random_sample((n_init, n_clusters, trials))
    return [space.X[_seed_rows(tiles, n, start, manhattan)] for start in draws]


def _seed_rows(tiles: Floats, n: int, draws: Floats, manhattan: bool) -> Ints:
    n_clusters, trials = draws.shape
    costs = np.zeros((len(tiles), ROWS))
    costs.ravel()[:n] = np.inf
    rows = np.full(n_clusters, int(draws[0, 0] * n))
    _choose(
        tiles,
        draws,
        manhattan,
        costs,
        rows,
        np.empty((trials, tiles.shape[1])),
        np.empty((len(tiles), trials, ROWS)),
        np.empty((trials, len(tiles))),
        np.full(trials, rows[0]),
    )
    return rows


@kernel(fastmath={"reassoc"})
def _choose(
    tiles: Floats,
    draws: Floats,
    manhattan: bool,
    costs: Floats,
    rows: Ints,
    centres: Floats,
    trial_costs: Floats,
    tile_costs: Floats,
    candidates: Ints,
) -> None:
    """Fill `rows`. The arguments after it are work space."""
    trials = len(candidates)
    for c in range(len(rows)):
        for trial in range(trials):
            row = candidates[trial]
            for j in range(tiles.shape[1]):
                centres[trial, j] = tiles[row // ROWS, j, row % ROWS]
        for t in range(len(tiles)):
            tile_distances(tiles[t], centres, manhattan, trial_costs[t])
            for trial in range(trials):
                total = 0.0
                for i in range(costs.shape[1]):
                    total += min(trial_costs[t, trial, i], costs[t, i])
                tile_costs[trial, t] = total
        best, least = 0, np.inf
        for trial in range(trials):
            total = 0.0
            for t in range(len(tiles)):
                total += tile_costs[trial, t]
            if total < least:
                best, least = trial, total
        rows[c] = candidates[best]
        if c + 1 == len(rows):
            return
        for t in range(len(tiles)):
            for i in range(costs.shape[1]):
                costs[t, i] = min(trial_costs[t, best, i], costs[t, i])
        for trial in range(trials):
            t, rest = _locate(tile_costs[best], draws[c + 1, trial] * least)
            candidates[trial] = t * ROWS + _locate(costs[t], rest)[0]


@kernel()
def _locate(weights: Floats, mass: float) -> tuple[int, float]:
    """The positive weight at which the running sum passes `mass`, and the mass left for it."""
    place, rest = 0, 0.0
    for i in range(len(weights)):
        if weights[i] > 0:
            place, rest = i, mass
            mass -= weights[i]
            if mass < 0:
                break
    return place, rest
