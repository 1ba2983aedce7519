import numpy as np
import pytest
from scipy import linalg
from scipy.sparse.csgraph import laplacian
from sklearn.cluster import SpectralClustering
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

from clusterboard.algorithms import spectral
from clusterboard.algorithms.spectral import Spectral
from clusterboard.geometry.partitions import canonical
from clusterboard.geometry.space import Space
from tests.awkward_tables import on_awkward_rows


@pytest.mark.parametrize(("n", "d", "thin"), [(200, 2, True), (700, 2, True), (700, 20, False)])
def test_every_solver_gives_the_generalised_eigenvectors(n, d, thin):
    X = np.random.default_rng(0).random((n, d))
    arcs = kneighbors_graph(X, 9).toarray()
    matrix, degrees = laplacian((arcs + arcs.T) / 2, return_diag=True)
    values, vectors = linalg.eigh(matrix, np.diag(degrees), subset_by_index=(0, 15))
    space = Space(X)
    (ours,) = spectral._spectra(space, 10, 16, 0)
    assert spectral._is_thin(spectral._components(space, 10)[0].graph) == thin
    np.testing.assert_allclose(ours.values, values, atol=1e-9)
    np.testing.assert_allclose(np.abs(ours.vectors), np.abs(vectors), atol=1e-5)


def test_touching_blobs_are_split_as_by_scikit_learn():
    X = make_blobs(800, centers=[[0, 0], [4, 0], [0, 4], [4, 4]], random_state=0)[0]
    theirs = SpectralClustering(4, affinity="nearest_neighbors", random_state=0).fit_predict(X)
    assert adjusted_rand_score(Spectral(4).fit_predict(X), theirs) > 0.98


def test_moons_and_circles_are_found():
    moons = make_moons(600, noise=0.07, random_state=0)
    for X, truth in moons, make_circles(600, noise=0.05, factor=0.5, random_state=0):
        assert adjusted_rand_score(Spectral(2).fit_predict(X + 1e9), truth) == 1


def test_a_spare_cluster_splits_the_component_with_a_bottleneck():
    centres = [[0, 0], [5, 0], [100, 0], [200, 0]]
    X, truth = make_blobs([200, 200, 600, 50], centers=centres, random_state=0)
    assert len(spectral._components(Space(X), 10)) == 3
    assert adjusted_rand_score(Spectral(4).fit_predict(X), truth) > 0.98


def test_surplus_components_join_the_closest_large_one():
    centres = [[0, 0], [1000, 0], [100, 0], [900, 0]]
    X, truth = make_blobs([100, 90, 20, 20], centers=centres, random_state=0)
    np.testing.assert_array_equal(Spectral(2).fit_predict(X), truth % 2)


@pytest.mark.parametrize("n_neighbors", [2, 10])
@on_awkward_rows
def test_there_are_k_clusters_and_duplicates_stay_together(awkward_rows, n_neighbors):
    _, first, kinds = np.unique(awkward_rows, axis=0, return_index=True, return_inverse=True)
    space = Space(awkward_rows)
    for k in {min(k, len(first)) for k in (1, 3, 33)}:
        labels = Spectral(k, n_neighbors).fit_space(space).labels_
        assert set(labels) == set(range(k))
        np.testing.assert_array_equal(labels, labels[first][kinds])


def test_results_do_not_depend_on_other_fits():
    X = np.argwhere(np.ones((25, 25))).astype(float)
    space = Space(X)
    for k in 40, 3, 17, 16:
        shared = Spectral(k).fit_space(space).labels_
        np.testing.assert_array_equal(shared, canonical(Spectral(k).fit_predict(X)))
