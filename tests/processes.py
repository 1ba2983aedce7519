"""Real processes for tests, and what they leave in a project folder."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pandas as pd
import psutil

HOST = "127.0.0.1"
CLUSTERBOARD = (sys.executable, "-m", "clusterboard")
SMALL = ("run", "dataset=iris", "algorithm=kmeans", "scaler=standard", "k=2,3", "trust=false")
SMALL += ("--workers", "1")
QUIET_MLFLOW = {"MLFLOW_MODEL_CATALOG_URI": "", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}


class Started(subprocess.Popen):
    """A process whose descendants carry a mark, so that they are found even as orphans."""

    def __init__(self, command, folder, environment=None, **options):
        self._mark = uuid.uuid4().hex
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        super().__init__(
            [str(word) for word in command],
            cwd=folder,
            env=os.environ | (environment or {}) | {"STARTED_BY_TEST": self._mark},
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
            **options,
        )

    def __exit__(self, *_):
        self.end()

    @property
    def output(self):
        return Path(self._log.name).read_text()

    def family(self):
        """Itself and its descendants, as far as they are alive."""
        found = psutil.process_iter(["environ"])
        return [p for p in found if (p.info["environ"] or {}).get("STARTED_BY_TEST") == self._mark]

    def listening(self):
        """The addresses on which the family accepts connections."""
        sockets = [s for process in self.family() for s in process.net_connections()]
        return {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN}

    def reaches(self, condition):
        """Wait for something that must happen while the process runs."""
        until(lambda: self.poll() is not None or condition())
        assert condition(), self.output

    def finish(self, code=0):
        """Wait for this exit code, and for every descendant to go. Returns the output."""
        assert self.wait(240) == code, self.output
        until(lambda: not self.family(), 10)
        assert "Traceback" not in self.output, self.output
        return self.output

    def stopped_by(self, stop):
        """Send a sweep this signal, and check how it ends."""
        # A terminal sends Ctrl-C to the whole process group.
        (os.killpg if stop == signal.SIGINT else os.kill)(self.pid, stop)
        if stop == signal.SIGKILL:
            assert self.wait() == -stop
            until(lambda: not self.family(), 10)
        else:
            # Python may end by raising SIGINT on itself, which a shell reports as 130 too.
            assert self.wait(60) in (130, -signal.SIGINT), self.output
            assert "the same command resumes" in self.finish(self.returncode)

    def end(self):
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.wait()


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.02)


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def fetch(address, sent=None):
    """The body at a loopback address, or None. What is `sent` is posted as JSON."""
    assert address.startswith(f"http://{HOST}:")
    body = None if sent is None else json.dumps(sent).encode()
    request = Request(address, body, {"Content-Type": "application/json"})
    with suppress(OSError), build_opener(ProxyHandler({})).open(request, timeout=60) as response:
        return response.read()


def add_algorithm(folder, name, source, settings=""):
    """A user's plug-in, whose class is called Plugin."""
    options = folder / "conf" / "algorithm"
    options.mkdir(parents=True, exist_ok=True)
    (options / f"{name}.py").write_text(source)
    (options / f"{name}.yaml").write_text(f"_target_: {name}.Plugin\n{settings}")


def query(folder, statement):
    """The first column of an answer from the project's store, if there is one yet."""
    file = folder / "mlruns" / "mlflow.db"
    if not file.exists():
        return []
    with closing(sqlite3.connect(file, timeout=30)) as database:
        return [row[0] for row in database.execute(statement)]


def run_ids(kind="run", status="status"):
    """The query for the runs that are not deleted."""
    return (
        "SELECT run_uuid FROM runs JOIN tags USING (run_uuid) WHERE lifecycle_stage = 'active' "
        f"AND key = 'kind' AND value = '{kind}' AND status = {status}"
    )


FINISHED = run_ids(status="'FINISHED'")
RUNNING = "SELECT run_uuid FROM runs WHERE status = 'RUNNING'"


def table(folder, name="iris", file="runs.csv"):
    return pd.read_csv(folder / "results" / name / file, dtype={"run_id": str})


def assert_same_results(folder, expected, name="iris"):
    """Equal runs and leaderboards, ids and timings aside."""
    for file in ("runs.csv", "leaderboard.csv"):
        ours, theirs = (
            table(place, name, file).drop(columns=["run_id", "fit_seconds"])
            for place in (folder, expected)
        )
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-9, atol=0)


def assert_stored_once(folder, name="iris"):
    """The store is sound, and holds this sweep's runs, one summary and nothing else."""
    assert query(folder, "PRAGMA integrity_check") == ["ok"]
    assert query(folder, RUNNING) == []
    assert sorted(query(folder, run_ids())) == sorted(table(folder, name)["run_id"])
    assert len(query(folder, run_ids("summary"))) == 1
