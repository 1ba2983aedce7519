"""One experiment's runs. A run counts once it is marked as ended, which is written last."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice

from mlflow.entities import Experiment as MlflowExperiment
from mlflow.entities import Metric, Param, Run, RunInfo, RunTag, ViewType
from mlflow.exceptions import MlflowException
from mlflow.store.entities import PagedList

from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.errors import UserError
from clusterboard.harness.leaderboard.ledger import Made
from clusterboard.harness.leaderboard.summary import Rules
from clusterboard.harness.records import Record
from clusterboard.harness.tracking import encoding
from clusterboard.harness.tracking.creation import open_for_writing
from clusterboard.harness.tracking.encoding import KEY, KIND, REPLACED, TIMEOUT
from clusterboard.harness.tracking.marks import OFF, changes, run_marks
from clusterboard.harness.tracking.privacy import without_rows
from clusterboard.harness.tracking.shelf import Shelf
from clusterboard.harness.tracking.store import Store, Value
from clusterboard.harness.tracking.trouble import forbidden, hit_deleted

_PAGE = 1000
_AT_ONCE = 16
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
    """One that was `found`, or one to write to, which is created and gets `tags` on first use.

    `sendable` names the datasets whose rows may leave this machine. Under `rules`, each run is
    logged with whether it can win.
    """

    def __init__(
        self,
        store: Store,
        name: str,
        found: MlflowExperiment | None,
        tags: Mapping[str, str] | None = None,
        sendable: Collection[str] = (),
        rules: Rules | None = None,
    ) -> None:
        self.store, self.name = store, name
        self._found, self._tags, self._sendable = found, tags or {}, sendable
        self._rules = rules
        self.run_tags: dict[str, dict[str, str]] = {}
        """By `run_id`, those of our active runs that were read or written so far."""
        self._artifacts: dict[str, str] = {}
        self.at_once = 1 if store.location.database else _AT_ONCE
        self._logged: set[str] = set()
        self._timeouts: dict[str, float] = {}
        self._superseded: dict[str, str] = {}

    @cached_property
    def info(self) -> MlflowExperiment:
        store = self.store
        return self._found or store.patiently(
            lambda: open_for_writing(store, self.name, self._tags)
        )

    @cached_property
    def tags(self) -> dict[str, str]:
        return dict(self.info.tags)

    @cached_property
    def shelf(self) -> Shelf:
        return Shelf(self.store, self.info)

    @property
    def opened(self) -> bool:
        return "info" in vars(self)

    def open(self) -> None:
        """Create the store and the experiment, if they are not there."""
        _ = self.info

    def may_hold(self, dataset: str) -> bool:
        """Whether the table's rows may be written here. A local store can keep files elsewhere."""
        local = self.info.artifact_location.startswith(("file:", "/"))
        return dataset in self._sendable or (bool(self.store.location.database) and local)

    def records(self) -> dict[str, Record]:
        """The ended runs by key. Of two with one key, the earlier counts, unless it failed."""
        found: dict[str, Record] = {}
        for run in self.search(f"tags.{KIND} = 'run' AND attributes.status != 'RUNNING'"):
            if run.info.status != "KILLED":
                key = run.data.tags[KEY]
                if key not in found or found[key].outcome.status in _FAILURES:
                    found[key] = encoding.record(run)
                self._timeouts[run.info.run_id] = float(run.data.tags.get(TIMEOUT, "inf"))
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

    def log(self, runs: Sequence[Made], timeout: float | None) -> list[Record]:
        """Store these runs side by side, so that a distant server's delays overlap."""
        self.open()
        log = partial(self._log, timeout=timeout)
        # Two runs that bring the same new dataset at once would collide in MLflow.
        if len(runs) == 1 or not self._logged >= {dataset.name for _, _, dataset in runs}:
            self._logged.add(runs[0][2].name)
            return [log(runs[0]), *(self.log(runs[1:], timeout) if runs[1:] else [])]
        return self.side_by_side(partial(log, run) for run in runs)

    def side_by_side(self, actions: Iterable[Callable[[], Value]]) -> list[Value]:
        """Do independent things, as many at once as the store is good for."""
        if self.at_once == 1:
            return [action() for action in actions]
        done: list[Value] = []
        waiting = iter(actions)
        with ThreadPoolExecutor(self.at_once) as threads:
            try:
                while some := list(islice(waiting, self.at_once)):
                    done += threads.map(lambda action: action(), some)
            except KeyboardInterrupt:
                self.store.patience = 0
                raise
        return done

    def _log(self, made: Made, timeout: float | None) -> Record:
        spec, outcome, dataset = made
        if earlier := self._superseded.pop(spec.key, None):
            self.delete(earlier)
        if not self.may_hold(dataset.name):
            outcome = without_rows(outcome, dataset)
        marks = run_marks(spec, outcome, self._rules) if self._rules else {}
        run = NewRun(
            encoding.run_name(spec),
            encoding.tags(spec, outcome, timeout) | changes(marks, {}),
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
        self.run_tags[info.run_id] = dict(run.tags)
        return str(info.run_id)

    def search(self, condition: str, view: int = ViewType.ACTIVE_ONLY) -> Iterator[Run]:
        """Our runs that meet a condition, oldest first. Other people's have no key."""
        self.open()
        for run in self.store.paged(lambda token: self._page(condition, token, view)):
            if KEY in run.data.tags:
                self._artifacts[run.info.run_id] = run.info.artifact_uri
                if run.info.lifecycle_stage == "active":
                    self.run_tags[run.info.run_id] = dict(run.data.tags)
                yield run

    def file(self, run_id: str, name: str) -> bytes:
        """One of a run's artifacts."""
        if content := self.file_if_there(run_id, name):
            return content
        if not self.store.location.database and self._artifacts[run_id].startswith(("file:", "/")):
            raise UserError(
                f"The files of {self.name} are in {self.info.artifact_location}, which this "
                "machine cannot read, and the server does not pass them on. Use the machine that "
                "has that folder, or sweep into a server that runs with --artifacts-destination."
            )
        raise UserError(
            f"Run {run_id} has lost its file {name}. Restore the store's artifacts, or delete "
            "that run in MLflow and run the sweep again."
        )

    def file_if_there(self, run_id: str, name: str) -> bytes | None:
        with self.store as store:
            return store.patiently(lambda: store.read(self._artifacts[run_id], name))

    def table(self, digest: str) -> Dataset | None:
        """A stored table, if it was stored."""
        return self.shelf.get(digest)

    def store_tables(self, datasets: Iterable[Dataset]) -> None:
        """Store those that may be here."""
        for dataset in datasets:
            if self.may_hold(dataset.name):
                self.shelf.put(dataset)

    def attach(self, run_id: str, files: Mapping[str, bytes], tags: Mapping[str, str]) -> None:
        """Add files to a run, and then tags."""
        self.store.patiently(lambda: self.store.write(self._artifacts[run_id], files))
        if entities := [RunTag(key, value) for key, value in tags.items()]:
            self.store.patiently(lambda: self.store.client.log_batch(run_id, tags=entities))
            self.run_tags[run_id].update(tags)

    def tag(self, key: str, value: str) -> None:
        """Tag the experiment, unless it has that tag."""
        client, experiment = self.store.client, self.info.experiment_id
        if self.tags.get(key) != value:
            self.store.patiently(lambda: client.set_experiment_tag(experiment, key, value))
            self.tags[key] = value

    def untag(self, key: str, otherwise: str) -> None:
        """Remove a tag of the experiment. Who may not, or an older server, sets it `otherwise`."""

        def removed() -> bool:
            try:
                self.store.client.delete_experiment_tag(self.info.experiment_id, key)
            except MlflowException as error:
                if not (forbidden(error) or error.get_http_status_code() == 404):
                    raise
                return False
            return True

        if self.store.patiently(removed):
            del self.tags[key]
        else:
            self.tag(key, otherwise)

    def remove_files(self, run_id: str) -> None:
        self.store.patiently(lambda: self.store.remove(self._artifacts[run_id]))

    def delete(self, run_id: str) -> None:
        self.store.patiently(lambda: self._delete(run_id))

    def discard_unfinished(self) -> None:
        """Remove what an interrupted sweep left half-written."""
        for status in ("RUNNING", "KILLED"):
            condition = f"attributes.status = '{status}' AND tags.{KIND} != '{REPLACED}'"
            for run in list(self.search(condition)):
                self.store.patiently(partial(self._discard, run))

    def _discard(self, run: Run) -> None:
        try:
            self.store.client.set_terminated(run.info.run_id, "KILLED")
        except MlflowException as error:
            if not hit_deleted(error):
                raise
        self.store.remove(run.info.artifact_uri)
        self._delete(run.info.run_id)

    def _delete(self, run_id: str) -> None:
        self.run_tags.pop(run_id, None)
        try:
            self.store.client.delete_run(run_id)
        except MlflowException as error:
            if not forbidden(error):
                raise
            tags = OFF | {KIND: REPLACED}
            self.store.client.log_batch(run_id, tags=[RunTag(*tag) for tag in tags.items()])

    def _page(
        self, condition: str, token: str | None, view: int = ViewType.ACTIVE_ONLY
    ) -> PagedList[Run]:
        return self.store.client.search_runs(
            [self.info.experiment_id],
            condition,
            view,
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
