import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from clusterboard.harness import load
from clusterboard.harness.config.resolve import named_scaler
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.prediction.predictor import Predictor
from clusterboard.harness.records import Fit, RunSpec

ALGORITHMS = "kmeans,kmedian,fcm,dbscan,mean_shift,gmm,agglomerative,hdbscan,spectral"


def read(text):
    return pd.read_csv(io.StringIO(text), dtype={"customer_id": str})


@pytest.fixture
def customers(project):
    centres = [[0, 0, 0], [12, 0, 6], [0, 12, 6]]
    X, y = make_blobs([60, 40, 30], centers=centres, random_state=0)
    table = pd.DataFrame(X * [1, 1000, 0.01], columns=["age", "income", "rate"])
    table.insert(0, "customer_id", [f"{number:05}" for number in range(len(table))])
    table.loc[5, ["age", "income", "rate"]] = np.nan
    table.to_csv("customers.csv", index=False)
    return table, np.array(y)


def test_every_algorithm_assigns_new_rows(cli, customers):
    table, groups = customers
    overrides = [f"algorithm={ALGORITHMS}", "scaler=robust", "k=3", "kmeans.pca=2", "trust=false"]
    assert cli("run", "customers.csv", *overrides, "dbscan.eps=0.7", "trials=6").code == 0
    written = read(Path("results/customers/customers/labels.csv").read_text())
    assert list(written["customer_id"]) == list(table["customer_id"])
    assert list(written.index[written["cluster"].isna()]) == [5]
    pd.testing.assert_frame_equal(read(cli("predict", "customers.csv").out).iloc[:, :2], written)
    assert load().labels[5] is pd.NA

    new = table.drop(index=5).assign(age=lambda rows: rows["age"] + 0.01, extra="x")
    new.loc[999] = ["00999", 500, 0, 0, "x"]
    new[["rate", "extra", "income", "customer_id", "age"]].to_csv("new.csv", index=False)
    board = load().leaderboard
    assert board["eligible"].all()
    for entry in board.itertuples():
        found = read(cli("predict", "new.csv", "--run", entry.run_id).out)
        assert list(found["cluster"][:-1]) == list(np.delete(groups, 5)), entry.algorithm
        assert (found["cluster"].iloc[-1] == -1) == (entry.algorithm == "dbscan")
        if entry.algorithm == "fcm":
            memberships = found.filter(like="membership").to_numpy()
            assert memberships.sum(axis=1) == pytest.approx(1)
            assert list(memberships.argmax(axis=1)) == list(found["cluster"])

    new.drop(columns="income").to_csv("short.csv", index=False)
    assert "income" in cli("predict", "short.csv").err
    assert "overwrite" in cli("predict", "new.csv", "-o", "new.csv").err
    assert "is a folder" in cli("predict", "new.csv", "-o", "results").err
    assert "no run" in cli("predict", "new.csv", "--run", "0" * 32).err

    logged = cli("predict", "new.csv", "--log-model", "-o", "out/new.csv")
    import mlflow

    mlflow.set_tracking_uri(f"sqlite:///{Path('mlruns/mlflow.db').resolve()}")
    try:
        model = mlflow.pyfunc.load_model(logged.err.split()[-1])
    finally:
        mlflow.set_tracking_uri(None)
    assert list(model.predict(new)) == list(pd.read_csv("out/new.csv")["cluster"])
    assert not list(Path("mlruns").rglob("*.pkl"))


def test_a_scaler_comes_from_the_users_conf_and_never_from_the_store(cli, customers):
    Path("conf/scaler").mkdir(parents=True)
    Path("conf/scaler/mine.yaml").write_text("_target_: sklearn.preprocessing.MaxAbsScaler")
    cli("run", "customers.csv", "algorithm=kmeans", "scaler=mine", "k=3", "trust=false")
    assert cli("predict", "customers.csv").code == 0
    Path("conf/scaler/mine.yaml").write_text("_target_: sklearn.preprocessing.MinMaxScaler")
    assert "has changed" in cli("predict", "customers.csv").err
    Path("conf/scaler/mine.yaml").unlink()
    assert "needs the scaler mine" in cli("predict", "customers.csv").err


def test_merged_centres_are_one_cluster_with_one_membership():
    X = np.array([[-1.0], [-1.1], [1.0]])
    training = Dataset("data", X, ("x",), np.ones(1), np.ones(3, dtype=bool))
    recipe = {"assign": "memberships"}
    spec = RunSpec("", "data", "", "none", "fcm", 0, {"k": 3, "m": 2}, "label-free", None, recipe)
    fit = Fit(np.array([0, 0, 1]), centres=np.array([[-1.0], [1.0], [-1.0]]))
    predictor = Predictor(training, spec, fit, named_scaler("none", {}, None))
    assert predictor.memberships(np.array([[-0.5]])).tolist() == [pytest.approx([0.9, 0.1])]
