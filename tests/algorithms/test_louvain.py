import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

from clusterboard.algorithms.base import Unsuitable
from clusterboard.algorithms.louvain import Louvain
from clusterboard.algorithms.modularity import communities, from_sparse
from clusterboard.geometry.partitions import canonical
from clusterboard.geometry.space import Space
from tests.awkward_tables import on_awkward_rows


def members(labels):
    return [set(np.flatnonzero(labels == label).tolist()) for label in range(labels.max() + 1)]


@pytest.mark.parametrize("resolution", [0.2, 1, 5])
@pytest.mark.parametrize("d", [2, 20])
def test_modularity_is_as_high_as_networkx_reaches(d, resolution):
    X = make_blobs(500, d, centers=6, cluster_std=d**0.7, random_state=d)[0]
    arcs = kneighbors_graph(X, 9)
    graph = nx.from_scipy_sparse_array((arcs + arcs.T) / 2)
    ours = members(Louvain(resolution=resolution, n_neighbors=10).fit_predict(X))
    theirs = nx.community.louvain_communities(graph, resolution=resolution, seed=0)
    reached = [nx.community.modularity(graph, c, resolution=resolution) for c in (ours, theirs)]
    assert reached[0] > reached[1] - 0.01
    assert abs(len(ours) - len(theirs)) <= 1 + len(theirs) / 5


def test_the_karate_club_reaches_its_known_optimum():
    club = nx.karate_club_graph()
    graph = from_sparse(nx.to_scipy_sparse_array(club, weight=None, dtype=float))
    found = [members(communities(graph, 1.0, seed)) for seed in range(5)]
    best = max(nx.community.modularity(club, parts, weight=None) for parts in found)
    assert best == pytest.approx(0.4198, abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_communities_are_connected(seed):
    hubs = nx.barabasi_albert_graph(2000, 2, seed)
    graph = from_sparse(nx.to_scipy_sparse_array(hubs, dtype=float))
    assert all(nx.is_connected(hubs.subgraph(c)) for c in members(communities(graph, 1.0, seed)))


@pytest.mark.parametrize(("n", "d"), [(150, 2), (150, 30), (4000, 2), (2000, 10)])
def test_the_search_covers_few_and_many_communities_at_any_size(n, d):
    space = Space(np.random.default_rng(0).normal(size=(n, d)))
    for wanted in 2, 8, 60:
        model = Louvain(wanted).fit_space(space)
        assert wanted <= model.labels_.max() + 1 <= 1.25 * wanted + 1
        assert_array_equal(
            Louvain(resolution=model.resolution_).fit_predict(space.X), model.labels_
        )


def test_digits_are_found():
    X, truth = load_digits(return_X_y=True)
    assert adjusted_rand_score(truth, Louvain(10).fit_predict(X)) > 0.8


def test_repeating_rows_changes_nothing():
    X = np.unique(make_blobs(200, random_state=0)[0], axis=0)
    copies = np.repeat(np.arange(200), np.random.default_rng(0).choice([1, 40], 200))
    labels = Louvain(5).fit_predict(X)
    assert_array_equal(Louvain(5).fit_predict(X[copies]), canonical(labels[copies]))
    with pytest.raises(Unsuitable, match="distinct rows"):
        Louvain(201).fit(X[copies])


@on_awkward_rows
def test_every_distinct_row_can_be_a_community(awkward_rows):
    distinct, places = np.unique(awkward_rows, axis=0, return_inverse=True)
    assert_array_equal(Louvain(len(distinct)).fit_predict(awkward_rows), canonical(places))


def test_a_resolution_and_a_count_exclude_each_other():
    with pytest.raises(ValueError, match="n_communities must be None"):
        Louvain(3, 0.5).check_parameters()
