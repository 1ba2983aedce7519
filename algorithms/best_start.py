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
    costs, norms, work = np.empty(n), products.diagonal().copy(), np.empty((2, k))
    for _ in range(max_iter):
        _assign(centres, squares, nearest, costs)
        if not (sizes := np.bincount(nearest, minlength=k)).all():
            sizes = _refill(nearest, costs + norms, sizes)
        if not _move(products, nearest, labels, sums):
            break
        if _recentre(labels, sums, sizes, centres, squares, work) <= tolerance:
            break
    _assign(centres, squares, nearest, costs)
    return float(costs.sum() + norms.sum())


def _refill(labels: Ints, distances: Floats, sizes: Ints) -> Ints:
    """An empty cluster takes the row that is furthest from its centre. Returns the new sizes."""
    empty = np.flatnonzero(sizes == 0)
    labels[np.argsort(-distances)[: len(empty)]] = empty
    return np.maximum(np.bincount(labels, minlength=len(sizes)), 1)


@kernel()
def _assign(centres: Floats, squares: Floats, nearest: Ints, costs: Floats) -> None:
    """Each row's nearest centre, and the squared distance less the row's own square."""
    for i in range(len(costs)):
        nearest[i], costs[i] = 0, np.inf
    for c in range(len(centres)):
        square = squares[c]
        for i in range(len(costs)):
            cost, least, label = square - 2 * centres[c, i], costs[i], nearest[i]
            nearest[i] = c if cost < least else label
            costs[i] = min(cost, least)


@kernel()
def _recentre(
    labels: Ints, sums: Floats, sizes: Ints, centres: Floats, squares: Floats, work: Floats
) -> float:
    """Move the centres to their clusters' means. Returns the sum of their squared steps."""
    for c in range(len(sizes)):
        work[0, c] = work[1, c] = 0.0
    for row, c in enumerate(labels):
        work[0, c] += centres[c, row]
        work[1, c] += sums[c, row]
    steps = 0.0
    for c in range(len(sizes)):
        share = 1 / sizes[c]
        square = work[1, c] * share * share
        steps += squares[c] - 2 * work[0, c] * share + square
        squares[c] = square
        for i in range(len(labels)):
            centres[c, i] = sums[c, i] * share
    return steps


@kernel()
def _move(products: Floats, nearest: Ints, labels: Ints, sums: Floats) -> int:
    """Bring `labels`, and each cluster's summed products, up to `nearest`. Counts the moves."""
    moves = 0
    for row in range(len(labels)):
        old, new = labels[row], nearest[row]
        if old != new:
            own, gaining, losing = products[row], sums[new], sums[old]
            for i in range(len(own)):
                gaining[i] += own[i]
            for i in range(len(own) if old >= 0 else 0):
                losing[i] -= own[i]
            labels[row] = new
            moves += 1
    return moves
