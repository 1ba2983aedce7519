"""Workers on this machine."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue
from typing import TYPE_CHECKING, Any

from joblib import cpu_count

from clusterboard.harness.config.settings import Scoring
from clusterboard.harness.execute.executor import Call
from clusterboard.harness.execute.process import Process

if TYPE_CHECKING:
    from clusterboard.harness.data.dataset import Dataset

MOST_BY_DEFAULT = 8
"""More workers than this outrun the one process that logs; further cores go to their kernels."""
_SHORT_SECONDS, _SMALL_CELLS = 7.0, 50_000


class LocalExecutor:
    """Splits the cores that we may use among worker processes.

    A short sweep keeps the main process busy with a core of its own. So by default the last core
    gets its worker only once a table proves large, or the sweep long.
    """

    def __init__(self, workers: int | None, scoring: Scoring) -> None:
        cores = cpu_count()
        self._count = workers or min(cores, MOST_BY_DEFAULT)
        self._arguments = scoring, max(1, cores // self._count)
        self._processes: list[Process] = []
        self._idle: LifoQueue[Process] = LifoQueue()
        self._lock = threading.Lock()
        self._grow(workers or min(self._count, max(1, cores - 1)))
        self._threads = ThreadPoolExecutor(self._count)
        self._timer = threading.Timer(_SHORT_SECONDS, self._grow, [self._count])
        self._timer.daemon = True
        self._timer.start()

    def submit(self, call: Call, dataset: "Dataset | None" = None) -> Future[Any]:
        if dataset and dataset.X.size > _SMALL_CELLS:
            self._grow(self._count)
        return self._threads.submit(self._run, call, dataset)

    def slots(self) -> int:
        return self._count

    def close(self) -> None:
        self._timer.cancel()
        self._timer.join()
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:
            process.close()
        self._threads.shutdown()

    def _grow(self, count: int) -> None:
        with self._lock:
            while len(self._processes) < count:
                self._processes.append(Process(*self._arguments))
                self._idle.put(self._processes[-1])

    def _run(self, call: Call, dataset: "Dataset | None") -> Any:
        process = self._idle.get()
        try:
            return process.run(call, dataset)
        finally:
            self._idle.put(process)
