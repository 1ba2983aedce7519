"""A team's `mlflow server` on PostgreSQL with proxied artifacts, and servers that are not there."""

import io
import os
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import psycopg2
import pytest
from sklearn.datasets import load_iris

from tests.older_store import make_older_store, schema
from tests.processes import (
    FINISHED,
    HOST,
    QUIET_MLFLOW,
    RUNNING,
    SMALL,
    Started,
    assert_same_results,
    fetch,
    free_port,
    run_ids,
    table,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def postgres():
    """The URI of a new database cluster."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if programs is None:
        pytest.skip("Debian's postgresql is not installed, so no remote store was tried")
    user = {"user": "postgres"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, "postgres")
        create = [programs, "-D", "data", "-U", "team", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(create, cwd=folder, check=True, capture_output=True, **user)
        rules = Path(folder, "data/pg_hba.conf")
        rules.write_text(f"host all guest {HOST}/32 password\n{rules.read_text()}")
        port = free_port()
        command = [programs.with_name("postgres"), "-D", "data", "-h", HOST, "-p", port, "-k", ""]
        with Started(command, folder, **user) as database:
            database.reaches(lambda: "ready to accept connections" in database.output)
            yield f"postgresql://team@{HOST}:{port}/postgres"
            database.send_signal(signal.SIGINT)
            database.wait()


class Server:
    def __init__(self, database, folder):
        self.database, self.folder, self.port = database, folder, free_port()
        self.address = f"http://{HOST}:{self.port}"
        self.start()

    def start(self):
        command = [sys.executable, "-m", "mlflow", "server", "--workers", 1, "--host", HOST]
        command += ["--port", self.port, "--artifacts-destination", "artifacts"]
        command += ["--backend-store-uri", self.database.replace(":", "+psycopg2:", 1)]
        self.process = Started(command, self.folder, QUIET_MLFLOW)
        self.process.reaches(lambda: fetch(f"{self.address}/health"))

    def query(self, statement, experiment):
        own = (
            f"experiment_id IN (SELECT experiment_id FROM experiments WHERE name = '{experiment}')"
        )
        with closing(psycopg2.connect(self.database)) as database, database.cursor() as cursor:
            cursor.execute(f"{statement} AND {own}")
            return sorted(row[0] for row in cursor)

    def assert_stored_once(self, folder, name):
        assert self.query(run_ids(), name) == sorted(table(folder, name)["run_id"])
        assert self.query(RUNNING, name) == []
        assert len(self.query(run_ids("summary"), name)) == 1


@pytest.fixture(scope="module")
def server(postgres, tmp_path_factory):
    server = Server(postgres, tmp_path_factory.mktemp("server"))
    yield server
    server.process.end()


def test_every_command_works_from_an_empty_folder(server, project, start, cli, monkeypatch):
    uri = server.address.replace("//", "//ann:hunter2@")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    data = project / "data"
    data.mkdir()
    flowers = load_iris(as_frame=True).data
    flowers.to_csv(data / "all.csv", index=False)
    flowers[::2].to_csv(data / "half.csv", index=False)
    command = "run", data / "all.csv", data / "half.csv", "--name", "team", "scaler=standard"
    command += "algorithm=kmeans,agglomerative", "k=2,3,4", "trust=false", "--workers", 1
    outputs = []

    def elsewhere(*arguments, code=0):
        monkeypatch.chdir(tempfile.mkdtemp(dir=project))
        done = cli(*arguments)
        assert done.code == code, done.err
        outputs.extend([done.out, done.err])
        return done

    sweep = start(*command)
    sweep.reaches(lambda: len(server.query(FINISHED, "team")) >= 3)
    server.process.end()
    sweep.reaches(lambda: "does not answer. Trying again" in sweep.output)
    server.start()
    outputs.append(sweep.finish())
    assert set(table(project, "team")["status"]) == {"ok"}
    server.assert_stored_once(project, "team")
    assert list(server.folder.rglob("tables/*")) == []

    board = pd.read_csv(io.StringIO(elsewhere("leaderboard", "--format", "csv").out))
    assert list(board["run_id"]) == list(table(project, "team", "leaderboard.csv")["run_id"])
    assert "agglomerative" in elsewhere("compare", "team").out
    assert f"Leaderboard: {server.address}/#/" in elsewhere("ui", "--no-browser").out
    predict = "predict", data / "all.csv", "--dataset", "all"
    for needs_the_table in (["report"], predict):
        assert "tracking.store_table=true" in elsewhere(*needs_the_table, code=2).err
    labels = (project / "results/team/all/labels.csv").read_text().split()
    assert elsewhere(*predict, "--data", data / "all.csv").out.split() == labels

    assert "Fitted 0 runs" in elsewhere(*command, "tracking.store_table=true").err
    assert len(list(server.folder.rglob("tables/*"))) == 2
    assert elsewhere(*predict).out.split() == labels
    elsewhere("report")
    assert_same_results(Path.cwd(), project, "team")
    assert "data:image/" in Path("results/team/report.html").read_text()

    assert list(project.rglob("mlruns")) == []
    files = [file for root in (project, server.folder) for file in root.rglob("*.*")]
    stored = server.query("SELECT value FROM tags JOIN runs USING (run_uuid) WHERE true", "team")
    stored += server.query("SELECT value FROM params JOIN runs USING (run_uuid) WHERE true", "team")
    assert "hunter2" not in "".join(outputs + stored)
    assert [file for file in files if b"hunter2" in file.read_bytes()] == []


def test_a_lost_answer_to_any_write_duplicates_nothing(server, project, start, small_project):
    dropped = set()

    class Forgetful(BaseHTTPRequestHandler):
        """Passes requests on, but hangs up on the first answer to each kind of request."""

        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(HTTPConnection(HOST, server.port)) as upstream:
                upstream.request(self.command, self.path, body, dict(self.headers))
                answer = upstream.getresponse()
                content = answer.read()
            kind = self.command, "/".join(self.path.partition("?")[0].split("/")[3:6])
            if self.command != "GET" and kind not in dropped:
                dropped.add(kind)
                return
            self.send_response_only(answer.status)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = relay

    with ThreadingHTTPServer((HOST, 0), Forgetful) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        start(*SMALL, f"tracking.uri='http://{HOST}:{proxy.server_port}'").finish()
        proxy.shutdown()
    for write in ("experiments/create", "runs/create", "runs/log-batch", "runs/update"):
        assert ("POST", f"mlflow/{write}") in dropped
    assert_same_results(project, small_project)
    server.assert_stored_once(project, "iris")


def test_what_stays_unreachable_ends_in_one_message_within_a_minute(project, start):
    closed = f"ann:hunter2@{HOST}:{free_port()}"
    with socket.create_server((HOST, 0)) as silent:
        began = time.monotonic()
        commands = [
            start(*SMALL, "--tracking-uri", f"http://{closed}"),
            start("leaderboard", MLFLOW_TRACKING_URI=f"http://{HOST}:{silent.getsockname()[1]}"),
            start("leaderboard", "--tracking-uri", f"postgresql+psycopg2://{closed}/team"),
            start(*SMALL, f"scheduler=tcp://{HOST}:{free_port()}"),
        ]
        for command in commands:
            with suppress(subprocess.TimeoutExpired):
                command.wait(began + 60 - time.monotonic())
            assert command.returncode is not None, command.args
    outputs = [command.finish(2) for command in commands]
    assert all(output.count("Error: ") == 1 and "hunter2" not in output for output in outputs)
    assert all("stayed unreachable" in output for output in outputs[:3])
    assert "No Dask scheduler answers" in outputs[3]
    assert list(project.iterdir()) == []


def new_database(postgres, name):
    with closing(psycopg2.connect(postgres)) as database:
        database.autocommit = True
        database.cursor().execute(f"CREATE DATABASE {name}")
    return f"{postgres.replace(':', '+psycopg2:', 1).rpartition('/')[0]}/{name}"


def test_reading_neither_migrates_nor_creates_a_schema(postgres, cli):
    older, empty = new_database(postgres, "older"), new_database(postgres, "empty")
    make_older_store(older)
    before = schema(older)
    for command in (["leaderboard"], SMALL):
        assert "mlflow db upgrade" in cli(*command, "--tracking-uri", older).err
    assert "no experiment" in cli("leaderboard", "--tracking-uri", empty).err
    assert (schema(older), schema(empty)[0]) == (before, {})

    assert cli(*SMALL, "--tracking-uri", empty).code == 0
    assert cli("delete", "iris", "--yes", "--tracking-uri", empty).code == 0
    assert "no experiment" in cli("leaderboard", "--tracking-uri", empty).err
    assert [file for file in Path("mlruns").rglob("*") if file.is_file()] == []


def test_a_permanent_error_is_not_waited_for(postgres, project, cli):
    certificate = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=team"]
    subprocess.run(
        [*certificate, "-keyout", "key", "-out", "cert"], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert", "key")
    database = postgres.replace(":", "+psycopg2:", 1)
    with ThreadingHTTPServer((HOST, 0), BaseHTTPRequestHandler) as untrusted:
        untrusted.socket = tls.wrap_socket(untrusted.socket, server_side=True)
        threading.Thread(target=untrusted.serve_forever, daemon=True).start()
        causes = {
            database.replace("team@", "guest:hunter2@"): "password authentication failed",
            f"{database}_gone": '"postgres_gone" does not exist',
            f"https://{HOST}:{untrusted.server_port}": "self-signed certificate",
            f"http://{HOST}:port": "port",
        }
        told = {cause: cli("leaderboard", "--tracking-uri", uri) for uri, cause in causes.items()}
        untrusted.shutdown()
    told["needs certificates"] = cli(*SMALL, f"scheduler=tls://{HOST}:{free_port()}")
    for cause, refused in told.items():
        assert (refused.code, refused.err.count("\n")) == (2, 1), refused.err
        assert cause in refused.err
        assert "hunter2" not in refused.err


def test_a_served_local_store_works_both_ways(swept, start, cli):
    Path("new.csv").write_text(load_iris(as_frame=True).data.add(0.01).to_csv(index=False))
    expected, port = cli("predict", "new.csv"), free_port()
    address = f"http://{HOST}:{port}"
    served = start("ui", "--no-browser", "--port", port)
    served.reaches(lambda: fetch(f"{address}/health"))
    assert (expected.code, expected.out) == (
        0,
        cli("predict", "new.csv", "--tracking-uri", address).out,
    )
    assert cli(*SMALL, "--name", "served", "--tracking-uri", address).code == 0
    refused = cli("predict", "new.csv", "--name", "served")
    assert (refused.code, "made through an MLflow server" in refused.err) == (2, True)
