"""The indices of the WDBC study, as R gives them, and those of the scaling tutorial."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer, make_blobs
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from clusterboard.geometry.space import Space
from clusterboard.metrics import score_many, silhouette_samples
from clusterboard.metrics.native import native_scores
from clusterboard.metrics.scorer import Scorer

RAW, DIAGNOSIS = load_breast_cancer(return_X_y=True)
X = (RAW - RAW.mean(axis=0)) / RAW.std(axis=0, ddof=1)


@pytest.fixture(scope="module")
def study(fixtures):
    study = json.loads((fixtures / "indices_wdbc.json").read_text())
    study["labels"] = {a: np.array(list(map(int, s))) - 1 for a, s in study["labels"].items()}
    return study


@pytest.fixture(scope="module")
def tutorial(fixtures):
    return json.loads((fixtures / "indices_tutorial.json").read_text())


def test_one_footing(study):
    dbscan = study["labels"]["dbscan"]
    labelings = study["labels"] | {
        "true_classes": DIAGNOSIS,
        "dbscan_noise_as_one_group": dbscan + 1,
        "dbscan_noise_as_singletons": np.where(dbscan < 0, 2 + np.arange(569), dbscan),
    }
    found = score_many(X, labelings, reference=DIAGNOSIS).rename(columns={"n_clusters": "n_groups"})
    for name, expected in study["common_footing"].items():
        assert found.loc[name, list(expected)].to_dict() == pytest.approx(expected, rel=1e-10)
    noisy = found.loc["dbscan", ["silhouette", "ari", "coverage"]]
    assert list(noisy) == pytest.approx([0.0979, 0.0706, 122 / 569], abs=5e-5)


def test_cluster_stats_of_kmeans(study):
    labels, expected = study["labels"]["kmeans"], study["kmeans"]
    (scores,) = Scorer(Space(X), [DIAGNOSIS]).score([labels])
    for ours, theirs in [
        ("wss", "within.cluster.ss"),
        ("between_total_ss", "between_over_total"),
        ("pearson_gamma", "pearsongamma"),
        ("variation_of_information", "vi"),
    ]:
        assert scores.values[ours] == pytest.approx(expected[theirs], rel=1e-10)
    by_cluster = pd.Series(scores.silhouettes).groupby(labels).mean()
    np.testing.assert_allclose(by_cluster, expected["clus.avg.silwidths"], rtol=1e-10)
    assert np.sum(scores.silhouettes < 0) == expected["n_negative_silhouette"]


@pytest.mark.parametrize("algorithm", ["kmeans", "kmedian", "dbscan", "mean_shift", "fcm"])
def test_native_scores_are_the_studys_table(study, algorithm):
    own = PCA(5, svd_solver="full").fit_transform(X) if algorithm == "mean_shift" else X
    found = native_scores(own, study["labels"][algorithm], algorithm == "kmedian", [DIAGNOSIS])
    expected = {f"native_{name}": value for name, value in study["native"][algorithm].items()}
    assert found == pytest.approx(expected, rel=1e-9)


def test_undefined_native_scores_are_absent():
    assert native_scores(X, np.full(569, -1), False, [DIAGNOSIS]) == {}
    assert native_scores(X, np.zeros(569, dtype=int), True, [DIAGNOSIS]) == {"native_ari": 0}
    assert set(native_scores(X, DIAGNOSIS, False, [])) == {"native_silhouette", "native_dunn"}


@pytest.mark.parametrize("example", ["silhouette_scan", "db_ch_scan"])
def test_tutorial_scans(tutorial, example):
    expected = tutorial[example]
    blobs = scale(make_blobs(**expected["blobs"])[0])
    labelings = [KMeans(k, random_state=42).fit_predict(blobs) for k in expected["k"]]
    found = score_many(blobs, labelings, ["silhouette", "davies_bouldin", "calinski_harabasz"])
    for name in found:
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-8)


def test_tutorial_silhouette_diagram(tutorial):
    expected = tutorial["silhouette_diagram"]
    blobs = scale(make_blobs(**expected["blobs"])[0])
    labels = KMeans(expected["k"], random_state=42).fit_predict(blobs)
    rows = silhouette_samples(blobs, labels)
    assert [rows.mean(), rows.min()] == pytest.approx([expected["mean"], expected["min"]])
    assert rows[:5] == pytest.approx(expected["first_values"])
    assert sorted(pd.Series(rows).groupby(labels).mean()) == pytest.approx(
        sorted(expected["cluster_means"])
    )
