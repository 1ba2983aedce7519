"""The sketch of a table from which `score` describes any labelling of it.

It is small whatever the table's size, and free of the table's origin, unit, row order and repeats.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from clusterboard.geometry.arrays import Bools, Floats, Ints
from clusterboard.geometry.components import principal_axes
from clusterboard.geometry.neighbours import Neighbours, nearest_neighbours
from clusterboard.geometry.space import Space
from clusterboard.geometry.spanning_tree import reachability_tree
from clusterboard.metrics.score.columns import (
    normalised,
    plain_columns,
    shown,
    standardised,
    unit_rows,
)
from clusterboard.metrics.score.gaps import Gaps, gaps
from clusterboard.metrics.score.ladder import Ladder, Views, ladder
from clusterboard.metrics.score.rows import standing_rows

ROWS = 5000
DIMENSIONS = 20
_WIDE_DIMENSIONS = 48
_DIRECTIONS_FROM = 8
"""With this many columns, a row's direction from the centre says more than its distance."""
_NEIGHBOURS = 15
_CLOSE = 4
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
    views: Views
    landscapes: tuple[Landscape, Landscape]
    """The density, fine and smoothed."""
    gaps: Gaps
    ladder: Ladder
    signals: Floats
    """Standardised columns: the table's, their ranks, then `WAVES` for each diffusion time."""
    swells: Floats
    """Each row's mean square in the waves of each diffusion time."""
    discrete: Bools
    """Which of the table's columns in `signals` have a few values only."""
    context: dict[str, float]
    """What kind of table this is."""


def sketch(space: Space) -> Sketch:
    """Call it through `space.shared`."""
    rows = standing_rows(space.X, ROWS)
    columns = plain_columns(space.X[rows])
    (n, d), (axes, spectrum) = columns.values.shape, _principal(columns.values)
    blurred = columns.blurred()
    projected = blurred @ axes
    points = Space(normalised(projected[:, :DIMENSIONS] if d > DIMENSIONS else blurred))
    near = points.shared(nearest_neighbours, min(_NEIGHBOURS + 1, n))
    # The floor gives duplicate rows a finite density.
    reach = np.sqrt(near.squared[:, 1:] + 0.003 * near.squared[:, -1].mean() + 1e-6)
    dimension = 1 / max(float(np.log(reach[:, -1:] / reach).mean()), 1 / DIMENSIONS)
    walk = _random_walk(_others(points))
    close, wide = reach[:, :_CLOSE][:, -1], np.exp(walk @ (walk @ np.log(reach[:, -1])))
    ends, lengths = _edges(points, near)
    power = min(max(dimension, 1.0), 6.0)
    fine, smooth = (_landscape(radii, ends, lengths, power) for radii in (close, wide))

    values = shown(columns.values)
    ranks, waves = rankdata(values, axis=0), _waves(walk)
    if d >= _DIRECTIONS_FROM:
        second = unit_rows(projected - projected.mean(axis=0))
    else:
        second = _sphered(points.X)
    other = Space(normalised(second))
    views = Views(points.X, _others(points), other.X, _others(other), _quartiles(ranks))

    commonest = np.array([np.unique(x, return_counts=True)[1].max() for x in values.T]) / n
    variances = np.square(points.X).mean(axis=0) + 1e-9
    lengths = np.sqrt(np.einsum("ij,ij->i", columns.values, columns.values))
    context = {
        "rows": np.log(n),
        "columns": np.log(min(d, 400)),
        "local_dimension": np.log(dimension),
        "linear_dimension": np.log(variances.sum() ** 2 / np.square(variances).sum()),
        "density_spread": np.log(np.log(wide).std() + 0.05),
        "length_spread": np.log(lengths.std() / (lengths.mean() + 1e-9) + 0.02),
        "leading_share": spectrum[:DIMENSIONS].sum(),
        "ties": commonest.mean(),
        "skew": np.log(np.abs((standardised(values) ** 3).mean(axis=0)).mean() + 0.2),
        "amounts": columns.skewed,
    }
    signals = standardised(np.hstack([values, ranks, *waves]))
    rungs = ladder(views, unit_rows(standardised(np.hstack(waves[:2]))), spectrum)
    swells = np.square(signals[:, 2 * len(commonest) :]).reshape(n, -1, WAVES).mean(axis=2)
    discrete = commonest > 0.25
    return Sketch(
        rows, views, (fine, smooth), gaps(points), rungs, signals, swells, discrete, context
    )


def _principal(X: Floats) -> tuple[Floats, Floats]:
    """The leading principal axes, and the share of the variance along each."""
    centred = X - X.mean(axis=0)
    axes, squares = principal_axes(centred, _WIDE_DIMENSIONS)
    return axes, squares / (np.einsum("ij,ij", centred, centred) + 1e-9)


def _others(points: Space) -> Ints:
    """Each row's nearest other rows: fewer in a tiny table, whose groups are tiny too."""
    n = len(points.X)
    near = points.shared(nearest_neighbours, min(_NEIGHBOURS + 1, n))
    return np.array(near.indices[:, 1 : 3 + n // 8], dtype=np.int64, order="C")


def _sphered(X: Floats) -> Floats:
    """With nearly the same variance in every direction, which parts long parallel groups."""
    variances, axes = np.linalg.eigh(X.T @ X / len(X))
    return np.asarray(X @ axes / np.sqrt(variances + 0.003))


def _quartiles(ranks: Floats) -> Ints:
    """Four codes for each column, numbered on from column to column."""
    codes = (4 * (ranks - 0.5) / len(ranks)).astype(np.int64)
    return np.ascontiguousarray(codes + 4 * np.arange(ranks.shape[1]))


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
