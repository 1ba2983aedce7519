"""MLflow's server for a store, on loopback."""

import json
import os
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from filelock import FileLock, Timeout
from mlflow.entities import Experiment

from clusterboard.harness.errors import UserError
from clusterboard.harness.output.secrets import without_credentials
from clusterboard.harness.output.writing import write_files
from clusterboard.harness.tracking.location import Location
from clusterboard.harness.workers.tether import Tethered

HOST = "127.0.0.1"
_USUAL_PORT = 5000
_QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}


def running_server(location: Location, experiment: Experiment, port: int | None) -> str | None:
    """The store's own address, or that of a server on this machine that serves it already.

    Only the port that the user names is asked, or that of a `serving` which is still alive.
    """
    if location.uri.startswith(("http://", "https://")):
        return str(location).rstrip("/")
    path = f"/api/2.0/mlflow/experiments/get?experiment_id={experiment.experiment_id}"
    if port := port or _announced_port(location):
        with suppress(ValueError, LookupError, TypeError):
            found = json.loads(_get(port, path) or "")["experiment"]
            same = found["artifact_location"] == experiment.artifact_location
            if same and int(found["creation_time"]) == experiment.creation_time:
                return f"http://{HOST}:{port}"
    return None


@contextmanager
def serving(location: Location, port: int | None) -> Iterator[tuple[str, Tethered]]:
    """The address and process of a server that answers, until the block ends."""
    port = _free_port(port)
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--workers", "1"]
    command += ["--host", HOST, "--port", str(port)]
    if location.database:
        command += ["--artifacts-destination", location.artifacts.as_uri()]
    # The URI may hold a password, which a command line would show to every user.
    environment = os.environ | _QUIET | {"MLFLOW_BACKEND_STORE_URI": location.uri}
    with tempfile.TemporaryFile() as log:
        server = Tethered(command, env=environment, stdout=log, stderr=log)
        try:
            while _get(port, "/health") is None:
                if server.poll() is not None:
                    log.seek(0)
                    last = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                    raise UserError(f"MLflow's server did not start: {without_credentials(last)}")
                time.sleep(0.2)
            with _announced(location, port):
                yield f"http://{HOST}:{port}", server
        finally:
            server.end()


def _announcement(location: Location) -> tuple[FileLock, Path]:
    """The port in the file counts while the lock is held. A lock ends with its process."""
    lock = location.lock_file("ui", "lock")
    return FileLock(lock, blocking=False), location.lock_file("ui", "port")


@contextmanager
def _announced(location: Location, port: int) -> Iterator[None]:
    lock, file = _announcement(location)
    with ExitStack() as held:
        with suppress(OSError, UserError):  # Another is announced, or the store is read-only.
            held.enter_context(lock)
            write_files(file.parent, {file.name: str(port).encode()})
        yield


def _announced_port(location: Location) -> int | None:
    lock, file = _announcement(location)
    with suppress(OSError, ValueError):
        try:
            with lock:
                return None
        except Timeout:
            return int(file.read_text())
    return None


def _free_port(wanted: int | None) -> int:
    for port in [_USUAL_PORT, 0] if wanted is None else [wanted]:
        with suppress(OSError, OverflowError), socket.create_server((HOST, port)) as probe:
            return int(probe.getsockname()[1])
    raise UserError(f"Port {wanted} is in use or not allowed. Choose another with --port.")


def _get(port: int, path: str) -> bytes | None:
    connection = HTTPConnection(HOST, port, timeout=5)
    with suppress(OSError, OverflowError, HTTPException), closing(connection):
        connection.request("GET", path)
        response = connection.getresponse()
        return response.read(10**7) if response.status == 200 else None
    return None
