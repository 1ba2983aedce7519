"""One experiment's runs. A run counts once it is marked as ended, which is written last."""

import re
import time
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from mlflow.entities import Experiment as MlflowExperiment
from mlflow.entities import Metric, Param, Run, RunInfo, RunTag
from mlflow.exceptions import MlflowException
from mlflow.store.entities import PagedList

from clusterboard.harness.data.archive import from_bytes, to_bytes
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.errors import UserError
from clusterboard.harness.records import Outcome, Record, RunSpec
from clusterboard.harness.tracking import encoding
from clusterboard.harness.tracking.encoding import BEST, KEY, KIND, TIMEOUT
from clusterboard.harness.tracking.location import FORMAT, FORMAT_TAG, check_format
from clusterboard.harness.tracking.store import Store
from clusterboard.harness.tracking.trouble import hit_deleted

_PAGE = 1000
_FAILURES = ("failed", "timeout")


@dataclass(frozen=True)
class NewRun:
    """Everything that is written for one run."""

    name: str
    tags: Mapping[str, str]
    params: list[Param]
    metrics: Mapping[str, float]
    files: Mapping[str, bytes]
    datasets: list[Dataset] = field(default_factory=list)
    status: str = "FINISHED"


class Experiment:
    """Nothing is created until `open` is called."""

    def __init__(self, store: Store, name: str) -> None:
        self.store, self.name = store, name
        self.best: set[str] = set()
        """The runs tagged as best, among those read so far."""
        self._artifacts: dict[str, str] = {}
        self._timeouts: dict[str, float] = {}
        self._superseded: dict[str, str] = {}
        self._tables: dict[str, Dataset] = {}

    @cached_property
    def info(self) -> MlflowExperiment:
        return self.store.patiently(self._find_or_create)

    @property
    def opened(self) -> bool:
        return "info" in vars(self)

    def open(self) -> None:
        """Create the store and the experiment, if they are not there."""
        _ = self.info

    def records(self) -> dict[str, Record]:
        """The ended runs by key. Of two with one key, the earlier counts, unless it failed."""
        found: dict[str, Record] = {}
        for run in self.search(f"tags.{KIND} = 'run' AND attributes.status != 'RUNNING'"):
            if run.info.status != "KILLED":
                key = run.data.tags[KEY]
                if key not in found or found[key].outcome.status in _FAILURES:
                    found[key] = encoding.record(run)
                self._timeouts[run.info.run_id] = float(run.data.tags.get(TIMEOUT, "inf"))
                if run.data.tags.get(BEST) == "true":
                    self.best.add(run.info.run_id)
        return found

    def reusable(self, retry: bool, timeout: float | None) -> dict[str, Record]:
        """The runs that need not be made again. A timeout counts until more time is given."""
        if not self.store.exists:
            return {}
        self.discard_unfinished()
        stored = self.records()
        for key, record in stored.items():
            more_time = self._timeouts[record.run_id] < (timeout or float("inf"))
            if more_time or (retry and record.outcome.status in _FAILURES):
                self._superseded[key] = record.run_id
        return {key: record for key, record in stored.items() if key not in self._superseded}

    def log(
        self, spec: RunSpec, outcome: Outcome, dataset: Dataset, timeout: float | None
    ) -> Record:
        """Store one run."""
        if earlier := self._superseded.pop(spec.key, None):
            self.delete(earlier)
        run = NewRun(
            encoding.run_name(spec),
            encoding.tags(spec, outcome, timeout),
            encoding.params(spec),
            outcome.metrics,
            outcome.files,
            [dataset],
            "FAILED" if outcome.status in _FAILURES else "FINISHED",
        )
        return Record(self.write(run), spec, replace(outcome, files={}))

    def write(self, run: NewRun) -> str:
        """Write a run exactly once, even if the connection breaks at any step. Returns its id."""
        experiment, tried = self.info.experiment_id, False

        def attempt() -> RunInfo:
            nonlocal tried
            if tried:
                for earlier in self._page(f"tags.`{KEY}` = '{run.tags[KEY]}'", None):
                    if earlier.info.status == run.status:
                        return earlier.info
                    self._discard(earlier)
            tried = True
            return self._write(experiment, run)

        def despite_deletion() -> RunInfo:
            try:
                return attempt()
            except MlflowException as error:
                # A sweep elsewhere took our half-written run for the remains of a crash.
                if not hit_deleted(error):
                    raise
                return attempt()

        info = self.store.patiently(despite_deletion)
        self._artifacts[info.run_id] = info.artifact_uri
        return str(info.run_id)

    def search(self, condition: str) -> Iterator[Run]:
        """The active runs that meet a condition, oldest first."""
        self.open()
        token = None
        while True:
            page = self.store.patiently(lambda: self._page(condition, token))
            self._artifacts.update({run.info.run_id: run.info.artifact_uri for run in page})
            yield from page
            if not (token := page.token):
                return

    def file(self, run_id: str, name: str) -> bytes:
        """One of a run's artifacts."""
        content = self._read(self._artifacts[run_id], name)
        if content is None:
            raise UserError(
                f"Run {run_id} has lost its file {name}. Restore the store's artifacts, or delete "
                "that run in MLflow and run the sweep again."
            )
        return content

    def table(self, digest: str) -> Dataset | None:
        """A stored table, if it was stored."""
        if digest not in self._tables and (content := self._read(self._shelf, f"{digest}.npz")):
            self._tables[digest] = from_bytes(content)
        return self._tables.get(digest)

    def store_table(self, dataset: Dataset) -> None:
        """Store a table, unless it is there already."""
        store, name = self.store, f"{dataset.table_digest}.npz"
        if not store.patiently(lambda: store.holds(self._shelf, name)):
            store.patiently(lambda: store.write(self._shelf, {name: to_bytes(dataset)}))

    def attach(self, run_id: str, files: Mapping[str, bytes], tags: Mapping[str, str]) -> None:
        """Add files to a run, and then tags."""
        self.store.patiently(lambda: self.store.write(self._artifacts[run_id], files))
        if entities := [RunTag(key, value) for key, value in tags.items()]:
            self.store.patiently(lambda: self.store.client.log_batch(run_id, tags=entities))

    def tag(self, key: str, value: str) -> None:
        """Tag the experiment."""
        experiment = self.info.experiment_id
        self.store.patiently(lambda: self.store.client.set_experiment_tag(experiment, key, value))

    def delete(self, run_id: str) -> None:
        self.store.patiently(lambda: self.store.client.delete_run(run_id))

    def discard_unfinished(self) -> None:
        """Remove what an interrupted sweep left half-written. Other people's runs have no key."""
        for status in ("RUNNING", "KILLED"):
            for run in list(self.search(f"attributes.status = '{status}'")):
                if KEY in run.data.tags:
                    self.store.patiently(lambda: self._discard(run))  # noqa: B023

    @property
    def _shelf(self) -> str:
        """Where the tables lie."""
        location = self.store.location
        root = location.artifacts.as_uri() if location.database else self.info.artifact_location
        return f"{root}/tables"

    def _read(self, uri: str, name: str) -> bytes | None:
        with self.store:
            return self.store.patiently(lambda: self.store.read(uri, name))

    def _discard(self, run: Run) -> None:
        try:
            self.store.client.set_terminated(run.info.run_id, "KILLED")
        except MlflowException as error:
            if not hit_deleted(error):
                raise
        self.store.client.delete_run(run.info.run_id)

    def _page(self, condition: str, token: str | None) -> PagedList[Run]:
        return self.store.client.search_runs(
            [self.info.experiment_id],
            condition,
            max_results=_PAGE,
            order_by=["attributes.start_time ASC"],
            page_token=token,
        )

    def _write(self, experiment: str, run: NewRun) -> RunInfo:
        client, now = self.store.client, int(time.time() * 1000)
        info = client.create_run(experiment, tags=dict(run.tags), run_name=run.name).info
        metrics = [Metric(name, value, now, 0) for name, value in run.metrics.items()]
        client.log_batch(info.run_id, metrics, run.params, synchronous=True)
        if run.datasets:
            client.log_inputs(info.run_id, [encoding.dataset_input(d) for d in run.datasets])
        self.store.write(info.artifact_uri, run.files)
        client.set_terminated(info.run_id, run.status)
        return info

    def _find_or_create(self) -> MlflowExperiment:
        client = self.store.client
        found = client.get_experiment_by_name(self.name)
        if found:
            check_format(found.tags.get(FORMAT_TAG, str(FORMAT)), self.store.location)
        if found and found.lifecycle_stage == "deleted":
            # It still holds the name. It stays deleted, and can be restored under another.
            client.restore_experiment(found.experiment_id)
            client.rename_experiment(
                found.experiment_id, f"{self.name} (deleted {found.experiment_id})"
            )
            client.delete_experiment(found.experiment_id)
        elif found:
            if FORMAT_TAG not in found.tags:
                client.set_experiment_tag(found.experiment_id, FORMAT_TAG, str(FORMAT))
            return found
        location = None
        if self.store.location.database:
            folder = re.sub(r"[^A-Za-z0-9_-]", "_", self.name[:40]) + f"-{uuid.uuid4().hex[:8]}"
            location = (self.store.location.artifacts / folder).as_uri()
        tags = {FORMAT_TAG: str(FORMAT), "mlflow.experimentKind": "custom_model_development"}
        try:
            return client.get_experiment(client.create_experiment(self.name, location, tags))
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
            return self._find_or_create()
