import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from clusterboard.geometry.space import Space
from clusterboard.metrics import dunn, score_many, scorer, silhouette, silhouette_samples
from clusterboard.metrics.catalogue import METRICS
from clusterboard.metrics.scorer import Scorer

X, TRUTH = make_blobs(60, centers=3, random_state=0)
ALWAYS = {"n_clusters", "coverage", "largest_share", "smallest_share", "smallest_cluster"}
DEFAULT = {name for name, metric in METRICS.items() if metric.default and metric.kind != "fit"}
CONTRASTS = {"score", "silhouette", "dunn", "davies_bouldin", "calinski_harabasz", "disco", "dbcv"}


def scores(X, labels, metrics=None):
    return Scorer(Space(X)).score([labels], metrics)[0]


@pytest.fixture(scope="module")
def large():
    X, truth = make_blobs(40_000, centers=3, random_state=0)
    return Space(X), truth


def test_the_catalogue_imports_nothing_heavy():
    code = "import sys, clusterboard.metrics.catalogue; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "numba", "pandas", "sklearn"} & set(loaded)


def test_what_is_reported():
    (everything,) = Scorer(Space(X), [TRUTH]).score([TRUTH])
    assert (set(everything.values), everything.missing) == (DEFAULT, {})
    assert set(scores(X, TRUTH).values) == {n for n in DEFAULT if METRICS[n].kind == "internal"}
    few = scores(X, TRUTH, ["wss", "ari"])
    assert (set(few.values), few.silhouettes) == (ALWAYS | {"wss"}, None)
    assert few.missing == {"ari": "there are no reference labels"}
    assert scores(X, TRUTH, ["score"]).values["score"] == everything.values["score"]


def test_batches_and_earlier_calls_do_not_matter():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(400, 5))
    labelings = [rng.integers(-1, k, 400) for k in range(2, 42)]
    together = Scorer(Space(points), labelings[:1])
    together.score(labelings[::3], ["dunn"])
    for labels, found in zip(labelings, together.score(labelings), strict=True):
        (alone,) = Scorer(together.space, labelings[:1]).score([labels])
        assert found.values == pytest.approx(alone.values, rel=1e-12, abs=1e-12)
        np.testing.assert_allclose(found.silhouettes, alone.silhouettes, atol=1e-12)


def test_equal_partitions_are_scored_once(monkeypatch):
    passed, real = [], scorer.pair_indices
    monkeypatch.setattr(
        scorer, "pair_indices", lambda X, many: passed.extend(many) or real(X, many)
    )
    scoring = Scorer(Space(X))
    first, renamed = scoring.score([TRUTH, 5 - TRUTH])
    first.values.clear()
    assert scoring.score([TRUTH * 2])[0].values == renamed.values
    assert len(passed) == 1


def test_a_far_origin_changes_no_index():
    names = [*DEFAULT, "dbcv", "gap"]
    near, far = scores(X, TRUTH, names).values, scores(X + 1e9, TRUTH, names).values
    assert near["silhouette"] == pytest.approx(0.414, abs=5e-4)
    assert far == pytest.approx(near, rel=1e-6)


@pytest.mark.parametrize(
    ("labels", "n_clusters", "reason"),
    [
        (np.zeros(60, dtype=int), 1, "there is only one cluster"),
        (np.repeat([0, -1], [55, 5]), 1, "there is only one cluster"),
        (np.full(60, -1), 0, "every row is noise"),
        (np.arange(60), 60, "every cluster is a single row"),
    ],
)
def test_degenerate_partitions_have_reasons(labels, n_clusters, reason):
    found, sound = Scorer(Space(X), [TRUTH]).score([labels, TRUTH], [*DEFAULT, "dbcv"])
    assert {found.missing[name] for name in CONTRASTS} == {reason}
    assert set(found.values) >= ALWAYS
    assert found.values["n_clusters"] == n_clusters
    assert not sound.missing
    assert np.isnan([silhouette(X, labels), dunn(X, labels), *silhouette_samples(X, labels)]).all()


@pytest.mark.parametrize("n", range(1, 7))
def test_tiny_tables(n):
    found = scores(X[:n], np.arange(n) % 2, [*CONTRASTS, "neighbour_agreement", "gap"])
    assert bool(found.missing) == (n < 3)


@pytest.mark.parametrize("offset", [0, 0.1])
def test_clusters_with_one_centroid(offset):
    rings = np.array([[1, 0], [-1, 0], [0, 3], [0, -3]]) + offset
    assert scores(rings, [0, 0, 1, 1]).missing == {
        "davies_bouldin": "two clusters share a centroid"
    }


def test_clusters_of_identical_rows():
    found = scores(np.repeat([[0.1], [0.7]], 100, axis=0), np.arange(200) // 100)
    assert set(found.missing) == {"dunn", "calinski_harabasz"}
    assert [found.values[name] for name in ("silhouette", "disco", "wss")] == [1, 1, 0]


@pytest.mark.parametrize("points", [np.ones((6, 2)), np.eye(6)])
def test_equal_distances_have_no_correlation(points):
    found = scores(points, np.arange(6) % 2)
    assert found.missing["pearson_gamma"] == "all distances are equal"
    assert found.values["silhouette"] == pytest.approx(0)


def test_large_tables_use_one_sample(large):
    space, truth = large
    scoring = Scorer(space, [truth])
    assert len(set(scoring.rows)) == 20_000
    np.testing.assert_array_equal(scoring.rows, Scorer(Space(space.X + 1)).rows)
    assert Scorer(Space(space.X[:30_000])).rows is None
    found, _ = scoring.score([truth, truth % 2])
    errors = {name for name, metric in METRICS.items() if metric.family == "sampling"}
    assert set(found.values) == DEFAULT | errors
    assert found.values["estimated"] == 1
    rows = silhouette_samples(space.X[scoring.rows], truth[scoring.rows])
    np.testing.assert_allclose(found.silhouettes, rows, atol=1e-12)
    assert found.values["silhouette_se"] == pytest.approx(rows.std(ddof=1) / 20_000**0.5)
    exact = score_many(space.X, [truth], ["silhouette", "wss"]).iloc[0]
    assert 0 < abs(exact["silhouette"] - rows.mean()) < 3 * found.values["silhouette_se"]
    assert found.values["wss"] == exact["wss"]


def test_a_cluster_that_the_sample_misses(large):
    space, _ = large
    scoring, labels = Scorer(space), np.zeros(40_000, dtype=int)
    rare = np.setdiff1d(np.arange(40_000), scoring.rows)[0]
    labels[rare] = 1
    found, unseen = scoring.score(
        [labels, np.where(np.isin(range(40_000), scoring.rows), -1, labels)]
    )
    rows = np.append(scoring.rows, rare)
    expected = silhouette_samples(space.X[rows], labels[rows])[:-1].mean()
    assert found.values["silhouette"] == pytest.approx(expected)
    assert "scoring sample" in found.missing["dunn"]
    assert "scoring sample" in unseen.missing["silhouette"]


def test_sizes_1999_and_1_have_a_silhouette():
    points = np.append(np.linspace(0, 1, 1999), 100)[:, np.newaxis]
    found = scores(points, np.arange(2000) // 1999).values
    assert found["silhouette"] > 0.99
    assert found["largest_share"] == 0.9995


def test_frames_and_text_labels():
    text = pd.Series(np.array(["a", "b", "c"])[TRUTH])
    frame = pd.DataFrame({"text": text, "category": text.astype("category"), "real": TRUTH / 2})
    found = score_many(pd.DataFrame(X), frame, ["ari", "dunn"], reference=text)
    assert list(found.index) == ["text", "category", "real"]
    assert found.to_numpy().tolist() == [[1, dunn(X, TRUTH)]] * 3
    mixed = [-1 if label == "a" else label for label in text]
    assert silhouette(np.asfortranarray(X), mixed) == silhouette(X.tolist(), TRUTH - 1)


def test_score_many_keeps_undefined_columns():
    found = score_many(X, [TRUTH * 0], "dunn")
    assert found["dunn"].isna().all()
    assert found.attrs["missing"] == [{"dunn": "there is only one cluster"}]
    assert score_many(X, [], ["dunn"]).shape == (0, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: silhouette(np.where(X > 3, np.nan, X), TRUTH), "NaN"),
        (lambda: dunn(np.where(X > 3, np.inf, X), TRUTH), "infinity"),
        (lambda: dunn(X * 1e200, TRUTH), "Rescale"),
        (lambda: dunn(X * 1e-200, TRUTH), "Rescale"),
        (lambda: silhouette(X[:, 0], TRUTH), "2D"),
        (lambda: silhouette(X, TRUTH[1:]), "one label for each row"),
        (lambda: silhouette(X, [None, *TRUTH[1:]]), "labels are missing"),
        (lambda: silhouette(X, [np.nan, *"a" * 59]), "labels are missing"),
        (lambda: score_many(X, TRUTH), "several labellings as a list"),
        (lambda: score_many(X, [TRUTH], ["silhuette"]), "Try: silhouette"),
        (lambda: score_many(X, [TRUTH], ["bic"]), "not an index of a labelling"),
        (lambda: score_many(X, [TRUTH], ["ari"]), "reference="),
        (lambda: scores(X, TRUTH[1:]), "one label for each row"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
