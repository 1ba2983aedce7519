"""The two presets against R's figures for the study, and scikit-learn's for the tutorial."""

import json

import numpy as np
import pandas as pd
import pytest

from clusterboard.geometry.components import on_components
from clusterboard.geometry.space import Space
from clusterboard.harness import run
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.scaling import scale
from tests.small_sweep import profile

TABLE_2 = {
    "K-means": "0.3450 0.0608 0.6707 0.3450 0.6707 1.0000 yes",
    "K-median": "0.3794 0.0673 0.7426 0.3361 0.7426 1.0000 yes",
    "DBSCAN": "0.4565 0.3639 0.9103 0.0979 0.0706 0.2144 no",
    "Mean shift": "0.5020 0.1199 0.0106 0.4987 0.0106 1.0000 no",
    "Fuzzy c-means": "0.3433 0.0760 0.6883 0.3433 0.6883 1.0000 yes",
}


@pytest.fixture(scope="module")
def tutorial(fixtures):
    return json.loads((fixtures / "tutorial_sweep.json").read_text())


def dataset(X):
    X = np.array(X, dtype=float)
    return Dataset("data", X, (), np.ones(X.shape[1]), np.ones(len(X), bool))


def test_the_study_is_reproduced(cli):
    done = cli("run", "experiment=wdbc_study")
    assert done.code == 0
    lines = [" ".join(line.split()) for line in done.out.partition("Table 2")[2].splitlines()]
    for name, figures in TABLE_2.items():
        assert any(line.startswith(name) and line.endswith(figures) for line in lines), name
    runs = pd.read_csv("results/wdbc_study/runs.csv").set_index("algorithm")
    assert list(runs.loc["mean_shift", "n_clusters"]) == [33, 17, 5, 5, 4, 2, 2, 1, 1, 1, 1, 1]
    assert list(runs.loc["fcm", "ari"].round(4)) == [0.6883, 0.6829, 0.7068, 0.6953, 0.6836]
    assert list(runs.loc["kmeans", "wss"][:2]) == pytest.approx([17040, 11575.082807])
    assert np.isnan(runs.loc["kmeans", "silhouette"].iloc[0])
    labels = pd.read_csv("results/wdbc_study/wdbc/labels.csv")
    assert list(labels["cluster"].value_counts(sort=False).sort_index()) == [380, 189]
    assert cli("leaderboard").out.endswith(done.out[done.out.index("K-means: scan") :])


def test_the_pca_step_gives_the_studys_components():
    from sklearn.datasets import load_breast_cancer

    X = scale(dataset(load_breast_cancer().data), "standard_sample")
    scores = on_components(Space(X), 5).X
    assert scores[0] == pytest.approx([9.184755, 1.946870, -1.122179, -3.630536, 1.194059])
    shares = (100 * scores.var(axis=0, ddof=1) / 30).round(2)
    assert list(shares) == [44.27, 18.97, 9.39, 6.60, 5.50]


def test_the_tutorial_is_reproduced(project, tutorial):
    result = run(overrides=["experiment=scaling_tutorial"])
    runs = result.runs.set_index(["dataset", "scaler"]).sort_index(kind="stable")
    for name in tutorial.keys() - {"origin", "scalers"}:
        assert result.findings[name].dataset.X[0] == pytest.approx(tutorial[name]["first_row"])
    for name in ("silhouette_scan", "db_ch_scan"):
        scan = runs.loc[name, "standard"]
        for metric in ("silhouette", "davies_bouldin", "calinski_harabasz"):
            assert list(scan[metric]) == pytest.approx(tutorial[name][metric])
        assert list(scan["objective"]) == pytest.approx(tutorial[name]["inertia"])
    raw, expected = runs.loc["income_age", "none"].iloc[0], tutorial["income_age"]
    assert raw["native_silhouette"] == pytest.approx(expected["silhouette_raw"])
    assert raw["silhouette"] == pytest.approx(expected["silhouette_scaled"])
    winners = result.leaderboard.query("rank == 1").set_index("dataset")
    assert list(winners["n_clusters"]) == [2, 4, 4, 3, 4, 3]
    for name, key in [("silhouette_diagram", "mean"), ("pca_view", "silhouette")]:
        assert winners.loc[name, "silhouette"] == pytest.approx(tutorial[name][key])
    segments, found = runs.loc["profiling", "standard"].iloc[1], result.findings["profiling"]
    assert segments["silhouette"] == pytest.approx(tutorial["profiling"]["silhouette"])
    assert segments["objective"] == pytest.approx(tutorial["profiling"]["inertia"])
    table = profile(found.dataset, found.fits[segments["run_id"]].labels)
    spending = table.filter(regex="mean").filter(regex="monthly_spend").iloc[:, -1]
    assert sorted(spending) == pytest.approx(sorted(p[0] for p in tutorial["profiling"]["profile"]))


def test_the_scalers_give_the_tutorials_values(tutorial):
    expected = tutorial["scalers"]
    table = dataset(pd.DataFrame(expected["data"]))
    for name in ("standard", "robust"):
        columns = [expected[f"{name}_spend"], expected[f"{name}_visits"]]
        assert pytest.approx(np.array(columns)) == scale(table, name).T


@pytest.mark.parametrize("name", ["standard", "standard_sample", "robust", "minmax", "quantile"])
def test_a_scaler_forgets_units_and_leaves_constants_flat(name):
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=50), np.arange(50) > 45, np.full(50, 0.1)])
    scaled = scale(dataset(X), name)
    assert scale(dataset(X * 4096), name) == pytest.approx(scaled, abs=1e-9)
    assert np.ptp(scaled[:, 2]) == 0
