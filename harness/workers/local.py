"""Workers on this machine."""

import sys
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from queue import LifoQueue

from joblib import cpu_count

from clusterboard.harness.config.settings import Component, Scoring
from clusterboard.harness.workers.executor import Call, Value
from clusterboard.harness.workers.memory import free_bytes, workers_within
from clusterboard.harness.workers.nursery import Nursery, fresh_worker
from clusterboard.harness.workers.process import Process

MOST_BY_DEFAULT = 8
"""More workers than this outrun the one process that logs; further cores go to their kernels."""
_SMALL_ROWS, _SMALL_CELLS = 1000, 50_000
_HEAVY_BYTES = 10_000_000
"""With a larger table, memory is worth more than a quick restart."""
_UNSCALED = Scoring(Component("none", None))
"""For calls that score nothing, such as those that draw."""


class LocalExecutor:
    """Splits the cores that we may use among worker processes.

    A run on a small table takes no longer to make than to log, so by default the main process
    keeps a core. That core gets its worker with the first table that is not small. There are fewer
    by default where the free memory would not hold them all, each with its copies of a table.
    """

    def __init__(self, workers: int | None, scoring: Scoring = _UNSCALED) -> None:
        self.scoring = scoring
        """It may be set later, until the first call on a dataset."""
        cores, self._chosen, self._free = cpu_count(), workers, free_bytes()
        self._count = workers or min(cores, MOST_BY_DEFAULT, workers_within(self._free))
        threads = max(1, cores // self._count)
        # macOS's system libraries do not survive a fork, and Windows has none.
        self._nursery = Nursery(threads) if sys.platform == "linux" else None
        self._new_child = self._nursery.fork if self._nursery else partial(fresh_worker, threads)
        self._processes: list[Process] = []
        self._idle: LifoQueue[Process] = LifoQueue()
        self._threads = ThreadPoolExecutor(self._count)
        self._start(workers or min(self._count, max(1, cores - 1)))

    def submit(self, call: Call[Value]) -> Future[Value]:
        if call.dataset and (len(X := call.dataset.X) > _SMALL_ROWS or X.size > _SMALL_CELLS):
            self._count = self._chosen or min(self._count, workers_within(self._free, X.nbytes))
            self._start(self._count)
        return self._threads.submit(self._run, call)

    def slots(self) -> int:
        return min(len(self._processes), self._count)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._nursery:
            self._nursery.refuse()
        for process in self._processes:
            process.close()
        if self._nursery:
            self._nursery.close()
        self._threads.shutdown()

    def _start(self, count: int) -> None:
        while len(self._processes) < count:
            self._processes.append(Process(self._new_child))
            if not self._nursery:
                self._processes[-1].started()
            self._idle.put(self._processes[-1])

    def _run(self, call: Call[Value]) -> Value:
        process = self._idle.get()
        while self._processes.index(process) >= self._count:
            process.close()
            process = self._idle.get()
        try:
            process.started()
            self._spare_memory(call)
            return process.run(call, self.scoring)
        finally:
            self._idle.put(process)

    def _spare_memory(self, call: Call[Value]) -> None:
        heavy = call.dataset and call.dataset.X.nbytes > _HEAVY_BYTES
        if heavy and self._nursery and all(p.was_started for p in self._processes[: self._count]):
            self._nursery.unload()
