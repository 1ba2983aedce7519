"""The parameters of an estimator that keeps the best of several seeded starts."""

from typing import Any

from clusterboard.algorithms.base import Clusterer
from clusterboard.algorithms.requirements import require_counts, require_seed


class Restarted(Clusterer):
    """`n_init` starts of `n_clusters` clusters, each of at most `max_iter` steps."""

    def __init__(
        self, n_clusters: int = 8, n_init: int = 10, max_iter: int = 300, random_state: Any = None
    ) -> None:
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state

    def check_parameters(self) -> None:
        require_counts(n_clusters=self.n_clusters, n_init=self.n_init, max_iter=self.max_iter)
        require_seed(self.random_state)
