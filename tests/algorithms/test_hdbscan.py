import hdbscan
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn import cluster
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

from clusterboard.algorithms.base import Unsuitable
from clusterboard.algorithms.hdbscan import HDBSCAN
from clusterboard.geometry.partitions import canonical
from tests.awkward_tables import on_awkward_rows


def by_definition(X, smallest, min_samples, method):
    """Lower a threshold through the whole mutual-reachability graph."""
    distances = np.sqrt(sum((column[:, None] - column) ** 2 for column in X.T))
    core = np.sort(distances, axis=1)[:, min_samples - 1]
    # The least height at which each pair is connected.
    joined = np.maximum(distances, np.maximum.outer(core, core))
    for via in range(len(X)):
        joined = np.minimum(joined, np.maximum.outer(joined[via], joined[via]))

    def choose(members, birth):
        stability, large = 0.0, [members]
        while len(large) == 1:
            rows = large[0]
            block = joined[np.ix_(rows, rows)]
            density = 1 / block.max() if block.max() else np.inf
            part = connected_components(block < block.max())[1]
            large = [rows[part == p] for p in np.flatnonzero(np.bincount(part) >= smallest)]
            staying = len(large[0]) if len(large) == 1 else 0
            stability += (len(rows) - staying) * (density - birth)
        below = [choose(rows, density) for rows in large]
        total, clusters = sum(s for s, _ in below), [c for _, chosen in below for c in chosen]
        keep = not large if method == "leaf" else stability >= total
        return (stability, [members]) if keep and birth else (total, clusters)

    labels = np.full(len(X), -1)
    for label, rows in enumerate(choose(np.arange(len(X)), 0.0)[1]):
        labels[rows] = label
    return canonical(labels)


@pytest.mark.parametrize(("smallest", "min_samples", "method"), [(6, 4, "eom"), (3, 5, "leaf")])
@on_awkward_rows
def test_labels_follow_the_definition(awkward_rows, smallest, min_samples, method):
    X = awkward_rows[:100]
    min_samples = min(min_samples, len(X))
    ours = HDBSCAN(smallest, min_samples, method).fit_predict(X)
    np.testing.assert_array_equal(ours, by_definition(X, smallest, min_samples, method))


@pytest.mark.parametrize("method", ["eom", "leaf"])
@pytest.mark.parametrize("smallest", [2, 5, 30])
@pytest.mark.parametrize("d", [1, 2, 10, 100])
def test_without_tied_edges_labels_are_scikit_learns(method, smallest, d):
    X = make_blobs(400, d, centers=5, cluster_std=2, random_state=d)[0]
    theirs = cluster.HDBSCAN(smallest, 1, cluster_selection_method=method, copy=True).fit_predict(X)
    np.testing.assert_array_equal(HDBSCAN(smallest, 1, method).fit_predict(X), canonical(theirs))


@pytest.mark.parametrize("method", ["eom", "leaf"])
@pytest.mark.parametrize(("centres", "smallest"), [(1, 5), (1, 80), (5, 4), (5, 15)])
def test_a_single_cluster_is_scikit_learns(method, centres, smallest):
    X = make_blobs(200, centers=centres, random_state=smallest)[0]
    ours = HDBSCAN(smallest, 1, method, allow_single_cluster=True)
    theirs = cluster.HDBSCAN(**ours.get_params(), copy=True).fit_predict(X)
    np.testing.assert_array_equal(ours.fit_predict(X), canonical(theirs))


@pytest.mark.parametrize("method", ["eom", "leaf"])
@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize(("centres", "smallest"), [(1, 5), (1, 80), (5, 4), (5, 15)])
def test_epsilon_is_that_of_the_hdbscan_package(method, single, centres, smallest):
    """scikit-learn 1.9 has the same rule, but raises a TypeError in it under NumPy 2.4."""
    X = make_blobs(200, centers=centres, random_state=smallest)[0]
    for epsilon in 0.2, 0.35, 0.6, 1.5, 50.0:
        ours = HDBSCAN(smallest, 2, method, epsilon, single)
        # Its min_samples does not count the row itself.
        theirs = hdbscan.HDBSCAN(**ours.get_params() | {"min_samples": 1}, algorithm="generic")
        np.testing.assert_array_equal(ours.fit_predict(X), canonical(theirs.fit_predict(X)))


@pytest.mark.parametrize("seed", range(3))
def test_with_tied_edges_only_a_few_rows_differ_from_scikit_learns(seed):
    blobs = make_blobs(1000, centers=6, random_state=seed)[0]
    for X in blobs, make_moons(1000, noise=0.09, random_state=seed)[0]:
        ours, theirs = HDBSCAN(25).fit_predict(X), cluster.HDBSCAN(25, copy=True).fit_predict(X)
        assert ours.max() == theirs.max() > 0
        assert adjusted_rand_score(ours[ours >= 0], theirs[ours >= 0]) == 1
        assert np.count_nonzero(theirs[ours < 0] >= 0) <= 2 * ours.max()


def test_the_order_of_rows_does_not_matter():
    X = make_blobs(600, centers=5, random_state=0)[0].round(1)
    order = np.random.default_rng(0).permutation(len(X))
    labels = HDBSCAN(8).fit_predict(X)
    np.testing.assert_array_equal(HDBSCAN(8).fit_predict(X[order]), canonical(labels[order]))


def test_too_few_rows_are_unsuitable():
    with pytest.raises(Unsuitable, match="lower min_samples"):
        HDBSCAN(5).fit(np.eye(4))
