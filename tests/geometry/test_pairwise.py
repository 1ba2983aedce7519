import numpy as np
import pytest
from scipy.spatial.distance import cdist

from clusterboard.geometry import kernels
from clusterboard.geometry.pairwise import pair_extremes, pair_sums
from clusterboard.geometry.partitions import canonical


def case(n, d, ks):
    rng = np.random.default_rng(n + d)
    X = rng.standard_t(2, (n, d))
    related = [canonical(np.argsort(np.argsort(X[:, 0])) * k // n) for k in ks]
    unrelated = [canonical(rng.permutation(np.arange(n) % (k + 1)) - 1) for k in ks]
    return X, np.array(related + unrelated)


@pytest.mark.parametrize("manhattan", [False, True])
@pytest.mark.parametrize(
    ("n", "d", "ks"),
    [
        (3, 1, [2]),
        (32, 2, [2, 3]),
        (33, 3, [5]),
        (97, 300, [2, 40]),
        (700, 2, [2, 300]),  # So many clusters that each pair is measured twice.
        (1700, 100, [2, 7]),  # So much work that it is split into rounds.
    ],
)
def test_pass_equals_the_distance_matrix(n, d, ks, manhattan):
    X, labelings = case(n, d, ks)
    D = cdist(X, X, "cityblock" if manhattan else "euclidean")
    found = pair_sums(X, labelings, manhattan)
    for m, labels in enumerate(labelings):
        kept = labels >= 0
        member = labels[kept, None] == np.arange(labels.max() + 1)
        between, same = D[kept][:, kept], labels[kept, None] == labels[kept]
        sums = between @ member
        nearest = np.where(member, np.inf, sums / member.sum(axis=0)).min(axis=1)
        np.testing.assert_allclose(found.own[m, kept], sums[member], rtol=1e-12)
        np.testing.assert_allclose(found.total[m, kept], sums.sum(axis=1), rtol=1e-12)
        np.testing.assert_allclose(found.nearest[m, kept], nearest, rtol=1e-12)
        assert found.separation[m] == pytest.approx(between[~same].min(), rel=1e-13)
        assert found.diameter[m] == pytest.approx(between[same].max(), rel=1e-13)
    if not manhattan:
        np.testing.assert_array_equal(pair_extremes(X, labelings), found[3:])


@pytest.mark.parametrize("ks", [[2, 5], [400]])
def test_threads_change_no_bit(monkeypatch, ks):
    X, labelings = case(5000, 4, ks)
    results = []
    for threads in (4, 1):
        monkeypatch.setattr(kernels, "thread_count", lambda threads=threads: threads)
        results.append(pair_sums(X, labelings))
    for threaded, serial in zip(*results, strict=True):
        np.testing.assert_array_equal(threaded, serial)
