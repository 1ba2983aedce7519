"""Agglomerative clustering: one hierarchy for each linkage, cut at any number of clusters."""

from clusterboard.algorithms.base import Clusterer
from clusterboard.algorithms.requirements import (
    require_choice,
    require_counts,
    require_distinct_rows,
)
from clusterboard.geometry.dendrogram import reachability_dendrogram
from clusterboard.geometry.linkage import CHAIN_LINKAGES, chain_dendrogram
from clusterboard.geometry.space import Space

LINKAGES = (*CHAIN_LINKAGES, "single")


class Agglomerative(Clusterer):
    """Merge the two closest clusters until `n_clusters` are left (Müllner, 2011).

    `linkage` is "ward", "average", "complete" or "single", on Euclidean distances. The hierarchy
    is SciPy's, except that equally close pairs may merge in another order. Single linkage comes
    from the spanning tree; the others take O(n² d) time. Each further `n_clusters` costs O(n).
    """

    def __init__(self, n_clusters: int = 2, linkage: str = "ward") -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage

    def check_parameters(self) -> None:
        require_counts(n_clusters=self.n_clusters)
        require_choice("linkage", self.linkage, LINKAGES)

    def _fit(self, space: Space) -> None:
        require_distinct_rows(space, self.n_clusters)
        if self.linkage == "single":
            hierarchy = space.shared(reachability_dendrogram, 1)
        else:
            hierarchy = space.shared(chain_dendrogram, self.linkage)
        self.labels_ = hierarchy.cut(self.n_clusters)
