"""Communities of the nearest-neighbour graph."""

from bisect import bisect_left
from typing import Any

from sklearn.utils import check_random_state

from clusterboard.algorithms.base import Clusterer
from clusterboard.algorithms.modularity import Graph, communities, from_sparse
from clusterboard.algorithms.neighbour_graph import neighbour_graph, vertices
from clusterboard.algorithms.requirements import (
    require_above,
    require_counts,
    require_distinct_rows,
    require_seed,
)
from clusterboard.geometry.arrays import Ints
from clusterboard.geometry.partitions import canonical
from clusterboard.geometry.space import Space

# Every search bisects one ladder, so that fits in the same space share most of their steps.
_RESOLUTIONS = tuple(2 ** (rung / 8) for rung in range(-160, 96))


class Louvain(Clusterer):
    """Connected communities of high modularity in the graph of each row's nearest rows.

    The graph is that of `Spectral`: duplicate rows are one vertex. A higher `resolution` gives more
    communities, but how many depends on the table. So give `n_communities` instead, and the
    resolution is raised until there are at least that many. With neither, the resolution is 1.
    Parts of the graph that no edge links are never joined. A fit sets `labels_` and `resolution_`.
    """

    def __init__(
        self,
        n_communities: int | None = None,
        resolution: float | None = None,
        n_neighbors: int = 15,
        random_state: Any = 0,
    ) -> None:
        self.n_communities = n_communities
        self.resolution = resolution
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def check_parameters(self) -> None:
        require_above("n_neighbors", self.n_neighbors, 1)
        require_counts(n_neighbors=self.n_neighbors)
        require_seed(self.random_state)
        if self.n_communities is not None:
            require_counts(n_communities=self.n_communities)
        if self.resolution is not None:
            require_above("resolution", self.resolution, 0)
            if self.n_communities is not None:
                raise ValueError("n_communities must be None (null) where a resolution is given")

    def _fit(self, space: Space) -> None:
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))

        def at(resolution: float) -> Ints:
            return space.shared(_communities, self.n_neighbors, resolution, seed)

        self.resolution_ = float(self.resolution or 1)
        if self.n_communities is not None:
            require_distinct_rows(space, self.n_communities)
            top = len(_RESOLUTIONS) - 1
            rung = bisect_left(
                _RESOLUTIONS, self.n_communities, hi=top, key=lambda r: at(r).max() + 1
            )
            self.resolution_ = _RESOLUTIONS[rung]
        self.labels_ = canonical(at(self.resolution_)[space.shared(vertices)[1]])


def _graph(space: Space, n_neighbors: int) -> Graph:
    return from_sparse(space.shared(neighbour_graph, n_neighbors))


def _communities(space: Space, n_neighbors: int, resolution: float, seed: int) -> Ints:
    return communities(space.shared(_graph, n_neighbors), resolution, seed)
