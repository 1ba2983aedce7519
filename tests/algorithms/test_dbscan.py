import tracemalloc

import numpy as np
import pytest
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.neighbors import KDTree

from clusterboard.algorithms.dbscan import DBSCAN, dbscan_path
from clusterboard.geometry.space import Space
from tests.awkward_tables import on_awkward_rows


def check_against_scikit_learn(X, radii, min_samples):
    space, path = Space(X), dbscan_path(X, radii, min_samples)
    for eps, on_path in zip(radii, path, strict=True):
        theirs = cluster.DBSCAN(eps, min_samples=min_samples, algorithm="kd_tree").fit(X)
        np.testing.assert_array_equal(on_path, theirs.labels_)
        for ours in DBSCAN(eps, min_samples).fit(X), DBSCAN(eps, min_samples).fit_space(space):
            np.testing.assert_array_equal(ours.labels_, theirs.labels_)
            np.testing.assert_array_equal(ours.core_sample_indices_, theirs.core_sample_indices_)
    return path


@pytest.mark.parametrize("min_samples", [1, 4, 18])
@on_awkward_rows
def test_labels_are_scikit_learns(awkward_rows, min_samples):
    X = awkward_rows
    reach = KDTree(X).query(X, min(len(X), min_samples + 1))[0][:, -1]
    radii = [1.0, *(np.quantile(reach, [0.9, 0.2, 0.5]) * 1.001 + 1e-3), 2.0]
    check_against_scikit_learn(X, radii, min_samples)


@pytest.mark.parametrize("min_samples", [2, 3, 4, 5])
def test_a_grid_with_holes_and_eps_exactly_one(min_samples):
    cells = np.argwhere(np.random.default_rng(0).random((70, 70)) < 0.7)
    X = np.random.default_rng(1).permutation(cells).astype(float)
    path = check_against_scikit_learn(X, [1.0, np.nextafter(1, 0), np.sqrt(2)], min_samples)
    assert path[0].max() > 0
    assert (path[1] == -1).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_border_row_between_two_clusters_joins_the_first_even_if_further(sign):
    X = sign * np.array([0, 1, 1.5, 1.6, 1.7, -0.9, -1.5, -1.6, -1.7])[:, None]
    assert check_against_scikit_learn(X, [1.0], 4).tolist() == [[0, 0, 0, 0, 0, 1, 1, 1, 1]]


def test_timestamps_form_one_cluster():
    X = 1.654272e9 + 1.5 * np.arange(12)[:, None]
    assert not check_against_scikit_learn(X, [2.0], 3).any()


def test_dense_blobs_need_little_memory():
    centres = 1000.0 * np.argwhere(np.ones((3, 4)))
    X, blob = make_blobs(
        [15_000] * 12, centers=centres, cluster_std=15, shuffle=False, random_state=0
    )
    tracemalloc.start()
    try:
        alone = DBSCAN(40, 10).fit(X).labels_
        shared = DBSCAN(40, 10).fit_space(Space(X)).labels_
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    np.testing.assert_array_equal(alone, blob)
    np.testing.assert_array_equal(shared, blob)
    assert peak < 250e6


def test_a_radius_whose_square_overflows_joins_everything():
    assert not DBSCAN(1e200, 2).fit_predict([[0.0], [1.0], [1e9]]).any()
    assert (DBSCAN(1e200, 4).fit_predict([[0.0], [1.0], [1e9]]) == -1).all()


@pytest.mark.parametrize("radii", [[], 0.5, [0.0], [1.0, -1.0], [np.nan], [np.inf]])
def test_bad_radii_are_refused(radii):
    with pytest.raises(ValueError, match="eps"):
        dbscan_path(np.zeros((5, 2)), radii)
