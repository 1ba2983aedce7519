import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import cluster

from clusterboard.algorithms.base import Unsuitable
from clusterboard.algorithms.kmeans import KMeans
from clusterboard.algorithms.kmedians import KMedians
from clusterboard.algorithms.seeding import starting_centres
from clusterboard.geometry.space import Space


@pytest.mark.parametrize("seed", range(4))
def test_kmeans_has_scikit_learns_labels(seed):
    X = np.random.default_rng(seed).normal(size=(400, 3))
    theirs = cluster.KMeans(6, n_init=10, random_state=seed).fit(X)
    assert_array_equal(KMeans(6, random_state=seed).fit(X).labels_, theirs.labels_)


@pytest.mark.parametrize(
    ("n", "d"), [(512, 1), (601, 2), (601, 5), (512, 7), (601, 100), (12_000, 1), (12_000, 3)]
)
@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("max_iter", [1, 20, 300])
def test_kmedian_follows_the_obvious_iteration(n, d, ties, max_iter):
    rng = np.random.default_rng(d)
    X = rng.standard_t(2, (n, d)).round(1 if ties else 15)
    centres = start = rng.permutation(np.unique(X, axis=0))[:6]
    for _ in range(max_iter):
        before, labels = centres, cdist(X, centres, "cityblock").argmin(axis=1)
        centres = np.array([np.median(X[labels == c], axis=0) for c in range(6)])
        if np.array_equal(before, centres):
            break
    distances = cdist(X, centres, "cityblock")
    model = KMedians(6, init=start, max_iter=max_iter).fit(X)
    assert_array_equal(model.cluster_centers_, centres)
    assert_array_equal(model.labels_, distances.argmin(axis=1))
    assert model.inertia_ == pytest.approx(distances.min(axis=1).sum())


def test_medians_are_taken_by_coordinate():
    assert KMedians(1).fit([[0, 9], [1, 0], [2, 5]]).cluster_centers_.tolist() == [[1, 5]]


def test_empty_clusters_are_restarted():
    rng = np.random.default_rng(0)
    for _ in range(200):
        X = rng.integers(4, size=(25, 2)).astype(float)
        model = KMedians(7, init=rng.integers(-3, 9, size=(7, 2))).fit(X)
        medians = [np.median(X[model.labels_ == c], axis=0) for c in range(7)]
        assert_array_equal(model.cluster_centers_, medians)
        assert_array_equal(model.predict(X), model.labels_)


def test_a_start_must_have_the_datas_columns():
    with pytest.raises(Unsuitable, match="init has 1 columns"):
        KMedians(2, init=[[0], [1]]).fit(np.eye(3))


@pytest.mark.parametrize("manhattan", [False, True])
def test_seeding_never_repeats_a_row(manhattan):
    X = np.repeat(np.arange(1.0, 8.0) ** 3, [500, 1, 1, 200, 1, 1, 1])[:, None]
    for centres in starting_centres(Space(X), 7, 20, "k-means++", 0, manhattan):
        assert_array_equal(np.sort(centres.ravel()), np.unique(X))


@pytest.mark.parametrize("draw", ["normal", "standard_cauchy", "poisson"])
@pytest.mark.parametrize(("k", "max_iter"), [(1, 300), (3, 300), (12, 300), (5, 2)])
def test_kmeans_on_a_wide_table_gives_scikit_learns_fit(draw, k, max_iter):
    """Counts have ties, on which the choice of the best start is left to scikit-learn."""
    X = getattr(np.random.default_rng(k), draw)(size=(150, 70)) + 1e4
    ours = KMeans(k, 5, max_iter, np.random.RandomState(1)).fit(X)
    theirs = cluster.KMeans(k, n_init=5, max_iter=max_iter, random_state=1).fit(X)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert ours.n_iter_ == theirs.n_iter_
