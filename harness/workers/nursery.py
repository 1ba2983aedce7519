"""Where worker processes come from: a fresh interpreter each, or forks of one that is ready.

Neither imports the caller's script, so notebooks and scripts without a `__main__` guard work.
"""

import os
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import IO, Any, Protocol

from clusterboard.harness.workers.tether import Tether, Tethered

_SERIAL = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")}
_SERIAL["VECLIB_MAXIMUM_THREADS"] = "1"
_NUMBER = struct.Struct("q")
_FORK, _UNLOAD = 0, -1
"""Requests. The first is answered with a new worker's pid; a pid, with that worker's exit code."""
_COMMAND = (sys.executable, "-P", "-m", "clusterboard.harness.workers.worker")
_PIPED = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


class Child(Protocol):
    """A worker process, which takes calls on `stdin` and answers on `stdout`."""

    stdin: IO[bytes] | None
    stdout: IO[bytes] | None

    def poll(self) -> int | None:
        """Between calls: the exit code, if it has ended."""

    def end(self) -> int:
        """Kill it and whatever it started. Returns its exit code."""


def fresh_worker(threads: int) -> Child:
    """A worker that imports its libraries itself."""
    return _interpreter(threads, _PIPED)


def _interpreter(threads: int, streams: dict[str, Any], *arguments: str) -> Tethered:
    """Only our kernels use `threads`: other libraries' sums depend on their number of threads."""
    environment = os.environ | _SERIAL
    environment["NUMBA_NUM_THREADS"] = str(threads)
    environment["PYTHONPATH"] = os.pathsep.join(path or "." for path in sys.path)
    return Tethered([*_COMMAND, *arguments], env=environment, **streams)


class Nursery:
    """A process that imports the workers' libraries once, and forks a worker when asked.

    That spares each further worker, and each new start after a timeout, seconds of imports. The
    nursery runs no call and no plug-in, so it holds no thread or device that a fork would break.
    """

    def __init__(self, threads: int) -> None:
        self._threads, self._lock = threads, threading.RLock()
        self._closed = self._used = self._loaded = False
        self._start()

    def fork(self) -> Child:
        """A new worker, once the imports are done."""
        with self._lock:
            if self._closed:
                raise CancelledError
            if self._process.poll() is not None:
                self._stop()
                self._start()
            (their_in, our_in), (our_out, their_out) = os.pipe(), os.pipe()
            pid = self._ask(_FORK, [their_in, their_out])
            for descriptor in (their_in, their_out, *([] if pid else [our_in, our_out])):
                os.close(descriptor)
            if pid:
                self._used = True
                return _Forked(self, pid, os.fdopen(our_in, "wb"), os.fdopen(our_out, "rb"))
            if self._closed:
                raise CancelledError
            return fresh_worker(self._threads)  # If the imports failed, its call tells why.

    def exit_code(self, pid: int) -> int:
        """That of a worker which was killed or has ended."""
        with self._lock:
            code = self._ask(pid)
        return -signal.SIGKILL if code is None else code

    def unload(self) -> None:
        """Give up the libraries' memory. Later workers import them for themselves."""
        with self._lock:
            if self._loaded:
                self._loaded = False
                self._ask(_UNLOAD)

    def refuse(self) -> None:
        """Fork no more, and let nobody wait for the imports."""
        self._closed = True
        if not self._used:
            self._process.end()

    def close(self) -> None:
        """Call it once the workers have ended."""
        self.refuse()
        with self._lock:
            self._stop()

    def _start(self) -> None:
        self._line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._used, self._loaded = False, True
        with theirs:
            streams = {"stdin": theirs, "stdout": subprocess.DEVNULL}
            self._process = _interpreter(self._threads, streams, "nursery", "loaded")

    def _stop(self) -> None:
        self._process.end()
        self._line.close()

    def _ask(self, request: int, descriptors: Sequence[int] = ()) -> int | None:
        """The answer, or None if the nursery is gone."""
        with suppress(OSError, struct.error):
            socket.send_fds(self._line, [_NUMBER.pack(request)], descriptors)
            return int(_NUMBER.unpack(self._line.recv(_NUMBER.size))[0])
        return None


class _Forked:
    def __init__(self, nursery: Nursery, pid: int, stdin: IO[bytes], stdout: IO[bytes]) -> None:
        self.stdin: IO[bytes] | None = stdin
        self.stdout: IO[bytes] | None = stdout
        self._nursery, self._pid, self._tether = nursery, pid, Tether(pid)
        self._code: int | None = None
        self._lock = threading.Lock()
        self._replies = select.poll()
        self._replies.register(stdout, select.POLLHUP)

    def poll(self) -> int | None:
        return self.end() if self._code is not None or self._replies.poll(0) else None

    def end(self) -> int:
        with self._lock:
            if self._code is None:
                self._tether.pull()
                self._code = self._nursery.exit_code(self._pid)
            return self._code


def breed() -> None:
    """The nursery's side. It returns in each new worker, with its pipes as input and output."""
    with socket.socket(fileno=os.dup(0)) as line:
        while (message := socket.recv_fds(line, _NUMBER.size, 2))[0]:
            (request,), pipes = _NUMBER.unpack(message[0]), message[1]
            if request == _UNLOAD:  # Under the same pid, it stays its workers' parent.
                line.send(message[0])
                os.execv(_COMMAND[0], [*_COMMAND, "nursery"])
            answer = os.fork() if request == _FORK else _reap(request)
            born = request == _FORK and not answer
            for stream, pipe in enumerate(pipes):
                if born:
                    os.dup2(pipe, stream)
                os.close(pipe)
            if born:
                return
            if request == _FORK:
                os.setpgid(answer, answer)
            line.send(_NUMBER.pack(answer))
    sys.exit()


def _reap(pid: int) -> int:
    try:
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    except ChildProcessError:  # It was born to a nursery that has been killed since.
        return -signal.SIGKILL
