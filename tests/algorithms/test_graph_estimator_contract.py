import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from clusterboard.algorithms.agglomerative import LINKAGES, Agglomerative
from clusterboard.algorithms.dbscan import DBSCAN
from clusterboard.algorithms.hdbscan import HDBSCAN
from clusterboard.algorithms.louvain import Louvain
from clusterboard.algorithms.spectral import Spectral


@parametrize_with_checks(
    [
        DBSCAN(),
        HDBSCAN(),
        Spectral(),
        Louvain(),
        Louvain(3),
        *(Agglomerative(linkage=name) for name in LINKAGES),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (DBSCAN, "eps", "wide"),
        (DBSCAN, "min_samples", 0),
        (HDBSCAN, "min_cluster_size", 1),
        (HDBSCAN, "min_cluster_size", 2.5),
        (HDBSCAN, "min_samples", 0),
        (HDBSCAN, "cluster_selection_method", "best"),
        (HDBSCAN, "cluster_selection_epsilon", -1),
        (HDBSCAN, "allow_single_cluster", "no"),
        (Louvain, "n_communities", 0),
        (Louvain, "resolution", 0),
        (Louvain, "n_neighbors", 1),
        (Louvain, "random_state", -1),
        (Agglomerative, "n_clusters", 0),
        (Agglomerative, "linkage", "centroid"),
        (Spectral, "n_neighbors", 1),
        (Spectral, "random_state", -1),
    ],
)
def test_a_bad_parameter_is_named(kind, name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        kind(**{name: value}).fit(np.eye(20))
