"""K-means: scikit-learn's, under our estimator contract."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.utils import check_random_state
from threadpoolctl import ThreadpoolController

from clusterboard.algorithms.best_start import best_start, is_wide
from clusterboard.algorithms.requirements import (
    new_rows,
    require_distinct_rows,
)
from clusterboard.algorithms.restarts import Restarted
from clusterboard.algorithms.tiles import nearest_centres, tiled, widened
from clusterboard.geometry.arrays import Ints
from clusterboard.geometry.space import Space


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def serial_and_unchecked() -> Iterator[None]:
    """Run scikit-learn without repeating our checks, and on one thread.

    Its threads add up their partial sums in the order in which they finish.
    """
    with (
        _thread_pools().limit(limits=1),
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        yield


class KMeans(Restarted):
    """Lloyd's algorithm from `n_init` k-means++ starts, with scikit-learn's labels for a seed.

    A fit sets `labels_`, `cluster_centers_` (k, d), `inertia_` and `n_iter_`.
    """

    def _fit(self, space: Space) -> None:
        from sklearn import cluster

        require_distinct_rows(space, self.n_clusters)
        with serial_and_unchecked():
            model = cluster.KMeans(**self.get_params())
            if (rows := self._best_start(space)) is not None:
                model.set_params(init=space.X[rows], n_init=1)
            model.fit(space.X)
        self.labels_ = model.labels_.astype(np.int64)
        self.cluster_centers_ = model.cluster_centers_
        self.inertia_ = float(model.inertia_)
        self.n_iter_ = int(model.n_iter_)

    def _best_start(self, space: Space) -> Ints | None:
        if self.n_init == 1 or not is_wide(space):
            return None
        rng = check_random_state(self.random_state)
        before = rng.get_state()
        if (rows := best_start(space, self.n_clusters, self.n_init, self.max_iter, rng)) is None:
            rng.set_state(before)
        return rows

    def predict(self, X: ArrayLike) -> Ints:
        """The nearest centre of each row."""
        rows = new_rows(self, X)
        return nearest_centres(tiled(rows), len(rows), widened(self.cluster_centers_), False)[0]

    def diagnostics(self) -> dict[str, float]:
        converged = float(self.n_iter_ < self.max_iter)
        return {"objective": self.inertia_, "n_iter": self.n_iter_, "converged": converged}
