"""A run's preparation and clusters as one scikit-learn object."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin

from clusterboard.geometry.arrays import Ints
from clusterboard.geometry.partitions import NOISE
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.prediction.predictor import Predictor


class ClusterModel(ClusterMixin, BaseEstimator):
    """It is fitted already, and stays so: `fit` and `clone` leave it as it is.

    It holds the training table, and so does its pickle. `labels_` has the cluster of each training
    row, and `names` the user's names for the clusters. As scikit-learn has no missing label, a
    row without any feature counts as noise, -1.
    """

    def __init__(self, predictor: Predictor, names: Sequence[str] = ()) -> None:
        self.predictor = predictor
        self.names = names

    @property
    def labels_(self) -> Ints:
        return _every_row(self.predictor.training, self.predictor.fit.labels)

    @property
    def n_clusters_(self) -> int:
        return int(self.predictor.fit.labels.max()) + 1

    def fit(self, X: Any = None, y: Any = None) -> Self:
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        return self.predict(X)

    def predict(self, X: Any) -> Ints:
        """The cluster of each row of a DataFrame, an array or a file, in the table's own units."""
        return _every_row(*self.predictor.assigned(X))

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        return self

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        spec = self.predictor.spec
        return f"ClusterModel({spec.algorithm}, {spec.scaler} scaler, {self.n_clusters_} clusters)"


def _every_row(rows: Dataset, labels: Ints) -> Ints:
    filled = np.full(len(rows.kept), NOISE)
    filled[rows.kept] = labels
    return filled
