"""The estimator contract, with a second entrance for runs that share a space."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import validate_data

from clusterboard.geometry.space import Space


class Unsuitable(ValueError):
    """These parameters cannot apply to this data. A sweep skips the run and gives the reason."""


class Clusterer(ClusterMixin, BaseEstimator):
    """A scikit-learn clusterer whose costly structures live in a `Space`."""

    def check_parameters(self) -> None:
        """Raise a ValueError for a value that no data could make valid."""

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Cluster the rows of `X`, of shape (n, d). `y` is ignored."""
        return self.fit_space(Space(validate_data(self, X, dtype=np.float64)))

    def fit_space(self, space: Space) -> Self:
        """Cluster finite, validated rows, reusing whatever earlier fits built in `space`."""
        self.check_parameters()
        self.n_features_in_ = space.X.shape[1]
        self._fit(space)
        return self

    def diagnostics(self) -> dict[str, float]:
        """The fit's own objective and convergence, by the names in the metrics catalogue."""
        return {}

    def _fit(self, space: Space) -> None:
        raise NotImplementedError
