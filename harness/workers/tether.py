"""Child processes that cannot outlive us."""

import os
import signal
import subprocess
from contextlib import suppress
from typing import Any

_GUARD = 'read _; kill -s KILL -- "-$0"'


class Tether:
    """Ends a process group when we end, even if we are killed and it is stuck in native code.

    A shell waits on a pipe that only we hold open, and kills the group once the pipe closes.
    """

    def __init__(self, group: int) -> None:
        self._group = group
        self._guard: subprocess.Popen[bytes] | None = None
        if os.name == "posix":
            self._guard = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD, str(group)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def pull(self) -> None:
        """Kill the group now, unless that was done."""
        guard, self._guard = self._guard, None
        if guard:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._group, signal.SIGKILL)
            with guard:
                guard.kill()


class Tethered(subprocess.Popen[bytes]):
    """A process in a tethered group of its own."""

    def __init__(self, command: list[str], **options: Any) -> None:
        super().__init__(command, start_new_session=True, **options)
        self._tether = Tether(self.pid)

    def end(self) -> int:
        """Kill the process and whatever it started. Returns its exit code."""
        self._tether.pull()
        self.kill()
        return self.wait()
