from types import SimpleNamespace

import numpy as np
import pytest

from clusterboard.geometry.space import Space
from clusterboard.harness.config.settings import Limits
from clusterboard.harness.fit.cluster_counts import cluster_counts
from clusterboard.harness.fit.spaces import DERIVED

SMALL = tuple(range(2, 9))


def blobs(k, rows):
    rng = np.random.default_rng(k)
    places = np.column_stack(np.divmod(rng.permutation(64)[:k], 8))
    return Space(6 * places[np.arange(rows) % k] + rng.normal(size=(rows, 2)))


@pytest.mark.parametrize(("k", "rows"), [(15, 600), (20, 900), (31, 1500), (50, 200_000)])
def test_many_clusters_are_reached(k, rows):
    counts = cluster_counts(blobs(k, rows), Limits())
    assert counts[:7] == SMALL
    assert k in counts[7:]
    assert len(counts) <= 10


def test_few_clusters_waste_no_runs():
    assert cluster_counts(blobs(2, 600), Limits()) == SMALL


def test_limits_are_respected():
    space = blobs(20, 900)
    assert cluster_counts(space, Limits(3, 6)) == (3, 4, 5, 6)
    assert cluster_counts(space, Limits(40, 40)) == (40,)
    assert max(cluster_counts(space, Limits(2, 15))) <= 15
    counts = cluster_counts(space, Limits(5, 30))
    assert min(counts) == 5
    assert 20 in counts


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("X", "most"),
    [
        (np.zeros((1, 1)), 2),
        (np.zeros((200, 3)), 2),
        (np.eye(5), 4),
        (np.repeat(np.eye(3), 100, axis=0), 3),
        (np.repeat(np.arange(12.0)[:, None], 30, axis=0), 8),
    ],
)
def test_no_more_clusters_than_the_rows_allow(X, most):
    counts = cluster_counts(Space(X), Limits())
    assert (counts[0], counts[-1]) == (2, most)


@pytest.mark.parametrize(
    ("rows", "limits", "counts"),
    [
        (9, Limits(), (2,)),
        (150, Limits(), (2, 3, 4, 5, 7, 10, 14)),
        (5000, Limits(6, 30), (6, 7, 10, 14, 22)),
        (5000, Limits(8, 9), (8, 9)),
        (5000, Limits(80), (80,)),
    ],
)
def test_communities_follow_the_rows_and_the_limits(rows, limits, counts):
    bench = SimpleNamespace(dataset=SimpleNamespace(X=np.empty((rows, 1))))
    assert DERIVED["n_communities"](bench, None, None, limits) == counts
