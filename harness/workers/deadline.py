"""A call's time limit. Compiling and loading a plug-in happen only once, and do not count."""

import threading
import time
from collections.abc import Callable

from clusterboard.geometry.clock import excuse

WORKING, LOADING = "working", "loading"
"""What a worker says when its clock starts, and when it stops."""
_MOST_LOADING = 600.0
"""Seconds of loading that one call is excused, so that an import that hangs is stopped too."""


class Deadline:
    """The parent's side: calls `expire` once the worker has worked for `seconds`."""

    def __init__(self, seconds: float | None, expire: Callable[[], object]) -> None:
        self.passed = False
        self._seconds, self._expire = seconds, expire
        self._spent = {WORKING: 0.0, LOADING: 0.0}
        self._state, self._since = LOADING, time.monotonic()
        self._timer: threading.Timer | None = None

    def switch(self, state: str) -> None:
        """Count the time from now on as WORKING or as LOADING."""
        self.cancel()
        now = time.monotonic()
        self._spent[self._state] += now - self._since
        self._state, self._since = state, now
        if self._seconds:
            allowed = self._seconds if state == WORKING else _MOST_LOADING
            left = min(allowed - self._spent[state], threading.TIMEOUT_MAX)
            self._timer = threading.Timer(left, self._pass)
            self._timer.daemon = True
            self._timer.start()

    def cancel(self) -> None:
        """Once this returns, `expire` has either finished or will never be called."""
        if self._timer:
            self._timer.cancel()
            self._timer.join()

    def _pass(self) -> None:
        self.passed = True
        self._expire()


def report_compiling(tell: Callable[[str], None]) -> None:
    """The worker's side: from now on, say when any thread starts and stops compiling.

    That time is kept out of `fit_seconds` too.
    """
    from numba.core import event

    lock, depth, since = threading.RLock(), 0, 0.0

    def step(change: int) -> None:
        nonlocal depth, since
        with lock:
            depth += change
            if depth == max(change, 0):
                if not depth:
                    excuse(time.perf_counter() - since)
                since = time.perf_counter()
                tell(LOADING if depth else WORKING)

    class Compiling(event.Listener):
        def on_start(self, _: object) -> None:
            step(+1)

        def on_end(self, _: object) -> None:
            step(-1)

    event.register("numba:compiler_lock", Compiling())
