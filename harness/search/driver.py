"""Running a plan: propose batches, execute what is not stored yet, and log as results arrive."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from clusterboard.harness.config.settings import Settings
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.fit import tasks
from clusterboard.harness.leaderboard.ledger import Ledger
from clusterboard.harness.output.secrets import without_credentials
from clusterboard.harness.output.terminal import printable
from clusterboard.harness.records import Outcome, Record, RunSpec, Search
from clusterboard.harness.search.grid import grid_batches
from clusterboard.harness.workers.executor import Executor, TaskFailed, call_on

if TYPE_CHECKING:
    from clusterboard.harness.search.tuning import Tuning


@dataclass(eq=False)
class Batch:
    """Runs of one search that may be made together."""

    search: Search
    specs: list[RunSpec]
    records: list[Record]
    """The search's records, shared by its batches."""
    tuning: "Tuning | None" = None
    outcomes: dict[str, Outcome] = field(default_factory=dict)


class Driver:
    """Workers compute while this thread logs. A bounded window of tasks keeps memory flat."""

    def __init__(
        self,
        settings: Settings,
        datasets: list[Dataset],
        executor: Executor,
        ledger: Ledger,
        advance: Callable[[bool], None],
    ) -> None:
        self._settings, self._executor, self._ledger = settings, executor, ledger
        self._datasets = {dataset.name: dataset for dataset in datasets}
        self._advance = advance
        self._private = settings.private_values
        self._stored = ledger.reusable(settings.retry, settings.timeout)
        self._ready: deque[Batch] = deque()
        self._running: dict[Future[list[Outcome]], tuple[Batch, list[RunSpec]]] = {}
        self._finished: deque[tuple[Batch, RunSpec, Outcome]] = deque()
        self.unfinished = 0
        """How many searches were left with runs to make."""

    def run(self, plan: list[Search], meanwhile: Callable[[], None]) -> list[Record]:
        """The record of every planned run, in an order that depends on the plan alone.

        `meanwhile` is called once the first batches have started, when there is nothing to log.
        """
        found: dict[Search, list[Record]] = {search: [] for search in plan}
        self._run(found, meanwhile)
        return [record for records in found.values() for record in sorted(records, key=_position)]

    def _run(self, found: dict[Search, list[Record]], meanwhile: Callable[[], None]) -> None:
        batches = (batch for pair in found.items() for batch in self._batches(*pair))
        self._drain(lambda: self._fill(batches), meanwhile)

    def _drain(self, fill: Callable[[], bool], meanwhile: Callable[[], None]) -> None:
        fill()
        meanwhile()
        while fill() or self._finished:
            waiting = None if not self._finished else 0
            for future in wait(self._running, waiting, FIRST_COMPLETED).done:
                self._collect(future)
            if self._finished:
                self._log()

    def _batches(self, search: Search, records: list[Record]) -> Iterator[Batch]:
        if search.tuned:
            from clusterboard.harness.search.tuning import Tuning

            tuning = Tuning(search, self._settings)
            yield Batch(search, tuning.ask(), records, tuning)
        else:
            rows = len(self._datasets[search.dataset].X)
            yield from (Batch(search, specs, records) for specs in grid_batches(search, rows))

    def _fill(self, batches: Iterator[Batch]) -> bool:
        """Start batches until the window is full. Returns whether any task is running."""
        window = 4 * self._executor.slots() + 4
        while len(self._running) + len(self._finished) // 8 < window:
            batch = self._ready.popleft() if self._ready else next(batches, None)
            if batch is None:
                break
            self._start(batch)
        return bool(self._running)

    def _start(self, batch: Batch) -> None:
        missing = [spec for spec in batch.specs if spec.key not in self._stored]
        for spec in batch.specs:
            if record := self._stored.get(spec.key):
                batch.records.append(replace(record, spec=spec))
                self._advance(False)
                self._learn(batch, spec, record.outcome)
        if missing and batch.search.obstacle:
            self._arrive(batch, missing, [Outcome(*batch.search.obstacle)])
        elif missing:
            self._submit(batch, missing)

    def _submit(self, batch: Batch, specs: list[RunSpec]) -> None:
        # A whole batch gets one run's time, so that no run can overstay behind quicker ones.
        self._send(batch, specs, self._settings.timeout)

    def _send(
        self, batch: Batch, specs: list[RunSpec], seconds: float | None
    ) -> Future[list[Outcome]]:
        call = call_on(self._datasets[batch.search.dataset], tasks.run_batch, batch.search, specs)
        future = self._executor.submit(call.within(seconds, self._settings.targets))
        self._running[future] = batch, specs
        return future

    def _collect(self, future: Future[list[Outcome]]) -> None:
        batch, specs = self._running.pop(future)
        try:
            self._arrive(batch, specs, future.result())
        except TaskFailed as error:
            if len(specs) == 1:
                self._arrive(batch, specs, [Outcome(error.status, str(error))])
            else:
                for spec in specs:
                    self._submit(batch, [spec])

    def _arrive(self, batch: Batch, specs: list[RunSpec], outcomes: list[Outcome]) -> None:
        for spec, outcome in zip(specs, outcomes, strict=True):
            missing = {name: self._storable(reason) for name, reason in outcome.missing.items()}
            cleaned = replace(outcome, reason=self._storable(outcome.reason), missing=missing)
            self._finished.append((batch, spec, cleaned))
            self._learn(batch, spec, outcome)

    def _storable(self, reason: str) -> str:
        return printable(" ".join(without_credentials(reason, self._private).split()))[:1000]

    def _learn(self, batch: Batch, spec: RunSpec, outcome: Outcome) -> None:
        if batch.tuning:
            batch.outcomes[spec.key] = outcome
            if len(batch.outcomes) == len(batch.specs):
                batch.tuning.tell(batch.outcomes)
                if specs := batch.tuning.ask():
                    self._ready.append(Batch(batch.search, specs, batch.records, batch.tuning))

    def _log(self) -> None:
        count = min(self._ledger.at_once, len(self._finished))
        taken = [self._finished.popleft() for _ in range(count)]
        made = [(spec, outcome, self._datasets[spec.dataset]) for _, spec, outcome in taken]
        records = self._ledger.log(made, self._settings.timeout)
        for (batch, _, _), record in zip(taken, records, strict=True):
            batch.records.append(record)
            self._advance(True)


def _position(record: Record) -> tuple[object, ...]:
    return record.spec.trial or 0, *record.spec.order
