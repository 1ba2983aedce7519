"""How many workers the free memory holds."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_IDLE_BYTES = 350_000_000
_COPIES = 14
"""Of its table: a worker holds one for each scaler, with components, samples and work space."""
_MEMBERSHIPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}
"""By controller, in version 2 and 1 of Linux's control groups: limit, use, and idle file cache."""


def free_bytes() -> int:
    """What new processes can take without swapping, and within a container's or a job's limit."""
    return min([int(psutil.virtual_memory().available), *_room_in_groups()])


def workers_within(free: int, table_bytes: int = 0) -> int:
    """At least one. The main process grows by about half as much as a worker."""
    return max(1, int(free / (_IDLE_BYTES + _COPIES * table_bytes) - 0.5))


def _room_in_groups() -> Iterator[int]:
    """What is left in our control group and in each one above it, where they have a limit."""
    for line in _MEMBERSHIPS.read_text().splitlines() if _MEMBERSHIPS.exists() else ():
        _, controller, path = line.split(":", 2)
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents) if controller in _FILES else ():
            folder, (limit, use, cache) = _GROUPS / controller / group, _FILES[controller]
            with suppress(OSError, ValueError):  # There is no such file, or it says "max".
                room = int((folder / limit).read_text()) - int((folder / use).read_text())
                counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield room + int(counts.get(cache, 0))
