"""What we did not create stays as it is, and what we did can be removed."""

import socket
import sqlite3
import ssl
from contextlib import closing

import mlflow
import pytest
from mlflow.exceptions import MlflowException

from clusterboard.harness import load
from clusterboard.harness.tracking.location import Location
from clusterboard.harness.tracking.trouble import may_pass
from tests.older_store import make_older_store
from tests.processes import SMALL, query


@pytest.fixture
def client(swept):
    load()  # The copy's paths are corrected.
    return mlflow.MlflowClient(f"sqlite:///{swept}/mlruns/mlflow.db")


def test_an_older_schema_is_never_migrated(project, cli):
    make_older_store(f"sqlite:///{project}/team.db")
    before = (project / "team.db").read_bytes()
    for command in (["leaderboard"], ["compare"], ["ui"], ["delete", "x", "--yes"], SMALL):
        refused = cli(*command, "--tracking-uri", "team.db")
        assert (refused.code, "mlflow db upgrade" in refused.err) == (2, True)
    assert [file.name for file in project.iterdir()] == ["team.db"]
    assert (project / "team.db").read_bytes() == before


def test_another_programs_database_gets_no_table(project, cli):
    with closing(sqlite3.connect("shop.db")) as database:
        database.execute("CREATE TABLE orders (id)")
    (project / "empty.db").touch()
    before = (project / "shop.db").read_bytes()
    assert "other tables" in cli("leaderboard", "--tracking-uri", "shop.db").err
    assert "no experiment" in cli("leaderboard", "--tracking-uri", "empty.db").err
    assert (project / "shop.db").read_bytes() == before
    assert (project / "empty.db").read_bytes() == b""


def test_the_users_own_experiment_and_runs_are_left_alone(swept, cli, client):
    def state():
        experiment = client.get_experiment(number)
        runs = [client.get_run(run).to_dictionary() for run in theirs]
        return experiment.artifact_location, experiment.lifecycle_stage, runs

    number = client.create_experiment("wine", (swept / "elsewhere").as_uri())
    theirs = [client.create_run(number, tags={"kind": k}).info.run_id for k in ("run", "summary")]
    for run in theirs:
        client.set_terminated(run)
        client.log_text(run, "mine", "notes.txt")
    before = state()
    wine = [word.replace("iris", "wine") for word in SMALL]

    assert "so this one is wine-2" in cli(*wine).err
    assert (load().name, client.get_experiment(number).tags) == ("wine-2", {})
    assert cli(*wine, "--name", "wine").code == 0
    assert len(load("wine").runs) == 2
    assert "stays in MLflow" in cli("delete", "wine", "--yes").err
    assert state() == before
    assert {file.name for file in (swept / "elsewhere").rglob("*.*")} == {"notes.txt"}
    assert len(client.search_runs([number], run_view_type=3)) == 2
    assert load("wine-2").labels is not None  # It shares its table with what was removed.


def test_delete_removes_everything_of_ours_and_nobodys_trash(swept, cli, client):
    trash = client.create_run(client.create_experiment("theirs")).info.run_id
    client.delete_run(trash)
    assert "add --yes" in cli("delete", "iris").err
    assert "Unknown experiment" in cli("delete", "theirs", "--yes").err
    assert len(load("iris").runs) == 2

    assert cli("delete", "iris", "--yes").code == 0
    assert [path for path in (swept / "mlruns/artifacts").rglob("*") if path.is_file()] == []
    assert client.get_experiment_by_name("iris") is None
    assert query(swept, "SELECT run_uuid FROM runs") == [trash]
    assert query(swept, "SELECT key FROM metrics UNION SELECT name FROM datasets") == []
    assert (swept / "results/iris/iris/labels.csv").exists()


def test_the_oldest_of_many_experiments_is_found(swept):
    with closing(sqlite3.connect(swept / "mlruns/mlflow.db")) as database, database:
        for number in range(10, 1020):
            database.execute(
                "INSERT INTO experiments (experiment_id, name, artifact_location, lifecycle_stage, "
                "creation_time) VALUES (?, ?, 's3://b', 'active', 9e12)",
                [number, f"later-{number}"],
            )
            database.execute(
                "INSERT INTO experiment_tags VALUES ('clusterboard.format', '2', ?)", [number]
            )
    assert load("iris").name == load().name == "iris"


@pytest.mark.parametrize(
    "address", ["arn:aws:sagemaker:eu-west-1:1:server/x", "127.0.0.1:1", "localhost:1", "htp://x"]
)
def test_an_unknown_scheme_is_refused_by_name(project, cli, monkeypatch, address):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was tried"))
    for refused in [cli("leaderboard"), *([cli(*SMALL)] if address.startswith("arn") else [])]:
        assert refused.code == 2
        assert f"begins with {address.partition(':')[0]}:" in refused.err
    assert list(project.iterdir()) == []


@pytest.mark.parametrize(
    ("cause", "passes"),
    [
        (socket.gaierror(socket.EAI_NONAME, "Name or service not known"), False),
        (socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution"), True),
        (ssl.SSLEOFError(), True),
        (ssl.SSLError(1, "wrong version number"), False),
        (ConnectionResetError(), True),
    ],
)
def test_only_an_outage_is_waited_for(cause, passes):
    error = MlflowException("API request failed")
    error.__context__ = cause
    assert may_pass(error, Location("https://127.0.0.1:1")) is passes
