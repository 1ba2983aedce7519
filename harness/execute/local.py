"""Workers on this machine."""

from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue
from typing import Any

from joblib import cpu_count

from clusterboard.harness.config.settings import Scoring
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.execute.executor import Call
from clusterboard.harness.execute.process import Process

MOST_BY_DEFAULT = 8
"""More workers than this outrun the one process that logs; further cores go to their kernels."""


class LocalExecutor:
    """Splits the cores that we may use among worker processes."""

    def __init__(self, workers: int | None, scoring: Scoring) -> None:
        cores = cpu_count()
        count = workers or min(cores, MOST_BY_DEFAULT)
        self._processes = [Process(scoring, max(1, cores // count)) for _ in range(count)]
        self._idle: LifoQueue[Process] = LifoQueue()
        for process in self._processes:
            self._idle.put(process)
        self._threads = ThreadPoolExecutor(count)

    def submit(self, call: Call, dataset: Dataset | None = None) -> Future[Any]:
        return self._threads.submit(self._run, call, dataset)

    def slots(self) -> int:
        return len(self._processes)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:
            process.close()
        self._threads.shutdown()

    def _run(self, call: Call, dataset: Dataset | None) -> Any:
        process = self._idle.get()
        try:
            return process.run(call, dataset)
        finally:
            self._idle.put(process)
