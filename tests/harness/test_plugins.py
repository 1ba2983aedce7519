import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import Birch
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score, rand_score

from clusterboard.harness import run
from clusterboard.harness.output.writing import write_files

SPLIT = """
class Split:
    def __init__(self, column):
        self.column = column

    def fit_predict(self, X):
        from cuts import CUT

        print("a plug-in may print")
        labels = X[:, self.column] > CUT
        X[:] = 0
        return labels
"""
FILES = {
    "algorithm/birch.yaml": "_target_: sklearn.cluster.Birch\nthreshold: [0.3, 0.5]",
    "algorithm/split.yaml": "_target_: split.Split\ncolumn: [2, 0, 9]",
    "algorithm/split.py": SPLIT,
    "algorithm/cuts.py": "CUT = 3",
    "algorithm/paper.yaml": "_labels_: labels/{dataset}.csv\n_noise_: 0",
    "metric/rand.yaml": "_target_: sklearn.metrics.rand_score\n_uses_labels_: true",
    "metric/rows.yaml": "_target_: rows.count\n_better_: lower",
    "metric/rows.py": "def count(X, labels):\n    return len(X)",
    "dataset/flowers.yaml": "path: flowers.txt\nlabel: kind\ndrop: [e]",
    "dataset/made.yaml": "_target_: sklearn.datasets.make_blobs\nn_features: 3\nrandom_state: 0",
}


def test_each_kind_of_plugin_competes_and_an_edit_invalidates_its_runs(cli):
    X, y = load_iris(return_X_y=True)
    write_files(Path("conf"), {name: text.encode() for name, text in FILES.items()})
    table = pd.DataFrame(X, columns=list("abcd")).assign(e=X[:, 0] ** 2, kind=y)
    table.to_csv("flowers.txt", index=False)
    outside = np.where(np.arange(150) % 10 == 0, 0, y + 1)
    Path("labels").mkdir()
    pd.Series(outside, name="x").to_csv("labels/flowers.csv")
    overrides = ["dataset=flowers,made", "algorithm=split,birch,paper", "scaler=none", "k=3"]
    overrides += ["scoring.metrics=[rand,rows,dbcv]"]

    runs = run(overrides=overrides, name="mine").runs
    flowers = runs[runs["dataset"] == "flowers"].set_index("algorithm")
    for _, row in flowers.loc["birch"].iterrows():
        threshold = json.loads(row["params"])["threshold"]
        labels = Birch(threshold=threshold, n_clusters=3).fit_predict(X)
        assert row["ari"] == pytest.approx(adjusted_rand_score(y, labels))
        assert row["rand"] == pytest.approx(rand_score(y, labels))
    assert list(flowers.loc["split", "status"]) == ["ok", "ok", "failed"]
    assert "IndexError" in flowers.loc["split", "reason"].iloc[2]
    assert flowers.loc["split", "ari"].iloc[1] == pytest.approx(adjusted_rand_score(y, X[:, 2] > 3))
    assert list(flowers.loc["paper", ["coverage", "n_clusters", "rows"]]) == [0.9, 3, 135]
    assert flowers.loc["birch", "dbcv"].notna().all()
    assert list(runs.query("dataset == 'made' and algorithm == 'paper'")["status"]) == ["skipped"]

    Path("conf/algorithm/cuts.py").write_text("CUT = 5")
    assert "Fitted 6 runs" in cli("run", "--name", "mine", *overrides).err
    assert "birch" in cli("list").out


def test_a_sweep_in_which_nothing_succeeds_exits_with_1(cli):
    write_files(Path("conf"), {name: text.encode() for name, text in FILES.items()})
    done = cli("run", "dataset=iris", "algorithm=split", "split.column=9", "scaler=none")
    assert done.code == 1
    assert "IndexError" in done.out


def test_scikit_learns_own_check_refuses_a_value_before_any_run(project, cli):
    write_files(project / "conf", {"algorithm/birch.yaml": b"_target_: sklearn.cluster.Birch"})
    refused = cli("run", "dataset=iris", "algorithm=birch", "birch.threshold=-1", "--workers", 1)
    assert (refused.code, "'threshold' parameter" in refused.err) == (2, True)
    assert not (project / "mlruns").exists()
