"""Which of k-means' starts will win, found from the rows' products with each other.

A step of Lloyd's algorithm costs n k d. With the (n, n) products at hand, it costs n for each
centre and for each row that moves, whatever d is. On a wide table, that tries all the starts in
the time that scikit-learn takes for one, and it is left to run only the best.
"""

import math

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.kernels import in_parallel, kernel
from clusterboard.geometry.space import Space

_LEAST_COLUMNS, _MOST_ROWS = 64, 4000
_MOST_COPIES = 8
"""The products may take the memory of this many copies of the table."""
_ROUNDING = 1e-12
_TOLERANCE = 1e-4
"""scikit-learn stops once the centres move by this share of a column's variance."""


def is_wide(space: Space) -> bool:
    """Whether the products repay their time and memory."""
    n, d = space.X.shape
    return bool(d >= _LEAST_COLUMNS and n <= min(_MOST_ROWS, _MOST_COPIES * d))


def best_start(
    space: Space, k: int, n_init: int, max_iter: int, rng: np.random.RandomState
) -> Ints | None:
    """The k rows from which scikit-learn, drawing from `rng`, would reach its least inertia.

    None if a row is equally near to two of a start, as in counts: rounding then sets the course.
    """
    products = space.shared(_products)
    tolerance = _TOLERANCE * products.trace() / space.X.size
    starts = [_seed_rows(products, k, rng) for _ in range(n_init)]
    if any(_has_ties(products, start) for start in starts):
        return None
    inertias = np.array(in_parallel(lambda at: _inertia(products, at, max_iter, tolerance), starts))
    # Starts that reach one partition differ by rounding, and then the first counts.
    return starts[np.argmax(inertias <= inertias.min() + _ROUNDING * products.trace())]


def _products(space: Space) -> Floats:
    centred = space.X - space.X.mean(axis=0)
    return np.asarray(centred @ centred.T)


def _seed_rows(products: Floats, k: int, rng: np.random.RandomState) -> Ints:
    """Greedy k-means++, with scikit-learn's use of the random numbers."""
    n, norms = len(products), products.diagonal().copy()
    rows, costs = np.empty(k, dtype=np.int64), np.full(n, np.inf)
    candidates = rng.choice(n, 1, p=np.full(n, 1 / n))
    for c in range(k):
        if c:
            masses = rng.uniform(size=2 + int(math.log(k))) * costs.sum()
            candidates = np.minimum(np.searchsorted(costs.cumsum(), masses), n - 1)
        trials = np.clip(norms[candidates, None] - 2 * products[candidates] + norms, 0, costs)
        best = trials.sum(axis=1).argmin()
        rows[c], costs = candidates[best], trials[best]
    return rows


def _has_ties(products: Floats, start: Ints) -> bool:
    costs = products[start, start][:, None] - 2 * products[start]
    slack = _ROUNDING * products.trace() / len(products)
    return int(np.count_nonzero(costs <= costs.min(axis=0) + slack)) > len(products)


def _inertia(products: Floats, start: Ints, max_iter: int, tolerance: float) -> float:
    """Where Lloyd's algorithm ends. A centre is known by its product with every row."""
    n, k = len(products), len(start)
    centres, squares = products[start], products[start, start]
    labels, sums, nearest = np.full(n, -1), np.zeros((k, n)), np.empty(n, dtype=np.int64)
    everyone, costs, norms = np.arange(n), np.empty(n), products.diagonal().copy()
    for _ in range(max_iter):
        _assign(centres, squares, nearest, costs)
        _refill(nearest, costs + norms, k)
        if not _move(products, nearest, labels, sums):
            break
        sizes = np.maximum(np.bincount(labels, minlength=k), 1)
        across, before = np.bincount(labels, centres[labels, everyone], k) / sizes, squares
        np.multiply(sums, 1 / sizes[:, None], out=centres)
        squares = np.bincount(labels, centres[labels, everyone], k) / sizes
        if (before - 2 * across + squares).sum() <= tolerance:
            break
    _assign(centres, squares, nearest, costs)
    return float(costs.sum() + norms.sum())


def _refill(labels: Ints, distances: Floats, k: int) -> None:
    """An empty cluster takes the row that is furthest from its centre."""
    if len(empty := np.flatnonzero(np.bincount(labels, minlength=k) == 0)):
        labels[np.argsort(-distances)[: len(empty)]] = empty


@kernel()
def _assign(centres: Floats, squares: Floats, nearest: Ints, costs: Floats) -> None:
    """Each row's nearest centre, and the squared distance less the row's own square."""
    for c in range(len(centres)):
        for i in range(len(costs)):
            cost = squares[c] - 2 * centres[c, i]
            nearer = c == 0 or cost < costs[i]
            nearest[i], costs[i] = c if nearer else nearest[i], cost if nearer else costs[i]


@kernel()
def _move(products: Floats, nearest: Ints, labels: Ints, sums: Floats) -> int:
    """Bring `labels`, and each cluster's summed products, up to `nearest`. Counts the moves."""
    moves = 0
    for row in range(len(labels)):
        old, new = labels[row], nearest[row]
        if old != new:
            for i in range(len(labels)):
                sums[new, i] += products[row, i]
            for i in range(len(labels) if old >= 0 else 0):
                sums[old, i] -= products[row, i]
            labels[row] = new
            moves += 1
    return moves
