"""A worker process that can be killed at any moment, seen from its parent."""

import pickle
import signal
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, cast

from clusterboard.harness.config.settings import Scoring
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.secrets import without_credentials
from clusterboard.harness.workers.deadline import Deadline
from clusterboard.harness.workers.executor import Call, TaskFailed, Value
from clusterboard.harness.workers.nursery import Child

KEPT_DATASETS = 3
_FROM_OUTSIDE = (-9, -15)
"""The exit codes after SIGKILL and SIGTERM, which may have nothing to do with the call."""


class Process:
    """Runs one call at a time. The first call starts it, as does the next after its death."""

    def __init__(self, start: Callable[[], Child]) -> None:
        self._start = start
        self._child: Child | None = None
        self._held: list[str] = []
        self._closed = False
        self._lock = threading.Lock()

    @property
    def was_started(self) -> bool:
        return self._child is not None

    def run(self, call: Call[Value], scoring: Scoring) -> Value:
        """The call's value. A call whose process is killed from outside gets a second try."""
        value, error = self._attempt(call, scoring, last=False)
        if isinstance(error, UserError):
            raise error
        if error:
            raise TaskFailed(without_credentials(error))
        return cast(Value, value)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop()

    def _attempt(self, call: Call[Any], scoring: Scoring, last: bool) -> Any:
        child = self.started()
        assert child.stdin
        assert child.stdout
        deadline = Deadline(call.timeout, child.end)
        try:
            pickle.dump(self._request(call, scoring), child.stdin, pickle.HIGHEST_PROTOCOL)
            child.stdin.flush()
            while isinstance(reply := pickle.load(child.stdout), str):
                deadline.switch(reply)
            return reply
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            code = child.end()
        finally:
            deadline.cancel()
        if deadline.passed:
            raise TaskFailed(f"no result within {call.timeout:g} s", "timeout")
        if code in _FROM_OUTSIDE and not last:
            return self._attempt(call, scoring, last=True)
        raise TaskFailed(_cause_of_death(code))

    def started(self) -> Child:
        """The process, which is started if it is not running."""
        with self._lock:
            if self._closed:
                raise CancelledError
            if self._child is None or self._child.poll() is not None:
                self._stop()
                self._child, self._held = self._start(), []
            return self._child

    def _request(self, call: Call[Any], scoring: Scoring) -> tuple[Any, ...]:
        """A dataset travels once, and stays while it is among the last few used."""
        name = call.dataset.name if call.dataset else None
        new = (call.dataset, scoring) if name and name not in self._held else None
        if name:
            self._held = [name, *(held for held in self._held if held != name)][:KEPT_DATASETS]
        return call.pickled, call.plugins, name, new, self._held

    def _stop(self) -> None:
        if self._child:
            self._child.end()
            for pipe in filter(None, (self._child.stdin, self._child.stdout)):
                with suppress(OSError):
                    pipe.close()


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"its process exited with code {code}"
    name = signal.Signals(-code).name
    return f"its process died of {name}" + (", as when memory runs out" * (name == "SIGKILL"))
