"""The graph that links each distinct row to its nearest ones."""

from typing import Any

import numpy as np
from scipy import sparse

from clusterboard.algorithms.requirements import distinct_rows
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.neighbours import nearest_neighbours
from clusterboard.geometry.space import Space


def vertices(space: Space) -> tuple[Floats, Ints]:
    """The distinct rows, and each row's place among them. Without duplicates, they keep order."""
    points, places, _ = space.shared(distinct_rows)
    return (points, places) if len(points) < len(places) else (space.X, np.arange(len(places)))


def neighbour_graph(space: Space, n_neighbors: int) -> Any:
    """A symmetric CSR array over `vertices`. An edge weighs 1 if it is mutual and ½ if not.

    A row counts as one of its own `n_neighbors`, but has no edge to itself.
    """
    points = space.shared(vertices)[0]
    n, k = len(points), min(n_neighbors, len(points))
    distinct = space if n == len(space.X) else Space(points)
    others = distinct.shared(nearest_neighbours, k).indices[:, 1:].ravel()
    arcs = sparse.csr_array((np.full(len(others), 0.5), others, np.arange(n + 1) * (k - 1)), (n, n))
    return arcs + arcs.T
