"""Whole sweeps, through the command line and Python, against the store's own contents."""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from sklearn.datasets import load_breast_cancer, make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import StandardScaler

from clusterboard.harness import load, run

QUICK = ["scaler=standard", "trust=false"]
COLUMNS = "run_id dataset scaler algorithm seed params status eligible reason fit_seconds n_clusters coverage score"  # noqa: E501


def stored_runs(name):
    client = MlflowClient(f"sqlite:///{Path('mlruns/mlflow.db').resolve()}")
    return client, client.search_runs([client.get_experiment_by_name(name).experiment_id])


def test_the_default_wdbc_sweep(cli):
    """One test, since the default sweep is the costliest: rules 3 and 4, the store, and a rerun."""
    assert cli("run").code == 0
    runs, board = (pd.read_csv(f"results/wdbc/{name}.csv") for name in ("runs", "leaderboard"))
    assert list(runs)[:13] == COLUMNS.split() == list(board)[1:14]
    assert {"kmeans", "kmedian", "dbscan", "mean_shift", "fcm"} <= set(board["algorithm"])
    assert set(board["scaler"]) == {"standard", "none", "minmax", "log", "unit"}
    assert set(runs["status"]) == {"ok"}
    assert set(runs.dropna(subset="trial")["algorithm"]) >= {"dbscan", "mean_shift", "fcm"}
    winner = board.iloc[0]
    assert winner["ari"] >= 0.65
    assert winner["largest_share"] < 0.8

    data = load_breast_cancer()
    labels = pd.read_csv("results/wdbc/wdbc/labels.csv")["cluster"]
    assert adjusted_rand_score(data.target, labels) == pytest.approx(winner["ari"])
    standard = StandardScaler().fit_transform(data.data)
    assert silhouette_score(standard, labels) == pytest.approx(winner["silhouette"])
    assert Path("results/wdbc/report.html").stat().st_size < 5e6

    client, stored = stored_runs("wdbc")
    by_id = {one.info.run_id: one for one in stored if one.data.tags["kind"] == "run"}
    assert set(by_id) == set(runs["run_id"])
    assert len(stored) == len(runs) + 1
    best = {run_id for run_id, one in by_id.items() if one.data.tags.get("best") == "true"}
    assert best == set(board.dropna(subset="rank")["run_id"])
    for run_id, one in by_id.items():
        assert one.inputs.dataset_inputs[0].dataset.name == "wdbc"
        files = {file.path for file in client.list_artifacts(run_id)}
        assert files >= {"fit.npz", "pca.png", "silhouette.png"}
        assert ("labels.csv" in files) == (run_id in best)

    again = cli("run")
    assert "Fitted 0 runs" in again.err
    pd.testing.assert_frame_equal(pd.read_csv("results/wdbc/leaderboard.csv"), board)

    blind = run(data.data, name="blind")
    assert "ari" not in blind.runs
    columns = ["rank", "algorithm", "scaler", "params", "score", "evidence"]
    pd.testing.assert_frame_equal(blind.leaderboard[columns], board[columns], check_dtype=False)
    assert list(blind.labels) == list(labels)


def test_a_name_grows_by_the_missing_runs_only(cli):
    X, y = make_blobs(90, centers=3, cluster_std=0.5, random_state=1)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(label=y)
    table.to_csv("k=1, (é).csv", index=False)
    base = ["run", "k=1, (é).csv", "--name", "grown", "algorithm=kmeans", *QUICK]

    def board(*arguments):
        return pd.read_csv(io.StringIO(cli("leaderboard", "--format", "csv", *arguments).out))

    assert "Fitted 2 runs" in cli(*base, "k=2,3").err
    assert "Fitted 1 runs" in cli(*base, "-m", "k=2,8").err
    assert list(board()["n_clusters"]) != [3]
    assert list(board("--all")["n_clusters"]) == [3]
    assert list(board("--all", "--by", "ari")["track"]) == ["label-tuned"]
    assert "upper bound" in cli("leaderboard", "--by", "ari").out
    assert "Did you mean 'silhouette'" in cli("leaderboard", "--by", "silhuette").err
    assert "Did you mean 'grown'" in cli("leaderboard", "grwn").err
    assert json.loads(cli("leaderboard", "--format", "json").out)[0]["rank"] == 1
    latex = cli("leaderboard", "--format", "latex").out
    assert "\\toprule" in latex
    assert " n\\_init=10 &" in latex

    limited = cli(*base, "k=2,3,8", "n_clusters=[4,7]")
    assert (limited.code, "Fitted 0 runs" in limited.err) == (0, True)
    assert "no winner" in limited.out
    assert not list(Path("results").rglob("labels.csv"))
    assert load().labels is None

    table.assign(a=table["a"] ** 3).to_csv("k=1, (é).csv", index=False)
    assert "Fitted 1 runs" in cli(*base, "k=2").err
    assert list(board("--all")["n_clusters"]) == [2]

    files = {file: file.read_bytes() for file in Path("results").rglob("*.*") if file.is_file()}
    for file in files:
        file.unlink()
    assert cli("report").code == 0
    assert {file: file.read_bytes() for file in files} == files
    assert "Fitted 0 runs" in cli("run", "--config", "results/grown/config.yaml").err
    provenance = json.loads(Path("results/grown/provenance.json").read_text())
    assert provenance["versions"]["numpy"] == np.__version__


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["algorithm=fcm", "fcm.m=2,1"], "fcm: m must"),
        (["algorithm=fcm", "fcm.m=interval(0.8,2)"], "fcm: m must"),
        (["kmeans.n_int=3"], "Did you mean 'kmeans.n_init'"),
        (["dataset=uniform", "objective=ari"], "needs reference labels"),
        (["k=range(2,2000)", "seed=range(0,2000)"], "the limit is"),
        (["missing.csv"], "no file or folder"),
        (["--lable", "x"], "Did you mean '--label'"),
    ],
)
def test_a_mistake_exits_with_2_before_anything_is_written(cli, project, arguments, words):
    done = cli("run", "--workers", "1", *arguments)
    assert (done.code, done.out) == (2, "")
    assert words in done.err
    assert len(done.err.splitlines()) == 1
    assert not list(project.iterdir())


def test_a_dry_run_prints_the_plan_and_writes_nothing(cli, project):
    done = cli("run", "--dry-run", "algorithm=kmeans,dbscan", "k=range(2,9)", "trials=5", *QUICK)
    assert "k=2,3,4,5,6,7,8" in done.out
    assert "eps=tag(log,interval(" in done.out
    assert "12 runs planned" in done.out
    assert not list(project.iterdir())


def test_a_scaled_run_beats_a_column_in_the_100_000s(project):
    random = np.random.default_rng(0)
    groups = np.arange(300) % 2
    small = random.normal(size=(300, 2)) * 0.1 + groups[:, None]
    X = np.column_stack([small, random.uniform(100_000, 900_000, 300)])
    result = run(X, overrides=["scaler=none,standard", "algorithm=kmeans", "trust=false"])
    assert result.leaderboard["scaler"][0] == "standard"
    assert adjusted_rand_score(groups, result.labels) == 1
    assert result.plot().size[0] > 300
    assert "<table" in result._repr_html_()
    assert result.export_figures("figures", "pdf")[0].read_bytes().startswith(b"%PDF")


def test_degenerate_data_never_ends_a_sweep(project):
    result = run(np.repeat([[0.0], [1.0]], 100, axis=0), overrides=["scaler=robust", "k=2,3"])
    runs = result.runs
    assert set(runs["status"]) == {"ok", "skipped"}
    assert runs.loc[runs["status"] == "skipped", "reason"].str.contains("distinct rows").all()
    assert list(result.labels) == [0] * 100 + [1] * 100
    assert not np.isinf(runs.select_dtypes("number")).any(axis=None)


def test_single_linkage_on_wdbc_is_ineligible_and_a_front_is_reported(project):
    overrides = ["algorithm=agglomerative", "agglomerative.linkage=single,ward", "k=2,3"]
    runs = run(overrides=[*overrides, "objective=[silhouette,dunn]", *QUICK]).runs
    single = runs["params"].str.contains("single")
    assert runs["silhouette"].idxmax() in runs.index[single]
    assert list(runs["eligible"]) == list(~single)
    assert runs["pareto"].any()
    assert not runs.loc[single, "pareto"].any()


def test_a_large_table_is_fitted_on_a_sample_and_labelled_whole(project):
    X, y = make_blobs(3000, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    names = ["kmeans", "fcm", "agglomerative", "mean_shift"]
    limits = [f"{name}.max_rows=200" for name in names]
    result = run(X, overrides=[f"algorithm={','.join(names)}", "k=3", *limits, *QUICK])
    assert set(result.runs["fitted_rows"]) == {200}
    for fit in result.findings["data"].fits.values():
        assert adjusted_rand_score(y, fit.labels) == 1


def test_a_script_needs_no_main_guard_and_may_have_its_own_metrics_module(project):
    Path("metrics.py").write_text("raise SystemExit('not ours')")
    Path("script.py").write_text(
        "from clusterboard.harness import run\nprint('once')\n"
        f"print(run(overrides={['dataset=iris', 'algorithm=kmeans', 'k=3', *QUICK]}).labels.max())"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.stdout.split() == ["once", "2"], done.stderr


@pytest.mark.parametrize("command", ["--help", "list", "run --help"])
def test_help_and_list_import_nothing_heavy(project, command):
    arguments = [sys.executable, "-X", "importtime", "-m", "clusterboard", *command.split()]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numpy", "pandas", "mlflow", "numba", "optuna", "hydra", "matplotlib"}
