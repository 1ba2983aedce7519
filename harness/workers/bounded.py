"""Calls that must all end by one deadline."""

import time
from concurrent.futures import Future, ThreadPoolExecutor

from clusterboard.harness.workers.executor import Call, Executor, TaskFailed, Value


class Bounded:
    """Each call gets the time that is left when a worker is free for it."""

    def __init__(self, executor: Executor, deadline: float) -> None:
        self._executor, self._deadline = executor, deadline
        self._threads = ThreadPoolExecutor(max(1, executor.slots()))

    def submit(self, call: Call[Value]) -> Future[Value]:
        return self._threads.submit(self._run, call)

    def slots(self) -> int:
        return self._executor.slots()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _run(self, call: Call[Value]) -> Value:
        if (left := self._deadline - time.monotonic()) > 0:
            limit = min(left, call.timeout or left)
            try:
                return self._executor.submit(call.within(limit, call.plugins)).result()
            except TaskFailed as error:
                if error.status != "timeout" or limit < left:
                    raise
        raise TaskFailed("the time_budget ran out", "timeout")
