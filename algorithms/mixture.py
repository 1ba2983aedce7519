"""Gaussian mixtures: scikit-learn's, under our estimator contract."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from clusterboard.algorithms.base import Clusterer, Unsuitable
from clusterboard.algorithms.kmeans import serial_and_unchecked
from clusterboard.algorithms.requirements import (
    new_rows,
    require_choice,
    require_counts,
    require_distinct_rows,
    require_seed,
)
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.space import Space


class GaussianMixture(Clusterer):
    """A mixture of Gaussians, fitted by expectation-maximisation."""

    def __init__(
        self,
        n_clusters: int = 8,
        covariance_type: str = "full",
        n_init: int = 1,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.covariance_type = covariance_type
        self.n_init = n_init
        self.random_state = random_state

    def check_parameters(self) -> None:
        require_counts(n_clusters=self.n_clusters, n_init=self.n_init)
        require_choice(
            "covariance_type", self.covariance_type, ("full", "tied", "diag", "spherical")
        )
        require_seed(self.random_state)

    def _fit(self, space: Space) -> None:
        from sklearn import mixture

        require_distinct_rows(space, self.n_clusters)
        if len(space.X) < 2:
            raise Unsuitable("a mixture needs at least 2 rows (n_samples=1)")
        self._origin = space.X.mean(axis=0)
        self._unit = float(np.sqrt(space.X.var(axis=0).mean())) or 1.0
        rows = (space.X - self._origin) / self._unit
        self._model = mixture.GaussianMixture(
            self.n_clusters,
            covariance_type=self.covariance_type,
            n_init=self.n_init,
            random_state=self.random_state,
        )
        with serial_and_unchecked(), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            self.memberships_ = self._model.fit(rows).predict_proba(rows)
            self.bic_ = self._model.bic(rows) + 2 * rows.size * np.log(self._unit)
        self.labels_ = self.memberships_.argmax(axis=1)
        self.cluster_centers_ = self._model.means_ * self._unit + self._origin
        self.n_iter_, self.converged_ = self._model.n_iter_, self._model.converged_

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The (n, k) posterior probabilities of new rows."""
        rows = new_rows(self, X)
        return np.asarray(self._model.predict_proba((rows - self._origin) / self._unit))

    def predict(self, X: ArrayLike) -> Ints:
        """The most probable component of each row."""
        labels: Ints = self.predict_proba(X).argmax(axis=1)
        return labels

    def diagnostics(self) -> dict[str, float]:
        return {"bic": self.bic_, "n_iter": self.n_iter_, "converged": float(self.converged_)}
