import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from clusterboard.harness import run


def test_a_suite_is_swept_and_compared(cli):
    Path("suite/toys").mkdir(parents=True)
    for seed, rows in enumerate([60] * 7 + [500]):
        X, y = make_blobs(rows, centers=3, cluster_std=0.1, random_state=seed)
        stem = f"suite/toys/set{seed}"
        np.savetxt(f"{stem}.data.gz", X)
        np.savetxt(f"{stem}.labels0.gz", np.arange(rows) % 3 + 1, "%d")
        np.savetxt(f"{stem}.labels1.gz", np.where(np.arange(rows) < 5, 0, y + 1), "%d")
    Path("suite/toys/set0.data.gz").write_bytes(b"\x00\x01")
    overrides = ["scaler=none", "k=reference", "trust=false", "suite.max_rows=100"]
    done = cli("run", "suite", "algorithm=kmeans,gmm", "suite.exclude=set1", *overrides)
    assert done.code == 0
    assert "set0.data.gz" in done.err
    runs = pd.read_csv("results/suite/runs.csv")
    assert set(runs["dataset"]) == {f"toys/set{number}" for number in range(2, 7)}
    assert set(runs["ari"]) == {1}
    assert runs["ari_first"].max() < 0.2
    assert set(runs["track"]) == {"reference-k"}
    assert Path("results/suite/toys/set2/labels.csv").exists()

    cli("run", "suite", "--name", "other", "algorithm=kmedian", *overrides)
    joined = cli("compare", "suite", "other", "--format", "json")
    assert "kmedian (reference k)" in json.dumps(json.loads(joined.out))
    for root in ("results", "mlruns"):
        assert list(Path(root).rglob("compare/*.tex"))
    cli("run", "suite", "--name", "raw", "algorithm=kmeans", "scoring.scaler=none", *overrides)
    refused = cli("compare", "suite", "raw")
    assert (refused.code, "not scored alike" in refused.err) == (2, True)


@pytest.mark.slow
def test_the_published_linkage_results_are_in_runs_csv(project, public_data, fixtures):
    published = pd.read_csv(fixtures / "linkage_ari.csv", comment="#").set_index("dataset")
    overrides = ["scaler=none", "k=reference", "algorithm=agglomerative", "trust=false"]
    overrides += [f"suite.include=[{','.join(published.index)}]"]
    run(public_data / "suite", overrides=overrides)
    runs = pd.read_csv("results/suite/runs.csv")
    runs["linkage"] = [json.loads(params)["linkage"] for params in runs["params"]]
    ours = runs.pivot(index="dataset", columns="linkage", values="ari_first")
    for linkage in ("ward", "average", "complete"):
        assert dict(ours[linkage]) == pytest.approx(dict(published[linkage]), abs=0.002)


@pytest.mark.slow
def test_every_public_file_runs_to_a_leaderboard(project, public_data):
    options = {
        "winequality-red.csv": {"label": "quality"},
        "seeds_dataset.txt": {"label": 8},
        "Wholesale customers data.csv": {"label": "Channel", "drop": "Region"},
    }
    overrides = ["scaler=robust", "algorithm=kmeans,dbscan", "k=2,3", "trials=3"]
    built_in = run(overrides=overrides).runs
    for file in sorted((public_data / "files").iterdir()):
        if file.name != "wdbc_3name_header.data":
            result = run(file, overrides=overrides, **options.get(file.name, {}))
            assert result.leaderboard["rank"][0] == 1, file.name
            if file.name in ("wdbc.data", "data.csv", "wdbc.arff"):
                columns = ["params", "partition", "score", "ari"]
                pd.testing.assert_frame_equal(result.runs[columns], built_in[columns])
