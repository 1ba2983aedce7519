"""Agglomerative clustering: one hierarchy for each linkage, cut at any number of clusters."""

from numbers import Integral

import numpy as np
from sklearn.utils import check_scalar

from clusterboard.algorithms.base import Clusterer, Unsuitable
from clusterboard.geometry.dendrogram import Dendrogram, reachability_dendrogram
from clusterboard.geometry.distinct_rows import distinct_rows
from clusterboard.geometry.space import Space

LINKAGES = ("ward", "average", "complete", "single")


class Agglomerative(Clusterer):
    """Merge the two closest clusters until `n_clusters` are left (Müllner, 2011)."""

    def __init__(self, n_clusters: int = 2, linkage: str = "ward") -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage

    def check_parameters(self) -> None:
        check_scalar(self.n_clusters, "n_clusters", Integral, min_val=1)
        if self.linkage not in LINKAGES:
            raise ValueError(f"linkage must be one of {', '.join(LINKAGES)}, not {self.linkage!r}.")

    def _fit(self, space: Space) -> None:
        distinct = len(space.shared(distinct_rows).rows)
        if self.n_clusters > distinct:
            raise Unsuitable(f"{self.n_clusters} clusters need more than {distinct} distinct rows.")
        self.labels_ = space.shared(_hierarchy, self.linkage).cut(self.n_clusters)


def _hierarchy(space: Space, linkage: str) -> Dendrogram:
    if linkage == "single" or len(space.X) == 1:
        return space.shared(reachability_dendrogram, 1)
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import pdist

    merges = hierarchy.linkage(pdist(space.X), linkage)
    return Dendrogram(merges[:, :2].astype(np.int64), merges[:, 2], merges[:, 3].astype(np.int64))
