"""A worker process that can be killed at any moment, seen from its parent."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, cast

from clusterboard.harness.config.settings import Scoring
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.secrets import without_credentials
from clusterboard.harness.workers.deadline import Deadline
from clusterboard.harness.workers.executor import Call, TaskFailed, Value
from clusterboard.harness.workers.tether import Tethered

KEPT_DATASETS = 3
_SERIAL = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")}
_SERIAL["VECLIB_MAXIMUM_THREADS"] = "1"
_FROM_OUTSIDE = (-9, -15)
"""The exit codes after SIGKILL and SIGTERM, which may have nothing to do with the call."""


class Process:
    """Runs one call at a time, and is started again after a crash or a timeout.

    It is a fresh interpreter that never imports the caller's script, so notebooks and scripts
    without a `__main__` guard work. Only our kernels use `threads`: other libraries' sums depend
    on their number of threads, and results must not.
    """

    def __init__(self, scoring: Scoring, threads: int) -> None:
        self._scoring, self._threads = scoring, threads
        self._closed = False
        self._lock = threading.Lock()
        self._start()

    def run(self, call: Call[Value]) -> Value:
        """The call's value. A call whose process is killed from outside gets a second try."""
        value, error = self._attempt(call, last=False)
        if isinstance(error, UserError):
            raise error
        if error:
            raise TaskFailed(without_credentials(error))
        return cast(Value, value)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop()

    def _attempt(self, call: Call[Any], last: bool) -> Any:
        with self._lock:
            if self._closed:
                raise CancelledError
            if self._child.poll() is not None:
                self._stop()
                self._start()
        deadline = Deadline(call.timeout, self._child.end)
        try:
            self._send(call)
            while isinstance(reply := self._receive(), str):
                deadline.switch(reply)
            return reply
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            code = self._child.end()
        finally:
            deadline.cancel()
        if deadline.passed:
            raise TaskFailed(f"no result within {call.timeout:g} s", "timeout")
        if code in _FROM_OUTSIDE and not last:
            return self._attempt(call, last=True)
        raise TaskFailed(_cause_of_death(code))

    def _start(self) -> None:
        environment = os.environ | _SERIAL
        environment["NUMBA_NUM_THREADS"] = str(self._threads)
        environment["PYTHONPATH"] = os.pathsep.join(path or "." for path in sys.path)
        self._held: list[str] = []
        self._child = Tethered(
            [sys.executable, "-P", "-m", "clusterboard.harness.workers.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )

    def _send(self, call: Call[Any]) -> None:
        """A dataset travels once, and stays while it is among the last few used."""
        name = call.dataset.name if call.dataset else None
        new = (call.dataset, self._scoring) if name and name not in self._held else None
        if name:
            self._held = [name, *(held for held in self._held if held != name)][:KEPT_DATASETS]
        assert self._child.stdin
        request = call.pickled, call.plugins, name, new, self._held
        pickle.dump(request, self._child.stdin, pickle.HIGHEST_PROTOCOL)
        self._child.stdin.flush()

    def _receive(self) -> Any:
        assert self._child.stdout
        return pickle.load(self._child.stdout)

    def _stop(self) -> None:
        self._child.end()
        for pipe in (self._child.stdin, self._child.stdout):
            with suppress(OSError):
                assert pipe
                pipe.close()


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"its process exited with code {code}"
    name = signal.Signals(-code).name
    return f"its process died of {name}" + (", as when memory runs out" * (name == "SIGKILL"))
