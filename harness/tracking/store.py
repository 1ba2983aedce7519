"""A connection to the store that outlasts a short outage and explains a long one."""

import logging
import os
import sqlite3
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils.file_utils import local_file_uri_to_path
from sqlalchemy.exc import SQLAlchemyError

from clusterboard.harness.errors import UserError
from clusterboard.harness.secrets import without_credentials
from clusterboard.harness.terminal import note
from clusterboard.harness.tracking import sqlite
from clusterboard.harness.tracking.location import Location
from clusterboard.harness.writing import write_files

Value = TypeVar("Value")

PATIENCE = 30.0
"""Seconds for which an unreachable server is tried again."""
_HTTP = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "20"}
"""MLflow's own retries take minutes, and repeat requests that create runs."""
_TROUBLE = (MlflowException, OSError, sqlite3.Error, SQLAlchemyError)


class Store:
    """Connects on first use. Use it in a `with` block."""

    def __init__(self, location: Location) -> None:
        self.location = location

    def __enter__(self) -> Self:
        self._added = {name: value for name, value in _HTTP.items() if name not in os.environ}
        os.environ.update(self._added)
        self._level = logging.getLogger("mlflow").level
        logging.getLogger("mlflow").setLevel(logging.CRITICAL)
        return self

    def __exit__(self, *_: object) -> None:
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
        return MlflowClient(self.location.uri)

    def patiently(self, action: Callable[[], Value]) -> Value:
        """Do something that is safe to repeat, until it works or the patience runs out."""
        start, told = time.monotonic(), False
        while True:
            try:
                return action()
            except _TROUBLE as error:
                if not self._may_pass(error) or time.monotonic() - start > PATIENCE:
                    raise self._explained(error) from None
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

    def _may_pass(self, error: Exception) -> bool:
        if self.location.database:
            return "database is locked" in str(error)
        if isinstance(error, MlflowException):
            status = error.get_http_status_code()
            return status >= 500 or status == 429
        return getattr(error, "errno", None) is None

    def _explained(self, error: Exception) -> UserError:
        cause = without_credentials(str(error)).strip().partition("\n")[0][:300]
        if self.location.database:
            remedy = "Check that the disk has room and that the folder can be written"
        elif self._may_pass(error):
            cause, remedy = "it stayed unreachable", "Check the address and the server"
        else:
            remedy = "Check the address and your access rights"
        return UserError(
            f"Cannot use the MLflow store at {self.location}: {cause}. {remedy}, then run the "
            "same command again. Finished runs are kept."
        )
