"""The clustered tables that a store holds, each under the hash of its content."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from mlflow.entities import Experiment
from mlflow.utils.file_utils import local_file_uri_to_path

from clusterboard.harness.data.archive import from_bytes, to_bytes
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.tracking.location import OWN_FOLDER
from clusterboard.harness.tracking.store import Store


class Shelf:
    """The experiments of a SQLite store share one shelf, also when a server serves that store."""

    def __init__(self, store: Store, experiment: Experiment) -> None:
        folder = experiment.artifact_location
        if store.location.database and not folder.startswith("mlflow-artifacts:"):
            folder = store.location.artifacts.as_uri()
        elif OWN_FOLDER.fullmatch(folder):
            folder = folder.rpartition("/")[0]
        self.shared = folder != experiment.artifact_location
        self._store, self._uri = store, f"{folder}/tables"
        self._read: dict[str, Dataset | None] = {}

    def get(self, digest: str) -> Dataset | None:
        if digest not in self._read:
            with self._store as store:
                content = store.patiently(lambda: store.read(self._uri, f"{digest}.npz"))
            self._read[digest] = from_bytes(content) if content else None
        return self._read[digest]

    def put(self, dataset: Dataset) -> None:
        """Store a table, unless it is there already."""
        store, name = self._store, f"{dataset.table_digest}.npz"
        self._read.pop(dataset.table_digest, None)
        if not store.patiently(lambda: store.holds(self._uri, name)):
            store.patiently(lambda: store.write(self._uri, {name: to_bytes(dataset)}))

    def neighbours(self) -> list[Path]:
        """The folders beside a shared shelf, each of which holds an experiment's files."""
        return list(Path(local_file_uri_to_path(self._uri)).parent.glob("*/"))

    def remove(self, digests: Collection[str]) -> None:
        for name in (f"{digest}.npz" for digest in digests):
            if self._store.patiently(partial(self._store.holds, self._uri, name)):
                self._store.patiently(partial(self._store.remove, self._uri, name))
