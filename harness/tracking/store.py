"""A connection to the store that outlasts a short outage and explains a long one."""

import logging
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import Self, TypeVar

from mlflow import MlflowClient
from mlflow.entities import Experiment, ViewType
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.store.entities import PagedList
from mlflow.utils.file_utils import local_file_uri_to_path

from clusterboard.harness.errors import UserError
from clusterboard.harness.output.terminal import note
from clusterboard.harness.output.writing import write_files
from clusterboard.harness.records import FIT_FILE, PLOT_FILES
from clusterboard.harness.tracking import sqlite
from clusterboard.harness.tracking.database import has_schema
from clusterboard.harness.tracking.location import FORMAT_TAG, Location
from clusterboard.harness.tracking.trouble import TROUBLE, explained, forbidden, may_pass
from clusterboard.harness.workers.interrupts import uninterrupted

Value = TypeVar("Value")

PATIENCE = 40.0
"""Seconds for which an unreachable server is tried again."""
_HTTP = {
    # MLflow's own retries take minutes, and repeat requests that create runs.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_HTTP_POOL_MAXSIZE": "32",
}
_EMPTIED = b"\n"
"""A file of no bytes would be sent in chunks, which not every proxy passes on."""
_REMEMBERED = 200_000_000
"""Bytes of runs' files that are kept after a trip to or from a server. Those never change."""


class Store:
    """Connects on first use. Use it in a `with` block, or in several within each other."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.patience = PATIENCE
        self._depth = 0
        self._told = 0.0
        self._copies: dict[tuple[str, str], bytes] = {}
        self._copied = 0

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
        """Whether there is a store already. Asking creates none."""
        location = self.location
        if "client" in vars(self) or not location.sql:
            return True
        if location.database and not location.database.exists():
            return False
        return self.patiently(lambda: has_schema(location))

    @cached_property
    def client(self) -> MlflowClient:
        if self.location.database:
            return sqlite.connect(self.location)
        if self.location.sql:
            has_schema(self.location)
        return MlflowClient(self.location.uri)

    def experiment(self, name: str) -> Experiment | None:
        """The experiment of that name, whoever made it, and even if it is deleted."""
        if not self.exists:
            return None
        return self.patiently(lambda: self.client.get_experiment_by_name(name))

    def experiments(self, view: int = ViewType.ACTIVE_ONLY) -> list[Experiment]:
        """Those that hold sweeps."""
        if not self.exists:
            return []
        ours = f"tags.`{FORMAT_TAG}` != ''"
        return list(
            self.paged(lambda at: self.client.search_experiments(view, 1000, ours, page_token=at))
        )

    def paged(self, page_at: Callable[[str | None], PagedList[Value]]) -> Iterator[Value]:
        """All that a search finds."""
        token = None
        while True:
            page = self.patiently(partial(page_at, token))
            yield from page
            if not (token := page.token):
                return

    def patiently(self, action: Callable[[], Value]) -> Value:
        """Do something that is safe to repeat, until it works or the patience runs out."""
        start = time.monotonic()
        while True:
            try:
                # SQLAlchemy, interrupted in mid-statement, prints tracebacks or hides the cause.
                with uninterrupted() if self.location.database else nullcontext():
                    return action()
            except TROUBLE as error:
                if time.monotonic() - start > self.patience or not may_pass(error, self.location):
                    raise explained(error, self.location) from None
                if self._told < start:
                    self._told = time.monotonic()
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
            self._remember(uri, files)

    def read(self, uri: str, name: str) -> bytes | None:
        """One file under an artifact location, if it is there."""
        if uri.startswith("file:"):
            file = Path(local_file_uri_to_path(uri)) / name
            return file.read_bytes() if file.is_file() else None
        if (uri, name) in self._copies or not self.holds(uri, name):
            return self._copies.get((uri, name))
        with tempfile.TemporaryDirectory() as scratch:
            content = Path(self._repository(uri).download_artifacts(name, scratch)).read_bytes()
        self._remember(uri, {name: content})
        return content

    def holds(self, uri: str, name: str) -> bool:
        """Whether a file is under an artifact location, and was not emptied."""
        listed = self._repository(uri).list_artifacts(name.rpartition("/")[0] or None)
        return any(file.path == name and file.file_size != len(_EMPTIED) for file in listed)

    def remove(self, uri: str, name: str | None = None) -> None:
        """Remove a file or folder, or all. Whoever may write but not delete empties the files."""
        try:
            self._repository(uri).delete_artifacts(name)
            return
        except TROUBLE as error:
            if not forbidden(error):
                raise
        held = [file for file in self._files(uri, None) if f"{file}/".startswith(name or "")]
        self.write(uri, dict.fromkeys(held, _EMPTIED))

    def _remember(self, uri: str, files: Mapping[str, bytes]) -> None:
        for name in files.keys() & {FIT_FILE, *PLOT_FILES} if self._copied < _REMEMBERED else ():
            self._copies[uri, name] = files[name]
            self._copied += len(files[name])

    def _files(self, uri: str, folder: str | None) -> Iterator[str]:
        for entry in self._repository(uri).list_artifacts(folder):
            yield from self._files(uri, entry.path) if entry.is_dir else [entry.path]

    def _repository(self, uri: str) -> ArtifactRepository:
        if uri.startswith("mlflow-artifacts:") and self.location.sql:
            raise UserError(
                "This experiment was made through an MLflow server, which keeps its files. "
                f"Give that server's address with --tracking-uri, instead of {self.location}."
            )
        return get_artifact_repository(uri, tracking_uri=self.location.uri)
