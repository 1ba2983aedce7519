"""What a SQLite store needs beyond MLflow's client: a safe birth, and care after a move."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from sqlalchemy import event

from clusterboard.harness.output.writing import write_files
from clusterboard.harness.tracking.database import engine, has_schema
from clusterboard.harness.tracking.encoding import KEY
from clusterboard.harness.tracking.location import (
    FORMAT_TAG,
    OWN_FOLDER,
    Location,
    check_format,
    sqlite_at,
)

_OURS = "SELECT experiment_id, value FROM experiment_tags WHERE key = ?"
_LOCATIONS = (
    ("runs", "artifact_uri", f"AND run_uuid IN (SELECT run_uuid FROM tags WHERE key = '{KEY}')"),
    ("experiments", "artifact_location", ""),
)


def connect(location: Location) -> MlflowClient:
    """A client for the store, which is created if need be."""
    assert location.database
    if not location.database.exists():
        _create(location.database)
    if has_schema(location):
        with closing(sqlite3.connect(location.database, timeout=30)) as database:
            experiments = database.execute(_OURS, [FORMAT_TAG]).fetchall()
            for _, stored in experiments:
                check_format(stored, location)
            for experiment, _ in experiments:
                _follow_move(database, experiment, location.artifacts)
    client = MlflowClient(location.uri)
    if not event.contains(engine(client), "connect", _relax):
        event.listen(engine(client), "connect", _relax)
    disconnect(client)
    return client


def disconnect(client: MlflowClient) -> None:
    """MLflow pools connections for good. They would outlive a store that is deleted or replaced."""
    engine(client).dispose()


def _relax(connection: sqlite3.Connection, _: object) -> None:
    """With a write-ahead log, this level cannot corrupt the file, and spares a sync per commit."""
    if connection.execute("PRAGMA journal_mode").fetchone()[0] == "wal":
        connection.execute("PRAGMA synchronous = NORMAL")


def _create(path: Path) -> None:
    """MLflow's migrations are not atomic, so the file gets its name only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if not path.exists():
            for stale in ("-wal", "-shm"):
                Path(f"{path}{stale}").unlink(missing_ok=True)
            write_files(path.parent, {path.name: _empty_store()})


def _empty_store() -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch) / "mlflow.db"
        with closing(sqlite3.connect(draft)) as database:
            database.execute("PRAGMA journal_mode = WAL")
            disconnect(MlflowClient(sqlite_at(draft).uri))
            with database:  # The default experiment holds a path; MLflow makes it anew.
                database.execute("DELETE FROM experiments")
        return draft.read_bytes()


def _follow_move(database: sqlite3.Connection, experiment: int, artifacts: Path) -> None:
    """MLflow stores absolute paths. Point those that we made at where the store is now."""
    query = "SELECT artifact_location FROM experiments WHERE experiment_id = ?"
    old = database.execute(query, [experiment]).fetchone()[0]
    new = f"{artifacts.as_uri()}/{old.rpartition('/')[2]}"
    if old != new and OWN_FOLDER.fullmatch(old):
        with database:
            for table, column, ours in _LOCATIONS:
                database.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE experiment_id = :id AND substr({column}, 1, length(:old)) = :old "
                    + ours,
                    {"old": old, "new": new, "id": experiment},
                )
