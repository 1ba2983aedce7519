import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from clusterboard.harness.trust.preferred_k import preferred_k
from clusterboard.harness.trust.ties import indistinguishable


def moved(labels, count, to):
    return np.where(np.arange(len(labels)) < count, to, labels)


@pytest.mark.parametrize(
    ("count", "to", "tied"),
    [(0, 1, True), (10, 1, True), (11, 1, False), (10, -1, True), (11, -1, False), (2, 2, False)],
)
def test_one_percent_of_the_rows_may_move_but_no_cluster_may_appear(count, to, tied):
    a = np.repeat([0, 1], 500)
    assert indistinguishable(a, moved(a, count, to)) is tied
    assert indistinguishable(moved(a, count, to), a) is tied


def test_numbering_is_ignored_but_small_clusters_and_noise_are_not():
    a = np.repeat([2, 0, 1, -1], [6, 600, 400, 100])
    assert indistinguishable(a, np.array([1, 2, 0, -1])[a])
    assert not indistinguishable(a, moved(a, 3, 0))
    assert not indistinguishable(a, np.array([0, -1, 2, 1])[a])


def test_long_sorted_tables():
    a = np.repeat([0, 1, 2, 3], 250_000)
    assert indistinguishable(a, moved(a, 5_000, 1))
    assert not indistinguishable(a, moved(a, 20_000, 1))


def test_each_index_prefers_its_best_eligible_run():
    runs = pd.DataFrame(
        {
            "eligible": [False, True, True, True],
            "n_clusters": [2, 3, 4, 5],
            "silhouette": [0.9, 0.5, 0.6, 0.6],
            "davies_bouldin": [0.1, 0.7, 0.9, np.nan],
            "dunn": np.nan,
            "ari": [0, 0, 0, 1],
        }
    )
    assert preferred_k(runs) == [
        {"index": "silhouette", "k": 4},
        {"index": "davies_bouldin", "k": 3},
    ]
    assert preferred_k(runs[:1]) == []


@pytest.mark.parametrize("k", [2, 4, 6])
def test_the_elbow_finds_the_number_of_blobs(k):
    X = make_blobs(300, 5, centers=k, random_state=0)[0]
    ks = [2, 3, 4, 5, 6, 7, 8, 12, 20]
    wss = np.array([KMeans(count, n_init=2, random_state=0).fit(X).inertia_ for count in ks])
    between = 1 - wss / ((X - X.mean(axis=0)) ** 2).sum()
    runs = pd.DataFrame({"n_clusters": ks, "wss": wss, "between_total_ss": between})
    assert preferred_k(runs.assign(eligible=True, coverage=1.0)) == [{"index": "elbow", "k": k}]


def test_one_k_alone_is_not_a_preference():
    runs = pd.DataFrame({"eligible": [True, False], "n_clusters": [2, 3], "dunn": [0.1, 0.2]})
    assert preferred_k(runs) == []
