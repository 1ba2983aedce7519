"""Each internal index against a slow version that follows its definition word for word."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score
from sklearn.metrics import silhouette_samples as sklearn_samples

from clusterboard.metrics import dunn, score_many, silhouette, silhouette_samples


def contrast(a, b):
    return (a - b) / max(a, b) if max(a, b) else 0.0


def slow_silhouettes(D, labels):
    rows, kept = np.zeros(len(D)), labels >= 0
    rows[kept] = sklearn_samples(D[kept][:, kept], labels[kept], metric="precomputed")
    return rows


def slow_disco(D, labels):
    core = np.sort(D, axis=1)[:, 4]
    dc = np.maximum(D, np.maximum.outer(core, core))
    np.fill_diagonal(dc, 0)
    for via in range(len(D)):
        dc = np.minimum(dc, np.maximum.outer(dc[via], dc[via]))
    rows = slow_silhouettes(dc, labels)
    for x in np.flatnonzero(labels < 0):
        rows[x] = min(
            contrast(distance, core[labels == c].max())
            for c in set(labels) - {-1}
            for distance in (core[x], dc[x, labels == c].min())
        )
    return rows


def slow_dbcv(X, labels):
    D, core = cdist(X, X, "sqeuclidean"), np.zeros(len(X))
    inner, sparseness = {}, {}
    for c in set(labels) - {-1}:
        rows = list(np.flatnonzero(labels == c))
        for i in rows:
            density = sum(np.longdouble(x) ** -X.shape[1] for x in D[i, rows] if x > 0)
            core[i] = (density / (len(rows) - 1)) ** (-1 / X.shape[1]) if density else 0
        tree, edges = rows[:1], []
        while len(tree) < len(rows):
            weight, j, at = min(
                (max(D[i, j], core[i], core[j]), j, at)
                for at, i in enumerate(tree)
                for j in set(rows) - set(tree)
            )
            edges.append((weight, tree[at], j))
            tree.append(j)
        nodes = [i for i in rows if sum(i in edge[1:] for edge in edges) > 1]
        weights = [w for w, i, j in edges if i in nodes and j in nodes]
        inner[c], sparseness[c] = nodes or rows, max(weights or [e[0] for e in edges] or [0])
    reach, total = np.maximum(D, np.maximum.outer(core, core)), 0
    for c, nodes in inner.items():
        separation = min(reach[np.ix_(nodes, inner[other])].min() for other in inner if other != c)
        if (size := (labels == c).sum()) > 1:
            total += size * contrast(separation, sparseness[c])
    return total / len(X)


def table(kind, d):
    """Rows, and labellings with good clusters, noise, a singleton and no structure."""
    rng = np.random.default_rng(d)
    X, truth = make_blobs(70 + d % 7, d, centers=3, cluster_std=2, random_state=d)
    if kind == "ties":
        X = np.round(X / 2)
    elif kind == "duplicates":
        X = X[rng.integers(25, size=len(X))]
    elif kind == "offset":
        X += 1e9
    noisy = np.where(rng.random(len(X)) < 0.3, -1, truth)
    lonely = np.append(7, truth[1:])
    return X, [truth, noisy, lonely, rng.integers(-1, 6, len(X))]


@pytest.mark.parametrize("d", [1, 2, 3, 10, 100])
@pytest.mark.parametrize("kind", ["plain", "ties", "duplicates", "offset"])
def test_indices_follow_their_definitions(kind, d):
    X, labelings = table(kind, d)
    D = cdist(X, X)
    for labels, (_, found) in zip(labelings, score_many(X, labelings).iterrows(), strict=True):
        kept = labels >= 0
        Y, y = X[kept] - X[0], labels[kept]
        upper = np.triu_indices(len(y), 1)
        distances, apart = D[kept][:, kept][upper], (y[:, None] != y)[upper]
        sizes = np.unique(y, return_counts=True)[1]
        wss = sum(np.square(Y[y == c] - Y[y == c].mean(axis=0)).sum() for c in set(y))
        rows, disco = slow_silhouettes(D, labels), slow_disco(D, labels)
        expected = {
            "silhouette": rows.mean(),
            "dunn": distances[apart].min() / distances[~apart].max(),
            "pearson_gamma": np.corrcoef(distances, apart)[0, 1],
            "calinski_harabasz": calinski_harabasz_score(Y, y),
            "wss": wss,
            "between_total_ss": 1 - wss / np.square(Y - Y.mean(axis=0)).sum(),
            "disco": disco.mean(),
            "disco_clustered": disco[kept].mean(),
            "n_clusters": len(sizes),
            "coverage": kept.mean(),
            "balance": sizes.min() / sizes.max(),
            "smallest_cluster": sizes.min(),
            "smallest_share": sizes.min() / len(X),
            "largest_share": sizes.max() / len(y),
        }
        assert found[list(expected)].to_dict() == pytest.approx(expected, rel=1e-10, abs=1e-12)
        np.testing.assert_allclose(silhouette_samples(X, labels), rows, atol=1e-12)
        assert silhouette(X, labels) == pytest.approx(expected["silhouette"], abs=1e-12)
        assert dunn(X, labels) == pytest.approx(expected["dunn"], rel=1e-12)
        centres = np.array([Y[y == c].mean(axis=0) for c in set(y)])
        if np.sort(cdist(centres, centres))[:, 1].min() < 1e-12:
            assert np.isnan(found["davies_bouldin"])
        else:  # scikit-learn takes these distances from dot products, and so loses digits.
            assert found["davies_bouldin"] == pytest.approx(davies_bouldin_score(Y, y), rel=1e-6)


@pytest.mark.parametrize("d", [1, 2, 10, 100])
@pytest.mark.parametrize("kind", ["plain", "offset"])
def test_neighbour_agreement(kind, d):
    X, labelings = table(kind, d)
    neighbours = cdist(X, X).argsort(axis=1)[:, 1:11]
    found = score_many(X, labelings, ["neighbour_agreement"])["neighbour_agreement"]
    for labels, value in zip(labelings, found, strict=True):
        pairs = [(labels[i], labels[j]) for i in range(len(X)) for j in neighbours[i]]
        share = np.mean([a == b for a, b in pairs if a >= 0 and b >= 0])
        chance = sum(np.mean(labels[labels >= 0] == c) ** 2 for c in set(labels) - {-1})
        assert value == pytest.approx((share - chance) / (1 - chance), abs=1e-12)


def test_a_duplicate_row_is_a_neighbour_but_the_row_itself_is_not():
    # The ten neighbours of each row are its ten copies. In the first group, 6 rows agree with 5
    # neighbours and 5 rows with 4; in the second, all 11 agree with 10.
    X, labels = np.repeat([[0.0], [9.0]], 11, axis=0), np.repeat([0, 1, 2], [6, 5, 11])
    share, chance = (30 + 20 + 110) / 220, (36 + 25 + 121) / 22**2
    found = score_many(X, [labels], ["neighbour_agreement"]).iloc[0, 0]
    assert found == pytest.approx((share - chance) / (1 - chance))


@pytest.mark.parametrize(
    ("kind", "d"), [("plain", 1), ("plain", 2), ("offset", 3), ("duplicates", 10), ("plain", 100)]
)
def test_dbcv(kind, d):
    X, labelings = table(kind, d)
    expected = [slow_dbcv(X, labels) for labels in labelings]
    np.testing.assert_allclose(score_many(X, labelings, ["dbcv"])["dbcv"], expected, atol=1e-10)


def test_gap_of_a_line_matches_the_uniform_variance():
    # k-means cuts a uniform line of length L into k equal parts, each of variance (L / k)² / 12.
    x = np.random.default_rng(0).normal(size=1000)
    halves = [np.zeros(1000, dtype=int), (x > 0).astype(int)]
    found = score_many(np.c_[0.6 * x, 0.8 * x], halves, ["gap", "gap_se", "wss"])
    expected = np.log((np.ptp(x) / np.array([1, 2])) ** 2 / 12 / (found["wss"] / 1000))
    np.testing.assert_allclose(found["gap"], expected, atol=0.03)
    assert found["gap_se"].between(0.01, 0.06).all()


def test_gap_peaks_at_the_number_of_blobs():
    X, _ = make_blobs(150, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    labelings = {k: KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in range(1, 6)}
    assert score_many(X, labelings, ["gap"])["gap"].idxmax() == 3
