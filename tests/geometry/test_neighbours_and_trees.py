import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.sparse import coo_array, csgraph
from sklearn.datasets import make_blobs

from clusterboard.geometry import kernels
from clusterboard.geometry.linkage import CHAIN_LINKAGES, chain_dendrogram
from clusterboard.geometry.neighbours import nearest_neighbours, nearest_rows
from clusterboard.geometry.space import Space
from clusterboard.geometry.spanning_tree import reachability_tree
from tests.awkward_tables import on_awkward_rows


def squared_distances(A, B):
    total = np.zeros((len(A), len(B)))
    for a, b in zip(A.T, B.T, strict=True):
        total += (a[:, None] - b) ** 2
    return total


def prim_weights(weights):
    reach, outside, taken = weights[0].copy(), np.arange(1, len(weights)), []
    while len(outside):
        row = outside[reach[outside].argmin()]
        taken.append(reach[row])
        reach, outside = np.minimum(reach, weights[row]), outside[outside != row]
    return np.sort(taken)


@pytest.mark.parametrize("k", [1, 5, 16, 40])
@on_awkward_rows
def test_neighbours_are_exact_with_self_first_and_ties_by_row(awkward_rows, k):
    X, k = awkward_rows, min(k, len(awkward_rows))
    squared = squared_distances(X, X)
    expected = np.argsort(squared - np.eye(len(X)), axis=1, kind="stable")[:, :k]
    found = nearest_neighbours(Space(X), k)
    np.testing.assert_array_equal(found.indices, expected)
    np.testing.assert_array_equal(found.squared, np.take_along_axis(squared, expected, axis=1))


@on_awkward_rows
def test_nearest_rows_are_exact_with_ties_by_row(awkward_rows):
    train, queries = awkward_rows[::2], np.vstack([awkward_rows, awkward_rows + 0.5])
    squared = squared_distances(queries, train)
    indices, least = nearest_rows(train, queries)
    np.testing.assert_array_equal(indices, squared.argmin(axis=1))
    np.testing.assert_array_equal(least, squared.min(axis=1))


def check_tree(X, min_samples):
    squared = squared_distances(X, X)
    core = np.sort(squared, axis=1)[:, min_samples - 1]
    weights = np.maximum(squared, np.maximum.outer(core, core))
    tree = reachability_tree(Space(X), min_samples)
    np.testing.assert_array_equal(tree.core_squared, core)
    np.testing.assert_array_equal(tree.squared, prim_weights(weights))
    np.testing.assert_array_equal(tree.squared, weights[*tree.ends.T])
    graph = coo_array((np.ones(len(X) - 1), tuple(tree.ends.T)), shape=squared.shape)
    assert csgraph.connected_components(graph, directed=False)[0] == 1


@pytest.mark.parametrize("min_samples", [1, 5, 20])
@on_awkward_rows
def test_the_tree_is_minimal(awkward_rows, min_samples):
    check_tree(awkward_rows, min(min_samples, len(awkward_rows)))


def test_the_tree_is_minimal_when_several_tasks_search():
    check_tree(make_blobs(2500, 3, centers=60, cluster_std=0.2, random_state=0)[0].round(1), 4)


def test_ties_depend_on_neither_threads_nor_earlier_work(monkeypatch):
    X = make_blobs(9000, 2, centers=40, cluster_std=0.3, random_state=0)[0].round(1)
    monkeypatch.setattr(kernels, "thread_count", lambda: 1)
    alone = reachability_tree(Space(X), 5)
    monkeypatch.setattr(kernels, "thread_count", lambda: 3)
    monkeypatch.setattr(kernels, "_pool", kernels._pool.__wrapped__)
    space = Space(X)
    space.shared(reachability_tree, 30)
    np.testing.assert_array_equal(space.shared(reachability_tree, 5).ends, alone.ends)


@pytest.mark.parametrize("linkage", CHAIN_LINKAGES)
@pytest.mark.parametrize(("n", "d"), [(2, 3), (33, 1), (400, 100), (2000, 2)])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_hierarchies_are_scipys(linkage, n, d, offset):
    X = np.random.default_rng(n).normal(size=(n, d)) + offset
    ours, theirs = chain_dendrogram(Space(X), linkage), hierarchy.linkage(X, linkage)
    np.testing.assert_array_equal(np.sort(ours.children, axis=1), theirs[:, :2])
    np.testing.assert_allclose(ours.heights, theirs[:, 2], rtol=1e-11)
    np.testing.assert_array_equal(ours.sizes, theirs[:, 3])


def cluster_distance(linkage, A, B):
    if linkage == "ward":
        gap = np.linalg.norm(A.mean(axis=0) - B.mean(axis=0))
        return gap * np.sqrt(2 * len(A) * len(B) / (len(A) + len(B)))
    distances = np.sqrt(squared_distances(A, B))
    return distances.mean() if linkage == "average" else distances.max()


@pytest.mark.parametrize("linkage", CHAIN_LINKAGES)
@pytest.mark.parametrize("seed", range(4))
def test_among_ties_every_merge_joins_a_closest_pair(linkage, seed):
    X = np.random.default_rng(seed).integers(0, 3, (24, 1 + seed)) / 10
    found = chain_dendrogram(Space(X), linkage)
    clusters = {row: X[[row]] for row in range(len(X))}
    for merge, (a, b) in enumerate(found.children):
        distances = {
            (i, j): cluster_distance(linkage, A, B)
            for i, A in clusters.items()
            for j, B in clusters.items()
            if i < j
        }
        assert found.heights[merge] == pytest.approx(min(distances.values()), abs=1e-12)
        assert found.heights[merge] == pytest.approx(distances[min(a, b), max(a, b)], abs=1e-12)
        clusters[len(X) + merge] = np.vstack([clusters.pop(a), clusters.pop(b)])


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e200])
def test_values_without_finite_distances_are_refused(value):
    good, bad = np.zeros((40, 1)), np.full((40, 1), value)
    for train, queries in [(good, bad), (bad, good)]:
        with pytest.raises(ValueError, match="finite values"):
            nearest_rows(train, queries)


def test_impossible_requests_are_refused():
    space = Space(np.zeros((3, 2)))
    with pytest.raises(ValueError, match="3 rows"):
        nearest_neighbours(space, 4)
    with pytest.raises(ValueError, match="3 rows"):
        reachability_tree(space, 0)
    with pytest.raises(ValueError, match="5 features"):
        nearest_rows(space.X, np.zeros((1, 5)))
    with pytest.raises(ValueError, match="at least one row"):
        nearest_rows(np.zeros((0, 2)), space.X)
