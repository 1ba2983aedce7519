"""A local store that is edited in MLflow, moved, shared with other code, or too new."""

import shutil
import signal
import socket
import sqlite3
from contextlib import closing
from functools import partial

import mlflow
import psutil
import pytest

from clusterboard.harness import load, run
from clusterboard.harness.output.secrets import without_credentials
from clusterboard.harness.tracking.location import locate
from clusterboard.harness.tracking.store import Store
from tests.processes import (
    HOST,
    SMALL,
    add_algorithm,
    assert_same_results,
    assert_stored_once,
    query,
    table,
)

LEAKY = """
import os
class Plugin:
    def __init__(self, account, fails):
        self.account, self.fails = account, fails
        if fails == "early":
            raise ValueError(f"{account} is unknown")
    def fit_predict(self, X):
        if self.fails or len(X) < 150:
            raise OSError(f"{self.account} and {os.environ['MLFLOW_TRACKING_TOKEN']} were refused")
        return (X[:, 2] > -0.7).astype(int)

def metric(X, labels, account):
    raise OSError(f"{account} was refused")
"""


@pytest.fixture
def client(swept):
    return mlflow.MlflowClient(f"sqlite:///{swept}/mlruns/mlflow.db")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_deleted_and_half_written_runs_are_made_again(swept, small_project, cli, client):
    winner = table(swept, file="leaderboard.csv")["run_id"][0]
    run = client.get_run(winner)
    client.delete_run(winner)
    tags = {name: value for name, value in run.data.tags.items() if name != "best"}
    client.create_run(run.info.experiment_id, tags=tags)
    foreign = client.create_run(run.info.experiment_id).info.run_id

    assert set(load().runs["run_id"]) == set(table(swept)["run_id"]) - {winner}
    assert "Fitted 1 runs" in cli(*SMALL).err
    assert_same_results(swept, small_project)
    assert client.get_run(foreign).info.status == "RUNNING"
    client.set_terminated(foreign)
    assert_stored_once(swept)


def test_a_deleted_experiment_stays_deleted_and_frees_its_name(swept, cli, client):
    old = client.get_experiment_by_name("iris").experiment_id
    client.delete_experiment(old)
    refused = cli("leaderboard", "iris")
    assert (refused.code, "no experiment" in refused.err) == (2, True)
    assert "Fitted 2 runs" in cli(*SMALL).err
    assert_stored_once(swept)
    assert client.get_experiment(old).lifecycle_stage == "deleted"
    client.restore_experiment(old)
    assert len(load(f"iris (deleted {old})").runs) == 2


def test_a_moved_or_copied_folder_keeps_its_runs_and_plots(
    project, small_project, cli, monkeypatch
):
    original = contents(small_project)
    first, second = project / "50% of é%41", project / "why? #ü %2F"
    monkeypatch.chdir(shutil.copytree(small_project, first))
    assert "Fitted 1 runs" in cli(*(word.replace("2,3", "2,3,4") for word in SMALL)).err
    ids = list(table(first)["run_id"])

    monkeypatch.chdir(project)
    first.rename(second)
    standings = load(tracking_uri=str(second / "mlruns"))
    assert list(standings.runs["run_id"]) == ids
    assert list(project.iterdir()) == [second]
    locations = query(second, "SELECT artifact_uri FROM runs")
    assert all(location.startswith(f"{second.as_uri()}/mlruns/") for location in locations)
    for run_id in ids:
        assert list(second.glob(f"mlruns/artifacts/*/{run_id}/artifacts/pca.png"))
    assert contents(small_project) == original


def test_secrets_and_the_callers_mlflow_run_are_left_alone(swept, monkeypatch, capfd):
    add_algorithm(swept, "leaky", LEAKY, "account: ${oc.env:ACCOUNT}\nfails: [true, false]")
    (swept / "conf/metric").mkdir()
    (swept / "conf/metric/leak.py").write_text(LEAKY)
    declaration = "_target_: leak.metric\naccount: ${oc.env:SECOND}"
    (swept / "conf/metric/leak.yaml").write_text(declaration)
    for name in ("ACCOUNT", "SECOND", "MLFLOW_TRACKING_TOKEN"):
        monkeypatch.setenv(name, f"hunter2-{name}")
    shutil.copyfile(swept / "mlruns/mlflow.db", swept / "theirs.db")
    theirs = f"sqlite:///{swept}/theirs.db"
    monkeypatch.setattr("mlflow.tracking._tracking_service.utils._tracking_uri", theirs)
    overrides = ["dataset=iris", "scaler=standard", "algorithm=leaky", "scoring.metrics=[leak]"]

    with mlflow.start_run(experiment_id="0") as active:
        monkeypatch.setenv("MLFLOW_RUN_ID", active.info.run_id)
        before = mlflow.get_run(active.info.run_id).to_dictionary()
        runs = run(overrides=overrides, workers=1).runs
        assert mlflow.get_tracking_uri() == theirs
        assert mlflow.active_run().info.run_id == active.info.run_id
        assert mlflow.get_run(active.info.run_id).to_dictionary() == before

    assert "OSError: *** and *** were refused" in set(runs["reason"])
    assert "*** was refused" in query(swept, "SELECT value FROM tags WHERE key = 'missing'")[-1]
    with pytest.raises(ValueError, match=r"\*\*\* is unknown"):
        run(overrides=[*overrides, "leaky.fails=early"], workers=1)
    assert "hunter2" not in "".join(capfd.readouterr())
    assert [path for path, data in contents(swept).items() if data and b"hunter2" in data] == []


@pytest.mark.parametrize(
    "address", ["ann:hunter2@", "ann:hun@ter2@", "ann:hun/ter2@", "hunter2@", "a%40b:hunter2@"]
)
def test_an_address_loses_its_credentials(address):
    text = f"at http://{address}127.0.0.1:1/mlflow?token=hunter2 now"
    assert without_credentials(text) == "at http://127.0.0.1:1/mlflow now"


def test_a_newer_format_is_refused_and_left_untouched(swept, cli):
    with closing(sqlite3.connect(swept / "mlruns/mlflow.db")) as database, database:
        newer = "UPDATE experiment_tags SET value = '3' WHERE key = 'clusterboard.format'"
        assert database.execute(f"{newer} AND value = '2'").rowcount == 1
    before = contents(swept)
    for command in [(*SMALL, "--name", "other"), ["leaderboard"], ["report"], ["compare"], ["ui"]]:
        refused = cli(*command)
        assert refused.code == 2
        assert "has format 3" in refused.err
        assert "Upgrade Clusterboard" in refused.err
        assert contents(swept) == before


def test_ctrl_c_waits_for_a_step_in_the_store_unless_it_is_repeated(project):
    store, steps = Store(locate(None)), []

    def press(times):
        for _ in range(times):
            signal.raise_signal(signal.SIGINT)
        steps.append(times)

    for times in (1, 2):
        with pytest.raises(KeyboardInterrupt):
            store.patiently(partial(press, times))
    assert steps == [1]


def test_the_ui_refuses_a_port_that_is_taken(swept, cli):
    with socket.create_server((HOST, 0)) as taken:
        refused = cli("ui", "--port", taken.getsockname()[1])
    assert (refused.code, "Choose another with --port" in refused.err) == (2, True)


def test_a_file_that_is_no_store_is_named_as_such(project, cli):
    (project / "notes.db").write_text("not a store " * 100)
    refused = cli("leaderboard", "--tracking-uri", "notes.db")
    assert (refused.code, "Name another store" in refused.err) == (2, True)
    assert (project / "notes.db").read_text() == "not a store " * 100


def test_a_closed_store_holds_no_connection(swept):
    def open_files():
        return [file.path for file in psutil.Process().open_files() if str(swept) in file.path]

    with Store(locate(None)) as store:
        store.client.search_experiments()
        assert open_files()
    assert not open_files()
