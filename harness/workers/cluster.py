"""Workers of a dask.distributed cluster.

Dask can neither stop a running task nor survive one that kills its process. So each of a Dask
worker's threads passes its calls to a process of its own, just as the local executor does.
"""

import logging
import threading
import time
import uuid
import warnings
from collections import deque
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from clusterboard.harness.config.settings import Scoring
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.secrets import without_credentials
from clusterboard.harness.output.terminal import note
from clusterboard.harness.workers.executor import Call, TaskFailed, Value
from clusterboard.harness.workers.nursery import fresh_worker
from clusterboard.harness.workers.process import KEPT_DATASETS, Process

_SILENCE = 3.0
"""Seconds between a Dask worker's checks on whether a sweep's client is still there."""


class ClusterExecutor:
    """A dataset goes to each worker once. The scheduler keeps it, in case workers are lost."""

    def __init__(self, address: str, scoring: Scoring) -> None:
        try:
            from distributed import Client
            from distributed.comm.core import FatalCommClosedError
        except ImportError as error:
            raise UserError(
                "scheduler=... needs Dask. Install this package's `dask` extra."
            ) from error
        self._address = without_credentials(address)
        try:
            self._client = Client(address, timeout=15, set_as_default=False)
        except (
            TypeError,
            FatalCommClosedError,
        ) as error:
            raise UserError(
                f"Cannot connect to {self._address}: {error}. A tls:// scheduler needs "
                "certificates, under distributed.comm.tls in Dask's configuration."
            ) from error
        except (OSError, ValueError) as error:
            raise UserError(
                f"No Dask scheduler answers at {self._address}. Start one with `dask scheduler`."
            ) from error
        # We explain a lost scheduler in one line, where Dask would log tracebacks.
        self._log = logging.getLogger("distributed.client")
        self._level = self._log.level
        self._log.setLevel(logging.CRITICAL)
        self._scoring = scoring
        # The scheduler forgets this task when we leave, however we leave; workers watch for that.
        self._sweep = f"clusterboard-{uuid.uuid4().hex}"
        self._presence = self._client.submit(int, key=self._sweep)
        self._datasets: dict[str, Any] = {}
        self._tasks: set[Any] = set()
        self._waiting: deque[tuple[_Work, Future[Any]]] = deque()
        self._lock = threading.Lock()
        self._counted = self._slots = 0
        if not self._client.nthreads():
            note(f"Waiting for a worker to join {self._address}.")

    def submit(self, call: Call[Value]) -> Future[Value]:
        future: Future[Value] = Future()
        dataset, call = call.dataset, replace(call, dataset=None)
        work = _Work(self._sweep, self._scoring, call, dataset.name if dataset else None)
        try:
            with warnings.catch_warnings(action="ignore"):  # A dataset makes a "large graph".
                if dataset and dataset.name not in self._datasets:
                    self._datasets[dataset.name] = self._client.submit(
                        _Parcel.open, _Parcel(dataset), pure=False
                    )
            with self._lock:
                self._waiting.append((work, future))
            self._start_waiting()
        except Exception as error:
            raise self._lost(error) from error
        return future

    def slots(self) -> int:
        if (second := int(time.monotonic())) != self._counted:
            with suppress(Exception):  # A lost scheduler is reported by the tasks.
                self._counted, self._slots = second, sum(self._client.nthreads().values())
        return max(self._slots, 1)

    def close(self) -> None:
        with self._lock:
            while self._waiting:
                self._waiting.popleft()[1].cancel()
        self._client.close()
        self._log.setLevel(self._level)

    def _start_waiting(self) -> None:
        """Calls wait here until a thread is free: queued on a worker, they would end unevenly."""
        with self._lock:
            while self._waiting and len(self._tasks) < self.slots():
                self._send(*self._waiting[0])
                self._waiting.popleft()

    def _send(self, work: "_Work", future: Future[Any], lacking: str | None = None) -> None:
        """A task depends on the dataset only if it goes to a worker that is `lacking` it."""
        data = self._datasets[str(work.dataset)] if lacking else None
        place = {"workers": [lacking], "allow_other_workers": True} if lacking else {}
        task = self._client.submit(_run_on_worker, _Parcel(work), data, pure=False, **place)
        self._tasks.add(task)
        task.add_done_callback(lambda done: self._settle(done, work, future))

    def _settle(self, task: Any, work: "_Work", future: Future[Any]) -> None:
        from distributed import KilledWorker

        try:
            value, failure = task.result()
            if isinstance(failure, _Lacking):
                with self._lock:
                    self._send(work, future, lacking=value)
                    self._tasks.discard(task)
                return
        except KilledWorker:
            value, failure = None, TaskFailed("it took down its Dask workers")
        except BaseException as error:
            value, failure = None, self._lost(error)
        with self._lock:
            self._tasks.discard(task)
        if failure:
            future.set_exception(failure)
        else:
            future.set_result(value)
        try:
            self._start_waiting()
        except Exception as error:
            with self._lock:
                while self._waiting:
                    self._waiting.popleft()[1].set_exception(self._lost(error))

    def _lost(self, error: BaseException) -> UserError:
        return UserError(
            f"The Dask cluster at {self._address} stopped serving ({type(error).__name__}). Check "
            "that it is up and that its scheduler and workers have this version of Clusterboard, "
            "then run the same command again to resume."
        )


class _Parcel:
    """Keeps Dask from searching a value for tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def open(self) -> Any:
        return self.content


class _Work(NamedTuple):
    sweep: str
    scoring: Scoring
    call: Call[Any]
    dataset: str | None


class _Lacking(Exception):
    """The worker does not hold the call's dataset."""


_running: dict[tuple[str, int], Process] = {}
_held: dict[str, dict[str, Dataset]] = {}
"""Each sweep's latest datasets. Dask drops a worker's own copy whenever no task waits for it."""


def _run_on_worker(work: _Parcel, dataset: Dataset | None) -> tuple[Any, Exception | None]:
    from distributed import Reschedule, get_worker

    sweep, scoring, call, name = work.content
    if name:
        held = _held.get(sweep, {})
        if not (dataset := dataset or held.get(name)):
            return get_worker().address, _Lacking()
        others = [item for item in held.items() if item[0] != name]
        _held[sweep] = dict([(name, dataset), *others[: KEPT_DATASETS - 1]])
    key = sweep, threading.get_ident()
    if key not in _running:
        _running[key] = Process(partial(fresh_worker, threads=1))
        threading.Thread(target=_watch, args=(key, get_worker()), daemon=True).start()
    try:
        return _running[key].run(replace(call, dataset=dataset), scoring), None
    except (TaskFailed, UserError) as error:
        return None, error
    except CancelledError:
        raise Reschedule from None  # This worker is going away, which is no fault of the call.


def _watch(key: tuple[str, int], worker: Any) -> None:
    """End a sweep's process once its client has left."""
    from distributed.utils import sync

    sweep = key[0]
    with suppress(Exception):
        while sync(worker.loop, worker.scheduler.get_task_status, keys=[sweep])[sweep]:
            time.sleep(_SILENCE)
    _held.pop(sweep, None)
    _running.pop(key).close()
