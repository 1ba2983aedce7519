"""A store that version 0.1.0 wrote opens whole, in another folder than it was written in.

The expected values are that version's own output: see fixtures/make_format_1.py. Tables may gain
columns, and wording and the order below the winner may change. What was stored may not.
"""

import io
import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from PIL import Image

from clusterboard.harness import load
from clusterboard.harness.tracking.opening import reading
from clusterboard.harness.tracking.publishing import show_ranking
from clusterboard.harness.tracking.summaries import load_standings

EXPECTED = Path("expected")
ORDERING = ["rank", "pool_score", "tied_with"]

each_experiment = pytest.mark.parametrize("name", ["customers", "iris"])


@pytest.fixture(autouse=True)
def released(project, fixtures):
    with tarfile.open(fixtures / "format_1.tar.xz") as archive:
        archive.extractall(project, filter="data")


@pytest.fixture
def printed(cli):
    """The table that a command prints."""

    def table(*arguments):
        done = cli(*arguments)
        assert done.code == 0, done.err
        return read(io.StringIO(done.out))

    return table


def read(source):
    return pd.read_csv(source, dtype={"customer_id": str, "run_id": str, "partition": str})


def assert_holds(found, expected):
    """The same rows, with every expected column."""
    assert_frame_equal(found[expected.columns], expected, check_dtype=False, rtol=1e-9, atol=1e-12)


def assert_same_runs(found, expected):
    def stored(table):
        table = table.drop(columns=ORDERING, errors="ignore").set_index("run_id").sort_index()
        # A failure's reason is stored; why a finished run cannot win is worded when reading.
        reasons = table["reason"].where(table["status"] != "ok", "")
        return table.assign(params=table["params"].map(json.loads), reason=reasons.astype(str))

    assert_holds(stored(found), stored(expected))


def assert_same_board(found, expected, by="score"):
    def tied(board):
        groups = board.groupby(board["tied_with"].fillna(board["rank"]))["run_id"]
        return {frozenset(run_ids) for _, run_ids in groups}

    assert_same_runs(found, expected)
    assert (found["run_id"][0], found["rank"][0]) == (expected["run_id"][0], 1)
    # Below the winner, 0.1.0's order can differ from the scores'. Either is right.
    orders = [list(expected[by]), sorted(expected[by], reverse=True)]
    assert list(found[by]) in map(pytest.approx, orders)
    assert tied(found) == tied(expected)


def assert_includes(found, expected):
    """Equal JSON data, except that a mapping may have gained keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_includes(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_includes(*pair)
    else:
        assert found == expected


def stored_files(run_id="*"):
    """The content of runs' files, by their path."""
    paths = Path("mlruns/artifacts").glob(f"*/{run_id}/artifacts/**/*")
    return {path: path.read_bytes() for path in paths if path.is_file()}


def run_of(algorithm, scaler):
    board = read(EXPECTED / "customers/leaderboard.csv").set_index(["algorithm", "scaler"])
    return board.loc[(algorithm, scaler), "run_id"]


def clusters(labels):
    return pd.array(labels, dtype="Int64").tolist()


@each_experiment
@pytest.mark.parametrize(
    ("file", "options", "by"),
    [
        ("leaderboard.csv", [], "score"),
        ("leaderboard-all.csv", ["--all"], "score"),
        ("leaderboard-by.csv", ["--by", "silhouette"], "silhouette"),
    ],
)
def test_leaderboard(printed, name, file, options, by):
    board = printed("leaderboard", name, "--format", "csv", *options)
    assert_same_board(board, read(EXPECTED / name / file), by)


@each_experiment
def test_report(cli, name):
    done = cli("report", name)
    assert done.code == 0, done.err
    found, expected = Path("results", name), EXPECTED / name
    assert_same_runs(read(found / "runs.csv"), read(expected / "runs.csv"))
    board = read(expected / "leaderboard.csv")
    assert_same_board(read(found / "leaderboard.csv"), board)
    assert_holds(read(found / name / "labels.csv"), read(expected / name / "labels.csv"))
    profile = read(expected / name / "profile.csv").drop(columns=["name", "distinguishing"])
    assert_holds(read(found / name / "profile.csv"), profile)
    assert (found / "config.yaml").read_bytes() == (expected / "config.yaml").read_bytes()
    page = (found / "report.html").read_text(encoding="utf-8")
    assert all(algorithm in page for algorithm in board["algorithm"])


@each_experiment
def test_the_ranking_can_be_shown_in_mlflow(name):
    before = load(name).leaderboard
    with reading(None, name) as experiment:
        show_ranking(experiment, load_standings(experiment))
        winners = [run.info.run_id for run in experiment.search("tags.winner = 'true'")]
    assert winners == [before["run_id"][0]]
    assert_frame_equal(load(name).leaderboard, before)


def test_compare(printed):
    found = printed("compare", "customers", "iris", "--format", "csv")
    expected = read(EXPECTED / "compare.csv")
    assert_holds(*(table.set_index("algorithm").sort_index() for table in (found, expected)))


def test_predict_with_the_winner(printed):
    found = printed("predict", "new.csv", "--name", "customers")
    assert_holds(found, read(EXPECTED / "predict/winner.csv"))


@pytest.mark.parametrize("scaler", ["standard", "spread"])
@pytest.mark.parametrize("algorithm", ["kmeans", "kmedian", "fcm", "dbscan", "bands"])
def test_predict_with_each_rule_and_scaler(printed, algorithm, scaler):
    found = printed("predict", "new.csv", "--run", run_of(algorithm, scaler))
    assert_holds(found, read(EXPECTED / f"predict/{algorithm}-{scaler}.csv"))


@each_experiment
def test_load_gives_the_tables_and_labels(name):
    result, expected = load(name), EXPECTED / name
    runs, board = (
        read(io.StringIO(table.to_csv(index=False))) for table in (result.runs, result.leaderboard)
    )
    assert_same_runs(runs, read(expected / "runs.csv"))
    assert_same_board(board, read(expected / "leaderboard.csv"))
    assert clusters(result.labels) == clusters(read(expected / name / "labels.csv")["cluster"])


@each_experiment
def test_load_gives_the_fits_plots_and_trust(name):
    expected = json.loads((EXPECTED / name / "findings.json").read_bytes())
    plots = {
        run_id: {p.name: png for p, png in stored_files(run_id).items() if p.suffix == ".png"}
        for run_id in expected["fits"]
    }
    result = load(name)
    found = result.findings[name]
    np.testing.assert_array_equal(found.dataset.X, expected["X"])
    assert_includes(found.trust, expected["trust"])
    for run_id, arrays in expected["fits"].items():
        for key, array in arrays.items():
            np.testing.assert_array_equal(getattr(found.fits[run_id], key), array)
    winner = read(EXPECTED / name / "leaderboard.csv")["run_id"][0]
    for kind in ("pca", "silhouette"):
        file = f"{kind}.png"
        assert all(found.plots[run_id][file] == plots[run_id][file] for run_id in plots)
        assert result.plot(kind).tobytes() == Image.open(io.BytesIO(plots[winner][file])).tobytes()


@pytest.mark.parametrize(("algorithm", "scaler"), [("kmeans", "standard"), ("kmedian", "spread")])
def test_a_logged_model_predicts(cli, project, monkeypatch, algorithm, scaler):
    import mlflow.pyfunc

    assert cli("leaderboard").code == 0  # Any command corrects a moved store's paths.
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{project}/mlruns/mlflow.db")
    model = mlflow.pyfunc.load_model(f"runs:/{run_of(algorithm, scaler)}/model")
    expected = read(EXPECTED / f"predict/{algorithm}-{scaler}.csv")
    assert clusters(model.predict(read("new.csv"))) == clusters(expected["cluster"])


def test_the_saved_config_sweeps_again_and_earlier_runs_stay(cli, project):
    from mlflow import MlflowClient

    def logged(run_id):
        run = client.get_run(run_id)
        tags = {key: run.data.tags.get(key) for key in ("status", "reason")}
        return {
            "stage": run.info.lifecycle_stage,
            "params": run.data.params,
            "metrics": run.data.metrics,
            "tags": tags,
            "files": stored_files(run_id),
        }

    def plan(runs):
        """A tuned algorithm's parameters follow the score, so only its trials are counted."""
        params = runs["params"].where(runs["algorithm"] != "dbscan", "{}").map(json.loads)
        ks = [one.get("k", 0) for one in params]
        return sorted(zip(runs["scaler"], runs["algorithm"], ks, runs["status"], strict=True))

    client = MlflowClient(f"sqlite:///{project}/mlruns/mlflow.db")
    expected = read(EXPECTED / "customers/runs.csv")
    before = {run_id: logged(run_id) for run_id in expected["run_id"]}

    done = cli("run", "--config", EXPECTED / "customers/config.yaml", "--workers", 1)
    assert done.code == 0, done.err
    assert plan(read("results/customers/runs.csv")) == plan(expected)
    assert_includes({run_id: logged(run_id) for run_id in before}, before)
    assert_same_runs(
        read(io.StringIO(load("iris").runs.to_csv(index=False))), read(EXPECTED / "iris/runs.csv")
    )


def test_a_search_opens_as_an_optuna_study():
    import optuna

    runs = read(EXPECTED / "customers/runs.csv").query("algorithm == 'dbscan'")
    runs = runs[(runs["scaler"] == runs["scaler"].iloc[0]) & (runs["seed"] == runs["seed"].iloc[0])]
    study = load("customers").study("dbscan", scaler=runs["scaler"].iloc[0])
    assert [trial.params for trial in study.trials] == list(runs["params"].map(json.loads))
    assert study.best_trial.user_attrs["run_id"] == runs.query("chosen")["run_id"].item()
    assert optuna.visualization.plot_param_importances(study).data[0].y[-1] == "eps"
