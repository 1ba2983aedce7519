"""Running a plan until a deadline, with an equal share of the workers' time for each algorithm."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field

from clusterboard.harness.config.settings import Settings
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.leaderboard.ledger import Ledger
from clusterboard.harness.records import Outcome, Record, RunSpec, Search
from clusterboard.harness.search.driver import Batch, Driver
from clusterboard.harness.workers.executor import Executor, TaskFailed

_TURN = 0.02
"""The share of the time that one turn aims to take. Longer ones share more of their geometry."""
_OUT_OF_TIME = Outcome("timeout", "the time_budget ran out before any run of this search ended")


@dataclass(eq=False)
class _Lane:
    """One search, with the runs that wait for a worker."""

    batches: Iterator[Batch]
    records: list[Record]
    waiting: deque[tuple[Batch, list[RunSpec]]] = field(default_factory=deque)
    stride: int = 1
    """How many runs its next turn takes."""
    turns: int = 0


class TimedDriver(Driver):
    """The algorithm that has had the least time goes next, with its least advanced search.

    The runs are those of an unbounded sweep, so the same command continues where this one stops.
    While others wait, a turn may take half of the time that is left; a third once a turn has been
    stopped, then a quarter. So n runs that hang leave 1/(n+1) of the time, at least one algorithm's
    share. A stopped run is not stored, and is tried again once the others have had as much time.
    """

    def __init__(
        self,
        settings: Settings,
        datasets: list[Dataset],
        executor: Executor,
        ledger: Ledger,
        advance: Callable[[bool], None],
        deadline: float,
    ) -> None:
        super().__init__(settings, datasets, executor, ledger, advance)
        self._deadline = deadline
        self._logged, self._logging = 0, 0.0
        """How many runs were logged so far, and in how many seconds."""
        self._turn = _TURN * self._left()
        self._lanes: dict[Search, _Lane] = {}
        self._spent: Counter[str] = Counter()
        """Milliseconds, by algorithm."""
        self._stopped = 0
        self._began: dict[Future[list[Outcome]], tuple[float, float]] = {}

    def _run(self, found: dict[Search, list[Record]], meanwhile: Callable[[], None]) -> None:
        self._lanes = {s: _Lane(self._batches(s, records), records) for s, records in found.items()}
        self._drain(self._take_turns, meanwhile)
        for search, lane in self._lanes.items():
            if not lane.records:  # It stays in sight, and any later sweep makes this run again.
                spec, dataset = lane.waiting[0][1][0], self._datasets[search.dataset]
                lane.records.extend(self._ledger.log([(spec, _OUT_OF_TIME, dataset)], 0.0))
            self.unfinished += bool(lane.waiting)

    def _left(self) -> float:
        """The time for further runs, once those that have ended are logged."""
        backlog = len(self._finished) * self._logging / max(self._logged, 1)
        return self._deadline - time.monotonic() - backlog

    def _log(self) -> None:
        began, waiting = time.monotonic(), len(self._finished)
        super()._log()
        self._logged += waiting - len(self._finished)
        self._logging += time.monotonic() - began

    def _take_turns(self) -> bool:
        self._line_up()
        while len(self._running) < self._executor.slots() and (left := self._left()) > 0:
            if not (able := [search for search, lane in self._lanes.items() if lane.waiting]):
                break
            busy = Counter(batch.search.algorithm.name for batch, _ in self._running.values())
            search = min(able, key=lambda search: self._precedence(search, busy))
            alone = all(other.algorithm.name == search.algorithm.name for other in able)
            self._take_turn(self._lanes[search], left / (1 if alone else 2 + self._stopped))
            self._line_up()
        return bool(self._running)

    def _precedence(self, search: Search, busy: Counter[str]) -> tuple[int, ...]:
        name, lane = search.algorithm.name, self._lanes[search]
        return busy[name], self._spent[name], lane.turns, len(lane.records)

    def _line_up(self) -> None:
        """Take stored runs as they come, until each search has a run to make or is done."""
        for lane in self._lanes.values():
            while not lane.waiting and (batch := next(lane.batches, None)):
                self._start(batch)
        while self._ready:
            self._start(self._ready.popleft())

    def _submit(self, batch: Batch, specs: list[RunSpec]) -> None:
        self._lanes[batch.search].waiting.append((batch, specs))

    def _take_turn(self, lane: _Lane, seconds: float) -> None:
        batch, specs = lane.waiting.popleft()
        if rest := specs[lane.stride :]:
            lane.waiting.appendleft((batch, rest))
        limit = min(seconds, self._settings.timeout or seconds)
        self._began[self._send(batch, specs[: lane.stride], limit)] = time.monotonic(), limit
        lane.turns += 1

    def _collect(self, future: Future[list[Outcome]]) -> None:
        (batch, specs), (began, limit) = self._running[future], self._began.pop(future)
        lane, seconds = self._lanes[batch.search], time.monotonic() - began
        self._spent[batch.search.algorithm.name] += round(1000 * seconds)
        lane.stride = max(1, min(4 * lane.stride, int(len(specs) * self._turn / seconds)))
        error = future.exception()
        timed_out = isinstance(error, TaskFailed) and error.status == "timeout"
        if timed_out and limit != self._settings.timeout:
            del self._running[future]
            self._stopped += 1
            self._submit(batch, specs)
        else:
            super()._collect(future)
