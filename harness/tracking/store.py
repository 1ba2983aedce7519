"""A connection to the store that outlasts a short outage and explains a long one."""

import logging
import os
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar

from mlflow import MlflowClient
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils.file_utils import local_file_uri_to_path
from sqlalchemy import NullPool, create_engine

from clusterboard.harness.output.terminal import note
from clusterboard.harness.output.writing import write_files
from clusterboard.harness.tracking import sqlite
from clusterboard.harness.tracking.location import Location
from clusterboard.harness.tracking.trouble import TROUBLE, explained, may_pass
from clusterboard.harness.workers.interrupts import uninterrupted

Value = TypeVar("Value")

PATIENCE = 40.0
"""Seconds for which an unreachable server is tried again."""
_HTTP = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "20"}
"""MLflow's own retries take minutes, and repeat requests that create runs."""
_DATABASES = ("postgresql", "mysql", "mssql")


class Store:
    """Connects on first use. Use it in a `with` block, or in several within each other."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.patience = PATIENCE
        self._depth = 0

    def __enter__(self) -> Self:
        self._depth += 1
        if self._depth > 1:
            return self
        self._added = {name: value for name, value in _HTTP.items() if name not in os.environ}
        os.environ.update(self._added)
        self._level = logging.getLogger("mlflow").level
        logging.getLogger("mlflow").setLevel(logging.CRITICAL)
        return self

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if self._depth:
            return
        if self.location.database and "client" in vars(self):
            sqlite.disconnect(self.client)
        for name in self._added:
            os.environ.pop(name, None)
        logging.getLogger("mlflow").setLevel(self._level)

    @property
    def exists(self) -> bool:
        return self.location.database is None or self.location.database.exists()

    @cached_property
    def client(self) -> MlflowClient:
        if self.location.database:
            return sqlite.connect(self.location)
        if self.location.uri.startswith(_DATABASES):
            # MLflow would wait minutes for a database that is down.
            create_engine(self.location.uri, poolclass=NullPool).connect().close()
        return MlflowClient(self.location.uri)

    def patiently(self, action: Callable[[], Value]) -> Value:
        """Do something that is safe to repeat, until it works or the patience runs out."""
        start, told = time.monotonic(), False
        while True:
            try:
                # SQLAlchemy, interrupted in mid-statement, prints tracebacks or hides the cause.
                with uninterrupted() if self.location.database else nullcontext():
                    return action()
            except TROUBLE as error:
                if time.monotonic() - start > self.patience or not may_pass(error, self.location):
                    raise explained(error, self.location) from None
                if not told:
                    told = True
                    note(f"The store at {self.location} does not answer. Trying again.")
                time.sleep(1)

    def write(self, uri: str, files: Mapping[str, bytes]) -> None:
        """Put files under an artifact location."""
        if uri.startswith("file:"):
            write_files(Path(local_file_uri_to_path(uri)), files)
        elif files:
            with tempfile.TemporaryDirectory() as scratch:
                write_files(Path(scratch), files)
                self._repository(uri).log_artifacts(scratch)

    def read(self, uri: str, name: str) -> bytes | None:
        """One file under an artifact location, if it is there."""
        if uri.startswith("file:"):
            file = Path(local_file_uri_to_path(uri)) / name
            return file.read_bytes() if file.is_file() else None
        if not self.holds(uri, name):
            return None
        with tempfile.TemporaryDirectory() as scratch:
            return Path(self._repository(uri).download_artifacts(name, scratch)).read_bytes()

    def holds(self, uri: str, name: str) -> bool:
        """Whether a file is under an artifact location."""
        listed = self._repository(uri).list_artifacts(name.rpartition("/")[0] or None)
        return any(file.path == name for file in listed)

    def _repository(self, uri: str) -> ArtifactRepository:
        return get_artifact_repository(uri, tracking_uri=self.location.uri)
