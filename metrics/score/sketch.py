"""The sketch of a table from which `score` describes any labelling of it.

It is small whatever the table's size, and free of the table's origin, unit and row order.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from clusterboard.geometry.arrays import Bools, Floats, Ints
from clusterboard.geometry.components import principal_axes
from clusterboard.geometry.neighbours import Neighbours, nearest_neighbours
from clusterboard.geometry.sampling import sample_rows
from clusterboard.geometry.space import Space
from clusterboard.geometry.spanning_tree import reachability_tree

ROWS = 5000
DIMENSIONS = 20
_COLUMNS = 100
_NEIGHBOURS = 15
_CLOSE = 4
_GRID = 2.0**20
"""Coordinates are rounded, so that the data's last bits decide no tie between neighbours."""
_DIFFUSION_STEPS = (4, 28, 160)
WAVES = 8


class Landscape(NamedTuple):
    """A density, as the volume around each row (n,) and the edges (m, 2) by rising volume (m,)."""

    volumes: Floats
    ends: Ints
    levels: Floats


class Sketch(NamedTuple):
    rows: Ints
    """The table's rows that stand in the sketch, n of them."""
    points: Floats
    """(n, d) leading principal components, with a mean variance of 1."""
    neighbours: Ints
    """Each row's nearest other rows."""
    landscapes: tuple[Landscape, Landscape]
    """The density, fine and smoothed."""
    signals: Floats
    """Standardised columns: the table's, their ranks, then `WAVES` for each diffusion time."""
    discrete: Bools
    """Which of the table's columns in `signals` have a few values only."""
    context: dict[str, float]
    """What kind of table this is."""


def sketch(space: Space) -> Sketch:
    """Call it through `space.shared`. The table has at least two rows."""
    rows = np.sort(sample_rows(len(space.X), ROWS))
    columns = _softened(_normalised(space.X[rows]))
    order = np.lexsort(columns.T[::-1])
    rows, columns = rows[order], columns[order]
    reduced = columns.shape[1] > DIMENSIONS
    leading = columns @ principal_axes(columns, DIMENSIONS)[0] if reduced else columns
    points = Space(_normalised(leading))
    near = points.shared(nearest_neighbours, min(_NEIGHBOURS + 1, len(rows)))
    others = np.array(near.indices[:, 1:], dtype=np.int64, order="C")
    # The floor gives duplicate rows a finite density.
    reach = np.sqrt(near.squared[:, 1:] + 0.003 * near.squared[:, -1].mean() + 1e-6)
    dimension = 1 / max(float(np.log(reach[:, -1:] / reach).mean()), 1 / DIMENSIONS)
    walk = _random_walk(others)
    close, wide = reach[:, :_CLOSE][:, -1], np.exp(walk @ (walk @ np.log(reach[:, -1])))
    ends, lengths = _edges(points, near)
    power = min(max(dimension, 1.0), 6.0)
    fine, smooth = (_landscape(radii, ends, lengths, power) for radii in (close, wide))

    shown = columns[:, :: -(-columns.shape[1] // _COLUMNS)]
    commonest = np.array([np.unique(x, return_counts=True)[1].max() for x in shown.T]) / len(rows)
    variances = np.square(points.X).mean(axis=0) + 1e-9
    context = {
        "rows": np.log(len(rows)),
        "columns": np.log(min(columns.shape[1], _COLUMNS)),
        "local_dimension": np.log(dimension),
        "linear_dimension": np.log(variances.sum() ** 2 / np.square(variances).sum()),
        "density_spread": np.log(np.log(wide).std() + 0.05),
        "ties": commonest.mean(),
        "skew": np.log(np.abs((_standardised(shown) ** 3).mean(axis=0)).mean() + 0.2),
    }
    signals = _standardised(np.hstack([shown, rankdata(shown, axis=0), *_waves(walk)]))
    return Sketch(rows, points.X, others, (fine, smooth), signals, commonest > 0.25, context)


def _normalised(X: Floats) -> Floats:
    """Centred and rounded, with a mean variance of 1 and without constant columns."""
    varying = np.ptp(X, axis=0) > 0
    if not varying.any():
        return np.zeros((len(X), 1))
    offsets = X[:, varying] - X[0, varying]
    offsets /= np.abs(offsets).max()
    offsets -= offsets.mean(axis=0)
    return np.asarray(np.round(offsets * (_GRID / np.sqrt(np.square(offsets).mean()))) / _GRID)


def _softened(X: Floats) -> Floats:
    """With far tails drawn in, so that a few outliers do not decide every moment."""
    limit = 3 * X.std(axis=0) + 1e-9
    beyond = np.maximum(np.abs(X) / limit - 1, 0)
    return np.asarray(X - np.sign(X) * limit * (beyond - np.log1p(3 * beyond) / 3))


def _standardised(X: Floats) -> Floats:
    centred = X - X.mean(axis=0)
    return np.ascontiguousarray(centred / (centred.std(axis=0) + 1e-9))


def _random_walk(neighbours: Ints) -> sparse.csr_array:
    """Transitions on the symmetric graph of each row's ten nearest rows."""
    nearest = neighbours[:, :10]
    n, k = nearest.shape
    arcs = sparse.csr_array((np.ones(n * k), nearest.ravel(), np.arange(n + 1) * k), (n, n))
    graph = arcs + arcs.T + sparse.eye_array(n)
    return sparse.csr_array(sparse.diags_array(1 / graph.sum(axis=1)) @ graph)


def _waves(walk: sparse.csr_array) -> list[Floats]:
    """Diffused noise: it levels out within a group long before it does between groups."""
    waves, found = np.random.default_rng(0).normal(size=(walk.shape[0], WAVES)), []
    for step in range(1, _DIFFUSION_STEPS[-1] + 1):
        waves = walk @ waves
        if step in _DIFFUSION_STEPS:
            # Without whitening, the slowest mode would drown the next ones.
            centred = waves - waves.mean(axis=0)
            values, vectors = np.linalg.eigh(centred.T @ centred)
            found.append(centred @ (vectors * (np.abs(values) + 1e-6) ** -0.25) @ vectors.T)
    return found


def _edges(points: Space, near: Neighbours) -> tuple[Ints, Floats]:
    """Pairs of near rows and their distances. A spanning tree's edges connect them all."""
    n = len(points.X)
    tree = points.shared(reachability_tree, min(_CLOSE + 1, n))
    nearest = near.indices[:, 1:9]
    arcs = np.column_stack([np.arange(n).repeat(nearest.shape[1]), nearest.ravel()])
    pairs = np.sort(np.vstack([arcs, tree.ends]), axis=1)
    ends = np.column_stack(np.divmod(np.unique(pairs[:, 0] * n + pairs[:, 1]), n))
    return ends, np.linalg.norm(points.X[ends[:, 0]] - points.X[ends[:, 1]], axis=1)


def _landscape(radii: Floats, ends: Ints, lengths: Floats, power: float) -> Landscape:
    spans = np.maximum(radii[ends].max(axis=1), lengths)
    order = np.argsort((spans + 1e-3 * lengths).astype(np.float32), kind="stable")
    return Landscape(radii**power, ends[order], spans[order] ** power)
